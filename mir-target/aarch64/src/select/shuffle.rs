//! Shuffles.

use mir_core::{Constant, Inst, Opcode, Operand, Type, VReg};
use mir_target_api::widths::lane_size;
use mir_target_api::{Selector, emit};
use smallvec::SmallVec;

use crate::table::*;

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) {
    let Operand::Mask(mask) = s.operands(inst)[3] else { unreachable!("the verifier checks the operands") };
    let result = s.value(inst, 0);
    let (lanes, size) = (s.shuffle_mask(mask).collect::<SmallVec<[_; 16]>>(), lane_size(s.ty(result)));
    let byte = |at: usize| lanes[at >> size].map(|lane| ((lane as usize) << size) + at % (1 << size));
    shuffle(s, result, s.pair(inst), std::array::from_fn(byte));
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
            let patterns: [([Opcode; 4], &dyn Fn(usize) -> usize); 6] = [
                (ZIP1v, &|at| at / 2 + at % 2 * lanes),
                (ZIP2v, &|at| (at + lanes) / 2 + at % 2 * lanes),
                (UZP1v, &|at| 2 * at),
                (UZP2v, &|at| 2 * at + 1),
                (TRN1v, &|at| at / 2 * 2 + at % 2 * lanes),
                (TRN2v, &|at| at / 2 * 2 + 1 + at % 2 * lanes),
            ];
            if let Some((family, _)) = patterns.iter().find(|(_, lane)| fits(size, lane, turn)) {
                emit!(s, family[size], result, first, second);
                return;
            } else if let Some(lane) = (0..lanes).find(|&lane| a == b && fits(size, &|_| lane, 0)) {
                emit!(s, DUP_LANEv[size], result, a, lane as i64);
                return;
            } else if a == b && size < 3 && fits(size, &|at| at ^ (lanes / 2 - 1), 0) {
                emit!(s, REV64v[size], result, a);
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
