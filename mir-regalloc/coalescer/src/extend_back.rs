//! Removes a copy that only gives a register back the value that it had, by extending that value's range.
//!
//! ```text
//! a = COPY b            a = COPY b
//! use b                 use b
//! ..             =>     ..               nothing writes b here, so it can simply stay live
//! b = COPY a
//! ```
//!
//! This helps where `a` and `b` interfere elsewhere. It does not work on tuples.

use mir_core::{Transform, VReg};
use mir_liveness::Segment;

use crate::join::Lane;
use crate::work::{CopyInst, Staleness, Work};

pub(crate) const EXTEND_BACK: Transform = Transform::new("coalesce.extend-back", "copies removed by extending a range");

impl Work<'_, '_> {
    /// Removes `b = COPY a` if the last value of `b` is the same, and ends in the block of the copy.
    pub(crate) fn extend_back(&mut self, copy: CopyInst, b: VReg, a: VReg) -> bool {
        let (point, ranges) = (self.point(copy.inst), &mut self.state.ranges);
        let start = ranges.live.indexes().block_start(self.function.block_of(copy.inst));
        let Some(old) = ranges.before(b, point.register()).filter(|old| old.end > start) else { return false };
        let Some(new) = ranges.at(b, 0, point.register()) else { return false };
        if !self.context.allows(EXTEND_BACK) || !self.is_copy_of(Lane::only(b), new.value, Lane::only(b), old.value) {
            return false;
        }
        self.record(EXTEND_BACK, copy.inst);
        self.forward_debug_values(copy);
        self.erase(copy.inst);
        self.state.ranges.merge_values(new.value, old.value);
        self.state.ranges.insert(b, Segment { end: new.start, ..old });
        self.mark(a, Staleness::TooLong);
        self.mark(b, Staleness::TooLong);
        true
    }
}
