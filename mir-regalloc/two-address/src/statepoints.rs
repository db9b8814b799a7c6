//! Gives the relocated pointers of a statepoint the registers of the old ones, where those die there.
//!
//! ```text
//! q = STATEPOINT p(tied)            p = STATEPOINT p(tied)
//! r = STATEPOINT q(tied)     =>     p = STATEPOINT p(tied)
//! use r                             use p
//! ```
//!
//! A statepoint may tie thousands of pointers, and a copy for each would only be joined again.

use mir_core::{DebugSource, DisjointSets, FunctionFlags, IdMap, Inst, Opcode, Operand, Reg, VReg};

use crate::work::{Work, open_ties};

#[derive(Clone, Copy, Default)]
struct Pointer {
    definitions: u32,
    /// The statepoint at which it has already been given to a result.
    taken_at: Option<Inst>,
}

#[derive(Default)]
pub(crate) struct Statepoints {
    pointers: IdMap<VReg, Pointer>,
    /// The registers that are to be one. All are renamed to their leader, the oldest pointer.
    chains: DisjointSets<VReg>,
    ties: Vec<(VReg, VReg)>,
}

impl Statepoints {
    /// Renames what it can for the statepoints among `insts`, and calls `count` with the statepoint for each.
    pub(crate) fn rename(&mut self, work: &mut Work<'_>, insts: &[Inst], mut count: impl FnMut(&Work<'_>, Inst)) {
        // After a second return from `setjmp`, the old pointer would be expected in the slot that the new one took.
        if work.function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE)
            || insts.iter().all(|&inst| work.function.opcode(inst) != Opcode::STATEPOINT)
        {
            return;
        }
        self.pointers.reset(work.function.vreg_count(), Pointer::default());
        self.chains.clear();
        for result in work.function.all_insts().flat_map(|inst| work.function.results(inst)) {
            self.pointers[result].definitions += 1;
        }
        for &inst in insts.iter().rev() {
            let function = &*work.function;
            if function.opcode(inst) != Opcode::STATEPOINT {
                continue;
            }
            // The ties whose old pointer dies here, as pairs of the old and the new.
            self.ties.clear();
            self.ties.extend(open_ties(function, inst).filter_map(|(_, input)| {
                let def = function.operands(inst)[input.tied_to()?].as_reg()?;
                let is_whole = input.reads() && input.sub.is_whole() && def.sub.is_whole();
                input.reg.vreg().zip(def.reg.vreg()).filter(|_| is_whole && work.dies_at(input.reg, inst))
            }));
            for index in 0..self.ties.len() {
                let (old, new) = self.ties[index];
                let root = self.chains.find(old);
                // With one definition each, two registers overlap only if one is live where the other is defined.
                if self.pointers[old].definitions == 1
                    && self.pointers[new].definitions == 1
                    && self.pointers[old].taken_at != Some(inst)
                    && root != new
                    && work.function.constrain(root, work.function.class(new))
                {
                    self.pointers[old].taken_at = Some(inst);
                    self.chains.merge_into(new, root);
                    [root, new].into_iter().for_each(|vreg| work.stale.add(vreg));
                    count(work, inst);
                }
            }
        }
        self.apply(work);
    }

    /// Renames each register to the leader of its chain.
    fn apply(&mut self, work: &mut Work<'_>) {
        for index in 0..work.function.layout().len() {
            let mut cursor = work.function.cursor(work.function.layout()[index]);
            while let Some(inst) = cursor.next(work.function) {
                for operand in work.function.operands_mut(inst) {
                    if let Operand::Reg(operand) = operand
                        && let Reg::Virtual(vreg) = &mut operand.reg
                    {
                        *vreg = self.chains.find(*vreg);
                    }
                }
            }
        }
        for value in work.function.debug_values_mut() {
            if let DebugSource::BlockEntry { reg: Reg::Virtual(vreg), .. } = &mut value.source {
                *vreg = self.chains.find(*vreg);
            }
        }
        if let Some(live) = &mut work.live {
            live.mentions_mut().rebuild(work.function);
            work.stale.recompute(work.function, live);
        }
    }
}
