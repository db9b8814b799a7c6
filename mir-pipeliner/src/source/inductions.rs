//! A loop's phis, the induction variables among them, and the values that are derived from those.

use mir_core::{Block, Function, Inst, VReg};
use rustc_hash::FxHashMap;

use super::chain::insts_of;
use crate::address::increment;
use crate::{Declined, PipelinerHooks};

/// A phi of the loop.
#[derive(Clone, Copy)]
pub(crate) struct Phi {
    pub(crate) inst: Inst,
    pub(crate) result: VReg,
    /// Its value on entry, if that is the same along all ways in.
    pub(crate) initial: Option<VReg>,
    /// Its value along the back edge.
    pub(crate) next: VReg,
}

/// A basic induction variable: a phi that grows by the same number in each iteration.
#[derive(Clone, Copy)]
pub(crate) struct Induction {
    pub(crate) phi: usize,
    pub(crate) step: i64,
}

/// A derived induction variable: a basic one plus a number, which may be 0.
#[derive(Clone, Copy)]
pub(crate) struct Derived {
    pub(crate) induction: usize,
    pub(crate) offset: i64,
}

/// Where a value of the loop comes from.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    /// The phi at that place, which is no induction variable.
    Phi(usize),
    Derived(Derived),
    /// Any other instruction.
    Result,
}

/// A phi plus a number, before it is known whether the phi is an induction variable.
#[derive(Clone, Copy)]
struct PhiSum {
    phi: usize,
    offset: i64,
}

impl Phi {
    pub(super) fn read(function: &Function, inst: Inst, latch: Block) -> Result<Self, Declined> {
        let mut initials = function.phi_inputs(inst).filter(|&(_, from)| from != latch).map(|(value, _)| value);
        let initial = initials.next().filter(|&first| initials.all(|other| other == first));
        let is_whole = function
            .reg_operands(inst)
            .all(|(_, operand)| operand.sub.is_whole() && (operand.is_def() || operand.reads()));
        match function.phi_inputs(inst).find(|&(_, from)| from == latch) {
            Some((next, _)) if is_whole => Ok(Self { inst, result: function.value(inst, 0), initial, next }),
            _ => Err(Declined::because("a phi reads a part of a register, or an undefined one")),
        }
    }
}

/// The induction variables of the loop of `blocks`, and the origin of each value that it defines.
pub(super) fn find(
    function: &Function,
    hooks: &dyn PipelinerHooks,
    blocks: &[Block],
    phis: &[Phi],
) -> (Vec<Induction>, FxHashMap<VReg, Origin>) {
    // Definitions come before their uses, so one walk follows every chain of increments from a phi.
    let values = || insts_of(function, blocks).flat_map(|inst| function.results(inst));
    let mut sum_for_value: FxHashMap<VReg, PhiSum> =
        phis.iter().enumerate().map(|(phi, own)| (own.result, PhiSum { phi, offset: 0 })).collect();
    for value in values() {
        if let Some(step) = increment(function, hooks, value)
            && let Some(&PhiSum { phi, offset }) = sum_for_value.get(&step.register)
        {
            sum_for_value.insert(value, PhiSum { phi, offset: offset + step.offset });
        }
    }
    // A phi is an induction variable if its own chain comes back to it.
    let as_induction = |(phi, own): (usize, &Phi)| {
        let next = sum_for_value.get(&own.next).filter(|next| next.phi == phi && next.offset != 0)?;
        Some(Induction { phi, step: next.offset })
    };
    let inductions: Vec<Induction> = phis.iter().enumerate().filter_map(as_induction).collect();
    let as_derived = |value| {
        let &PhiSum { phi, offset } = sum_for_value.get(&value)?;
        Some(Derived { induction: inductions.iter().position(|induction| induction.phi == phi)?, offset })
    };
    let origin = |place, value| match as_derived(value) {
        Some(derived) => Origin::Derived(derived),
        None if place < phis.len() => Origin::Phi(place),
        None => Origin::Result,
    };
    let origins = values().enumerate().map(|(place, value)| (value, origin(place, value))).collect();
    (inductions, origins)
}
