//! Which layouts of a schedule can keep its interval in bundles.
//!
//! A value that holds its register for longer than a pass through the kernel must be copied aside. The schedule has no
//! cycle for that copy, which must also wait for the value to land. So a pass should last as long as any register is held.

use mir_core::Function;

use crate::Issue;
use crate::cost::{Candidate, Estimator};

impl Estimator<'_> {
    /// On a processor with bundles, leaves only the `candidates` that need no such copy, if there are any.
    pub(crate) fn fit_for_bundles(&self, function: &Function, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        if self.source.graph.model.kind != Issue::Vliw {
            return candidates;
        }
        let copies = self.holds(function).into_iter().max().unwrap_or(0).div_ceil(self.schedule.interval());
        let needs_no_copy = |candidate: &Candidate| candidate.layout.copies() >= copies;
        if candidates.iter().any(needs_no_copy) {
            candidates.retain(needs_no_copy);
        }
        candidates
    }
}
