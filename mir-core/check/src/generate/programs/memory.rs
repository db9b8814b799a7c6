//! Objects, addresses in them, and every kind of access.

use mir_core::{
    AtomicOp, Constant, InstFlags, Memory, MemoryFlags, Opcode as O, Operand, Ordering, ParamFlags, Type, VReg,
};
use smallvec::SmallVec;

use super::{ALIGNMENT, Exposure, Generator, OBJECT_BYTES, Object, Pointer};

/// The place of an access.
#[derive(Clone, Copy)]
struct Place {
    address: VReg,
    align: u32,
}

impl Place {
    fn memory(self, size: u32) -> Memory {
        Memory::new(size, self.align.into())
    }
}

impl Generator<'_> {
    pub(super) fn add_objects(&mut self) {
        let whole = |address, exposure, is_constant| Object {
            pointer: Pointer::Value(address),
            size: OBJECT_BYTES,
            align: ALIGNMENT,
            exposure,
            is_constant,
        };
        let is_alone = self.builder.function().signature.params[0].flags.contains(ParamFlags::NO_ALIAS);
        let [variable, constant] = [self.symbols.variable, self.symbols.constant].map(|it| self.builder.address_of(it));
        self.objects.extend([
            whole(constant, Exposure::Indexed, true),
            whole(variable, Exposure::Passed, false),
            whole(self.builder.param(1), Exposure::Passed, false),
            whole(self.builder.param(0), if is_alone { Exposure::Indexed } else { Exposure::Passed }, false),
        ]);
        for _ in 0..self.random.below(3) {
            let slot = self.new_slot();
            self.add_slot(slot);
        }
        if self.random.one_in(4) {
            // A pointer variable, which statements point at one object after another.
            let address = self.whole_object();
            let local = self.new_local(address);
            self.objects.push(Object { pointer: Pointer::In(local), ..whole(address, Exposure::Passed, false) });
        }
    }

    fn new_slot(&mut self) -> Object {
        let size = self.random.pick(&[16, OBJECT_BYTES, OBJECT_BYTES, 64]);
        let pointer = Pointer::Value(self.builder.stack_slot(size.into(), ALIGNMENT));
        let exposure = self.random.pick(&[Exposure::Fixed, Exposure::Fixed, Exposure::Indexed, Exposure::Passed]);
        Object { pointer, size, align: ALIGNMENT, exposure, is_constant: false }
    }

    /// Makes `slot` available, mostly with defined bytes.
    fn add_slot(&mut self, slot: Object) {
        let (start, length) = (self.start_of(slot), self.builder.int(Type::I64, slot.size.into()));
        match self.random.below(10) {
            0 => {}
            1..=4 if slot.size <= OBJECT_BYTES => {
                let from = self.place(slot.size, false);
                self.block_operation(O::G_MEMCPY, [start, from.address, length], from.memory(slot.size));
            }
            _ => {
                let byte = self.builder.int(Type::I8, self.random.pick(&[0, 0, 1, -1]));
                self.block_operation(O::G_MEMSET, [start, byte, length], Memory::new(slot.size, ALIGNMENT.into()));
            }
        }
        self.objects.push(slot);
    }

    /// Statements with a slot that lives only while they run.
    pub(super) fn lifetime(&mut self) {
        let mut slot = self.new_slot();
        // It counts as too small for a pointer variable, which would keep its address.
        slot.size = 16;
        let address = self.start_of(slot);
        let Some(Constant::Slot(id, _)) = self.builder.function().constant(address) else { unreachable!() };
        self.builder.instruction(O::G_LIFETIME_START, &[], &[id.into()]);
        self.add_slot(slot);
        self.statements();
        self.objects.pop();
        self.builder.instruction(O::G_LIFETIME_END, &[], &[id.into()]);
    }

    fn start_of(&mut self, object: Object) -> VReg {
        match object.pointer {
            Pointer::Value(address) => address,
            Pointer::In(local) => self.get(local),
        }
    }

    /// One of the objects that are `wanted`. The later ones are more likely, so that accesses meet.
    fn object(&mut self, wanted: impl Fn(&Object) -> bool) -> Object {
        let fitting: SmallVec<[Object; 8]> = self.objects.iter().copied().filter(wanted).collect();
        fitting[self.random.below(fitting.len()).max(self.random.below(fitting.len()))]
    }

    /// The address of a writable object of at least `size` bytes, which may go anywhere.
    pub(super) fn passed_object(&mut self, size: u32) -> VReg {
        let object = self.object(|object| object.exposure == Exposure::Passed && object.size >= size);
        self.start_of(object)
    }

    pub(super) fn whole_object(&mut self) -> VReg {
        self.passed_object(OBJECT_BYTES)
    }

    /// Points the pointer variable at another object, if there is one.
    pub(super) fn repoint(&mut self) {
        let variable = self.objects.iter().find_map(|object| match object.pointer {
            Pointer::In(local) if object.exposure == Exposure::Passed => Some(local),
            _ => None,
        });
        let Some(local) = variable else { return self.assignment() };
        let address = self.whole_object();
        self.set(local, address);
    }

    pub(super) fn displaced(&mut self, start: VReg, offset: u32) -> VReg {
        if offset == 0 {
            return start;
        }
        let offset = self.builder.int(Type::I64, offset.into());
        self.flagged(O::G_ADD, InstFlags::FROM_POINTER, Type::I64, &[start, offset])
    }

    /// `size` bytes in some object.
    fn place(&mut self, size: u32, writes: bool) -> Place {
        let object = self.object(|object| object.size >= size && !(writes && object.is_constant));
        let mut start = self.start_of(object);
        let mut room = object.size - size;
        let mut align = object.align;

        // An index is at most 7.
        let scale = self.random.pick(&[1, 2, 4]);
        let index_odds = if self.counters.is_empty() { 6 } else { 2 };
        if object.exposure >= Exposure::Indexed && 7 * scale <= room && self.random.one_in(index_odds) {
            let offset = self.scaled_index(scale);
            start = self.flagged(O::G_ADD, InstFlags::FROM_POINTER, Type::I64, &[start, offset]);
            room -= 7 * scale;
            align = scale;
        } else if object.exposure == Exposure::Passed && size <= OBJECT_BYTES && self.random.one_in(8) {
            let (condition, other) = (self.condition(0), self.whole_object());
            start = self.builder.select(condition, start, other);
            room = room.min(OBJECT_BYTES - size);
        }
        let offset = self.random.pick(&[0, 0, 0, 0, 4, 4, 8, 8, 1, 2, 16]).min(room);
        Place { address: self.displaced(start, offset), align: 1 << (align | offset).trailing_zeros() }
    }

    fn scaled_index(&mut self, scale: u32) -> VReg {
        let mut index = match self.counters.last() {
            Some(&counter) if !self.random.one_in(4) => self.get(counter),
            _ => {
                let ty = self.integer_type();
                self.small(ty)
            }
        };
        index = self.resize(Type::I64, index);
        if scale == 1 { index } else { self.builder.mul(index, i64::from(scale)) }
    }

    pub(super) fn load(&mut self, ty: Type) -> VReg {
        // A truth value is kept as a byte.
        if ty == Type::I1 {
            let byte = self.load(Type::I8);
            return self.builder.convert(O::G_TRUNC, ty, byte);
        }
        let place = self.place(ty.bytes(), false);
        self.builder.load_with(ty, place.address, place.memory(ty.bytes()))
    }

    pub(super) fn store(&mut self, mut value: VReg) {
        if self.ty(value) == Type::I1 {
            value = self.builder.convert(O::G_ZEXT, Type::I8, value);
        }
        let size = self.ty(value).bytes();
        let place = self.place(size, true);
        self.builder.store_with(value, place.address, place.memory(size));
    }

    /// Loads a value, changes it or not, and stores it to the same place.
    pub(super) fn update(&mut self) {
        let ty = self.integer_type();
        let place = self.place(ty.bytes(), true);
        let mut value = self.builder.load_with(ty, place.address, place.memory(ty.bytes()));
        self.values.push(value);
        if self.random.one_in(3) {
            self.statement();
        }
        if !self.random.one_in(4) {
            let step = self.expression(ty, 0);
            value = self.builder.add(value, step);
        }
        self.builder.store_with(value, place.address, place.memory(ty.bytes()));
    }

    /// An integer that is put together from neighbouring bytes, in either order.
    pub(super) fn gathered_bytes(&mut self, ty: Type) -> VReg {
        let count = self.random.pick(&[2, 2, 4]).min(ty.bytes());
        let (start, is_reversed) = (self.place(count, false).address, self.random.one_in(2));
        let mut whole = self.builder.int(ty, 0);
        for index in 0..count {
            let address = self.displaced(start, if is_reversed { count - 1 - index } else { index });
            let byte = self.builder.load(Type::I8, address);
            let wide = self.builder.convert(O::G_ZEXT, ty, byte);
            let shifted = self.builder.binary(O::G_SHL, wide, i64::from(8 * index));
            whole = self.builder.or(whole, shifted);
            if self.random.one_in(10) {
                self.store(byte);
            }
        }
        whole
    }

    pub(super) fn block_operation(&mut self, opcode: O, inputs: [VReg; 3], memory: Memory) {
        let inst = self.builder.instruction(opcode, &[], &inputs.map(Operand::from));
        self.builder.function().set_memory(inst, Some(memory));
    }

    pub(super) fn copy_or_fill(&mut self) {
        let size = self.random.pick(&[1, 3, 4, 8, 8, 12, 16, 24, 32]);
        let mut to = self.place(size, true);
        let opcode = self.random.pick(&[O::G_MEMCPY, O::G_MEMCPY, O::G_MEMMOVE, O::G_MEMSET]);
        let source = if opcode == O::G_MEMSET {
            if self.random.one_in(3) { self.expression(Type::I8, 0) } else { self.number(Type::I8) }
        } else {
            let from = self.place(size, false);
            to.align = to.align.min(from.align);
            from.address
        };
        let mut length = self.builder.int(Type::I64, size.into());
        let mut memory = to.memory(size);
        match self.random.below(12) {
            0 => memory.flags = MemoryFlags::VOLATILE,
            1 if size > 7 => (length, memory.size) = (self.small(Type::I64), 0),
            _ => {}
        }
        self.block_operation(opcode, [to.address, source, length], memory);
    }

    /// A volatile or atomic access, or a fence.
    pub(super) fn ordered_access(&mut self) {
        let ty = self.integer_type();
        let (value, place) = (self.expression(ty, 1), self.place(ty.bytes(), true));
        let (value, address) = (Operand::from(value), Operand::from(place.address));
        let mut memory = place.memory(ty.bytes());
        memory.ordering = self.random.pick(&[Ordering::Relaxed, Ordering::Sequential]);
        let kind = self.random.below(7);
        let inst = match kind {
            0 | 2 => self.builder.instruction(O::G_LOAD, &[ty], &[address]),
            1 | 3 => self.builder.instruction(O::G_STORE, &[], &[value, address]),
            4 => {
                let operation = Operand::Atomic(self.random.pick(&[AtomicOp::Swap, AtomicOp::Add, AtomicOp::Or]));
                self.builder.instruction(O::G_ATOMIC_RMW, &[ty], &[operation, address, value])
            }
            5 => {
                let expected = self.number(ty).into();
                self.builder.instruction(O::G_CMPXCHG, &[ty, Type::I1], &[address, expected, value])
            }
            _ => {
                memory.ordering = Ordering::Sequential;
                self.builder.instruction(O::G_FENCE, &[], &[])
            }
        };
        if kind < 2 {
            (memory.flags, memory.ordering) = (MemoryFlags::VOLATILE, Ordering::NotAtomic);
        }
        self.builder.function().set_memory(inst, Some(memory));
        self.values.extend(self.builder.function().results(inst));
    }
}
