//! The rules that what is read has been written: dominance in SSA form, and live-ins for physical registers.

use super::{Verdict, Verifier, ensure};
use crate::{
    Block, Dominators, Error, IdMap, Inst, Opcode, Operand, Properties, Reg, RegFlags, Session, UnitSet, VReg,
};

impl Verifier<'_> {
    pub(super) fn check_virtual_registers(&self) -> Result<(), Error> {
        let (function, is_ssa) = (self.function, self.has(Properties::SSA));
        if self.has(Properties::ALLOCATED) {
            return Ok(());
        }
        let mut def_for_vreg = IdMap::<VReg, Option<Inst>>::default();
        def_for_vreg.reset(function.vreg_count(), None);
        let mut rank_for_inst = IdMap::<Inst, usize>::default();
        rank_for_inst.reset(function.inst_count(), 0);
        function.all_insts().enumerate().for_each(|(rank, inst)| rank_for_inst[inst] = rank);
        self.each_inst(|_, inst| {
            for (_, def) in function.reg_operands(inst).filter(|(_, operand)| operand.is_def()) {
                let Reg::Virtual(vreg) = def.reg else { continue };
                ensure!(function.constant(vreg).is_none(), "{vreg} is a constant");
                ensure!(def_for_vreg[vreg].replace(inst).is_none() || !is_ssa, "{vreg} is defined twice");
                ensure!(!is_ssa || !def.reads(), "a write to a part of {vreg} keeps the rest, which SSA form forbids");
            }
            Ok(())
        })?;
        let dominators = is_ssa.then(|| Session::default().context(self.module).analysis::<Dominators>(function));
        self.each_inst(|_, inst| {
            let stale = function.results(inst).find(|&vreg| is_ssa && function.definition(vreg) != Some(inst));
            stale.map_or(Ok(()), |vreg| Err(format!("`Function::definition` of {vreg} is stale")))?;
            let (is_phi, operands) = (function.opcode(inst) == Opcode::PHI, function.operands(inst));
            for (index, input) in function.reg_operands(inst).filter(|(_, operand)| operand.reads()) {
                let Some(vreg) = input.reg.vreg().filter(|&vreg| function.constant(vreg).is_none()) else { continue };
                let def = def_for_vreg[vreg].ok_or_else(|| format!("nothing defines {vreg}"))?;
                let Some(dominators) = &dominators else { continue };
                let from = is_phi.then(|| operands[index + 1].block()).flatten();
                let (block, home) = (from.unwrap_or(function.block_of(inst)), function.block_of(def));
                let reaches = match self.unwinding_edges(def) {
                    Some((Some(normal), _)) => dominators.dominates(normal, block),
                    _ if block == home => is_phi || rank_for_inst[def] < rank_for_inst[inst],
                    _ => dominators.dominates(home, block),
                };
                ensure!(reaches, "the definition of {vreg} does not dominate this use");
            }
            Ok(())
        })
    }

    pub(super) fn check_physical_registers(&self) -> Result<(), Error> {
        let function = self.function;
        // Allocation adds no live-ins, so afterwards only registers such as the flags are still accounted for.
        let allocated = if self.has(Properties::ALLOCATED) { self.registers.allocatable() } else { UnitSet::EMPTY };
        let tracked = !(function.reserved_units() | allocated);
        for &block in function.layout() {
            let mut live = self.registers.units_of_all(&function.block(block).live_ins);
            let mut live_at_branches = UnitSet::EMPTY;
            for inst in function.insts(block) {
                let (read, written) = function.read_and_written_units(inst);
                let unread = self.check_live(read & tracked, live, "it reads");
                unread.map_err(|fault| self.inst_error(inst, fault))?;
                live &= !written;
                for operand in function.operands(inst) {
                    if let (Some(register), Operand::Reg(def)) = (operand.preg(), operand)
                        && def.flags & (RegFlags::DEF | RegFlags::DEAD) == RegFlags::DEF
                    {
                        live |= self.registers.unit_set(register);
                    }
                }
                if function.is_terminator(inst) {
                    live_at_branches |= live;
                }
            }
            self.check_live_outs(block, live_at_branches | !tracked).map_err(|fault| self.block_error(block, fault))?;
        }
        Ok(())
    }

    fn check_live_outs(&self, block: Block, live: UnitSet) -> Verdict {
        for info in self.function.successors(block).iter().map(|&successor| self.function.block(successor)) {
            if info.landing_pad.is_none() {
                self.check_live(self.registers.units_of_all(&info.live_ins), live, "a successor needs")?;
            }
        }
        Ok(())
    }

    fn check_live(&self, needed: UnitSet, live: UnitSet, who: &str) -> Verdict {
        let Some(unit) = (needed & !live).iter().next() else { return Ok(()) };
        let name = self.registers.registers()[self.registers.register_of_unit(unit)].name();
        Err(format!("{who} ${name}, which is not live: it is no live-in, was clobbered, or is marked dead"))
    }
}
