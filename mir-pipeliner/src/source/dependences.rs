//! The dependence graph of a loop: values through phis, physical registers, and the limits on registers.

use mir_core::{Function, Inst, UnitSet, VReg};
use rustc_hash::FxHashMap;

use super::{Origin, SourceLoop};
use crate::model::FREE;
use crate::modulo::{Edge, Value};
use crate::timing::{class_of, physical_order};

/// Registers of each class left to the kernel's bookkeeping and to the allocator's imperfection.
const MARGIN: u32 = 2;

impl SourceLoop {
    pub(super) fn build_graph(&mut self, function: &Function, overlap_checks: bool) {
        let model = self.graph.model.clone();
        for node in &self.nodes {
            let mut name = function.info(node.inst).name.to_owned();
            let mut class = class_of(&model, function, node.inst);
            if let Some(induced) = node.makes {
                let next = self.phis[self.inductions[induced.induction].phi].next;
                name = "induction".into();
                class = function.definition(next).map_or(FREE, |increment| class_of(&model, function, increment));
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

    /// The value behind a chain of phis, and the number of phis. A ring of phis has none.
    pub(crate) fn behind_phis(&self, mut value: VReg) -> Option<(VReg, u32)> {
        for distance in 0..=self.phis.len() as u32 {
            match self.origin_for_value.get(&value) {
                Some(&Origin::Phi(phi)) => value = self.phis[phi].next,
                _ => return Some((value, distance)),
            }
        }
        None
    }

    fn add_value_edges(&mut self, function: &Function) {
        let registers = function.isa().registers();
        // The units of each bank; classes that overlap are one bank, as small as the smallest of ordinary size.
        let mut banks: Vec<UnitSet> = Vec::new();
        let mut limits = Vec::new();
        let mut bank_and_weight = |value: VReg| {
            let class = registers.class(function.class(value));
            let count = (class.units() & !function.reserved_units()).iter().count() as u32;
            let bank = banks.iter().position(|units| units.intersects(class.units())).unwrap_or_else(|| {
                banks.push(class.units());
                limits.push((class.name().to_owned(), count));
                banks.len() - 1
            });
            let known = limits[bank].1;
            limits[bank].1 = if known.min(count) < 8 { known.max(count) } else { known.min(count) };
            (bank, class.lane_count())
        };
        let mut index_for_value = FxHashMap::default();
        for (producer, node) in self.nodes.iter().enumerate() {
            for result in function.results(node.inst) {
                let (bank, weight) = bank_and_weight(result);
                index_for_value.insert(result, self.graph.values.len());
                self.graph.values.push(Value { producer, bank, weight });
            }
        }
        // These hold a register all through the loop.
        let mut fixed: Vec<VReg> = self.inductions.iter().map(|induction| self.phis[induction.phi].result).collect();
        fixed.extend(self.phis.iter().map(|phi| phi.result).filter(|&phi| self.behind_phis(phi).is_none()));
        for (to, node) in self.nodes.iter().enumerate().filter(|node| node.1.makes.is_none()) {
            for (index, operand) in function.reg_operands(node.inst) {
                let is_folded = node.folds.is_some_and(|folds| folds.0.base_operand == index);
                let read = operand.reg.vreg().filter(|_| operand.is_use() && !is_folded);
                let Some((value, distance)) = read.and_then(|value| self.behind_phis(value)) else { continue };
                match index_for_value.get(&value) {
                    Some(&value) => {
                        let from = self.graph.values[value].producer;
                        let latency = self.graph.model.latency(self.graph.classes[from], self.graph.classes[to], index);
                        self.graph.edges.push(Edge { from, to, latency, distance, value: Some(value) });
                    }
                    None if fixed.contains(&value) => {}
                    None => fixed.push(value),
                }
            }
        }
        let fixed: Vec<_> = fixed.into_iter().map(bank_and_weight).collect();
        // Of the operations that share a tick, some write their results before others have read their inputs.
        let margin = MARGIN + self.graph.model.issue_width() / self.graph.ticks_per_cycle() - 1;
        for (bank, limit) in limits.iter_mut().enumerate() {
            let taken: u32 = fixed.iter().filter(|value| value.0 == bank).map(|value| value.1).sum();
            limit.1 = limit.1.saturating_sub(taken + margin.min(limit.1 / 4));
        }
        self.graph.banks = limits;
    }

    /// Orders the users of each physical register that is read, through two iterations.
    fn add_physical_edges(&mut self, function: &Function) {
        let insts =
            || self.nodes.iter().enumerate().filter(|node| node.1.makes.is_none()).map(|(at, node)| (at, node.inst));
        let read_by = |all, (_, inst): (usize, Inst)| all | function.read_and_written_units(inst).0;
        let (size, graph) = (self.nodes.len(), &mut self.graph);
        let twice = insts().chain(insts().map(|(place, inst)| (place + size, inst)));
        physical_order(function, twice, insts().fold(UnitSet::EMPTY, read_by), |from, to, is_flow| {
            if from < size {
                // A stage must be able to end between iterations. With one instruction to a tick, it always can.
                let distance = u32::from(to >= size);
                let latency = if is_flow {
                    graph.model.classes[graph.classes[from]].latency
                } else {
                    distance * u32::from(graph.ticks_per_cycle() == 1)
                };
                graph.edges.push(Edge { from, to: to % size, latency, distance, value: None });
                self.glued.extend(is_flow.then_some((from, to % size)));
            }
        });
    }
}
