//! Arithmetic, comparisons, conversions and selects.

use mir_core::{Condition, InstFlags, Opcode};

use super::Body;
use crate::lower::kinds::{self, Kind};
use crate::lower::{FAST_MATH, Odds, Predicate, Value, WRAPS, float_condition};
use crate::types::Ty;
use crate::{Result, refuse};

const NONE: InstFlags = InstFlags::empty();

impl Body<'_> {
    /// Reads what can be an instruction or a constant expression, after its first `word` at byte `at`.
    #[inline]
    pub(super) fn operation(&mut self, word: &[u8], at: usize) -> Result<Value> {
        let (opcode, allowed) = match word {
            b"getelementptr" => return self.element_address(),
            b"icmp" => return self.compare_integers(),
            b"fcmp" => return self.compare_floats(),
            b"select" => return self.select(),
            b"zext" => return self.convert(Opcode::G_ZEXT, InstFlags::NON_NEGATIVE),
            b"sext" => return self.convert(Opcode::G_SEXT, NONE),
            b"trunc" => return self.convert(Opcode::G_TRUNC, WRAPS),
            b"bitcast" | b"addrspacecast" => return self.convert(Opcode::G_BITCAST, NONE),
            b"fpext" => return self.convert(Opcode::G_FPEXT, FAST_MATH),
            b"fptrunc" => return self.convert(Opcode::G_FPTRUNC, FAST_MATH),
            b"fptosi" => return self.convert(Opcode::G_FPTOSI, NONE),
            b"fptoui" => return self.convert(Opcode::G_FPTOUI, NONE),
            b"sitofp" => return self.convert(Opcode::G_SITOFP, NONE),
            b"uitofp" => return self.convert(Opcode::G_UITOFP, InstFlags::NON_NEGATIVE),
            b"ptrtoint" | b"ptrtoaddr" => return self.convert_pointer(false),
            b"inttoptr" => return self.convert_pointer(true),
            b"extractelement" => return self.extract_lane(),
            b"insertelement" => return self.insert_lane(),
            b"shufflevector" => return self.shuffle(),
            b"fneg" => return self.negate(),
            b"add" => (Opcode::G_ADD, WRAPS),
            b"sub" => (Opcode::G_SUB, WRAPS),
            b"mul" => (Opcode::G_MUL, WRAPS),
            b"shl" => (Opcode::G_SHL, WRAPS),
            b"and" => (Opcode::G_AND, NONE),
            b"or" => (Opcode::G_OR, InstFlags::DISJOINT),
            b"xor" => (Opcode::G_XOR, NONE),
            b"lshr" => (Opcode::G_LSHR, InstFlags::EXACT),
            b"ashr" => (Opcode::G_ASHR, InstFlags::EXACT),
            b"sdiv" if self.constant_depth == 0 => (Opcode::G_SDIV, InstFlags::EXACT),
            b"udiv" if self.constant_depth == 0 => (Opcode::G_UDIV, InstFlags::EXACT),
            b"srem" if self.constant_depth == 0 => (Opcode::G_SREM, NONE),
            b"urem" if self.constant_depth == 0 => (Opcode::G_UREM, NONE),
            b"fadd" => (Opcode::G_FADD, FAST_MATH),
            b"fsub" => (Opcode::G_FSUB, FAST_MATH),
            b"fmul" => (Opcode::G_FMUL, FAST_MATH),
            b"fdiv" => (Opcode::G_FDIV, FAST_MATH),
            b"frem" => (Opcode::G_FREM, FAST_MATH),
            _ => return self.unknown_operation(word, at),
        };
        self.binary(opcode, allowed)
    }

    /// Parses the words that qualify an operation.
    #[inline(always)]
    pub(super) fn flags(&mut self, allowed: InstFlags) -> Result<InstFlags> {
        // These start the most common types, and no flag.
        if matches!(self.parser.peek(), b'i' | b'p') { Ok(NONE) } else { self.flag_list(allowed) }
    }

    fn flag_list(&mut self, allowed: InstFlags) -> Result<InstFlags> {
        let mut flags = NONE;
        while matches!(self.parser.peek(), b'n' | b'e' | b'd' | b'f' | b'a' | b'c' | b'r') {
            let word = self.parser.peek_word();
            let (flag, kind) = match word {
                b"nsw" => (InstFlags::NO_SIGNED_WRAP, WRAPS),
                b"nuw" => (InstFlags::NO_UNSIGNED_WRAP, WRAPS),
                b"nneg" => (InstFlags::NON_NEGATIVE, InstFlags::NON_NEGATIVE),
                b"exact" => (InstFlags::EXACT, InstFlags::EXACT),
                b"disjoint" => (InstFlags::DISJOINT, InstFlags::DISJOINT),
                b"fast" => (FAST_MATH, FAST_MATH),
                b"nnan" => (InstFlags::NO_NANS, FAST_MATH),
                b"contract" => (InstFlags::CONTRACT, FAST_MATH),
                b"reassoc" => (InstFlags::REASSOCIATE, FAST_MATH),
                b"ninf" | b"nsz" | b"arcp" | b"afn" => (NONE, FAST_MATH),
                _ => break,
            };
            if !allowed.contains(kind) {
                return self.parser.expected("a flag that this instruction can have, or a type");
            }
            flags |= flag;
            self.parser.pass(word);
        }
        Ok(flags)
    }

    /// Parses two operands of the type `ty`, which a constant expression spells again for the second.
    #[inline(always)]
    fn pair(&mut self, ty: Ty) -> Result<(Value, Value)> {
        let left = self.unchecked_value(ty)?;
        self.parser.expect(b',')?;
        if self.constant_depth != 0 {
            self.parser.expect_type(ty)?;
        }
        Ok((left, self.unchecked_value(ty)?))
    }

    /// Parses the type of the first operand, and the bracket that stands before it in a constant expression.
    #[inline(always)]
    fn first_type(&mut self, kind: Kind) -> Result<Ty> {
        self.open_operands()?;
        self.type_of(kind)
    }

    #[inline(never)]
    fn binary(&mut self, opcode: Opcode, allowed: InstFlags) -> Result<Value> {
        let flags = self.flags(allowed)?;
        let ty = if allowed == FAST_MATH { self.first_type(kinds::FLOATS)? } else { self.first_type(kinds::INTEGERS)? };
        let (left, right) = self.pair(ty)?;
        Ok(self.lower.binary(opcode, flags, left, right))
    }

    fn negate(&mut self) -> Result<Value> {
        let flags = self.flags(FAST_MATH)?;
        self.open_operands()?;
        let input = self.typed(kinds::FLOATS)?;
        Ok(self.lower.negate(flags, input))
    }

    #[inline(never)]
    pub(super) fn compare_integers(&mut self) -> Result<Value> {
        self.compare(NONE, kinds::ORDERED, |word| int_condition(word).map(Predicate::Of))
    }

    #[inline(never)]
    fn compare_floats(&mut self) -> Result<Value> {
        let flags = self.flags(FAST_MATH)?;
        self.compare(flags, kinds::FLOATS, |word| match word {
            b"true" | b"false" => Some(Predicate::Always(word == b"true")),
            _ => float_condition(word).map(Predicate::Of),
        })
    }

    #[inline(always)]
    fn compare(&mut self, flags: InstFlags, kind: Kind, named: impl Fn(&[u8]) -> Option<Predicate>) -> Result<Value> {
        self.parser.eat_word("samesign");
        let (at, predicate) = (self.parser.at, named(self.parser.word()));
        let ty = self.first_type(kind)?;
        let (left, right) = self.pair(ty)?;
        let Some(predicate) = predicate else { return refuse(at, "unknown condition") };
        Ok(self.lower.compare(predicate, flags, left, right))
    }

    #[inline(never)]
    fn select(&mut self) -> Result<Value> {
        let flags = self.flags(FAST_MATH)?;
        self.open_operands()?;
        let condition = self.typed(kinds::CONDITION)?;
        let then = self.next_typed(kinds::chosen_by(condition.ty))?;
        let otherwise = self.next_typed_as(then.ty)?;
        let mut odds = Odds::default();
        if self.constant_depth == 0 {
            self.branch_attachments()?;
            odds = self.attached.odds(&self.buffers.weights);
        }
        Ok(self.lower.select(flags, [condition, then, otherwise], odds))
    }

    pub(super) fn freeze(&mut self) -> Result<Value> {
        let input = self.typed(kinds::VALUE)?;
        Ok(self.lower.freeze(input))
    }

    /// Parses `type value to`.
    #[inline(always)]
    fn converted(&mut self) -> Result<Value> {
        let ty = self.first_type(kinds::LEAF)?;
        let input = self.unchecked_value(ty)?;
        self.parser.expect_word("to").map(|()| input)
    }

    #[inline(never)]
    fn convert(&mut self, opcode: Opcode, allowed: InstFlags) -> Result<Value> {
        let flags = self.flags(allowed)?;
        let input = self.converted()?;
        let (at, to) = (self.parser.at, self.parser.ty()?);
        self.lower.convert(opcode, flags, input, to, at)
    }

    #[inline(never)]
    fn convert_pointer(&mut self, makes_pointer: bool) -> Result<Value> {
        let input = self.converted()?;
        let (at, to) = (self.parser.at, self.parser.ty()?);
        self.lower.convert_pointer(makes_pointer, input, to, at)
    }
}

#[inline]
fn int_condition(word: &[u8]) -> Option<Condition> {
    Some(match word {
        b"eq" => Condition::Eq,
        b"ne" => Condition::Ne,
        b"slt" => Condition::Slt,
        b"sle" => Condition::Sle,
        b"sgt" => Condition::Sgt,
        b"sge" => Condition::Sge,
        b"ult" => Condition::Ult,
        b"ule" => Condition::Ule,
        b"ugt" => Condition::Ugt,
        b"uge" => Condition::Uge,
        _ => return None,
    })
}
