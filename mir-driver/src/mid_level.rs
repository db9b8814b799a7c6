//! The passes before the back end: those of the mid-level optimiser at `-O3`, and only forced inlining below that.

use mir_core::Pass;
use mir_opt::{
    DeadCode, DeadStores, DeleteLoops, FindObjects, HoistInvariants, ImpliedConditions, InferFacts, Inline,
    MarkTailCalls, NumberValues, OrderBlocks, PromoteSlots, RotateLoops, Settle, Simplify, SimplifyFlow, SwitchTables,
    ThreadJumps, UnrollLoops, WidenCounters,
};
use mir_target::Target;

use crate::further_runs::{if_changed, noting_start, with_loops};
use crate::options::{Level, Options};
use crate::passes::Passes;

pub(crate) fn list(target: &Target, options: &Options) -> Passes {
    if options.level != Level::Full {
        return vec![knowing_features(Inline::only_forced(), target), Box::new(Settle::with_clean_up())];
    }
    [before_inlining(), after_inlining(target), on_loops(target), before_back_end(target)]
        .into_iter()
        .flatten()
        .collect()
}

fn knowing_features(inline: Inline, target: &Target) -> Box<dyn Pass> {
    let catalogue = target.catalogue;
    Box::new(inline.with_features(move |cpu, switches| Some(catalogue?.resolve(cpu, switches).ok()?.features())))
}

/// Makes a function small, so that little is kept in memory and the call graph has only the calls that can run.
fn before_inlining() -> Passes {
    vec![
        Box::new(OrderBlocks::default()),
        Box::new(PromoteSlots::default()),
        Box::new(Simplify::default()),
        Box::new(SimplifyFlow::default()),
    ]
}

/// Runs once the callees are optimised. What it leaves is what this function's callers inline.
fn after_inlining(target: &Target) -> Passes {
    vec![
        noting_start(knowing_features(Inline::default(), target)),
        Box::new(PromoteSlots::default()),
        if_changed(Simplify::default()),
        Box::new(FindObjects::default()),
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

/// Runs only on the functions that are still used when all inlining is done, as does all that follows.
fn on_loops(target: &Target) -> Passes {
    vec![
        Box::new(Settle::with_clean_up()),
        Box::new(RotateLoops::default()),
        with_loops(SimplifyFlow::default()),
        Box::new(DeleteLoops::default()),
        Box::new(UnrollLoops::with_clean_up()),
        Box::new(HoistInvariants::default()),
        with_loops(ImpliedConditions::rewriting_exits()),
        Box::new(WidenCounters::new(target.legality.word())),
        with_loops(Simplify::default()),
    ]
}

fn before_back_end(target: &Target) -> Passes {
    vec![
        Box::new(SwitchTables::new(target.legality.word())),
        Box::new(SimplifyFlow::after_threading()),
        Box::new(MarkTailCalls::default()),
    ]
}
