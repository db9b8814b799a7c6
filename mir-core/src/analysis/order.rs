//! One depth-first search from the entry, which dominators and loops build on.
//!
//! It keeps its own stack, so a long chain of blocks cannot overflow the thread's. The descendants of a block get
//! consecutive preorder numbers, so "is in the subtree of" is a test of a range.

use super::{Analysis, Scope};
use crate::{Block, Context, Function, IdMap};

const UNREACHED: u32 = u32::MAX;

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
}

/// A block that the search has entered and not yet left.
struct OpenBlock {
    block: Block,
    /// How many of its successors are left to try.
    untried: usize,
}

/// The reachable blocks in reverse postorder: each comes before its successors, except along a loop's back edge.
#[derive(Default)]
pub struct BlockOrder {
    reverse_postorder: Vec<Block>,
    pub(super) preorder: Vec<Block>,
    pub(super) visits: IdMap<Block, Visit>,
    stack: Vec<OpenBlock>,
}

impl BlockOrder {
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

    #[inline(always)]
    fn open(&mut self, function: &Function, block: Block, parent: u32) {
        self.visits[block].preorder = self.preorder.len() as u32;
        self.visits[block].parent = parent;
        self.preorder.push(block);
        self.stack.push(OpenBlock { block, untried: function.successors(block).len() });
    }
}

impl Analysis for BlockOrder {
    const SCOPE: Scope = Scope::ControlFlow;

    fn compute(&mut self, function: &Function, _: &mut Context<'_>) {
        let unvisited = Visit { preorder: UNREACHED, last_descendant: 0, parent: 0, rank: UNREACHED };
        self.visits.reset(function.block_count(), unvisited);
        self.reverse_postorder.clear();
        self.preorder.clear();
        self.open(function, function.entry(), 0);
        while let Some(OpenBlock { block, untried }) = self.stack.last_mut() {
            let block = *block;
            // The last successor is searched first, so that the first comes first in the result.
            if let Some(next) = untried.checked_sub(1) {
                *untried = next;
                let successor = function.successors(block)[next];
                if !self.is_reachable(successor) {
                    self.open(function, successor, self.visits[block].preorder);
                }
            } else {
                self.visits[block].last_descendant = self.preorder.len() as u32 - 1;
                self.reverse_postorder.push(block);
                self.stack.pop();
            }
        }
        self.reverse_postorder.reverse();
        for (rank, &block) in self.reverse_postorder.iter().enumerate() {
            self.visits[block].rank = rank as u32;
        }
    }
}
