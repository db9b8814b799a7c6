//! Loads from constant variables, stores of nothing, and small copies and fills.

use mir_core::{Constant, Data, Definition, Inst, Label, Memory, Opcode as O, Operand, SymbolKind, Type, VReg};

use super::operation::{NO_FLAGS, is_word};
use super::{MEMORY, Simplifier};

/// The widest load that becomes a constant.
const MAX_LOADED_BYTES: usize = 64;

/// A place in a variable whose bytes never change.
#[derive(Clone, Copy)]
pub(super) struct ConstantPlace<'m> {
    data: &'m Data,
    offset: u64,
}

impl ConstantPlace<'_> {
    /// The byte `index` bytes further on, unless it is outside the variable or a part of an address.
    pub(super) fn byte(self, index: u64) -> Option<u8> {
        let Data { size, chunks, relocations, .. } = self.data;
        let offset = self.offset.checked_add(index).filter(|offset| offset < size)?;
        let relocation = relocations[..relocations.partition_point(|known| known.offset <= offset)].last();
        if relocation.is_some_and(|relocation| offset - relocation.offset < relocation.size.into()) {
            return None;
        }
        let chunk = chunks[..chunks.partition_point(|&(start, _)| start <= offset)].last();
        Some(chunk.and_then(|(start, bytes)| bytes.get(usize::try_from(offset - start).ok()?).copied()).unwrap_or(0))
    }
}

impl<'m> Simplifier<'_, 'm> {
    #[inline]
    pub(super) fn constant_place(&self, address: VReg) -> Option<ConstantPlace<'m>> {
        let Constant::Address(Label::Symbol(symbol), offset) = self.function.constant(address)? else { return None };
        let module = self.context.module();
        let Definition::Data(data) = &module[symbol].definition else { return None };
        let offset = u64::try_from(offset).ok()?;
        (data.is_constant && !module.is_interposable(symbol)).then_some(ConstantPlace { data, offset })
    }

    /// What a load of type `ty` from `address` gives, if that is a constant.
    #[inline]
    fn loaded_constant(&mut self, ty: Type, address: VReg) -> Option<VReg> {
        let place = self.constant_place(address)?;
        let is_address_type = ty == self.ty(address);
        let constant = is_address_type.then(|| self.stored_address(place, ty)).flatten();
        let constant = constant.or_else(|| self.stored_number(place, ty))?;
        Some(self.function.new_constant(ty, constant))
    }

    fn stored_address(&self, place: ConstantPlace, ty: Type) -> Option<Constant> {
        let relocations = &place.data.relocations;
        let relocation = relocations[relocations.binary_search_by_key(&place.offset, |known| known.offset).ok()?];
        let is_plain = matches!(self.context.module()[relocation.symbol].kind, SymbolKind::Function | SymbolKind::Data)
            && relocation.minus.is_none()
            && u32::from(relocation.size) == ty.bytes();
        is_plain.then_some(Constant::Address(Label::Symbol(relocation.symbol), relocation.addend.try_into().ok()?))
    }

    fn stored_number(&mut self, place: ConstantPlace, ty: Type) -> Option<Constant> {
        let mut buffer = [0; MAX_LOADED_BYTES];
        let bytes = buffer.get_mut(..ty.bytes() as usize).filter(|_| ty.element_bits().is_multiple_of(8))?;
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = place.byte(index as u64)?;
        }
        let lane = &bytes[..ty.element().bytes() as usize];
        if lane.len() <= 8 && bytes.chunks(lane.len()).all(|other| other == lane) {
            return Some(Constant::Int(lane.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte))));
        }
        let is_zero = bytes.iter().all(|&byte| byte == 0);
        Some(if is_zero { Constant::Int(0) } else { Constant::Bytes(self.function.add_bytes(bytes)) })
    }

    /// The memory operand of `access`, if it is neither volatile nor atomic.
    pub(super) fn plain_memory(&self, access: Inst) -> Option<Memory> {
        self.function.memory(access).copied().filter(|memory| !memory.is_ordered())
    }

    pub(super) fn visit_load(&mut self, load: Inst) {
        let [result, address] = [0, 1].map(|index| self.function.value(load, index));
        if self.state.uses.of(result) == 0 && self.plain_memory(load).is_some() {
            self.delete(load);
        } else if let Some(value) = self.loaded_constant(self.ty(result), address)
            && self.plain_memory(load).is_some()
            && self.applies(MEMORY)
        {
            self.replace(load, value);
        }
    }

    pub(super) fn visit_store(&mut self, store: Inst) {
        if self.is_undef(self.function.value(store, 0)) && self.plain_memory(store).is_some() && self.applies(MEMORY) {
            self.delete(store);
        }
    }

    /// A plain load in front of the current instruction, or the constant that it would give.
    pub(super) fn load(&mut self, ty: Type, address: VReg, memory: Memory) -> VReg {
        self.loaded_constant(ty, address).unwrap_or_else(|| {
            let result = self.function.new_value(ty);
            let load = self.insert(O::G_LOAD, &[Operand::def(result), address.into()]);
            self.function.set_memory(load, Some(memory));
            result
        })
    }

    /// A `G_MEMCPY`, `G_MEMMOVE` or `G_MEMSET`.
    pub(super) fn visit_block_operation(&mut self, inst: Inst) {
        let Some(mut memory) = self.plain_memory(inst) else { return };
        let opcode = self.function.opcode(inst);
        let [to, from, length] = [0, 1, 2].map(|index| self.function.value(inst, index));
        let length = self.int(length);
        let does_nothing = length == Some(0) || opcode != O::G_MEMSET && self.are_same(to, from);
        match length {
            _ if does_nothing && self.applies(MEMORY) => self.delete(inst),
            Some(length @ (1 | 2 | 4 | 8)) if self.applies(MEMORY) => {
                let ty = Type::int(8 * length as u32);
                let mut part = Memory::new(ty.bytes(), memory.align());
                let value = if opcode == O::G_MEMSET {
                    part.base = memory.base;
                    part.offset = memory.offset;
                    self.repeated_byte(ty, from)
                } else {
                    self.load(ty, from, part)
                };
                let store = self.insert(O::G_STORE, &[value.into(), to.into()]);
                self.function.set_memory(store, Some(part));
                self.delete(inst);
            }
            _ => {
                // The bytes that a move writes are not constant, so they cannot overlap constant ones.
                if opcode == O::G_MEMMOVE && self.constant_place(from).is_some() && self.applies(MEMORY) {
                    self.function.set_opcode(inst, O::G_MEMCPY);
                }
                if let (0, Some(size)) = (memory.size, length.and_then(|length| u32::try_from(length).ok())) {
                    memory.size = size;
                    self.function.set_memory(inst, Some(memory));
                }
            }
        }
    }

    fn repeated_byte(&mut self, ty: Type, byte: VReg) -> VReg {
        debug_assert!(is_word(ty));
        let wide = self.resize(O::G_ZEXT, ty, byte);
        self.with_number(O::G_MUL, NO_FLAGS, wide, 0x0101_0101_0101_0101)
    }
}
