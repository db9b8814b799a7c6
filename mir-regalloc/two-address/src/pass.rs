//! The two-address pass: it gives each tied input the register of its result. It needs a function without phis.
//!
//! ```text
//! a = ADD b(tied), c     =>     a = COPY b
//!                               a = ADD a(tied), c
//! ```
//!
//! That copy is always right (see `ties`). If `b` dies at the instruction, `join` or the coalescer spares it. So the work
//! here is to make the tied input one that dies, or to do without the tie. `avoid_copy` tries these in order:
//! commuting, sinking (`motion`), a three-address form (`forms`), hoisting the last use, and unfolding a load.

use std::sync::Arc;

use mir_core::{Commute, Context, Error, Function, Inst, Opcode, Operand, Pass, Properties, Reg, Transform};
use mir_liveness::Liveness;

use crate::TwoAddressHooks;
use crate::forms::{Forms, fit};
use crate::hints::{Hints, partner};
use crate::join::{PlainTie, drop_dead_debug_values};
use crate::statepoints::Statepoints;
use crate::ties::Ties;
use crate::tuples::Tuples;
use crate::work::{Stale, Work, open_ties, reg_operand};

const JOIN: Transform = Transform::new("two-address.join", "tied inputs that die and need no copy");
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
            // All choices come first, as the hints describe the registers as they were before any join.
            for place in (0..self.pending.len()).rev() {
                self.avoid_copy(work, self.pending[place], context);
            }
        } else {
            self.list_pending(work.function);
        }
        let may_join = work.live.is_some() && context.allows(JOIN);
        while let Some(inst) = self.pending.pop() {
            if builds_tuple(work.function, inst) {
                self.tuples.lower(work, inst)?;
                continue;
            }
            match PlainTie::of(work.function, inst) {
                Some(tie) if may_join && work.join(tie) => {
                    context.record(JOIN, work.function, work.function.location(inst));
                }
                Some(tie) if !tie.is_input_shared => work.copy_tied_input(tie),
                _ => self.ties.resolve(work, inst)?,
            }
        }
        self.tuples.repair_debug_values(work.function);
        Ok(())
    }

    /// Lists the instructions with something to lower, without an analysis.
    fn list_pending(&mut self, function: &Function) {
        let is_tied = |operand: &Operand| matches!(operand, Operand::Reg(input) if input.tied_to().is_some());
        for &block in function.layout().iter().rev() {
            for inst in function.insts_reversed(block) {
                if function.operands(inst).iter().any(is_tied) || builds_tuple(function, inst) {
                    self.pending.push(inst);
                }
            }
        }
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
            work.edit(inst, |function| self.hooks.commute(function, inst));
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
        &[JOIN, COMMUTE, COMMUTE_FOR_HINT, SINK, THREE_ADDRESS, HOIST, UNFOLD, RENAME_POINTER]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let mut stale = std::mem::take(&mut self.stale);
        stale.clear();
        if context.is_optimising() {
            let mut live = context.take::<Liveness>(function);
            self.lower_all(&mut Work { function, live: Some(&mut live), stale: &mut stale }, context)?;
            stale.recompute(function, &mut live);
            drop_dead_debug_values(function, &live);
            if live.indexes().is_crowded() {
                live.renumber(function);
            }
            // The ranges of physical registers cannot be recomputed one by one.
            if stale.units { context.put_back_outdated(live) } else { context.put_back(function, live) }
        } else {
            self.lower_all(&mut Work { function, live: None, stale: &mut stale }, context)?;
        }
        self.stale = stale;
        Ok(())
    }
}
