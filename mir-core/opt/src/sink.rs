//! Code sinking: moves a generic instruction to the one block that uses it, if that block runs less often.
//!
//! That block holds all uses, so the definition dominates it and the inputs are available there. The instruction has no
//! effects, so it need not run on the other paths. A load moves only into a direct successor and past no effect, so it
//! reads the same memory. Nothing moves into or out of a loop.
//!
//! Blocks are visited in postorder and instructions backward, so that a value's uses have been seen, and sunk, before
//! it. An instruction that keeps more values alive than it makes moves only into a successor.

use mir_core::{
    Block, BlockOrder, Context, Error, Function, FunctionFlags, IdMap, Inst, Loops, Opcode, Pass, Position, Properties,
    Transform, VReg,
};

const SUNK: Transform = Transform::new("sink.colder", "instructions moved to the colder block that uses them");

/// The target may run at most this share as often as the home block. The margin covers rounding errors.
const MAX_FREQUENCY_RATIO: f32 = 0.99;

/// Where the uses of a value are, of those seen so far. It is one word, as each use in the function updates one.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Users(u32);

impl Users {
    const NONE: Self = Self(u32::MAX);
    const SCATTERED: Self = Self(u32::MAX - 1);

    fn all_in(block: Block) -> Self {
        Self(block.index() as u32)
    }

    /// The block that holds them all.
    fn block(self) -> Option<Block> {
        let Self(index) = self;
        (self != Self::NONE && self != Self::SCATTERED).then(|| Block::new(index as usize))
    }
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
        if *users != Users::all_in(block) {
            *users = if *users == Users::NONE { Users::all_in(block) } else { Users::SCATTERED };
        }
    }

    /// The other block than `home` that holds all uses of the first result of `inst`.
    #[inline]
    fn only_user(&self, function: &Function, inst: Inst, home: Block) -> Option<Block> {
        let result = function.operands(inst).first().filter(|operand| operand.is_def())?.vreg()?;
        Some(self.users[result]).filter(|&users| users != Users::all_in(home))?.block()
    }

    fn move_to(&mut self, function: &mut Function, inst: Inst, target: Block) {
        // It goes before all that was sunk there earlier, which may read it.
        let first = self.first_of_body[target].replace(inst);
        function.place(inst, first.map_or_else(|| function.after_phis(target), Position::Before));
    }
}

/// Whether `inst` should go from `home` to `target`.
fn should_sink(
    function: &Function,
    loops: &Loops,
    inst: Inst,
    [home, target]: [Block; 2],
    effects: &mut Effects,
) -> bool {
    if function.block(target).frequency > MAX_FREQUENCY_RATIO * function.block(home).frequency
        || loops.innermost(target) != loops.innermost(home)
        || function.has_effects(inst)
        || function.results(inst).count() != 1
    {
        return false;
    }
    let is_successor = function.predecessors(target) == [home];
    if function.reads_changeable_memory(inst) {
        is_successor && !effects.any_behind(function, inst)
    } else {
        is_successor || function.inputs(inst).filter(|&input| function.constant(input).is_none()).count() <= 1
    }
}

/// Tells whether an effect follows an instruction in its block, for instructions that go backward through one block.
#[derive(Default)]
struct Effects {
    /// The first instruction that a search has covered.
    searched: Option<Inst>,
    is_found: bool,
}

impl Effects {
    /// Each instruction is looked at once at most, and most are never.
    fn any_behind(&mut self, function: &Function, inst: Inst) -> bool {
        let only_branches = |later| matches!(function.opcode(later), Opcode::G_BRANCH | Opcode::G_SWITCH);
        let mut unsearched = function.insts_after(inst).take_while(|&later| Some(later) != self.searched);
        self.is_found = self.is_found || unsearched.any(|later| !only_branches(later) && function.has_effects(later));
        self.searched = function.next_inst(inst);
        self.is_found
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
        self.users.reset(function.vreg_count(), Users::NONE);
        self.first_of_body.reset(function.block_count(), None);
        // A phi reads each input at the end of the block that it comes from.
        for &block in order.blocks() {
            for phi in function.phis(block) {
                function.phi_inputs(phi).for_each(|(value, from)| self.note(value, from));
            }
        }
        for &home in order.blocks().iter().rev() {
            let mut effects = Effects::default();
            let mut next = function.last_inst(home);
            while let Some(inst) = next.filter(|&inst| function.opcode(inst) != Opcode::PHI) {
                next = function.previous_inst(inst);
                let mut block = home;
                if let Some(target) = self.only_user(function, inst, home)
                    && order.is_reachable(target)
                    && should_sink(function, &loops, inst, [home, target], &mut effects)
                {
                    self.move_to(function, inst, target);
                    context.record(SUNK, function, function.location(inst));
                    block = target;
                }
                function.inputs(inst).for_each(|input| self.note(input, block));
            }
        }
        Ok(())
    }
}
