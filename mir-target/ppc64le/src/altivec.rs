//! The intrinsics of `<altivec.h>`. Nearly all are named after an instruction, and take its operands as they are: the
//! header has already allowed for the order of lanes.

use std::sync::LazyLock;

use mir_core::{Memory, Opcode, Type, VReg};
use rustc_hash::FxHashMap;

use super::registers::VECTOR;
use super::rows::POWER9;
use super::table::isa;
use super::target::Power;
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

/// The rows on vector registers, by their mnemonics.
static ROW_FOR_MNEMONIC: LazyLock<FxHashMap<&str, Opcode>> = LazyLock::new(|| {
    let entry = |opcode| {
        let row = isa().info(opcode);
        let (mnemonic, _) = row.mnemonic.split_once(' ')?;
        let is_on_vectors = row.operands.iter().any(|shape| shape.class() == Some(VECTOR));
        // A pseudo-instruction has no mnemonic, and starts with a placeholder.
        (is_on_vectors && !mnemonic.starts_with('{')).then_some((mnemonic, opcode))
    };
    isa().target_opcodes().filter_map(entry).collect()
});

fn without_family(name: &str) -> Option<&str> {
    ["ppc.altivec.crypto.", "ppc.altivec.", "ppc.vsx."].iter().find_map(|family| name.strip_prefix(family))
}

impl Power {
    /// The instruction that the intrinsic `name` is, if this processor has it.
    pub(super) fn row_for_intrinsic(&self, name: &str) -> Option<Opcode> {
        let mnemonic = match without_family(name)? {
            // Without `.be` these mean something else on a little-endian processor: see `lower`.
            "vpermxor" | "lxvd2x" | "lxvw4x" | "stxvd2x" | "stxvw4x" => return None,
            // `vcmpequb.p` is `vcmpequb.`, which also sets condition field 6.
            predicate if predicate.ends_with(".p") => &predicate[..predicate.len() - 1],
            other => other.strip_suffix(".be").unwrap_or(other),
        };
        let row = *ROW_FOR_MNEMONIC.get(mnemonic)?;
        (self.is_power9 || isa().info(row).bits & POWER9 == 0).then_some(row)
    }
}

/// Rewrites what is not one instruction on types that registers hold.
pub(super) fn lower(e: &Emitter<'_>, call: &Intrinsic<'_>) -> Option<Values> {
    let is_whole = |ty: Type| ty.is_vector() && ty.bits() == 128;
    let is_address = |value: VReg| e.ty(value) == Type::I64;
    let quadword = Type::int(128).vector(1);
    // -(a * b - c)
    if let ("ppc.fnmsub", &[ty], &[a, b, c]) = (call.name, call.results, call.arguments) {
        let negated = |value| e.apply(Opcode::G_FNEG, &[value]);
        let fits = ty.has_floats() && [a, b, c].iter().all(|&value| e.ty(value) == ty);
        return fits.then(|| Values::from([negated(e.apply(Opcode::G_FMA, &[a, b, negated(c)]))]));
    }
    Some(match (without_family(call.name)?, call.results, call.arguments) {
        // These keep the order of lanes, as any load or store of a vector does.
        ("lxvd2x" | "lxvw4x", &[ty], &[address]) if is_whole(ty) && is_address(address) => {
            Values::from([e.load(ty, address, 0, &Memory::new(16, 1))])
        }
        ("stxvd2x" | "stxvw4x", [], &[value, address]) if is_whole(e.ty(value)) && is_address(address) => {
            e.store(value, address, 0, &Memory::new(16, 1));
            Values::new()
        }
        // The instruction counts bytes from the other end.
        ("vpermxor", _, &[a, b, indexes]) if e.ty(indexes) == Type::V16I8 => {
            e.intrinsic("ppc.altivec.crypto.vpermxor.be", call.results, &[a, b, e.not(indexes)])
        }
        // These are only hints about streams of data.
        ("dst" | "dstt" | "dstst" | "dststt" | "dss" | "dssall", [], _) => Values::new(),
        // No register holds `<1 x i128>`, so it goes as two doublewords.
        (_, &[ty], arguments) if ty == quadword || arguments.iter().any(|&value| e.ty(value) == quadword) => {
            let held = |ty| if ty == quadword { Type::V2I64 } else { ty };
            let arguments: Values = arguments.iter().map(|&value| e.bitcast(held(e.ty(value)), value)).collect();
            let results = [held(ty)];
            let mut call = *call;
            call.results = &results;
            call.arguments = &arguments;
            Values::from([e.bitcast(ty, e.emit_intrinsic(&call, None)[0])])
        }
        _ => return None,
    })
}
