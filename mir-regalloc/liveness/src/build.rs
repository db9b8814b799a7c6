//! Computes one range from the instructions that read and write its register.
//!
//! A walk up from each use finds the blocks that the register is live into, so the work is in the size of the range.
//! If several values leave their blocks, each block that they may meet in gets a merged value, and those that merge
//! only one are removed again.

use std::ops::Range;

use mir_core::{DisjointSets, Function, Id, IdMap, Inst};

use crate::upward::Upward;
use crate::{Definition, Point, Segment, SlotIndexes, Value};

/// What one instruction does to the register or lane.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) inst: Inst,
    /// Its early point if it clobbers the register early, or else its register point.
    pub(crate) point: Point,
    pub(crate) reads: bool,
    pub(crate) writes: bool,
}

/// A stretch within one block. It has no value yet if it starts with the block.
#[derive(Clone, Copy)]
struct Piece {
    rank: u32,
    start: Point,
    end: Point,
    value: Option<Value>,
}

/// What is known of a block, if the stamp is that of the range being built.
#[derive(Clone, Copy, Default)]
struct BlockState {
    has_entering: u32,
    /// Its last definition, as a node.
    leaving: u32,
    /// The node that is live into it.
    entering: u32,
}

/// A value in the making: a definition, or a merge that may turn out to be another node.
#[derive(Clone, Copy)]
struct Node {
    value: Option<Value>,
    rank: u32,
}

/// How often the merges are searched for needless ones. One that stays only costs precision.
const PRUNING_ROUNDS: usize = 12;

#[derive(Clone, Default)]
pub(crate) struct Builder {
    upward: Upward,
    blocks: Vec<BlockState>,
    pieces: Vec<Piece>,
    nodes: Vec<Node>,
    /// Each needless merge is in the set of the node that it stands for.
    equal_nodes: DisjointSets,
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
    pub(crate) fn build(&mut self, accesses: &[Access], indexes: &SlotIndexes, values: &mut IdMap<Value, Definition>) {
        self.upward.stamp += 1;
        self.pieces.clear();
        self.nodes.clear();
        self.segments.clear();
        self.cut_pieces(accesses, indexes, values);
        if !self.upward.has_reads() {
            let segment = |piece: &Piece| Some(Segment { start: piece.start, end: piece.end, value: piece.value? });
            return self.segments.extend(self.pieces.iter().filter_map(segment));
        }
        let reaches_entry = self.upward.walk();
        let mut escaping = self.nodes.iter().filter(|node| self.upward.is_live_out(node.rank));
        let only = escaping.next().and_then(|node| node.value).filter(|_| !reaches_entry && escaping.next().is_none());
        if only.is_none() {
            self.place_merges();
            self.prune_merges();
        }
        self.emit(only, indexes, values);
    }

    fn cut_pieces(&mut self, accesses: &[Access], indexes: &SlotIndexes, values: &mut IdMap<Value, Definition>) {
        for access in accesses {
            let rank = indexes.rank_at(access.point);
            if access.reads {
                match self.pieces.last_mut() {
                    Some(piece) if piece.rank == rank => piece.end = access.point,
                    _ => {
                        let start = indexes.start_of_rank(rank);
                        self.pieces.push(Piece { rank, start, end: access.point, value: None });
                        self.upward.note_read(rank);
                    }
                }
            }
            if access.writes {
                let value = Some(values.push(Definition { point: access.point, inst: Some(access.inst) }));
                self.pieces.push(Piece { rank, start: access.point, end: access.point.dead(), value });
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
            (block.has_entering == self.upward.stamp).then_some(block.entering)
        }
    }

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
            (block.has_entering, block.entering) = (self.upward.stamp, entering);
        }
    }

    /// Replaces each merge of one node, beside itself, by that node.
    fn prune_merges(&mut self) {
        let mut merges = std::mem::take(&mut self.merges);
        for _ in 0..PRUNING_ROUNDS {
            // Inner loops must go before outer ones, and a join after the loops that lead to it.
            merges.reverse();
            let count = merges.len();
            merges.retain(|&merge| {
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

    /// Joins the pieces and the blocks that the register is live into.
    fn emit(&mut self, only: Option<Value>, indexes: &SlotIndexes, values: &mut IdMap<Value, Definition>) {
        let mut next = 0;
        for index in 0..self.upward.live_in.len() {
            let Range { start: mut rank, end: run_end } = self.upward.live_in[index];
            while rank < run_end {
                while self.pieces.get(next).is_some_and(|piece| piece.rank < rank) {
                    self.emit_piece(self.pieces[next], next + 1, indexes);
                    next += 1;
                }
                let value = only.unwrap_or_else(|| self.entering_value(rank, indexes, values));
                let start = indexes.start_of_rank(rank);
                match self.pieces.get(next) {
                    Some(&piece) if piece.rank == rank => {
                        (rank, next) = (rank + 1, next + 1);
                        self.emit_piece(Piece { start, value: Some(value), ..piece }, next, indexes);
                    }
                    // The register only passes through. With one value, so it does up to the next piece.
                    piece => {
                        let far = piece.map_or(run_end, |piece| piece.rank.min(run_end));
                        rank = if only.is_some() { far } else { rank + 1 };
                        self.append(Segment { start, end: indexes.start_of_rank(rank), value });
                    }
                }
            }
        }
        for index in next..self.pieces.len() {
            self.emit_piece(self.pieces[index], index + 1, indexes);
        }
    }

    #[inline(always)]
    fn entering_value(&mut self, rank: u32, indexes: &SlotIndexes, values: &mut IdMap<Value, Definition>) -> Value {
        let node = self.equal_nodes.find(self.blocks[rank as usize].entering);
        let Node { value, rank, .. } = &mut self.nodes[node as usize];
        *value.get_or_insert_with(|| values.push(Definition { point: indexes.start_of_rank(*rank), inst: None }))
    }

    #[inline(always)]
    fn emit_piece(&mut self, piece: Piece, next: usize, indexes: &SlotIndexes) {
        let is_last = self.pieces.get(next).is_none_or(|next| next.rank != piece.rank);
        let is_live_out = is_last && self.upward.is_live_out(piece.rank);
        let end = if is_live_out { indexes.start_of_rank(piece.rank + 1) } else { piece.end };
        self.append(Segment { start: piece.start, end, value: piece.value.unwrap_or(Value::new(0)) });
    }

    #[inline(always)]
    fn append(&mut self, segment: Segment) {
        match self.segments.last_mut() {
            Some(last) if last.end == segment.start && last.value == segment.value => last.end = segment.end,
            _ => self.segments.push(segment),
        }
    }
}
