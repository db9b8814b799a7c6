//! Makes programs that tempt an optimiser to keep a pointer across a call: repeated addresses and loads, loops over
//! an object's words, values that only one branch needs, equal tails, and small functions.

use super::{Callee, Function, Kind, LINKS, PARAMETERS, Program, SPREAD, Step, Variable, WORDS, interpret};
use crate::Random;

const FUNCTIONS: usize = 5;
const MAX_DEPTH: usize = 2;

impl Program {
    /// The program for `seed`.
    pub fn generate(seed: u64) -> Self {
        let mut random = Random::new(seed);
        loop {
            let mut functions: Vec<_> =
                (0..FUNCTIONS).map(|place| Writer::new(&mut random, place).ordinary()).collect();
            functions.push(Writer::new(&mut random, FUNCTIONS).entry());
            if let Some(checksum) = interpret::checksum(&functions) {
                return Self { functions, checksum };
            }
        }
    }
}

struct Writer<'a> {
    random: &'a mut Random,
    /// That of the function in its program.
    place: usize,
    function: Function,
    block: usize,
    /// The variables that statements read and assign. Each holds a value everywhere.
    numbers: Vec<Variable>,
    objects: Vec<Variable>,
    /// Each points to a number in an object.
    cursors: Vec<Variable>,
}

impl<'a> Writer<'a> {
    fn new(random: &'a mut Random, place: usize) -> Self {
        let variables = Vec::from([Kind::Object, Kind::Object, Kind::Number]);
        debug_assert_eq!(variables.len(), PARAMETERS);
        let function = Function { variables, blocks: vec![Vec::new()], handlers: Vec::new() };
        Self { random, place, function, block: 0, numbers: vec![2], objects: vec![0, 1], cursors: Vec::new() }
    }

    fn ordinary(mut self) -> Function {
        // The first are small enough to be inlined, and a later one may have more pointers than there are registers.
        let size = if self.place < 2 { self.random.below(3) } else { 3 + self.random.below(10) };
        for _ in 0..self.random.below(2 * size + 1) {
            let (object, number) = (self.linked(), self.number());
            let copy = self.assign(Kind::Number, |to| Step::Copy(to, number));
            self.objects.push(object);
            self.numbers.push(copy);
        }
        for _ in 0..1 + self.random.below(size / 3 + 1) {
            let cursor = self.element();
            self.cursors.push(cursor);
        }
        if self.random.one_in(6) {
            let (bits, least) = (self.masked(0x70), self.constant(16));
            let bytes = self.assign(Kind::Number, |to| Step::Add(to, bits, least));
            self.push(Step::GrowStack(bytes));
        }
        (0..size).for_each(|_| self.statement(0));
        if size > 2 {
            self.note_all();
        }
        let result = self.object();
        if self.random.one_in(3) {
            self.call(result, None);
        }
        self.push(Step::Return(result));
        self.function
    }

    fn entry(mut self) -> Function {
        let seed = self.random.bits() as i64;
        self.push(Step::Number(2, seed));
        for object in [0, 1] {
            self.call_host(Some(object), "allocate", vec![2]);
        }
        for place in 0..FUNCTIONS {
            let targets = self.targets();
            let (result, callee) = (Some(place % 2), Callee::Own(place));
            self.push(Step::Call { result, callee, arguments: vec![0, 1, 2], targets: Some(targets) });
            self.join(targets, |_| {});
            self.note_all();
        }
        self.push(Step::Return(0));
        self.function
    }

    fn push(&mut self, step: Step) {
        self.function.blocks[self.block].push(step);
    }

    fn new_block(&mut self) -> usize {
        self.function.blocks.push(Vec::new());
        self.function.blocks.len() - 1
    }

    /// A new variable, which `step` assigns.
    fn assign(&mut self, kind: Kind, step: impl FnOnce(Variable) -> Step) -> Variable {
        self.function.variables.push(kind);
        let variable = self.function.variables.len() - 1;
        self.push(step(variable));
        variable
    }

    fn constant(&mut self, number: usize) -> Variable {
        self.assign(Kind::Number, |to| Step::Number(to, number as i64))
    }

    fn number(&mut self) -> Variable {
        self.random.pick(&self.numbers)
    }

    fn object(&mut self) -> Variable {
        self.random.pick(&self.objects)
    }

    fn masked(&mut self, mask: usize) -> Variable {
        let (number, mask) = (self.number(), self.constant(mask));
        self.assign(Kind::Number, |to| Step::And(to, number, mask))
    }

    fn word(&mut self, object: Variable, index: usize) -> Variable {
        let offset = self.constant(8 * index);
        self.assign(Kind::Interior, |to| Step::Add(to, object, offset))
    }

    fn link(&mut self) -> Variable {
        let (object, index) = (self.object(), self.random.below(LINKS));
        self.word(object, index)
    }

    fn linked(&mut self) -> Variable {
        let link = self.link();
        self.assign(Kind::Object, |to| Step::Load(to, link))
    }

    /// The address of a number in an object.
    fn element(&mut self) -> Variable {
        let (object, index) = (self.object(), LINKS + self.random.below(3));
        let first = self.word(object, index);
        if self.random.one_in(2) {
            return first;
        }
        let offset = self.masked(24);
        self.assign(Kind::Interior, |to| Step::Add(to, first, offset))
    }

    fn mix(&mut self, value: Variable) {
        let (to, factor) = (self.number(), self.constant(0x1_0001));
        self.push(Step::Multiply(to, to, factor));
        self.push(Step::Add(to, to, value));
    }

    fn mix_from(&mut self, address: Variable) {
        let value = self.assign(Kind::Number, |to| Step::Load(to, address));
        self.mix(value);
    }

    fn call_host(&mut self, result: Option<Variable>, name: &'static str, arguments: Vec<Variable>) {
        self.push(Step::Call { result, callee: Callee::Host(name), arguments, targets: None });
    }

    fn note_all(&mut self) {
        for object in self.objects.clone() {
            let address = self.word(object, LINKS + 1);
            self.mix_from(address);
        }
        self.cursors.clone().into_iter().for_each(|cursor| self.mix_from(cursor));
        self.numbers.clone().into_iter().for_each(|number| self.call_host(None, "note", vec![number]));
    }

    /// A call that may collect. It assigns `object` if it gives one.
    fn call(&mut self, object: Variable, targets: Option<[usize; 2]>) {
        let number = self.number();
        let (result, callee, arguments) = match self.random.below(if self.place == 0 { 5 } else { 10 }) {
            0 => (Some(object), Callee::Host("allocate"), vec![number]),
            1 => (None, Callee::Host("poll"), vec![number, self.object()]),
            2 => {
                let address = self.constant(0);
                self.call_host(Some(address), "address_of_poll", Vec::new());
                (None, Callee::Indirect(address), vec![number, self.object()])
            }
            3 => (Some(number), Callee::Host("spread"), (0..SPREAD).map(|_| self.number()).collect()),
            4 if targets.is_some() || self.random.one_in(3) => (None, Callee::Host("throw_if_odd"), vec![number]),
            4 => (Some(object), Callee::Host("allocate"), vec![number]),
            _ => (Some(object), Callee::Own(self.random.below(self.place)), vec![self.object(), self.object(), number]),
        };
        self.push(Step::Call { result, callee, arguments, targets });
    }

    fn targets(&mut self) -> [usize; 2] {
        let targets = [self.new_block(), self.new_block()];
        self.function.handlers.push(targets[1]);
        targets
    }

    /// Fills both `arms`, and goes on where they meet.
    fn join(&mut self, arms: [usize; 2], mut fill: impl FnMut(&mut Self)) {
        let after = self.new_block();
        for arm in arms {
            self.block = arm;
            fill(self);
            self.push(Step::Jump(after));
        }
        self.block = after;
    }

    fn statements(&mut self, depth: usize) {
        (0..self.random.below(4)).for_each(|_| self.statement(depth + 1));
    }

    /// Runs `body` until `counter`, which grows by `step`, is `end`.
    fn repeat(&mut self, [counter, step, end]: [Variable; 3], body: impl FnOnce(&mut Self)) {
        let [head, after] = [self.new_block(), self.new_block()];
        self.push(Step::Jump(head));
        self.block = head;
        body(self);
        self.push(Step::Add(counter, counter, step));
        let goes_on = self.assign(Kind::Number, |to| Step::Differ(to, counter, end));
        self.push(Step::Branch(goes_on, head, after));
        self.block = after;
    }

    fn statement(&mut self, depth: usize) {
        let (object, cursor) = (self.object(), self.random.pick(&self.cursors));
        let step = match self.random.below(if depth < MAX_DEPTH { 19 } else { 13 }) {
            0 => Step::Copy(object, self.linked()),
            1 => Step::Store(object, self.link()),
            2 => Step::Store(self.number(), self.element()),
            3 => Step::Store(self.number(), cursor),
            4 => Step::Copy(cursor, self.element()),
            5 => Step::Select(object, self.masked(1), self.object(), self.object()),
            6 => Step::Select(cursor, self.masked(2), self.element(), cursor),
            7 => return self.mix_from(cursor),
            8 => {
                let other = self.object();
                let differs = self.assign(Kind::Number, |to| Step::Differ(to, object, other));
                return self.mix(differs);
            }
            9..=12 => return self.call(object, None),
            choice => return self.compound_statement(choice - 13, depth),
        };
        self.push(step);
    }

    fn compound_statement(&mut self, choice: usize, depth: usize) {
        let object = self.object();
        match choice {
            0 | 1 => {
                // What is loaded here is needed only after the statements, and on one arm perhaps not at all.
                let (address, test, arms) = (self.element(), self.masked(4), [self.new_block(), self.new_block()]);
                let early = self.assign(Kind::Number, |to| Step::Load(to, address));
                self.statements(depth);
                self.push(Step::Branch(test, arms[0], arms[1]));
                self.join(arms, |this| {
                    this.statements(depth);
                    if this.random.one_in(2) {
                        this.mix(early);
                        this.mix_from(address);
                    }
                    if choice == 0 {
                        this.call_host(None, "poll", vec![2, object]);
                    }
                });
            }
            2 => {
                let targets = self.targets();
                self.call(object, Some(targets));
                self.join(targets, |this| this.statements(depth));
            }
            3 => {
                let bounds = [self.word(object, LINKS), self.constant(8), self.word(object, WORDS)];
                self.repeat(bounds, |this| {
                    this.statements(depth);
                    this.mix_from(bounds[0]);
                });
            }
            _ => {
                let bounds = [self.constant(LINKS), self.constant(1), self.constant(LINKS + 2 + choice % 2)];
                self.repeat(bounds, |this| {
                    let size = this.constant(8);
                    let offset = this.assign(Kind::Number, |to| Step::Multiply(to, bounds[0], size));
                    let address = this.assign(Kind::Interior, |to| Step::Add(to, object, offset));
                    this.statements(depth);
                    this.mix_from(address);
                });
            }
        }
    }
}
