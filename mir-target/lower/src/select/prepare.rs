//! Reshapes generic code so that a backward pass can select it well.

use mir_core::{Block, Function, Inst, InstFlags, Opcode, OpcodeFlags, Operand, Position};

use super::Selection;
use super::depth_first::FEWEST_VECTORS;
use crate::Inserter;

/// Splitting an edge takes time in the number of phi inputs, so longer phis keep their constants where they are.
const MOST_PREDECESSORS: usize = 32;

/// The instructions and blocks that may be reshaped, found in one walk.
#[derive(Default)]
pub(super) struct Candidates {
    pub(super) products: Vec<Inst>,
    pub(super) extensions: Vec<Inst>,
    /// The blocks that store several constants.
    pub(super) storing: Vec<Block>,
    /// The blocks that compute many vectors.
    pub(super) vectorised: Vec<Block>,
}

impl Candidates {
    pub(super) fn find(&mut self, function: &Function) {
        self.products.clear();
        self.extensions.clear();
        self.storing.clear();
        self.vectorised.clear();
        for &block in function.layout() {
            let (mut constant_stores, mut vectors) = (0, 0);
            for inst in function.insts(block) {
                let first = function.operands(inst).first().and_then(Operand::vreg);
                vectors += usize::from(first.is_some_and(|first| function.ty(first).is_vector()));
                match function.opcode(inst) {
                    Opcode::G_MUL => self.products.push(inst),
                    Opcode::G_SEXT | Opcode::G_ZEXT => self.extensions.push(inst),
                    Opcode::G_STORE => constant_stores += usize::from(function.int(function.value(inst, 0)).is_some()),
                    _ => {}
                }
            }
            self.storing.extend((constant_stores > 1).then_some(block));
            self.vectorised.extend((vectors >= FEWEST_VECTORS).then_some(block));
        }
    }
}

/// Splits each product that the target would rather see as a smaller product and a shift, which an address can take.
pub(super) fn factor_products(function: &mut Function, hooks: &dyn Selection, products: &[Inst]) {
    for &product in products {
        let (result, input) = (function.value(product, 0), function.value(product, 1));
        let Some(factor) = function.int(function.value(product, 2)).filter(|&factor| factor > 0) else { continue };
        let (ty, doublings) = (function.ty(result), factor.trailing_zeros());
        if ty.is_int() && doublings > 0 && hooks.multiplies_quickly(factor >> doublings) {
            let odd = Inserter::before(function, product).with_number(Opcode::G_MUL, input, factor >> doublings);
            let count = function.new_int(ty, doublings.into());
            function.rewrite(product, Opcode::G_SHL, &[Operand::def(result), odd.into(), count.into()]);
        }
    }
}

/// Turns the extension of a shift that loses no bits into the shift of an extension, if an address may take it.
pub(super) fn widen_shifts(function: &mut Function, extensions: &[Inst]) {
    for &extension in extensions {
        let (opcode, result) = (function.opcode(extension), function.value(extension, 0));
        let exact = if opcode == Opcode::G_SEXT { InstFlags::NO_SIGNED_WRAP } else { InstFlags::NO_UNSIGNED_WRAP };
        let shift = function
            .defined_by(function.value(extension, 1), Opcode::G_SHL)
            .filter(|&shift| function.flags(shift).contains(exact));
        let Some((shift, count @ 1..=3)) =
            shift.and_then(|shift| Some((shift, function.int(function.value(shift, 2))?)))
        else {
            continue;
        };
        let is_index = function
            .next_inst(extension)
            .is_some_and(|next| function.opcode(next) == Opcode::G_ADD && function.value(next, 2) == result);
        if is_index && function.previous_inst(extension) == Some(shift) {
            let (ty, input) = (function.ty(result), function.value(shift, 1));
            let wide = Inserter::before(function, extension).compute(opcode, ty, &[input.into()]);
            let count = function.new_int(ty, count);
            function.rewrite(extension, Opcode::G_SHL, &[Operand::def(result), wide.into(), count.into()]);
        }
    }
}

/// Gives each constant input of a phi a copy at the end of its predecessor. With `may_split`, an edge that leaves a
/// loop gets a block for them.
pub(super) fn copy_phi_constants(function: &mut Function, may_split: bool, phis: &mut Vec<Inst>) {
    phis.clear();
    phis.extend(function.layout().iter().flat_map(|&block| function.phis(block)));
    for &phi in phis.iter() {
        let block = function.block_of(phi);
        for index in (1..function.operands(phi).len()).step_by(2) {
            let constant = function.value(phi, index);
            let Some(mut from) = function.operands(phi)[index + 1].block() else { continue };
            let Some(kind) = function.constant(constant) else { continue };
            if may_split && kind != mir_core::Constant::Undef && is_rare_exit(function, from, block) {
                from = function.split_edge(from, block);
            }
            let (copy, position) = (function.new_vreg_like(constant), before_call_setup(function, from));
            function.insert(position, Opcode::COPY, &[Operand::def(copy), constant.into()], Default::default());
            function.set_reg(phi, index, copy);
        }
    }
}

fn is_rare_exit(function: &Function, from: Block, to: Block) -> bool {
    function.successors(from).len() == 2
        && function.predecessors(to).len() <= MOST_PREDECESSORS
        && function.block(from).frequency > 2.0 * function.block(to).frequency.max(0.5)
        && function.probability(from, to) < 0.25
        && function.can_split_edge(from, to)
}

/// The place before the terminators of `block` and the copies that feed them physical registers.
fn before_call_setup(function: &Function, block: Block) -> Position {
    let sets_up = |&inst: &Inst| {
        function.effects(inst).contains(OpcodeFlags::TERMINATOR)
            || function.opcode(inst) == Opcode::COPY && function.operands(inst)[0].preg().is_some()
    };
    function.insts_reversed(block).take_while(sets_up).last().map_or(Position::End(block), Position::Before)
}
