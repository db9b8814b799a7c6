//! Instructions of a target's rows, with registers of their own, as assembly text.

use mir_core::{
    Block, Function, FunctionFlags, Isa, Location, Module, Opcode, OpcodeFlags, Operand, PReg, Position, Shape,
    Signature, UnitSet,
};
use mir_emit::{FunctionEmitter, Options, Output, write_module};
use mir_target::Target;

use crate::Outcome;

/// One instruction.
#[derive(Clone)]
pub(crate) struct Sample {
    pub(crate) opcode: Opcode,
    operands: Vec<Operand>,
    /// Its registers, and those that it was made to avoid.
    pub(crate) taken: UnitSet,
}

impl Sample {
    /// The register of its first result.
    pub(crate) fn result(&self, isa: &Isa) -> Option<PReg> {
        let is_result = matches!(isa.info(self.opcode).operands.first()?, Shape::Def(_) | Shape::EarlyDef(_));
        self.operands[0].preg().filter(|_| is_result)
    }

    /// The same instruction with `register` as the input at `index`, if that can be.
    pub(crate) fn reading(&self, isa: &Isa, index: usize, register: PReg) -> Option<Self> {
        let (registers, shape) = (isa.registers(), isa.info(self.opcode).operands[index]);
        let (Shape::Use(class) | Shape::Base(class) | Shape::Index(class) | Shape::Tied(class, _)) = shape else {
            return None;
        };
        let is_alias = |&&own: &&PReg| registers.unit_set(own) == registers.unit_set(register);
        let own = *registers.class(class).registers().iter().find(is_alias)?;
        let mut changed = self.clone();
        changed.operands[index] = own.into();
        if let Shape::Tied(_, result) = shape {
            changed.operands[usize::from(result)] = own.into();
        }
        Some(changed)
    }
}

pub(crate) struct Samples<'a> {
    pub(crate) target: &'a Target,
    pub(crate) triple: &'a str,
}

impl Samples<'_> {
    pub(crate) fn isa(&self) -> &Isa {
        &self.target.isa
    }

    /// An instruction of that row whose registers all differ and are not `taken`, unless the row is never scheduled.
    pub(crate) fn of(&self, opcode: Opcode, mut taken: UnitSet) -> Option<Sample> {
        let (row, registers) = (self.isa().info(opcode), self.isa().registers());
        if row
            .flags
            .intersects(OpcodeFlags::PSEUDO | OpcodeFlags::CALL | OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::BARRIER)
        {
            return None;
        }
        let mut operands: Vec<Operand> = Vec::new();
        for &shape in row.operands {
            operands.push(match shape {
                Shape::Tied(_, result) => operands[usize::from(result)],
                Shape::Block => Block::new(0).into(),
                // A shift by zero may be quicker than any other, so zero is the last choice.
                Shape::Imm { min, step, .. } | Shape::Offset { min, step, .. } => {
                    Operand::Imm(if shape.accepts(step.into()) { step.into() } else { min })
                }
                _ => {
                    let is_free = |&&register: &&PReg| {
                        let units = registers.unit_set(register);
                        units.intersects(registers.allocatable()) && !units.intersects(taken)
                    };
                    let register = *registers.class(shape.class()?).registers().iter().find(is_free)?;
                    taken |= registers.unit_set(register);
                    register.into()
                }
            });
        }
        Some(Sample { opcode, operands, taken })
    }

    /// The assembly of each sample, with a label that is not defined in place of a block.
    pub(crate) fn texts<'s>(&self, samples: impl Iterator<Item = &'s Sample>) -> Outcome<Vec<String>> {
        const NAME: &str = "sample_";
        let encoder = &**self.target.encoder.as_ref().ok_or("the target has no encoder")?;
        let mut options = Options::default();
        options.output = Output::Assembly;
        let mut module = Module::new(self.triple);
        let mut emitter = FunctionEmitter::default();
        let mut emitted = Vec::new();
        for (place, sample) in samples.enumerate() {
            let mut function = Function::new(module.define_function(&format!("{NAME}{place}")), Signature::default());
            function.set_isa(self.target.isa.clone());
            function.attributes.flags = FunctionFlags::OPTIMISE_SIZE | FunctionFlags::NO_UNWIND_TABLE;
            let block = function.add_block();
            function.insert(Position::End(block), sample.opcode, &sample.operands, Location::default());
            emitted.push(emitter.emit(encoder, &module, &function, &options)?);
        }
        let mut assembly = Vec::new();
        write_module(encoder, &module, &emitted, &options, &mut assembly)?;

        let mut texts: Vec<String> = Vec::new();
        for line in String::from_utf8(assembly)?.lines().map(str::trim) {
            if line.starts_with(NAME) {
                texts.push(String::new());
            } else if let Some(text) = texts.last_mut().filter(|_| line.starts_with(char::is_alphabetic)) {
                *text = line.into();
            }
        }
        Ok(texts)
    }
}
