//! Finds operations whose result is at hand: constants, identities, and extensions that change nothing.

use mir_core::{Condition, Constant, Function, Opcode as O, OpcodeGroup, Type, VReg};

use super::{Emitter, Operation};

/// How many definitions are looked through for known bits.
const DEPTH: u32 = 4;

impl Emitter<'_> {
    /// The result of `operation`, if it takes no instruction or a simpler one.
    pub(super) fn fold(&self, operation: &Operation) -> Option<VReg> {
        let (opcode, ty, [a, b, c]) = (operation.opcode, operation.ty(), operation.first());
        match opcode {
            O::G_FREEZE => Some(self.freeze(a)),
            O::G_BITCAST => self.fold_bitcast(ty, a),
            O::G_SELECT if b == c => Some(b),
            O::G_SELECT => self.int_of(a).map(|condition| if condition != 0 { b } else { c }),
            O::G_ICMP => {
                let (a, b) = self.int_of(a).zip(self.int_of(b))?;
                Some(self.int(ty, -i64::from(holds(operation.condition(), a, b))))
            }
            O::G_SPLAT => self.constant_of(a).and_then(|constant| match constant {
                Constant::Int(_) | Constant::Undef => Some(self.constant(ty, constant)),
                _ => None,
            }),
            O::G_SHUFFLE | O::G_EXTRACT_LANE | O::G_INSERT_LANE => self.fold_lanes(operation),
            _ if opcode.is_resize() => self.fold_resize(opcode, ty, a),
            O::G_EXTRACT_HALF | O::G_CONCAT => self.fold_halves(operation),
            O::G_ADD | O::G_SUB | O::G_MUL | O::G_AND | O::G_OR | O::G_XOR | O::G_SHL | O::G_LSHR | O::G_ASHR => {
                self.fold_binary(opcode, ty, a, b)
            }
            _ => None,
        }
    }

    fn fold_binary(&self, opcode: O, ty: Type, a: VReg, b: VReg) -> Option<VReg> {
        let bits = ty.element_bits();
        let commutes = matches!(opcode, O::G_ADD | O::G_MUL | O::G_AND | O::G_OR | O::G_XOR);
        let (x, y) = (self.int_of(a), self.int_of(b));
        let Some(y) = y else {
            return match x? {
                _ if commutes => Some(self.apply(opcode, &[b, a])),
                0 if opcode.group() == OpcodeGroup::Shift => Some(a),
                _ => None,
            };
        };
        if opcode.group() == OpcodeGroup::Shift && ty.zero_extend(y) >= bits.into() {
            return Some(self.int(ty, 0));
        }
        if let (Some(x), ..=64) = (x, bits) {
            let folded = match opcode {
                O::G_ADD => x.wrapping_add(y),
                O::G_SUB => x.wrapping_sub(y),
                O::G_MUL => x.wrapping_mul(y),
                O::G_AND => x & y,
                O::G_OR => x | y,
                O::G_XOR => x ^ y,
                O::G_SHL => x << ty.zero_extend(y),
                O::G_LSHR => (ty.zero_extend(x) >> ty.zero_extend(y)) as i64,
                O::G_ASHR => x >> ty.zero_extend(y),
                _ => return None,
            };
            return Some(self.int(ty, folded));
        }
        match (opcode, y) {
            (O::G_ADD | O::G_SUB | O::G_OR | O::G_XOR | O::G_SHL | O::G_LSHR | O::G_ASHR, 0) => Some(a),
            (O::G_MUL, 1) | (O::G_AND, -1) => Some(a),
            (O::G_MUL | O::G_AND, 0) | (O::G_OR, -1) => Some(b),
            (O::G_MUL, 2..) if y.count_ones() == 1 => Some(self.shl(a, y.trailing_zeros())),
            (O::G_AND, 1..) if y.trailing_ones() + self.leading_zeros(a) >= bits => Some(a),
            (O::G_ADD, _) => {
                let moved = |offset: i32| offset.checked_add(y.try_into().ok()?);
                match self.constant_of(a) {
                    Some(Constant::Slot(slot, at)) => Some(self.constant(ty, Constant::Slot(slot, moved(at)?))),
                    Some(Constant::Address(label, at)) => Some(self.constant(ty, Constant::Address(label, moved(at)?))),
                    _ => {
                        let (inner, _) = self.source(a).filter(|&(_, opcode)| opcode == O::G_ADD && bits <= 64)?;
                        let first = self.function().definition(a).map(|sum| self.function().value(sum, 2))?;
                        Some(self.add(inner, self.int_of(first)?.wrapping_add(y)))
                    }
                }
            }
            _ => None,
        }
    }

    /// The first input and the opcode of the instruction whose only result is `value`.
    pub(super) fn source(&self, value: VReg) -> Option<(VReg, O)> {
        let function = self.function();
        let inst = function.definition(value)?;
        Some((function.operands(inst).get(1)?.vreg()?, function.opcode(inst)))
    }

    fn fold_resize(&self, opcode: O, ty: Type, value: VReg) -> Option<VReg> {
        let from = self.ty(value);
        match self.constant_of(value) {
            Some(Constant::Int(bits)) if opcode != O::G_ZEXT || bits >= 0 => return Some(self.int(ty, bits)),
            Some(Constant::Int(bits)) if from.element_bits() < 64 => {
                return Some(self.int(ty, from.zero_extend(bits) as i64));
            }
            Some(Constant::Undef) if matches!(opcode, O::G_TRUNC | O::G_ANYEXT) => return Some(self.undef(ty)),
            Some(Constant::Undef) => return Some(self.int(ty, 0)),
            _ => {}
        }
        let (inner, first) = self.source(value).filter(|&(_, first)| first.is_resize())?;
        let cut = self.ty(inner).element_bits().saturating_sub(from.element_bits());
        let extension = match (first, opcode) {
            (O::G_TRUNC, O::G_ZEXT) if self.leading_zeros(inner) < cut => return None,
            (O::G_TRUNC, O::G_SEXT) if self.sign_bits(inner) <= cut => return None,
            (O::G_TRUNC, _) => opcode,
            (_, O::G_TRUNC | O::G_ANYEXT) | (O::G_ZEXT, _) | (O::G_SEXT, O::G_SEXT) => first,
            _ => return None,
        };
        // A target may lower one long extension as two short ones, which must not be joined again.
        let is_direct = self.ty(inner) == ty || self.is_legal_resize(extension, ty, self.ty(inner));
        is_direct.then(|| self.resize(extension, ty, inner))
    }

    fn is_legal_resize(&self, extension: O, ty: Type, from: Type) -> bool {
        let opcode = if ty.element_bits() < from.element_bits() { O::G_TRUNC } else { extension };
        self.target.action(opcode, ty, from) == super::Action::Legal
    }

    fn fold_bitcast(&self, ty: Type, value: VReg) -> Option<VReg> {
        let from = self.ty(value);
        match self.constant_of(value) {
            _ if from == ty => Some(value),
            Some(Constant::Undef) => Some(self.undef(ty)),
            Some(Constant::Bytes(_)) => Some(self.constant_field(value, 0, ty)),
            Some(Constant::Int(bits)) if matches!(bits, 0 | -1) || from.element_bits() == ty.element_bits() => {
                Some(self.int(ty, bits))
            }
            Some(Constant::Int(bits)) if from.element_bits().is_multiple_of(8) => {
                let size = from.element().bytes();
                let byte = |index: u32| (bits >> (index % size * 8).min(63)) as u8;
                Some(self.constant_of_bytes(ty, &(0..ty.bytes()).map(byte).collect::<Vec<_>>()))
            }
            _ => {
                let (inner, _) = self.source(value).filter(|&(_, opcode)| opcode == O::G_BITCAST)?;
                let source = self.ty(inner);
                (source == ty || source.is_vector() && ty.is_vector()).then(|| self.bitcast(ty, inner))
            }
        }
    }

    /// How many of the upper bits of each lane are known to be zero.
    pub fn leading_zeros(&self, value: VReg) -> u32 {
        leading_zeros(&self.function(), value, DEPTH)
    }

    /// How many of the upper bits of each lane are known to equal the sign, itself included.
    pub fn sign_bits(&self, value: VReg) -> u32 {
        sign_bits(&self.function(), value, DEPTH)
    }

    /// `value` with all but its low `bits` bits replaced as by that extension.
    pub(super) fn extend_in_place(&self, extension: O, value: VReg, bits: u32) -> VReg {
        let spare = self.ty(value).element_bits() - bits;
        match extension {
            _ if spare == 0 => value,
            O::G_ZEXT => self.and(value, u64::MAX >> (64 - bits)),
            O::G_SEXT if self.sign_bits(value) <= spare => self.ashr(self.shl(value, spare), spare),
            _ => value,
        }
    }
}

/// Whether an integer condition holds between two numbers that are extended by their signs.
fn holds(condition: Condition, a: i64, b: i64) -> bool {
    use Condition::*;
    match condition {
        Eq => a == b,
        Slt => a < b,
        Sgt => a > b,
        Ult => (a as u64) < b as u64,
        Ugt => a as u64 > b as u64,
        _ => !holds(condition.inverse(), a, b),
    }
}

fn leading_zeros(function: &Function, value: VReg, depth: u32) -> u32 {
    let bits = function.ty(value).element_bits();
    if let Some(number) = function.int(value) {
        return if number < 0 { 0 } else { bits + number.leading_zeros() - 64 };
    }
    let Some(inst) = function.definition(value).filter(|_| depth > 0) else { return 0 };
    let of = |index| leading_zeros(function, function.value(inst, index), depth - 1);
    let input_bits = || function.ty(function.value(inst, 1)).element_bits();
    let count = || function.int(function.value(inst, 2)).map_or(0, |count| count.clamp(0, bits.into()) as u32);
    match function.opcode(inst) {
        O::G_EXTRACT_HALF => of(1),
        O::G_CONCAT => of(1).min(of(2)),
        O::G_ZEXT | O::G_ZEXT_LOW | O::G_TRUNC => (of(1) + bits).saturating_sub(input_bits()),
        O::G_ZEXT_HALF => bits / 2 + of(1),
        O::G_AND | O::G_UMIN => of(1).max(of(2)),
        O::G_OR | O::G_XOR | O::G_UMAX => of(1).min(of(2)),
        O::G_SELECT => of(2).min(of(3)),
        O::G_LSHR => (of(1) + count()).min(bits),
        O::G_UDIV | O::G_UREM => of(1),
        // A sum of vectors carries into at most one more bit.
        O::G_ADD if function.ty(value).is_vector() => of(1).min(of(2)).saturating_sub(1),
        _ => 0,
    }
}

fn sign_bits(function: &Function, value: VReg, depth: u32) -> u32 {
    let ty = function.ty(value);
    let bits = ty.element_bits();
    if let Some(number) = function.int(value) {
        return bits + (number ^ number >> 63).leading_zeros() - 64;
    }
    let Some(inst) = function.definition(value).filter(|_| depth > 0) else { return 1 };
    let of = |index| sign_bits(function, function.value(inst, index), depth - 1);
    let input_bits = || function.ty(function.value(inst, 1)).element_bits();
    let count = || function.int(function.value(inst, 2)).map_or(0, |count| count.clamp(0, bits.into()) as u32);
    let known = match function.opcode(inst) {
        O::G_EXTRACT_HALF => of(1),
        O::G_CONCAT => of(1).min(of(2)),
        O::G_SEXT | O::G_SEXT_LOW | O::G_TRUNC => (of(1) + bits).saturating_sub(input_bits()),
        O::G_SEXT_HALF => bits / 2 + of(1),
        O::G_ICMP | O::G_FCMP => bits,
        O::G_OR | O::G_XOR | O::G_SMIN | O::G_SMAX => of(1).min(of(2)),
        O::G_SELECT => of(2).min(of(3)),
        O::G_ASHR => (of(1) + count()).min(bits),
        O::G_ADD | O::G_SUB if ty.is_vector() => of(1).min(of(2)) - 1,
        _ => leading_zeros(function, value, depth),
    };
    known.max(1)
}
