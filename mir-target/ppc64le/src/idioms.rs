//! Operations on vectors that the legaliser writes with a few others.

use mir_core::{Opcode as O, Type, VReg};
use mir_target_api::legalise::{Action, Emitter, Lowered, Operation};

/// Whether [`lower`] takes that operation, which is no single row.
pub(crate) fn is_lowered(opcode: O, ty: Type, from: Type) -> bool {
    let sums_into_words = ty == Type::V4I32 && matches!(from, Type::V16I8 | Type::V8I16);
    match opcode {
        O::G_SABD | O::G_UABD | O::G_BSWAP => matches!(ty, Type::V16I8 | Type::V8I16 | Type::V4I32 | Type::V2I64),
        O::G_SADD_GROUPS | O::G_UADD_GROUPS | O::G_UABD_GROUPS | O::G_SDOT => sums_into_words,
        O::G_SAVG_FLOOR | O::G_UAVG_FLOOR => matches!(ty, Type::V16I8 | Type::V8I16 | Type::V4I32),
        O::G_MUL => ty == Type::V2I64,
        O::G_FPEXT => ty == Type::V2F64 && from == Type::F32.vector(2),
        O::G_FPTRUNC => from == Type::V2F64 && ty == Type::F32.vector(2),
        _ => false,
    }
}

pub(crate) fn lower(e: &Emitter<'_>, operation: &Operation) -> Lowered {
    let ty = operation.ty();
    let dot = |opcode: O, a: VReg, b: VReg, sum: VReg| e.emit(Operation::new(opcode, ty, &[a, b, sum]));
    Lowered::Value(match (operation.opcode, operation.inputs()) {
        // A sum of lanes is their dot product with ones.
        (O::G_UADD_GROUPS, &[a, sum]) => dot(O::G_UDOT, a, e.like(a, 1), sum),
        (O::G_SADD_GROUPS, &[a, sum]) if e.ty(a) == Type::V16I8 => dot(O::G_USDOT, e.like(a, 1), a, sum),
        (O::G_SADD_GROUPS, &[a, sum]) => dot(O::G_SDOT, a, e.like(a, 1), sum),
        // Of two bytes only one may be signed. `a + 128` is not, and `a * b` is `(a + 128) * b - 128 * b`.
        (O::G_SDOT, &[a, b, sum]) => {
            let bias = e.like(a, -128);
            let excess = dot(O::G_USDOT, bias, b, e.int(ty, 0));
            e.sub(dot(O::G_USDOT, e.xor(a, bias), b, sum), excess)
        }
        (O::G_MUL, &[a, b]) => multiply_doublewords(e, a, b),
        (O::G_BSWAP, &[a]) => {
            let bytes = e.bitcast(Type::V16I8, a);
            let last_of_lane = ty.element().bytes() - 1;
            e.bitcast(ty, e.shuffle(bytes, bytes, (0..16).map(|byte| Some(byte ^ last_of_lane))))
        }
        // The conversions keep each single in the upper half of a doubleword.
        (O::G_FPEXT, &[singles]) => {
            let register = e.parts(singles)[0];
            let spread = e.shuffle(register, register, [0, 0, 1, 1].map(Some));
            e.intrinsic("ppc.vsx.xvcvspdp", &[ty], &[spread])[0]
        }
        (O::G_FPTRUNC, &[doubles]) => {
            let spread = e.intrinsic("ppc.vsx.xvcvdpsp", &[Type::V4F32], &[doubles])[0];
            e.shuffle(spread, spread, [1, 3].map(Some))
        }
        // Absolute differences and averages take a few steps. In narrow lanes that still beats extending them.
        _ => return Lowered::As(Action::Expand),
    })
}

/// Multiplies doublewords by their words, as only those have an instruction.
fn multiply_doublewords(e: &Emitter<'_>, a: VReg, b: VReg) -> VReg {
    let of_low_words = |name: &str, a: VReg, b: VReg| {
        e.intrinsic(name, &[Type::V2I64], &[a, b].map(|factor| e.bitcast(Type::V4I32, factor)))[0]
    };
    if e.sign_bits(a) > 32 && e.sign_bits(b) > 32 {
        return of_low_words("ppc.altivec.vmulosw", a, b);
    }
    let unsigned = |a: VReg, b: VReg| of_low_words("ppc.altivec.vmulouw", a, b);
    let mut product = unsigned(a, b);
    // Each high word meets the other's low word. The product of both high words is beyond 64 bits.
    if e.leading_zeros(a).max(e.leading_zeros(b)) < 32 {
        let turned = e.emit(Operation::new(O::G_ROTL, Type::V2I64, &[b, e.like(b, 32)]));
        let crossed = e.bitcast(Type::V2I64, e.mul(e.bitcast(Type::V4I32, a), e.bitcast(Type::V4I32, turned)));
        let upper = e.and(crossed, e.int(Type::V2I64, -1 << 32));
        return e.add(e.add(product, upper), e.shl(crossed, 32));
    }
    for (factor, other) in [(a, b), (b, a)] {
        if e.leading_zeros(factor) < 32 {
            product = e.add(product, e.shl(unsigned(e.lshr(factor, 32), other), 32));
        }
    }
    product
}
