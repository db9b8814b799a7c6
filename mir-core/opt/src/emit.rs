//! Short ways to add generic instructions at one place of a function.

use mir_core::{Condition, Function, Inst, InstFlags, Location, Memory, Opcode, Operand, Position, Type, VReg, fold};
use smallvec::SmallVec;

pub(crate) struct Emitter<'a> {
    pub(crate) function: &'a mut Function,
    position: Position,
    location: Location,
}

impl<'a> Emitter<'a> {
    /// Instructions go to `position`, in order, unless that is after an instruction or the start of a block.
    pub(crate) fn at(function: &'a mut Function, position: Position, location: Location) -> Self {
        Self { function, position, location }
    }

    /// Instructions go before `inst`, and get its location.
    #[inline]
    pub(crate) fn before(function: &'a mut Function, inst: Inst) -> Self {
        Self { position: Position::Before(inst), location: function.location(inst), function }
    }

    pub(crate) fn insert(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        self.function.insert(self.position, opcode, operands, self.location)
    }

    /// Adds an instruction with one result, of type `ty`.
    pub(crate) fn compute(&mut self, opcode: Opcode, ty: Type, inputs: &[impl Into<Operand> + Copy]) -> VReg {
        let result = self.function.new_value(ty);
        let mut operands = SmallVec::<[Operand; 4]>::from_slice(&[Operand::def(result)]);
        operands.extend(inputs.iter().map(|&input| input.into()));
        self.insert(opcode, &operands);
        result
    }

    /// As [`Self::compute`], for an instruction with `flags`.
    pub(crate) fn compute_flagged(&mut self, opcode: Opcode, flags: InstFlags, ty: Type, inputs: &[VReg]) -> VReg {
        let result = self.compute(opcode, ty, inputs);
        self.function.set_flags(self.function.definition(result).expect("it was just defined"), flags);
        result
    }

    /// Adds a binary operation on `value` and a number.
    pub(crate) fn with_number(&mut self, opcode: Opcode, value: VReg, number: i64) -> VReg {
        let ty = self.function.ty(value);
        let number = self.function.new_int(ty, number);
        self.compute(opcode, ty, &[value, number])
    }

    /// Adds the comparison of the integer `value` with a number.
    pub(crate) fn compare(&mut self, condition: Condition, value: VReg, number: i64) -> VReg {
        let number = self.function.new_int(self.function.ty(value), number);
        self.compute(Opcode::G_ICMP, Type::I1, &[Operand::from(condition), value.into(), number.into()])
    }

    /// Adds a load or a store.
    pub(crate) fn access(&mut self, opcode: Opcode, value: Operand, address: VReg, memory: Memory) {
        let inst = self.insert(opcode, &[value, address.into()]);
        self.function.set_memory(inst, Some(memory));
    }

    /// The bits of `value` as a `ty`. If the widths differ, both are integers, and new bits are zeros.
    #[inline]
    pub(crate) fn reinterpret(&mut self, value: VReg, ty: Type) -> VReg {
        let own = self.function.ty(value);
        let opcode = match ty.bits().cmp(&own.bits()) {
            _ if own == ty => return value,
            std::cmp::Ordering::Less => Opcode::G_TRUNC,
            std::cmp::Ordering::Equal => Opcode::G_BITCAST,
            std::cmp::Ordering::Greater => Opcode::G_ZEXT,
        };
        self.compute(opcode, ty, &[value])
    }

    pub(crate) fn shift(&mut self, opcode: Opcode, value: VReg, count: u32) -> VReg {
        if count == 0 {
            return value;
        }
        let ty = self.function.ty(value);
        let count = self.function.new_int(ty, count.into());
        self.compute(opcode, ty, &[value, count])
    }

    /// `address + offset`; a constant if `address` is one.
    pub(crate) fn displace(&mut self, address: VReg, offset: i32, flags: InstFlags) -> VReg {
        if offset == 0 {
            return address;
        }
        let ty = self.function.ty(address);
        if let Some(constant) = self.function.constant(address).and_then(|known| fold::displaced(known, offset.into()))
        {
            return self.function.new_constant(ty, constant);
        }
        let (sum, offset) = (self.function.new_value(ty), self.function.new_int(ty, offset.into()));
        let inst = self.insert(Opcode::G_ADD, &[Operand::def(sum), address.into(), offset.into()]);
        self.function.set_flags(inst, flags);
        sum
    }
}
