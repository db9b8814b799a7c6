//! Shifts and rotations.

use mir_core::{Inst, Opcode, Type, VReg};

use super::address::emit_folding;
use super::{by_width, register_bits};
use crate::features::Features;
use crate::registers::*;
use crate::table::*;
use crate::target::X86;
use mir_target_api::{Selector, emit};

impl X86 {
    pub(super) fn shift(&self, s: &mut Selector<'_>, inst: Inst) {
        const BY_CL: usize = 4;
        let (opcode, result, [input, count]) = (s.opcode(inst), s.value(inst, 0), s.pair(inst));
        let ty = s.ty(result);
        let (family, flagless) = match opcode {
            Opcode::G_SHL => (SHL8ri, Some(SHLX32rrr)),
            Opcode::G_LSHR => (SHR8ri, Some(SHRX32rrr)),
            Opcode::G_ASHR => (SAR8ri, Some(SARX32rrr)),
            Opcode::G_ROTL => (ROL8ri, None),
            _ => (ROR8ri, None),
        };
        let bits = if opcode == Opcode::G_SHL { register_bits(ty) } else { ty.bits() };
        match s.int(count).map(|count| count & i64::from(ty.bits() - 1)) {
            Some(0) => s.copy(result, input),
            Some(count) if opcode == Opcode::G_SHL && shift_field(s, result, input, count) => {}
            Some(1) if opcode == Opcode::G_SHL => {
                let input = s.register(input);
                emit!(s, sized(ADD8rr, bits), result, input, input);
            }
            // The zero extension is often free, and a whole register is written.
            Some(count) if opcode == Opcode::G_LSHR && bits < 32 => {
                let wide = s.compute(if bits == 8 { MOVZX32rr8 } else { MOVZX32rr16 }, Type::I32, &[input.into()]);
                emit!(s, SHR32ri, result, wide, count);
            }
            Some(count) => _ = emit!(s, sized(family, bits), result, input, count),
            None => {
                let count = s.low_bits_of_count(count, bits.max(32));
                if let Some(flagless) = flagless.filter(|_| bits >= 32 && self.has(Features::BMI2)) {
                    emit_folding(s, by_width(flagless, ty), &[result.into(), input.into(), count.into()], 1);
                } else {
                    let input = s.register(input);
                    s.copy(RCX, count);
                    emit!(s, sized(family, bits).after(BY_CL), result, input);
                }
            }
        }
    }
}

/// Emits `((x >> low) & mask) << count` as one shift and one mask, if `input` is such a field.
fn shift_field(s: &mut Selector<'_>, result: VReg, input: VReg, count: i64) -> bool {
    let input = s.foldable(input, Opcode::G_ZEXT).map_or(input, |extension| s.value(extension, 1));
    let with_number = |def: Inst| Some((s.value(def, 1), s.int(s.value(def, 2))?));
    let bits = i64::from(s.ty(input).bits());
    let (shifted, mask) = s.foldable(input, Opcode::G_AND).and_then(with_number).unwrap_or((input, -1));
    let Some((whole, low)) = s.foldable(shifted, Opcode::G_LSHR).and_then(with_number) else { return false };
    if bits < 32 || !(count + 1..bits).contains(&low) {
        return false;
    }
    let Ok(mask) = i32::try_from((mask as u64 & u64::MAX >> (64 - bits + low)) << count) else { return false };
    let moved = s.compute(by_width(SHR32ri, s.ty(input)), s.ty(input), &[whole.into(), (low - count).into()]);
    emit!(s, AND32ri, result, moved, i64::from(mask));
    true
}

pub(super) fn funnel_shift(s: &mut Selector<'_>, inst: Inst) {
    let [result, high, low, count] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    let (ty, high, low) = (s.ty(result), s.register(high), s.register(low));
    let (family, kept, filling) =
        if s.opcode(inst) == Opcode::G_FSHL { (SHLD32rri, high, low) } else { (SHRD32rri, low, high) };
    if let Some(count) = s.int(count) {
        emit!(s, by_width(family, ty), result, kept, filling, count & i64::from(ty.bits() - 1));
    } else {
        s.copy(RCX, s.low_bits_of_count(count, ty.bits()));
        emit!(s, by_width(family, ty).after(3), result, kept, filling);
    }
}
