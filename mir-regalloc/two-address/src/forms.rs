//! Other forms of a tied instruction, which need no copy of an input that lives on.
//!
//! ```text
//!                     with a copy            without
//! three-address       a = COPY b             a = LEA b, c
//!                     a = ADD a, c
//!
//! unfolded load       a = COPY b             t = LOAD [p]
//!                     a = AND a, [p]         a = AND t(tied), b        t dies here, so it can be a
//! ```

use mir_core::{Function, Inst, Opcode, Operand, Position, Reg, RegClass, RegFlags, VReg};

use crate::TwoAddressHooks;
use crate::hints::partner;
use crate::work::{Work, reads};

#[derive(Default)]
pub(crate) struct Forms {
    /// The operands of the instruction before it was rewritten.
    old: Vec<Operand>,
    operands: Vec<Operand>,
    load_operands: Vec<Operand>,
    /// The classes that the new form needs; a later entry for one register is the narrower.
    classes: Vec<(VReg, RegClass)>,
}

impl Forms {
    /// Gives `inst` the target's form without a tie.
    pub(crate) fn untie(&mut self, work: &mut Work<'_>, hooks: &dyn TwoAddressHooks, inst: Inst) -> bool {
        self.operands.clear();
        self.classes.clear();
        let Some(opcode) = hooks.three_address(work.function, inst, &mut self.operands) else { return false };
        let function = &*work.function;
        let (old, new) = (function.info(inst), function.isa().info(opcode));
        let others = || function.reg_operands(inst).skip(1).filter(|(_, operand)| operand.is_def());
        // The new form may write no register that the old one leaves alone, and may drop only dead results.
        let is_legal = is_plain(work, inst)
            && new.implicit_defs.iter().all(|reg| old.implicit_defs.contains(reg))
            && others().all(|(_, def)| def.reg.preg().is_some() && work.is_dead(inst, def))
            && fit(function, opcode, &self.operands, &mut self.classes);
        if is_legal {
            self.rewrite(work, inst, opcode);
            // The form may leave out an input that does not matter.
            for dropped in self.old.iter().filter(|operand| !operand.is_def()).filter_map(Operand::vreg) {
                if !reads(work.function, inst, dropped.into()) {
                    work.stale.add(dropped);
                }
            }
        }
        is_legal
    }

    /// Loads the memory input of `inst` into a register and makes that the tied input, if the two then commute.
    pub(crate) fn unfold(&mut self, work: &mut Work<'_>, hooks: &dyn TwoAddressHooks, inst: Inst, tied: usize) -> bool {
        let function = &*work.function;
        let Some((load_opcode, opcode)) = hooks.unfold_load(function.opcode(inst)) else { return false };
        // A constant is better read in place than given a register, which the allocator may only take back.
        if !function.reads_changeable_memory(inst) {
            return false;
        }
        let (row, load_row) = (function.info(inst), function.isa().info(load_opcode));
        let Some(base) = row.base_operand().filter(|&base| base > tied && is_plain(work, inst)) else { return false };
        let Some(class) = load_row.operands[0].class().filter(|_| load_row.implicit_defs.is_empty()) else {
            return false;
        };
        let (operands, address) = (function.operands(inst), base..base + load_row.operands.len() - 1);
        let needed = function.isa().info(opcode).operands.get(base).and_then(|shape| shape.class());
        let Some(class) = needed.and_then(|needed| function.isa().registers().common_class(class, needed)) else {
            return false;
        };
        // Both instructions are drafted first, as nothing may change until each is known to fit its row.
        self.load_operands.clear();
        self.load_operands.push(Operand::None);
        self.load_operands.extend_from_slice(&operands[address.clone()]);
        self.operands.clear();
        self.operands.extend_from_slice(&operands[..row.operands.len()]);
        // The tied input stands in for the loaded value until it is known that there will be one.
        self.operands.splice(address, [operands[tied]]);
        self.classes.clear();
        if !fit(function, load_opcode, &self.load_operands, &mut self.classes)
            || !fit(function, opcode, &self.operands, &mut self.classes)
        {
            return false;
        }
        // The hook answers only for an instruction, so the one that will be the load first poses as the operation. It
        // is in no block, and is simply abandoned if the two inputs do not commute.
        let location = function.location(inst);
        let load = work.function.create(opcode, &[], location);
        let result = std::mem::replace(&mut self.operands[0], Operand::None);
        work.function.rewrite(load, opcode, &self.operands);
        let tied_class = work.function.info(load).operands[tied].class();
        let class = tied_class.and_then(|needed| work.function.isa().registers().common_class(class, needed));
        let Some(class) = class.filter(|_| partner(hooks, work.function, load, tied) == Some(base)) else {
            return false;
        };

        let loaded = work.function.new_vreg(class);
        self.load_operands[0] = loaded.into();
        self.operands[0] = result;
        self.operands[base] = loaded.into();
        work.function.rewrite(load, load_opcode, &self.load_operands);
        work.function.set_memory(load, work.function.memory(inst).copied());
        work.function.set_memory(inst, None);
        self.rewrite(work, inst, opcode);
        work.edit(inst, |function| hooks.commute(function, inst));
        work.place(load, Position::Before(inst));
        work.add_local_value(loaded.into(), load, inst);
        // The registers of the address may now die at the load.
        for input in self.load_operands[1..].iter().filter_map(Operand::as_reg).filter(|input| input.reads()) {
            if !reads(work.function, inst, input.reg) {
                work.read_earlier(input.reg, inst, load);
            }
            work.invalidate_unless_editable(input.reg);
        }
        true
    }

    /// Rewrites `inst` with `self.operands`, keeping the marks on its dead implicit definitions.
    fn rewrite(&mut self, work: &mut Work<'_>, inst: Inst, opcode: Opcode) {
        self.classes.iter().for_each(|&(vreg, class)| work.function.set_class(vreg, class));
        self.old.clear();
        self.old.extend_from_slice(work.function.operands(inst));
        work.edit(inst, |function| function.rewrite(inst, opcode, &self.operands));
        let was_dead = |reg: Reg| {
            let mut old = self.old.iter().filter_map(Operand::as_reg);
            old.any(|old| old.reg == reg && old.flags.contains(RegFlags::DEAD))
        };
        for operand in &mut work.function.operands_mut(inst)[self.operands.len()..] {
            if let Operand::Reg(def) = operand
                && def.is_def()
                && was_dead(def.reg)
            {
                def.flags |= RegFlags::DEAD;
            }
        }
    }
}

/// Whether `inst` has only its row's operands, no early clobber and no physical register with a range.
fn is_plain(work: &Work<'_>, inst: Inst) -> bool {
    let (function, row) = (&*work.function, work.function.info(inst));
    function.operands(inst).len() == row.operands.len() + row.implicit_defs.len() + row.implicit_uses.len()
        && function.reg_operands(inst).all(|(_, operand)| !operand.flags.contains(RegFlags::EARLY_CLOBBER))
        && !work.names_tracked_units(inst)
}

/// Whether `operands` can be those of `opcode`. Adds to `classes` what must be narrowed for that.
pub(crate) fn fit(
    function: &Function,
    opcode: Opcode,
    operands: &[Operand],
    classes: &mut Vec<(VReg, RegClass)>,
) -> bool {
    let registers = function.isa().registers();
    operands.iter().zip(function.isa().info(opcode).operands).all(|(operand, shape)| {
        let (Some(operand), Some(needed)) = (operand.as_reg(), shape.class()) else { return true };
        match operand.reg {
            Reg::Physical(reg) => registers.class(needed).contains(reg),
            Reg::Virtual(vreg) => {
                let latest = classes.iter().rfind(|&&(narrowed, _)| narrowed == vreg);
                let class = latest.map_or(function.class(vreg), |&(_, class)| class);
                let narrowed = registers.class_with_part(class, operand.sub, needed);
                classes.extend(narrowed.filter(|&narrowed| narrowed != class).map(|narrowed| (vreg, narrowed)));
                narrowed.is_some()
            }
        }
    })
}
