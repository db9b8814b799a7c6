//! Compares a maintained analysis with a fresh one.

use mir_core::{Analysis, Context, Error, Function, VReg};

use crate::{LiveRange, Liveness, Segment};

impl Liveness {
    /// Checks that this is exactly what computing the analysis for `function` gives, but for the values' numbers.
    pub fn verify(&self, function: &Function, context: &mut Context<'_>) -> Result<(), Error> {
        let mut fresh = Self::default();
        fresh.compute(function, context);
        let stale = |what: String| Err(Error::internal(what).within("the live intervals are out of date"));
        if let Some(inst) = function.all_insts().find(|&inst| self.indexes.point(inst) != fresh.indexes.point(inst)) {
            return stale(format!("{inst} has another point"));
        }
        if self.clobbers != fresh.clobbers {
            return stale("the clobbers differ".into());
        }
        let compare = |name: &dyn Fn() -> String, own: LiveRange<'_>, right: LiveRange<'_>| {
            let resolve = |live: &Self, segment: &Segment| (segment.start..segment.end, live.values[segment.value]);
            let own = own.segments().iter().map(|segment| resolve(self, segment));
            let right = right.segments().iter().map(|segment| resolve(&fresh, segment));
            if own.clone().eq(right.clone()) {
                return Ok(());
            }
            stale(format!("{} is {:?} and should be {:?}", name(), Vec::from_iter(own), Vec::from_iter(right)))
        };
        for vreg in (0..function.vreg_count()).map(VReg::new) {
            compare(&|| vreg.to_string(), self.range(vreg), fresh.range(vreg))?;
            for lane in 0..fresh.intervals[vreg].lane_count {
                compare(&|| format!("{vreg}.sub{lane}"), self.lane(vreg, lane), fresh.lane(vreg, lane))?;
            }
        }
        let name = |unit| format!("{unit:?}");
        fresh.tracked_units().iter().try_for_each(|unit| compare(&|| name(unit), self.unit(unit), fresh.unit(unit)))
    }
}
