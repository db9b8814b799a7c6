//! Changes of the width of lanes, in steps that double or halve it.

use mir_core::{InstFlags, Opcode as O, Type, VReg};

use super::parts::full_vector;
use super::{Action, Emitter, Operation, Values};
use crate::opcode_families::VECTOR_BITS;

impl Emitter<'_> {
    /// The parts of a vector of `i1` with lanes of `bits` bits.
    pub(super) fn mask_parts(&self, mask: VReg, bits: u32) -> Values {
        let ty = self.ty(mask).with_element(Type::int(bits));
        if self.constant_of(mask).is_some() {
            let lanes =
                (0..ty.lanes()).map(|lane| self.convert(O::G_SEXT, ty.element(), self.extract_lane(mask, lane)));
            return self.parts(self.build(ty, &lanes.collect::<Values>()));
        }
        let parts = self.parts(mask);
        let pieces = match self.ty(parts[0]).element_bits() {
            own if own < bits => self.extend_lanes(parts, ty, true),
            own if own > bits => self.truncate_lanes(parts, ty, InstFlags::NO_SIGNED_WRAP),
            _ => parts,
        };
        self.regroup(pieces, ty.lanes(), self.registers.vector_part(ty).bits())
    }

    /// Registers that hold the lanes of `parts` extended to those of `ty`.
    pub(super) fn extend_lanes(&self, parts: Values, ty: Type, is_signed: bool) -> Values {
        let (in_one_step, by_halves) =
            if is_signed { (O::G_SEXT_LOW, O::G_SEXT_HALF) } else { (O::G_ZEXT_LOW, O::G_ZEXT_HALF) };
        let mut pieces = self.regroup(parts, ty.lanes(), VECTOR_BITS);
        let (narrow, part) = (self.ty(pieces[0]), self.registers.vector_part(ty));
        // One step is better than several, unless it only doubles the lanes within 128 bits.
        if 2 * narrow.element_bits() * VECTOR_BITS < part.element_bits() * part.bits()
            && self.is_native(in_one_step, part, narrow)
        {
            let extend_from = |start: u32| {
                let moved_down =
                    (0..narrow.lanes()).map(|lane| (lane < part.lanes()).then_some(start % narrow.lanes() + lane));
                let source = self.shuffle(pieces[(start / narrow.lanes()) as usize], self.undef(narrow), moved_down);
                self.emit(Operation::new(in_one_step, part, &[source]))
            };
            return (0..ty.lanes()).step_by(part.lanes() as usize).map(extend_from).collect();
        }
        while self.ty(pieces[0]).element_bits() < ty.element_bits() {
            let wider = full_vector(Type::int(2 * self.ty(pieces[0]).element_bits()));
            let extend = |index: u32| {
                Operation::new(by_halves, wider, &[pieces[index as usize / 2]]).with_detail(i64::from(index % 2))
            };
            pieces = (0..ty.lanes().div_ceil(wider.lanes())).map(|index| self.emit(extend(index))).collect();
        }
        pieces
    }

    /// Registers that hold the lanes of `parts` truncated to those of `ty`. `flags` may say that nothing is lost.
    pub(super) fn truncate_lanes(&self, mut parts: Values, ty: Type, mut flags: InstFlags) -> Values {
        let halved = |from: Type| Type::int(from.element_bits() / 2).vector(2 * from.lanes());
        let (from, bits) = (self.ty(parts[0]), ty.element_bits());
        let cut = from.element_bits() - bits;
        flags &= InstFlags::NO_SIGNED_WRAP | InstFlags::NO_UNSIGNED_WRAP;
        if parts.iter().all(|&part| self.sign_bits(part) > cut) {
            flags |= InstFlags::NO_SIGNED_WRAP;
        } else if parts.iter().all(|&part| self.leading_zeros(part) >= cut) {
            flags |= InstFlags::NO_UNSIGNED_WRAP;
        }
        // A target that lowers a step itself has only packings that saturate. One mask then serves all the steps.
        if flags.is_empty() && cut > bits && self.target.action(O::G_TRUNC_PAIR, halved(from), from) == Action::Custom {
            parts = parts.into_iter().map(|part| self.and(part, (1i64 << bits) - 1)).collect();
            flags = InstFlags::NO_UNSIGNED_WRAP;
        }
        while self.ty(parts[0]).element_bits() > bits {
            let from = self.ty(parts[0]);
            if from.bits() > VECTOR_BITS && (parts.len() == 1 || !self.is_native(O::G_TRUNC_PAIR, halved(from), from)) {
                parts = self.regroup(parts, ty.lanes(), from.bits() / 2);
                continue;
            }
            // What fits the last width without a sign fits each earlier one with a sign.
            let is_last = halved(from).element_bits() == bits;
            let flags = if is_last || flags.is_empty() { flags } else { flags | InstFlags::NO_SIGNED_WRAP };
            let pack = |pair: &[VReg]| Operation::new(O::G_TRUNC_PAIR, halved(from), &[pair[0], pair[pair.len() - 1]]);
            parts = parts.chunks(2).map(|pair| self.emit(pack(pair).with_flags(flags))).collect();
        }
        parts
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

    /// The same operations, the extensions of the first lanes and `G_MASK_BITS`, lane by lane.
    pub(super) fn resize_by_lanes(&self, operation: &Operation) -> VReg {
        let ty = operation.ty();
        let lanes = operation.inputs().iter().flat_map(|&input| self.lanes(input));
        if operation.opcode == O::G_MASK_BITS {
            let sign = |lane| self.zext(ty, self.lshr(lane, self.ty(lane).bits() - 1));
            return (0u32..)
                .zip(lanes)
                .fold(self.int(ty, 0), |bits, (at, lane)| self.or(bits, self.shl(sign(lane), at)));
        }
        let extension = if matches!(operation.opcode, O::G_ZEXT_HALF | O::G_ZEXT_LOW) { O::G_ZEXT } else { O::G_SEXT };
        let count = ty.lanes() as usize;
        let lanes = lanes.skip(operation.detail.imm().map_or(0, |half| half as usize * count)).take(count);
        self.build(ty, &lanes.map(|lane| self.resize(extension, ty.element(), lane)).collect::<Values>())
    }
}
