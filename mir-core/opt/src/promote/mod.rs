//! Turns slots into values, splitting aggregates and seeing through `memcpy` and `memset`.
//!
//! A slot can go if its address is only ever the address of an access at a known offset. Such a slot is cut into
//! *pieces* wherever an access starts or ends, and each piece is a variable that is put into SSA form.
//!
//! ```text
//! memcpy(s, p, 16)                  a = load f64 p;  b = load i32 p + 8;  c = load i32 p + 12
//! x = load f64 s              =>    x = a
//! store i32 1, s + 8                b = 1
//! ```
//!
//! | step | file |
//! |---|---|
//! | list the accesses, and pin the slots whose address escapes | [`survey`] |
//! | cut the other slots into pieces, and give each a type | [`pieces`] |
//! | find where the values of a piece merge | [`merges`] |
//! | replace the accesses, in a walk of the dominator tree | [`rewrite`] |
//! | give the source variables of those slots the values that are written | [`variables`] |
//!
//! A promoted slot may have held the address of another, which the next round can then promote.

mod choices;
mod merges;
mod pieces;
mod rewrite;
mod survey;
mod variables;

use mir_core::{
    BlockOrder, Constant, Context, Dominators, Error, Function, IdMap, Inst, MemoryBase, Module, Operand, Pass,
    Replacements, Slot, Transform, VReg,
};

use crate::generic_pass::generic_pass;
use merges::Merges;
use pieces::Pieces;
use rewrite::Rewriter;
use survey::{Access, Survey};
use variables::Tenants;

const PROMOTED: Transform = Transform::new("promote-slots.promote", "slots removed");
const LOADED_BOTH: Transform = Transform::new("promote-slots.load-both", "loads of a chosen address made a choice");

/// Each round follows one more level of pointers from slot to slot.
const MAX_ROUNDS: usize = 5;

/// The pass `promote-slots`, on generic SSA.
#[derive(Default)]
pub struct PromoteSlots {
    survey: Survey,
    pieces: Pieces,
    merges: Merges,
    replacements: Replacements,
    /// Whether anything still uses a slot after the last round.
    is_needed: IdMap<Slot, bool>,
    new_for_slot: IdMap<Slot, Option<Slot>>,
}

impl PromoteSlots {
    /// Promotes what can be, and returns whether that has brought the address of another slot to light.
    fn round(&mut self, function: &mut Function, module: &Module, dominators: &Dominators) -> bool {
        self.survey.run(function, dominators);
        self.pieces.cut(function, &mut self.survey);
        let is_within_budget = self.merges.place(function, dominators, &self.survey, &self.pieces);
        self.is_needed.clear();
        for (slot, usage) in self.survey.usage.iter() {
            let stays = usage.is_pinned || !is_within_budget || self.pieces.keeps_memory(slot);
            self.is_needed.push(usage.is_addressed && stays);
        }
        if !is_within_budget || self.pieces.is_empty() {
            return false;
        }
        self.replacements.clear_for(function);
        let mut tenants = Tenants::evict(function, module, &self.survey, &self.pieces);
        let rewriter = Rewriter::new(function, &self.pieces, &mut self.merges, &mut self.replacements);
        let reveals_address = rewriter.run(dominators, &self.survey, tenants.as_mut());
        if let Some(tenants) = tenants {
            tenants.finish(function, dominators, &self.merges);
        }
        self.replacements.apply(function);
        reveals_address
    }

    /// Takes the slots that are no longer needed out of the frame, and renumbers the others.
    fn remove_slots(&mut self, function: &mut Function, context: &mut Context<'_>) {
        for event in &self.survey.events {
            if let Access::Starts(slot) | Access::Ends(slot) = event.access
                && !self.is_needed[slot]
            {
                function.remove(event.inst);
            }
        }
        // Removed instructions and unused constants would still name the old numbers.
        function.compact();
        let old_slots = std::mem::take(&mut function.frame.slots);
        self.new_for_slot.clear();
        for (slot, &info) in old_slots.iter() {
            self.new_for_slot.push(self.is_needed[slot].then(|| function.frame.slots.push(info)));
            if !self.is_needed[slot] {
                context.record(PROMOTED, function, function.location);
            }
        }
        if function.variables().is_some() {
            function.variables_mut().move_slots(|slot| Some((self.new_for_slot[slot]?, 0)));
        }
        let renumbered = |slot: Slot| self.new_for_slot[slot].expect("a slot that is named is needed");
        for value in (0..function.vreg_count()).map(VReg::new) {
            if let Some(Constant::Slot(slot, offset)) = function.constant(value) {
                function.set_constant(value, Constant::Slot(renumbered(slot), offset));
            }
        }
        for inst in (0..function.inst_count()).map(Inst::new) {
            if let Some(Operand::Slot(slot)) = function.operands_mut(inst).first_mut() {
                *slot = renumbered(*slot);
            }
            if let Some(mut memory) = function.memory(inst).copied()
                && let MemoryBase::Slot(slot) = memory.base
            {
                memory.base = self.new_for_slot[slot].map_or(MemoryBase::Unknown, MemoryBase::Slot);
                function.set_memory(inst, Some(memory));
            }
        }
    }
}

impl Pass for PromoteSlots {
    generic_pass!("promote-slots", [PROMOTED, LOADED_BOTH]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.frame.slots.is_empty() || !context.allows(PROMOTED) {
            return Ok(());
        }
        function.remove_unreachable(&context.analysis::<BlockOrder>(function));
        let dominators = context.analysis::<Dominators>(function);
        for round in 1..=MAX_ROUNDS {
            let reveals_address = self.round(function, context.module(), &dominators);
            if round == MAX_ROUNDS || !(reveals_address || choices::load_both(function, context, &self.survey)) {
                break;
            }
        }
        if self.is_needed.values().contains(&false) && !self.survey.has_target_operands {
            self.remove_slots(function, context);
        }
        Ok(())
    }
}
