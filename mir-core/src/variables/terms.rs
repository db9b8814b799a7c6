//! Terms: what a variable holds, said without regard to where that is.

use super::Variables;
use crate::named_enum::named_enum;
use crate::{IdMap, Slot, Term, Type, VReg};

named_enum! {
    /// An operation on one term.
    Conversion {
        /// Its low bits, as another type.
        Low = "low",
        /// With zeros above it.
        ZeroExtend = "zext",
        /// With copies of its sign above it.
        SignExtend = "sext",
        /// What is at that address now. Without a type, as many bytes as are asked for.
        Load = "load",
    }
}

named_enum! {
    /// An operation on two terms. But for the last, they work on integers of one type, as LLVM's of those names do.
    #[allow(missing_docs)]
    Operator {
        Add = "add", Sub = "sub", Mul = "mul", SDiv = "sdiv", UDiv = "udiv", SRem = "srem", URem = "urem",
        And = "and", Or = "or", Xor = "xor", Shl = "shl", LShr = "lshr", AShr = "ashr",
        Eq = "eq", Ne = "ne", Slt = "slt", Sle = "sle", Ult = "ult", Ule = "ule",
        /// The bytes of the first, and then those of the second.
        Concat = "concat",
    }
}

/// How a term is made. Terms of unreachable code may form a cycle, so whatever follows them sets itself a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TermKind {
    /// Nothing is known.
    Unknown,
    /// The low bits of a value, in SSA form.
    Value(VReg),
    /// The low bits of what the [debug values](crate::DebugValue) of that number last found.
    Tracked(u32),
    /// At most 64 bits.
    Int(i64),
    /// The address of a slot plus an offset.
    Slot(Slot, i32),
    /// An operation on one term.
    Unary(Conversion, Term),
    /// An operation on two terms.
    Binary(Operator, Term, Term),
}

impl TermKind {
    /// The terms that it is made of.
    pub fn inputs(self) -> impl Iterator<Item = Term> {
        let inputs = match self {
            Self::Unary(_, input) => [Some(input), None],
            Self::Binary(_, left, right) => [Some(left), Some(right)],
            _ => [None; 2],
        };
        inputs.into_iter().flatten()
    }

    /// The same operation on other terms.
    pub fn map_inputs(self, mut map: impl FnMut(Term) -> Term) -> Self {
        match self {
            Self::Unary(conversion, input) => Self::Unary(conversion, map(input)),
            Self::Binary(operator, left, right) => Self::Binary(operator, map(left), map(right)),
            leaf => leaf,
        }
    }
}

/// A term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TermInfo {
    /// The type of its value.
    pub ty: Type,
    /// How it is made.
    pub kind: TermKind,
}

impl Term {
    /// The first term of every function, which says nothing.
    pub const UNKNOWN: Self = Self::new(0);
}

/// The most terms that are looked at in one that is copied with other values.
const MAX_REWRITTEN: u32 = 32;

/// Gives the term that takes the place of a value of some type, if one does.
type Renaming<'a> = &'a dyn Fn(&mut Variables, Type, VReg) -> Option<Term>;

impl Variables {
    /// All terms.
    #[inline]
    pub fn terms(&self) -> &IdMap<Term, TermInfo> {
        &self.terms
    }

    /// Stores a term. Within one pass, equal ones get the same id.
    pub fn term(&mut self, ty: Type, kind: TermKind) -> Term {
        if kind == TermKind::Unknown || kind.inputs().any(|input| input == Term::UNKNOWN) {
            return Term::UNKNOWN;
        }
        let info = TermInfo { ty, kind };
        *self.term_for_info.entry(info).or_insert_with(|| self.terms.push(info))
    }

    /// Stores a term that is yet to be [filled in](Self::set_term).
    pub fn reserve_term(&mut self, ty: Type) -> Term {
        self.terms.push(TermInfo { ty, kind: TermKind::Unknown })
    }

    /// Says `term` in another way.
    pub fn set_term(&mut self, term: Term, kind: TermKind) {
        self.settled_revision = None;
        self.terms[term].kind = kind;
    }

    /// `input`, converted to `ty`.
    pub fn convert(&mut self, conversion: Conversion, ty: Type, input: Term) -> Term {
        if conversion != Conversion::Load && self.terms[input].ty == ty {
            return input;
        }
        self.term(ty, TermKind::Unary(conversion, input))
    }

    /// `left operator number`, in the type of `left`.
    pub fn with_number(&mut self, operator: Operator, left: Term, number: i64) -> Term {
        let ty = self.terms[left].ty;
        match (operator, self.terms[left].kind, i32::try_from(number)) {
            (Operator::Add | Operator::LShr, _, Ok(0)) => left,
            (Operator::Add, TermKind::Slot(slot, offset), Ok(more)) => {
                self.term(ty, TermKind::Slot(slot, offset.wrapping_add(more)))
            }
            _ => {
                let right = self.term(ty, TermKind::Int(number));
                self.term(ty, TermKind::Binary(operator, left, right))
            }
        }
    }

    /// That many bytes from byte `offset` of `whole`.
    pub fn part(&mut self, whole: Term, offset: u32, bytes: u32) -> Term {
        let TermInfo { ty, kind } = self.terms[whole];
        if let (TermKind::Unary(Conversion::Load, address), Type::NONE) = (kind, ty) {
            let address = self.with_number(Operator::Add, address, offset.into());
            return self.convert(Conversion::Load, Type::NONE, address);
        }
        if offset == 0 {
            // Whatever shows a cell takes only its own bytes.
            return whole;
        }
        if !ty.is_int() || u64::from(offset) + u64::from(bytes) > u64::from(ty.bits() / 8) {
            return Term::UNKNOWN;
        }
        let shifted = self.with_number(Operator::LShr, whole, 8 * i64::from(offset));
        self.convert(Conversion::Low, Type::int(8 * bytes), shifted)
    }

    /// `term` with what `renaming` gives in place of values. One that is too large is unknown.
    pub(super) fn rename(&mut self, term: Term, renaming: Renaming<'_>) -> Term {
        self.rename_within(term, renaming, &mut { MAX_REWRITTEN })
    }

    fn rename_within(&mut self, term: Term, renaming: Renaming<'_>, left: &mut u32) -> Term {
        let Some(fewer) = left.checked_sub(1) else { return Term::UNKNOWN };
        *left = fewer;
        let TermInfo { ty, kind } = self.terms[term];
        if let TermKind::Value(value) = kind {
            return renaming(self, ty, value).unwrap_or(term);
        }
        let renamed = kind.map_inputs(|input| self.rename_within(input, renaming, left));
        if renamed == kind { term } else { self.term(ty, renamed) }
    }

    /// The values that `term` names. Those that [`Self::rename`] would not get to may be left out.
    pub(super) fn visit_values(&self, term: Term, mut visit: impl FnMut(VReg)) {
        let mut pending = smallvec::SmallVec::<[Term; 8]>::from_slice(&[term]);
        for _ in 0..MAX_REWRITTEN {
            match pending.pop().map(|term| self.terms[term].kind) {
                Some(TermKind::Value(value)) => visit(value),
                Some(kind) => pending.extend(kind.inputs()),
                None => break,
            }
        }
    }
}
