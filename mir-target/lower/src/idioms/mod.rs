//! Finds the idioms of vectorised code, and rewrites them as the operations that a target has for them.
//!
//! C computes in `int`, so a vectoriser's loops extend narrow lanes, compute, and truncate again. This pass runs before
//! legalising, while such a computation is still one chain of instructions and not one for each register. It takes
//! three steps:
//!
//! 1. Each operation is simplified after its inputs. If the [`range`] of its result allows, it moves to narrower
//!    lanes and leaves an extension behind, which the next operation sees in turn. So extensions travel down the chain
//!    until they meet a truncation, and on the way averages, high halves and packings appear.
//! 2. [Sums](sums) of which only the total is read become dot products and their like.
//! 3. The extensions that are left get their cheapest form. That comes last, since it hides them from the other steps.

mod constants;
mod gathers;
mod masks;
mod narrow;
mod products;
mod range;
mod rewriter;
mod shifts;
mod strides;
mod sums;
mod terms;
mod truncations;

use std::sync::Arc;

use mir_core::{
    BlockOrder, Context, Error, Function, Inst, Opcode as O, Operand, Pass, Properties, Replacements, Transform, Type,
    UseCounts, VReg,
};

use self::range::Ranges;
use self::rewriter::Rewriter;
use self::sums::Sums;
use crate::Forest;
use crate::legalise::{Legality, remove_unused};

const NARROW: Transform = Transform::new("idioms.narrow", "vector operations moved to narrower lanes");
const AVERAGE: Transform = Transform::new("idioms.average", "averages of vectors");
const DIFFERENCE: Transform = Transform::new("idioms.difference", "absolute differences of vectors");
const HIGH_HALF: Transform = Transform::new("idioms.high-half", "high halves of products of vectors");
const ROUND: Transform = Transform::new("idioms.round", "rounding shifts of vectors");
const SATURATE: Transform = Transform::new("idioms.saturate", "clamps turned into saturating packings");
const SUM: Transform = Transform::new("idioms.sum", "dot products and sums of groups of lanes");
const PRODUCT_PAIRS: Transform = Transform::new("idioms.product-pairs", "sums of two products made dot products");
const MASK: Transform = Transform::new("idioms.mask", "masks used as numbers or tested whole");
const STRIDE: Transform = Transform::new("idioms.stride", "strided shuffles turned into shifts and masks");
const GATHER: Transform = Transform::new("idioms.gather", "loads of single lanes turned into loads of vectors");

/// Whether `ty` is a vector of the integers that instructions compute on.
fn has_usual_lanes(ty: Type) -> bool {
    ty.is_vector() && matches!(ty.element(), Type::I8 | Type::I16 | Type::I32 | Type::I64)
}

/// `ty` with lanes of `bits`.
fn with_bits(ty: Type, bits: u32) -> Type {
    ty.with_element(Type::int(bits))
}

/// The usual widths of lanes that are less than `bits`, from the narrowest up.
fn widths_below(bits: u32) -> impl DoubleEndedIterator<Item = u32> {
    [8, 16, 32].into_iter().filter(move |&narrow| narrow < bits)
}

/// The pass `vector-idioms`.
pub struct VectorIdioms {
    target: Arc<dyn Legality>,
    ranges: Ranges,
    uses: UseCounts,
    replacements: Replacements,
    sums: Sums,
    /// The instructions that give or read a vector of integers, each after those that it reads.
    candidates: Vec<Inst>,
}

impl VectorIdioms {
    /// The pass for that target.
    pub fn new(target: Arc<dyn Legality>) -> Self {
        Self {
            target,
            ranges: Ranges::default(),
            uses: UseCounts::default(),
            replacements: Replacements::default(),
            sums: Sums::default(),
            candidates: Vec::new(),
        }
    }

    fn find_candidates(&mut self, function: &Function, order: &BlockOrder) {
        let is_candidate = |&inst: &Inst| {
            let has_vector = |operand: &Operand| operand.vreg().is_some_and(|v| function.ty(v).is_vector());
            function.operands(inst).iter().any(has_vector) || masks::tests_whole_mask(function, inst)
        };
        self.candidates.clear();
        for &block in order.blocks() {
            self.candidates.extend(function.insts(block).filter(is_candidate));
        }
    }

    /// Takes one step, and removes what it leaves unread.
    fn take_step(&mut self, step: Step, function: &mut Function, context: &mut Context<'_>, order: &BlockOrder) {
        let forest = Forest::default();
        let mut rewriter = Rewriter::new(function, context, &*self.target, &forest, &mut self.ranges, &self.uses);
        self.replacements.clear();
        for &inst in &self.candidates {
            self.replacements.apply_to(rewriter.function, inst);
            rewriter.move_before(inst);
            let replacement = match step {
                Step::Simplify if self.sums.includes(rewriter.function, inst) => None,
                Step::Simplify => rewriter.simplify(inst),
                Step::Sum => self.sums.rewrite_lone(&mut rewriter, inst),
                Step::Finish => rewriter.finish(inst),
            };
            if let Some(new) = replacement {
                self.replacements.add(rewriter.function.value(inst, 0), new);
            }
        }
        if step == Step::Sum {
            self.sums.rewrite(&mut rewriter);
        }
        if rewriter.has_changed {
            self.replacements.apply(function);
            remove_unused(function, order, &mut self.uses);
            self.find_candidates(function, order);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Simplify,
    Sum,
    Finish,
}

impl<'t> Rewriter<'_, '_, 't> {
    /// Notes the range of the result of `inst`, and returns a value that is the same and cheaper, if there is one.
    fn simplify(&mut self, inst: Inst) -> Option<VReg> {
        let opcode = self.function.opcode(inst);
        let result = self.function.results(inst).next().filter(|_| opcode.is_operation())?;
        let ty = self.function.ty(result);
        if opcode == O::G_ICMP {
            return match ty.is_vector() {
                true => self.attempt(NARROW, |this| this.narrow_comparison(inst)),
                false => self.attempt(MASK, |this| this.test_of_whole_mask(result)),
            };
        }
        if !has_usual_lanes(ty) {
            return None;
        }
        self.ranges.note(self.function, inst);
        let idiom = match opcode {
            O::G_TRUNC => self.truncation(inst),
            O::G_LSHR | O::G_ASHR => self.right_shift(inst),
            O::G_ABS | O::G_SUB => self.attempt(DIFFERENCE, |this| this.absolute_difference(result)),
            O::G_SELECT => self.attempt(MASK, |this| this.conditional_update(result)),
            _ => None,
        };
        let new = idiom.or_else(|| self.attempt(NARROW, |this| this.narrow_operation(inst)))?;
        self.ranges.inherit(self.function, new, result);
        Some(new)
    }

    /// The last step: a cheaper form of an extension that is left.
    fn finish(&mut self, inst: Inst) -> Option<VReg> {
        let result = self.function.results(inst).next().filter(|&result| has_usual_lanes(self.ty(result)))?;
        match self.function.opcode(inst) {
            O::G_ADD | O::G_SUB => (self.attempt(MASK, |this| this.count_by_mask(result)))
                .or_else(|| self.attempt(PRODUCT_PAIRS, |this| this.sum_of_two_products(result))),
            O::G_INSERT_LANE => self.attempt(GATHER, |this| this.gathered_loads(result)),
            O::G_ZEXT | O::G_SEXT => {
                self.attempt(STRIDE, |this| this.extended_stride(result).or_else(|| this.extended_truncation(result)))
            }
            _ => None,
        }
    }
}

impl Pass for VectorIdioms {
    fn name(&self) -> &'static str {
        "vector-idioms"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::LEGAL
    }

    fn transforms(&self) -> &'static [Transform] {
        &[NARROW, AVERAGE, DIFFERENCE, HIGH_HALF, ROUND, SATURATE, SUM, PRODUCT_PAIRS, MASK, STRIDE, GATHER]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        // Every idiom has narrow lanes or a mask in it. Most functions have neither.
        let is_narrow = |ty: Type| ty.is_vector() && ty.element_bits() < 64 && !ty.has_floats();
        let has_narrow_lanes = function.may_have_vectors()
            && (0..function.vreg_count()).any(|index| is_narrow(function.ty(VReg::new(index))));
        if !has_narrow_lanes || !self.target.holds(Type::V16I8) {
            return Ok(());
        }
        let order = context.analysis::<BlockOrder>(function);
        function.remove_unreachable(&order);
        self.ranges.clear();
        self.uses.count(function);
        self.find_candidates(function, &order);
        self.sums.find(function, &self.candidates);
        self.take_step(Step::Simplify, function, context, &order);
        if !self.sums.is_empty() && context.allows(SUM) {
            self.sums.find(function, &self.candidates);
            self.take_step(Step::Sum, function, context, &order);
        }
        self.take_step(Step::Finish, function, context, &order);
        Ok(())
    }
}
