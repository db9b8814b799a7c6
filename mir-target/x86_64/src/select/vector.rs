//! Vector arithmetic, and the moves of single lanes.

use mir_core::{Condition, Constant, Inst, Opcode, Operand, Type, VReg};

use super::address::{emit_at, emit_folding, try_folding};
use super::float::rounding_mode;
use super::shuffle::Shuffler;
use crate::features::Features;
use crate::table::*;
use crate::target::X86;
use mir_target_api::widths::lane_size;
use mir_target_api::{Selector, emit};

/// The one instruction that does a generic operation on vectors of type `ty`, and the extension that has it.
pub(crate) fn packed_opcode(opcode: Opcode, ty: Type) -> Option<(Opcode, Features)> {
    use Opcode as O;
    const NO: Opcode = Opcode::UNREACHABLE;
    let by_size = match opcode {
        O::G_ADD => [PADDBrr, PADDWrr, PADDDrr, PADDQrr],
        O::G_SUB => [PSUBBrr, PSUBWrr, PSUBDrr, PSUBQrr],
        O::G_MUL => [NO, PMULLWrr, PMULLDrr, NO],
        O::G_AND => [PANDrr; 4],
        O::G_OR => [PORrr; 4],
        O::G_XOR => [PXORrr; 4],
        O::G_SMULH => [NO, PMULHWrr, NO, NO],
        O::G_UMULH => [NO, PMULHUWrr, NO, NO],
        O::G_SMIN => [PMINSBrr, PMINSWrr, PMINSDrr, NO],
        O::G_SMAX => [PMAXSBrr, PMAXSWrr, PMAXSDrr, NO],
        O::G_UMIN => [PMINUBrr, PMINUWrr, PMINUDrr, NO],
        O::G_UMAX => [PMAXUBrr, PMAXUWrr, PMAXUDrr, NO],
        O::G_SADDSAT => [PADDSBrr, PADDSWrr, NO, NO],
        O::G_UADDSAT => [PADDUSBrr, PADDUSWrr, NO, NO],
        O::G_SSUBSAT => [PSUBSBrr, PSUBSWrr, NO, NO],
        O::G_USUBSAT => [PSUBUSBrr, PSUBUSWrr, NO, NO],
        O::G_ABS => [PABSBrr, PABSWrr, PABSDrr, NO],
        O::G_FADD => [NO, NO, ADDPSrr, ADDPDrr],
        O::G_FSUB => [NO, NO, SUBPSrr, SUBPDrr],
        O::G_FMUL => [NO, NO, MULPSrr, MULPDrr],
        O::G_FDIV => [NO, NO, DIVPSrr, DIVPDrr],
        O::G_FSQRT => [NO, NO, SQRTPSrr, SQRTPDrr],
        O::G_SITOFP => [NO, NO, CVTDQ2PSrr, NO],
        O::G_FPTOSI => [NO, NO, CVTTPS2DQrr, NO],
        _ => rounding_mode(opcode).map(|_| [NO, NO, ROUNDPSrri, ROUNDPDrri])?,
    };
    let row = by_size[lane_size(ty)];
    let needs = match row {
        NO => return None,
        PABSBrr | PABSWrr | PABSDrr => Features::SSSE3,
        PMULLDrr | PMINSBrr | PMINSDrr | PMAXSBrr | PMAXSDrr | PMINUWrr | PMINUDrr | PMAXUWrr | PMAXUDrr => {
            Features::SSE4_1
        }
        ROUNDPSrri | ROUNDPDrri => Features::SSE4_1,
        _ => Features::empty(),
    };
    Some((row, needs))
}

impl X86 {
    pub(super) fn select_vector(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        use Opcode as O;
        let (opcode, result) = (s.opcode(inst), s.value(inst, 0));
        let mut operands: smallvec::SmallVec<[Operand; 4]> = smallvec::smallvec![result.into()];
        operands.extend(s.inputs(inst).map(Operand::from));
        let Some(input) = s.inputs(inst).next() else { return false };
        let (ty, from) = (s.ty(result), s.ty(input));
        let row = match opcode {
            O::G_BITCAST | O::G_SHUFFLE | O::G_SPLAT | O::G_INSERT_LANE | O::G_EXTRACT_LANE => {
                let value = self.move_lanes(s, inst);
                s.copy(result, value);
                return true;
            }
            O::G_SHL | O::G_LSHR | O::G_ASHR => {
                let by_size = [[PSLLWri, PSLLDri, PSLLQri], [PSRLWri, PSRLDri, PSRLQri], [PSRAWri, PSRADri, PSRADri]];
                let Some(count) = s.int(s.value(inst, 2)) else { return false };
                emit!(s, by_size[opcode.index() - O::G_SHL.index()][lane_size(ty) - 1], result, input, count & 0xff);
                return true;
            }
            O::G_ICMP if s.condition(inst) == Condition::Eq => {
                [PCMPEQBrr, PCMPEQWrr, PCMPEQDrr, PCMPEQQrr][lane_size(from)]
            }
            O::G_ICMP => [PCMPGTBrr, PCMPGTWrr, PCMPGTDrr, PCMPGTQrr][lane_size(from)],
            O::G_FCMP => {
                use Condition::*;
                let predicate = |condition| {
                    [FOeq, FOlt, FOle, FUno, FUne, FUge, FUgt, FOrd].iter().position(|&own| own == condition)
                };
                if predicate(s.condition(inst)).is_none() {
                    operands.swap(1, 2);
                }
                let Some(predicate) = predicate(s.condition(inst)).or(predicate(s.condition(inst).swapped())) else {
                    return false;
                };
                operands.push((predicate as i64).into());
                if from == Type::V4F32 { CMPPSrri } else { CMPPDrri }
            }
            O::G_ZEXT_HALF => [PMOVZXBWrr, PMOVZXWDrr, PMOVZXDQrr][lane_size(from)],
            O::G_SEXT_HALF => [PMOVSXBWrr, PMOVSXWDrr, PMOVSXDQrr][lane_size(from)],
            O::G_MASK_BITS => {
                if from == Type::V8I16 {
                    let zero = s.new_int(from, 0);
                    operands[1] = s.compute(PACKSSWBrr, from, &[input.into(), zero.into()]).into();
                }
                [PMOVMSKBrr, PMOVMSKBrr, MOVMSKPSrr, MOVMSKPDrr][lane_size(from)]
            }
            O::G_AND if let Some([inverted, other]) = with_inverted(s, s.pair(inst)) => {
                (operands[1], operands[2]) = (inverted.into(), other.into());
                PANDNrr
            }
            _ => {
                let Some((row, _)) = packed_opcode(opcode, ty) else { return false };
                operands.extend(rounding_mode(opcode).map(Operand::Imm));
                row
            }
        };
        emit_folding(s, row, &operands, s.inputs(inst).count());
        true
    }

    /// The register with the result of an instruction that only moves bits.
    fn move_lanes(&self, s: &mut Selector<'_>, inst: Inst) -> VReg {
        let (ty, input) = (s.ty(s.value(inst, 0)), s.value(inst, 1));
        match (s.opcode(inst), s.operands(inst)) {
            (Opcode::G_SHUFFLE, &[.., Operand::Mask(mask)]) => {
                let lanes: smallvec::SmallVec<[_; 16]> = s.shuffle_mask(mask).collect();
                let other = s.value(inst, 2);
                Shuffler { s, target: self }.of_lanes(input, other, &lanes)
            }
            (Opcode::G_SPLAT, _) => {
                let first = into_vector(s, input);
                Shuffler { s, target: self }.of_lanes(first, first, &[Some(0); 16][..ty.lanes() as usize])
            }
            (Opcode::G_INSERT_LANE, _) => self.insert(s, inst),
            (Opcode::G_EXTRACT_LANE, _) => self.extract(s, input, s.int(s.value(inst, 2)).unwrap_or(0)),
            _ => input,
        }
    }

    fn extract(&self, s: &mut Selector<'_>, vector: VReg, lane: i64) -> VReg {
        let (ty, count) = (s.ty(vector).element(), s.ty(vector).lanes());
        if ty.is_int() && (lane != 0 && self.has(Features::SSE4_1) || ty == Type::I16) {
            let row = [PEXTRBrri, PEXTRWrri, PEXTRDrri, PEXTRQrri][lane_size(ty)];
            return s.compute(row, ty, &[vector.into(), lane.into()]);
        }
        if ty == Type::I8 {
            let word = s.compute(PEXTRWrri, Type::I32, &[vector.into(), (lane / 2).into()]);
            return if lane % 2 == 0 { word } else { s.compute(SHR32ri, Type::I32, &[word.into(), 8.into()]) };
        }
        let moved = Shuffler { s, target: self }.of_lanes(
            vector,
            vector,
            &[Some(lane as u32), None, None, None][..count as usize],
        );
        let first = first_lane(s, moved, ty);
        match ty {
            Type::I32 => s.compute(MOVSS2DIrr, ty, &[first.into()]),
            Type::I64 => s.compute(MOVSDto64rr, ty, &[first.into()]),
            _ => first,
        }
    }

    /// Selects a whole chain of insertions.
    fn insert(&self, s: &mut Selector<'_>, last: Inst) -> VReg {
        let ty = s.ty(s.value(last, 0));
        let (mut room, mut next, mut base) = ([None; 16], Some(last), s.value(last, 1));
        let lanes = &mut room[..ty.lanes() as usize];
        while let Some(inst) = next {
            lanes[s.int(s.value(inst, 3)).unwrap_or(0) as usize].get_or_insert(s.value(inst, 2));
            base = s.value(inst, 1);
            next = s.foldable(base, Opcode::G_INSERT_LANE).filter(|&earlier| s.block_of(earlier) == s.block_of(last));
        }
        let is_blank = s.constant(base) == Some(Constant::Undef) || lanes.iter().all(Option::is_some);
        if is_blank && ty.element_bits() >= 32 {
            return gather(s, lanes, lane_size(ty)).unwrap_or(base);
        }
        let is_zeroing = s.int(base) == Some(0) && matches!(ty, Type::V4I32 | Type::V2I64);
        if let Some(first) = lanes[0].filter(|_| is_zeroing || is_blank && (ty != Type::V16I8 || lanes[1].is_none())) {
            (base, lanes[0]) = (into_vector(s, first), None);
        } else if is_blank {
            base = s.new_int(ty, 0);
        }
        if ty == Type::V16I8 && !self.has(Features::SSE4_1) {
            return (0..)
                .zip(lanes.chunks(2))
                .fold(base, |vector, (word, pair)| insert_bytes(s, vector, word, [pair[0], pair[1]]));
        }
        let count = ty.lanes();
        (0..count).zip(lanes).filter_map(|(lane, value)| Some((lane, (*value)?))).fold(base, |vector, (lane, value)| {
            if ty == Type::V8I16 || !ty.has_floats() && self.has(Features::SSE4_1) {
                let (row, inserted) = ([PINSRBrri, PINSRWrri, PINSRDrri, PINSRQrri][lane_size(ty)], s.temporary(ty));
                emit_folding(s, row, &[inserted.into(), vector.into(), value.into(), i64::from(lane).into()], 2);
                return inserted;
            }
            let (single, mask) =
                (into_vector(s, value), [0, 1, 2, 3].map(|at| Some(if at == lane { count } else { at })));
            Shuffler { s, target: self }.of_lanes(vector, single, &mask[..count as usize])
        })
    }
}

/// The two inputs of a conjunction as the one whose complement is taken and the other, if one is a complement.
fn with_inverted(s: &Selector<'_>, [a, b]: [VReg; 2]) -> Option<[VReg; 2]> {
    [[a, b], [b, a]].into_iter().find_map(|[complement, other]| {
        let [inverted, ones] = s.pair_with_constant_last(s.defined_by(complement, Opcode::G_XOR)?);
        (s.int(ones) == Some(-1)).then_some([inverted, other])
    })
}

/// The first lane of `vector`, in the class of the floats that are as wide as `ty`.
pub(super) fn first_lane(s: &mut Selector<'_>, vector: VReg, ty: Type) -> VReg {
    let first = s.temporary(if ty.element_bits() == 64 { Type::F64 } else { Type::F32 });
    let whole = s.register(vector);
    s.copy(first, whole);
    first
}

/// A vector that starts with `value`. After an `i32` or `i64` it is zero.
fn into_vector(s: &mut Selector<'_>, value: VReg) -> VReg {
    let vector = s.temporary(Type::V16I8);
    match (s.ty(value), s.foldable_load(value)) {
        (Type::I64, Some(load)) => _ = emit_at(s, MOVQrm, &[vector.into()], load, &[]),
        (Type::I64, _) => _ = emit!(s, MOV64toPQIrr, vector, value),
        (Type::F32 | Type::F64, _) => {
            let register = s.register(value);
            s.copy(vector, register);
        }
        _ if try_folding(s, MOVDI2PDIrr, &[vector.into(), value.into()], 1).is_some() => {}
        _ => _ = emit!(s, MOVDI2PDIrr, vector, value),
    }
    vector
}

/// Interleaves lanes of `1 << size` bytes into one vector; none if all are arbitrary.
fn gather(s: &mut Selector<'_>, lanes: &[Option<VReg>], size: usize) -> Option<VReg> {
    if let [lane] = *lanes {
        return lane.map(|lane| into_vector(s, lane));
    }
    let (low, high) = lanes.split_at(lanes.len() / 2);
    let row = if low.len() << size == 8 { PUNPCKLQDQrr } else { PUNPCKLDQrr };
    match (gather(s, low, size), gather(s, high, size)) {
        (low, Some(high)) => Some(s.compute(row, Type::V16I8, &[low.unwrap_or(high).into(), high.into()])),
        (low, None) => low,
    }
}

/// Replaces one or both bytes of a word, as SSE2 inserts no single byte.
fn insert_bytes(s: &mut Selector<'_>, vector: VReg, word: i64, [low, high]: [Option<VReg>; 2]) -> VReg {
    if low.or(high).is_none() {
        return vector;
    }
    let mut on = |row, value: VReg, number: i64| s.compute(row, Type::I32, &[value.into(), number.into()]);
    let old = low.and(high).unwrap_or_else(|| on(PEXTRWrri, vector, word));
    let low = on(AND32ri, low.unwrap_or(old), 0xff);
    let high = if let Some(high) = high { on(SHL32ri, high, 8) } else { on(AND32ri, old, 0xff00) };
    let both = s.compute(OR32rr, Type::I32, &[low.into(), high.into()]);
    s.compute(PINSRWrri, Type::V16I8, &[vector.into(), both.into(), word.into()])
}

/// Selects a store of the first lane of an integer vector without moving it to a general register.
pub(super) fn store_lane(s: &mut Selector<'_>, store: Inst) -> bool {
    let (value, ty) = (s.value(store, 0), s.ty(s.value(store, 0)));
    let is_plain = matches!(ty, Type::I32 | Type::I64) && s.memory(store).is_some_and(|memory| !memory.is_ordered());
    let extraction =
        s.foldable(value, Opcode::G_EXTRACT_LANE).filter(|&inst| is_plain && s.int(s.value(inst, 2)) == Some(0));
    let Some(extraction) = extraction else { return false };
    let first = first_lane(s, s.value(extraction, 1), ty);
    emit_at(s, if ty == Type::I32 { MOVSSmr } else { MOVSDmr }, &[], store, &[first.into()]);
    true
}
