//! The pipeliner's hooks.

use mir_core::{Block, Function, Inst, Location, Operand, Position, VReg};
use mir_pipeliner::{PipelinerHooks, Sum, Term, Test};

use super::registers::{EFLAGS, GPR32, GPR64};
use super::sizes::{CMP, sized};
use super::table::*;
use super::target::X86;
use mir_target_api::pipeliner_helpers::{code_for, condition_for, last_writer, operand, term, whole};

const CODES: [i64; 10] = [cc::E, cc::NE, cc::L, cc::GE, cc::G, cc::LE, cc::B, cc::AE, cc::A, cc::BE];

impl PipelinerHooks for X86 {
    fn as_sum(&self, function: &Function, inst: Inst) -> Option<Sum> {
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        let bits = if matches!(opcode, ADD32ri | SUB32ri | SUB32rr | LEA32r) { 32 } else { 64 };
        let left = whole(operands.get(1)?)?;
        let right = match opcode {
            ADD32ri | ADD64ri => operands[2].imm()?,
            SUB32ri | SUB64ri => -operands[2].imm()?,
            LEA32r | LEA64r if operands[2] == Operand::None => operands[4].imm()?,
            SUB32rr | SUB64rr => return Some(Sum::Difference { left, right: whole(&operands[2])?, bits }),
            _ => return None,
        };
        Some(Sum::Increment { left, right, bits })
    }

    fn insert_sum(&self, function: &mut Function, block: Block, sum: Sum, location: Location) -> Option<VReg> {
        let (Sum::Increment { bits, .. } | Sum::Difference { bits, .. }) = sum else { return None };
        let (class, lea, sub) = if bits == 64 { (GPR64, LEA64r, SUB64rr) } else { (GPR32, LEA32r, SUB32rr) };
        let (result, end) = (function.new_vreg(class), Position::End(block));
        match sum {
            Sum::Increment { left, right, .. } => {
                let offset = i64::from(i32::try_from(right).ok()?);
                function.insert(
                    end,
                    lea,
                    &[result.into(), left.into(), Operand::None, 1.into(), offset.into()],
                    location,
                )
            }
            Sum::Difference { left, right, .. } => {
                function.insert(end, sub, &[result.into(), left.into(), right.into()], location)
            }
            _ => return None,
        };
        Some(result)
    }

    fn as_choice(&self, function: &Function, inst: Inst) -> Option<[VReg; 2]> {
        let (CMOV64rr, [_, first, second, ..]) = (function.opcode(inst), function.operands(inst)) else { return None };
        Some([whole(first)?, whole(second)?])
    }

    fn as_test(&self, function: &Function, branch: Inst) -> Option<Test> {
        let code = function.operands(branch).get(1)?.imm().filter(|_| function.opcode(branch) == JCC)?;
        let condition = condition_for(&CODES, code)?;
        let writer = last_writer(function, branch, EFLAGS)?;
        let (opcode, operands) = (function.opcode(writer), function.operands(writer));
        let right = match opcode {
            CMP32rr | CMP64rr | CMP32ri | CMP64ri => term(&operands[1])?,
            TEST32rr | TEST64rr if operands[0] == operands[1] => Term::Imm(0),
            ADD32ri | ADD64ri | SUB32ri | SUB64ri if condition.is_equality() => Term::Imm(0),
            _ => return None,
        };
        let bits = if matches!(opcode, CMP32rr | CMP32ri | TEST32rr | ADD32ri | SUB32ri) { 32 } else { 64 };
        Some(Test { condition, left: whole(&operands[0])?, right, bits })
    }

    fn insert_branch(
        &self,
        function: &mut Function,
        block: Block,
        test: Test,
        target: Block,
        location: Location,
    ) -> bool {
        let Some(code) = code_for(&CODES, test.condition) else { return false };
        let (compare, right) = match test.right {
            Term::Reg(_) => (CMP.on_register, operand(test.right)),
            Term::Imm(number) if test.bits == 32 || i32::try_from(number).is_ok() => {
                (CMP.on_immediate, i64::from(number as i32).into())
            }
            Term::Imm(_) => return false,
        };
        function.insert(Position::End(block), sized(compare, test.bits), &[test.left.into(), right], location);
        function.insert(Position::End(block), JCC, &[target.into(), code.into()], location);
        true
    }
}
