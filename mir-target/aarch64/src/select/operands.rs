//! Second operands that an instruction shifts or extends on the way.

use mir_core::{Opcode, Opcode as O, Operand, VReg};
use mir_target_api::{Selector, Tree};
use smallvec::SmallVec;

use super::tree_with;
use crate::table::*;

/// A register with a constant shift.
#[derive(Clone, Copy)]
pub(super) struct Shifted {
    pub(super) input: VReg,
    /// One of [`shift`].
    pub(super) kind: i64,
    pub(super) count: i64,
}

impl Shifted {
    /// `value` as a shift or a rotation that is worth folding.
    pub(super) fn of(s: &Selector<'_>, value: VReg) -> Option<Self> {
        use Tree::*;
        let tree = tree_with(s, value, &[O::G_SHL, O::G_LSHR, O::G_ASHR, O::G_ROTL, O::G_ROTR], 1)?;
        let bits = i64::from(tree.ty().bits());
        // A right shift of a narrow integer would bring down the arbitrary bits above it.
        let (input, kind, count) = match *tree {
            Shl(_, input, &Int(_, count)) => (input, shift::LSL, count),
            Lshr(_, input, &Int(_, count)) if bits >= 32 => (input, shift::LSR, count),
            Ashr(_, input, &Int(_, count)) if bits >= 32 => (input, shift::ASR, count),
            Rotr(_, input, &Int(_, count)) => (input, shift::ROR, count),
            Rotl(_, input, &Int(_, count)) => (input, shift::ROR, count.wrapping_neg()),
            _ => return None,
        };
        Some(Self { input: input.value(), kind, count: count & (bits - 1) })
    }
}

/// The low 8, 16 or 32 bits of a register, extended.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    pub(super) input: VReg,
    pub(super) bits: u32,
    pub(super) is_signed: bool,
}

impl Extension {
    /// `value` as an extension that is worth folding. One that a load does for nothing is left to it.
    pub(super) fn of(s: &Selector<'_>, value: VReg) -> Option<Self> {
        use Tree::*;
        let definition = s.definition(value)?;
        let is_worth_trying = matches!(s.opcode(definition), O::G_ZEXT | O::G_SEXT | O::G_AND)
            && (s.use_count(value) == 1 || s.is_only_address(value) && s.is_here(definition))
            && s.is_no_colder(definition);
        if !is_worth_trying {
            return None;
        }
        let (input, bits, is_signed) = match *s.shared_tree(value, 1) {
            Zext(_, input) | Sext(_, input) if s.defined_by(input.value(), O::G_LOAD).is_some() => return None,
            Zext(_, input) => (input, input.ty().bits(), false),
            Sext(_, input) => (input, input.ty().bits(), true),
            And(_, input, &Int(_, mask)) if is_low_mask(mask as u64) => (input, mask.count_ones(), false),
            _ => return None,
        };
        let fits = matches!(bits, 8 | 16 | 32) && bits < s.ty(value).bits();
        fits.then_some(Self { input: input.value(), bits, is_signed })
    }

    /// Its number in an instruction: `uxtb` to `uxtx`, then `sxtb` to `sxtx`.
    fn code(self) -> i64 {
        const SIGNED: i64 = 4;
        i64::from((self.bits / 8).ilog2()) + if self.is_signed { SIGNED } else { 0 }
    }
}

/// Whether the ones of `mask` are all below its zeros.
pub(super) fn is_low_mask(mask: u64) -> bool {
    mask & mask.wrapping_add(1) == 0
}

/// The rows of an addition, a subtraction or a comparison for each form of its second operand.
pub(super) struct Arithmetic {
    plain: [Opcode; 2],
    shifted: [Opcode; 2],
    extended: [Opcode; 2],
}

pub(super) const ADDITION: Arithmetic = Arithmetic { plain: ADDrr, shifted: ADDrs, extended: ADDrx };
pub(super) const SUBTRACTION: Arithmetic = Arithmetic { plain: SUBrr, shifted: SUBrs, extended: SUBrx };
pub(super) const COMPARISON: Arithmetic = Arithmetic { plain: CMPrr, shifted: CMPrs, extended: CMPrx };

/// The second operand of [`Arithmetic`].
#[derive(Clone, Copy)]
pub(super) enum Second {
    Plain(VReg),
    Shifted(Shifted),
    /// An extension, and a left shift after it.
    Extended(Extension, i64),
}

impl Second {
    /// `value` with as much of its computation as the instruction can take over.
    pub(super) fn of(s: &Selector<'_>, value: VReg) -> Self {
        const LONGEST_SHIFT_OF_EXTENSION: i64 = 4;
        match Shifted::of(s, value) {
            Some(Shifted { input, kind: shift::LSL, count: count @ ..=LONGEST_SHIFT_OF_EXTENSION })
                if let Some(extension) = Extension::of(s, input) =>
            {
                Self::Extended(extension, count)
            }
            Some(Shifted { kind: shift::ROR, .. }) => Self::Plain(value),
            Some(shifted) => Self::Shifted(shifted),
            None => Extension::of(s, value).map_or(Self::Plain(value), |extension| Self::Extended(extension, 0)),
        }
    }

    /// Of the two operands of an instruction that could exchange them, the one that stays whole and the second. It
    /// also says whether they were exchanged.
    pub(super) fn of_either(s: &Selector<'_>, [a, b]: [VReg; 2]) -> (VReg, Self, bool) {
        match Self::of(s, b) {
            plain @ Self::Plain(_) => match Self::of(s, a) {
                Self::Plain(_) => (a, plain, false),
                folded => (b, folded, true),
            },
            folded => (a, folded, false),
        }
    }
}

impl Arithmetic {
    /// Emits the row on `bits` bits that takes the `leading` operands and then `second`.
    pub(super) fn emit(&self, s: &mut Selector<'_>, bits: u32, leading: &[Operand], second: Second) {
        let mut operands = SmallVec::<[Operand; 5]>::from_slice(leading);
        let family = match second {
            Second::Plain(input) => {
                operands.push(input.into());
                self.plain
            }
            Second::Shifted(Shifted { input, kind, count }) => {
                operands.extend_from_slice(&[input.into(), kind.into(), count.into()]);
                self.shifted
            }
            Second::Extended(extension, count) => {
                operands.extend_from_slice(&[extension.input.into(), extension.code().into(), count.into()]);
                self.extended
            }
        };
        s.emit(family.by_bits(bits), &operands);
    }
}
