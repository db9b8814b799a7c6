//! The intrinsics of AVX, AVX2, FMA and F16C, and those of AVX-512 that are their wider forms.

use mir_core::Condition::{Eq, Ne};
use mir_core::{Memory, Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

use super::{are_all, is_in_registers, is_negative};
use crate::features::Features;
use crate::target::X86;

/// The intrinsics whose wider forms do the same on each 128 bits: what 256 bits need, the extension, and the names.
const PIECEWISE: &[(Features, &str, &str)] = &[
    (Features::AVX, "sse.", "min.ps max.ps cmp.ps rcp.ps rsqrt.ps"),
    (Features::AVX, "sse2.", "min.pd max.pd cmp.pd cvt.ps2dq cvtt.ps2dq"),
    (Features::AVX, "sse3.", "addsub.ps addsub.pd hadd.ps hadd.pd hsub.ps hsub.pd"),
    (Features::AVX, "sse41.", "blendv.ps blendv.pd dp.ps round.ps round.pd"),
    (Features::AVX, "vex.", "vpermilvar.ps vpermilvar.pd"),
    (Features::AVX2, "sse2.", "pavg.b pavg.w pmadd.wd psad.bw pmulh.w pmulhu.w"),
    (Features::AVX2, "sse2.", "packsswb.128 packssdw.128 packuswb.128"),
    (Features::AVX2, "sse2.", "psll.w psll.d psll.q psrl.w psrl.d psrl.q psra.w psra.d"),
    (Features::AVX2, "sse2.", "pslli.w pslli.d pslli.q psrli.w psrli.d psrli.q psrai.w psrai.d"),
    (Features::AVX2, "ssse3.", "phadd.w.128 phadd.d.128 phadd.sw.128 phsub.w.128 phsub.d.128 phsub.sw.128"),
    (Features::AVX2, "ssse3.", "pmadd.ub.sw.128 pmul.hr.sw.128 pshuf.b.128 psign.b.128 psign.w.128 psign.d.128"),
    (Features::AVX2, "sse41.", "packusdw pblendvb"),
    (Features::AVX2, "vex.", "psllv.d psllv.q psrlv.d psrlv.q psrav.d"),
    (Features::VAES, "aesni.", "aesenc aesenclast aesdec aesdeclast"),
    (Features::VPCLMULQDQ, "", "pclmulqdq"),
];

/// The name under which selection knows the instruction for `stem`, and what its form on 256 bits needs.
fn narrow_name(stem: &str) -> Option<(String, Features)> {
    let stem = match stem {
        "pmaddubs.w" => "pmadd.ub.sw",
        "pmaddw.d" => "pmadd.wd",
        _ => stem,
    };
    PIECEWISE.iter().find_map(|&(needs, extension, names)| {
        let name = names.split(' ').find(|name| name.trim_end_matches(".128") == stem)?;
        let has_no_dot = ["cvt", "blendv", "dp"].iter().any(|start| name.starts_with(start));
        Some((format!("x86.{extension}{}", if has_no_dot { name.replace('.', "") } else { name.into() }), needs))
    })
}

impl X86 {
    /// `stem` is the name without its extension and its width.
    pub(super) fn rewrite_avx(&self, e: &Emitter<'_>, stem: &str, call: &Intrinsic<'_>) -> Option<Values> {
        let kind = stem.split('.').next()?;
        let is_ymm = |value: VReg| e.ty(value).bits() == 256 && self.is_vector_register(e.ty(value));
        let renamed = |name: &str, arguments: &[VReg]| e.intrinsic(name, call.results, arguments)[0];
        let value = match (kind, call.results, call.arguments) {
            ("addcarry" | "subborrow", &[Type::I8, ty @ (Type::I32 | Type::I64)], &[carry, a, b])
                if are_all(e, ty, &[a, b]) && e.ty(carry) == Type::I8 =>
            {
                let opcode = if kind == "addcarry" { O::G_UADDO } else { O::G_USUBO };
                let [partial, first] = e.apply_pair(opcode, Type::I1, &[a, b]);
                let [total, second] = e.apply_pair(opcode, Type::I1, &[partial, e.zext(ty, e.test(Ne, carry, 0))]);
                return Some(Values::from([e.zext(Type::I8, e.or(first, second)), total]));
            }
            ("maskstore", [], &[address, mask, value]) if e.ty(mask).is_vector() => {
                return Some(e.intrinsic("masked.store", &[], &[value, address, is_negative(e, mask)]));
            }
            ("maskload", &[ty], &[address, mask]) if e.ty(mask).is_vector() => {
                renamed("masked.load", &[address, is_negative(e, mask), e.int(ty, 0)])
            }
            ("gather", &[ty], &[other, _, _, mask, _])
                if self.has(Features::AVX2) && are_all(e, ty, &[other, mask]) =>
            {
                e.emit_intrinsic(&Intrinsic::new("x86.memory.gather", call.results, call.arguments), None)[0]
            }
            ("movmsk" | "pmovmskb", &[Type::I32], &[value]) if e.ty(value).is_vector() => {
                e.zext(Type::I32, e.bitcast(Type::int(e.ty(value).lanes()), is_negative(e, value)))
            }
            ("ptestz" | "ptestc" | "ptestnzc", [Type::I32], &[a, b]) if is_ymm(a) && is_ymm(b) => {
                renamed(&format!("x86.sse41.{kind}"), &[a, b])
            }
            ("vtestz" | "vtestc" | "vtestnzc" | "ktestz" | "ktestc", &[Type::I32], &[a, b])
                if e.ty(a).is_vector() && e.ty(a) == e.ty(b) =>
            {
                let [a, b] = [a, b].map(|value| e.bitcast(Type::int(e.ty(value).lanes()), is_negative(e, value)));
                test_bits(e, &kind["vtest".len()..], a, b)
            }
            ("permd" | "permps" | "permvar", &[ty], &[table, indexes])
                if self.has(Features::AVX2) && ty.element_bits() == 32 && is_ymm(table) && is_ymm(indexes) =>
            {
                renamed("x86.vex.permd", &[indexes, table])
            }
            ("vfmaddsub", &[ty], &[a, b, c])
                if is_in_registers(ty) && ty.has_floats() && are_all(e, ty, &[a, b, c]) =>
            {
                let in_turn = (0..ty.lanes()).map(|lane| Some(lane + lane % 2 * ty.lanes()));
                e.apply(O::G_FMA, &[a, b, e.shuffle(e.apply(O::G_FNEG, &[c]), c, in_turn)])
            }
            ("ldu", &[ty], &[address]) if is_in_registers(ty) && e.ty(address) == Type::I64 => {
                e.load(ty, address, 0, &Memory::new(ty.bytes(), 1))
            }
            ("mpsadbw", &[ty], &[a, b, _])
                if self.has(Features::AVX2) && is_in_registers(ty) && is_ymm(a) && is_ymm(b) =>
            {
                renamed("x86.sse41.mpsadbw", call.arguments)
            }
            ("vcvtps2ph", &[Type::V8I16], [_, _]) => renamed("x86.f16c.narrow", call.arguments),
            ("cvt" | "cvtt", &[ty], &[wide]) if ty.bits() == 128 && is_ymm(wide) => {
                renamed(&format!("x86.sse2.{}", stem.replace('.', "")), &[wide])
            }
            (_, &[ty], _) if is_in_registers(ty) => self.piecewise(e, stem, ty, call)?,
            _ => return None,
        };
        Some(Values::from([value]))
    }

    /// Computes an intrinsic in as few registers as the processor allows, each by itself.
    fn piecewise(&self, e: &Emitter<'_>, stem: &str, ty: Type, call: &Intrinsic<'_>) -> Option<VReg> {
        let (name, needs) = narrow_name(stem).filter(|(name, _)| name != call.name || ty.bits() > 256)?;
        let bits = ty.bits().min(if self.has(needs) { 256 } else { 128 });
        // A count or an immediate goes to every piece.
        let cut = |&argument: &VReg| match e.ty(argument) {
            own if is_in_registers(own) && own.bits() == ty.bits() => e.pieces(argument, bits),
            _ => Values::from([argument]),
        };
        let arguments: Vec<Values> = call.arguments.iter().map(cut).collect();
        let piece = |index: usize| {
            let own: Values = arguments.iter().map(|pieces| pieces[index % pieces.len()]).collect();
            e.intrinsic(&name, &[ty.vector(bits / ty.element_bits())], &own)[0]
        };
        Some(e.join_pieces(ty, &(0..(ty.bits() / bits) as usize).map(piece).collect::<Values>()))
    }
}

/// A flag after a `vtest` or `ktest` of two integers: zero (`z`), carry (`c`), or neither.
fn test_bits(e: &Emitter<'_>, flag: &str, a: VReg, b: VReg) -> VReg {
    let is_zero = |bits: VReg| e.zext(Type::I32, e.test(Eq, bits, 0));
    let (zero, carry) = (|| is_zero(e.and(a, b)), || is_zero(e.and(e.not(a), b)));
    match flag {
        "z" => zero(),
        "c" => carry(),
        _ => e.xor(e.or(zero(), carry()), 1),
    }
}
