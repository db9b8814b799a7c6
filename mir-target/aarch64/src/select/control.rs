//! Branches and calls.

use mir_core::{Condition, Constant, Inst, InstFlags, Label, Opcode, Operand, Type, VReg};

use super::compare::{self, Test};
use super::{by_width, memory};
use crate::registers::x;
use crate::table::*;
use mir_target_api::common::binds_eagerly;
use mir_target_api::{Selector, emit};

pub(super) fn branch(s: &mut Selector<'_>, inst: Inst) {
    let (condition, [then, otherwise]) = (s.value(inst, 0), [1, 2].map(|index| s.operands(inst)[index]));
    if !branch_on_register(s, condition, then) {
        let Test(code, second) = compare::test(s, condition);
        for code in [code].into_iter().chain(second) {
            emit!(s, BCC, code, then);
        }
    }
    emit!(s, Opcode::JUMP, otherwise);
}

/// Emits a branch that needs no flags, if `value` asks whether a register or one of its bits is zero.
fn branch_on_register(s: &mut Selector<'_>, value: VReg, then: Operand) -> bool {
    let (register, bit, if_set) = match s.comparison(value) {
        None => {
            let (value, is_negated) = s.without_negation(value);
            (s.foldable(value, Opcode::G_TRUNC).map_or(value, |def| s.value(def, 1)), Some(0), !is_negated)
        }
        Some((_, condition, [a, b])) => match (condition, s.int(b)) {
            (Condition::Slt, Some(0)) | (Condition::Sle, Some(-1)) => (a, Some(s.ty(a).bits() - 1), true),
            (Condition::Sge, Some(0)) | (Condition::Sgt, Some(-1)) => (a, Some(s.ty(a).bits() - 1), false),
            (Condition::Eq | Condition::Ne, Some(0)) => {
                // A narrow value was extended to be compared, which one bit of it does not need.
                let inner = s.foldable(a, Opcode::G_ZEXT).map_or(a, |def| s.value(def, 1));
                let masked = s.foldable(inner, Opcode::G_AND).map(|and| s.pair_with_constant_last(and));
                match masked.map(|[bits, mask]| (bits, s.int(mask).map(|mask| s.ty(bits).zero_extend(mask)))) {
                    Some((bits, Some(mask))) if mask.is_power_of_two() => {
                        (bits, Some(mask.ilog2()), condition == Condition::Ne)
                    }
                    _ => (a, None, condition == Condition::Ne),
                }
            }
            _ => return false,
        },
    };
    let taken = 2 * usize::from(if_set);
    match bit {
        Some(bit) => emit!(s, TBZW.after(taken + usize::from(bit >= 32)), register, i64::from(bit), then),
        None => emit!(s, by_width(CBZW.after(taken), s.ty(register)), register, then),
    };
    true
}

/// An entry of a table is the distance from the table to its block.
pub(super) fn jump_table(s: &mut Selector<'_>, inst: Inst) {
    let (index, table, base, entry) = s.jump_table(inst);
    let distance = s.temporary(Type::I64);
    memory::emit_indexed(s, LDRSWui, distance.into(), base, (index, 2), Some(entry));
    let target = s.compute(ADDXrr, Type::I64, &[base.into(), distance.into()]);
    emit!(s, BR_TABLE, target, table);
}

pub(super) fn call(s: &mut Selector<'_>, inst: Inst) {
    let (callee, is_jump) = (s.value(inst, 1), s.flags(inst).contains(InstFlags::MUST_TAIL));
    match s.constant(callee) {
        Some(Constant::Address(label @ (Label::Symbol(_) | Label::Library(_)), 0)) if !binds_eagerly(s, label) => {
            s.finish_call(if is_jump { TAIL_B } else { BL }, &[label.into()])
        }
        // The epilogue leaves this register alone, and a protected function may be entered through it.
        _ if is_jump => {
            s.copy(x(17), callee);
            s.finish_call(TAIL_BR, &[x(17).into()])
        }
        _ => s.finish_call(BLR, &[callee.into()]),
    };
}
