//! Bitcasts between types that are kept in different kinds or numbers of registers.
//!
//! Vectors in registers are cast register by register. In general a value is packed into the integer with its bits,
//! which is then unpacked as the other type.

use mir_core::{Opcode as O, Type, VReg};

use super::parts::{Form, full_vector};
use super::{Emitter, Operation, Values};
use crate::opcode_families::VECTOR_BITS;

impl Emitter<'_> {
    pub(super) fn bitcast_in_memory(&self, ty: Type, value: VReg) -> VReg {
        let (address, memory) = self.scratch();
        self.store(value, address, 0, &memory);
        self.load(ty, address, 0, &memory)
    }

    pub(super) fn bitcast_parts(&self, ty: Type, value: VReg) -> VReg {
        let from = self.ty(value);
        let in_vectors = |ty| self.registers.is_in_vectors(ty);
        let known_bits = self.table.borrow().bits_for_value.get(&value).copied();
        if let Some(bits) = known_bits {
            return self.bitcast(ty, bits);
        }
        if in_vectors(ty) && in_vectors(from) {
            let parts: Values =
                self.parts(value).into_iter().map(|part| self.bitcast(self.registers.vector_part(ty), part)).collect();
            return self.join(ty, &parts);
        }
        if ty.is_vector() && from.is_vector() && ty.lanes() == from.lanes() {
            let lanes: Values = self.lanes(value).into_iter().map(|lane| self.bitcast(ty.element(), lane)).collect();
            let cast = self.build(ty, &lanes);
            if in_vectors(from) {
                self.table.borrow_mut().bits_for_value.insert(cast, value);
            }
            return cast;
        }
        // A float in a register reaches a short vector as its first lane.
        if in_vectors(ty) && from.is_float() && from.bits() <= 64 && self.registers.holds(full_vector(from)) {
            let vector = self.insert_lane(self.undef(full_vector(from)), value, 0);
            return self.join(ty, &[self.bitcast(full_vector(ty), vector)]);
        }
        if in_vectors(from) && ty.is_float() && ty.bits() <= 64 && self.registers.holds(full_vector(ty)) {
            return self.extract_lane(self.bitcast(full_vector(ty), self.parts(value)[0]), 0);
        }
        if ty.bits() > Type::MAX_BITS {
            return self.refuse(ty, format!("a bitcast of more than {} bits is not supported", Type::MAX_BITS));
        }
        let integer = Type::int(ty.bits());
        match (from == integer, ty == integer) {
            (true, _) => self.unpack(ty, value),
            (_, true) => self.pack(ty, value),
            _ => self.bitcast(ty, self.bitcast(integer, value)),
        }
    }

    /// The bits of `value` as an integer of type `ty`.
    fn pack(&self, ty: Type, value: VReg) -> VReg {
        let from = self.ty(value);
        let (part, count) = self.registers.split(ty);
        let fields: Values = match self.form(value) {
            Form::Soft => return self.parts(value)[0],
            Form::Held if !from.is_vector() => return self.bitcast_in_memory(ty, value),
            Form::Pair | Form::Lanes => self.parts(value).into_iter().map(|part| self.as_int(part)).collect(),
            Form::Mask => {
                let bits = |part| {
                    let signs = self.emit(Operation::new(O::G_MASK_BITS, Type::I32, &[part]));
                    self.trunc(Type::int(self.ty(part).lanes().min(from.lanes())), signs)
                };
                self.parts(value).into_iter().map(bits).collect()
            }
            _ => {
                let pieces =
                    self.pieces(value, VECTOR_BITS).into_iter().map(|piece| self.bitcast(full_vector(part), piece));
                let pieces: Values = pieces.collect();
                let per_piece = full_vector(part).lanes() as usize;
                let word = |index: usize| self.extract_lane(pieces[index / per_piece], (index % per_piece) as u32);
                return self.join(ty, &(0..count).map(word).collect::<Values>());
            }
        };
        // Each field is shifted to its place, and may reach into the next word. So there is one word to spare.
        let mut words = Values::repeating(self.int(part, 0), count + 1);
        let mut offset = 0;
        for field in fields {
            let bits = self.ty(field).bits();
            let whole = self.zext(Type::int(bits.next_multiple_of(part.bits())), field);
            for (index, piece) in ((offset / part.bits()) as usize..count).zip(self.parts(whole)) {
                let shift = offset % part.bits();
                words[index] = self.or(words[index], self.shl(piece, shift));
                if shift != 0 && shift + bits > part.bits() {
                    words[index + 1] = self.or(words[index + 1], self.lshr(piece, part.bits() - shift));
                }
            }
            offset += bits;
        }
        self.join(ty, &words[..count])
    }

    /// The value of type `ty` with the bits of an integer.
    fn unpack(&self, ty: Type, value: VReg) -> VReg {
        let words = self.parts(value);
        let word = self.ty(words[0]);
        let fields = |element: Type, count: u32| -> Values {
            let field = |index| self.bit_field(&words, index * element.bits(), element.as_int());
            (0..count).map(|index| self.bitcast(element, field(index))).collect()
        };
        match self.registers.form(ty) {
            Form::Soft => self.join(ty, &[value]),
            Form::Pair => self.join(ty, &fields(Type::F64, 2)),
            Form::Held if !ty.is_vector() => self.bitcast_in_memory(ty, value),
            Form::Lanes | Form::Mask => self.build(ty, &fields(ty.element(), ty.lanes())),
            _ => {
                let piece = |words: &[VReg]| self.bitcast(full_vector(ty), self.build_piece(full_vector(word), words));
                self.join_pieces(ty, &words.chunks(full_vector(word).lanes() as usize).map(piece).collect::<Values>())
            }
        }
    }

    /// The integer of type `ty` that starts at bit `offset` of `words`.
    fn bit_field(&self, words: &[VReg], offset: u32, ty: Type) -> VReg {
        let bits = self.ty(words[0]).bits();
        let covered = &words[(offset / bits) as usize..=((offset + ty.bits() - 1) / bits) as usize];
        self.trunc(ty, self.lshr(self.join(Type::int(bits * covered.len() as u32), covered), offset % bits))
    }
}
