//! What a target tells the legaliser.

use mir_core::{AtomicOp, Convention, Opcode, Param, Type, VReg};

use super::{Emitter, Intrinsic, Operation, Passing, Values};
use crate::PairAtomics;

/// What is done with a generic operation on types that registers hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// The selector takes it as it is.
    Legal,
    /// It is computed in the next wider integer, or in `f32`. A conversion widens its integer side.
    Promote,
    /// It is written with simpler operations, or becomes a call if it has no such form.
    Expand,
    /// It becomes a call of the run-time library.
    Library,
    /// It is computed lane by lane.
    Scalarise,
    /// It is computed in the two halves of its registers, which are wider than 128 bits.
    Split,
    /// [`Legality::lower`] decides.
    Custom,
}

impl Action {
    /// The answer of the least target, for [`Legality::action`] to fall back on.
    ///
    /// It has add, subtract, multiply, logic, shifts and compares on every integer; extensions and truncations;
    /// load, store and scalar select on every type; bitcasts between vectors; and the halves of wide vectors.
    /// Atomic accesses, fences and the opcodes about stacks and calls are left to its selector.
    pub fn minimal(opcode: Opcode, ty: Type, from: Type) -> Self {
        use Opcode as O;
        match opcode {
            O::G_LOAD | O::G_STORE | O::G_CMPXCHG | O::G_ATOMIC_RMW => Self::Legal,
            O::G_EXTRACT_HALF | O::G_CONCAT => Self::Legal,
            O::G_SELECT if !from.is_vector() => Self::Legal,
            O::G_BITCAST if ty.is_vector() && from.is_vector() => Self::Legal,
            O::G_BITCAST | O::G_EXTRACT_LANE | O::G_INSERT_LANE => Self::Expand,
            _ if ty.is_vector() => Self::Scalarise,
            O::G_ADD | O::G_SUB | O::G_MUL | O::G_AND | O::G_OR | O::G_XOR | O::G_SHL | O::G_LSHR | O::G_ASHR => {
                Self::Legal
            }
            O::G_ICMP | O::G_TRUNC | O::G_ZEXT | O::G_SEXT | O::G_ANYEXT => Self::Legal,
            _ => Self::Expand,
        }
    }
}

/// What a target made of an operation that it lowers itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lowered {
    /// It emitted a replacement with that result.
    Value(VReg),
    /// It emitted a replacement with those two results.
    Pair(VReg, VReg),
    /// It emitted a replacement for an operation without results.
    Done,
    /// It emitted nothing, and that action applies.
    As(Action),
}

/// The smallest float or vector register's type that can carry `ty`, if that consists of 16-bit floats.
fn carrier_of_halves(ty: Type) -> Option<Type> {
    let carrier = [Type::F32, Type::F64, Type::V8I16].into_iter().find(|carrier| carrier.bits() >= ty.bits());
    carrier.filter(|_| ty.has_floats() && ty.element_bits() == 16)
}

/// The types and generic operations that a target selects. Every method has the least target's answer as its default.
///
/// Registers hold `i1` and `i8` to [`Self::word`], with arbitrary upper bits, and the types that [`Self::holds`]
/// names. An `i1` is left only as a comparison's result and in logic, selects, phis, branches, extensions,
/// truncations and calls. `G_SWITCH`, `G_FREEZE`, `G_MEMCPY`, `G_MEMMOVE`, `G_MEMSET` and the markers of lifetimes
/// never reach a target's selector, and the index of a lane is a constant in range.
pub trait Legality: Send + Sync {
    /// The widest integer in a register, which is also an address: `i32` or `i64`.
    fn word(&self) -> Type {
        Type::I64
    }

    /// Whether a register holds that float, or that vector of 128 bits. Any other float is kept as an integer, but
    /// `ppcf128` as two `f64`. A vector is split or widened if its element has a 128-bit vector, else scalarised.
    fn holds(&self, _ty: Type) -> bool {
        false
    }

    /// The bits of the widest vector register: 128, 256 or 512. Each width up to it holds the lanes that 128 bits do.
    fn widest_vector(&self) -> u32 {
        128
    }

    /// What is done with an opcode that [is an operation](Opcode::is_operation).
    ///
    /// `ty` is the type of the result; for a comparison, a store or `G_EXTRACT_LANE`, of the first input. `from` is
    /// the type of the first input of a conversion, a bitcast, a select or an idiom, and otherwise `ty` again. For
    /// types that no register holds, only [`Action::Custom`] is heeded. Division by a constant is expanded if the
    /// target can multiply quickly, whatever the answer.
    ///
    /// [`VectorIdioms`](crate::VectorIdioms) makes only the opcodes that are legal or custom on 128 bits.
    fn action(&self, opcode: Opcode, ty: Type, from: Type) -> Action {
        Action::minimal(opcode, ty, from)
    }

    /// Whether the target has loads that deal out the lanes in memory to several registers in turn. If so, the shuffles
    /// that take every second or fourth lane of a load are left as they are.
    fn has_strided_loads(&self) -> bool {
        false
    }

    /// Lowers an operation whose action is [`Action::Custom`]. What it emits is legalised too, so it must be simpler.
    fn lower(&self, _emit: &Emitter<'_>, _operation: &Operation) -> Lowered {
        Lowered::As(Action::Expand)
    }

    /// Emits a replacement for an intrinsic and returns its results, or emits nothing. It is asked first.
    fn lower_intrinsic(&self, _emit: &Emitter<'_>, _call: &Intrinsic<'_>) -> Option<Values> {
        None
    }

    /// Whether the selector takes the `G_INTRINSIC` of that name. Its operands are replaced by their parts.
    fn has_intrinsic(&self, _name: &str) -> bool {
        false
    }

    /// The bytes of the widest atomic access. Misaligned ones call `__atomic_*`, and so do wider ones but for
    /// [`Self::pair_atomics`].
    fn largest_atomic(&self) -> u32 {
        self.word().bytes()
    }

    /// The atomic accesses of two words that the selector takes, as [`PairAccess`](crate::PairAccess)es.
    fn pair_atomics(&self) -> PairAtomics {
        PairAtomics::None
    }

    /// Whether the selector takes that `G_ATOMIC_RMW` on an integer. If not, it becomes a loop around `G_CMPXCHG`.
    fn has_atomic(&self, _operation: AtomicOp, _ty: Type, _is_result_used: bool) -> bool {
        false
    }

    /// Whether registers can return these legal parts. If not, the caller passes the address for them first.
    fn returns_in_registers(&self, _convention: Convention, results: &[Param]) -> bool {
        results.len() <= 2
    }

    /// The type in whose low bits the calling convention passes a type that no register holds, if it does not pass
    /// its parts. By default that is a float register for 16-bit floats and for vectors of them, if there is one.
    fn carrier(&self, ty: Type) -> Option<Type> {
        carrier_of_halves(ty).filter(|&carrier| self.holds(carrier))
    }

    /// How the calling conventions pass a type that no register holds. By default [`Self::carrier`] decides.
    fn passing(&self, ty: Type) -> Passing {
        self.carrier(ty).map_or(Passing::Parts, Passing::Carried)
    }

    /// The alignment with which the parts of `whole` are marked, if it is passed in several.
    fn align_of_parts(&self, whole: &Param) -> u32 {
        whole.alignment()
    }

    /// If `convention` passes parts of that type as the address of a copy: the most bytes in one copy. It is asked
    /// neither of the platform's convention nor of [`Convention::Fast`].
    fn passes_by_address(&self, _convention: Convention, _part: Type) -> Option<u32> {
        None
    }

    /// C's `long double`, whose mathematical functions end in `l`.
    fn long_double(&self) -> Type {
        Type::F128
    }

    /// The target's name for a run-time function, if it is not the usual one: `__addkf3` for `__addtf3`, say.
    fn library_name(&self, _usual: &str) -> Option<String> {
        None
    }

    /// The type in which blocks of memory are copied and filled: an integer or a vector that a register holds.
    fn largest_access(&self) -> Type {
        self.word()
    }

    /// Whether a misaligned load or store is about as quick as an aligned one. If not, none is left.
    fn allows_misaligned(&self) -> bool {
        true
    }

    /// The most stores that replace a call of `memcpy` or `memset`.
    fn most_inline_stores(&self) -> u32 {
        8
    }

    /// The fewest ranges of cases that are worth a `G_JUMP_TABLE`, or none if the selector does not take it.
    fn min_jump_table_cases(&self) -> Option<u32> {
        None
    }
}
