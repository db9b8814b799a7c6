//! Runs a generated function along one path, as an oracle that shares nothing with the checker.
//!
//! Every result is a new tag, in each word of each lane, so two runs agree only if they move the same values.

use std::collections::HashMap;

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, Operand, Reg, RegClass, RegFlags, RegOperand};

/// Names one lane of one result.
#[derive(Clone, PartialEq)]
pub(crate) struct Tag {
    maker: String,
    /// The step on the path at which it was made.
    step: usize,
    result: usize,
    lane: usize,
}

/// The four-byte words of one lane that are defined.
type Lane = Vec<Tag>;
type Lanes = Vec<Lane>;

/// The inputs of each operation that ran, by its step on the path.
pub(crate) type Log = HashMap<(usize, Inst), Vec<Lanes>>;

struct Interpreter<'a> {
    function: &'a Function,
    /// By kind (unit, virtual register, slot), index and lane.
    cells: HashMap<[usize; 3], Lane>,
    log: Log,
}

/// Runs the blocks of `path`, an original function's, and the blocks that were put between them.
pub(crate) fn run(function: &Function, path: &[Block], original_blocks: usize) -> Log {
    let mut machine = Interpreter { function, cells: HashMap::new(), log: Log::new() };
    let mut from = function.entry();
    for (step, &block) in path.iter().enumerate() {
        let is_between = |&middle: &Block| middle.index() >= original_blocks && function.successors(middle) == [block];
        if let Some(middle) = function.successors(from).iter().copied().find(is_between).filter(|_| step > 0) {
            machine.block(from, middle, step);
        }
        machine.block(from, block, step);
        from = block;
    }
    machine.log
}

fn cut(mut value: Lanes, words: usize) -> Lanes {
    value.iter_mut().for_each(|lane| lane.truncate(words));
    value
}

impl Interpreter<'_> {
    fn words(&self, class: RegClass) -> usize {
        let info = self.function.isa().registers().class(class);
        (info.bytes() / info.lane_count() / 4) as usize
    }

    fn cells_of(&self, operand: Operand, slot_lanes: usize) -> (Vec<[usize; 3]>, usize) {
        let registers = self.function.isa().registers();
        match operand {
            Operand::Reg(RegOperand { reg: Reg::Physical(register), .. }) => {
                (registers.units(register).iter().map(|unit| [0, unit.index(), 0]).collect(), 4)
            }
            Operand::Reg(RegOperand { reg: Reg::Virtual(vreg), sub, .. }) => {
                let class = self.function.class(vreg);
                let lanes = sub.lanes(registers.class(class).lanes()).iter();
                (lanes.map(|lane| [1, vreg.index(), lane as usize]).collect(), self.words(class))
            }
            Operand::Slot(slot) => ((0..slot_lanes).map(|lane| [2, slot.index(), lane]).collect(), 4),
            _ => (Vec::new(), 0),
        }
    }

    fn read(&self, operand: Operand, slot_lanes: usize) -> Lanes {
        let is_defined = operand.as_reg().is_none_or(|reg| !reg.flags.contains(RegFlags::UNDEF));
        let lane = |cell| self.cells.get(cell).filter(|_| is_defined).cloned().unwrap_or_default();
        self.cells_of(operand, slot_lanes).0.iter().map(lane).collect()
    }

    fn write(&mut self, operand: Operand, value: Lanes) {
        let (cells, words) = self.cells_of(operand, value.len());
        self.cells.extend(cells.into_iter().zip(cut(value, words).into_iter().chain(std::iter::repeat(Lane::new()))));
    }

    fn make(&mut self, operand: Operand, maker: &str, step: usize, result: usize) {
        let lanes = 0..self.cells_of(operand, 1).0.len();
        self.write(operand, lanes.map(|lane| vec![Tag { maker: maker.into(), step, result, lane }; 4]).collect());
    }

    fn block(&mut self, from: Block, block: Block, step: usize) {
        let function = self.function;
        if step == 0 || function.block(block).landing_pad.is_some() {
            let reserved = function.reserved_units().iter().filter(|_| step == 0);
            let reserved = reserved.map(|unit| function.isa().registers().register_of_unit(unit));
            for register in function.block(block).live_ins.iter().copied().chain(reserved) {
                self.make(register.into(), "outside", step, register.index());
            }
        }
        let input = |phi| function.operands(phi)[1..].chunks(2).find(|pair| pair[1] == from.into()).unwrap()[0];
        let merged: Vec<_> = function.phis(block).map(|phi| (phi, self.read(input(phi), 0))).collect();
        merged.into_iter().for_each(|(phi, value)| self.write(function.operands(phi)[0], value));
        function.insts(block).for_each(|inst| self.inst(inst, step));
    }

    fn inst(&mut self, inst: Inst, step: usize) {
        let (opcode, operands) = (self.function.opcode(inst), self.function.operands(inst));
        let class = if let Some(&Operand::Class(class)) = operands.last() { Some(class) } else { None };
        match opcode {
            Opcode::PHI => {}
            Opcode::IMPLICIT_DEF => self.write(operands[0], Lanes::new()),
            Opcode::COPY | Opcode::SPILL | Opcode::RELOAD => {
                let to = usize::from(opcode == Opcode::SPILL);
                let lanes = class.map_or(0, |class| self.function.isa().registers().class(class).lane_count());
                let value = self.read(operands[1 - to], lanes as usize);
                self.write(operands[to], cut(value, class.map_or(4, |class| self.words(class))));
            }
            Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG => {
                let has_base = opcode == Opcode::INSERT_SUBREG;
                let mut tuple = if has_base { self.read(operands[1], 0) } else { vec![Lane::new(); 4] };
                for pair in operands[1 + usize::from(has_base)..].chunks(2) {
                    let Operand::SubReg(sub) = pair[1] else { panic!("a part has an index") };
                    tuple.splice(sub.first() as usize..(sub.first() + sub.count()) as usize, self.read(pair[0], 0));
                }
                self.write(operands[0], tuple);
            }
            _ => self.operation(inst, step),
        }
    }

    fn operation(&mut self, inst: Inst, step: usize) {
        let (function, operands, row) = (self.function, self.function.operands(inst), self.function.info(inst));
        let is_statepoint = function.opcode(inst) == Opcode::STATEPOINT;
        let spilled_results = operands.iter().position(|operand| operand.imm().is_some()).filter(|_| is_statepoint);
        let is_result = |index: usize| operands[index].is_def() || index < spilled_results.unwrap_or(0);
        let input = |index: usize| {
            let words = row.operands.get(index).and_then(|shape| shape.class()).map_or(4, |class| self.words(class));
            if is_result(index) { Lanes::new() } else { cut(self.read(operands[index], 1), words) }
        };
        self.log.insert((step, inst), (0..operands.len()).map(input).collect());
        for operand in operands {
            let Operand::Clobbers(set) = *operand else { continue };
            let set = &function.isa().registers().clobber_sets()[set];
            for unit in set.whole_or_part().iter() {
                let kept = if set.whole().contains(unit) { 0 } else { set.kept_bytes() as usize / 4 };
                self.cells.entry([0, unit.index(), 0]).or_default().truncate(kept);
            }
        }
        let (maker, step) = match row.flags.contains(OpcodeFlags::REMATERIALISABLE) {
            true => (format!("{} {:?}", row.name, operands.iter().find_map(Operand::imm)), 0),
            false => (inst.to_string(), step),
        };
        (0..operands.len()).filter(|&index| is_result(index)).for_each(|i| self.make(operands[i], &maker, step, i));
    }
}

/// Whether the operations of `new` read all that those of `old` read, and `function`'s commuting ones in either order.
pub(crate) fn agree(function: &Function, old: &Log, new: &Log) -> bool {
    let keeps = |old: &Lanes, new: &Lanes| old.iter().zip(new).all(|(old, new)| new.starts_with(old));
    new.iter().filter_map(|(&(step, inst), new)| Some((inst, old.get(&(step, inst))?, new))).all(|(inst, old, new)| {
        let mut swapped = new.clone();
        function.info(inst).commutes.inspect(|&(a, b)| swapped.swap(a.into(), b.into()));
        [new, &swapped].iter().any(|new| old.iter().zip(*new).all(|(old, new)| keeps(old, new)))
    })
}
