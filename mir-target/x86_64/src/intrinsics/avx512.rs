//! The intrinsics of AVX-512 that a few other operations compute.

use mir_core::Condition::Ule;
use mir_core::{Type, VReg};
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

use super::{are_all, is_in_registers};

/// `stem` is the name without its extension and its width.
pub(super) fn lower(e: &Emitter<'_>, stem: &str, call: &Intrinsic<'_>) -> Option<Values> {
    let kind = stem.split('.').next()?;
    let is_integers = |ty: Type| ty.is_vector() && !ty.has_floats();
    let value = match (kind, call.results, call.arguments) {
        ("psllv" | "psrlv" | "psrav", &[ty], &[value, counts]) if is_integers(ty) && are_all(e, ty, call.arguments) => {
            let last = ty.element_bits() - 1;
            let (fits, within) = (e.test(Ule, counts, last), e.and(counts, last));
            match kind {
                "psllv" => e.select(fits, e.shl(value, within), e.int(ty, 0)),
                "psrlv" => e.select(fits, e.lshr(value, within), e.int(ty, 0)),
                _ => e.select(fits, e.ashr(value, within), e.sign_mask(value)),
            }
        }
        ("mask", [], &[address, value, mask]) if stem.starts_with("mask.pmov.") && stem.ends_with(".mem") => {
            let narrow = [("b.mem", Type::I8), ("w.mem", Type::I16), ("d.mem", Type::I32)];
            let (_, narrow) = narrow.into_iter().find(|(end, _)| stem.ends_with(end))?;
            let ty = e.ty(value);
            let has_bit_for_each = e.ty(mask).is_int() && e.ty(mask).bits() >= ty.lanes();
            if !is_integers(ty) || ty.element_bits() <= narrow.bits() || !has_bit_for_each {
                return None;
            }
            let mask = e.bitcast(ty.with_element(Type::I1), e.trunc(Type::int(ty.lanes()), mask));
            return Some(e.intrinsic("masked.store", &[], &[e.trunc(ty.with_element(narrow), value), address, mask]));
        }
        // The even and the odd bytes are multiplied as words, where nothing saturates.
        ("vpdpbusd", &[ty], &[sum, a, b])
            if ty.element() == Type::I32
                && is_in_registers(ty)
                && e.ty(sum) == ty
                && [a, b].iter().all(|&bytes| e.ty(bytes).bits() == ty.bits()) =>
        {
            let multiply_and_add = |a: VReg, b: VReg| e.intrinsic("x86.avx2.pmadd.wd", &[ty], &[a, b])[0];
            let [unsigned, signed] = [a, b].map(|bytes| e.bitcast(Type::I16.vector(2 * ty.lanes()), bytes));
            let even = multiply_and_add(e.and(unsigned, 0xff), e.ashr(e.shl(signed, 8), 8));
            let odd = multiply_and_add(e.lshr(unsigned, 8), e.ashr(signed, 8));
            e.add(sum, e.add(even, odd))
        }
        ("pternlog", &[ty], &[a, b, c, table]) if is_integers(ty) && are_all(e, ty, &[a, b, c]) => {
            by_truth_table(e, e.int_of(table)?, &[a, b, c], ty)
        }
        _ => return None,
    };
    Some(Values::from([value]))
}

/// The function of `inputs` whose values are the bits of `table`, with the first input as the highest of the index.
fn by_truth_table(e: &Emitter<'_>, table: i64, inputs: &[VReg], ty: Type) -> VReg {
    let [first, rest @ ..] = inputs else { return e.int(ty, -(table & 1)) };
    let differences = table ^ table >> (1 << rest.len());
    e.xor(by_truth_table(e, table, rest, ty), e.and(*first, by_truth_table(e, differences, rest, ty)))
}
