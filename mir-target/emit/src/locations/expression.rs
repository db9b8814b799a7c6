//! Writes the DWARF expression for a variable, from the terms of its cells and the places of their values.
//!
//! A debugger computes with words. The bits above a narrow integer are arbitrary in a register, so an input is
//! extended wherever they would reach the result.

use gimli::DwOp;
use gimli::constants::*;
use mir_core::{CellInfo, Conversion, Function, Operator, PReg, Slot, Term, TermInfo, TermKind, Type, Variables};
use smallvec::SmallVec;

use super::places::Place;
use crate::Encoder;

/// The most terms that are looked at for one cell.
const TERMS_PER_CELL: u32 = 48;
/// Debuggers number only the low part of a wider register.
const MAX_REGISTER_BYTES: u32 = 16;
/// The registers and the numbers below this have operations of their own.
const SHORT_FORMS: u64 = 32;

/// What is known of a variable's type.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) bytes: Option<u32>,
    /// It is a number, which a debugger converts from the format of its register.
    pub(super) is_scalar: bool,
}

/// Some bytes of a variable.
#[derive(Clone, Copy)]
struct Piece {
    offset: u32,
    /// None if it is a whole variable of unknown size.
    bytes: Option<u32>,
    term: Term,
}

/// What the bits above an integer must be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Upper {
    Any,
    Zeros,
    Signs,
}

pub(super) struct Writer<'a> {
    pub(super) function: &'a Function,
    pub(super) variables: &'a Variables,
    pub(super) encoder: &'a dyn Encoder,
    pub(super) place_for_value: &'a [Option<Place>],
    /// The values whose places it has asked for.
    pub(super) asked: &'a mut Vec<u32>,
    pub(super) out: &'a mut Vec<u8>,
    pub(super) terms_left: u32,
}

impl Writer<'_> {
    /// Appends the location of a variable whose cells come by offset. It appends nothing if no byte has a place.
    pub(super) fn variable(&mut self, shape: Shape, cells: impl Iterator<Item = (CellInfo, Term)>) {
        let mut pieces = SmallVec::<[Piece; 4]>::new();
        for (cell, term) in cells.filter(|&(_, term)| term != Term::UNKNOWN) {
            let room = shape.bytes.map(|bytes| bytes.saturating_sub(cell.offset));
            self.terms_left = TERMS_PER_CELL;
            self.split(Piece { offset: cell.offset, bytes: smaller(cell.bytes, room), term }, &mut pieces);
        }
        let start = self.out.len();
        if let [piece] = pieces[..]
            && piece.offset == 0
            && piece.bytes == shape.bytes
        {
            if self.location(piece.term, shape.is_scalar).is_none() {
                self.out.truncate(start);
            }
            return;
        }
        let mut described = 0;
        for Piece { offset, bytes, term } in pieces {
            let Some(bytes) = bytes.filter(|&bytes| bytes > 0 && offset >= described) else { continue };
            let before = self.out.len();
            self.piece(offset - described);
            if self.location(term, false).is_some() {
                self.piece(bytes);
                described = offset.saturating_add(bytes);
            } else {
                self.out.truncate(before);
            }
        }
        if self.out.len() > start {
            self.piece(shape.bytes.map_or(0, |bytes| bytes.saturating_sub(described)));
        }
    }

    fn look_at(&mut self, term: Term) -> Option<TermInfo> {
        self.terms_left = self.terms_left.checked_sub(1)?;
        Some(self.variables.terms()[term])
    }

    /// Adds the pieces that `piece` falls into, none of them longer than its term.
    fn split(&mut self, piece: Piece, pieces: &mut SmallVec<[Piece; 4]>) {
        let Some(TermInfo { ty, kind }) = self.look_at(piece.term) else { return };
        let bytes = smaller(piece.bytes, (ty != Type::NONE).then(|| ty.bytes()));
        match kind {
            TermKind::Unary(Conversion::Low, term) if fills_its_bytes(ty) => {
                self.split(Piece { bytes, term, ..piece }, pieces)
            }
            TermKind::Binary(Operator::Concat, low, high) => {
                let low_bytes = self.variables.terms()[low].ty.bytes();
                self.split(Piece { bytes, term: low, ..piece }, pieces);
                if let Some(rest) = bytes.filter(|&bytes| bytes > low_bytes).map(|bytes| bytes - low_bytes) {
                    self.split(
                        Piece { offset: piece.offset.saturating_add(low_bytes), bytes: Some(rest), term: high },
                        pieces,
                    );
                }
            }
            _ => pieces.push(Piece { bytes, ..piece }),
        }
    }

    /// Says where `term` is, or else what it is.
    fn location(&mut self, term: Term, is_scalar: bool) -> Option<()> {
        self.terms_left = TERMS_PER_CELL;
        let TermInfo { ty, kind } = self.variables.terms()[term];
        match kind {
            TermKind::Unary(Conversion::Load, address) => self.push(address, Upper::Any),
            TermKind::Tracked(value) if fills_its_bytes(ty) => {
                let is_converted = ty == Type::F32 && self.encoder.platform().keeps_singles_as_doubles;
                match self.place(value)? {
                    Place::Register(register) if ty.bytes() <= MAX_REGISTER_BYTES && (is_scalar || !is_converted) => {
                        self.numbered(DW_OP_reg0, DW_OP_regx, self.encoder.dwarf_register(register).into());
                    }
                    Place::Slot(slot) if !is_converted => self.slot_address(slot, 0),
                    _ => return None,
                }
                Some(())
            }
            _ => {
                self.push(term, if fills_its_bytes(ty) { Upper::Any } else { Upper::Zeros })?;
                self.ops(&[DW_OP_stack_value]);
                Some(())
            }
        }
    }

    fn place(&mut self, value: u32) -> Option<Place> {
        self.asked.push(value);
        *self.place_for_value.get(value as usize)?
    }

    fn word_bits(&self) -> u32 {
        8 * u32::from(self.encoder.platform().address_bytes)
    }

    /// Puts `term` on the stack.
    fn push(&mut self, term: Term, upper: Upper) -> Option<()> {
        let TermInfo { ty, kind } = self.look_at(term)?;
        let spare_bits = self.word_bits().checked_sub(ty.bits()).filter(|_| ty != Type::NONE)?;
        if let TermKind::Int(bits) = kind {
            let shifted = bits << (64 - ty.bits());
            let zero_extended = (shifted as u64 >> (64 - ty.bits())) as i64;
            self.number(if upper == Upper::Zeros { zero_extended } else { shifted >> (64 - ty.bits()) });
            return Some(());
        }
        if !ty.is_int() {
            return None;
        }
        let has = self.push_integer(ty, kind)?;
        match upper {
            _ if spare_bits == 0 || has == upper => {}
            Upper::Any => {}
            Upper::Zeros => {
                self.number((1 << ty.bits()) - 1);
                self.ops(&[DW_OP_and]);
            }
            Upper::Signs => {
                for shift in [DW_OP_shl, DW_OP_shra] {
                    self.number(spare_bits.into());
                    self.ops(&[shift]);
                }
            }
        }
        Some(())
    }

    /// Returns what is known of the upper bits.
    fn push_integer(&mut self, ty: Type, kind: TermKind) -> Option<Upper> {
        let load = |writer: &mut Self| writer.out.extend([DW_OP_deref_size.0, ty.bytes() as u8]);
        match kind {
            TermKind::Tracked(value) => match self.place(value)? {
                Place::Register(register) => self.register_plus(register, 0),
                Place::Slot(slot) => {
                    self.slot_address(slot, 0);
                    load(self);
                }
            },
            TermKind::Slot(slot, offset) => self.slot_address(slot, offset),
            TermKind::Unary(Conversion::Load, address) => {
                self.push(address, Upper::Any)?;
                load(self);
            }
            TermKind::Unary(Conversion::Low, input) => match self.variables.terms()[input].kind {
                TermKind::Binary(Operator::Concat, low, _) if self.variables.terms()[low].ty.bits() >= ty.bits() => {
                    self.push(low, Upper::Any)?;
                }
                _ => self.push(input, Upper::Any)?,
            },
            TermKind::Unary(Conversion::ZeroExtend, input) => {
                return self.push(input, Upper::Zeros).map(|()| Upper::Zeros);
            }
            TermKind::Unary(Conversion::SignExtend, input) => {
                return self.push(input, Upper::Signs).map(|()| Upper::Signs);
            }
            TermKind::Binary(operator, left, right) => self.push_operation(operator, left, right)?,
            TermKind::Unknown | TermKind::Value(_) | TermKind::Int(_) => return None,
        }
        Some(Upper::Any)
    }

    fn push_operation(&mut self, operator: Operator, left: Term, right: Term) -> Option<()> {
        use Operator as O;
        let terms = self.variables.terms();
        if let (O::Add, TermKind::Tracked(value), TermKind::Int(offset)) =
            (operator, terms[left].kind, terms[right].kind)
            && let Place::Register(register) = self.place(value)?
        {
            self.register_plus(register, offset);
            return Some(());
        }
        // DWARF divides and compares with signs, which is right for an unsigned number only if its top bit is clear.
        let is_word = terms[left].ty.bits() == self.word_bits();
        let (left_upper, right_upper, ops): (_, _, &[DwOp]) = match operator {
            O::Add => (Upper::Any, Upper::Any, &[DW_OP_plus]),
            O::Sub => (Upper::Any, Upper::Any, &[DW_OP_minus]),
            O::Mul => (Upper::Any, Upper::Any, &[DW_OP_mul]),
            O::And => (Upper::Any, Upper::Any, &[DW_OP_and]),
            O::Or => (Upper::Any, Upper::Any, &[DW_OP_or]),
            O::Xor => (Upper::Any, Upper::Any, &[DW_OP_xor]),
            O::Shl => (Upper::Any, Upper::Zeros, &[DW_OP_shl]),
            O::LShr => (Upper::Zeros, Upper::Zeros, &[DW_OP_shr]),
            O::AShr => (Upper::Signs, Upper::Zeros, &[DW_OP_shra]),
            O::SDiv => (Upper::Signs, Upper::Signs, &[DW_OP_div]),
            O::SRem => (Upper::Signs, Upper::Signs, &[DW_OP_over, DW_OP_over, DW_OP_div, DW_OP_mul, DW_OP_minus]),
            O::Eq => (Upper::Zeros, Upper::Zeros, &[DW_OP_eq]),
            O::Ne => (Upper::Zeros, Upper::Zeros, &[DW_OP_ne]),
            O::Slt => (Upper::Signs, Upper::Signs, &[DW_OP_lt]),
            O::Sle => (Upper::Signs, Upper::Signs, &[DW_OP_le]),
            O::UDiv if !is_word => (Upper::Zeros, Upper::Zeros, &[DW_OP_div]),
            O::URem if !is_word => (Upper::Zeros, Upper::Zeros, &[DW_OP_mod]),
            O::Ult if !is_word => (Upper::Zeros, Upper::Zeros, &[DW_OP_lt]),
            O::Ule if !is_word => (Upper::Zeros, Upper::Zeros, &[DW_OP_le]),
            O::UDiv | O::URem | O::Ult | O::Ule | O::Concat => return None,
        };
        self.push(left, left_upper)?;
        self.push(right, right_upper)?;
        self.ops(ops);
        Some(())
    }

    fn slot_address(&mut self, slot: Slot, offset: i32) {
        let info = self.function.frame.slots[slot];
        let offset = info.offset.wrapping_add(offset.into());
        match self.variables.realigned_bytes.filter(|_| info.kind != mir_core::SlotKind::Incoming) {
            Some(bytes) => self.register_plus(self.encoder.platform().stack_pointer, offset.wrapping_add(bytes.into())),
            None => {
                self.ops(&[DW_OP_fbreg]);
                self.signed(offset);
            }
        }
    }

    fn register_plus(&mut self, register: PReg, offset: i64) {
        self.numbered(DW_OP_breg0, DW_OP_bregx, self.encoder.dwarf_register(register).into());
        self.signed(offset);
    }

    fn number(&mut self, number: i64) {
        if let Ok(number) = u64::try_from(number) {
            self.numbered(DW_OP_lit0, DW_OP_constu, number);
        } else {
            self.ops(&[DW_OP_consts]);
            self.signed(number);
        }
    }

    /// Ends a piece of that size, unless it is empty.
    fn piece(&mut self, bytes: u32) {
        if bytes > 0 {
            self.ops(&[DW_OP_piece]);
            self.unsigned(bytes.into());
        }
    }

    /// The operation for `number` in the run from `first`, or `general` with it as an operand.
    fn numbered(&mut self, first: DwOp, general: DwOp, number: u64) {
        if number < SHORT_FORMS {
            self.out.push(first.0 + number as u8);
        } else {
            self.ops(&[general]);
            self.unsigned(number);
        }
    }

    fn ops(&mut self, ops: &[DwOp]) {
        self.out.extend(ops.iter().map(|op| op.0));
    }

    fn unsigned(&mut self, number: u64) {
        self.out.extend_from_slice(gimli::leb128::write::Leb128::unsigned(number).bytes());
    }

    fn signed(&mut self, number: i64) {
        self.out.extend_from_slice(gimli::leb128::write::Leb128::signed(number).bytes());
    }
}

/// The smaller of two sizes, of which either may be open.
fn smaller(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.into_iter().chain(b).min()
}

/// Whether a value of type `ty` looks in a register as it does in memory.
fn fills_its_bytes(ty: Type) -> bool {
    ty.element_bits().is_multiple_of(8)
}
