//! And, or and exclusive or, which take in a number of sixteen bits or a complement.

use mir_core::{Inst, Opcode, Type, VReg};

use super::{compare, inputs_of, tree_if};
use crate::table::*;
use mir_target_api::Tree::{And, Int, Or, Xor};
use mir_target_api::{Selector, emit};

/// The rows of one operation.
struct Rows {
    plain: Opcode,
    /// With a number in the low sixteen bits.
    with_low: Opcode,
    /// With a number in the next sixteen.
    with_high: Opcode,
    /// With the complement of the second input.
    with_complement: Opcode,
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) {
    let result = s.value(inst, 0);
    let ty = s.ty(result);
    let [a, b] = s.pair_with_constant_last(inst);
    let rows = match s.opcode(inst) {
        Opcode::G_AND => Rows { plain: AND, with_low: ANDI_RECORD, with_high: ANDIS_RECORD, with_complement: ANDC },
        Opcode::G_OR => Rows { plain: OR, with_low: ORI, with_high: ORIS, with_complement: ORC },
        _ => Rows { plain: XOR, with_low: XORI, with_high: XORIS, with_complement: EQV },
    };
    if rows.plain == XOR {
        if ty != Type::I1 && s.int(b) == Some(-1) {
            return complement(s, result, a);
        }
        // The negation of a comparison is the opposite comparison.
        if ty == Type::I1
            && s.use_count(a) == 1
            && let Some((_, condition, inputs)) = s.comparison(result)
        {
            return compare::set(s, result, condition, inputs);
        }
    }
    // A complement sets the bits above a truth value, and only an and clears them again.
    let may_complement = rows.plain == AND || ty != Type::I1;
    match s.int(b).map(|mask| ty.zero_extend(mask) as i64) {
        Some(mask @ 0..=0xffff) => emit!(s, rows.with_low, result, a, mask),
        Some(mask @ 0..=0xffff_ffff) if mask & 0xffff == 0 => emit!(s, rows.with_high, result, a, mask >> 16),
        _ if may_complement && let Some(b) = complemented(s, b) => emit!(s, rows.with_complement, result, a, b),
        _ if may_complement && let Some(a) = complemented(s, a) => emit!(s, rows.with_complement, result, b, a),
        _ => emit!(s, rows.plain, result, a, b),
    };
}

/// The value of which `value` is the complement, if nothing else needs that.
fn complemented(s: &Selector<'_>, value: VReg) -> Option<VReg> {
    match tree_if(s, value, &[Opcode::G_XOR])? {
        Xor(_, inner, Int(_, -1)) => Some(inner.value()),
        _ => None,
    }
}

/// Emits the complement of `value`, as part of the logic that computes that if possible.
fn complement(s: &mut Selector<'_>, result: VReg, value: VReg) {
    let (row, [a, b]) = match tree_if(s, value, &[Opcode::G_AND, Opcode::G_OR, Opcode::G_XOR]) {
        Some(And(node, ..)) => (NAND, inputs_of(s, node)),
        Some(Or(node, ..)) => (NOR, inputs_of(s, node)),
        Some(Xor(node, ..)) => (EQV, inputs_of(s, node)),
        _ => (NOR, [value, value]),
    };
    emit!(s, row, result, a, b);
}
