//! Generates LLVM IR that C rarely reaches: odd widths, odd vectors, every flag. It has no poison and nothing undefined.
//!
//! A function is a few expression trees, each built from its root down and stored. A rule is asked for a value of some
//! type, and may decline. Each function draws a few rules and widths, so that they meet each other often.

mod control;
mod integers;
mod shapes;
mod vectors;

use std::fmt::{self, Display, Write};

use mir_testing::Random;

const ROUNDS: usize = 24;
const INPUT_BYTES: usize = 512;
const RESULTS: usize = 3;
const RESULT_BYTES: usize = 256;
const USUAL_WIDTHS: [u32; 4] = [8, 16, 32, 64];
const ODD_WIDTHS: [u32; 20] = [1, 1, 2, 3, 4, 7, 9, 12, 17, 24, 31, 33, 40, 48, 63, 65, 96, 127, 128, 128];
const LANE_COUNTS: [u32; 19] = [2, 2, 4, 4, 4, 8, 8, 16, 16, 1, 3, 3, 5, 6, 7, 9, 12, 17, 32];

/// An integer, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Type {
    bits: u32,
    lanes: Option<u32>,
}

impl Type {
    fn scalar(bits: u32) -> Self {
        Self { bits, lanes: None }
    }

    fn with_bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    /// The same shape in whole bytes, as memory holds it.
    fn padded(self) -> Self {
        self.with_bits(self.bits.next_multiple_of(8))
    }

    fn lane_count(self) -> u32 {
        self.lanes.unwrap_or(1)
    }

    fn total_bits(self) -> u32 {
        self.bits * self.lane_count()
    }

    /// The name of the type with this shape and lanes of `element`.
    fn of(self, element: impl Display) -> String {
        self.lanes.map_or(element.to_string(), |lanes| format!("<{lanes} x {element}>"))
    }

    /// `number`, cut to the width of a lane.
    fn wrap(self, number: i128) -> i128 {
        let unused = 128 - self.bits.min(128);
        number << unused >> unused
    }

    /// The constant with `number` in each lane.
    fn splat(self, number: impl Into<i128>) -> String {
        let number = self.wrap(number.into());
        if self.lanes.is_some() { format!("splat (i{} {number})", self.bits) } else { number.to_string() }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.of(format_args!("i{}", self.bits)))
    }
}

/// Makes a value of a type from operands of at most that depth, or declines.
type Rule = fn(&mut Generator, Type, u32) -> Option<String>;

struct Generator {
    random: Random,
    lines: Vec<String>,
    names_made: usize,
    block: String,
    /// The values that dominate the end of `lines`.
    known: Vec<(Type, String)>,
    widths: Vec<u32>,
    rules: Vec<Rule>,
}

impl Generator {
    fn new(mut random: Random) -> Self {
        let common: [Rule; 5] = [Self::binary, Self::shift, Self::cast, Self::select, Self::compare];
        let rare: [Rule; 12] = [
            Self::divide,
            Self::flagged,
            Self::intrinsic,
            Self::overflow,
            Self::widened,
            Self::bitcast,
            Self::lane,
            Self::shuffle,
            Self::through_floats,
            Self::branch,
            Self::counted_loop,
            Self::through_memory,
        ];
        let mut rules: Vec<Rule> = (0..3).map(|_| random.pick(&common)).collect();
        rules.extend((0..=random.below(4)).map(|_| random.pick(&rare)));
        let widths = (0..=random.below(3))
            .map(|_| if random.one_in(2) { random.pick(&USUAL_WIDTHS) } else { random.pick(&ODD_WIDTHS) })
            .collect();
        let lines = vec!["entry:".into(), "%slot = alloca [1024 x i8], align 16".into()];
        Self { random, lines, names_made: 0, block: "entry".into(), known: Vec::new(), widths, rules }
    }

    fn function(mut self, name: &str) -> String {
        let widest = self.widths.iter().copied().max().unwrap();
        let lanes = self.random.one_in(2).then(|| self.lane_count_for(widest));
        for result in 0..=self.random.below(RESULTS) {
            let ty = Type { bits: self.random.pick(&self.widths), lanes };
            let depth = 2 + self.below(3);
            let value = self.value(ty, depth);
            let value = self.resize(&value, ty, ty.padded());
            let place = self.emit(format!("getelementptr i8, ptr %out, i64 {}", result * RESULT_BYTES));
            self.store(ty.padded(), &value, &place);
        }
        format!("define void @{name}(ptr %memory, ptr %out) {{\n{}\nret void\n}}\n", self.lines.join("\n"))
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.random.below(bound as usize) as u32
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names_made += 1;
        format!("{prefix}{}", self.names_made)
    }

    fn emit(&mut self, instruction: String) -> String {
        let name = self.name("%v");
        self.lines.push(format!("{name} = {instruction}"));
        name
    }

    fn apply(&mut self, opcode: &str, ty: impl Display, a: &str, b: &str) -> String {
        self.emit(format!("{opcode} {ty} {a}, {b}"))
    }

    /// Calls the intrinsic `name`, whose operands and result all have one type.
    fn call(&mut self, name: &str, ty: impl Display, operands: &[&str]) -> String {
        let operands: Vec<String> = operands.iter().map(|operand| format!("{ty} {operand}")).collect();
        self.emit(format!("call {ty} @llvm.{name}({})", operands.join(", ")))
    }

    fn load(&mut self, ty: Type, place: &str) -> String {
        self.emit(format!("load {ty}, ptr {place}, align 1"))
    }

    fn store(&mut self, ty: Type, value: &str, place: &str) {
        self.lines.push(format!("store {ty} {value}, ptr {place}, align 1"));
    }

    fn lane_count_for(&mut self, bits: u32) -> u32 {
        let fitting: Vec<u32> = LANE_COUNTS.into_iter().filter(|lanes| lanes * bits <= 640 || *lanes == 1).collect();
        self.random.pick(&fitting)
    }

    /// A type of the same shape, and often of another width.
    fn other(&mut self, ty: Type) -> Type {
        let widths = self.widths.iter().chain(&self.widths).chain(&[1]).chain(&USUAL_WIDTHS);
        let fitting: Vec<u32> = widths.copied().filter(|bits| bits * ty.lane_count() <= 1024).collect();
        ty.with_bits(self.random.pick(&fitting))
    }

    /// A number, most often near a power of two.
    fn number(&mut self, ty: Type) -> i128 {
        let width = ty.bits.min(128);
        let [a, b] = [(); 2].map(|()| 1i128 << self.below(width));
        let sign = 1i128 << (width - 1);
        let small = i128::from(self.below(320)) - 20;
        let noise = i128::from(self.random.bits()) << 64 | i128::from(self.random.bits());
        let near = [a.wrapping_neg(), a.wrapping_sub(1), a.wrapping_add(1), !a, a.wrapping_sub(b), a.wrapping_add(b)];
        let plain = [0, 1, -1, sign, !sign, a, 255, 65535, small, small, noise];
        ty.wrap(self.random.pick(&[&near[..], &plain].concat()))
    }

    /// A constant whose lanes come from `number`, all alike more often than not.
    fn constant(&mut self, ty: Type, number: impl Fn(&mut Self) -> i128) -> String {
        match ty.lanes {
            Some(lanes) if self.random.one_in(3) => {
                let lanes: Vec<String> =
                    (0..lanes).map(|_| format!("i{} {}", ty.bits, ty.wrap(number(self)))).collect();
                format!("<{}>", lanes.join(", "))
            }
            _ => ty.splat(number(self)),
        }
    }

    fn resize(&mut self, value: &str, from: Type, to: Type) -> String {
        if from == to {
            return value.into();
        }
        let opcode = if to.bits < from.bits { "trunc" } else { self.random.pick(&["zext", "sext"]) };
        self.emit(format!("{opcode} {from} {value} to {to}"))
    }

    /// An address in the input, with room for any type. At some depth it has an index.
    fn address(&mut self, depth: u32) -> String {
        let any = self.below(24);
        let offset = 64 + self.random.pick(&[0, 8, 16, any]);
        let base = self.emit(format!("getelementptr i8, ptr %memory, i64 {offset}"));
        let ty = Type::scalar(self.random.pick(&self.widths));
        if depth == 0 || ty.bits < 4 {
            return base;
        }
        let (opcode, by) = self.random.pick(&[("and", 7), ("ashr", ty.bits - 3)]);
        let index = self.value(ty, depth - 1);
        let index = self.apply(opcode, ty, &index, &ty.splat(by));
        let size = self.random.pick(&[1, 2, 3, 4, 8]);
        self.emit(format!("getelementptr inbounds [{size} x i8], ptr {base}, {ty} {index}"))
    }

    /// A value that is not a constant: a recent one, one that a rule makes, or a load.
    fn value(&mut self, ty: Type, depth: u32) -> String {
        let recent: Vec<&String> = self.known.iter().rev().filter(|(of, _)| *of == ty).map(|(_, name)| name).collect();
        if !recent.is_empty() && self.random.one_in(if depth > 0 { 10 } else { 2 }) {
            return self.random.pick(&recent[..recent.len().min(4)]).clone();
        }
        let tries = if depth > 0 { 3 } else { 0 };
        let made = (0..tries).find_map(|_| self.random.pick(&self.rules)(self, ty, depth - 1));
        let value = made.unwrap_or_else(|| self.loaded(ty));
        self.known.push((ty, value.clone()));
        value
    }

    fn loaded(&mut self, ty: Type) -> String {
        let place = self.address(0);
        let loaded = self.load(ty.padded(), &place);
        self.resize(&loaded, ty.padded(), ty)
    }

    /// A value or a constant.
    fn operand(&mut self, ty: Type, depth: u32) -> String {
        if self.below(9) < 4 { self.constant(ty, |this| this.number(ty)) } else { self.value(ty, depth) }
    }
}

/// The inputs of all rounds: zeros, ones, then noise mixed with numbers at the edges of each width.
fn inputs(random: &mut Random) -> Vec<u8> {
    let mut data = [[0; INPUT_BYTES], [0xff; INPUT_BYTES]].concat();
    while data.len() < ROUNDS * INPUT_BYTES {
        let size = random.pick(&[1, 2, 4, 8]);
        data.resize(data.len().next_multiple_of(size), 0);
        let mut bytes = random.bits().to_le_bytes()[..size].to_vec();
        if random.one_in(2) {
            let noisy_bytes = random.below(2);
            bytes[noisy_bytes..].fill(random.pick(&[0, 0xff]));
            bytes[size - 1] ^= random.pick(&[0, 0x80]);
        }
        data.extend(bytes);
    }
    data
}

/// A module whose `main` prints a checksum for each of its functions.
pub(super) fn module(seed: u64, functions: usize) -> String {
    module_with(seed, functions, |random, index| Generator::new(random).function(&format!("f{index}")))
}

/// The same, with functions that each have a shape that selectors look for in vector code.
pub(super) fn module_of_shapes(seed: u64) -> String {
    module_with(seed, shapes::count(), shapes::function)
}

fn module_with(seed: u64, functions: usize, function: impl Fn(Random, usize) -> String) -> String {
    let mut random = Random::new(seed);
    let mut text = include_str!("main.ll")
        .replace("MEMORY_BYTES", &(INPUT_BYTES + RESULTS * RESULT_BYTES).to_string())
        .replace("INPUT_BYTES", &INPUT_BYTES.to_string())
        .replace("ROUNDS", &ROUNDS.to_string())
        .replace("FUNCTIONS", &functions.to_string());
    let data = inputs(&mut random);
    let escaped: String = data.iter().map(|byte| format!("\\{byte:02X}")).collect();
    writeln!(text, "@data = constant [{} x i8] c\"{escaped}\"", data.len()).unwrap();
    let table: Vec<String> = (0..functions).map(|index| format!("ptr @f{index}")).collect();
    writeln!(text, "@table = constant [{functions} x ptr] [{}]", table.join(", ")).unwrap();
    for index in 0..functions {
        text += &function(Random::new(random.bits()), index);
    }
    text
}
