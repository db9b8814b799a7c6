//! Lets variables whose lifetimes never meet share their bytes in the frame, and removes the markers of lifetimes.
//!
//! A variable that fits into a larger one becomes a part of that slot: its addresses and memory operands are rewritten.
//! Later passes then see ordinary accesses to one object, and keep those that overlap in order. Only the markers say
//! when a variable lives, so it does not matter where its address is computed or kept.

mod conflicts;
mod packing;

use mir_core::{
    Constant, Context, Error, Function, FunctionFlags, IdMap, Inst, MemoryBase, Opcode, Operand, Pass, Slot, SlotKind,
    Transform, VReg,
};

use crate::generic_pass::generic_pass;
use conflicts::Conflicts;
use packing::{Packer, Place};

const SHARED: Transform = Transform::new("share-slots.share", "variables moved into the slot of another");

/// What the code does with a slot.
#[derive(Clone, Copy, Default)]
struct Usage {
    is_started: bool,
    /// An instruction reads its address.
    is_addressed: bool,
    /// An instruction other than a marker has the slot itself as an operand, which cannot take an offset.
    is_pinned: bool,
}

/// The pass `share-slots`, on generic SSA. No pass that needs the markers of lifetimes may follow it.
#[derive(Default)]
pub struct ShareSlots {
    markers: Vec<Inst>,
    usage: IdMap<Slot, Usage>,
    /// The slots that may share, largest first.
    variables: Vec<Slot>,
    conflicts: Conflicts,
    packer: Packer,
    /// Where each variable lies that has company. A host lies at its own start.
    place_for_slot: IdMap<Slot, Option<Place>>,
}

fn is_marker(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END)
}

/// The slot whose lifetime `inst` starts or ends.
fn marked_slot(function: &Function, inst: Inst) -> Option<Slot> {
    if !is_marker(function.opcode(inst)) {
        return None;
    }
    match *function.operands(inst) {
        [Operand::Slot(slot)] => Some(slot),
        _ => None,
    }
}

impl ShareSlots {
    /// Lists the variables that may share, and returns whether there are two.
    fn find_variables(&mut self, function: &Function) -> bool {
        self.usage.reset(function.frame.slots.len(), Usage::default());
        for &marker in self.markers.iter().filter(|&&marker| function.opcode(marker) == Opcode::G_LIFETIME_START) {
            self.usage[marked_slot(function, marker).expect("it is a marker")].is_started = true;
        }
        if self.usage.values().iter().filter(|usage| usage.is_started).count() < 2 {
            return false;
        }
        for inst in function.insts_where(|opcode, _| !is_marker(opcode)) {
            for operand in function.operands(inst) {
                if let Operand::Slot(slot) = *operand {
                    self.usage[slot].is_pinned = true;
                } else if let Some(Constant::Slot(slot, _)) = operand.vreg().and_then(|value| function.constant(value))
                {
                    self.usage[slot].is_addressed = true;
                }
            }
        }
        // An offset that is far outside its slot could overflow when the variable moves.
        for value in (0..function.vreg_count()).map(VReg::new) {
            if let Some(Constant::Slot(slot, offset)) = function.constant(value) {
                self.usage[slot].is_pinned |= offset.checked_add(packing::MAX_OFFSET).is_none();
            }
        }
        let slots = &function.frame.slots;
        let may_share = |&slot: &Slot| {
            let Usage { is_started, is_addressed, is_pinned } = self.usage[slot];
            is_started && is_addressed && !is_pinned && matches!(slots[slot].kind, SlotKind::Local | SlotKind::Buffer)
        };
        self.variables.clear();
        self.variables.extend(slots.keys().filter(may_share));
        self.variables.sort_unstable_by_key(|&slot| (std::cmp::Reverse(slots[slot].size), slot));
        self.variables.len() >= 2
    }

    /// Gives the variables their places in the frame, and returns whether one has moved.
    fn move_variables(&mut self, function: &mut Function, context: &mut Context<'_>) -> bool {
        let known = self.conflicts.find(function, context, &self.variables);
        let variables = &self.variables[..known];
        let places = self.packer.pack(&function.frame, variables, &self.conflicts);
        self.place_for_slot.reset(function.frame.slots.len(), None);
        let mut has_moved = false;
        for (&guest, &place) in variables.iter().zip(places).filter(|&(&slot, place)| place.host != slot) {
            self.place_for_slot[guest] = Some(place);
            self.place_for_slot[place.host] = Some(Place { host: place.host, offset: 0 });
            let slots = &mut function.frame.slots;
            slots[place.host].align = slots[place.host].align.max(slots[guest].align);
            slots[guest].size = 0;
            slots[guest].align = 1;
            context.record(SHARED, function, function.location);
            has_moved = true;
        }
        has_moved
    }

    fn rewrite_addresses(&self, function: &mut Function) {
        if function.variables().is_some() {
            let place_of =
                |slot| self.place_for_slot[slot].map_or((slot, 0), |place: Place| (place.host, place.offset));
            function.variables_mut().move_slots(|slot| Some(place_of(slot)));
        }
        for value in (0..function.vreg_count()).map(VReg::new) {
            if let Some(Constant::Slot(slot, offset)) = function.constant(value)
                && let Some(place) = self.place_for_slot[slot].filter(|place| place.host != slot)
            {
                function.set_constant(value, Constant::Slot(place.host, place.offset + offset));
            }
        }
    }

    /// Shared bytes change their type, so an access that may touch them loses the type that kept it apart from others.
    fn rewrite_accesses(&self, function: &mut Function) {
        for inst in (0..function.inst_count()).map(Inst::new) {
            let Some(mut memory) = function.memory(inst).copied() else { continue };
            match memory.base {
                MemoryBase::Slot(slot) => {
                    let Some(place) = self.place_for_slot[slot] else { continue };
                    memory.base = MemoryBase::Slot(place.host);
                    memory.offset = memory.offset.and_then(|offset| offset.checked_add(place.offset));
                }
                MemoryBase::Unknown if memory.alias_type.is_some() => {}
                _ => continue,
            }
            memory.alias_type = None;
            function.set_memory(inst, Some(memory));
        }
    }
}

impl Pass for ShareSlots {
    generic_pass!("share-slots", [SHARED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.frame.slots.is_empty() {
            return Ok(());
        }
        let markers = function.insts_where(|opcode, _| is_marker(opcode));
        self.markers.clear();
        self.markers.extend(markers.filter(|&inst| marked_slot(function, inst).is_some()));
        // A second return comes along no edge, so nothing is known of what lives then.
        let returns_twice = function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE);
        if self.markers.len() >= 2
            && !returns_twice
            && context.allows(SHARED)
            && self.find_variables(function)
            && self.move_variables(function, context)
        {
            self.rewrite_addresses(function);
            self.rewrite_accesses(function);
        }
        self.markers.iter().for_each(|&marker| function.remove(marker));
        Ok(())
    }
}
