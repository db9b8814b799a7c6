//! Code sinking: moves a generic instruction to the one block that uses it, if that block runs less often.
//!
//! That block holds all uses, so the definition dominates it and the inputs are available there. The instruction has no
//! effects, so it need not run on the other paths. A load moves only into a direct successor and past no effect, so it
//! reads the same memory. Nothing moves into or out of a loop.
//!
//! Blocks are visited in postorder and instructions backward, so that a value's uses have been seen, and sunk, before
//! it. An instruction that keeps more values alive than it makes moves only into a successor.

use mir_core::{
    Block, BlockOrder, Context, Error, Function, FunctionFlags, IdMap, Inst, Loops, Opcode, Pass, Properties,
    Transform, VReg,
};

const SUNK: Transform = Transform::new("sink.colder", "instructions moved to the colder block that uses them");

/// The target may run at most this share as often as the home block. The margin covers rounding errors.
const MAX_FREQUENCY_RATIO: f32 = 0.99;

/// Where the uses of a value are, of those seen so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Users {
    None,
    In(Block),
    Scattered,
}

/// The pass `sink`, on generic SSA.
#[derive(Default)]
pub struct Sink {
    users: IdMap<VReg, Users>,
    /// The place after each block's phis, which is costly to find anew.
    first_of_body: IdMap<Block, Option<Inst>>,
}

impl Sink {
    #[inline]
    fn note(&mut self, value: VReg, block: Block) {
        let users = &mut self.users[value];
        *users = if *users == Users::None || *users == Users::In(block) { Users::In(block) } else { Users::Scattered };
    }

    /// Where `inst` should go. `is_memory_settled` says that nothing behind it in `home` has an effect.
    fn target(
        &self,
        function: &Function,
        loops: &Loops,
        inst: Inst,
        home: Block,
        is_memory_settled: bool,
    ) -> Option<Block> {
        let result = function.operands(inst).first().filter(|operand| operand.is_def())?.vreg()?;
        let Users::In(target) = self.users[result] else { return None };
        if target == home
            || function.block(target).frequency > MAX_FREQUENCY_RATIO * function.block(home).frequency
            || loops.innermost(target) != loops.innermost(home)
            || function.has_effects(inst)
            || function.results(inst).count() != 1
        {
            return None;
        }
        let is_successor = function.predecessors(target) == [home];
        let may_move = if function.reads_changeable_memory(inst) {
            is_successor && is_memory_settled
        } else {
            is_successor || function.inputs(inst).filter(|&input| function.constant(input).is_none()).count() <= 1
        };
        may_move.then_some(target)
    }
}

impl Pass for Sink {
    fn name(&self) -> &'static str {
        "sink"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::SELECTED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[SUNK]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() == 1
            || function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT)
            || !context.allows(SUNK)
        {
            return Ok(());
        }
        let (order, loops) = (context.analysis::<BlockOrder>(function), context.analysis::<Loops>(function));
        self.users.reset(function.vreg_count(), Users::None);
        self.first_of_body.reset(function.block_count(), None);
        // A phi reads each input at the end of the block that it comes from.
        for phi in order.blocks().iter().flat_map(|&block| function.phis(block)) {
            function.phi_inputs(phi).for_each(|(value, from)| self.note(value, from));
        }
        for &home in order.blocks().iter().rev() {
            let mut is_memory_settled = true;
            let mut next = function.last_inst(home);
            while let Some(inst) = next.filter(|&inst| function.opcode(inst) != Opcode::PHI) {
                next = function.previous_inst(inst);
                let target = self.target(function, &loops, inst, home, is_memory_settled);
                if let Some(target) = target.filter(|&target| order.is_reachable(target)) {
                    // It goes before all that was sunk there earlier, which may read it.
                    let first = self.first_of_body[target].replace(inst);
                    function.place(inst, first.map_or_else(|| function.after_phis(target), mir_core::Position::Before));
                    context.record(SUNK, function, function.location(inst));
                }
                let only_branches = matches!(function.opcode(inst), Opcode::G_BRANCH | Opcode::G_SWITCH);
                is_memory_settled = is_memory_settled && (only_branches || !function.has_effects(inst));
                let block = function.block_of(inst);
                function.inputs(inst).for_each(|input| self.note(input, block));
            }
        }
        Ok(())
    }
}
