//! Symbolic values. The two forms of a block share one table of terms, so equal values compare equal.

use mir_core::{Block, Opcode, Operand, Unit};
use rustc_hash::FxHashMap;

use super::semantics::Parts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TermId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Source {
    /// What the old code has in a unit at the start of the block.
    Entry(Unit),
    /// What the new code has there, if that is not known to follow from the old.
    Unrelated(Unit),
    /// One of the units that a term computes.
    Computed { term: TermId, place: usize },
    /// One of the units that an event of the old block leaves behind.
    Outcome { event: usize, place: usize },
}

/// The content of a register unit: its source plus a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Value {
    pub(super) source: Source,
    pub(super) offset: i64,
    /// The parts that are arbitrary instead.
    pub(super) lost: Parts,
}

impl Value {
    pub(super) fn of(source: Source) -> Self {
        Self { source, offset: 0, lost: Parts::empty() }
    }

    pub(super) fn plus(self, amount: i64) -> Self {
        Self { offset: self.offset.wrapping_add(amount), ..self }
    }
}

/// Something that an operation's results depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Value(Value),
    /// An operand as it is written, such as a number.
    Fixed(Operand),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Negated(Value),
    ZeroExtended {
        value: Value,
        bits: u32,
    },
    RotatedRight {
        value: Value,
        count: u32,
    },
    IsZero {
        value: Value,
        bits: u32,
    },
    /// An instruction of unknown meaning. It may depend on state that no operand shows, such as the rounding mode, so
    /// it is known also by the number of barriers before it.
    Operation {
        row: Opcode,
        inputs: Vec<Input>,
        barriers: usize,
    },
    Access {
        address: Vec<Input>,
        writes: bool,
        format: Option<Opcode>,
    },
    Branch {
        if_set: bool,
        target: Block,
    },
}

#[derive(Default)]
pub(super) struct Terms {
    all: Vec<Term>,
    id_for_term: FxHashMap<Term, TermId>,
}

impl Terms {
    pub(super) fn id(&mut self, term: Term) -> TermId {
        *self.id_for_term.entry(term).or_insert_with_key(|term| {
            self.all.push(term.clone());
            TermId(self.all.len() - 1)
        })
    }

    pub(super) fn value(&mut self, term: Term) -> Value {
        Value::of(Source::Computed { term: self.id(term), place: 0 })
    }

    /// The term of which `value` is the whole result.
    pub(super) fn behind(&self, value: Value) -> Option<&Term> {
        let Source::Computed { term: TermId(index), .. } = value.source else { return None };
        (value == Value::of(value.source)).then(|| &self.all[index])
    }
}
