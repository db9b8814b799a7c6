//! The constraints and clobbers of inline assembly: where each operand may be.

use mir_core::{AsmOperand, AsmRole, Error, Function, InlineAsm, PReg, RegClass, RegisterFile, Type};

use super::Lowering;

/// Where a constraint of inline assembly lets an operand be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AsmPlace {
    /// In any register of the class.
    Class(RegClass),
    /// In that register.
    Register(PReg),
    /// In memory.
    Memory,
    /// In the instruction, if it is a constant from the first number to the second.
    Immediate(i64, i64),
    /// In the instruction, if it is a constant and has no other place. The assembler checks its value.
    UncheckedImmediate,
    /// In one of these registers, which are no class.
    OneOf(&'static [PReg]),
    /// That deep in a stack. A copy to that register pushes, and a copy from it pops.
    Stack(PReg, u8),
    /// An output in the flags, which this text moves to an `r` operand: `#` is its number, and `?` the condition.
    Condition(&'static str),
}

/// An output in the flags, which has become one in a register.
pub(super) struct ConditionOutput {
    /// Its number in the template.
    pub(super) operand: usize,
    /// The text of [`AsmPlace::Condition`], with the condition filled in.
    text: String,
}

impl ConditionOutput {
    /// The statements that move it from the flags to the operand of that `number`.
    pub(super) fn text_for(&self, number: usize) -> String {
        self.text.replace('#', &number.to_string())
    }
}

/// As many as GCC takes.
const MAX_ALTERNATIVES: usize = 35;

impl Lowering<'_> {
    /// The places that a constraint offers for a value of type `ty`.
    pub(super) fn asm_places(&self, registers: &RegisterFile, constraint: &str, ty: Type) -> Vec<AsmPlace> {
        let any_number = AsmPlace::Immediate(i64::MIN, i64::MAX);

        if let Some(name) = constraint.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            let register = self.hooks.asm_register(name).filter(|&register| registers.is_in_a_class(register));
            return self
                .hooks
                .asm_constraint(constraint, ty)
                .or(register.map(AsmPlace::Register))
                .into_iter()
                .collect();
        }
        let in_register = || (ty != Type::NONE).then(|| AsmPlace::Class(self.hooks.class_for(ty)));
        let mut places = Vec::new();
        let mut rest = constraint;
        while !rest.is_empty() {
            // `^` and `@3` announce codes of two and three letters.
            let (skip, length) = if rest.starts_with('^') {
                (1, 2)
            } else if rest.starts_with("@3") {
                (2, 3)
            } else {
                (0, 1)
            };
            let Some(code) = rest.get(skip..skip + length) else { return Vec::new() };
            rest = &rest[skip + length..];
            match code {
                "m" | "o" | "V" => places.push(AsmPlace::Memory),
                "i" | "n" | "s" => places.push(any_number),
                "X" | "g" => places.extend([any_number, AsmPlace::Memory].into_iter().chain(in_register())),
                "p" => places.extend(in_register()),
                _ => places.extend(self.hooks.asm_constraint(code, ty)),
            }
        }
        places
    }

    /// Constraints may list alternatives, separated by `|`. Keeps the first in which every operand has a place, or else
    /// the first of all.
    fn choose_alternative(&self, registers: &RegisterFile, asm: &mut InlineAsm) {
        let nth = |operand: &AsmOperand, number: usize| {
            operand.constraint.split('|').take(number + 1).last().unwrap_or_default().to_owned()
        };
        let has_place = |operand: &AsmOperand, number: usize| {
            let constraint = nth(operand, number);
            let places = self.asm_places(registers, &constraint, operand.ty);
            match operand.role {
                AsmRole::Input if operand.is_indirect => places.contains(&AsmPlace::Memory),
                _ => !places.is_empty() || constraint.parse::<usize>().is_ok(),
            }
        };
        let count = asm.operands.iter().map(|operand| operand.constraint.split('|').count()).max().unwrap_or(0);
        let chosen = (0..count.min(MAX_ALTERNATIVES))
            .find(|&number| asm.operands.iter().all(|operand| has_place(operand, number)));
        asm.operands.iter_mut().for_each(|operand| operand.constraint = nth(operand, chosen.unwrap_or(0)));
    }

    /// Rewrites the constraints that offer a condition or a few registers to ones that offer a class or one register.
    /// Returns the conditions.
    pub(super) fn simplify_constraints(
        &self,
        registers: &RegisterFile,
        asm: &mut InlineAsm,
    ) -> Result<Vec<ConditionOutput>, Error> {
        let mut conditions = Vec::new();
        self.choose_alternative(registers, asm);
        let places_of = |operand: &AsmOperand| self.asm_places(registers, &operand.constraint, operand.ty);
        let clobbered = asm.clobbers.iter().filter_map(|name| self.hooks.asm_register(name));
        let mut taken: Vec<_> =
            asm.operands.iter().flat_map(places_of).chain(clobbered.map(AsmPlace::Register)).collect();
        for index in 0..asm.operands.len() {
            // The assembly pops an input that an output replaces, as it pops one that it clobbers.
            let matched =
                asm.operands[index].constraint.parse().ok().and_then(|output: usize| asm.operands.get(output));
            if let Some(output) = matched.filter(|output| matches!(places_of(output)[..], [AsmPlace::Stack(..)])) {
                asm.clobbers.push(output.constraint.trim_matches(['{', '}']).into());
                asm.operands[index].constraint = output.constraint.clone();
            }
            let operand = &mut asm.operands[index];
            for place in places_of(operand) {
                match place {
                    AsmPlace::Condition(text) if operand.is_output() => {
                        let condition = operand.constraint.trim_start_matches("{@cc").trim_end_matches('}');
                        conditions.push(ConditionOutput { operand: index, text: text.replace('?', condition) });
                        asm.clobbers.push("cc".into());
                        operand.constraint = "r".into();
                    }
                    AsmPlace::OneOf(choices) if !operand.is_indirect => {
                        let free = choices.iter().find(|&&register| !taken.contains(&AsmPlace::Register(register)));
                        let &free = free.ok_or_else(|| unmet(operand))?;
                        taken.push(AsmPlace::Register(free));
                        operand.constraint = format!("{{{}}}", registers.registers()[free].name());
                    }
                    _ => continue,
                }
                break;
            }
        }
        Ok(conditions)
    }

    pub(super) fn clobbered_registers(&self, function: &Function, names: &[String]) -> Result<Vec<PReg>, Error> {
        let mut registers = Vec::new();
        for name in names.iter().filter(|&name| name != "memory") {
            let register = self.hooks.asm_register(name);
            let register = register
                .ok_or_else(|| Error::input(format!("inline assembly clobbers `{name}`, which is no register")))?;
            if !function.isa().registers().unit_set(register).intersects(function.isa().registers().reserved()) {
                registers.push(register);
            }
        }
        Ok(registers)
    }
}

pub(super) fn unmet(operand: &AsmOperand) -> Error {
    let value = if operand.ty == Type::NONE { String::new() } else { format!(" of type {}", operand.ty) };
    let constraint = &operand.constraint;
    Error::input(format!("the inline assembly constraint `{constraint}` is not supported for this operand{value}"))
}
