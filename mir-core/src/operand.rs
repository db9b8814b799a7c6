//! The operands of an instruction.

use bitflags::bitflags;

use crate::{
    Asm, AtomicOp, Block, Bytes, CallSite, ClobberSet, Condition, JumpTable, Name, PReg, Reg, RegClass, Slot, SubReg,
    Symbol, VReg,
};

bitflags! {
    /// How an instruction treats a register operand.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RegFlags: u8 {
        /// It is written. Without this flag it is read.
        const DEF = 1;
        /// The encoding does not name it.
        const IMPLICIT = 2;
        /// It is written before the inputs are read, so it shares a register with none but an input tied to it.
        const EARLY_CLOBBER = 4;
        /// On a use: the value does not matter. On a definition of a subregister: the other lanes do not matter.
        const UNDEF = 8;
        /// Nothing reads this definition of a physical register. Leaving the flag out is always safe.
        const DEAD = 16;
    }
}

/// A register that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegOperand {
    /// The register.
    pub reg: Reg,
    /// The part of a virtual register that is meant. Physical registers name their parts directly.
    pub sub: SubReg,
    /// How it is treated.
    pub flags: RegFlags,
    /// One more than the index of the definition that it is tied to; 0 for none.
    tie: u16,
}

impl RegOperand {
    /// The most definitions that an instruction can tie.
    pub const MAX_TIES: usize = u16::MAX as usize;

    /// A whole register, treated as `flags` say.
    #[inline]
    pub fn new(reg: impl Into<Reg>, flags: RegFlags) -> Self {
        Self { reg: reg.into(), sub: SubReg::WHOLE, flags, tie: 0 }
    }

    /// The same operand for the part `sub`.
    #[inline]
    pub fn with_sub(self, sub: SubReg) -> Self {
        Self { sub, ..self }
    }

    /// The same use, tied to the definition that is operand `def`, or to none.
    ///
    /// # Panics
    /// If `def` is [`Self::MAX_TIES`] or more.
    #[inline]
    pub fn with_tie(self, def: Option<usize>) -> Self {
        assert!(def.is_none_or(|def| def < Self::MAX_TIES));
        Self { tie: def.map_or(0, |def| def as u16 + 1), ..self }
    }

    /// Ties it as a row does.
    #[inline]
    pub(crate) fn set_tie(&mut self, def: Option<u8>) {
        self.tie = def.map_or(0, |def| u16::from(def) + 1);
    }

    /// For a use: the operand index of the definition that must get the same register.
    #[inline]
    pub fn tied_to(self) -> Option<usize> {
        (self.tie as usize).checked_sub(1)
    }

    /// Whether it is written.
    #[inline]
    pub fn is_def(self) -> bool {
        self.flags.contains(RegFlags::DEF)
    }

    /// Whether it is an input.
    #[inline]
    pub fn is_use(self) -> bool {
        !self.is_def()
    }

    /// Whether the register's earlier value matters: a defined use, or a partial write that keeps the other lanes.
    #[inline]
    pub fn reads(self) -> bool {
        !self.flags.contains(RegFlags::UNDEF) && (self.is_use() || !self.sub.is_whole())
    }
}

/// Something with an address that the assembler or the linker works out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Label {
    /// A symbol of the module.
    Symbol(Symbol),
    /// A symbol known by name alone, such as a run-time library's function.
    Library(Name),
    /// An entry of the function's constant pool.
    Constant(Bytes),
    /// One of the function's jump tables.
    JumpTable(JumpTable),
    /// A block of the function, which must be marked as having its address taken.
    Block(Block),
}

/// One operand. Explicit definitions come first, then the other explicit operands, then the implicit ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
// With a tag of its own, a `match` is one comparison. The order of a label's fields keeps the size at 16 bytes.
#[repr(u8)]
pub enum Operand {
    /// A register; in generic code, a value.
    Reg(RegOperand),
    /// A number.
    Imm(i64),
    /// A branch target, a call's landing pad, or the predecessor that a phi's value comes from.
    Block(Block),
    /// A frame slot, as the base of an address.
    Slot(Slot),
    /// An address, or the part of it that `modifier` picks.
    Label {
        /// 0 for the plain address, or one of the target's [modifiers](crate::Isa::with_modifiers), from 1.
        modifier: u8,
        /// What is addressed.
        label: Label,
        /// Bytes past it.
        offset: i32,
    },
    /// The registers that a call overwrites, after its inputs are read and before its results are written.
    Clobbers(ClobberSet),
    /// The class of the value that a copy, spill or reload of a physical register moves.
    Class(RegClass),
    /// A part of a tuple.
    SubReg(SubReg),
    /// What a generic comparison tests.
    Condition(Condition),
    /// What a generic read-modify-write computes.
    Atomic(AtomicOp),
    /// The signature of a generic call.
    CallSite(CallSite),
    /// The text and constraints of inline assembly.
    Asm(Asm),
    /// The name of an intrinsic.
    Name(Name),
    /// The lanes that a shuffle picks: see [`Function::shuffle_mask`](crate::Function::shuffle_mask).
    Mask(Bytes),
    /// An optional operand that is left out, such as the index of an address.
    None,
}

const _: () = assert!(size_of::<Operand>() == 16);

impl Operand {
    /// A definition of `reg`. A use is `reg.into()`.
    #[inline]
    pub fn def(reg: impl Into<Reg>) -> Self {
        Self::Reg(RegOperand::new(reg, RegFlags::DEF))
    }

    /// An implicit definition of `reg`.
    #[inline]
    pub fn implicit_def(reg: impl Into<Reg>) -> Self {
        Self::Reg(RegOperand::new(reg, RegFlags::DEF | RegFlags::IMPLICIT))
    }

    /// An implicit use of `reg`.
    #[inline]
    pub fn implicit_use(reg: impl Into<Reg>) -> Self {
        Self::Reg(RegOperand::new(reg, RegFlags::IMPLICIT))
    }

    /// The register operand, if this is one.
    #[inline]
    pub fn as_reg(&self) -> Option<RegOperand> {
        if let Self::Reg(reg) = self { Some(*reg) } else { None }
    }

    /// The virtual register, if this is one.
    #[inline]
    pub fn vreg(&self) -> Option<VReg> {
        if let Self::Reg(RegOperand { reg: Reg::Virtual(vreg), .. }) = self { Some(*vreg) } else { None }
    }

    /// The physical register, if this is one.
    #[inline]
    pub fn preg(&self) -> Option<PReg> {
        if let Self::Reg(RegOperand { reg: Reg::Physical(preg), .. }) = self { Some(*preg) } else { None }
    }

    /// The number, if this is one.
    #[inline]
    pub fn imm(&self) -> Option<i64> {
        if let Self::Imm(value) = self { Some(*value) } else { None }
    }

    /// The block, if this is one.
    #[inline]
    pub fn block(&self) -> Option<Block> {
        if let Self::Block(block) = self { Some(*block) } else { None }
    }

    /// Whether this is a register that is written.
    #[inline]
    pub fn is_def(&self) -> bool {
        matches!(self, Self::Reg(operand) if operand.flags.contains(RegFlags::DEF))
    }

    /// The virtual register, if this is a definition of one.
    #[inline(always)]
    pub(crate) fn defined_vreg(&self) -> Option<VReg> {
        match self {
            Self::Reg(RegOperand { reg: Reg::Virtual(vreg), flags, .. }) if flags.contains(RegFlags::DEF) => {
                Some(*vreg)
            }
            _ => None,
        }
    }

    /// The virtual register, if this is a use of one.
    #[inline(always)]
    pub(crate) fn used_vreg(&self) -> Option<VReg> {
        match self {
            Self::Reg(RegOperand { reg: Reg::Virtual(vreg), flags, .. }) if !flags.contains(RegFlags::DEF) => {
                Some(*vreg)
            }
            _ => None,
        }
    }

    /// Whether this is the implicit register of a row that `implicit` is, whatever further flags it has.
    pub(crate) fn stands_for(&self, implicit: Self) -> bool {
        self.is_implicit() && self.preg() == implicit.preg() && self.is_def() == implicit.is_def()
    }

    /// Whether this is an implicit register.
    #[inline]
    pub fn is_implicit(&self) -> bool {
        self.as_reg().is_some_and(|reg| reg.flags.contains(RegFlags::IMPLICIT))
    }
}

macro_rules! operand_from {
    ($($from:ty => $make:expr;)*) => {$(
        impl From<$from> for Operand {
            #[inline]
            fn from(value: $from) -> Self {
                $make(value)
            }
        }
    )*};
}

operand_from! {
    RegOperand => Self::Reg;
    Reg => |reg| Self::Reg(RegOperand::new(reg, RegFlags::empty()));
    VReg => |reg| Self::Reg(RegOperand::new(reg, RegFlags::empty()));
    PReg => |reg| Self::Reg(RegOperand::new(reg, RegFlags::empty()));
    i64 => Self::Imm;
    Block => Self::Block;
    Slot => Self::Slot;
    Label => |label| Self::Label { label, offset: 0, modifier: 0 };
    Condition => Self::Condition;
}
