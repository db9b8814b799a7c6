//! Fills in the shapes of `shapes.txt` with random types, signs, constants and masks.

use std::fmt::Write;

use mir_testing::Random;

/// How often each shape is filled in.
const VARIANTS: usize = 3;

fn shapes() -> impl Iterator<Item = &'static str> {
    include_str!("shapes.txt").lines().filter(|line| !line.starts_with('#'))
}

pub(super) fn count() -> usize {
    VARIANTS * shapes().count()
}

fn mask(lanes: impl Iterator<Item = usize>) -> String {
    let lanes: Vec<String> = lanes.map(|lane| format!("i32 {lane}")).collect();
    format!("<{} x i32> <{}>", lanes.len(), lanes.join(", "))
}

/// A shuffle of two vectors: one that processors have an instruction for, perhaps with a lane changed, or any.
fn random_mask(random: &mut Random, count: usize) -> String {
    let (kind, start, turn) = (random.below(7), random.below(count), random.pick(&[0, count]));
    let odd = start % 2;
    let mut source = |lane: usize| match kind {
        0 => lane + start,
        1 => lane / 2 + lane % 2 * count + odd * count / 2,
        2 => 2 * lane + odd,
        3 => (lane & !1) + lane % 2 * count + odd,
        4 => lane ^ (start + 1).next_power_of_two().saturating_sub(1),
        5 => lane,
        _ => random.below(2 * count),
    };
    let mut lanes: Vec<usize> = (0..count).map(|lane| (source(lane) + turn) % (2 * count)).collect();
    if random.one_in(2) {
        lanes[random.below(count)] = random.below(2 * count);
    }
    mask(lanes.into_iter())
}

/// What each word of a shape stands for.
fn words(random: &mut Random) -> Vec<(&'static str, String)> {
    let bits: usize = random.pick(&[8, 16, 32]);
    let lanes = random.pick(&[64, 128, 128, 256]) / bits;
    let (float, stride) = (random.pick(&["float", "double"]), 2 + random.below(3));
    let vector = |lanes: usize, bits: usize| format!("<{lanes} x i{bits}>");
    let [extension, shift, sign] = random.pick(&[["sext", "ashr", "s"], ["zext", "lshr", "u"]]);
    let count = if random.one_in(3) { bits } else { 1 + random.below(bits) };
    let (limit, lane) = (1i64 << (bits - 1), random.below(lanes));
    let long_bits = (4 * bits).min(64);
    let byte = (random.below(256) as i64) << (8 * random.below(bits / 4 - 1));
    let field = |first: usize| mask((0..lanes).map(|lane| first + lane * stride));
    let mut texts = vec![("EXT", extension), ("SHR", shift), ("S", sign), ("FL", float)];
    for (word, choices) in [
        ("OTHER", "sext zext"),
        ("PLUS", "add sub"),
        ("LOGIC", "and or xor"),
        ("UNARY", "ctpop bswap bitreverse"),
        ("CONDITION", "eq ne sgt sge slt sle ugt ult"),
        ("FLOAT_CONDITION", "oeq one ogt oge olt ole une ugt ule"),
        ("REDUCTION", "add smax smin umax umin"),
        ("FLOAT_REDUCTION", "fmax fmin fmaximum fminimum"),
        ("SMALL", "-1 0 0 1"),
    ] {
        texts.push((word, random.pick(&choices.split(' ').collect::<Vec<_>>())));
    }
    let numbers = [
        ("BITS", bits as i64),
        ("SIGN", bits as i64 - 1),
        ("TOP", 2 * bits as i64 - 1),
        ("LANES", lanes as i64),
        ("LANE", lane as i64),
        ("ALIGN", bits as i64 / 8),
        ("COUNT", count as i64),
        ("BYTE_COUNT", 8 * random.below(bits / 4) as i64),
        ("HALF", 1 << (count - 1)),
        ("QUARTER", limit / 2),
        ("SMIN", -limit),
        ("SMAX", limit - 1),
        ("UMAX", 2 * limit - 1),
        (
            "NUMBER",
            random.pick(&[-limit - 1, -limit, -3, 77, limit - 1, limit, 2 * limit - 1, 2 * limit, 2 * limit + 1]),
        ),
        ("PATTERN", random.pick(&[byte, !byte, 0x1234, 0x0101])),
    ];
    let mut words = vec![
        ("N", vector(lanes, bits)),
        ("W", vector(lanes, 2 * bits)),
        ("L", vector(lanes, long_bits)),
        ("M", vector(lanes, 1)),
        ("F", format!("<{lanes} x {float}>")),
        ("NL", format!("i{bits}")),
        ("WL", format!("i{}", 2 * bits)),
        ("LL", format!("i{long_bits}")),
        ("PAIR", vector(2 * lanes, bits)),
        ("RECORDS", vector(stride * lanes, bits)),
        ("FIRST_FIELD", field(0)),
        ("SECOND_FIELD", field(1)),
        ("LAST_FIELD", field(stride - 1)),
        ("BOTH", mask(0..2 * lanes)),
        ("INTERLEAVED", mask((0..stride * lanes).map(|place| place / stride + place % stride * lanes))),
        ("FIRST", mask((0..lanes).map(|_| 0))),
        ("DUP", mask((0..lanes).map(|_| lane))),
        ("MASK", random_mask(random, lanes)),
        ("SECOND_MASK", random_mask(random, lanes)),
    ];
    words.extend(texts.into_iter().map(|(word, text)| (word, text.into())));
    words.extend(numbers.map(|(word, number)| (word, number.to_string())));
    // No word is then taken for the start of a longer one.
    words.sort_by_key(|(word, _)| std::cmp::Reverse(word.len()));
    words
}

/// The function `index`. Every other one is a loop, where selectors make other choices.
pub(super) fn function(mut random: Random, index: usize) -> String {
    let (result, statements) = shapes().nth(index / VARIANTS).unwrap().split_once(": ").unwrap();
    let mut text = format!("define void @f{index}(ptr %start, ptr %out) {{\nentry:\nbr label %body\nbody:\n");
    text += "%i.0 = phi i64 [0, %entry], [%i.1, %body]\n%in = getelementptr i64, ptr %start, i64 %i.0\n";
    for (place, (name, ty)) in [("a", "$N"), ("b", "$N"), ("c", "$N"), ("x", "$W"), ("y", "$W")].into_iter().enumerate()
    {
        writeln!(text, "%{name}.at = getelementptr i8, ptr %in, i64 {}", 64 * place).unwrap();
        writeln!(text, "%{name} = load {ty}, ptr %{name}.at, align 1").unwrap();
    }
    // Products of these are exact, so it does not matter which are fused.
    for (name, source) in [("f", "a"), ("g", "b"), ("h", "c")] {
        writeln!(
            text,
            "%{name}.0 = ashr $N %{source}, splat ($NL $SIGN)\n%{name}.1 = and $N %{source}, splat ($NL 31)"
        )
        .unwrap();
        writeln!(text, "%{name}.2 = xor $N %{name}.0, %{name}.1\n%{name} = sitofp $N %{name}.2 to $F").unwrap();
    }
    writeln!(text, "{}", statements.replace("; ", "\n")).unwrap();
    writeln!(text, "%to = getelementptr [32 x i64], ptr %out, i64 %i.0\nstore {result} %r, ptr %to, align 8").unwrap();
    let repeats = if random.one_in(2) { "%again" } else { "false" };
    writeln!(text, "%i.1 = add i64 %i.0, 1\n%again = icmp ne i64 %i.1, 3\nbr i1 {repeats}, label %body, label %done")
        .unwrap();
    text += "done:\nret void\n}\n";
    words(&mut random).into_iter().fold(text, |text, (word, meaning)| text.replace(&format!("${word}"), &meaning))
}
