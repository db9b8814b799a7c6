//! Which bytes an instruction may read and write.
//!
//! A slot is *private* if its address is only moved by offsets, compared and plainly accessed. Then no call, no other thread
//! and no pointer from elsewhere can reach it.

use mir_core::{
    Block, CallFlags, Constant, Function, FunctionFlags, IdMap, Inst, InstFlags, Memory, MemoryBase, Opcode,
    OpcodeFlags, Operand, Slot, SlotKind, VReg,
};

use super::address::{Address, Root};

/// The size of a run of bytes whose end is not known.
const UNBOUNDED: u64 = 1 << 62;

/// A run of bytes.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) address: Address,
    pub(crate) size: u64,
    pub(crate) memory: Memory,
    /// Whether it lies in a private slot, which is then the base of `memory`.
    pub(crate) is_private: bool,
}

impl Place {
    /// All of `slot`.
    pub(crate) fn of_slot(objects: &Objects, slot: Slot) -> Self {
        let mut memory = Memory::new(0, 1);
        memory.base = MemoryBase::Slot(slot);
        let address = Address { root: Root::Slot(slot), offset: 0 };
        Self { address, size: UNBOUNDED, memory, is_private: !objects.slots[slot].escapes }
    }

    pub(crate) fn is_bounded(&self) -> bool {
        self.size != UNBOUNDED
    }

    fn start(&self) -> i64 {
        self.address.offset.into()
    }

    fn end(&self) -> i64 {
        self.start() + self.size as i64
    }

    /// Whether each byte of `other` is one of its own, if their roots have one value.
    #[inline]
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.address.root == other.address.root && self.start() <= other.start() && other.end() <= self.end()
    }

    /// Whether the two may share a byte. A root that both have must hold one value for both.
    #[inline]
    pub(crate) fn may_overlap(&self, function: &Function, other: &Self) -> bool {
        if self.address.root == other.address.root {
            return self.start() < other.end() && other.start() < self.end();
        }
        self.is_private == other.is_private && function.may_alias(&self.memory, &other.memory)
    }

    /// Whether code that is not in sight may change it.
    pub(crate) fn is_exposed(&self) -> bool {
        !self.is_private && !self.memory.flags.contains(mir_core::MemoryFlags::INVARIANT)
    }
}

/// What an instruction may write.
#[derive(Clone, Copy)]
pub(crate) enum Write {
    Place(Place),
    /// The lifetime of the slot starts or ends, which makes its bytes arbitrary.
    Lifetime(Slot),
    /// The objects into which the arguments of that call point.
    Arguments(Inst),
    /// Anything that is exposed. This includes taking in what other threads have written.
    Exposed,
}

#[derive(Clone, Copy, Default)]
struct SlotUsage {
    escapes: bool,
    is_read: bool,
}

/// What a function does with the addresses of its slots.
#[derive(Default)]
pub(crate) struct Objects {
    slots: IdMap<Slot, SlotUsage>,
    /// The slot into which each computed address points.
    slot_for_value: IdMap<VReg, Option<Slot>>,
}

impl Objects {
    /// Looks at `blocks`, which are all that can run, each after its dominators.
    pub(crate) fn find(&mut self, function: &Function, blocks: &[Block]) {
        self.slots.clear();
        self.slot_for_value.clear();
        let returns_twice = function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE);
        for info in function.frame.slots.values() {
            let escapes = returns_twice || !matches!(info.kind, SlotKind::Local | SlotKind::Buffer);
            self.slots.push(SlotUsage { escapes, is_read: false });
        }
        if self.slots.is_empty() {
            return;
        }
        self.slot_for_value.reset(function.vreg_count(), None);
        for inst in blocks.iter().flat_map(|&block| function.insts(block)) {
            self.note_uses(function, inst);
        }
        // The input of a phi may be computed after it.
        for phi in blocks.iter().flat_map(|&block| function.phis(block)) {
            self.note_uses(function, phi);
        }
    }

    #[inline]
    fn slot_of(&self, function: &Function, pointer: VReg) -> Option<Slot> {
        match function.constant(pointer) {
            Some(Constant::Slot(slot, _)) => Some(slot),
            _ => self.slot_for_value.get(pointer).copied().flatten(),
        }
    }

    #[inline]
    fn note_uses(&mut self, function: &Function, inst: Inst) {
        for (index, operand) in function.operands(inst).iter().enumerate() {
            let slot = match *operand {
                Operand::Slot(slot) => slot,
                _ if let Some(slot) = operand.vreg().and_then(|value| self.slot_of(function, value)) => slot,
                _ => continue,
            };
            match (function.opcode(inst), index) {
                _ if function.memory(inst).is_some_and(Memory::is_ordered) => self.slots[slot].escapes = true,
                (Opcode::G_ADD, 1) if function.flags(inst).contains(InstFlags::FROM_POINTER) => {
                    self.slot_for_value[function.value(inst, 0)] = Some(slot);
                }
                (Opcode::G_LOAD | Opcode::G_MEMCPY | Opcode::G_MEMMOVE, 1) => self.slots[slot].is_read = true,
                (Opcode::G_STORE, 1) | (Opcode::G_MEMCPY | Opcode::G_MEMMOVE | Opcode::G_MEMSET, 0) => {}
                (Opcode::G_ICMP | Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END, _) => {}
                _ => self.slots[slot].escapes = true,
            }
        }
    }

    /// Notes that the new value `pointer` points into the same object as `like`.
    pub(crate) fn derive(&mut self, function: &Function, pointer: VReg, like: VReg) {
        if let Some(slot) = self.slot_of(function, like) {
            self.slot_for_value.grow(pointer.index() + 1, None);
            self.slot_for_value[pointer] = Some(slot);
        }
    }

    /// Whether `place` lies in a slot that nothing ever reads.
    pub(crate) fn is_never_read(&self, place: &Place) -> bool {
        place.is_private && matches!(place.memory.base, MemoryBase::Slot(slot) if !self.slots[slot].is_read)
    }

    fn place(&self, function: &Function, pointer: VReg, size: u64, mut memory: Memory) -> Place {
        let slot = self.slot_of(function, pointer);
        if let Some(slot) = slot.filter(|&slot| memory.base != MemoryBase::Slot(slot)) {
            memory.base = MemoryBase::Slot(slot);
            memory.offset = None;
        }
        let is_private = slot.is_some_and(|slot| !self.slots[slot].escapes);
        Place { address: Address::of(function, pointer), size, memory, is_private }
    }

    /// What a load or a store accesses.
    pub(crate) fn accessed(&self, function: &Function, access: Inst) -> Place {
        let size = function.ty(function.value(access, 0)).bytes();
        let memory = *function.memory(access).expect("an access has a memory operand");
        self.place(function, function.value(access, 1), size.into(), memory)
    }

    /// The bytes at the operand `index` of a block copy or fill.
    pub(crate) fn block_at(&self, function: &Function, inst: Inst, index: usize) -> Place {
        let length = function.int(function.value(inst, 2)).and_then(|length| u32::try_from(length).ok());
        self.place(function, function.value(inst, index), length.map_or(UNBOUNDED, u64::from), Memory::new(0, 1))
    }

    /// What `inst` may write.
    #[inline]
    pub(crate) fn write_of(&self, function: &Function, inst: Inst) -> Option<Write> {
        let shows_memory = || function.memory(inst).is_some_and(Memory::shows_memory);
        match function.opcode(inst) {
            Opcode::G_LOAD | Opcode::G_STORE if shows_memory() => Some(Write::Exposed),
            Opcode::G_STORE => Some(Write::Place(self.accessed(function, inst))),
            Opcode::G_MEMCPY | Opcode::G_MEMMOVE | Opcode::G_MEMSET => {
                Some(Write::Place(self.block_at(function, inst, 0)))
            }
            Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END => match function.operands(inst)[0] {
                Operand::Slot(slot) => Some(Write::Lifetime(slot)),
                _ => None,
            },
            Opcode::G_CALL | Opcode::G_INVOKE => match function.call_flags(inst) {
                flags if flags.contains(CallFlags::NO_WRITES) => None,
                flags if flags.contains(CallFlags::ONLY_ARGUMENTS) => Some(Write::Arguments(inst)),
                _ => Some(Write::Exposed),
            },
            // What the unwinder writes counts as the work of the invoke.
            Opcode::G_ARGUMENTS | Opcode::G_LANDING_PAD => None,
            _ => function
                .effects(inst)
                .intersects(OpcodeFlags::STORES | OpcodeFlags::SIDE_EFFECTS)
                .then_some(Write::Exposed),
        }
    }

    /// Whether an argument of `call` may point into the object of `place`.
    fn may_be_passed(&self, function: &Function, call: Inst, place: &Place) -> bool {
        let mut inputs = function.inputs(call);
        let address_type = inputs.next().map(|callee| function.ty(callee));
        let may_be_pointer = |&argument: &VReg| {
            let ty = function.ty(argument);

            Some(ty.element()) == address_type && function.int(argument) != Some(0)
        };
        inputs.filter(may_be_pointer).any(|argument| {
            let passed = self.place(function, argument, 0, Memory::new(0, 1));
            function.may_alias(&passed.memory, &place.memory)
        })
    }

    /// Whether a load of `place` may give another value after `write` than before. One that has become arbitrary
    /// may as well be the old one.
    #[inline]
    pub(crate) fn may_change(&self, function: &Function, write: &Write, place: &Place) -> bool {
        match write {
            Write::Place(written) => written.may_overlap(function, place),
            Write::Lifetime(_) => false,
            Write::Arguments(call) => place.is_exposed() && self.may_be_passed(function, *call, place),
            Write::Exposed => place.is_exposed(),
        }
    }
}
