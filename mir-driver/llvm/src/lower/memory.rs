//! Loads, stores and atomic operations.

use mir_core::{AliasType, AtomicOp, Inst, InstFlags, Memory, MemoryFlags, Opcode, Operand, Ordering, Type, VReg};
use smallvec::smallvec;

use super::Lowerer;
use super::values::Value;
use crate::types::{Leaf, Shape, Ty};
use crate::{Result, refuse};

pub(crate) const NOT_FOR_LOADS: [Ordering; 2] = [Ordering::Release, Ordering::AcquireRelease];
pub(crate) const NOT_FOR_STORES: [Ordering; 2] = [Ordering::Acquire, Ordering::AcquireRelease];

/// What an instruction states about its access to memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Access {
    pub(crate) ordering: Ordering,
    pub(crate) flags: MemoryFlags,
    pub(crate) align: Option<u64>,
    pub(crate) alias_type: Option<AliasType>,
}

impl Lowerer<'_> {
    /// The memory operand for an `access` to a `ty`.
    #[inline(always)]
    pub(super) fn memory_for(&self, ty: Ty, access: Access) -> Result<Memory> {
        let size = ty.mir.bytes();
        let align = if access.ordering == Ordering::NotAtomic {
            access.align.unwrap_or_else(|| self.types.align(ty))
        } else {
            self.atomic_align(ty, access.align)?
        };
        let mut memory = Memory::new(size, align);
        (memory.ordering, memory.flags, memory.alias_type) = (access.ordering, access.flags, access.alias_type);
        Ok(memory)
    }

    #[inline(never)]
    fn atomic_align(&self, ty: Ty, stated: Option<u64>) -> Result<u64> {
        let size = u64::from(ty.mir.bytes());
        let align = stated.unwrap_or(size);
        if ty.mir.bits() < 8 || !ty.mir.bits().is_power_of_two() || align < size {
            return refuse(self.start, "an atomic access needs a size that is a power of two, and as much alignment");
        }
        Ok(align)
    }

    /// Gives `inst` the operand `memory`, with what is known of `address`.
    #[inline(always)]
    pub(super) fn describe(&mut self, inst: Inst, address: VReg, memory: Memory) {
        self.origins.describe(self.function, &self.top.module, inst, address, 0, memory);
    }

    /// `!invariant.load` is no ground for `MemoryFlags::INVARIANT`: the memory may be freed, and the load sink past that.
    #[inline(always)]
    pub(crate) fn load(&mut self, ty: Ty, address: Value, access: Access) -> Result<Value> {
        let (address, memory) = (address.leaf(), self.memory_for(ty, access)?);
        if !ty.is_leaf() {
            return self.load_aggregate(ty, address, memory);
        }
        let value = self.function.new_value(ty.mir);
        let inst = self.emit_inline(Opcode::G_LOAD, InstFlags::empty(), &[Operand::def(value), address.into()]);
        self.describe(inst, address, memory);
        Ok(Value::of(ty, value))
    }

    #[inline(never)]
    pub(super) fn load_aggregate(&mut self, ty: Ty, address: VReg, memory: Memory) -> Result<Value> {
        if self.types.is_large(ty) {
            return self.load_large(ty, address, memory);
        }
        let value = self.new_value(ty)?;
        self.access_parts(Opcode::G_LOAD, value, address, memory);
        Ok(value)
    }

    /// `value` is no large aggregate.
    #[inline(always)]
    pub(crate) fn store(&mut self, value: Value, address: Value, access: Access) -> Result {
        let (address, memory) = (address.leaf(), self.memory_for(value.ty, access)?);
        if value.ty.is_leaf() {
            let inst = self.emit_inline(Opcode::G_STORE, InstFlags::empty(), &[value.leaf().into(), address.into()]);
            self.describe(inst, address, memory);
        } else {
            self.access_parts(Opcode::G_STORE, value, address, memory);
        }
        Ok(())
    }

    /// Loads or stores each part of `value`.
    #[inline(never)]
    pub(super) fn access_parts(&mut self, opcode: Opcode, value: Value, address: VReg, memory: Memory) {
        let operand = |part: VReg| if opcode == Opcode::G_LOAD { Operand::def(part) } else { part.into() };
        for (Leaf { ty, offset }, part) in self.types.leaves(value.ty).into_iter().zip(self.parts(value)) {
            let place = self.displace(address, offset as i64, InstFlags::empty());
            let inst = self.emit(opcode, &[operand(part), place.into()]);
            let memory = memory.part(offset as i64, ty.mir.bytes());
            self.origins.describe(self.function, &self.top.module, inst, address, offset, memory);
        }
    }

    pub(crate) fn read_modify_write(
        &mut self,
        operation: AtomicOp,
        address: Value,
        input: Value,
        access: Access,
    ) -> Result<Value> {
        let memory = self.memory_for(input.ty, access)?;
        let old = self.function.new_value(input.ty.mir);
        let operands = [Operand::def(old), Operand::Atomic(operation), address.leaf().into(), input.leaf().into()];
        let inst = self.emit(Opcode::G_ATOMIC_RMW, &operands);
        self.describe(inst, address.leaf(), memory);
        Ok(Value::of(input.ty, old))
    }

    /// The ordering of `access` is that of a success.
    pub(crate) fn compare_exchange(
        &mut self,
        [address, expected, new]: [Value; 3],
        mut access: Access,
        failure: Ordering,
    ) -> Result<Value> {
        // MIR has one ordering, which must be as strong as both.
        access.ordering = match (access.ordering, failure) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (success, _) => success.max(failure),
        };
        let memory = self.memory_for(expected.ty, access)?;
        let (old, is_swapped) = (self.function.new_value(expected.ty.mir), self.function.new_value(Type::I1));
        let [place, compared, stored] = [address, expected, new].map(|input| Operand::from(input.leaf()));
        let inst =
            self.emit(Opcode::G_CMPXCHG, &[Operand::def(old), Operand::def(is_swapped), place, compared, stored]);
        self.describe(inst, address.leaf(), memory);
        let pair = self.types.literal(Shape::Struct { fields: smallvec![expected.ty, Ty::I1], is_packed: false });
        Ok(self.gather(pair.or_else(|why| refuse(self.start, why))?, &[old, is_swapped]))
    }

    pub(crate) fn fence(&mut self, access: Access) {
        let mut memory = Memory::new(0, 1);
        (memory.ordering, memory.flags) = (access.ordering, access.flags);
        let inst = self.emit(Opcode::G_FENCE, &[]);
        self.function.set_memory(inst, Some(memory));
    }

    pub(crate) fn va_arg(&mut self, list: Value, ty: Ty) -> Value {
        Value::of(ty, self.apply(Opcode::G_VA_ARG, ty.mir, [list.leaf()]))
    }
}
