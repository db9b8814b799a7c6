//! Branches and calls.

use mir_core::{Constant, Function, Inst, InstFlags, Label, Linkage, Module, Opcode, Type, VReg};

use super::compare;
use crate::table::*;
use mir_target_api::selection_helpers::binds_eagerly;
use mir_target_api::{Selector, emit};

pub(super) fn branch(s: &mut Selector<'_>, inst: Inst) {
    let [then, otherwise] = [1, 2].map(|index| s.operands(inst)[index]);
    let test = compare::test(s, s.value(inst, 0));
    emit!(s, if test.if_set { BC_SET } else { BC_CLEAR }, test.bit, then);
    emit!(s, Opcode::JUMP, otherwise);
}

/// An entry of a table is the distance from the table to its block.
pub(super) fn jump_table(s: &mut Selector<'_>, inst: Inst) {
    let (index, table, base, entry) = s.jump_table(inst);
    // `index << 2`
    let offset = s.compute(RLDICR, Type::I64, &[index.into(), 2.into(), 61.into()]);
    let distance = s.temporary(Type::I64);
    s.emit_with_memory(LWAX, &[distance.into(), base.into(), offset.into()], Some(entry));
    let target = s.compute(ADD, Type::I64, &[base.into(), distance.into()]);
    emit!(s, JUMP_BY_TABLE, target, table);
}

/// Whether `callee` is sure to be this module's, so that the caller's TOC pointer need not be restored after it.
pub(super) fn shares_toc(function: &Function, module: &Module, callee: VReg) -> bool {
    let Some(Constant::Address(Label::Symbol(symbol), 0)) = function.constant(callee) else { return false };
    let info = &module[symbol];
    info.is_near() && info.is_defined() && (info.is_local() || info.linkage == Linkage::External)
}

pub(super) fn call(s: &mut Selector<'_>, inst: Inst) {
    let callee = s.value(inst, 1);
    match s.constant(callee) {
        Some(Constant::Address(label @ (Label::Symbol(_) | Label::Library(_)), 0)) if !binds_eagerly(s, label) => {
            let row = if s.flags(inst).contains(InstFlags::MUST_TAIL) {
                TAIL_B
            } else if shares_toc(s, s.module(), callee) {
                BL
            } else {
                CALL_FAR
            };
            s.finish_call(row, &[label.into()])
        }
        _ => s.finish_call(CALL_INDIRECT, &[callee.into()]),
    };
}
