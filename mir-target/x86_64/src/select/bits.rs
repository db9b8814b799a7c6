//! The instructions of BMI, BMI2 and MOVBE that stand for two or three operations on bits.

use mir_core::{Inst, Opcode, Type, VReg};
use mir_target_api::Tree::{Add, And, Int, Shl, Sub, Xor};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, Tree, emit};

use super::address::{emit_at, emit_folding};
use crate::features::Features;
use crate::table::*;
use crate::target::X86;

/// These instructions have no form for bytes.
fn has_rows_for(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::I64)
}

impl X86 {
    /// Selects the `and` or `xor` that defines `result`, if one instruction also makes the mask.
    pub(super) fn select_with_mask(&self, s: &mut Selector<'_>, result: VReg) -> bool {
        if !self.features.intersects(Features::BMI | Features::BMI2) || !has_rows_for(s.ty(result)) {
            return false;
        }
        // A mask that something else needs too is taken in all the same, as the result then need not wait for it.
        match *s.shared_tree(result, 3) {
            And(_, a, b) => self.and(s, result, a.value(), b) || self.and(s, result, b.value(), a),
            Xor(_, x, Add(_, same, Int(_, -1))) | Xor(_, Add(_, same, Int(_, -1)), x)
                if x.value() == same.value() && self.has(Features::BMI) =>
            {
                emit!(s, [BLSMSK32rr, BLSMSK64rr].by_width(x.ty()), result, x);
                true
            }
            _ => false,
        }
    }

    fn and(&self, s: &mut Selector<'_>, result: VReg, x: VReg, mask: &Tree<'_>) -> bool {
        let ty = s.ty(result);
        // A mask that is made outside a loop is as good as its input there, and takes no more registers.
        let is_no_colder = s.definition(mask.value()).is_some_and(|definition| s.is_no_colder(definition));
        match *mask {
            _ if !is_no_colder || s.constant(x).is_some() => return false,
            // The lowest `count` bits.
            Add(_, Shl(_, Int(_, 1), count), Int(_, -1)) | Xor(_, Shl(_, Int(_, -1), count), Int(_, -1))
                if self.has(Features::BMI2) =>
            {
                emit_folding(s, [BZHI32rrr, BZHI64rrr].by_width(ty), &[result.into(), x.into(), (*count).into()], 1)
            }
            _ if !self.has(Features::BMI) => return false,
            // All but the lowest set bit, and that bit alone.
            Add(_, same, Int(_, -1)) if same.value() == x => emit!(s, [BLSR32rr, BLSR64rr].by_width(ty), result, x),
            Sub(_, Int(_, 0), same) if same.value() == x => emit!(s, [BLSI32rr, BLSI64rr].by_width(ty), result, x),
            Xor(_, inverted, Int(_, -1)) => {
                emit_folding(s, [ANDN32rrr, ANDN64rrr].by_width(ty), &[result.into(), inverted.into(), x.into()], 2)
            }
            _ => return false,
        };
        true
    }

    pub(super) fn swap_bytes_of_integer(&self, s: &mut Selector<'_>, result: VReg, input: VReg) {
        let ty = s.ty(result);
        match s.foldable_load(input) {
            _ if ty == Type::I16 => emit!(s, ROL16ri, result, input, 8),
            Some(load) if self.has(Features::MOVBE) => {
                emit_at(s, [MOVBE32rm, MOVBE64rm].by_width(ty), &[result.into()], load, &[])
            }
            _ => emit!(s, [BSWAP32r, BSWAP64r].by_width(ty), result, input),
        };
    }
}

/// Selects `store` as `movbe`, if its value is another with the bytes swapped.
pub(super) fn store_swapped(s: &mut Selector<'_>, store: Inst) -> bool {
    let value = s.value(store, 0);
    let Some(swap) = s.foldable(value, Opcode::G_BSWAP) else { return false };
    let fits = has_rows_for(s.ty(value)) && s.memory(store).is_some_and(|memory| !memory.is_ordered());
    if fits {
        emit_at(s, [MOVBE32mr, MOVBE64mr].by_width(s.ty(value)), &[], store, &[s.value(swap, 1).into()]);
    }
    fits
}
