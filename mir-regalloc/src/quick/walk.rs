//! Plans one block, last instruction first: a use takes a register and a definition frees it.
//!
//! Walking backward needs no liveness, as the first use that the walk meets is the value's last. When a register is
//! needed and none is free, the value whose next use is farthest gives up its own. That value is then reloaded just
//! after the instruction at hand, and stored at its definition when the walk gets there.
//!
//! ```text
//! a = LOAD ..     ^    4. `a` was reloaded, so it is stored here
//! CALL f          |    3. the call clobbers r0: `a` is reloaded after it
//! b = ADD a, 1    |    2. the definition of `b` frees r0, and the use of `a` takes it
//! STORE b         |    1. the use of `b` takes r0
//! ```
//!
//! A function that returns `None` has found the block to be beyond this method.

use mir_core::{
    Block, Function, Inst, Opcode, Operand, PReg, Position, Reg, RegFlags, RegOperand, RegisterFile, UnitSet, VReg,
};
use smallvec::SmallVec;

use super::{Edit, Naming, QuickAllocator};
use crate::candidates::{Candidate, Candidates};
use crate::rewrite::moved_class;

/// The instruction at hand.
struct Current<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    candidates: &'a Candidates,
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
    pub(super) fn walk(&mut self, function: &Function, candidates: &Candidates, block: Block) -> Option<()> {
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
            self.visit(&Current { function, file, candidates, block, inst, operands, copied })?;
        }
        // What is still in a register comes from another block, and so from its slot.
        if !self.registers.taken.is_empty() {
            self.reload(file, self.registers.taken, Position::Start(block));
        }
        Some(())
    }

    /// Frees `units`, whose values are then loaded at `position`.
    fn reload(&mut self, file: &RegisterFile, units: UnitSet, position: Position) {
        for unit in units.iter() {
            let Some(value) = self.registers.occupant(unit) else { continue };
            self.values[value].is_reloaded = matches!(position, Position::After(_));
            let register = self.release(file, value);
            self.edits.extend(register.map(|register| Edit::Reload { position, value, register }));
        }
    }

    #[inline]
    fn release(&mut self, file: &RegisterFile, value: VReg) -> Option<PReg> {
        self.values[value].register.take().inspect(|&register| self.registers.release(file.units(register)))
    }

    /// Frees `units` at this instruction by reloading their values after it, which is impossible after a terminator.
    fn evict(&mut self, current: &Current<'_>, units: UnitSet) -> Option<()> {
        (!current.function.is_terminator(current.inst))
            .then(|| self.reload(current.file, units, Position::After(current.inst)))
    }

    /// Plans one instruction, in the reverse of the order in which it acts: fixed registers, results, inputs.
    #[inline]
    fn visit(&mut self, current: &Current<'_>) -> Option<()> {
        let (mut names_physical, mut result_end, mut flags) = (false, 0, RegFlags::empty());
        for (index, operand) in current.operands.iter().enumerate() {
            match *operand {
                Operand::Reg(operand) => {
                    flags |= operand.flags;
                    match operand.reg {
                        Reg::Virtual(_) if operand.is_def() => result_end = index + 1,
                        Reg::Virtual(_) => {}
                        Reg::Physical(register) => names_physical |= current.file.is_in_a_class(register),
                    }
                }
                Operand::Clobbers(_) => names_physical = true,
                _ => {}
            }
        }
        let barred = if names_physical { self.visit_physical(current)? } else { self.registers.fixed };
        let mut results = Results::new();
        if result_end > 0 {
            self.visit_results(current, result_end, barred, &mut results)?;
        }
        // An input may share the register of a result, unless that is written early.
        let mut barred = self.registers.fixed;
        if flags.contains(RegFlags::EARLY_CLOBBER) {
            barred |= early_units(current, &results);
        }
        let hint = current.copied.and_then(|[to, _]| to.preg().or(results.first().map(|result| result.register)));
        for (index, operand) in (0..).zip(current.operands) {
            let &Operand::Reg(input @ RegOperand { reg: Reg::Virtual(value), .. }) = operand else { continue };
            if input.is_use() {
                let register = self.take(current, value, hint, barred)?;
                self.names.push(Naming { inst: current.inst, operand: index, register });
            }
        }
        // These come last, so that they land before the reloads behind the instruction.
        for &Written { value, register, is_stored } in &results {
            if is_stored {
                self.edits.push(Edit::Spill { after: current.inst, value, register });
            }
            // A write that leaves the other lanes undefined starts the value.
            if flags.contains(RegFlags::UNDEF) && !names(current, value, RegOperand::reads) {
                self.release(current.file, value);
            }
        }
        if current.function.opcode(current.inst) == Opcode::COPY {
            self.edits.push(Edit::Copy { inst: current.inst, class: moved_class(current.function, current.inst) });
        }
        Some(())
    }

    /// Clears the registers that the instruction names or clobbers, and returns those that no result may take.
    fn visit_physical(&mut self, current: &Current<'_>) -> Option<UnitSet> {
        let (mut read, mut written, mut named) = (UnitSet::EMPTY, UnitSet::EMPTY, UnitSet::EMPTY);
        for operand in current.operands {
            match *operand {
                Operand::Clobbers(set) => {
                    written |= current.file.clobber_sets()[set].whole();
                    named |= current.file.clobber_sets()[set].whole_or_part();
                }
                Operand::Reg(operand @ RegOperand { reg: Reg::Physical(register), .. }) => {
                    *if operand.is_def() { &mut written } else { &mut read } |= current.file.unit_set(register);
                }
                _ => {}
            }
        }
        named |= read | written;
        // A copy from the very register that its result has can stay where it is.
        let is_in_place = |[to, from]: [Reg; 2]| to.vreg().is_some_and(|to| self.values[to].register == from.preg());
        if named.intersects(self.registers.taken)
            && !(current.operands.len() == 2 && current.copied.is_some_and(is_in_place))
        {
            self.evict(current, named & self.registers.taken)?;
        }
        let below = self.registers.fixed;
        self.registers.fixed = below & !written | read;
        Some(below | named)
    }

    /// Names the results, which are among the first `end` operands, and frees those that are not inputs too.
    #[inline]
    fn visit_results(
        &mut self,
        current: &Current<'_>,
        end: usize,
        barred: UnitSet,
        results: &mut Results,
    ) -> Option<()> {
        for (index, operand) in (0..).zip(&current.operands[..end]) {
            let &Operand::Reg(def @ RegOperand { reg: Reg::Virtual(value), .. }) = operand else { continue };
            if def.is_use() {
                continue;
            }
            let state = &mut self.values[value];
            // Other blocks see only the last definition in this one.
            let is_last = state.defined_in.replace(current.block) != Some(current.block);
            let is_stored = std::mem::take(&mut state.is_reloaded) || state.is_global && is_last;
            // If nothing reads a copy from its register, the source's serves.
            let source = current.copied.filter(|_| state.register.is_none()).map(|[_, from]| from);
            let register = match source.and_then(|source| self.register_as(current, source, value)) {
                Some(register) => register,
                None => self.take(current, value, None, barred)?,
            };
            self.names.push(Naming { inst: current.inst, operand: index, register });
            results.push(Written { value, register, is_stored });
        }
        for result in results {
            if !names(current, result.value, |operand| operand.is_use() || operand.reads()) {
                self.release(current.file, result.value);
            }
        }
        Some(())
    }

    /// The register that holds `source`, if `value` could have it too.
    fn register_as(&self, current: &Current<'_>, source: Reg, value: VReg) -> Option<PReg> {
        let register = source.preg().or_else(|| self.values[source.vreg()?].register)?;
        current.candidates.index_of(current.function.class(value), register).map(|_| register)
    }

    /// The register of `value`. If it has none, it gets one outside `barred`: the hint, a free one, or the one that is
    /// needed latest.
    #[inline(always)]
    fn take(&mut self, current: &Current<'_>, value: VReg, hint: Option<PReg>, barred: UnitSet) -> Option<PReg> {
        let register = match self.values[value].register {
            Some(register) => register,
            None => self.choose(current, value, hint, barred)?,
        };
        self.registers.hold(current.file.units(register), value);
        self.values[value].register = Some(register);
        Some(register)
    }

    fn choose(&mut self, current: &Current<'_>, value: VReg, hint: Option<PReg>, barred: UnitSet) -> Option<PReg> {
        let class = current.function.class(value);
        let (candidates, busy) = (current.candidates.of(class), barred | self.registers.taken);
        let is_free = |&register: &PReg| !current.file.unit_set(register).intersects(busy);
        let hint = hint.filter(|&hint| current.candidates.index_of(class, hint).is_some()).filter(is_free);
        let free = hint.or_else(|| candidates.iter().map(|candidate| candidate.register).find(is_free));
        free.or_else(|| self.make_room(current, candidates, barred))
    }

    /// Evicts the value whose next use is farthest away.
    #[cold]
    fn make_room(&mut self, current: &Current<'_>, candidates: &[Candidate], barred: UnitSet) -> Option<PReg> {
        // The instruction's own values get the age 0, which protects them.
        for value in current.operands.iter().filter_map(Operand::vreg) {
            self.values[value].register.inspect(|&register| self.registers.hold(current.file.units(register), value));
        }
        let age = |&register: &PReg| self.registers.age(current.file.units(register));
        let registers = candidates.iter().map(|candidate| candidate.register);
        let allowed = registers.filter(|&register| !current.file.unit_set(register).intersects(barred));
        let oldest = allowed.max_by_key(age).filter(|oldest| age(oldest) > 0)?;
        self.evict(current, current.file.unit_set(oldest)).map(|()| oldest)
    }
}

/// Whether the instruction names `value` in an operand of which `holds` is true.
#[inline]
fn names(current: &Current<'_>, value: VReg, holds: impl Fn(RegOperand) -> bool) -> bool {
    current
        .operands
        .iter()
        .any(|operand| matches!(*operand, Operand::Reg(own) if own.reg == value.into() && holds(own)))
}

/// The units that the instruction writes before it has read its inputs.
#[cold]
fn early_units(current: &Current<'_>, results: &[Written]) -> UnitSet {
    let early =
        current.operands.iter().filter_map(Operand::as_reg).filter(|def| def.flags.contains(RegFlags::EARLY_CLOBBER));
    let register = |def: RegOperand| {
        def.reg.preg().or_else(|| results.iter().find(|result| def.reg == result.value.into()).map(|own| own.register))
    };
    early.filter_map(register).fold(UnitSet::EMPTY, |units, register| units | current.file.unit_set(register))
}
