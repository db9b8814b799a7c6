//! Vector registers of more than 128 bits, and their halves.
//!
//! Lane-by-lane arithmetic, loads and stores use a target's widest registers. What the target lacks at that width, and
//! all that takes a vector apart, is done on halves. Taking a half of two joined ones folds away, so a chain of such
//! operations splits its inputs once and joins its result once.

use mir_core::{Constant, Opcode as O, Type, VReg};

use super::operation::Results;
use super::{Emitter, Operation, Values};

impl Emitter<'_> {
    /// The lower (0) or upper (1) half of the lanes of a register.
    pub fn half(&self, vector: VReg, half: u32) -> VReg {
        let ty = self.ty(vector);
        self.emit(Operation::new(O::G_EXTRACT_HALF, ty.vector(ty.lanes() / 2), &[vector]).with_detail(i64::from(half)))
    }

    /// The register with the lanes of `low` and then those of `high`.
    pub fn concat(&self, low: VReg, high: VReg) -> VReg {
        let ty = self.ty(low);
        self.emit(Operation::new(O::G_CONCAT, ty.vector(2 * ty.lanes()), &[low, high]))
    }

    /// The first `lanes` lanes of `registers`, in registers of `bits`.
    pub(super) fn regroup(&self, mut registers: Values, lanes: u32, bits: u32) -> Values {
        while self.ty(registers[0]).bits() > bits {
            let halves = lanes.div_ceil(self.ty(registers[0]).lanes() / 2);
            registers = (0..halves).map(|place| self.half(registers[place as usize / 2], place % 2)).collect();
        }
        while self.ty(registers[0]).bits() < bits {
            let high = |pair: &[VReg]| pair.get(1).copied().unwrap_or_else(|| self.undef(self.ty(pair[0])));
            registers = registers.chunks(2).map(|pair| self.concat(pair[0], high(pair))).collect();
        }
        registers
    }

    /// The parts of `value`; if they are vectors, as registers of `bits`.
    pub fn pieces(&self, value: VReg, bits: u32) -> Values {
        let parts = self.parts(value);
        if self.ty(parts[0]).is_vector() { self.regroup(parts, self.ty(value).lanes(), bits) } else { parts }
    }

    /// The vector of type `ty` whose lanes are in `pieces`, which are registers of any one width.
    pub fn join_pieces(&self, ty: Type, pieces: &[VReg]) -> VReg {
        let part = self.registers.vector_part(ty.with_element(self.ty(pieces[0])));
        self.join(ty, &self.regroup(pieces.into(), ty.lanes(), part.bits()))
    }

    pub(super) fn fold_halves(&self, operation: &Operation) -> Option<VReg> {
        let (ty, [a, b]) = (operation.ty(), operation.first());
        match operation.opcode {
            O::G_CONCAT => self.fold_concat(ty, a, b),
            _ => self.fold_half(ty, a, operation.detail.imm()? as u32),
        }
    }

    fn fold_half(&self, ty: Type, whole: VReg, half: u32) -> Option<VReg> {
        match self.constant_of(whole) {
            Some(Constant::Bytes(_)) => return Some(self.constant_field(whole, half * ty.bits(), ty)),
            Some(uniform) => return Some(self.constant(ty, uniform)),
            None => {}
        }
        match self.source(whole)? {
            (_, O::G_CONCAT) => {
                let function = self.function();
                Some(function.value(function.definition(whole)?, 1 + half as usize))
            }
            (_, O::G_SPLAT) if half == 1 => Some(self.half(whole, 0)),
            (inner, O::G_BITCAST) if matches!(self.source(inner), Some((_, O::G_CONCAT))) => {
                Some(self.bitcast(ty, self.half(inner, half)))
            }
            _ => None,
        }
    }

    fn fold_concat(&self, ty: Type, low: VReg, high: VReg) -> Option<VReg> {
        if let Some(constants) = self.constant_of(low).zip(self.constant_of(high)) {
            return match constants {
                (Constant::Undef, Constant::Undef) => Some(self.undef(ty)),
                _ if !ty.element_bits().is_multiple_of(8) || ty.element_bits() > 64 => None,
                _ => Some(self.constant_of_bytes(ty, &[self.bytes_of(low)?, self.bytes_of(high)?].concat())),
            };
        }
        let (whole, _) = self.source(low).filter(|&(_, opcode)| opcode == O::G_EXTRACT_HALF)?;
        let is_half = |value: VReg, half: i64| {
            let function = self.function();
            let extraction = function.defined_by(value, O::G_EXTRACT_HALF);
            extraction
                .is_some_and(|inst| function.value(inst, 1) == whole && function.operands(inst)[2].imm() == Some(half))
        };
        (is_half(low, 0) && (is_half(high, 1) || self.constant_of(high) == Some(Constant::Undef))).then_some(whole)
    }

    /// The bytes of a constant vector whose lanes are whole bytes, at most eight.
    fn bytes_of(&self, constant: VReg) -> Option<Vec<u8>> {
        let ty = self.ty(constant);
        let repeated = |bits: i64| bits.to_le_bytes()[..ty.element().bytes() as usize].repeat(ty.lanes() as usize);
        match self.constant_of(constant)? {
            Constant::Bytes(id) => Some(self.function().bytes(id).to_vec()),
            Constant::Int(bits) => Some(repeated(bits)),
            _ => Some(repeated(0)),
        }
    }

    /// Computes an operation on wide registers in their halves.
    pub(super) fn split_in_halves(&self, operation: &Operation) -> Results {
        let (ty, [a, b]) = (operation.ty(), operation.first());
        let half_type = ty.vector(ty.lanes().div_ceil(2));
        let on_halves = |inputs: &dyn Fn(u32) -> Operation| {
            let [low, high] = [0, 1].map(|half| self.emit(inputs(half).with_type(half_type)));
            self.concat(low, high)
        };
        let value = match operation.opcode {
            O::G_EXTRACT_LANE | O::G_INSERT_LANE => self.access_lane_of_halves(operation),
            O::G_SHUFFLE => self.shuffle_pieces(operation, ty.bits() / 2),
            O::G_SPLAT => {
                let each = self.convert(O::G_SPLAT, half_type, a);
                self.concat(each, each)
            }
            O::G_MASK_BITS => {
                let [low, high] = [0, 1].map(|half| self.emit(operation.with_inputs(&[self.half(a, half)])));
                self.or(low, self.shl(high, self.ty(a).lanes() / 2))
            }
            O::G_ZEXT_HALF | O::G_SEXT_HALF => {
                let source = self.half(a, u32::from(operation.detail.imm() == Some(1)));
                on_halves(&|half| operation.with_inputs(&[source]).with_detail(i64::from(half)))
            }
            O::G_TRUNC_PAIR | O::G_PACK_SSAT | O::G_PACK_SUSAT | O::G_PACK_USAT => on_halves(&|half| {
                let source = [a, b][half as usize];
                operation.with_inputs(&[self.half(source, 0), self.half(source, 1)])
            }),
            _ if operation.results[1] != Type::NONE => return self.scalarise(operation),
            _ => on_halves(&|half| {
                operation.map_inputs(|_, input| if self.ty(input).is_vector() { self.half(input, half) } else { input })
            }),
        };
        [value; 2]
    }

    fn access_lane_of_halves(&self, operation: &Operation) -> VReg {
        let ([vector, value], (lane, ty)) = (operation.first(), self.lane_of(operation));
        let lane = lane.expect("the index is a constant by now") as u32;
        let (half, within) = (lane / (ty.lanes() / 2), lane % (ty.lanes() / 2));
        let touched = self.half(vector, half);
        if operation.opcode == O::G_EXTRACT_LANE {
            return self.extract_lane(touched, within);
        }
        let (changed, other) = (self.insert_lane(touched, value, within), self.half(vector, 1 - half));
        if half == 0 { self.concat(changed, other) } else { self.concat(other, changed) }
    }

    /// Writes the operations on parts of registers as shuffles, for types that the target has no such form of.
    pub(super) fn halves_as_shuffle(&self, operation: &Operation) -> VReg {
        let (ty, [a, b]) = (operation.ty(), operation.first());
        match operation.opcode {
            O::G_CONCAT => self.shuffle(a, b, (0..ty.lanes()).map(Some)),
            O::G_EXTRACT_HALF => self.slice(a, u32::from(operation.detail.imm() == Some(1)) * ty.lanes(), ty.lanes()),
            O::G_ZEXT_LOW => self.convert(O::G_ZEXT, ty, self.slice(a, 0, ty.lanes())),
            _ => self.convert(O::G_SEXT, ty, self.slice(a, 0, ty.lanes())),
        }
    }
}
