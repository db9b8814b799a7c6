//! Atomic accesses as loops around a compare-and-swap, as accesses of a pair of words, or as calls of libatomic.
//!
//! ```text
//!       expected = load address
//! loop: seen, success = cmpxchg address, expected, combine(expected, operand)
//!       expected = seen; repeat unless success
//! ```
//!
//! The swap succeeds only if memory still holds the value that the new one was computed from, so the update is atomic.

use mir_core::{AtomicOp, Condition, FunctionFlags, Memory, MemoryFlags, Opcode as O, Operand, Ordering, Type, VReg};

use super::operation::Results;
use super::{Emitter, Intrinsic, Operation, Values};
use crate::{PairAtomics, pair_atomics};

/// How often a compare-and-swap is taken to fail.
const RETRY_PROBABILITY: f32 = 0.1;

impl Emitter<'_> {
    /// Replaces an atomic access, unless it is on an integer that the target handles without a lock.
    pub(super) fn lower_atomic(&self, operation: &Operation) -> Option<Results> {
        let (ty, address, memory) = self.access(operation);
        let is_lock_free = ty.bits() >= 8
            && ty.bits().is_power_of_two()
            && ty.bytes() <= self.target.largest_atomic()
            && memory.align() >= ty.bytes().into();
        let integer = self.wider(Type::I1, ty.bits());
        if let Operand::Atomic(kind) = operation.detail
            && !(is_lock_free
                && (ty.is_int() || kind == AtomicOp::Swap)
                && self.target.has_atomic(kind, integer, self.is_result_used()))
        {
            return Some([self.modify_in_loop(kind, address, operation.inputs()[1], memory); 2]);
        }
        if !ty.is_int() {
            let address_place = usize::from(operation.opcode == O::G_STORE);
            let cast = operation
                .map_inputs(|place, input| if place == address_place { input } else { self.bitcast(integer, input) });
            if operation.opcode == O::G_STORE {
                return Some(self.emit_all(cast));
            }
            let [value, success] = self.emit_all(cast.with_type(integer));
            return Some([self.bitcast(ty, value), success]);
        }
        (!is_lock_free).then(|| self.access_pair(operation).unwrap_or_else(|| self.call_atomic(operation)))
    }

    /// Emits a load, store or compare-and-swap of an integer, if that is two aligned words and needs no library.
    fn access_pair(&self, operation: &Operation) -> Option<Results> {
        let (ty, address, whole) = self.access(operation);
        let word = self.registers.word;
        if ty.bits() != 2 * word.bits() || whole.align() < ty.bytes().into() {
            return None;
        }
        let may_use_vectors = !self.function().attributes.flags.contains(FunctionFlags::NO_IMPLICIT_FLOAT);
        let has_load_and_store = match self.target.pair_atomics() {
            PairAtomics::None => return None,
            PairAtomics::CompareAndSwap => false,
            PairAtomics::All => true,
            PairAtomics::AllWithVectors => may_use_vectors,
        };
        // What was known of a load need not hold for the swap that replaces it.
        let mut memory = Memory::new(ty.bytes(), whole.align());
        memory.ordering = whole.ordering;
        memory.flags = whole.flags & (MemoryFlags::VOLATILE | MemoryFlags::SINGLE_THREAD);
        let access = |name, results: &[Type], values: &[VReg]| {
            let halves = values.iter().flat_map(|&value| self.parts(value));
            let arguments: Values = std::iter::once(address).chain(halves).collect();
            self.emit_intrinsic(&Intrinsic::new(name, results, &arguments), Some(memory))
        };
        let old_value = |name, values: &[VReg]| self.join(ty, &access(name, &[word, word], values));
        Some(match (operation.opcode, operation.inputs()) {
            (O::G_LOAD, _) if has_load_and_store => [old_value(pair_atomics::LOAD, &[]); 2],
            // Swapping zero for zero changes nothing.
            (O::G_LOAD, _) => [old_value(pair_atomics::COMPARE_AND_SWAP, &[self.int(ty, 0); 2]); 2],
            (O::G_STORE, &[value, _]) if has_load_and_store => {
                access(pair_atomics::STORE, &[], &[value]);
                [value; 2]
            }
            (O::G_STORE, &[value, _]) => [self.modify_in_loop(AtomicOp::Swap, address, value, whole); 2],
            (O::G_CMPXCHG, &[_, expected, new]) => {
                let old = old_value(pair_atomics::COMPARE_AND_SWAP, &[expected, new]);
                [old, self.compare(Condition::Eq, old, expected)]
            }
            _ => return None,
        })
    }

    fn modify_in_loop(&self, kind: AtomicOp, address: VReg, operand: VReg, mut memory: Memory) -> VReg {
        let ty = self.ty(operand);
        let integer = self.wider(Type::I1, ty.bits());
        // A torn or stale guess only costs an iteration. It is volatile so that it is read just once.
        let mut plain = memory;
        plain.ordering = Ordering::NotAtomic;
        plain.flags |= MemoryFlags::VOLATILE;
        memory.flags |= MemoryFlags::WEAK;
        let [old] = self.emit_loop([self.load(integer, address, 0, &plain)], RETRY_PROBABILITY, |[expected]| {
            let new = self.bitcast(integer, self.combine(kind, self.bitcast(ty, expected), operand));
            let mut swap = Operation::new(O::G_CMPXCHG, integer, &[address, expected, new]);
            (swap.results[1], swap.memory) = (Type::I1, Some(memory));
            let [seen, success] = self.emit_all(swap);
            ([seen], self.not(success))
        });
        self.bitcast(ty, old)
    }

    fn combine(&self, kind: AtomicOp, old: VReg, operand: VReg) -> VReg {
        let opcode = match kind {
            AtomicOp::Swap => return operand,
            AtomicOp::Nand => return self.not(self.and(old, operand)),
            AtomicOp::Add => O::G_ADD,
            AtomicOp::Sub => O::G_SUB,
            AtomicOp::And => O::G_AND,
            AtomicOp::Or => O::G_OR,
            AtomicOp::Xor => O::G_XOR,
            AtomicOp::SMax => O::G_SMAX,
            AtomicOp::SMin => O::G_SMIN,
            AtomicOp::UMax => O::G_UMAX,
            AtomicOp::UMin => O::G_UMIN,
            AtomicOp::FAdd => O::G_FADD,
            AtomicOp::FSub => O::G_FSUB,
            AtomicOp::FMax => O::G_FMAXNUM,
            AtomicOp::FMin => O::G_FMINNUM,
            AtomicOp::FMaximum => O::G_FMAXIMUM,
            AtomicOp::FMinimum => O::G_FMINIMUM,
            AtomicOp::SubSaturating => O::G_USUBSAT,
            AtomicOp::SubIfEnough => {
                return self.select(self.compare(Condition::Uge, old, operand), self.sub(old, operand), old);
            }
            AtomicOp::IncrementWrapping => {
                return self.select(self.compare(Condition::Uge, old, operand), self.like(old, 0), self.add(old, 1));
            }
            AtomicOp::DecrementWrapping => {
                // One less than 0 is the greatest number, so one test serves both cases.
                return self.apply(O::G_UMIN, &[self.sub(old, 1), operand]);
            }
            _ => return self.refuse(self.ty(old), format!("the atomic operation `{}` is not supported", kind.name())),
        };
        self.apply(opcode, &[old, operand])
    }

    /// Calls the functions that take any size and alignment, with the values in memory.
    pub(super) fn call_atomic(&self, operation: &Operation) -> Results {
        let ((ty, address, memory), [first, second, third]) = (self.access(operation), operation.first());
        let size = self.like(address, ty.bytes());
        let order = |ordering| {
            // The numbers of C's `memory_order`.
            let in_c = match ordering {
                Ordering::NotAtomic | Ordering::Relaxed => 0,
                Ordering::Acquire => 2,
                Ordering::Release => 3,
                Ordering::AcquireRelease => 4,
                Ordering::Sequential => 5,
            };
            self.int(Type::I32, in_c)
        };
        let in_memory = |value| {
            let (place, access) = self.temporary(ty.bytes());
            self.store(value, place, 0, &access);
            (place, access)
        };
        match operation.opcode {
            O::G_LOAD => {
                let (place, access) = self.temporary(ty.bytes());
                self.call("__atomic_load", &[], &[size, address, place, order(memory.ordering)]);
                [self.load(ty, place, 0, &access); 2]
            }
            O::G_STORE => {
                let (value, _) = in_memory(first);
                self.call("__atomic_store", &[], &[size, address, value, order(memory.ordering)]);
                operation.first()
            }
            O::G_CMPXCHG => {
                let on_failure = match memory.ordering {
                    Ordering::Release => Ordering::Relaxed,
                    Ordering::AcquireRelease => Ordering::Acquire,
                    same => same,
                };
                let (expected, access) = in_memory(second);
                let (new, _) = in_memory(third);
                let arguments = [size, address, expected, new, order(memory.ordering), order(on_failure)];
                let success = self.call("__atomic_compare_exchange", &[Type::I8], &arguments)[0];
                [self.load(ty, expected, 0, &access), self.trunc(Type::I1, success)]
            }
            _ => {
                let Operand::Atomic(kind) = operation.detail else { return self.unsupported(operation) };
                [self.modify_in_loop(kind, address, second, memory); 2]
            }
        }
    }
}
