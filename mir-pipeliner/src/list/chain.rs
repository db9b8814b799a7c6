//! The cycles of a loop of several blocks, along the path that takes none of its exits.

use mir_core::{Block, Function, Inst, Opcode, Position};

use super::arrange::Priority;
use super::{BlockScheduler, REACH};

impl BlockScheduler {
    /// The cycles for each pass through `blocks`, once each of them is scheduled.
    pub(crate) fn chain_cycles(&mut self, function: &Function, blocks: &[Block]) -> f64 {
        let path = self.path(function, blocks, Some(Priority::Height));
        self.path_cycles(function, &path)
    }

    /// Puts each of `blocks` into the order that is best for them all, and returns the cycles for each pass.
    pub(crate) fn schedule_chain(&mut self, function: &mut Function, blocks: &[Block]) -> f64 {
        let mut best = Vec::new();
        let mut least = f64::INFINITY;
        for priority in [None, Some(Priority::Place), Some(Priority::Height)] {
            let path = self.path(function, blocks, priority);
            let cycles = self.path_cycles(function, &path);
            if cycles < least {
                (best, least) = (path, cycles);
            }
        }
        for inst in best {
            function.place(inst, Position::End(function.block_of(inst)));
        }
        least
    }

    /// All of `blocks` but the phis. Each block is in the order that `priority` gives, or else as it is.
    fn path(&mut self, function: &Function, blocks: &[Block], priority: Option<Priority>) -> Vec<Inst> {
        let mut path = Vec::new();
        for &block in blocks {
            self.insts.clear();
            self.insts.extend(function.insts(block).filter(|&inst| function.opcode(inst) != Opcode::PHI));
            let Some(priority) = priority else {
                path.extend(&self.insts);
                continue;
            };
            self.region.build(function, &*self.hooks, &self.model, &self.insts, false);
            self.pressure.clear();
            self.arrange(priority, REACH);
            path.extend(self.order.iter().map(|&index| self.insts[index]));
        }
        path
    }

    fn path_cycles(&mut self, function: &Function, path: &[Inst]) -> f64 {
        self.region.build(function, &*self.hooks, &self.model, path, true);
        self.order.clear();
        self.order.extend(0..path.len());
        self.simulator.cycles(&self.model, &self.region, &self.order)
    }
}
