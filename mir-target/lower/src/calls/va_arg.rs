//! The `va_arg` instruction, for values of at most a word. Front ends expand the others themselves.

use mir_core::{Condition, Error, Function, Inst, Memory, Opcode, Type, VReg};

use super::entry::FLOAT_SAVE_BYTES;
use super::{Lowering, VaField};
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

fn select(out: &mut Inserter<'_>, condition: VReg, then: VReg, otherwise: VReg) -> VReg {
    out.compute(Opcode::G_SELECT, out.function.ty(then), &[condition.into(), then.into(), otherwise.into()])
}

impl Lowering<'_> {
    /// Chooses between the save area and the stack without a branch.
    pub(super) fn lower_va_arg(&mut self, function: &mut Function, inst: Inst) -> Result<(), Error> {
        let (abi, result, list) = (self.abi, function.value(inst, 0), function.value(inst, 1));
        let (ty, fields) = (function.ty(result), abi.va_list.iter().copied());
        let on_stack = fields.clone().find(|field| field.1 == VaField::NextOnStack);
        let Some((on_stack, _)) = on_stack.filter(|_| ty.bytes() <= abi.word.bytes() && ty != Type::I1) else {
            return Err(Error::input(format!("`va_arg` of type {ty} is not supported: the front end must expand it")));
        };
        let mut areas = fields.clone().filter(|field| matches!(field.1, VaField::SaveArea(_)));
        let area = if ty.is_int() { areas.next() } else { areas.next_back() };
        let counter = fields.clone().find_map(|(offset, field)| match field {
            VaField::IntegerOffset(bias) if ty.is_int() => {
                Some((offset, bias, abi.arguments.integers, abi.word_bytes()))
            }
            VaField::FloatOffset(bias) if !ty.is_int() => Some((offset, bias, abi.arguments.floats, FLOAT_SAVE_BYTES)),
            _ => None,
        });

        let out = &mut Inserter::before(function, inst);
        let stack = Field::read(out, list, on_stack, abi.word);
        let (mut address, mut next) = (stack.value, out.offset(stack.value, abi.word_bytes() as i64));
        if let Some(((area, _), (offset, bias, registers, step))) = area.zip(counter) {
            let (area, counter) = (Field::read(out, list, area, abi.word), Field::read(out, list, offset, Type::I32));
            let end = out.function.new_int(Type::I32, i64::from(bias) + registers.len() as i64 * step as i64);
            let is_saved =
                out.compute(Opcode::G_ICMP, Type::I1, &[Condition::Slt.into(), counter.value.into(), end.into()]);
            let distance = out.compute(Opcode::G_SEXT, abi.word, &[counter.value.into()]);
            let saved = out.compute(Opcode::G_ADD, abi.word, &[area.value.into(), distance.into()]);
            let stepped = out.with_number(Opcode::G_ADD, counter.value, step as i64);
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
