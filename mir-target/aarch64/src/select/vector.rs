//! NEON: vector arithmetic, comparisons, lanes and shuffles.

use mir_core::{Condition, Constant, Inst, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;

use super::memory;
use crate::table::*;
use mir_target_api::widths::lane_size;
use mir_target_api::{Selector, emit};

/// The row that takes the operands of a generic operation on vectors of type `ty` as they are.
pub(crate) fn vector_opcode(opcode: Opcode, ty: Type) -> Option<Opcode> {
    use Opcode as O;
    let (first, sizes) = match opcode {
        O::G_AND => return Some(ANDv),
        O::G_OR => return Some(ORRv),
        O::G_XOR => return Some(EORv),
        O::G_ADD => (ADDvB, 0..4),
        O::G_SUB => (SUBvB, 0..4),
        O::G_MUL => (MULvB, 0..3),
        O::G_SMIN => (SMINvB, 0..3),
        O::G_SMAX => (SMAXvB, 0..3),
        O::G_UMIN => (UMINvB, 0..3),
        O::G_UMAX => (UMAXvB, 0..3),
        O::G_SADDSAT => (SQADDvB, 0..4),
        O::G_UADDSAT => (UQADDvB, 0..4),
        O::G_SSUBSAT => (SQSUBvB, 0..4),
        O::G_USUBSAT => (UQSUBvB, 0..4),
        O::G_ABS => (ABSvB, 0..4),
        O::G_CTLZ => (CLZvB, 0..3),
        O::G_CTPOP => (CNTvB, 0..1),
        O::G_BITREVERSE => (RBITvB, 0..1),
        O::G_TRUNC_PAIR => (UZP1vB, 0..3),
        O::G_FADD => (FADDvS, 2..4),
        O::G_FSUB => (FSUBvS, 2..4),
        O::G_FMUL => (FMULvS, 2..4),
        O::G_FDIV => (FDIVvS, 2..4),
        O::G_FMINNUM => (FMINNMvS, 2..4),
        O::G_FMAXNUM => (FMAXNMvS, 2..4),
        O::G_FMINIMUM => (FMINvS, 2..4),
        O::G_FMAXIMUM => (FMAXvS, 2..4),
        O::G_FNEG => (FNEGvS, 2..4),
        O::G_FABS => (FABSvS, 2..4),
        O::G_FSQRT => (FSQRTvS, 2..4),
        O::G_FFLOOR => (FRINTMvS, 2..4),
        O::G_FCEIL => (FRINTPvS, 2..4),
        O::G_FTRUNC => (FRINTZvS, 2..4),
        O::G_FROUND => (FRINTAvS, 2..4),
        O::G_FROUNDEVEN => (FRINTNvS, 2..4),
        O::G_FRINT => (FRINTXvS, 2..4),
        O::G_FNEARBYINT => (FRINTIvS, 2..4),
        O::G_SITOFP => (SCVTFvS, 2..4),
        O::G_UITOFP => (UCVTFvS, 2..4),
        O::G_FPTOSI | O::G_FPTOSI_SAT => (FCVTZSvS, 2..4),
        O::G_FPTOUI | O::G_FPTOUI_SAT => (FCVTZUvS, 2..4),
        _ => return None,
    };
    sizes.contains(&lane_size(ty)).then(|| first.after(lane_size(ty) - sizes.start))
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    use Opcode as O;
    let (opcode, result, (ty, from)) = (s.opcode(inst), s.value(inst, 0), s.result_and_input_types(inst));
    let inputs: SmallVec<[VReg; 3]> = s.inputs(inst).collect();
    let last_number = inputs.last().and_then(|&last| s.int(last));
    match (opcode, &inputs[..], last_number) {
        (O::G_ICMP | O::G_FCMP, &[a, b], _) => compare(s, result, s.condition(inst), a, b),
        (O::G_SELECT, ..) => _ = s.emit_in_place_of(inst, BSLv),
        (O::G_SHL | O::G_LSHR | O::G_ASHR, &[a, count], _) => shift(s, opcode, result, a, count),
        (O::G_FMA | O::G_FMULADD, &[a, b, c], _) => _ = emit!(s, FMLAvS.after(lane_size(ty) - 2), result, c, a, b),
        (O::G_XOR, &[a, _], Some(-1)) => _ = emit!(s, NOTv, result, a),
        (O::G_ZEXT_HALF | O::G_SEXT_HALF, &[a], _) => {
            let half = usize::from(s.operands(inst)[2] != Operand::Imm(0));
            emit!(
                s,
                if opcode == O::G_ZEXT_HALF { UXTLvB } else { SXTLvB }.after(3 * half + lane_size(from)),
                result,
                a
            );
        }
        (O::G_SPLAT, &[a], _) => _ = emit!(s, with_scalar(DUPvB, from), result, a),
        (O::G_INSERT_LANE, &[vector, a, _], Some(0))
            if s.constant(vector) == Some(Constant::Undef) && s.ty(a).bits() >= 32 =>
        {
            let first = match s.foldable_load(a) {
                _ if s.ty(a).is_float() => s.register(a),
                Some(load) => memory::load_as_float(s, load),
                None if s.ty(a) == Type::I32 => s.compute(FMOVWS, Type::F32, &[a.into()]),
                None => s.compute(FMOVXD, Type::F64, &[a.into()]),
            };
            s.copy(result, first);
        }
        (O::G_INSERT_LANE, &[vector, a, _], Some(lane)) => {
            _ = emit!(s, with_scalar(INSvB, s.ty(a)), result, vector, lane, a)
        }
        (O::G_EXTRACT_LANE, &[vector, _], Some(0)) if ty.is_float() => s.copy(result, vector),
        (O::G_EXTRACT_LANE, &[vector, _], Some(lane)) => _ = emit!(s, with_scalar(UMOVvB, ty), result, vector, lane),
        (O::G_SHUFFLE, &[a, b], _) if let Operand::Mask(mask) = s.operands(inst)[3] => {
            let (mask, size) = (s.shuffle_mask(mask).collect::<SmallVec<[_; 16]>>(), lane_size(ty));
            let bytes =
                std::array::from_fn(|at| mask[at >> size].map(|lane| ((lane as usize) << size) + at % (1 << size)));
            shuffle(s, result, [a, b], bytes);
        }
        _ if let Some(row) = vector_opcode(opcode, ty) => _ = s.emit_in_place_of(inst, row),
        _ => return false,
    }
    true
}

/// Of the rows for the four integers and the two floats that start with `first`, the one for the scalar `ty`.
pub(super) fn with_scalar(first: Opcode, ty: Type) -> Opcode {
    first.after(lane_size(ty) + if ty.is_float() { 2 } else { 0 })
}

fn compare(s: &mut Selector<'_>, result: VReg, condition: Condition, a: VReg, b: VReg) {
    use Condition::*;
    let (ty, size) = (s.ty(result), lane_size(s.ty(a)));
    let row = match condition {
        Eq => CMEQvB,
        Sgt => CMGTvB,
        Sge => CMGEvB,
        Ugt => CMHIvB,
        Uge => CMHSvB,
        FOeq => FCMEQvS,
        FOgt => FCMGTvS,
        FOge => FCMGEvS,
        Slt | Sle | Ult | Ule | FOlt | FOle => return compare(s, result, condition.swapped(), b, a),
        FOne | FOrd => {
            let (above, below) = (s.temporary(ty), s.temporary(ty));
            compare(s, above, if condition == FOne { FOgt } else { FOge }, a, b);
            compare(s, below, FOlt, a, b);
            emit!(s, ORRv, result, above, below);
            return;
        }
        Ne | FUne | FUeq | FUno | FUlt | FUle | FUgt | FUge => {
            let opposite = s.temporary(ty);
            compare(s, opposite, condition.inverse(), a, b);
            emit!(s, NOTv, result, opposite);
            return;
        }
    };
    emit!(s, row.after(if condition.is_float() { size - 2 } else { size }), result, a, b);
}

/// A shift by a register goes right if the count is negative.
fn shift(s: &mut Selector<'_>, opcode: Opcode, result: VReg, input: VReg, count: VReg) {
    let (ty, size, kind) = (s.ty(result), lane_size(s.ty(result)), opcode.index() - Opcode::G_SHL.index());
    match s.int(count).map(|count| count & i64::from(ty.element_bits() - 1)) {
        Some(0) => s.copy(result, input),
        Some(count) => _ = emit!(s, [SHLvB, USHRvB, SSHRvB][kind].after(size), result, input, count),
        None => {
            let count = if opcode == Opcode::G_SHL { count } else { s.compute(NEGvB.after(size), ty, &[count.into()]) };
            emit!(s, [USHLvB, USHLvB, SSHLvB][kind].after(size), result, input, count);
        }
    }
}

/// `mask` has, for each byte of the result, a byte of both inputs in a row or none.
fn shuffle(s: &mut Selector<'_>, result: VReg, inputs: [VReg; 2], mask: [Option<usize>; 16]) {
    let used = [0, 1].map(|side| mask.iter().flatten().any(|byte| byte / 16 == side));
    let [a, b] = if used[0] && used[1] { inputs } else { [inputs[usize::from(used[1])]; 2] };
    let span = if a == b { 16 } else { 32 };
    // Whether the mask takes lane `lane(at)` for lane `at`, in lanes of two to the power `size` bytes.
    let fits = |size: usize, lane: &dyn Fn(usize) -> usize, turn: usize| {
        let expected = |at: usize| ((lane(at >> size) << size) + at % (1 << size)) ^ turn;
        mask.iter().enumerate().all(|(at, byte)| byte.is_none_or(|byte| byte % span == expected(at) % span))
    };
    if a == b && fits(0, &|at| at, 0) {
        return s.copy(result, a);
    }
    for (turn, first, second) in [(0, a, b), (16, b, a)] {
        if let Some(start) = (1..16).find(|start| fits(0, &|at| start + at, turn)) {
            emit!(s, EXTv, result, first, second, start as i64);
            return;
        }
        for size in (0..4).rev() {
            let lanes = 16 >> size;
            let patterns: [(Opcode, &dyn Fn(usize) -> usize); 6] = [
                (ZIP1vB, &|at| at / 2 + at % 2 * lanes),
                (ZIP2vB, &|at| (at + lanes) / 2 + at % 2 * lanes),
                (UZP1vB, &|at| 2 * at),
                (UZP2vB, &|at| 2 * at + 1),
                (TRN1vB, &|at| at / 2 * 2 + at % 2 * lanes),
                (TRN2vB, &|at| at / 2 * 2 + 1 + at % 2 * lanes),
            ];
            if let Some((row, _)) = patterns.iter().find(|(_, lane)| fits(size, lane, turn)) {
                emit!(s, row.after(size), result, first, second);
                return;
            } else if let Some(lane) = (0..lanes).find(|&lane| a == b && fits(size, &|_| lane, 0)) {
                emit!(s, DUP_LANEvB.after(size), result, a, lane as i64);
                return;
            } else if a == b && size < 3 && fits(size, &|at| at ^ (lanes / 2 - 1), 0) {
                emit!(s, REV64vB.after(size), result, a);
                return;
            }
        }
    }
    // A look-up gives zero, or keeps what was there, for an index past its table.
    let indexes = |s: &mut Selector<'_>, side: usize| {
        let index =
            |byte: Option<usize>| byte.filter(|byte| byte % span / 16 == side).map_or(0xff, |byte| (byte % 16) as u8);
        let bytes = s.add_bytes(&mask.map(index));
        s.new_constant(Type::V16I8, Constant::Bytes(bytes))
    };
    let from_first = if a == b { result } else { s.temporary(Type::V16I8) };
    emit!(s, TBLv, from_first, a, indexes(s, 0));
    if a != b {
        emit!(s, TBXv, result, from_first, b, indexes(s, 1));
    }
}
