//! Two registers packed into one of narrower lanes, with the shifts and sums that narrowing can take in.
//!
//! One instruction makes the lower half of the result, and its upper form then fills in the other.

use mir_core::{Inst, Opcode, Opcode as O, Operand};
use mir_target_api::{Selector, Tree, emit};
use smallvec::SmallVec;

use super::widening::on_half;
use crate::table::*;

/// The instruction that narrows one register.
struct Narrowing {
    family: [Opcode; 3],
    inputs: SmallVec<[Operand; 2]>,
}

impl Narrowing {
    fn new(family: [Opcode; 3], inputs: &[Operand]) -> Self {
        Self { family, inputs: inputs.into() }
    }

    /// The one that also computes `tree`, for plain truncation. It keeps no bit that a shift brings in or that a sum
    /// carries out, so signs do not matter.
    fn truncating(tree: &Tree<'_>) -> Option<Self> {
        use Tree::*;
        let bits = i64::from(tree.ty().element_bits() / 2);
        let (input, count, rounds) = match *tree {
            Lshr(_, input, &Int(_, count)) | Ashr(_, input, &Int(_, count)) if (1..=bits).contains(&count) => {
                match *input {
                    Add(_, input, &Int(_, half)) if half == 1 << (count - 1) => (input, count, true),
                    _ => (input, count, false),
                }
            }
            LshrRound(_, input, count) | AshrRound(_, input, count) if count <= bits => (input, count, true),
            _ => return None,
        };
        Some(match *input {
            Add(_, a, b) if count == bits => Self::new(if rounds { RADDHNv } else { ADDHNv }, &[a.into(), b.into()]),
            Sub(_, a, b) if count == bits => Self::new(if rounds { RSUBHNv } else { SUBHNv }, &[a.into(), b.into()]),
            _ => Self::new(if rounds { RSHRNv } else { SHRNv }, &[input.into(), count.into()]),
        })
    }

    /// The one for the saturating `packing` of `tree`.
    fn saturating(packing: Opcode, tree: &Tree<'_>) -> Self {
        use Tree::*;
        let bits = i64::from(tree.ty().element_bits() / 2);
        let shift = match (packing, *tree) {
            (O::G_PACK_SSAT, Ashr(_, input, &Int(_, count))) => Some((SQSHRNv, input, count)),
            (O::G_PACK_SSAT, AshrRound(_, input, count)) => Some((SQRSHRNv, input, count)),
            (O::G_PACK_SUSAT, Ashr(_, input, &Int(_, count))) => Some((SQSHRUNv, input, count)),
            (O::G_PACK_SUSAT, AshrRound(_, input, count)) => Some((SQRSHRUNv, input, count)),
            // After this shift no number is negative.
            (O::G_PACK_USAT | O::G_PACK_SUSAT, Lshr(_, input, &Int(_, count))) => Some((UQSHRNv, input, count)),
            (O::G_PACK_USAT, LshrRound(_, input, count)) => Some((UQRSHRNv, input, count)),
            _ => None,
        };
        match (shift, packing) {
            (Some((family, input, count)), _) if (1..=bits).contains(&count) => {
                Self::new(family, &[input.into(), count.into()])
            }
            (_, O::G_PACK_SSAT) => Self::new(SQXTNv, &[tree.into()]),
            (_, O::G_PACK_SUSAT) => Self::new(SQXTUNv, &[tree.into()]),
            _ => Self::new(UQXTNv, &[tree.into()]),
        }
    }
}

/// The trees of the two inputs of `inst`. A short vector is packed with itself, which is no second use.
fn input_trees<'a>(s: &Selector<'a>, inst: Inst, depth: u32) -> [&'a Tree<'a>; 2] {
    let inputs @ [a, b] = s.pair(inst);
    let own_uses = if a == b { 2 } else { 1 };
    inputs.map(|input| {
        let is_foldable =
            s.use_count(input) == own_uses && s.definition(input).is_some_and(|inst| s.is_no_colder(inst));
        s.tree(input, if is_foldable { depth } else { 0 })
    })
}

fn emit_pair(s: &mut Selector<'_>, inst: Inst, [low, high]: [Narrowing; 2]) {
    let (result, [a, b]) = (s.value(inst, 0), s.pair(inst));
    let ty = s.ty(result);
    let half = s.compute(low.family.by_size(ty), ty, &low.inputs);
    if a == b {
        emit!(s, ZIP1vD, result, half, half);
    } else {
        s.emit(on_half(high.family.by_size(ty), true), &[&[result.into(), half.into()], &high.inputs[..]].concat());
    }
}

/// Selects a `G_TRUNC_PAIR`, if both its inputs fold.
pub(super) fn truncate(s: &mut Selector<'_>, inst: Inst) -> bool {
    let result = s.value(inst, 0);
    let ty = s.ty(result);
    let [Some(low), Some(high)] = input_trees(s, inst, 3).map(Narrowing::truncating) else { return false };
    let takes_high_halves =
        |side: &Narrowing| side.family == SHRNv && side.inputs[1] == Operand::Imm(ty.element_bits().into());
    if takes_high_halves(&low) && takes_high_halves(&high) {
        emit!(s, UZP2v.by_size(ty), result, low.inputs[0], high.inputs[0]);
    } else {
        emit_pair(s, inst, [low, high]);
    }
    true
}

pub(super) fn saturate(s: &mut Selector<'_>, inst: Inst) {
    let sides = input_trees(s, inst, 1).map(|tree| Narrowing::saturating(s.opcode(inst), tree));
    emit_pair(s, inst, sides);
}
