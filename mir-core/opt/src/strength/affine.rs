//! A loop's values as sums: a multiple of one induction variable, a few invariants and a number, all wrapping.

use mir_core::{Constant, Function, Inst, InstFlags, Loop, Loops, Opcode, VReg};
use smallvec::SmallVec;

/// The most invariants in a sum: enough for a base and the outer indexes of a three-dimensional array.
const MAX_TERMS: usize = 3;

/// A value that the loop does not change. Equal constants need not be one value, so they go by what they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Invariant {
    Value(VReg),
    Constant(Constant),
}

/// The part of a sum that changes: `scale * factor * variable`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stride {
    /// The place of the induction variable in the loop's list.
    pub(super) variable: usize,
    pub(super) scale: i64,
    pub(super) factor: Option<VReg>,
}

/// `multiplier * invariant`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Term {
    pub(super) invariant: Invariant,
    pub(super) multiplier: i64,
}

/// `stride + terms + offset`.
#[derive(Clone, Default)]
pub(super) struct Affine {
    pub(super) stride: Option<Stride>,
    pub(super) terms: SmallVec<[Term; MAX_TERMS]>,
    pub(super) offset: i64,
}

/// Whether `inst` adds its two inputs.
pub(super) fn adds(function: &Function, inst: Inst) -> bool {
    let opcode = function.opcode(inst);
    opcode == Opcode::G_ADD || opcode == Opcode::G_OR && function.flags(inst).contains(InstFlags::DISJOINT)
}

pub(super) fn is_invariant(function: &Function, loops: &Loops, id: Loop, value: VReg) -> bool {
    match function.definition(value) {
        Some(definition) => !loops.contains(id, function.block_of(definition)),
        None => function.constant(value) != Some(Constant::Undef),
    }
}

impl Affine {
    pub(super) fn of_variable(variable: usize) -> Self {
        Self { stride: Some(Stride { variable, scale: 1, factor: None }), ..Self::default() }
    }

    /// The form of an invariant. A number that was added before the loop is taken out again, so that neighbouring
    /// addresses share their terms.
    pub(super) fn of_invariant(function: &Function, value: VReg) -> Self {
        let sum = function.definition(value).filter(|&definition| adds(function, definition));
        let parts = sum.and_then(|sum| Some((function.value(sum, 1), function.int(function.value(sum, 2))?)));
        let (value, offset) = parts.unwrap_or((value, 0));
        let (invariant, more) = match function.constant(value) {
            Some(Constant::Int(bits)) => return Self { offset: offset.wrapping_add(bits), ..Self::default() },
            Some(Constant::Address(label, more)) => (Invariant::Constant(Constant::Address(label, 0)), more),
            Some(Constant::Slot(slot, more)) => (Invariant::Constant(Constant::Slot(slot, 0)), more),
            _ => (Invariant::Value(value), 0),
        };
        let terms = SmallVec::from_slice(&[Term { invariant, multiplier: 1 }]);
        Self { stride: None, terms, offset: offset.wrapping_add(more.into()) }
    }

    pub(super) fn times(mut self, by: i64) -> Self {
        self.stride.iter_mut().for_each(|stride| stride.scale = stride.scale.wrapping_mul(by));
        self.terms.iter_mut().for_each(|term| term.multiplier = term.multiplier.wrapping_mul(by));
        Self { offset: self.offset.wrapping_mul(by), ..self }
    }

    /// The product with an invariant, if this is a plain multiple of the variable.
    pub(super) fn times_invariant(self, factor: VReg) -> Option<Self> {
        let stride = self.stride.filter(|stride| stride.factor.is_none() && self.terms.is_empty())?;
        let term = Term { invariant: Invariant::Value(factor), multiplier: self.offset };
        let terms = (self.offset != 0).then_some(term).into_iter().collect();
        Some(Self { stride: Some(Stride { factor: Some(factor), ..stride }), terms, offset: 0 })
    }

    /// The sum, unless it has two different strides or too many terms.
    pub(super) fn plus(mut self, other: Self) -> Option<Self> {
        self.stride = match (self.stride, other.stride) {
            (Some(a), Some(b)) if (a.variable, a.factor) == (b.variable, b.factor) => {
                Some(Stride { scale: a.scale.wrapping_add(b.scale), ..a })
            }
            (Some(_), Some(_)) => return None,
            (a, b) => a.or(b),
        };
        for Term { invariant, multiplier } in other.terms {
            match self.terms.iter().position(|term| term.invariant == invariant) {
                Some(place) => self.terms[place].multiplier = self.terms[place].multiplier.wrapping_add(multiplier),
                None if self.terms.len() == MAX_TERMS => return None,
                None => self.terms.push(Term { invariant, multiplier }),
            }
        }
        Some(Self { offset: self.offset.wrapping_add(other.offset), ..self })
    }

    /// Whether the two differ only by a number.
    pub(super) fn is_parallel_to(&self, other: &Self) -> bool {
        self.stride == other.stride
            && self.terms.len() == other.terms.len()
            && self.terms.iter().all(|term| other.terms.contains(term))
    }
}
