//! The rules that what is read has been written: dominance in SSA form, and live-ins for physical registers.

use super::flow::UnwindingEdges;
use super::{Verdict, Verifier, ensure};
use crate::{
    Block, BlockOrder, Dominators, Error, IdMap, Inst, Opcode, Operand, Properties, Reg, RegFlags, Session, UnitSet,
    VReg,
};

/// What the check of uses needs to know about definitions.
struct Definitions {
    inst_for_vreg: IdMap<VReg, Option<Inst>>,
    /// Each instruction's place in the layout, which orders two in one block.
    rank_for_inst: IdMap<Inst, u32>,
}

impl Verifier<'_> {
    pub(super) fn check_virtual_registers(&self) -> Result<(), Error> {
        if self.has(Properties::ALLOCATED) {
            return Ok(());
        }
        let definitions = self.find_definitions()?;
        let mut session = Session::default();
        let mut context = session.context(self.module);
        if self.has(Properties::SSA) {
            let dominators = context.analysis::<Dominators>(self.function);
            return self.each_inst(|this, inst| this.check_uses(inst, &definitions, Some(&dominators)));
        }
        // Outside SSA form, it is enough that some instruction defines each register that is read. A read that cannot
        // run keeps no definition alive, so it needs none.
        let order = context.analysis::<BlockOrder>(self.function);
        self.each_inst(|this, inst| match order.is_reachable(this.function.block_of(inst)) {
            true => this.check_uses(inst, &definitions, None),
            false => Ok(()),
        })
    }

    /// Collects the definitions. In SSA form each register has at most one, which writes all of it.
    fn find_definitions(&self) -> Result<Definitions, Error> {
        let function = self.function;
        let is_ssa = self.has(Properties::SSA);
        let mut rank_for_inst = IdMap::default();
        rank_for_inst.reset(function.inst_count(), 0);
        let mut rank = 0;
        let mut inst_for_vreg = IdMap::<VReg, Option<Inst>>::default();
        inst_for_vreg.reset(function.vreg_count(), None);
        self.each_inst(|_, inst| {
            rank_for_inst[inst] = rank;
            rank += 1;
            for (_, def) in function.reg_operands(inst).filter(|(_, operand)| operand.is_def()) {
                let Reg::Virtual(vreg) = def.reg else { continue };
                ensure!(!function.is_constant(vreg), "{vreg} is a constant");
                let earlier = inst_for_vreg[vreg].replace(inst);
                ensure!(!is_ssa || earlier.is_none(), "{vreg} is defined twice");
                ensure!(!is_ssa || !def.reads(), "a write to a part of {vreg} keeps the rest, which SSA form forbids");
            }
            Ok(())
        })?;
        Ok(Definitions { inst_for_vreg, rank_for_inst })
    }

    /// `dominators` is given in SSA form.
    #[inline]
    fn check_uses(&self, inst: Inst, definitions: &Definitions, dominators: Option<&Dominators>) -> Verdict {
        let function = self.function;
        let is_phi = function.opcode(inst) == Opcode::PHI;
        for (index, operand) in function.reg_operands(inst) {
            let Reg::Virtual(vreg) = operand.reg else { continue };
            if operand.is_def() && dominators.is_some() {
                ensure!(function.definition(vreg) == Some(inst), "`Function::definition` of {vreg} is stale");
            }
            if !operand.reads() || function.is_constant(vreg) {
                continue;
            }
            let def = definitions.inst_for_vreg[vreg].ok_or_else(|| format!("nothing defines {vreg}"))?;
            let Some(dominators) = dominators else { continue };

            // A phi reads its input at the end of the predecessor that the next operand names.
            let predecessor = if is_phi { function.operands(inst)[index + 1].block() } else { None };
            let use_block = predecessor.unwrap_or(function.block_of(inst));
            let def_block = function.block_of(def);
            let reaches = match function.is_terminator(def).then(|| self.unwinding_edges(def)).flatten() {
                // A call that may unwind has results only where it returns.
                Some(UnwindingEdges { normal: Some(normal), .. }) => dominators.dominates(normal, use_block),
                _ if use_block == def_block => {
                    is_phi || definitions.rank_for_inst[def] < definitions.rank_for_inst[inst]
                }
                _ => dominators.dominates(def_block, use_block),
            };
            ensure!(reaches, "the definition of {vreg} does not dominate this use");
        }
        Ok(())
    }

    /// Walks each block forward from its live-ins. As each block must also supply its successors' live-ins, every
    /// register that is read has been written on every path.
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
                // Clobbers and dead definitions end a value, and the other definitions start one.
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
            // The unwinder sets a landing pad's live-ins.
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
