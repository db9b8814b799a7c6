//! Resolves the ties of one instruction by copies, which is always possible.

use mir_core::{Error, Function, IdMap, Inst, Reg, RegFlags, RegOperand, SubReg, VReg};

use crate::work::{Work, open_ties, reg_operand};

/// What the instruction at hand does with a register. A statepoint may have thousands of ties, so none is searched for.
#[derive(Clone, Copy, Default)]
struct Role {
    /// A tied definition that holds this part of it on entry, and that may stand for it in other inputs.
    stand_in: Option<(VReg, SubReg, bool)>,
    /// The last copy that reads it.
    last_copy: Option<Inst>,
    /// A copy before the instruction is going to overwrite it.
    is_overwritten: bool,
    /// Where its old value is kept in that case.
    saved: Option<VReg>,
}

#[derive(Default)]
pub(crate) struct Ties {
    ties: Vec<(usize, RegOperand, RegOperand)>,
    role_for_vreg: IdMap<VReg, Role>,
    /// The registers that have a role; all others have the default.
    involved: Vec<VReg>,
}

impl Ties {
    /// Gives each tied input of `inst` the register of its definition.
    pub(crate) fn resolve(&mut self, work: &mut Work<'_>, inst: Inst) -> Result<(), Error> {
        self.involved.drain(..).for_each(|vreg| self.role_for_vreg[vreg] = Role::default());
        self.list(work.function, inst);
        self.save_overwritten_inputs(work, inst)?;
        for place in 0..self.ties.len() {
            let (index, input, def) = self.ties[place];
            let flags = input.flags & (RegFlags::UNDEF | RegFlags::IMPLICIT);
            let renamed = RegOperand::new(def.reg, flags).with_sub(def.sub).with_tie(input.tied_to());
            work.function.operands_mut(inst)[index] = renamed.into();
            if input.reads() {
                let written = RegOperand::new(def.reg, def.flags & (RegFlags::DEF | RegFlags::UNDEF));
                let copy = work.copy_before(inst, written.with_sub(def.sub), input);
                work.add_local_value(def.reg, copy, inst);
                match input.reg {
                    Reg::Virtual(vreg) => self.role(vreg).last_copy = Some(copy),
                    physical => _ = work.editable(physical),
                }
            }
            if let (Reg::Virtual(vreg), Reg::Virtual(stand_in)) = (input.reg, def.reg)
                && def.sub.is_whole()
                && !def.flags.contains(RegFlags::EARLY_CLOBBER)
            {
                self.role(vreg).stand_in.get_or_insert((stand_in, input.sub, input.reads()));
            }
        }
        self.use_stand_ins(work.function, inst);
        for &vreg in &self.involved {
            if let Some(copy) = self.role_for_vreg[vreg].last_copy {
                work.read_earlier(vreg.into(), inst, copy);
            }
            _ = work.editable(vreg.into());
        }
        Ok(())
    }

    fn list(&mut self, function: &Function, inst: Inst) {
        let def = |input: RegOperand| reg_operand(function, inst, input.tied_to().expect("the input is tied"));
        self.ties.clear();
        self.ties.extend(open_ties(function, inst).map(|(index, input)| (index, input, def(input))));
    }

    fn role(&mut self, vreg: VReg) -> &mut Role {
        self.role_for_vreg.grow(vreg.index() + 1, Role::default());
        let role = &mut self.role_for_vreg[vreg];
        if role.stand_in.is_none() && role.last_copy.is_none() && !role.is_overwritten {
            self.involved.push(vreg);
        }
        role
    }

    /// Outside SSA form, as in `a = op b(tied), a`, the copy to `a` would destroy another input.
    fn save_overwritten_inputs(&mut self, work: &mut Work<'_>, inst: Inst) -> Result<(), Error> {
        for place in 0..self.ties.len() {
            match self.ties[place].2.reg {
                Reg::Virtual(vreg) => self.role(vreg).is_overwritten = true,
                Reg::Physical(reg) => {
                    let read = work.function.read_and_written_units(inst).0;
                    if read.intersects(work.function.isa().registers().unit_set(reg)) {
                        let message =
                            "a tied result is a physical register that another input of the instruction reads";
                        return Err(Error::input(message).at(work.function.location(inst)));
                    }
                }
            }
        }
        let mut is_changed = false;
        for index in 0..work.function.operands(inst).len() {
            let input = work.function.operands(inst)[index].as_reg().filter(|input| input.is_use() && input.reads());
            let Some(vreg) = input.and_then(|input| input.reg.vreg()) else { continue };
            if self.role_for_vreg.get(vreg).is_some_and(|role| role.is_overwritten) {
                let saved = *self.role_for_vreg[vreg].saved.get_or_insert_with(|| {
                    let saved = work.function.new_vreg_like(vreg);
                    let whole = RegOperand::new(vreg, RegFlags::empty());
                    work.copy_before(inst, RegOperand::new(saved, RegFlags::DEF), whole);
                    [vreg, saved].into_iter().for_each(|vreg| work.stale.add(vreg));
                    saved
                });
                work.function.set_reg(inst, index, saved);
                is_changed = true;
            }
        }
        if is_changed {
            self.list(work.function, inst);
        }
        Ok(())
    }

    /// Makes the untied inputs read the copies too. The originals then die sooner, and an undefined value that is
    /// read twice is one register. Forgets the last copy of a register that is still read.
    fn use_stand_ins(&mut self, function: &mut Function, inst: Inst) {
        for index in 0..function.operands(inst).len() {
            let Some(input) = function.operands(inst)[index].as_reg().filter(|input| input.is_use()) else { continue };
            let Some(vreg) = input.reg.vreg().filter(|vreg| vreg.index() < self.role_for_vreg.len()) else { continue };
            let role = &mut self.role_for_vreg[vreg];
            if let Some((stand_in, sub, is_defined)) = role.stand_in
                && (input.tied_to(), input.sub, input.reads()) == (None, sub, is_defined)
                && let Some(needed) = function
                    .info(inst)
                    .operands
                    .get(index)
                    .and_then(|shape| shape.class())
                    .or_else(|| function.isa().registers().class_of_part(function.class(vreg), sub))
                && (function.isa().registers().is_subclass(function.class(stand_in), needed)
                    || !is_defined && function.constrain(stand_in, needed))
            {
                function.operands_mut(inst)[index] = RegOperand::new(stand_in, input.flags).into();
            } else if input.reads() {
                role.last_copy = None;
            }
        }
    }
}
