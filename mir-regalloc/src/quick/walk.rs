//! Plans one block, last instruction first: a use takes a register and a definition frees it.
//!
//! A function that returns `None` has found the block to be beyond this method.

use mir_core::{
    Block, Function, Inst, Opcode, Operand, PReg, Position, Reg, RegFlags, RegOperand, RegisterFile, UnitSet, VReg,
};
use smallvec::SmallVec;

use super::{Edit, QuickAllocator};
use crate::choices::{Choice, Choices};
use crate::rewrite::moved_class;

/// The instruction at hand.
struct Step<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    choices: &'a Choices,
    block: Block,
    inst: Inst,
    operands: &'a [Operand],
    /// The destination and source, if it copies a whole register.
    copied: Option<[Reg; 2]>,
}

/// A virtual register that the instruction writes.
#[derive(Clone, Copy)]
struct Written {
    value: VReg,
    register: PReg,
    is_stored: bool,
}

type Results = SmallVec<[Written; 2]>;

impl QuickAllocator {
    pub(super) fn walk(&mut self, function: &Function, choices: &Choices, block: Block) -> Option<()> {
        let file = function.isa().registers();
        (self.registers.fixed, self.registers.time) = (function.live_out_units(block), 0);
        self.registers.taken = UnitSet::EMPTY;
        for inst in function.insts_reversed(block) {
            self.registers.time += 1;
            let operands = function.operands(inst);
            let copied = match (function.opcode(inst), operands) {
                (Opcode::COPY, [Operand::Reg(to), Operand::Reg(from), ..])
                    if to.sub.is_whole() && from.sub.is_whole() =>
                {
                    Some([to.reg, from.reg])
                }
                _ => None,
            };
            self.visit(&Step { function, file, choices, block, inst, operands, copied })?;
        }
        if !self.registers.taken.is_empty() {
            self.reload(file, self.registers.taken, Position::Start(block));
        }
        Some(())
    }

    /// Frees `units`, whose values are then loaded at `position`.
    fn reload(&mut self, file: &RegisterFile, units: UnitSet, position: Position) {
        for unit in units.iter() {
            let Some(value) = self.registers.tenant(unit) else { continue };
            self.values[value].is_reloaded = matches!(position, Position::After(_));
            let register = self.release(file, value);
            self.edits.extend(register.map(|register| Edit::Reload { position, value, register }));
        }
    }

    #[inline]
    fn release(&mut self, file: &RegisterFile, value: VReg) -> Option<PReg> {
        self.values[value].register.take().inspect(|&register| self.registers.release(file.units(register)))
    }

    fn evict(&mut self, step: &Step<'_>, units: UnitSet) -> Option<()> {
        (!step.function.is_terminator(step.inst)).then(|| self.reload(step.file, units, Position::After(step.inst)))
    }

    #[inline]
    fn visit(&mut self, step: &Step<'_>) -> Option<()> {
        let (mut names_physical, mut result_end, mut flags) = (false, 0, RegFlags::empty());
        for (index, operand) in step.operands.iter().enumerate() {
            match *operand {
                Operand::Reg(operand) => {
                    flags |= operand.flags;
                    match operand.reg {
                        Reg::Virtual(_) if operand.is_def() => result_end = index + 1,
                        Reg::Virtual(_) => {}
                        Reg::Physical(register) => names_physical |= step.file.is_in_a_class(register),
                    }
                }
                Operand::Clobbers(_) => names_physical = true,
                _ => {}
            }
        }
        let barred = if names_physical { self.visit_physical(step)? } else { self.registers.fixed };
        let mut results = Results::new();
        if result_end > 0 {
            self.visit_results(step, result_end, barred, &mut results)?;
        }
        let mut barred = self.registers.fixed;
        if flags.contains(RegFlags::EARLY_CLOBBER) {
            barred |= early_units(step, &results);
        }
        let hint = step.copied.and_then(|[to, _]| to.preg().or(results.first().map(|result| result.register)));
        for (index, operand) in (0..).zip(step.operands) {
            let &Operand::Reg(input @ RegOperand { reg: Reg::Virtual(value), .. }) = operand else { continue };
            if input.is_use() {
                let register = self.take(step, value, hint, barred)?;
                self.names.push((step.inst, index, register));
            }
        }
        // These come last, so that they land before the reloads behind the instruction.
        for &Written { value, register, is_stored } in &results {
            if is_stored {
                self.edits.push(Edit::Spill { after: step.inst, value, register });
            }
            if flags.contains(RegFlags::UNDEF) && !names(step, value, RegOperand::reads) {
                self.release(step.file, value);
            }
        }
        if step.function.opcode(step.inst) == Opcode::COPY {
            self.edits.push(Edit::Copy { inst: step.inst, class: moved_class(step.function, step.inst) });
        }
        Some(())
    }

    /// Clears the registers that the instruction names or clobbers, and returns those that no result may take.
    fn visit_physical(&mut self, step: &Step<'_>) -> Option<UnitSet> {
        let (mut read, mut written, mut named) = (UnitSet::EMPTY, UnitSet::EMPTY, UnitSet::EMPTY);
        for operand in step.operands {
            match *operand {
                Operand::Clobbers(set) => {
                    written |= step.file.clobber_sets()[set].whole();
                    named |= step.file.clobber_sets()[set].whole_or_part();
                }
                Operand::Reg(operand @ RegOperand { reg: Reg::Physical(register), .. }) => {
                    *if operand.is_def() { &mut written } else { &mut read } |= step.file.unit_set(register);
                }
                _ => {}
            }
        }
        named |= read | written;
        let is_in_place = |[to, from]: [Reg; 2]| to.vreg().is_some_and(|to| self.values[to].register == from.preg());
        if named.intersects(self.registers.taken) && !(step.operands.len() == 2 && step.copied.is_some_and(is_in_place))
        {
            self.evict(step, named & self.registers.taken)?;
        }
        let below = self.registers.fixed;
        self.registers.fixed = below & !written | read;
        Some(below | named)
    }

    /// Names the results, which are among the first `end` operands, and frees those that are no inputs too.
    #[inline]
    fn visit_results(&mut self, step: &Step<'_>, end: usize, barred: UnitSet, results: &mut Results) -> Option<()> {
        for (index, operand) in (0..).zip(&step.operands[..end]) {
            let &Operand::Reg(def @ RegOperand { reg: Reg::Virtual(value), .. }) = operand else { continue };
            if def.is_use() {
                continue;
            }
            let state = &mut self.values[value];
            let is_last = state.defined_in.replace(step.block) != Some(step.block);
            let is_stored = std::mem::take(&mut state.is_reloaded) || state.is_global && is_last;
            // If nothing reads a copy from its register, the source's serves.
            let source = step.copied.filter(|_| state.register.is_none()).map(|[_, from]| from);
            let register = match source.and_then(|source| self.register_as(step, source, value)) {
                Some(register) => register,
                None => self.take(step, value, None, barred)?,
            };
            self.names.push((step.inst, index, register));
            results.push(Written { value, register, is_stored });
        }
        for result in results {
            if !names(step, result.value, |operand| operand.is_use() || operand.reads()) {
                self.release(step.file, result.value);
            }
        }
        Some(())
    }

    /// The register that holds `source`, if `value` could have it too.
    fn register_as(&self, step: &Step<'_>, source: Reg, value: VReg) -> Option<PReg> {
        let register = source.preg().or_else(|| self.values[source.vreg()?].register)?;
        step.choices.place_of(step.function.class(value), register).map(|_| register)
    }

    /// The register of `value`. If it has none, it gets one outside `barred`: the hint, a free one, or the one that is
    /// needed latest.
    #[inline(always)]
    fn take(&mut self, step: &Step<'_>, value: VReg, hint: Option<PReg>, barred: UnitSet) -> Option<PReg> {
        let register = match self.values[value].register {
            Some(register) => register,
            None => self.choose(step, value, hint, barred)?,
        };
        self.registers.hold(step.file.units(register), value);
        self.values[value].register = Some(register);
        Some(register)
    }

    fn choose(&mut self, step: &Step<'_>, value: VReg, hint: Option<PReg>, barred: UnitSet) -> Option<PReg> {
        let class = step.function.class(value);
        let (choices, busy) = (step.choices.of(class), barred | self.registers.taken);
        let is_free = |&register: &PReg| !step.file.unit_set(register).intersects(busy);
        let hint = hint.filter(|&hint| step.choices.place_of(class, hint).is_some()).filter(is_free);
        let free = hint.or_else(|| choices.iter().map(|choice| choice.register).find(is_free));
        free.or_else(|| self.make_room(step, choices, barred))
    }

    #[cold]
    fn make_room(&mut self, step: &Step<'_>, choices: &[Choice], barred: UnitSet) -> Option<PReg> {
        for value in step.operands.iter().filter_map(Operand::vreg) {
            self.values[value].register.inspect(|&register| self.registers.hold(step.file.units(register), value));
        }
        let age = |&register: &PReg| self.registers.age(step.file.units(register));
        let registers = choices.iter().map(|choice| choice.register);
        let allowed = registers.filter(|&register| !step.file.unit_set(register).intersects(barred));
        let oldest = allowed.max_by_key(age).filter(|oldest| age(oldest) > 0)?;
        self.evict(step, step.file.unit_set(oldest)).map(|()| oldest)
    }
}

/// Whether the instruction names `value` in an operand of which `holds` is true.
#[inline]
fn names(step: &Step<'_>, value: VReg, holds: impl Fn(RegOperand) -> bool) -> bool {
    step.operands.iter().any(|operand| matches!(*operand, Operand::Reg(own) if own.reg == value.into() && holds(own)))
}

#[cold]
fn early_units(step: &Step<'_>, results: &[Written]) -> UnitSet {
    let early =
        step.operands.iter().filter_map(Operand::as_reg).filter(|def| def.flags.contains(RegFlags::EARLY_CLOBBER));
    let register = |def: RegOperand| {
        def.reg.preg().or_else(|| results.iter().find(|result| def.reg == result.value.into()).map(|own| own.register))
    };
    early.filter_map(register).fold(UnitSet::EMPTY, |units, register| units | step.file.unit_set(register))
}
