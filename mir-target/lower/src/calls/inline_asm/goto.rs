//! `asm goto`. No code can stand between the assembly and its labels, not even a spill. So its outputs get physical
//! registers at once, and each successor starts by reading them, as it would the results of a call that may unwind.

use mir_core::{AsmOperand, AsmRole, Function, InlineAsm, Inst, Opcode, Operand, PReg, Position, UnitSet, VReg};

use super::{Parts, take_outputs};
use crate::Inserter;
use crate::calls::constraints::ConditionOutput;
use crate::calls::{AsmPlace, Lowering};

impl Lowering<'_> {
    /// The registers that no output may be given: those that `asm` names, and those that the function may need.
    pub(super) fn units_taken_by(&self, function: &Function, asm: &InlineAsm, clobbered: &[PReg]) -> UnitSet {
        let registers = function.isa().registers();
        let mut taken = function.reserved_units() | registers.unit_set(self.abi.frame_pointer);
        taken |= registers.units_of_all(clobbered);
        for operand in &asm.operands {
            for place in self.asm_places(registers, &operand.constraint, operand.ty) {
                if let AsmPlace::Register(register) = place {
                    taken |= registers.unit_set(register);
                }
            }
        }
        taken
    }

    /// Ends the block of the rewritten `goto` with a jump to `next`, and makes each successor take the outputs.
    pub(super) fn connect_asm_goto(
        &self,
        function: &mut Function,
        goto: Inst,
        next: Operand,
        parts: &Parts,
        conditions: &[ConditionOutput],
    ) {
        let location = function.location(goto);
        function.insert(Position::After(goto), Opcode::JUMP, &[next], location);

        let flags = self.hooks.asm_register("cc").filter(|_| !conditions.is_empty());
        let reserved = function.reserved_units();
        let is_tracked = |&register: &PReg| !function.isa().registers().unit_set(register).intersects(reserved);
        let live_ins: Vec<PReg> = parts.defs.iter().filter_map(Operand::preg).chain(flags).filter(is_tracked).collect();

        // Text that is appended to the template would run only if the assembly does not jump.
        let mut readers = Vec::new();
        for condition in conditions {
            let mut asm = InlineAsm::default();
            asm.template = condition.text_for(0).trim_start().into();
            asm.operands.push(AsmOperand::new(AsmRole::Output, "r", self.abi.word));
            let def = parts.def_for_operand[condition.operand].expect("a condition is read into a register");
            let mut operands = vec![parts.defs[def], Operand::Asm(function.add_inline_asm(asm))];
            operands.extend(flags.map(Operand::implicit_use));
            readers.push(operands);
        }

        for successor in function.successors(function.block_of(goto)).to_vec() {
            function.block_mut(successor).live_ins.extend(live_ins.iter().copied());
            let first = function.first_inst(successor).expect("a block has a terminator");
            let has_results = function.opcode(first) == Opcode::G_ASM_OUTPUTS;
            let results: Vec<VReg> = function.results(first).filter(|_| has_results).collect();
            let mut out = Inserter::before(function, first).located(location);
            for operands in &readers {
                out.emit(Opcode::INLINE_ASM, operands);
            }
            take_outputs(&mut out, &parts.outputs, &results);
            if has_results {
                function.remove(first);
            }
        }
    }
}
