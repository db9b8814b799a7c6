//! The two-address pass: it gives each tied input the register of its result. It needs a function without phis.
//!
//! ```text
//! a = ADD b(tied), c     =>     a = COPY b
//!                               a = ADD a(tied), c
//! ```
//!
//! That copy is always right (see `ties`). If `b` dies at the instruction, the coalescer removes it again. So the work
//! here is to make the tied input one that dies, or to do without the tie. `avoid_copy` tries these in order:
//! commuting, sinking (`motion`), a three-address form (`forms`), hoisting the last use, and unfolding a load.

use std::sync::Arc;

use mir_core::{Commute, Context, Error, Function, Inst, Opcode, Pass, Properties, Reg, Transform};
use mir_liveness::Liveness;

use crate::TwoAddressHooks;
use crate::forms::{Forms, fit};
use crate::hints::{Hints, partner};
use crate::statepoints::Statepoints;
use crate::ties::Ties;
use crate::tuples::Tuples;
use crate::work::{Stale, Work, open_ties, reg_operand};

const COMMUTE: Transform = Transform::new("two-address.commute", "instructions commuted so that the tied input dies");
const COMMUTE_FOR_HINT: Transform =
    Transform::new("two-address.commute-for-hint", "instructions commuted to follow a hint");
const SINK: Transform = Transform::new("two-address.sink", "instructions sunk below the tied input's last use");
const THREE_ADDRESS: Transform = Transform::new("two-address.three-address", "instructions put in three-address form");
const HOIST: Transform = Transform::new("two-address.hoist", "last uses hoisted above a tied instruction");
const UNFOLD: Transform = Transform::new("two-address.unfold-load", "loads unfolded and commuted");
const RENAME_POINTER: Transform =
    Transform::new("two-address.rename-pointer", "statepoint pointers renamed without a copy");

/// Where an input is expected to be, compared with where the result is wanted. The worst comes first.
#[derive(PartialEq, PartialOrd)]
enum Merit {
    OtherRegister,
    Unknown,
    SameRegister,
}

struct NoHooks;

impl Commute for NoHooks {}
impl TwoAddressHooks for NoHooks {}

/// The pass that resolves ties and lowers `REG_SEQUENCE` and `INSERT_SUBREG`. It keeps [`Liveness`] current.
pub struct TwoAddress {
    hooks: Arc<dyn TwoAddressHooks>,
    /// The instructions with something to lower, last first.
    pending: Vec<Inst>,
    stale: Stale,
    hints: Hints,
    forms: Forms,
    ties: Ties,
    tuples: Tuples,
    statepoints: Statepoints,
}

impl Default for TwoAddress {
    /// The pass for a target that has only its instruction table.
    fn default() -> Self {
        Self::new(Arc::new(NoHooks))
    }
}

impl TwoAddress {
    /// The pass for that target. A function that is not optimised gets a copy for each tie, and no live intervals.
    pub fn new(hooks: Arc<dyn TwoAddressHooks>) -> Self {
        Self {
            hooks,
            pending: Vec::new(),
            stale: Stale::default(),
            hints: Hints::default(),
            forms: Forms::default(),
            ties: Ties::default(),
            tuples: Tuples::default(),
            statepoints: Statepoints::default(),
        }
    }

    /// Resolves all ties and lowers all tuples, first instruction first.
    fn lower_all(&mut self, work: &mut Work<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        self.pending.clear();
        self.tuples.clear();
        if work.live.is_some() {
            self.hints.gather(work, &*self.hooks, &mut self.pending);
            if context.allows(RENAME_POINTER) {
                let count =
                    |work: &Work<'_>, inst| context.record(RENAME_POINTER, work.function, work.function.location(inst));
                self.statepoints.rename(work, &self.pending, count);
            }
        } else {
            let function = &*work.function;
            let is_pending = |&inst: &Inst| builds_tuple(function, inst) || open_ties(function, inst).next().is_some();
            function.all_insts().filter(is_pending).for_each(|inst| self.pending.push(inst));
            self.pending.reverse();
        }
        while let Some(inst) = self.pending.pop() {
            if builds_tuple(work.function, inst) {
                self.tuples.lower(work, inst)?;
                continue;
            }
            if work.live.is_some() {
                self.avoid_copy(work, inst, context);
            }
            self.ties.resolve(work, inst)?;
        }
        self.tuples.repair_debug_values(work.function);
        Ok(())
    }

    /// Tries to make the first tied input of `inst` die there, or to do without the tie.
    fn avoid_copy(&mut self, work: &mut Work<'_>, inst: Inst, context: &mut Context<'_>) {
        let mut ties = open_ties(work.function, inst).filter(|(_, input)| input.reads());
        let Some((index, input)) = ties.next() else { return };
        let is_only_tie = ties.next().is_none();
        drop(ties);
        let def = reg_operand(work.function, inst, input.tied_to().expect("the input is tied")).reg;
        let mut attempt = |transform, work: &mut Work<'_>, apply: &mut dyn FnMut(&mut Work<'_>) -> bool| {
            let is_applied = context.allows(transform) && apply(work);
            if is_applied {
                context.record(transform, work.function, work.function.location(inst));
            }
            is_applied
        };

        let (mut tied, mut dies) = (input.reg, self.hints.value_dies(work, input.reg, inst));
        let wanted = self.hints.destination(work, def, inst);
        // Commuting pays if the other input dies and the tied one does not, or if both die and the other suits the
        // result.
        if let Some(other_index) = partner(&*self.hooks, work.function, inst, index)
            && let other = reg_operand(work.function, inst, other_index).reg
            && other != tied
            && self.hints.value_dies(work, other, inst)
            && (!dies || other == def || self.prefers(work, inst, wanted, other, tied))
            && attempt(if dies { COMMUTE_FOR_HINT } else { COMMUTE }, work, &mut |work| {
                self.commute(work, inst, index, other_index)
            })
        {
            // The tie is resolved already.
            if other == def {
                return;
            }
            (tied, dies) = (other, true);
        }
        let hooks = &*self.hooks;
        // With several ties, what helps one could harm another.
        if is_only_tie {
            let can_move = !dies && self.hints.siblings_die(work, tied, inst);
            dies = dies || can_move && attempt(SINK, work, &mut |work| work.sink(inst, tied));
            // Two physical registers cannot be joined, so a move would be left on one side or the other.
            let needs_move = !dies
                || matches!(wanted, Some(Reg::Physical(_)))
                    && self.hints.source(work, tied, inst).is_some_and(|source| Some(source) != wanted);
            if needs_move && attempt(THREE_ADDRESS, work, &mut |work| self.forms.untie(work, hooks, inst)) {
                return;
            }
            dies = dies || can_move && attempt(HOIST, work, &mut |work| work.hoist(inst, tied));
            if !dies {
                attempt(UNFOLD, work, &mut |work| self.forms.unfold(work, hooks, inst, index));
            }
        }
        if dies {
            self.hints.pass_on(work, tied, def, inst);
        }
    }

    /// Whether the result, which is `wanted` in some register, had better overwrite `other` than `tied`.
    fn prefers(&mut self, work: &Work<'_>, inst: Inst, wanted: Option<Reg>, other: Reg, tied: Reg) -> bool {
        let Some(wanted) = wanted else { return false };
        let mut merit = |input| match self.hints.source(work, input, inst) {
            Some(source) if source == wanted => Merit::SameRegister,
            Some(_) => Merit::OtherRegister,
            None => Merit::Unknown,
        };
        merit(other) > merit(tied)
    }

    /// Exchanges two inputs, if each can have the class of the other's place.
    fn commute(&self, work: &mut Work<'_>, inst: Inst, a: usize, b: usize) -> bool {
        let (function, mut classes) = (&mut *work.function, Vec::new());
        let mut operands = smallvec::SmallVec::<[_; 8]>::from_slice(function.operands(inst));
        operands.swap(a, b);
        let fits = fit(function, function.opcode(inst), &operands, &mut classes);
        if fits {
            classes.into_iter().for_each(|(vreg, class)| function.set_class(vreg, class));
            self.hooks.commute(function, inst);
        }
        fits
    }
}

fn builds_tuple(function: &Function, inst: Inst) -> bool {
    matches!(function.opcode(inst), Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG)
}

impl Pass for TwoAddress {
    fn name(&self) -> &'static str {
        "two-address"
    }

    fn requires(&self) -> Properties {
        Properties::SELECTED | Properties::NO_PHIS
    }

    fn establishes(&self) -> Properties {
        Properties::TIES_RESOLVED
    }

    fn breaks(&self) -> Properties {
        Properties::SSA
    }

    fn transforms(&self) -> &'static [Transform] {
        &[COMMUTE, COMMUTE_FOR_HINT, SINK, THREE_ADDRESS, HOIST, UNFOLD, RENAME_POINTER]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let mut live = context.is_optimising().then(|| context.take::<Liveness>(function));
        let mut stale = std::mem::take(&mut self.stale);
        stale.clear();
        self.lower_all(&mut Work { function, live: live.as_mut(), stale: &mut stale }, context)?;
        match live {
            // The ranges of physical registers cannot be recomputed one by one.
            Some(live) if stale.units => context.put_back_outdated(live),
            Some(mut live) => {
                stale.recompute(function, &mut live);
                live.renumber(function);
                context.put_back(function, live);
            }
            None => {}
        }
        self.stale = stale;
        Ok(())
    }
}
