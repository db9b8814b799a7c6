//! The pseudo-instructions for selects, condition bits, transactions, the time base and the rounding mode.

use mir_core::{Inst, Memory, Opcode, Operand, RegClass, SlotKind, VReg};
use smallvec::SmallVec;

use super::registers::*;
use super::table::*;
use super::target::Power;
use mir_target_api::plain;
use mir_target_api::{Expander, Inserter, emit};

/// The bits of FPSCR that hold the rounding mode, the low one first.
const ROUNDING_BITS: [i64; 2] = [31, 30];
const TOWARD_ZERO: i64 = 1;
/// The masks of `mtfsf` for the field with the rounding mode, and for all fields.
const LAST_FIELD: i64 = 1;
const ALL_FIELDS: i64 = 255;

impl Power {
    /// The row that moves 64 bits from an integer to a float register.
    pub(super) fn move_to_float(&self) -> Opcode {
        if self.has_direct_move { MTVSRD } else { TO_FLOAT_BY_STACK }
    }

    /// The row that moves them back.
    pub(super) fn move_from_float(&self) -> Opcode {
        if self.has_direct_move { MFVSRD } else { FROM_FLOAT_BY_STACK }
    }

    /// Replaces `inst`, if it is one of those that are expanded in SSA form.
    pub(super) fn expand_early(&self, expander: &mut Expander<'_>, inst: Inst) {
        let opcode = expander.function.opcode(inst);
        let operands = SmallVec::<[Operand; 5]>::from_slice(expander.function.operands(inst));
        let out = &mut expander.before(inst);
        match (opcode, &operands[..]) {
            (SELECT_FLOAT | SELECT_VECTOR, _) => {
                return expander.select_as_diamond(
                    inst,
                    |opcode| matches!(opcode, SELECT_FLOAT | SELECT_VECTOR),
                    |out, condition, then| _ = emit!(out, BC_SET, condition[0], then),
                );
            }
            (READ_TIME_BASE, &[low, high, ..]) => return read_time_base(expander, inst, low, high),
            (LOW_BIT, &[bit, input, Operand::Imm(wanted), ..]) => {
                // `andi.` compares its result with zero, into field 0.
                compute(out, ANDI_RECORD, GPR, &[input, 1.into()]);
                emit!(out, Opcode::COPY, bit, bit_of(CR0, if wanted == 0 { EQUAL } else { GREATER }));
            }
            (BEGIN_TRANSACTION, &[field, only_rolls_back, ..]) => {
                emit!(out, TBEGIN, only_rolls_back);
                emit!(out, Opcode::COPY, field, CR0);
            }
            (CHECK_TRANSACTION, &[result, ..]) => _ = emit!(out, READ_FIELD, result, compute(out, TCHECK, FIELD, &[])),
            (SET_ROUNDING_TO, &[old, Operand::Imm(mode), ..]) => {
                emit!(out, MFFS, old);
                set_rounding_bits(out, mode);
            }
            (SET_ROUNDING, &[old, mode, ..]) if let Some(old) = old.vreg() => {
                emit!(out, MFFS, old);
                // The mode replaces the two lowest bits of the old status.
                let bits = compute(out, self.move_from_float(), GPR, &[old.into()]);
                let changed = compute(out, RLDIMI, GPR, &[bits.into(), mode, 0.into(), 62.into()]);
                emit!(out, MTFSF, ALL_FIELDS, compute(out, self.move_to_float(), FPR, &[changed.into()]));
            }
            (TO_FLOAT_BY_STACK | FROM_FLOAT_BY_STACK, &[to, from, ..]) => {
                let slot = out.function.frame.add_slot(SlotKind::Local, 8, 8);
                let (store, load) = if opcode == TO_FLOAT_BY_STACK { (STD, LFD) } else { (STFD, LD) };
                for (row, register) in [(store, from), (load, to)] {
                    let access = emit!(out, row, register, 0, slot);
                    out.function.set_memory(access, Some(Memory::of_slot(slot, 8, 8)));
                }
            }
            _ => return,
        }
        expander.function.remove(inst);
    }
}

/// Emits an instruction whose first operand is a new register of `class`, and returns that.
fn compute(out: &mut Inserter<'_>, opcode: Opcode, class: RegClass, inputs: &[Operand]) -> VReg {
    let result = out.function.new_vreg(class);
    out.emit(opcode, &[&[result.into()], inputs].concat());
    result
}

/// The low half may carry into the high one between the reads, so those repeat until the high one stands still.
fn read_time_base(expander: &mut Expander<'_>, inst: Inst, low: Operand, high: Operand) {
    let (head, tail) = expander.split_at(inst);
    let again = expander.add_block(tail, 1.0);
    expander.at_end(head).jump(again, 1.0);
    let out = &mut expander.at_end(again);
    let earlier = compute(out, MFTBU, GPR, &[]);
    emit!(out, MFTB, low);
    emit!(out, MFTBU, high);
    let later = high.as_reg().map_or(high, |high| high.reg.into());
    let field = compute(out, CMPW, FIELD, &[earlier.into(), later]);
    emit!(out, BC_CLEAR, bit_of(field, EQUAL), again);
    out.function.add_edge(again, again, 0.01);
    out.jump(tail, 0.99);
}

fn set_rounding_bits(out: &mut Inserter<'_>, mode: i64) {
    for (place, bit) in ROUNDING_BITS.into_iter().enumerate() {
        let is_set = mode >> place & 1 == 1;
        emit!(out, if is_set { MTFSB1 } else { MTFSB0 }, bit);
    }
}

/// Emits the code for `sum, saved = ADD_TOWARD_ZERO a, b`. That waits until after allocation, when no pass can move
/// the addition out of the changed mode, or another operation into it.
pub(super) fn add_toward_zero(out: &mut Inserter<'_>, inst: Inst) {
    let [sum, saved, a, b] = [0, 1, 2, 3].map(|index| plain(out.function.operands(inst)[index]));
    emit!(out, MFFS, saved);
    set_rounding_bits(out, TOWARD_ZERO);
    emit!(out, XSADDDP, sum, a, b);
    emit!(out, MTFSF, LAST_FIELD, saved);
}
