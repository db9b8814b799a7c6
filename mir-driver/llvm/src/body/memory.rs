//! Loads, stores and atomic operations.

use mir_core::{AtomicOp, Inst, InstFlags, Memory, MemoryFlags, Opcode, Operand, Ordering, Type, VReg};
use smallvec::smallvec;

use super::Body;
use super::values::Value;
use crate::types::{Leaf, Shape, Ty};
use crate::{Result, refuse};

impl Body<'_> {
    /// Parses `atomic` and `volatile`; an atomic access is relaxed until its ordering is read.
    #[inline]
    fn access_kind(&mut self) -> Memory {
        let mut memory = Memory::new(0, 1);
        if self.parser.eat_word("atomic") {
            memory.ordering = Ordering::Relaxed;
        }
        memory.flags.set(MemoryFlags::VOLATILE, self.parser.eat_word("volatile"));
        memory
    }

    /// Parses an optional scope and an ordering that is none of `forbidden`.
    fn ordering(&mut self, memory: &mut Memory, forbidden: &[Ordering]) -> Result<Ordering> {
        if self.parser.eat_word("syncscope") {
            self.parser.expect(b'(')?;
            memory.flags.set(MemoryFlags::SINGLE_THREAD, self.parser.raw_string()? == b"singlethread");
            self.parser.expect(b')')?;
        }
        let ordering = match self.parser.peek_word() {
            b"unordered" | b"monotonic" => Ordering::Relaxed,
            b"acquire" => Ordering::Acquire,
            b"release" => Ordering::Release,
            b"acq_rel" => Ordering::AcquireRelease,
            b"seq_cst" => Ordering::Sequential,
            _ => Ordering::NotAtomic,
        };
        if ordering == Ordering::NotAtomic || forbidden.contains(&ordering) {
            return self.parser.expected("an ordering that this instruction can have");
        }
        self.parser.word();
        Ok(ordering)
    }

    /// Parses what ends an access to a `ty`: its alignment and its metadata.
    #[inline]
    fn access_end(&mut self, ty: Ty, memory: &mut Memory) -> Result {
        let is_atomic = memory.ordering != Ordering::NotAtomic;
        memory.size = ty.mir.bytes();
        let align = if self.parser.eat_list_comma() {
            self.parser.expect_word("align")?;
            self.parser.alignment()?
        } else if is_atomic {
            memory.size.into()
        } else {
            self.parser.types.align(ty)
        };
        if is_atomic && (ty.mir.bits() < 8 || !ty.mir.bits().is_power_of_two() || align < memory.size.into()) {
            return refuse(self.start, "an atomic access needs a size that is a power of two, and as much alignment");
        }
        memory.align_log2 = align.trailing_zeros() as u8;
        self.attachments()?;
        if let Some(tag) = self.metadata.attached.access_tag {
            memory.alias_type = self.alias_type(tag)?;
        }
        Ok(())
    }

    /// Gives `inst` the operand `memory`, with what is known of `address`.
    #[inline]
    pub(super) fn describe(&mut self, inst: Inst, address: VReg, memory: Memory) {
        self.origins.describe(self.function, &self.top.module, inst, address, 0, memory);
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let mut memory = self.access_kind();
        let ty = self.parser.sized_type()?;
        let address = self.next_typed_as(self.parser.pointer)?.leaf();
        if memory.ordering != Ordering::NotAtomic {
            memory.ordering = self.ordering(&mut memory, &[Ordering::Release, Ordering::AcquireRelease])?;
        }
        self.access_end(ty, &mut memory)?;
        if self.parser.types.is_large(ty) {
            return self.load_large(ty, address, memory);
        }
        // `!invariant.load` is no ground for `MemoryFlags::INVARIANT`: the memory may be freed, and the load sink past that.
        let value = self.build(ty, |body, leaf| body.function.new_value(leaf.mir))?;
        self.access(Opcode::G_LOAD, value, address, memory);
        Ok(value)
    }

    pub(super) fn store(&mut self) -> Result<Value> {
        let mut memory = self.access_kind();
        let ty = self.parser.type_that(Ty::is_sized, "a type that has a size")?;
        if self.parser.types.is_large(ty) {
            let mut pieces = Vec::new();
            self.large_operand(ty, 0, &mut pieces)?;
            let address = self.store_end(ty, &mut memory)?;
            self.store_large(pieces, address, memory);
        } else {
            let value = self.value(ty)?;
            let address = self.store_end(ty, &mut memory)?;
            self.access(Opcode::G_STORE, value, address, memory);
        }
        Ok(Value::VOID)
    }

    /// Parses what follows the value of a store, and returns the address.
    #[inline(always)]
    fn store_end(&mut self, ty: Ty, memory: &mut Memory) -> Result<VReg> {
        let address = self.next_typed_as(self.parser.pointer)?.leaf();
        if memory.ordering != Ordering::NotAtomic {
            memory.ordering = self.ordering(memory, &[Ordering::Acquire, Ordering::AcquireRelease])?;
        }
        self.access_end(ty, memory)?;
        Ok(address)
    }

    /// Loads or stores each part of `value`.
    #[inline]
    pub(super) fn access(&mut self, opcode: Opcode, value: Value, address: VReg, memory: Memory) {
        let operand = |part: VReg| if opcode == Opcode::G_LOAD { Operand::def(part) } else { part.into() };
        if value.ty.is_leaf() {
            let inst = self.emit(opcode, &[operand(value.leaf()), address.into()]);
            return self.describe(inst, address, memory);
        }
        for (Leaf { ty, offset }, part) in self.parser.types.leaves(value.ty).into_iter().zip(self.parts(value)) {
            let place = self.displace(address, offset as i64, InstFlags::empty());
            let inst = self.emit(opcode, &[operand(part), place.into()]);
            let memory = memory.part(offset as i64, ty.mir.bytes());
            self.origins.describe(self.function, &self.top.module, inst, address, offset, memory);
        }
    }

    pub(super) fn read_modify_write(&mut self) -> Result<Value> {
        let mut memory = self.access_kind();
        let at = self.parser.at;
        let operation = match self.parser.word() {
            b"xchg" => Some(AtomicOp::Swap),
            b"max" => Some(AtomicOp::SMax),
            b"min" => Some(AtomicOp::SMin),
            b"swap" | b"smax" | b"smin" => None,
            word => str::from_utf8(word).ok().and_then(AtomicOp::from_name),
        };
        let Some(operation) = operation else { return refuse(at, "this atomic operation is not supported") };
        let address = self.typed_as(self.parser.pointer)?.leaf();
        self.parser.expect(b',')?;
        let is_fit = |ty: Ty| match operation {
            AtomicOp::Swap => ty.is_leaf() && !ty.is_vector(),
            _ if operation.is_float() => ty.mir.is_float(),
            _ => ty.is_int(),
        };
        let input = self.typed(is_fit, "a scalar type that this operation takes")?;
        memory.ordering = self.ordering(&mut memory, &[])?;
        self.access_end(input.ty, &mut memory)?;
        let old = self.function.new_value(input.ty.mir);
        let operands = [Operand::def(old), Operand::Atomic(operation), address.into(), input.leaf().into()];
        let inst = self.emit(Opcode::G_ATOMIC_RMW, &operands);
        self.describe(inst, address, memory);
        Ok(Value::of(input.ty, old))
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        let is_weak = self.parser.eat_word("weak");
        let mut memory = self.access_kind();
        memory.flags.set(MemoryFlags::WEAK, is_weak);
        let address = self.typed_as(self.parser.pointer)?.leaf();
        self.parser.expect(b',')?;
        let expected = self.typed(|ty| ty.mir.is_int(), "an integer or pointer type")?;
        let new = self.next_typed_as(expected.ty)?;
        let success = self.ordering(&mut memory, &[])?;
        let failure = self.ordering(&mut memory, &[Ordering::Release, Ordering::AcquireRelease])?;
        // MIR has one ordering, which must be as strong as both.
        memory.ordering = match (success, failure) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            _ => success.max(failure),
        };
        self.access_end(expected.ty, &mut memory)?;
        let (old, is_swapped) = (self.function.new_value(expected.ty.mir), self.function.new_value(Type::I1));
        let operands =
            [Operand::def(old), Operand::def(is_swapped), address.into(), expected.leaf().into(), new.leaf().into()];
        let inst = self.emit(Opcode::G_CMPXCHG, &operands);
        self.describe(inst, address, memory);
        let pair =
            self.parser.types.literal(Shape::Struct { fields: smallvec![expected.ty, Ty::I1], is_packed: false });
        Ok(self.gather(pair.or_else(|why| refuse(self.start, why))?, &[old, is_swapped]))
    }

    pub(super) fn fence(&mut self) -> Result<Value> {
        let mut memory = Memory::new(0, 1);
        memory.ordering = self.ordering(&mut memory, &[Ordering::Relaxed])?;
        let inst = self.emit(Opcode::G_FENCE, &[]);
        self.function.set_memory(inst, Some(memory));
        Ok(Value::VOID)
    }

    pub(super) fn va_arg(&mut self) -> Result<Value> {
        let list = self.typed_as(self.parser.pointer)?.leaf();
        self.parser.expect(b',')?;
        let ty = self.parser.type_that(Ty::is_leaf, "a scalar or vector type")?;
        Ok(Value::of(ty, self.apply(Opcode::G_VA_ARG, ty.mir, [list])))
    }
}
