//! Integers that no register holds: odd widths, and several words.
//!
//! An odd width is first promoted to the next register or to whole words. The words are then worked on as digits, the
//! lowest first, in the way of arithmetic on paper. Two words are divided by the run-time library. More are divided by
//! a loop that finds one bit of the quotient in each round, as here for `13 / 3` in four bits:
//!
//! ```text
//! remainder:dividend    shifted left    remainder >= 3?    afterwards
//!      0000:1101         0001:101_           no            0001:1010
//!      0001:1010         0011:010_           yes           0000:0101     subtract, and shift in a one
//!      0000:0101         0000:101_           no            0000:1010
//!      0000:1010         0001:010_           no            0001:0100     remainder 1, quotient 4
//! ```

use mir_core::Condition::{self, Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use mir_core::{Opcode as O, Type, VReg};

use super::operation::Results;
use super::parts::Form;
use super::{Emitter, Operation, Values};

impl Emitter<'_> {
    /// Replaces an operation on an integer that no register holds.
    pub(super) fn split_integers(&self, operation: &Operation) -> Results {
        let (opcode, (ty, _), [a, b]) = (operation.opcode, self.key_types(operation), operation.first());
        if opcode.is_resize() {
            return [self.resize_parts(opcode, ty, a); 2];
        }
        let (word, count) = self.registers.split(ty);
        let whole = Type::int((word.bits() * count as u32).max(8));
        if whole != ty {
            return self.promote(operation, whole);
        }
        let (mut x, y) = (self.parts(a), self.parts(b));
        let words: Values = match opcode {
            _ if opcode.is_logic() => x.iter().zip(&y).map(|(&x, &y)| self.apply(opcode, &[x, y])).collect(),
            O::G_ADD | O::G_SUB if count == 2 => {
                let pair = if opcode == O::G_ADD { O::G_ADD_WIDE } else { O::G_SUB_WIDE };
                self.apply_pair(pair, word, &[x[0], x[1], y[0], y[1]])[..].into()
            }
            O::G_ADD | O::G_SUB => self.add_words(opcode, &x, &y),
            O::G_MUL => self.multiply_words(&x, &y),
            O::G_SHL | O::G_LSHR | O::G_ASHR => self.shift_words(opcode, x, y[0]),
            O::G_BSWAP | O::G_BITREVERSE => x.iter().rev().map(|&x| self.apply(opcode, &[x])).collect(),
            O::G_ICMP => return [self.compare_words(operation.condition(), &x, &y); 2],
            O::G_CTPOP => {
                let sum = x.iter().fold(self.int(word, 0), |sum, &x| self.add(sum, self.apply(opcode, &[x])));
                return [self.zext(ty, sum); 2];
            }
            O::G_CTLZ | O::G_CTTZ => {
                if opcode == O::G_CTLZ {
                    x.reverse();
                }
                return [self.zext(ty, self.count_zeros_in_words(operation, &x)); 2];
            }
            _ if opcode.is_division() && count == 2 => return [self.call_library(operation); 2],
            _ if opcode.is_division() => return [self.divide_in_loop(operation); 2],
            _ => return self.expand_integer(operation),
        };
        [self.join(ty, &words); 2]
    }

    /// Truncates by dropping words, or extends the top word in place and adds words of zeros or of the sign.
    fn resize_parts(&self, opcode: O, ty: Type, value: VReg) -> VReg {
        let (part, count) = self.registers.split(ty);
        let mut parts = self.parts(value);
        let last = parts.len() - 1;
        if opcode == O::G_TRUNC {
            parts.truncate(count);
            parts[0] = self.trunc(part, parts[0]);
            return self.join(ty, &parts);
        }
        let top_bits = self.ty(value).bits() - last as u32 * part.bits();
        parts[last] = self.convert(opcode, part, self.extend_in_place(opcode, parts[last], top_bits));
        if count > parts.len() {
            let fill = if opcode == O::G_SEXT { self.sign_mask(parts[last]) } else { self.int(part, 0) };
            parts.extend(std::iter::repeat_n(fill, count - parts.len()));
        }
        self.join(ty, &parts)
    }

    /// Replaces a select on one condition by a select for each part.
    pub(super) fn select_parts(&self, operation: &Operation) -> VReg {
        let [condition, then, otherwise] = operation.first();
        let split = |value| if self.form(value) == Form::Mask { self.registers_of(value) } else { self.parts(value) };
        let select = |(then, otherwise)| {
            self.emit(operation.with_type(self.ty(then)).with_inputs(&[condition, then, otherwise]))
        };
        self.join(operation.ty(), &split(then).into_iter().zip(split(otherwise)).map(select).collect::<Values>())
    }

    /// Adds or subtracts word by word. Each step is done on a pair whose high word is zero, which catches the carry.
    fn add_words(&self, opcode: O, x: &[VReg], y: &[VReg]) -> Values {
        let word = self.registers.word;
        let pair = if opcode == O::G_ADD { O::G_ADD_WIDE } else { O::G_SUB_WIDE };
        let zero = self.int(word, 0);
        let mut carry = zero;
        let step = |(&x, &y)| {
            let [low, high] = self.apply_wide(pair, [x, zero], y);
            let [low, high] = self.apply_wide(pair, [low, high], carry);
            // A borrow leaves -1 in the high word.
            carry = if opcode == O::G_ADD { high } else { self.negate(high) };
            low
        };
        x.iter().zip(y).map(step).collect()
    }

    /// Adds a word to a pair of words, or subtracts it.
    fn apply_wide(&self, opcode: O, [low, high]: [VReg; 2], word: VReg) -> [VReg; 2] {
        match self.int_of(word) {
            Some(0) => [low, high],
            _ => self.apply_pair(opcode, self.ty(word), &[low, high, word, self.like(word, 0)]),
        }
    }

    /// Long multiplication, without the columns past the width of the result:
    ///
    /// ```text
    ///                   y2     y1     y0
    /// row 0:         x0*y2  x0*y1  x0*y0      each product's high word carries into the next column
    /// row 1:         x1*y1  x1*y0
    /// row 2:         x2*y0
    /// ```
    ///
    /// A product plus two words always fits two words, so one carry word is enough.
    fn multiply_words(&self, x: &[VReg], y: &[VReg]) -> Values {
        let word = self.registers.word;
        let is_extended = |words: &[VReg]| match self.int_of(words[0]).zip(self.int_of(words[1])) {
            Some((low, high)) => high == low >> 63,
            None => self.source(words[1]) == Some((words[0], O::G_ASHR)) && self.sign_bits(words[1]) == word.bits(),
        };
        // The product of two sign-extended words is one signed multiplication.
        if x.len() == 2 && is_extended(x) && is_extended(y) && self.is_native(O::G_SMULH, word, word) {
            return [O::G_MUL, O::G_SMULH].iter().map(|&opcode| self.apply(opcode, &[x[0], y[0]])).collect();
        }
        // The code grows with the square of the width.
        const MAX_BITS: usize = 8192;
        if x.len() * word.bits() as usize > MAX_BITS {
            let why = format!("the multiplication is wider than the limit of {MAX_BITS} bits");
            return Values::repeating(self.refuse(word, why), x.len());
        }
        let zero = self.int(word, 0);
        let mut product = Values::repeating(zero, x.len());
        for (row, &x) in x.iter().enumerate().filter(|&(_, &x)| self.int_of(x) != Some(0)) {
            let mut carry = zero;
            for (column, &y) in (row..product.len()).zip(y) {
                if column + 1 == product.len() {
                    product[column] = self.add(self.add(product[column], carry), self.mul(x, y));
                    continue;
                }
                let is_zero = self.int_of(y) == Some(0);
                let partial = if is_zero { [zero; 2] } else { self.apply_pair(O::G_UMUL_WIDE, word, &[x, y]) };
                let sum = self.apply_wide(O::G_ADD_WIDE, partial, product[column]);
                [product[column], carry] = self.apply_wide(O::G_ADD_WIDE, sum, carry);
            }
        }
        product
    }

    /// Shifts without a branch, in two steps. First each word is shifted by the count modulo the word's width, and takes
    /// the missing bits from its neighbour. Then each higher bit of the count selects whether all words move by 1, 2, 4...
    /// places, as in a barrel shifter. A constant count folds the selects away.
    fn shift_words(&self, opcode: O, mut words: Values, count: VReg) -> Values {
        let bits = self.registers.word.bits();
        let last = words.len() - 1;
        // In this order of the words, every shift moves them toward the first.
        if opcode == O::G_SHL {
            words.reverse();
        }
        let fill = if opcode == O::G_ASHR { self.sign_mask(words[last]) } else { self.like(count, 0) };
        let within = self.and(count, bits - 1);
        for index in 0..last {
            let (own, next) = (words[index], words[index + 1]);
            words[index] = match (opcode, self.int_of(within), self.int_of(own), self.int_of(next)) {
                (_, Some(0), ..) => own,
                (O::G_SHL | O::G_LSHR, _, _, Some(0)) => self.apply(opcode, &[own, within]),
                (O::G_SHL, Some(count), Some(0), _) => self.lshr(next, i64::from(bits) - count),
                (O::G_SHL, ..) => self.apply(O::G_FSHL, &[own, next, count]),
                _ => self.apply(O::G_FSHR, &[next, own, count]),
            };
        }
        words[last] = self.apply(opcode, &[words[last], within]);
        for distance in (0..=last.ilog2()).map(|step| 1 << step) {
            let moves = self.test(Ne, self.and(count, bits * distance as u32), 0);
            for index in 0..=last {
                words[index] = self.select(moves, *words.get(index + distance).unwrap_or(&fill), words[index]);
            }
        }
        if opcode == O::G_SHL {
            words.reverse();
        }
        words
    }

    /// The highest word that differs decides. Only the top word has a sign.
    fn compare_words(&self, condition: Condition, x: &[VReg], y: &[VReg]) -> VReg {
        let last = x.len() - 1;
        if condition.is_equality() {
            let differences = x.iter().zip(y).map(|(&x, &y)| self.xor(x, y));
            return self.test(condition, differences.fold(self.like(x[0], 0), |any, next| self.or(any, next)), 0);
        }
        // Against the least or greatest lower words, the top word decides alone.
        let extreme = if matches!(condition, Slt | Sge | Ult | Uge) { 0 } else { -1 };
        if y[..last].iter().all(|&word| self.int_of(word) == Some(extreme)) {
            return self.compare(condition, x[last], y[last]);
        }
        let (unsigned, strict) = match condition {
            Slt | Ult => (Ult, Ult),
            Sle | Ule => (Ule, Ult),
            Sgt | Ugt => (Ugt, Ugt),
            _ => (Uge, Ugt),
        };
        (1..=last).fold(self.compare(unsigned, x[0], y[0]), |lower, index| {
            let order = match strict {
                Ult if index == last && condition.is_signed() => Slt,
                Ugt if index == last && condition.is_signed() => Sgt,
                _ => strict,
            };
            self.or(self.compare(order, x[index], y[index]), self.and(self.compare(Eq, x[index], y[index]), lower))
        })
    }
}
