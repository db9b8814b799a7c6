//! Moves the test at the top of a loop to its bottom, and leaves a copy as a guard.
//!
//! ```text
//! while (c) body      =>      if (c) do body while (c)
//! ```
//!
//! An iteration then takes one branch, and the body is sure to run once the loop is entered, so loads can leave it.

use mir_core::{Block, Context, Error, Function, FunctionFlags, Loop, Loops, Pass, Transform};

use super::is_exiting;
use crate::budget::Budget;
use crate::flow::duplicate::{Duplicator, size_of_copy};
use crate::flow::edges::{Branch, edit_cost, terminator};
use crate::generic_pass::generic_pass;
use crate::preheader::{add_preheaders, preheader};

const ROTATED: Transform = Transform::new("rotate-loops.rotate", "loops whose test moved to the bottom");

/// The most instructions of a header that is copied, in ordinary functions and in those marked for size.
const MAX_SIZE: u32 = 16;
const MAX_SIZE_IF_SMALL: u32 = 2;

#[derive(Clone, Copy)]
struct Rotation {
    preheader: Block,
    header: Block,
    /// The block that heads the loop afterwards.
    body: Block,
    exit: Block,
}

/// The pass `rotate-loops`.
#[derive(Default)]
pub struct RotateLoops {
    rotations: Vec<Rotation>,
    duplicator: Duplicator,
}

/// The successors of the header inside and outside the loop, if the loop is worth rotating.
fn ways_from_header(function: &Function, loops: &Loops, id: Loop) -> Option<(Block, Block)> {
    let header = loops.header(id);
    let branch = Branch::ending(function, header).filter(|_| loops.is_reducible(id))?;
    let exit = [branch.then, branch.otherwise].into_iter().find(|&target| !loops.contains(id, target))?;
    let mut latches = function.predecessors(header).iter().filter(|&&from| loops.contains(id, from));
    let is_rotated = latches.all(|&latch| is_exiting(function, loops, id, latch));
    let is_small = function.attributes.flags.contains(FunctionFlags::OPTIMISE_SIZE);
    let limit = if is_small { MAX_SIZE_IF_SMALL } else { MAX_SIZE };
    (!is_rotated && size_of_copy(function, header, limit).is_some()).then_some((branch.other(exit), exit))
}

impl RotateLoops {
    fn rotate(&mut self, function: &mut Function, Rotation { preheader, header, body, .. }: Rotation) {
        let guard = function.add_block();
        self.duplicator.forget_names();
        self.duplicator.enter(function, preheader, header, guard);
        self.duplicator.copy_body(function, header, guard);
        self.duplicator.copy_terminator(function, header, guard, |_| None);
        self.duplicator.redirect(function, preheader, header, guard);
        function.block_mut(body).loop_hints = std::mem::take(&mut function.block_mut(header).loop_hints);
    }
}

impl Pass for RotateLoops {
    generic_pass!("rotate-loops", [ROTATED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() == 1 || !context.allows(ROTATED) {
            return Ok(());
        }
        let loops = context.analysis::<Loops>(function);
        if loops.all().all(|id| ways_from_header(function, &loops, id).is_none()) {
            return Ok(());
        }
        drop(loops);
        add_preheaders(function, context);
        let loops = context.analysis::<Loops>(function);
        self.rotations.clear();
        self.rotations.extend(loops.all().filter_map(|id| {
            let (body, exit) = ways_from_header(function, &loops, id)?;
            let preheader = preheader(function, &loops, id).filter(|_| function.predecessors(body).len() == 1)?;
            Some(Rotation { preheader, header: loops.header(id), body, exit })
        }));
        drop(loops);

        let mut budget = Budget::for_function(function);
        self.duplicator.begin(function);
        for place in 0..self.rotations.len() {
            let rotation = self.rotations[place];
            let steps = edit_cost(function, rotation.header) + edit_cost(function, rotation.exit);
            if budget.spend(steps) && self.duplicator.affords(function, &[rotation.header]) {
                self.rotate(function, rotation);
                context.record(ROTATED, function, function.location(terminator(function, rotation.header)));
            }
        }
        self.duplicator.finish(function, context);
        Ok(())
    }
}
