//! What is known about a memory access, and whether two can overlap.

use bitflags::bitflags;

use crate::named_enum::named_enum;
use crate::{AliasType, Constant, Definition, Function, Module, Opcode, Slot, SlotKind, Symbol};

named_enum! {
    /// The ordering of an atomic access, as in C++.
    #[derive(Default, PartialOrd, Ord)]
    Ordering {
        /// Not atomic.
        #[default]
        NotAtomic = "not-atomic",
        /// Atomic, and ordered with no other address.
        Relaxed = "relaxed",
        /// Later accesses stay behind it.
        Acquire = "acquire",
        /// Earlier accesses stay before it.
        Release = "release",
        /// Both.
        AcquireRelease = "acq-rel",
        /// Both, and in one order for all threads.
        Sequential = "seq-cst",
    }
}

impl Ordering {
    /// Whether later accesses stay behind it.
    pub const fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcquireRelease | Self::Sequential)
    }

    /// Whether earlier accesses stay before it.
    pub const fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcquireRelease | Self::Sequential)
    }
}

bitflags! {
    /// Facts about a memory access.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemoryFlags: u8 {
        /// It happens exactly as written.
        const VOLATILE = 1;
        /// The bytes neither change nor are freed while the function runs.
        const INVARIANT = 2;
        /// The address is valid everywhere in the function, so the load cannot fault.
        const DEREFERENCEABLE = 4;
        /// A compare-and-swap that may fail though the values are equal.
        const WEAK = 8;
        /// It is ordered only against signal handlers of its own thread.
        const SINGLE_THREAD = 16;
        /// A block copy or fill that must not become a call.
        const ALWAYS_INLINE = 32;
        /// A fault is a trap with a code: see [`Memory::trapping`].
        const TRAPS = 64;
    }
}

/// The object that an address is based on, in every execution of the access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryBase {
    /// Any object.
    #[default]
    Unknown,
    /// A slot of the frame.
    Slot(Slot),
    /// A variable of the module that no other symbol names.
    Symbol(Symbol),
    /// What a pointer parameter points into. The number only tells parameters apart.
    Argument(u32),
    /// The same for a `noalias` parameter: no access with another known base touches the bytes, if either writes.
    NoAliasArgument(u32),
}

/// A memory operand. An instruction that accesses memory without one may touch anything, in any ordering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Memory {
    /// The object accessed.
    pub base: MemoryBase,
    /// The bytes from the base to the access, if they are the same in every execution.
    pub offset: Option<i32>,
    /// The bytes accessed; 0 if that is not known.
    pub size: u32,
    /// The address is a multiple of two to this power.
    pub align_log2: u8,
    /// Further facts.
    pub flags: MemoryFlags,
    /// Its ordering; for a compare-and-swap, one that covers both success and failure.
    pub ordering: Ordering,
    /// The source language's type of the access. Two accesses overlap only if one type is the other or its ancestor.
    pub alias_type: Option<AliasType>,
    /// It is 0 without [`MemoryFlags::TRAPS`].
    pub(crate) trap_code: u32,
}

impl Memory {
    /// A plain access of `size` bytes, aligned to the power of two `align`, of which nothing else is known.
    #[inline]
    pub const fn new(size: u32, align: u64) -> Self {
        Self {
            base: MemoryBase::Unknown,
            offset: None,
            size,
            align_log2: align.trailing_zeros() as u8,
            flags: MemoryFlags::empty(),
            ordering: Ordering::NotAtomic,
            alias_type: None,
            trap_code: 0,
        }
    }

    /// An access to the first `size` bytes of `slot`.
    pub const fn of_slot(slot: Slot, size: u32, align: u64) -> Self {
        let flags = MemoryFlags::DEREFERENCEABLE;
        Self { base: MemoryBase::Slot(slot), offset: Some(0), flags, ..Self::new(size, align) }
    }

    /// A load of bytes that are always there and never change, such as a constant pool's.
    pub const fn constant(size: u32, align: u64) -> Self {
        Self { flags: MemoryFlags::INVARIANT.union(MemoryFlags::DEREFERENCEABLE), ..Self::new(size, align) }
    }

    /// The same access, which may fault, and whose address is then listed with `code`. It is made exactly once, in its
    /// place among the function's effects. It cannot be atomic, invariant or dereferenceable.
    #[must_use]
    pub const fn trapping(self, code: u32) -> Self {
        Self { flags: self.flags.union(MemoryFlags::TRAPS), trap_code: code, ..self }
    }

    /// The code that [`Self::trapping`] gave it.
    #[inline]
    pub fn trap_code(&self) -> Option<u32> {
        self.flags.contains(MemoryFlags::TRAPS).then_some(self.trap_code)
    }

    /// What the address is a multiple of.
    #[inline]
    pub const fn align(&self) -> u64 {
        1 << self.align_log2
    }

    /// The access of `size` bytes that starts `delta` bytes further on, in the same object.
    pub fn part(&self, delta: i64, size: u32) -> Self {
        let offset = self.offset.and_then(|offset| i32::try_from(delta.checked_add(offset.into())?).ok());
        Self { offset, size, align_log2: self.align_log2.min(delta.trailing_zeros() as u8), ..*self }
    }

    /// The same access at `offset` in the object `base`, with the flags that follow from the object's size and from its
    /// being constant. A symbol that may be another name for something says nothing.
    #[inline(always)]
    pub fn placed_in(mut self, function: &Function, module: &Module, base: MemoryBase, offset: Option<i32>) -> Self {
        let (object_size, object_align) = match base {
            MemoryBase::Slot(slot) => (function.frame.slots[slot].size, function.frame.slots[slot].align.into()),
            MemoryBase::Symbol(symbol) => match &module[symbol].definition {
                Definition::Data(data) => {
                    if data.is_constant && !self.is_ordered() {
                        self.flags |= MemoryFlags::INVARIANT;
                    }
                    (data.size, module[symbol].align)
                }
                Definition::External => (0, 1),
                _ => return self,
            },
            _ => (0, 1),
        };
        // A greater alignment may hold only behind a test of the address, and the access may fault without it.
        let fits = |start: u64| {
            start + u64::from(self.size) <= object_size && (start | object_align) & (self.align() - 1) == 0
        };
        if self.size != 0 && offset.and_then(|offset| offset.try_into().ok()).is_some_and(fits) && !self.is_ordered() {
            self.flags |= MemoryFlags::DEREFERENCEABLE;
        }
        Self { base, offset, ..self }
    }

    /// Whether it is volatile, atomic or trapping, and so keeps its size and its place among such accesses.
    #[inline]
    pub fn is_ordered(&self) -> bool {
        self.flags.intersects(MemoryFlags::VOLATILE | MemoryFlags::TRAPS) || self.ordering != Ordering::NotAtomic
    }

    /// Whether other code may read and write any memory at this point: another thread, or the handler of a trap.
    #[inline]
    pub fn shows_memory(&self) -> bool {
        self.flags.contains(MemoryFlags::TRAPS) || self.ordering != Ordering::NotAtomic
    }
}

impl Function {
    /// Whether two accesses, one of which writes, can touch the same byte in any executions of them.
    pub fn may_alias(&self, a: &Memory, b: &Memory) -> bool {
        use MemoryBase::{Argument, Symbol, Unknown};
        if (a.flags | b.flags).contains(MemoryFlags::INVARIANT) {
            return false;
        }
        let is_spill = |base| matches!(base, MemoryBase::Slot(slot) if self.frame.slots[slot].kind == SlotKind::Spill);
        let bases_allow = match (a.base, b.base) {
            // The program never has the address of a spill slot.
            (Unknown, other) | (other, Unknown) => !is_spill(other),
            (x, y) if x == y => ranges_may_overlap(a, b),
            // A caller can pass the address of any variable, but not that of a slot in a frame that did not exist yet.
            (Argument(_), Argument(_) | Symbol(_)) | (Symbol(_), Argument(_)) => true,
            // Frame layout keeps slots apart, but the convention places incoming ones, which may overlap.
            (MemoryBase::Slot(x), MemoryBase::Slot(y)) => {
                [x, y].iter().all(|&slot| self.frame.slots[slot].kind == SlotKind::Incoming)
            }
            _ => false,
        };
        bases_allow && a.alias_type.zip(b.alias_type).is_none_or(|(a, b)| self.alias_types_may_meet(a, b))
    }

    /// Whether the address of a slot is used for anything but an access that is known to stay inside it.
    pub fn lets_a_slot_escape(&self) -> bool {
        const ADDRESS_OPERAND: usize = 1;
        self.all_insts().any(|inst| {
            let is_inside = matches!(self.opcode(inst), Opcode::G_LOAD | Opcode::G_STORE)
                && self.memory(inst).is_some_and(|memory| memory.flags.contains(MemoryFlags::DEREFERENCEABLE));
            self.reg_operands(inst).any(|(index, operand)| {
                let constant = operand.reg.vreg().and_then(|value| self.constant(value));
                matches!(constant, Some(Constant::Slot(..))) && !(is_inside && index == ADDRESS_OPERAND)
            })
        })
    }

    fn alias_types_may_meet(&self, a: AliasType, b: AliasType) -> bool {
        let ancestors = |start| std::iter::successors(Some(start), |&node| self.alias_type_parent(node));
        // Types under different roots come from different languages and say nothing about each other.
        ancestors(a).any(|node| node == b)
            || ancestors(b).any(|node| node == a)
            || ancestors(a).last() != ancestors(b).last()
    }
}

fn ranges_may_overlap(a: &Memory, b: &Memory) -> bool {
    let range = |memory: &Memory| {
        let start = i64::from(memory.offset.filter(|_| memory.size != 0)?);
        Some(start..start + i64::from(memory.size))
    };
    range(a).zip(range(b)).is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
}
