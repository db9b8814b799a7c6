//! A target's instruction set as data: one row for each opcode.

use std::sync::{Arc, LazyLock, OnceLock};

use bitflags::bitflags;
use rustc_hash::FxHashMap;

use crate::ids::out_of_range;
use crate::opcode::SHARED_ROWS;
use crate::{Opcode, Operand, PReg, RegClass, RegisterFile};

bitflags! {
    /// What an opcode may do.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct OpcodeFlags: u32 {
        /// It stands in the run of instructions that ends a block. Once selected, it defines no virtual register.
        const TERMINATOR = 1;
        /// Control never reaches the next instruction. Every block ends with one such.
        const BARRIER = 1 << 1;
        /// It jumps to a computed address, so its edges cannot be split. A jump through a table is not meant.
        const INDIRECT_BRANCH = 1 << 2;
        /// It leaves the function, by a return or by a tail call.
        const RETURN = 1 << 3;
        /// It calls a function.
        const CALL = 1 << 4;
        /// It reads memory.
        const LOADS = 1 << 5;
        /// It writes memory.
        const STORES = 1 << 6;
        /// It has an effect that its operands do not show: it is never removed, nor moved past a memory access.
        const SIDE_EFFECTS = 1 << 7;
        /// It may fault on some inputs, so it is never run where the source would not have run it.
        const MAY_TRAP = 1 << 8;
        /// Running it again anywhere gives the same result, provided that it reads no virtual register and that
        /// any memory that it reads is invariant.
        const REMATERIALISABLE = 1 << 9;
        /// It costs no more than a copy.
        const CHEAP = 1 << 10;
        /// It has no encoding: some pass replaces it.
        const PSEUDO = 1 << 11;
        /// Explicit operands may follow those of its row.
        const VARIADIC = 1 << 12;
        /// It loads and takes a reservation.
        const RESERVES = 1 << 13;
        /// It stores if the reservation still stands.
        const STORES_CONDITIONALLY = 1 << 14;
        /// It is never cloned.
        const NOT_DUPLICABLE = 1 << 15;
        /// Its result is the low `zero_above` bits of its one register input.
        const ZERO_EXTENDS = 1 << 16;
        /// It works on typed values, and selection replaces it.
        const GENERIC = 1 << 17;
        /// Its result is its register input plus its one immediate or offset, in the full width of an address.
        const ADDS_IMMEDIATE = 1 << 18;
        /// Its memory operand has a [trap code](crate::Memory::trapping). No row has this flag, but the
        /// [effects](crate::Function::effects) of such an instruction do, together with `SIDE_EFFECTS`.
        const TRAPS = 1 << 24;
    }
}

/// What one explicit operand of an opcode is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// A register that is written.
    Def(RegClass),
    /// A register that is written before the inputs are read.
    EarlyDef(RegClass),
    /// A register that is read.
    Use(RegClass),
    /// A register that is read, and is the same register as the definition at that operand index.
    Tied(RegClass, u8),
    /// The base of an address: a register, a frame slot or none.
    Base(RegClass),
    /// The index of an address: a register or none.
    Index(RegClass),
    /// The byte offset of an address: a label, or a multiple of `step` from `min` to `max`.
    Offset {
        /// The least value.
        min: i64,
        /// The greatest value.
        max: i64,
        /// What every value is a multiple of.
        step: u32,
    },
    /// A label with a modifier, or a multiple of `step` from `min` to `max`.
    Imm {
        /// The least value.
        min: i64,
        /// The greatest value.
        max: i64,
        /// What every value is a multiple of.
        step: u32,
    },
    /// A branch target.
    Block,
    /// A label.
    Label,
}

impl Shape {
    /// The class that a register here must have.
    #[inline]
    pub const fn class(self) -> Option<RegClass> {
        use Shape::*;
        match self {
            Def(class) | EarlyDef(class) | Use(class) | Tied(class, _) | Base(class) | Index(class) => Some(class),
            Offset { .. } | Imm { .. } | Block | Label => None,
        }
    }

    /// Whether the number `value` can stand here.
    #[inline]
    pub const fn accepts(self, value: i64) -> bool {
        match self {
            Self::Offset { min, max, step } | Self::Imm { min, max, step } => {
                min <= value && value <= max && (step == 1 || value % step as i64 == 0)
            }
            _ => false,
        }
    }
}

/// One row of an instruction table. Printer, parser, verifier, scheduler and encoder all read it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OpcodeInfo {
    /// Its name in the text form.
    pub name: &'static str,
    /// Its explicit operands, definitions first.
    pub operands: &'static [Shape],
    /// What it may do.
    pub flags: OpcodeFlags,
    /// The physical registers that it always reads.
    pub implicit_uses: &'static [PReg],
    /// The physical registers that it always writes.
    pub implicit_defs: &'static [PReg],
    /// Two operands that can be exchanged with no other change.
    pub commutes: Option<(u8, u8)>,
    /// The bit from which its first result is always zero; 0 if there is none.
    pub zero_above: u8,
    /// The name of its scheduling class in processor models.
    pub timing: &'static str,
    /// Its mnemonic or assembly template, for the target's printer.
    pub mnemonic: &'static str,
    /// Its instruction format, for the target's encoder.
    pub format: u8,
    /// Its fixed bits, for the target's encoder.
    pub bits: u64,
}

impl OpcodeInfo {
    /// A row with no flags, no implicit registers and no encoding.
    pub const fn new(name: &'static str, operands: &'static [Shape]) -> Self {
        Self {
            name,
            operands,
            flags: OpcodeFlags::empty(),
            implicit_uses: &[],
            implicit_defs: &[],
            commutes: None,
            zero_above: 0,
            timing: "",
            mnemonic: "",
            format: 0,
            bits: 0,
        }
    }

    /// The row with `flags` added.
    pub const fn with(self, flags: OpcodeFlags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    /// The row with these implicit uses.
    pub const fn reading(self, implicit_uses: &'static [PReg]) -> Self {
        Self { implicit_uses, ..self }
    }

    /// The row with these implicit definitions.
    pub const fn writing(self, implicit_defs: &'static [PReg]) -> Self {
        Self { implicit_defs, ..self }
    }

    /// The row in which operands `a` and `b` commute.
    pub const fn commuting(self, a: u8, b: u8) -> Self {
        Self { commutes: Some((a, b)), ..self }
    }

    /// The row whose first result is zero from bit `zero_above` up.
    pub const fn zeroing_above(self, zero_above: u8) -> Self {
        Self { zero_above, ..self }
    }

    /// The row in that scheduling class.
    pub const fn timed(self, timing: &'static str) -> Self {
        Self { timing, ..self }
    }

    /// The row with that spelling and encoding.
    pub const fn encoded(self, mnemonic: &'static str, format: u8, bits: u64) -> Self {
        Self { mnemonic, format, bits, ..self }
    }

    /// Its implicit registers as operands: the definitions, then the uses.
    pub(crate) fn implicit_operands(&self) -> impl Iterator<Item = Operand> {
        let defs = self.implicit_defs.iter().map(|&reg| Operand::implicit_def(reg));
        defs.chain(self.implicit_uses.iter().map(|&reg| Operand::implicit_use(reg)))
    }

    /// The operand index of its address's base.
    #[inline]
    pub fn base_operand(&self) -> Option<usize> {
        self.operands.iter().position(|shape| matches!(shape, Shape::Base(_)))
    }

    /// The operand index of its address's offset.
    #[inline]
    pub fn offset_operand(&self) -> Option<usize> {
        self.operands.iter().position(|shape| matches!(shape, Shape::Offset { .. }))
    }
}

/// A target's registers and opcodes.
#[derive(Debug)]
pub struct Isa {
    name: String,
    registers: RegisterFile,
    /// The shared rows, padding, then the target's, so that an opcode is an index.
    rows: Vec<OpcodeInfo>,
    modifiers: &'static [&'static str],
    opcode_for_name: OnceLock<FxHashMap<&'static str, Opcode>>,
}

impl Isa {
    /// The instruction set in which `rows[i]` describes [`Opcode::target(i)`](Opcode::target).
    pub fn new(name: impl Into<String>, registers: RegisterFile, rows: &[OpcodeInfo]) -> Self {
        let mut all = Vec::with_capacity(Opcode::target(rows.len()).index());
        all.extend_from_slice(SHARED_ROWS);
        all.resize(Opcode::target(0).index(), OpcodeInfo::new("", &[]));
        all.extend_from_slice(rows);
        Self { name: name.into(), registers, rows: all, modifiers: &[], opcode_for_name: OnceLock::new() }
    }

    /// The instruction set with names for the modifiers of labels, such as `got` or `lo12`.
    pub fn with_modifiers(self, modifiers: &'static [&'static str]) -> Self {
        Self { modifiers, ..self }
    }

    /// The instruction set of functions that belong to no target yet: no registers, and only the shared opcodes.
    pub fn generic() -> Arc<Self> {
        static GENERIC: LazyLock<Arc<Isa>> =
            LazyLock::new(|| Arc::new(Isa::new("generic", RegisterFile::default(), &[])));
        GENERIC.clone()
    }

    /// The architecture's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its registers.
    #[inline]
    pub fn registers(&self) -> &RegisterFile {
        &self.registers
    }

    /// The row of `opcode`.
    #[inline]
    pub fn info(&self, opcode: Opcode) -> &OpcodeInfo {
        let Some(row) = self.rows.get(opcode.index()) else { out_of_range() };
        row
    }

    /// The flags of `opcode`; none if it is not one of these, which the verifier reports.
    #[inline]
    pub(crate) fn flags(&self, opcode: Opcode) -> OpcodeFlags {
        self.rows.get(opcode.index()).map_or(OpcodeFlags::empty(), |row| row.flags)
    }

    /// The target's own opcodes.
    pub fn target_opcodes(&self) -> impl ExactSizeIterator<Item = Opcode> + use<> {
        (0..self.rows.len() - Opcode::target(0).index()).map(Opcode::target)
    }

    /// The shared or target opcode of that name.
    pub fn opcode_named(&self, name: &str) -> Option<Opcode> {
        let named = || self.rows.iter().enumerate().filter(|(_, row)| !row.name.is_empty());
        let index = || named().map(|(index, row)| (row.name, Opcode::from_index(index))).collect();
        self.opcode_for_name.get_or_init(index).get(name).copied()
    }

    /// The names of label modifiers 1, 2 and so on.
    pub fn modifiers(&self) -> &'static [&'static str] {
        self.modifiers
    }
}
