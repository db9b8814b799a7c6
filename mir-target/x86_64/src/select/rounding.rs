//! The direction of rounding, which x87 and SSE each keep in two bits of a control word.
//!
//! Those count nearest, down, up, zero from 0. C's `FLT_ROUNDS` calls them 1, 3, 2, 0.

use mir_core::{FunctionFlags, Type, VReg};

use super::x87::{self, CONTROL_WORD, at_scratch};
use crate::registers::RCX;
use crate::table::*;
use mir_target_api::{Selector, emit};

/// Tables of four entries of two bits.
const TO_C: i64 = 0b00_10_11_01;
const FROM_C: i64 = 0b01_10_00_11;

/// The first of the two bits in each control word.
const PLACE_IN_X87: i64 = 10;
const PLACE_IN_SSE: i64 = 13;

pub(super) fn get(s: &mut Selector<'_>, result: VReg) {
    let word = x87::control_word(s);
    let doubled = s.compute(SHR32ri, Type::I32, &[word.into(), (PLACE_IN_X87 - 1).into()]);
    look_up(s, result, TO_C, doubled);
}

pub(super) fn set(s: &mut Selector<'_>, mode: VReg) {
    s.attributes.flags |= FunctionFlags::STRICT_FLOAT;
    let direction = s.temporary(Type::I32);
    let doubled = s.compute(SHL32ri, Type::I32, &[mode.into(), 1.into()]);
    look_up(s, direction, FROM_C, doubled);

    let word = x87::control_word(s);
    let word = with_direction(s, word, direction, PLACE_IN_X87);
    x87::set_control_word(s, word);

    let word = s.temporary(Type::I32);
    at_scratch(s, STMXCSR, &[], CONTROL_WORD, &[]);
    at_scratch(s, MOV32rm, &[word.into()], CONTROL_WORD, &[]);
    let word = with_direction(s, word, direction, PLACE_IN_SSE);
    at_scratch(s, MOV32mr, &[], CONTROL_WORD, &[word.into()]);
    at_scratch(s, LDMXCSR, &[], CONTROL_WORD, &[]);
}

/// Makes `result` the entry of `table` whose index is in bits 1 and 2 of `doubled`.
fn look_up(s: &mut Selector<'_>, result: VReg, table: i64, doubled: VReg) {
    let place = s.compute(AND32ri, Type::I32, &[doubled.into(), 0b110.into()]);
    let table = s.compute(MOV32ri, Type::I32, &[table.into()]);
    s.copy(RCX, place);
    let entry = s.compute(SHR32rCL, Type::I32, &[table.into()]);
    emit!(s, AND32ri, result, entry, 0b11);
}

fn with_direction(s: &mut Selector<'_>, word: VReg, direction: VReg, place: i64) -> VReg {
    let cleared = s.compute(AND32ri, Type::I32, &[word.into(), (!(0b11_i64 << place)).into()]);
    let placed = s.compute(SHL32ri, Type::I32, &[direction.into(), place.into()]);
    s.compute(OR32rr, Type::I32, &[cleared.into(), placed.into()])
}
