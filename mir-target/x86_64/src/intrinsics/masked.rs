//! LLVM's masked loads, stores and gathers, where AVX has an instruction: on lanes of 32 and 64 bits.

use mir_core::{Constant, Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

use crate::features::Features;
use crate::target::X86;

/// The addresses that one gather takes.
const GATHERED_LANES: u32 = 4;

/// Emits an intrinsic that accesses memory.
fn access(e: &Emitter<'_>, name: &str, results: &[Type], arguments: &[VReg]) -> Values {
    e.emit_intrinsic(&Intrinsic::new(name, results, arguments), None)
}

impl X86 {
    pub(super) fn masked_access(&self, e: &Emitter<'_>, call: &Intrinsic<'_>) -> Option<Values> {
        let fits = |ty: Type, mask: VReg| {
            let has_lanes = matches!(ty.element(), Type::I32 | Type::I64 | Type::F32 | Type::F64);
            let fills_registers = ty.bits() >= 128 && ty.lanes().is_power_of_two();
            self.has(Features::AVX) && has_lanes && fills_registers && e.ty(mask) == ty.with_element(Type::I1)
        };
        let signs_of = |ty: Type, mask: VReg| e.convert(O::G_SEXT, ty.as_int(), mask);
        let address_of = |place: VReg, index: usize, part: VReg| e.add(place, index as u32 * e.ty(part).bytes());
        match (call.name, call.results, call.arguments) {
            ("masked.load", &[ty], &[place, mask, other])
                if fits(ty, mask) && e.ty(place) == Type::I64 && e.ty(other) == ty =>
            {
                let load = |(index, signs): (usize, VReg)| {
                    let part = e.ty(signs).with_element(ty);
                    access(e, "x86.memory.load", &[part], &[address_of(place, index, signs), signs])[0]
                };
                let parts: Values = e.parts(signs_of(ty, mask)).into_iter().enumerate().map(load).collect();
                let loaded = e.join(ty, &parts);
                // The instruction clears the lanes that it does not load.
                let needs_no_blend = matches!(e.constant_of(other), Some(Constant::Undef | Constant::Int(0)));
                Some(Values::from([if needs_no_blend { loaded } else { e.select(mask, loaded, other) }]))
            }
            ("masked.store", [], &[value, place, mask]) if fits(e.ty(value), mask) && e.ty(place) == Type::I64 => {
                let signs = e.parts(signs_of(e.ty(value), mask));
                for (index, part) in e.parts(value).into_iter().enumerate() {
                    access(e, "x86.memory.store", &[], &[address_of(place, index, part), signs[index], part]);
                }
                Some(Values::new())
            }
            ("masked.gather", &[ty], &[places, mask, other])
                if self.has(Features::AVX2)
                    && fits(ty, mask)
                    && ty.lanes() >= GATHERED_LANES
                    && e.ty(places) == ty.with_element(Type::I64)
                    && e.ty(other) == ty =>
            {
                let (signs, piece) = (e.bitcast(ty, signs_of(ty, mask)), ty.vector(GATHERED_LANES));
                let gather = |start: u32| {
                    let [other, places, signs] =
                        [other, places, signs].map(|whole| e.slice(whole, start, GATHERED_LANES));
                    let (no_base, scale) = (e.int(Type::I64, 0), e.int(Type::I8, 1));
                    access(e, "x86.memory.gather", &[piece], &[other, no_base, places, signs, scale])[0]
                };
                let pieces: Values = (0..ty.lanes()).step_by(GATHERED_LANES as usize).map(gather).collect();
                Some(Values::from([e.join_pieces(ty, &pieces)]))
            }
            _ => None,
        }
    }
}
