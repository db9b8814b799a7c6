//! The pipeliner's hooks.

use mir_core::Operand::Imm;
use mir_core::{Block, Function, Inst, Location, Position, VReg};
use mir_pipeliner::{PipelinerHooks, Sum, Term, Test};

use super::registers::*;
use super::table::*;
use super::target::Power;
use mir_target_api::pipelining::{code_for, condition_for, operand, term, whole};

/// For each condition: the bit of the field, whether it is set, and whether the comparison is unsigned.
const CODES: [(usize, bool, bool); 10] = [
    (EQUAL, true, false),
    (EQUAL, false, false),
    (LESS, true, false),
    (LESS, false, false),
    (GREATER, true, false),
    (GREATER, false, false),
    (LESS, true, true),
    (LESS, false, true),
    (GREATER, true, true),
    (GREATER, false, true),
];

impl PipelinerHooks for Power {
    fn as_sum(&self, function: &Function, inst: Inst) -> Option<Sum> {
        match (function.opcode(inst), function.operands(inst)) {
            (ADDI, [_, left, right]) => Some(Sum::Increment { left: whole(left)?, right: right.imm()?, bits: 64 }),
            (SUBF, [_, right, left]) => Some(Sum::Difference { left: whole(left)?, right: whole(right)?, bits: 64 }),
            _ => None,
        }
    }

    fn insert_sum(&self, function: &mut Function, block: Block, sum: Sum, location: Location) -> Option<VReg> {
        let (opcode, first, second) = match sum {
            Sum::Increment { left, right, .. } => (ADDI, left, i64::from(i16::try_from(right).ok()?).into()),
            Sum::Difference { left, right, .. } => (SUBF, right, left.into()),
            _ => return None,
        };
        let result = function.new_vreg(GPR);
        function.insert(Position::End(block), opcode, &[result.into(), first.into(), second], location);
        Some(result)
    }

    fn as_mask(&self, function: &Function, inst: Inst) -> Option<Term> {
        let run = |first: i64, last: i64| Some(Term::Imm(((u64::MAX >> first) & (u64::MAX << (63 - last))) as i64));
        match (function.opcode(inst), function.operands(inst).get(2..)?) {
            (AND | ANDI_RECORD, [mask, ..]) => term(mask),
            (RLDICL | RLDIC, &[Imm(0), Imm(first)]) => run(first, 63),
            (RLDICR, &[Imm(0), Imm(last)]) => run(0, last),
            (RLWINM, &[Imm(0), Imm(first), Imm(last)]) if first <= last => run(32 + first, 32 + last),
            _ => None,
        }
    }

    /// The DQ form of `lxv` and `stxv` has no room for the low four bits.
    fn offset_multiple(&self) -> u32 {
        16
    }

    fn as_test(&self, function: &Function, branch: Inst) -> Option<Test> {
        let is_on_bit = matches!(function.opcode(branch), BC_SET | BC_CLEAR);
        let bit = function.operands(branch).first()?.as_reg().filter(|_| is_on_bit)?;
        let compare = function.definition(bit.reg.vreg()?)?;
        let (bits, is_unsigned) = match function.opcode(compare) {
            CMPW | CMPWI => (32, false),
            CMPD | CMPDI => (64, false),
            CMPLW | CMPLWI => (32, true),
            CMPLD | CMPLDI => (64, true),
            _ => return None,
        };
        let (place, operands) = (bit.sub.first() as usize, function.operands(compare));
        let condition =
            condition_for(&CODES, (place, function.opcode(branch) == BC_SET, is_unsigned && place != EQUAL))?;
        Some(Test { condition, left: whole(&operands[1])?, right: term(&operands[2])?, bits })
    }

    fn insert_branch(
        &self,
        function: &mut Function,
        block: Block,
        test: Test,
        target: Block,
        location: Location,
    ) -> bool {
        let Some((place, is_set, is_unsigned)) = code_for(&CODES, test.condition) else { return false };
        let compare = match test.right {
            Term::Reg(_) => {
                if is_unsigned {
                    CMPLW
                } else {
                    CMPW
                }
            }
            Term::Imm(-0x8000..0x8000) if !is_unsigned => CMPWI,
            Term::Imm(0..=0xffff) if !test.condition.is_signed() => CMPLWI,
            Term::Imm(_) => return false,
        };
        let (field, end) = (function.new_vreg(FIELD), Position::End(block));
        let compare = compare.after(usize::from(test.bits == 64));
        function.insert(end, compare, &[field.into(), test.left.into(), operand(test.right)], location);
        function.insert(end, if is_set { BC_SET } else { BC_CLEAR }, &[bit_of(field, place), target.into()], location);
        true
    }
}
