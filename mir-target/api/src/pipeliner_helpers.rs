//! Helpers for a target's [`PipelinerHooks`](mir_pipeliner::PipelinerHooks).
//!
//! The pipeliner runs on selected code, so its hooks must read the target's instructions back as sums and tests, and
//! write new ones. These functions convert operands and condition codes both ways.

use mir_core::{Condition, Function, Inst, Operand, PReg, VReg};
use mir_pipeliner::Term;

/// The conditions on integers, in the order in which a target lists its codes.
const CONDITIONS: [Condition; 10] = {
    use Condition::*;
    [Eq, Ne, Slt, Sge, Sgt, Sle, Ult, Uge, Ugt, Ule]
};

/// The condition that `code` stands for. `codes` are for `Eq Ne Slt Sge Sgt Sle Ult Uge Ugt Ule`.
pub fn condition_for<T: PartialEq>(codes: &[T; 10], code: T) -> Option<Condition> {
    codes.iter().position(|known| *known == code).map(|place| CONDITIONS[place])
}

/// The inverse of [`condition_for`].
pub fn code_for<T: Copy>(codes: &[T; 10], condition: Condition) -> Option<T> {
    CONDITIONS.iter().position(|&known| known == condition).map(|place| codes[place])
}

/// The virtual register that `operand` names all of.
pub fn whole(operand: &Operand) -> Option<VReg> {
    operand.as_reg().filter(|register| register.sub.is_whole())?.reg.vreg()
}

/// The whole virtual register or the number that `operand` is.
pub fn term(operand: &Operand) -> Option<Term> {
    whole(operand).map(Term::Reg).or(operand.imm().map(Term::Imm))
}

/// `term` as an operand.
pub fn operand(term: Term) -> Operand {
    match term {
        Term::Reg(register) => register.into(),
        Term::Imm(number) => number.into(),
    }
}

/// The last instruction before `reader` in its block that writes `register`.
pub fn last_writer(function: &Function, reader: Inst, register: PReg) -> Option<Inst> {
    let units = function.isa().registers().unit_set(register);
    function.insts_before(reader).find(|&inst| {
        let (_, written) = function.read_and_written_units(inst);
        written.intersects(units)
    })
}
