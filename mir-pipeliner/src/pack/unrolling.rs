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
        let copies = self.longest_hold(function).div_ceil(self.schedule.interval());
        let needs_no_copy = |candidate: &Candidate| candidate.layout.copies() >= copies;
        if candidates.iter().any(needs_no_copy) {
            candidates.retain(needs_no_copy);
        }
        candidates
    }

    /// The most cycles for which one iteration holds a register. A chain of tied operations holds one from end to end.
    fn longest_hold(&self, function: &Function) -> u32 {
        let (nodes, graph, times) = (&self.source.nodes, &self.source.graph, self.schedule.times());
        let mut chain_starts = times.to_vec();
        for (place, node) in nodes.iter().enumerate() {
            let tied = function.reg_operands(node.inst).filter(|(_, operand)| operand.tied_to().is_some());
            for producer in tied.filter_map(|(_, operand)| function.definition(operand.reg.vreg()?)) {
                if let Some(earlier) = nodes[..place].iter().position(|earlier| earlier.inst == producer) {
                    chain_starts[place] = chain_starts[place].min(chain_starts[earlier]);
                }
            }
        }
        let values = graph.values.iter().zip(self.schedule.lifetimes(graph));
        values
            .map(|(value, lifetime)| times[value.producer] + lifetime - chain_starts[value.producer])
            .max()
            .unwrap_or(0)
    }
}
