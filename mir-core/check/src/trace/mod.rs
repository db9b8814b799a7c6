//! What every operation of a function reads, and what each block leaves, in symbols.
//!
//! A *move* only passes values on: a copy, spill, reload, phi or the building of a tuple. All else is an *operation*.

mod run;

use mir_core::{Block, Function, IdMap, Inst, Memory, Opcode, Operand, PReg, RegOperand, Slot, SlotKind, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::content::{Content, Lanes, Place, Places, Source};

/// One input of an operation.
#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) operand: usize,
    /// Its register, if that is implicit and cannot be chosen.
    pub(crate) fixed: Option<PReg>,
    pub(crate) lanes: Lanes,
}

#[derive(Clone, Default)]
pub(crate) struct Operation {
    pub(crate) inputs: SmallVec<[Input; 2]>,
    /// Its number, if it always gives the same.
    pub(crate) constant: Option<u32>,
}

/// What makes two constant instructions equal: the opcode, the inputs and the memory operand.
type ConstantKey = (Opcode, SmallVec<[Operand; 4]>, Option<Memory>);

#[derive(Clone, Default)]
pub(crate) struct Trace {
    /// `None` for a move.
    pub(crate) operations: IdMap<Inst, Option<Operation>>,
    /// What each block leaves in the places that it writes.
    contents: FxHashMap<(Block, Place), Content>,
    /// The input of the phi that defines a register, on the edge from one block to another.
    phi_inputs: FxHashMap<(VReg, Block, Block), RegOperand>,
    number_for_constant: FxHashMap<ConstantKey, u32>,
    /// The same by a constant's operands and its result's size, for one that is rematerialised straight into a slot.
    number_for_stored: FxHashMap<(SmallVec<[Operand; 4]>, u32), u32>,
}

/// The function that was, for the trace of the function that it has become.
#[derive(Clone, Copy)]
pub(crate) struct Original<'a> {
    pub(crate) function: &'a Function,
    pub(crate) trace: &'a Trace,
}

impl<'a> Original<'a> {
    /// What `inst` read in the original, if it was an operation there.
    pub(crate) fn operation(self, inst: Inst) -> Option<&'a Operation> {
        self.trace.operations.get(inst)?.as_ref()
    }

    /// The slot that `operand` names, if it is a spill slot that `inst` did not name before.
    pub(crate) fn folded_slot(self, now: &Function, inst: Inst, operand: Operand) -> Option<Slot> {
        let Operand::Slot(slot) = operand else { return None };
        let is_new =
            slot.index() >= self.function.frame.slots.len() || !self.function.operands(inst).contains(&operand);
        (is_new && now.frame.slots[slot].kind == SlotKind::Spill).then_some(slot)
    }
}

impl Trace {
    /// What `place` holds at the end of `block`, or at the current instruction while the block is being run.
    fn content(&self, block: Block, place: Place) -> Content {
        self.contents.get(&(block, place)).copied().unwrap_or(Content::whole(Source::Entry(place)))
    }

    /// What `content`, seen from the start of `to`, is when seen from the start of its predecessor `from`.
    pub(crate) fn across(&self, function: &Function, from: Block, to: Block, content: Content) -> Content {
        let Source::Entry(place) = content.source else { return content };
        if let Place::Lane(vreg, lane) = place
            && let Some(&input) = self.phi_inputs.get(&(vreg, from, to))
        {
            let places = Places::of_register(function, input);
            let place = places.lanes.get(usize::from(lane)).filter(|_| input.reads());
            return place
                .map_or(Content::UNDEFINED, |&p| self.content(from, p).cut_to(places.bytes.min(content.bytes)));
        }
        self.content(from, place).cut_to(content.bytes)
    }
}
