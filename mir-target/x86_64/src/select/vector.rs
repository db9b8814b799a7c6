//! Vector arithmetic, comparisons and extensions.

use mir_core::{Condition, Inst, Opcode, Operand, Type, VReg};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, Tree, emit};

use super::address::emit_folding;
use super::partial_loads;
use super::shuffle::{UNPACK_HIGH, UNPACK_LOW};
use crate::features::Features;
use crate::table::*;
use crate::target::X86;
use crate::vex::at_width;

/// The conditions of `cmpps`, each with its immediate. The last two need AVX.
pub(super) const FLOAT_PREDICATES: [(Condition, i64); 10] = {
    use Condition::*;
    [(FOeq, 0), (FOlt, 1), (FOle, 2), (FUno, 3), (FUne, 4), (FUge, 5), (FUgt, 6), (FOrd, 7), (FUeq, 8), (FOne, 12)]
};

impl X86 {
    pub(super) fn select_vector(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        use Opcode as O;
        let (opcode, result) = (s.opcode(inst), s.value(inst, 0));
        let (ty, from) = s.result_and_input_types(inst);
        match opcode {
            O::G_EXTRACT_LANE if partial_loads::load_lane(s, inst) => {}
            O::G_BITCAST
            | O::G_SHUFFLE
            | O::G_SPLAT
            | O::G_INSERT_LANE
            | O::G_EXTRACT_LANE
            | O::G_EXTRACT_HALF
            | O::G_CONCAT => {
                let value = self.move_lanes(s, inst);
                s.copy(result, value);
            }
            O::G_SHL | O::G_LSHR | O::G_ASHR if let Some(count) = s.int(s.value(inst, 2)) => {
                let row = match (opcode, ty.element_bits()) {
                    (O::G_SHL, 16) => PSLLWri,
                    (O::G_SHL, 32) => PSLLDri,
                    (O::G_SHL, 64) => PSLLQri,
                    (O::G_LSHR, 16) => PSRLWri,
                    (O::G_LSHR, 32) => PSRLDri,
                    (O::G_LSHR, 64) => PSRLQri,
                    (O::G_ASHR, 16) => PSRAWri,
                    (O::G_ASHR, 32) => PSRADri,
                    _ => return false,
                };
                emit!(s, at_width(row, ty), result, s.value(inst, 1), count & 0xff);
            }
            O::G_ICMP => {
                let rows = match s.condition(inst) {
                    Condition::Eq => [PCMPEQBrr, PCMPEQWrr, PCMPEQDrr, PCMPEQQrr],
                    _ => [PCMPGTBrr, PCMPGTWrr, PCMPGTDrr, PCMPGTQrr],
                };
                let operands = [result, s.value(inst, 2), s.value(inst, 3)].map(Operand::from);
                emit_folding(s, at_width(rows.by_size(from), ty), &operands, 2);
            }
            O::G_FCMP => return compare_floats(s, inst).is_some(),
            O::G_SELECT if self.has(Features::AVX) => {
                let [mask, then, otherwise] = [1, 2, 3].map(|index| s.value(inst, index));
                let row = [VPBLENDVBrrr, VPBLENDVBrrr, VBLENDVPSrrr, VBLENDVPDrrr].by_size(ty);
                let signs = if ty.element_bits() == 16 { mask } else { signs_of(s, mask) };
                emit_folding(s, at_width(row, ty), &[result, otherwise, then, signs].map(Operand::from), 2);
            }
            O::G_ZEXT_LOW | O::G_SEXT_LOW if let Some(row) = self.rows.row(opcode, ty, from) => {
                partial_loads::widen(s, row, result, s.value(inst, 1))
            }
            O::G_ZEXT_HALF | O::G_SEXT_HALF => extend_half(s, inst),
            O::G_MASK_BITS => {
                let mut input = signs_of(s, s.value(inst, 1));
                if from == Type::V8I16 {
                    let zero = s.new_int(from, 0);
                    input = s.compute(PACKSSWBrr, from, &[input.into(), zero.into()]);
                }
                emit!(s, at_width([PMOVMSKBrr, PMOVMSKBrr, MOVMSKPSrr, MOVMSKPDrr].by_size(from), from), result, input);
            }
            O::G_AND if let Some([inverted, other]) = with_inverted(s, result) => {
                let row = if ty.bits() == 256 && !self.has(Features::AVX2) { ANDNPSrr } else { PANDNrr };
                emit_folding(s, at_width(row, ty), &[result, inverted, other].map(Operand::from), 2);
            }
            _ => return self.select_direct(s, inst),
        }
        true
    }
}

fn compare_floats(s: &mut Selector<'_>, inst: Inst) -> Option<Inst> {
    let predicate_for =
        |wanted: Condition| FLOAT_PREDICATES.iter().find(|(known, _)| *known == wanted).map(|&(_, number)| number);
    let (condition, [result, a, b]) = (s.condition(inst), [0, 2, 3].map(|index| s.value(inst, index)));
    let (predicate, a, b) = match predicate_for(condition) {
        Some(predicate) => (predicate, a, b),
        None => (predicate_for(condition.swapped())?, b, a),
    };
    let ty = s.ty(a);
    let row = if ty.element() == Type::F32 { CMPPSrri } else { CMPPDrri };
    Some(emit_folding(s, at_width(row, ty), &[result.into(), a.into(), b.into(), predicate.into()], 2))
}

/// A vector whose lanes have the signs of those of `mask`.
pub(super) fn signs_of(s: &Selector<'_>, mask: VReg) -> VReg {
    match *s.shared_tree(mask, 1) {
        Tree::Compare(_, Condition::Sgt, Tree::Int(_, 0), value) | Tree::Ashr(_, value, Tree::Int(..)) => value.value(),
        _ => mask,
    }
}

/// If `result` is `!a & b`, those two.
fn with_inverted(s: &Selector<'_>, result: VReg) -> Option<[VReg; 2]> {
    use Tree::*;
    match *s.shared_tree(result, 2) {
        And(_, Xor(_, a, Int(_, -1)), b) | And(_, b, Xor(_, a, Int(_, -1))) => Some([a.value(), b.value()]),
        _ => None,
    }
}

/// Interleaves half of the lanes with the bits that extend them.
fn extend_half(s: &mut Selector<'_>, inst: Inst) {
    let (result, input) = (s.value(inst, 0), s.value(inst, 1));
    let (ty, from) = s.result_and_input_types(inst);
    let unpack = if s.operands(inst)[2] == Operand::Imm(0) { UNPACK_LOW } else { UNPACK_HIGH }.by_size(from);
    if s.opcode(inst) == Opcode::G_ZEXT_HALF {
        let zero = s.new_int(from, 0);
        emit!(s, unpack, result, input, zero);
    } else if is_mask(s.shared_tree(input, 4)) {
        emit!(s, unpack, result, input, input);
    } else if ty == Type::V2I64 {
        let zero = s.new_int(from, 0);
        let signs = s.compute(PCMPGTDrr, from, &[zero.into(), input.into()]);
        emit!(s, unpack, result, input, signs);
    } else {
        let doubled = s.compute(unpack, ty, &[input.into(), input.into()]);
        emit!(s, if ty == Type::V8I16 { PSRAWri } else { PSRADri }, result, doubled, i64::from(from.element_bits()));
    }
}

/// Whether each lane is known to be all ones or all zeros.
fn is_mask(tree: &Tree<'_>) -> bool {
    use Tree::*;
    match *tree {
        Compare(..) | Int(_, 0 | -1) => true,
        SextHalf(_, inner, _) | SextLow(_, inner) | ExtractHalf(_, inner, _) => is_mask(inner),
        And(_, a, b) | Or(_, a, b) | Xor(_, a, b) => is_mask(a) && is_mask(b),
        _ => false,
    }
}
