//! Shuffles of any length.

use mir_core::{Constant, Opcode as O, Operand, Type, VReg};
use smallvec::SmallVec;

use super::parts::Form;
use super::{Emitter, Operation, Values};

/// For each lane of a shuffle's result, a lane of both inputs in a row, or none.
pub type Mask = SmallVec<[Option<u32>; 16]>;

/// Where a lane of a shuffle's result comes from, among the registers of both inputs.
#[derive(Clone, Copy)]
struct Origin {
    register: usize,
    lane: u32,
}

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

    /// Writes a shuffle as moves of single lanes.
    pub(super) fn shuffle_lanes(&self, operation: &Operation) -> VReg {
        let (ty, mask) = (operation.ty(), self.shuffle_mask(operation));
        let lanes: Values = operation.inputs().iter().flat_map(|&input| self.lanes(input)).collect();
        let pick = |lane: Option<u32>| lane.map_or_else(|| self.undef(ty.element()), |lane| lanes[lane as usize]);
        self.build(ty, &mask.into_iter().map(pick).collect::<Values>())
    }

    /// Writes a shuffle of which some vector is in no one register.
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
        let (piece, registers_of_a) = (self.ty(sources[0]), sources.len());
        let second = if self.form(b) == Form::Mask { self.mask_parts(b, piece.element_bits()) } else { self.parts(b) };
        sources.extend(self.regroup(second, self.ty(b).lanes(), bits));

        let input_lanes = self.ty(a).lanes();
        let locate = |lane: u32| {
            let (input, within) = (lane / input_lanes, lane % input_lanes);
            let register = input as usize * registers_of_a + (within / piece.lanes()) as usize;
            Origin { register, lane: within % piece.lanes() }
        };
        let origins: SmallVec<[_; 16]> = self.shuffle_mask(operation).iter().map(|lane| lane.map(locate)).collect();
        let pieces = origins.chunks(piece.lanes() as usize).map(|origins| self.gather_lanes(&sources, origins));
        self.join_pieces(ty, &pieces.collect::<Values>())
    }

    /// One register with the lanes of `sources` that `origins` name. The first shuffle takes the lanes of two sources,
    /// and each further one keeps what is gathered and adds the lanes of another.
    fn gather_lanes(&self, sources: &[VReg], origins: &[Option<Origin>]) -> VReg {
        let ty = self.ty(sources[0]);
        let mut used: SmallVec<[usize; 16]> = origins.iter().flatten().map(|origin| origin.register).collect();
        used.sort_unstable();
        used.dedup();
        let Some(&first) = used.first() else { return self.undef(ty) };
        let mut gathered = sources[first];
        for step in 1..used.len().max(2) {
            let next = used.get(step).copied();
            let pick = |at: u32| match (*origins.get(at as usize)?)? {
                Origin { register, lane } if Some(register) == next => Some(ty.lanes() + lane),
                Origin { register, lane } if step == 1 => (register == first).then_some(lane),
                Origin { register, .. } => (Some(register) < next).then_some(at),
            };
            let added = next.map_or_else(|| self.undef(ty), |next| sources[next]);
            gathered = self.shuffle(gathered, added, (0..ty.lanes()).map(pick));
        }
        gathered
    }
}
