//! Arithmetic, comparisons, conversions and selects.

use mir_core::{Condition, InstFlags, Opcode, Type, VReg};

use super::Body;
use super::values::{Parts, Value};
use crate::types::Ty;
use crate::{Result, refuse};

const NONE: InstFlags = InstFlags::empty();
const WRAPS: InstFlags = InstFlags::NO_SIGNED_WRAP.union(InstFlags::NO_UNSIGNED_WRAP);
pub(super) const FAST_MATH: InstFlags = InstFlags::NO_NANS.union(InstFlags::CONTRACT).union(InstFlags::REASSOCIATE);

impl Body<'_> {
    /// Reads what can be an instruction or a constant expression, after its first `word` at byte `at`.
    #[inline]
    pub(super) fn operation(&mut self, word: &[u8], at: usize) -> Result<Value> {
        let (opcode, allowed) = match word {
            b"getelementptr" => return self.element_address(),
            b"icmp" => return self.compare(false),
            b"fcmp" => return self.compare(true),
            b"select" => return self.select(),
            b"zext" => return self.convert(Opcode::G_ZEXT, InstFlags::NON_NEGATIVE),
            b"sext" => return self.convert(Opcode::G_SEXT, NONE),
            b"trunc" => return self.convert(Opcode::G_TRUNC, WRAPS),
            b"bitcast" => return self.convert(Opcode::G_BITCAST, NONE),
            b"fpext" => return self.convert(Opcode::G_FPEXT, FAST_MATH),
            b"fptrunc" => return self.convert(Opcode::G_FPTRUNC, FAST_MATH),
            b"fptosi" => return self.convert(Opcode::G_FPTOSI, NONE),
            b"fptoui" => return self.convert(Opcode::G_FPTOUI, NONE),
            b"sitofp" => return self.convert(Opcode::G_SITOFP, NONE),
            b"uitofp" => return self.convert(Opcode::G_UITOFP, InstFlags::NON_NEGATIVE),
            b"ptrtoint" | b"ptrtoaddr" => return self.convert_pointer(Ty::has_pointers, Ty::has_ints),
            b"inttoptr" => return self.convert_pointer(Ty::has_ints, Ty::has_pointers),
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
    #[inline]
    pub(super) fn flags(&mut self, allowed: InstFlags) -> Result<InstFlags> {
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

    /// Parses two operands of one type, which a constant expression spells twice.
    #[inline(always)]
    fn pair(&mut self, is_fit: impl Fn(Ty) -> bool, wanted: &str) -> Result<(Ty, VReg, VReg)> {
        self.open_operands()?;
        let left = self.typed(is_fit, wanted)?;
        self.parser.expect(b',')?;
        if self.constant_depth != 0 {
            self.parser.expect_type(left.ty)?;
        }
        Ok((left.ty, left.leaf(), self.leaf(left.ty)?))
    }

    fn binary(&mut self, opcode: Opcode, allowed: InstFlags) -> Result<Value> {
        let (flags, is_float) = (self.flags(allowed)?, allowed == FAST_MATH);
        let wanted = if is_float { "a floating-point type" } else { "an integer type" };
        let (ty, left, right) = self.pair(|ty| if is_float { ty.has_floats() } else { ty.has_ints() }, wanted)?;
        Ok(Value::of(ty, self.compute(opcode, flags, ty.mir, [left.into(), right.into()])))
    }

    fn negate(&mut self) -> Result<Value> {
        let flags = self.flags(FAST_MATH)?;
        self.open_operands()?;
        let input = self.typed(Ty::has_floats, "a floating-point type")?;
        Ok(Value::of(input.ty, self.compute(Opcode::G_FNEG, flags, input.ty.mir, [input.leaf().into()])))
    }

    fn compare(&mut self, is_float: bool) -> Result<Value> {
        let flags = if is_float { self.flags(FAST_MATH)? } else { NONE };
        let (mut at, mut word) = (self.parser.at, self.parser.word());
        if word == b"samesign" {
            (at, word) = (self.parser.at, self.parser.word());
        }
        let is_fit = |ty: Ty| ty.is_leaf() && ty.has_floats() == is_float;
        let wanted = if is_float { "a floating-point type" } else { "an integer or pointer type" };
        let (ty, left, right) = self.pair(is_fit, wanted)?;
        let ty = ty.with_element(Ty::I1);
        let (opcode, condition) =
            if is_float { (Opcode::G_FCMP, float_condition(word)) } else { (Opcode::G_ICMP, int_condition(word)) };
        let result = match (condition, word) {
            (Some(condition), _) => self.compute(opcode, flags, ty.mir, [condition.into(), left.into(), right.into()]),
            (None, b"true" | b"false") if is_float => self.function.new_int(ty.mir, (word == b"true").into()),
            _ => return refuse(at, "unknown condition"),
        };
        Ok(Value::of(ty, result))
    }

    fn select(&mut self) -> Result<Value> {
        let mut flags = self.flags(FAST_MATH)?;
        self.open_operands()?;
        let condition = self.typed(|ty| ty.element() == Ty::I1, "`i1` or a vector of it")?;
        self.parser.expect(b',')?;
        let is_fit = |ty: Ty| ty.is_sized() && (condition.ty == Ty::I1 || ty.has_lanes_of(condition.ty));
        let then = self.typed(is_fit, "a type with the lanes of the condition")?;
        let otherwise = self.next_typed_as(then.ty)?;
        self.attachments()?;
        flags.set(InstFlags::UNPREDICTABLE, self.metadata.attached.is_unpredictable);
        if let Some(profile) = self.metadata.attached.profile {
            flags |= self.select_bias(profile)?;
        }
        let mut parts = Parts::new();
        for (a, b) in self.parts(then).into_iter().zip(self.parts(otherwise)) {
            let inputs = [condition.leaf().into(), a.into(), b.into()];
            parts.push(self.compute(Opcode::G_SELECT, flags, self.function.ty(a), inputs));
        }
        if then.ty.is_pointer() {
            self.origins.merge(self.function, parts[0], [then.leaf(), otherwise.leaf()]);
        }
        Ok(self.gather(then.ty, &parts))
    }

    pub(super) fn freeze(&mut self) -> Result<Value> {
        let input = self.typed(Ty::is_sized, "the type of a value")?;
        let mut parts = self.parts(input);
        for part in &mut parts {
            let ty = self.function.ty(*part);
            *part = match self.function.constant(*part) {
                Some(mir_core::Constant::Undef) => self.function.new_int(ty, 0),
                Some(_) => *part,
                None => self.apply(Opcode::G_FREEZE, ty, [*part]),
            };
        }
        Ok(self.gather(input.ty, &parts))
    }

    /// Parses `value to type`.
    #[inline]
    fn conversion(&mut self, is_valid: impl Fn(Ty, Ty) -> bool) -> Result<(Value, Ty)> {
        self.open_operands()?;
        let input = self.typed(Ty::is_leaf, "a scalar or vector type")?;
        self.parser.expect_word("to")?;
        let (at, to) = (self.parser.at, self.parser.ty()?);
        if !to.is_leaf() || !is_valid(input.ty, to) {
            let (from, to) = (self.parser.types.show(input.ty), self.parser.types.show(to));
            return refuse(at, format_args!("this instruction cannot convert `{from}` to `{to}`"));
        }
        Ok((input, to))
    }

    fn convert(&mut self, opcode: Opcode, allowed: InstFlags) -> Result<Value> {
        let flags = self.flags(allowed)?;
        let (input, to) = self.conversion(|from, to| can_convert(opcode, from, to))?;
        if input.ty.mir == to.mir {
            return Ok(Value { ty: to, ..input });
        }
        Ok(Value::of(to, self.compute(opcode, flags, to.mir, [input.leaf().into()])))
    }

    fn convert_pointer(&mut self, is_source: fn(Ty) -> bool, is_target: fn(Ty) -> bool) -> Result<Value> {
        let (input, to) = self.conversion(|from, to| is_source(from) && is_target(to) && from.has_lanes_of(to))?;
        Ok(Value::of(to, self.resize(input.leaf(), to.mir, Opcode::G_ZEXT)))
    }

    /// The integer `value` cut to `to`, or made that wide by the opcode `extension`.
    pub(super) fn resize(&mut self, value: VReg, to: Type, extension: Opcode) -> VReg {
        let from = self.function.ty(value);
        match self.function.int(value) {
            _ if from == to => value,
            Some(bits) if extension == Opcode::G_SEXT || bits >= 0 => self.function.new_int(to, bits),
            _ if to.bits() < from.bits() => self.apply(Opcode::G_TRUNC, to, [value]),
            _ => self.apply(extension, to, [value]),
        }
    }
}

#[inline]
pub(super) fn can_convert(opcode: Opcode, from: Ty, to: Ty) -> bool {
    let (narrow, wide) = (from.mir.bits() < to.mir.bits(), from.mir.bits() > to.mir.bits());
    let fits = match opcode {
        Opcode::G_ZEXT | Opcode::G_SEXT => from.has_ints() && to.has_ints() && narrow,
        Opcode::G_TRUNC => from.has_ints() && to.has_ints() && wide,
        Opcode::G_FPEXT => from.has_floats() && to.has_floats() && narrow,
        Opcode::G_FPTRUNC => from.has_floats() && to.has_floats() && wide,
        Opcode::G_FPTOSI | Opcode::G_FPTOUI => from.has_floats() && to.has_ints(),
        Opcode::G_SITOFP | Opcode::G_UITOFP => from.has_ints() && to.has_floats(),
        _ => return from.has_pointers() == to.has_pointers() && !narrow && !wide,
    };
    fits && from.has_lanes_of(to)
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

/// MIR's names of these are LLVM's after an `f`.
pub(super) fn float_condition(word: &[u8]) -> Option<Condition> {
    let &[a, b, c] = word else { return None };
    Condition::from_name(str::from_utf8(&[b'f', a, b, c]).ok()?)
}
