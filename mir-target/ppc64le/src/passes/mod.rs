//! PowerPC's own passes, and what they both ask of allocated code.
//!
//! They run once the frame is in place, so that every earlier pass sees only plain counters and addresses.

mod count_loops;
mod update_forms;

pub(crate) use count_loops::CountLoops;
use mir_core::{Block, Function, Inst, OpcodeFlags, PReg};
use mir_target_api::Inserter;
use smallvec::SmallVec;
pub(crate) use update_forms::UpdateForms;

use crate::registers::CTR;
use crate::table::*;

/// A loop of one block, without calls, which ends in a conditional branch and a jump.
#[derive(Clone, Copy)]
struct Loop {
    block: Block,
    /// The one block that enters it.
    entry: Block,
    exit: Block,
    /// The conditional branch.
    branch: Inst,
    /// Whether that is the one that leaves.
    branches_out: bool,
}

impl Loop {
    fn of(function: &Function, block: Block) -> Option<Self> {
        let branch = function.first_terminator(block)?;
        let taken = match (function.opcode(branch), function.operands(branch)) {
            (BC_SET | BC_CLEAR, [_, target, ..]) | (BDNZ | BDZ, [target, ..]) => target.block()?,
            _ => return None,
        };
        let not_taken = function.operands(function.next_inst(branch)?).first()?.block()?;
        // The back edge may have been split for copies that all went away.
        let leads_back = |next: Block| {
            next == block
                || function.first_inst(next) == function.last_inst(next)
                    && function.predecessors(next) == [block]
                    && function.successors(next) == [block]
        };
        let (again, exit) = if leads_back(taken) { (taken, not_taken) } else { (not_taken, taken) };
        if !leads_back(again) || leads_back(exit) {
            return None;
        }
        let &[first, second] = function.predecessors(block) else { return None };
        let entry = if first == again { second } else { first };
        // What is put before the terminators of the entry must reach the loop untouched.
        let mut terminators = function.insts_reversed(entry).take_while(|&inst| function.is_terminator(inst));
        if terminators.any(|inst| is_opaque(function, inst) || names_count_register(function, inst))
            || function.insts(block).any(|inst| is_opaque(function, inst))
        {
            return None;
        }
        Some(Self { block, entry, exit, branch, branches_out: exit == taken })
    }

    /// The other blocks that its entry leads to. What is put [before](Self::before) it runs on the way to them too.
    fn siblings(self, function: &Function) -> impl Iterator<Item = Block> {
        function.successors(self.entry).iter().copied().filter(move |&next| next != self.block)
    }

    /// Inserts at the end of its entry.
    fn before<'a>(&self, function: &'a mut Function) -> Inserter<'a> {
        let end = function.first_terminator(self.entry).expect("a block has a terminator");
        Inserter::before(function, end)
    }
}

/// Whether `register` may be read on some way from the start of `block`. Allocation leaves no record of that, so this
/// searches breadth first, and says yes when its budget runs out.
fn is_live_in(function: &Function, block: Block, register: PReg) -> bool {
    const MAX_INSTRUCTIONS: usize = 400;

    let units = function.isa().registers().unit_set(register);
    let mut budget = MAX_INSTRUCTIONS;
    let mut reached = SmallVec::<[Block; 32]>::from_slice(&[block]);
    let mut searched = 0;
    'blocks: while let Some(&block) = reached.get(searched) {
        searched += 1;
        for inst in function.insts(block) {
            let (read, written) = function.read_and_written_units(inst);
            if budget == 0 || read.intersects(units) {
                return true;
            }
            // An earlier terminator may have branched before this one writes.
            if written & units == units && !function.is_terminator(inst) {
                continue 'blocks;
            }
            budget -= 1;
        }
        if reached.len() + function.successors(block).len() > budget {
            return true;
        }
        for &next in function.successors(block) {
            if !reached.contains(&next) {
                reached.push(next);
            }
        }
    }
    false
}

/// An addition of a number to a register, in place.
#[derive(Clone, Copy)]
struct Step {
    inst: Inst,
    register: PReg,
    distance: i64,
}

impl Step {
    #[inline]
    fn of(function: &Function, inst: Inst) -> Option<Self> {
        if function.opcode(inst) == ADDI { Self::of_addition(function, inst) } else { None }
    }

    fn of_addition(function: &Function, inst: Inst) -> Option<Self> {
        let [to, from, distance] = function.operands(inst) else { return None };
        let register = to.preg().filter(|&to| from.preg() == Some(to))?;
        let is_reserved = function.isa().registers().unit_set(register).intersects(function.reserved_units());
        (!is_reserved).then_some(Self { inst, register, distance: distance.imm()? })
    }
}

/// Whether `inst` reads or writes `register`.
fn touches(function: &Function, inst: Inst, register: PReg) -> bool {
    let (read, written) = function.read_and_written_units(inst);
    (read | written).intersects(function.isa().registers().unit_set(register))
}

/// Whether `inst` may use registers that its operands do not name.
fn is_opaque(function: &Function, inst: Inst) -> bool {
    function.info(inst).flags.contains(OpcodeFlags::CALL) || function.opcode(inst).is_inline_asm()
}

fn names_count_register(function: &Function, inst: Inst) -> bool {
    function.operands(inst).iter().any(|operand| operand.preg() == Some(CTR))
}
