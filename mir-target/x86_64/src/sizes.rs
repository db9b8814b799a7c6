//! The families of integer instructions that patterns choose from by size. Their forms with memory are in `fold`.

use mir_core::Opcode;

use crate::table::*;

/// One instruction on 8, 16, 32 and 64 bits.
pub(crate) type Sizes = [Opcode; 4];

/// The member of `sizes` that works on `bits` bits.
#[inline]
pub(crate) fn sized(sizes: Sizes, bits: u32) -> Opcode {
    sizes[bits.ilog2() as usize - 3]
}

/// An instruction whose last operand is a register or an immediate. For a shift, that register is `cl`.
#[derive(Clone, Copy)]
pub(crate) struct Binary {
    pub(crate) on_register: Sizes,
    pub(crate) on_immediate: Sizes,
}

impl Binary {
    /// The place of the size of `opcode`, if it is either form.
    pub(crate) fn size_of(&self, opcode: Opcode) -> Option<usize> {
        (0..4).find(|&size| self.on_register[size] == opcode || self.on_immediate[size] == opcode)
    }
}

macro_rules! binary {
    ($($name:ident = $on_register:expr, $on_immediate:expr;)*) => {$(
        pub(crate) const $name: Binary = Binary { on_register: $on_register, on_immediate: $on_immediate };
    )*};
}

binary! {
    ADD = [ADD8rr, ADD16rr, ADD32rr, ADD64rr], [ADD8ri, ADD16ri, ADD32ri, ADD64ri];
    ADC = [ADC8rr, ADC16rr, ADC32rr, ADC64rr], [ADC8ri, ADC16ri, ADC32ri, ADC64ri];
    SUB = [SUB8rr, SUB16rr, SUB32rr, SUB64rr], [SUB8ri, SUB16ri, SUB32ri, SUB64ri];
    SBB = [SBB8rr, SBB16rr, SBB32rr, SBB64rr], [SBB8ri, SBB16ri, SBB32ri, SBB64ri];
    AND = [AND8rr, AND16rr, AND32rr, AND64rr], [AND8ri, AND16ri, AND32ri, AND64ri];
    OR = [OR8rr, OR16rr, OR32rr, OR64rr], [OR8ri, OR16ri, OR32ri, OR64ri];
    XOR = [XOR8rr, XOR16rr, XOR32rr, XOR64rr], [XOR8ri, XOR16ri, XOR32ri, XOR64ri];
    CMP = [CMP8rr, CMP16rr, CMP32rr, CMP64rr], [CMP8ri, CMP16ri, CMP32ri, CMP64ri];
    TEST = [TEST8rr, TEST16rr, TEST32rr, TEST64rr], [TEST8ri, TEST16ri, TEST32ri, TEST64ri];
    SHL = [SHL8rCL, SHL16rCL, SHL32rCL, SHL64rCL], [SHL8ri, SHL16ri, SHL32ri, SHL64ri];
    SHR = [SHR8rCL, SHR16rCL, SHR32rCL, SHR64rCL], [SHR8ri, SHR16ri, SHR32ri, SHR64ri];
    SAR = [SAR8rCL, SAR16rCL, SAR32rCL, SAR64rCL], [SAR8ri, SAR16ri, SAR32ri, SAR64ri];
    ROL = [ROL8rCL, ROL16rCL, ROL32rCL, ROL64rCL], [ROL8ri, ROL16ri, ROL32ri, ROL64ri];
    ROR = [ROR8rCL, ROR16rCL, ROR32rCL, ROR64rCL], [ROR8ri, ROR16ri, ROR32ri, ROR64ri];
    STORE = [MOV8mr, MOV16mr, MOV32mr, MOV64mr], [MOV8mi, MOV16mi, MOV32mi, MOV64mi];
    LOCK_ADD =
        [LOCK_ADD8mr, LOCK_ADD16mr, LOCK_ADD32mr, LOCK_ADD64mr],
        [LOCK_ADD8mi, LOCK_ADD16mi, LOCK_ADD32mi, LOCK_ADD64mi];
    LOCK_SUB =
        [LOCK_SUB8mr, LOCK_SUB16mr, LOCK_SUB32mr, LOCK_SUB64mr],
        [LOCK_SUB8mi, LOCK_SUB16mi, LOCK_SUB32mi, LOCK_SUB64mi];
    LOCK_AND =
        [LOCK_AND8mr, LOCK_AND16mr, LOCK_AND32mr, LOCK_AND64mr],
        [LOCK_AND8mi, LOCK_AND16mi, LOCK_AND32mi, LOCK_AND64mi];
    LOCK_OR =
        [LOCK_OR8mr, LOCK_OR16mr, LOCK_OR32mr, LOCK_OR64mr],
        [LOCK_OR8mi, LOCK_OR16mi, LOCK_OR32mi, LOCK_OR64mi];
    LOCK_XOR =
        [LOCK_XOR8mr, LOCK_XOR16mr, LOCK_XOR32mr, LOCK_XOR64mr],
        [LOCK_XOR8mi, LOCK_XOR16mi, LOCK_XOR32mi, LOCK_XOR64mi];
}

pub(crate) const INC: Sizes = [INC8r, INC16r, INC32r, INC64r];
pub(crate) const DEC: Sizes = [DEC8r, DEC16r, DEC32r, DEC64r];
pub(crate) const NEG: Sizes = [NEG8r, NEG16r, NEG32r, NEG64r];
pub(crate) const XCHG: Sizes = [XCHG8rm, XCHG16rm, XCHG32rm, XCHG64rm];
pub(crate) const LOCK_XADD: Sizes = [LOCK_XADD8rm, LOCK_XADD16rm, LOCK_XADD32rm, LOCK_XADD64rm];
pub(crate) const LOCK_CMPXCHG: Sizes = [LOCK_CMPXCHG8mr, LOCK_CMPXCHG16mr, LOCK_CMPXCHG32mr, LOCK_CMPXCHG64mr];
