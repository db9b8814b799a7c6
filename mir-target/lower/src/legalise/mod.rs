//! Rewrites generic code until only the types and operations that a target selects are left.
//!
//! The [`Legalise`] pass folds branches on constants, lowers switches, removes unreachable blocks, and replaces each
//! instruction that a target's [`Legality`] does not accept through an [`Emitter`], which legalises what it is given as
//! it goes.

mod access;
mod atomic;
mod bitcast;
mod block_access;
mod build;
mod calls;
mod decided;
mod division;
mod emitter;
mod float;
mod fold;
mod freeze;
mod halves;
mod idioms;
mod idle_lanes;
mod inline_asm;
mod integer;
mod intrinsic;
mod known_bits;
mod lanes;
mod legal_forms;
mod legality;
mod library;
mod operation;
mod parts;
mod passing;
mod promote;
mod reduce;
mod resize;
mod short_floats;
mod shuffle;
mod switch;
mod vector;
mod vector_conversions;
mod walk;
mod wide;

use std::sync::Arc;

use mir_core::{BlockOrder, Context, Error, Function, Inst, Opcode, Pass, Properties, UseCounts, VReg};

pub use build::Input;
pub use emitter::{Emitter, Values};
pub use intrinsic::Intrinsic;
pub use legality::{Action, Legality, Lowered};
pub use operation::Operation;
pub use passing::{Passing, VectorRegisters};
pub use shuffle::Mask;

/// The pass `legalise`.
pub struct Legalise {
    target: Arc<dyn Legality>,
    registers: parts::Registers,
    switches: switch::Switches,
    walk: walk::Walk,
    table: parts::PartTable,
    uses: UseCounts,
}

impl Legalise {
    /// The pass for that target.
    pub fn new(target: Arc<dyn Legality>) -> Self {
        Self {
            registers: parts::Registers::of(&*target),
            target,
            switches: Default::default(),
            walk: Default::default(),
            table: Default::default(),
            uses: UseCounts::default(),
        }
    }

    /// Lets source variables name what has replaced their values, in parts if need be.
    fn settle_variables(&self, function: &mut Function) {
        let types: Vec<_> = (0..function.vreg_count()).map(|index| function.ty(VReg::new(index))).collect();
        function.settle_variables_with(&|value| match (self.walk.replacement(value), self.table.get(value)) {
            (Some(new), _) => [new][..].into(),
            (None, Some(parts)) if self.registers.is_its_parts(types[value.index()]) => parts.into(),
            _ => Default::default(),
        });
    }
}

/// Removes what a rewrite left unread, so that it does not keep the selector from folding, and counts the uses left.
pub(crate) fn remove_unused(function: &mut Function, order: &BlockOrder, uses: &mut UseCounts) {
    // The walk meets every other reader of a value before its definition.
    uses.reset(function);
    for &block in function.layout() {
        let is_early = |&inst: &Inst| function.opcode(inst) == Opcode::PHI || !order.is_reachable(block);
        for inst in function.insts(block).take_while(is_early) {
            function.inputs(inst).for_each(|input| uses.add(input));
        }
    }
    for &block in order.blocks().iter().rev() {
        let mut next = function.last_inst(block);
        while let Some(inst) = next {
            next = function.previous_inst(inst);
            let is_phi = function.opcode(inst) == Opcode::PHI;
            let is_needed = function.has_effects(inst) || function.results(inst).any(|result| uses.of(result) != 0);
            match (is_needed, is_phi) {
                (true, false) => function.inputs(inst).for_each(|input| uses.add(input)),
                (false, true) => function.inputs(inst).for_each(|input| _ = uses.remove(input)),
                _ => {}
            }
            if !is_needed {
                function.remove(inst);
            }
        }
    }
}

impl Pass for Legalise {
    fn name(&self) -> &'static str {
        "legalise"
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::SELECTED
    }

    fn establishes(&self) -> Properties {
        Properties::LEGAL
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        decided::fold_branches(function);
        let block_count = function.block_count();
        self.switches.lower_all(function, &*self.target);
        // The blocks of the switches change the order in which the passes walk, and a walk over a large function that
        // is stored in another waits for memory at each step.
        if function.block_count() - block_count >= Function::MIN_BLOCKS_TO_ORDER && context.is_optimising() {
            function.lay_out_in_order(&context.analysis::<BlockOrder>(function));
            function.shrink_in_layout_order();
        }
        let order = context.analysis::<BlockOrder>(function);
        // In an unreachable block, uses need not follow definitions.
        function.remove_unreachable(&order);
        let emitter = Emitter::new(function, &*self.target, self.registers, &mut self.table);
        let has_replaced = self.walk.run(&emitter, order.blocks())?;
        drop((emitter, order));
        if has_replaced && context.is_optimising() {
            let order = context.analysis::<BlockOrder>(function);
            remove_unused(function, &order, &mut self.uses);
        }
        if has_replaced && function.variables().is_some() {
            self.settle_variables(function);
        }
        Ok(())
    }
}
