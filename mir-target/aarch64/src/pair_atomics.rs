//! Atomic accesses of 128 bits, by the sequences of Arm's "C/C++ Atomics Application Binary Interface".
//!
//! A compare-and-swap works on fixed registers: `casp` needs aligned pairs, and the loop more than an allocator under
//! pressure may have.

use mir_core::{Inst, Operand, Ordering, Type};

use super::atomics::{ACQUIRES, RELEASES, RetryLoop, ordering};
use super::registers::SCRATCH;
use super::registers::wide_swap::*;
use super::table::*;
use mir_target_api::{Expander, PairAccess, Selector, emit};

pub(super) fn select(s: &mut Selector<'_>, inst: Inst, access: PairAccess, has_lse: bool) {
    let order = ordering(s, inst);
    let is_sequential = s.memory(inst).is_none_or(|memory| memory.ordering == Ordering::Sequential);
    match access {
        PairAccess::Load { address, old } => {
            // Only an acquiring load stays behind an earlier `stlr`.
            if is_sequential {
                let unused = s.temporary(Type::I64);
                s.emit_access(LDARX, &[unused.into(), address.into()], inst);
            }
            s.emit_access(LOAD_PAIR_ATOMIC, &[old.low.into(), old.high.into(), address.into()], inst);
            if order & ACQUIRES != 0 {
                emit!(s, DMB_ISHLD);
            }
        }
        PairAccess::Store { address, new } => {
            if order & RELEASES != 0 {
                emit!(s, DMB_ISH);
            }
            s.emit_access(STORE_PAIR_ATOMIC, &[new.low.into(), new.high.into(), address.into()], inst);
            if is_sequential {
                emit!(s, DMB_ISH);
            }
        }
        PairAccess::CompareAndSwap { address, expected, new, old } => {
            let address = s.register(address);
            s.copy_pair(EXPECTED, expected);
            s.copy_pair(NEW, new);
            if has_lse {
                s.emit_access(CASP, &[order.into(), address.into()], inst);
                s.copy_pair(old, EXPECTED);
            } else {
                s.copy(ADDRESS_IN_LOOP, address);
                s.emit_access(CAS_LOOP_PAIR, &[order.into()], inst);
                s.copy_pair(old, OLD);
            }
        }
    }
}

/// The two words are known to have been read at once only if a store succeeds. So after a mismatch, it stores what it
/// read.
pub(super) fn expand_compare_and_swap(expander: &mut Expander<'_>, inst: Inst) {
    const FLAGS_OF_UNEQUAL: i64 = 0;
    let &[Operand::Imm(order), ..] = expander.function.operands(inst) else { return };
    let retry = RetryLoop::in_place_of(expander, inst);
    let mut out = expander.at_end(retry.start);
    emit!(out, LDXP, OLD.low, OLD.high, order & ACQUIRES, ADDRESS_IN_LOOP);
    emit!(out, CMPXrr, OLD.low, EXPECTED.low);
    emit!(out, CCMPXrr, OLD.high, EXPECTED.high, FLAGS_OF_UNEQUAL, cc::EQ);
    emit!(out, CSELX, STORED.low, NEW.low, OLD.low, cc::EQ);
    emit!(out, CSELX, STORED.high, NEW.high, OLD.high, cc::EQ);
    emit!(out, STXP, SCRATCH, order / RELEASES, STORED.low, STORED.high, ADDRESS_IN_LOOP);
    retry.close(&mut out, retry.start, SCRATCH.into());
}
