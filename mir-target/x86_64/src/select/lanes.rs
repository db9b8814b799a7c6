//! The instructions that only move lanes: into and out of vectors, and between the halves of a `ymm` register.

use mir_core::{Constant, Inst, Opcode, Operand, Type, VReg};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, Tree, emit};
use smallvec::SmallVec;

use super::address::{emit_at, emit_folding, try_folding};
use super::shuffle::shuffle;
use crate::features::Features;
use crate::table::*;
use crate::target::X86;
use crate::vex::at_width;

impl X86 {
    /// The register with the result of an instruction that only moves bits.
    pub(super) fn move_lanes(&self, s: &mut Selector<'_>, inst: Inst) -> VReg {
        let (ty, input) = (s.ty(s.value(inst, 0)), s.value(inst, 1));
        match (s.opcode(inst), s.operands(inst)) {
            (Opcode::G_SHUFFLE, &[.., Operand::Mask(mask)]) => {
                let lanes: SmallVec<[Option<u32>; 32]> = s.shuffle_mask(mask).collect();
                if let Some(scalar) = scalar_among_zeros(s, inst, &lanes) {
                    return into_vector(s, scalar);
                }
                let is_broadcast = lanes.iter().flatten().all(|&lane| lane == 0);
                match is_broadcast.then(|| scalar_in_first_lane(s.tree(input, 2))).flatten() {
                    Some(scalar) if s.use_count(input) == 1 && self.has(Features::AVX2) => self.splat(s, ty, scalar),
                    _ => shuffle(s, self.features, ty.bits(), s.pair(inst), &lanes),
                }
            }
            (Opcode::G_SPLAT, _) => self.splat(s, ty, input),
            (Opcode::G_INSERT_LANE, _) => self.insert(s, inst),
            (Opcode::G_EXTRACT_LANE, _) => self.extract(s, input, s.int(s.value(inst, 2)).unwrap_or(0)),
            (Opcode::G_EXTRACT_HALF, [.., Operand::Imm(1)]) => {
                s.compute(VEXTRACTF128rri, ty, &[input.into(), 1.into()])
            }
            (Opcode::G_CONCAT, _) if s.constant(s.value(inst, 2)) != Some(Constant::Undef) => {
                let (whole, high) = (s.temporary(ty), s.value(inst, 2));
                let low = in_other_class(s, input, ty);
                emit_folding(s, VINSERTF128rri, &[whole.into(), low.into(), high.into(), 1.into()], 2);
                whole
            }
            // The lower half of a `ymm` register is the `xmm` register.
            _ => s.register(input),
        }
    }

    fn splat(&self, s: &mut Selector<'_>, ty: Type, scalar: VReg) -> VReg {
        if !self.has(Features::AVX2) {
            let first = into_vector(s, scalar);
            return shuffle(s, self.features, 128, [first; 2], &[Some(0); 16][..ty.lanes() as usize]);
        }
        let row = at_width([VPBROADCASTBrr, VPBROADCASTWrr, VPBROADCASTDrr, VPBROADCASTQrr].by_size(ty), ty);
        let result = s.temporary(ty);
        if try_folding(s, row, &[result.into(), scalar.into()], 1).is_none() {
            let first = into_vector(s, scalar);
            emit!(s, row, result, first);
        }
        result
    }

    fn extract(&self, s: &mut Selector<'_>, vector: VReg, lane: i64) -> VReg {
        let (ty, count) = (s.ty(vector).element(), s.ty(vector).lanes());
        if ty.is_int() && (lane != 0 && self.has(Features::SSE4_1) || ty == Type::I16) {
            let row = [PEXTRBrri, PEXTRWrri, PEXTRDrri, PEXTRQrri].by_size(ty);
            return s.compute(row, ty, &[vector.into(), lane.into()]);
        }
        if ty == Type::I8 {
            let word = s.compute(PEXTRWrri, Type::I32, &[vector.into(), (lane / 2).into()]);
            return if lane % 2 == 0 { word } else { s.compute(SHR32ri, Type::I32, &[word.into(), 8.into()]) };
        }
        let to_first_lane = &[Some(lane as u32), None, None, None][..count as usize];
        let moved = shuffle(s, self.features, 128, [vector; 2], to_first_lane);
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
        let lanes = &mut [None; 16][..ty.lanes() as usize];
        let mut base = s.value(last, 1);
        let mut next = Some(last);
        while let Some(inst) = next {
            lanes[s.int(s.value(inst, 3)).unwrap_or(0) as usize].get_or_insert(s.value(inst, 2));
            base = s.value(inst, 1);
            next = s.foldable(base, Opcode::G_INSERT_LANE).filter(|&earlier| s.block_of(earlier) == s.block_of(last));
        }
        let is_blank = s.constant(base) == Some(Constant::Undef) || lanes.iter().all(Option::is_some);
        if is_blank && ty.element_bits() >= 32 {
            return interleave(s, lanes, ty.element().bytes() as usize).unwrap_or(base);
        }
        // Moving the first lane in clears the others, and does not wait for the register's last value.
        let is_zeroing = s.int(base) == Some(0) && matches!(ty, Type::V4I32 | Type::V2I64);
        if let Some(first) = lanes[0].filter(|_| is_zeroing || is_blank && (ty != Type::V16I8 || lanes[1].is_none())) {
            base = into_vector(s, first);
            lanes[0] = None;
        } else if is_blank {
            base = s.new_int(ty, 0);
        }
        if ty == Type::V16I8 && !self.has(Features::SSE4_1) {
            let words = (0..).zip(lanes.chunks(2));
            return words.fold(base, |vector, (word, pair)| insert_bytes(s, vector, word, [pair[0], pair[1]]));
        }
        let present = (0..).zip(lanes).filter_map(|(lane, value)| Some((lane, (*value)?)));
        present.fold(base, |vector, (lane, value)| self.insert_one(s, ty, vector, value, lane))
    }

    fn insert_one(&self, s: &mut Selector<'_>, ty: Type, vector: VReg, value: VReg, lane: u32) -> VReg {
        if ty == Type::V8I16 || !ty.has_floats() && self.has(Features::SSE4_1) {
            let (row, inserted) = ([PINSRBrri, PINSRWrri, PINSRDrri, PINSRQrri].by_size(ty), s.temporary(ty));
            emit_folding(s, row, &[inserted.into(), vector.into(), value.into(), i64::from(lane).into()], 2);
            return inserted;
        }
        let single = into_vector(s, value);
        if ty == Type::V4F32 && self.has(Features::SSE4_1) {
            return s.compute(INSERTPSrri, ty, &[vector.into(), single.into(), i64::from(lane << 4).into()]);
        }
        let mask = [0, 1, 2, 3].map(|at| Some(if at == lane { ty.lanes() } else { at }));
        shuffle(s, self.features, 128, [vector, single], &mask[..ty.lanes() as usize])
    }
}

/// If the shuffle `inst` keeps the `i32` or `i64` that was put in an empty register and clears the rest, that scalar.
fn scalar_among_zeros(s: &Selector<'_>, inst: Inst, lanes: &[Option<u32>]) -> Option<VReg> {
    use Tree::*;
    let [vector, filler] = s.pair(inst);
    let ty = s.ty(vector);
    if s.int(filler) != Some(0) || ty.bits() != 128 {
        return None;
    }
    let (&InsertLane(_, _, scalar, Int(_, 0)) | &Bitcast(_, &InsertLane(_, _, scalar, Int(_, 0)))) =
        s.foldable_tree(vector, 2)
    else {
        return None;
    };
    let kept = scalar.ty().bits() / ty.element_bits();
    let is_wanted = |(at, lane): (u32, &Option<u32>)| {
        lane.is_none_or(|lane| if at < kept { lane == at } else { lane >= ty.lanes() })
    };
    let moves_in_whole = matches!(scalar.ty(), Type::I32 | Type::I64) && kept > 0;
    (moves_in_whole && (0..).zip(lanes).all(is_wanted)).then(|| scalar.value())
}

fn scalar_in_first_lane(vector: &Tree<'_>) -> Option<VReg> {
    use Tree::*;
    match *vector {
        InsertLane(_, _, scalar, Int(_, 0)) | Concat(_, &InsertLane(_, _, scalar, Int(_, 0)), _) => {
            Some(scalar.value())
        }
        _ => None,
    }
}

/// A register in the class for `ty` whose low bytes are those of `value`.
fn in_other_class(s: &mut Selector<'_>, value: VReg, ty: Type) -> VReg {
    let (moved, register) = (s.temporary(ty), s.register(value));
    s.copy(moved, register);
    moved
}

/// The first lane of `vector`, in the class of the floats that are as wide as `ty`.
pub(super) fn first_lane(s: &mut Selector<'_>, vector: VReg, ty: Type) -> VReg {
    in_other_class(s, vector, if ty.element_bits() == 64 { Type::F64 } else { Type::F32 })
}

/// A vector that starts with `value`. After an `i32` or `i64` it is zero.
fn into_vector(s: &mut Selector<'_>, value: VReg) -> VReg {
    if s.ty(value).is_float() {
        return in_other_class(s, value, Type::V16I8);
    }
    let vector = s.temporary(Type::V16I8);
    match (s.ty(value), s.foldable_load(value)) {
        (Type::I64, Some(load)) => emit_at(s, MOVQrm, &[vector.into()], load, &[]),
        (Type::I64, None) => emit!(s, MOV64toPQIrr, vector, value),
        _ => emit_folding(s, MOVDI2PDIrr, &[vector.into(), value.into()], 1),
    };
    vector
}

/// Interleaves lanes of `lane_bytes` into one vector; none if all are arbitrary.
fn interleave(s: &mut Selector<'_>, lanes: &[Option<VReg>], lane_bytes: usize) -> Option<VReg> {
    if let [lane] = *lanes {
        return lane.map(|lane| into_vector(s, lane));
    }
    let (low, high) = lanes.split_at(lanes.len() / 2);
    let row = if low.len() * lane_bytes == 8 { PUNPCKLQDQrr } else { PUNPCKLDQrr };
    match (interleave(s, low, lane_bytes), interleave(s, high, lane_bytes)) {
        (low, Some(high)) => Some(s.compute(row, Type::V16I8, &[low.unwrap_or(high).into(), high.into()])),
        (low, None) => low,
    }
}

/// Replaces one or both bytes of a word, as SSE2 inserts no single byte.
fn insert_bytes(s: &mut Selector<'_>, vector: VReg, word: i64, [low, high]: [Option<VReg>; 2]) -> VReg {
    if low.or(high).is_none() {
        return vector;
    }
    // A byte is loaded where it is needed, so that a row of sixteen does not wait in registers.
    let [loaded_low, loaded_high] = [low, high].map(|byte| {
        let load = s.foldable_load(byte?)?;
        let extended = s.temporary(Type::I32);
        emit_at(s, MOVZX32rm8, &[extended.into()], load, &[]);
        Some(extended)
    });
    let mut on = |row, value: VReg, number: i64| s.compute(row, Type::I32, &[value.into(), number.into()]);
    let old = low.and(high).unwrap_or_else(|| on(PEXTRWrri, vector, word));
    let low = loaded_low.unwrap_or_else(|| on(AND32ri, low.unwrap_or(old), 0xff));
    let high = loaded_high.or(high);
    let high = if let Some(high) = high { on(SHL32ri, high, 8) } else { on(AND32ri, old, 0xff00) };
    let both = s.compute(OR32rr, Type::I32, &[low.into(), high.into()]);
    s.compute(PINSRWrri, Type::V16I8, &[vector.into(), both.into(), word.into()])
}

/// Selects a store of the first lane of an integer vector, or of an upper half, that takes it from where it is.
pub(super) fn store_part(s: &mut Selector<'_>, store: Inst) -> bool {
    let value = s.value(store, 0);
    let is_part = |opcode: Opcode| s.foldable(value, opcode).is_some();
    if !(is_part(Opcode::G_EXTRACT_LANE) || is_part(Opcode::G_EXTRACT_HALF))
        || s.memory(store).is_none_or(|memory| memory.is_ordered())
    {
        return false;
    }
    match *s.tree(value, 1) {
        Tree::ExtractLane(lane, vector, Tree::Int(_, 0)) if matches!(lane.ty, Type::I32 | Type::I64) => {
            let first = first_lane(s, vector.value(), lane.ty);
            emit_at(s, [MOVSSmr, MOVSDmr].by_width(lane.ty), &[], store, &[first.into()]);
        }
        Tree::ExtractHalf(_, whole, 1) => _ = emit_at(s, VEXTRACTF128mri, &[], store, &[whole.into(), 1.into()]),
        _ => return false,
    }
    true
}
