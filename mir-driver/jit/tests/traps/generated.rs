//! Random programs that tempt the passes to merge, move and drop what may trap. Each must stop at the trap at which a
//! model of it stops, with the same memory.

use mir_core::{
    Builder, Condition, File, Linkage, Memory, Opcode, Program, SourceFile, SourceLine, Type, VReg, Variable,
};
use mir_jit::Settings;
use mir_testing::{Random, seeds};

use super::handler::{Trap, call, catching};
use super::three_integers;
use crate::{LEVELS, emulator};

const CELLS: usize = 4;
const MULTIPLIER: i64 = 0x2545_f491_4f6c_dd1d;
/// The bits of the sum that are all zero when something rare happens.
const RARE: i64 = 0x1f00;
const COMMON: i64 = 0x10_0000;

/// A program has one sum, and some cells in memory.
#[derive(Clone)]
enum Step {
    Mix,
    Put(usize),
    Get(usize),
    TrapIf,
    Divide,
    Load { cell: usize, pointer: Pointer, reading: Reading },
    Store { cell: usize, pointer: Pointer },
    If(Vec<Step>, Vec<Step>),
    Repeat(i64, Vec<Step>),
    Call(Vec<Step>),
}

/// A way to the cells that may be null.
#[derive(Clone, Copy)]
enum Pointer {
    Parameter,
    BySum,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Unused,
    Added,
    /// It only checks the address for a plain load that follows.
    Guard,
}

fn steps(random: &mut Random, depth: usize) -> Vec<Step> {
    (0..1 + random.below(5)).map(|_| step(random, depth)).collect()
}

fn step(random: &mut Random, depth: usize) -> Step {
    let (cell, pointer) = (random.below(CELLS), random.pick(&[Pointer::Parameter, Pointer::BySum]));
    match random.below(if depth == 0 { 9 } else { 14 }) {
        0 => Step::Mix,
        1 | 2 => Step::Put(cell),
        3 => Step::Get(cell),
        4 => Step::TrapIf,
        5 => Step::Divide,
        6 | 7 => Step::Load { cell, pointer, reading: random.pick(&[Reading::Unused, Reading::Added, Reading::Guard]) },
        8 => Step::Store { cell, pointer },
        9 | 10 => {
            // The arms start or end alike.
            let then = steps(random, depth - 1);
            let mut otherwise = then.clone();
            otherwise.insert(random.below(then.len() + 1), Step::Mix);
            Step::If(then, otherwise)
        }
        11 | 12 => Step::Repeat(random.pick(&[2, 3, 40]), steps(random, depth - 1)),
        _ => Step::Call(steps(random, depth - 1)),
    }
}

/// Each step has a line of its own, and few codes serve all.
fn trap_on(line: u32) -> Trap {
    Trap { code: line % 3, line }
}

fn lines_of(steps: &[Step]) -> u32 {
    let inner = |step: &Step| match step {
        Step::If(then, otherwise) => lines_of(then) + lines_of(otherwise),
        Step::Repeat(_, body) | Step::Call(body) => lines_of(body),
        _ => 0,
    };
    steps.iter().map(|step| 1 + inner(step)).sum()
}

struct Model {
    sum: i64,
    cells: [i64; CELLS],
    is_parameter_null: bool,
}

impl Model {
    fn run(&mut self, steps: &[Step], mut line: u32) -> Result<(), Trap> {
        for step in steps {
            let is_rare = self.sum & RARE == 0;
            match *step {
                Step::TrapIf | Step::Divide if is_rare => return Err(trap_on(line)),
                Step::Load { pointer, .. } | Step::Store { pointer, .. }
                    if if let Pointer::BySum = pointer { is_rare } else { self.is_parameter_null } =>
                {
                    return Err(trap_on(line));
                }
                Step::Mix => self.sum = self.sum.wrapping_mul(MULTIPLIER) ^ self.sum >> 32,
                Step::Put(cell) | Step::Store { cell, .. } => self.cells[cell] = self.sum,
                Step::TrapIf | Step::Load { reading: Reading::Unused, .. } => {}
                Step::Get(cell) | Step::Load { cell, .. } => self.sum = self.sum.wrapping_add(self.cells[cell]),
                Step::Divide => self.sum ^= self.sum / (self.sum & RARE),
                Step::If(ref then, _) if self.sum & COMMON == 0 => self.run(then, line + 1)?,
                Step::If(ref then, ref otherwise) => self.run(otherwise, line + 1 + lines_of(then))?,
                Step::Repeat(count, ref body) => (0..count).try_for_each(|_| self.run(body, line + 1))?,
                Step::Call(ref body) => self.run(body, line + 1)?,
            }
            line += lines_of(std::slice::from_ref(step));
        }
        Ok(())
    }
}

/// Builds a function of the sum, the address of the cells, and that address or null.
struct Building<'a> {
    program: &'a mut Program,
    file: File,
    b: Builder,
    sum: Variable,
}

fn define(program: &mut Program, file: File, name: &str, steps: &[Step], line: u32) {
    let mut b = Builder::new(program.module.define_function(name), three_integers());
    let sum = b.variable(b.param(0));
    let mut building = Building { program, file, b, sum };
    building.steps(steps, line);
    let mut b = building.b;
    let result = b.get(sum);
    b.ret(&[result]);
    program.functions.push(b.finish(&program.module).unwrap());
}

impl Building<'_> {
    fn steps(&mut self, steps: &[Step], mut line: u32) {
        for step in steps {
            self.b.set_line(SourceLine::new(self.file, line, 1));
            let sum = self.b.get(self.sum);
            if let Some(sum) = self.step(step, line, sum) {
                self.b.set(self.sum, sum);
            }
            line += lines_of(std::slice::from_ref(step));
        }
    }

    fn is_zero(&mut self, sum: VReg, mask: i64) -> VReg {
        let bits = self.b.and(sum, mask);
        self.b.compare(Condition::Eq, bits, 0)
    }

    fn address(&mut self, pointer: Option<Pointer>, cell: usize, sum: VReg) -> VReg {
        let base = match pointer {
            None => self.b.param(1),
            Some(Pointer::Parameter) => self.b.param(2),
            Some(Pointer::BySum) => {
                let (is_rare, null) = (self.is_zero(sum, RARE), self.b.int(Type::I64, 0));
                self.b.select(is_rare, null, self.b.param(1))
            }
        };
        self.b.add(base, 8 * cell as i64)
    }

    /// Returns the new sum, if it makes one.
    fn step(&mut self, step: &Step, line: u32, sum: VReg) -> Option<VReg> {
        let code = trap_on(line).code;
        let (plain, trapping) = (Memory::new(8, 8), Memory::new(8, 8).trapping(code));
        match *step {
            Step::Mix => {
                let (product, high) = (self.b.mul(sum, MULTIPLIER), self.b.binary(Opcode::G_ASHR, sum, 32));
                return Some(self.b.xor(product, high));
            }
            Step::Put(cell) => {
                let address = self.address(None, cell, sum);
                self.b.store_with(sum, address, plain);
            }
            Step::Get(cell) => {
                let address = self.address(None, cell, sum);
                let value = self.b.load_with(Type::I64, address, plain);
                return Some(self.b.add(sum, value));
            }
            Step::TrapIf => {
                let is_rare = self.is_zero(sum, RARE);
                self.b.trap_if(is_rare, code);
            }
            Step::Divide => {
                let divisor = self.b.and(sum, RARE);
                let quotient = self.b.checked_division(Opcode::G_SDIV, sum, divisor, code, Some(9));
                return Some(self.b.xor(sum, quotient));
            }
            Step::Load { cell, pointer, reading } => {
                let address = self.address(Some(pointer), cell, sum);
                let mut value = self.b.load_with(Type::I64, address, trapping);
                if reading == Reading::Guard {
                    value = self.b.load_with(Type::I64, address, plain);
                }
                return (reading != Reading::Unused).then(|| self.b.add(sum, value));
            }
            Step::Store { cell, pointer } => {
                let address = self.address(Some(pointer), cell, sum);
                self.b.store_with(sum, address, trapping);
            }
            Step::If(ref then, ref otherwise) => {
                let [first, second, join] = [(); 3].map(|()| self.b.block());
                let holds = self.is_zero(sum, COMMON);
                self.b.branch(holds, first, second);
                for (block, arm, line) in [(first, then, line + 1), (second, otherwise, line + 1 + lines_of(then))] {
                    self.b.switch_to(block);
                    self.steps(arm, line);
                    self.b.jump(join);
                }
                self.b.switch_to(join);
            }
            Step::Repeat(count, ref body) => {
                let (again, done, count) = (self.b.block(), self.b.block(), self.b.int(Type::I64, count));
                let counter = self.b.variable(count);
                self.b.jump(again);
                self.b.switch_to(again);
                self.steps(body, line + 1);
                let old = self.b.get(counter);
                let left = self.b.sub(old, 1);
                self.b.set(counter, left);
                let is_done = self.b.compare(Condition::Eq, left, 0);
                self.b.branch(is_done, done, again);
                self.b.switch_to(done);
            }
            Step::Call(ref body) => {
                let name = format!("inner{line}");
                define(self.program, self.file, &name, body, line + 1);
                let callee = self.program.module.symbol_named(&name).unwrap();
                self.program.module[callee].linkage = Linkage::Internal;
                return Some(self.b.call(callee, &[sum, self.b.param(1), self.b.param(2)], &[Type::I64])[0]);
            }
        }
        None
    }
}

#[test]
fn a_program_stops_where_its_model_does() {
    const RUNS: usize = 40;
    let jits = [None, Some(4)].map(|register_limit| {
        let mut settings = Settings::default();
        settings.options.run.verify = true;
        settings.options.register_limit = register_limit;
        catching(settings)
    });
    for seed in seeds(if emulator().is_empty() { 60 } else { 12 }) {
        let (mut random, mut program) = (Random::new(seed), Program::default());
        let (file, body) = (program.module.files.push(SourceFile::new("/src", "f.txt")), steps(&mut random, 3));
        define(&mut program, file, "f", &body, 1);
        let jit = &jits[seed as usize % jits.len()];
        for level in LEVELS {
            let added = jit.add_at(level, program.clone()).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            for _ in 0..RUNS {
                let (sum, mut cells) = (random.bits() as i64, [(); CELLS].map(|()| random.bits() as i64));
                let mut model = Model { sum, cells, is_parameter_null: random.one_in(3) };
                let expected = model.run(&body, 1).map(|()| model.sum);
                let address = cells.as_mut_ptr().expose_provenance() as i64;
                let outcome = call(jit, "f", [sum, address, if model.is_parameter_null { 0 } else { address }]);
                assert_eq!((outcome, cells), (expected, model.cells), "seed {seed} at {level:?}");
            }
            jit.free(added).unwrap();
        }
    }
}
