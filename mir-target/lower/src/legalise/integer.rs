//! Writes integer operations with simpler ones, for scalars and vectors of any width.
//!
//! No expansion branches, so each works lane by lane too. One that could be written with another asks first whether the
//! target has that one, or the two would expand into each other for ever.

use mir_core::Condition::{Eq, Ne, Sgt, Slt, Ugt, Ult};
use mir_core::{InstFlags, Opcode as O, OpcodeGroup, Type, VReg};

use super::operation::Results;
use super::{Action, Emitter, Operation};

impl Emitter<'_> {
    pub(super) fn expand_integer(&self, operation: &Operation) -> Results {
        self.try_expand_integer(operation).unwrap_or_else(|| [self.call_library(operation); 2])
    }

    /// The expansion of `operation`, if it has one.
    pub(super) fn try_expand_integer(&self, operation: &Operation) -> Option<Results> {
        let (opcode, ty, [a, b, c, d]) = (operation.opcode, operation.ty(), operation.first());
        let flag = ty.with_element(Type::I1);
        let pick = |condition| self.select(self.compare(condition, a, b), a, b);
        let value = match opcode {
            O::G_SREM | O::G_UREM => {
                let division = if opcode == O::G_SREM { O::G_SDIV } else { O::G_UDIV };
                if matches!(self.action(division, ty), Action::Expand | Action::Library) {
                    return None;
                }
                self.sub(a, self.mul(self.apply(division, &[a, b]), b))
            }
            O::G_ROTL | O::G_ROTR => self.funnel_shift(opcode == O::G_ROTL, a, a, b),
            O::G_FSHL | O::G_FSHR => self.funnel_shift(opcode == O::G_FSHL, a, b, c),
            O::G_SMULH | O::G_UMULH => self.multiply_high(opcode == O::G_SMULH, a, b),
            // The saturating difference is `a - b` if that is positive, and else 0.
            O::G_UMIN if self.action(O::G_USUBSAT, ty) == Action::Legal && ty.is_vector() => {
                self.sub(a, self.apply(O::G_USUBSAT, &[a, b]))
            }
            O::G_UMAX if self.action(O::G_USUBSAT, ty) == Action::Legal && ty.is_vector() => {
                self.add(b, self.apply(O::G_USUBSAT, &[a, b]))
            }
            O::G_SMIN => pick(Slt),
            O::G_SMAX => pick(Sgt),
            O::G_UMIN => pick(Ult),
            // Where there are flags, this test reads only the carry, which is quicker on many processors.
            O::G_UMAX if !ty.is_vector() => self.select(self.compare(Ult, a, b), b, a),
            O::G_UMAX => pick(Ugt),
            O::G_UADDSAT => {
                let [sum, carry] = self.apply_pair(O::G_UADDO, flag, &[a, b]);
                self.select(carry, self.int(ty, -1), sum)
            }
            O::G_USUBSAT => {
                let [difference, borrow] = self.apply_pair(O::G_USUBO, flag, &[a, b]);
                self.select(borrow, self.int(ty, 0), difference)
            }
            // A result that has wrapped has the wrong sign, so the limit is the one with the other sign.
            O::G_SADDSAT | O::G_SSUBSAT => {
                let checked = if opcode == O::G_SADDSAT { O::G_SADDO } else { O::G_SSUBO };
                let [wrapped, overflow] = self.apply_pair(checked, flag, &[a, b]);
                self.select(overflow, self.xor(self.sign_mask(wrapped), self.sign_bit(ty)), wrapped)
            }
            O::G_ABS if ty.is_vector() && self.action(O::G_SMAX, ty) == Action::Legal => {
                self.apply(O::G_SMAX, &[a, self.negate(a)])
            }
            O::G_ABS if ty.is_vector() && self.action(O::G_UMIN, ty) == Action::Legal => {
                self.apply(O::G_UMIN, &[a, self.negate(a)])
            }
            O::G_ABS => {
                let sign = self.sign_mask(a);
                self.sub(self.xor(a, sign), sign)
            }
            // Smearing the highest one over all lower bits leaves only the leading zeros clear.
            O::G_CTLZ => {
                let steps = (0..ty.element_bits().ilog2()).map(|step| 1u32 << step);
                self.apply(O::G_CTPOP, &[self.not(steps.fold(a, |x, step| self.or(x, self.lshr(x, step))))])
            }
            O::G_CTTZ => self.count_trailing_zeros(a),
            O::G_CTPOP => self.count_ones(a),
            O::G_BSWAP => self.swap_fields(a, 8, ty.element_bits()),
            O::G_BITREVERSE if ty.element_bits() == 8 => self.swap_fields(a, 1, 8),
            O::G_BITREVERSE => self.swap_fields(self.apply(O::G_BSWAP, &[a]), 1, 8),
            O::G_SELECT => self.blend(self.convert(O::G_SEXT, ty, a), b, c),
            _ if opcode.group() == OpcodeGroup::Overflow => return Some(self.check_overflow(opcode, a, b)),
            // The low words carry exactly if their sum is less than a term.
            O::G_ADD_WIDE => {
                let low = self.add(a, c);
                return Some([low, self.add(self.add(b, d), self.zext(ty, self.compare(Ult, low, a)))]);
            }
            O::G_SUB_WIDE => {
                return Some([self.sub(a, c), self.sub(self.sub(b, d), self.zext(ty, self.compare(Ult, a, c)))]);
            }
            O::G_UMUL_WIDE => return Some([self.mul(a, b), self.apply(O::G_UMULH, &[a, b])]),
            _ => return None,
        };
        Some([value; 2])
    }

    /// The bits of `then` where `mask` has ones, and elsewhere those of `otherwise`.
    pub(super) fn blend(&self, mask: VReg, then: VReg, otherwise: VReg) -> VReg {
        match (self.int_of(then), self.int_of(otherwise)) {
            (Some(-1), _) => self.or(mask, otherwise),
            (_, Some(-1)) => self.or(self.not(mask), then),
            _ => self.or(self.and(mask, then), self.and(self.not(mask), otherwise)),
        }
    }

    /// The high (`is_left`) or low half of `high:low`, shifted by `count` modulo the width of one half.
    fn funnel_shift(&self, is_left: bool, high: VReg, low: VReg, count: VReg) -> VReg {
        let ty = self.ty(high);
        let bits = ty.element_bits();
        let [same, opposite] = if is_left { [O::G_ROTL, O::G_ROTR] } else { [O::G_ROTR, O::G_ROTL] };
        if high == low && self.registers.holds(ty) && bits > 1 {
            if self.action(same, ty) == Action::Legal {
                return self.apply(same, &[high, count]);
            } else if self.action(opposite, ty) == Action::Legal {
                return self.apply(opposite, &[high, self.negate(count)]);
            }
        }
        let reduced = match self.int_of(count) {
            Some(count) if count >= 0 || bits <= 64 => self.like(high, ty.zero_extend(count) % u64::from(bits)),
            _ if bits.is_power_of_two() => self.and(count, bits - 1),
            _ => self.apply(O::G_UREM, &[count, self.like(count, bits)]),
        };
        let (near, far) = if is_left { (high, low) } else { (low, high) };
        let [toward, away] = if is_left { [O::G_SHL, O::G_LSHR] } else { [O::G_LSHR, O::G_SHL] };
        let entering = match self.int_of(reduced) {
            Some(0) => return near,
            Some(count) => self.apply(away, &[far, self.like(far, i64::from(bits) - count)]),
            None => {
                // Two steps, so that no count reaches the width.
                let rest = self.sub(self.like(far, bits - 1), reduced);
                self.apply(away, &[self.apply(away, &[far, self.like(far, 1)]), rest])
            }
        };
        self.or(self.apply(toward, &[near, reduced]), entering)
    }

    /// The whole product, in a type of at least twice the width.
    pub(super) fn multiply_widened(&self, is_signed: bool, a: VReg, b: VReg) -> VReg {
        let ty = self.ty(a);
        let doubled = ty.element_bits() * 2;
        let wider = self.wider(ty, if ty.is_vector() { doubled } else { doubled.max(32) });
        let extension = if is_signed { O::G_SEXT } else { O::G_ZEXT };
        self.mul(self.convert(extension, wider, a), self.convert(extension, wider, b))
    }

    /// The upper half of the whole product.
    fn multiply_high(&self, is_signed: bool, a: VReg, b: VReg) -> VReg {
        let ty = self.ty(a);
        let bits = ty.element_bits();
        if ty.element() != self.registers.word {
            return self.trunc(ty, self.lshr(self.multiply_widened(is_signed, a, b), bits));
        }
        if is_signed {
            // Read as unsigned, a negative factor is 2^bits too large, which adds the other factor to the upper half.
            let corrections = self.add(self.and(self.sign_mask(a), b), self.and(self.sign_mask(b), a));
            return self.sub(self.apply(O::G_UMULH, &[a, b]), corrections);
        }
        if !ty.is_vector() && self.action(O::G_UMUL_WIDE, ty) == Action::Legal {
            return self.apply_pair(O::G_UMUL_WIDE, ty, &[a, b])[1];
        }
        // Long multiplication on half words. A product of two plus a third fits a word, so no sum carries.
        let half = bits / 2;
        let halves = |value| [self.extend_in_place(O::G_ZEXT, value, half), self.lshr(value, half)];
        let [a_low, a_high] = halves(a);
        let [b_low, b_high] = halves(b);
        let first_cross = self.add(self.mul(a_high, b_low), self.lshr(self.mul(a_low, b_low), half));
        let [middle, first_carry] = halves(first_cross);
        let second_carry = self.lshr(self.add(self.mul(a_low, b_high), middle), half);
        self.add(self.add(self.mul(a_high, b_high), first_carry), second_carry)
    }

    /// The wrapped result, and whether it differs from the true one.
    fn check_overflow(&self, opcode: O, a: VReg, b: VReg) -> Results {
        let ty = self.ty(a);
        match opcode {
            O::G_UADDO => {
                let sum = self.add(a, b);
                [sum, self.compare(Ult, sum, a)]
            }
            O::G_USUBO => [self.sub(a, b), self.compare(Ult, a, b)],
            // A sum has overflowed if its sign differs from those of both terms.
            O::G_SADDO => {
                let sum = self.add(a, b);
                [sum, self.test(Slt, self.and(self.xor(sum, a), self.xor(sum, b)), 0)]
            }
            // A difference has if the terms' signs differ, and its own differs from the first's.
            O::G_SSUBO => {
                let difference = self.sub(a, b);
                [difference, self.test(Slt, self.and(self.xor(a, b), self.xor(a, difference)), 0)]
            }
            // The rest are products. One fits if its upper half only extends the lower.
            _ if ty.element() != self.registers.word => {
                let product = self.multiply_widened(opcode == O::G_SMULO, a, b);
                let low = self.trunc(ty, product);
                let extension = if opcode == O::G_SMULO { O::G_SEXT } else { O::G_ZEXT };
                [low, self.compare(Ne, product, self.convert(extension, self.ty(product), low))]
            }
            O::G_SMULO => {
                let low = self.mul(a, b);
                [low, self.compare(Ne, self.apply(O::G_SMULH, &[a, b]), self.sign_mask(low))]
            }
            _ if ty.is_vector() => [self.mul(a, b), self.test(Ne, self.apply(O::G_UMULH, &[a, b]), 0)],
            _ => {
                let [low, high] = self.apply_pair(O::G_UMUL_WIDE, ty, &[a, b]);
                [low, self.test(Ne, high, 0)]
            }
        }
    }

    fn count_trailing_zeros(&self, value: VReg) -> VReg {
        let ty = self.ty(value);
        if self.action(O::G_BITREVERSE, ty) == Action::Legal {
            return self.apply(O::G_CTLZ, &[self.apply(O::G_BITREVERSE, &[value])]);
        }
        // This has a one for each trailing zero, and no other.
        let below = self.and(self.not(value), self.add(value, -1));
        if self.action(O::G_CTPOP, ty) != Action::Legal && self.action(O::G_CTLZ, ty) == Action::Legal {
            return self.sub(self.like(value, ty.element_bits()), self.apply(O::G_CTLZ, &[below]));
        }
        self.apply(O::G_CTPOP, &[below])
    }

    /// Adds neighbouring fields of 1, 2 and 4 bits in place, and then all bytes into the top one.
    fn count_ones(&self, value: VReg) -> VReg {
        let ty = self.ty(value);
        let bits = ty.element_bits();
        let pairs = self.sub(value, self.and(self.lshr(value, 1), alternate(1)));
        let nibbles = self.add(self.and(pairs, alternate(2)), self.and(self.lshr(pairs, 2), alternate(2)));
        let bytes = self.and(self.add(nibbles, self.lshr(nibbles, 4)), alternate(4));
        let sum = match ty.is_vector() {
            true => (3..bits.ilog2()).fold(bytes, |sum, step| self.add(sum, self.shl(sum, 1u32 << step))),
            false => self.mul(bytes, u64::MAX / 0xff),
        };
        self.lshr(sum, bits - 8)
    }

    /// Reverses the order of the fields of `field` bits within each group of `group` bits.
    fn swap_fields(&self, value: VReg, field: u32, group: u32) -> VReg {
        (field.ilog2()..group.ilog2()).map(|step| 1u32 << step).fold(value, |value, width| {
            if width * 2 == self.ty(value).element_bits() {
                return self.apply(O::G_ROTL, &[value, self.like(value, width)]);
            }
            let mask = alternate(width);
            self.or(self.shl(self.and(value, mask), width), self.and(self.lshr(value, width), mask))
        })
    }

    /// Counts the zeros of a wide integer, given its words in the order in which they are searched.
    pub(super) fn count_zeros_in_words(&self, operation: &Operation, words: &[VReg]) -> VReg {
        let word = self.registers.word;
        let count = |index: usize, flags| {
            let zeros = self.emit(Operation::new(operation.opcode, word, &[words[index]]).with_flags(flags));
            self.add(zeros, index as u32 * word.bits())
        };
        (0..words.len() - 1).rev().fold(count(words.len() - 1, operation.flags), |later, index| {
            self.select(self.test(Eq, words[index], 0), later, count(index, InstFlags::ZERO_IS_POISON))
        })
    }
}

/// Runs of `width` ones and `width` zeros in turn, ones lowest.
fn alternate(width: u32) -> u64 {
    u64::MAX / ((1 << width) + 1)
}
