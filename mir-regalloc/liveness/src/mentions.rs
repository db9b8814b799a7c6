//! For each virtual register, the operands that name it: its *mentions*.
//!
//! The sweep that computes the analysis lists them, and the passes that follow keep the lists current. The mentions of
//! a register are linked, the latest first. An edit does not search for the entries that it outdates. They are skipped
//! when they are met, so only the counts are exact.

use mir_core::{Function, IdMap, Inst, Operand, Reg, RegOperand, VReg};

const END: u32 = u32::MAX;
/// A list is cleaned when its outdated entries outnumber the others by more than this.
const MAX_EXCESS: u32 = 16;

/// An operand that names a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    /// Its instruction.
    pub inst: Inst,
    /// Its place among the operands.
    pub index: usize,
    /// The operand.
    pub operand: RegOperand,
}

#[derive(Clone, Copy)]
struct Entry {
    inst: Inst,
    index: u32,
    next: u32,
}

#[derive(Clone, Copy)]
struct List {
    first: u32,
    /// The number of operands that name the register.
    count: u32,
    /// How many were forgotten since the list was last cleaned.
    outdated: u32,
}

const EMPTY: List = List { first: END, count: 0, outdated: 0 };

/// The operands that name each virtual register, and the instructions that have a tie.
#[derive(Clone, Default)]
pub struct Mentions {
    entries: Vec<Entry>,
    list_for_vreg: IdMap<VReg, List>,
    is_tied: IdMap<Inst, bool>,
    has_ties: bool,
}

impl Entry {
    /// The operand, if it is still in the code and still names `vreg`.
    #[inline(always)]
    fn resolve(self, function: &Function, vreg: VReg) -> Option<Mention> {
        let index = self.index as usize;
        match *function.operands(self.inst).get(index)? {
            Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(named), .. })
                if named == vreg && function.is_placed(self.inst) =>
            {
                Some(Mention { inst: self.inst, index, operand })
            }
            _ => None,
        }
    }
}

impl Mentions {
    /// The number of operands that name `vreg`.
    #[inline]
    pub fn count(&self, vreg: VReg) -> usize {
        self.list_for_vreg.get(vreg).map_or(0, |list| list.count as usize)
    }

    /// The operands that name `vreg`. After edits they come in no order, and some perhaps twice.
    #[inline]
    pub fn of(&self, function: &Function, vreg: VReg) -> impl Iterator<Item = Mention> {
        let mut next = self.list_for_vreg.get(vreg).map_or(END, |list| list.first);
        std::iter::from_fn(move || {
            loop {
                let entry = self.entries.get(next as usize)?;
                next = entry.next;
                if let Some(mention) = entry.resolve(function, vreg) {
                    return Some(mention);
                }
            }
        })
    }

    /// False if no operand of `inst` is tied.
    #[inline]
    pub fn may_have_tie(&self, inst: Inst) -> bool {
        self.is_tied.get(inst) == Some(&true)
    }

    /// False if no operand of the function is tied.
    #[inline]
    pub fn may_have_ties(&self) -> bool {
        self.has_ties
    }

    /// Counts the operands of `inst` no longer. Call it before changing them, and [`Self::note`] afterwards.
    pub fn forget(&mut self, function: &Function, inst: Inst) {
        for vreg in function.operands(inst).iter().filter_map(Operand::vreg) {
            let Some(list) = self.list_for_vreg.values_mut().get_mut(vreg.index()) else { continue };
            list.count = list.count.saturating_sub(1);
            list.outdated += 1;
            if list.outdated > list.count + MAX_EXCESS {
                self.clean(function, vreg);
            }
        }
    }

    /// Lists the operands of `inst`, which is new or was [forgotten](Self::forget).
    pub fn note(&mut self, function: &Function, inst: Inst) {
        self.list_for_vreg.grow(function.vreg_count(), EMPTY);
        for (index, operand) in function.reg_operands(inst) {
            if let Reg::Virtual(vreg) = operand.reg {
                self.add(vreg, inst, index);
            }
            if operand.tied_to().is_some() {
                self.is_tied.grow(function.inst_count(), false);
                self.note_tie(inst);
            }
        }
    }

    /// Replaces each operand that names `vreg` by what `change` makes of it. No range changes.
    #[inline]
    pub fn rename(&mut self, function: &mut Function, vreg: VReg, change: impl Fn(Inst, RegOperand) -> RegOperand) {
        self.list_for_vreg.grow(function.vreg_count(), EMPTY);
        let mut next = std::mem::replace(&mut self.list_for_vreg[vreg].first, END);
        while let Some(entry) = self.entries.get_mut(next as usize) {
            let place = std::mem::replace(&mut next, entry.next);
            let Some(Mention { inst, index, operand }) = entry.resolve(function, vreg) else { continue };
            let operand = change(inst, operand);
            function.operands_mut(inst)[index] = Operand::Reg(operand);
            self.list_for_vreg[vreg].count -= 1;
            if let Reg::Virtual(new) = operand.reg {
                let list = &mut self.list_for_vreg[new];
                entry.next = std::mem::replace(&mut list.first, place);
                list.count += 1;
            }
        }
    }

    /// Lists all operands anew.
    pub fn rebuild(&mut self, function: &Function) {
        self.reset(function);
        function.all_insts().for_each(|inst| self.note(function, inst));
    }

    /// Lists anew the operands that name `vreg`, which are all in `insts`.
    pub(crate) fn relist(&mut self, function: &Function, vreg: VReg, insts: impl IntoIterator<Item = Inst>) {
        self.list_for_vreg.grow(function.vreg_count(), EMPTY);
        self.list_for_vreg[vreg] = EMPTY;
        for inst in insts {
            for (index, _) in function.reg_operands(inst).filter(|(_, operand)| operand.reg == vreg.into()) {
                self.add(vreg, inst, index);
            }
        }
    }

    pub(crate) fn reset(&mut self, function: &Function) {
        self.entries.clear();
        self.list_for_vreg.reset(function.vreg_count(), EMPTY);
        self.is_tied.reset(function.inst_count(), false);
        self.has_ties = false;
    }

    /// Lists one operand, and tells whether it is the first that names `vreg`.
    #[inline(always)]
    pub(crate) fn add(&mut self, vreg: VReg, inst: Inst, index: usize) -> bool {
        let list = &mut self.list_for_vreg[vreg];
        let next = std::mem::replace(&mut list.first, self.entries.len() as u32);
        list.count += 1;
        self.entries.push(Entry { inst, index: index as u32, next });
        next == END
    }

    #[inline]
    pub(crate) fn note_tie(&mut self, inst: Inst) {
        self.is_tied[inst] = true;
        self.has_ties = true;
    }

    /// Unlinks the outdated entries of `vreg`, so that a walk over its list takes time in its count.
    #[cold]
    fn clean(&mut self, function: &Function, vreg: VReg) {
        let list = &mut self.list_for_vreg[vreg];
        let mut next = std::mem::replace(&mut list.first, END);
        list.outdated = 0;
        while let Some(entry) = self.entries.get_mut(next as usize) {
            let place = std::mem::replace(&mut next, entry.next);
            if entry.resolve(function, vreg).is_some() {
                entry.next = std::mem::replace(&mut list.first, place);
            }
        }
    }
}
