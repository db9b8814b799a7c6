//! Shorthands for emitting common operations.

use mir_core::{Condition, Constant, Memory, Opcode as O, SlotKind, Type, VReg};

use super::{Emitter, Operation};

/// A value, or a number that takes the type of the operand beside it.
pub trait Input {
    /// The value, in the type of the operand beside it.
    fn value(self, emit: &Emitter<'_>, like: VReg) -> VReg;
}

impl Input for VReg {
    fn value(self, _: &Emitter<'_>, _: VReg) -> VReg {
        self
    }
}

macro_rules! number_inputs {
    ($($number:ty)*) => {$(
        impl Input for $number {
            fn value(self, emit: &Emitter<'_>, like: VReg) -> VReg {
                emit.int(emit.ty(like), self as i64)
            }
        }
    )*};
}
number_inputs!(i32 u32 i64 u64);

macro_rules! binary {
    ($($name:ident $opcode:ident)*) => {$(
        #[doc = concat!("Emits `", stringify!($opcode), "` on a value, and a value or a number.")]
        pub fn $name(&self, a: VReg, b: impl Input) -> VReg {
            self.apply(O::$opcode, &[a, b.value(self, a)])
        }
    )*};
}

impl Emitter<'_> {
    binary!(add G_ADD sub G_SUB mul G_MUL and G_AND or G_OR xor G_XOR shl G_SHL lshr G_LSHR ashr G_ASHR);

    /// Emits an operation whose result has the type of its first input.
    pub fn apply(&self, opcode: O, inputs: &[VReg]) -> VReg {
        self.emit(Operation::new(opcode, self.ty(inputs[0]), inputs))
    }

    /// Emits a conversion to `ty`. A value that has the type already is returned as it is.
    pub fn convert(&self, opcode: O, ty: Type, value: VReg) -> VReg {
        if self.ty(value) == ty { value } else { self.emit(Operation::new(opcode, ty, &[value])) }
    }

    /// Emits a comparison, which gives an `i1` for each lane.
    pub fn compare(&self, condition: Condition, a: VReg, b: VReg) -> VReg {
        let opcode = if condition.is_float() { O::G_FCMP } else { O::G_ICMP };
        self.emit(Operation::new(opcode, self.ty(a).with_element(Type::I1), &[a, b]).with_detail(condition))
    }

    /// Emits a choice between two values.
    pub fn select(&self, condition: VReg, then: VReg, otherwise: VReg) -> VReg {
        self.emit(Operation::new(O::G_SELECT, self.ty(then), &[condition, then, otherwise]))
    }

    /// Compares `a` with a value or a number.
    pub fn test(&self, condition: Condition, a: VReg, b: impl Input) -> VReg {
        self.compare(condition, a, b.value(self, a))
    }

    /// The number in the type of `like`.
    pub fn like(&self, like: VReg, number: impl Input) -> VReg {
        number.value(self, like)
    }

    /// `value` with every bit inverted.
    pub fn not(&self, value: VReg) -> VReg {
        self.xor(value, -1)
    }

    /// Zero minus `value`.
    pub fn negate(&self, value: VReg) -> VReg {
        self.sub(self.like(value, 0), value)
    }

    /// The sign of `value` in all its bits.
    pub fn sign_mask(&self, value: VReg) -> VReg {
        self.ashr(value, self.ty(value).element_bits() - 1)
    }

    /// The integer with only that bit set.
    pub fn bit(&self, ty: Type, index: u32) -> VReg {
        self.shl(self.int(ty, 1), index)
    }

    /// The integer with only its highest bit set.
    pub fn sign_bit(&self, ty: Type) -> VReg {
        self.bit(ty, ty.element_bits() - 1)
    }

    /// The bits of `value` as a `ty` of the same size.
    pub fn bitcast(&self, ty: Type, value: VReg) -> VReg {
        self.convert(O::G_BITCAST, ty, value)
    }

    /// The bits of `value` as integers of the same shape.
    pub fn as_int(&self, value: VReg) -> VReg {
        self.bitcast(self.ty(value).as_int(), value)
    }

    /// Truncates `value` to `ty`, or extends it by `extension`.
    pub fn resize(&self, extension: O, ty: Type, value: VReg) -> VReg {
        let narrows = ty.element_bits() < self.ty(value).element_bits();
        self.convert(if narrows { O::G_TRUNC } else { extension }, ty, value)
    }

    /// Zero-extends `value` to `ty`.
    pub fn zext(&self, ty: Type, value: VReg) -> VReg {
        self.resize(O::G_ZEXT, ty, value)
    }

    /// Truncates `value` to `ty`.
    pub fn trunc(&self, ty: Type, value: VReg) -> VReg {
        self.resize(O::G_ANYEXT, ty, value)
    }

    /// Emits an operation with two results, the second of type `second`.
    pub fn apply_pair(&self, opcode: O, second: Type, inputs: &[VReg]) -> [VReg; 2] {
        let mut operation = Operation::new(opcode, self.ty(inputs[0]), inputs);
        operation.results[1] = second;
        self.emit_all(operation)
    }

    /// The integer with the lanes of `ty` and elements of `bits` bits, if that is within the limit.
    pub(super) fn wider(&self, ty: Type, bits: u32) -> Type {
        if bits > Type::MAX_BITS {
            self.refuse(ty, format!("this operation on {ty} needs an integer of more than {} bits", Type::MAX_BITS));
        }
        ty.with_element(Type::int(bits.min(Type::MAX_BITS)))
    }

    /// Loads the part of `whole` that starts `offset` bytes past `address`.
    pub fn load(&self, ty: Type, address: VReg, offset: u32, whole: &Memory) -> VReg {
        let mut load = Operation::new(O::G_LOAD, ty, &[self.add(address, offset)]);
        load.memory = Some(whole.part(offset.into(), ty.bytes()));
        self.emit(load)
    }

    /// Stores `value` to the part of `whole` that starts `offset` bytes past `address`.
    pub fn store(&self, value: VReg, address: VReg, offset: u32, whole: &Memory) {
        let mut store = Operation::new(O::G_STORE, Type::NONE, &[value, self.add(address, offset)]);
        store.memory = Some(whole.part(offset.into(), self.ty(value).bytes()));
        self.emit(store);
    }

    /// The address of a new frame slot, and an access to it.
    pub fn temporary(&self, bytes: u32) -> (VReg, Memory) {
        let align = bytes.next_power_of_two().min(16);
        let slot = self.function_mut().frame.add_slot(SlotKind::Local, bytes.into(), align);
        (self.constant(self.registers.word, Constant::Slot(slot, 0)), Memory::of_slot(slot, bytes, align.into()))
    }

    /// Sixteen bytes that all expansions share: each is done with them before it emits anything but accesses.
    pub(super) fn scratch(&self) -> (VReg, Memory) {
        let slot = self.scratch.get().unwrap_or_else(|| self.function_mut().frame.add_slot(SlotKind::Local, 16, 16));
        self.scratch.set(Some(slot));
        (self.constant(self.registers.word, Constant::Slot(slot, 0)), Memory::of_slot(slot, 16, 16))
    }
}
