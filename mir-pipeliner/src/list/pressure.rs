//! The registers that are live at each point of a pass through a loop, as its instructions are put in some order.
//!
//! What the loop reads from outside is live all through it. A phi is live from the start to its last reader, and a
//! result from its instruction to its last reader, or to the end if it goes round the back edge.

use std::ops::Range;

use mir_core::{Block, Function, Inst, RegClass, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Model;
use crate::cost::SPILL_SLOTS;
use crate::source::{Banks, Occupancy};

/// The registers of each bank that no result takes ahead of its turn, so that those in their turn still find one.
const RESERVE: u32 = 3;
/// The registers of each bank that the allocator is taken to need for its own copies.
const MARGIN: u32 = 1;

struct Value {
    occupancy: Occupancy,
    /// How many instructions read it. One that lasts to the end of the pass has one more.
    readers: u32,
    /// How many of those have not issued yet.
    unread: u32,
}

/// The values that one instruction reads and defines, as places in [`Pressure::operands`].
struct Operands {
    inputs: Range<usize>,
    results: Range<usize>,
}

#[derive(Default)]
pub(super) struct Pressure {
    banks: Banks,
    occupancy_for_class: Vec<(RegClass, Occupancy)>,
    place_for_value: FxHashMap<VReg, usize>,
    values: Vec<Value>,
    operands: Vec<usize>,
    /// Empty outside loops, where nothing is counted.
    items: Vec<Operands>,
    /// For each bank: the registers that are live as a pass starts, and those that are live now.
    at_start: Vec<u32>,
    live: Vec<u32>,
}

impl Pressure {
    /// Stops counting, so that every instruction is admitted.
    pub(super) fn clear(&mut self) {
        self.banks = Banks::default();
        self.occupancy_for_class.clear();
        self.place_for_value.clear();
        self.values.clear();
        self.operands.clear();
        self.items.clear();
        self.at_start.clear();
    }

    /// Starts to count for the loop `block`. `insts` are all of it but its phis.
    pub(super) fn count(&mut self, function: &Function, block: Block, insts: &[Inst]) {
        self.clear();
        for phi in function.phis(block) {
            self.add_live_in(function, function.value(phi, 0), 0);
        }
        for &inst in insts {
            let first_input = self.operands.len();
            for input in function.inputs(inst) {
                let known = self.place_for_value.get(&input).copied();
                let place = known.unwrap_or_else(|| self.add_live_in(function, input, 1));
                if !self.operands[first_input..].contains(&place) {
                    self.values[place].readers += 1;
                    self.operands.push(place);
                }
            }
            let first_result = self.operands.len();
            for result in function.results(inst) {
                let place = self.add_value(function, result, 0);
                self.operands.push(place);
            }
            self.items.push(Operands { inputs: first_input..first_result, results: first_result..self.operands.len() });
        }
        let carried = function.phis(block).flat_map(|phi| function.phi_inputs(phi)).filter(|&(_, from)| from == block);
        for place in carried.filter_map(|(next, _)| self.place_for_value.get(&next)) {
            self.values[*place].readers += 1;
        }
    }

    fn add_value(&mut self, function: &Function, value: VReg, readers: u32) -> usize {
        let class = function.class(value);
        let known = self.occupancy_for_class.iter().find_map(|&(own, occupancy)| (own == class).then_some(occupancy));
        let occupancy = known.unwrap_or_else(|| {
            let occupancy = self.banks.note(function, value);
            self.occupancy_for_class.push((class, occupancy));
            self.at_start.resize(self.banks.limits.len(), 0);
            occupancy
        });
        self.place_for_value.insert(value, self.values.len());
        self.values.push(Value { occupancy, readers, unread: 0 });
        self.values.len() - 1
    }

    fn add_live_in(&mut self, function: &Function, value: VReg, readers: u32) -> usize {
        let place = self.add_value(function, value, readers);
        let Occupancy { bank, weight } = self.values[place].occupancy;
        self.at_start[bank] += weight;
        place
    }

    /// Goes back to the start of a pass.
    pub(super) fn restart(&mut self) {
        self.live.clone_from(&self.at_start);
        self.values.iter_mut().for_each(|value| value.unread = value.readers);
    }

    /// Whether the results of the item `index` find registers if it issues now, ahead of its turn.
    #[inline]
    pub(super) fn admits(&self, index: usize) -> bool {
        let Some(item) = self.items.get(index) else { return true };
        self.operands[item.results.clone()].iter().all(|&result| {
            let Occupancy { bank, weight } = self.values[result].occupancy;
            let inputs = self.operands[item.inputs.clone()].iter().map(|&input| &self.values[input]);
            let ending = inputs.filter(|input| input.unread == 1 && input.occupancy.bank == bank);
            self.live[bank] + weight + RESERVE <= self.banks.limits[bank].count
                || ending.map(|input| input.occupancy.weight).sum::<u32>() >= weight
        })
    }

    #[inline]
    pub(super) fn issue(&mut self, index: usize) {
        let Some(item) = self.items.get(index) else { return };
        for &input in &self.operands[item.inputs.clone()] {
            let value = &mut self.values[input];
            value.unread -= 1;
            if value.unread == 0 {
                self.live[value.occupancy.bank] -= value.occupancy.weight;
            }
        }
        for &result in &self.operands[item.results.clone()] {
            let Occupancy { bank, weight } = self.values[result].occupancy;
            self.live[bank] += weight;
        }
    }

    /// The cycles that the spills of `order` add to each pass.
    pub(super) fn cost(&mut self, model: &Model, order: &[usize]) -> f64 {
        self.restart();
        let mut peaks: SmallVec<[u32; 4]> = self.live.iter().copied().collect();
        for &index in order {
            self.issue(index);
            peaks.iter_mut().zip(&self.live).for_each(|(peak, &live)| *peak = live.max(*peak));
        }
        let excess =
            peaks.iter().zip(&self.banks.limits).map(|(peak, bank)| (peak + MARGIN).saturating_sub(bank.count));
        f64::from(excess.sum::<u32>() * SPILL_SLOTS) * model.plain_cycles()
    }
}
