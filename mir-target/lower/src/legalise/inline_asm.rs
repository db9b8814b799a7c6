//! Rewrites inline assembly to values that registers hold.

use mir_core::{AsmRole, Inst, Operand, Type};
use mir_emit::inline_asm::asm_of;

use super::{Emitter, Values};

impl Emitter<'_> {
    /// Rewrites inline assembly, and returns its results. Only an empty template can have an operand of several parts.
    pub(super) fn lower_inline_asm(&self, inst: Inst, results: &[Type]) -> Values {
        let mut asm = asm_of(&self.function(), inst).map(|(_, asm)| asm.clone()).expect("inline assembly has its text");
        let old_arguments = self.function().operands(inst)[results.len() + 1..].to_vec();
        let mut old_arguments = old_arguments.into_iter();
        let mut arguments = Vec::new();
        // For each old operand, the number of its first part.
        let mut starts = Vec::new();
        for operand in std::mem::take(&mut asm.operands) {
            starts.push(asm.operands.len());
            if !operand.is_result() {
                let argument = old_arguments.next().expect("the operand has an argument");
                match argument.vreg() {
                    Some(value) => arguments.extend(self.registers_of(value).into_iter().map(Operand::from)),
                    None => arguments.push(argument),
                }
            }
            let is_address = operand.is_indirect || operand.role == AsmRole::Label;
            let (part, count) = if is_address { (operand.ty, 1) } else { self.registers.flatten(operand.ty) };
            if count > 1 && (!asm.template.trim().is_empty() || operand.constraint.contains('{')) {
                self.refuse(part, format!("an operand of inline assembly of type {} fits no register", operand.ty));
            }
            for index in 0..count {
                let mut each = operand.clone();
                each.ty = part;
                if let Some(start) = operand.constraint.parse().ok().and_then(|output: usize| starts.get(output)) {
                    each.constraint = (start + index).to_string();
                }
                asm.operands.push(each);
            }
        }
        // What is left is the block in which an `asm goto` goes on.
        arguments.extend(old_arguments);
        arguments.insert(0, Operand::Asm(self.function_mut().add_inline_asm(asm)));
        self.define_in_parts(inst, results, &arguments)
    }

    /// Makes `inst` define the parts of values of these `types`, before the operands `rest`, and returns the values.
    pub(super) fn define_in_parts(&self, inst: Inst, types: &[Type], rest: &[Operand]) -> Values {
        let flattened = types.iter().map(|&ty| self.registers.flatten(ty));
        let parts = flattened.flat_map(|(part, count)| std::iter::repeat_n(part, count));
        let mut registers = self.redefine(inst, parts, rest).into_iter();
        types.iter().map(|&ty| self.join_registers(ty, &mut registers)).collect()
    }
}
