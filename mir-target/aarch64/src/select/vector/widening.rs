//! Operands that an instruction extends on the way: it takes half a register of narrow lanes for a whole of wide ones.

use std::ops::RangeInclusive;

use mir_core::{Constant, Inst, Opcode, Opcode as O, Operand, Type, VReg};
use mir_target_api::{Selector, Tree, emit};

use super::gather::{Byte, Gather, Splat, without_casts};
use super::narrower;
use crate::table::*;

/// The families of an instruction that widens.
#[derive(Clone, Copy)]
pub(super) struct BySign {
    pub(super) signed: [Opcode; 3],
    pub(super) unsigned: [Opcode; 3],
}

impl BySign {
    /// The row for the lanes of `narrow`.
    pub(super) fn row(self, is_signed: bool, narrow: Type) -> Opcode {
        if is_signed { self.signed } else { self.unsigned }.by_size(narrow)
    }
}

/// `row`, or its upper form.
pub(super) fn on_half(row: Opcode, is_upper: bool) -> Opcode {
    if is_upper { upper_form(row).expect("the row widens") } else { row }
}

/// The narrow lanes of which a vector is the extension.
#[derive(Clone, Copy)]
pub(super) enum Narrow {
    Half {
        vector: VReg,
        is_upper: bool,
    },
    Number(i64),
    /// The low bits of a scalar, or a lane, again and again.
    Splat(Splat),
    /// The bits of wide lanes from `shift` on, which one more instruction narrows.
    Bits {
        vector: VReg,
        shift: i64,
    },
}

impl Narrow {
    /// A half of `vector`. A shuffle that only brings a half down is looked through.
    pub(super) fn half(s: &Selector<'_>, vector: VReg, is_upper: bool) -> Self {
        if !is_upper && s.defined_by(without_casts(s, vector), O::G_SHUFFLE).is_some() {
            let gather = Gather::whole(s, vector).lower_half().traced(s);
            if let Some(Byte { source, place: place @ (0 | 8) }) = gather.run() {
                return Self::Half { vector: source, is_upper: place == 8 };
            }
        }
        Self::Half { vector, is_upper }
    }

    /// The same, or what it repeats.
    pub(super) fn factor(s: &Selector<'_>, vector: VReg, is_upper: bool) -> Self {
        match (s.int(vector), Splat::of(s, vector)) {
            (Some(number), _) => Self::Number(number),
            (_, Some(splat)) => Self::Splat(splat),
            _ => Self::half(s, vector, is_upper),
        }
    }

    /// `value` as an extension by that sign. Taking it in costs nothing, so others may read it too.
    pub(super) fn of(s: &Selector<'_>, value: VReg, is_signed: bool) -> Option<Self> {
        use Tree::{SextHalf, ZextHalf};
        let bits = s.ty(value).element_bits() / 2;
        if bits < 8 {
            return None;
        }
        if let Some(number) = s.int(value) {
            let least = if is_signed { -1 << (bits - 1) } else { 0 };
            return (least..least + (1 << bits)).contains(&number).then_some(Self::Number(number));
        }
        match s.opcode(s.definition(value)?) {
            O::G_ZEXT_HALF | O::G_SEXT_HALF => match *s.shared_tree(value, 2) {
                SextHalf(_, input, half) if is_signed => Some(Self::factor(s, input.value(), half == 1)),
                // What is extended by zeros twice is not negative in between.
                ZextHalf(_, input, half) if !is_signed || matches!(input, ZextHalf(..)) => {
                    Some(Self::factor(s, input.value(), half == 1))
                }
                _ => None,
            },
            O::G_SPLAT | O::G_SHUFFLE => match Splat::of(s, value)? {
                splat @ Splat::Scalar(scalar) if scalar_fits(s, scalar, bits, is_signed) => Some(Self::Splat(splat)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The half that an instruction must read for it, if that matters.
    pub(super) fn is_upper(self) -> Option<bool> {
        match self {
            Self::Half { is_upper, .. } => Some(is_upper),
            Self::Bits { .. } => Some(false),
            Self::Number(_) | Self::Splat(_) => None,
        }
    }

    /// The half that one instruction reads for both, if there is one.
    pub(super) fn common_half(a: Self, b: Self) -> Option<bool> {
        match (a.is_upper(), b.is_upper()) {
            (Some(a), Some(b)) if a != b => None,
            (a, b) => Some(a.or(b).unwrap_or(false)),
        }
    }

    /// A vector of type `ty` that has these lanes in the half that [`Self::is_upper`] names.
    pub(super) fn register(self, s: &mut Selector<'_>, ty: Type) -> VReg {
        match self {
            Self::Half { vector, .. } => vector,
            Self::Number(number) => s.new_int(ty, ty.element().sign_extend(number)),
            Self::Splat(Splat::Scalar(scalar)) if s.ty(scalar).is_float() => {
                s.compute(DUP_FLOATvS, ty, &[scalar.into()])
            }
            Self::Splat(Splat::Scalar(scalar)) => s.compute(DUPv.by_size(ty), ty, &[scalar.into()]),
            Self::Splat(Splat::Lane { vector, lane }) => {
                s.compute(DUP_LANEv.by_size(ty), ty, &[vector.into(), lane.into()])
            }
            Self::Bits { vector, shift: 0 } => s.compute(XTNv.by_size(ty), ty, &[vector.into()]),
            Self::Bits { vector, shift } => s.compute(SHRNv.by_size(ty), ty, &[vector.into(), shift.into()]),
        }
    }
}

/// Whether the integer `scalar` is plainly the extension of its low `bits`.
fn scalar_fits(s: &Selector<'_>, scalar: VReg, bits: u32, is_signed: bool) -> bool {
    let room = if is_signed { bits - 1 } else { bits };
    match s.shared_tree(scalar, 4) {
        Tree::Sext(_, input) => is_signed && input.ty().bits() <= bits,
        tree => tree.ty().is_int() && range_of(tree).is_some_and(|range| *range.end() < 1 << room),
    }
}

/// The numbers that `tree` can be, if they are plainly small and not negative, so that nothing in it wraps.
fn range_of(tree: &Tree<'_>) -> Option<RangeInclusive<i64>> {
    use Tree::*;
    let ends = |tree: &Tree<'_>| range_of(tree).map(RangeInclusive::into_inner);
    let (least, most) = match *tree {
        Int(_, number) => (number, number),
        Zext(_, input) if input.ty().bits() <= 32 => ends(input).unwrap_or((0, (1 << input.ty().bits()) - 1)),
        Trunc(_, input) => ends(input)?,
        And(_, _, &Int(_, mask)) => (0, mask),
        Or(_, a, b) => {
            let ((a_least, a_most), (b_least, b_most)) = (ends(a)?, ends(b)?);
            (a_least.max(b_least), a_most + b_most)
        }
        Sub(_, a, b) => {
            let ((a_least, a_most), (b_least, b_most)) = (ends(a)?, ends(b)?);
            (a_least - b_most, a_most - b_least)
        }
        _ => return None,
    };
    let limit = 1 << (tree.ty().bits() - 1).min(32);
    (0 <= least && least <= most && most < limit).then_some(least..=most)
}

/// Two operands that one instruction can extend alike.
#[derive(Clone, Copy)]
pub(super) struct NarrowPair {
    pub(super) inputs: [Narrow; 2],
    pub(super) is_signed: bool,
    pub(super) is_upper: bool,
}

impl NarrowPair {
    pub(super) fn new(inputs @ [a, b]: [Narrow; 2], is_signed: bool) -> Option<Self> {
        Some(Self { inputs, is_signed, is_upper: Narrow::common_half(a, b)? })
    }

    pub(super) fn of(s: &Selector<'_>, [a, b]: [VReg; 2]) -> Option<Self> {
        let by = |is_signed| Self::new([Narrow::of(s, a, is_signed)?, Narrow::of(s, b, is_signed)?], is_signed);
        by(false).or_else(|| by(true))
    }

    /// The inputs of the absolute difference that `value` extends, if nothing but its two extensions read that.
    pub(super) fn of_difference(s: &Selector<'_>, value: VReg) -> Option<Self> {
        use Tree::*;
        s.defined_by(value, O::G_ZEXT_HALF)?;
        let &ZextHalf(_, difference @ (&Uabd(_, a, b) | &Sabd(_, a, b)), half) = s.shared_tree(value, 2) else {
            return None;
        };
        let is_free = s.use_count(difference.value()) <= 2 && s.is_no_colder(s.definition(difference.value())?);
        let inputs = [a, b].map(|input| Narrow::Half { vector: input.value(), is_upper: half == 1 });
        Self::new(inputs, matches!(difference, Sabd(..))).filter(|_| is_free)
    }

    /// Emits the row of `families` on the `accumulator`, if there is one, and these two.
    pub(super) fn emit(self, s: &mut Selector<'_>, families: BySign, result: VReg, accumulator: Option<VReg>) {
        let narrow = narrower(s.ty(result));
        let [a, b] = self.inputs.map(|input| input.register(s, narrow));
        let row = on_half(families.row(self.is_signed, narrow), self.is_upper);
        match accumulator {
            Some(accumulator) => emit!(s, row, result, accumulator, a, b),
            None => emit!(s, row, result, a, b),
        };
    }
}

/// One half of a register, extended.
#[derive(Clone, Copy)]
pub(super) struct ExtendedHalf {
    pub(super) vector: VReg,
    pub(super) is_upper: bool,
    pub(super) is_signed: bool,
}

impl ExtendedHalf {
    pub(super) fn of(s: &Selector<'_>, value: VReg) -> Option<Self> {
        let inst = s.definition(value).filter(|&inst| matches!(s.opcode(inst), O::G_ZEXT_HALF | O::G_SEXT_HALF))?;
        let is_upper = s.operands(inst)[2] != Operand::Imm(0);
        let Narrow::Half { vector, is_upper } = Narrow::half(s, s.value(inst, 1), is_upper) else { return None };
        Some(Self { vector, is_upper, is_signed: s.opcode(inst) == O::G_SEXT_HALF })
    }

    /// The row of `families` that extends it to lanes of the vector type `wide`.
    pub(super) fn row(self, families: BySign, wide: Type) -> Opcode {
        on_half(families.row(self.is_signed, narrower(wide)), self.is_upper)
    }
}

/// Emits two or three extensions by zeros in a row as one look-up, which gives zero for an index past its table.
fn extend_by_look_up(s: &mut Selector<'_>, result: VReg) -> bool {
    const ZERO: u8 = 0xff;
    let (mut source, mut first_byte, mut steps) = (s.shared_tree(result, 3), 0, 0);
    while let Tree::ZextHalf(_, input, half) = *source {
        (source, first_byte, steps) = (input, 8 * half as usize + first_byte / 2, steps + 1);
    }
    if steps < 2 {
        return false;
    }
    let [narrow, wide] = [source.ty(), s.ty(result)].map(|ty| ty.element().bytes() as usize);
    let index = |place: usize| {
        if place % wide < narrow { (first_byte + place / wide * narrow + place % wide) as u8 } else { ZERO }
    };
    let indexes = s.add_bytes(&std::array::from_fn::<_, 16, _>(index));
    let indexes = s.new_constant(Type::V16I8, Constant::Bytes(indexes));
    emit!(s, TBLv, result, source, indexes);
    true
}

/// Selects `G_ZEXT_HALF` or `G_SEXT_HALF`.
pub(super) fn extend(s: &mut Selector<'_>, inst: Inst) {
    let result = s.value(inst, 0);
    if let Some(inputs) = NarrowPair::of_difference(s, result) {
        return inputs.emit(s, BySign { signed: SABDLv, unsigned: UABDLv }, result, None);
    }
    let ExtendedHalf { vector, is_upper, is_signed } = ExtendedHalf::of(s, result).expect("it is an extension");
    if !is_signed && s.is_in_hot_loop() && extend_by_look_up(s, result) {
        return;
    }
    let families =
        if is_upper { BySign { signed: SXTL2v, unsigned: UXTL2v } } else { BySign { signed: SXTLv, unsigned: UXTLv } };
    emit!(s, families.row(is_signed, narrower(s.ty(result))), result, vector);
}
