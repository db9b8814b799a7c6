//! Writes scalar float operations with simpler ones, or else with calls of the run-time library.
//!
//! Operations on the sign become integer logic. A `ppcf128` is the sum of two `f64`, of which the first has the sign
//! and the larger magnitude. An expansion may round only once, and the comments say how where that is not plain.

use mir_core::Condition::{self, FOeq, FOge, FOgt, FOle, FOlt, FUne, FUno, Ne, Slt};
use mir_core::{FloatKind, FunctionFlags, InstFlags, Opcode as O, Type, VReg};

use super::{Action, Emitter, Operation};

/// The bits by which `llvm.is.fpclass` names zero, subnormal, normal, infinity, signalling NaN and quiet NaN.
const POSITIVE_CLASS_BITS: [u32; 6] = [6, 7, 8, 9, 0, 1];
const NEGATIVE_CLASS_BITS: [u32; 6] = [5, 4, 3, 2, 0, 1];

/// The bits of the exponent and of the fraction, which for the x87 includes the integer bit.
pub(super) fn field_widths(ty: Type) -> (u32, u32) {
    let exponent = match ty.float_kind() {
        Some(FloatKind::Half) => 5,
        Some(FloatKind::Brain | FloatKind::Single) => 8,
        Some(FloatKind::Double) => 11,
        _ => 15,
    };
    (exponent, ty.element_bits() - exponent - 1)
}

pub(super) fn is_half(ty: Type) -> bool {
    ty.has_floats() && ty.element_bits() == 16
}

impl Emitter<'_> {
    pub(super) fn expand_float(&self, operation: &Operation) -> VReg {
        let (opcode, (ty, from), [a, b, c]) = (operation.opcode, self.key_types(operation), operation.first());
        let is_pair = ty == Type::PPCF128;
        match opcode {
            O::G_FNEG | O::G_FABS | O::G_FCOPYSIGN if is_pair => {
                let negated = self.join(ty, &[0, 1].map(|part| self.apply(O::G_FNEG, &[self.parts(a)[part]])));
                match opcode {
                    O::G_FNEG => negated,
                    O::G_FABS => self.select(self.is_negative(a), negated, a),
                    _ => self.select(self.xor(self.is_negative(a), self.is_negative(b)), negated, a),
                }
            }
            O::G_FCOPYSIGN if ty.bits() > 64 && self.is_native(O::G_FNEG, ty, ty) && !ty.is_vector() => {
                let differs = self.xor(self.is_negative(a), self.is_negative(b));
                self.select(differs, self.apply(O::G_FNEG, &[a]), a)
            }
            O::G_FNEG | O::G_FABS | O::G_FCOPYSIGN => self.change_sign(opcode, a, b),
            O::G_SELECT => self.bitcast(ty, self.select(a, self.as_int(b), self.as_int(c))),
            O::G_FPEXT | O::G_FPTRUNC => self.change_precision(operation),
            O::G_FPTOSI | O::G_FPTOUI => self.float_to_integer(operation),
            O::G_SITOFP | O::G_UITOFP => self.integer_to_float(operation),
            O::G_FPTOSI_SAT | O::G_FPTOUI_SAT => self.saturate(opcode == O::G_FPTOSI_SAT, ty, a),
            O::G_FMULADD => {
                let step = |opcode, x, y| self.emit(Operation::new(opcode, ty, &[x, y]).with_flags(operation.flags));
                step(O::G_FADD, step(O::G_FMUL, a, b), c)
            }
            O::G_FMA if is_half(ty) => self.fuse_shorts([a, b, c]),
            _ if is_half(from) => {
                // Single precision has more than twice the bits, which is enough to round once in effect.
                let widened = operation.map_inputs(|_, input| self.convert(O::G_FPEXT, Type::F32, input));
                match opcode {
                    O::G_FCMP => self.emit(widened),
                    _ => self.convert(O::G_FPTRUNC, ty, self.emit(widened.with_type(Type::F32))),
                }
            }
            O::G_FCMP if is_pair => self.compare_pairs(operation.condition(), a, b),
            // Against a constant that is a number, a NaN loses the comparison by itself.
            O::G_FMINNUM | O::G_FMAXNUM if self.is_constant_number(b) => {
                self.select(self.compare(if opcode == O::G_FMINNUM { FOlt } else { FOgt }, a, b), a, b)
            }
            O::G_FROUND if self.rounds_by_truncating(ty) => {
                // One half would round the greatest number below one half up to one, so the float before it is added.
                let almost_half = match ty.element() {
                    Type::F32 => self.like(a, 0.5f32.next_down().to_bits()),
                    _ => self.like(a, 0.5f64.next_down().to_bits()),
                };
                let nudged = self.apply(O::G_FADD, &[a, self.apply(O::G_FCOPYSIGN, &[almost_half, a])]);
                self.apply(O::G_FTRUNC, &[nudged])
            }
            O::G_FMINNUM | O::G_FMAXNUM => {
                let best = self.select(self.compare(if opcode == O::G_FMINNUM { FOlt } else { FOgt }, b, a), b, a);
                match operation.flags.contains(InstFlags::NO_NANS) {
                    true => best,
                    false => self.select(self.compare(FUno, a, a), b, best),
                }
            }
            O::G_FMINIMUM | O::G_FMAXIMUM => {
                let best = self.order_with_zeros(opcode == O::G_FMINIMUM, a, b);
                self.select(self.compare(FUno, a, b), self.apply(O::G_FADD, &[a, b]), best)
            }
            _ => self.call_library(operation),
        }
    }

    /// Whether `value` is a constant `f32` or `f64`, or a vector of one, that is no NaN.
    fn is_constant_number(&self, value: VReg) -> bool {
        self.int_of(value).is_some_and(|bits| match self.ty(value).element() {
            Type::F32 => !f32::from_bits(bits as u32).is_nan(),
            Type::F64 => !f64::from_bits(bits as u64).is_nan(),
            _ => false,
        })
    }

    /// Whether the function leaves the floating-point environment alone, so that results round to the nearest.
    pub(super) fn rounds_to_nearest(&self) -> bool {
        !self.function().attributes.flags.contains(FunctionFlags::STRICT_FLOAT)
    }

    /// Whether `G_FROUND` on `ty` can be a sum and the target's `G_FTRUNC`.
    pub(super) fn rounds_by_truncating(&self, ty: Type) -> bool {
        let is_plain = matches!(ty.element(), Type::F32 | Type::F64);
        is_plain && self.is_native(O::G_FTRUNC, ty, ty) && self.rounds_to_nearest()
    }

    /// The lesser or greater of two numbers, with -0 less than 0.
    pub(super) fn order_with_zeros(&self, is_minimum: bool, a: VReg, b: VReg) -> VReg {
        let tie = self.and(self.compare(FOeq, a, b), self.is_negative(a));
        let is_less = self.or(self.compare(FOlt, a, b), tie);
        if is_minimum { self.select(is_less, a, b) } else { self.select(is_less, b, a) }
    }

    /// Whether the sign bit of a float is set.
    pub(super) fn is_negative(&self, value: VReg) -> VReg {
        let leading = if self.ty(value) == Type::PPCF128 { self.parts(value)[0] } else { value };
        self.test(Slt, self.as_int(leading), 0)
    }

    fn change_sign(&self, opcode: O, value: VReg, sign_source: VReg) -> VReg {
        let bits = self.as_int(value);
        let sign = self.sign_bit(self.ty(bits));
        let changed = match opcode {
            O::G_FNEG => self.xor(bits, sign),
            O::G_FABS => self.and(bits, self.not(sign)),
            _ => self.blend(sign, self.as_int(sign_source), bits),
        };
        self.bitcast(self.ty(value), changed)
    }

    /// Two to the power `exponent`, or infinity if that is too large.
    pub(super) fn power_of_two(&self, ty: Type, is_negative: bool, exponent: u32) -> VReg {
        if ty == Type::PPCF128 {
            return self.join(ty, &[self.power_of_two(Type::F64, is_negative, exponent), self.int(Type::F64, 0)]);
        }
        let (exponent_bits, fraction_bits) = field_widths(ty);
        let biased = (exponent + (1 << (exponent_bits - 1)) - 1).min((1 << exponent_bits) - 1);
        let upper = u128::from(u32::from(is_negative) << exponent_bits | biased);
        let bits = upper << fraction_bits | u128::from(ty == Type::F80) << 63;
        match ty.element_bits() {
            ..=64 => self.int(ty, bits as i64),
            _ => self.constant_of_bytes(ty, &bits.to_le_bytes()[..ty.bytes() as usize]),
        }
    }

    /// The leading doubles decide, unless they are equal.
    fn compare_pairs(&self, condition: Condition, a: VReg, b: VReg) -> VReg {
        let (a, b) = (self.parts(a), self.parts(b));
        let by_low = self.and(self.compare(FOeq, a[0], b[0]), self.compare(condition, a[1], b[1]));
        self.or(by_low, self.and(self.compare(FUne, a[0], b[0]), self.compare(condition, a[0], b[0])))
    }

    fn change_precision(&self, operation: &Operation) -> VReg {
        let (opcode, (ty, from), [value]) = (operation.opcode, self.key_types(operation), operation.first());
        match (ty, from) {
            _ if is_half(ty) => self.round_to_short(operation),
            (Type::PPCF128, _) if from.bits() <= 64 => {
                self.join(ty, &[self.convert(opcode, Type::F64, value), self.int(Type::F64, 0)])
            }
            (_, Type::PPCF128) if ty.bits() <= 64 => self.convert(opcode, ty, self.parts(value)[0]),
            (Type::F32, Type::BF16) => self.bitcast(ty, self.shl(self.trunc(Type::I32, self.as_int(value)), 16)),
            _ if is_half(from) && ty != Type::F32 => self.convert(opcode, ty, self.convert(opcode, Type::F32, value)),
            _ => self.call_library(operation),
        }
    }

    /// The integer type in which the run-time library converts values of type `ty`, if it can.
    fn library_integer(&self, ty: Type) -> Option<Type> {
        Some(Type::int(ty.bits().next_power_of_two().max(32))).filter(|ty| ty.bits() <= 2 * self.registers.word.bits())
    }

    fn float_to_integer(&self, operation: &Operation) -> VReg {
        let (opcode, (ty, from), [value]) = (operation.opcode, self.key_types(operation), operation.first());
        let word = self.registers.word;
        if is_half(from) {
            return self.convert(opcode, ty, self.convert(O::G_FPEXT, Type::F32, value));
        }
        let Some(rounded) = self.library_integer(ty) else { return self.float_to_huge(ty, value) };
        let has_signed = self.is_native(O::G_FPTOSI, word, from);
        if rounded != ty {
            self.promote(operation, rounded)[0]
        } else if ty.bits() < word.bits() && (has_signed || from == Type::PPCF128) {
            self.promote(operation, word)[0]
        } else if opcode == O::G_FPTOUI && ty == word && has_signed {
            // From 2^(bits-1) up, subtracting that limit is exact, and the signed conversion then lacks only the top bit.
            let limit = self.power_of_two(from, false, ty.bits() - 1);
            if self.function().attributes.flags.contains(FunctionFlags::STRICT_FLOAT) {
                // Slower, but it computes nothing that it discards, and so raises no exception for that.
                let is_large = self.compare(FOge, value, limit);
                let reduced = self.apply(O::G_FSUB, &[value, self.select(is_large, limit, self.int(from, 0))]);
                return self
                    .xor(self.convert(O::G_FPTOSI, ty, reduced), self.shl(self.zext(ty, is_large), ty.bits() - 1));
            }
            let large = self.convert(O::G_FPTOSI, ty, self.apply(O::G_FSUB, &[value, limit]));
            let small = self.convert(O::G_FPTOSI, ty, value);
            self.select(self.compare(FOge, value, limit), self.xor(large, self.sign_bit(ty)), small)
        } else {
            self.call_library(operation)
        }
    }

    fn integer_to_float(&self, operation: &Operation) -> VReg {
        let (opcode, (ty, from), [value]) = (operation.opcode, self.key_types(operation), operation.first());
        let word = self.registers.word;
        if is_half(ty) {
            return self.integer_to_short(opcode, ty, value);
        }
        if ty == Type::PPCF128 && from.bits() <= 32 {
            return self.convert(O::G_FPEXT, ty, self.convert(opcode, Type::F64, value));
        }
        let Some(rounded) = self.library_integer(from) else { return self.huge_to_float(operation) };
        let has_signed = self.is_native(O::G_SITOFP, ty, word);
        let is_small = operation.flags.contains(InstFlags::NON_NEGATIVE) || self.leading_zeros(value) > 0;
        if rounded != from {
            self.promote(operation, rounded)[0]
        } else if opcode == O::G_UITOFP && is_small && self.target.action(O::G_SITOFP, ty, from) == Action::Legal {
            self.convert(O::G_SITOFP, ty, value)
        } else if from.bits() < word.bits() && has_signed {
            self.promote(operation, word)[0]
        } else if opcode == O::G_UITOFP && from == word && has_signed {
            let is_large = self.test(Slt, value, 0);
            // If the float holds every such integer, the signed reading is exact, and is 2^bits too small when negative.
            let (_, fraction_bits) = field_widths(ty);
            if fraction_bits >= from.bits() {
                let correction = self.select(is_large, self.power_of_two(ty, false, from.bits()), self.int(ty, 0));
                return self.apply(O::G_FADD, &[self.convert(O::G_SITOFP, ty, value), correction]);
            }
            // Halving keeps the lost bit as a sticky one, so that the result is rounded only once.
            let halved = self.or(self.lshr(value, 1), self.and(value, 1));
            let converted = self.convert(O::G_SITOFP, ty, self.select(is_large, halved, value));
            self.select(is_large, self.apply(O::G_FADD, &[converted, converted]), converted)
        } else {
            self.call_library(operation)
        }
    }

    /// Converts the significand, and shifts it into place.
    fn float_to_huge(&self, ty: Type, value: VReg) -> VReg {
        let (from, widest) = (self.ty(value), Type::int(2 * self.registers.word.bits()));
        let scale = widest.bits() - 2;
        let split = self.intrinsic("frexp", &[from, Type::I32], &[self.apply(O::G_FABS, &[value])]);
        let scaled = self.apply(O::G_FMUL, &[split[0], self.power_of_two(from, false, scale)]);
        let significand = self.zext(ty, self.convert(O::G_FPTOSI, widest, scaled));
        let exponent = self.apply(O::G_SMAX, &[split[1], self.like(split[1], 0)]);
        let shift = self.sub(exponent, scale);
        let right = self.lshr(significand, self.zext(ty, self.negate(shift)));
        let magnitude = self.select(self.test(Slt, shift, 0), right, self.shl(significand, self.zext(ty, shift)));
        self.select(self.is_negative(value), self.negate(magnitude), magnitude)
    }

    /// Converts the leading bits with a sticky one for the rest, and scales the result.
    fn huge_to_float(&self, operation: &Operation) -> VReg {
        let ((ty, from), [value]) = (self.key_types(operation), operation.first());
        let widest = Type::int(2 * self.registers.word.bits());
        let is_signed = operation.opcode == O::G_SITOFP;
        let magnitude = if is_signed { self.apply(O::G_ABS, &[value]) } else { value };
        let zeros = self.trunc(Type::I32, self.apply(O::G_CTLZ, &[magnitude]));
        let excess = self.apply(O::G_USUBSAT, &[self.like(zeros, from.bits() - widest.bits()), zeros]);
        let leading = self.lshr(magnitude, self.zext(from, excess));
        let is_inexact = self.compare(Ne, self.shl(leading, self.zext(from, excess)), magnitude);
        let converted =
            self.convert(O::G_UITOFP, ty, self.or(self.trunc(widest, leading), self.zext(widest, is_inexact)));
        let scaled = self.intrinsic("ldexp", &[ty], &[converted, excess])[0];
        if is_signed { self.select(self.test(Slt, value, 0), self.apply(O::G_FNEG, &[scaled]), scaled) } else { scaled }
    }

    /// Converts with clamping, and gives 0 for a NaN. Where the plain conversion is poison, a select discards it.
    fn saturate(&self, is_signed: bool, ty: Type, value: VReg) -> VReg {
        let value = if is_half(self.ty(value)) { self.convert(O::G_FPEXT, Type::F32, value) } else { value };
        let (from, bits, zero) = (self.ty(value), ty.element_bits(), self.int(ty, 0));
        let converted = self.convert(if is_signed { O::G_FPTOSI } else { O::G_FPTOUI }, ty, value);
        let (least, floor) = if is_signed {
            (self.sign_bit(ty), self.power_of_two(from, true, bits - 1))
        } else {
            (zero, self.int(from, 0))
        };
        let ceiling = self.power_of_two(from, false, bits - u32::from(is_signed));
        let raised = self.select(self.compare(FOle, value, floor), least, converted);
        let clamped = self.select(self.compare(FOge, value, ceiling), self.not(least), raised);
        self.select(self.compare(FUno, value, value), zero, clamped)
    }

    /// Whether a float is in one of the classes that the bits of `classes` name, as `llvm.is.fpclass` numbers them.
    pub(super) fn is_in_classes(&self, value: VReg, classes: i64) -> VReg {
        let value = if self.ty(value) == Type::PPCF128 { self.parts(value)[0] } else { value };
        let ty = self.ty(value);
        let (exponent_bits, fraction_bits) = field_widths(ty);
        let bits = self.as_int(value);
        let magnitude = self.and(bits, self.not(self.sign_bit(ty.as_int())));
        let integer_bit = self.shl(self.like(bits, i32::from(ty == Type::F80)), fraction_bits - 1);
        let with_exponent = |biased: u32| self.or(self.shl(self.like(bits, biased), fraction_bits), integer_bit);
        let infinity = with_exponent((1 << exponent_bits) - 1);
        let quiet = self.or(infinity, self.bit(ty.as_int(), fraction_bits - 1 - u32::from(ty == Type::F80)));
        // The classes in the order of their magnitudes: where each starts, and its bits for either sign.
        let starts = [self.like(bits, 0), self.like(bits, 1), with_exponent(1), infinity, self.add(infinity, 1), quiet];
        // Each boundary between a wanted class and an unwanted one flips the answer for all larger magnitudes.
        let members = |class_bits: [u32; 6]| {
            let (mut any, mut inside) = (self.int(ty.with_element(Type::I1), 0), false);
            for (start, bit) in starts.into_iter().zip(class_bits) {
                if std::mem::replace(&mut inside, classes >> bit & 1 != 0) != inside {
                    let is_first = start == starts[0];
                    any = if is_first {
                        self.not(any)
                    } else {
                        self.xor(any, self.compare(Condition::Uge, magnitude, start))
                    };
                }
            }
            any
        };
        let positive = members(POSITIVE_CLASS_BITS);
        let is_wanted = |bit: u32| classes >> bit & 1 != 0;
        if POSITIVE_CLASS_BITS.map(is_wanted) == NEGATIVE_CLASS_BITS.map(is_wanted) {
            return positive;
        }
        self.select(self.test(Slt, bits, 0), members(NEGATIVE_CLASS_BITS), positive)
    }
}
