//! Zeroes registers before a function leaves.

// Underscores part the bytes of an opcode.
#![allow(clippy::mistyped_literal_suffixes)]

use super::features::Features;
use super::registers::*;
use super::row::{Row, fixed};
use super::table::*;
use super::vex::vex;
use mir_core::Opcode;
use mir_target_api::{Inserter, Zeroing, emit};

const X87_REGISTERS: usize = 8;
/// The registers that AVX-512 adds.
const ZERO_HIGH_VECTORS: [Opcode; 16] = [
    ZERO_ZMM16, ZERO_ZMM17, ZERO_ZMM18, ZERO_ZMM19, ZERO_ZMM20, ZERO_ZMM21, ZERO_ZMM22, ZERO_ZMM23, ZERO_ZMM24,
    ZERO_ZMM25, ZERO_ZMM26, ZERO_ZMM27, ZERO_ZMM28, ZERO_ZMM29, ZERO_ZMM30, ZERO_ZMM31,
];
const ZERO_MASKS: [Opcode; 8] = [ZERO_K0, ZERO_K1, ZERO_K2, ZERO_K3, ZERO_K4, ZERO_K5, ZERO_K6, ZERO_K7];

pub(super) fn zero_registers(out: &mut Inserter<'_>, zeroing: &Zeroing, features: Features) {
    for register in zeroing.registers(out.function) {
        match XMM.iter().position(|&vector| vector == register) {
            None if register <= R15 && register != RSP => _ = emit!(out, MOV32r0, register),
            None => {}
            Some(_) if zeroing.only_integers => {}
            // SSE's instruction would leave the upper bits as they are.
            Some(_) if features.contains(Features::AVX) => _ = emit!(out, vex(V_SET0), register),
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
        for row in ZERO_HIGH_VECTORS.into_iter().chain(ZERO_MASKS) {
            emit!(out, row);
        }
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
