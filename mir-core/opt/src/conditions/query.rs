//! Answers questions about values from the facts that hold.
//!
//! An answer may rest on a flag such as `NO_SIGNED_WRAP`. If that promise is broken, the value is poison, and any
//! answer about it is right.

use mir_core::{Block, Constant, Function, Inst, InstFlags, Label, Linkage, Module, Opcode, Type, VReg};

use super::range::Range;
use super::relation::Relation;
use super::{Facts, is_tracked};
use crate::flow::edges::{cases, default_target, input_from, is_narrow_switch, target_at, terminator};
use crate::motion::is_same_value;

/// How many levels of instructions are looked at below a value, and below the condition of a branch on a path.
pub(super) const DEPTH: u32 = 2;
const DEPTH_ON_PATH: u32 = 4;
/// The most inputs of a phi whose range is worked out.
const MAX_PHI_INPUTS: usize = 4;

/// The facts, with all that is needed to read them.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub(super) facts: &'a Facts,
    pub(super) function: &'a Function,
    pub(super) module: &'a Module,
}

impl Query<'_> {
    /// `value`, or what it takes on the current path if it is a phi there.
    #[inline]
    fn on_path(self, mut value: VReg) -> VReg {
        for step in self.facts.path.iter().rev() {
            let Some(phi) = self.function.defined_by(value, Opcode::PHI) else { break };
            if self.function.block_of(phi) == step.to {
                value = input_from(self.function, phi, step.from);
            }
        }
        value
    }

    fn range_of_constant(self, ty: Type, constant: Constant) -> Range {
        let is_never_null = match constant {
            Constant::Int(number) => return Range::single(ty, number),
            Constant::Slot(_, 0) => true,
            Constant::Address(Label::Symbol(symbol), 0) => self.module[symbol].linkage != Linkage::Weak,
            _ => false,
        };
        Range::unsigned(ty, is_never_null.into(), ty.zero_extend(-1))
    }

    /// The range of `value` without any facts or instructions.
    fn plain_range(self, value: VReg) -> Range {
        let ty = self.function.ty(value);
        self.function.constant(value).map_or(Range::full(ty), |constant| self.range_of_constant(ty, constant))
    }

    /// The range of `value`, whose type is tracked.
    pub(super) fn range(self, value: VReg, depth: u32) -> Range {
        let value = self.on_path(value);
        let Some(inst) = self.function.definition(value) else { return self.plain_range(value) };
        let ty = self.function.ty(value);
        let computed = depth.checked_sub(1).and_then(|depth| self.range_of_result(inst, ty, depth));
        let mut range = computed.unwrap_or(Range::full(ty));
        for fact in self.facts.of(value) {
            let other = match fact.other {
                None => Range::single(ty, 0),
                Some(other) if depth >= DEPTH => self.range(other, 1),
                Some(other) => self.plain_range(other),
            };
            range = range.restricted(ty, fact.relation, other);
        }
        range
    }

    /// The range of the one result of `inst`, from those of its inputs.
    fn range_of_result(self, inst: Inst, ty: Type, depth: u32) -> Option<Range> {
        let function = self.function;
        let input = |index| self.range(function.value(inst, index), depth);
        let has_tracked_input = |index| is_tracked(function.ty(function.value(inst, index)));
        let opcode = function.opcode(inst);
        Some(match opcode {
            Opcode::G_ICMP => Range::single(ty, self.decide(inst, depth)?.into()),
            Opcode::G_ZEXT => {
                let narrow = input(1);
                Range::unsigned(ty, narrow.unsigned_min, narrow.unsigned_max)
            }
            Opcode::G_SEXT => {
                let narrow = input(1);
                Range::signed(ty, narrow.min, narrow.max)
            }
            Opcode::G_TRUNC if has_tracked_input(1) => input(1).truncated(ty),
            Opcode::G_ADD => input(1).plus(ty, input(2), function.flags(inst).contains(InstFlags::NO_SIGNED_WRAP)),
            Opcode::G_AND | Opcode::G_OR | Opcode::G_XOR => range_of_logic(opcode, ty, input(1), input(2)),
            Opcode::G_LSHR => {
                let count = function.int(function.value(inst, 2)).filter(|&it| (0..ty.bits().into()).contains(&it))?;
                let shifted = input(1);
                Range::unsigned(ty, shifted.unsigned_min >> count, shifted.unsigned_max >> count)
            }
            Opcode::G_UDIV => Range::unsigned(ty, 0, input(1).unsigned_max / input(2).unsigned_min.max(1)),
            Opcode::G_UREM => Range::unsigned(ty, 0, input(2).unsigned_max.saturating_sub(1)),
            Opcode::G_UMIN => Range::full(ty).restricted(ty, Relation::BELOW.or_equal(), input(2)),
            Opcode::G_UMAX => Range::full(ty).restricted(ty, Relation::ABOVE.or_equal(), input(2)),
            Opcode::G_SMIN | Opcode::G_SMAX => {
                let (a, b) = (input(1), input(2));
                let pick = if opcode == Opcode::G_SMIN { i64::min } else { i64::max };
                Range::signed(ty, pick(a.min, b.min), pick(a.max, b.max))
            }
            Opcode::G_SELECT => match input(1).number() {
                Some(0) => input(3),
                Some(_) => input(2),
                None => input(2).union(input(3)),
            },
            // An input may come from an earlier iteration, of which the facts say nothing.
            Opcode::PHI if function.operands(inst).len() / 2 <= MAX_PHI_INPUTS => {
                function.inputs(inst).map(|input| self.plain_range(input)).reduce(Range::union)?
            }
            _ => return None,
        })
    }

    /// How `value` relates to `other`, by the facts about the former.
    fn stated_relation(self, value: VReg, other: VReg) -> Relation {
        let is_other = |compared: VReg| is_same_value(self.function, compared, other);
        let stated = self.facts.of(value).filter(|fact| fact.other.is_some_and(is_other));
        stated.fold(Relation::ANY, |all, fact| all & fact.relation)
    }

    /// How `value` relates to `other`, by the way in which it is computed from that or from a value below that.
    fn computed_relation(self, value: VReg, other: VReg) -> Relation {
        let function = self.function;
        let Some(inst) = function.definition(value) else { return Relation::ANY };
        let is_input = |index| function.value(inst, index) == other;
        let has = |flag| function.flags(inst).contains(flag);
        match function.opcode(inst) {
            Opcode::G_UMIN | Opcode::G_AND if is_input(1) || is_input(2) => Relation::BELOW.or_equal(),
            Opcode::G_UMAX | Opcode::G_OR if is_input(1) || is_input(2) => Relation::ABOVE.or_equal(),
            Opcode::G_SMIN if is_input(1) || is_input(2) => Relation::LESS.or_equal(),
            Opcode::G_SMAX if is_input(1) || is_input(2) => Relation::GREATER.or_equal(),
            Opcode::G_UDIV if is_input(1) => Relation::BELOW.or_equal(),
            Opcode::G_SUB if is_input(1) && has(InstFlags::NO_UNSIGNED_WRAP) => Relation::BELOW.or_equal(),
            Opcode::G_UREM if is_input(2) => Relation::BELOW,
            Opcode::G_ADD => {
                // One step toward a number does not pass it, and so does not wrap either.
                let orders = match function.int(function.value(inst, 2)) {
                    Some(1) => [Relation::LESS, Relation::BELOW],
                    Some(-1) => [Relation::GREATER, Relation::ABOVE],
                    _ => return Relation::ANY,
                };
                let before = self.stated_relation(self.on_path(function.value(inst, 1)), other);
                let held = orders.into_iter().filter(|&order| before.implies(order));
                held.fold(Relation::ANY, |all, order| all & order.or_equal())
            }
            _ => Relation::ANY,
        }
    }

    fn direct_relation(self, a: VReg, b: VReg) -> Relation {
        let one_way = |value, other| self.stated_relation(value, other) & self.computed_relation(value, other);
        one_way(a, b) & one_way(b, a).swapped()
    }

    /// How `a` may compare with `b`. Their type is tracked.
    pub(super) fn relation(self, a: VReg, b: VReg, depth: u32) -> Relation {
        let function = self.function;
        let (a, b) = (self.on_path(a), self.on_path(b));
        if is_same_value(function, a, b) {
            return Relation::EQUAL;
        }
        let mut relation = self.range(a, depth).relation(self.range(b, depth));
        if function.constant(b).is_some() {
            return relation & self.stated_relation(a, b);
        }
        relation = relation & self.direct_relation(a, b);
        for fact in self.facts.of(a) {
            if let Some(middle) = fact.other.filter(|&middle| middle != b && function.constant(middle).is_none()) {
                relation = relation & fact.relation.then(self.direct_relation(middle, b));
            }
        }
        relation
    }

    /// The result of the `G_ICMP` `compare`, if that is certain.
    pub(super) fn decide(self, compare: Inst, depth: u32) -> Option<bool> {
        let (a, b) = (self.function.value(compare, 2), self.function.value(compare, 3));
        if !is_tracked(self.function.ty(a)) {
            return None;
        }
        self.relation(a, b, depth).decides(Relation::of(self.function.condition(compare)))
    }

    /// The number that the latest fact about `value` says it is.
    #[inline]
    pub(super) fn stated_number(self, value: VReg) -> Option<i64> {
        let fact = self.facts.of(value).next()?;
        match (fact.relation, fact.other) {
            (Relation::EQUAL, Some(other)) => self.function.int(other),
            (Relation::EQUAL, None) => Some(0),
            // Only truth values are compared with nothing.
            (Relation::UNEQUAL, None) => Some(-1),
            _ => None,
        }
    }

    /// Where the terminator of `block`, the last on the current path, is sure to go.
    pub(crate) fn successor(self, block: Block) -> Option<Block> {
        let function = self.function;
        let last = terminator(function, block);
        let tested = || self.range(function.value(last, 0), DEPTH_ON_PATH);
        match function.opcode(last) {
            Opcode::JUMP => Some(target_at(function, last, 0)),
            Opcode::G_BRANCH => Some(target_at(function, last, if tested().number()? == 0 { 2 } else { 1 })),
            Opcode::G_SWITCH if is_narrow_switch(function, last) => {
                let (range, ty) = (tested(), function.ty(function.value(last, 0)));
                let is_possible = |constant| function.int(constant).is_some_and(|number| range.contains(ty, number));
                match cases(function, last).find(|case| is_possible(case.constant)) {
                    Some(case) => range.number().map(|_| case.target),
                    None => Some(default_target(function, last)),
                }
            }
            _ => None,
        }
    }
}

fn range_of_logic(opcode: Opcode, ty: Type, a: Range, b: Range) -> Range {
    let possible_bits = u64::MAX.checked_shr((a.unsigned_max | b.unsigned_max).leading_zeros()).unwrap_or(0);
    match (opcode, a.number().zip(b.number())) {
        (Opcode::G_AND, Some((a, b))) => Range::single(ty, a & b),
        (Opcode::G_OR, Some((a, b))) => Range::single(ty, a | b),
        (_, Some((a, b))) => Range::single(ty, a ^ b),
        (Opcode::G_AND, None) => Range::unsigned(ty, 0, a.unsigned_max.min(b.unsigned_max)),
        (Opcode::G_OR, None) => Range::unsigned(ty, a.unsigned_min.max(b.unsigned_min), possible_bits),
        (_, None) => Range::unsigned(ty, 0, possible_bits),
    }
}
