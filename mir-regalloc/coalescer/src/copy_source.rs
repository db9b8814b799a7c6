//! Tells the [debug values](crate::debug) where the value of an erased copy is made.

use mir_core::{DebugSource, LaneMask};
use mir_liveness::Definition;

use crate::work::{CopyInst, Work};

impl Work<'_, '_> {
    /// Before `copy` is erased, notes where its value is made.
    #[inline]
    pub(crate) fn forward_debug_values(&mut self, copy: CopyInst) {
        if !self.state.debug.is_empty() {
            let source = self.source_of(copy).unwrap_or(DebugSource::Lost);
            self.state.debug.forward(copy.inst, source);
        }
    }

    /// Where the value that `copy` reads is made, if all its lanes are made in one place.
    fn source_of(&mut self, copy: CopyInst) -> Option<DebugSource> {
        let (from, point) = (copy.from.reg.vreg().filter(|_| copy.from.reads())?, self.point(copy.inst));
        let (lanes, ranges) = (copy.from.sub.lanes(LaneMask::first(self.lane_count(from))), &mut self.state.ranges);
        let mut definitions =
            lanes.iter().map(|lane| ranges.at(from, lane, point).map(|read| ranges.definition(read.value)));
        let first = definitions.next()?;
        let Definition { point, inst } = first.filter(|_| definitions.all(|other| other == first))?;
        let Some(inst) = inst else {
            let block = self.state.ranges.live.indexes().block_at(point);
            return Some(DebugSource::BlockEntry { block, reg: from.into(), sub: copy.from.sub });
        };
        let mut defs = self.function.reg_operands(inst).filter(|(_, def)| def.is_def());
        defs.find_map(|(index, def)| {
            let is_meant = def.reg == from.into();
            Some(DebugSource::Def {
                inst,
                operand: index as u32,
                sub: copy.from.sub.within(def.sub).filter(|_| is_meant)?,
            })
        })
    }
}
