//! Constant shifts, masks and extensions with zeros. Each is a rotation and a mask, and so is any chain of them.
//!
//! `x >> 8 & 0xff` turns a word left by 24 and keeps its low byte: one `rlwinm`. The instructions take a mask that is
//! one run of ones, and name its ends by bit numbers that count from the highest.

use mir_core::{Inst, Opcode, Type, VReg};

use crate::table::*;
use mir_target_api::Tree::{self, And, Int, Lshr, Rotl, Rotr, Shl, Zext};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

/// The most operations that are folded into the one being selected.
const DEEPEST: u32 = 2;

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

/// The bits in which a value of type `ty` is rotated.
fn register_bits(ty: Type) -> u32 {
    ty.bits().max(32)
}

fn is_rotation(opcode: Opcode) -> bool {
    use Opcode as O;
    matches!(opcode, O::G_ZEXT | O::G_AND | O::G_SHL | O::G_LSHR | O::G_ROTL | O::G_ROTR)
}

impl Rotation {
    /// The low `bits` bits of `input`.
    fn low_bits(input: VReg, bits: u32) -> Self {
        Self { input, turn: 0, mask: ones(bits) }
    }

    /// What `operation` with `number` makes of this value, which has the type `ty`.
    fn then(self, operation: Opcode, number: i64, ty: Type) -> Self {
        let bits = register_bits(ty);
        let number = ty.zero_extend(number);
        let count = (number % u64::from(bits)) as u32;
        let (turn, kept) = match operation {
            Opcode::G_AND => (0, number),
            Opcode::G_SHL => (count, u64::MAX << count),
            Opcode::G_LSHR => (bits - count, ones(bits) >> count),
            Opcode::G_ROTL => (count, u64::MAX),
            _ => (bits - count, u64::MAX),
        };
        let turned = if bits == 32 { (self.mask as u32).rotate_left(turn).into() } else { self.mask.rotate_left(turn) };
        Self { input: self.input, turn: (self.turn + turn) % bits, mask: turned & kept }
    }

    /// What `inst` computes from its own input.
    fn of_inst(s: &Selector<'_>, inst: Inst) -> Option<Self> {
        if s.opcode(inst) == Opcode::G_ZEXT {
            let input = s.value(inst, 1);
            return Some(Self::low_bits(input, s.ty(input).bits()));
        }
        let [input, number] = s.pair_with_constant_last(inst);
        let ty = s.ty(input);
        Some(Self::low_bits(input, register_bits(ty)).then(s.opcode(inst), s.int(number)?, ty))
    }

    /// What `tree` computes from the deepest value that it can be traced to.
    fn of_tree(tree: &Tree<'_>) -> Self {
        let (operation, input, number) = match *tree {
            // A mask alone means the same in any width.
            Zext(_, &And(narrow, input, &Int(_, mask))) => {
                return Self { input: input.value(), turn: 0, mask: narrow.ty.zero_extend(mask) };
            }
            Zext(_, input) => return Self::low_bits(input.value(), input.ty().bits()),
            And(_, input, &Int(_, mask)) => (Opcode::G_AND, input, mask),
            Shl(_, input, &Int(_, count)) => (Opcode::G_SHL, input, count),
            Lshr(_, input, &Int(_, count)) => (Opcode::G_LSHR, input, count),
            Rotl(_, input, &Int(_, count)) => (Opcode::G_ROTL, input, count),
            Rotr(_, input, &Int(_, count)) => (Opcode::G_ROTR, input, count),
            _ => return Self::low_bits(tree.value(), register_bits(tree.ty())),
        };
        Self::of_tree(input).then(operation, number, tree.ty())
    }

    /// Emits it in registers of `bits` bits, if one instruction does it.
    fn emit(self, s: &mut Selector<'_>, result: VReg, bits: u32) -> bool {
        let Self { input, mask, .. } = self;
        let turn = i64::from(self.turn);
        match (Run::of(mask), bits) {
            _ if mask == 0 => emit!(s, LI, result, 0),
            _ if turn == 0 && mask == ones(8) => emit!(s, KEEP_8, result, input),
            _ if turn == 0 && mask == ones(16) => emit!(s, KEEP_16, result, input),
            _ if turn == 0 && mask == ones(32) => emit!(s, KEEP_32, result, input),
            (Some(Run { above, below: 0 }), 64) => emit!(s, RLDICL, result, input, turn, above),
            (Some(Run { above: 0, below }), 64) => emit!(s, RLDICR, result, input, turn, 63 - below),
            (Some(Run { above, below }), 64) if below == turn => emit!(s, RLDIC, result, input, turn, above),
            // A rotation of the low word will do for 64 bits, if the mask drops all that comes round.
            (Some(Run { above: above @ 32.., below }), _) if bits == 32 || turn <= below => {
                emit!(s, RLWINM, result, input, turn, above - 32, 31 - below)
            }
            // The mask of a word may wrap around its ends.
            (None, 32) if let Some(gap) = Run::of(mask ^ ones(32)) => {
                emit!(s, RLWINM, result, input, turn, 32 - gap.below, gap.above - 33)
            }
            _ => return false,
        };
        true
    }
}

/// One run of ones in 64 bits, by the numbers of zeros around it.
struct Run {
    above: i64,
    below: i64,
}

impl Run {
    fn of(mask: u64) -> Option<Self> {
        let (above, below) = (mask.leading_zeros(), mask.trailing_zeros());
        (above + below + mask.count_ones() == 64).then_some(Self { above: above.into(), below: below.into() })
    }
}

/// Emits `inst`, if it is a constant shift or mask that one instruction does. It folds in as much as that allows.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    if !is_rotation(s.opcode(inst)) {
        return false;
    }
    let Some(alone) = Rotation::of_inst(s, inst) else { return false };
    let result = s.value(inst, 0);
    let bits = register_bits(s.ty(result));
    let is_chain = s.is_optimising() && s.definition(alone.input).is_some_and(|inner| is_rotation(s.opcode(inner)));
    if is_chain {
        for folded in (1..=DEEPEST).rev() {
            if Rotation::of_tree(s.tree(result, 1 + folded)).emit(s, result, bits) {
                return true;
            }
        }
    }
    alone.emit(s, result, bits)
}

/// Emits a rotation by a count in a register. To the right is to the left by the negated count.
pub(super) fn by_register(s: &mut Selector<'_>, inst: Inst) {
    let result = s.value(inst, 0);
    let ty = s.ty(result);
    let [input, count] = s.pair(inst);
    let mut count = s.low_bits_of_count(count, ty.bits());
    if s.opcode(inst) == Opcode::G_ROTR {
        count = s.compute(NEG, ty, &[count.into()]);
    }
    emit!(s, [ROTLW, ROTLD].by_width(ty), result, input, count);
}

/// Emits a logical shift of the low `bits` bits of `input`, which clears all above the result.
pub(super) fn shift_right(s: &mut Selector<'_>, result: VReg, input: VReg, bits: u32, count: u32) {
    Rotation { input, turn: (bits - count) % bits, mask: ones(bits - count) }.emit(s, result, bits);
}

/// Emits the reversal of the bytes of `input`.
///
/// The word `abcd`, turned left by one byte, is `bcda`, in which `c` and `a` are in place. Turned by three it is `dabc`,
/// from which `d` and `b` are inserted.
pub(super) fn swap_bytes(s: &mut Selector<'_>, result: VReg, input: VReg) {
    let ty = s.ty(result);
    let input = s.register(input);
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
