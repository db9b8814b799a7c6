//! What can be an instruction or a constant expression: arithmetic, comparisons, casts, selects and lanes.

use mir_core::{Condition, InstFlags, Opcode};

use super::Body;
use super::values::Operand;
use crate::bitcode::codes::{binary, cast};
use crate::bitcode::damaged;
use crate::bitcode::records::Fields;
use crate::lower::{FAST_MATH, Odds, Predicate, Value, kinds};
use crate::types::{Member, Ty};
use crate::{Result, refuse};

/// Each of `flags` for which `bits` has the bit of its place.
#[inline(always)]
fn flags_of<const N: usize>(bits: u64, flags: [InstFlags; N]) -> InstFlags {
    let set = (0..N).filter(|place| bits >> place & 1 != 0);
    set.fold(InstFlags::empty(), |all, place| all | flags[place])
}

#[inline(always)]
fn wraps(bits: u64) -> InstFlags {
    flags_of(bits, [InstFlags::NO_UNSIGNED_WRAP, InstFlags::NO_SIGNED_WRAP])
}

/// The first bit is an older way to set them all. `ninf`, `nsz`, `arcp` and `afn` mean nothing here.
pub(super) fn fast_math(bits: u64) -> InstFlags {
    let none = InstFlags::empty();
    flags_of(bits, [FAST_MATH, InstFlags::NO_NANS, none, none, none, InstFlags::CONTRACT, none, InstFlags::REASSOCIATE])
}

impl Body<'_> {
    #[inline(always)]
    pub(super) fn binary(&mut self, code: u64, bits: u64, left: Operand, right: Operand) -> Result<Value> {
        let (ty, exact) = (left.ty, flags_of(bits, [InstFlags::EXACT]));
        // A constant is computed where it may not be needed, so it must not trap.
        let may_trap = self.constant_depth == 0;
        let (opcode, flags) = match code {
            _ if ty.has_floats() => (self.float_opcode(code)?, fast_math(bits)),
            _ if !ty.has_ints() => return self.types.wrong_type(self.lower.start(), kinds::INTEGERS.name, ty),
            binary::ADD => (Opcode::G_ADD, wraps(bits)),
            binary::SUB => (Opcode::G_SUB, wraps(bits)),
            binary::MUL => (Opcode::G_MUL, wraps(bits)),
            binary::SHL => (Opcode::G_SHL, wraps(bits)),
            binary::LSHR => (Opcode::G_LSHR, exact),
            binary::ASHR => (Opcode::G_ASHR, exact),
            binary::AND => (Opcode::G_AND, InstFlags::empty()),
            binary::OR => (Opcode::G_OR, flags_of(bits, [InstFlags::DISJOINT])),
            binary::XOR => (Opcode::G_XOR, InstFlags::empty()),
            binary::UDIV if may_trap => (Opcode::G_UDIV, exact),
            binary::SDIV if may_trap => (Opcode::G_SDIV, exact),
            binary::UREM if may_trap => (Opcode::G_UREM, InstFlags::empty()),
            binary::SREM if may_trap => (Opcode::G_SREM, InstFlags::empty()),
            _ => return self.unknown_operation(),
        };
        let (left, right) = (self.unchecked_value(left)?, self.unchecked_value(Operand { ty, ..right })?);
        Ok(self.lower.binary(opcode, flags, left, right))
    }

    fn float_opcode(&self, code: u64) -> Result<Opcode> {
        Ok(match code {
            binary::ADD => Opcode::G_FADD,
            binary::SUB => Opcode::G_FSUB,
            binary::MUL => Opcode::G_FMUL,
            binary::SDIV => Opcode::G_FDIV,
            binary::SREM => Opcode::G_FREM,
            _ => return self.unknown_operation(),
        })
    }

    #[cold]
    fn unknown_operation<T>(&self) -> Result<T> {
        damaged(self.lower.start(), "an operation is unknown, or does not fit its operands")
    }

    pub(super) fn negate(&mut self, bits: u64, input: Operand) -> Result<Value> {
        let input = self.value_of(kinds::FLOATS, input)?;
        Ok(self.lower.negate(fast_math(bits), input))
    }

    #[inline(always)]
    pub(super) fn compare(&mut self, code: u64, bits: u64, left: Operand, right: Operand) -> Result<Value> {
        use Condition::*;
        const ON_FLOATS: [Condition; 14] =
            [FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne];
        const ON_INTEGERS: [Condition; 10] = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
        let (predicate, flags) = match code {
            32..=41 => {
                self.check(kinds::ORDERED, left.ty)?;
                (Predicate::Of(ON_INTEGERS[code as usize - 32]), InstFlags::empty())
            }
            _ if !left.ty.has_floats() => return self.unknown_operation(),
            0 | 15 => (Predicate::Always(code == 15), InstFlags::empty()),
            1..=14 => (Predicate::Of(ON_FLOATS[code as usize - 1]), fast_math(bits)),
            _ => return self.unknown_operation(),
        };
        let (left, right) = (self.unchecked_value(left)?, self.unchecked_value(Operand { ty: left.ty, ..right })?);
        Ok(self.lower.compare(predicate, flags, left, right))
    }

    #[inline(never)]
    pub(super) fn cast(&mut self, code: u64, bits: u64, input: Operand, to: Ty) -> Result<Value> {
        self.check(kinds::LEAF, input.ty)?;
        let (input, at) = (self.unchecked_value(input)?, self.lower.start());
        let (opcode, flags) = match code {
            cast::TRUNC => (Opcode::G_TRUNC, wraps(bits)),
            cast::ZEXT => (Opcode::G_ZEXT, flags_of(bits, [InstFlags::NON_NEGATIVE])),
            cast::SEXT => (Opcode::G_SEXT, InstFlags::empty()),
            cast::FPTOUI => (Opcode::G_FPTOUI, InstFlags::empty()),
            cast::FPTOSI => (Opcode::G_FPTOSI, InstFlags::empty()),
            cast::UITOFP => (Opcode::G_UITOFP, flags_of(bits, [InstFlags::NON_NEGATIVE])),
            cast::SITOFP => (Opcode::G_SITOFP, InstFlags::empty()),
            cast::FPTRUNC => (Opcode::G_FPTRUNC, fast_math(bits)),
            cast::FPEXT => (Opcode::G_FPEXT, fast_math(bits)),
            cast::BITCAST => (Opcode::G_BITCAST, InstFlags::empty()),
            cast::PTRTOINT | cast::PTRTOADDR | cast::INTTOPTR => {
                return self.lower.convert_pointer(code == cast::INTTOPTR, input, to, at);
            }
            cast::ADDRSPACECAST => (Opcode::G_BITCAST, InstFlags::empty()),
            _ => return self.unknown_operation(),
        };
        self.lower.convert(opcode, flags, input, to, at)
    }

    #[inline(never)]
    pub(super) fn select(&mut self, bits: u64, [condition, then, otherwise]: [Operand; 3]) -> Result<Value> {
        let condition = self.value_of(kinds::CONDITION, condition)?;
        let then = self.value_of(kinds::chosen_by(condition.ty), then)?;
        let otherwise = self.value(Operand { ty: then.ty, ..otherwise })?;
        let mut odds = Odds::default();
        if self.constant_depth == 0 {
            self.read_weights()?;
            odds = self.attached.odds(&self.buffers.weights);
        }
        Ok(self.lower.select(fast_math(bits), [condition, then, otherwise], odds))
    }

    pub(super) fn extract_lane(&mut self, vector: Operand, index: Operand) -> Result<Value> {
        let (vector, index) = (self.value_of(kinds::VECTOR, vector)?, self.value_of(kinds::INTEGER, index)?);
        Ok(self.lower.extract_lane(vector, index))
    }

    pub(super) fn insert_lane(&mut self, vector: Operand, lane: Operand, index: Operand) -> Result<Value> {
        let vector = self.value_of(kinds::VECTOR, vector)?;
        let lane = self.value(Operand { ty: vector.ty.element(), ..lane })?;
        let index = self.value_of(kinds::INTEGER, index)?;
        Ok(self.lower.insert_lane(vector, lane, index))
    }

    pub(super) fn shuffle(&mut self, first: Operand, second: Operand, mask: u64) -> Result<Value> {
        let first = self.value_of(kinds::VECTOR, first)?;
        let second = self.value(Operand { ty: first.ty, ..second })?;
        let at = self.lower.start();
        let mask = self.constants.get(mask, at)?;
        self.check(kinds::MASK, mask.ty)?;
        let Some(lanes) = self.constants.lanes(mask, &self.types, at)? else {
            return refuse(at, "the mask must be a constant");
        };
        self.lower.shuffle(first, second, &lanes, at)
    }

    /// Reads the indexes of a member of `ty`, and returns where it lies in the whole.
    pub(super) fn member_path(&self, ty: Ty, fields: &mut Fields) -> Result<Member> {
        let first = self.lower.inner_member(Member { ty, offset: 0, first_leaf: 0 }, fields.next()?, fields.at)?;
        fields.rest().iter().try_fold(first, |outer, &index| self.lower.inner_member(outer, index, fields.at))
    }

    pub(super) fn extract_value(&mut self, fields: &mut Fields) -> Result<Value> {
        let aggregate = self.operand(fields)?;
        self.check(kinds::AGGREGATE, aggregate.ty)?;
        let (member, aggregate) = (self.member_path(aggregate.ty, fields)?, self.unchecked_value(aggregate)?);
        self.lower.extract_value(aggregate, member)
    }

    pub(super) fn insert_value(&mut self, fields: &mut Fields) -> Result<Value> {
        let aggregate = self.value_of(kinds::AGGREGATE, self.operand(fields)?)?;
        let value = self.value_of(kinds::MEMBER, self.operand(fields)?)?;
        let member = self.member_path(aggregate.ty, fields)?;
        self.lower.insert_value(aggregate, member, value, fields.at)
    }
}
