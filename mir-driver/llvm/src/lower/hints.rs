//! What metadata says about branches and loops.

use mir_core::{Line, LoopHints};
use smallvec::SmallVec;

/// What the metadata of a branch or a select says of its ways.
#[derive(Clone, Copy, Default)]
pub(crate) struct Odds<'a> {
    /// There if it has a profile; empty if that holds no weights.
    pub(crate) weights: Option<&'a [u32]>,
    pub(crate) is_unpredictable: bool,
}

impl Odds<'_> {
    /// The probabilities of `count` ways, none of them zero, if there are as many weights.
    pub(super) fn probabilities(&self, count: usize) -> Option<SmallVec<[f32; 4]>> {
        const LEAST_WEIGHT: f32 = 0.01;
        let weights = self.weights.filter(|weights| weights.len() == count)?;
        let weights = weights.iter().map(|&weight| (weight as f32).max(LEAST_WEIGHT));
        let total: f64 = weights.clone().map(f64::from).sum();
        Some(weights.map(|weight| weight / total as f32).collect())
    }
}

/// Those hints about its loop that the metadata of a branch states.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct StatedLoopHints {
    pub(crate) no_pipelining: Option<bool>,
    /// 0 asks for none in particular.
    pub(crate) initiation_interval: Option<u32>,
    pub(crate) line: Option<Line>,
}

impl StatedLoopHints {
    pub(super) fn add_to(self, hints: &mut LoopHints) {
        hints.no_pipelining = self.no_pipelining.unwrap_or(hints.no_pipelining);
        hints.initiation_interval =
            self.initiation_interval.or(hints.initiation_interval).filter(|&cycles| cycles != 0);
        hints.line = hints.line.or(self.line);
    }
}
