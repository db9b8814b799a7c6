//! Branches, calls and returns.

use mir_core::{Constant, Inst, InstFlags, Label, Opcode, Operand, Param, Signature, Type};

use super::address::Address;
use super::compare::{self, Test};
use crate::registers::*;
use crate::table::*;
use mir_target_api::selection_helpers::binds_eagerly;
use mir_target_api::{Selector, emit};

pub(super) fn branch(s: &mut Selector<'_>, inst: Inst) {
    let [then, otherwise] = [1, 2].map(|index| s.operands(inst)[index]);
    let last = match compare::test(s, s.value(inst, 0)) {
        Test::Code(code) => {
            emit!(s, JCC, then, code);
            otherwise
        }
        Test::FloatsEqual(holds) => {
            let (equal, unequal) = if holds { (then, otherwise) } else { (otherwise, then) };
            emit!(s, JCC, unequal, cc::NE);
            emit!(s, JCC, unequal, cc::P);
            equal
        }
    };
    emit!(s, Opcode::JUMP, last);
}

/// An entry of a table is the distance from the table to its block.
pub(super) fn jump_table(s: &mut Selector<'_>, inst: Inst) {
    let (index, table, base, entry) = s.jump_table(inst);
    let distance = s.temporary(Type::I64);
    Address::new(base, Some(index), 2, 0).emit(s, MOVSX64rm32, &[distance.into()], &[], Some(entry));
    let target = s.compute(ADD64rr, Type::I64, &[distance.into(), base.into()]);
    emit!(s, JMP_TABLE, target, table);
}

/// A terminator may not read memory that the copies for phis, which go before it, could change; so nothing is folded.
pub(super) fn indirect_branch(s: &mut Selector<'_>, inst: Inst) {
    emit!(s, JMP64r, s.value(inst, 0));
}

pub(super) fn call(s: &mut Selector<'_>, inst: Inst) {
    let (callee, is_jump) = (s.value(inst, 1), s.flags(inst).contains(InstFlags::MUST_TAIL));
    let [direct, through_memory] = if is_jump { [TAILJMP, TAILJMP64m] } else { [CALL, CALL64m] };
    // A jump has given up its frame by then, and a call that unwinds ends its block.
    let load = s.foldable_load(callee).filter(|_| !is_jump && !s.flags(inst).contains(InstFlags::UNWINDS));
    let passes_ymm =
        s.may_have_vectors() && matches!(s.operands(inst)[0], Operand::CallSite(site) if passes_ymm(s.call_site(site)));
    let call = match s.constant(callee) {
        Some(Constant::Address(label @ (Label::Symbol(_) | Label::Library(_)), 0)) => {
            if binds_eagerly(s, label) {
                s.finish_call(through_memory, &Address::of_label(label, 0, modifier::GOTPCREL).operands())
            } else {
                let modifier = if s.is_near(label) { 0 } else { modifier::PLT };
                s.finish_call(direct, &[Operand::Label { label, offset: 0, modifier }])
            }
        }
        // The epilogue leaves this register alone. Only `preserve_nonecc` passes an argument in `r11`, and none in `r10`.
        _ if is_jump => {
            let is_taken = s.operands(inst).iter().any(|operand| operand.preg() == Some(R11));
            let register = if is_taken { R10 } else { R11 };
            s.copy(register, callee);
            s.finish_call(TAILJMP64r, &[register.into()])
        }
        _ if let Some(load) = load => {
            let address = Address::of_access(s, load);
            s.finish_call(CALL64m, &address.operands())
        }
        _ => s.finish_call(CALL64r, &[callee.into()]),
    };
    if passes_ymm {
        // This keeps `vzeroupper` away.
        s.push_operands(call, &[Operand::implicit_use(UPPER0)]);
    }
}

/// Whether an argument or a result travels in a `ymm` register. A variadic function gets such vectors on the stack.
fn passes_ymm(signature: &Signature) -> bool {
    signature.fixed_count.is_none() && has_ymm(&signature.params) || has_ymm(&signature.results)
}

pub(crate) fn has_ymm(values: &[Param]) -> bool {
    values.iter().any(|value| value.ty.is_vector() && value.ty.bits() == 256)
}

pub(super) fn return_(s: &mut Selector<'_>, inst: Inst) {
    // Two long doubles were pushed in order, but the first belongs on top.
    if s.operands(inst).iter().filter(|operand| operand.preg() == Some(FPSTACK)).count() == 2 {
        emit!(s, FXCH);
    }
    let exit = s.finish_call(RET, &[]);
    if has_ymm(&s.signature.results) {
        s.push_operands(exit, &[Operand::implicit_use(UPPER0)]);
    }
}
