//! Traps with a code of the front end's: plain and conditional ones, checked divisions, and accesses that may fault.
//!
//! A condition is an ordinary branch, so the optimiser can learn from it or prove that it never holds. That splits the
//! front end's block into a chain, which it still names by the *head*. The other exits of the chain read no variable,
//! so for variables all of it counts as the head.
//!
//! ```text
//! head: a; branch c, trap, next        trap: G_TRAP; UNREACHABLE
//! next: b; ...
//! ```

use smallvec::SmallVec;

use super::{Builder, ValueOrNumber};
use crate::{Block, Condition, Function, IdMap, Line, Memory, Opcode, Type, VReg};

/// So many of the latest traps are searched for one to share.
const MAX_LOOK_BACK: usize = 8;

/// A block that only traps. Conditions with the same code and the same position share it.
struct TrapBlock {
    code: u32,
    line: Option<Line>,
    block: Block,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    /// The front end has asked for it, and it has no conditional trap.
    #[default]
    Whole,
    Head {
        end: Block,
    },
    Added,
}

#[derive(Default)]
pub(super) struct Traps {
    blocks: SmallVec<[TrapBlock; 2]>,
    role_for_block: IdMap<Block, Role>,
    /// The block that goes on after each one that ends in a conditional trap.
    next_for_block: IdMap<Block, Option<Block>>,
}

impl Traps {
    /// The last block of the chain that starts at `head`.
    #[inline]
    pub(super) fn end_of(&self, head: Block) -> Block {
        match self.role_for_block.get(head) {
            Some(&Role::Head { end }) => end,
            _ => head,
        }
    }

    /// Lays each chain out in a row, and the traps last, as `-O0` keeps the order that it is given.
    pub(super) fn arrange(&self, function: &mut Function) {
        if self.blocks.is_empty() {
            return;
        }
        let heads = function.layout().iter().filter(|&&block| self.role_for_block.get(block) != Some(&Role::Added));
        let chain = |&head: &Block| std::iter::successors(Some(head), |&block| *self.next_for_block.get(block)?);
        let mut layout = Vec::with_capacity(function.layout().len());
        layout.extend(heads.flat_map(chain).chain(self.blocks.iter().map(|trap| trap.block)));
        function.set_layout(&layout);
    }
}

/// The compiled result lists the address of each instruction that may trap, with its code and the position that
/// [`Builder::set_line`] gave. Any number can be a code.
impl Builder {
    /// Ends the block with a trap.
    #[track_caller]
    pub fn trap(&mut self, code: u32) {
        let trap = self.instruction(Opcode::G_TRAP, &[], &[]);
        self.function.set_memory(trap, Some(Memory::new(0, 1).trapping(code)));
        self.unreachable();
    }

    /// Traps if the `i1` `condition` holds, which is taken to be rare. The block goes on.
    #[track_caller]
    pub fn trap_if(&mut self, condition: VReg, code: u32) {
        if self.is_terminated() {
            return self.note_terminated("a conditional trap");
        }
        if self.function.int(condition) == Some(0) && self.function.ty(condition) == Type::I1 {
            return;
        }
        let (trap, next) = (self.trap_block(code), self.added_block());
        self.branch(condition, trap, next);
        self.traps.next_for_block.grow(next.index(), None);
        self.traps.next_for_block[self.block] = Some(next);
        self.traps.role_for_block[self.head] = Role::Head { end: next };
        self.block = next;
    }

    fn added_block(&mut self) -> Block {
        let block = self.function.add_block();
        self.traps.role_for_block.grow(block.index(), Role::Whole);
        self.traps.role_for_block.push(Role::Added)
    }

    #[track_caller]
    fn trap_block(&mut self, code: u32) -> Block {
        let line = self.location.line;
        let mut latest = self.traps.blocks.iter().rev().take(MAX_LOOK_BACK);
        if let Some(same) = latest.find(|trap| trap.code == code && trap.line == line) {
            return same.block;
        }
        let block = self.added_block();
        let interrupted = std::mem::replace(&mut self.block, block);
        self.trap(code);
        self.block = interrupted;
        self.traps.blocks.push(TrapBlock { code, line, block });
        block
    }

    /// A `G_SDIV`, `G_UDIV`, `G_SREM` or `G_UREM` of two integers, which traps with `by_zero` if `divisor` is zero.
    ///
    /// If a signed one divides the least number by -1, it traps with `on_overflow`. Without that code the result wraps:
    /// the quotient is the least number, and the remainder is zero.
    #[track_caller]
    pub fn checked_division(
        &mut self,
        opcode: Opcode,
        dividend: VReg,
        divisor: impl Into<ValueOrNumber>,
        by_zero: u32,
        on_overflow: Option<u32>,
    ) -> VReg {
        let ty = self.function.ty(dividend);
        let mut divisor = self.value_like(dividend, divisor.into());
        if !opcode.is_division() || !ty.is_int() || ty == Type::I1 {
            self.note_mistake(format!("only a division of integers can be checked, and this is {opcode:?} of {ty}"));
            return dividend;
        }
        let known = self.function.int(divisor);
        if known.is_none_or(|number| number == 0) {
            let is_zero = self.compare(Condition::Eq, divisor, 0);
            self.trap_if(is_zero, by_zero);
        }
        if matches!(opcode, Opcode::G_SDIV | Opcode::G_SREM) && known.is_none_or(|number| number == -1) {
            let one = self.int(ty, 1);
            let least = self.binary(Opcode::G_SHL, one, i64::from(ty.bits() - 1));
            let is_minus_one = self.compare(Condition::Eq, divisor, -1);
            let is_least = self.compare(Condition::Eq, dividend, least);
            let overflows = self.and(is_minus_one, is_least);
            match on_overflow {
                Some(code) => self.trap_if(overflows, code),
                None => divisor = self.select(overflows, one, divisor),
            }
        }
        self.binary(opcode, dividend, divisor)
    }

    /// As [`Self::load`], where a fault is a trap. To say more of the access, give [`Self::load_with`] a
    /// [trapping](Memory::trapping) memory operand.
    #[track_caller]
    pub fn trapping_load(&mut self, ty: Type, address: VReg, code: u32) -> VReg {
        self.load_with(ty, address, Memory::new(ty.bytes(), 1).trapping(code))
    }

    /// As [`Self::store`], where a fault is a trap.
    #[track_caller]
    pub fn trapping_store(&mut self, value: VReg, address: VReg, code: u32) {
        self.store_with(value, address, Memory::new(self.function.ty(value).bytes(), 1).trapping(code));
    }
}
