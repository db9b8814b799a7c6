//! What the targets' hooks for the pipeliner have in common.

use mir_core::{Condition, Function, Inst, Operand, PReg, VReg};
use mir_pipeliner::Term;

/// The conditions on integers, in the order in which a target lists its codes.
const CONDITIONS: [Condition; 10] = {
    use Condition::*;
    [Eq, Ne, Slt, Sge, Sgt, Sle, Ult, Uge, Ugt, Ule]
};

pub(crate) fn condition_for<T: PartialEq>(codes: &[T; 10], code: T) -> Option<Condition> {
    codes.iter().position(|known| *known == code).map(|place| CONDITIONS[place])
}

pub(crate) fn code_for<T: Copy>(codes: &[T; 10], condition: Condition) -> Option<T> {
    CONDITIONS.iter().position(|&known| known == condition).map(|place| codes[place])
}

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
