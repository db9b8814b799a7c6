//! The passes of the mid-level optimiser, which run at `-O3`.

use mir_opt::DeadCode;
use mir_target::Target;

use crate::options::{Level, Options};
use crate::passes::Passes;

pub(crate) fn list(target: &Target, options: &Options) -> Passes {
    if options.level != Level::Full {
        return Vec::new();
    }
    [before_inlining(target), after_inlining(target), before_back_end(target)].into_iter().flatten().collect()
}

/// Makes a function small, so that little is kept in memory and the call graph has only the calls that can run.
fn before_inlining(_target: &Target) -> Passes {
    vec![Box::new(DeadCode::default())]
}

/// Runs once the callees are inlined. What it leaves is what this function's callers inline.
fn after_inlining(_target: &Target) -> Passes {
    vec![]
}

/// Runs only on the functions that are still used when all inlining is done.
fn before_back_end(_target: &Target) -> Passes {
    vec![]
}
