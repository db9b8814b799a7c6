//! Random programs with loops, branches, calls and memory. Each can be evaluated here, and built as generic code.

use mir_core::{
    Block, Builder, Condition, Memory, MemoryBase, Module, Opcode, Program, Signature, Symbol, Type, VReg, Variable,
};
use mir_testing::Random;

/// The words of each of the two arrays that a function is given.
pub(crate) const ARRAY_WORDS: usize = 48;
const MAX_OFFSET: usize = 6;
const MAX_DEPTH: usize = 3;

pub(crate) type Arrays = [[u32; ARRAY_WORDS]; 2];

/// The element `offset` of an array, counted from the index of the innermost loop.
#[derive(Clone, Copy)]
struct Element {
    array: usize,
    offset: usize,
}

/// Numbers name variables.
enum Statement {
    Compute {
        opcode: Opcode,
        result: usize,
        inputs: [usize; 2],
    },
    Load {
        result: usize,
        element: Element,
    },
    Store {
        input: usize,
        element: Element,
    },
    Call {
        result: usize,
        callee: usize,
        input: usize,
    },
    If {
        compared: [usize; 2],
        arms: [Vec<Statement>; 2],
    },
    /// It runs from 1 to `most` times, as the variable `count` says.
    Loop {
        count: usize,
        most: u32,
        body: Vec<Statement>,
    },
    ReturnIfLess {
        compared: [usize; 2],
    },
}

/// `f(first array, second array, seed)`, which returns a sum of its variables, or the last that it compared.
struct Routine {
    variable_count: usize,
    body: Vec<Statement>,
}

/// Functions `f0`, `f1` and so on. Each calls only those after it.
pub(crate) struct Generated {
    routines: Vec<Routine>,
}

struct Generator<'a> {
    random: &'a mut Random,
    variable_count: usize,
    callees: std::ops::Range<usize>,
}

impl Generator<'_> {
    fn variable(&mut self) -> usize {
        self.random.below(self.variable_count)
    }

    fn element(&mut self) -> Element {
        Element { array: self.random.below(2), offset: self.random.below(MAX_OFFSET) }
    }

    fn statements(&mut self, most: usize, depth: usize) -> Vec<Statement> {
        (0..self.random.below(most + 1)).map(|_| self.statement(depth)).collect()
    }

    /// At the greatest depth, it is one that does not branch.
    fn statement(&mut self, depth: usize) -> Statement {
        const OPCODES: [Opcode; 6] =
            [Opcode::G_ADD, Opcode::G_SUB, Opcode::G_XOR, Opcode::G_MUL, Opcode::G_MUL, Opcode::G_UDIV];
        let [result, input] = [self.variable(), self.variable()];
        match self.random.below(if depth < MAX_DEPTH { 16 } else { 10 }) {
            0..5 => Statement::Compute { opcode: self.random.pick(&OPCODES), result, inputs: [input, self.variable()] },
            5..8 => Statement::Load { result, element: self.element() },
            8..10 => Statement::Store { input, element: self.element() },
            10 if !self.callees.is_empty() => {
                Statement::Call { result, callee: self.callees.start + self.random.below(self.callees.len()), input }
            }
            10..13 => {
                Statement::If { compared: [result, input], arms: [4, 2].map(|most| self.statements(most, depth + 1)) }
            }
            13 if depth > 0 => Statement::ReturnIfLess { compared: [result, input] },
            13 | 14 => Statement::Loop { count: input, most: 32, body: self.statements(9, MAX_DEPTH) },
            _ => Statement::Loop { count: input, most: 4, body: self.statements(5, depth + 1) },
        }
    }
}

/// The factor by which a variable starts from the seed, and counts in the result.
fn weight(variable: usize) -> u32 {
    0x9e37_79b1_u32.wrapping_mul(2 * variable as u32 + 1)
}

impl Generated {
    pub(crate) fn new(random: &mut Random) -> Self {
        let count = 1 + random.below(3);
        let routine = |place| {
            let variable_count = random.pick(&[2, 4, 8]);
            let mut generator = Generator { random, variable_count, callees: place + 1..count };
            Routine { variable_count, body: generator.statements(if place == 0 { 16 } else { 6 }, 0) }
        };
        Self { routines: (0..count).map(routine).collect() }
    }

    /// One function with one loop that loads a few elements, combines them, and stores to the other array.
    pub(crate) fn stream(random: &mut Random) -> Self {
        let variable_count = 2 + random.below(4);
        let load = |result| Statement::Load { result, element: Element { array: 0, offset: result } };
        let mut body: Vec<_> = (0..variable_count).map(load).collect();
        for input in 1..variable_count {
            for _ in 0..=random.below(2) {
                let opcode = random.pick(&[Opcode::G_ADD, Opcode::G_MUL, Opcode::G_MUL]);
                body.push(Statement::Compute { opcode, result: 0, inputs: [0, input] });
            }
        }
        body.push(Statement::Store { input: 0, element: Element { array: 1, offset: 0 } });
        let body = vec![Statement::Loop { count: 0, most: 1 << 20, body }];
        Self { routines: vec![Routine { variable_count, body }] }
    }

    /// The result of the function at `place`.
    pub(crate) fn evaluate(&self, place: usize, arrays: &mut Arrays, seed: u32) -> u32 {
        let routine = &self.routines[place];
        let mut values: Vec<u32> =
            (0..routine.variable_count).map(|number| seed.wrapping_mul(weight(number))).collect();
        self.run(&routine.body, &mut values, arrays, 0).unwrap_or_else(|| {
            values
                .iter()
                .enumerate()
                .fold(0, |sum, (number, value)| value.wrapping_mul(weight(number)).wrapping_add(sum))
        })
    }

    /// Runs `body` for the loop index `index`. Returns the function's result if it returns early.
    fn run(&self, body: &[Statement], values: &mut [u32], arrays: &mut Arrays, index: usize) -> Option<u32> {
        body.iter().find_map(|statement| {
            match *statement {
                Statement::Compute { opcode, result, inputs } => {
                    let [a, b] = inputs.map(|input| values[input]);
                    values[result] = match opcode {
                        Opcode::G_ADD => a.wrapping_add(b),
                        Opcode::G_SUB => a.wrapping_sub(b),
                        Opcode::G_XOR => a ^ b,
                        Opcode::G_MUL => a.wrapping_mul(b),
                        _ => a / (b & 0xff | 1),
                    };
                }
                Statement::Load { result, element } => values[result] = arrays[element.array][index + element.offset],
                Statement::Store { input, element } => arrays[element.array][index + element.offset] = values[input],
                Statement::Call { result, callee, input } => {
                    values[result] = self.evaluate(callee, arrays, values[input])
                }
                Statement::If { compared: [a, b], ref arms } => {
                    return self.run(&arms[usize::from(values[a] >= values[b])], values, arrays, index);
                }
                Statement::Loop { count, most, ref body } => {
                    return (0..=values[count] % most).find_map(|index| self.run(body, values, arrays, index as usize));
                }
                Statement::ReturnIfLess { compared: [a, b] } => return (values[a] < values[b]).then_some(values[a]),
            }
            None
        })
    }

    /// The program as generic code. If `is_restricted`, its accesses say that the two arrays are apart.
    pub(crate) fn build(&self, is_restricted: bool) -> Program {
        let mut module = Module::new("dsp");
        let symbols: Vec<_> =
            (0..self.routines.len()).map(|place| module.define_function(&format!("f{place}"))).collect();
        let build = |(routine, &symbol): (&Routine, &Symbol)| {
            let signature = Signature::new(&[Type::I32; 3], &[Type::I32]);
            let mut b = Builder::new(symbol, signature).with_address_type(Type::I32);
            let mut variables = Vec::new();
            for number in 0..routine.variable_count {
                let initial = b.mul(b.param(2), i64::from(weight(number).cast_signed()));
                variables.push(b.variable(initial));
            }
            let arrays = [b.param(0), b.param(1)];
            let mut writer = Writer { b, variables, symbols: &symbols, is_restricted };
            writer.write(&routine.body, arrays);
            writer.return_sum();
            writer.b.finish(&module).unwrap()
        };
        Program { functions: self.routines.iter().zip(&symbols).map(build).collect(), module }
    }
}

struct Writer<'a> {
    b: Builder,
    variables: Vec<Variable>,
    symbols: &'a [Symbol],
    is_restricted: bool,
}

impl Writer<'_> {
    fn get(&mut self, number: usize) -> VReg {
        self.b.get(self.variables[number])
    }

    fn access(&mut self, element: Element, pointers: [VReg; 2]) -> (VReg, Memory) {
        let mut memory = Memory::new(4, 4);
        if self.is_restricted {
            memory.base = MemoryBase::NoAliasArgument(element.array as u32);
        }
        (self.b.add(pointers[element.array], 4 * element.offset as i64), memory)
    }

    /// `pointers` point at the elements of the two arrays for the present index.
    fn write(&mut self, body: &[Statement], pointers: [VReg; 2]) {
        for statement in body {
            match *statement {
                Statement::Compute { opcode, result, inputs } => {
                    let [left, mut right] = inputs.map(|input| self.get(input));
                    if opcode == Opcode::G_UDIV {
                        right = self.b.binary(Opcode::G_AND, right, 0xff);
                        right = self.b.binary(Opcode::G_OR, right, 1);
                    }
                    let value = self.b.binary(opcode, left, right);
                    self.b.set(self.variables[result], value);
                }
                Statement::Load { result, element } => {
                    let (address, memory) = self.access(element, pointers);
                    let value = self.b.load_with(Type::I32, address, memory);
                    self.b.set(self.variables[result], value);
                }
                Statement::Store { input, element } => {
                    let (address, memory) = self.access(element, pointers);
                    let value = self.get(input);
                    self.b.store_with(value, address, memory);
                }
                Statement::Call { result, callee, input } => {
                    let arguments = [self.b.param(0), self.b.param(1), self.get(input)];
                    let value = self.b.call(self.symbols[callee], &arguments, &[Type::I32])[0];
                    self.b.set(self.variables[result], value);
                }
                Statement::If { compared, ref arms } => {
                    let join = self.b.block();
                    for (block, arm) in self.branch_if_less(compared).into_iter().zip(arms) {
                        self.b.switch_to(block);
                        self.write(arm, pointers);
                        self.b.jump(join);
                    }
                    self.b.switch_to(join);
                }
                Statement::Loop { count, most, ref body } => self.write_loop(count, most, body),
                Statement::ReturnIfLess { compared } => {
                    let [leave, stay] = self.branch_if_less(compared);
                    self.b.switch_to(leave);
                    let result = self.get(compared[0]);
                    self.b.ret(&[result]);
                    self.b.switch_to(stay);
                }
            }
        }
    }

    fn branch_if_less(&mut self, compared: [usize; 2]) -> [Block; 2] {
        let [left, right] = compared.map(|number| self.get(number));
        let is_less = self.b.compare(Condition::Ult, left, right);
        let [then, otherwise] = [self.b.block(), self.b.block()];
        self.b.branch(is_less, then, otherwise);
        [then, otherwise]
    }

    fn write_loop(&mut self, count: usize, most: u32, body: &[Statement]) {
        let count = self.get(count);
        let last = self.b.binary(Opcode::G_AND, count, i64::from(most - 1));
        let count = self.b.add(last, 1);
        let left = self.b.variable(count);
        let pointers = [0, 1].map(|array| self.b.variable(self.b.param(array)));
        let [header, exit] = [self.b.block(), self.b.block()];
        self.b.jump(header);

        self.b.switch_to(header);
        let present = pointers.map(|pointer| self.b.get(pointer));
        self.write(body, present);
        for (variable, pointer) in pointers.into_iter().zip(present) {
            let next = self.b.add(pointer, 4);
            self.b.set(variable, next);
        }
        let before = self.b.get(left);
        let fewer = self.b.add(before, -1);
        self.b.set(left, fewer);
        let goes_on = self.b.compare(Condition::Ne, fewer, 0);
        self.b.branch(goes_on, header, exit);
        self.b.switch_to(exit);
    }

    fn return_sum(&mut self) {
        let mut sum = self.b.int(Type::I32, 0);
        for number in 0..self.variables.len() {
            let value = self.get(number);
            let weighted = self.b.mul(value, i64::from(weight(number).cast_signed()));
            sum = self.b.add(sum, weighted);
        }
        self.b.ret(&[sum]);
    }
}
