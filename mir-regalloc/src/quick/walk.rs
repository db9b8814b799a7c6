//! Plans one block, last instruction first: a use takes a register and a definition frees it.
//!
//! Each function returns `None` if the block is beyond this method.

use mir_core::{
    Block, Function, Inst, Opcode, Operand, PReg, Position, Reg, RegFlags, RegOperand, RegisterFile, Unit, UnitSet,
    VReg,
};
use smallvec::SmallVec;

use super::{Edit, QuickAllocator};
use crate::choices::{Choice, Choices};

/// The instruction at hand.
#[derive(Clone, Copy)]
struct Step<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    choices: &'a Choices,
    inst: Inst,
}

#[inline]
fn unit_of(choice: &Choice) -> Unit {
    Unit::new(choice.rows[0].into())
}

impl QuickAllocator {
    pub(super) fn walk(&mut self, function: &Function, choices: &Choices, block: Block) -> Option<()> {
        let file = function.isa().registers();
        (self.registers.fixed, self.registers.taken) = (function.live_out_units(block), UnitSet::EMPTY);
        self.registers.time = 0;
        for inst in function.insts_reversed(block) {
            self.registers.time += 1;
            self.visit(Step { function, file, choices, inst }, block)?;
        }
        if !self.registers.taken.is_empty() {
            self.registers.taken.iter().for_each(|unit| self.reload(unit, Position::Start(block)));
        }
        Some(())
    }

    /// Frees `unit`, whose value is then loaded at `position`.
    fn reload(&mut self, unit: Unit, position: Position) {
        let value = self.registers.tenant(unit);
        self.registers.taken.remove(unit);
        let state = &mut self.values[value];
        state.is_reloaded = matches!(position, Position::After(_));
        self.edits.extend(state.register.take().map(|register| Edit::Reload { position, value, register }));
    }

    fn evict(&mut self, step: Step<'_>, unit: Unit) -> Option<()> {
        (!step.function.is_terminator(step.inst)).then(|| self.reload(unit, Position::After(step.inst)))
    }

    #[inline]
    fn visit(&mut self, step: Step<'_>, block: Block) -> Option<()> {
        let Step { function, inst, .. } = step;
        let operands = function.operands(inst);
        let (mut names_physical, mut result_count, mut flags) = (false, 0, RegFlags::empty());
        for (index, operand) in operands.iter().enumerate() {
            match *operand {
                Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(_), .. }) if operand.is_def() => {
                    (result_count, flags) = (index + 1, flags | operand.flags);
                }
                Operand::Reg(operand @ RegOperand { reg: Reg::Physical(register), .. }) => {
                    names_physical |= step.file.is_in_a_class(register);
                    flags |= operand.flags;
                }
                Operand::Clobbers(_) => names_physical = true,
                _ => {}
            }
        }
        let copied = match (function.opcode(inst), operands) {
            (Opcode::COPY, [Operand::Reg(to), Operand::Reg(from), ..]) => Some([to.reg, from.reg]),
            _ => None,
        };
        // What no result may take, and what no input may.
        let (mut barred, mut barred_for_inputs) = (self.registers.fixed, self.registers.fixed);
        if names_physical {
            barred = self.visit_physical(step, copied)?;
            barred_for_inputs = self.registers.fixed;
        }

        let mut spills = SmallVec::<[Edit; 2]>::new();
        let mut hint = copied.and_then(|[to, _]| to.preg());
        let mut results = SmallVec::<[(VReg, PReg); 2]>::new();
        if result_count > 1 {
            self.mark_named(step, &operands[..result_count]);
        }
        for (index, operand) in (0..).zip(&operands[..result_count]) {
            let Some(value) = operand.vreg().filter(|_| operand.is_def()) else { continue };
            let state = &mut self.values[value];
            let is_last = state.defined_in.replace(block) != Some(block);
            let is_stored = std::mem::take(&mut state.is_reloaded) || state.is_global && is_last;
            let register = match state.register {
                Some(register) => register,
                None => match copied.and_then(|[_, from]| self.register_as(step, from, value)) {
                    // Nothing reads the result from its register, so the source's serves.
                    Some(source) => source,
                    None => self.take(step, value, None, barred)?,
                },
            };
            hint = hint.or(copied.map(|_| register));
            self.edits.push(Edit::Name { inst, operand: index, register });
            results.push((value, register));
            if is_stored {
                spills.push(Edit::Spill { after: inst, value, register });
            }
        }
        for &(value, register) in &results {
            if self.values[value].register.is_some() {
                let unit = step.file.units(register)[0];
                self.registers.hold(unit, value);
                if !operands.iter().any(|input| !input.is_def() && input.vreg() == Some(value)) {
                    self.values[value].register = None;
                    self.registers.taken.remove(unit);
                }
            }
        }
        if flags.contains(RegFlags::EARLY_CLOBBER) {
            for (_, def) in function.reg_operands(inst).filter(|(_, def)| def.flags.contains(RegFlags::EARLY_CLOBBER)) {
                let result = results.iter().find(|result| def.reg == result.0.into()).map(|result| result.1);
                barred_for_inputs |= step.file.unit_set(result.or(def.reg.preg())?);
            }
        }

        for (index, operand) in (0..).zip(operands) {
            let &Operand::Reg(input @ RegOperand { reg: Reg::Virtual(value), .. }) = operand else { continue };
            if input.is_def() {
                continue;
            }
            let register = match self.values[value].register {
                Some(register) => {
                    self.registers.hold(step.file.units(register)[0], value);
                    register
                }
                None => self.take(step, value, hint, barred_for_inputs)?,
            };
            self.edits.push(Edit::Name { inst, operand: index, register });
            flags |= input.flags;
        }
        if flags.contains(RegFlags::UNDEF) {
            self.release_undefined(step, &results);
        }
        // These come last, so that they land before the reloads behind the instruction.
        self.edits.extend(spills);
        let sides = copied.into_iter().flatten().filter_map(Reg::vreg);
        let narrower = sides.min_by_key(|&side| step.file.class(function.class(side)).bytes());
        self.edits.extend(narrower.map(|like| Edit::Copy { inst, like }));
        Some(())
    }

    /// Clears the registers that the instruction names or clobbers, and returns those that no result may take.
    fn visit_physical(&mut self, step: Step<'_>, copied: Option<[Reg; 2]>) -> Option<UnitSet> {
        let (read, written) = step.function.read_and_written_units(step.inst);
        let mut named = read | written;
        for operand in step.function.operands(step.inst) {
            match *operand {
                Operand::Clobbers(set) => named |= step.file.clobber_sets()[set].whole_or_part(),
                Operand::Reg(RegOperand { reg: Reg::Physical(register), .. }) => named |= step.file.unit_set(register),
                _ => {}
            }
        }
        if named.intersects(self.registers.taken) {
            for unit in (named & self.registers.taken).iter() {
                if copied.is_none_or(|[to, _]| to != self.registers.tenant(unit).into()) {
                    self.evict(step, unit)?;
                }
            }
        }
        let below = self.registers.fixed;
        self.registers.fixed = below & !written | read;
        Some(below | named)
    }

    /// Keeps the registers that `operands` have already from being taken for another of them.
    fn mark_named(&mut self, step: Step<'_>, operands: &[Operand]) {
        for value in operands.iter().filter_map(Operand::vreg) {
            if let Some(register) = self.values[value].register {
                self.registers.hold(step.file.units(register)[0], value);
            }
        }
    }

    /// The register that holds `source`, if `value` could have it too.
    fn register_as(&self, step: Step<'_>, source: Reg, value: VReg) -> Option<PReg> {
        let register = source.preg().or_else(|| self.values[source.vreg()?].register)?;
        let class = step.function.class(value);
        (step.choices.lane_count(class) == 1 && step.choices.place_of(class, register).is_some()).then_some(register)
    }

    /// Gives `value` a register outside `barred`: the hint, a free one, or the one that is needed latest.
    #[inline]
    fn take(&mut self, step: Step<'_>, value: VReg, hint: Option<PReg>, barred: UnitSet) -> Option<PReg> {
        let class = step.function.class(value);
        if step.choices.lane_count(class) > 1 {
            return None;
        }
        let (choices, busy) = (step.choices.of(class), barred | self.registers.taken);
        let hinted = hint.and_then(|hint| step.choices.place_of(class, hint)).map(|place| &choices[usize::from(place)]);
        let is_free = |choice: &&Choice| !busy.contains(unit_of(choice));
        let choice = match hinted.filter(is_free).or_else(|| choices.iter().find(is_free)) {
            Some(choice) => choice,
            None => self.make_room(step, choices, barred)?,
        };
        self.registers.hold(unit_of(choice), value);
        self.values[value].register = Some(choice.register);
        Some(choice.register)
    }

    #[cold]
    fn make_room<'a>(&mut self, step: Step<'_>, choices: &'a [Choice], barred: UnitSet) -> Option<&'a Choice> {
        self.mark_named(step, step.function.operands(step.inst));
        let allowed = choices.iter().filter(|choice| !barred.contains(unit_of(choice)));
        let oldest = allowed.max_by_key(|choice| self.registers.age(unit_of(choice)));
        let choice = oldest.filter(|choice| self.registers.age(unit_of(choice)) > 0)?;
        self.evict(step, unit_of(choice)).map(|()| choice)
    }

    /// Frees the registers that only undefined inputs hold, tied to a result or not.
    #[cold]
    fn release_undefined(&mut self, step: Step<'_>, results: &[(VReg, PReg)]) {
        let inputs = || step.function.reg_operands(step.inst).map(|operand| operand.1).filter(|input| input.is_use());
        for value in inputs().filter_map(|input| input.reg.vreg()) {
            let is_read = inputs().any(|input| input.reg == value.into() && input.reads());
            if !is_read
                && results.iter().any(|result| result.0 == value)
                && let Some(register) = self.values[value].register.take()
            {
                self.registers.taken.remove(step.file.units(register)[0]);
            }
        }
    }
}
