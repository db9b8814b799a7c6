//! The pipeliner's hooks: they read the sums, addresses and tests of selected code, and write new ones.

use mir_core::{Block, Function, Inst, Location, Position, VReg};
use mir_pipeliner::{PipelinerHooks, Sum, Term, Test};

use super::registers::*;
use super::table::*;
use super::target::Power;
use mir_target_api::pipeliner_helpers::{code_for, condition_for, operand, term, whole};

/// How a branch tests a condition.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Code {
    /// The place of the bit in its field.
    bit: usize,
    if_set: bool,
    is_unsigned: bool,
}

const fn signed(bit: usize, if_set: bool) -> Code {
    Code { bit, if_set, is_unsigned: false }
}

const fn unsigned(bit: usize, if_set: bool) -> Code {
    Code { bit, if_set, is_unsigned: true }
}

/// The codes, in the order that [`code_for`] asks for.
const CODES: [Code; 10] = [
    signed(EQUAL, true),
    signed(EQUAL, false),
    signed(LESS, true),
    signed(LESS, false),
    signed(GREATER, true),
    signed(GREATER, false),
    unsigned(LESS, true),
    unsigned(LESS, false),
    unsigned(GREATER, true),
    unsigned(GREATER, false),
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

    /// An access by index whose base is the number zero.
    fn as_plain_address(&self, function: &Function, inst: Inst) -> Option<VReg> {
        let [_, base, index] = function.operands(inst) else { return None };
        let is_by_index = matches!(function.opcode(inst), LXVD2X | STXVD2X | LXVDSX | LXVWSX);
        whole(index).filter(|_| is_by_index && base.preg() == Some(ZERO))
    }

    fn as_choice(&self, function: &Function, inst: Inst) -> Option<[VReg; 2]> {
        let (ISEL, [_, first, second, ..]) = (function.opcode(inst), function.operands(inst)) else { return None };
        Some([whole(first)?, whole(second)?])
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
        let place = bit.sub.first() as usize;
        // Both kinds of comparison agree on what is equal.
        let is_unsigned = is_unsigned && place != EQUAL;
        let code = Code { bit: place, if_set: function.opcode(branch) == BC_SET, is_unsigned };
        let condition = condition_for(&CODES, code)?;
        let operands = function.operands(compare);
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
        let Some(code) = code_for(&CODES, test.condition) else { return false };
        let [on_words, on_doublewords] = match test.right {
            Term::Reg(_) if code.is_unsigned => [CMPLW, CMPLD],
            Term::Reg(_) => [CMPW, CMPD],
            Term::Imm(-0x8000..0x8000) if !code.is_unsigned => [CMPWI, CMPDI],
            Term::Imm(0..=0xffff) if !test.condition.is_signed() => [CMPLWI, CMPLDI],
            Term::Imm(_) => return false,
        };
        let compare = if test.bits == 64 { on_doublewords } else { on_words };
        let branch = if code.if_set { BC_SET } else { BC_CLEAR };
        let field = function.new_vreg(FIELD);
        let end = Position::End(block);
        function.insert(end, compare, &[field.into(), test.left.into(), operand(test.right)], location);
        function.insert(end, branch, &[bit_of(field, code.bit), target.into()], location);
        true
    }
}
