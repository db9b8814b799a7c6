//! The passes before the back end: those of the mid-level optimiser at `-O3`, and only forced inlining below that.

use mir_opt::{
    DeadCode, DeadStores, DeleteLoops, FindObjects, HoistInvariants, ImpliedConditions, InferFacts, Inline,
    MarkTailCalls, NumberValues, PromoteSlots, RotateLoops, Settle, Simplify, SimplifyFlow, SwitchTables, ThreadJumps,
    UnrollLoops, WidenCounters,
};
use mir_target::Target;

use crate::options::{Level, Options};
use crate::passes::Passes;

pub(crate) fn list(target: &Target, options: &Options) -> Passes {
    if options.level != Level::Full {
        return vec![Box::new(Inline::only_forced()), Box::new(Settle::new(clean_up()))];
    }
    [before_inlining(target), after_inlining(target), before_back_end(target)].into_iter().flatten().collect()
}

/// Makes a function small, so that little is kept in memory and the call graph has only the calls that can run.
fn before_inlining(_target: &Target) -> Passes {
    vec![
        Box::new(PromoteSlots::default()),
        Box::new(Simplify::default()),
        Box::new(DeadCode::default()),
        Box::new(SimplifyFlow::default()),
    ]
}

/// Runs once the callees are optimised. What it leaves is what this function's callers inline.
fn after_inlining(_target: &Target) -> Passes {
    vec![
        Box::new(Inline::default()),
        Box::new(PromoteSlots::default()),
        Box::new(Simplify::default()),
        Box::new(FindObjects::default()),
        Box::new(SimplifyFlow::default()),
        Box::new(NumberValues::default()),
        Box::new(ImpliedConditions::default()),
        Box::new(ThreadJumps::default()),
        Box::new(Simplify::default()),
        Box::new(DeadStores::default()),
        Box::new(DeadCode::default()),
        Box::new(SimplifyFlow::default()),
        Box::new(InferFacts),
    ]
}

/// Runs only on the functions that are still used when all inlining is done.
fn before_back_end(target: &Target) -> Passes {
    let address_type = target.legality.word();
    vec![
        Box::new(Settle::new(clean_up())),
        Box::new(RotateLoops::default()),
        Box::new(SimplifyFlow::default()),
        Box::new(DeleteLoops::default()),
        Box::new(UnrollLoops::default()),
        Box::new(HoistInvariants::default()),
        Box::new(NumberValues::default()),
        Box::new(ImpliedConditions::rewriting_exits()),
        Box::new(WidenCounters::new(address_type)),
        Box::new(ThreadJumps::default()),
        Box::new(Simplify::default()),
        Box::new(DeadCode::default()),
        Box::new(SwitchTables::new(address_type)),
        Box::new(SimplifyFlow::after_threading()),
        Box::new(MarkTailCalls::default()),
    ]
}

/// What removes the code that the answer to a late question makes dead.
fn clean_up() -> Passes {
    vec![
        Box::new(PromoteSlots::default()),
        Box::new(Simplify::default()),
        Box::new(SimplifyFlow::default()),
        Box::new(DeadCode::default()),
    ]
}
