//! Gives spilled values their slots. Values of one size share a slot if one ends before the other starts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mir_core::{Context, Function, FunctionFlags, Memory, RegClass, Slot, SlotKind};

use crate::line::Point;
use crate::plan::Plan;
use crate::transforms;

#[derive(Clone, Copy)]
struct Cell {
    bytes: u32,
    align: u32,
    mentions: usize,
    slot: Option<Slot>,
}

#[derive(Default)]
pub(super) struct Slots {
    cell_for_value: Vec<u32>,
    cells: Vec<Cell>,
    /// The size and alignment, the start and the number of each spilled value.
    spilled: Vec<((u32, u32), Point, u32)>,
    /// The cells of the size at hand, by the point at which they fall free.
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
        self.cells.clear();
        self.spilled.clear();
        self.cell_for_value.clear();
        self.cell_for_value.resize(uses_slot.len(), u32::MAX);
        for value in (0..).zip(uses_slot).filter(|value| *value.1).map(|value| value.0) {
            let whole = Plan::whole(value);
            let class = function.isa().registers().class(plan.piece(whole).class);
            self.spilled.push(((class.bytes(), class.spill_align()), plan.pieces.hull(whole).start, value));
        }
        self.spilled.sort_unstable();
        let may_share = !function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE)
            && context.allows(transforms::SHARE_SLOT);
        for values in self.spilled.chunk_by(|a, b| a.0 == b.0) {
            self.ends.clear();
            for &((bytes, align), start, value) in values {
                let whole = Plan::whole(value);
                let cell = match self.ends.peek() {
                    Some(&Reverse((end, cell))) if may_share && end <= start => {
                        self.ends.pop();
                        context.record(transforms::SHARE_SLOT, function, function.location(plan.inst_near(whole)));
                        cell
                    }
                    _ => {
                        self.cells.push(Cell { bytes, align, mentions: 0, slot: None });
                        self.cells.len() as u32 - 1
                    }
                };
                self.ends.push(Reverse((plan.pieces.hull(whole).end, cell)));
                self.cells[cell as usize].mentions += plan.pieces.mentions(whole).len();
                self.cell_for_value[value as usize] = cell;
            }
        }
        // The busiest slots come first, so that frame layout can give them the short offsets.
        self.order.clear();
        self.order.extend(0..self.cells.len() as u32);
        self.order.sort_unstable_by_key(|&cell| (Reverse(self.cells[cell as usize].mentions), cell));
        for &cell in &self.order {
            let cell = &mut self.cells[cell as usize];
            cell.slot = Some(function.frame.add_slot(SlotKind::Spill, cell.bytes.into(), cell.align));
        }
    }

    pub(super) fn get(&self, value: u32) -> Option<Slot> {
        self.cells.get(self.cell_for_value[value as usize] as usize)?.slot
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

/// An access to all of a spill slot.
pub(crate) fn access(function: &Function, slot: Slot) -> Option<Memory> {
    let info = &function.frame.slots[slot];
    Some(Memory::of_slot(slot, info.size as u32, info.align.into()))
}
