//! `getelementptr` and `alloca`.

use mir_core::{Constant, Frame, InstFlags, Opcode, Operand, SlotKind, VReg};

use super::kinds::{Kind, index_for};
use super::values::Value;
use super::{ENTRY, Lowerer};
use crate::attributes::Protection;
use crate::types::{AddressFlags, Step, Ty};
use crate::{Result, refuse};

/// A `getelementptr` that has taken some of its indexes.
///
/// The scaled indexes are added to the pointer in order, and all constant parts last, where an address can take them.
pub(crate) struct ElementAddress {
    base: VReg,
    /// The base plus the indexes that are no constants.
    sum: Value,
    offset: i64,
    /// The type that the next index goes into. The first index counts whole objects of it instead.
    indexed: Ty,
    is_at_first: bool,
    sum_flags: InstFlags,
    scale_flags: InstFlags,
}

impl ElementAddress {
    /// The types that its next index may have.
    #[inline(always)]
    pub(crate) fn index_kind(&self) -> Kind<impl Fn(Ty) -> bool + use<>> {
        index_for(self.sum.ty)
    }
}

/// An index of a `getelementptr`.
#[derive(Clone, Copy)]
pub(crate) enum Index {
    /// A scalar that needs no value.
    Number(i64),
    Value(Value),
}

impl Lowerer<'_> {
    /// Starts a `getelementptr` from `base` into objects of the type `indexed`.
    #[inline(always)]
    pub(crate) fn start_address(&self, promises: AddressFlags, indexed: Ty, base: Value) -> ElementAddress {
        let mut sum_flags = InstFlags::empty();
        sum_flags.set(InstFlags::NO_UNSIGNED_WRAP, promises.no_unsigned_wrap);
        // Only the offsets are signed numbers. Adding one to an address may well cross the middle of memory.
        let scale_flags = if promises.no_signed_wrap { sum_flags | InstFlags::NO_SIGNED_WRAP } else { sum_flags };
        sum_flags.set(InstFlags::FROM_POINTER, self.top.keeps_facts);
        ElementAddress { base: base.leaf(), sum: base, offset: 0, indexed, is_at_first: true, sum_flags, scale_flags }
    }

    /// Takes the next index, which has type `ty` and stands at byte `at`.
    #[inline(always)]
    pub(crate) fn add_index(&mut self, address: &mut ElementAddress, ty: Ty, index: Index, at: usize) -> Result {
        // The first vector among the indexes makes the result a vector of pointers.
        if ty.is_vector() && address.sum.ty.is_pointer() {
            address.sum = self.splat(ty.with_element(address.sum.ty), address.sum);
        }
        let constant = match index {
            Index::Number(number) => Some(ty.mir.sign_extend(number)),
            Index::Value(value) => self.function.int(value.leaf()),
        };
        let step = if !std::mem::take(&mut address.is_at_first) {
            self.types.step_into(&mut address.indexed, ty, constant, at)?
        } else if constant == Some(0) {
            return Ok(());
        } else {
            Step::Element(self.types.size(address.indexed) as i64)
        };
        match (step, constant, index) {
            (Step::Field(bytes), ..) => address.offset = address.offset.wrapping_add(bytes),
            (Step::Element(size), Some(count), _) => {
                address.offset = address.offset.wrapping_add(size.wrapping_mul(count))
            }
            (Step::Element(size), None, Index::Value(count)) if size != 0 => {
                let bytes = self.bytes_of_elements(count, size, address.sum.ty, address.scale_flags);
                address.sum = self.binary(Opcode::G_ADD, address.sum_flags, address.sum, bytes);
            }
            _ => {}
        }
        Ok(())
    }

    /// `count` times `size`, as a value that can be added to an address of type `ty`.
    #[inline]
    fn bytes_of_elements(&mut self, count: Value, size: i64, ty: Ty, flags: InstFlags) -> Value {
        let mut wide = self.resize(count.leaf(), count.ty.mir.with_element(self.address_type()), Opcode::G_SEXT);
        if ty.is_vector() && !count.ty.is_vector() {
            wide = self.apply(Opcode::G_SPLAT, ty.mir, [wide]);
        }
        Value::of(ty, self.scale(wide, ty.mir.sign_extend(size), flags))
    }

    #[inline(always)]
    pub(crate) fn end_address(&mut self, ElementAddress { base, sum, offset, sum_flags, .. }: ElementAddress) -> Value {
        // Addresses wrap at their own width.
        let offset = sum.ty.mir.sign_extend(offset);
        let known_offset = (sum.leaf() == base).then_some(offset);
        let address = self.displace(sum.leaf(), offset, sum_flags);
        if sum.ty.is_pointer() && address != base {
            self.origins.derive(self.function, address, base, known_offset);
        }
        Value::of(sum.ty, address)
    }

    fn scale(&mut self, count: VReg, size: i64, flags: InstFlags) -> VReg {
        let (opcode, factor) = match size {
            1 => return count,
            _ if size.count_ones() == 1 => (Opcode::G_SHL, size.trailing_zeros().into()),
            _ => (Opcode::G_MUL, size),
        };
        let ty = self.function.ty(count);
        let factor = self.function.new_int(ty, factor);
        self.combine(opcode, flags, ty, count, factor)
    }

    /// `address + offset`; a constant if `address` is one.
    #[inline]
    pub(super) fn displace(&mut self, address: VReg, offset: i64, flags: InstFlags) -> VReg {
        if offset == 0 {
            return address;
        }
        let ty = self.function.ty(address);
        let moved = |known: i32| i32::try_from(offset.checked_add(known.into())?).ok();
        let folded = match self.function.constant(address) {
            Some(Constant::Address(label, known)) => moved(known).map(|sum| Constant::Address(label, sum)),
            Some(Constant::Slot(slot, known)) => moved(known).map(|sum| Constant::Slot(slot, sum)),
            Some(Constant::Int(known)) => Some(Constant::Int(known.wrapping_add(offset))),
            _ => None,
        };
        if let Some(constant) = folded {
            return self.function.new_constant(ty, constant);
        }
        let offset = self.function.new_int(ty, offset);
        self.compute_inline(Opcode::G_ADD, flags, ty, [address.into(), offset.into()])
    }

    /// A fixed size in the entry block is a slot of the frame. Any other `alloca` may run many times, and grows the stack.
    #[inline]
    pub(crate) fn alloca(&mut self, ty: Ty, count: Option<Value>, align: Option<u64>) -> Result<Value> {
        let align = align.unwrap_or_else(|| self.types.align(ty));
        let known_count =
            count.map_or(Some(1), |count| Some(count.ty.mir.zero_extend(self.function.int(count.leaf())?)));
        let address = match known_count {
            Some(known) if self.block == ENTRY => self.add_slot(ty, known, align)?,
            _ => {
                let size = self.types.size(ty);
                let bytes = match count {
                    Some(count) => {
                        let count = self.resize(count.leaf(), self.address_type(), Opcode::G_ZEXT);
                        self.scale(count, size as i64, InstFlags::empty())
                    }
                    None => self.function.new_int(self.address_type(), size as i64),
                };
                let inputs = [bytes.into(), Operand::Imm(align as i64)];
                self.compute(Opcode::G_ALLOCA, InstFlags::empty(), self.address_type(), inputs)
            }
        };
        Ok(Value::of(self.pointer, address))
    }

    pub(super) fn add_slot(&mut self, ty: Ty, count: u64, align: u64) -> Result<VReg> {
        const USUAL_PROTECTED_SIZE: u64 = 8;
        let (types, attributes) = (&self.types, &self.header.attributes);
        // Even an empty variable has an address of its own.
        let size = types.size(ty).saturating_mul(count).max(1);
        self.frame_bytes = self.frame_bytes.saturating_add(size).saturating_add(align - 1);
        if self.frame_bytes > Frame::MAX_BYTES {
            return refuse(
                self.start,
                format_args!("the frame is larger than the limit of {} bytes", Frame::MAX_BYTES),
            );
        }
        let is_buffer = match attributes.protection {
            Protection::None => false,
            Protection::Texts => {
                let text = if count > 1 { size } else { types.longest_text(ty) };
                text >= attributes.protected_size.unwrap_or(USUAL_PROTECTED_SIZE)
            }
            Protection::Strong | Protection::All => count > 1 || types.has_array(ty),
        };
        let kind = if is_buffer { SlotKind::Buffer } else { SlotKind::Local };
        let slot = self.function.frame.add_slot(kind, size, align as u32);
        Ok(self.function.new_constant(self.address_type(), Constant::Slot(slot, 0)))
    }
}
