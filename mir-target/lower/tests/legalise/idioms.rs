//! Random idioms, and shapes that just miss being one, compute the same after `vector-idioms` and after legalising.

use std::collections::HashSet;
use std::sync::Arc;

use mir_core::{Function, Isa, Module, Opcode as O, OpcodeGroup, Pass, Session, Type, text};
use mir_lower::VectorIdioms;
use mir_lower::legalise::{Action, Legality};
use mir_testing::{Random, seeds};

use super::differential::{AnyTarget, assert_legal, legalise};
use super::interpreter::Machine;

/// The bytes of the widest vector, and so the distance between the values in memory.
const SPACING: usize = 256;
const INPUTS: usize = 4;

/// A target that has about three in four of all operations on vectors.
struct RichTarget(u64);

impl Legality for RichTarget {
    fn holds(&self, _: Type) -> bool {
        true
    }

    fn widest_vector(&self) -> u32 {
        if self.0.is_multiple_of(3) { 256 } else { 128 }
    }

    fn action(&self, opcode: O, ty: Type, from: Type) -> Action {
        let question = (opcode.index() as u64) << 16 | u64::from(ty.element_bits() << 8 | from.element_bits());
        if Random::new(self.0 << 32 | question).one_in(4) { Action::Expand } else { Action::Legal }
    }
}

/// Writes a function that reads its inputs from memory and leaves its result after them.
struct Writer {
    random: Random,
    constants: String,
    text: String,
    value_count: usize,
    lanes: u32,
    /// The width of the lanes in memory.
    narrow: u32,
    /// The width of the lanes that are computed on.
    wide: u32,
    extension: &'static str,
}

impl Writer {
    fn vector(&self, bits: u32) -> String {
        format!("v{}i{bits}", self.lanes)
    }

    fn define(&mut self, ty: &str, operation: String) -> String {
        self.value_count += 1;
        self.text += &format!("%v{}:{ty} = {operation}\n", self.value_count);
        format!("%v{}", self.value_count)
    }

    fn apply(&mut self, opcode: &str, inputs: &[&str]) -> String {
        self.define(&self.vector(self.wide), format!("G_{opcode} {}", inputs.join(", ")))
    }

    /// Applies `opcode` to `value` and `number`, or rarely to a number beside it.
    fn with(&mut self, opcode: &str, value: &str, number: i64) -> String {
        let number = Type::int(self.wide).sign_extend(number + i64::from(self.random.one_in(12)));
        self.apply(opcode, &[value, &format!("{} {number}", self.vector(self.wide))])
    }

    fn load(&mut self, ty: &str) -> String {
        let offset = self.random.below(INPUTS) * SPACING;
        let address = self.define("i64", format!("G_ADD %memory, i64 {offset}"));
        self.define(ty, format!("G_LOAD {address} :: (size 0, align 1)"))
    }

    fn extended(&mut self) -> String {
        let extension = if self.random.one_in(6) { self.random.pick(&["ZEXT", "SEXT"]) } else { self.extension };
        let narrow = match self.random.below(12) {
            0 => {
                let scalar = self.load(&format!("i{}", self.narrow));
                let scalar = self.define(&format!("i{}", self.wide), format!("G_{extension} {scalar}"));
                return self.apply("SPLAT", &[&scalar]);
            }
            1 if self.narrow * self.lanes <= 512 => {
                let stride = self.random.pick(&[2, 3, 4]);
                let place = self.random.below(stride);
                let records = self.load(&format!("v{}i{}", self.lanes as usize * stride, self.narrow));
                let lanes = (0..self.lanes as usize).map(|at| format!("\\{:02X}\\00", at * stride + place));
                let mask = format!("%const.{}", self.constants.lines().count());
                self.constants += &format!("{mask}: \"{}\"\n", lanes.collect::<String>());
                let shuffle = format!("G_SHUFFLE {records}, {records}, mask({mask})");
                self.define(&self.vector(self.narrow), shuffle)
            }
            2 if self.narrow * self.lanes <= 256 => self.gathered(),
            _ => self.load(&self.vector(self.narrow)),
        };
        self.apply(extension, &[&narrow])
    }

    /// A vector of single loads at a stride. Rarely one is out of step, or is overwritten after it is read.
    fn gathered(&mut self) -> String {
        let (ty, stride) = (self.vector(self.narrow), self.random.pick(&[2, 2, 3, 4]) * self.narrow / 8);
        let mut vector = format!("{ty} 0");
        for lane in 0..self.lanes {
            let offset = lane * stride + u32::from(self.random.one_in(100));
            let address = self.define("i64", format!("G_ADD %memory, i64 {offset}"));
            let field = self.define(&format!("i{}", self.narrow), format!("G_LOAD {address} :: (size 0, align 1)"));
            if self.random.one_in(100) {
                self.text += &format!("G_STORE i8 77, {address} :: (size 1, align 1)\n");
            }
            vector = self.define(&ty, format!("G_INSERT_LANE {vector}, {field}, i64 {lane}"));
        }
        vector
    }

    fn mask(&mut self, a: &str, b: &str) -> String {
        let condition = self.random.pick(&["eq", "ne", "slt", "sge", "ult", "ugt"]);
        self.define(&self.vector(1), format!("G_ICMP {condition}, {a}, {b}"))
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.extended();
        }
        let [a, b] = [(); 2].map(|()| {
            let depth = self.random.below(depth as usize) as u32;
            self.expression(depth)
        });
        let (shift, bits) = (self.random.pick(&["LSHR", "ASHR"]), i64::from(self.narrow));
        match self.random.below(13) {
            0 => {
                let rounding = self.random.pick(&[0, 1]);
                let first = if rounding == 0 { a } else { self.with("ADD", &a, rounding) };
                let sum = self.apply("ADD", &[&first, &b]);
                self.with(shift, &sum, 1)
            }
            1 => {
                let difference = self.apply("SUB", &[&a, &b]);
                self.apply("ABS", &[&difference])
            }
            2 => {
                let product = self.apply("MUL", &[&a, &b]);
                let further = self.random.pick(&[0, 0, 3]);
                self.with(shift, &product, bits + further)
            }
            3 => {
                let product = self.apply("MUL", &[&a, &b]);
                let rounded = self.with("ADD", &product, 1 << (bits - 2));
                self.with(shift, &rounded, bits - 1)
            }
            4 => {
                let rounded = self.with("ADD", &a, 4);
                self.with(shift, &rounded, 3)
            }
            5 => {
                let (mask, opcode) = (self.mask(&a, &b), self.random.pick(&["ADD", "SUB", "XOR", "SMAX"]));
                let updated = self.apply(opcode, &[&a, &b]);
                let [then, otherwise] = self.random.pick(&[[&updated, &a], [&a, &updated], [&updated, &b]]);
                self.apply("SELECT", &[&mask, then, otherwise])
            }
            6 => {
                let [a, b] = [(); 2].map(|()| self.load(&self.vector(self.narrow)));
                let mask = self.mask(&a, &b);
                self.apply("ZEXT", &[&mask])
            }
            7 => {
                let opcodes = ["MUL", "SHL", "LSHR", "ASHR", "UDIV", "SDIV", "UREM", "SREM", "AND", "SUB"];
                let (opcode, number) = (self.random.pick(&opcodes), self.random.pick(&[1, 3, 7, 14]));
                self.with(opcode, &a, number)
            }
            8 => {
                let sign = self.random.pick(&["S", "U"]);
                let [most, least] = ["MAX", "MIN"].map(|kind| self.apply(&format!("{sign}{kind}"), &[&a, &b]));
                self.apply("SUB", &[&most, &least])
            }
            9 => self.apply("MUL", &[&a, &b]),
            10 => {
                let [first, second] = [self.apply("MUL", &[&a, &b]), self.extended()];
                let second = self.with("MUL", &second, -77);
                let first = if self.random.one_in(2) { self.with("ADD", &first, 1000) } else { first };
                self.apply("ADD", &[&first, &second])
            }
            _ => {
                let opcode = self.random.pick(&["ADD", "SUB", "AND", "OR", "XOR", "SMIN", "SMAX", "UMIN", "UMAX"]);
                self.apply(opcode, &[&a, &b])
            }
        }
    }

    fn clamp(&mut self, value: &str) -> String {
        let half = 1 << (self.narrow - 1);
        let steps = [
            [("SMAX", -half), ("SMIN", half - 1)],
            [("SMIN", 2 * half - 1), ("SMAX", 0)],
            [("SMAX", 0), ("UMIN", 2 * half - 1)],
            [("ADD", 9), ("UMIN", 2 * half - 1)],
            [("ADD", -9), ("SMIN", half - 1)],
        ];
        self.random
            .pick(&steps)
            .into_iter()
            .fold(value.into(), |value, (opcode, bound)| self.with(opcode, &value, bound))
    }

    /// A loop that adds a term three times. Sometimes a lane of its sum is read too, so that lanes must stay in place.
    fn sum(&mut self) -> String {
        let (start, is_partial) = (self.extended(), self.random.one_in(4));
        let ty = self.vector(self.wide);
        self.text += &format!("JUMP %bb.1\nbb.1:\n%sum:{ty} = PHI {start}, %bb.0, %next, %bb.1\n");
        self.text += "%count:i64 = PHI i64 3, %bb.0, %left, %bb.1\n";
        let depth = self.random.pick(&[0, 1, 1, 1, 2]);
        let term = if self.random.one_in(3) {
            let [a, b] = [(); 2].map(|()| self.extended());
            self.apply("MUL", &[&a, &b])
        } else {
            self.expression(depth)
        };
        let addition = if is_partial { "pure G_INTRINSIC \"vector.partial.reduce.add\"," } else { "G_ADD" };
        self.text += &format!("%next:{ty} = {addition} %sum, {term}\n%left:i64 = G_SUB %count, i64 1\n");
        self.text += "%again:i1 = G_ICMP ne, %left, i64 0\nG_BRANCH %again, %bb.1, %bb.2\nbb.2:\n";
        let lane = format!("i{}", self.wide);
        let total = self.define(&lane, "pure G_INTRINSIC \"vector.reduce.add\", %next".into());
        if is_partial || !self.random.one_in(8) {
            return total;
        }
        let first = self.define(&lane, "G_EXTRACT_LANE %sum, i64 0".into());
        self.define(&lane, format!("G_XOR {total}, {first}"))
    }

    fn function(seed: u64) -> String {
        let mut random = Random::new(seed);
        let (narrow, wide) = random.pick(&[(8, 16), (8, 32), (8, 32), (8, 64), (16, 32), (16, 32), (16, 64), (32, 64)]);
        let (lanes, extension) = (random.pick(&[2, 4, 6, 8, 16, 16, 32]), random.pick(&["ZEXT", "SEXT"]));
        let (constants, text) = (String::new(), String::new());
        let mut this = Self { random, constants, text, value_count: 0, lanes, narrow, wide, extension };
        let depth = this.random.pick(&[1, 1, 1, 2, 3]);
        let value = this.expression(depth);
        let result = match this.random.below(9) {
            0..=2 => this.sum(),
            3 | 4 => this.define(&this.vector(narrow), format!("G_TRUNC {value}")),
            5 => {
                let clamped = this.clamp(&value);
                this.define(&this.vector(narrow), format!("G_TRUNC {clamped}"))
            }
            6 => {
                let other = this.extended();
                let (mask, expected) = (this.mask(&value, &other), this.random.pick(&[0, -1]));
                let bits = this.define(&format!("i{lanes}"), format!("G_BITCAST {mask}"));
                this.define("i1", format!("G_ICMP eq, {bits}, i{lanes} {expected}"))
            }
            _ => value,
        };
        let address = this.define("i64", format!("G_ADD %memory, i64 {}", INPUTS * SPACING));
        let end = format!("G_STORE {result}, {address} :: (size 0, align 1)\nG_RETURN");
        let Self { constants, text, .. } = this;
        format!("mir 1\nfunction @f(i64) -> () {{\n{constants}bb.0:\n%memory:i64 = G_ARGUMENTS\n{text}{end}\n}}")
    }
}

/// Memory in which the least and greatest numbers of each width are common.
fn boundary_values(random: &mut Random) -> Vec<u8> {
    let size = random.pick(&[1, 2, 4]);
    let mut memory = Vec::new();
    while memory.len() < (INPUTS + 1) * SPACING {
        let (sign, any) = (1u32 << (8 * size - 1), random.bits() as u32);
        memory.extend(&random.pick(&[0, 1, u32::MAX, u32::MAX, sign, sign, sign - 1, any, any]).to_le_bytes()[..size]);
    }
    memory
}

/// The function of that seed before and after the pass, and its module.
fn rewrite(seed: u64, session: &mut Session) -> (Function, Function, Module) {
    let source = Writer::function(seed);
    let mut program = text::parse_for(&source, &Isa::generic()).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let original = program.functions.remove(0);
    let mut rewritten = original.clone();
    VectorIdioms::new(Arc::new(RichTarget(seed))).run(&mut rewritten, &mut session.context(&program.module)).unwrap();
    (original, rewritten, program.module)
}

#[test]
fn the_random_functions_hold_every_idiom() {
    const IDIOM_OPCODES: usize = 18;
    let mut session = Session::default();
    session.enable_counts();
    let mut opcodes = HashSet::new();
    for seed in 0..4000 {
        let (_, rewritten, module) = rewrite(seed, &mut session);
        rewritten.verify(&module).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let used = rewritten.all_insts().map(|inst| rewritten.opcode(inst));
        opcodes.extend(used.filter(|opcode| opcode.group() == OpcodeGroup::Idiom));
    }
    assert_eq!(session.counts().count(), VectorIdioms::new(Arc::new(RichTarget(0))).transforms().len());
    assert_eq!(opcodes.len(), IDIOM_OPCODES, "only {opcodes:?} were made");
}

#[test]
fn idioms_compute_what_they_replace() {
    for seed in seeds(300) {
        let (original, rewritten, module) = &rewrite(seed, &mut Session::default());
        let print = |function: &Function| text::print_function(function, module);
        let context = || format!(" with seed {seed}{}{}", print(original), print(rewritten));

        // Another target has other idioms, so those are split and expanded too.
        let target = (seed..).map(AnyTarget).find(|target| target.word() == Type::I64).map(Arc::new).unwrap();
        let mut legal = rewritten.clone();
        legalise(&mut legal, module, target.clone()).unwrap_or_else(|error| panic!("{error}{}", context()));
        assert_legal(&legal, &target, &context);

        let memory = boundary_values(&mut Random::new(seed));
        let run = |function: &Function| {
            let mut machine = Machine { functions: &[], memory: memory.clone(), tolerates_undefined: true };
            machine.run(function, &[0.into()]).expect("nothing traps");
            machine.memory[INPUTS * SPACING..][..SPACING].to_vec()
        };
        let expected = run(original);
        assert!(run(rewritten) == expected, "the idioms are wrong{}", context());
        assert!(run(&legal) == expected, "their legal form is wrong{}", context());
    }
}
