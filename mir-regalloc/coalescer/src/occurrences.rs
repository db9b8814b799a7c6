//! For each virtual register, the operands that name it. Entries are not removed as the code changes, but skipped.

use mir_core::{Function, IdMap, Inst, Operand, Reg, RegOperand, VReg};

const END: u32 = u32::MAX;

/// An operand in a register's linked list.
#[derive(Clone, Copy)]
struct Entry {
    inst: Inst,
    operand: u32,
    next: u32,
}

#[derive(Clone, Copy)]
struct List {
    first: u32,
    len: u32,
}

const EMPTY: List = List { first: END, len: 0 };

#[derive(Default)]
pub(crate) struct Occurrences {
    entries: Vec<Entry>,
    list_for_vreg: IdMap<VReg, List>,
}

impl Entry {
    /// The operand, if it is still in the code and still names `vreg`.
    #[inline]
    fn resolve(self, function: &Function, vreg: VReg) -> Option<RegOperand> {
        let operand = function.operands(self.inst).get(self.operand as usize)?.as_reg()?;
        (operand.reg == Reg::Virtual(vreg) && function.is_placed(self.inst)).then_some(operand)
    }
}

impl Occurrences {
    pub(crate) fn reset(&mut self, vreg_count: usize) {
        self.entries.clear();
        self.list_for_vreg.reset(vreg_count, EMPTY);
    }

    #[inline]
    pub(crate) fn add(&mut self, vreg: VReg, inst: Inst, operand: usize) {
        let list = &mut self.list_for_vreg[vreg];
        self.entries.push(Entry { inst, operand: operand as u32, next: list.first });
        *list = List { first: self.entries.len() as u32 - 1, len: list.len + 1 };
    }

    /// Adds all operands of `inst`.
    pub(crate) fn add_inst(&mut self, function: &Function, inst: Inst) {
        for (index, operand) in function.reg_operands(inst) {
            operand.reg.vreg().inspect(|&vreg| self.add(vreg, inst, index));
        }
    }

    /// At least the number of operands that name `vreg`.
    #[inline]
    pub(crate) fn len(&self, vreg: VReg) -> usize {
        self.list_for_vreg[vreg].len as usize
    }

    /// The operands that name `vreg`, in no order, and some perhaps twice.
    #[inline]
    pub(crate) fn of(&self, function: &Function, vreg: VReg) -> impl Iterator<Item = (Inst, usize, RegOperand)> {
        let first = self.entries.get(self.list_for_vreg[vreg].first as usize);
        std::iter::successors(first, |entry| self.entries.get(entry.next as usize))
            .filter_map(move |entry| Some((entry.inst, entry.operand as usize, entry.resolve(function, vreg)?)))
    }

    /// Replaces each operand that names `vreg` by what `change` makes of it.
    #[inline]
    pub(crate) fn rename(
        &mut self,
        function: &mut Function,
        vreg: VReg,
        change: impl Fn(Inst, RegOperand) -> RegOperand,
    ) {
        let mut next = std::mem::replace(&mut self.list_for_vreg[vreg], EMPTY).first;
        while let Some(entry) = self.entries.get_mut(next as usize) {
            let place = std::mem::replace(&mut next, entry.next);
            let Some(operand) = entry.resolve(function, vreg) else { continue };
            let operand = change(entry.inst, operand);
            function.operands_mut(entry.inst)[entry.operand as usize] = Operand::Reg(operand);
            if let Reg::Virtual(new) = operand.reg {
                // The entry moves to the list of its new register.
                let list = &mut self.list_for_vreg[new];
                entry.next = list.first;
                *list = List { first: place, len: list.len + 1 };
            }
        }
    }
}
