//! Aggregates with too many members to be flattened. They can be loaded, stored and taken apart.
//!
//! A load copies the bytes to a slot of its own, and the value is that slot's address. Only the same load writes the
//! slot again, and without a phi nothing can then read the older value.

use mir_core::{Constant, InstFlags, Memory, MemoryFlags, Opcode, Type, VReg};

use super::Body;
use super::values::Value;
use crate::Result;
use crate::syntax::literals::Literal;
use crate::types::Ty;

/// No access needs more alignment.
const COPY_ALIGN: u64 = 16;

/// A part of what a store writes.
pub(super) struct Piece {
    offset: u64,
    content: Content,
}

enum Content {
    Value(Value),
    Zeros { bytes: u64 },
}

impl Body<'_> {
    pub(super) fn load_large(&mut self, ty: Ty, address: VReg, memory: Memory) -> Result<Value> {
        let copy = self.add_slot(ty, 1, COPY_ALIGN)?;
        self.copy_block(copy, address, ty, self.aligned_also_for(memory, copy));
        Ok(Value::of(ty, copy))
    }

    /// Parses a large aggregate that is to be stored at `offset`, and appends its pieces. Undefined ones are left out.
    pub(super) fn large_operand(&mut self, ty: Ty, offset: u64, pieces: &mut Vec<Piece>) -> Result {
        if !self.parser.types.is_large(ty) || self.parser.peek() == b'%' {
            pieces.push(Piece { offset, content: Content::Value(self.value_of_any_size(ty)?) });
        } else if let Some(blank) = self.parser.blank() {
            if !matches!(blank, Literal::Undef) {
                pieces.push(Piece { offset, content: Content::Zeros { bytes: self.parser.types.size(ty) } });
            }
        } else if let Some(bytes) = self.parser.byte_string(ty)? {
            let (words, rest) = bytes.as_chunks();
            let words = words.iter().map(|&word| (Ty::I64, i64::from_le_bytes(word)));
            let mut offset = offset;
            for (ty, bits) in words.chain(rest.iter().map(|&byte| (Ty::I8, byte.into()))) {
                let number = Value::of(ty, self.function.new_int(ty.mir, bits));
                pieces.push(Piece { offset, content: Content::Value(number) });
                offset += u64::from(ty.mir.bytes());
            }
        } else {
            self.enter_constant()?;
            let closing = self.parser.open_aggregate(ty)?;
            for index in 0.. {
                let Some(member) = self.parser.types.member(ty, index) else { break };
                self.parser.start_item(index, member.ty)?;
                self.large_operand(member.ty, offset + member.offset, pieces)?;
            }
            self.parser.expect_each(closing)?;
            self.constant_depth -= 1;
        }
        Ok(())
    }

    pub(super) fn store_large(&mut self, pieces: Vec<Piece>, address: VReg, whole: Memory) {
        for Piece { offset, content } in pieces {
            let place = self.displace(address, offset as i64, InstFlags::empty());
            if place != address {
                self.origins.derive(self.function, place, address, Some(offset as i64));
            }
            match content {
                Content::Value(value) if self.parser.types.is_large(value.ty) => {
                    let copy = VReg::new(value.id as usize);
                    self.copy_block(place, copy, value.ty, self.aligned_also_for(whole.part(offset as i64, 0), copy));
                }
                Content::Value(value) => {
                    self.access(Opcode::G_STORE, value, place, whole.part(offset as i64, value.ty.mir.bytes()));
                }
                Content::Zeros { bytes } => {
                    let zero = self.function.new_int(Type::I8, 0);
                    self.access_block(Opcode::G_MEMSET, [place, zero], bytes, whole.part(offset as i64, 0));
                }
            }
        }
    }

    /// The member of type `ty` that lies `offset` bytes into the large `aggregate`.
    pub(super) fn member_of_large(&mut self, aggregate: Value, ty: Ty, offset: u64) -> Result<Value> {
        let address = self.displace(VReg::new(aggregate.id as usize), offset as i64, InstFlags::empty());
        if self.parser.types.is_large(ty) {
            return Ok(Value::of(ty, address));
        }
        let member = self.build(ty, |body, leaf| body.function.new_value(leaf.mir))?;
        self.access(Opcode::G_LOAD, member, address, Memory::new(ty.mir.bytes(), self.known_align(address)));
        Ok(member)
    }

    /// The alignment of an address within the copy of a large aggregate.
    fn known_align(&self, address: VReg) -> u64 {
        match self.function.constant(address) {
            Some(Constant::Slot(_, offset)) => 1 << (offset as u64 | COPY_ALIGN).trailing_zeros(),
            _ => 1,
        }
    }

    fn aligned_also_for(&self, mut access: Memory, copy: VReg) -> Memory {
        access.align_log2 = access.align_log2.min(self.known_align(copy).trailing_zeros() as u8);
        access
    }

    fn copy_block(&mut self, to: VReg, from: VReg, ty: Ty, access: Memory) {
        self.access_block(Opcode::G_MEMCPY, [to, from], self.parser.types.size(ty), access);
    }

    fn access_block(&mut self, opcode: Opcode, [to, source]: [VReg; 2], bytes: u64, access: Memory) {
        let mut memory = Memory::new(bytes.try_into().unwrap_or(0), access.align());
        if access.flags.contains(MemoryFlags::VOLATILE) {
            // The library's functions may touch a byte twice.
            memory.flags = MemoryFlags::VOLATILE | MemoryFlags::ALWAYS_INLINE;
        }
        let length = self.function.new_int(self.address_type(), bytes as i64);
        let inst = self.emit(opcode, &[to.into(), source.into(), length.into()]);
        self.function.set_memory(inst, Some(memory));
    }
}
