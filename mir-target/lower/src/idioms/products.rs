//! Sums of two products, as filters and colour conversions have them.
//!
//! `a * b + c * d` is the dot product of pairs, once `a` is interleaved with `c` and `b` with `d`. That replaces the
//! extensions of all four. Weights are constants or loop invariants, whose interleaving costs nothing.

use mir_core::{Opcode as O, VReg};

use super::constants::{from_lanes, lanes_of};
use super::range::Sign::Signed;
use super::rewriter::Rewriter;
use crate::Tree::*;

impl Rewriter<'_, '_, '_> {
    /// The sum `result` as a dot product, if two of its terms are products of lanes of half its width.
    pub(super) fn sum_of_two_products(&mut self, result: VReg) -> Option<VReg> {
        let ty = self.ty(result);
        let bits = ty.element_bits() / 2;
        if bits < 8 || !self.spans_registers(ty) || !self.has_conversion(O::G_SDOT, ty.element_bits(), bits) {
            return None;
        }
        let (factors, rest) = match *self.tree(result) {
            Add(_, &Mul(_, a, b), &Mul(_, c, d)) => ([a, b, c, d], None),
            Add(_, &Mul(_, a, b), &Add(_, &Mul(_, c, d), rest) | &Add(_, rest, &Mul(_, c, d)))
            | Add(_, &Add(_, &Mul(_, a, b), rest) | &Add(_, rest, &Mul(_, a, b)), &Mul(_, c, d)) => {
                ([a, b, c, d], Some(rest.value()))
            }
            _ => return None,
        };
        if !factors.iter().all(|factor| self.is_narrow(factor, bits, Signed)) {
            return None;
        }
        let [a, b, c, d] = factors.map(|factor| self.narrow(factor, bits));
        let [first, second] = [self.interleave(a, c), self.interleave(b, d)];
        let rest = rest.unwrap_or_else(|| self.function.new_int(ty, 0));
        Some(self.insert(O::G_SDOT, ty, &[first.into(), second.into(), rest.into()]))
    }

    /// The lanes of `even` and `odd` in turn.
    fn interleave(&mut self, even: VReg, odd: VReg) -> VReg {
        let count = self.ty(even).lanes();
        if let Some((even_lanes, odd_lanes)) = self.constant_lanes(even).zip(self.constant_lanes(odd)) {
            let lanes: Vec<i64> = even_lanes.into_iter().zip(odd_lanes).flat_map(<[i64; 2]>::from).collect();
            let ty = self.ty(even).vector(2 * count);
            return from_lanes(self.function, ty, &lanes);
        }
        match [(even, 0), (odd, 1)].map(|(field, place)| self.pairs_of(field, place)) {
            [Some(pairs), other] if other == Some(pairs) => pairs,
            _ => self.shuffle(even, odd, (0..2 * count).map(|at| Some(at % 2 * count + at / 2))),
        }
    }

    fn constant_lanes(&self, vector: VReg) -> Option<Vec<i64>> {
        let uniform = self.function.int(vector).map(|number| vec![number; self.ty(vector).lanes() as usize]);
        uniform.or_else(|| Some(lanes_of(self.function, vector)?.collect()))
    }

    /// The vector of which `field` is the first (0) or second (1) lane of each pair.
    fn pairs_of(&self, field: VReg, place: u32) -> Option<VReg> {
        let &Shuffle(node, pairs, _, mask) = self.tree(field) else { return None };
        let takes_each = (0..).zip(self.function.shuffle_mask(mask)).all(|(at, lane)| lane == Some(2 * at + place));
        (takes_each && pairs.ty().lanes() == 2 * node.ty.lanes()).then(|| pairs.value())
    }
}
