//! The registers that each class may take, in the order in which they are tried.

use std::sync::Arc;

use mir_core::{ClassInfo, Function, IdMap, Isa, PReg, RegClass, RegisterFile, UnitSet};
use smallvec::SmallVec;

/// One register for a value of one class.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub(crate) register: PReg,
    /// The rows of the interference matrix that must be free: the unit of each lane, then one row for each clobber
    /// set that spares only narrower values.
    pub(crate) rows: SmallVec<[u16; 4]>,
    /// Its units that a function must save before it writes them.
    pub(crate) callee_saved: UnitSet,
}

#[derive(Clone, Default)]
struct ClassChoices {
    choices: Vec<Choice>,
    place_for_register: IdMap<PReg, Option<u16>>,
    lane_count: u8,
}

#[derive(Default)]
pub(crate) struct Choices {
    computed_for: Option<(Arc<Isa>, UnitSet)>,
    classes: IdMap<RegClass, ClassChoices>,
    limit: usize,
}

/// The row for what the clobber set at `index` overwrites in part.
pub(crate) fn partial_clobber_row(registers: &RegisterFile, index: usize) -> u16 {
    (registers.unit_count() + index) as u16
}

impl Choices {
    pub(crate) fn compute(&mut self, function: &Function, limit: usize) {
        let (isa, reserved) = (function.isa(), function.reserved_units());
        self.limit = limit;
        if self.computed_for.as_ref().is_some_and(|known| Arc::ptr_eq(&known.0, isa) && known.1 == reserved) {
            return;
        }
        self.computed_for = Some((isa.clone(), reserved));
        let registers = isa.registers();
        self.classes.grow(registers.classes().len(), ClassChoices::default());
        for (class, info) in registers.classes().iter() {
            let ClassChoices { choices, place_for_register, lane_count } = &mut self.classes[class];
            *lane_count = info.lane_count() as u8;
            let usable =
                info.registers().iter().filter(|&&register| !registers.unit_set(register).intersects(reserved));
            choices.clear();
            choices.extend(usable.map(|&register| choice(registers, info, register)));
            choices.sort_by_key(|choice| !choice.callee_saved.is_empty());
            place_for_register.reset(registers.registers().len(), None);
            for (place, choice) in (0..).zip(choices) {
                place_for_register[choice.register] = Some(place);
            }
        }
    }

    /// The choices within the limit on registers.
    #[inline]
    pub(crate) fn of(&self, class: RegClass) -> &[Choice] {
        let all = self.all_of(class);
        &all[..all.len().min(self.limit)]
    }

    #[inline]
    pub(crate) fn all_of(&self, class: RegClass) -> &[Choice] {
        &self.classes[class].choices
    }

    #[inline]
    pub(crate) fn lane_count(&self, class: RegClass) -> u8 {
        self.classes[class].lane_count
    }

    /// The place of `register` among [`Self::of`].
    #[inline]
    pub(crate) fn place_of(&self, class: RegClass, register: PReg) -> Option<u16> {
        self.classes[class].place_for_register[register].filter(|&place| usize::from(place) < self.limit)
    }

    /// Whether `wide` may take every register that `narrow` may.
    pub(crate) fn includes(&self, wide: RegClass, narrow: RegClass) -> bool {
        let places = &self.classes[wide].place_for_register;
        wide == narrow || self.all_of(narrow).iter().all(|choice| places[choice.register].is_some())
    }
}

fn choice(registers: &RegisterFile, class: &ClassInfo, register: PReg) -> Choice {
    let units = registers.unit_set(register);
    let mut rows: SmallVec<_> = registers.units(register).iter().map(|unit| unit.index() as u16).collect();
    for (set, clobbers) in registers.clobber_sets().iter() {
        if units.intersects(clobbers.for_class(class) & !clobbers.whole()) {
            rows.push(partial_clobber_row(registers, set.index()));
        }
    }
    Choice { register, rows, callee_saved: units & registers.callee_saved() }
}
