//! Shuffles of any length.

use mir_core::{Constant, Opcode as O, Operand, Type, VReg};
use smallvec::SmallVec;

use super::parts::Form;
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
        let (ty, [a]) = (operation.ty(), operation.first());
        if self.form(a) == Form::Lanes || self.registers.form(ty) == Form::Lanes {
            return self.shuffle_lanes(operation);
        }
        let lane = self.ty(self.parts(a)[0]).element();
        let register_bits = |vector: Type| self.registers.vector_part(vector.with_element(lane)).bits();
        let bits = register_bits(ty).min(register_bits(self.ty(a)));
        self.shuffle_pieces(operation, bits)
    }

    /// Writes a shuffle of any length with shuffles of two registers of `bits`.
    pub(super) fn shuffle_pieces(&self, operation: &Operation, bits: u32) -> VReg {
        let (ty, [a, b]) = (operation.ty(), operation.first());
        let mut sources = self.pieces(a, bits);
        let (piece, first_count) = (self.ty(sources[0]), sources.len());
        let second = if self.form(b) == Form::Mask { self.mask_parts(b, piece.element_bits()) } else { self.parts(b) };
        sources.extend(self.regroup(second, self.ty(b).lanes(), bits));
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
        self.join_pieces(ty, &self.shuffle_mask(operation).chunks(width as usize).map(gather).collect::<Values>())
    }
}
