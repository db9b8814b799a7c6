//! Aggregates with too many members to be flattened. They can be loaded, stored and taken apart.
//!
//! A load copies the bytes to a slot of its own, and the value is that slot's address. Only the same load writes the
//! slot again, and without a phi nothing can then read the older value.

use mir_core::{Constant, InstFlags, Memory, MemoryFlags, Opcode, Type, VReg};

use super::Lowerer;
use super::memory::Access;
use super::values::Value;
use crate::Result;
use crate::literal::Literal;
use crate::types::Ty;

/// No access needs more alignment.
const COPY_ALIGN: u64 = 16;

/// What a store of a large aggregate writes. Undefined parts are left out.
#[derive(Default)]
pub(crate) struct Pieces {
    all: Vec<Piece>,
}

impl Pieces {
    pub(crate) fn add_value(&mut self, offset: u64, value: Value) {
        self.all.push(Piece { offset, content: Content::Value(value) });
    }
}

struct Piece {
    offset: u64,
    content: Content,
}

enum Content {
    Value(Value),
    Zeros { bytes: u64 },
}

impl Lowerer<'_> {
    pub(super) fn load_large(&mut self, ty: Ty, address: VReg, memory: Memory) -> Result<Value> {
        let copy = self.add_slot(ty, 1, COPY_ALIGN)?;
        self.copy_block(copy, address, ty, self.aligned_also_for(memory, copy));
        Ok(Value::of(ty, copy))
    }

    /// Adds `blank`, which is zero or undefined, as the `ty` at `offset`.
    pub(crate) fn add_blank_piece(&self, pieces: &mut Pieces, offset: u64, ty: Ty, blank: &Literal) {
        if *blank != Literal::Undef {
            pieces.all.push(Piece { offset, content: Content::Zeros { bytes: self.types.size(ty) } });
        }
    }

    pub(crate) fn add_byte_pieces(&mut self, pieces: &mut Pieces, mut offset: u64, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        let words = words.iter().map(|&word| (Ty::I64, i64::from_le_bytes(word)));
        for (ty, bits) in words.chain(rest.iter().map(|&byte| (Ty::I8, byte.into()))) {
            pieces.add_value(offset, self.number(ty, bits));
            offset += u64::from(ty.mir.bytes());
        }
    }

    pub(crate) fn store_large(&mut self, ty: Ty, pieces: Pieces, address: Value, access: Access) -> Result {
        let (address, whole) = (address.leaf(), self.memory_for(ty, access)?);
        for Piece { offset, content } in pieces.all {
            let place = self.displace(address, offset as i64, InstFlags::empty());
            if place != address {
                self.origins.derive(self.function, place, address, Some(offset as i64));
            }
            match content {
                Content::Value(value) if self.types.is_large(value.ty) => {
                    let copy = VReg::new(value.id as usize);
                    self.copy_block(place, copy, value.ty, self.aligned_also_for(whole.part(offset as i64, 0), copy));
                }
                Content::Value(value) => {
                    self.access_parts(Opcode::G_STORE, value, place, whole.part(offset as i64, 0));
                }
                Content::Zeros { bytes } => {
                    let zero = self.function.new_int(Type::I8, 0);
                    self.access_block(Opcode::G_MEMSET, [place, zero], bytes, whole.part(offset as i64, 0));
                }
            }
        }
        Ok(())
    }

    /// The member of type `ty` that lies `offset` bytes into the large `aggregate`.
    pub(super) fn member_of_large(&mut self, aggregate: Value, ty: Ty, offset: u64) -> Result<Value> {
        let address = self.displace(VReg::new(aggregate.id as usize), offset as i64, InstFlags::empty());
        if self.types.is_large(ty) {
            return Ok(Value::of(ty, address));
        }
        self.load_aggregate(ty, address, Memory::new(0, self.known_align(address)))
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
        self.access_block(Opcode::G_MEMCPY, [to, from], self.types.size(ty), access);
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
