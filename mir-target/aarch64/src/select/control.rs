//! Branches and calls.

use mir_core::{Condition, Constant, Inst, InstFlags, Label, Opcode, Opcode as O, Type, VReg};
use mir_target_api::selection_helpers::binds_eagerly;
use mir_target_api::{Selector, Tree, emit};

use super::compare::{self, Test};
use super::memory::{self, Index};
use super::tree_with;
use super::vector::WholeMaskTest;
use crate::registers::x;
use crate::table::*;

/// A condition that a branch tests without the flags.
struct RegisterTest {
    register: VReg,
    /// The bit that is tested, or none for the whole register.
    bit: Option<u32>,
    holds_if_set: bool,
}

impl RegisterTest {
    /// The test for the truth value `value`, if it asks whether a register or one of its bits is zero.
    fn of(s: &Selector<'_>, value: VReg) -> Option<Self> {
        use Condition::*;
        let Some((_, condition, [a, b])) = s.comparison(value) else {
            let (value, is_negated) = s.without_negation(value);
            return Some(Self { register: compare::holder_of_bit(s, value), bit: Some(0), holds_if_set: !is_negated });
        };
        let sign = Some(s.ty(a).bits() - 1);
        match (condition, s.int(b)?) {
            (Slt, 0) | (Sle, -1) => Some(Self { register: a, bit: sign, holds_if_set: true }),
            (Sge, 0) | (Sgt, -1) => Some(Self { register: a, bit: sign, holds_if_set: false }),
            (Eq | Ne, 0) if WholeMaskTest::of(s, a, 0).is_none() => Some(Self::against_zero(s, a, condition == Ne)),
            _ => None,
        }
    }

    fn against_zero(s: &Selector<'_>, value: VReg, holds_if_set: bool) -> Self {
        use Tree::*;
        match tree_with(s, value, &[O::G_AND, O::G_ZEXT], 2) {
            // A narrow value was extended to be compared, which one bit of it does not need.
            Some(&And(_, bits, &Int(_, mask)) | &Zext(_, &And(_, bits, &Int(_, mask))))
                if bits.ty().zero_extend(mask).is_power_of_two() =>
            {
                Self { register: bits.value(), bit: Some(mask.trailing_zeros()), holds_if_set }
            }
            _ => Self { register: value, bit: None, holds_if_set },
        }
    }
}

pub(super) fn branch(s: &mut Selector<'_>, inst: Inst) {
    let (condition, [then, otherwise]) = (s.value(inst, 0), [1, 2].map(|index| s.operands(inst)[index]));
    match RegisterTest::of(s, condition) {
        Some(RegisterTest { register, bit: Some(bit), holds_if_set }) => {
            let family = if holds_if_set { TBNZ } else { TBZ };
            emit!(s, family.by_bits(if bit < 32 { 32 } else { 64 }), register, i64::from(bit), then);
        }
        Some(RegisterTest { register, bit: None, holds_if_set }) => {
            let family = if holds_if_set { CBNZ } else { CBZ };
            emit!(s, family.by_width(s.ty(register)), register, then);
        }
        None => {
            let Test { code, alternative } = compare::test(s, condition);
            emit!(s, BCC, code, then);
            if let Some(code) = alternative {
                emit!(s, BCC, code, then);
            }
        }
    }
    emit!(s, Opcode::JUMP, otherwise);
}

/// An entry of a table is the distance from the table to its block.
pub(super) fn jump_table(s: &mut Selector<'_>, inst: Inst) {
    let (index, table, base, entry) = s.jump_table(inst);
    let distance = s.temporary(Type::I64);
    memory::emit_indexed(s, LDRSWui, distance.into(), base, Index { value: index, is_scaled: true }, Some(entry));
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
