//! Constant shifts and masks, which all are a rotation and a run of ones.

use mir_core::{Inst, Opcode, Type, VReg};

use crate::table::*;
use mir_target_api::{Selector, emit};

/// The value `rotate_left(input, turn) & mask`, in 32 or 64 bits.
#[derive(Clone, Copy)]
struct Rotation {
    input: VReg,
    turn: u32,
    mask: u64,
}

fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// What `inst` computes, looking through at most `depth` of the instructions that lead to it.
fn rotation(s: &Selector<'_>, inst: Inst, depth: u32) -> Option<Rotation> {
    use Opcode as O;
    let (opcode, ty) = (s.opcode(inst), s.ty(s.value(inst, 0)));
    let bits = ty.bits().max(32);
    if opcode == O::G_ZEXT {
        let input = s.value(inst, 1);
        let whole = Rotation { input, turn: 0, mask: ones(s.ty(input).bits()) };
        // A mask alone means the same in any width.
        let masked = s.foldable(input, O::G_AND).filter(|_| depth > 0).and_then(|and| rotation(s, and, 0));
        return Some(masked.map_or(whole, |masked| Rotation { mask: masked.mask & whole.mask, ..masked }));
    } else if !matches!(opcode, O::G_AND | O::G_SHL | O::G_LSHR | O::G_ROTL | O::G_ROTR) {
        return None;
    }
    let [input, number] = s.pair_with_constant_last(inst);
    let number = ty.zero_extend(s.int(number)?);
    let leading = s.definition(input).filter(|&def| depth > 0 && s.foldable(input, s.opcode(def)).is_some());
    let inner = leading.and_then(|def| rotation(s, def, depth - 1));
    let inner = inner.unwrap_or(Rotation { input, turn: 0, mask: ones(bits) });
    let count = (number % u64::from(bits)) as u32;
    let (turn, kept) = match opcode {
        O::G_AND => (0, number),
        O::G_SHL => (count, u64::MAX << count),
        O::G_LSHR => (bits - count, ones(bits) >> count),
        O::G_ROTL => (count, u64::MAX),
        _ => (bits - count, u64::MAX),
    };
    let turned = if bits == 32 { (inner.mask as u32).rotate_left(turn).into() } else { inner.mask.rotate_left(turn) };
    Some(Rotation { input: inner.input, turn: (inner.turn + turn) % bits, mask: turned & kept })
}

/// The numbers of the zeros above and below the one run of ones in `mask`.
fn run_of(mask: u64) -> Option<(i64, i64)> {
    let (above, below) = (mask.leading_zeros(), mask.trailing_zeros());
    (above + below + mask.count_ones() == 64).then_some((above.into(), below.into()))
}

/// Emits `rotation` if one instruction does it.
fn emit_rotation(s: &mut Selector<'_>, result: VReg, Rotation { input, turn, mask }: Rotation, bits: u32) -> bool {
    let turn = i64::from(turn);
    match (run_of(mask), bits) {
        _ if mask == 0 => emit!(s, LI, result, 0),
        (Some((above @ (56 | 48 | 32), 0)), _) if turn == 0 => {
            emit!(s, KEEP_8.after((64 - above).ilog2() as usize - 3), result, input)
        }
        (Some((above, 0)), 64) => emit!(s, RLDICL, result, input, turn, above),
        (Some((0, below)), 64) => emit!(s, RLDICR, result, input, turn, 63 - below),
        (Some((above, below)), 64) if below == turn => emit!(s, RLDIC, result, input, turn, above),
        (Some((above @ 32.., below)), _) if bits == 32 || turn <= below => {
            emit!(s, RLWINM, result, input, turn, above - 32, 31 - below)
        }
        (None, 32) if let Some((above, below)) = run_of(mask ^ ones(32)) => {
            emit!(s, RLWINM, result, input, turn, 32 - below, above - 33)
        }
        _ => return false,
    };
    true
}

/// Emits `inst`, if it is a constant shift or mask that one instruction does.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, deepest) = (s.value(inst, 0), if s.is_optimising() { 2 } else { 0 });
    let bits = s.ty(result).bits().max(32);
    (0..=deepest).rev().any(|depth| rotation(s, inst, depth).is_some_and(|found| emit_rotation(s, result, found, bits)))
}

/// Emits a logical shift of the low `bits` bits of `input`, which clears all above the result.
pub(super) fn shift_right(s: &mut Selector<'_>, result: VReg, input: VReg, bits: u32, count: u32) {
    emit_rotation(s, result, Rotation { input, turn: (bits - count) % bits, mask: ones(bits - count) }, bits);
}

/// Emits the reversal of the bytes of `input`.
pub(super) fn swap_bytes(s: &mut Selector<'_>, result: VReg, input: VReg) {
    let (ty, input) = (s.ty(result), s.register(input));
    let turned =
        |s: &mut Selector<'_>, word: VReg| s.compute(RLWINM, ty, &[word.into(), 8.into(), 0.into(), 31.into()]);
    let swap_word = |s: &mut Selector<'_>, to: VReg, word: VReg| {
        let half_done = turned(s, word);
        let one_left = s.compute(RLWIMI, ty, &[half_done.into(), word.into(), 24.into(), 0.into(), 7.into()]);
        emit!(s, RLWIMI, to, one_left, word, 24, 16, 23);
    };
    match ty {
        Type::I16 => _ = emit!(s, RLWIMI, result, turned(s, input), input, 24, 24, 31),
        Type::I32 => swap_word(s, result, input),
        _ => {
            let [low, high, upper] = [(); 3].map(|()| s.temporary(ty));
            shift_right(s, upper, input, 64, 32);
            swap_word(s, low, upper);
            swap_word(s, high, input);
            emit!(s, RLDIMI, result, low, high, 32, 0);
        }
    }
}
