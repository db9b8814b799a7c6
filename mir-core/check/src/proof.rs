//! Proves that a place of the new function holds what a place of the original holds.
//!
//! A claim about the start of a block is carried backward over every edge, until both sides come to the instruction
//! that made the value. A claim that is met again is assumed, which is induction on the length of the path. So the
//! work is that of liveness: the blocks that each value is live in.
//!
//! ```text
//!      original         new                  claim, read from the bottom up
//! A:   x = LOAD ..      r0 = LOAD ..         both are the result of this LOAD: proved
//!                       SPILL r0, s
//! B:   CALL f           CALL f               at the start of B, s holds what x holds
//! C:                    r1 = RELOAD s        at the start of C, s holds what x holds
//!      use x            use r1
//! ```

use mir_core::{Block, BlockOrder, Function};
use rustc_hash::FxHashSet;

use crate::content::{Content, Place, Source};
use crate::trace::{Original, Trace};

/// That at the start of a block the new function's content has all the bytes that the original's has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Claim {
    block: Block,
    old: Content,
    new: Content,
}

/// Why a claim fails, and the block in which that shows.
#[derive(Clone, Copy)]
pub(crate) struct Refutation {
    pub(crate) block: Block,
    pub(crate) reason: &'static str,
}

pub(crate) struct Prover<'a> {
    pub(crate) original: Original<'a>,
    pub(crate) function: &'a Function,
    pub(crate) trace: &'a Trace,
    order: &'a BlockOrder,
    /// The claims that have been proved, or are being proved.
    assumed: FxHashSet<Claim>,
    /// The claims of the proof under way, which are withdrawn if it fails.
    recent: Vec<Claim>,
}

impl<'a> Prover<'a> {
    pub(crate) fn new(original: Original<'a>, function: &'a Function, trace: &'a Trace, order: &'a BlockOrder) -> Self {
        Self { original, function, trace, order, assumed: FxHashSet::default(), recent: Vec::new() }
    }

    /// Whether `block` was put on an edge of the original.
    pub(crate) fn is_new_block(&self, block: Block) -> bool {
        block.index() >= self.original.function.block_count()
    }

    /// Proves that two operands read in `block` are equal, lane by lane.
    pub(crate) fn prove(&mut self, block: Block, old: &[Content], new: &[Content]) -> Result<(), Refutation> {
        self.recent.clear();
        let outcome = self.try_to_prove(block, old, new);
        if outcome.is_err() {
            self.recent.iter().for_each(|claim| _ = self.assumed.remove(claim));
        }
        outcome
    }

    fn try_to_prove(&mut self, block: Block, old: &[Content], new: &[Content]) -> Result<(), Refutation> {
        for (lane, &old) in old.iter().enumerate() {
            self.settle(Claim { block, old, new: new.get(lane).copied().unwrap_or(Content::UNDEFINED) })?;
        }
        // `recent` is also the work list.
        let mut done = 0;
        while let Some(&claim) = self.recent.get(done) {
            done += 1;
            self.carry_back(claim)?;
        }
        Ok(())
    }

    /// Decides a claim if its block does, or notes it for the predecessors.
    fn settle(&mut self, mut claim: Claim) -> Result<(), Refutation> {
        match (claim.old.source, claim.new.source) {
            (Source::Undefined, _) => return Ok(()),
            (Source::Entry(_) | Source::Constant(..), Source::Entry(_)) | (Source::Entry(_), Source::Constant(..)) => {}
            // This can still hold, if the original's value turns out to be undefined.
            (Source::Entry(_), _) => claim.new = Content::UNDEFINED,
            _ => return compare(claim),
        }
        claim.new = claim.new.cut_to(claim.old.bytes);
        if self.assumed.insert(claim) {
            self.recent.push(claim);
        }
        Ok(())
    }

    /// Whether the caller or the unwinder sets `content` on entry to `block`.
    fn is_set_outside(&self, block: Block, content: Content) -> bool {
        let (old, Source::Entry(Place::Unit(unit))) = (self.original.function, content.source) else { return false };
        let is_live_in = || old.isa().registers().units_of_all(&old.block(block).live_ins).contains(unit);
        if block == old.entry() {
            is_live_in() || old.reserved_units().contains(unit)
        } else {
            old.block(block).landing_pad.is_some() && is_live_in()
        }
    }

    /// Restates a claim about the start of a block for each of its predecessors.
    fn carry_back(&mut self, mut claim: Claim) -> Result<(), Refutation> {
        let (function, block) = (self.function, claim.block);
        let is_entry = block == function.entry();
        if self.is_set_outside(block, claim.old) || is_entry && matches!(claim.old.source, Source::Constant(..)) {
            return compare(claim);
        }
        if self.is_set_outside(block, claim.new) {
            claim.new = Content::UNDEFINED;
        }
        for &predecessor in function.predecessors(block).iter().filter(|&&block| self.order.is_reachable(block)) {
            let (mut from, mut new) = (predecessor, self.trace.across(function, predecessor, block, claim.new));
            // The original has no counterpart of a block on an edge, so only the new side passes through it.
            while self.is_new_block(from) {
                let before = function.predecessors(from)[0];
                (from, new) = (before, self.trace.across(function, before, from, new));
            }
            let old = self.original.trace.across(self.original.function, from, block, claim.old);
            self.settle(Claim { block: from, old, new })?;
        }
        Ok(())
    }
}

/// Decides a claim whose two sides cannot be followed further back.
fn compare(Claim { block, old, new }: Claim) -> Result<(), Refutation> {
    let reason = match new.source {
        source if source == old.source && new.bytes >= old.bytes => return Ok(()),
        source if source == old.source => "only some of its bytes are kept",
        _ => "its value is missing or overwritten",
    };
    Err(Refutation { block, reason })
}
