//! Turns `REG_SEQUENCE` and `INSERT_SUBREG` into copies to the parts of a tuple.
//!
//! ```text
//! t = REG_SEQUENCE a, sub0, b, sub1     =>     undef t.sub0 = COPY a
//!                                              t.sub1 = COPY b
//!
//! t = INSERT_SUBREG u, b, sub1          =>     t = COPY u
//!                                              t.sub1 = COPY b
//! ```
//!
//! The first copy to a part is marked undefined, or the tuple would seem to be live before it. An undefined input gets
//! no copy. The instruction itself becomes the last copy, and so keeps its id.

use mir_core::{DebugSource, Error, Function, IdMap, Inst, Opcode, Operand, Position, RegFlags, RegOperand, SubReg};

use crate::work::{Work, reg_operand};

#[derive(Default)]
pub(crate) struct Tuples {
    /// What is copied, and to which part, in order.
    parts: Vec<(RegOperand, SubReg)>,
    /// For debug values: how many copies, itself the last, each lowered instruction became.
    copy_count_for_inst: IdMap<Inst, u32>,
}

impl Tuples {
    pub(crate) fn clear(&mut self) {
        self.copy_count_for_inst.clear();
    }

    pub(crate) fn lower(&mut self, work: &mut Work<'_>, inst: Inst) -> Result<(), Error> {
        let (function, result) = (&*work.function, reg_operand(work.function, inst, 0));
        let mut inputs = &function.operands(inst)[1..];
        self.parts.clear();
        if function.opcode(inst) == Opcode::INSERT_SUBREG {
            self.parts.push((reg_operand(function, inst, 1), SubReg::WHOLE));
            inputs = &inputs[1..];
        }
        for pair in inputs.chunks_exact(2) {
            let &[Operand::Reg(input), Operand::SubReg(sub)] = pair else { panic!("{inst} has a malformed part") };
            self.parts.push((input, sub));
        }
        self.parts.retain(|(input, _)| input.reads());
        if result.reg.vreg().is_none() || !result.sub.is_whole() {
            return Err(Error::input("a tuple is built in a whole virtual register").at(function.location(inst)));
        }
        self.save_own_parts(work, inst, result);
        work.stale.add(work.function.value(inst, 0));
        let Some(last) = self.parts.len().checked_sub(1) else {
            work.edit(inst, |function| function.rewrite(inst, Opcode::IMPLICIT_DEF, &[result.into()]));
            return Ok(());
        };
        for (place, &(input, sub)) in self.parts.iter().enumerate() {
            let mut def = RegOperand::new(result.reg, RegFlags::DEF).with_sub(sub);
            def.flags.set(RegFlags::UNDEF, place == 0 && !sub.is_whole());
            match input.reg.vreg() {
                Some(vreg) => work.stale.add(vreg),
                None => work.stale.units = true,
            }
            if place == last {
                let operands = [def.into(), input.with_tie(None).into()];
                work.edit(inst, |function| function.rewrite(inst, Opcode::COPY, &operands));
            } else {
                work.copy_before(inst, def, input);
            }
        }
        if !work.function.debug_values().is_empty() {
            self.copy_count_for_inst.grow(inst.index() + 1, 0);
            self.copy_count_for_inst[inst] = self.parts.len() as u32;
        }
        Ok(())
    }

    /// Outside SSA form, a tuple may be built from its own parts, which the first copy would destroy.
    fn save_own_parts(&mut self, work: &mut Work<'_>, inst: Inst, result: RegOperand) {
        if self.parts.iter().skip(1).any(|(input, _)| input.reg == result.reg) {
            let saved = work.function.new_vreg_like(work.function.value(inst, 0));
            let operands = [Operand::def(saved), result.reg.into()];
            let copy = work.function.create(Opcode::COPY, &operands, work.function.location(inst));
            work.place(copy, Position::Before(inst));
            self.parts
                .iter_mut()
                .filter(|(input, _)| input.reg == result.reg)
                .for_each(|(input, _)| input.reg = saved.into());
        }
    }

    /// Points each debug value of a lowered instruction at the copy that writes its lanes. One that no single copy
    /// writes is lost. No instruction is moved between those copies, as none passes a part of a tuple.
    pub(crate) fn repair_debug_values(&self, function: &mut Function) {
        for place in 0..function.debug_values().len() {
            let DebugSource::Def { inst, sub, .. } = function.debug_values()[place].source else { continue };
            let Some(&count) = self.copy_count_for_inst.get(inst).filter(|&&count| count > 0) else { continue };
            let all = function.isa().registers().class(function.class(function.value(inst, 0))).lanes();
            let writer = std::iter::once(inst)
                .chain(function.insts_before(inst))
                .take(count as usize)
                .map(|copy| (copy, reg_operand(function, copy, 0).sub))
                .find(|(_, part)| !(part.lanes(all) & sub.lanes(all)).is_empty());
            let source =
                writer.and_then(|(inst, part)| Some(DebugSource::Def { inst, operand: 0, sub: sub.within(part)? }));
            function.debug_values_mut()[place].source = source.unwrap_or(DebugSource::Lost);
        }
    }
}
