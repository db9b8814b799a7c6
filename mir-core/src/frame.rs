//! A function's stack frame.

use crate::named_enum::named_enum;
use crate::{IdMap, PReg, Slot};

named_enum! {
    /// What a frame slot is for.
    #[non_exhaustive]
    SlotKind {
        /// A variable, whose address may escape.
        Local = "local",
        /// A variable that holds an array, and so lies next to the stack protector's guard.
        Buffer = "buffer",
        /// It holds nothing. Its address is only ever selected in place of another, for an access that is not to
        /// happen. The memory operand of such an access describes the other address.
        Scratch = "scratch",
        /// The stack protector's guard.
        Guard = "guard",
        /// The allocator's: no other access touches it.
        Spill = "spill",
        /// At a place that the calling convention fixes, such as a parameter on the stack.
        Incoming = "incoming",
        /// At the stack pointer: where calls put the arguments that are not in registers.
        Outgoing = "outgoing",
    }
}

/// One frame slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlotInfo {
    /// What it is for.
    pub kind: SlotKind,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment, a power of two.
    pub align: u32,
    /// For an incoming slot, its distance from the stack pointer before the call. Frame layout sets the others'.
    pub offset: i64,
}

/// A function's slots, and what selection found out about its use of the stack.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The slots.
    pub slots: IdMap<Slot, SlotInfo>,
    /// The registers that this function keeps from the allocator beside the target's, such as a frame pointer.
    pub reserved: Vec<PReg>,
    /// The bytes that its calls need at the stack pointer.
    pub outgoing_bytes: u32,
    /// Whether the stack pointer moves after the prologue.
    pub is_dynamic: bool,
}

impl Frame {
    /// The largest frame, in bytes.
    pub const MAX_BYTES: u64 = (1 << 31) - (1 << 20);

    /// Adds a slot that frame layout will place.
    pub fn add_slot(&mut self, kind: SlotKind, size: u64, align: u32) -> Slot {
        self.slots.push(SlotInfo { kind, size, align, offset: 0 })
    }

    /// Adds a slot at `offset` from the stack pointer as it was before the call.
    pub fn add_incoming(&mut self, offset: i64, size: u64, align: u32) -> Slot {
        self.slots.push(SlotInfo { kind: SlotKind::Incoming, size, align, offset })
    }

    pub(crate) fn clear(&mut self) {
        self.slots.clear();
        self.reserved.clear();
        self.outgoing_bytes = 0;
        self.is_dynamic = false;
    }
}
