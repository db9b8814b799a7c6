//! Addresses, and the instructions that access memory.

use mir_core::{AtomicOp, MemoryFlags, Ordering};

use super::Body;
use super::values::Operand;
use crate::bitcode::constants::Form;
use crate::bitcode::damaged;
use crate::bitcode::records::{Fields, alignment};
use crate::lower::{Access, Index, NOT_FOR_LOADS, NOT_FOR_STORES, Pieces, Value, kinds};
use crate::types::{AddressFlags, OTHER_ADDRESS_SPACE, Ty};
use crate::{Result, refuse};

/// MIR's names of the operations of `atomicrmw`, by their numbers.
#[rustfmt::skip]
const ATOMIC_OPERATIONS: [&str; 21] = [
    "swap", "add", "sub", "and", "nand", "or", "xor", "smax", "smin", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
    "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum",
];

/// Reads an ordering that is none of `forbidden`.
fn ordering(fields: &mut Fields, forbidden: &[Ordering]) -> Result<Ordering> {
    let ordering = match fields.next()? {
        // The first is `unordered`.
        1 | 2 => Ordering::Relaxed,
        3 => Ordering::Acquire,
        4 => Ordering::Release,
        5 => Ordering::AcquireRelease,
        6 => Ordering::Sequential,
        _ => Ordering::NotAtomic,
    };
    if ordering == Ordering::NotAtomic || forbidden.contains(&ordering) {
        return damaged(fields.at, "an instruction has an ordering that it cannot have");
    }
    Ok(ordering)
}

/// Reads an ordering and its scope into `access`.
fn read_ordering(access: &mut Access, fields: &mut Fields, forbidden: &[Ordering]) -> Result {
    const SINGLE_THREAD: u64 = 0;
    access.ordering = ordering(fields, forbidden)?;
    access.flags.set(MemoryFlags::SINGLE_THREAD, fields.next()? == SINGLE_THREAD);
    Ok(())
}

impl Body<'_> {
    /// A `getelementptr` whose operands `next` reads from `fields`.
    #[inline(always)]
    pub(super) fn element_address(
        &mut self,
        promises: AddressFlags,
        indexed: Ty,
        fields: &mut Fields,
        next: impl Fn(&Self, &mut Fields) -> Result<Operand>,
    ) -> Result<Value> {
        self.check(kinds::SIZED, indexed)?;
        let base = next(self, fields)?;
        self.check(kinds::POINTERS, base.ty)?;
        let base = self.unchecked_value(base)?;
        let mut address = self.lower.start_address(promises, indexed, base);
        while !fields.is_empty() {
            let operand = next(self, fields)?;
            self.check(address.index_kind(), operand.ty)?;
            let index = match self.constants.find(operand.id).map(|constant| constant.form) {
                Some(Form::Int(number)) if operand.ty.is_int() => Index::Number(number),
                _ => Index::Value(self.unchecked_value(operand)?),
            };
            self.lower.add_index(&mut address, operand.ty, index, fields.at)?;
        }
        Ok(self.lower.end_address(address))
    }

    #[inline(never)]
    pub(super) fn alloca(&mut self, fields: &mut Fields) -> Result<Value> {
        const FOR_CALLEE_OR_SWIFT: u64 = 1 << 5 | 1 << 7;
        let ty = self.type_of(kinds::SIZED, fields)?;
        let count = Operand { ty: self.type_of(kinds::INTEGER, fields)?, id: fields.next()? };
        let flags = fields.next()?;
        if flags & FOR_CALLEE_OR_SWIFT != 0 {
            return refuse(fields.at, "an `alloca` with `inalloca` or `swifterror` is not supported");
        }
        if fields.optional() != 0 {
            return refuse(fields.at, OTHER_ADDRESS_SPACE);
        }
        // The alignment has five bits below the flags, and three above them.
        let align = alignment(flags & 0x1f | (flags >> 8 & 0x7) << 5, fields.at)?;
        let is_one = self
            .constants
            .find(count.id)
            .is_some_and(|count| matches!((count.ty, count.form), (Ty::I32, Form::Int(1))));
        let count = if is_one { None } else { Some(self.value(count)?) };
        self.lower.alloca(ty, count, align)
    }

    /// An access with the alias type of the current instruction.
    #[inline(always)]
    fn access(&mut self, is_volatile: u64) -> Result<Access> {
        let mut access = Access::default();
        access.flags.set(MemoryFlags::VOLATILE, is_volatile != 0);
        if let Some(tag) = self.attached.access_tag {
            access.alias_type = self.lower.alias_type(tag)?;
        }
        Ok(access)
    }

    /// Reads what ends a load or a store. If it is atomic, some orderings are `forbidden`.
    #[inline(always)]
    fn plain_access(&mut self, fields: &mut Fields, forbidden: Option<&[Ordering]>) -> Result<Access> {
        let align = alignment(fields.next()?, fields.at)?;
        let mut access = Access { align, ..self.access(fields.next()?)? };
        if let Some(forbidden) = forbidden {
            read_ordering(&mut access, fields, forbidden)?;
        }
        Ok(access)
    }

    #[inline(always)]
    pub(super) fn load(&mut self, fields: &mut Fields, is_atomic: bool) -> Result<Value> {
        let address = self.pointer(self.operand(fields)?)?;
        let ty = self.type_of(kinds::SIZED, fields)?;
        let access = self.plain_access(fields, is_atomic.then_some(&NOT_FOR_LOADS))?;
        self.lower.load(ty, address, access)
    }

    #[inline(always)]
    pub(super) fn store(&mut self, fields: &mut Fields, is_atomic: bool) -> Result {
        let (address, stored) = (self.operand(fields)?, self.operand(fields)?);
        self.check(kinds::SIZED, stored.ty)?;
        let access = self.plain_access(fields, is_atomic.then_some(&NOT_FOR_STORES))?;
        if self.types.is_large(stored.ty) {
            return self.store_large(stored, address, access);
        }
        let (value, address) = (self.unchecked_value(stored)?, self.pointer(address)?);
        self.lower.store(value, address, access)
    }

    #[cold]
    fn store_large(&mut self, stored: Operand, address: Operand, access: Access) -> Result {
        let mut pieces = Pieces::default();
        self.large_operand(stored, 0, &mut pieces)?;
        let address = self.pointer(address)?;
        self.lower.store_large(stored.ty, pieces, address, access)
    }

    #[inline(never)]
    pub(super) fn read_modify_write(&mut self, fields: &mut Fields) -> Result<Value> {
        let (address, input) = (self.operand(fields)?, self.operand(fields)?);
        let name = usize::try_from(fields.next()?).ok().and_then(|number| ATOMIC_OPERATIONS.get(number));
        let Some(operation) = name.and_then(|name| AtomicOp::from_name(name)) else {
            return refuse(fields.at, "this atomic operation is not supported");
        };
        let (address, input) = (self.pointer(address)?, self.value_of(kinds::input_of(operation), input)?);
        let mut access = self.access(fields.next()?)?;
        read_ordering(&mut access, fields, &[])?;
        access.align = alignment(fields.optional(), fields.at)?;
        self.lower.read_modify_write(operation, address, input, access)
    }

    #[inline(never)]
    pub(super) fn compare_exchange(&mut self, fields: &mut Fields) -> Result<Value> {
        let address = self.pointer(self.operand(fields)?)?;
        let expected = self.value_of(kinds::EXCHANGED, self.operand(fields)?)?;
        let new = self.value(self.operand_as(expected.ty, fields)?)?;
        let mut access = self.access(fields.next()?)?;
        read_ordering(&mut access, fields, &[])?;
        let failure = ordering(fields, &NOT_FOR_LOADS)?;
        access.flags.set(MemoryFlags::WEAK, fields.next()? != 0);
        access.align = alignment(fields.optional(), fields.at)?;
        self.lower.compare_exchange([address, expected, new], access, failure)
    }

    pub(super) fn fence(&mut self, fields: &mut Fields) -> Result {
        let mut access = Access::default();
        read_ordering(&mut access, fields, &[Ordering::Relaxed])?;
        self.lower.fence(access);
        Ok(())
    }

    pub(super) fn va_arg(&mut self, fields: &mut Fields) -> Result<Value> {
        let list = self.pointer(self.operand_as(self.ty(fields)?, fields)?)?;
        let ty = self.type_of(kinds::LEAF, fields)?;
        Ok(self.lower.va_arg(list, ty))
    }
}
