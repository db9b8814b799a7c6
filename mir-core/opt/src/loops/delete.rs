//! Deletes the innermost loops that end, have no effects, and compute nothing that is used after them.

use mir_core::{
    Block, BlockOrder, CallFlags, Condition, Context, Error, Function, IdMap, InstFlags, Loop, Loops, Opcode, Pass,
    Transform,
};

use super::counter::{Counter, ExitTest};
use super::{Ends, is_exiting, is_invariant};
use crate::budget::Budget;
use crate::flow::edges::{Branch, body, drop_stale_inputs, edit_cost, end_with, rename_predecessor, terminator};
use crate::generic_pass::generic_pass;
use crate::motion::is_removable_call;

const DELETED: Transform = Transform::new("delete-loops.delete", "loops without effects");

/// The only edge that leaves a loop.
#[derive(Clone, Copy)]
struct Exit {
    from: Block,
    to: Block,
}

/// The pass `delete-loops`. It leaves the header, without its back edge, for [`DeadCode`](crate::DeadCode).
#[derive(Default)]
pub struct DeleteLoops {
    /// The exit of each loop that can go.
    exit_for_loop: IdMap<Loop, Option<Exit>>,
}

/// Whether `test`, which each iteration makes, fails in the end.
fn ends(function: &Function, counter: Counter, test: ExitTest) -> bool {
    let Some(step) = function.int(counter.step).filter(|&step| step != 0) else { return false };
    // A counter that must not wrap would become poison, and a branch on that is undefined.
    function.flags(counter.sum).intersects(InstFlags::NO_SIGNED_WRAP | InstFlags::NO_UNSIGNED_WRAP)
        || match test.condition {
            // With an odd step, a counter takes every value.
            Condition::Ne | Condition::Slt | Condition::Ult | Condition::Sgt | Condition::Ugt => step % 2 != 0,
            _ => false,
        }
}

/// The exit of the loop, if it does nothing but run for a finite time.
fn exit_of_idle_loop(function: &Function, loops: &Loops, id: Loop) -> Option<Exit> {
    let Ends { latch, .. } = Ends::of(function, loops, id).filter(|_| loops.is_innermost(id))?;
    let is_idle = |&block: &Block| {
        matches!(function.opcode(terminator(function, block)), Opcode::JUMP | Opcode::G_BRANCH | Opcode::G_SWITCH)
            && body(function, block).all(|inst| !function.has_effects(inst) || is_removable_call(function, inst))
    };
    if !loops.blocks(id).iter().all(is_idle) {
        return None;
    }
    let header = loops.header(id);
    let mut exiting = loops.blocks(id).iter().copied().filter(|&block| is_exiting(function, loops, id, block));
    let from = exiting.next().filter(|&only| exiting.next().is_none() && (only == header || only == latch))?;
    let branch = Branch::ending(function, from)?;
    let to = if loops.contains(id, branch.then) { branch.otherwise } else { branch.then };
    let is_counted = function.phis(header).filter_map(|phi| Counter::of(function, phi, latch)).any(|counter| {
        let test = ExitTest::of(function, branch, branch.other(to), counter);
        test.is_some_and(|test| is_invariant(function, loops, id, test.bound) && ends(function, counter, test))
    });
    (is_counted || function.signature.flags.contains(CallFlags::TERMINATES)).then_some(Exit { from, to })
}

impl Pass for DeleteLoops {
    generic_pass!("delete-loops", [DELETED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() == 1 || !context.allows(DELETED) {
            return Ok(());
        }
        let loops = context.analysis::<Loops>(function);
        self.exit_for_loop.clear();
        for id in loops.all() {
            self.exit_for_loop.push(exit_of_idle_loop(function, &loops, id));
        }
        if self.exit_for_loop.values().iter().all(Option::is_none) {
            return Ok(());
        }
        for inst in function.all_insts() {
            for definition in function.inputs(inst).filter_map(|input| function.definition(input)) {
                let home = loops.innermost(function.block_of(definition));
                if let Some(id) = home.filter(|&id| !loops.contains(id, function.block_of(inst))) {
                    self.exit_for_loop[id] = None;
                }
            }
        }

        let mut budget = Budget::for_function(function);
        for (id, &exit) in self.exit_for_loop.iter() {
            let Some(Exit { from, to }) = exit.filter(|exit| budget.spend(edit_cost(function, exit.to))) else {
                continue;
            };
            let header = loops.header(id);
            context.record(DELETED, function, function.location(terminator(function, from)));
            end_with(function, from, None);
            end_with(function, header, Some(to));
            rename_predecessor(function, to, from, header);
            drop_stale_inputs(function, header);
        }
        drop(loops);
        function.remove_unreachable(&context.analysis::<BlockOrder>(function));
        Ok(())
    }
}
