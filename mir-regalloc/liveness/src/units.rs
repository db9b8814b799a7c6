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
    /// At least the units that have segments.
    pub(crate) named: UnitSet,
    block_start: SlotIndex,
    /// The writes of the instruction at hand, which wait until all its reads have been seen.
    writes: Vec<Write>,
}

#[derive(Clone, Copy)]
struct Write {
    unit: Unit,
    point: SlotIndex,
}

type Values = IdMap<ValueNumber, Definition>;

impl Units {
    pub(crate) fn start_function(&mut self, function: &Function) {
        let registers = function.isa().registers();
        self.tracked = registers.allocatable() & !function.reserved_units();
        self.segments_for_unit.grow(registers.unit_count(), Vec::new());
        std::mem::take(&mut self.named).iter().for_each(|unit| self.segments_for_unit[unit].clear());
    }

    #[inline]
    pub(crate) fn start_block(&mut self, function: &Function, block: Block, start: SlotIndex, values: &mut Values) {
        self.block_start = start;
        for &register in &function.block(block).live_ins {
            self.read(function, register, start.dead(), values);
        }
    }

    #[inline]
    pub(crate) fn end_block(&mut self, function: &Function, block: Block, end: SlotIndex, values: &mut Values) {
        for &successor in function.successors(block) {
            let successor = function.block(successor);
            // The unwinder sets the registers of a landing pad.
            for &register in successor.live_ins.iter().filter(|_| successor.landing_pad.is_none()) {
                self.read(function, register, end, values);
            }
        }
    }

    /// Notes an `operand` that names `register`, in the instruction whose base point is `base`.
    #[inline(always)]
    pub(crate) fn visit(
        &mut self,
        function: &Function,
        register: PReg,
        operand: &RegOperand,
        base: SlotIndex,
        values: &mut Values,
    ) {
        for &unit in function.isa().registers().units(register) {
            if !self.tracked.contains(unit) {
                continue;
            }
            if operand.is_def() {
                let point =
                    if operand.flags.contains(RegFlags::EARLY_CLOBBER) { base.early() } else { base.register() };
                self.writes.push(Write { unit, point });
            } else if operand.reads() {
                self.read_unit(unit, base.register(), values);
            }
        }
    }

    /// Enters the writes of `inst`, once all its operands have been visited.
    #[inline(always)]
    pub(crate) fn end_inst(&mut self, inst: Inst, values: &mut Values) {
        while let Some(Write { unit, point }) = self.writes.pop() {
            self.write_unit(unit, inst, point, values);
        }
    }

    fn write_unit(&mut self, unit: Unit, inst: Inst, point: SlotIndex, values: &mut Values) {
        self.named.insert(unit);
        let segments = &mut self.segments_for_unit[unit];
        match segments.last_mut() {
            // Another result of this instruction has the unit too.
            Some(last) if last.start > point.base() => {
                last.start = last.start.min(point);
                values[last.value].point = last.start;
            }
            _ => {
                let value = values.push(Definition { point, inst: Some(inst) });
                segments.push(Segment { start: point, end: point.dead(), value });
            }
        }
        // An early clobber cuts its own input short.
        if let [.., read, written] = &mut segments[..] {
            read.end = read.end.min(written.start);
        }
    }

    fn read(&mut self, function: &Function, register: PReg, end: SlotIndex, values: &mut Values) {
        for &unit in function.isa().registers().units(register) {
            if self.tracked.contains(unit) {
                self.read_unit(unit, end, values);
            }
        }
    }

    /// Makes `unit` live up to `end`: from its last write in this block, or from the block's start.
    #[inline]
    fn read_unit(&mut self, unit: Unit, end: SlotIndex, values: &mut Values) {
        let segments = &mut self.segments_for_unit[unit];
        match segments.last_mut() {
            Some(last) if last.start >= self.block_start => last.end = end,
            _ => {
                let value = values.push(Definition { point: self.block_start, inst: None });
                segments.push(Segment { start: self.block_start, end, value });
                self.named.insert(unit);
            }
        }
    }
}
