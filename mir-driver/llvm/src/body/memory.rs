//! Addresses, and the instructions that access memory.

use mir_core::{AtomicOp, MemoryFlags, Ordering};

use super::Body;
use crate::lower::{Access, Index, NOT_FOR_LOADS, NOT_FOR_STORES, Pieces, Value, kinds};
use crate::types::Ty;
use crate::{Result, refuse};

impl Body<'_> {
    #[inline(never)]
    pub(super) fn element_address(&mut self) -> Result<Value> {
        let promises = self.parser.address_flags()?;
        self.open_operands()?;
        let indexed = self.type_of(kinds::SIZED)?;
        let base = match self.parser.eat_up_to_sigil(", ptr %") {
            true => self.local(self.parser.pointer)?,
            false => self.next_typed(kinds::POINTERS)?,
        };
        let mut address = self.lower.start_address(promises, indexed, base);
        while self.parser.eat_list_comma() {
            if self.constant_depth != 0 {
                self.parser.eat_word("inrange");
            }
            let (at, ty) = (self.parser.at, self.type_of(address.index_kind())?);
            let index = match ty.is_int().then(|| self.parser.small_integer()).flatten() {
                Some(number) => Index::Number(number),
                None => Index::Value(self.unchecked_value(ty)?),
            };
            self.lower.add_index(&mut address, ty, index, at)?;
        }
        Ok(self.lower.end_address(address))
    }

    #[inline(never)]
    pub(super) fn alloca(&mut self) -> Result<Value> {
        let ty = self.type_of(kinds::SIZED)?;
        let mut count = None;
        let mut align = if self.parser.eat_phrase(", align ") { Some(self.parser.alignment()?) } else { None };
        while self.parser.eat_list_comma() {
            match self.parser.peek_word() {
                b"addrspace" => self.parser.address_space()?,
                _ if self.parser.eat_word("align") => align = Some(self.parser.alignment()?),
                _ if count.is_none() => count = Some(self.typed(kinds::INTEGER)?),
                _ => return self.parser.expected("`align`"),
            }
        }
        self.lower.alloca(ty, count, align)
    }

    /// Parses `atomic` and `volatile`; an atomic access is relaxed until its ordering is read.
    #[inline(always)]
    fn access_kind(&mut self) -> Access {
        let mut access = Access::default();
        if matches!(self.parser.peek(), b'a' | b'v') {
            if self.parser.eat_word("atomic") {
                access.ordering = Ordering::Relaxed;
            }
            access.flags.set(MemoryFlags::VOLATILE, self.parser.eat_word("volatile"));
        }
        access
    }

    /// `access` with the optional scope here, and an ordering that is none of `forbidden`.
    fn ordered(&mut self, mut access: Access, forbidden: &[Ordering]) -> Result<Access> {
        if self.parser.eat_word("syncscope") {
            self.parser.expect(b'(')?;
            access.flags.set(MemoryFlags::SINGLE_THREAD, self.parser.raw_string()? == b"singlethread");
            self.parser.expect(b')')?;
        }
        access.ordering = match self.parser.peek_word() {
            b"unordered" | b"monotonic" => Ordering::Relaxed,
            b"acquire" => Ordering::Acquire,
            b"release" => Ordering::Release,
            b"acq_rel" => Ordering::AcquireRelease,
            b"seq_cst" => Ordering::Sequential,
            _ => Ordering::NotAtomic,
        };
        if access.ordering == Ordering::NotAtomic || forbidden.contains(&access.ordering) {
            return self.parser.expected("an ordering that this instruction can have");
        }
        self.parser.word();
        Ok(access)
    }

    /// `access` with what ends it: its alignment and its metadata.
    #[inline(always)]
    fn access_end(&mut self, mut access: Access) -> Result<Access> {
        if self.parser.eat_phrase(", align ") || self.eat_align_however_spaced()? {
            access.align = Some(self.parser.alignment()?);
        }
        if self.parser.peek() == b',' {
            self.attachments()?;
            if let Some(tag) = self.attached.access_tag {
                access.alias_type = self.lower.alias_type(tag)?;
            }
        }
        Ok(access)
    }

    #[cold]
    fn eat_align_however_spaced(&mut self) -> Result<bool> {
        if self.parser.eat_list_comma() { self.parser.expect_word("align").map(|()| true) } else { Ok(false) }
    }

    /// Parses the address of a load or store, and all that follows it.
    #[inline(always)]
    fn accessed(&mut self, mut access: Access, forbidden: &[Ordering]) -> Result<(Value, Access)> {
        let address = self.next_pointer()?;
        if access.ordering != Ordering::NotAtomic {
            access = self.ordered(access, forbidden)?;
        }
        Ok((address, self.access_end(access)?))
    }

    #[inline(always)]
    pub(super) fn load(&mut self) -> Result<Value> {
        let access = self.access_kind();
        let ty = self.type_of(kinds::SIZED)?;
        let (address, access) = self.accessed(access, &NOT_FOR_LOADS)?;
        self.lower.load(ty, address, access)
    }

    #[inline(always)]
    pub(super) fn store(&mut self) -> Result {
        let access = self.access_kind();
        let ty = self.type_of(kinds::SIZED)?;
        if self.parser.types.is_large(ty) {
            return self.store_large(ty, access);
        }
        let value = self.unchecked_value(ty)?;
        let (address, access) = self.accessed(access, &NOT_FOR_STORES)?;
        self.lower.store(value, address, access)
    }

    #[cold]
    fn store_large(&mut self, ty: Ty, access: Access) -> Result {
        let mut pieces = Pieces::default();
        self.large_operand(ty, 0, &mut pieces)?;
        let (address, access) = self.accessed(access, &NOT_FOR_STORES)?;
        self.lower.store_large(ty, pieces, address, access)
    }

    #[inline(never)]
    pub(super) fn read_modify_write(&mut self) -> Result<Value> {
        let access = self.access_kind();
        let at = self.parser.at;
        let operation = match self.parser.word() {
            b"xchg" => Some(AtomicOp::Swap),
            b"max" => Some(AtomicOp::SMax),
            b"min" => Some(AtomicOp::SMin),
            b"swap" | b"smax" | b"smin" => None,
            word => str::from_utf8(word).ok().and_then(AtomicOp::from_name),
        };
        let Some(operation) = operation else { return refuse(at, "this atomic operation is not supported") };
        let address = self.pointer()?;
        let input = self.next_typed(kinds::input_of(operation))?;
        let access = self.ordered(access, &[])?;
        let access = self.access_end(access)?;
        self.lower.read_modify_write(operation, address, input, access)
    }

    #[inline(never)]
    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        let is_weak = self.parser.eat_word("weak");
        let mut access = self.access_kind();
        access.flags.set(MemoryFlags::WEAK, is_weak);
        let address = self.pointer()?;
        let expected = self.next_typed(kinds::EXCHANGED)?;
        let new = self.next_typed_as(expected.ty)?;
        let success = self.ordered(access, &[])?;
        let failure = self.ordered(success, &NOT_FOR_LOADS)?;
        let access = self.access_end(Access { ordering: success.ordering, ..failure })?;
        self.lower.compare_exchange([address, expected, new], access, failure.ordering)
    }

    pub(super) fn fence(&mut self) -> Result {
        let access = self.ordered(Access::default(), &[Ordering::Relaxed])?;
        self.lower.fence(access);
        Ok(())
    }

    pub(super) fn va_arg(&mut self) -> Result<Value> {
        let list = self.typed_as(self.parser.pointer)?;
        self.parser.expect(b',')?;
        let ty = self.type_of(kinds::LEAF)?;
        Ok(self.lower.va_arg(list, ty))
    }
}
