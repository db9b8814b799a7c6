//! Keeps debug values pointing at their values while copies vanish and registers are renamed. No decision reads them.

use mir_core::{Block, DebugSource, Function, IdMap, Inst, LaneMask, Reg, SubReg, VReg};
use mir_liveness::{Definition, Liveness};

use crate::work::{Move, Work};

#[derive(Default)]
pub(crate) struct DebugValues {
    is_needed: bool,
    /// Where the result of an erased copy is made instead.
    source_for_copy: IdMap<Inst, Option<DebugSource>>,
    /// The part of another register that a register has become.
    place_for_vreg: IdMap<VReg, Option<(VReg, SubReg)>>,
    chain: Vec<Inst>,
}

fn part_of(source: DebugSource, part: SubReg) -> DebugSource {
    match source {
        DebugSource::Def { inst, operand, sub } => DebugSource::Def { inst, operand, sub: sub.compose(part) },
        DebugSource::BlockEntry { block, reg, sub } => DebugSource::BlockEntry { block, reg, sub: sub.compose(part) },
        other => other,
    }
}

impl DebugValues {
    pub(crate) fn reset(&mut self, function: &Function) {
        self.is_needed = !function.debug_values().is_empty();
        self.source_for_copy.clear();
        self.place_for_vreg.reset(if self.is_needed { function.vreg_count() } else { 0 }, None);
    }

    #[inline]
    pub(crate) fn note_renaming(&mut self, lost: VReg, kept: VReg, sub: SubReg) {
        if self.is_needed {
            self.place_for_vreg[lost] = Some((kept, sub));
        }
    }

    fn forward(&mut self, copy: Inst, source: DebugSource) {
        if self.is_needed {
            self.source_for_copy.grow(copy.index() + 1, None);
            self.source_for_copy[copy] = Some(source);
        }
    }

    pub(crate) fn forward_to_definition(&mut self, copy: Inst, inst: Inst, operand: usize) {
        self.forward(copy, DebugSource::Def { inst, operand: operand as u32, sub: SubReg::WHOLE });
    }

    pub(crate) fn forward_to_entry(&mut self, copy: Inst, block: Block, vreg: VReg) {
        self.forward(copy, DebugSource::BlockEntry { block, reg: vreg.into(), sub: SubReg::WHOLE });
    }

    /// Follows `source` through erased copies, and shortens the way for the next.
    fn resolve(&mut self, source: DebugSource) -> DebugSource {
        let step = |this: &Self, source| match source {
            DebugSource::Def { inst, sub, .. } => Some((inst, part_of((*this.source_for_copy.get(inst)?)?, sub))),
            _ => None,
        };
        let mut last = source;
        while let Some((copy, next)) = step(self, last) {
            // Copies in unreachable code can form a ring.
            if self.chain.len() > self.source_for_copy.len() {
                self.chain.drain(..).for_each(|copy| self.source_for_copy[copy] = None);
                return DebugSource::Lost;
            }
            self.chain.push(copy);
            last = next;
        }
        while let Some(copy) = self.chain.pop() {
            if let Some((_, shorter)) = self.source_for_copy[copy].and_then(|next| step(self, next)) {
                self.source_for_copy[copy] = Some(shorter);
            }
        }
        last
    }

    pub(crate) fn finish(&mut self, function: &mut Function, live: &Liveness) {
        for place in 0..function.debug_values().len() {
            let source = match self.resolve(function.debug_values()[place].source) {
                DebugSource::Def { inst, .. } if !function.is_placed(inst) => DebugSource::Lost,
                DebugSource::BlockEntry { block, reg: Reg::Virtual(mut vreg), mut sub } => {
                    while let Some((kept, part)) = self.place_for_vreg[vreg] {
                        (vreg, sub) = (kept, part.compose(sub));
                    }
                    let (all, start) = (
                        function.isa().registers().class(function.class(vreg)).lanes(),
                        live.indexes().block_start(block),
                    );
                    let is_live = sub.lanes(all).iter().all(|lane| live.lane(vreg, lane).at(start).is_some());
                    if is_live { DebugSource::BlockEntry { block, reg: vreg.into(), sub } } else { DebugSource::Lost }
                }
                other => other,
            };
            function.debug_values_mut()[place].source = source;
        }
    }
}

impl Work<'_, '_> {
    /// Before `copy` is erased, notes where its value is made.
    #[inline]
    pub(crate) fn forward_debug_values(&mut self, copy: Move) {
        if self.state.debug.is_needed {
            let source = self.source_of(copy).unwrap_or(DebugSource::Lost);
            self.state.debug.forward(copy.inst, source);
        }
    }

    fn source_of(&mut self, copy: Move) -> Option<DebugSource> {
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
