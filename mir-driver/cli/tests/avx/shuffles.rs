//! Random shuffles of every lane width, against what their masks say.

use std::fmt::Write;
use std::fs;

use mir_testing::{Random, seeds};

use super::{X86_64, can_run, clangs_object, output_of, source};

/// SSE2, SSSE3, SSE4.1, AVX and AVX2.
const PROCESSORS: [&str; 5] = ["x86-64", "core2", "penryn", "sandybridge", "haswell"];
const SHUFFLES: usize = 400;
/// The bytes that each input and the result have in `shuffles.c`.
const BUFFER_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Input {
    First,
    Second,
    Zero,
    Poison,
}

#[derive(Debug)]
struct Shuffle {
    element: &'static str,
    lane_bytes: usize,
    input_lanes: usize,
    inputs: [Input; 2],
    /// Whether the inputs are loads that no instruction may take in.
    is_volatile: bool,
    mask: Vec<Option<usize>>,
}

/// A mask of `count` lanes from two inputs of `lanes`. Most have one of the regularities that the planner looks for.
fn mask(random: &mut Random, count: usize, lanes: usize, lanes_in_128_bits: usize) -> Vec<usize> {
    let (start, unit) = (random.below(2 * lanes), (1 << random.below(4)).min(lanes));
    let kind = random.below(11);
    if kind == 0 && count.is_multiple_of(2) && lanes.is_multiple_of(2) {
        // Pairs of lanes move together.
        let wider = mask(random, count / 2, lanes / 2, lanes_in_128_bits.div_ceil(2));
        return wider.into_iter().flat_map(|lane| [2 * lane, 2 * lane + 1]).collect();
    }
    let group = lanes_in_128_bits.min(lanes);
    if kind <= 2 && count > group {
        // Each 128 bits do the same.
        let each = mask(random, group, group, group);
        let place = |at: usize| each[at % group] / group * lanes + at / group * group + each[at % group] % group;
        return (0..count).map(|at| place(at) % (2 * lanes)).collect();
    }
    let lane = |at: usize| match kind {
        3 => start + at,
        4 => start % unit + at * unit,
        5 => start / unit * unit + at / unit % 2 * lanes + at / (2 * unit) * unit + at % unit,
        6 => at + lanes * random.below(2),
        7 => start + at / unit % (1 + start % 3),
        8 => at ^ start,
        9 => at / unit * unit + random.below(unit) + lanes * random.below(2),
        _ => random.below(2 * lanes),
    };
    (0..count).map(lane).map(|lane| lane % (2 * lanes)).collect()
}

impl Shuffle {
    fn generate(random: &mut Random) -> Self {
        use Input::*;
        let (element, lane_bytes) = random.pick(&[
            ("i8", 1),
            ("i8", 1),
            ("i16", 2),
            ("i16", 2),
            ("i32", 4),
            ("float", 4),
            ("i64", 8),
            ("double", 8),
        ]);
        let input_lanes = random.pick(&[8, 16, 16, 16, 32, 32, 32, 64]) / lane_bytes;
        let count = if random.one_in(5) { 1 + random.below(BUFFER_BYTES / lane_bytes) } else { input_lanes };
        let mut mask: Vec<_> = mask(random, count, input_lanes, 16 / lane_bytes).into_iter().map(Some).collect();
        if random.one_in(5) {
            mask[random.below(count)] = Some(random.below(2 * input_lanes));
        }
        let open_in_eight = random.pick(&[0, 0, 0, 1, 4, 7]);
        mask.iter_mut().filter(|_| random.below(8) < open_in_eight).for_each(|lane| *lane = None);
        let mut inputs = [First, random.pick(&[Second, Second, Second, First, Zero, Poison])];
        inputs.rotate_left(usize::from(random.one_in(4)));
        Self { element, lane_bytes, input_lanes, inputs, is_volatile: random.one_in(2), mask }
    }

    fn function(&self, name: &str) -> String {
        let (ty, count) = (format!("<{} x {}>", self.input_lanes, self.element), self.mask.len());
        let [a, b] = self.inputs.map(|input| match input {
            Input::First => "%a",
            Input::Second => "%b",
            Input::Zero => "zeroinitializer",
            Input::Poison => "poison",
        });
        let lane = |lane: &Option<usize>| lane.map_or("i32 poison".into(), |lane| format!("i32 {lane}"));
        let mask = self.mask.iter().map(lane).collect::<Vec<_>>().join(", ");
        let load = if self.is_volatile { "load volatile" } else { "load" };
        format!(
            "define internal void @{name}(ptr %to, ptr %first, ptr %second) {{
              %a = {load} {ty}, ptr %first, align 16
              %b = {load} {ty}, ptr %second, align 16
              %r = shufflevector {ty} {a}, {ty} {b}, <{count} x i32> <{mask}>
              store <{count} x {}> %r, ptr %to, align 16
              ret void\n}}\n",
            self.element
        )
    }

    /// The byte of the result at `place`, unless it is open. The inputs are those of `shuffles.c`.
    fn expected(&self, place: usize) -> Option<u8> {
        let lane = (*self.mask.get(place / self.lane_bytes)?)?;
        let byte = lane % self.input_lanes * self.lane_bytes + place % self.lane_bytes;
        let value = |byte: usize| ((byte + 1) * 151) as u8;
        match self.inputs[lane / self.input_lanes] {
            Input::First => Some(value(byte)),
            Input::Second => Some(value(BUFFER_BYTES + byte)),
            Input::Zero => Some(0),
            Input::Poison => None,
        }
    }
}

#[test]
fn each_lane_comes_from_where_the_mask_says() {
    if !can_run() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (folder, module) = (folder.path(), folder.path().join("shuffles.ll"));
    let driver = clangs_object(&source("shuffles.c"), &[], folder);
    for seed in seeds(1) {
        let mut random = Random::new(seed);
        for processor in PROCESSORS {
            let shuffles: Vec<_> = (0..SHUFFLES).map(|_| Shuffle::generate(&mut random)).collect();
            let (mut text, mut table) = (String::new(), String::new());
            for (number, shuffle) in shuffles.iter().enumerate() {
                text += &shuffle.function(&format!("f{number}"));
                write!(table, "ptr @f{number}, ").unwrap();
            }
            writeln!(text, "@shuffles = constant [{} x ptr] [{table}ptr null]", SHUFFLES + 1).unwrap();
            fs::write(&module, text).unwrap();

            let output = output_of(&module, &["-mtriple", X86_64.triple, "-mcpu", processor], &[&driver], folder);
            assert_eq!(output.lines().count(), SHUFFLES);
            for (shuffle, line) in shuffles.iter().zip(output.lines()) {
                let mut bytes = line.split_whitespace().map(|byte| byte.parse::<u8>().unwrap()).enumerate();
                let is_right = bytes.all(|(place, byte)| shuffle.expected(place).is_none_or(|right| right == byte));
                assert!(is_right, "seed {seed} on {processor}: {shuffle:?} gave {line}");
            }
        }
    }
}
