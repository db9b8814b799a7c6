//! Computes one live range, with its value numbers, from the instructions that read and write its register.
//!
//! 1. The reads and writes are cut into *local segments*, each within one block.
//! 2. A walk up from each read that no write precedes in its block finds the blocks that the register is live into
//!    (see `upward`). The work is in the size of the range.
//! 3. If only one value leaves a block, it is the value in all of those. Otherwise this is SSA construction: a block
//!    gets a *merge*, a value of its own, unless all its predecessors are already known to bring the same one. A merge
//!    whose inputs turn out to be one value, beside itself, is then replaced by that value.
//!
//! ```text
//! A:  x = ..      v0
//! B:  loop        merges v0 and what comes round from B, which is that merge itself: so it is v0
//! C:  x = ..      v1, on one of two paths from B to D
//! D:  use x       merges v0 and v1: a new value, v2
//! ```

use std::ops::Range;

use mir_core::{DisjointSets, Function, Id, IdMap, Inst};

use crate::upward::Upward;
use crate::{Definition, Segment, SlotIndex, SlotIndexes, ValueNumber};

/// What one instruction does to the register or lane.
#[derive(Clone, Copy)]
pub(crate) struct ReadOrWrite {
    pub(crate) inst: Inst,
    /// Its early point if it clobbers the register early, or else its register point.
    pub(crate) point: SlotIndex,
    pub(crate) reads: bool,
    pub(crate) writes: bool,
}

/// A stretch within one block. It has no value yet if it starts with the block.
#[derive(Clone, Copy)]
struct LocalSegment {
    rank: u32,
    start: SlotIndex,
    end: SlotIndex,
    value: Option<ValueNumber>,
}

/// What is known of a block.
#[derive(Clone, Copy, Default)]
struct BlockState {
    /// Equals the stamp of the range being built once `entering` is set.
    entering_stamp: u32,
    /// Its last definition, as a node.
    leaving: u32,
    /// The node that is live into it.
    entering: u32,
}

/// A value in the making: a definition, or a merge that may turn out to be another node.
#[derive(Clone, Copy)]
struct Node {
    /// A merge gets its number only when it is known to stay.
    value: Option<ValueNumber>,
    /// The block that it is made in.
    rank: u32,
}

/// How often the merges are searched for needless ones. One that stays only costs precision.
const MAX_PRUNING_ROUNDS: usize = 12;

#[derive(Clone, Default)]
pub(crate) struct Builder {
    upward: Upward,
    blocks: Vec<BlockState>,
    locals: Vec<LocalSegment>,
    nodes: Vec<Node>,
    /// Each needless merge is in the set of the node that it stands for.
    equal_nodes: DisjointSets,
    /// The nodes that are merges, and have not been found needless.
    merges: Vec<u32>,
    pub(crate) segments: Vec<Segment>,
}

impl Builder {
    pub(crate) fn start_function(&mut self, function: &Function, indexes: &SlotIndexes) {
        self.upward.start_function(function, indexes);
        self.blocks.clear();
        self.blocks.resize(function.layout().len(), BlockState::default());
    }

    /// Leaves in `self.segments` the range of a register with these ascending `accesses`.
    pub(crate) fn build(
        &mut self,
        accesses: &[ReadOrWrite],
        indexes: &SlotIndexes,
        values: &mut IdMap<ValueNumber, Definition>,
    ) {
        self.upward.stamp += 1;
        self.locals.clear();
        self.nodes.clear();
        self.segments.clear();
        self.cut_local_segments(accesses, indexes, values);
        // No block reads a value from another, so the local segments are the whole range.
        if !self.upward.has_reads() {
            let segment =
                |local: &LocalSegment| Some(Segment { start: local.start, end: local.end, value: local.value? });
            return self.segments.extend(self.locals.iter().filter_map(segment));
        }
        let reaches_entry = self.upward.walk();
        // Most registers have one value that leaves its block, and so need no merge.
        let mut escaping = self.nodes.iter().filter(|node| self.upward.is_live_out(node.rank));
        let only = escaping.next().and_then(|node| node.value).filter(|_| !reaches_entry && escaping.next().is_none());
        if only.is_none() {
            self.place_merges();
            self.prune_merges();
        }
        self.emit(only, indexes, values);
    }

    /// Makes the local segments, and a node for the last definition in each block.
    fn cut_local_segments(
        &mut self,
        accesses: &[ReadOrWrite],
        indexes: &SlotIndexes,
        values: &mut IdMap<ValueNumber, Definition>,
    ) {
        for access in accesses {
            let rank = indexes.rank_at(access.point);
            if access.reads {
                match self.locals.last_mut() {
                    Some(local) if local.rank == rank => local.end = access.point,
                    _ => {
                        let start = indexes.start_of_rank(rank);
                        self.locals.push(LocalSegment { rank, start, end: access.point, value: None });
                        self.upward.note_read(rank);
                    }
                }
            }
            if access.writes {
                let value = Some(values.push(Definition { point: access.point, inst: Some(access.inst) }));
                self.locals.push(LocalSegment { rank, start: access.point, end: access.point.dead(), value });
                let block = &mut self.blocks[rank as usize];
                if self.upward.writes(rank) {
                    self.nodes[block.leaving as usize].value = value;
                } else {
                    self.upward.note_write(rank);
                    block.leaving = self.nodes.len() as u32;
                    self.nodes.push(Node { value, rank });
                }
            }
        }
    }

    /// The node that is live out of a block, if it is known yet.
    #[inline]
    fn leaving(&self, rank: u32) -> Option<u32> {
        let block = &self.blocks[rank as usize];
        if self.upward.writes(rank) {
            Some(block.leaving)
        } else {
            (block.entering_stamp == self.upward.stamp).then_some(block.entering)
        }
    }

    /// Gives each block that the register is live into a node, in layout order.
    fn place_merges(&mut self) {
        self.merges.clear();
        self.equal_nodes.clear();
        for rank in self.upward.live_in.iter().cloned().flatten() {
            let common = match *self.upward.predecessors(rank) {
                [] => None,
                [first, ref others @ ..] => {
                    self.leaving(first).filter(|&node| others.iter().all(|&other| self.leaving(other) == Some(node)))
                }
            };
            let entering = common.unwrap_or_else(|| {
                let node = self.nodes.len() as u32;
                self.nodes.push(Node { value: None, rank });
                self.merges.push(node);
                node
            });
            let block = &mut self.blocks[rank as usize];
            (block.entering_stamp, block.entering) = (self.upward.stamp, entering);
        }
    }

    /// Replaces each merge of one node, beside itself, by that node.
    fn prune_merges(&mut self) {
        let mut merges = std::mem::take(&mut self.merges);
        for _ in 0..MAX_PRUNING_ROUNDS {
            // Inner loops must go before outer ones, and a join after the loops that lead to it.
            merges.reverse();
            let count = merges.len();
            merges.retain(|&merge| {
                // The one input that is not the merge itself, once one has been seen.
                let mut only = merge;
                let rank = self.nodes[merge as usize].rank;
                for place in 0..self.upward.predecessors(rank).len() {
                    let input = self.leaving(self.upward.predecessors(rank)[place]);
                    match self.equal_nodes.find(input.expect("it is live out of each predecessor")) {
                        input if input == merge || input == only => {}
                        input if only == merge => only = input,
                        _ => return true,
                    }
                }
                self.equal_nodes.merge_into(merge, only);
                false
            });
            if merges.len() == count {
                break;
            }
        }
        self.merges = merges;
    }

    /// Puts the local segments and the blocks that the register is live into together, in order. `only` is the value in
    /// all those blocks, if there is just one.
    fn emit(&mut self, only: Option<ValueNumber>, indexes: &SlotIndexes, values: &mut IdMap<ValueNumber, Definition>) {
        let mut next = 0;
        for index in 0..self.upward.live_in.len() {
            let Range { start: mut rank, end: run_end } = self.upward.live_in[index];
            while rank < run_end {
                while self.locals.get(next).is_some_and(|local| local.rank < rank) {
                    self.emit_local(self.locals[next], next + 1, indexes);
                    next += 1;
                }
                let value = only.unwrap_or_else(|| self.entering_value(rank, indexes, values));
                let start = indexes.start_of_rank(rank);
                match self.locals.get(next) {
                    Some(&local) if local.rank == rank => {
                        (rank, next) = (rank + 1, next + 1);
                        self.emit_local(LocalSegment { start, value: Some(value), ..local }, next, indexes);
                    }
                    // The register only passes through. With one value, so it does up to the next local segment.
                    local => {
                        let far = local.map_or(run_end, |local| local.rank.min(run_end));
                        rank = if only.is_some() { far } else { rank + 1 };
                        self.append(Segment { start, end: indexes.start_of_rank(rank), value });
                    }
                }
            }
        }
        for index in next..self.locals.len() {
            self.emit_local(self.locals[index], index + 1, indexes);
        }
    }

    /// The value that is live into a block.
    #[inline(always)]
    fn entering_value(
        &mut self,
        rank: u32,
        indexes: &SlotIndexes,
        values: &mut IdMap<ValueNumber, Definition>,
    ) -> ValueNumber {
        let node = self.equal_nodes.find(self.blocks[rank as usize].entering);
        let Node { value, rank, .. } = &mut self.nodes[node as usize];
        *value.get_or_insert_with(|| values.push(Definition { point: indexes.start_of_rank(*rank), inst: None }))
    }

    /// Appends a local segment, extended to the end of its block if it is live out. `next` is the index of the one
    /// after it.
    #[inline(always)]
    fn emit_local(&mut self, local: LocalSegment, next: usize, indexes: &SlotIndexes) {
        let is_last = self.locals.get(next).is_none_or(|next| next.rank != local.rank);
        let is_live_out = is_last && self.upward.is_live_out(local.rank);
        let end = if is_live_out { indexes.start_of_rank(local.rank + 1) } else { local.end };
        self.append(Segment { start: local.start, end, value: local.value.unwrap_or(ValueNumber::new(0)) });
    }

    #[inline(always)]
    fn append(&mut self, segment: Segment) {
        match self.segments.last_mut() {
            Some(last) if last.end == segment.start && last.value == segment.value => last.end = segment.end,
            _ => self.segments.push(segment),
        }
    }
}
