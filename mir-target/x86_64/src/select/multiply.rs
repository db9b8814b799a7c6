//! Products and quotients of integers.

use mir_core::{Inst, Opcode, VReg};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

use super::address::{Address, emit_folding};
use super::immediate;
use crate::registers::{RAX, RDX};
use crate::table::*;

pub(super) fn multiply(s: &mut Selector<'_>, result: VReg, [a, b]: [VReg; 2]) {
    let ty = s.ty(result);
    let Some(factor) = immediate(s, b) else {
        emit_folding(s, [IMUL32rr, IMUL64rr].by_width(ty), &[result.into(), a.into(), b.into()], 2);
        return;
    };
    let doublings = factor.trailing_zeros() % 64;
    match factor >> doublings {
        1 if doublings > 0 => _ = emit!(s, [SHL32ri, SHL64ri].by_width(ty), result, a, i64::from(doublings)),
        3 | 5 | 9 if doublings == 0 => {
            let a = s.register(a);
            let sum = Address::new(a, Some(a), factor.ilog2(), 0);
            sum.emit(s, [LEA32r, LEA64r].by_width(ty), &[result.into()], &[], None);
        }
        _ => _ = emit_folding(s, [IMUL32rri, IMUL64rri].by_width(ty), &[result.into(), a.into(), factor.into()], 1),
    }
}

/// One instruction gives quotient and remainder, so the later of such a pair hands its result to the earlier.
pub(super) fn divide(s: &mut Selector<'_>, inst: Inst) {
    use Opcode as O;
    /// How many instructions back the other of the pair is looked for.
    const WINDOW: usize = 8;
    let (result, [a, b]) = (s.value(inst, 0), s.pair(inst));
    let (ty, other_result) = (s.ty(result), s.extra_result(inst));
    let (partner, is_signed, registers) = match s.opcode(inst) {
        O::G_SDIV => (O::G_SREM, true, [RAX, RDX]),
        O::G_SREM => (O::G_SDIV, true, [RDX, RAX]),
        O::G_UDIV => (O::G_UREM, false, [RAX, RDX]),
        _ => (O::G_UDIV, false, [RDX, RAX]),
    };
    let is_partner =
        |&other: &Inst| s.opcode(other) == partner && s.extra_result(other).is_none() && s.pair(other) == [a, b];
    let partner = s.insts_before(inst).take(WINDOW).find(is_partner);
    if let (Some(partner), None) = (partner, other_result) {
        s.ask_for_extra_result(partner, result);
        return;
    }
    let b = s.register(b);
    s.copy(RAX, a);
    if is_signed {
        emit!(s, [CDQ, CQO].by_width(ty));
    } else {
        emit!(s, MOV32ri, RDX, 0);
    }
    emit!(s, if is_signed { [IDIV32r, IDIV64r] } else { [DIV32r, DIV64r] }.by_width(ty), b);
    for (value, register) in [Some(result), other_result].into_iter().zip(registers) {
        if let Some(value) = value.filter(|&value| s.is_needed(value)) {
            s.copy(value, register);
        }
    }
}

/// A product whose halves land in `rdx` and `rax`.
pub(super) fn multiply_wide(s: &mut Selector<'_>, inst: Inst) {
    let (opcode, first) = (s.opcode(inst), s.value(inst, 0));
    let is_high_half = matches!(opcode, Opcode::G_SMULH | Opcode::G_UMULH);
    let result_count = if is_high_half { 1 } else { 2 };
    let [a, b] = [s.value(inst, result_count), s.value(inst, result_count + 1)];
    // A constant can be made right in `rax`.
    let (a, b) = if s.constant(b).is_some() { (b, s.register(a)) } else { (a, b) };
    s.copy(RAX, a);
    let rows = if opcode == Opcode::G_SMULH { [IMUL32r, IMUL64r] } else { [MUL32r, MUL64r] };
    emit!(s, rows.by_width(s.ty(first)), b);
    if s.is_needed(first) {
        s.copy(first, if is_high_half { RDX } else { RAX });
    }
    match opcode {
        Opcode::G_UMUL_WIDE => s.copy(s.value(inst, 1), RDX),
        Opcode::G_UMULO => _ = emit!(s, SETCCr, s.value(inst, 1), cc::O),
        _ => {}
    }
}
