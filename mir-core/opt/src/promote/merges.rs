//! Finds the blocks in which several values of a piece meet.
//!
//! They are the iterated dominance frontier of the blocks that write it (Cytron and others, 1991). Two cheap tests
//! spare most of the search. A piece that each block writes before it reads needs no merge. And if one block dominates
//! all accesses and starts with a write, the piece is dead outside that block's subtree.
//!
//! A merge becomes a phi only if a load turns out to need it.

use std::ops::Range;

use mir_core::{Block, Dominators, Function, IdMap, VReg};

use super::pieces::Pieces;
use super::survey::{Access, Event, Survey};

/// Frontiers and merges can grow with the square of the code. Past this many steps for each instruction, all slots stay.
const STEPS_PER_INSTRUCTION: usize = 400;

/// What a piece holds at some point.
#[derive(Clone, Copy)]
pub(super) enum Held {
    Nothing,
    Value(VReg),
    Merge(u32),
}

pub(super) struct Merge {
    pub(super) block: Block,
    pub(super) piece: u32,
    /// Its inputs start here in [`Merges::inputs`], one for each predecessor.
    pub(super) first_input: u32,
    /// The result of its phi, once something has read it.
    pub(super) value: Option<VReg>,
    /// The next merge of the same block.
    pub(super) next: Option<u32>,
}

/// A cell of a list of blocks.
#[derive(Clone, Copy)]
struct Link {
    block: Block,
    next: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct Accesses {
    /// The list of the blocks that write the piece, latest first.
    writers: Option<u32>,
    /// The block of the first access, if that is a write and dominates all others.
    home: Option<Block>,
    /// Some block reads it before it writes it.
    crosses_blocks: bool,
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    frontier: Option<u32>,
    first_merge: Option<u32>,
}

#[derive(Default)]
pub(super) struct Merges {
    pub(super) all: Vec<Merge>,
    pub(super) inputs: Vec<Held>,
    /// What each piece holds where the rewriter is.
    pub(super) held: Vec<Held>,
    accesses: Vec<Accesses>,
    links: Vec<Link>,
    blocks: IdMap<Block, BlockState>,
    pending: Vec<Block>,
    steps_left: usize,
}

impl Merges {
    /// Returns false if the budget ran out.
    pub(super) fn place(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        survey: &Survey,
        pieces: &Pieces,
    ) -> bool {
        if pieces.is_empty() {
            return true;
        }
        self.all.clear();
        self.inputs.clear();
        self.links.clear();
        self.held.clear();
        self.held.resize(pieces.count(), Held::Nothing);
        self.accesses.clear();
        self.accesses.resize(pieces.count(), Accesses::default());
        self.blocks.reset(function.block_count(), BlockState::default());
        self.steps_left = STEPS_PER_INSTRUCTION * function.inst_count();

        for &Event { inst, access } in &survey.events {
            let of = |span| survey.promoted(span).map_or(0..0, |span| pieces.of_span(span));
            let (read, written) = match access {
                Access::Load(span) => (of(Some(span)), 0..0),
                Access::Store(span) | Access::Fill(span) => (0..0, of(Some(span))),
                Access::Copy { to, from } => (of(from), of(to)),
                Access::Starts(slot) if !survey.usage[slot].is_pinned => (0..0, pieces.of_slot(slot)),
                Access::Starts(_) | Access::Ends(_) => continue,
            };
            self.note(dominators, function.block_of(inst), read, written);
        }
        if !self.accesses.iter().any(|accesses| accesses.crosses_blocks) {
            return true;
        }
        self.find_frontiers(function, dominators).is_some()
            && (0..pieces.count()).all(|piece| self.place_for(function, dominators, piece).is_some())
    }

    #[inline]
    pub(super) fn first_of(&self, block: Block) -> Option<u32> {
        self.blocks[block].first_merge
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps)?;
        Some(())
    }

    fn starts_with(&self, list: Option<u32>, block: Block) -> bool {
        list.is_some_and(|first| self.links[first as usize].block == block)
    }

    fn prepend(&mut self, list: Option<u32>, block: Block) -> Option<u32> {
        self.links.push(Link { block, next: list });
        Some(self.links.len() as u32 - 1)
    }

    #[inline]
    fn note(&mut self, dominators: &Dominators, block: Block, read: Range<usize>, written: Range<usize>) {
        for piece in read {
            let Accesses { writers, home, .. } = self.accesses[piece];
            if !self.starts_with(writers, block) {
                let home = home.filter(|&home| dominators.dominates(home, block));
                self.accesses[piece] = Accesses { writers, home, crosses_blocks: true };
            }
        }
        for piece in written {
            let Accesses { writers, home, crosses_blocks } = self.accesses[piece];
            if !self.starts_with(writers, block) {
                let is_first = writers.is_none() && !crosses_blocks;
                let home = if is_first { Some(block) } else { home.filter(|&home| dominators.dominates(home, block)) };
                self.accesses[piece] = Accesses { writers: self.prepend(writers, block), home, crosses_blocks };
            }
        }
    }

    /// A join is in the frontier of each block from its predecessors up to, but without, its immediate dominator.
    fn find_frontiers(&mut self, function: &Function, dominators: &Dominators) -> Option<()> {
        for &join in dominators.preorder().iter().filter(|&&block| function.predecessors(block).len() > 1) {
            let top = dominators.parent(join);
            for &predecessor in function.predecessors(join) {
                let mut above = Some(predecessor);
                while let Some(block) = above.filter(|_| above != top)
                    && !self.starts_with(self.blocks[block].frontier, join)
                {
                    self.spend(1)?;
                    self.blocks[block].frontier = self.prepend(self.blocks[block].frontier, join);
                    above = dominators.parent(block);
                }
            }
        }
        Some(())
    }

    fn place_for(&mut self, function: &Function, dominators: &Dominators, piece: usize) -> Option<()> {
        let Accesses { mut writers, home, crosses_blocks } = self.accesses[piece];
        if !crosses_blocks {
            return Some(());
        }
        self.pending.clear();
        while let Some(Link { block, next }) = writers.map(|link| self.links[link as usize]) {
            self.pending.extend(Some(block).filter(|_| home != Some(block)));
            writers = next;
        }
        while let Some(writer) = self.pending.pop() {
            let mut frontier = self.blocks[writer].frontier;
            while let Some(Link { block, next }) = frontier.map(|link| self.links[link as usize]) {
                self.spend(1)?;
                frontier = next;
                let first_merge = self.first_of(block);
                let has_merge = first_merge.is_some_and(|first| self.all[first as usize].piece as usize == piece);
                let is_dead = home.is_some_and(|home| home == block || !dominators.dominates(home, block));
                if has_merge || is_dead {
                    continue;
                }
                let (first_input, count) = (self.inputs.len(), function.predecessors(block).len());
                self.spend(count)?;
                self.inputs.resize(first_input + count, Held::Nothing);
                self.blocks[block].first_merge = Some(self.all.len() as u32);
                let (piece, first_input) = (piece as u32, first_input as u32);
                self.all.push(Merge { block, piece, first_input, value: None, next: first_merge });
                self.pending.push(block);
            }
        }
        Some(())
    }
}
