//! Runs allocated code, and counts cycles: a bundle takes instructions in order until one must wait.

use std::collections::HashMap;

use mir_core::{Condition, Function, Inst, Opcode, Operand, PReg, Slot};

use crate::machine::*;

/// The filter's weights: `y[i]` is the sum of `TAPS[k] * x[i + k]`.
pub const TAPS: [i64; 4] = [3, -7, 11, 5];
/// What a taken `BR` or `BRI` costs.
const BRANCH_CYCLES: u64 = 3;

/// What `LOOP` sets up and `ENDLOOP` steps.
#[derive(Default)]
struct LoopUnit {
    counter: i64,
    step: i64,
    limit: i64,
    condition_code: i64,
}

#[derive(Default)]
struct State {
    registers: [i64; REGISTER_COUNT],
    /// The cycle from which each register can be read.
    ready_at: [u64; REGISTER_COUNT],
    memory: HashMap<i64, i64>,
    spills: HashMap<Slot, Vec<i64>>,
    loop_unit: LoopUnit,
    cycle: u64,
    /// The unit that each instruction of this cycle has taken.
    bundle: Vec<&'static str>,
}

/// Calls `filter(count, y, x)`, checks every output, and returns the cycles that it took.
pub fn run_filter(filter: &Function, count: i64) -> u64 {
    let (x, y) = (0x1000_0000, 0x2000_0000);
    let sample = |index: i64| index * index % 101 - 50;
    // Only the samples that the filter needs exist, so a load past them panics.
    let sample_count = count + TAPS.len() as i64 - 1;
    let memory = (0..sample_count).map(|index| (x + 8 * index, sample(index))).collect();
    let mut state = State { memory, ..State::default() };
    state.registers[..3].copy_from_slice(&[count, y, x]);

    let mut next = filter.first_inst(filter.entry());
    while let Some(inst) = next {
        next = state.step(filter, inst);
    }

    for index in 0..count {
        let expected = (0..).zip(TAPS).map(|(tap, weight)| weight * sample(index + tap)).sum();
        assert_eq!(state.memory.get(&(y + 8 * index)), Some(&expected), "output {index} of {count}");
    }
    assert!(!state.memory.contains_key(&(y + 8 * count)), "one output too many");
    state.cycle
}

fn holds(code: i64, a: i64, b: i64) -> bool {
    let condition = CONDITIONS[code as usize];
    let order = if condition.is_signed() { a.cmp(&b) } else { (a as u64).cmp(&(b as u64)) };
    match condition {
        Condition::Eq => order.is_eq(),
        Condition::Ne => order.is_ne(),
        Condition::Slt | Condition::Ult => order.is_lt(),
        Condition::Sge | Condition::Uge => order.is_ge(),
        Condition::Sgt | Condition::Ugt => order.is_gt(),
        _ => order.is_le(),
    }
}

/// The words of a register: one, or the two of a pair. The loop unit has none.
fn words(function: &Function, register: PReg) -> impl Iterator<Item = usize> {
    function.isa().registers().units(register).iter().map(|unit| unit.index()).filter(|&word| word < REGISTER_COUNT)
}

impl State {
    fn start_bundle(&mut self, cycle: u64) {
        self.cycle = cycle;
        self.bundle.clear();
    }

    /// Issues `inst`, and returns its latency.
    fn issue(&mut self, function: &Function, inst: Inst) -> u64 {
        let timing = TIMINGS.iter().find(|timing| timing.name == function.info(inst).timing).unwrap_or(&DEFAULT_TIMING);
        let mut ready = 0;
        for (_, input) in function.reg_operands(inst).filter(|(_, operand)| operand.reads()) {
            for word in input.reg.preg().into_iter().flat_map(|register| words(function, register)) {
                ready = ready.max(self.ready_at[word]);
            }
        }
        let taken = self.bundle.iter().filter(|&&unit| unit == timing.unit.name).count();
        let is_full = taken == timing.unit.count as usize || self.bundle.len() == ISSUE_WIDTH as usize;
        if is_full || ready > self.cycle {
            self.start_bundle(ready.max(self.cycle + 1));
        }
        self.bundle.push(timing.unit.name);
        timing.latency.into()
    }

    /// Runs `inst`, and returns the next one.
    fn step(&mut self, function: &Function, inst: Inst) -> Option<Inst> {
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        // A jump stands for falling through, and the loop unit branches for free.
        let latency = if matches!(opcode, Opcode::JUMP | ENDLOOP) { 0 } else { self.issue(function, inst) };

        // `all` gives the words of an operand, and `at` its number or its first word.
        let registers = self.registers;
        let words_of = |index: usize| operands[index].preg().into_iter().flat_map(|register| words(function, register));
        let all = |index: usize| -> Vec<i64> { words_of(index).map(|word| registers[word]).collect() };
        let at = |index: usize| operands[index].imm().unwrap_or_else(|| all(index)[0]);
        let target = || operands.iter().find_map(Operand::block).and_then(|block| function.first_inst(block));
        let results = match (opcode, operands) {
            (MOVI, _) => vec![at(1)],
            (Opcode::COPY, _) => all(1),
            (ADD | ADDI, _) => vec![at(1).wrapping_add(at(2))],
            (SUB, _) => vec![at(1).wrapping_sub(at(2))],
            (SHL, _) => vec![at(1).wrapping_shl(at(2) as u32)],
            (MUL, _) => vec![at(1).wrapping_mul(at(2))],
            (MAC, _) => vec![at(1).wrapping_add(at(2).wrapping_mul(at(3)))],
            (LOAD, _) => vec![self.memory[&(at(1) + at(2))]],
            (LOAD2, _) => vec![self.memory[&(at(1) + at(2))], self.memory[&(at(1) + at(2) + 8)]],
            (Opcode::RELOAD, [_, Operand::Slot(slot), ..]) => self.spills[slot].clone(),
            (Opcode::SPILL, [_, Operand::Slot(slot), ..]) => {
                self.spills.insert(*slot, all(0));
                vec![]
            }
            (STORE, _) => {
                self.memory.insert(at(1) + at(2), at(0));
                vec![]
            }
            (LOOP, _) => {
                self.loop_unit = LoopUnit { counter: at(0), step: at(1), limit: at(2), condition_code: at(3) };
                vec![]
            }
            (ENDLOOP, _) => {
                let unit = &mut self.loop_unit;
                unit.counter += unit.step;
                let goes_on = holds(unit.condition_code, unit.counter, unit.limit);
                return if goes_on { target() } else { function.next_inst(inst) };
            }
            (BR | BRI, _) if holds(at(2), at(0), at(1)) => {
                self.start_bundle(self.cycle + BRANCH_CYCLES);
                return target();
            }
            (Opcode::JUMP, _) => return target(),
            (RET, _) => return None,
            (BR | BRI | Opcode::IMPLICIT_DEF, _) => vec![],
            _ => panic!("{} cannot be simulated", function.info(inst).name),
        };
        for (word, result) in words_of(0).zip(results) {
            self.registers[word] = result;
            self.ready_at[word] = self.cycle + latency;
        }
        function.next_inst(inst)
    }
}
