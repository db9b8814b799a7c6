//! Value numbering: one walk of the dominator tree replaces each computation and load by an earlier, equal value.

use mir_core::{
    Block, CallFlags, Context, Dominators, Error, Function, Inst, InstFlags, Opcode, Pass, Replacements, Transform,
};

use super::accesses::{Accesses, Content};
use super::expressions::{Expressions, are_mirrored};
use super::history::{History, Point, State};
use super::loads::{Load, Planned};
use super::objects::{Objects, Place, Write};
use crate::generic_pass::generic_pass;
use crate::motion::{
    is_computation, is_plain_access, is_repeatable_call, is_same_value, is_unique, keep_common_facts, may_stop,
};

const SHARED: Transform = Transform::new("number-values.share", "computations replaced by an equal one");
pub(super) const FORWARDED: Transform = Transform::new("number-values.load", "loads replaced by a known value");
pub(super) const MERGED: Transform = Transform::new("number-values.phi", "loads replaced by a phi of known values");
const STORED: Transform = Transform::new("number-values.store", "stores of the value that is there already");

/// The pass `number-values`.
#[derive(Default)]
pub struct NumberValues {
    pub(super) objects: Objects,
    pub(super) history: History,
    pub(super) accesses: Accesses,
    pub(super) replacements: Replacements,
    /// The loads at the top of loops, which wait until the accesses in the rest of the loop are known.
    pub(super) waiting: Vec<Load>,
    pub(super) plan: Vec<Planned>,
    expressions: Expressions,
}

impl NumberValues {
    /// Replaces `inst` by an equal instruction, which reads memory in the same `state`.
    fn share(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        dominators: &Dominators,
        inst: Inst,
        state: Option<State>,
    ) {
        if is_unique(function, inst) {
            return;
        }
        let Some(kept) = self.expressions.find_or_add(function, dominators, inst, state) else { return };
        if !context.allows(SHARED) {
            return;
        }
        if are_mirrored(function, kept, inst) {
            function.set_flags(kept, function.flags(kept) - InstFlags::FROM_POINTER);
        }
        keep_common_facts(function, kept, inst);
        function.results(inst).zip(function.results(kept)).for_each(|(old, new)| self.replacements.add(old, new));
        function.remove(inst);
        context.record(SHARED, function, function.location(inst));
    }

    /// Whether `place` holds the value of `store` already, just before that in `state`.
    fn is_stored(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        store: Inst,
        place: &Place,
        state: State,
    ) -> bool {
        let latest = self.accesses.latest(dominators, place, function.block_of(store), u32::MAX);
        let Some(earlier) = latest.map(|number| self.accesses.get(number)) else { return false };
        let (Content::Loaded(value) | Content::Stored(value)) = earlier.content else { return false };
        if !is_same_value(function, value, function.value(store, 0))
            || function.memory(earlier.inst).and_then(|memory| memory.alias_type) != place.memory.alias_type
        {
            return false;
        }
        // A store may give the bytes a new type, so one of another type in between counts.
        let mut untyped = *place;
        untyped.memory.alias_type = None;
        let objects = &self.objects;
        self.history.is_undisturbed(function, earlier.state, state, |write| match *write {
            Write::Lifetime(slot) => Place::of_slot(objects, slot).may_overlap(function, &untyped),
            _ => objects.may_change(function, write, &untyped),
        })
    }

    /// Moves `point` past `inst`, and notes what that writes.
    fn visit_write(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        dominators: &Dominators,
        inst: Inst,
        point: &mut Point,
    ) {
        let before = point.state;
        let Some(Write::Place(place)) = self.history.pass(point, inst) else { return };
        // The address may have a new name by now.
        let is_store = function.opcode(inst) == Opcode::G_STORE;
        *place =
            if is_store { self.objects.accessed(function, inst) } else { self.objects.block_at(function, inst, 0) };
        let (place, block) = (*place, function.block_of(inst));
        if !is_plain_access(function, inst) || !place.is_bounded() {
            return;
        }
        if is_store && context.allows(STORED) && self.is_stored(function, dominators, inst, &place, before) {
            function.remove(inst);
            context.record(STORED, function, function.location(inst));
        }
        let content = if is_store { Content::Stored(function.value(inst, 0)) } else { Content::Block };
        self.accesses.add(inst, block, point.state, &place, content);
    }

    fn visit_block(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        dominators: &Dominators,
        block: Block,
    ) {
        let mut point = self.history.start_of(block);
        let mut is_sure_to_run = true;
        let mut cursor = function.cursor(block);
        while let Some(inst) = cursor.next(function) {
            self.replacements.apply_to(function, inst);
            if function.opcode(inst) == Opcode::PHI || is_computation(function, inst) {
                self.share(function, context, dominators, inst, None);
                continue;
            }
            if function.opcode(inst) == Opcode::G_LOAD && is_plain_access(function, inst) {
                self.visit_load(function, context, dominators, Load { inst, state: point.state, is_sure_to_run });
                continue;
            }
            is_sure_to_run = is_sure_to_run && !may_stop(function, inst);
            if is_repeatable_call(function, inst) {
                let reads = !function.call_flags(inst).contains(CallFlags::NO_READS);
                self.share(function, context, dominators, inst, reads.then_some(point.state));
            } else {
                self.visit_write(function, context, dominators, inst, &mut point);
            }
        }
    }
}

impl Pass for NumberValues {
    generic_pass!("number-values", [SHARED, FORWARDED, MERGED, STORED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        function.remove_unreachable(&context.analysis::<mir_core::BlockOrder>(function));
        let dominators = context.analysis::<Dominators>(function);
        self.objects.find(function, dominators.preorder());
        let count = self.history.build(function, &self.objects, dominators.preorder());
        self.expressions.reset(count);
        self.accesses.clear();
        self.replacements.clear();
        self.waiting.clear();
        for &block in dominators.preorder() {
            self.visit_block(function, context, &dominators, block);
        }

        if self.merge_waiting_loads(function, context, &dominators) {
            self.replacements.apply(function);
        } else {
            self.replacements.apply_to_phis(function, dominators.preorder());
        }
        Ok(())
    }
}
