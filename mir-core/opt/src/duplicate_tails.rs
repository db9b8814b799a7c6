//! Replaces a jump by a copy of the small block that it leads to. It runs on the final layout, and so knows which
//! jumps are real. A computed jump is copied into all its predecessors, so that each is predicted on its own.

use mir_core::{
    Block, Context, Error, Function, FunctionFlags, Label, Opcode, OpcodeFlags, Operand, Pass, Position, Properties,
    Transform,
};

use crate::forward::{is_pinned, plain_jump};

const SMALL: Transform = Transform::new("duplicate-tails.small", "jumps replaced by the small block they led to");
const INDIRECT: Transform = Transform::new("duplicate-tails.indirect", "computed jumps copied into a predecessor");

/// The most instructions that are copied, with terminators but without a last plain jump.
const MOST_INDIRECT: usize = 20;
const MOST_HOT: usize = 4;
const MOST_WARM: usize = 2;
/// The most edges that copies of one computed jump may add.
const MOST_EDGES: usize = 1 << 17;

/// The pass `duplicate-tails`, after layout.
#[derive(Default)]
pub struct DuplicateTails {
    /// The sorted blocks whose last predecessor took a copy.
    orphans: Vec<Block>,
}

/// Whether `block` can be copied and has at most `most` instructions.
fn fits(function: &Function, block: Block, most: usize) -> bool {
    let fixed = OpcodeFlags::NOT_DUPLICABLE | OpcodeFlags::RESERVES | OpcodeFlags::STORES_CONDITIONALLY;
    let names_table = |operand: &Operand| matches!(operand, Operand::Label { label: Label::JumpTable(_), .. });
    let code = function.insts(block).filter(|&inst| !matches!(function.opcode(inst), Opcode::JUMP | Opcode::CFI));
    code.enumerate().all(|(place, inst)| {
        place < most
            && !function.effects(inst).intersects(fixed | OpcodeFlags::CALL)
            && function.opcode(inst) != Opcode::INLINE_ASM
            && !function.operands(inst).iter().any(names_table)
    })
}

/// How a jump from `block`, which `next` follows, to `tail` would be replaced, and the most instructions worth it.
fn allowance(function: &Function, block: Block, next: Option<Block>, tail: Block) -> Option<(Transform, usize)> {
    let successors = function.successors(tail);
    if function.effects(function.last_inst(tail)?).contains(OpcodeFlags::INDIRECT_BRANCH) {
        let edges = successors.len() * function.predecessors(tail).len();
        return (edges <= MOST_EDGES && next != Some(tail)).then_some((INDIRECT, MOST_INDIRECT));
    }
    if next == Some(tail) || successors.contains(&tail) {
        return None;
    }
    let frequency = function.block(block).frequency;
    let falls_through = next.is_some_and(|next| successors.contains(&next));
    let most = match successors.len() {
        0 if frequency >= 0.25 => MOST_HOT,
        0 => MOST_WARM,
        // Whichever way the copy branches, it takes one jump instead of up to two.
        1 | 2 if frequency >= 2.0 && (falls_through || frequency >= 0.2 * function.block(tail).frequency) => MOST_HOT,
        1 | 2 if falls_through => MOST_WARM,
        _ => return None,
    };
    Some((SMALL, most))
}

impl Pass for DuplicateTails {
    fn name(&self) -> &'static str {
        "duplicate-tails"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::ALLOCATED | Properties::FRAMED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[SMALL, INDIRECT]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.attributes.flags.contains(FunctionFlags::OPTIMISE_SIZE) {
            return Ok(());
        }
        self.orphans.clear();
        for place in 0..function.layout().len() {
            let (block, next) = (function.layout()[place], function.layout().get(place + 1).copied());
            let Some((jump, tail)) = plain_jump(function, block) else { continue };
            if tail == block || is_pinned(function, tail) || function.predecessors(block).is_empty() && place > 0 {
                continue;
            }
            let Some((transform, most)) = allowance(function, block, next, tail) else { continue };
            // A block that only jumps on is worth copying only if the copy need not jump.
            let only_moves_jump = transform == SMALL && function.successors(tail).len() == 1 && {
                let after_tail = function.successors(tail)[0];
                next != Some(after_tail) && function.predecessors(after_tail).len() == 1
            };
            if only_moves_jump || !context.allows(transform) || !fits(function, tail, most) {
                continue;
            }
            context.record(transform, function, function.location(jump));
            function.remove(jump);
            function.clear_edges(block);
            let mut original = function.first_inst(tail);
            while let Some(inst) = original {
                original = function.next_inst(inst);
                let copy = function.duplicate(inst);
                function.place(copy, Position::End(block));
            }
            for edge in 0..function.successors(tail).len() {
                function.add_edge(block, function.successors(tail)[edge], function.probabilities(tail)[edge]);
            }
            let left = function.block(tail).frequency - function.block(block).frequency;
            function.block_mut(tail).frequency = left.max(0.0);
            self.orphans.extend(function.predecessors(tail).is_empty().then_some(tail));
        }
        if !self.orphans.is_empty() {
            self.orphans.sort_unstable();
            function.remove_blocks(|block| self.orphans.binary_search(&block).is_ok());
        }
        Ok(())
    }
}
