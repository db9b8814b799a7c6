//! What the targets' hooks for the pipeliner have in common.

use mir_core::{Function, Inst, Operand, PReg, VReg};
use mir_pipeliner::Term;

/// The virtual register that `operand` names all of.
pub(crate) fn whole(operand: &Operand) -> Option<VReg> {
    operand.as_reg().filter(|register| register.sub.is_whole())?.reg.vreg()
}

pub(crate) fn term(operand: &Operand) -> Option<Term> {
    whole(operand).map(Term::Reg).or(operand.imm().map(Term::Imm))
}

pub(crate) fn operand(term: Term) -> Operand {
    match term {
        Term::Reg(register) => register.into(),
        Term::Imm(number) => number.into(),
    }
}

/// The last instruction before `reader` in its block that writes `register`.
pub(crate) fn last_writer(function: &Function, reader: Inst, register: PReg) -> Option<Inst> {
    let units = function.isa().registers().unit_set(register);
    let mut earlier = std::iter::successors(function.previous_inst(reader), |&inst| function.previous_inst(inst));
    earlier.find(|&inst| function.read_and_written_units(inst).1.intersects(units))
}
