//! Results of type `half` and `bfloat`, which are computed in a wider float and must still be rounded only once.
//!
//! Two roundings in a row can differ from one: the first may land exactly between two short floats. So a step that
//! would be inexact *rounds to odd*: it drops the excess bits and sets the last one that it keeps if any was set. With
//! two or more bits to spare, the next rounding then sees on which side of every boundary the exact value lies.

use mir_core::Condition::{FOgt, FOne, FOrd, Ne, Ult};
use mir_core::{FunctionFlags, Opcode as O, Type, VReg};

use super::float::field_widths;
use super::{Emitter, Operation};

/// The bits of an `f64`'s significand, the implicit one included.
const DOUBLE_PRECISION: u32 = 53;
const DOUBLE_EXPONENT_MASK: u64 = f64::INFINITY.to_bits();

impl Emitter<'_> {
    /// Replaces a `G_FPTRUNC` to a 16-bit float.
    pub(super) fn round_to_short(&self, operation: &Operation) -> VReg {
        let (ty, value) = (operation.ty(), operation.inputs()[0]);
        let from = self.ty(value);
        // Only recent run-time libraries know `bfloat`, but only they signal its underflow.
        let is_inline = ty == Type::BF16
            && self.is_native(O::G_FADD, Type::F64, Type::F64)
            && !self.function().attributes.flags.contains(FunctionFlags::STRICT_FLOAT);
        if from == Type::PPCF128 || is_inline && from.bits() > 64 {
            self.convert(O::G_FPTRUNC, ty, self.round_to_odd_double(value))
        } else if is_inline {
            self.double_to_bfloat(self.convert(O::G_FPEXT, Type::F64, value))
        } else {
            self.call_library(operation)
        }
    }

    fn round_to_odd_double(&self, value: VReg) -> VReg {
        let nearest = self.convert(O::G_FPTRUNC, Type::F64, value);
        let widened = self.convert(O::G_FPEXT, self.ty(value), nearest);
        // A NaN takes no part in the ordered comparisons, which may signal it.
        let is_number = self.compare(FOrd, nearest, nearest);
        let zero = self.like(value, 0);
        let [rounded, exact] = [widened, value].map(|x| self.select(is_number, self.apply(O::G_FABS, &[x]), zero));
        let went_up = self.zext(Type::I64, self.compare(FOgt, rounded, exact));
        let is_inexact = self.zext(Type::I64, self.compare(FOne, rounded, exact));
        let truncated = self.sub(self.as_int(nearest), went_up);
        self.bitcast(Type::F64, self.or(truncated, is_inexact))
    }

    /// Adding a power of two whose last place is that of the `bfloat` makes the processor round there, in the current
    /// mode. Taking it away again is exact, and leaves an `f32` whose upper half is the result.
    fn double_to_bfloat(&self, value: VReg) -> VReg {
        let (_, double_fraction) = field_widths(Type::F64);
        let (_, bfloat_fraction) = field_widths(Type::BF16);
        let bits = self.as_int(value);
        let sign = self.and(bits, self.sign_bit(Type::I64));
        // Subnormal results share one last place, and past the largest exponent everything overflows.
        let least = self.like(bits, f64::from(f32::MIN_POSITIVE).to_bits());
        let greatest = self.like(bits, f64::from(f32::MAX).to_bits() & DOUBLE_EXPONENT_MASK);
        let exponent = self.and(bits, DOUBLE_EXPONENT_MASK);
        let exponent = self.apply(O::G_UMIN, &[self.apply(O::G_UMAX, &[exponent, least]), greatest]);
        let raised = self.add(exponent, u64::from(double_fraction - bfloat_fraction) << double_fraction);
        let shifter = self.bitcast(Type::F64, self.or(raised, sign));
        let rounded = self.apply(O::G_FSUB, &[self.apply(O::G_FADD, &[value, shifter]), shifter]);
        // A difference of zero has lost the sign.
        let rounded = self.apply(O::G_FCOPYSIGN, &[rounded, value]);
        let single = self.as_int(self.convert(O::G_FPTRUNC, Type::F32, rounded));
        self.bitcast(Type::BF16, self.trunc(Type::I16, self.lshr(single, 16)))
    }

    /// Replaces a `G_SITOFP` or `G_UITOFP` to a 16-bit float.
    pub(super) fn integer_to_short(&self, opcode: O, ty: Type, mut value: VReg) -> VReg {
        if ty == Type::F16 {
            // Every integer that does not overflow `f16` is exact in `f32`.
            return self.convert(O::G_FPTRUNC, ty, self.convert(opcode, Type::F32, value));
        }
        let bits = self.ty(value).bits();
        if bits > DOUBLE_PRECISION {
            let magnitude = if opcode == O::G_SITOFP { self.apply(O::G_ABS, &[value]) } else { value };
            let zeros = self.apply(O::G_CTLZ, &[magnitude]);
            let excess = self.apply(O::G_USUBSAT, &[self.like(value, bits - DOUBLE_PRECISION), zeros]);
            let dropped = self.sub(self.shl(self.like(value, 1), excess), 1);
            // The sum carries into the last bit that is kept if a dropped one is set.
            let sticky = self.add(self.and(value, dropped), dropped);
            value = self.and(self.or(value, sticky), self.not(dropped));
        }
        self.convert(O::G_FPTRUNC, ty, self.convert(opcode, Type::F64, value))
    }

    /// `a * b + c` on 16-bit floats, rounded once.
    ///
    /// The product is exact in `f64`. The sum is too, unless one term is far below the other. A small product then
    /// leaves the sum near `c`, which is on no boundary. But a product may lie on one, so a small `c` must not vanish:
    /// it is raised to a size that still changes the sum and crosses no other boundary. No `half` is that small.
    pub(super) fn fuse_shorts(&self, inputs: [VReg; 3]) -> VReg {
        const MIN_SHARE: f64 = 1.0 / (1u64 << 30) as f64;
        let ty = self.ty(inputs[0]);
        let [a, b, mut addend] = inputs.map(|input| self.convert(O::G_FPEXT, Type::F64, input));
        let product = self.apply(O::G_FMUL, &[a, b]);
        if ty == Type::BF16 {
            let least = self.apply(O::G_FMUL, &[product, self.like(product, MIN_SHARE.to_bits())]);
            let [own_size, least_size] = [addend, least].map(|x| self.and(self.as_int(x), i64::MAX));
            let is_small = self.and(self.test(Ne, own_size, 0), self.compare(Ult, own_size, least_size));
            let is_finite = self.test(Ult, least_size, DOUBLE_EXPONENT_MASK);
            let raised = self.apply(O::G_FCOPYSIGN, &[least, addend]);
            addend = self.select(self.and(is_small, is_finite), raised, addend);
        }
        self.convert(O::G_FPTRUNC, ty, self.apply(O::G_FADD, &[product, addend]))
    }
}
