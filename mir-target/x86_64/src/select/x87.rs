//! 80-bit floats. Their bits live in SSE registers; each operation pushes its inputs on the x87 stack through a slot
//! and pops its result, so that stack is empty between operations and needs no allocator.

use mir_core::{Inst, Memory, Opcode, Operand, Type, VReg};

use super::address::{Address, emit_at};
use crate::table::*;
use mir_target_api::{Selector, emit};

/// Where the control word is kept in the scratch slot, beyond any value.
pub(super) const CONTROL_WORD: i64 = 12;

pub(super) fn at_scratch(s: &mut Selector<'_>, opcode: Opcode, before: &[Operand], offset: i64, after: &[Operand]) {
    let slot = s.scratch_slot();
    Address::of_slot(slot, offset).emit(s, opcode, before, after, Some(Memory::of_slot(slot, 16, 16)));
}

fn push(s: &mut Selector<'_>, value: VReg) {
    let ty = s.ty(value);
    let (store, load) = match ty {
        Type::I32 => (MOV32mr, FILD32m),
        Type::I64 => (MOV64mr, FILD64m),
        Type::F32 => (MOVSSmr, FLD32m),
        Type::F64 => (MOVSDmr, FLD64m),
        _ => (MOVAPSmr, FLD80m),
    };
    if let Some(access) = s.foldable_load(value) {
        emit_at(s, load, &[], access, &[]);
    } else {
        at_scratch(s, store, &[], 0, &[value.into()]);
        at_scratch(s, load, &[], 0, &[]);
    }
}

fn pop(s: &mut Selector<'_>, result: VReg) {
    let (store, load) = match s.ty(result) {
        Type::I32 => (FISTP32m, MOV32rm),
        Type::I64 => (FISTP64m, MOV64rm),
        Type::F32 => (FSTP32m, MOVSSrm),
        Type::F64 => (FSTP64m, MOVSDrm),
        _ => (FSTP80m, MOVAPSrm),
    };
    at_scratch(s, store, &[], 0, &[]);
    at_scratch(s, load, &[result.into()], 0, &[]);
}

pub(super) fn load(s: &mut Selector<'_>, inst: Inst) {
    emit_at(s, FLD80m, &[], inst, &[]);
    pop(s, s.value(inst, 0));
}

pub(super) fn store(s: &mut Selector<'_>, inst: Inst) {
    push(s, s.value(inst, 0));
    emit_at(s, FSTP80m, &[], inst, &[]);
}

/// A result on its way to or from the top of the x87 stack.
pub(super) fn copy(s: &mut Selector<'_>, inst: Inst) {
    match s.operands(inst)[0].vreg() {
        Some(result) => pop(s, result),
        None => push(s, s.value(inst, 1)),
    }
}

pub(super) fn compare(s: &mut Selector<'_>, a: VReg, b: VReg) {
    push(s, b);
    push(s, a);
    emit!(s, FUCOMIP);
    emit!(s, FPOP);
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    use Opcode as O;
    let (opcode, result) = (s.opcode(inst), s.value(inst, 0));
    let operation = match opcode {
        O::G_FADD => Some(FADDP),
        O::G_FSUB => Some(FSUBP),
        O::G_FMUL => Some(FMULP),
        O::G_FDIV => Some(FDIVP),
        O::G_FSQRT => Some(FSQRT),
        O::G_FPEXT | O::G_FPTRUNC | O::G_SITOFP | O::G_FPTOSI => None,
        _ => return false,
    };
    for index in 1..s.operands(inst).len() {
        push(s, s.value(inst, index));
    }
    if let Some(operation) = operation {
        emit!(s, operation);
    }
    if opcode == O::G_FPTOSI {
        const TOWARD_ZERO: i64 = 0xc00;
        let usual = control_word(s);
        let truncating = s.compute(OR32ri, Type::I32, &[usual.into(), TOWARD_ZERO.into()]);
        set_control_word(s, truncating);
        pop(s, result);
        set_control_word(s, usual);
    } else {
        pop(s, result);
    }
    true
}

pub(super) fn control_word(s: &mut Selector<'_>) -> VReg {
    let word = s.temporary(Type::I32);
    at_scratch(s, FNSTCW, &[], CONTROL_WORD, &[]);
    at_scratch(s, MOVZX32rm16, &[word.into()], CONTROL_WORD, &[]);
    word
}

pub(super) fn set_control_word(s: &mut Selector<'_>, word: VReg) {
    at_scratch(s, MOV16mr, &[], CONTROL_WORD, &[word.into()]);
    at_scratch(s, FLDCW, &[], CONTROL_WORD, &[]);
}
