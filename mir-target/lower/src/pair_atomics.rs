//! Atomic accesses of two words. The legaliser hands them to the selector as intrinsics on the halves.

use mir_core::{Inst, Reg, VReg};

use crate::Selector;
use crate::legalise::Values;

pub(crate) const LOAD: &str = "atomic.pair.load";
pub(crate) const STORE: &str = "atomic.pair.store";
pub(crate) const COMPARE_AND_SWAP: &str = "atomic.pair.cmpxchg";

/// The atomic accesses of two aligned words that a target selects. All others are made of its compare-and-swap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PairAtomics {
    /// None: they call the library.
    None,
    /// Only the compare-and-swap.
    CompareAndSwap,
    /// Loads and stores too.
    All,
    /// Loads and stores too, but through a vector register, which some functions may not use.
    AllWithVectors,
}

impl PairAtomics {
    pub(crate) fn has_intrinsic(self, name: &str) -> bool {
        match self {
            Self::None => false,
            Self::CompareAndSwap => name == COMPARE_AND_SWAP,
            Self::All | Self::AllWithVectors => [LOAD, STORE, COMPARE_AND_SWAP].contains(&name),
        }
    }
}

/// The halves of a value of two words.
#[derive(Clone, Copy, Debug)]
pub struct Pair<T = VReg> {
    /// The less significant word.
    pub low: T,
    /// The more significant word.
    pub high: T,
}

/// One of the [`PairAtomics`], as a selector sees it. The instruction's memory operand has the ordering.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum PairAccess {
    /// Defines `old` as what is at `address`.
    Load { address: VReg, old: Pair },
    /// Stores `new` at `address`.
    Store { address: VReg, new: Pair },
    /// Defines `old` as what is at `address`, and stores `new` there if that is `expected`. It never fails otherwise.
    CompareAndSwap { address: VReg, expected: Pair, new: Pair, old: Pair },
}

impl PairAccess {
    /// The access that the `G_INTRINSIC` is, if it is one.
    pub fn of(s: &Selector<'_>, inst: Inst) -> Option<Self> {
        let name = s.intrinsic_name(inst);
        if !PairAtomics::All.has_intrinsic(name) {
            return None;
        }
        let (results, inputs): (Values, Values) = (s.results(inst).collect(), s.inputs(inst).collect());
        let (&address, inputs) = inputs.split_first()?;
        let word = s.ty(address);
        if !word.is_int() || word.bits() < 32 || results.iter().chain(inputs).any(|&half| s.ty(half) != word) {
            return None;
        }
        let pair = |halves: &[VReg]| Pair { low: halves[0], high: halves[1] };
        Some(match (name, results.len(), inputs.len()) {
            (LOAD, 2, 0) => Self::Load { address, old: pair(&results) },
            (STORE, 0, 2) => Self::Store { address, new: pair(inputs) },
            (COMPARE_AND_SWAP, 2, 4) => {
                Self::CompareAndSwap { address, expected: pair(inputs), new: pair(&inputs[2..]), old: pair(&results) }
            }
            _ => return None,
        })
    }
}

impl Selector<'_> {
    /// Copies both halves.
    pub fn copy_pair(&mut self, to: Pair<impl Into<Reg>>, from: Pair<impl Into<Reg>>) {
        self.copy(to.low, from.low);
        self.copy(to.high, from.high);
    }
}
