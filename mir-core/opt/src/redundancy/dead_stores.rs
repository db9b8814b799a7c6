//! Removes the stores, block copies and fills whose bytes nothing reads.
//!
//! A backward walk keeps a short list of places that are *dead*: on every path they are written, or their slot ends,
//! before anything may read them. A block starts from what is dead on entry to all its successors. Nothing is dead on a
//! back edge, so the root of an address holds one value along all paths that are looked at.

use mir_core::{
    Block, BlockOrder, CallFlags, Context, Error, Function, IdMap, Inst, Memory, MemoryBase, Opcode, OpcodeFlags, Pass,
    SlotKind, Transform,
};

use super::objects::{Objects, Place, Write};
use crate::generic_pass::generic_pass;
use crate::motion::{is_plain_access, may_stop};

const REMOVED: Transform = Transform::new("dead-stores.remove", "writes to memory that nothing reads");

/// The length of the list. The entries that lie furthest ahead make room.
const MAX_DEAD: usize = 16;

/// What is dead at some point.
#[derive(Clone, Copy, Default)]
struct Dead {
    /// The places are those of `DeadStores::places` from here to `end`.
    start: u32,
    end: u32,
    /// Whether the function returns before it may read any slot.
    is_frame_dead: bool,
}

/// The pass `dead-stores`.
#[derive(Default)]
pub struct DeadStores {
    objects: Objects,
    dead_on_entry: IdMap<Block, Dead>,
    places: Vec<Place>,
    /// What is dead at the point that the walk has reached.
    current: Vec<Place>,
    is_frame_dead: bool,
}

/// Whether `place` lies within `dead`. One without an end is all of a slot, and covers unknown offsets in it too.
fn covers(dead: &Place, place: &Place) -> bool {
    if dead.is_bounded() { dead.covers(place) } else { dead.memory.base == place.memory.base }
}

impl DeadStores {
    fn start_at_end_of(&mut self, function: &Function, block: Block) {
        self.current.clear();
        let last = function.last_inst(block).map(|last| function.opcode(last));
        let Some((&first, others)) = function.successors(block).split_first() else {
            self.is_frame_dead = last == Some(Opcode::G_RETURN);
            return;
        };
        let places = |dead: Dead| &self.places[dead.start as usize..dead.end as usize];
        self.current.extend_from_slice(places(self.dead_on_entry[first]));
        self.is_frame_dead = self.dead_on_entry[first].is_frame_dead;
        for &other in others {
            let dead = self.dead_on_entry[other];
            self.current.retain(|place| places(dead).iter().any(|there| covers(there, place)));
            self.is_frame_dead &= dead.is_frame_dead;
        }
    }

    fn add(&mut self, mut place: Place) {
        // The earlier store that this one covers may be of another type, and a load between them of that one.
        place.memory.alias_type = None;
        if self.current.len() == MAX_DEAD {
            self.current.remove(0);
        }
        self.current.push(place);
    }

    fn note_read(&mut self, function: &Function, read: &Place) {
        self.current.retain(|place| !place.may_overlap(function, read));
        self.is_frame_dead &= matches!(read.memory.base, MemoryBase::Symbol(_));
    }

    fn note_read_of_all_exposed(&mut self) {
        self.current.retain(|place| place.is_private);
        self.is_frame_dead = false;
    }

    fn is_dead(&self, function: &Function, place: &Place) -> bool {
        let is_local = |slot| matches!(function.frame.slots[slot].kind, SlotKind::Local | SlotKind::Buffer);
        self.objects.is_never_read(place)
            || self.is_frame_dead && matches!(place.memory.base, MemoryBase::Slot(slot) if is_local(slot))
            || self.current.iter().any(|dead| covers(dead, place))
    }

    /// Moves the walk to just before `inst`, and returns whether that is a dead write.
    fn step_back(&mut self, function: &Function, inst: Inst) -> bool {
        let opcode = function.opcode(inst);
        if !function.effects(inst).intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES | OpcodeFlags::SIDE_EFFECTS) {
            return false;
        }
        if function.memory(inst).is_some_and(Memory::shows_memory) {
            self.note_read_of_all_exposed();
        }
        match (opcode, self.objects.write_of(function, inst)) {
            (Opcode::G_LOAD, _) => self.note_read(function, &self.objects.accessed(function, inst)),
            (Opcode::G_LIFETIME_END, Some(Write::Lifetime(slot))) => self.add(Place::of_slot(&self.objects, slot)),
            (Opcode::G_LIFETIME_START, _) => {}
            (_, Some(Write::Place(place))) => {
                if is_plain_access(function, inst) && self.is_dead(function, &place) {
                    return true;
                }
                if is_plain_access(function, inst) && place.is_bounded() {
                    self.add(place);
                }
                if matches!(opcode, Opcode::G_MEMCPY | Opcode::G_MEMMOVE) {
                    self.note_read(function, &self.objects.block_at(function, inst, 1));
                }
            }
            (Opcode::G_CALL, _)
                if function.call_flags(inst).contains(CallFlags::NO_READS) && !may_stop(function, inst) => {}
            _ => self.note_read_of_all_exposed(),
        }
        false
    }
}

impl Pass for DeadStores {
    generic_pass!("dead-stores", [REMOVED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if !context.allows(REMOVED) {
            return Ok(());
        }
        let order = context.analysis::<BlockOrder>(function);
        self.objects.find(function, order.blocks());
        self.dead_on_entry.reset(function.block_count(), Dead::default());
        self.places.clear();
        let mut stale_slots = Vec::new();
        for &block in order.blocks().iter().rev() {
            self.start_at_end_of(function, block);
            let mut upcoming = function.last_inst(block);
            while let Some(inst) = upcoming {
                upcoming = function.previous_inst(inst);
                if self.step_back(function, inst) {
                    if function.variables().is_some()
                        && let Some(Write::Place(place)) = self.objects.write_of(function, inst)
                        && let MemoryBase::Slot(slot) = place.memory.base
                    {
                        stale_slots.push(slot);
                    }
                    function.remove(inst);
                    context.record(REMOVED, function, function.location(inst));
                }
            }
            let start = self.places.len() as u32;
            self.places.extend_from_slice(&self.current);
            self.dead_on_entry[block] =
                Dead { start, end: self.places.len() as u32, is_frame_dead: self.is_frame_dead };
        }
        // A source variable that lives in such a slot would show an old value.
        if !stale_slots.is_empty() {
            stale_slots.sort_unstable();
            function.variables_mut().move_slots(|slot| stale_slots.binary_search(&slot).is_err().then_some((slot, 0)));
        }
        Ok(())
    }
}
