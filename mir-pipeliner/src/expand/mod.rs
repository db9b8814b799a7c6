//! The expanders, which turn a modulo schedule into a prolog, a kernel and an epilog.
//!
//! A schedule cuts an iteration into stages, each one initiation interval long. Take a loop that loads (`L`) in stage
//! 0, multiplies (`M`) in stage 1 and stores (`S`) in stage 2. A new iteration starts in each interval:
//!
//! ```text
//!              iteration 0   1    2    3
//! prolog            L0
//!                   M0       L1
//! kernel            S0       M1   L2             every stage is busy, so this row can repeat
//!                            S1   M2   L3
//! epilog                          S2   M3
//!                                      S3
//! ```
//!
//! The rows run from top to bottom. An iteration is started only when the source loop is known to run it, so nothing is
//! speculative. The [`Layout`]s differ in how they treat a loop that is too short for this picture.
//!
//! | file | job |
//! |---|---|
//! | `kernel` | Plans the kernel's order and the steps of its induction variables |
//! | `staged`, `unrolled` | Say which operations of which iterations go into which block |
//! | `epilogs` | Peels the epilogs off the kernel, and moves stages between them |
//! | `uncounted` | The rows of a loop that only its exits can end |
//! | `guards` | The tests before an unrolled kernel |
//! | `expander` | What the layouts share: the kernel, the exits, and the branches |
//! | `names` | Copies an operation, finds its operands, and makes the phis |
//!
//! The blocks are built beside the source loop. Nothing leads to them until the expansion is committed.

mod epilogs;
mod expander;
mod guards;
mod kernel;
mod names;
mod staged;
mod uncounted;
mod unrolled;

use std::sync::Arc;

use mir_core::{Block, Function, Inst, Residents, VReg};

pub(crate) use uncounted::Resumption;

use crate::source::SameStage;
use crate::{Declined, LayoutKind, NotPipelined, PipelinerHooks, Schedule, SourceLoop};

/// The most instructions that an expansion may copy.
const MAX_COPIES: usize = 1 << 14;

/// The shape of a pipelined loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// A prolog block and an epilog block for each stage but one. Each epilog block finishes one iteration, and each
    /// prolog block can leave into one, so there is no second copy of the loop.
    Staged,
    /// The same prolog, and epilog blocks that are copies of the kernel with idle stages removed. Stages move between
    /// them, so that each prolog block can leave into one.
    Peeled,
    /// That many copies of the kernel, behind a guard. A copy of the source loop takes short counts, the remainder
    /// and pointers that overlap.
    Unrolled(u32),
}

impl Layout {
    pub(crate) fn kind(self) -> LayoutKind {
        match self {
            Self::Staged => LayoutKind::Staged,
            Self::Peeled => LayoutKind::Peeled,
            Self::Unrolled(_) => LayoutKind::Unrolled,
        }
    }
    /// The iterations that one pass through the kernel starts.
    pub(crate) fn copies(self) -> u32 {
        if let Self::Unrolled(copies) = self { copies } else { 1 }
    }
}

/// A value of the source loop that is read after it.
#[derive(Clone, Copy)]
pub(crate) struct LiveOut {
    pub(crate) value: VReg,
    /// The phi that stands for it in the expansion's last block.
    pub(crate) phi: Inst,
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
    pub(crate) live_outs: Vec<LiveOut>,
    /// Set if it ends in its source loop, whose phis are then its live-out values.
    pub(crate) resumption: Option<Resumption>,
    /// The fewest iterations that reach the kernel.
    pub(crate) min_trips: u32,
    /// The iterations in one pass through the kernel.
    pub(crate) unrolling: u32,
}

impl SourceLoop {
    /// Expands `schedule`. One that does not fit the graph is an error; a layout that cannot be built is declined.
    /// Either way the function is unchanged.
    pub fn expand(
        &self,
        function: &mut Function,
        schedule: &Schedule,
        layout: Layout,
    ) -> Result<Expansion, NotPipelined> {
        schedule.check(&self.graph)?;
        self.expand_aligned(function, &self.align_stages(schedule)?, layout)
    }

    /// Expands a schedule that [`Self::align_stages`] gave.
    pub(crate) fn expand_aligned(
        &self,
        function: &mut Function,
        schedule: &Schedule,
        layout: Layout,
    ) -> Result<Expansion, NotPipelined> {
        let unrolling = layout.copies();
        // No layout has more than three bodies for each stage outside its kernel.
        let bodies = 3 * schedule.stages() as usize + unrolling as usize;
        if unrolling == 0 || bodies * self.nodes.len() > MAX_COPIES {
            return Err(Declined::because(format!("an expansion has 1 to {MAX_COPIES} instructions")).into());
        }
        let (block_count, vreg_count) = (function.block_count(), function.vreg_count());
        expander::build(self, function, schedule, layout)
            .inspect_err(|_| function.discard_since(block_count, vreg_count))
    }

    /// Delays `schedule` by the fewest ticks that leave no physical register, such as the flags, live from one stage
    /// to the next. Stages end at the borders of blocks, where only virtual registers may be live.
    pub(crate) fn align_stages(&self, schedule: &Schedule) -> Result<Schedule, Declined> {
        let interval = schedule.interval();
        // The last exit ends the first stage. The graph keeps each pair between two exits.
        if let Some(&last) = self.exits.last() {
            let delay = (interval - 1).checked_sub(schedule.times()[last]);
            let delayed = delay.map(|delay| schedule.delayed(delay));
            return delayed.ok_or_else(|| Declined::because("its exits are not all in the first stage"));
        }
        let keeps_pairs_together = |delay: &u32| {
            let stage = |node: usize| (schedule.times()[node] + delay) / interval;
            self.same_stage.iter().all(|&SameStage { writer, reader }| stage(writer) == stage(reader))
        };
        match (0..interval).find(keeps_pairs_together) {
            Some(delay) => Ok(schedule.delayed(delay)),
            None => Err(Declined::because("flags would be live between stages")),
        }
    }
}

impl Expansion {
    /// Its blocks, the entry first.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The block that repeats, or the first of those that do.
    pub fn kernel(&self) -> Block {
        self.kernel
    }

    /// Puts it in the place of the source loop, whether or not it was [validated](Self::validate).
    pub fn commit(self, function: &mut Function) {
        let source = self.attach(function);
        remove_blocks(function, source.into_iter().collect());
    }

    /// Removes its blocks.
    pub fn discard(self, function: &mut Function) {
        remove_blocks(function, self.blocks);
    }

    /// Commits it, and returns the source loop's block for the caller to remove, unless that is still needed.
    pub(crate) fn attach(self, function: &mut Function) -> Option<Block> {
        if function.variables().is_some() {
            // All stores of the loop are out of step with the source, in all its blocks.
            let insts: Vec<_> = self.blocks.iter().flat_map(|&block| function.insts(block)).collect();
            if let Some(residents) = Residents::if_written_by(function, &insts) {
                residents.hide_writes(function, &insts, &insts);
            }
        }
        if let Some(resumption) = &self.resumption {
            self.attach_before_source(function, resumption);
            return None;
        }
        let source = self.source;
        let (entry, join) = (self.blocks[0], self.blocks[self.blocks.len() - 1]);
        function.clear_edges(source);
        for outside in function.predecessors(source).to_vec() {
            function.redirect_edges(outside, |old| if old == source { entry } else { old });
        }
        // The joined values take over the old names, so nothing after the loop changes.
        for LiveOut { value, phi } in self.live_outs {
            function.set_reg(phi, 0, value);
        }
        function.add_edge(join, self.exit, 1.0);
        function.map_phi_predecessors(self.exit, |old| Some(if old == source { join } else { old }));
        Some(source)
    }
}

/// Removes `blocks` in one sweep of the layout.
pub(crate) fn remove_blocks(function: &mut Function, mut blocks: Vec<Block>) {
    blocks.sort_unstable();
    if !blocks.is_empty() {
        function.remove_blocks(|block| blocks.binary_search(&block).is_ok());
    }
}
