//! The pipeliner's hooks.

use mir_core::{Block, Condition, Function, Inst, Location, Position, VReg};
use mir_pipeliner::{PipelinerHooks, Sum, Term, Test};

use super::immediates::{is_high_addend, is_low_addend};
use super::registers::{GPR32, GPR64, NZCV};
use super::table::*;
use super::target::Aarch64;
use mir_target_api::pipeliner_helpers::{code_for, condition_for, last_writer, operand, term, whole};

/// The codes of the conditions on integers, in the order that `code_for` asks for.
const CODES: [i64; 10] = [cc::EQ, cc::NE, cc::LT, cc::GE, cc::GT, cc::LE, cc::LO, cc::HS, cc::HI, cc::LS];

impl PipelinerHooks for Aarch64 {
    fn as_sum(&self, function: &Function, inst: Inst) -> Option<Sum> {
        let (opcode, [_, left, right]) = (function.opcode(inst), function.operands(inst)) else { return None };
        let (left, bits) = (whole(left)?, if matches!(opcode, ADDWri | ADDWrh | SUBWrr) { 32 } else { 64 });
        match opcode {
            ADDWri | ADDXri | ADDWrh | ADDXrh => Some(Sum::Increment { left, right: right.imm()?, bits }),
            SUBWrr | SUBXrr => Some(Sum::Difference { left, right: whole(right)?, bits }),
            _ => None,
        }
    }

    fn insert_sum(&self, function: &mut Function, block: Block, sum: Sum, location: Location) -> Option<VReg> {
        let (family, left, right, bits) = match sum {
            Sum::Increment { left, right, bits } if is_low_addend(right) => (ADDri, left, right.into(), bits),
            Sum::Increment { left, right, bits } => (is_high_addend(right).then_some(ADDrh)?, left, right.into(), bits),
            Sum::Difference { left, right, bits } => (SUBrr, left, right.into(), bits),
            _ => return None,
        };
        let result = function.new_vreg(if bits == 64 { GPR64 } else { GPR32 });
        function.insert(Position::End(block), family.by_bits(bits), &[result.into(), left.into(), right], location);
        Some(result)
    }

    fn as_plain_address(&self, function: &Function, inst: Inst) -> Option<VReg> {
        let opcode = function.opcode(inst);
        let structures = [LD2, LD3, LD4, ST2, ST3, ST4];
        let lanes = [LD1Rv, LD1_LANEv, ST1_LANEv];
        let is_plain = structures.as_flattened().contains(&opcode) || lanes.as_flattened().contains(&opcode);
        whole(function.operands(inst).last().filter(|_| is_plain)?)
    }

    fn as_choice(&self, function: &Function, inst: Inst) -> Option<[VReg; 2]> {
        let (CSELX, [_, first, second, ..]) = (function.opcode(inst), function.operands(inst)) else { return None };
        Some([whole(first)?, whole(second)?])
    }

    /// The scaled offset of a vector access, or of a pair of them, counts in vectors.
    fn offset_multiple(&self) -> u32 {
        16
    }

    fn as_test(&self, function: &Function, branch: Inst) -> Option<Test> {
        let (condition, compare) = match function.opcode(branch) {
            CBZW | CBZX => (Condition::Eq, branch),
            CBNZW | CBNZX => (Condition::Ne, branch),
            BCC => (condition_for(&CODES, function.operands(branch)[0].imm()?)?, last_writer(function, branch, NZCV)?),
            _ => return None,
        };
        let bits = match function.opcode(compare) {
            CBZW | CBNZW | CMPWri | CMPWrh | CMPWrr => 32,
            CBZX | CBNZX | CMPXri | CMPXrh | CMPXrr => 64,
            _ => return None,
        };
        let operands = function.operands(compare);
        let right = if compare == branch { Term::Imm(0) } else { term(&operands[1])? };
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
        let (end, Some(code)) = (Position::End(block), code_for(&CODES, test.condition)) else { return false };
        let compare = match test.right {
            Term::Imm(0) if test.condition.is_equality() => {
                let branch = if test.condition == Condition::Eq { CBZ } else { CBNZ };
                function.insert(end, branch.by_bits(test.bits), &[test.left.into(), target.into()], location);
                return true;
            }
            Term::Reg(_) => CMPrr,
            Term::Imm(number) if is_low_addend(number) => CMPri,
            Term::Imm(number) if is_high_addend(number) => CMPrh,
            Term::Imm(_) => return false,
        };
        function.insert(end, compare.by_bits(test.bits), &[test.left.into(), operand(test.right)], location);
        function.insert(end, BCC, &[code.into(), target.into()], location);
        true
    }
}
