//! The function being coalesced, what is known of it, and the edits that all transformations share.

use mir_core::{
    Block, Context, Function, IdMap, Inst, Opcode, RegClass, RegOperand, RegisterFile, Transform, Unit, UnitSet, VReg,
};
use mir_liveness::{Mention, SlotIndex, ValueNumber};

use crate::CoalescerHooks;
use crate::debug::DebugValues;
use crate::ranges::Ranges;

/// How a register's range differs from what a fresh analysis would give.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Staleness {
    #[default]
    Exact,
    /// Only in its values' numbers, in where its segments are cut, and in merges of one value.
    Joined,
    /// It may be too long, and must be computed anew.
    TooLong,
}

/// An instruction's write to reserved units.
#[derive(Clone, Copy)]
pub(crate) struct ReservedWrite {
    pub(crate) point: SlotIndex,
    pub(crate) units: UnitSet,
}

/// Two values that a join makes one.
#[derive(Clone, Copy)]
pub(crate) struct ValueMerge {
    /// The one whose definition is erased.
    pub(crate) lost: ValueNumber,
    pub(crate) kept: ValueNumber,
}

/// A value as it was first made, before any copies.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub(crate) value: ValueNumber,
    /// How many of its bytes the copies have kept.
    pub(crate) bytes: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Status {
    pub(crate) staleness: Staleness,
    /// The last register that it could not be joined with, since its range last shrank.
    pub(crate) refused: Option<VReg>,
    /// Whether it is live across a call, once that has been asked.
    pub(crate) crosses_call: Option<bool>,
    /// False if none of its values can be rematerialised, and no copy could give it one that can.
    pub(crate) may_be_cheap: bool,
}

/// The buffers that are kept from one function to the next.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) ranges: Ranges,
    pub(crate) debug: DebugValues,
    pub(crate) status: IdMap<VReg, Status>,
    /// The registers whose ranges are not exact.
    pub(crate) stale: Vec<VReg>,
    /// The copies to try in the next round.
    pub(crate) refused_copies: Vec<Inst>,
    /// Whether the function has an `IMPLICIT_DEF`. Otherwise only a lane of a tuple can be undefined.
    pub(crate) has_implicit_defs: bool,
    pub(crate) reserved: UnitSet,
    /// The instructions that write reserved units, ascending. They are listed when they are first needed.
    pub(crate) reserved_writes: Vec<ReservedWrite>,
    pub(crate) has_listed_reserved_writes: bool,
    /// How many copies were hoisted into each block. Empty until one is.
    pub(crate) hoists_for_block: IdMap<Block, u8>,
    /// The steps left for work that is not paid for by a join.
    pub(crate) budget: usize,
    /// The merges that the join at hand needs.
    pub(crate) merges: Vec<ValueMerge>,
}

pub(crate) struct Work<'a, 'b> {
    pub(crate) function: &'a mut Function,
    pub(crate) context: &'a mut Context<'b>,
    pub(crate) registers: &'a RegisterFile,
    pub(crate) hooks: &'a dyn CoalescerHooks,
    pub(crate) state: &'a mut State,
}

/// A copy and its two operands.
#[derive(Clone, Copy)]
pub(crate) struct CopyInst {
    pub(crate) inst: Inst,
    pub(crate) to: RegOperand,
    pub(crate) from: RegOperand,
}

impl CopyInst {
    #[inline]
    pub(crate) fn of(function: &Function, inst: Inst) -> Option<Self> {
        let operands = (function.opcode(inst) == Opcode::COPY).then(|| function.operands(inst))?;
        // A copy with implicit registers does more than copy.
        let [to, from] = operands else { return None };
        Some(Self { inst, to: to.as_reg()?, from: from.as_reg()? })
    }

    /// The destination and the source, if both are virtual.
    #[inline]
    pub(crate) fn vregs(self) -> Option<(VReg, VReg)> {
        self.to.reg.vreg().zip(self.from.reg.vreg())
    }
}

/// Work on registers up to this size is not charged to the budget.
const MAX_FREE_STEPS: usize = 48;
/// The most copies that a value is followed back through.
const MAX_COPY_CHAIN: usize = 8;

impl Work<'_, '_> {
    #[inline]
    pub(crate) fn point(&self, inst: Inst) -> SlotIndex {
        self.state.ranges.point(inst)
    }

    #[inline]
    pub(crate) fn lane_count(&self, vreg: VReg) -> u32 {
        self.registers.class(self.function.class(vreg)).lane_count()
    }

    /// The number of lanes that an operand of a virtual register names.
    pub(crate) fn width(&self, operand: RegOperand) -> Option<u32> {
        let all = self.lane_count(operand.reg.vreg()?);
        Some(if operand.sub.is_whole() { all } else { operand.sub.count() })
    }

    pub(crate) fn lane_bytes(&self, vreg: VReg) -> u32 {
        self.registers.class(self.function.class(vreg)).bytes() / self.lane_count(vreg)
    }

    #[inline]
    pub(crate) fn record(&mut self, transform: Transform, inst: Inst) {
        self.context.record(transform, self.function, self.function.location(inst));
    }

    /// Notes that the range of `vreg` is at least that stale, for the clean-up after the round.
    #[inline]
    pub(crate) fn mark(&mut self, vreg: VReg, staleness: Staleness) {
        let status = &mut self.state.status[vreg];
        if status.staleness == Staleness::Exact && staleness != Staleness::Exact {
            self.state.stale.push(vreg);
        }
        status.staleness = status.staleness.max(staleness);
    }

    /// Takes `steps` from the budget, or returns false if too few are left. This bounds the work on huge intervals.
    #[inline]
    pub(crate) fn charge(&mut self, steps: usize) -> bool {
        if steps <= MAX_FREE_STEPS {
            return true;
        }
        let Some(left) = self.state.budget.checked_sub(steps) else { return false };
        self.state.budget = left;
        true
    }

    /// Whether the whole ranges and all operands of both registers may be visited.
    pub(crate) fn charge_both(&mut self, a: VReg, b: VReg) -> bool {
        self.charge(self.size(a) + self.size(b))
    }

    /// The steps that it takes to visit all operands and segments of `vreg`.
    #[inline]
    pub(crate) fn size(&self, vreg: VReg) -> usize {
        self.state.ranges.live.mentions().count(vreg) + self.state.ranges.len(vreg)
    }

    /// Whether the look-up for `steps` could be paid for, should it lead to nothing.
    #[inline]
    pub(crate) fn could_charge(&self, steps: usize) -> bool {
        steps <= MAX_FREE_STEPS.max(self.state.budget)
    }

    /// Computes the range of `vreg` anew.
    pub(crate) fn recompute(&mut self, vreg: VReg) {
        let State { ranges, status, debug, .. } = &mut *self.state;
        ranges.recompute(self.function, vreg);
        debug.note_range(self.function, &ranges.live, vreg);
        status[vreg].refused = None;
    }

    /// Computes two ranges anew after their definitions or reads have moved.
    pub(crate) fn recompute_both(&mut self, a: VReg, b: VReg) {
        for vreg in [a, b] {
            self.recompute(vreg);
            // So that the clean-up looks for definitions that have died.
            self.mark(vreg, Staleness::TooLong);
        }
    }

    /// The operands that name `vreg`, in no order, and some perhaps twice.
    #[inline]
    pub(crate) fn mentions(&self, vreg: VReg) -> impl Iterator<Item = Mention> {
        self.state.ranges.live.mentions().of(self.function, vreg)
    }

    /// Lets `change` edit the operands of `inst`, and keeps the mentions current. No range changes.
    pub(crate) fn edit(&mut self, inst: Inst, change: impl FnOnce(&mut Function)) {
        let mentions = self.state.ranges.live.mentions_mut();
        mentions.forget(self.function, inst);
        change(self.function);
        mentions.note(self.function, inst);
    }

    /// Takes `inst` from the code.
    #[inline]
    pub(crate) fn erase(&mut self, inst: Inst) {
        self.state.ranges.live.remove(self.function, inst);
    }

    /// Follows `value`, of a lane of `vreg`, back through copies.
    pub(crate) fn origin(&mut self, vreg: VReg, mut lane: u32, mut value: ValueNumber) -> Origin {
        let mut bytes = self.lane_bytes(vreg);
        for _ in 0..MAX_COPY_CHAIN {
            let copy = self.state.ranges.definition(value).inst.and_then(|inst| CopyInst::of(self.function, inst));
            let Some(copy) = copy.filter(|copy| self.width(copy.to) == self.width(copy.from)) else { break };
            let Some((_, from)) = copy.vregs().filter(|_| self.writes_lane(copy.to, lane)) else { break };
            lane = lane - copy.to.sub.first() + copy.from.sub.first();
            let point = self.point(copy.inst);
            let Some(source) = self.state.ranges.at(from, lane, point).filter(|_| copy.from.reads()) else { break };
            (value, bytes) = (source.value, bytes.min(self.lane_bytes(from)));
        }
        Origin { value, bytes }
    }

    pub(crate) fn writes_lane(&self, def: RegOperand, lane: u32) -> bool {
        def.is_def() && (def.sub.is_whole() || (def.sub.first()..def.sub.first() + def.sub.count()).contains(&lane))
    }

    /// Whether `value`, of a lane of `vreg`, is arbitrary: it comes from an `IMPLICIT_DEF`, or from a write to other
    /// lanes that left this one undefined.
    pub(crate) fn is_undefined(&self, vreg: VReg, lane: u32, value: ValueNumber) -> bool {
        let Some(inst) = self.state.ranges.definition(value).inst else { return false };
        let writes_it = |(_, def): (usize, RegOperand)| def.reg == vreg.into() && self.writes_lane(def, lane);
        self.function.opcode(inst) == Opcode::IMPLICIT_DEF
            || self.lane_count(vreg) > 1 && !self.function.reg_operands(inst).any(writes_it)
    }

    /// Whether each instruction that names `vreg` would surely find registers if `vreg` had `class`.
    ///
    /// At each one, it counts the registers of the class, less those that are fixed there, less the most that each
    /// other operand could take. One must be left.
    pub(crate) fn leaves_room(&mut self, vreg: VReg, class: RegClass) -> bool {
        /// No instruction takes so many of a class's registers that this many leave none.
        const AMPLE_REGISTERS: usize = 12;
        let (old, new) = (self.registers.class(self.function.class(vreg)), self.registers.class(class));
        if old.lane_count() == new.lane_count() && old.registers().len() == new.registers().len() {
            return true;
        }
        let usable = (new.units() & self.state.ranges.live.tracked_units()).iter().count() / new.lane_count() as usize;
        if usable >= AMPLE_REGISTERS {
            return true;
        }
        if !self.charge(self.size(vreg)) {
            return false;
        }
        let (function, registers, live) = (&*self.function, self.registers, &self.state.ranges.live);
        let count_overlapping =
            |units: UnitSet| new.registers().iter().filter(|&&own| registers.unit_set(own).intersects(units)).count();
        self.mentions(vreg).all(|Mention { inst, .. }| {
            let point = self.point(inst);
            let is_fixed = |&unit: &Unit| live.unit(unit).is_live_within(point, point.dead());
            let fixed = UnitSet::from_iter(new.units().iter().filter(is_fixed)) | !live.tracked_units();
            // The two sides of a copy can share a register.
            let others = function.reg_operands(inst).filter(|_| function.opcode(inst) != Opcode::COPY);
            let others = others.filter_map(|(_, operand)| operand.reg.vreg()).filter(|&other| other != vreg);
            let mut worst = others.map(|other| {
                let choices = registers.class(function.class(other)).registers().iter();
                choices.map(|&choice| count_overlapping(registers.unit_set(choice))).max().unwrap_or(0)
            });
            let free = new.registers().len() - count_overlapping(fixed);
            worst.try_fold(free, usize::checked_sub).is_some_and(|left| left > 0)
        })
    }
}
