//! The `va_arg` instruction, for values of at most a word. Front ends expand the others themselves.

use mir_core::{Condition, Error, Function, Inst, Memory, Opcode, Type, VReg};

use super::entry::FLOAT_SAVE_BYTES;
use super::{Abi, Lowering, VaField};
use crate::Inserter;

/// One field of a `va_list`, and what it holds.
struct Field {
    address: VReg,
    value: VReg,
    memory: Memory,
}

impl Field {
    fn read(out: &mut Inserter<'_>, list: VReg, offset: i32, ty: Type) -> Self {
        let (address, memory) = (out.offset(list, offset.into()), Memory::new(ty.bytes(), ty.bytes().into()));
        Self { address, value: out.load(ty, address, memory), memory }
    }
}

/// How a `va_list` finds the saved argument registers of one kind.
struct SavedRegisters {
    /// Where in the list the address of the save area is.
    area_field: i32,
    /// Where in the list the offset of the next register is.
    offset_field: i32,
    /// The offset past the last register.
    end: i64,
    /// The bytes of one register.
    step: i64,
}

impl SavedRegisters {
    /// Those that may hold a value of type `ty`, if the convention has a save area.
    fn of(abi: &Abi, ty: Type) -> Option<Self> {
        // A list has one area for both kinds, or the integers' and then the floats'.
        let mut areas = abi.va_list.iter().filter(|(_, field)| matches!(field, VaField::SaveArea(_)));
        let &(area_field, _) = if ty.is_int() { areas.next() } else { areas.next_back() }?;
        abi.va_list.iter().find_map(|&(offset_field, field)| {
            let (bias, registers, step) = match field {
                VaField::IntegerOffset(bias) if ty.is_int() => (bias, abi.arguments.integers, abi.word_bytes() as i64),
                VaField::FloatOffset(bias) if !ty.is_int() => (bias, abi.arguments.floats, FLOAT_SAVE_BYTES as i64),
                _ => return None,
            };
            Some(Self { area_field, offset_field, end: i64::from(bias) + registers.len() as i64 * step, step })
        })
    }
}

fn select(out: &mut Inserter<'_>, condition: VReg, then: VReg, otherwise: VReg) -> VReg {
    out.compute(Opcode::G_SELECT, out.function.ty(then), &[condition.into(), then.into(), otherwise.into()])
}

impl Lowering<'_> {
    /// Chooses between the save area and the stack without a branch:
    ///
    /// ```text
    /// is_saved = list.offset < end
    /// address  = is_saved ? list.save_area + list.offset : list.on_stack
    /// ```
    ///
    /// Then the field that was used moves on.
    pub(super) fn lower_va_arg(&mut self, function: &mut Function, inst: Inst) -> Result<(), Error> {
        let abi = self.abi;
        let (result, list) = (function.value(inst, 0), function.value(inst, 1));
        let ty = function.ty(result);
        let on_stack = abi.va_list.iter().find(|(_, field)| *field == VaField::NextOnStack);
        let Some(&(on_stack, _)) = on_stack.filter(|_| ty.bytes() <= abi.word.bytes() && ty != Type::I1) else {
            return Err(Error::input(format!("`va_arg` of type {ty} is not supported: the front end must expand it")));
        };

        let out = &mut Inserter::before(function, inst);
        let stack = Field::read(out, list, on_stack, abi.word);
        let (mut address, mut next) = (stack.value, out.offset(stack.value, abi.word_bytes() as i64));
        if let Some(SavedRegisters { area_field, offset_field, end, step }) = SavedRegisters::of(abi, ty) {
            let area = Field::read(out, list, area_field, abi.word);
            let counter = Field::read(out, list, offset_field, Type::I32);
            let end = out.function.new_int(Type::I32, end);
            let is_saved =
                out.compute(Opcode::G_ICMP, Type::I1, &[Condition::Slt.into(), counter.value.into(), end.into()]);
            let distance = out.compute(Opcode::G_SEXT, abi.word, &[counter.value.into()]);
            let saved = out.compute(Opcode::G_ADD, abi.word, &[area.value.into(), distance.into()]);
            let stepped = out.with_number(Opcode::G_ADD, counter.value, step);
            let counted = select(out, is_saved, stepped, counter.value);
            out.store(counted, counter.address, counter.memory);
            (address, next) = (select(out, is_saved, saved, address), select(out, is_saved, stack.value, next));
        }
        out.store(next, stack.address, stack.memory);
        out.load_into(result, address, Memory::new(ty.bytes(), ty.bytes().into()));
        function.remove(inst);
        Ok(())
    }
}
