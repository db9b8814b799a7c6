//! What arrives in a function: parameters, unnamed arguments and exceptions.
//!
//! Every incoming register is copied to a value first, as any other instruction could be selected into code that
//! overwrites one. Only then are registers stored, stack parameters loaded and narrow integers truncated.

use mir_core::{
    Constant, Conversion, Error, Frame, Function, FunctionFlags, Inst, Memory, MemoryFlags, Opcode, Operand, PReg,
    ParamFlags, Position, Slot, SlotKind, Type, VReg,
};
use smallvec::SmallVec;

use super::{Assignment, Lowering, Received, RegisterCounts, VaField, narrow_received, slot_memory};
use crate::Inserter;

/// The room of one float register in the save area of a `va_list`.
pub(super) const FLOAT_SAVE_BYTES: u64 = 16;

/// What `va_start` needs to know.
#[derive(Clone, Copy)]
pub(super) struct VariadicArea {
    /// The slot of the first unnamed argument that is not in the save area, and its offset there.
    on_stack: Slot,
    next_offset: u64,
    saved: Option<Slot>,
    used: RegisterCounts,
}

/// A register's value, and the place where it is to be stored on entry.
struct Saved {
    value: VReg,
    slot: Slot,
    offset: u64,
}

impl Lowering<'_> {
    /// Replaces `G_ARGUMENTS`.
    pub(super) fn lower_parameters(&mut self, function: &mut Function, pending: &[Inst]) -> Result<(), Error> {
        let (abi, entry, signature) = (self.abi, function.entry(), function.signature.clone());
        let is_variadic = signature.fixed_count.is_some();
        let assignment = abi.assign(&signature, false);
        self.check_agreement(&signature, &assignment, Some(function.symbol))?;
        if assignment.area_bytes > Frame::MAX_BYTES {
            return Err(Error::input("the parameters are larger than a frame can be"));
        }
        self.incoming_bytes = assignment.area_bytes;
        let first = function.first_inst(entry).expect("a block has a terminator");
        let values: SmallVec<[VReg; 8]> = if function.opcode(first) == Opcode::G_ARGUMENTS {
            function.results(first).collect()
        } else {
            SmallVec::new()
        };
        let starts_list = is_variadic && pending.iter().any(|&inst| function.opcode(inst) == Opcode::G_VA_START);
        // Where the caller provides no area, an argument that registers carry word by word is put together in this frame.
        let area = if assignment.area_bytes == 0 && !assignment.image.is_empty() {
            Some(function.frame.add_slot(SlotKind::Local, assignment.image_bytes(abi), abi.stack_align))
        } else {
            // Its size is open in a variadic function, and accesses say how much they touch.
            (starts_list || assignment.uses_memory())
                .then(|| function.frame.add_incoming(abi.linkage_bytes.into(), assignment.area_bytes, abi.stack_align))
        };

        let location = function.location;
        let mut out = Inserter::before(function, first).located(location);
        let mut received = SmallVec::<[Received; 8]>::new();
        for ((&value, param), place) in values.iter().zip(&signature.params).zip(&assignment.places) {
            if let Some(register) = place.register {
                if out.function.isa().registers().is_in_a_class(register) {
                    out.function.block_mut(entry).live_ins.push(register);
                }
                if out.function.variables().is_some() && out.function.isa().registers().is_in_a_class(register) {
                    out.function.describe_parameter(value, register);
                }
                if let Some(narrow) = self.receive(&mut out, value, register, param.extension) {
                    received.push(narrow);
                }
            }
            if param.flags.contains(ParamFlags::RESULT_ADDRESS) && abi.returns_result_address {
                self.result_address = Some(value);
            }
        }
        if let Some(area) = area {
            for Saved { value, slot, offset } in self.read_registers_to_save(&mut out, &assignment, area, starts_list) {
                self.store_to_slot(&mut out, value, slot, offset);
            }
            // Only a tail call or the function's own saving writes to the area.
            let is_invariant = assignment.image.is_empty()
                && !pending.iter().any(|&inst| out.function.flags(inst).contains(mir_core::InstFlags::MUST_TAIL));
            for ((&value, param), place) in values.iter().zip(&signature.params).zip(&assignment.places) {
                let (None, Some(offset)) = (place.register, place.offset) else { continue };
                if param.flags.contains(ParamFlags::BY_VALUE) && !place.holds_address {
                    out.function.set_constant(value, Constant::Slot(area, offset as i32));
                    continue;
                }
                let address = self.slot_address(out.function, area, offset);
                let loaded = if param.ty == Type::I1 { out.function.new_value(Type::I8) } else { value };
                let mut memory = slot_memory(out.function, area, offset, out.function.ty(loaded));
                memory.flags.set(MemoryFlags::INVARIANT, is_invariant);
                out.load_into(loaded, address, memory);
                if is_invariant && out.function.variables().is_some() {
                    let address = out.function.value_term(address);
                    let term = out.function.variables_mut().convert(Conversion::Load, param.ty, address);
                    out.function.describe_value(value, term);
                }
                received.extend((loaded != value).then_some(Received { narrow: value, wide: loaded }));
            }
        }
        narrow_received(&mut out, &received);
        if function.opcode(first) == Opcode::G_ARGUMENTS {
            function.remove(first);
        }
        Ok(())
    }

    /// Reads the registers that carry words of the argument area, and those that may hold unnamed arguments.
    fn read_registers_to_save(
        &mut self,
        out: &mut Inserter<'_>,
        assignment: &Assignment,
        area: Slot,
        starts_list: bool,
    ) -> SmallVec<[Saved; 16]> {
        let (abi, word) = (self.abi, self.abi.word_bytes());
        let has_save_area = starts_list && abi.va_list.iter().any(|(_, field)| matches!(field, VaField::SaveArea(_)));
        let floats_start = abi.register_image_bytes().next_multiple_of(FLOAT_SAVE_BYTES);
        let save_bytes = floats_start + abi.arguments.floats.len() as u64 * FLOAT_SAVE_BYTES;
        let saved = has_save_area.then(|| out.function.frame.add_slot(SlotKind::Local, save_bytes, abi.stack_align));
        // Without a save area the registers are stored next to the arguments on the stack, so that one pointer walks both.
        let homes = match saved {
            Some(saved) => saved,
            None if starts_list && abi.home_offset != 0 => {
                let offset = i64::from(abi.linkage_bytes) + i64::from(abi.home_offset);
                out.function.frame.add_incoming(offset, abi.register_image_bytes(), abi.stack_align)
            }
            None => area,
        };
        if starts_list {
            let Assignment { next_offset, used, .. } = *assignment;
            let starts_in_home = saved.is_none() && used.integers < abi.arguments.integers.len();
            let (on_stack, next_offset) =
                if starts_in_home { (homes, used.integers as u64 * word) } else { (area, next_offset) };
            self.variadic = Some(VariadicArea { on_stack, next_offset, saved, used });
        }
        let saves_floats = !out.function.attributes.flags.contains(FunctionFlags::NO_IMPLICIT_FLOAT);
        let mut read = |register: PReg, ty: Type| {
            let value = out.function.new_value(ty);
            let entry = out.function.entry();
            out.function.block_mut(entry).live_ins.push(register);
            out.copy(value, register);
            value
        };
        let mut all = SmallVec::new();
        for carried in &assignment.image {
            all.push(Saved { value: read(carried.register, abi.word), slot: area, offset: carried.offset });
        }
        if starts_list {
            for (index, &register) in abi.arguments.integers.iter().enumerate().skip(assignment.used.integers) {
                all.push(Saved { value: read(register, abi.word), slot: homes, offset: index as u64 * word });
            }
        }
        if let Some(saved) = saved.filter(|_| saves_floats) {
            for (index, &register) in abi.arguments.floats.iter().enumerate().skip(assignment.used.floats) {
                let offset = floats_start + index as u64 * FLOAT_SAVE_BYTES;
                all.push(Saved { value: read(register, Type::F128), slot: saved, offset });
            }
        }
        all
    }

    /// Replaces `G_VA_START` or `G_VA_COPY`, field by field.
    pub(super) fn lower_va_list(&mut self, function: &mut Function, inst: Inst) -> Result<(), Error> {
        let abi = self.abi;
        let list = function.value(inst, 0);
        let original = (function.opcode(inst) == Opcode::G_VA_COPY).then(|| function.value(inst, 1));
        if abi.va_list.is_empty() {
            return Err(Error::input("this calling convention has no `va_list`"));
        }
        let mut out = Inserter::before(function, inst);
        for &(offset, field) in abi.va_list {
            let is_count = matches!(field, VaField::IntegerOffset(_) | VaField::FloatOffset(_));
            let ty = if is_count { Type::I32 } else { abi.word };
            let memory = Memory::new(ty.bytes(), ty.bytes().into());
            let value = if let Some(original) = original {
                let address = out.offset(original, offset.into());
                out.load(ty, address, memory)
            } else {
                let area =
                    self.variadic.ok_or_else(|| Error::input("`va_start` in a function that is not variadic"))?;
                let count =
                    |bias: i32, used: usize, bytes: u64| Constant::Int(i64::from(bias) + (used as u64 * bytes) as i64);
                let constant = match field {
                    VaField::NextOnStack => Constant::Slot(area.on_stack, area.next_offset as i32),
                    VaField::SaveArea(offset) => Constant::Slot(area.saved.unwrap_or(area.on_stack), offset),
                    VaField::IntegerOffset(bias) => count(bias, area.used.integers, abi.word_bytes()),
                    VaField::FloatOffset(bias) => count(bias, area.used.floats, FLOAT_SAVE_BYTES),
                };
                out.function.new_constant(ty, constant)
            };
            let address = out.offset(list, offset.into());
            out.store(value, address, memory);
        }
        function.remove(inst);
        Ok(())
    }

    /// Replaces `G_LANDING_PAD` by copies from the registers that the unwinder sets.
    pub(super) fn lower_landing_pad(&mut self, function: &mut Function, inst: Inst) -> Result<(), Error> {
        let registers = self.abi.exception_registers.ok_or_else(|| Error::input("this target has no exceptions"))?;
        let block = function.block_of(inst);
        for (index, register) in registers.into_iter().enumerate() {
            let operands = [Operand::def(function.value(inst, index)), register.into()];
            function.block_mut(block).live_ins.push(register);
            function.insert(Position::Before(inst), Opcode::COPY, &operands, function.location(inst));
        }
        function.remove(inst);
        Ok(())
    }
}
