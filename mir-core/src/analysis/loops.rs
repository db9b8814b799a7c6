//! The loop forest, irreducible loops included, after Havlak.
//!
//! A loop's header is the first of its blocks that the depth-first search reaches, so the whole loop lies in the
//! header's subtree of the search, and a back edge is an edge to the header from that subtree. Headers are taken in
//! reverse preorder, which is innermost first. Each walks backward from its back edges and collects the blocks that it
//! meets. A union-find collapses each finished loop into its header, so an outer loop steps over it at once.
//!
//! ```text
//!    0 -> 1 -> 2 -> 3 -> 4 -> 5       header 2 collects 3
//!         ^    ^----+    |            header 1 collects 4, then meets 3, which stands for the loop of 2
//!         +--------------+            `Loops::blocks` is [1, 2, 3, 4], and the inner loop is its run [2, 3]
//! ```
//!
//! A *side entry* is an edge into a loop that bypasses its header, as 0 -> 3 would, and makes the loop irreducible. It
//! comes from outside the header's subtree, and so enters every loop around as well, up to the first header whose
//! subtree holds its source. It waits until that header's turn instead of being handed from loop to loop, which would
//! take quadratic time.

use std::ops::RangeInclusive;

use super::side_entries::{SideEntries, SideEntry};
use super::{Analysis, BlockOrder, Scope};
use crate::{Block, Context, DisjointSets, Function, Id, IdMap};

/// One loop of a function. An inner loop has a lower id than the loops around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);

crate::impl_id!(Loop);

struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    is_innermost: bool,
    is_reducible: bool,
    /// While no loop around it is known: how many side entries of it and of its inner loops still wait.
    waiting_entries: u32,
    /// The sources of those that wait no longer. They belong to the next loop around it.
    due_entries: Vec<Block>,
    /// Its blocks are `size` of `Loops::blocks` from `start`.
    start: u32,
    size: u32,
    /// While the blocks are arranged: the first place in its run that is not taken yet.
    next_free: u32,
}

/// All loops of a function and their nesting.
#[derive(Default)]
pub struct Loops {
    loops: IdMap<Loop, LoopData>,
    loop_for_block: IdMap<Block, Option<Loop>>,
    /// Where each block is in `blocks`; `u32::MAX` if it is in no loop.
    place_for_block: IdMap<Block, u32>,
    /// The blocks of all loops. Each loop is a run, within the run of the loop around it.
    blocks: Vec<Block>,
    /// The header of the outermost loop found so far around a block leads its set.
    collapsed: DisjointSets<Block>,
    /// The worklist of the backward walk.
    pending: Vec<Block>,
    side_entries: SideEntries,
}

impl Loops {
    /// All loops, inner ones before those around them.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// The innermost loop around `block`. A block added since the analysis is in none.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.loop_for_block.get(block).copied().flatten()
    }

    /// The loop that `block` is the header of.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&inner| self.header(inner) == block)
    }

    /// Its header. In a reducible loop that is the only way in, and dominates the other blocks.
    #[inline]
    pub fn header(&self, id: Loop) -> Block {
        self.loops[id].header
    }

    /// The loop just around it.
    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent
    }

    /// 1 for an outermost loop, and one more for each loop around it.
    #[inline]
    pub fn depth(&self, id: Loop) -> u32 {
        self.loops[id].depth
    }

    /// Whether it holds no other loop.
    #[inline]
    pub fn is_innermost(&self, id: Loop) -> bool {
        self.loops[id].is_innermost
    }

    /// Whether its header is the only way in.
    #[inline]
    pub fn is_reducible(&self, id: Loop) -> bool {
        self.loops[id].is_reducible
    }

    /// Its blocks, those of inner loops included: the header first, and in a reducible loop each block after its
    /// dominators.
    #[inline]
    pub fn blocks(&self, id: Loop) -> &[Block] {
        let data = &self.loops[id];
        &self.blocks[data.start as usize..][..data.size as usize]
    }

    /// Whether `block` is in it or in one of its inner loops.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        let data = &self.loops[id];
        self.place_for_block.get(block).is_some_and(|place| place.wrapping_sub(data.start) < data.size)
    }

    /// Hands each side entry from within `subtree` to the outermost loop that it is known to enter.
    fn release_side_entries(&mut self, order: &BlockOrder, subtree: &RangeInclusive<u32>) {
        while let Some(SideEntry { source, header }) = self.side_entries.take_from(subtree) {
            let outermost = self.collapsed.find(header);
            let entered = &mut self.loops[self.loop_for_block[outermost].expect("it heads a loop")];
            entered.waiting_entries -= 1;
            entered.due_entries.push(order.preorder[source as usize]);
        }
    }

    /// Makes the loop that `header` heads.
    fn collect(&mut self, function: &Function, order: &BlockOrder, header: Block, subtree: &RangeInclusive<u32>) {
        let is_below = |block: Block| subtree.contains(&order.visits[block].preorder);
        // The walk starts at the sources of the back edges.
        self.pending.extend(function.predecessors(header).iter().filter(|&&block| is_below(block)));

        let id = Loop::new(self.loops.len());
        let mut size = 1;
        let mut is_innermost = true;
        let mut waiting_entries = 0;
        self.loop_for_block[header] = Some(id);
        while let Some(block) = self.pending.pop() {
            // A predecessor outside the subtree cannot be in the loop: its edge is a side entry.
            if !is_below(block) {
                if order.is_reachable(block) {
                    self.side_entries.add(SideEntry { source: order.visits[block].preorder, header }, subtree);
                    waiting_entries += 1;
                }
                continue;
            }
            let member = self.collapsed.find(block);
            if member == header {
                continue;
            }
            self.collapsed.merge_into(member, header);
            function.predecessors(member).iter().for_each(|&predecessor| self.pending.push(predecessor));
            if let Some(inner) = self.loop_for_block[member] {
                // A whole inner loop joins. The walk goes on from its side entries too, as they are ways into it.
                self.loops[inner].parent = Some(id);
                self.pending.extend(std::mem::take(&mut self.loops[inner].due_entries));
                waiting_entries += self.loops[inner].waiting_entries;
                size += self.loops[inner].size;
                is_innermost = false;
            } else {
                self.loop_for_block[member] = Some(id);
                size += 1;
            }
        }
        self.loops.push(LoopData {
            header,
            parent: None,
            depth: 1,
            is_innermost,
            is_reducible: waiting_entries == 0,
            waiting_entries,
            due_entries: Vec::new(),
            start: 0,
            size,
            next_free: 0,
        });
    }

    /// Gives each loop a run of `blocks`. Reverse postorder meets a header before the other blocks of its loop.
    fn arrange(&mut self, order: &BlockOrder) {
        self.blocks.clear();
        for &block in order.blocks() {
            let Some(id) = self.loop_for_block[block] else { continue };
            if self.header(id) == block {
                // An inner loop takes its run from its parent's, and an outermost one from the end of the list.
                let size = self.loops[id].size;
                let start = if let Some(parent) = self.parent(id) {
                    self.loops[id].depth = self.depth(parent) + 1;
                    self.loops[parent].next_free += size;
                    self.loops[parent].next_free - size
                } else {
                    self.blocks.resize(self.blocks.len() + size as usize, block);
                    self.blocks.len() as u32 - size
                };
                self.loops[id].start = start;
                self.loops[id].next_free = start;
            }
            let place = self.loops[id].next_free;
            self.loops[id].next_free += 1;
            self.blocks[place as usize] = block;
            self.place_for_block[block] = place;
        }
    }
}

impl Analysis for Loops {
    const SCOPE: Scope = Scope::ControlFlow;

    fn compute(&mut self, function: &Function, context: &mut Context<'_>) {
        let order = context.analysis::<BlockOrder>(function);
        self.loops.clear();
        if !order.has_loop {
            // A block beyond these tables is in no loop.
            self.loop_for_block.clear();
            self.place_for_block.clear();
            return;
        }
        self.loop_for_block.reset(function.block_count(), None);
        self.place_for_block.reset(function.block_count(), u32::MAX);
        self.collapsed.clear();
        for &block in order.preorder.iter().rev() {
            let visit = &order.visits[block];
            let subtree = visit.preorder..=visit.last_descendant;
            if !self.side_entries.is_empty() {
                self.release_side_entries(&order, &subtree);
            }
            if visit.has_back_edge {
                self.collect(function, &order, block, &subtree);
            }
        }
        self.arrange(&order);
    }
}
