//! Blocks and their order.

use std::sync::Arc;

use bitflags::bitflags;
use smallvec::SmallVec;

use super::Function;
use crate::list::copied;
use crate::{Block, BlockOrder, Inst, Line, Opcode, PReg, Position, SmallList, Symbol};

bitflags! {
    /// Facts about a block.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct BlockFlags: u8 {
        /// Something holds its address, so it is never removed, merged into another or copied.
        const ADDRESS_TAKEN = 1;
        /// The probabilities of its edges come from the source or from a pass that knows better than a guess.
        const WEIGHTED = 2;
    }
}

/// What is known of the loop that a block is the header of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopHints {
    /// The loop is not to be pipelined: the source says so, or it is the work of the pipeliner.
    pub no_pipelining: bool,
    /// The loop is a pipelined kernel, whose order no other scheduler changes.
    pub is_kernel: bool,
    /// The initiation interval that the source asks for.
    pub initiation_interval: Option<u32>,
    /// The loop runs the few iterations that a vectorised loop before it has left over.
    pub is_remainder: bool,
    /// The loop is expected to run at most this many iterations. No code's meaning may depend on that.
    pub max_trips: Option<u32>,
    /// How many iterations of the source one iteration does, if the loop was unrolled or vectorised.
    pub unroll_factor: Option<u32>,
    /// Where the loop starts in the source.
    pub line: Option<Line>,
}

/// What a landing pad handles. A selector value is one more than the place of the caught type in
/// [`Function::exception_types`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LandingPad {
    /// What it takes, in the order in which that is tried.
    pub clauses: Vec<Clause>,
    /// Whether it runs for exceptions that it does not take.
    pub is_cleanup: bool,
}

/// Which exceptions a landing pad takes. Types are places in [`Function::exception_types`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    /// Those of that type.
    Catch(u32),
    /// Those of none of these types. The selector value is negative.
    Filter(Vec<u32>),
}

impl Clause {
    /// The types that it names.
    pub fn types(&self) -> &[u32] {
        match self {
            Self::Catch(caught) => std::slice::from_ref(caught),
            Self::Filter(allowed) => allowed,
        }
    }
}

/// A block's properties beside its instructions and edges.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlockInfo {
    /// How often it runs for each run of the entry block.
    pub frequency: f32,
    /// Facts about it.
    pub flags: BlockFlags,
    /// Its address is a multiple of two to this power.
    pub align_log2: u8,
    /// The module's name for its address.
    pub symbol: Option<Symbol>,
    /// The physical registers, other than reserved ones, that are live on entry. In the entry block these are the
    /// parameters, and in a landing pad what the unwinder sets; elsewhere they come from the predecessors.
    /// Allocation adds nothing here.
    pub live_ins: SmallList<PReg, 8>,
    /// What is known of the loop that it heads.
    pub loop_hints: LoopHints,
    /// Set if the unwinder enters it. The pads of many calls may share their clauses.
    pub landing_pad: Option<Arc<LandingPad>>,
}

#[derive(Debug)]
pub(super) struct BlockData {
    pub(super) first: Option<Inst>,
    pub(super) last: Option<Inst>,
    pub(super) successors: SmallVec<[Block; 4]>,
    pub(super) probabilities: SmallVec<[f32; 4]>,
    /// Sorted, so that their order does not depend on the history of edits.
    pub(super) predecessors: SmallVec<[Block; 4]>,
    pub(super) info: BlockInfo,
}

/// A `SmallVec` would clone its items one by one.
impl Clone for BlockData {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            successors: copied(&self.successors),
            probabilities: copied(&self.probabilities),
            predecessors: copied(&self.predecessors),
            info: self.info.clone(),
            ..*self
        }
    }
}

impl Function {
    /// Adds an empty block at the end of the layout. The first one is the entry, which has no predecessor.
    pub fn add_block(&mut self) -> Block {
        self.control_flow_revision += 1;
        let block = self.blocks.push(BlockData {
            first: None,
            last: None,
            successors: SmallVec::new(),
            probabilities: SmallVec::new(),
            predecessors: SmallVec::new(),
            info: BlockInfo {
                frequency: 1.0,
                flags: BlockFlags::empty(),
                align_log2: 0,
                symbol: None,
                live_ins: SmallList::new(),
                loop_hints: LoopHints::default(),
                landing_pad: None,
            },
        });
        self.layout.push(block);
        block
    }

    /// One more than the greatest index of a block, removed ones included.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The entry block.
    #[inline]
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// The blocks, in the order of the output. That order carries no meaning, as no block falls through.
    #[inline]
    pub fn layout(&self) -> &[Block] {
        &self.layout
    }

    /// Puts the blocks in another order, entry first. A block that is left out must have no edges.
    pub fn set_layout(&mut self, blocks: &[Block]) {
        // The analyses stay current if nothing moves.
        if self.layout == blocks {
            return;
        }
        self.control_flow_revision += 1;
        self.layout.clear();
        self.layout.extend_from_slice(blocks);
    }

    /// The properties of `block`.
    #[inline]
    pub fn block(&self, block: Block) -> &BlockInfo {
        &self.blocks[block].info
    }

    /// The properties of `block`, to change.
    #[inline]
    pub fn block_mut(&mut self, block: Block) -> &mut BlockInfo {
        self.code_revision += 1;
        &mut self.blocks[block].info
    }

    /// Takes back the blocks and the virtual registers that were added since [`Self::block_count`] and
    /// [`Self::vreg_count`] had these values. They are last in the layout, and nothing older refers to them.
    pub fn discard_since(&mut self, block_count: usize, vreg_count: usize) {
        self.control_flow_revision += 1;
        while let Some(block) = self.layout.pop_if(|block| block.index() >= block_count) {
            while let Some(inst) = self.first_inst(block) {
                self.remove(inst);
            }
        }
        self.blocks.truncate(block_count);
        self.vregs.truncate(vreg_count);
    }

    /// Removes the blocks that `order`, which is current, does not reach. One whose address is taken is emptied instead,
    /// and goes last.
    pub fn remove_unreachable(&mut self, order: &BlockOrder) {
        if order.blocks().len() == self.layout.len() {
            return;
        }
        let is_address_taken = |block| self.block(block).flags.contains(BlockFlags::ADDRESS_TAKEN);
        let mut addressed = self.layout.clone();
        addressed.retain(|&block| !order.is_reachable(block) && is_address_taken(block));
        self.remove_blocks(|block| !order.is_reachable(block));
        self.set_layout(&[self.layout(), &addressed].concat());
        for block in addressed {
            self.insert(Position::End(block), Opcode::UNREACHABLE, &[], self.location);
        }
    }

    /// Lays the blocks out as `order`, which is current, lists them, and removes those that it does not reach.
    pub fn lay_out_in_order(&mut self, order: &BlockOrder) {
        self.remove_unreachable(order);
        let addressed = self.layout.iter().copied().filter(|&block| !order.is_reachable(block));
        let layout: Vec<Block> = order.blocks().iter().copied().chain(addressed).collect();
        self.set_layout(&layout);
    }

    /// Removes the blocks for which `is_dead` holds, with their instructions, their edges and the phi inputs that
    /// come from them. No other block may branch to one.
    pub fn remove_blocks(&mut self, is_dead: impl Fn(Block) -> bool) {
        let dead: Vec<Block> = self.layout.extract_if(.., |block| is_dead(*block)).collect();
        for &block in &dead {
            while let Some(inst) = self.first_inst(block) {
                self.remove(inst);
            }
            self.blocks[block].predecessors.clear();
        }
        // Each survivor is repaired once, however many predecessors it lost: one repair walks all its phis.
        for block in self.detach_successors(dead) {
            self.map_phi_predecessors(block, |predecessor| Some(predecessor).filter(|&block| !is_dead(block)));
        }
    }
}
