//! Names the operations of a loop by their assembly.
//!
//! No register is allocated yet, so each value gets a stand-in: the next register of its class that has not been used.

use std::sync::Arc;

use mir_core::{Function, Inst, Module, Opcode, OpcodeFlags, Operand, PReg, SubReg, UnitSet, VReg};
use rustc_hash::FxHashMap;

use crate::SourceLoop;

/// Gives the assembly of an instruction whose registers are all physical, if it has any.
pub type Printer = Arc<dyn Fn(&Module, &Function, Opcode, &[Operand]) -> Option<String> + Send + Sync>;

#[derive(Default)]
struct StandIns {
    register_for_value: FxHashMap<VReg, PReg>,
    used: UnitSet,
}

impl StandIns {
    fn of(&mut self, function: &Function, value: VReg) -> Option<PReg> {
        if let Some(&known) = self.register_for_value.get(&value) {
            return Some(known);
        }
        let file = function.isa().registers();
        let class = file.class(function.class(value));
        let first_outside =
            |taken: UnitSet| class.registers().iter().copied().find(|&one| !file.unit_set(one).intersects(taken));
        let register = first_outside(self.used | function.reserved_units()).or_else(|| {
            // A long loop goes through its class again.
            self.used &= !class.units();
            first_outside(function.reserved_units())
        })?;
        self.used |= file.unit_set(register);
        self.register_for_value.insert(value, register);
        Some(register)
    }

    /// The operands of `inst` on stand-ins, unless it has no encoding yet.
    fn operands(&mut self, function: &Function, inst: Inst) -> Option<Vec<Operand>> {
        let mut operands = function.operands(inst).to_vec();
        let names_slot = operands.iter().any(|operand| matches!(operand, Operand::Slot(_)));
        let is_pseudo =
            function.opcode(inst).target_row().is_none() || function.effects(inst).contains(OpcodeFlags::PSEUDO);
        if names_slot || is_pseudo {
            return None;
        }
        // Inputs come first, so that a result can take the register of the one that is tied to it.
        for (index, mut operand) in function.reg_operands(inst).rev() {
            let Some(value) = operand.reg.vreg() else { continue };
            let whole = self.of(function, value)?;
            if let Some(result) = operand.tied_to().and_then(|tie| operands[tie].vreg()) {
                self.register_for_value.insert(result, whole);
            }
            let file = function.isa().registers();
            operand.reg = if operand.sub.is_whole() { whole } else { file.sub_register(whole, operand.sub)? }.into();
            operands[index] = Operand::Reg(operand.with_sub(SubReg::WHOLE));
        }
        Some(operands)
    }
}

impl SourceLoop {
    /// Renames each operation of the graph that `printer` knows.
    pub(crate) fn name_by_assembly(&mut self, module: &Module, function: &Function, printer: &Printer) {
        let mut stand_ins = StandIns::default();
        for (node, name) in self.nodes.iter().zip(&mut self.graph.names).filter(|(node, _)| node.materialises.is_none())
        {
            let operands = stand_ins.operands(function, node.inst);
            let Some(text) =
                operands.and_then(|operands| printer(module, function, function.opcode(node.inst), &operands))
            else {
                continue;
            };
            let text = text.replace("\n\t", "; ");
            *name = match function.location(node.inst).line {
                Some(line) => format!("`{text}` at line {}", function.source_line(line).line),
                None => format!("`{text}`"),
            };
        }
    }
}
