//! The dominator tree, by the Semi-NCA algorithm of Georgiadis, Tarjan and Werneck.
//!
//! Blocks are numbered in the preorder of a depth-first search. The *semi-dominator* of a block is the lowest-numbered
//! block with a path to it through higher-numbered blocks only. That path bypasses all that lies between its ends in
//! the search tree, so none of those blocks dominates it. The immediate dominator is the nearest common ancestor, in
//! the dominator tree, of the semi-dominator and the block's parent in the search.
//!
//! ```text
//!   +-----------+            block  parent  semi  idom         dominator tree
//!   |           v              1      0      0     0                 0
//!   0 --> 1 --> 2 --> 3        2      1      0     0               / | \
//!         |           ^        3      2      1     0              1  2  3
//!         +-----------+
//! ```
//!
//! The semi-dominator of 3 is 1, but 0 -> 2 -> 3 avoids 1. Climbing from 3's parent, 2, to the first dominator that is
//! numbered 1 or lower finds 0.
//!
//! The tree is then numbered so that each subtree is a range, which makes [`Dominators::dominates`] one comparison.

use super::{Analysis, BlockOrder, Scope};
use crate::{Block, Context, Function, IdMap};

#[derive(Clone, Copy, Default)]
struct Node {
    parent: Option<Block>,
    depth: u32,
    /// Its subtree is `size` blocks of the tree's preorder from `start`; `size` is 0 if it is unreachable.
    start: u32,
    size: u32,
    /// While the tree is numbered: where the subtree of its next child starts.
    next_child_start: u32,
}

/// A block's state in the search for semi-dominators; all four are preorder numbers of the depth-first search.
#[derive(Clone, Copy)]
struct Candidate {
    /// A block above it in the search tree: at first its parent, and higher ones as paths are compressed.
    ancestor: u32,
    /// The least semi-dominator on the path from it up to `ancestor`, without `ancestor`'s own.
    least_semi: u32,
    /// Its semi-dominator.
    semi: u32,
    /// Its parent in the search tree, until its immediate dominator is known.
    dominator: u32,
}

/// Which blocks lie on every path from the entry to which others.
#[derive(Default)]
pub struct Dominators {
    nodes: IdMap<Block, Node>,
    preorder: Vec<Block>,
    candidates: Vec<Candidate>,
    /// The stack of path compression.
    path: Vec<u32>,
}

impl Dominators {
    /// The immediate dominator; none for the entry and for unreachable blocks.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// The number of blocks above `block` in the tree.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// Whether every path from the entry to `below` passes `above`. Every block dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (&self.nodes[above], &self.nodes[below]);
        // A start before the range wraps around to a large number, so one comparison tests both ends.
        below.size == 0 || below.start.wrapping_sub(above.start) < above.size
    }

    /// The nearest block that dominates both reachable blocks.
    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        let (mut higher, lower) = if self.depth(a) <= self.depth(b) { (a, b) } else { (b, a) };
        while !self.dominates(higher, lower) {
            higher = self.parent(higher).expect("the entry dominates every block");
        }
        higher
    }

    /// The reachable blocks in a preorder of the tree, with siblings in reverse postorder.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    fn find_parents(&mut self, function: &Function, order: &BlockOrder) {
        let visits = order.visits.values();
        self.candidates.clear();
        self.candidates.extend(order.preorder.iter().map(|&block| {
            let parent = visits[block.index()].parent;
            Candidate { ancestor: parent, least_semi: parent, semi: parent, dominator: parent }
        }));
        let candidates = &mut self.candidates[..];

        // Semi-dominators, from the last block to the first. A lower-numbered predecessor is itself a candidate. A
        // higher-numbered one extends the paths that reach it or its ancestors, which are known by now.
        for (number, &block) in order.preorder.iter().enumerate().rev() {
            let predecessors = function.predecessors(block);
            // An only predecessor is the parent, which the block has as its semi-dominator already.
            if predecessors.len() < 2 {
                continue;
            }
            let mut semi = candidates[number].semi;
            for predecessor in predecessors {
                let from = visits[predecessor.index()].preorder;
                if from as usize <= number {
                    semi = semi.min(from);
                } else if order.is_reachable(*predecessor) {
                    semi = semi.min(least_semi_above(candidates, &mut self.path, from, number as u32));
                }
            }
            candidates[number].semi = semi;
            candidates[number].least_semi = semi;
        }

        // Immediate dominators, from the first block to the last, so that the tree above each is final.
        for number in 1..candidates.len() {
            let Candidate { semi, mut dominator, .. } = candidates[number];
            while dominator > semi {
                dominator = candidates[dominator as usize].dominator;
            }
            candidates[number].dominator = dominator;
        }
    }

    /// Gives each subtree a range of the preorder. In either order of the search a block follows its dominators, so
    /// sizes add up in one backward sweep, and ranges are handed down in one forward sweep.
    fn number_subtrees(&mut self, order: &BlockOrder) {
        let nodes = self.nodes.values_mut();
        for (block, candidate) in order.preorder[1..].iter().zip(&self.candidates[1..]).rev() {
            let parent = order.preorder[candidate.dominator as usize];
            let node = &mut nodes[block.index()];
            node.parent = Some(parent);
            node.size += 1;
            let size = node.size;
            nodes[parent.index()].size += size;
        }
        let entry = &mut nodes[order.preorder[0].index()];
        entry.size += 1;
        entry.next_child_start = 1;

        self.preorder.clear();
        self.preorder.extend_from_slice(order.blocks());
        for &block in order.blocks() {
            let Node { parent: Some(parent), size, .. } = nodes[block.index()] else { continue };
            let above = &mut nodes[parent.index()];
            let (start, depth) = (above.next_child_start, above.depth + 1);
            above.next_child_start += size;
            nodes[block.index()] = Node { parent: Some(parent), depth, start, size, next_child_start: start + 1 };
            self.preorder[start as usize] = block;
        }
    }
}

/// The least semi-dominator on the tree path from `start` up through the blocks numbered above `linked`.
#[inline]
fn least_semi_above(candidates: &mut [Candidate], path: &mut Vec<u32>, start: u32, linked: u32) -> u32 {
    let mut top = start;
    while candidates[top as usize].ancestor > linked {
        path.push(top);
        top = candidates[top as usize].ancestor;
    }
    // Compress the path from its top down, so that no later query walks it again.
    let Candidate { ancestor, mut least_semi, .. } = candidates[top as usize];
    while let Some(below) = path.pop() {
        let candidate = &mut candidates[below as usize];
        least_semi = least_semi.min(candidate.least_semi);
        candidate.ancestor = ancestor;
        candidate.least_semi = least_semi;
    }
    least_semi
}

impl Analysis for Dominators {
    const SCOPE: Scope = Scope::ControlFlow;

    fn compute(&mut self, function: &Function, context: &mut Context<'_>) {
        let order = context.analysis::<BlockOrder>(function);
        self.nodes.reset(function.block_count(), Node::default());
        self.find_parents(function, &order);
        self.number_subtrees(&order);
    }
}
