//! The ranges of physical register units. They are local to blocks, which say what is live into them.

use mir_core::{Block, Function, IdMap, Inst, PReg, RegFlags, RegOperand, Unit, UnitSet};

use crate::{Definition, Point, Segment, Value};

#[derive(Clone, Default)]
pub(crate) struct Units {
    pub(crate) tracked: UnitSet,
    pub(crate) segments_for_unit: IdMap<Unit, Vec<Segment>>,
    block_start: Point,
}

type Values = IdMap<Value, Definition>;

impl Units {
    pub(crate) fn start_function(&mut self, function: &Function) {
        let registers = function.isa().registers();
        self.tracked = registers.allocatable() & !function.reserved_units();
        self.segments_for_unit.grow(registers.unit_count(), Vec::new());
        self.segments_for_unit.values_mut().iter_mut().for_each(Vec::clear);
    }

    pub(crate) fn start_block(&mut self, function: &Function, block: Block, start: Point, values: &mut Values) {
        self.block_start = start;
        for &register in &function.block(block).live_ins {
            self.read(function, register, start.dead(), values);
        }
    }

    pub(crate) fn end_block(&mut self, function: &Function, block: Block, end: Point, values: &mut Values) {
        for &successor in function.successors(block) {
            // The unwinder sets the registers of a landing pad.
            if function.block(successor).landing_pad.is_none() {
                function.block(successor).live_ins.iter().for_each(|&live| self.read(function, live, end, values));
            }
        }
    }

    /// Notes the physical registers of `inst`, inputs first.
    pub(crate) fn visit(&mut self, function: &Function, inst: Inst, base: Point, values: &mut Values) {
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
                    Some(last) if last.start > base => {
                        last.start = last.start.min(point);
                        values[last.value].point = last.start;
                    }
                    _ => {
                        let value = values.push(Definition { point, inst: Some(inst) });
                        segments.push(Segment { start: point, end: base.dead(), value });
                    }
                }
                if let [.., read, written] = &mut segments[..] {
                    read.end = read.end.min(written.start);
                }
            }
        }
    }

    fn read(&mut self, function: &Function, register: PReg, end: Point, values: &mut Values) {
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
