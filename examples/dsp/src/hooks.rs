//! What the passes ask of the DSP. Only the pipeliner and the packer need more than the table says.

use mir_core::{Block, Commute, Condition, Function, Inst, Location, Opcode, Operand, Position, VReg};
use mir_pipeliner::{PackerHooks, PipelinerHooks, Sum, Term, Test};
use mir_regalloc::SpillHooks;
use mir_regalloc::coalescer::CoalescerHooks;
use mir_regalloc::two_address::TwoAddressHooks;

use crate::machine::*;

/// The DSP's hooks.
pub struct Dsp;

impl Commute for Dsp {}
impl TwoAddressHooks for Dsp {}
impl CoalescerHooks for Dsp {}
impl SpillHooks for Dsp {}

/// The immediate by which an instruction names `condition`.
pub(crate) fn code_of(condition: Condition) -> Operand {
    Operand::Imm(CONDITIONS.iter().position(|&known| known == condition).expect("the DSP has no floats") as i64)
}

/// The pipeliner reads a loop's counter and exit test through these, and writes the guards of the new loop.
impl PipelinerHooks for Dsp {
    fn as_sum(&self, function: &Function, inst: Inst) -> Option<Sum> {
        match (function.opcode(inst), function.operands(inst)) {
            (ADDI, [_, left, right]) => Some(Sum::Increment { left: left.vreg()?, right: right.imm()?, bits: 32 }),
            (SUB, [_, left, right]) => Some(Sum::Difference { left: left.vreg()?, right: right.vreg()?, bits: 32 }),
            _ => None,
        }
    }

    fn insert_sum(&self, function: &mut Function, block: Block, sum: Sum, location: Location) -> Option<VReg> {
        let (opcode, left, right) = match sum {
            Sum::Increment { left, right, .. } => (ADDI, left, NUMBER.accepts(right).then_some(Operand::Imm(right))?),
            Sum::Difference { left, right, .. } => (SUB, left, right.into()),
            _ => return None,
        };
        let result = function.new_vreg(WORD);
        function.insert(Position::End(block), opcode, &[result.into(), left.into(), right], location);
        Some(result)
    }

    fn as_test(&self, function: &Function, branch: Inst) -> Option<Test> {
        let [left, right, Operand::Imm(code), Operand::Block(_)] = function.operands(branch) else { return None };
        let right = right.vreg().map(Term::Reg).or(right.imm().map(Term::Imm))?;
        Some(Test { condition: CONDITIONS[*code as usize], left: left.vreg()?, right, bits: 32 })
    }

    fn insert_branch(
        &self,
        function: &mut Function,
        block: Block,
        test: Test,
        target: Block,
        location: Location,
    ) -> bool {
        let (opcode, right) = match test.right {
            Term::Reg(right) => (BR, right.into()),
            Term::Imm(right) if NUMBER.accepts(right) => (BRI, right.into()),
            Term::Imm(_) => return false,
        };
        let operands = [test.left.into(), right, code_of(test.condition), target.into()];
        function.insert(Position::End(block), opcode, &operands, location);
        true
    }
}

impl PackerHooks for Dsp {
    fn nop(&self) -> Opcode {
        NOP
    }

    fn delay_slots(&self, opcode: Opcode) -> u32 {
        if opcode == ENDLOOP { 0 } else { DELAY_SLOTS }
    }

    fn invert_branch(&self, opcode: Opcode, operands: &mut [Operand]) -> Option<Opcode> {
        let [_, _, code, _] = operands else { return None };
        *code = code_of(CONDITIONS[code.imm()? as usize].inverse());
        Some(opcode)
    }
}
