//! Tail duplication: replaces a jump by a copy of the small block that it leads to.
//!
//! It runs on the final layout, and so knows which jumps will really be emitted. Registers are physical by then, and
//! every block ends in a barrier, so a copy means the same anywhere and needs no renaming.
//!
//! A computed jump is copied into all its predecessors. In an interpreter, each handler then has a dispatch of its
//! own, which the processor predicts separately.

use mir_core::{
    Block, Context, Error, Function, FunctionFlags, Label, Opcode, OpcodeFlags, Operand, Pass, Position, Properties,
    Transform,
};

use crate::forward::{is_pinned, plain_jump};

const SMALL: Transform = Transform::new("duplicate-tails.small", "jumps replaced by the small block they led to");
const INDIRECT: Transform = Transform::new("duplicate-tails.indirect", "computed jumps copied into a predecessor");

// The limits on a copy count terminators, but not a last plain jump.
/// The most instructions copied with a computed jump: enough to fetch and decode an interpreter's next operation.
const MAX_INDIRECT: usize = 20;
/// The most instructions copied to save a jump that runs often.
const MAX_HOT: usize = 4;
/// The most instructions copied elsewhere, where the copy should be hardly larger than the jump.
const MAX_WARM: usize = 2;
/// A jump to a return is hot if it runs in this share of the function's calls.
const HOT_RETURN_FREQUENCY: f32 = 0.25;
/// Any other jump is hot if it runs this often in a call, which means that it is in a loop.
const HOT_FREQUENCY: f32 = 2.0;
/// Unless the copy falls through, the jump must also bring this share of its target's runs.
const MIN_SHARE_OF_TAIL: f32 = 0.2;
/// The most edges that copies of one computed jump may add.
const MAX_EDGES: usize = 1 << 17;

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
        return (edges <= MAX_EDGES).then_some((INDIRECT, MAX_INDIRECT));
    }
    // To copy a loop of one block would only peel it.
    if successors.contains(&tail) {
        return None;
    }
    let frequency = function.block(block).frequency;
    let falls_through = next.is_some_and(|next| successors.contains(&next));
    let is_main_entry = || frequency >= MIN_SHARE_OF_TAIL * function.block(tail).frequency;
    let most = match successors.len() {
        0 if frequency >= HOT_RETURN_FREQUENCY => MAX_HOT,
        0 => MAX_WARM,
        // Whichever way the copy branches, it takes one jump instead of up to two.
        1 | 2 if frequency >= HOT_FREQUENCY && (falls_through || is_main_entry()) => MAX_HOT,
        1 | 2 if falls_through => MAX_WARM,
        _ => return None,
    };
    Some((SMALL, most))
}

/// Appends the code of `tail` to `block`, which takes over its edges and its own share of the runs.
fn append_copy(function: &mut Function, block: Block, tail: Block) {
    let mut cursor = function.cursor(tail);
    while let Some(inst) = cursor.next(function) {
        let copy = function.duplicate(inst);
        function.place(copy, Position::End(block));
        if function.previous_inst(inst).is_none() {
            function.note_copy_of_block(tail, copy);
        }
        function.note_copy(inst, copy, copy);
    }
    for edge in 0..function.successors(tail).len() {
        function.add_edge(block, function.successors(tail)[edge], function.probabilities(tail)[edge]);
    }
    let remaining = function.block(tail).frequency - function.block(block).frequency;
    function.block_mut(tail).frequency = remaining.max(0.0);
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
            // A jump to the next block is never emitted.
            let Some((jump, tail)) = plain_jump(function, block).filter(|&(_, tail)| Some(tail) != next) else {
                continue;
            };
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
            append_copy(function, block, tail);
            self.orphans.extend(function.predecessors(tail).is_empty().then_some(tail));
        }
        if !self.orphans.is_empty() {
            self.orphans.sort_unstable();
            function.remove_blocks(|block| self.orphans.binary_search(&block).is_ok());
        }
        Ok(())
    }
}
