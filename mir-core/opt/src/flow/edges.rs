//! Reading and changing how a block of generic code ends. It has exactly one terminator.

use mir_core::{Block, BlockFlags, BlockOrder, Function, Inst, InstFlags, Opcode, VReg};

#[inline]
pub(crate) fn terminator(function: &Function, block: Block) -> Inst {
    function.last_inst(block).expect("a block ends with a terminator")
}

/// The block that the operand at `index` of `inst` names.
#[inline]
pub(crate) fn target_at(function: &Function, inst: Inst, index: usize) -> Block {
    function.operands(inst)[index].block().expect("the operand is a block")
}

/// Where `block` goes, if it ends in a plain jump.
#[inline]
pub(crate) fn jump_target(function: &Function, block: Block) -> Option<Block> {
    let last = terminator(function, block);
    (function.opcode(last) == Opcode::JUMP).then(|| target_at(function, last, 0))
}

/// A `G_BRANCH` to two different blocks.
#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub(crate) inst: Inst,
    pub(crate) condition: VReg,
    pub(crate) then: Block,
    pub(crate) otherwise: Block,
}

impl Branch {
    /// The branch that ends `block`.
    #[inline]
    pub(crate) fn ending(function: &Function, block: Block) -> Option<Self> {
        let inst = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::G_BRANCH)?;
        let (then, otherwise) = (target_at(function, inst, 1), target_at(function, inst, 2));
        (then != otherwise).then(|| Self { inst, condition: function.value(inst, 0), then, otherwise })
    }

    /// The target that is not `target`.
    pub(crate) fn other(self, target: Block) -> Block {
        if target == self.then { self.otherwise } else { self.then }
    }
}

/// One case of a switch.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub(crate) constant: VReg,
    pub(crate) target: Block,
}

/// The cases of a `G_SWITCH`.
pub(crate) fn cases(function: &Function, switch: Inst) -> impl Iterator<Item = Case> + Clone {
    let pairs = function.operands(switch)[2..].chunks_exact(2);
    pairs.filter_map(|pair| Some(Case { constant: pair[0].vreg()?, target: pair[1].block()? }))
}

/// Where a `G_SWITCH` goes if no case fits.
pub(crate) fn default_target(function: &Function, switch: Inst) -> Block {
    target_at(function, switch, 1)
}

/// Whether `inst` is a switch on at most 64 bits, all of whose cases are therefore plain numbers.
pub(crate) fn is_narrow_switch(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == Opcode::G_SWITCH
        && function.ty(function.value(inst, 0)).bits() <= 64
        && cases(function, inst).all(|case| function.int(case.constant).is_some())
}

/// Where a narrow switch goes for `number`.
pub(crate) fn target_for(function: &Function, switch: Inst, number: i64) -> Block {
    let case = cases(function, switch).find(|case| function.int(case.constant) == Some(number));
    case.map_or_else(|| default_target(function, switch), |case| case.target)
}

/// Whether the edges that leave `block` may lead to any other blocks instead.
pub(crate) fn is_redirectable(function: &Function, block: Block) -> bool {
    matches!(function.opcode(terminator(function, block)), Opcode::JUMP | Opcode::G_BRANCH | Opcode::G_SWITCH)
}

pub(crate) fn is_address_taken(function: &Function, block: Block) -> bool {
    function.block(block).flags.contains(BlockFlags::ADDRESS_TAKEN)
}

pub(crate) fn is_weighted(function: &Function, block: Block) -> bool {
    function.block(block).flags.contains(BlockFlags::WEIGHTED)
}

/// Whether `block` has one predecessor, and could become a part of it.
#[inline]
pub(crate) fn is_private(function: &Function, block: Block) -> bool {
    function.predecessors(block).len() == 1 && !is_address_taken(function, block)
}

/// Whether an edge leads back to `block`. Every cycle has such a block.
pub(crate) fn is_header(function: &Function, order: &BlockOrder, block: Block) -> bool {
    function.predecessors(block).iter().any(|&from| order.rank(from) >= order.rank(block))
}

/// Whether nothing happens in `block` before control gets stuck, so that it never runs.
pub(crate) fn is_dead_end(function: &Function, block: Block) -> bool {
    let last = terminator(function, block);
    function.opcode(last) == Opcode::UNREACHABLE
        && function.previous_inst(last).is_none_or(|previous| function.opcode(previous) == Opcode::PHI)
}

/// The instructions of `block` between its phis and its terminator.
pub(crate) fn body(function: &Function, block: Block) -> impl Iterator<Item = Inst> + Clone {
    let last = terminator(function, block);
    let after_phis = function.insts(block).skip_while(|&inst| function.opcode(inst) == Opcode::PHI);
    after_phis.take_while(move |&inst| inst != last)
}

/// The value that `phi` takes from the predecessor `from`.
#[inline]
pub(crate) fn input_from(function: &Function, phi: Inst, from: Block) -> VReg {
    let (value, _) = function.phi_inputs(phi).find(|&(_, block)| block == from).expect("each edge has an input");
    value
}

/// The steps that it takes to change one edge into `block`.
pub(crate) fn edit_cost(function: &Function, block: Block) -> usize {
    // A list of predecessors is moved many entries at a time.
    let predecessors = function.predecessors(block).len();
    1 + predecessors / 16 + predecessors * function.phis(block).count()
}

/// Drops the inputs of the phis of `block` that come from blocks which no longer lead there.
pub(crate) fn drop_stale_inputs(function: &mut Function, block: Block) {
    let mut cursor = function.cursor(block);
    while let Some(phi) = cursor.next_phi(function) {
        let mut kept = 1;
        for pair in (1..function.operands(phi).len()).step_by(2) {
            if function.predecessors(block).binary_search(&target_at(function, phi, pair + 1)).is_ok() {
                function.operands_mut(phi).copy_within(pair..pair + 2, kept);
                kept += 2;
            }
        }
        function.truncate_operands(phi, kept);
    }
}

/// Calls [`drop_stale_inputs`] once for each of `blocks`, and empties the list.
pub(crate) fn drop_all_stale_inputs(function: &mut Function, blocks: &mut Vec<Block>) {
    blocks.sort_unstable();
    blocks.dedup();
    blocks.drain(..).for_each(|block| drop_stale_inputs(function, block));
}

/// Lets the phis of `block` take from `new` what they took from `old`.
pub(crate) fn rename_predecessor(function: &mut Function, block: Block, old: Block, new: Block) {
    function.map_phi_predecessors(block, |from| Some(if from == old { new } else { from }));
}

/// Ends `block` with a jump to `target`, or with `UNREACHABLE`. Phis are not changed.
pub(crate) fn end_with(function: &mut Function, block: Block, target: Option<Block>) {
    let last = terminator(function, block);
    function.clear_edges(block);
    function.block_mut(block).flags -= BlockFlags::WEIGHTED;
    function.set_flags(last, InstFlags::empty());
    function.set_opcode(last, if target.is_some() { Opcode::JUMP } else { Opcode::UNREACHABLE });
    function.set_operands(last, target.map(Into::into).as_slice());
    if let Some(target) = target {
        function.add_edge(block, target, 1.0);
    }
}

/// Scales the probabilities of the edges that leave `block`, so that they add up to one.
pub(crate) fn normalise_probabilities(function: &mut Function, block: Block) {
    let probabilities = function.probabilities_mut(block);
    let total: f32 = probabilities.iter().sum();
    let even = 1.0 / probabilities.len() as f32;
    for probability in probabilities {
        *probability = if total > 0.0 { (*probability / total).min(1.0) } else { even };
    }
}
