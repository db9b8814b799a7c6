//! Keeps debug values pointing at their values while copies vanish and registers are renamed. No decision reads them.
//!
//! A debug value names the instruction that makes its value. When that is a copy that is erased, a note says where the
//! copy's source was made. Notes may lead to other erased copies, and are followed to their end once, after the pass.

use mir_core::{Block, DebugSource, Function, IdMap, Inst, Reg, SubReg, VReg};
use mir_liveness::Liveness;

#[derive(Default)]
pub(crate) struct DebugValues {
    /// Those of the function's debug values, then those of erased copies. Empty if it has no debug values.
    sources: Vec<DebugSource>,
    /// The source that says where the result of an erased copy is made instead.
    source_for_copy: IdMap<Inst, Option<u32>>,
    /// The sources that name a register on entry to a block.
    entries_for_vreg: IdMap<VReg, Vec<u32>>,
    /// The sources on the way that `resolve` is following.
    chain: Vec<u32>,
}

/// The part `part` of the value that `source` names.
fn part_of(source: DebugSource, part: SubReg) -> DebugSource {
    match source {
        DebugSource::Def { inst, operand, sub } => DebugSource::Def { inst, operand, sub: sub.compose(part) },
        DebugSource::BlockEntry { block, reg, sub } => DebugSource::BlockEntry { block, reg, sub: sub.compose(part) },
        other => other,
    }
}

impl DebugValues {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    pub(crate) fn reset(&mut self, function: &Function, live: &Liveness) {
        self.sources.clear();
        self.source_for_copy.clear();
        self.entries_for_vreg.clear();
        function.debug_values().iter().for_each(|value| self.add(value.source));
        self.entries_for_vreg.keys().for_each(|vreg| self.note_range(function, live, vreg));
    }

    fn add(&mut self, source: DebugSource) {
        if let DebugSource::BlockEntry { reg: Reg::Virtual(vreg), .. } = source {
            self.entries_for_vreg.grow(vreg.index() + 1, Vec::new());
            self.entries_for_vreg[vreg].push(self.sources.len() as u32);
        }
        self.sources.push(source);
    }

    /// Notes that `lost` has become the part `part` of `kept`.
    #[inline]
    pub(crate) fn note_renaming(&mut self, lost: VReg, kept: Reg, part: SubReg) {
        if self.entries_for_vreg.get(lost).is_none_or(Vec::is_empty) {
            return;
        }
        let entries = std::mem::take(&mut self.entries_for_vreg[lost]);
        for &entry in &entries {
            if let DebugSource::BlockEntry { reg, sub, .. } = &mut self.sources[entry as usize] {
                (*reg, *sub) = (kept, part.compose(*sub));
            }
        }
        if let Reg::Virtual(kept) = kept {
            self.entries_for_vreg.grow(kept.index() + 1, Vec::new());
            self.entries_for_vreg[kept].extend(entries);
        }
    }

    /// Drops what `vreg` no longer holds now that its range has shrunk: a later join could put another value there.
    #[inline]
    pub(crate) fn note_range(&mut self, function: &Function, live: &Liveness, vreg: VReg) {
        let Some(entries) = self.entries_for_vreg.values_mut().get_mut(vreg.index()) else { return };
        entries.retain(|&entry| {
            let source = &mut self.sources[entry as usize];
            let DebugSource::BlockEntry { block, sub, .. } = *source else { return false };
            let lanes = sub.lanes(function.isa().registers().class(function.class(vreg)).lanes());
            let is_live =
                lanes.iter().all(|lane| live.lane(vreg, lane).at(live.indexes().block_start(block)).is_some());
            *source = if is_live { *source } else { DebugSource::Lost };
            is_live
        });
    }

    /// Notes that the result of `copy` is to be found at `source`.
    pub(crate) fn forward(&mut self, copy: Inst, source: DebugSource) {
        if !self.sources.is_empty() {
            self.source_for_copy.grow(copy.index() + 1, None);
            self.source_for_copy[copy] = Some(self.sources.len() as u32);
            self.add(source);
        }
    }

    pub(crate) fn forward_to_definition(&mut self, copy: Inst, inst: Inst, operand: usize) {
        self.forward(copy, DebugSource::Def { inst, operand: operand as u32, sub: SubReg::WHOLE });
    }

    pub(crate) fn forward_to_entry(&mut self, copy: Inst, block: Block, vreg: VReg) {
        self.forward(copy, DebugSource::BlockEntry { block, reg: vreg.into(), sub: SubReg::WHOLE });
    }

    /// Follows a source through erased copies, and shortens the way for the others.
    fn resolve(&mut self, first: u32) -> DebugSource {
        let mut place = first;
        while let DebugSource::Def { inst, .. } = self.sources[place as usize]
            && let Some(&Some(next)) = self.source_for_copy.get(inst)
        {
            // Copies in unreachable code can form a ring.
            if self.chain.len() > self.sources.len() {
                self.sources[place as usize] = DebugSource::Lost;
                break;
            }
            self.chain.push(std::mem::replace(&mut place, next));
        }
        // Back along the way, each takes its own part of what the next has resolved to.
        let mut source = self.sources[place as usize];
        while let Some(place) = self.chain.pop() {
            if let DebugSource::Def { sub, .. } = self.sources[place as usize] {
                source = part_of(source, sub);
                self.sources[place as usize] = source;
            }
        }
        source
    }

    /// Writes the final sources to the function.
    pub(crate) fn finish(&mut self, function: &mut Function) {
        for place in 0..function.debug_values().len() {
            function.debug_values_mut()[place].source = match self.resolve(place as u32) {
                DebugSource::Def { inst, .. } if !function.is_placed(inst) => DebugSource::Lost,
                source => source,
            };
        }
    }
}
