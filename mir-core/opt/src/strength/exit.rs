//! Rewrites the test that ends a loop, and removes the induction variables that nothing then needs.

use mir_core::{Condition, Context, Function, Inst, Opcode, Position, Type, VReg};

use super::{COUNTED, ReduceStrength, STEPPED, Site, Variable};

/// How far before the test its variable's step is looked for.
const LOOK_BACK: usize = 64;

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
    fn count_down(&mut self, function: &mut Function, site: &Site<'_>, variable: Variable) -> Option<()> {
        let test = exit_test(function, site).filter(|&test| function.condition(test).is_equality())?;
        let side = (2..4).find(|&side| [variable.value, variable.next].contains(&function.value(test, side)))?;
        let (tested, bound) = (function.value(test, side), function.value(test, 5 - side));
        let step = function.int(variable.step).filter(|&step| step != 0)?;
        if !site.is_invariant(function, bound) || tested == variable.next && function.int(bound) == Some(0) {
            return None;
        }
        // The counter is the distance to the bound, with the sign that makes it fall.
        let (before, editor) = (function.before_terminators(site.blocks[0]), &mut self.editor);
        let (high, low) = if step > 0 { (bound, variable.start) } else { (variable.start, bound) };
        let mut start = editor.binary(function, before, Opcode::G_SUB, high, low);
        if tested == variable.value {
            start = editor.with_number(function, before, Opcode::G_ADD, start, step.wrapping_abs());
        }
        let ty = function.ty(bound);
        let (fall, zero) = (function.new_int(ty, step.wrapping_abs().wrapping_neg()), function.new_int(ty, 0));
        let (_, next) = editor.add_variable(function, site.blocks, Position::Before(test), start, fall);
        editor.replace(function, test, 2, next);
        editor.replace(function, test, 3, zero);
        Some(())
    }

    /// Makes the latch test the variable's new value instead of its old one, which would need a second register.
    fn test_stepped(&mut self, function: &mut Function, site: &Site<'_>, variable: Variable) -> Option<()> {
        let test = exit_test(function, site)?;
        let side = (2..4).find(|&side| function.value(test, side) == variable.value)?;
        let (bound, step) = (function.value(test, 5 - side), function.int(variable.step)?);
        let sum = function.definition(variable.next)?;
        let mut earlier = std::iter::successors(Some(test), |&inst| function.previous_inst(inst)).take(LOOK_BACK);
        let is_stepped_first = function.block_of(sum) != site.blocks[2] || earlier.any(|inst| inst == sum);
        if !is_stepped_first || !site.is_invariant(function, bound) {
            return None;
        }
        let condition = if side == 2 { function.condition(test) } else { function.condition(test).swapped() };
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
        let before = function.before_terminators(site.blocks[0]);
        let bound = self.editor.with_number(function, before, Opcode::G_ADD, bound, added);
        function.operands_mut(test)[1] = condition.into();
        // The old bound is let go last, as it may be the new one.
        let [first, second] =
            if side == 2 { [(2, variable.next), (3, bound)] } else { [(3, bound), (2, variable.next)] };
        self.editor.replace(function, test, first.0, first.1);
        self.editor.replace(function, test, second.0, second.1);
        Some(())
    }

    pub(super) fn tidy_variables(&mut self, function: &mut Function, context: &mut Context<'_>, site: &Site<'_>) {
        for place in 0..self.variables.len() {
            let variable = self.variables[place];
            // The phi and the step use each other.
            let uses = |this: &Self| this.editor.uses.of(variable.value) + this.editor.uses.of(variable.next);
            if uses(self) == 3 && context.allows(COUNTED) && self.count_down(function, site, variable).is_some() {
                context.record(COUNTED, function, function.location);
            } else if context.allows(STEPPED) && self.test_stepped(function, site, variable).is_some() {
                context.record(STEPPED, function, function.location);
            }
            if uses(self) == 2
                && let Some(step) = function.definition(variable.next)
                && let Some(index) = (1..3).find(|&index| function.value(step, index) == variable.value)
            {
                self.editor.replace(function, step, index, variable.step);
            }
        }
    }
}

/// The comparison in the latch that its branch tests.
pub(super) fn exit_test(function: &Function, site: &Site<'_>) -> Option<Inst> {
    let branch = function.last_inst(site.blocks[2]).filter(|&last| function.opcode(last) == Opcode::G_BRANCH)?;
    let test = function.defined_by(function.value(branch, 0), Opcode::G_ICMP)?;
    (function.block_of(test) == site.blocks[2]).then_some(test)
}
