//! Turns a finished plan into code: registers into operands, and copies, spills and reloads into the gaps.
//!
//! 1. `transfers` lists what must happen in each gap, with the stores where `stores` finds them cheapest.
//! 2. `slots` gives a slot to each value that still needs one.
//! 3. `operands` replaces the virtual registers, and folds slots into instructions.
//! 4. `moves` inserts the transfers. Only then are idle instructions removed, as gaps are found by their instructions.
//! 5. `forward` removes the transfers whose destination already holds the value.
//!
//! `debug` keeps the debug values right throughout.

mod action;
mod debug;
mod forward;
mod moves;
mod operands;
mod slots;
mod stores;
mod transfers;

use mir_core::{Context, Function, Inst, Transform};

pub(crate) use self::debug::DebugValues;
use self::forward::Forwarder;
use self::moves::Mover;
use self::operands::OperandWriter;
pub(crate) use self::operands::{CopyInst, name_register};
use self::slots::Slots;
pub(crate) use self::slots::{add_slot_for, slot_memory};
use self::transfers::Transfers;
use crate::gather::Gatherer;
use crate::plan::Plan;
use crate::{SpillHooks, transforms};

/// The function, and what every edit of it needs.
struct Editor<'a, 'b> {
    function: &'a mut Function,
    context: &'a mut Context<'b>,
    debug: &'a mut DebugValues,
}

impl Editor<'_, '_> {
    fn record(&mut self, transform: Transform, inst: Inst) {
        self.context.record(transform, self.function, self.function.location(inst));
    }

    /// Removes a copy or a reload whose destination holds the value already.
    fn remove_move(&mut self, inst: Inst) {
        self.debug.trace_back(self.function, inst, 0);
        self.function.remove(inst);
    }
}

#[derive(Default)]
pub(crate) struct Rewriter {
    transfers: Transfers,
    slots: Slots,
    operands: OperandWriter,
    mover: Mover,
    forwarder: Forwarder,
    debug: DebugValues,
}

impl Rewriter {
    pub(crate) fn run(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        plan: &Plan,
        gathered: &Gatherer,
        hooks: &dyn SpillHooks,
        is_quick: bool,
    ) {
        self.transfers.collect(function, context, plan);
        self.slots.assign(function, context, plan, &self.transfers.uses_slot);
        self.debug.begin(function, plan, &self.slots);
        let mut editor = Editor { function, context, debug: &mut self.debug };
        self.operands.write(&mut editor, plan, gathered, &self.slots, hooks);
        self.mover.insert(&mut editor, plan, &self.transfers.all, &self.slots);
        self.operands.finish(&mut editor, &self.slots);
        if !is_quick && editor.context.allows(transforms::FORWARD) {
            self.forwarder.run(&mut editor);
        }
        self.debug.finish(function);
    }
}
