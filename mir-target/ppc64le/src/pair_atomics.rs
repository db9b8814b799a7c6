//! Atomic accesses of 128 bits.
//!
//! They work on fixed registers, as the instructions need a pair that starts at an even number and does not hold the
//! address. The even register has the high half.

use mir_core::Inst;

use super::fences::{fence_after_load, fence_after_loop, fence_before};
use super::registers::pair::{EXPECTED, NEW, OLD, PLACE};
use super::registers::*;
use super::reservation_loops::{RETRY, SUCCESS, leave_unless_equal};
use super::table::*;
use mir_target_api::{Expander, PairAccess, Selector, emit};

pub(super) fn select(s: &mut Selector<'_>, inst: Inst, access: PairAccess) {
    fence_before(s, inst);
    match access {
        PairAccess::Load { address, old } => {
            s.copy(PLACE, address);
            s.emit_access(LQ, &[], inst);
            s.copy_pair(old, OLD);
            fence_after_load(s, inst);
        }
        PairAccess::Store { address, new } => {
            s.copy(PLACE, address);
            s.copy_pair(NEW, new);
            s.emit_access(STQ, &[], inst);
        }
        PairAccess::CompareAndSwap { address, expected, new, old } => {
            s.copy(PLACE, address);
            s.copy_pair(EXPECTED, expected);
            s.copy_pair(NEW, new);
            s.emit_access(CAS_LOOP_PAIR, &[], inst);
            s.copy_pair(old, OLD);
            fence_after_loop(s, inst);
        }
    }
}

/// Expands `CAS_LOOP_PAIR`, like any [reservation loop](super::reservation_loops).
pub(super) fn expand_compare_and_swap(expander: &mut Expander<'_>, inst: Inst) {
    let (head, tail) = expander.split_at(inst);
    let again = expander.add_block(tail, 1.0 + RETRY);
    let store = expander.add_block(tail, 1.0);
    expander.at_end(head).jump(again, 1.0);

    let out = &mut expander.at_end(again);
    emit!(out, LQARX);
    // The halves are both as expected if no bit differs in either.
    emit!(out, XOR, R0, OLD.low, EXPECTED.low);
    emit!(out, XOR, SCRATCH, OLD.high, EXPECTED.high);
    emit!(out, OR, R0, R0, SCRATCH);
    emit!(out, CMPDI, CR0, R0, 0);
    leave_unless_equal(out, tail);
    out.jump(store, SUCCESS);

    let out = &mut expander.at_end(store);
    emit!(out, STQCX_RECORD);
    leave_unless_equal(out, again);
    out.jump(tail, SUCCESS);
}
