//! `getelementptr` and `alloca`.

use mir_core::{Constant, Frame, InstFlags, Opcode, Operand, SlotKind, VReg};

use super::values::Value;
use super::{Body, ENTRY};
use crate::syntax::function_attributes::Protection;
use crate::syntax::literals::Step;
use crate::types::Ty;
use crate::{Result, refuse};

impl Body<'_> {
    /// Adds the scaled indices to the pointer in order, and all constant parts last, where an address can take them.
    pub(super) fn element_address(&mut self) -> Result<Value> {
        let promises = self.parser.address_flags()?;
        let mut sum_flags = InstFlags::empty();
        sum_flags.set(InstFlags::NO_UNSIGNED_WRAP, promises.no_unsigned_wrap);
        // Only the offsets are signed numbers. Adding one to an address may well cross the middle of memory.
        let scale_flags = if promises.no_signed_wrap { sum_flags | InstFlags::NO_SIGNED_WRAP } else { sum_flags };
        sum_flags.set(InstFlags::FROM_POINTER, self.top.keeps_facts);
        self.open_operands()?;
        let mut indexed = self.parser.sized_type()?;
        self.parser.expect(b',')?;
        let base = self.typed(Ty::has_pointers, "a pointer type")?;
        let mut ty = base.ty;
        let mut address = base.leaf();
        let mut offset = 0i64;
        let mut is_first = true;
        while self.parser.eat_list_comma() {
            if self.constant_depth != 0 {
                self.parser.eat_word("inrange");
            }
            let at = self.parser.at;
            let is_fit =
                |index: Ty| index.has_ints() && (!index.is_vector() || ty.is_pointer() || index.has_lanes_of(ty));
            let index_type = self.parser.type_that(is_fit, "an integer type with the lanes of the pointer")?;
            // The first vector among the indexes makes the result a vector of pointers.
            if index_type.is_vector() && ty.is_pointer() {
                ty = index_type.with_element(self.parser.pointer);
                address = self.apply(Opcode::G_SPLAT, ty.mir, [address]);
            }
            let (constant, index) = self.index(index_type)?;
            // The first index counts whole objects, and each later one goes a level into the type.
            let step = if std::mem::take(&mut is_first) {
                Step::Element(self.parser.types.size(indexed) as i64)
            } else {
                self.parser.step_into(&mut indexed, index_type, constant, at)?
            };
            match (step, constant, index) {
                (Step::Field(bytes), ..) => offset = offset.wrapping_add(bytes),
                (Step::Element(size), Some(index), _) => offset = offset.wrapping_add(size.wrapping_mul(index)),
                (Step::Element(size), None, Some(index)) if size != 0 => {
                    let mut index =
                        self.resize(index, index_type.mir.with_element(self.address_type()), Opcode::G_SEXT);
                    if ty.is_vector() && !index_type.is_vector() {
                        index = self.apply(Opcode::G_SPLAT, ty.mir, [index]);
                    }
                    let bytes = self.scale(index, ty.mir.sign_extend(size), scale_flags);
                    address = self.compute(Opcode::G_ADD, sum_flags, ty.mir, [address.into(), bytes.into()]);
                }
                _ => {}
            }
        }
        // Addresses wrap at their own width.
        let offset = ty.mir.sign_extend(offset);
        let known_offset = (address == base.leaf()).then_some(offset);
        address = self.displace(address, offset, sum_flags);
        if ty.is_pointer() && address != base.leaf() {
            self.origins.derive(self.function, address, base.leaf(), known_offset);
        }
        Ok(Value::of(ty, address))
    }

    /// Parses an index: its number if it is a constant, and its value unless it is a plain numeral.
    #[inline]
    fn index(&mut self, ty: Ty) -> Result<(Option<i64>, Option<VReg>)> {
        if ty.is_int()
            && let Some(number) = self.parser.small_integer()
        {
            return Ok((Some(ty.mir.sign_extend(number)), None));
        }
        let index = self.leaf(ty)?;
        Ok((self.function.int(index), Some(index)))
    }

    fn scale(&mut self, count: VReg, size: i64, flags: InstFlags) -> VReg {
        let (opcode, factor) = match size {
            1 => return count,
            _ if size.count_ones() == 1 => (Opcode::G_SHL, size.trailing_zeros().into()),
            _ => (Opcode::G_MUL, size),
        };
        let ty = self.function.ty(count);
        let factor = self.function.new_int(ty, factor);
        self.compute(opcode, flags, ty, [count.into(), factor.into()])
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
        self.compute(Opcode::G_ADD, flags, ty, [address.into(), offset.into()])
    }

    /// A fixed size in the entry block is a slot of the frame. Any other `alloca` may run many times, and grows the stack.
    pub(super) fn alloca(&mut self) -> Result<Value> {
        let ty = self.parser.sized_type()?;
        let (mut count, mut align) = (None, self.parser.types.align(ty));
        while self.parser.eat_list_comma() {
            match self.parser.peek_word() {
                b"addrspace" => self.parser.address_space()?,
                _ if self.parser.eat_word("align") => align = self.parser.alignment()?,
                _ if count.is_none() => count = Some(self.typed(Ty::is_int, "an integer type")?),
                _ => return self.parser.expected("`align`"),
            }
        }
        let size = self.parser.types.size(ty);
        let known_count =
            count.map_or(Some(1), |count| Some(count.ty.mir.zero_extend(self.function.int(count.leaf())?)));
        let address = match known_count {
            Some(known) if self.block == ENTRY => self.add_slot(ty, known, align)?,
            _ => {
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
        Ok(Value::of(self.parser.pointer, address))
    }

    pub(super) fn add_slot(&mut self, ty: Ty, count: u64, align: u64) -> Result<VReg> {
        const USUAL_PROTECTED_SIZE: u64 = 8;
        let (types, attributes) = (&self.parser.types, &self.header.attributes);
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
