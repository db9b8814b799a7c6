//! Shifts and rotations.

use mir_core::{Inst, Opcode, Type, VReg};

use super::address::emit_folding;
use super::register_bits;
use crate::features::Features;
use crate::registers::*;
use crate::sizes::*;
use crate::table::*;
use crate::target::X86;
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, Tree, emit};

impl X86 {
    pub(super) fn shift(&self, s: &mut Selector<'_>, inst: Inst) {
        let (opcode, result, [input, count]) = (s.opcode(inst), s.value(inst, 0), s.pair(inst));
        let ty = s.ty(result);
        let (family, flagless) = match opcode {
            Opcode::G_SHL => (SHL, Some([SHLX32rrr, SHLX64rrr])),
            Opcode::G_LSHR => (SHR, Some([SHRX32rrr, SHRX64rrr])),
            Opcode::G_ASHR => (SAR, Some([SARX32rrr, SARX64rrr])),
            Opcode::G_ROTL => (ROL, None),
            _ => (ROR, None),
        };
        // The arbitrary bits above a narrow value must not move into it.
        let bits = if opcode == Opcode::G_SHL { register_bits(ty) } else { ty.bits() };
        match s.int(count).map(|count| count & i64::from(ty.bits() - 1)) {
            Some(0) => s.copy(result, input),
            Some(count) if opcode == Opcode::G_SHL && shift_field(s, result, input, count) => {}
            Some(1) if opcode == Opcode::G_SHL => {
                let input = s.register(input);
                emit!(s, sized(ADD.on_register, bits), result, input, input);
            }
            // The zero extension is often free, and a whole register is written.
            Some(count) if opcode == Opcode::G_LSHR && bits < 32 => {
                let wide = s.compute(if bits == 8 { MOVZX32rr8 } else { MOVZX32rr16 }, Type::I32, &[input.into()]);
                emit!(s, SHR32ri, result, wide, count);
            }
            // `rorx` leaves its input as it was.
            Some(count) if flagless.is_none() && bits >= 32 && self.has(Features::BMI2) => {
                let to_the_right = if opcode == Opcode::G_ROTR { count } else { i64::from(bits) - count };
                let operands = [result.into(), input.into(), to_the_right.into()];
                emit_folding(s, [RORX32ri, RORX64ri].by_width(ty), &operands, 1);
            }
            Some(count) => _ = emit!(s, sized(family.on_immediate, bits), result, input, count),
            None => {
                let count = s.low_bits_of_count(count, bits.max(32));
                if let Some(flagless) = flagless.filter(|_| bits >= 32 && self.has(Features::BMI2)) {
                    emit_folding(s, flagless.by_width(ty), &[result.into(), input.into(), count.into()], 1);
                } else {
                    let input = s.register(input);
                    s.copy(RCX, count);
                    emit!(s, sized(family.on_register, bits), result, input);
                }
            }
        }
    }
}

/// Emits `((x >> low) & mask) << count` as one shift and one mask, if `input` is such a field.
fn shift_field(s: &mut Selector<'_>, result: VReg, input: VReg, count: i64) -> bool {
    use Tree::*;
    let field = match *s.foldable_tree(input, 3) {
        Zext(_, narrow) => narrow,
        ref whole => whole,
    };
    let (whole, low, mask) = match *field {
        And(_, &Lshr(_, whole, &Int(_, low)), &Int(_, mask)) => (whole, low, mask),
        Lshr(_, whole, &Int(_, low)) => (whole, low, -1),
        _ => return false,
    };
    let (input, bits) = (field.value(), i64::from(field.ty().bits()));
    if bits < 32 || !(count + 1..bits).contains(&low) {
        return false;
    }
    let Ok(mask) = i32::try_from((mask as u64 & u64::MAX >> (64 - bits + low)) << count) else { return false };
    let moved = s.compute([SHR32ri, SHR64ri].by_width(s.ty(input)), s.ty(input), &[whole.into(), (low - count).into()]);
    emit!(s, AND32ri, result, moved, i64::from(mask));
    true
}

pub(super) fn funnel_shift(s: &mut Selector<'_>, inst: Inst) {
    let [result, high, low, count] = [0, 1, 2, 3].map(|index| s.value(inst, index));
    let (ty, high, low) = (s.ty(result), s.register(high), s.register(low));
    let (by_immediate, by_cl, kept, filling) = match s.opcode(inst) {
        Opcode::G_FSHL => ([SHLD32rri, SHLD64rri], [SHLD32rrCL, SHLD64rrCL], high, low),
        _ => ([SHRD32rri, SHRD64rri], [SHRD32rrCL, SHRD64rrCL], low, high),
    };
    if let Some(count) = s.int(count) {
        emit!(s, by_immediate.by_width(ty), result, kept, filling, count & i64::from(ty.bits() - 1));
    } else {
        s.copy(RCX, s.low_bits_of_count(count, ty.bits()));
        emit!(s, by_cl.by_width(ty), result, kept, filling);
    }
}
