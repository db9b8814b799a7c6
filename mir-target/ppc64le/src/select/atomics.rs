//! Atomic updates: a [reservation loop](crate::reservation_loops) between fences.

use mir_core::{AtomicOp, Inst, Memory, MemoryFlags, Opcode, Operand, Type, VReg};

use super::Test;
use crate::fences::{fence_after_loop, fence_before};
use crate::reservation_loops::OPERATIONS;
use crate::table::*;
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

/// A byte or a halfword within its aligned word.
struct Part {
    /// The address of the word.
    word: VReg,
    /// The number of bits below the part.
    shift: VReg,
    /// Ones in the bits of the part.
    mask: VReg,
    memory: Option<Memory>,
}

impl Part {
    fn new(s: &mut Selector<'_>, inst: Inst, address: VReg, ty: Type) -> Self {
        let address = s.register(address);
        // `address & !3`, and `(address & 3) * 8`.
        let word = s.compute(RLDICR, Type::I64, &[address.into(), 0.into(), 61.into()]);
        let shift = s.compute(RLWINM, Type::I32, &[address.into(), 3.into(), 27.into(), 28.into()]);
        let ones = s.new_int(Type::I32, ty.zero_extend(-1) as i64);
        let mask = s.compute(SLW, Type::I32, &[ones.into(), shift.into()]);
        // The word may hold other objects too.
        let memory = s.memory(inst).map(|part| {
            let mut whole = Memory::new(4, 4);
            whole.flags = part.flags;
            whole.ordering = part.ordering;
            whole
        });
        Self { word, shift, mask, memory }
    }

    /// `value` in the bits of the part, with zeros around it.
    fn placed(&self, s: &mut Selector<'_>, value: VReg) -> VReg {
        let value = extended(s, value, false);
        s.compute(SLW, Type::I32, &[value.into(), self.shift.into()])
    }

    /// Emits a masked loop, and takes `old` out of the word that it gives.
    fn emit_loop(&self, s: &mut Selector<'_>, row: Opcode, old: VReg, value: VReg, detail: i64) {
        let word = s.temporary(Type::I32);
        let operands = [word.into(), self.word.into(), value.into(), detail.into(), self.mask.into()];
        s.emit_with_memory(row, &operands, self.memory);
        if s.is_needed(old) {
            emit!(s, SRW, old, word, self.shift);
        }
    }
}

pub(super) fn read_modify_write(s: &mut Selector<'_>, inst: Inst, has_partword: bool) {
    let (old, Operand::Atomic(operation), address) = (s.value(inst, 0), s.operands(inst)[1], s.value(inst, 2)) else {
        unreachable!("the verifier checks the operands")
    };
    let (ty, value) = (s.ty(old), s.value(inst, 3));
    let code = OPERATIONS.iter().position(|&known| known == operation).expect("the operation is legal") as i64;
    fence_before(s, inst);
    if ty.bits() < 32 && !has_partword {
        let part = Part::new(s, inst, address, ty);
        let value = part.placed(s, value);
        part.emit_loop(s, RMW_LOOP_MASKED, old, value, code);
    } else {
        let value = match operation {
            AtomicOp::SMax | AtomicOp::SMin => extended(s, value, true),
            AtomicOp::UMax | AtomicOp::UMin => extended(s, value, false),
            _ => value,
        };
        let row = [RMW_LOOP8, RMW_LOOP16, RMW_LOOP32, RMW_LOOP64].by_size(ty);
        s.emit_access(row, &[old.into(), address.into(), value.into(), code.into()], inst);
    }
    fence_after_loop(s, inst);
}

pub(super) fn compare_and_swap(s: &mut Selector<'_>, inst: Inst, has_partword: bool) {
    let [old, success, address, expected, new] = [0, 1, 2, 3, 4].map(|index| s.value(inst, index));
    let ty = s.ty(old);
    let is_weak = i64::from(s.memory(inst).is_some_and(|memory| memory.flags.contains(MemoryFlags::WEAK)));
    fence_before(s, inst);
    if ty.bits() < 32 && !has_partword {
        let part = Part::new(s, inst, address, ty);
        let [expected, new] = [expected, new].map(|value| part.placed(s, value));
        let flipped = s.compute(XOR, Type::I32, &[expected.into(), new.into()]);
        let both = s.compute(RLDIMI, Type::I64, &[expected.into(), flipped.into(), 32.into(), 0.into()]);
        part.emit_loop(s, CAS_LOOP_MASKED, old, both, is_weak);
    } else {
        let operands = [old.into(), address.into(), extended(s, expected, false).into(), is_weak.into(), new.into()];
        s.emit_access([CAS_LOOP8, CAS_LOOP16, CAS_LOOP32, CAS_LOOP64].by_size(ty), &operands, inst);
    }
    // The bit is copied at once, while field 0 still has it.
    let stored = s.is_needed(success).then(|| Test::of_record(s, true));
    fence_after_loop(s, inst);
    if let Some(stored) = stored {
        stored.set(s, success);
    }
}

/// `value`, extended if it has fewer than 32 bits.
fn extended(s: &mut Selector<'_>, value: VReg, is_signed: bool) -> VReg {
    let row = match (s.ty(value).bytes(), is_signed) {
        (1, true) => EXTSB,
        (2, true) => EXTSH,
        (1, false) => KEEP_8,
        (2, false) => KEEP_16,
        _ => return value,
    };
    s.compute(row, Type::I32, &[value.into()])
}
