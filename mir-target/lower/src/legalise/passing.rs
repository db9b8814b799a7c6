//! How a value that no one register holds is cut up for a call.
//!
//! Within a function the legaliser keeps such a value in whatever parts suit it. At a call the parts must be those that
//! other compilers use, so the target names a [`Passing`], and the value is converted on either side. A *carrier* is a
//! legal type in whose low bits another type travels, as an `f32` register carries an `f16`.

use mir_core::{Opcode as O, Type, VReg};

use super::parts::Form;
use super::{Emitter, Values};

/// The form in which a calling convention passes a type that no register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passing {
    /// As the parts in which registers keep it.
    Parts,
    /// In the low bits of that type.
    Carried(Type),
    /// As that vector, which has as many lanes, but wider ones.
    Promoted(Type),
    /// Lane by lane, each in the low bits of that type.
    Lanes(Type),
}

/// The vector registers of a convention, from which the way of passing each vector follows as it does in LLVM.
#[derive(Clone, Copy, Debug)]
pub struct VectorRegisters {
    /// The bits of the shortest vector that is passed as it is.
    pub min_bits: u32,
    /// The bits of the longest vector that one register carries.
    pub max_bits: u32,
    /// Whether a shorter vector of integers gets wider lanes. If not, it gets more lanes.
    pub promotes_lanes: bool,
    /// Whether they carry vectors of 16-bit floats.
    pub has_halves: bool,
}

impl VectorRegisters {
    /// How the vector `ty` is passed in these registers. If it is not, it travels lane by lane.
    pub fn passing(&self, ty: Type) -> Option<Passing> {
        let (lanes, lane_bits) = (ty.lanes(), ty.element_bits());
        let is_half = ty.has_floats() && lane_bits == 16;
        let fills_a_register = |bits: u32| (self.min_bits..=self.max_bits).contains(&bits);
        if lanes == 1 || lane_bits > 64 || is_half && !self.has_halves {
            return None;
        }

        let is_odd_width = lane_bits < 8 || !lane_bits.is_power_of_two();
        let is_short = !ty.has_floats() && ty.bits() < self.min_bits;
        if lanes.is_power_of_two() && (is_odd_width || is_short && self.promotes_lanes) {
            let wider = lane_bits.next_power_of_two().max(8).max(self.min_bits / lanes);
            return fills_a_register(wider * lanes).then(|| Passing::Promoted(Type::int(wider).vector(lanes)));
        }

        // An odd number of lanes is rounded up once, and the vector is never cut after that.
        let rounded_bits = lanes.next_power_of_two() * lane_bits;
        if !lanes.is_power_of_two() && (is_odd_width || !fills_a_register(rounded_bits)) {
            None
        } else if !is_half {
            Some(Passing::Parts)
        } else if rounded_bits.max(self.min_bits) == 64 {
            Some(Passing::Carried(Type::F64))
        } else {
            Some(Passing::Carried(Type::I16.vector(lanes.next_power_of_two().max(8))))
        }
    }
}

impl Passing {
    /// Lane by lane, where a 16-bit float is carried by `half_carrier`.
    pub fn lane_by_lane(ty: Type, half_carrier: Type) -> Self {
        let lane = ty.element();
        Self::Lanes(match lane.bits() {
            16 if lane.is_float() => half_carrier,
            bits @ 65.. if lane.is_int() => Type::int(bits.next_power_of_two()),
            _ => lane,
        })
    }
}

/// The registers in which one value is passed.
pub(super) struct PassedParts {
    pub(super) ty: Type,
    pub(super) count: usize,
    /// The bytes of each that matter.
    pub(super) used_bytes: u32,
}

impl Emitter<'_> {
    fn passing(&self, ty: Type) -> Passing {
        if self.registers.holds(ty) { Passing::Parts } else { self.target.passing(ty) }
    }

    pub(super) fn passed_parts(&self, whole: Type) -> PassedParts {
        let (carrier, repeats, used_bytes) = match self.passing(whole) {
            Passing::Parts if self.registers.form(whole) == Form::Vectors => (whole, 1, whole.bytes()),
            Passing::Parts => (whole, 1, u32::MAX),
            Passing::Carried(carrier) if carrier.is_int() => (carrier, 1, u32::MAX),
            Passing::Carried(carrier) => (carrier, 1, whole.bytes()),
            Passing::Promoted(vector) => (vector, 1, vector.bytes()),
            Passing::Lanes(carrier) => (carrier, whole.lanes() as usize, whole.element().bytes()),
        };
        let (ty, count) = self.registers.flatten(carrier);
        PassedParts { ty, count: count * repeats, used_bytes: used_bytes.min(ty.bytes()) }
    }

    /// The low bits of `value` as a `ty`, with arbitrary ones above them.
    fn recast(&self, ty: Type, value: VReg) -> VReg {
        if self.ty(value).bits() == ty.bits() {
            return self.bitcast(ty, value);
        }
        let bits = self.bitcast(Type::int(self.ty(value).bits()), value);
        self.bitcast(ty, self.trunc(Type::int(ty.bits()), bits))
    }

    /// The registers in which `value` is passed. An integer is widened by `extension`.
    pub(super) fn cut_for_call(&self, value: VReg, extension: O) -> Values {
        let ty = self.ty(value);
        match self.passing(ty) {
            Passing::Parts | Passing::Carried(_) if ty.is_int() && extension != O::G_ANYEXT => {
                let parts = self.passed_parts(ty);
                self.registers_of(self.convert(extension, Type::int(parts.ty.bits() * parts.count as u32), value))
            }
            Passing::Parts => self.registers_of(value),
            Passing::Carried(carrier) => self.registers_of(self.recast(carrier, value)),
            Passing::Promoted(vector) => self.registers_of(self.convert(O::G_SEXT, vector, value)),
            Passing::Lanes(carrier) => {
                let lanes = self.lanes(value).into_iter();
                lanes.flat_map(|lane| self.registers_of(self.recast(carrier, lane))).collect()
            }
        }
    }

    /// The value of type `ty` that arrives in the next of `registers`.
    pub(super) fn join_from_call(&self, ty: Type, registers: &mut dyn Iterator<Item = VReg>) -> VReg {
        match self.passing(ty) {
            // Only the lowest bit of each lane is sure to be right.
            Passing::Parts if self.registers.form(ty) == Form::Mask => {
                let (part, _) = self.registers.split(ty);
                let lanes = ty.with_element(part);
                self.trunc(ty, self.join_registers(lanes, registers))
            }
            Passing::Parts => self.join_registers(ty, registers),
            Passing::Carried(carrier) => self.recast(ty, self.join_registers(carrier, registers)),
            Passing::Promoted(vector) => self.trunc(ty, self.join_registers(vector, registers)),
            Passing::Lanes(carrier) => {
                let lane = |_| self.recast(ty.element(), self.join_registers(carrier, registers));
                self.build(ty, &(0..ty.lanes()).map(lane).collect::<Values>())
            }
        }
    }
}
