//! The rules that move bits between lanes.

use super::integers::EXTREMA;
use super::{Generator, LANE_COUNTS, Type};

impl Generator {
    /// LLVM 22 miscompiles a bitcast between vectors unless the lanes of one divide those of the other.
    pub(super) fn bitcast(&mut self, ty: Type, depth: u32) -> Option<String> {
        let (size, own) = (ty.total_bits(), ty.lane_count());
        let fits = |&lanes: &u32| {
            size.is_multiple_of(lanes) && size <= 128 * lanes && lanes.max(own).is_multiple_of(lanes.min(own))
        };
        let vector = |lanes: u32| Type { bits: size / lanes, lanes: Some(lanes) };
        let mut choices: Vec<Type> = LANE_COUNTS.into_iter().filter(fits).map(vector).collect();
        choices.push(if size <= 128 { Type::scalar(size) } else { ty });
        let from = Some(self.random.pick(&choices)).filter(|&from| from != ty)?;
        // LLVM merges two bitcasts in a row, so an odd number of lanes comes straight from memory.
        let is_regular = from.lane_count().is_power_of_two() && own.is_power_of_two();
        let value = if is_regular { self.value(from, depth) } else { self.loaded(from) };
        Some(self.emit(format!("bitcast {from} {value} to {ty}")))
    }

    /// An insertion if `ty` is a vector, else an extraction or a reduction.
    pub(super) fn lane(&mut self, ty: Type, depth: u32) -> Option<String> {
        let lanes = ty.lanes.unwrap_or_else(|| self.lane_count_for(ty.bits));
        let vector_type = Type { bits: ty.bits, lanes: Some(lanes) };
        let vector = self.value(vector_type, depth);
        let index = if self.random.one_in(4) {
            let any = self.value(Type::scalar(8), depth);
            self.apply("urem", "i8", &any, &lanes.to_string())
        } else {
            self.below(lanes).to_string()
        };
        if ty.lanes.is_some() {
            let lane = self.operand(Type::scalar(ty.bits), depth);
            return Some(self.emit(format!("insertelement {ty} {vector}, i{} {lane}, i8 {index}", ty.bits)));
        }
        if self.random.one_in(2) {
            return Some(self.emit(format!("extractelement {vector_type} {vector}, i8 {index}")));
        }
        let operation = self.random.pick(&[&EXTREMA[..], &["add", "mul", "and", "or", "xor"]].concat());
        Some(self.emit(format!("call {ty} @llvm.vector.reduce.{operation}({vector_type} {vector})")))
    }

    pub(super) fn shuffle(&mut self, ty: Type, depth: u32) -> Option<String> {
        let lanes = ty.lanes?;
        let count = if self.random.one_in(3) { self.lane_count_for(ty.bits) } else { lanes };
        let from = Type { bits: ty.bits, lanes: Some(count) };
        let (style, key, run) = (self.below(11), self.below(2 * count), self.random.pick(&[1, 2, 4]));
        let mut source_of = |lane: u32| match style {
            // A broadcast, a slide, a reversal, every other lane, and an interleaving.
            0 => key,
            1 => key + lane,
            2 => key + 64 * count - lane,
            3 => 2 * lane + key % 2,
            4 => lane / 2 + lane % 2 * count + key / count * count / 2,
            // A blend, a butterfly, runs at a stride, and a few lanes replaced.
            5 => lane + self.below(2) * count,
            6 => lane ^ key,
            7 => lane / run * (key + 1) * run + lane % run,
            8 if !self.random.one_in(4) => lane,
            9 => self.below(count),
            _ => self.below(2 * count),
        };
        let mask: Vec<String> = (0..lanes).map(|lane| format!("i32 {}", source_of(lane) % (2 * count))).collect();
        let (a, b) = (self.value(from, depth), self.operand(from, depth));
        Some(self.emit(format!("shufflevector {from} {a}, {from} {b}, {} <{}>", ty.with_bits(32), mask.join(", "))))
    }
}
