//! Adds one term to a sum of which only the total matters, with an instruction that adds groups of narrow lanes.

use mir_core::{Constant, Opcode as O, Operand, Type, VReg};
use smallvec::SmallVec;

use super::range::Range;
use super::range::Sign::{self, Signed, Unsigned};
use super::rewriter::Rewriter;
use super::{has_usual_lanes, widths_below, with_bits};
use crate::Tree::{self, *};

/// An instruction that adds up a term.
struct Plan<'t> {
    opcode: O,
    first: &'t Tree<'t>,
    /// The second input, if the instruction has one. A dot product without one multiplies by one.
    second: Option<&'t Tree<'t>>,
    /// The width of the lanes that it reads.
    input_bits: u32,
    /// The width of the lanes that it gives.
    sum_bits: u32,
}

impl Plan<'_> {
    fn is_dot_product(&self) -> bool {
        matches!(self.opcode, O::G_SDOT | O::G_UDOT | O::G_USDOT)
    }
}

/// One input of a dot product, and how the instruction reads it.
#[derive(Clone, Copy)]
struct Factor<'t> {
    tree: &'t Tree<'t>,
    sign: Sign,
}

/// One way to give two factors to a dot product.
#[derive(Clone, Copy)]
struct DotProduct<'t> {
    opcode: O,
    first: Factor<'t>,
    second: Factor<'t>,
}

/// The tree under the extensions of `tree`, and how it is extended, if it is.
fn without_extensions<'t>(mut tree: &'t Tree<'t>) -> (&'t Tree<'t>, Option<Sign>) {
    let mut sign = None;
    loop {
        (tree, sign) = match *tree {
            Zext(_, inner) if has_usual_lanes(inner.ty()) => (inner, Some(Unsigned)),
            Sext(_, inner) if has_usual_lanes(inner.ty()) && sign != Some(Unsigned) => (inner, Some(Signed)),
            _ => return (tree, sign),
        };
    }
}

impl<'t> Rewriter<'_, '_, 't> {
    /// The bits that an instruction for `term` would read of it, if there is one.
    pub(super) fn term_bits(&self, term: VReg) -> Option<u32> {
        Some(self.plan(term)?.input_bits * self.ty(term).lanes())
    }

    fn plan(&self, term: VReg) -> Option<Plan<'t>> {
        self.function.definition(term)?;
        let (tree, total_bits) = (self.operand_tree(term), self.ty(term).element_bits());
        let special = match without_extensions(tree) {
            (&Mul(_, a, b), extension) if a.value() == b.value() => {
                let squared = self.squared_tree(a.value());
                self.plan_products(squared, squared, extension, total_bits)
            }
            (&Mul(_, a, b), extension) => self.plan_products(a, b, extension, total_bits),
            (&Uabd(node, a, b), Some(Unsigned)) => {
                let (opcode, input_bits) = (O::G_UABD_GROUPS, node.ty.element_bits());
                let sum_bits = self.sum_bits(opcode, input_bits, Range::all(input_bits, Unsigned), total_bits);
                sum_bits.map(|sum_bits| Plan { opcode, first: a, second: Some(b), input_bits, sum_bits })
            }
            _ => None,
        };
        special.or_else(|| self.plan_lanes(tree))
    }

    fn plan_products(
        &self,
        a: &'t Tree<'t>,
        b: &'t Tree<'t>,
        extension: Option<Sign>,
        total_bits: u32,
    ) -> Option<Plan<'t>> {
        let own_bits = a.ty().element_bits();
        let products = self.range(a.value(), Signed).times(self.range(b.value(), Signed))?;
        // The instruction adds whole products, so none may have wrapped before its extension.
        if extension.is_some_and(|sign| !products.fits(own_bits, sign)) {
            return None;
        }
        let signed = |tree| Factor { tree, sign: Signed };
        let unsigned = |tree| Factor { tree, sign: Unsigned };
        let forms = [
            DotProduct { opcode: O::G_UDOT, first: unsigned(a), second: unsigned(b) },
            DotProduct { opcode: O::G_SDOT, first: signed(a), second: signed(b) },
            DotProduct { opcode: O::G_USDOT, first: unsigned(a), second: signed(b) },
            DotProduct { opcode: O::G_USDOT, first: unsigned(b), second: signed(a) },
        ];
        // The instruction's lanes are narrower than the total's, and no wider than the factors'.
        for input_bits in widths_below(total_bits).filter(|&bits| bits <= own_bits) {
            let fits = |Factor { tree, sign }: Factor<'_>| {
                self.range(tree.value(), Signed).fits(input_bits, sign) && self.can_narrow(tree, input_bits)
            };
            for DotProduct { opcode, first, second } in forms {
                if fits(first)
                    && fits(second)
                    && let Some(sum_bits) = self.sum_bits(opcode, input_bits, products, total_bits)
                {
                    return Some(Plan { opcode, first: first.tree, second: Some(second.tree), input_bits, sum_bits });
                }
            }
        }
        None
    }

    /// A plan for lanes that are only extended.
    fn plan_lanes(&self, tree: &'t Tree<'t>) -> Option<Plan<'t>> {
        let total_bits = tree.ty().element_bits();
        let forms =
            [(O::G_UADD_GROUPS, Unsigned), (O::G_UDOT, Unsigned), (O::G_SADD_GROUPS, Signed), (O::G_SDOT, Signed)];
        // One register is extended as quickly as it is summed, if that takes one instruction or its lanes are a mask.
        let is_mask = matches!(*tree, Zext(_, inner) | Sext(_, inner) if inner.ty().element() == Type::I1);
        let pays = |bits: u32| {
            let extends_at_once = 2 * bits == total_bits || self.has_conversion(O::G_ZEXT_LOW, total_bits, bits);
            self.spans_registers(tree.ty()) || !extends_at_once && !is_mask
        };
        widths_below(total_bits).filter(|&bits| pays(bits)).find_map(|input_bits| {
            let plans = forms.into_iter().filter(|&(_, sign)| self.is_narrow(tree, input_bits, sign));
            let plans = plans.filter_map(|(opcode, sign)| {
                let sum_bits = self.sum_bits(opcode, input_bits, self.range(tree.value(), sign), total_bits)?;
                Some(Plan { opcode, first: tree, second: None, input_bits, sum_bits })
            });
            plans.min_by_key(|plan| plan.sum_bits != total_bits)
        })
    }

    /// The width of the lanes in which the target's `opcode` can add up `terms` toward a total of `total_bits`.
    fn sum_bits(&self, opcode: O, input_bits: u32, terms: Range, total_bits: u32) -> Option<u32> {
        let is_right = |bits: u32| {
            let Some(sums) = terms.times(Range::only(bits / input_bits)) else { return false };
            match bits.cmp(&total_bits) {
                std::cmp::Ordering::Equal => true,
                // The upper part of each sum must be zero, since it counts as further lanes.
                std::cmp::Ordering::Greater => sums.fits(total_bits, Unsigned),
                // The sums are extended and added in turn.
                std::cmp::Ordering::Less => sums.fits(bits, Signed),
            }
        };
        let mut widths = [total_bits, 64, 32, 16].into_iter().filter(|&bits| bits > input_bits);
        widths.find(|&bits| self.has_conversion(opcode, bits, input_bits) && is_right(bits))
    }

    pub(super) fn add_to(&mut self, sum: Option<VReg>, value: VReg) -> VReg {
        sum.map_or(value, |sum| self.insert(O::G_ADD, self.ty(sum), &[sum.into(), value.into()]))
    }

    /// A vector of type `ty` whose total is that of `sum` and `term`.
    pub(super) fn add_term(&mut self, mut sum: Option<VReg>, term: VReg, ty: Type) -> VReg {
        let Some(plan) = self.plan(term) else {
            let fitted = self.with_same_total(term, ty);
            return self.add_to(sum, fitted);
        };
        let first = self.narrow(plan.first, plan.input_bits);
        let second = plan.second.map(|second| match second.value() == plan.first.value() {
            true => first,
            false => self.narrow(second, plan.input_bits),
        });
        let lanes_at_once = ty.bits() / plan.input_bits;
        let partial_type = Type::int(plan.sum_bits).vector(ty.bits() / plan.sum_bits);
        let zero = self.function.new_int(partial_type, 0);
        for start in (0..self.ty(term).lanes()).step_by(lanes_at_once as usize) {
            let piece = self.piece(first, start, lanes_at_once, Constant::Int(0));
            let mut inputs: SmallVec<[Operand; 3]> = smallvec::smallvec![piece.into()];
            // Zero times anything is zero, so the second factor needs no filling.
            let filler = if plan.is_dot_product() { Constant::Undef } else { Constant::Int(0) };
            match second {
                Some(second) if second == first => inputs.push(piece.into()),
                Some(second) => inputs.push(self.piece(second, start, lanes_at_once, filler).into()),
                None if plan.is_dot_product() => inputs.push(self.function.new_int(self.ty(piece), 1).into()),
                None => {}
            }
            inputs.push(sum.filter(|_| partial_type == ty).unwrap_or(zero).into());
            let partial = self.insert(plan.opcode, partial_type, &inputs);
            sum = Some(if partial_type == ty {
                partial
            } else if plan.sum_bits > ty.element_bits() {
                let as_more_lanes = self.emit(O::G_BITCAST, ty, &[partial]);
                self.add_to(sum, as_more_lanes)
            } else {
                let extended = self.resize(partial, ty.element_bits(), Signed);
                self.add_term(sum, extended, ty)
            });
        }
        sum.expect("a term has a lane")
    }

    /// As [`Self::slice`]. A short vector is filled before it is extended, where a load fills it for nothing.
    fn piece(&mut self, vector: VReg, start: u32, count: u32, filler: Constant) -> VReg {
        let ty = self.ty(vector);
        match self.extended(vector) {
            Some((inner, sign)) if count > ty.lanes() && has_usual_lanes(self.ty(inner)) => {
                let filled = self.slice(inner, start, count, filler);
                self.insert(
                    sign.pick(O::G_SEXT, O::G_ZEXT),
                    with_bits(self.ty(filled), ty.element_bits()),
                    &[filled.into()],
                )
            }
            _ => self.slice(vector, start, count, filler),
        }
    }

    /// A vector of type `ty` with the total of `vector`.
    fn with_same_total(&mut self, mut vector: VReg, ty: Type) -> VReg {
        if self.function.int(vector) == Some(0) {
            return self.function.new_int(ty, 0);
        }
        while self.ty(vector).lanes() > ty.lanes() {
            let [low, high] = self.halves(vector);
            vector = self.add_to(Some(low), high);
        }
        self.slice(vector, 0, ty.lanes(), Constant::Int(0))
    }
}
