//! One depth-first search from the entry, which dominators and loops build on.
//!
//! It keeps its own stack, so a long chain of blocks cannot overflow the thread's. The descendants of a block get
//! consecutive preorder numbers, so "is in the subtree of" is a test of a range.

use super::{Analysis, Scope};
use crate::{Block, Context, Function, IdMap};

const UNREACHED: u32 = u32::MAX;
/// The last descendant of a block that the search has not left.
const OPEN: u32 = u32::MAX;

/// What the search found out about one block.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub(super) preorder: u32,
    /// The greatest preorder number among its descendants in the search tree.
    pub(super) last_descendant: u32,
    /// The preorder number of its parent in the search tree.
    pub(super) parent: u32,
    /// Its place in reverse postorder.
    rank: u32,
    /// Whether an edge from its own subtree leads to it, which makes it the header of a loop.
    pub(super) has_back_edge: bool,
}

/// A block that the search has entered and not yet left.
struct OpenBlock {
    block: Block,
    /// How many of its successors are left to try.
    untried: u32,
}

/// The reachable blocks in reverse postorder: each comes before its successors, except along a loop's back edge.
#[derive(Default)]
pub struct BlockOrder {
    reverse_postorder: Vec<Block>,
    pub(super) preorder: Vec<Block>,
    pub(super) visits: IdMap<Block, Visit>,
    pub(super) has_loop: bool,
    /// The blocks above the one that is being searched.
    stack: Vec<OpenBlock>,
}

impl BlockOrder {
    /// Whether the blocks that can run form a cycle.
    #[inline]
    pub fn has_loop(&self) -> bool {
        self.has_loop
    }

    /// The reachable blocks in reverse postorder.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The place of `block` in [`Self::blocks`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.visits[block].rank
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.visits[block].preorder != UNREACHED
    }
}

impl Analysis for BlockOrder {
    const SCOPE: Scope = Scope::ControlFlow;

    fn compute(&mut self, function: &Function, _: &mut Context<'_>) {
        let unvisited =
            Visit { preorder: UNREACHED, last_descendant: OPEN, parent: 0, rank: UNREACHED, has_back_edge: false };
        self.visits.reset(function.block_count(), unvisited);
        self.has_loop = false;
        self.preorder.clear();
        self.preorder.reserve(function.layout().len());
        self.reverse_postorder.clear();
        self.reverse_postorder.reserve(function.layout().len());
        let visits = self.visits.values_mut();

        let mut block = function.entry();
        let mut untried = function.successors(block);
        visits[block.index()].preorder = 0;
        self.preorder.push(block);
        loop {
            // The last successor is searched first, so that the first comes first in the result.
            while let [rest @ .., successor] = untried {
                untried = rest;
                let parent = visits[block.index()].preorder;
                let visit = &mut visits[successor.index()];
                if visit.preorder == UNREACHED {
                    visit.preorder = self.preorder.len() as u32;
                    visit.parent = parent;
                    self.preorder.push(*successor);
                    self.stack.push(OpenBlock { block, untried: untried.len() as u32 });
                    block = *successor;
                    untried = function.successors(block);
                } else if visit.last_descendant == OPEN {
                    visit.has_back_edge = true;
                    self.has_loop = true;
                }
            }
            visits[block.index()].last_descendant = self.preorder.len() as u32 - 1;
            self.reverse_postorder.push(block);
            let Some(above) = self.stack.pop() else { break };
            block = above.block;
            if above.untried != 0 {
                untried = &function.successors(block)[..above.untried as usize];
            }
        }

        self.reverse_postorder.reverse();
        for (rank, &block) in self.reverse_postorder.iter().enumerate() {
            visits[block.index()].rank = rank as u32;
        }
    }
}
