//! What the registers of the new code have to do with those of the old, at the start of a block.

use mir_core::Unit;

use super::run::Exit;
use super::semantics::Parts;
use super::values::{Source, Term, Terms, Value};

/// A counter that would miss zero is given a count of at least 2^52, if its step is at most two to this power.
const LARGEST_STEP_LOG2: u32 = 12;

/// The new value of one unit, given the old.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// The old plus a number, in all parts but those that are `lost`.
    Shifted {
        by: i64,
        lost: Parts,
    },
    Unrelated,
}

impl Link {
    fn between(old: Value, new: Value) -> Self {
        if old.source != new.source {
            return Self::Unrelated;
        }
        Self::Shifted { by: new.offset.wrapping_sub(old.offset), lost: new.lost - old.lost }
    }

    /// What holds in both cases.
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Shifted { by, lost }, Self::Shifted { by: other_by, lost: also_lost }) if by == other_by => {
                Self::Shifted { by, lost: lost | also_lost }
            }
            _ => Self::Unrelated,
        }
    }
}

/// That the new code's `register` holds how many steps bring the low `bits` bits of the old code's `counter` to zero.
#[derive(Clone, Copy, PartialEq, Eq)]
struct TripCount {
    register: Unit,
    counter: Unit,
    step: i64,
    bits: u32,
}

/// One way to read a value as a number of trips.
struct Reading {
    counter: Value,
    step: i64,
    bits: u32,
}

/// The counters of which `count` is the number of trips.
fn readings(count: Value, terms: &Terms) -> Vec<Reading> {
    let mut readings = vec![Reading { counter: count, step: -1, bits: 64 }];
    // A rotation divides a multiple of the step.
    if let Some(&Term::RotatedRight { value, count: log2 @ ..=LARGEST_STEP_LOG2 }) = terms.behind(count) {
        readings.push(Reading { counter: value, step: -1 << log2, bits: 64 });
    }
    // A narrow counter that starts at zero goes all the way round, so its count is `zext(counter - 1) + 1`.
    if let Some(&Term::ZeroExtended { value, bits }) = terms.behind(count.plus(-1)) {
        readings.push(Reading { counter: value.plus(1), step: -1, bits });
    }
    // To count a number down is to count its negation up.
    let upward = |reading: &Reading| match terms.behind(reading.counter)? {
        &Term::Negated(counter) => Some(Reading { counter, step: -reading.step, bits: reading.bits }),
        _ => None,
    };
    let negated: Vec<Reading> = readings.iter().filter_map(upward).collect();
    readings.extend(negated);
    readings
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Relation {
    link_for_unit: Vec<Link>,
    trip_counts: Vec<TripCount>,
}

impl Relation {
    /// That all of `unit_count` units are the same.
    pub(super) fn identity(unit_count: usize) -> Self {
        Self { link_for_unit: vec![Link::Shifted { by: 0, lost: Parts::empty() }; unit_count], trip_counts: Vec::new() }
    }

    /// The units of the old code at the start of the block.
    pub(super) fn old_values(&self) -> Vec<Value> {
        (0..self.link_for_unit.len()).map(|index| Value::of(Source::Entry(Unit::new(index)))).collect()
    }

    /// Those of the new code.
    pub(super) fn new_values(&self) -> Vec<Value> {
        let value = |(index, link): (usize, &Link)| match *link {
            Link::Shifted { by, lost } => Value { source: Source::Entry(Unit::new(index)), offset: by, lost },
            Link::Unrelated => Value::of(Source::Unrelated(Unit::new(index))),
        };
        self.link_for_unit.iter().enumerate().map(value).collect()
    }

    /// Whether two values in this block are equal. A count is zero after one trip just when its counter is.
    pub(super) fn agree(&self, old: Value, new: Value, terms: &Terms) -> bool {
        let tests =
            |value: Value, tested: Value, bits: u32| terms.behind(value) == Some(&Term::IsZero { value: tested, bits });
        let end_together = |count: &TripCount| {
            tests(old, Value::of(Source::Entry(count.counter)).plus(count.step), count.bits)
                && tests(new, Value::of(Source::Unrelated(count.register)).plus(-1), 64)
        };
        old == new || self.trip_counts.iter().any(end_together)
    }

    /// The relation where a block that started with this one is left.
    pub(super) fn at_exit(&self, old: &Exit, new: &Exit, terms: &Terms) -> Self {
        let links = old.values.iter().zip(&new.values).map(|(&old, &new)| Link::between(old, new));
        let link_for_unit: Vec<Link> = links.collect();

        // A count stays true if both sides stand still, or if both make a trip that is not the last.
        let stays_true = |count: &TripCount| {
            let counter = Value::of(Source::Entry(count.counter));
            let trips = Value::of(Source::Unrelated(count.register));
            let now = (old.values[count.counter.index()], new.values[count.register.index()]);
            now == (counter, trips)
                || now == (counter.plus(count.step), trips.plus(-1)) && new.nonzero == Some(trips.plus(-1))
        };
        let mut trip_counts: Vec<TripCount> = self.trip_counts.iter().copied().filter(stays_true).collect();
        for register in (0..link_for_unit.len()).filter(|&index| link_for_unit[index] == Link::Unrelated) {
            for Reading { counter, step, bits } in readings(new.values[register], terms) {
                for holder in (0..old.values.len()).filter(|&index| old.values[index] == counter) {
                    trip_counts.push(TripCount {
                        register: Unit::new(register),
                        counter: Unit::new(holder),
                        step,
                        bits,
                    });
                }
            }
        }
        Self { link_for_unit, trip_counts }
    }

    /// Keeps only what `other` says too, and returns whether that is less.
    pub(super) fn weaken(&mut self, other: &Self) -> bool {
        let before = self.clone();
        for (link, &other) in self.link_for_unit.iter_mut().zip(&other.link_for_unit) {
            *link = link.meet(other);
        }
        self.trip_counts.retain(|count| other.trip_counts.contains(count));
        *self != before
    }
}
