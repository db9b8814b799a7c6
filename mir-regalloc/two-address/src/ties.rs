//! Resolves the ties of one instruction by copies, which is always possible.
//!
//! ```text
//! a = OP b(tied), b, c     =>     a = COPY b
//!                                 a = OP a(tied), a, c
//! ```
//!
//! The untied read of `b` is given the copy too, so that `b` dies at the copy and the coalescer can join the two.

use mir_core::{Error, Function, IdMap, Inst, Reg, RegFlags, RegOperand, SubReg, VReg};

use crate::work::{Work, open_ties, reg_operand};

/// A tied input that does not have the register of its definition yet.
#[derive(Clone, Copy)]
struct Tie {
    /// The input's position among the operands.
    index: usize,
    input: RegOperand,
    def: RegOperand,
}

/// A tied definition that holds a part of another register on entry, and so may stand for it in other inputs.
#[derive(Clone, Copy)]
struct StandIn {
    vreg: VReg,
    part: SubReg,
    /// False if the tied input is undefined, so that nothing was copied.
    is_defined: bool,
}

/// What the instruction at hand does with a register. A statepoint may have thousands of ties, so none is searched for.
#[derive(Clone, Copy, Default)]
struct Usage {
    stand_in: Option<StandIn>,
    /// The last copy that reads it.
    last_copy: Option<Inst>,
    /// A copy before the instruction is going to overwrite it.
    is_overwritten: bool,
    /// Where its old value is kept in that case.
    saved: Option<VReg>,
}

#[derive(Default)]
pub(crate) struct Ties {
    ties: Vec<Tie>,
    usage_for_vreg: IdMap<VReg, Usage>,
    /// The registers that have a usage; all others have the default.
    involved: Vec<VReg>,
}

impl Ties {
    /// Gives each tied input of `inst` the register of its definition.
    pub(crate) fn resolve(&mut self, work: &mut Work<'_>, inst: Inst) -> Result<(), Error> {
        self.involved.drain(..).for_each(|vreg| self.usage_for_vreg[vreg] = Usage::default());
        self.list(work.function, inst);
        if self.ties.is_empty() {
            return Ok(());
        }
        work.begin_edit(inst);
        self.save_overwritten_inputs(work, inst)?;
        for place in 0..self.ties.len() {
            let Tie { index, input, def } = self.ties[place];
            let flags = input.flags & (RegFlags::UNDEF | RegFlags::IMPLICIT);
            let renamed = RegOperand::new(def.reg, flags).with_sub(def.sub).with_tie(input.tied_to());
            work.function.operands_mut(inst)[index] = renamed.into();
            if input.reads() {
                let written = RegOperand::new(def.reg, def.flags & (RegFlags::DEF | RegFlags::UNDEF));
                let copy = work.copy_before(inst, written.with_sub(def.sub), input);
                work.add_local_value(def.reg, copy, inst);
                match input.reg {
                    Reg::Virtual(vreg) => self.usage(vreg).last_copy = Some(copy),
                    physical => work.invalidate_unless_editable(physical),
                }
            }
            // An early clobber is overwritten before the untied inputs are read.
            if let (Reg::Virtual(vreg), Reg::Virtual(stand_in)) = (input.reg, def.reg)
                && def.sub.is_whole()
                && !def.flags.contains(RegFlags::EARLY_CLOBBER)
            {
                self.usage(vreg).stand_in.get_or_insert(StandIn {
                    vreg: stand_in,
                    part: input.sub,
                    is_defined: input.reads(),
                });
            }
        }
        self.use_stand_ins(work.function, inst);
        work.end_edit(inst);
        // A register that only the copies read now ends at the last of them.
        for &vreg in &self.involved {
            if let Some(copy) = self.usage_for_vreg[vreg].last_copy {
                work.read_earlier(vreg.into(), inst, copy);
            }
            work.invalidate_unless_editable(vreg.into());
        }
        Ok(())
    }

    fn list(&mut self, function: &Function, inst: Inst) {
        let def = |input: RegOperand| reg_operand(function, inst, input.tied_to().expect("the input is tied"));
        self.ties.clear();
        self.ties.extend(open_ties(function, inst).map(|(index, input)| Tie { index, input, def: def(input) }));
    }

    /// The usage of `vreg`, which the caller is about to set.
    fn usage(&mut self, vreg: VReg) -> &mut Usage {
        self.usage_for_vreg.grow(vreg.index() + 1, Usage::default());
        let usage = &mut self.usage_for_vreg[vreg];
        if usage.stand_in.is_none() && usage.last_copy.is_none() && !usage.is_overwritten {
            self.involved.push(vreg);
        }
        usage
    }

    /// Outside SSA form, as in `a = op b(tied), a`, the copy to `a` would destroy another input.
    fn save_overwritten_inputs(&mut self, work: &mut Work<'_>, inst: Inst) -> Result<(), Error> {
        for place in 0..self.ties.len() {
            match self.ties[place].def.reg {
                Reg::Virtual(vreg) => self.usage(vreg).is_overwritten = true,
                Reg::Physical(reg) => {
                    let read = work.function.read_units(inst);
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
            if self.usage_for_vreg.get(vreg).is_some_and(|usage| usage.is_overwritten) {
                let saved = *self.usage_for_vreg[vreg].saved.get_or_insert_with(|| {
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
            let Some(vreg) = input.reg.vreg().filter(|vreg| vreg.index() < self.usage_for_vreg.len()) else { continue };
            let usage = &mut self.usage_for_vreg[vreg];
            if let Some(stand_in) = usage.stand_in
                && (input.tied_to(), input.sub, input.reads()) == (None, stand_in.part, stand_in.is_defined)
                && stand_in.fits(function, inst, index, vreg)
            {
                function.operands_mut(inst)[index] = RegOperand::new(stand_in.vreg, input.flags).into();
            } else if input.reads() {
                usage.last_copy = None;
            }
        }
    }
}

impl StandIn {
    /// Whether its class allows it to replace `original` at `index` of `inst`. For an undefined value, which has to be
    /// in one register, the class is narrowed if need be.
    fn fits(self, function: &mut Function, inst: Inst, index: usize, original: VReg) -> bool {
        let registers = function.isa().registers();
        let asked = function.info(inst).operands.get(index).and_then(|shape| shape.class());
        let Some(needed) = asked.or_else(|| registers.class_of_part(function.class(original), self.part)) else {
            return false;
        };
        registers.is_subclass(function.class(self.vreg), needed)
            || !self.is_defined && function.constrain(self.vreg, needed)
    }
}
