//! Gives spilled values their slots.
//!
//! All intervals of a value share one slot, so a value never moves from slot to slot. Values of one size and alignment
//! share a slot if one ends before the other starts: a linear scan in the order of their starts reuses the slot that
//! fell free first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mir_core::{Context, Function, FunctionFlags, Memory, RegClass, Slot, SlotKind};

use crate::numbering::Point;
use crate::plan::Plan;
use crate::transforms;

/// A slot in the making, which several values may share.
#[derive(Clone, Copy)]
struct SharedSlot {
    bytes: u32,
    align: u32,
    /// How often its values occur in the code.
    occurrences: usize,
    slot: Option<Slot>,
}

/// A value that needs a slot. The order of the fields is the order of the scan.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Spilled {
    bytes: u32,
    align: u32,
    start: Point,
    value: u32,
}

#[derive(Default)]
pub(super) struct Slots {
    shared_for_value: Vec<u32>,
    shared_slots: Vec<SharedSlot>,
    spilled: Vec<Spilled>,
    /// The slots of the size at hand, by the point at which they fall free.
    ends: BinaryHeap<Reverse<(Point, u32)>>,
    order: Vec<u32>,
}

impl Slots {
    pub(super) fn assign(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        plan: &Plan,
        uses_slot: &[bool],
    ) {
        self.shared_slots.clear();
        self.spilled.clear();
        self.shared_for_value.clear();
        self.shared_for_value.resize(uses_slot.len(), u32::MAX);
        for value in (0..).zip(uses_slot).filter_map(|(value, &uses_slot)| uses_slot.then_some(value)) {
            let whole = Plan::whole(value);
            let class = function.isa().registers().class(plan.interval(whole).class);
            let start = plan.intervals.extent(whole).start;
            self.spilled.push(Spilled { bytes: class.bytes(), align: class.spill_align(), start, value });
        }
        self.spilled.sort_unstable();
        // After a second return from `setjmp`, a value that seems dead may be read again.
        let may_share = !function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE)
            && context.allows(transforms::SHARE_SLOT);
        for values in self.spilled.chunk_by(|a, b| (a.bytes, a.align) == (b.bytes, b.align)) {
            self.ends.clear();
            for &Spilled { bytes, align, start, value } in values {
                let whole = Plan::whole(value);
                let shared = match self.ends.peek() {
                    Some(&Reverse((end, shared))) if may_share && end <= start => {
                        self.ends.pop();
                        context.record(transforms::SHARE_SLOT, function, function.location(plan.inst_near(whole)));
                        shared
                    }
                    _ => {
                        self.shared_slots.push(SharedSlot { bytes, align, occurrences: 0, slot: None });
                        self.shared_slots.len() as u32 - 1
                    }
                };
                self.ends.push(Reverse((plan.intervals.extent(whole).end, shared)));
                self.shared_slots[shared as usize].occurrences += plan.intervals.occurrences(whole).len();
                self.shared_for_value[value as usize] = shared;
            }
        }
        // The busiest slots come first, so that frame layout can give them the short offsets.
        self.order.clear();
        self.order.extend(0..self.shared_slots.len() as u32);
        self.order.sort_unstable_by_key(|&shared| (Reverse(self.shared_slots[shared as usize].occurrences), shared));
        for &shared in &self.order {
            let shared = &mut self.shared_slots[shared as usize];
            shared.slot = Some(function.frame.add_slot(SlotKind::Spill, shared.bytes.into(), shared.align));
        }
    }

    pub(super) fn get(&self, value: u32) -> Option<Slot> {
        self.shared_slots.get(self.shared_for_value[value as usize] as usize)?.slot
    }

    pub(super) fn of(&self, value: u32) -> Slot {
        self.get(value).expect("a value that is stored or loaded has a slot")
    }
}

/// A new slot for one value of `class`.
pub(crate) fn add_slot_for(function: &mut Function, class: RegClass) -> Slot {
    let info = function.isa().registers().class(class);
    let (bytes, align) = (info.bytes(), info.spill_align());
    function.frame.add_slot(SlotKind::Spill, bytes.into(), align)
}

/// The memory operand for all of a spill slot.
pub(crate) fn slot_memory(function: &Function, slot: Slot) -> Option<Memory> {
    let info = &function.frame.slots[slot];
    Some(Memory::of_slot(slot, info.size as u32, info.align.into()))
}
