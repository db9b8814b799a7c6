//! Hides the variables in memory while reordered code has not yet stored what the source has, or has stored too much.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Conversion, TermKind, Variables};
use crate::{Block, Cell, Function, Inst, MemoryBase, OpcodeFlags, Slot, Term};

/// How far a store is taken to move. No scheduler looks at more instructions at once.
const MAX_DISTANCE: usize = 256;
/// The most cells that one slot may have in reordered code.
const MAX_CELLS: usize = 256;

/// The cells that lie in each slot at some moment.
#[derive(Debug)]
pub struct Residents {
    cells_for_slot: FxHashMap<Slot, Vec<Cell>>,
}

impl Residents {
    /// Those of `function`, if it has any.
    #[inline]
    pub fn of(function: &mut Function) -> Option<Self> {
        function.variables()?;
        Self::among(function.variables_mut())
    }

    /// As [`Self::of`], but only if one of `insts` writes a slot. That spares most loops a walk of all terms.
    pub fn if_written_by(function: &mut Function, insts: &[Inst]) -> Option<Self> {
        insts.iter().find_map(|&inst| written_slot(function, inst))?;
        Self::of(function)
    }

    fn among(variables: &mut Variables) -> Option<Self> {
        let mut cells_for_slot = FxHashMap::<Slot, Vec<Cell>>::default();
        let of_moments = variables.moments.values().iter().map(|moment| (moment.cell, moment.term));
        for (cell, term) in of_moments.chain(variables.homes.iter().map(|home| (home.cell, home.term))) {
            if let Some(slot) = slot_read_by(variables, term) {
                cells_for_slot.entry(slot).or_default().push(cell);
            }
        }
        for cells in cells_for_slot.values_mut() {
            cells.sort_unstable();
            cells.dedup();
        }
        // Hiding takes a moment for each cell, so the variables of a crowded slot are given up instead.
        let crowded: FxHashSet<Slot> =
            cells_for_slot.extract_if(|_, cells| cells.len() > MAX_CELLS).map(|(slot, _)| slot).collect();
        if !crowded.is_empty() {
            variables.move_slots(|slot| (!crowded.contains(&slot)).then_some((slot, 0)));
        }
        (!cells_for_slot.is_empty()).then_some(Self { cells_for_slot })
    }

    /// `block` had its instructions in the order `old`. Hides a cell at each that has passed a store to its slot.
    pub fn hide_at_passed_stores(&self, function: &mut Function, block: Block, old: &[Inst]) {
        let old_place: FxHashMap<Inst, usize> = old.iter().copied().zip(0..).collect();
        let new: Vec<_> = function.insts(block).map(|inst| (inst, old_place.get(&inst).copied())).collect();
        let mut hidden = vec![Vec::new(); new.len()];
        for (place, &(store, was)) in new.iter().enumerate() {
            let Some(slot) = self.slot_written_by(function, store) else { continue };
            for other in place.saturating_sub(MAX_DISTANCE)..new.len().min(place + MAX_DISTANCE) {
                if (other < place) != (new[other].1 < was) && !hidden[other].contains(&slot) {
                    hidden[other].push(slot);
                }
            }
        }
        for (&(inst, _), slots) in new.iter().zip(hidden).filter(|(_, slots)| !slots.is_empty()) {
            self.hide(function, inst, &slots);
        }
    }

    /// `stores` are out of step with the source at `insts`. Hides there what they write.
    pub fn hide_writes(&self, function: &mut Function, stores: &[Inst], insts: &[Inst]) {
        let mut slots: Vec<_> = stores.iter().filter_map(|&store| self.slot_written_by(function, store)).collect();
        if !slots.is_empty() {
            slots.sort_unstable();
            slots.dedup();
            insts.iter().for_each(|&inst| self.hide(function, inst, &slots));
        }
    }

    fn hide(&self, function: &mut Function, inst: Inst, slots: &[Slot]) {
        let start = function.moment(inst);
        let variables = function.variables_mut();
        let hide = |moment, cell| Some(variables.add_moment(moment, cell, Term::UNKNOWN));
        let moment = slots.iter().flat_map(|slot| &self.cells_for_slot[slot]).copied().fold(start, hide);
        function.set_moment(inst, moment);
    }

    fn slot_written_by(&self, function: &Function, inst: Inst) -> Option<Slot> {
        written_slot(function, inst).filter(|slot| self.cells_for_slot.contains_key(slot))
    }
}

fn written_slot(function: &Function, inst: Inst) -> Option<Slot> {
    let memory = function.memory(inst).filter(|_| function.effects(inst).contains(OpcodeFlags::STORES))?;
    if let MemoryBase::Slot(slot) = memory.base { Some(slot) } else { None }
}

/// The slot from which `term` loads, at an address that may be rounded or displaced.
fn slot_read_by(variables: &Variables, term: Term) -> Option<Slot> {
    const MAX_DEPTH: usize = 4;
    let TermKind::Unary(Conversion::Load, address) = variables.terms[term].kind else { return None };
    let bases = std::iter::successors(Some(address), |&term| variables.terms[term].kind.inputs().next());
    bases.take(MAX_DEPTH).find_map(|term| match variables.terms[term].kind {
        TermKind::Slot(slot, _) => Some(slot),
        _ => None,
    })
}
