//! Shuffles of any length, and changes of the width of lanes.

use mir_core::{Constant, InstFlags, Opcode as O, Operand, Type, VReg};
use smallvec::SmallVec;

use super::parts::{Form, VECTOR_BITS, full_vector};
use super::{Emitter, Operation, Values};

/// For each lane of a shuffle's result, a lane of both inputs in a row, or none.
pub type Mask = SmallVec<[Option<u32>; 16]>;

impl Emitter<'_> {
    /// Emits a shuffle: `mask` gives for each lane of the result a lane of both inputs in a row, or none.
    pub fn shuffle(&self, a: VReg, b: VReg, mask: impl IntoIterator<Item = Option<u32>>) -> VReg {
        let mask: Mask = mask.into_iter().collect();
        let ty = self.ty(a).vector(mask.len() as u32);
        let id = self.function_mut().add_shuffle_mask(mask);
        self.emit(Operation::new(O::G_SHUFFLE, ty, &[a, b]).with_detail(Operand::Mask(id)))
    }

    /// The mask of a shuffle, with none for each lane that comes from an arbitrary input.
    pub fn shuffle_mask(&self, operation: &Operation) -> Mask {
        let (function, inputs) = (self.function(), operation.inputs());
        let Operand::Mask(id) = operation.detail else { unreachable!("a shuffle has a mask") };
        let count = function.ty(inputs[0]).lanes();
        let is_defined = |lane: &u32| {
            inputs.get((lane / count) as usize).is_some_and(|&input| function.constant(input) != Some(Constant::Undef))
        };
        function.shuffle_mask(id).map(|lane| lane.filter(is_defined)).collect()
    }

    /// The `count` lanes of `vector` from `start` on, as far as it has them.
    pub fn slice(&self, vector: VReg, start: u32, count: u32) -> VReg {
        let ty = self.ty(vector);
        self.shuffle(vector, self.undef(ty), (start..start + count).map(|lane| (lane < ty.lanes()).then_some(lane)))
    }

    pub(super) fn shuffle_lanes(&self, operation: &Operation) -> VReg {
        let (ty, mask) = (operation.ty(), self.shuffle_mask(operation));
        let lanes: Values = operation.inputs().iter().flat_map(|&input| self.lanes(input)).collect();
        let pick = |lane: Option<u32>| lane.map_or_else(|| self.undef(ty.element()), |lane| lanes[lane as usize]);
        self.build(ty, &mask.into_iter().map(pick).collect::<Values>())
    }

    pub(super) fn shuffle_parts(&self, operation: &Operation) -> VReg {
        let (ty, [a, b]) = (operation.ty(), operation.first());
        if self.form(a) == Form::Lanes || self.registers.form(ty) == Form::Lanes {
            return self.shuffle_lanes(operation);
        }
        let mut sources = self.parts(a);
        let (piece, first_count) = (self.ty(sources[0]), sources.len());
        sources.extend(if self.form(b) == Form::Mask {
            self.mask_parts(b, piece.element_bits())
        } else {
            self.parts(b)
        });
        let (count, width) = (self.ty(a).lanes(), piece.lanes());
        let locate =
            |lane: u32| ((lane / count) as usize * first_count + (lane % count / width) as usize, lane % count % width);
        let gather = |lanes: &[Option<u32>]| {
            let place = |lane: u32| lanes.get(lane as usize).copied().flatten().map(locate);
            let mut used: SmallVec<[usize; 16]> = (0..width).filter_map(place).map(|(source, _)| source).collect();
            used.sort_unstable();
            used.dedup();
            let Some(&first) = used.first() else { return self.undef(piece) };
            // The first shuffle takes the lanes of two sources, and each further one adds those of another.
            (1..used.len().max(2)).fold(sources[first], |gathered, step| {
                let next = used.get(step).copied();
                let pick = |lane: u32| match place(lane)? {
                    (source, within) if Some(source) == next => Some(width + within),
                    (source, within) if step == 1 => (source == first).then_some(within),
                    (source, _) => (Some(source) < next).then_some(lane),
                };
                self.shuffle(
                    gathered,
                    next.map_or_else(|| self.undef(piece), |next| sources[next]),
                    (0..width).map(pick),
                )
            })
        };
        self.join(ty, &self.shuffle_mask(operation).chunks(width as usize).map(gather).collect::<Values>())
    }

    /// The parts of a vector of `i1` with lanes of `bits` bits.
    pub(super) fn mask_parts(&self, mask: VReg, bits: u32) -> Values {
        if self.constant_of(mask).is_some() {
            let ty = self.ty(mask).with_element(Type::int(bits));
            let lanes =
                (0..ty.lanes()).map(|lane| self.convert(O::G_SEXT, ty.element(), self.extract_lane(mask, lane)));
            return self.parts(self.build(ty, &lanes.collect::<Values>()));
        }
        self.resize_lanes(O::G_SEXT_HALF, self.parts(mask), self.ty(mask).lanes(), bits, InstFlags::NO_SIGNED_WRAP)
    }

    /// Gives the first `lanes` lanes of `parts` a width of `bits`, by steps of `extension` or of truncation.
    pub(super) fn resize_lanes(
        &self,
        extension: O,
        mut parts: Values,
        lanes: u32,
        bits: u32,
        flags: InstFlags,
    ) -> Values {
        loop {
            let own = self.ty(parts[0]).element_bits();
            if own == bits {
                return parts;
            }
            let next = if own < bits { own * 2 } else { own / 2 };
            let ty = full_vector(Type::int(next));
            let step = |index: usize| {
                if own < bits {
                    return Operation::new(extension, ty, &[parts[index / 2]]).with_detail(index as i64 % 2);
                }
                let pair = [parts[index * 2], *parts.get(index * 2 + 1).unwrap_or(&parts[index * 2])];
                Operation::new(O::G_TRUNC_PAIR, ty, &pair).with_flags(flags)
            };
            parts = (0..(lanes * next).div_ceil(VECTOR_BITS) as usize).map(|index| self.emit(step(index))).collect();
        }
    }

    /// Writes `G_ZEXT_HALF`, `G_SEXT_HALF` and `G_TRUNC_PAIR` as shuffles.
    pub(super) fn resize_by_shuffle(&self, operation: &Operation) -> VReg {
        let (ty, [a, b]) = (operation.ty(), operation.first());
        if operation.opcode == O::G_TRUNC_PAIR {
            return self.shuffle(self.bitcast(ty, a), self.bitcast(ty, b), (0..ty.lanes()).map(|lane| Some(lane * 2)));
        }
        let start = if operation.detail.imm() == Some(0) { 0 } else { ty.lanes() };
        let interleave = |upper| {
            let pairs = (start..start + ty.lanes()).flat_map(|lane| [Some(lane), Some(lane + ty.lanes() * 2)]);
            self.bitcast(ty, self.shuffle(a, upper, pairs))
        };
        match operation.opcode {
            O::G_ZEXT_HALF => interleave(self.like(a, 0)),
            _ if self.sign_bits(a) == ty.element_bits() / 2 => interleave(a),
            _ if ty.element_bits() < 64 => self.ashr(interleave(a), ty.element_bits() / 2),
            _ => interleave(self.sign_mask(a)),
        }
    }

    /// The same operations, and `G_MASK_BITS`, lane by lane.
    pub(super) fn resize_by_lanes(&self, operation: &Operation) -> VReg {
        let ty = operation.ty();
        let lanes = operation.inputs().iter().flat_map(|&input| self.lanes(input));
        if operation.opcode == O::G_MASK_BITS {
            let sign = |lane| self.zext(ty, self.lshr(lane, self.ty(lane).bits() - 1));
            return (0u32..)
                .zip(lanes)
                .fold(self.int(ty, 0), |bits, (at, lane)| self.or(bits, self.shl(sign(lane), at)));
        }
        let extension = if operation.opcode == O::G_ZEXT_HALF { O::G_ZEXT } else { O::G_SEXT };
        let count = ty.lanes() as usize;
        let lanes = lanes.skip(operation.detail.imm().map_or(0, |half| half as usize * count)).take(count);
        self.build(ty, &lanes.map(|lane| self.resize(extension, ty.element(), lane)).collect::<Values>())
    }
}
