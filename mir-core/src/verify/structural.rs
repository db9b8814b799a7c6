//! The rules for the opcodes that are neither generic nor a target's, such as `PHI`, `COPY` and `SPILL`. Their rows
//! list no operands, so each has its rule here.

use super::{Verdict, Verifier, ensure};
use crate::{Inst, LaneMask, Opcode, Operand, Properties, RegClass, RegOperand, Slot, StatepointCall, SubReg};

impl Verifier<'_> {
    pub(super) fn check_structural(&self, inst: Inst) -> Verdict {
        use Operand::{Block, Class, Reg, Slot, SubReg};
        let function = self.function;
        let opcode = function.opcode(inst);
        let all = function.operands(inst);
        // Only these may stand in generic code too.
        let is_neutral = [Opcode::PHI, Opcode::COPY, Opcode::IMPLICIT_DEF, Opcode::JUMP, Opcode::UNREACHABLE];
        ensure!(self.has(Properties::SELECTED) || is_neutral.contains(&opcode), "the function is not selected yet");
        let explicit = &all[..all.iter().take_while(|operand| !operand.is_implicit()).count()];
        match (opcode, all) {
            (Opcode::PHI, &[Reg(def), ref pairs @ ..]) if is_whole_vreg_def(def) => {
                let may_have_phis = self.has(Properties::SSA) && !self.has(Properties::NO_PHIS);
                ensure!(may_have_phis, "a phi is left after SSA form");
                pairs.chunks(2).try_for_each(|pair| match *pair {
                    [Reg(input), Block(_)] if is_plain_use(input) && input.reg.vreg().is_some() => {
                        self.check_copy(def, input)
                    }
                    _ => Err("a phi has pairs of a virtual register and a block".into()),
                })
            }
            (Opcode::COPY, &[Reg(def), Reg(input), ref rest @ ..]) if def.is_def() && is_plain_use(input) => {
                ensure!(matches!(explicit, [_, _] | [_, _, Class(_)]), "a copy has two registers and maybe a class");
                ensure!(all[explicit.len()..].iter().all(Operand::is_implicit), "an operand follows an implicit one");
                if let Some(&Class(class)) = rest.first() {
                    let lanes = self.registers.class(class).lane_count();
                    ensure!(lanes == self.lanes(def), "the class has other lanes than the registers");
                }
                self.check_copy(def, input)
            }
            (Opcode::IMPLICIT_DEF, &[Reg(def)]) if def.is_def() => Ok(()),
            (Opcode::REG_SEQUENCE, &[Reg(def), ref pairs @ ..]) if is_whole_vreg_def(def) => {
                let mut filled = LaneMask::NONE;
                for pair in pairs.chunks(2) {
                    let [Reg(input), SubReg(sub)] = *pair else { return Err("each register needs a part".into()) };
                    self.check_part(def, input, sub)?;
                    ensure!((filled & sub.lanes(filled)).is_empty(), "two parts overlap");
                    filled |= sub.lanes(filled);
                }
                self.check_tuples_allowed()
            }
            (Opcode::INSERT_SUBREG, &[Reg(def), Reg(base), Reg(input), SubReg(sub)])
                if is_whole_vreg_def(def) && base.is_use() =>
            {
                self.check_copy(def, base)?;
                self.check_part(def, input, sub).and_then(|()| self.check_tuples_allowed())
            }
            (Opcode::SPILL | Opcode::RELOAD, &[Reg(value), Slot(slot), Class(class)])
                if value.is_def() == (opcode == Opcode::RELOAD) =>
            {
                self.check_spill(value, slot, class)
            }
            (Opcode::JUMP, [Block(_)]) | (Opcode::UNREACHABLE, []) => Ok(()),
            (Opcode::CFI, [Operand::Imm(_), ..]) => {
                ensure!(self.has(Properties::ALLOCATED), "a frame is described only after allocation");
                Ok(())
            }
            (Opcode::STATEPOINT, _) => {
                // Its results come first, and the allocator may have moved some of them to slots.
                let is_result = |operand: &&Operand| operand.is_def() || matches!(operand, Slot(_));
                ensure!(matches!(all.iter().find(|o| !is_result(o)), Some(Operand::Imm(_))), "its number is missing");
                let is_wrong_slot = |operand: &Operand| matches!(*operand, Slot(slot) if !self.is_spill_slot(slot));
                let mut results = all.iter().take_while(is_result);
                ensure!(!results.any(is_wrong_slot), "a result is in a slot that is no spill slot");
                if StatepointCall::is_in(function, inst) { self.check_statepoint_call(inst) } else { Ok(()) }
            }
            (Opcode::INLINE_ASM | Opcode::INLINE_ASM_GOTO, _) => {
                let Some(&Operand::Asm(asm)) = all.iter().find(|operand| !operand.is_def()) else {
                    return Err("its text must follow its results".into());
                };
                let count = function.inline_asm(asm).operands.len();
                ensure!(explicit.len() == count + 1, "{asm} has {count} operands");
                Ok(())
            }
            _ => Err("these are not the operands of this opcode".into()),
        }
    }

    fn check_tuples_allowed(&self) -> Verdict {
        ensure!(!self.has(Properties::TIES_RESOLVED | Properties::ALLOCATED), "it is left after ties were resolved");
        Ok(())
    }

    fn check_copy(&self, def: RegOperand, input: RegOperand) -> Verdict {
        ensure!(self.lanes(def) == self.lanes(input), "the two sides have different numbers of lanes");
        if !self.has(Properties::SELECTED) {
            let [to, from] = [def, input].map(|operand| operand.reg.vreg().map(|vreg| self.function.ty(vreg)));
            ensure!(to.is_some() && to == from, "the two sides are not values of one type");
        }
        Ok(())
    }

    fn check_part(&self, tuple: RegOperand, input: RegOperand, sub: SubReg) -> Verdict {
        let class = tuple.reg.vreg().map(|vreg| self.function.class(vreg));
        ensure!(!sub.is_whole() && class.is_some_and(|class| self.has_part(class, sub)), "the result has no such part");
        ensure!(is_plain_use(input) && self.lanes(input) == sub.count(), "an input does not fit its part");
        Ok(())
    }

    fn check_spill(&self, value: RegOperand, slot: Slot, class: RegClass) -> Verdict {
        let info = self.registers.class(class);
        ensure!(self.function.frame.slots[slot].size >= info.bytes().into(), "{slot} is too small");
        ensure!(self.lanes(value) == info.lane_count(), "the class has other lanes than the register");
        // A class may be a stricter one than that of a register which can be stored all the same.
        let is_storable = value.reg.preg().is_none_or(|register| self.registers.is_in_a_class(register));
        ensure!(is_storable, "the register is in no class");
        Ok(())
    }
}

fn is_plain_use(operand: RegOperand) -> bool {
    operand.is_use() && operand.tied_to().is_none()
}

fn is_whole_vreg_def(operand: RegOperand) -> bool {
    operand.is_def() && operand.sub.is_whole() && operand.reg.vreg().is_some()
}
