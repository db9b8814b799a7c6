//! The analysis: its queries, and the sweep that computes it.
//!
//! One sweep over the code links each virtual register's occurrences into a chain, and builds the ranges of physical
//! units on the way. Each register's range is then built from its chain alone (see `build`), so there is no data-flow
//! iteration and no set of registers for each block.

use mir_core::{
    Analysis, ClobberSet, Context, Function, IdMap, Inst, LaneMask, Opcode, Operand, Reg, RegFlags, RegOperand, Scope,
    Unit, UnitSet, VReg,
};

use crate::build::{Builder, ReadOrWrite};
use crate::indexes::Translation;
use crate::range::{Pool, PoolSlice};
use crate::units::Units;
use crate::{Definition, LiveRange, Segment, SlotIndex, SlotIndexes, ValueNumber};

/// The live intervals of a selected function without phis.
///
/// An input is live up to its instruction's register point, or to the early point if that instruction clobbers the
/// same register early. A result starts at the register or early point, and ends at the dead point if nothing reads
/// it. An undefined input is not read, so a register's range may be empty.
///
/// In the range of a whole tuple, a write to a part reads the old value, unless it is marked undefined, and makes a
/// new one. Each lane has its own range too, which such a write to other lanes leaves alone.
#[derive(Clone, Default)]
pub struct Liveness {
    pub(crate) indexes: SlotIndexes,
    pub(crate) values: IdMap<ValueNumber, Definition>,
    pub(crate) pool: Pool,
    pub(crate) intervals: IdMap<VReg, Interval>,
    pub(crate) lanes: Vec<PoolSlice>,
    pub(crate) units: Units,
    pub(crate) clobbers: Vec<Clobber>,
    /// Whether an instruction was placed or removed since the last even numbering.
    pub(crate) is_edited: bool,
    pub(crate) translation: Translation,
    pub(crate) builder: Builder,
    pub(crate) occurrences: Vec<Occurrence>,
    accesses: Vec<ReadOrWrite>,
    pub(crate) chains: IdMap<VReg, Chain>,
}

/// A clobber operand, such as a call has. It hits a segment that starts before its point and ends after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clobber {
    /// The register point of its instruction.
    pub point: SlotIndex,
    /// What it overwrites.
    pub set: ClobberSet,
}

/// The live interval of a virtual register: the range of the whole, and for a tuple one for each lane.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interval {
    pub(crate) whole: PoolSlice,
    /// The index of its first lane in [`Liveness::lanes`].
    first_lane: u32,
    /// 0 unless it is a tuple.
    pub(crate) lane_count: u32,
}

/// What one instruction does to one register, as an entry of that register's chain.
#[derive(Clone, Copy)]
pub(crate) struct Occurrence {
    access: ReadOrWrite,
    next: u32,
    read_lanes: LaneMask,
    written_lanes: LaneMask,
}

/// The first and last of a register's occurrences.
#[derive(Clone, Copy)]
pub(crate) struct Chain {
    first: u32,
    last: u32,
}

const END: u32 = u32::MAX;

impl Chain {
    pub(crate) const EMPTY: Self = Self { first: END, last: END };

    /// Adds `operand` of `inst`, whose base point is `base`. Instructions must come in layout order.
    #[inline(always)]
    pub(crate) fn add(&mut self, occurrences: &mut Vec<Occurrence>, inst: Inst, base: SlotIndex, operand: RegOperand) {
        let lanes = operand.sub.lanes(!LaneMask::NONE);
        let mut occurrence = Occurrence {
            access: ReadOrWrite {
                inst,
                point: if operand.flags.contains(RegFlags::EARLY_CLOBBER) { base.early() } else { base.register() },
                reads: operand.reads(),
                writes: operand.is_def(),
            },
            next: END,
            read_lanes: if operand.is_use() && operand.reads() { lanes } else { LaneMask::NONE },
            written_lanes: if operand.is_def() { lanes } else { LaneMask::NONE },
        };
        if !occurrence.access.reads && !occurrence.access.writes {
            return;
        }
        let index = occurrences.len() as u32;
        match occurrences.get_mut(self.last as usize) {
            // Several operands of one instruction make one entry.
            Some(last) if last.access.inst == inst => {
                occurrence.access.point = occurrence.access.point.min(last.access.point);
                occurrence.access.reads |= last.access.reads;
                occurrence.access.writes |= last.access.writes;
                occurrence.read_lanes |= last.read_lanes;
                occurrence.written_lanes |= last.written_lanes;
                *last = occurrence;
                return;
            }
            Some(last) => last.next = index,
            None => self.first = index,
        }
        self.last = index;
        occurrences.push(occurrence);
    }

    #[inline]
    fn occurrences(self, occurrences: &[Occurrence]) -> impl Iterator<Item = &Occurrence> {
        std::iter::successors(occurrences.get(self.first as usize), |occurrence| {
            occurrences.get(occurrence.next as usize)
        })
    }
}

impl Liveness {
    /// The numbering of instructions and blocks.
    #[inline]
    pub fn indexes(&self) -> &SlotIndexes {
        &self.indexes
    }

    /// Where `vreg` is live.
    #[inline]
    pub fn range(&self, vreg: VReg) -> LiveRange<'_> {
        self.intervals.get(vreg).map_or(LiveRange { segments: &[] }, |interval| self.pool.get(interval.whole))
    }

    /// Where one lane of `vreg` is live. A register that is not a tuple has lane 0 only.
    ///
    /// A lane that is read though never written is live from the partial write that left it undefined.
    #[inline(always)]
    pub fn lane(&self, vreg: VReg, lane: u32) -> LiveRange<'_> {
        match self.intervals.get(vreg) {
            Some(interval) if lane < interval.lane_count => {
                self.pool.get(self.lanes[(interval.first_lane + lane) as usize])
            }
            _ => self.range(vreg),
        }
    }

    /// Where the code names `unit` as holding a value. Calls' clobbers are apart, in [`Self::clobbers`].
    #[inline]
    pub fn unit(&self, unit: Unit) -> LiveRange<'_> {
        LiveRange { segments: &self.units.segments_for_unit[unit] }
    }

    /// The units that have ranges: those that are in a class and not reserved.
    #[inline]
    pub fn tracked_units(&self) -> UnitSet {
        self.units.tracked
    }

    /// All clobber operands, ascending.
    #[inline]
    pub fn clobbers(&self) -> &[Clobber] {
        &self.clobbers
    }

    /// Where `value` is made.
    #[inline]
    pub fn definition(&self, value: ValueNumber) -> Definition {
        self.values[value]
    }

    /// One more than the greatest index of a value.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Computes the range of `vreg`, and those of its lanes, from its occurrences.
    pub(crate) fn build_interval(&mut self, function: &Function, vreg: VReg, chain: Chain) {
        self.accesses.clear();
        self.accesses.extend(chain.occurrences(&self.occurrences).map(|occurrence| occurrence.access));
        let interval = &mut self.intervals[vreg];
        match self.accesses[..] {
            // Most registers are written once, and read in the same block.
            [def @ ReadOrWrite { reads: false, .. }, ref uses @ .., last]
                if !last.writes
                    && self.indexes.rank_at(def.point) == self.indexes.rank_at(last.point)
                    && uses.iter().all(|access| !access.writes) =>
            {
                let value = self.values.push(Definition { point: def.point, inst: Some(def.inst) });
                interval.whole = self.pool.single(Segment { start: def.point, end: last.point, value });
            }
            _ => {
                self.builder.build(&self.accesses, &self.indexes, &mut self.values);
                self.pool.set(&mut interval.whole, &self.builder.segments);
            }
        }
        let lane_count = function.isa().registers().class(function.class(vreg)).lane_count();
        if lane_count > 1 {
            self.build_lanes(function, vreg, chain, lane_count);
        }
    }

    #[cold]
    fn build_lanes(&mut self, function: &Function, vreg: VReg, chain: Chain, lane_count: u32) {
        let interval = &mut self.intervals[vreg];
        if interval.lane_count != lane_count {
            (interval.first_lane, interval.lane_count) = (self.lanes.len() as u32, lane_count);
            self.lanes.resize(self.lanes.len() + lane_count as usize, PoolSlice::default());
        }
        let own_defs = |inst| function.reg_operands(inst).filter(|(_, def)| def.is_def() && def.reg == vreg.into());
        for lane in 0..lane_count {
            let has_lane = |lanes: LaneMask| lanes.contains(lane);
            self.accesses.clear();
            self.accesses.extend(chain.occurrences(&self.occurrences).filter_map(|occurrence| {
                let (inst, reads, written) =
                    (occurrence.access.inst, has_lane(occurrence.read_lanes), occurrence.written_lanes);
                // A write that is marked undefined ends the old value in the other lanes too.
                let writes =
                    has_lane(written) || occurrence.access.writes && own_defs(inst).all(|(_, def)| !def.reads());
                let point =
                    if has_lane(written) { occurrence.access.point } else { occurrence.access.point.register() };
                (reads || writes).then_some(ReadOrWrite { inst, point, reads, writes })
            }));
            self.builder.build(&self.accesses, &self.indexes, &mut self.values);
            // A write to other lanes occupies this one only if it is read.
            self.builder.segments.retain(|segment| {
                let inst = self.values[segment.value].inst.filter(|_| segment.end == segment.start.dead());
                inst.is_none_or(|inst| own_defs(inst).any(|(_, def)| has_lane(def.sub.lanes(!LaneMask::NONE))))
            });
            self.pool.set(&mut self.lanes[(interval.first_lane + lane) as usize], &self.builder.segments);
        }
    }
}

impl Analysis for Liveness {
    const SCOPE: Scope = Scope::Code;

    fn compute(&mut self, function: &Function, _: &mut Context<'_>) {
        self.indexes.number(function);
        self.builder.start_function(function, &self.indexes);
        self.units.start_function(function);
        self.is_edited = false;
        self.values.clear();
        self.pool.clear();
        self.lanes.clear();
        self.clobbers.clear();
        self.occurrences.clear();
        self.intervals.reset(function.vreg_count(), Interval::default());
        self.chains.reset(function.vreg_count(), Chain::EMPTY);
        let registers = function.isa().registers();
        for &block in function.layout() {
            self.units.start_block(function, block, self.indexes.block_start(block), &mut self.values);
            for inst in function.insts(block) {
                assert!(function.opcode(inst) != Opcode::PHI, "live intervals need a function without phis");
                let (base, mut names_units) = (self.indexes.point(inst), false);
                for operand in function.operands(inst) {
                    match *operand {
                        Operand::Reg(operand) => match operand.reg {
                            Reg::Virtual(vreg) => self.chains[vreg].add(&mut self.occurrences, inst, base, operand),
                            Reg::Physical(reg) => names_units |= registers.unit_set(reg).intersects(self.units.tracked),
                        },
                        Operand::Clobbers(set) => self.clobbers.push(Clobber { point: base.register(), set }),
                        _ => {}
                    }
                }
                if names_units {
                    self.units.visit(function, inst, base, &mut self.values);
                }
            }
            self.units.end_block(function, block, self.indexes.block_end(block), &mut self.values);
        }
        for vreg in self.chains.keys() {
            if self.chains[vreg].first != END {
                self.build_interval(function, vreg, self.chains[vreg]);
            }
        }
    }
}
