//! The allocation order: the registers that each class may take, in the order in which they are tried.
//!
//! It is the class's own order without the reserved registers, and with the callee-saved ones last, as the first use of
//! one costs a save and a restore.

use std::sync::Arc;

use mir_core::{ClassInfo, Function, IdMap, Isa, PReg, RegClass, RegisterFile, Unit, UnitSet};
use smallvec::SmallVec;

/// A position in the allocation order of a class.
pub(crate) type CandidateIndex = u16;

/// One register for a value of one class.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub(crate) register: PReg,
    pub(crate) first_unit: Unit,
    pub(crate) is_tuple: bool,
    /// Whether it is callee-saved, with all the bytes of a value of this class.
    pub(crate) survives_calls: bool,
    /// The rows of the interference matrix that must be free: the unit of each lane, then one row for each clobber
    /// set that spares only narrower values.
    pub(crate) rows: SmallVec<[u16; 4]>,
    /// Its units that a function must save before it writes them.
    pub(crate) callee_saved: UnitSet,
}

#[derive(Clone, Default)]
struct ClassCandidates {
    candidates: Vec<Candidate>,
    index_for_register: IdMap<PReg, Option<CandidateIndex>>,
    lane_count: u8,
}

#[derive(Default)]
pub(crate) struct Candidates {
    /// The instruction set, the reserved units and the callee-saved ones. They seldom differ from those of the function before.
    computed_for: Option<(Arc<Isa>, [UnitSet; 2])>,
    classes: IdMap<RegClass, ClassCandidates>,
    /// For each register: whether it shares a unit with a candidate.
    overlaps: IdMap<PReg, bool>,
    /// How many registers of each class a stress test allows.
    limit: usize,
}

/// The row for what the clobber set at `index` overwrites in part.
pub(crate) fn partial_clobber_row(registers: &RegisterFile, index: usize) -> u16 {
    (registers.unit_count() + index) as u16
}

impl Candidates {
    pub(crate) fn compute(&mut self, function: &Function, limit: usize) {
        let (isa, reserved) = (function.isa(), function.reserved_units());
        self.limit = limit;
        let callee_saved = function.callee_saved();
        let is_same =
            |(known_isa, known_units): &(_, _)| Arc::ptr_eq(known_isa, isa) && *known_units == [reserved, callee_saved];
        if self.computed_for.as_ref().is_some_and(is_same) {
            return;
        }
        self.computed_for = Some((isa.clone(), [reserved, callee_saved]));
        let registers = isa.registers();
        let usable = registers.allocatable() & !reserved;
        self.overlaps.clear();
        for register in registers.registers().keys() {
            self.overlaps.push(registers.unit_set(register).intersects(usable));
        }
        self.classes.grow(registers.classes().len(), ClassCandidates::default());
        for (class, info) in registers.classes().iter() {
            let ClassCandidates { candidates, index_for_register, lane_count } = &mut self.classes[class];
            *lane_count = info.lane_count() as u8;
            let usable =
                info.registers().iter().filter(|&&register| !registers.unit_set(register).intersects(reserved));
            candidates.clear();
            candidates.extend(usable.map(|&register| candidate(registers, info, register, callee_saved)));
            candidates.sort_by_key(|candidate| !candidate.callee_saved.is_empty());
            index_for_register.reset(registers.registers().len(), None);
            for (index, candidate) in (0..).zip(candidates) {
                index_for_register[candidate.register] = Some(index);
            }
        }
    }

    /// Whether `register` shares a unit with a candidate, unlike the flags or the stack pointer.
    #[inline]
    pub(crate) fn overlap(&self, register: PReg) -> bool {
        self.overlaps[register]
    }

    /// The candidates within the limit on registers.
    #[inline]
    pub(crate) fn of(&self, class: RegClass) -> &[Candidate] {
        let all = self.all_of(class);
        &all[..all.len().min(self.limit)]
    }

    /// All candidates, those beyond the limit too.
    #[inline]
    pub(crate) fn all_of(&self, class: RegClass) -> &[Candidate] {
        &self.classes[class].candidates
    }

    #[inline]
    pub(crate) fn lane_count(&self, class: RegClass) -> u8 {
        self.classes[class].lane_count
    }

    /// The index of `register` among [`Self::of`].
    #[inline]
    pub(crate) fn index_of(&self, class: RegClass, register: PReg) -> Option<CandidateIndex> {
        self.classes[class].index_for_register[register].filter(|&index| usize::from(index) < self.limit)
    }

    /// Whether `wide` may take every register that `narrow` may.
    pub(crate) fn includes(&self, wide: RegClass, narrow: RegClass) -> bool {
        let indexes = &self.classes[wide].index_for_register;
        wide == narrow || self.all_of(narrow).iter().all(|candidate| indexes[candidate.register].is_some())
    }
}

fn candidate(registers: &RegisterFile, class: &ClassInfo, register: PReg, callee_saved: UnitSet) -> Candidate {
    let units = registers.unit_set(register);
    let mut rows: SmallVec<_> = registers.units(register).iter().map(|unit| unit.index() as u16).collect();
    for (set, clobbers) in registers.clobber_sets().iter() {
        // The call keeps the low bytes of the register, but too few of them for this class.
        if units.intersects(clobbers.for_class(class) & !clobbers.whole()) {
            rows.push(partial_clobber_row(registers, set.index()));
        }
    }
    Candidate {
        register,
        first_unit: registers.units(register)[0],
        is_tuple: class.lane_count() > 1,
        survives_calls: units & callee_saved == units && rows.len() == class.lane_count() as usize,
        rows,
        callee_saved: units & callee_saved,
    }
}
