//! Zeroes registers before a function leaves.

use super::features::Features;
use super::registers::*;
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
