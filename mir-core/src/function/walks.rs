//! Walks along the instructions of one block, from any of them, and a cursor for walks that edit.

use std::iter::successors;

use crate::{Block, Function, Inst, InstFlags, Opcode};

/// A forward walk over one block that does not borrow the function, so that its loop can edit.
///
/// It looks one instruction ahead. The loop may remove or move the instruction that it was given, and what it inserts
/// on either side of that one is not visited. The loop must not remove the *next* instruction.
///
/// ```
/// # use mir_core::{Function, Opcode, Position};
/// # let mut function = Function::default();
/// # let block = function.add_block();
/// # function.insert(Position::End(block), Opcode::UNREACHABLE, &[], Default::default());
/// let mut cursor = function.cursor(block);
/// while let Some(inst) = cursor.next(&function) {
///     function.remove(inst);
/// }
/// assert_eq!(function.first_inst(block), None);
/// ```
#[derive(Clone, Debug)]
pub struct Cursor {
    upcoming: Option<Inst>,
}

impl Cursor {
    /// A cursor that gives `inst` first.
    #[inline]
    pub(super) fn at(inst: Option<Inst>) -> Self {
        Self { upcoming: inst }
    }

    /// The next instruction of the block.
    #[inline]
    pub fn next(&mut self, function: &Function) -> Option<Inst> {
        let inst = self.upcoming?;
        self.upcoming = function.next_inst(inst);
        Some(inst)
    }

    /// The next instruction, if it is a phi.
    #[inline]
    pub fn next_phi(&mut self, function: &Function) -> Option<Inst> {
        self.upcoming.filter(|&inst| function.opcode(inst) == Opcode::PHI)?;
        self.next(function)
    }
}

impl Function {
    /// A cursor at the start of `block`.
    #[inline]
    pub fn cursor(&self, block: Block) -> Cursor {
        Cursor::at(self.first_inst(block))
    }

    /// The placed instructions whose opcode and flags are `wanted`, in no order that means anything.
    ///
    /// It follows no links and reads no operand, so it is the cheapest way to find instructions that are rare.
    #[inline]
    pub fn insts_where(&self, wanted: impl Fn(Opcode, InstFlags) -> bool) -> impl Iterator<Item = Inst> {
        let all = self.insts.values().iter().enumerate();
        all.filter(move |(_, data)| wanted(data.opcode, data.flags) && data.block.is_some())
            .map(|(index, _)| Inst::new(index))
    }

    /// `inst` and the instructions after it in its block.
    #[inline]
    pub fn insts_from(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        successors(Some(inst), |&inst| self.next_inst(inst))
    }

    /// The instructions after `inst` in its block.
    #[inline]
    pub fn insts_after(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        successors(self.next_inst(inst), |&inst| self.next_inst(inst))
    }

    /// The instructions before `inst` in its block, nearest first.
    #[inline]
    pub fn insts_before(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        successors(self.previous_inst(inst), |&inst| self.previous_inst(inst))
    }
}
