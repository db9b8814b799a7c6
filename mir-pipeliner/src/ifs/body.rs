//! The blocks of a loop with an `if`, and which of them may run when the source would not run them.

use mir_core::{
    Block, BlockFlags, BlockOrder, FloatKind, Function, Inst, MemoryFlags, Opcode, OpcodeFlags, OpcodeGroup, Type,
};
use smallvec::SmallVec;

/// A set of the body's blocks, with a bit for each place.
type Places = u32;

const MAX_BLOCKS: usize = Places::BITS as usize;
/// With its selects, a longer loop would be too long for the pipeliner.
const MAX_INSTRUCTIONS: usize = 192;
/// The size and the alignment of the scratch slot, and so the most that a conditional access may have.
pub(super) const SCRATCH_BYTES: u32 = 16;

/// An innermost loop with one back edge, whose branches can all become selects or exits. Blocks go by their places.
pub(super) struct Body {
    /// Each block comes before its successors, so the header is the first and the latch is the last.
    pub(super) blocks: Vec<Block>,
    dominators: Vec<Places>,
    /// The blocks that an iteration must reach from each, unless it leaves the loop.
    post_dominators: Vec<Places>,
}

impl Body {
    /// The body of the loop of `blocks`, if it has an `if` and can be converted.
    pub(super) fn new(function: &Function, order: &BlockOrder, blocks: &[Block]) -> Option<Self> {
        let forks =
            |&block: &Block| matches!(function.successors(block), [a, b] if blocks.contains(a) && blocks.contains(b));
        if !(3..=MAX_BLOCKS).contains(&blocks.len()) || !blocks.iter().any(forks) {
            return None;
        }
        let mut count = 0;
        for &block in blocks {
            for inst in function.insts(block) {
                count += 1;
                if count > MAX_INSTRUCTIONS || !is_plain(function, inst) {
                    return None;
                }
            }
        }
        let mut body = Self { blocks: blocks.to_vec(), dominators: Vec::new(), post_dominators: Vec::new() };
        body.blocks.sort_by_key(|&block| order.rank(block));
        let latches = function.predecessors(body.header()).iter().filter(|block| blocks.contains(block));
        let is_fixed = |&block: &Block| function.block(block).flags.contains(BlockFlags::ADDRESS_TAKEN);
        // A block that nothing reaches may lead into the middle.
        let is_entered = |&block: &Block| function.predecessors(block).iter().any(|before| !blocks.contains(before));
        if latches.count() != 1 || blocks.iter().any(is_fixed) || body.blocks[1..].iter().any(is_entered) {
            return None;
        }
        body.find_dominators(function);
        let mut arms = (0..blocks.len()).filter(|&place| body.is_conditional(place));
        arms.all(|place| function.insts(body.blocks[place]).all(|inst| can_run_idly(function, inst))).then_some(body)
    }

    fn find_dominators(&mut self, function: &Function) {
        let count = self.blocks.len();
        let common = |sets: &[Places], places: &[usize]| places.iter().map(|&at| sets[at]).reduce(|a, b| a & b);
        for place in 0..count {
            let above = common(&self.dominators, &self.predecessors(function, place));
            self.dominators.push(above.unwrap_or(0) | 1 << place);
        }
        self.post_dominators = vec![0; count];
        for place in (0..count).rev() {
            let below = common(&self.post_dominators, &self.successors(function, place));
            self.post_dominators[place] = below.unwrap_or(0) | 1 << place;
        }
    }

    pub(super) fn header(&self) -> Block {
        self.blocks[0]
    }

    pub(super) fn place_of(&self, block: Block) -> Option<usize> {
        self.blocks.iter().position(|&own| own == block)
    }

    /// The blocks that lead to a block within one iteration.
    pub(super) fn predecessors(&self, function: &Function, place: usize) -> SmallVec<[usize; 2]> {
        let places = function.predecessors(self.blocks[place]).iter().filter_map(|&block| self.place_of(block));
        places.filter(|&before| before < place).collect()
    }

    /// The blocks that a block leads to within one iteration.
    pub(super) fn successors(&self, function: &Function, place: usize) -> SmallVec<[usize; 2]> {
        let places = function.successors(self.blocks[place]).iter().filter_map(|&block| self.place_of(block));
        places.filter(|&after| after > place).collect()
    }

    /// The block outside the loop that a block may leave to.
    pub(super) fn exit(&self, function: &Function, place: usize) -> Option<Block> {
        function.successors(self.blocks[place]).iter().copied().find(|block| !self.blocks.contains(block))
    }

    /// The nearest other block that dominates a block, which is not the header.
    pub(super) fn dominator(&self, place: usize) -> usize {
        (self.dominators[place] & !(1 << place)).ilog2() as usize
    }

    /// Whether an iteration that runs `earlier` also runs `place`, unless it leaves the loop.
    pub(super) fn follows(&self, place: usize, earlier: usize) -> bool {
        self.post_dominators[earlier] & 1 << place != 0
    }

    /// Whether an iteration can go round a block.
    pub(super) fn is_conditional(&self, place: usize) -> bool {
        !self.follows(place, 0)
    }
}

/// Whether values of `ty` fit one register, so that their arithmetic is no call.
fn is_plain_type(ty: Type) -> bool {
    let is_native = matches!(ty.element().float_kind(), None | Some(FloatKind::Single | FloatKind::Double));
    is_native && ty.element_bits() <= 64 && ty.bytes() <= SCRATCH_BYTES
}

/// Whether `inst` may stand in a pipelined loop, as far as generic code shows.
fn is_plain(function: &Function, inst: Inst) -> bool {
    let opcode = function.opcode(inst);
    let is_operation = opcode.is_operation() && opcode.group() != OpcodeGroup::Atomic && opcode != Opcode::G_FREM;
    // From here on, an instruction with a memory operand is taken to have an address.
    let has_stray_memory = function.memory(inst).is_some() && !matches!(opcode, Opcode::G_LOAD | Opcode::G_STORE);
    (is_operation || matches!(opcode, Opcode::PHI | Opcode::COPY | Opcode::JUMP | Opcode::G_BRANCH))
        && !has_stray_memory
        && function.results(inst).chain(function.inputs(inst)).all(|value| is_plain_type(function.ty(value)))
}

/// Whether `inst` can be made to do nothing that shows, in an iteration that would not have run it.
fn can_run_idly(function: &Function, inst: Inst) -> bool {
    match function.memory(inst) {
        Some(memory) => !memory.is_ordered() && memory.size <= SCRATCH_BYTES,
        None => !function.effects(inst).contains(OpcodeFlags::MAY_TRAP),
    }
}

/// Whether `inst` needs a selected address if it stands in an arm.
pub(super) fn needs_scratch(function: &Function, inst: Inst) -> bool {
    let is_harmless =
        |flags: MemoryFlags| function.opcode(inst) == Opcode::G_LOAD && flags.contains(MemoryFlags::DEREFERENCEABLE);
    function.memory(inst).is_some_and(|memory| !is_harmless(memory.flags))
}
