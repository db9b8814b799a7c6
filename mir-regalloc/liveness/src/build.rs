//! Computes one range from the instructions that read and write its register.
//!
//! A walk up from each use finds the blocks that the register is live into, so the work is in the size of the range.
//! If several values leave their blocks, each block that they may meet in gets a merged value, and those that merge
//! only one are removed again.

use mir_core::{Function, Id, IdMap, Inst};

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

/// What is known of a block, if the stamps are those of the range being built.
#[derive(Clone, Copy, Default)]
struct BlockState {
    live_out: u32,
    writes: u32,
    has_entering: u32,
    /// Its last definition, as a node.
    leaving: u32,
    /// The node that is live into it.
    entering: u32,
}

/// A value in the making: a definition, or a merge that may turn out to be another node.
#[derive(Clone, Copy)]
struct Node {
    same_as: u32,
    value: Option<Value>,
    rank: u32,
}

/// How often the merges are searched for needless ones. One that stays only costs precision.
const PRUNING_ROUNDS: usize = 12;

#[derive(Clone, Default)]
pub(crate) struct Builder {
    /// The predecessors of the block of rank `r` run from `predecessor_starts[r]` to the next start.
    predecessor_starts: Vec<u32>,
    predecessors: Vec<u32>,
    blocks: Vec<BlockState>,
    stamp: u32,
    /// A bit for each rank; all clear between ranges.
    live_in_words: Vec<u64>,
    live_in: Vec<u32>,
    pieces: Vec<Piece>,
    nodes: Vec<Node>,
    merges: Vec<u32>,
    pub(crate) segments: Vec<Segment>,
}

impl Builder {
    pub(crate) fn start_function(&mut self, function: &Function, indexes: &SlotIndexes) {
        self.predecessor_starts.clear();
        self.predecessors.clear();
        self.predecessor_starts.push(0);
        for &block in function.layout() {
            self.predecessors.extend(function.predecessors(block).iter().map(|&block| indexes.rank(block)));
            self.predecessor_starts.push(self.predecessors.len() as u32);
        }
        self.stamp = 0;
        self.blocks.clear();
        self.blocks.resize(function.layout().len(), BlockState::default());
        self.live_in_words.clear();
        self.live_in_words.resize(function.layout().len().div_ceil(64), 0);
    }

    /// Leaves in `self.segments` the range of a register with these ascending `accesses`.
    pub(crate) fn build(&mut self, accesses: &[Access], indexes: &SlotIndexes, values: &mut IdMap<Value, Definition>) {
        self.stamp += 1;
        self.pieces.clear();
        self.live_in.clear();
        self.nodes.clear();
        self.segments.clear();
        self.cut_pieces(accesses, indexes, values);
        if self.live_in.is_empty() {
            let segment = |piece: &Piece| Some(Segment { start: piece.start, end: piece.end, value: piece.value? });
            return self.segments.extend(self.pieces.iter().filter_map(segment));
        }
        let reaches_entry = self.walk_up();
        let mut escaping = self.nodes.iter().filter(|node| self.blocks[node.rank as usize].live_out == self.stamp);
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
                        self.live_in.push(rank);
                    }
                }
            }
            if access.writes {
                let value = Some(values.push(Definition { point: access.point, inst: Some(access.inst) }));
                self.pieces.push(Piece { rank, start: access.point, end: access.point.dead(), value });
                let block = &mut self.blocks[rank as usize];
                if block.writes == self.stamp {
                    self.nodes[block.leaving as usize].value = value;
                } else {
                    (block.writes, block.leaving) = (self.stamp, self.nodes.len() as u32);
                    self.nodes.push(Node { same_as: block.leaving, value, rank });
                }
            }
        }
    }

    #[inline]
    fn predecessor_places(&self, rank: u32) -> std::ops::Range<usize> {
        self.predecessor_starts[rank as usize] as usize..self.predecessor_starts[rank as usize + 1] as usize
    }

    /// Completes `self.live_in`, ascending, and tells whether one of those blocks has no predecessor.
    fn walk_up(&mut self) -> bool {
        let (mut lowest, mut highest, mut reaches_entry) = (u32::MAX, 0, false);
        self.live_in.iter().for_each(|&rank| self.live_in_words[rank as usize / 64] |= 1 << (rank % 64));
        while let Some(rank) = self.live_in.pop() {
            (lowest, highest) = (lowest.min(rank), highest.max(rank));
            let places = self.predecessor_places(rank);
            reaches_entry |= places.is_empty();
            for &predecessor in &self.predecessors[places] {
                let block = &mut self.blocks[predecessor as usize];
                let (word, bit) = (&mut self.live_in_words[predecessor as usize / 64], 1 << (predecessor % 64));
                block.live_out = self.stamp;
                if block.writes != self.stamp && *word & bit == 0 {
                    *word |= bit;
                    self.live_in.push(predecessor);
                }
            }
        }
        for index in lowest / 64..=highest / 64 {
            let mut word = std::mem::take(&mut self.live_in_words[index as usize]);
            while word != 0 {
                self.live_in.push(index * 64 + word.trailing_zeros());
                word &= word - 1;
            }
        }
        reaches_entry
    }

    /// The node that is live out of a block, if it is known yet.
    #[inline]
    fn leaving(&self, rank: u32) -> Option<u32> {
        let block = &self.blocks[rank as usize];
        if block.writes == self.stamp {
            Some(block.leaving)
        } else {
            (block.has_entering == self.stamp).then_some(block.entering)
        }
    }

    fn place_merges(&mut self) {
        self.merges.clear();
        for &rank in &self.live_in {
            let common = match self.predecessors[self.predecessor_places(rank)] {
                [] => None,
                [first, ref others @ ..] => {
                    self.leaving(first).filter(|&node| others.iter().all(|&other| self.leaving(other) == Some(node)))
                }
            };
            let entering = common.unwrap_or_else(|| {
                let node = self.nodes.len() as u32;
                self.nodes.push(Node { same_as: node, value: None, rank });
                self.merges.push(node);
                node
            });
            let block = &mut self.blocks[rank as usize];
            (block.has_entering, block.entering) = (self.stamp, entering);
        }
    }

    #[inline]
    fn find(&mut self, mut node: u32) -> u32 {
        loop {
            let next = self.nodes[node as usize].same_as;
            if next == node {
                return node;
            }
            self.nodes[node as usize].same_as = self.nodes[next as usize].same_as;
            node = next;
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
                for place in self.predecessor_places(self.nodes[merge as usize].rank) {
                    let input = self.leaving(self.predecessors[place]).expect("it is live out of each predecessor");
                    match self.find(input) {
                        input if input == merge || input == only => {}
                        input if only == merge => only = input,
                        _ => return true,
                    }
                }
                self.nodes[merge as usize].same_as = only;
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
        let (mut index, mut next) = (0, 0);
        while let Some(&rank) = self.live_in.get(index) {
            index += 1;
            while self.pieces.get(next).is_some_and(|piece| piece.rank < rank) {
                self.emit_piece(self.pieces[next], next + 1, indexes);
                next += 1;
            }
            let value = only.unwrap_or_else(|| self.entering_value(rank, indexes, values));
            let start = indexes.start_of_rank(rank);
            if let Some(&Piece { end, .. }) = self.pieces.get(next).filter(|piece| piece.rank == rank) {
                next += 1;
                self.emit_piece(Piece { rank, start, end, value: Some(value) }, next, indexes);
                continue;
            }
            // The register only passes through. With one value, so it does through the blocks that follow at once.
            let limit = if only.is_some() { self.pieces.get(next).map_or(u32::MAX, |piece| piece.rank) } else { 0 };
            let mut end = rank + 1;
            while end < limit && self.live_in.get(index) == Some(&end) {
                (index, end) = (index + 1, end + 1);
            }
            self.append(Segment { start, end: indexes.start_of_rank(end), value });
        }
        for index in next..self.pieces.len() {
            self.emit_piece(self.pieces[index], index + 1, indexes);
        }
    }

    #[inline(always)]
    fn entering_value(&mut self, rank: u32, indexes: &SlotIndexes, values: &mut IdMap<Value, Definition>) -> Value {
        let node = self.find(self.blocks[rank as usize].entering);
        let Node { value, rank, .. } = &mut self.nodes[node as usize];
        *value.get_or_insert_with(|| values.push(Definition { point: indexes.start_of_rank(*rank), inst: None }))
    }

    #[inline(always)]
    fn emit_piece(&mut self, piece: Piece, next: usize, indexes: &SlotIndexes) {
        let is_last = self.pieces.get(next).is_none_or(|next| next.rank != piece.rank);
        let is_live_out = is_last && self.blocks[piece.rank as usize].live_out == self.stamp;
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
