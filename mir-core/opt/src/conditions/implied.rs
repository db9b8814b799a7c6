//! Simplifies instructions by what the branches above them have found out.

use mir_core::{
    Block, Condition, Constant, Context, Dominators, Error, Function, Inst, InstFlags, Module, Opcode, Pass, Transform,
};

use super::counters::{is_computed_before, orders_toward};
use super::query::DEPTH;
use super::relation::Relation;
use super::{Facts, is_tracked};
use crate::flow::edges::Branch;
use crate::generic_pass::generic_pass;
use crate::loops::counter::{Counter, ExitTest};

const DECIDED: Transform = Transform::new("implied-conditions.decide", "comparisons whose result is known");
const NUMBER: Transform = Transform::new("implied-conditions.number", "inputs replaced by the number that they equal");
const UNSIGNED: Transform = Transform::new("implied-conditions.unsigned", "operations found to need no sign");
const NO_WRAP: Transform = Transform::new("implied-conditions.no-wrap", "sums found not to wrap");
const EXIT: Transform = Transform::new("implied-conditions.exit", "exit tests that became tests for equality");

/// The pass `implied-conditions`. It leaves the branches on constants for [`SimplifyFlow`](crate::SimplifyFlow).
#[derive(Default)]
pub struct ImpliedConditions {
    facts: Facts,
    rewrites_exits: bool,
}

impl ImpliedConditions {
    /// The pass for a place after the loops are rotated. It also turns `++i < n` at the end of a loop into `++i != n`,
    /// which [`ReduceStrength`](crate::ReduceStrength) can count down.
    pub fn rewriting_exits() -> Self {
        Self { rewrites_exits: true, ..Self::default() }
    }

    /// Replaces each input of `inst` that is known to equal a number.
    fn replace_inputs(&self, function: &mut Function, context: &mut Context<'_>, inst: Inst) {
        for index in 0..function.operands(inst).len() {
            if let Some(value) = function.operands(inst)[index].vreg()
                && let Some(number) = self.facts.about(function, context.module()).stated_number(value)
                && !function.operands(inst)[index].is_def()
                && context.allows(NUMBER)
            {
                let constant = function.new_int(function.ty(value), number);
                function.set_reg(inst, index, constant);
                context.record(NUMBER, function, function.location(inst));
            }
        }
    }

    fn fold_comparison(&self, function: &mut Function, module: &Module, compare: Inst) -> bool {
        let Some(holds) = self.facts.about(function, module).decide(compare, DEPTH) else { return false };
        function.set_constant(function.value(compare, 0), Constant::Int(holds.into()));
        function.remove(compare);
        true
    }

    /// Gives `inst` the opcode `unsigned` if none of its inputs is negative.
    fn drop_sign(&self, function: &mut Function, module: &Module, inst: Inst, unsigned: Opcode) -> bool {
        let query = self.facts.about(function, module);
        if !function.inputs(inst).all(|input| is_tracked(function.ty(input)) && query.range(input, DEPTH).min >= 0) {
            return false;
        }
        function.set_opcode(inst, unsigned);
        if unsigned == Opcode::G_ZEXT {
            function.set_flags(inst, InstFlags::NON_NEGATIVE);
        }
        true
    }

    /// Marks the sum of a bounded value and a number as one that does not wrap.
    fn mark_sum(&self, function: &mut Function, module: &Module, sum: Inst) -> bool {
        let (value, added) = (function.value(sum, 1), function.value(sum, 2));
        let flags = function.flags(sum);
        if self.facts.of(value).next().is_none()
            || function.int(added).is_none()
            || flags.contains(InstFlags::FROM_POINTER)
        {
            return false;
        }
        let (query, ty) = (self.facts.about(function, module), function.ty(value));
        let (left, right) = (query.range(value, DEPTH), query.range(added, 0));
        let mut found = InstFlags::empty();
        found.set(InstFlags::NO_SIGNED_WRAP, left.signed_sums(ty, right).is_some());
        found.set(InstFlags::NO_UNSIGNED_WRAP, left.unsigned_sums(ty, right).is_some());
        function.set_flags(sum, flags | found);
        !flags.contains(found)
    }

    fn simplify(&self, function: &mut Function, context: &Context<'_>, inst: Inst) -> Option<Transform> {
        let module = context.module();
        let unsigned = match function.opcode(inst) {
            Opcode::G_ICMP => {
                return (context.allows(DECIDED) && self.fold_comparison(function, module, inst)).then_some(DECIDED);
            }
            Opcode::G_ADD => {
                return (context.allows(NO_WRAP) && self.mark_sum(function, module, inst)).then_some(NO_WRAP);
            }
            Opcode::G_ZEXT if !function.flags(inst).contains(InstFlags::NON_NEGATIVE) => {
                self.facts.of(function.value(inst, 1)).next()?;
                Opcode::G_ZEXT
            }
            Opcode::G_SEXT => Opcode::G_ZEXT,
            Opcode::G_SDIV => Opcode::G_UDIV,
            Opcode::G_SREM => Opcode::G_UREM,
            _ => return None,
        };
        (context.allows(UNSIGNED) && self.drop_sign(function, module, inst, unsigned)).then_some(UNSIGNED)
    }

    /// Makes the branch of `latch` test for equality, if it orders a counter that cannot get past its bound.
    fn rewrite_exit(
        &self,
        function: &mut Function,
        module: &Module,
        dominators: &Dominators,
        latch: Block,
    ) -> Option<()> {
        let branch = Branch::ending(function, latch)?;
        let header = [branch.then, branch.otherwise].into_iter().find(|&target| dominators.dominates(target, latch))?;
        let with_test = |counter| Some((counter, ExitTest::of(function, branch, header, counter)?));
        let counters = function.phis(header).filter_map(|phi| Counter::of(function, phi, latch));
        let (counter, test) = counters.filter(|it| is_tracked(function.ty(it.value))).find_map(with_test)?;
        let order = Relation::of(test.condition);
        if !orders_toward(function.int(counter.step))?.contains(&order)
            || !is_computed_before(function, dominators, test.bound, header)
            // The facts are those of the latch, and may not hold in a block above it.
            || function.block_of(test.compare) != latch
        {
            return None;
        }
        let tested = if test.is_after_step { counter.next } else { counter.value };
        if !self.facts.about(function, module).relation(tested, test.bound, DEPTH).implies(order.or_equal()) {
            return None;
        }
        let condition = if branch.then == header { Condition::Ne } else { Condition::Eq };
        function.operands_mut(test.compare)[1] = condition.into();
        Some(())
    }
}

impl Pass for ImpliedConditions {
    generic_pass!("implied-conditions", [DECIDED, NUMBER, UNSIGNED, NO_WRAP, EXIT]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() == 1 {
            return Ok(());
        }
        let (dominators, module) = (context.analysis::<Dominators>(function), context.module());
        self.facts.begin(function);
        for &block in dominators.preorder() {
            self.facts.enter(function, module, &dominators, block);
            let mut cursor = function.cursor(block);
            while cursor.next_phi(function).is_some() {}
            while let Some(inst) = cursor.next(function) {
                self.replace_inputs(function, context, inst);
                if let Some(transform) = self.simplify(function, context, inst) {
                    context.record(transform, function, function.location(inst));
                }
            }
            if self.rewrites_exits
                && context.allows(EXIT)
                && self.rewrite_exit(function, module, &dominators, block).is_some()
            {
                context.record(EXIT, function, function.location);
            }
        }
        Ok(())
    }
}
