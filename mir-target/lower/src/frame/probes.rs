//! The steps in which a prologue lowers the stack pointer, so that it cannot pass over a guard page.
//!
//! No touch of the stack may lie more than an interval below the lowest earlier one. That must hold across calls too,
//! so a target says how much a caller may have left untouched, and how much this function may leave.

use smallvec::SmallVec;

use super::FramePlan;

/// With stack probes, the stack never grows by more than this without being touched.
pub(crate) const PROBE_INTERVAL: u64 = 4096;

/// One step of a prologue. Distances are as in [`FramePlan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackStep {
    /// Move the stack pointer down.
    Lower {
        /// Its distance before the step.
        from: u64,
        /// Its distance after the step.
        to: u64,
    },
    /// Move it down in a loop, and touch the stack after each interval. This happens only at the function's entry.
    LowerInLoop {
        /// Its distance before the loop.
        from: u64,
        /// Its distance after the loop, whole intervals further.
        to: u64,
        /// How far one round moves it.
        interval: u64,
    },
    /// Touch the word at the stack pointer, which holds nothing yet.
    Touch,
}

impl FramePlan {
    /// The steps from the end of the saved registers to the end of the frame.
    ///
    /// Before them, the lowest touch may lie `untouched` bytes above the stack pointer. After them it lies at most
    /// `may_leave` bytes above it. A frame that grows later leaves none, as its growth takes whole intervals.
    pub fn descent(&self, mut untouched: u64, may_leave: u64) -> SmallVec<[StackStep; 6]> {
        let mut steps = SmallVec::new();
        let mut from = self.save_bytes;
        if let Some(interval) = self.probe_interval {
            if untouched != 0 && untouched + (self.bytes - from) > interval {
                let to = from + interval - untouched;
                steps.extend([StackStep::Lower { from, to }, StackStep::Touch]);
                (from, untouched) = (to, 0);
            }
            let intervals = (self.bytes - from) / interval;
            let to = from + intervals * interval;
            match intervals {
                0 => {}
                1 => steps.extend([StackStep::Lower { from, to }, StackStep::Touch]),
                _ => steps.push(StackStep::LowerInLoop { from, to, interval }),
            }
            from = to;
        }
        if from != self.bytes {
            steps.push(StackStep::Lower { from, to: self.bytes });
            let may_leave = if self.is_dynamic { 0 } else { may_leave };
            if self.probe_interval.is_some() && untouched + (self.bytes - from) > may_leave {
                steps.push(StackStep::Touch);
            }
        }
        steps
    }
}
