//! The vector idioms that take a few instructions, or one whose operands differ from the generic operation's.

use mir_core::{Opcode as O, Type, VReg};
use mir_target_api::legalise::{Emitter, Operation};

use super::view;
use crate::features::Features;
use crate::target::X86;

impl X86 {
    /// Whether [`Self::lower_idiom`] is quicker than the wider arithmetic that the idiom stands for.
    pub(super) fn lowers_idiom(&self, opcode: O, ty: Type, from: Type) -> bool {
        match (opcode, ty.element_bits(), from.element_bits()) {
            (O::G_UAVG_FLOOR | O::G_UAVG_CEIL | O::G_SAVG_FLOOR | O::G_SAVG_CEIL, ..) => true,
            (O::G_UABD | O::G_SABD, 8 | 16, _) => true,
            (O::G_UABD | O::G_SABD, 32, _) | (O::G_PACK_SUSAT, 16, _) => self.has(Features::SSE4_1),
            (O::G_PACK_SSAT, 8 | 16, _) | (O::G_PACK_SUSAT, 8, _) | (O::G_SMULH_ROUND, 16, _) => true,
            (O::G_SDOT, 32, 16) | (O::G_UADD_GROUPS | O::G_UABD_GROUPS, 64, 8) => true,
            _ => false,
        }
    }

    /// The idiom's result, unless the legaliser's expansion is as good.
    pub(super) fn lower_idiom(&self, e: &Emitter<'_>, operation: &Operation) -> Option<VReg> {
        let (opcode, ty, inputs) = (operation.opcode, operation.ty(), operation.inputs());
        let (a, b) = (inputs[0], inputs[1]);
        let instruction = |name: &str, a: VReg, b: VReg| e.intrinsic(name, &[ty], &[a, b])[0];
        let packing = |name: &str| in_order_after_packing(e, instruction(name, a, b));
        // Flipping the sign bit maps signed numbers to unsigned ones in the same order.
        let flip = |value: VReg| e.xor(value, e.sign_bit(ty));
        Some(match (opcode, ty.element_bits()) {
            (O::G_UAVG_FLOOR, 8) => e.sub(e.apply(O::G_UAVG_CEIL, inputs), e.and(e.xor(a, b), 1)),
            (O::G_SAVG_FLOOR, 8) => flip(e.apply(O::G_UAVG_FLOOR, &[flip(a), flip(b)])),
            (O::G_SAVG_CEIL, 8) => flip(e.apply(O::G_UAVG_CEIL, &[flip(a), flip(b)])),
            (O::G_UABD, 16) => e.or(e.apply(O::G_USUBSAT, &[a, b]), e.apply(O::G_USUBSAT, &[b, a])),
            (O::G_SABD, 8) if !self.has(Features::SSE4_1) => e.apply(O::G_UABD, &[flip(a), flip(b)]),
            // The two top bits of the low half, rounded, go below the high half.
            (O::G_SMULH_ROUND, _) => {
                let rounded = e.apply(O::G_UAVG_CEIL, &[e.lshr(e.mul(a, b), 14), e.like(a, 0)]);
                e.add(e.shl(e.apply(O::G_SMULH, inputs), 1), rounded)
            }
            (O::G_PACK_SSAT, 8) => packing("x86.sse2.packsswb.128"),
            (O::G_PACK_SSAT, _) => packing("x86.sse2.packssdw.128"),
            (O::G_PACK_SUSAT, 8) => packing("x86.sse2.packuswb.128"),
            (O::G_PACK_SUSAT, _) => packing("x86.sse41.packusdw"),
            (O::G_SDOT, _) => e.add(inputs[2], instruction("x86.sse2.pmadd.wd", a, b)),
            (O::G_UABD_GROUPS, _) => e.add(inputs[2], instruction("x86.sse2.psad.bw", a, b)),
            (O::G_UADD_GROUPS, _) => e.add(b, instruction("x86.sse2.psad.bw", a, e.like(a, 0))),
            _ => return None,
        })
    }
}

/// On 256 bits, a packing takes 64 bits from each input in turn.
fn in_order_after_packing(e: &Emitter<'_>, packed: VReg) -> VReg {
    let ty = e.ty(packed);
    if ty.bits() == 128 {
        return packed;
    }
    let quadwords = view(e, packed, Type::I64);
    e.bitcast(ty, e.shuffle(quadwords, quadwords, [0, 2, 1, 3].map(Some)))
}
