//! Zeroes registers before a function leaves.

// Underscores part the bytes of an opcode.
#![allow(clippy::mistyped_literal_suffixes)]

use super::features::Features;
use super::registers::*;
use super::row::{Row, fixed};
use super::table::*;
use mir_target_api::{Inserter, Zeroing, emit};

const X87_REGISTERS: usize = 8;
const MASK_REGISTERS: usize = 8;
/// AVX-512 adds this many vector registers.
const HIGH_VECTORS: usize = 16;

pub(super) fn zero_registers(out: &mut Inserter<'_>, zeroing: &Zeroing, features: Features) {
    for register in zeroing.registers(out.function) {
        match XMM.iter().position(|&vector| vector == register) {
            None if register <= R15 && register != RSP => _ = emit!(out, MOV32r0, register),
            None => {}
            Some(_) if zeroing.only_integers => {}
            // SSE's instruction would leave the upper bits as they are.
            Some(number) if features.contains(Features::AVX) => _ = emit!(out, ZERO_YMM0.after(number)),
            Some(_) => _ = emit!(out, V_SET0, register),
        }
    }
    if !zeroing.only_integers && zeroing.wanted.intersects(isa().registers().unit_set(FPSTACK)) {
        // Filling the stack overwrites each of its registers that holds no result.
        let operands = out.function.operands(zeroing.exit);
        let results = operands.iter().filter(|operand| operand.preg() == Some(FPSTACK)).count();
        for row in [FLDZ, FPOP] {
            (results..X87_REGISTERS).for_each(|_| _ = emit!(out, row));
        }
    }
    if zeroing.is_total && features.contains(Features::AVX512F) {
        (0..HIGH_VECTORS).for_each(|number| _ = emit!(out, ZERO_ZMM16.after(number)));
        (0..MASK_REGISTERS).for_each(|number| _ = emit!(out, ZERO_K0.after(number)));
    }
}

/// The texts of instructions that name one register three times.
macro_rules! thrice {
    ($mnemonic:literal $bank:literal: $($number:literal)*) => {
        [$(concat!($mnemonic, " ", $bank, $number, ", ", $bank, $number, ", ", $bank, $number)),*]
    };
}

// The rows. Each instruction has its register in both fields of ModRM, and inverted in `vvvv`.

const fn modrm(number: usize) -> u64 {
    0xc0 | ((number as u64 % 8) * 0o11)
}

const fn vvvv(number: usize) -> u64 {
    (!number as u64 & 15) << 3
}

pub(super) const fn zero_ymm(number: usize) -> Row {
    let text = thrice!("vxorps" "%xmm": 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)[number];
    let vectors: &[_] = &XMM;
    let prefix = if number < 8 { 0xc5_80 } else { 0xc4_41_00 };
    fixed(text, (prefix | vvvv(number)) << 16 | 0x57 << 8 | modrm(number))
        .writing(std::slice::from_ref(&vectors[number]))
}

/// `number` counts from `zmm16`.
pub(super) const fn zero_high_zmm(number: usize) -> Row {
    let text = thrice!("vpxord" "%zmm": 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)[number];
    let prefix = if number < 8 { 0x62_a1_05 } else { 0x62_01_05 };
    fixed(text, (prefix | vvvv(number)) << 24 | 0x40_ef << 8 | modrm(number))
}

pub(super) const fn zero_mask(number: usize) -> Row {
    let text = thrice!("kxorw" "%k": 0 1 2 3 4 5 6 7)[number];
    fixed(text, (0xc5_84 | vvvv(number)) << 16 | 0x47 << 8 | modrm(number))
}
