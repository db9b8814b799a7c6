//! Fused multiply-adds.
//!
//! An instruction overwrites one of its three inputs, and only its last can be memory. The digits in its name say which
//! inputs are multiplied and which is added: `231` is `second * third + first`.

use mir_core::{FunctionFlags, InstFlags, Opcode, Type, VReg};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, Tree};

use super::address::{emit_folding, try_folding};
use crate::fold::{register_form, with_memory};
use crate::row::{self, Encoding};
use crate::table::*;
use crate::vex::{at_width, written, ymm};

/// One operation in its three orders, each on a float, a double, floats and doubles.
struct Orders {
    overwrites_addend: [Opcode; 4],
    overwrites_factor: [Opcode; 4],
    /// It overwrites a factor too, and has the addend last.
    addend_last: [Opcode; 4],
}

/// By whether the product is negated, and then whether the addend is.
const FUSED: [[Orders; 2]; 2] = [
    [
        Orders {
            overwrites_addend: [VFMADD231SSr, VFMADD231SDr, VFMADD231PSr, VFMADD231PDr],
            overwrites_factor: [VFMADD132SSr, VFMADD132SDr, VFMADD132PSr, VFMADD132PDr],
            addend_last: [VFMADD213SSr, VFMADD213SDr, VFMADD213PSr, VFMADD213PDr],
        },
        Orders {
            overwrites_addend: [VFMSUB231SSr, VFMSUB231SDr, VFMSUB231PSr, VFMSUB231PDr],
            overwrites_factor: [VFMSUB132SSr, VFMSUB132SDr, VFMSUB132PSr, VFMSUB132PDr],
            addend_last: [VFMSUB213SSr, VFMSUB213SDr, VFMSUB213PSr, VFMSUB213PDr],
        },
    ],
    [
        Orders {
            overwrites_addend: [VFNMADD231SSr, VFNMADD231SDr, VFNMADD231PSr, VFNMADD231PDr],
            overwrites_factor: [VFNMADD132SSr, VFNMADD132SDr, VFNMADD132PSr, VFNMADD132PDr],
            addend_last: [VFNMADD213SSr, VFNMADD213SDr, VFNMADD213PSr, VFNMADD213PDr],
        },
        Orders {
            overwrites_addend: [VFNMSUB231SSr, VFNMSUB231SDr, VFNMSUB231PSr, VFNMSUB231PDr],
            overwrites_factor: [VFNMSUB132SSr, VFNMSUB132SDr, VFNMSUB132PSr, VFNMSUB132PDr],
            addend_last: [VFNMSUB213SSr, VFNMSUB213SDr, VFNMSUB213PSr, VFNMSUB213PDr],
        },
    ],
];

/// The opcode that computes the same as `opcode` when its first two inputs are exchanged, if it is such a multiply-add.
pub(crate) fn with_other_input_overwritten(opcode: Opcode) -> Option<Opcode> {
    let row = isa().info(opcode);
    if row.format != row::format::REG_VVVV_RM || !Encoding(row.bits).has(row::FUSED) {
        return None;
    }
    let on_registers = register_form(opcode);
    let narrow = written(on_registers);
    let other = FUSED.as_flattened().iter().find_map(|orders| {
        let to_factor = orders.overwrites_addend.place_of(narrow).map(|kind| orders.overwrites_factor[kind]);
        to_factor.or(orders.overwrites_factor.place_of(narrow).map(|kind| orders.overwrites_addend[kind]))
    })?;
    let other = if narrow == on_registers { other } else { ymm(other) };
    Some(if on_registers == opcode { other } else { with_memory(other, 3) })
}

/// The place of the float or vector `ty` among the rows of one operation.
fn kind_of(ty: Type) -> usize {
    2 * usize::from(ty.is_vector()) + usize::from(ty.element() == Type::F64)
}

/// If `value` is `a * -b`, emits `a * b`. That is its negation unless the rounding mode is directed.
fn negation_of_product(s: &mut Selector<'_>, value: VReg) -> Option<VReg> {
    use Tree::*;
    s.foldable(value, Opcode::G_FMUL).filter(|_| !s.attributes.flags.contains(FunctionFlags::STRICT_FLOAT))?;
    let (&Fmul(_, a, &Fneg(_, b)) | &Fmul(_, &Fneg(_, a), b)) = s.tree(value, 2) else { return None };
    let ty = s.ty(value);
    let row = at_width([MULSSrr, MULSDrr, MULPSrr, MULPDrr][kind_of(ty)], ty);
    Some(s.compute(row, ty, &[a.into(), b.into()]))
}

/// Selects the sum `result` as a difference, if a term is a product with a negated factor.
pub(super) fn select_as_difference(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) -> bool {
    let mut orders = [(a, b), (b, a)].into_iter();
    let Some((other, product)) = orders.find_map(|(other, term)| Some((other, negation_of_product(s, term)?))) else {
        return false;
    };
    let ty = s.ty(result);
    s.emit(at_width([SUBSSrr, SUBSDrr, SUBPSrr, SUBPDrr][kind_of(ty)], ty), &[result, other, product].map(Into::into));
    true
}

/// Selects the definition of `result` if it is a multiply-add, or a sum and a product that may become one.
pub(super) fn select(s: &mut Selector<'_>, result: VReg) -> bool {
    use Tree::*;
    let may_fuse = |flags: InstFlags| flags.contains(InstFlags::CONTRACT);
    let (a, b, addend, negates_product, negates_addend) = match *s.tree(result, 2) {
        Fma(_, a, b, c) | Fmuladd(_, a, b, c) => (a, b, c, false, false),
        Fadd(sum, &Fmul(product, a, b), c) | Fadd(sum, c, &Fmul(product, a, b))
            if may_fuse(sum.flags & product.flags) =>
        {
            (a, b, c, false, false)
        }
        Fsub(sum, &Fmul(product, a, b), c) if may_fuse(sum.flags & product.flags) => (a, b, c, false, true),
        Fsub(sum, c, &Fmul(product, a, b)) if may_fuse(sum.flags & product.flags) => (a, b, c, true, false),
        _ => return false,
    };
    let without_negation = |s: &Selector<'_>, input: &Tree<'_>| match *s.shared_tree(input.value(), 1) {
        Fneg(_, inner) => (inner.value(), true),
        _ => (input.value(), false),
    };
    let [(a, negates_a), (b, negates_b)] = [a, b].map(|factor| without_negation(s, factor));
    let (addend, negates_c) = match negation_of_product(s, addend.value()) {
        Some(product) => (product, true),
        None => without_negation(s, addend),
    };
    let orders = &FUSED[usize::from(negates_product ^ negates_a ^ negates_b)][usize::from(negates_addend ^ negates_c)];
    let ty = s.ty(result);
    let kind = kind_of(ty);

    // Two-address may overwrite the first factor instead of the addend, so that should be one which dies here.
    let is_kept = |s: &Selector<'_>, value: VReg| {
        s.use_count(value) > 1 || !s.definition(value).is_some_and(|definition| s.is_here(definition))
    };
    let (a, b) = if is_kept(s, a) && !is_kept(s, b) { (b, a) } else { (a, b) };
    let with_addend_last = [result, a, b, addend].map(Into::into);
    if is_kept(s, a) || try_folding(s, at_width(orders.addend_last[kind], ty), &with_addend_last, 3).is_none() {
        emit_folding(s, at_width(orders.overwrites_addend[kind], ty), &[result, addend, a, b].map(Into::into), 3);
    }
    true
}
