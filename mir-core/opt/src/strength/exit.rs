//! Rewrites the test that ends a loop, and removes the induction variables that nothing then needs.
//!
//! ```text
//! count down:     i += 1; repeat if i != n               =>   left -= 1; repeat if left != 0
//! test stepped:   next = i + 1; repeat if i != n         =>   next = i + 1; repeat if next != n + 1
//! ```
//!
//! Adding the same number to both sides keeps an equality, even if it wraps. It keeps an order only if nothing wraps,
//! so orders are rewritten in just a few cases.

use mir_core::{Condition, Context, Function, Inst, Opcode, Position, Type, VReg};

use super::{COUNTED, Induction, ReduceStrength, STEPPED, Site};

/// How far before the test its variable's step is looked for.
const LOOK_BACK: usize = 64;
/// The operands of a `G_ICMP`, after its result.
const CONDITION: usize = 1;
const LEFT: usize = 2;
const RIGHT: usize = 3;
/// The uses that a variable has in any case: its phi and its step read each other.
const OWN_USES: u32 = 2;

fn other_side(side: usize) -> usize {
    if side == LEFT { RIGHT } else { LEFT }
}

/// Whether `value` is a number of at most 32 bits, extended.
fn is_narrow(function: &Function, value: VReg) -> bool {
    let extends = |inst| {
        matches!(function.opcode(inst), Opcode::G_SEXT | Opcode::G_ZEXT)
            && function.ty(function.value(inst, 1)).bits() <= 32
    };
    function.int(value).is_some_and(|number| i32::try_from(number).is_ok())
        || function.definition(value).is_some_and(extends)
}

impl ReduceStrength {
    /// Makes the latch test a counter against zero, if it tests `variable` for equality and nothing else needs that.
    fn count_down(&mut self, function: &mut Function, site: &Site<'_>, variable: Induction) -> Option<()> {
        let test = exit_test(function, site).filter(|&test| function.condition(test).is_equality())?;
        let side = [LEFT, RIGHT]
            .into_iter()
            .find(|&side| [variable.value, variable.next].contains(&function.value(test, side)))?;
        let (tested, bound) = (function.value(test, side), function.value(test, other_side(side)));
        let step = function.int(variable.step).filter(|&step| step != 0)?;
        if !site.is_invariant(function, bound) || tested == variable.next && function.int(bound) == Some(0) {
            return None;
        }
        // The counter is the distance to the bound, with the sign that makes it fall.
        let before = function.before_terminators(site.preheader);
        let editor = &mut self.editor;
        let (high, low) = if step > 0 { (bound, variable.start) } else { (variable.start, bound) };
        let mut start = editor.binary(function, before, Opcode::G_SUB, high, low);
        if tested == variable.value {
            // The new counter is tested after its step, so it starts one step further away.
            start = editor.with_number(function, before, Opcode::G_ADD, start, step.wrapping_abs());
        }
        let ty = function.ty(bound);
        let (fall, zero) = (function.new_int(ty, step.wrapping_abs().wrapping_neg()), function.new_int(ty, 0));
        let counter = editor.add_variable(function, site, Position::Before(test), start, fall);
        let next = counter.next;
        let past = if tested == variable.value { step } else { 0 };
        self.stand_ins.note_counter(function, variable, counter.value, bound, past);
        editor.replace(function, test, LEFT, next);
        editor.replace(function, test, RIGHT, zero);
        Some(())
    }

    /// Makes the latch test the variable's new value instead of its old one, which would need a second register.
    fn test_stepped(&mut self, function: &mut Function, site: &Site<'_>, variable: Induction) -> Option<()> {
        let test = exit_test(function, site)?;
        let side = [LEFT, RIGHT].into_iter().find(|&side| function.value(test, side) == variable.value)?;
        let (bound, step) = (function.value(test, other_side(side)), function.int(variable.step)?);
        let sum = function.definition(variable.next)?;
        let mut earlier = std::iter::successors(Some(test), |&inst| function.previous_inst(inst)).take(LOOK_BACK);
        let is_stepped_first = function.block_of(sum) != site.latch || earlier.any(|inst| inst == sum);
        if !is_stepped_first || !site.is_invariant(function, bound) {
            return None;
        }
        let condition = if side == LEFT { function.condition(test) } else { function.condition(test).swapped() };
        let (condition, added) = match (condition, step) {
            (Condition::Eq | Condition::Ne, _) => (condition, step),
            // From a narrow start, no loop runs long enough for a 64-bit variable to overflow.
            _ if function.ty(bound) != Type::I64 || !is_narrow(function, variable.start) => return None,
            (Condition::Slt, 1) => (Condition::Sle, 0),
            (Condition::Sge, 1) => (Condition::Sgt, 0),
            (Condition::Sgt, -1) => (Condition::Sge, 0),
            (Condition::Sle, -1) => (Condition::Slt, 0),
            _ => return None,
        };
        let before = function.before_terminators(site.preheader);
        let bound = self.editor.with_number(function, before, Opcode::G_ADD, bound, added);
        function.operands_mut(test)[CONDITION] = condition.into();
        // The old bound is let go last, as it may be the new one.
        let mut inputs = [(LEFT, variable.next), (RIGHT, bound)];
        if side == RIGHT {
            inputs.reverse();
        }
        for (index, value) in inputs {
            self.editor.replace(function, test, index, value);
        }
        Some(())
    }

    /// Improves the exit test, and removes the variables that are left without a purpose.
    pub(super) fn tidy_variables(&mut self, function: &mut Function, context: &mut Context<'_>, site: &Site<'_>) {
        for place in 0..self.variables.len() {
            let variable = self.variables[place];
            let uses = |this: &Self| this.editor.uses.of(variable.value) + this.editor.uses.of(variable.next);
            if uses(self) == OWN_USES + 1
                && context.allows(COUNTED)
                && self.count_down(function, site, variable).is_some()
            {
                context.record(COUNTED, function, function.location);
            } else if context.allows(STEPPED) && self.test_stepped(function, site, variable).is_some() {
                context.record(STEPPED, function, function.location);
            }
            // To remove a variable that only feeds itself, cut the cycle. The editor then finds both halves unused.
            if uses(self) == OWN_USES
                && let Some(step) = function.definition(variable.next)
                && let Some(index) = (1..3).find(|&index| function.value(step, index) == variable.value)
            {
                self.stand_ins.describe(function, variable);
                self.editor.replace(function, step, index, variable.step);
            }
        }
    }
}

/// The comparison in the latch that its branch tests.
pub(super) fn exit_test(function: &Function, site: &Site<'_>) -> Option<Inst> {
    let branch = function.last_inst(site.latch).filter(|&last| function.opcode(last) == Opcode::G_BRANCH)?;
    let test = function.defined_by(function.value(branch, 0), Opcode::G_ICMP)?;
    (function.block_of(test) == site.latch).then_some(test)
}
