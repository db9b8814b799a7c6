//! The exits of a loop whose count is not known on entry, as operations of its graph.
//!
//! Only the exits tell that an iteration runs to its end, and that another follows. So an iteration is put into two
//! parts. The first decides, and has no effect. The second does the work, and may overlap later iterations.
//!
//! ```text
//! source                      decides                 works
//! x = LOAD a[i]               if i + 1 == n: leave    y = LOAD b[i]
//! if x == 0: leave            x = LOAD a[i]           STORE x + y, out[i]
//! y = LOAD b[i]               if x == 0: leave
//! STORE x + y, out[i]
//! if i + 1 == n: leave
//! ```
//!
//! An iteration that takes an exit has changed nothing, so the source loop can run it again from its start. That
//! makes the order of the exits free, as long as each load waits for those that came before it in the source.

use fixedbitset::FixedBitSet;
use mir_core::{Function, OpcodeFlags, UnitSet};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Node, SameStage, SourceLoop};
use crate::address::{Order, accesses_memory, order};
use crate::modulo::Edge;
use crate::timing::physical_order;
use crate::{Declined, Schedule};

/// An exit, and all that it needs of its own iteration.
struct Slice {
    exit: usize,
    nodes: FixedBitSet,
}

/// Whether `node` must not run unless the source loop runs it.
fn may_fault(function: &Function, node: &Node) -> bool {
    accesses_memory(function, node.inst) || function.effects(node.inst).contains(OpcodeFlags::MAY_TRAP)
}

impl SourceLoop {
    /// Why it is not counted, as a clause about it.
    pub(crate) fn why_uncounted(&self, function: &Function) -> &'static str {
        let exits = self.blocks.iter().filter(|&&block| function.successors(block).len() > 1).count();
        if exits > 1 { "it has an early exit" } else { "its number of iterations is not known on entry" }
    }

    /// The cycles of the kernel's copies that keep what an iteration started with, in case it is dropped.
    pub(crate) fn cycles_of_kept_values(&self, function: &Function, schedule: &Schedule) -> f64 {
        let nodes = self.nodes.iter().zip(schedule.times());
        let first_stage = nodes.filter(|&(node, &time)| time < schedule.interval() && node.materialises.is_none());
        let results = first_stage.flat_map(|(node, _)| function.results(node.inst));
        let kept = results.filter(|&result| self.phis.iter().any(|phi| phi.next == result)).count();
        kept as f64 / f64::from(self.graph.model.issue_width())
    }

    /// Reorders the operations, so that each exit follows what it needs and all else follows the last exit.
    pub(super) fn put_exits_first(&mut self, function: &Function) -> Result<(), Declined> {
        let mut slices = self.slices(function);
        // An exit that needs no load is ready first, and its wait hides behind the loads of the others.
        slices.sort_by_key(|slice| slice.nodes.ones().any(|node| may_fault(function, &self.nodes[node])));

        let mut deciding = FixedBitSet::with_capacity(self.nodes.len());
        let mut sequence = Vec::with_capacity(self.nodes.len());
        for Slice { exit, nodes } in &slices {
            sequence.extend(nodes.difference(&deciding).filter(|node| node != exit));
            self.exits.push(sequence.len());
            sequence.push(*exit);
            deciding.union_with(nodes);
        }
        if slices.len() == 1 && deciding.is_full() {
            return Err(Declined::because("all its work is needed to tell whether it goes on"));
        }
        self.check_repeatable(function, &deciding)?;
        sequence.extend(deciding.zeroes());

        for (place, &node) in sequence.iter().enumerate() {
            if may_fault(function, &self.nodes[node]) {
                let earlier = slices.iter().zip(&self.exits).filter(|(slice, _)| slice.exit < node);
                self.nodes[node].waits_for = earlier.map(|(_, &exit)| exit).max();
                debug_assert!(self.nodes[node].waits_for.is_none_or(|exit| exit < place));
            }
        }
        self.nodes = sequence.into_iter().map(|node| self.nodes[node]).collect();
        Ok(())
    }

    /// The slice of each exit, in the order of the source.
    fn slices(&self, function: &Function) -> Vec<Slice> {
        let mut needs: Vec<SmallVec<[usize; 4]>> = vec![SmallVec::new(); self.nodes.len()];
        let mut node_for_value = FxHashMap::default();
        for (place, node) in self.nodes.iter().enumerate() {
            if node.materialises.is_none() {
                let operands = function.reg_operands(node.inst);
                let inputs = operands.filter(|&(index, operand)| operand.is_use() && !node.is_folded_base(index));
                needs[place].extend(inputs.filter_map(|(_, input)| node_for_value.get(&input.reg.vreg()?).copied()));
            }
            node_for_value.extend(function.results(node.inst).map(|result| (result, place)));
        }
        // The writer of the flags and all their readers stay together.
        let is_exit = |&node: &usize| function.is_terminator(self.nodes[node].inst);
        let cloned = self.nodes.iter().enumerate().filter(|(_, node)| node.materialises.is_none());
        physical_order(
            function,
            cloned.map(|(place, node)| (place, node.inst)),
            !UnitSet::EMPTY,
            |from, to, is_flow| {
                if is_flow {
                    needs[to].push(from);
                    needs[from].extend(Some(to).filter(|reader| !is_exit(reader)));
                }
            },
        );

        let slice_of = |exit| {
            let mut nodes = FixedBitSet::with_capacity(needs.len());
            let mut pending = vec![exit];
            while let Some(node) = pending.pop() {
                if !nodes.put(node) {
                    pending.extend(&needs[node]);
                }
            }
            Slice { exit, nodes }
        };
        (0..self.nodes.len()).filter(is_exit).map(slice_of).collect()
    }

    /// Declines the loop unless its `deciding` operations can run before all its effects, and run twice.
    fn check_repeatable(&self, function: &Function, deciding: &FixedBitSet) -> Result<(), Declined> {
        let accesses = |&node: &usize| accesses_memory(function, self.nodes[node].inst);
        for node in deciding.ones().filter(accesses) {
            let load = self.nodes[node].inst;
            if function.has_effects(load) {
                return Err(Declined::because("an exit depends on a volatile or atomic access"));
            }
            if (0..node).filter(accesses).any(|before| order(function, self.nodes[before].inst, load) != Order::Free) {
                return Err(Declined::because("an exit may depend on a store of the same iteration"));
            }
        }
        Ok(())
    }

    /// Adds the control dependences. They keep all exits in the first stage, which the last of them ends.
    pub(super) fn add_exit_edges(&mut self, function: &Function) {
        let (Some(&first), Some(&last)) = (self.exits.first(), self.exits.last()) else { return };
        let edges = &mut self.graph.edges;
        let mut add = |from, to, latency, distance| edges.push(Edge { from, to, latency, distance, value: None });
        for pair in self.exits.windows(2) {
            add(pair[0], pair[1], 0, 0);
        }
        for (place, node) in self.nodes.iter().enumerate() {
            // No iteration starts before the one before it has passed its exits.
            add(last, place, 1, 1);
            // In the tick of the last exit, an operation would come before it and might overwrite its flags.
            if place > last && (function.has_effects(node.inst) || function.written_units(node.inst) != UnitSet::EMPTY)
            {
                add(last, place, 1, 0);
            } else if let Some(exit) = node.waits_for {
                add(exit, place, 1, 0);
            }
        }
        // An exit ends a block, so no physical register may be live across one.
        for &SameStage { writer, reader } in &self.same_stage {
            if let Some(&before) = self.exits.iter().rfind(|&&exit| exit < writer) {
                add(before, writer, 1, 0);
            }
            match self.exits.iter().find(|&&exit| exit >= reader) {
                Some(&exit) if exit == reader => {}
                Some(&after) => add(reader, after, 0, 0),
                None => add(reader, first, 0, 1),
            }
        }
    }
}
