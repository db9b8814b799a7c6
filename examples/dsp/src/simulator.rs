//! Runs allocated code, and counts cycles: a bundle takes instructions in order until one must wait.

use std::collections::HashMap;

use mir_core::{Condition, Function, Inst, Opcode, Operand, PReg, Slot};

use crate::machine::*;

/// The filter's weights: `y[i]` is the sum of `TAPS[k] * x[i + k]`.
pub const TAPS: [i64; 4] = [3, -7, 11, 5];
/// What a taken `BR` or `BRI` costs.
const BRANCH_CYCLES: u64 = 3;

#[derive(Default)]
struct State {
    registers: [i64; REGISTER_COUNT],
    ready_at: [u64; REGISTER_COUNT],
    memory: HashMap<i64, i64>,
    spills: HashMap<Slot, Vec<i64>>,
    /// The loop unit's counter, step, limit and condition.
    looping: [i64; 4],
    cycle: u64,
    busy: [u32; UNITS.len()],
}

/// Calls `filter(count, y, x)`, checks every output, and returns the cycles that it took.
pub fn run_filter(filter: &Function, count: i64) -> u64 {
    let (x, y, sample) = (0x1000_0000, 0x2000_0000, |index: i64| index * index % 101 - 50);
    let mut state =
        State { memory: (0..count + 3).map(|index| (x + 8 * index, sample(index))).collect(), ..State::default() };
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
    /// Issues `inst`, and returns its latency.
    fn issue(&mut self, function: &Function, inst: Inst) -> u64 {
        let class = CLASSES.iter().find(|class| class.0 == function.info(inst).timing);
        let &(_, latency, unit) = class.unwrap_or(&CLASSES[0]);
        let inputs = function
            .reg_operands(inst)
            .filter(|(_, operand)| operand.reads())
            .filter_map(|(_, operand)| operand.reg.preg());
        let ready =
            inputs.flat_map(|register| words(function, register)).map(|word| self.ready_at[word]).max().unwrap_or(0);
        let is_full = self.busy[unit] == UNITS[unit].1 || self.busy.iter().sum::<u32>() == ISSUE_WIDTH;
        if is_full || ready > self.cycle {
            (self.cycle, self.busy) = (ready.max(self.cycle + 1), Default::default());
        }
        self.busy[unit] += 1;
        latency.into()
    }

    /// Runs `inst`, and returns the next one.
    fn step(&mut self, function: &Function, inst: Inst) -> Option<Inst> {
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        let latency = if matches!(opcode, Opcode::JUMP | ENDLOOP) { 0 } else { self.issue(function, inst) };
        let registers = self.registers;
        let all = |index: usize| -> Vec<i64> {
            operands[index]
                .preg()
                .into_iter()
                .flat_map(|register| words(function, register))
                .map(|word| registers[word])
                .collect()
        };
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
                self.looping = [0, 1, 2, 3].map(at);
                vec![]
            }
            (ENDLOOP, _) => {
                self.looping[0] += self.looping[1];
                return if holds(self.looping[3], self.looping[0], self.looping[2]) {
                    target()
                } else {
                    function.next_inst(inst)
                };
            }
            (BR | BRI, _) if holds(at(2), at(0), at(1)) => {
                (self.cycle, self.busy) = (self.cycle + BRANCH_CYCLES, Default::default());
                return target();
            }
            (Opcode::JUMP, _) => return target(),
            (RET, _) => return None,
            (BR | BRI | Opcode::IMPLICIT_DEF, _) => vec![],
            _ => panic!("{} cannot be simulated", function.info(inst).name),
        };
        for (word, result) in operands[0].preg().into_iter().flat_map(|register| words(function, register)).zip(results)
        {
            (self.registers[word], self.ready_at[word]) = (result, self.cycle + latency);
        }
        function.next_inst(inst)
    }
}
