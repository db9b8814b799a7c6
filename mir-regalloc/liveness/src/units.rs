//! The live ranges of physical register units.
//!
//! Before allocation a physical register is live across a block's border only where the block lists it as a live-in. So
//! one forward sweep is enough: a write starts a segment, and a read extends the block's last one.

use mir_core::{Block, Function, IdMap, Inst, PReg, RegFlags, RegOperand, Unit, UnitSet};

use crate::{Definition, Segment, SlotIndex, ValueNumber};

#[derive(Clone, Default)]
pub(crate) struct Units {
    pub(crate) tracked: UnitSet,
    pub(crate) segments_for_unit: IdMap<Unit, Vec<Segment>>,
    block_start: SlotIndex,
}

type Values = IdMap<ValueNumber, Definition>;

impl Units {
    pub(crate) fn start_function(&mut self, function: &Function) {
        let registers = function.isa().registers();
        self.tracked = registers.allocatable() & !function.reserved_units();
        self.segments_for_unit.grow(registers.unit_count(), Vec::new());
        self.segments_for_unit.values_mut().iter_mut().for_each(Vec::clear);
    }

    pub(crate) fn start_block(&mut self, function: &Function, block: Block, start: SlotIndex, values: &mut Values) {
        self.block_start = start;
        for &register in &function.block(block).live_ins {
            self.read(function, register, start.dead(), values);
        }
    }

    pub(crate) fn end_block(&mut self, function: &Function, block: Block, end: SlotIndex, values: &mut Values) {
        for &successor in function.successors(block) {
            // The unwinder sets the registers of a landing pad.
            if function.block(successor).landing_pad.is_none() {
                function.block(successor).live_ins.iter().for_each(|&live| self.read(function, live, end, values));
            }
        }
    }

    /// Notes the physical registers of `inst`, inputs first.
    pub(crate) fn visit(&mut self, function: &Function, inst: Inst, base: SlotIndex, values: &mut Values) {
        let physical = |(_, operand): (usize, RegOperand)| Some((operand.reg.preg()?, operand));
        for (register, _) in function.reg_operands(inst).filter_map(physical).filter(|(_, operand)| operand.reads()) {
            self.read(function, register, base.register(), values);
        }
        for (register, def) in function.reg_operands(inst).filter_map(physical).filter(|(_, operand)| operand.is_def())
        {
            let point = if def.flags.contains(RegFlags::EARLY_CLOBBER) { base.early() } else { base.register() };
            for &unit in function.isa().registers().units(register).iter().filter(|&&unit| self.tracked.contains(unit))
            {
                let segments = &mut self.segments_for_unit[unit];
                match segments.last_mut() {
                    // Another result of this instruction has the unit too.
                    Some(last) if last.start > base => {
                        last.start = last.start.min(point);
                        values[last.value].point = last.start;
                    }
                    _ => {
                        let value = values.push(Definition { point, inst: Some(inst) });
                        segments.push(Segment { start: point, end: base.dead(), value });
                    }
                }
                // An early clobber cuts its own input short.
                if let [.., read, written] = &mut segments[..] {
                    read.end = read.end.min(written.start);
                }
            }
        }
    }

    /// Makes `register` live up to `end`: from its last write in this block, or from the block's start.
    fn read(&mut self, function: &Function, register: PReg, end: SlotIndex, values: &mut Values) {
        for &unit in function.isa().registers().units(register).iter().filter(|&&unit| self.tracked.contains(unit)) {
            let segments = &mut self.segments_for_unit[unit];
            match segments.last_mut() {
                Some(last) if last.start >= self.block_start => last.end = end,
                _ => {
                    let value = values.push(Definition { point: self.block_start, inst: None });
                    segments.push(Segment { start: self.block_start, end, value });
                }
            }
        }
    }
}
