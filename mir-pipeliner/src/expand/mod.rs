//! Turns a schedule into blocks, beside the source loop. Nothing leads to them until the expansion is committed.

mod guards;
mod kernel;
mod layouts;
mod names;

use std::sync::Arc;

use mir_core::{Block, Error, Function, Inst, VReg};

use crate::{PipelinerHooks, Schedule, SourceLoop};

/// The most instructions that an expansion may copy.
const MAX_COPIES: usize = 1 << 14;

/// The shape of a pipelined loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// A prolog block and an epilog block for each stage but one. Each epilog block finishes one iteration, and each
    /// prolog block can leave into one, so there is no second copy of the loop.
    Staged,
    /// The same prolog, and an epilog that keeps the kernel's interleaving. Only short loops finish their iterations
    /// one by one.
    Peeled,
    /// That many copies of the kernel, behind a guard. A copy of the source loop takes short counts, the remainder
    /// and pointers that overlap.
    Unrolled(u32),
}

impl Layout {
    /// The iterations that one pass through the kernel starts.
    pub(crate) fn copies(self) -> u32 {
        if let Self::Unrolled(copies) = self { copies } else { 1 }
    }
}

/// The blocks of a pipelined loop, in the function but not yet reachable. Commit it or discard it.
#[must_use]
pub struct Expansion {
    pub(crate) hooks: Arc<dyn PipelinerHooks>,
    pub(crate) source: Block,
    exit: Block,
    /// The entry comes first, and the block in which all paths join comes last.
    pub(crate) blocks: Vec<Block>,
    pub(crate) kernel: Block,
    /// Each value that is read after the loop, with the instruction that defines it in the last block.
    pub(crate) live_outs: Vec<(VReg, Inst)>,
    /// The fewest iterations that reach the kernel, and the iterations in one pass through it.
    pub(crate) least_trips: u32,
    pub(crate) unrolling: u32,
}

impl SourceLoop {
    /// Expands `schedule`, which is first checked against the graph. On an error the function is unchanged.
    pub fn expand(&self, function: &mut Function, schedule: &Schedule, layout: Layout) -> Result<Expansion, Error> {
        schedule.check(&self.graph)?;
        let schedule = self.align_stages(schedule)?;
        let unrolling = layout.copies();
        if unrolling == 0 || (3 * schedule.stages() as usize + unrolling as usize) * self.nodes.len() > MAX_COPIES {
            return Err(Error::input(format!("an expansion has 1 to {MAX_COPIES} instructions")));
        }
        let (first, counts) = (function.layout().len(), (function.block_count(), function.vreg_count()));
        let built = layouts::build(self, function, &schedule, layout);
        let blocks = function.layout()[first..].to_vec();
        let (kernel, live_outs) = built.inspect_err(|_| function.discard_since(counts.0, counts.1))?;
        let (hooks, least_trips) = (self.hooks.clone(), schedule.stages() - 1 + unrolling);
        Ok(Expansion { hooks, source: self.block, exit: self.exit, blocks, kernel, live_outs, least_trips, unrolling })
    }

    /// Shifts `schedule` so that no physical register is live from one stage to the next, in the fewest stages.
    pub(crate) fn align_stages(&self, schedule: &Schedule) -> Result<Schedule, Error> {
        let (interval, times) = (schedule.interval(), schedule.times());
        let keeps = |delay: &u32| {
            self.glued.iter().all(|&(a, b)| (times[a] + delay) / interval == (times[b] + delay) / interval)
        };
        let delay = (0..interval).find(keeps).ok_or_else(|| Error::input("flags would be live between stages"))?;
        Ok(schedule.delayed(delay))
    }
}

impl Expansion {
    /// Its blocks, the entry first.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The block that repeats.
    pub fn kernel(&self) -> Block {
        self.kernel
    }

    /// Puts it in the place of the source loop, whether or not it was [validated](Self::validate).
    pub fn commit(self, function: &mut Function) {
        let source = self.attach(function);
        remove(function, vec![source]);
    }

    /// Removes its blocks.
    pub fn discard(self, function: &mut Function) {
        remove(function, self.blocks);
    }

    /// Commits it, and returns the source loop's block for the caller to remove.
    pub(crate) fn attach(self, function: &mut Function) -> Block {
        let (source, entry, join) = (self.source, self.blocks[0], self.blocks[self.blocks.len() - 1]);
        function.clear_edges(source);
        for outside in function.predecessors(source).to_vec() {
            function.redirect_edges(outside, |old| if old == source { entry } else { old });
        }
        // The joined values take over the old names, so nothing after the loop changes.
        for (value, inst) in self.live_outs {
            function.set_reg(inst, 0, value);
        }
        function.add_edge(join, self.exit, 1.0);
        function.map_phi_predecessors(self.exit, |old| Some(if old == source { join } else { old }));
        source
    }
}

/// Removes `blocks` in one sweep of the layout.
pub(crate) fn remove(function: &mut Function, mut blocks: Vec<Block>) {
    blocks.sort_unstable();
    if !blocks.is_empty() {
        function.remove_blocks(|block| blocks.binary_search(&block).is_ok());
    }
}
