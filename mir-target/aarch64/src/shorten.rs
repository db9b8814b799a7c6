//! The pass `shorten-vectors`, which computes a vector in 64 bits if nothing reads its upper half.
//!
//! Legal code has only whole vectors, so a short one is the lower half of a register. Here it gets instructions of its
//! own size, and a class that takes 8 bytes to spill and survives a call in `v8` to `v15`.
//!
//! ```text
//! %a = LDRDui %p                          %a = LDRDui %p
//! %b = ZIP1vD %a, %a            =>        %b = COPY %a
//! %c = FMULvS %b, %b                      %c = FMULvS_SHORT %b, %b
//! STRDui %c, %p                           STRDui %c, %p
//! ```
//!
//! An operand's class says whether its instruction reads the upper half. An instruction that has a short form reads
//! that of its inputs only if its own is read, so the need spreads backward from the others, through phis too. Above,
//! the `zip1` kept the idle lanes from raising exceptions; it goes only because the product no longer computes them.

use mir_core::{
    Context, Error, Function, FunctionFlags, IdMap, Inst, Opcode, Operand, Pass, Properties, RegClass, Transform, VReg,
};

use crate::registers::{FPR32, FPR64, VEC128};
use crate::table::*;

const SHORTEN: Transform = Transform::new("shorten-vectors.instruction", "vector instructions made to work on 64 bits");

/// What computes only the lower half of an instruction's result.
#[derive(Clone, Copy)]
enum Short {
    /// That opcode on the same operands.
    Same(Opcode),
    /// That opcode on the first input alone.
    OfFirst(Opcode),
}

impl Short {
    fn of(function: &Function, inst: Inst) -> Option<Self> {
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        let result = operands.first()?.as_reg().filter(|result| result.is_def())?;
        if function.class(result.reg.vreg()?) != VEC128 {
            return None;
        }
        Some(match (opcode, operands) {
            (Opcode::PHI | Opcode::COPY | Opcode::IMPLICIT_DEF, _) => Self::Same(opcode),
            (ZIP1vD, _) => Self::OfFirst(Opcode::COPY),
            _ if let Some(short) = short_form(opcode) => Self::Same(short),
            _ if let Some(&narrowing) = UZP1v.place_of(opcode).and_then(|size| XTNv.get(size)) => {
                Self::OfFirst(narrowing)
            }
            _ if narrows_into_upper_half(opcode) => Self::OfFirst(Opcode::COPY),
            _ => return None,
        })
    }

    fn opcode(self) -> Opcode {
        let (Self::Same(opcode) | Self::OfFirst(opcode)) = self;
        opcode
    }
}

fn is_short(class: RegClass) -> bool {
    matches!(class, FPR32 | FPR64)
}

/// Whether the operand `index` of `opcode` is at most 64 bits of a vector register.
fn is_short_operand(opcode: Opcode, index: usize) -> bool {
    isa().info(opcode).operands.get(index).and_then(|shape| shape.class()).is_some_and(is_short)
}

/// Whether `copy` sets a result of the function, and no result has more than 64 bits.
fn returns_short_value(function: &Function, copy: Inst) -> bool {
    let reader = function.insts_after(copy).find(|&inst| function.opcode(inst) != Opcode::COPY);
    let results = &function.signature.results;
    reader.is_some_and(|reader| function.opcode(reader) == RET)
        && !results.is_empty()
        && results.iter().all(|result| (1..=8).contains(&result.size))
}

#[derive(Default)]
pub(crate) struct ShortenVectors {
    is_upper_read: IdMap<VReg, bool>,
    /// The values whose upper half is read, and whose inputs have yet to hear of it.
    pending: Vec<VReg>,
}

impl ShortenVectors {
    /// Notes the upper halves that `inst` reads: as it is, or else in the form `short`.
    fn note_reads(&mut self, function: &Function, inst: Inst, short: Option<Short>) {
        let opcode = short.map_or(function.opcode(inst), Short::opcode);
        // A copy or a phi moves as many bytes as its result has.
        let moves_little = matches!(opcode, Opcode::PHI | Opcode::COPY)
            && match function.operands(inst)[0].vreg() {
                Some(to) => short.is_some() || is_short(function.class(to)),
                None => returns_short_value(function, inst),
            };
        for (index, operand) in function.reg_operands(inst).filter(|(_, operand)| operand.is_use()) {
            let Some(input) = operand.reg.vreg() else { continue };
            let is_dropped = matches!(short, Some(Short::OfFirst(_))) && index > 1;
            let reads_upper = !(moves_little || is_dropped || is_short_operand(opcode, index));
            if reads_upper && !std::mem::replace(&mut self.is_upper_read[input], true) {
                self.pending.push(input);
            }
        }
    }

    fn find_reads(&mut self, function: &Function) {
        self.is_upper_read.reset(function.vreg_count(), false);
        for inst in function.all_insts() {
            self.note_reads(function, inst, Short::of(function, inst));
        }
        while let Some(value) = self.pending.pop() {
            if let Some(inst) = function.definition(value).filter(|&inst| Short::of(function, inst).is_some()) {
                self.note_reads(function, inst, None);
            }
        }
    }

    /// Shortens the definition of `value`, and says whether that became another instruction.
    fn shorten(function: &mut Function, value: VReg, inst: Inst) -> bool {
        let old = function.opcode(inst);
        let short = Short::of(function, inst);
        match short {
            Some(Short::Same(opcode)) => function.set_opcode(inst, opcode),
            Some(Short::OfFirst(opcode)) => {
                let input = function.operands(inst)[1].as_reg().expect("the first input is a register").with_tie(None);
                function.rewrite(inst, opcode, &[Operand::def(value), input.into()]);
            }
            None => {}
        }
        if short.is_some() || function.operands(inst)[0].vreg() == Some(value) && is_short_operand(old, 0) {
            function.set_class(value, FPR64);
        }
        function.opcode(inst) != old
    }
}

impl Pass for ShortenVectors {
    fn name(&self) -> &'static str {
        "shorten-vectors"
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::SELECTED
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn transforms(&self) -> &'static [Transform] {
        &[SHORTEN]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let values = (0..function.vreg_count()).map(VReg::new);
        let is_vector = |function: &Function, value: VReg| function.try_class(value) == Some(VEC128);
        // Where exceptions are observed, those of lanes that nothing reads count too.
        if function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT)
            || !values.clone().any(|value| is_vector(function, value))
            || !context.allows(SHORTEN)
        {
            return Ok(());
        }
        self.find_reads(function);
        for value in values {
            let Some(inst) = function.definition(value).filter(|&inst| function.is_placed(inst)) else { continue };
            if is_vector(function, value) && !self.is_upper_read[value] && Self::shorten(function, value, inst) {
                context.record(SHORTEN, function, function.location(inst));
            }
        }
        Ok(())
    }
}
