//! Loads instructions, their operands and debug values.

use super::{Loader, load_signature, symbol};
use crate::saved::id;
use crate::{
    Annotation, Block, DebugSource, DebugValue, Error, Inst, Location, Memory, MemoryBase, OpcodeInfo, Operand,
    Position, RegFlags, RegOperand, Shape, saved,
};

/// Adds what `row` says and `operands` leave out.
fn complete(row: &OpcodeInfo, operands: &mut Vec<Operand>) {
    for (operand, &shape) in operands.iter_mut().zip(row.operands) {
        match (operand, shape) {
            (Operand::Reg(reg), Shape::Tied(_, def)) if reg.tied_to().is_none() => {
                *reg = reg.with_tie(Some(def.into()))
            }
            (Operand::Reg(reg), Shape::EarlyDef(_)) => reg.flags |= RegFlags::EARLY_CLOBBER,
            _ => {}
        }
    }
    for implicit in row.implicit_operands() {
        if !operands.iter().any(|operand| operand.stands_for(implicit)) {
            operands.push(implicit);
        }
    }
}

impl Loader<'_> {
    pub(super) fn inst(&mut self, block: Block, saved: &saved::Inst) -> Result<(), Error> {
        let opcode = self.isa.opcode_named(&saved.opcode).ok_or_else(|| self.unknown("opcode", &saved.opcode))?;
        self.operands.clear();
        for operand in &saved.operands {
            let operand = self.operand(operand)?;
            self.operands.push(operand);
        }
        complete(self.isa.info(opcode), &mut self.operands);
        // The verifier could not find this: making the instruction would overwrite the constant.
        let mut defined = self.operands.iter().filter(|operand| operand.is_def()).filter_map(Operand::vreg);
        if let Some(vreg) = defined.find(|&vreg| self.function.constant(vreg).is_some()) {
            return Err(Error::input(format!("{vreg} is a constant, so no instruction can define it")));
        }
        let location =
            Location::at_offset(saved.place).with_line(self.line_at(saved.line, saved.inlined_by, saved.moment));
        let memory = saved.memory.as_ref().map(|memory| self.memory(memory));
        let function = &mut self.function;
        let inst = function.create(opcode, &self.operands, location);
        function.place(inst, Position::End(block));
        function.set_flags(inst, saved.flags.0);
        function.set_memory(inst, memory);
        for &(ref key, value) in &saved.annotations {
            let key = function.add_name(key);
            function.annotations_mut().push(Annotation::new(inst, key, value));
        }
        match saved.tag {
            Some(tag) if self.inst_for_tag.insert(tag, inst).is_some() => {
                Err(Error::input(format!("two instructions have the tag #{tag}")))
            }
            _ => Ok(()),
        }
    }

    fn memory(&mut self, saved: &saved::Memory) -> Memory {
        Memory {
            base: match saved.base {
                saved::MemoryBase::Unknown => MemoryBase::Unknown,
                saved::MemoryBase::Slot(slot) => MemoryBase::Slot(id(slot)),
                saved::MemoryBase::Symbol(ref name) => MemoryBase::Symbol(symbol(self.module, name)),
                saved::MemoryBase::Argument(argument) => MemoryBase::Argument(argument),
                saved::MemoryBase::NoaliasArgument(argument) => MemoryBase::NoAliasArgument(argument),
            },
            offset: saved.offset,
            size: saved.size,
            align_log2: saved.align_log2,
            flags: saved.flags.0,
            ordering: saved.ordering.0,
            alias_type: saved.alias_type.map(id),
            trap_code: saved.trap_code,
        }
    }

    fn operand(&mut self, saved: &saved::Operand) -> Result<Operand, Error> {
        Ok(match saved {
            saved::Operand::Reg(saved) => {
                let tie = saved.tied_to.map(|def| def as usize);
                if tie.is_some_and(|def| def >= RegOperand::MAX_TIES) {
                    return Err(Error::input(format!("only the first {} operands can be tied", RegOperand::MAX_TIES)));
                }
                RegOperand::new(self.reg(&saved.reg)?, saved.flags.0).with_sub(saved.sub.0).with_tie(tie).into()
            }
            saved::Operand::Imm(value) => Operand::Imm(*value),
            saved::Operand::Block(block) => Operand::Block(id(*block)),
            saved::Operand::Slot(slot) => Operand::Slot(id(*slot)),
            saved::Operand::Address(saved) => {
                let place = |name: &String| {
                    let place = self.isa.modifiers().iter().position(|known| known == name);
                    place.map(|place| place as u8 + 1).ok_or_else(|| self.unknown("modifier", name))
                };
                let modifier = saved.modifier.as_ref().map_or(Ok(0), place)?;
                Operand::Label { label: self.label(&saved.label), offset: saved.offset, modifier }
            }
            saved::Operand::Clobbers(name) => {
                let found = self.isa.registers().clobber_sets().iter().find(|(_, set)| set.name() == name);
                let (set, _) = found.ok_or_else(|| self.unknown("clobber set", name))?;
                Operand::Clobbers(set)
            }
            saved::Operand::Class(name) => Operand::Class(self.class(name).ok_or_else(|| self.unknown("class", name))?),
            saved::Operand::Subreg(sub) => Operand::SubReg(sub.0),
            saved::Operand::Condition(condition) => Operand::Condition(condition.0),
            saved::Operand::Atomic(operation) => Operand::Atomic(operation.0),
            saved::Operand::CallSite(saved) => Operand::CallSite(self.function.add_call_site(load_signature(saved))),
            saved::Operand::Asm(asm) => Operand::Asm(id(*asm)),
            saved::Operand::Name(name) => Operand::Name(self.function.add_name(name)),
            saved::Operand::Mask(bytes) => Operand::Mask(id(*bytes)),
            saved::Operand::None => Operand::None,
        })
    }

    fn tagged(&self, tag: u32) -> Result<Inst, Error> {
        self.inst_for_tag.get(&tag).copied().ok_or_else(|| Error::input(format!("no instruction has the tag #{tag}")))
    }

    pub(super) fn debug_value(&mut self, saved: &saved::DebugValue) -> Result<(), Error> {
        let sub = saved.sub.0;
        let source = match saved.source {
            saved::DebugSource::Def { tag, operand } => DebugSource::Def { inst: self.tagged(tag)?, operand, sub },
            saved::DebugSource::Before { tag, ref reg } => {
                DebugSource::Before { inst: self.tagged(tag)?, reg: self.register(reg)? }
            }
            saved::DebugSource::After { tag, ref reg } => {
                DebugSource::After { inst: self.tagged(tag)?, reg: self.register(reg)? }
            }
            saved::DebugSource::InSlot { block, slot } => DebugSource::InSlot { block: id(block), slot: id(slot) },
            saved::DebugSource::BlockEntry { block, ref reg } => {
                DebugSource::BlockEntry { block: id(block), reg: self.reg(reg)?, sub }
            }
            saved::DebugSource::Lost => DebugSource::Lost,
        };
        self.function.debug_values_mut().push(DebugValue { variable: saved.variable, source });
        Ok(())
    }
}
