//! Constants in registers.

use mir_core::{Constant, Label, Memory, Reg, Type};
use mir_target_api::{Selector, emit};

use super::{arithmetic, part};
use crate::immediates::{code_of_float, one_move, one_vector_move, pieces_unlike};
use crate::table::*;

/// A relocation takes an offset below this. A greater one might leave the range that `adrp` reaches.
pub(super) const FOLDED_OFFSET_LIMIT: i32 = 1 << 20;

pub(super) fn materialise(s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
    match constant {
        Constant::Slot(slot, offset @ -4095..=4095) => _ = emit!(s, SLOT_ADDRESS, to, slot, i64::from(offset)),
        Constant::Slot(slot, offset) => add_offset(s, to, Constant::Slot(slot, 0), offset),
        Constant::Address(label, offset) if s.is_near(label) && offset.unsigned_abs() < FOLDED_OFFSET_LIMIT as u32 => {
            emit!(s, ADDRESS, to, part(label, offset, 0));
        }
        Constant::Address(label, 0) => _ = emit!(s, GOT_ADDRESS, to, label),
        Constant::Address(label, offset) => add_offset(s, to, Constant::Address(label, 0), offset),
        Constant::Int(number) if ty.is_int() => integer(s, to, ty.zero_extend(number)),
        _ => {
            let bytes = s.constant_bytes::<16>(ty, constant);
            let bits = u128::from_le_bytes(bytes);
            if ty.is_int() { integer(s, to, ty.zero_extend(bits as i64)) } else { float_or_vector(s, to, ty, bits) }
        }
    }
}

fn add_offset(s: &mut Selector<'_>, to: Reg, base: Constant, offset: i32) {
    let base = s.new_constant(Type::I64, base);
    let offset = s.new_int(Type::I64, offset.into());
    arithmetic::add(s, to, Type::I64, [base, offset]);
}

fn integer(s: &mut Selector<'_>, to: Reg, number: u64) {
    // Writing 32 bits clears the others.
    let bits = if number >> 32 == 0 { 32 } else { 64 };
    match one_move(number, bits) {
        Some((opcode, operands)) => s.emit(opcode, &[&[to.into()], &operands[..]].concat()),
        None => emit!(s, MOVi.by_bits(bits), to, number as i64),
    };
}

fn float_or_vector(s: &mut Selector<'_>, to: Reg, ty: Type, bits: u128) {
    /// With more moves than these, a load is quicker.
    const MAX_MOVES: usize = 2;
    let (is_scalar, low) = (ty.bits() <= 64, bits as u64);
    match ty {
        Type::F32 if bits == 0 => _ = emit!(s, FZEROS, to),
        Type::F64 if bits == 0 => _ = emit!(s, FZEROD, to),
        _ if bits == 0 => _ = emit!(s, VZERO, to),
        _ if is_scalar && let Some(code) = code_of_float(low, ty.bits()) => {
            emit!(s, FMOVi.by_width(ty), to, i64::from(code));
        }
        _ if is_scalar && pieces_unlike(low, 64, 0).count() <= MAX_MOVES => {
            let integer = s.new_int(ty.as_int(), low as i64);
            emit!(s, FMOV_FROM_INTEGER.by_width(ty), to, integer);
        }
        _ if ty.is_vector() && bits.rotate_right(64) == bits => repeated(s, to, low),
        _ => load_from_pool(s, to, &bits.to_le_bytes()[..ty.bytes() as usize]),
    }
}

/// Makes the vector with `number` in both halves.
fn repeated(s: &mut Selector<'_>, to: Reg, number: u64) {
    if let Some((opcode, operands)) = one_vector_move(number) {
        s.emit(opcode, &[&[to.into()], &operands[..]].concat());
        return;
    }
    // The narrowest lane that repeats takes the fewest moves.
    let repeats = |ty: &Type| number.rotate_right(ty.bits()) == number;
    let ty = [Type::I16, Type::I32].into_iter().find(repeats).unwrap_or(Type::I64);
    let lane = s.new_int(ty, ty.sign_extend(number as i64));
    emit!(s, DUPv.by_size(ty), to, lane);
}

/// Loads a constant of 8 or 16 bytes.
fn load_from_pool(s: &mut Selector<'_>, to: Reg, bytes: &[u8]) {
    let (label, size) = (Label::Constant(s.add_bytes(bytes)), bytes.len() as u32);
    let page = s.compute(ADRP, Type::I64, &[label.into()]);
    let operands = [to.into(), page.into(), part(label, 0, modifier::LO12)];
    let row = if size == 8 { LDRDui } else { LDRQui };
    s.emit_with_memory(row, &operands, Some(Memory::constant(size, size.into())));
}
