//! The function being coalesced, what is known of it, and the edits that all transformations share.

use mir_core::{
    Context, Function, IdMap, Inst, Opcode, RegClass, RegOperand, RegisterFile, Transform, Unit, UnitSet, VReg,
};
use mir_liveness::{Point, Value};

use crate::CoalescerHooks;
use crate::debug::DebugValues;
use crate::occurrences::Occurrences;
use crate::ranges::Ranges;

/// How a register's range differs from what a fresh analysis would give.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Drift {
    #[default]
    None,
    /// Only in its values' numbers, in where its segments are cut, and in merges of one value.
    Joined,
    /// It may be too long.
    Stale,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Status {
    pub(crate) drift: Drift,
    /// The last register that it could not be joined with, since its range last shrank.
    pub(crate) refused: Option<VReg>,
    /// Whether it is live across a call, once that has been asked.
    pub(crate) crosses_call: Option<bool>,
}

/// The buffers that are kept from one function to the next.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) ranges: Ranges,
    pub(crate) occurrences: Occurrences,
    pub(crate) debug: DebugValues,
    pub(crate) status: IdMap<VReg, Status>,
    /// The registers that have drifted.
    pub(crate) drifted: Vec<VReg>,
    /// The copies to try in the next round.
    pub(crate) refused_copies: Vec<Inst>,
    /// Whether the function has an `IMPLICIT_DEF`. Otherwise only a lane of a tuple can be undefined.
    pub(crate) has_implicit_defs: bool,
    pub(crate) reserved: UnitSet,
    /// The instructions that write reserved units, ascending.
    pub(crate) reserved_writes: Vec<(Point, UnitSet)>,
    /// The steps left for work that is not paid for by a join.
    pub(crate) budget: usize,
    /// Each value that a join loses, and the one that takes its place.
    pub(crate) merges: Vec<(Value, Value)>,
    pub(crate) insts: Vec<Inst>,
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
pub(crate) struct Move {
    pub(crate) inst: Inst,
    pub(crate) to: RegOperand,
    pub(crate) from: RegOperand,
}

impl Move {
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
const SMALL: usize = 48;
/// The most copies that a value is followed back through.
const LONGEST_CHAIN: usize = 8;

impl Work<'_, '_> {
    #[inline]
    pub(crate) fn point(&self, inst: Inst) -> Point {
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

    #[inline]
    pub(crate) fn mark(&mut self, vreg: VReg, drift: Drift) {
        let status = &mut self.state.status[vreg];
        if status.drift == Drift::None && drift != Drift::None {
            self.state.drifted.push(vreg);
        }
        status.drift = status.drift.max(drift);
    }

    /// Whether work of `steps` may be done, which is then paid for. This bounds the work on huge intervals.
    #[inline]
    pub(crate) fn afford(&mut self, steps: usize) -> bool {
        steps <= SMALL || self.state.budget.checked_sub(steps).inspect(|&left| self.state.budget = left).is_some()
    }

    /// Whether the whole ranges and all operands of both registers may be visited.
    pub(crate) fn afford_both(&mut self, a: VReg, b: VReg) -> bool {
        self.afford(self.size(a) + self.size(b))
    }

    #[inline]
    pub(crate) fn size(&self, vreg: VReg) -> usize {
        self.state.occurrences.len(vreg) + self.state.ranges.len(vreg)
    }

    /// Whether the look-up for `steps` could be paid for, should it lead to nothing.
    #[inline]
    pub(crate) fn could_afford(&self, steps: usize) -> bool {
        steps <= SMALL.max(self.state.budget)
    }

    /// Computes the range of `vreg` anew.
    pub(crate) fn recompute(&mut self, vreg: VReg) {
        let State { ranges, occurrences, insts, status, debug, .. } = &mut *self.state;
        insts.clear();
        insts.extend(occurrences.of(self.function, vreg).map(|(inst, ..)| inst));
        insts.sort_unstable_by_key(|&inst| ranges.point(inst));
        insts.dedup();
        ranges.recompute(self.function, vreg, insts);
        debug.note_range(self.function, &ranges.live, vreg);
        status[vreg].refused = None;
    }

    /// Takes `inst` from the code.
    #[inline]
    pub(crate) fn erase(&mut self, inst: Inst) {
        self.state.ranges.live.remove(self.function, inst);
    }

    /// The value that a lane of `vreg` was first made as, before any copies, and how many of its bytes arrived.
    pub(crate) fn origin(&mut self, vreg: VReg, mut lane: u32, mut value: Value) -> (Value, u32) {
        let mut bytes = self.lane_bytes(vreg);
        for _ in 0..LONGEST_CHAIN {
            let copy = self.state.ranges.definition(value).inst.and_then(|inst| Move::of(self.function, inst));
            let Some(copy) = copy.filter(|copy| self.width(copy.to) == self.width(copy.from)) else { break };
            let Some((_, from)) = copy.vregs().filter(|_| self.writes_lane(copy.to, lane)) else { break };
            lane = lane - copy.to.sub.first() + copy.from.sub.first();
            let point = self.point(copy.inst);
            let Some(source) = self.state.ranges.at(from, lane, point).filter(|_| copy.from.reads()) else { break };
            (value, bytes) = (source.value, bytes.min(self.lane_bytes(from)));
        }
        (value, bytes)
    }

    pub(crate) fn writes_lane(&self, def: RegOperand, lane: u32) -> bool {
        def.is_def() && (def.sub.is_whole() || (def.sub.first()..def.sub.first() + def.sub.count()).contains(&lane))
    }

    /// Whether `value`, of a lane of `vreg`, is arbitrary.
    pub(crate) fn is_undefined(&self, vreg: VReg, lane: u32, value: Value) -> bool {
        self.state.ranges.definition(value).inst.is_some_and(|inst| {
            self.function.opcode(inst) == Opcode::IMPLICIT_DEF
                || self.lane_count(vreg) > 1
                    && !self
                        .function
                        .reg_operands(inst)
                        .any(|(_, def)| def.reg == vreg.into() && self.writes_lane(def, lane))
        })
    }

    /// Whether each instruction that names `vreg` would surely find registers if `vreg` had `class`.
    pub(crate) fn leaves_room(&mut self, vreg: VReg, class: RegClass) -> bool {
        /// No instruction takes so many of a class's registers that this many leave none.
        const ROOMY: usize = 12;
        let (old, new) = (self.registers.class(self.function.class(vreg)), self.registers.class(class));
        if old.lane_count() == new.lane_count() && old.registers().len() == new.registers().len() {
            return true;
        }
        let usable = (new.units() & self.state.ranges.live.tracked_units()).iter().count() / new.lane_count() as usize;
        if usable >= ROOMY {
            return true;
        }
        if !self.afford(self.size(vreg)) {
            return false;
        }
        let (function, registers, live) = (&*self.function, self.registers, &self.state.ranges.live);
        let hit_by =
            |units: UnitSet| new.registers().iter().filter(|&&own| registers.unit_set(own).intersects(units)).count();
        self.state.occurrences.of(function, vreg).all(|(inst, ..)| {
            let point = self.point(inst);
            let is_fixed = |&unit: &Unit| live.unit(unit).is_live_within(point, point.dead());
            let fixed = UnitSet::from_iter(new.units().iter().filter(is_fixed)) | !live.tracked_units();
            // The two sides of a copy can share a register.
            let others = function.reg_operands(inst).filter(|_| function.opcode(inst) != Opcode::COPY);
            let others = others.filter_map(|(_, operand)| operand.reg.vreg()).filter(|&other| other != vreg);
            let mut worst = others.map(|other| {
                let choices = registers.class(function.class(other)).registers().iter();
                choices.map(|&choice| hit_by(registers.unit_set(choice))).max().unwrap_or(0)
            });
            let free = new.registers().len() - hit_by(fixed);
            worst.try_fold(free, usize::checked_sub).is_some_and(|left| left > 0)
        })
    }
}
