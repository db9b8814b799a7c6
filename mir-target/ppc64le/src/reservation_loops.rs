//! The loops of atomic updates. They are expanded after allocation, as a spill inside one could cancel its reservation
//! every time.
//!
//! ```text
//! again:  lwarx  old, 0, address              again:  lwarx  old, 0, address
//!         add    r0, operand, old                     cmpw   old, expected
//!         stwcx. r0, 0, address                       bne    done
//!         bne    again                                stwcx. new, 0, address
//!                                                     bne    again             ; unless it is weak
//! ```
//!
//! - `old = RMW_LOOP address, operand, operation`. A narrow minimum or maximum gets its operand extended.
//! - `old = CAS_LOOP address, expected, is_weak, new`. A narrow expected value is extended with zeros. The equal bit
//!   of field 0 says whether it stored.
//! - The masked loops work on a part of an aligned word, and give the whole old word. Their last operand is the mask,
//!   and their values are shifted to its place. `expected` has in its high word the bits that the swap flips.
//!
//! Their scratch registers are the two that are never allocated.

use mir_core::{AtomicOp, Block, Inst, Operand, Type};

use super::registers::*;
use super::table::*;
use mir_target_api::opcode_families::Family;
use mir_target_api::{Expander, Inserter, emit, plain};

/// The operations of `RMW_LOOP`. Its operand is a place in this list, so saved files depend on the order.
pub(super) const OPERATIONS: [AtomicOp; 11] = {
    use AtomicOp::*;
    [Add, Sub, And, Or, Xor, Nand, SMax, SMin, UMax, UMin, Swap]
};

/// The chances that a step of a loop fails, and that it does not.
pub(super) const RETRY: f32 = 0.1;
pub(super) const SUCCESS: f32 = 0.9;

/// The blocks and operands that all loops have.
#[derive(Clone, Copy)]
struct Loop {
    again: Block,
    tail: Block,
    old: Operand,
    address: Operand,
    value: Operand,
    /// The mask, if it works on a part of a word.
    mask: Option<Operand>,
    /// The type that it reserves.
    ty: Type,
}

impl Loop {
    /// Replaces `inst` with a block that so far takes the reservation.
    fn start(expander: &mut Expander<'_>, inst: Inst) -> Self {
        let opcode = expander.function.opcode(inst);
        let operand = |index: usize| plain(expander.function.operands(inst)[index]);
        let [old, address, value] = [0, 1, 2].map(operand);
        let mask = matches!(opcode, RMW_LOOP_MASKED | CAS_LOOP_MASKED).then(|| operand(4));
        let ty = match opcode {
            RMW_LOOP8 | CAS_LOOP8 => Type::I8,
            RMW_LOOP16 | CAS_LOOP16 => Type::I16,
            RMW_LOOP64 | CAS_LOOP64 => Type::I64,
            _ => Type::I32,
        };
        let (head, tail) = expander.split_at(inst);
        let again = expander.add_block(tail, 1.0 + RETRY);
        expander.at_end(head).jump(again, 1.0);
        emit!(expander.at_end(again), [LBARX, LHARX, LWARX, LDARX].by_size(ty), old, address);
        Self { again, tail, old, address, value, mask, ty }
    }

    /// Ends a block with the conditional store of `new`.
    fn finish(&self, out: &mut Inserter<'_>, new: Operand, retries: bool) {
        let store = [STBCX_RECORD, STHCX_RECORD, STWCX_RECORD, STDCX_RECORD].by_size(self.ty);
        emit!(out, store, new, self.address);
        if retries {
            leave_unless_equal(out, self.again);
        }
        out.jump(self.tail, if retries { SUCCESS } else { 1.0 });
    }

    /// Emits what `operation` makes of the old value and the operand, and returns the register that has it.
    fn compute(&self, out: &mut Inserter<'_>, operation: AtomicOp) -> Operand {
        use AtomicOp::*;
        let Self { old, value, .. } = *self;
        match operation {
            Add => emit!(out, ADD, R0, value, old),
            Sub => emit!(out, SUBF, R0, value, old),
            And => emit!(out, AND, R0, value, old),
            Or => emit!(out, OR, R0, value, old),
            Xor => emit!(out, XOR, R0, value, old),
            Nand => emit!(out, NAND, R0, value, old),
            SMax | SMin | UMax | UMin => {
                self.compare(out, matches!(operation, SMax | SMin));
                let old_wins = if matches!(operation, SMax | UMax) { GREATER } else { LESS };
                emit!(out, ISEL, R0, old, value, bit_of(CR0, old_wins))
            }
            Swap => return value,
            _ => unreachable!("it is one of the operations"),
        };
        R0.into()
    }

    /// Compares the old value with the operand, into field 0.
    fn compare(&self, out: &mut Inserter<'_>, is_signed: bool) {
        let Self { old, value, ty, .. } = *self;
        match (self.mask, is_signed) {
            (Some(mask), true) => {
                // With their sign bits flipped, the parts are in unsigned order. The sign bit is `mask & !(mask >> 1)`.
                emit!(out, RLWINM, SCRATCH, mask, 31, 1, 31);
                emit!(out, ANDC, SCRATCH, mask, SCRATCH);
                emit!(out, AND, R0, old, mask);
                emit!(out, XOR, R0, R0, SCRATCH);
                emit!(out, XOR, SCRATCH, value, SCRATCH);
                emit!(out, CMPLW, CR0, R0, SCRATCH)
            }
            (Some(mask), false) => {
                emit!(out, AND, R0, old, mask);
                emit!(out, CMPLW, CR0, R0, value)
            }
            // The load has extended a narrow value with zeros.
            (None, true) if ty.bits() < 32 => {
                emit!(out, [EXTSB, EXTSH].by_size(ty), R0, old);
                emit!(out, CMPW, CR0, R0, value)
            }
            (None, true) => emit!(out, [CMPW, CMPD].by_width(ty), CR0, old, value),
            (None, false) => emit!(out, [CMPLW, CMPLD].by_width(ty), CR0, old, value),
        };
    }
}

/// Branches to `to` if a comparison or a conditional store has failed.
pub(super) fn leave_unless_equal(out: &mut Inserter<'_>, to: Block) {
    let branch = emit!(out, BC_CLEAR, bit_of(CR0, EQUAL), to);
    out.function.add_edge(out.function.block_of(branch), to, RETRY);
}

pub(super) fn expand_read_modify_write(expander: &mut Expander<'_>, inst: Inst) {
    let code = expander.function.operands(inst)[3].imm().and_then(|code| usize::try_from(code).ok());
    let Some(&operation) = code.and_then(|code| OPERATIONS.get(code)) else {
        return expander.refuse(inst, &format!("its operation must be a number below {}", OPERATIONS.len()));
    };
    let body = Loop::start(expander, inst);
    let out = &mut expander.at_end(body.again);
    let mut new = body.compute(out, operation);
    if let Some(mask) = body.mask {
        // `old ^ (new ^ old) & mask` keeps the rest of the word.
        emit!(out, XOR, R0, new, body.old);
        emit!(out, AND, R0, R0, mask);
        emit!(out, XOR, R0, R0, body.old);
        new = R0.into();
    }
    body.finish(out, new, true);
}

pub(super) fn expand_compare_and_swap(expander: &mut Expander<'_>, inst: Inst) {
    let &[_, _, _, Operand::Imm(is_weak), last, ..] = expander.function.operands(inst) else {
        return expander.refuse(inst, "whether it is weak must be 0 or 1");
    };
    let body = Loop::start(expander, inst);
    let Loop { old, value: expected, .. } = body;
    let store = expander.add_block(body.tail, 1.0);

    let out = &mut expander.at_end(body.again);
    if let Some(mask) = body.mask {
        emit!(out, AND, R0, old, mask);
        emit!(out, CMPW, CR0, R0, expected);
    } else {
        emit!(out, [CMPW, CMPD].by_width(body.ty), CR0, old, expected);
    }
    leave_unless_equal(out, body.tail);
    out.jump(store, SUCCESS);

    let out = &mut expander.at_end(store);
    let new = if body.mask.is_some() {
        // The bits to flip are in the high word.
        emit!(out, RLDICL, R0, expected, 32, 32);
        emit!(out, XOR, R0, R0, old);
        R0.into()
    } else {
        plain(last)
    };
    body.finish(out, new, is_weak == 0);
}
