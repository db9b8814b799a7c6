//! The dependence graph of a loop: values through phis, physical registers, and the limits on registers.
//!
//! Phis are not operations. A dependence follows a chain of them back to the operation that computes the value, and its
//! distance is the number of phis that it crosses. Virtual registers have no anti or output dependences, because the
//! expander gives each iteration registers of its own.

use mir_core::{Function, UnitSet, VReg};
use rustc_hash::FxHashMap;

use super::{Origin, SameStage, SourceLoop};
use crate::model::{FREE, Resource};
use crate::modulo::{Edge, LiveValue};
use crate::timing::{class_of, physical_order};

/// Registers of each class left to the kernel's bookkeeping and to the allocator's imperfection.
const MARGIN: u32 = 2;
/// The margin takes at most one part in this many of a bank.
const MAX_MARGIN_ONE_IN: u32 = 4;
/// A class with fewer registers serves a few special operands, and does not limit its whole bank.
const MIN_ORDINARY_CLASS: u32 = 8;

/// What is behind a chain of phis.
pub(crate) struct Carried {
    value: VReg,
    /// The number of phis, and so of iterations between the value's definition and its use.
    distance: u32,
}

/// The registers that one value occupies.
#[derive(Clone, Copy)]
pub(crate) struct Occupancy {
    pub(crate) bank: usize,
    pub(crate) weight: u32,
}

/// The banks of registers that the loop uses. Classes that share registers are one bank.
#[derive(Default)]
pub(crate) struct Banks {
    units: Vec<UnitSet>,
    is_named_for_tuple: Vec<bool>,
    pub(crate) limits: Vec<Resource>,
}

impl Banks {
    /// Finds or adds the bank of `value`. A bank is as small as the smallest of its ordinary classes.
    pub(crate) fn note(&mut self, function: &Function, value: VReg) -> Occupancy {
        let class = function.isa().registers().class(function.class(value));
        let count = (class.units() & !function.reserved_units()).iter().count() as u32;
        let bank = self.units.iter().position(|units| units.intersects(class.units())).unwrap_or_else(|| {
            self.units.push(class.units());
            self.is_named_for_tuple.push(class.lane_count() > 1);
            self.limits.push(Resource { name: class.name().to_owned(), count });
            self.units.len() - 1
        });
        // Its limit counts single registers, so it is not named for a tuple.
        if class.lane_count() == 1 && std::mem::take(&mut self.is_named_for_tuple[bank]) {
            self.limits[bank].name = class.name().to_owned();
        }
        let limit = &mut self.limits[bank].count;
        let (smaller, larger) = (count.min(*limit), count.max(*limit));
        *limit = if smaller < MIN_ORDINARY_CLASS { larger } else { smaller };
        Occupancy { bank, weight: class.lane_count() }
    }
}

impl SourceLoop {
    pub(super) fn build_graph(&mut self, function: &Function, overlap_checks: bool) {
        let model = self.graph.model.clone();
        for node in &self.nodes {
            let mut name = function.info(node.inst).name.to_owned();
            let mut class = class_of(&model, function, node.inst);
            if let Some(derived) = node.materialises {
                // Its instruction may be a phi, but it will become a sum like the variable's increment.
                let next = self.phis[self.inductions[derived.induction].phi].next;
                name = "induction".into();
                // An uncounted loop is not unrolled, so the variable itself is at hand when an iteration starts.
                let is_at_hand = derived.offset == 0 && !self.is_counted();
                let increment = function.definition(next).filter(|_| !is_at_hand);
                class = increment.map_or(FREE, |increment| class_of(&model, function, increment));
            }
            let line = function.location(node.inst).line.map(|line| function.source_line(line).line);
            self.graph.names.push(match line {
                Some(line) => format!("{name} #{} at line {line}", self.graph.len()),
                None => format!("{name} #{}", self.graph.len()),
            });
            self.graph.classes.push(class);
        }
        self.add_value_edges(function);
        self.add_physical_edges(function);
        self.add_memory_edges(function, overlap_checks);
    }

    /// The value behind a chain of phis. A ring of phis has none.
    pub(crate) fn behind_phis(&self, mut value: VReg) -> Option<Carried> {
        for distance in 0..=self.phis.len() as u32 {
            match self.origin_for_value.get(&value) {
                Some(&Origin::Phi(phi)) => value = self.phis[phi].next,
                _ => return Some(Carried { value, distance }),
            }
        }
        None
    }

    /// Adds the flow dependences through virtual registers, and the limit of each bank.
    fn add_value_edges(&mut self, function: &Function) {
        let mut banks = Banks::default();
        let mut index_for_value = FxHashMap::default();
        for (producer, node) in self.nodes.iter().enumerate() {
            for result in function.results(node.inst) {
                let Occupancy { bank, weight } = banks.note(function, result);
                index_for_value.insert(result, self.graph.values.len());
                self.graph.values.push(LiveValue { producer, bank, weight });
            }
        }
        // These hold a register all through the loop: induction variables, rings of phis, and invariants.
        let mut lasting: Vec<VReg> = self.inductions.iter().map(|induction| self.phis[induction.phi].result).collect();
        lasting.extend(self.phis.iter().map(|phi| phi.result).filter(|&phi| self.behind_phis(phi).is_none()));
        for (to, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.materialises.is_none()) {
            for (index, operand) in function.reg_operands(node.inst) {
                let read = operand.reg.vreg().filter(|_| operand.is_use() && !node.is_folded_base(index));
                let Some(Carried { value, distance }) = read.and_then(|value| self.behind_phis(value)) else {
                    continue;
                };
                match index_for_value.get(&value) {
                    Some(&value) => {
                        let from = self.graph.values[value].producer;
                        let latency = self.graph.model.latency(self.graph.classes[from], self.graph.classes[to], index);
                        self.graph.edges.push(Edge { from, to, latency: latency as i32, distance, value: Some(value) });
                    }
                    None if lasting.contains(&value) => {}
                    None => lasting.push(value),
                }
            }
        }
        self.set_register_limits(function, banks, &lasting);
    }

    /// Leaves the schedule the registers that the `lasting` values and a margin do not take.
    fn set_register_limits(&mut self, function: &Function, mut banks: Banks, lasting: &[VReg]) {
        let lasting: Vec<_> = lasting.iter().map(|&value| banks.note(function, value)).collect();
        // Of the operations that share a tick, some write their results before others have read their inputs.
        let margin = MARGIN + self.graph.model.issue_width() / self.graph.ticks_per_cycle() - 1;
        for (bank, limit) in banks.limits.iter_mut().enumerate() {
            let taken: u32 = lasting.iter().filter(|value| value.bank == bank).map(|value| value.weight).sum();
            // A tuple needs registers side by side, so the gaps between the other values are lost to it.
            let has_tuples = self.graph.values.iter().any(|value| value.bank == bank && value.weight > 1);
            let most = limit.count / MAX_MARGIN_ONE_IN;
            limit.count = limit.count.saturating_sub(taken + if has_tuples { most } else { margin.min(most) });
        }
        self.graph.banks = banks.limits;
    }

    /// Orders the users of each physical register that is read, through two iterations.
    fn add_physical_edges(&mut self, function: &Function) {
        let cloned = self.nodes.iter().enumerate().filter(|(_, node)| node.materialises.is_none());
        let insts = cloned.map(|(place, node)| (place, node.inst));
        // A register that nothing reads, as the flags of most arithmetic, may be written in any order.
        let all_read = insts.clone().fold(UnitSet::EMPTY, |all, (_, inst)| all | function.read_units(inst));
        let (size, graph) = (self.nodes.len(), &mut self.graph);
        // An edge into the second copy of the body has distance 1. Those within it only repeat the first copy's.
        let twice = insts.clone().chain(insts.map(|(place, inst)| (place + size, inst)));
        physical_order(function, twice, all_read, |from, to, is_flow| {
            if from < size {
                // A stage must be able to end between iterations. With one instruction to a tick, it always can.
                let distance = u32::from(to >= size);
                let latency = if is_flow {
                    graph.model.classes[graph.classes[from]].latency
                } else {
                    distance * u32::from(graph.ticks_per_cycle() == 1)
                };
                graph.edges.push(Edge { from, to: to % size, latency: latency as i32, distance, value: None });
                self.same_stage.extend(is_flow.then_some(SameStage { writer: from, reader: to % size }));
            }
        });
    }
}
