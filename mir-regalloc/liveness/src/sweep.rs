//! Computes the analysis.
//!
//! One sweep over the code numbers the instructions, lists the mentions of each virtual register, and builds the ranges
//! of physical units. It also finds the range of a register that is written once and read only in the same *chain*,
//! as most are. A chain is a run of the layout in which each block is the only predecessor of the next, so such a range
//! is one segment. Any other is then built from the register's mentions alone (see `build`), so there is no data-flow
//! iteration and no set of registers for each block.

use mir_core::{Analysis, Context, Function, Inst, LaneMask, Opcode, Operand, Reg, RegFlags, RegOperand, Scope, VReg};
use smallvec::SmallVec;

use crate::build::ReadOrWrite;
use crate::liveness::Interval;
use crate::range::PoolSlice;
use crate::{Clobber, Definition, Liveness, Mention, Segment, SlotIndex};

/// The range of a register, as long as the sweep has seen only one plain definition and later reads in its chain.
#[derive(Clone, Copy, Default)]
pub(crate) struct SimpleRange {
    /// None if the register has no mention yet, or has turned out not to be so simple.
    definition: Option<Inst>,
    start: SlotIndex,
    end: SlotIndex,
}

/// What one instruction does to a tuple.
struct LaneAccess {
    whole: ReadOrWrite,
    read: LaneMask,
    written: LaneMask,
    /// Whether it ends the old value in the other lanes too, as a write that is marked undefined does.
    ends_all_lanes: bool,
}

impl Analysis for Liveness {
    const SCOPE: Scope = Scope::Code;

    fn compute(&mut self, function: &Function, _: &mut Context<'_>) {
        self.indexes.begin(function);
        self.mentions.reset(function);
        self.units.start_function(function);
        self.values.clear();
        self.pool.clear();
        self.lanes.clear();
        self.clobbers.clear();
        self.intervals.reset(function.vreg_count(), Interval::default());
        self.simple_ranges.reset(function.vreg_count(), SimpleRange::default());
        let (mut previous, mut chain_start) = (None, SlotIndex::default());
        for &block in function.layout() {
            let block_start = self.indexes.push_block(block);
            if function.predecessors(block) != previous.replace(block).as_slice() {
                chain_start = block_start;
            }
            self.units.start_block(function, block, block_start, &mut self.values);
            let opens_with_phi = function.first_inst(block).is_some_and(|first| function.opcode(first) == Opcode::PHI);
            assert!(!opens_with_phi, "live intervals need a function without phis");
            for inst in function.insts(block) {
                let base = self.indexes.push_inst(inst);
                self.visit(function, inst, base, chain_start);
            }
            self.units.end_block(function, block, self.indexes.next_point(), &mut self.values);
        }
        self.indexes.finish();

        self.builder.start_function(function, &self.indexes);
        let registers = function.isa().registers();
        for vreg in self.simple_ranges.keys() {
            let SimpleRange { definition, start, end } = self.simple_ranges[vreg];
            if definition.is_some() {
                let value = self.values.push(Definition { point: start, inst: definition });
                self.intervals[vreg].whole = self.pool.single(Segment { start, end, value });
                let lane_count = registers.class(function.class(vreg)).lane_count();
                if lane_count > 1 {
                    self.add_simple_lanes(function, vreg, self.values[value], lane_count);
                }
            } else if self.mentions.count(vreg) > 0 {
                self.refresh(function, vreg);
            }
        }
    }
}

impl Liveness {
    #[inline(always)]
    fn visit(&mut self, function: &Function, inst: Inst, base: SlotIndex, chain_start: SlotIndex) {
        for (index, operand) in function.operands(inst).iter().enumerate() {
            match operand {
                Operand::Reg(operand) => {
                    if operand.tied_to().is_some() {
                        self.mentions.note_tie(inst);
                    }
                    match operand.reg {
                        Reg::Virtual(vreg) => {
                            let is_first = self.mentions.add(vreg, inst, index);
                            let range = &mut self.simple_ranges[vreg];
                            if operand.flags.is_empty() && chain_start < range.start && range.start < base {
                                range.end = base.register();
                            } else {
                                let is_plain = is_first && operand.flags == RegFlags::DEF && operand.sub.is_whole();
                                let definition = is_plain.then_some(inst);
                                *range = SimpleRange { definition, start: base.register(), end: base.dead() };
                            }
                        }
                        Reg::Physical(register) => {
                            self.units.visit(function, register, operand, base, &mut self.values)
                        }
                    }
                }
                &Operand::Clobbers(set) => self.clobbers.push(Clobber { point: base.register(), set }),
                _ => {}
            }
        }
        self.units.end_inst(inst, &mut self.values);
    }

    /// Gives each lane of a tuple with a [`SimpleRange`] one segment, from `definition` to that lane's last read.
    #[inline(never)]
    fn add_simple_lanes(&mut self, function: &Function, vreg: VReg, definition: Definition, lane_count: u32) {
        let mut ends = [definition.point.dead(); LaneMask::MAX_LANES as usize];
        for Mention { inst, operand, .. } in self.mentions.of(function, vreg).filter(|mention| mention.operand.is_use())
        {
            let read = self.indexes.point(inst).register();
            for lane in operand.sub.lanes(LaneMask::first(lane_count)).iter() {
                ends[lane as usize] = ends[lane as usize].max(read);
            }
        }
        let interval = &mut self.intervals[vreg];
        (interval.first_lane, interval.lane_count) = (self.lanes.len() as u32, lane_count);
        for &end in &ends[..lane_count as usize] {
            let value = self.values.push(definition);
            self.lanes.push(self.pool.single(Segment { start: definition.point, end, value }));
        }
    }

    /// Computes the range of `vreg` and of its lanes anew from its [mentions](Self::mentions), with new values, in time
    /// that depends on that range alone.
    pub fn refresh(&mut self, function: &Function, vreg: VReg) {
        self.list_accesses(function, vreg);
        self.builder.build(&self.accesses, &self.indexes, &mut self.values);
        self.intervals.grow(vreg.index() + 1, Interval::default());
        self.pool.set(&mut self.intervals[vreg].whole, &self.builder.segments);
        let lane_count = function.isa().registers().class(function.class(vreg)).lane_count();
        if lane_count > 1 {
            self.build_lanes(function, vreg, lane_count);
        }
    }

    /// Makes `self.accesses` what each instruction does to `vreg`, in layout order.
    #[inline]
    fn list_accesses(&mut self, function: &Function, vreg: VReg) {
        self.accesses.clear();
        for Mention { inst, operand, .. } in self.mentions.of(function, vreg) {
            let (base, reads, writes) = (self.indexes.point(inst), operand.reads(), operand.is_def());
            let point = if operand.flags.contains(RegFlags::EARLY_CLOBBER) { base.early() } else { base.register() };
            if reads || writes {
                self.accesses.push(ReadOrWrite { inst, point, reads, writes });
            }
        }
        self.accesses.reverse();
        if !self.accesses.is_sorted_by_key(|access| access.point) {
            self.accesses.sort_unstable_by_key(|access| access.point);
        }
        self.accesses.dedup_by(|later, kept| {
            let is_same_inst = later.inst == kept.inst;
            if is_same_inst {
                kept.reads |= later.reads;
                kept.writes |= later.writes;
            }
            is_same_inst
        });
    }

    /// Computes the ranges of the lanes, from the accesses to the whole.
    #[cold]
    fn build_lanes(&mut self, function: &Function, vreg: VReg, lane_count: u32) {
        let interval = &mut self.intervals[vreg];
        if interval.lane_count != lane_count {
            (interval.first_lane, interval.lane_count) = (self.lanes.len() as u32, lane_count);
            self.lanes.resize(self.lanes.len() + lane_count as usize, PoolSlice::default());
        }
        let accesses: SmallVec<[_; 8]> =
            self.accesses.iter().map(|&whole| LaneAccess::of(function, vreg, whole)).collect();
        for lane in 0..lane_count {
            self.accesses.clear();
            self.accesses.extend(accesses.iter().filter_map(|access| access.to_lane(lane)));
            self.builder.build(&self.accesses, &self.indexes, &mut self.values);
            // A write to other lanes occupies this one only if it is read.
            self.builder.segments.retain(|segment| {
                let inst = self.values[segment.value].inst.filter(|_| segment.end == segment.start.dead());
                inst.is_none_or(|inst| written_lanes(function, inst, vreg).contains(lane))
            });
            self.pool.set(&mut self.lanes[(interval.first_lane + lane) as usize], &self.builder.segments);
        }
    }
}

impl LaneAccess {
    fn of(function: &Function, vreg: VReg, whole: ReadOrWrite) -> Self {
        let own = || own_operands(function, whole.inst, vreg);
        Self {
            whole,
            read: lanes_of(own().filter(|operand| operand.is_use() && operand.reads())),
            written: written_lanes(function, whole.inst, vreg),
            ends_all_lanes: whole.writes && own().all(|operand| operand.is_use() || !operand.reads()),
        }
    }

    fn to_lane(&self, lane: u32) -> Option<ReadOrWrite> {
        let (reads, is_written) = (self.read.contains(lane), self.written.contains(lane));
        let point = if is_written { self.whole.point } else { self.whole.point.register() };
        let writes = is_written || self.ends_all_lanes;
        (reads || writes).then_some(ReadOrWrite { inst: self.whole.inst, point, reads, writes })
    }
}

fn own_operands(function: &Function, inst: Inst, vreg: VReg) -> impl Iterator<Item = RegOperand> {
    function.operands(inst).iter().filter_map(Operand::as_reg).filter(move |operand| operand.reg == vreg.into())
}

fn written_lanes(function: &Function, inst: Inst, vreg: VReg) -> LaneMask {
    lanes_of(own_operands(function, inst, vreg).filter(|operand| operand.is_def()))
}

fn lanes_of(operands: impl Iterator<Item = RegOperand>) -> LaneMask {
    operands.fold(LaneMask::NONE, |lanes, operand| lanes | operand.sub.lanes(!LaneMask::NONE))
}
