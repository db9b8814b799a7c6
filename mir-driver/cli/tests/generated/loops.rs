//! Generates C loops that try the vectoriser's output, strength reduction and the pipeliner.
//!
//! Integer arithmetic is unsigned and float arithmetic is bounded, so nothing is undefined and no NaN arises.

use mir_testing::Random;

/// One of a loop's three arrays.
#[derive(Clone)]
struct Array {
    name: char,
    element: &'static str,
    stride: &'static str,
    /// Whether the pointer itself is stepped, rather than indexed by the trip.
    is_stepped: bool,
}

struct Loop {
    random: Random,
    /// The type of all arithmetic.
    word: &'static str,
    arrays: [Array; 3],
    carried: Vec<String>,
    temporaries: Vec<String>,
    may_overlap: bool,
    /// Whether half of its statements are `if`s.
    is_branchy: bool,
}

/// The width in a name such as `u16`.
fn bits_of(ty: &str) -> u32 {
    ty[1..].parse().unwrap()
}

impl Loop {
    fn new(mut random: Random, is_branchy: bool) -> Self {
        const INTEGERS: [&str; 8] = ["u8", "s8", "u16", "s16", "u32", "u32", "s32", "u64"];
        let word = random.pick(&["u32", "u32", "u32", "u32", "u64", "u64", "f32", "f64"]);
        let is_float = word.starts_with('f');
        let usual_element = if is_float { word } else { random.pick(&INTEGERS) };
        let usual_stride = random.pick(&["1", "1", "1", "1", "-1", "-1", "2", "-2", "3", "4"]);
        let arrays = ['a', 'b', 'c'].map(|name| Array {
            name,
            element: if !is_float && random.one_in(4) { random.pick(&INTEGERS) } else { usual_element },
            stride: if random.one_in(7) { random.pick(&["0", "1", "-1", "2", "-3", "stride"]) } else { usual_stride },
            is_stepped: random.one_in(3),
        });
        let carried = (0..random.pick(&[0, 1, 1, 2, 3, 5])).map(|index| format!("r{index}")).collect();
        Self { may_overlap: !random.one_in(5), is_branchy, random, word, arrays, carried, temporaries: Vec::new() }
    }

    fn is_float(&self) -> bool {
        self.word.starts_with('f')
    }

    fn access(&mut self) -> String {
        let Array { name, stride, is_stepped, .. } = &self.arrays[self.random.pick(&[0, 0, 1, 1, 2])];
        let far = self.random.below(17) as i32 - 8;
        let offset = self.random.pick(&[0, 0, 0, 0, 1, -1, 2, far]);
        if *is_stepped { format!("{name}[{offset}]") } else { format!("{name}[trip * {stride} + {offset}]") }
    }

    fn leaf(&mut self) -> String {
        let mut names = [&self.carried[..], &self.temporaries].concat();
        let others: &[&str] =
            if self.is_float() { &["(i & 63)", "0.25", "-1.5"] } else { &["i", "key", "3", "255", "-7", "0x12345679"] };
        names.push(self.random.pick(others).into());
        let leaf = if self.random.one_in(2) { self.access() } else { self.random.pick(&names) };
        format!("({}){leaf}", self.word)
    }

    fn expression(&mut self, depth: usize) -> String {
        if depth == 0 || self.random.one_in(7) {
            return self.leaf();
        }
        let (a, b) = (self.expression(depth - 1), self.expression(depth / 2));
        let (word, count) = (self.word, 1 + self.random.below(31));
        match (self.is_float(), self.random.below(12)) {
            (_, 0) => format!("({a} < {b} ? {} : {})", self.leaf(), self.leaf()),
            (true, 1..4) => format!("({a} * ({word})0.5 + 1)"),
            (true, _) => format!("(({a} {} {b}) * ({word})0.5)", self.random.pick(&['+', '-'])),
            (false, 1) => format!("({a} ^ {b} >> {count})"),
            (false, 2) => self.random.pick(&[
                format!("({a} / {})", count + 2),
                format!("({word})(s16){a}"),
                format!("({a} << ({b} & 31))"),
                format!("({word})((unsigned __int128){a} * {b} >> 32)"),
                format!("({a} % ({b} | 1))"),
            ]),
            (false, _) => format!("({a} {} {b})", self.random.pick(&['+', '+', '-', '*', '*', '^', '&', '|'])),
        }
    }

    /// A test on the data. Most exits should be rare, so that the kernel is reached.
    fn condition(&mut self, is_rare: bool) -> String {
        let (a, b, word) = (self.expression(1), self.access(), self.word);
        match (is_rare, self.is_float(), self.random.below(4)) {
            (true, true, _) => format!("{b} > ({word})1.9 || {a} == 17"),
            (true, false, _) => format!("(({a} + {b}) & 14) == 0"),
            (false, _, 0) => format!("{a} < {b} && {} < {}", self.leaf(), self.access()),
            (false, _, 1) => format!("{a} < {b} || {} < {}", self.leaf(), self.access()),
            _ => format!("{a} < {b}"),
        }
    }

    /// An exit, or an `if` whose arms may hold further ones.
    fn branch(&mut self) -> String {
        match self.random.below(5) {
            0 | 1 => format!("if ({}) break;", self.condition(true)),
            2 => format!("if ({}) {{ {} }} else {{ {} }}", self.condition(false), self.plain(), self.plain()),
            _ => format!("if ({}) {{ {} {} }}", self.condition(false), self.plain(), self.statement()),
        }
    }

    fn statement(&mut self) -> String {
        if self.is_branchy && self.random.one_in(2) { self.branch() } else { self.plain() }
    }

    fn plain(&mut self) -> String {
        let depth = self.random.below(4);
        let value = self.expression(depth);
        match (self.random.below(20), self.carried.last()) {
            (0..5, _) => {
                let name = format!("t{}", self.temporaries.len());
                self.temporaries.push(name.clone());
                format!("{name} = {value};")
            }
            // A delay line, which becomes a chain of phis.
            (5..7, Some(last)) => {
                let shifts: String =
                    self.carried.windows(2).map(|pair| format!("{} = {}; ", pair[0], pair[1])).collect();
                format!("{shifts}{last} = {value};")
            }
            (7..9, Some(last)) => format!("{last} = {value};"),
            // A ring of phis.
            (9, Some(last)) => format!("{{ {} was = r0; r0 = {last}; {last} = was; }}", self.word),
            (10, _) => format!("if ({} < {}) break;", self.leaf(), self.leaf()),
            (11, _) => format!("if ({} < {}) {} = {value};", self.leaf(), self.leaf(), self.access()),
            _ => format!("{} = {value};", self.access()),
        }
    }

    /// The three clauses of the `for`. The counter starts or ends at an edge of its type, or wraps where that is defined.
    fn control(&mut self) -> String {
        let ty = self.random.pick(&["u8", "s8", "u16", "s16", "u32", "u32", "s32", "s32", "u64", "u64", "s64", "s64"]);
        let (bits, is_signed) = (bits_of(ty), ty.starts_with('s'));
        let steps: &[i64] = if bits < 32 { &[1, -1, 2] } else { &[1, 1, 1, -1, -1, 2, -2, 3, -3, 8, 4097, -65536] };
        let step = self.random.pick(steps);
        let least: i128 = if is_signed { -1 << (bits - 1) } else { 0 };
        let most = least + (1 << bits) - 1;
        let (behind, ahead) = if step > 0 { (least as u64, most as u64) } else { (most as u64, least as u64) };
        let trips = if self.random.one_in(4) { (1 + self.random.below(40)).to_string() } else { "trips".into() };
        let span = format!("{trips} * {step}L");
        let test = self.random.pick(&["!=", if step > 0 { "<" } else { ">" }]);
        let mut starts = vec![format!("{behind}UL"), format!("{ahead}UL - {span}")];
        if step > 0 || is_signed {
            starts.extend(["0".into(), "key & 3".into()]);
        }
        if test == "!=" && !is_signed {
            starts.push("key".into());
        }
        let start = self.random.pick(&starts);
        let stepped = self.arrays.iter().filter(|array| array.is_stepped);
        let pointer_steps: String = stepped.map(|array| format!(", {} += {}", array.name, array.stride)).collect();
        format!("{ty} i = {start}, end = (u64)i + {span}; i {test} end; i += {step}, trip++{pointer_steps}")
    }

    fn function(&mut self, name: &str) -> String {
        let control = self.control();
        let statements = self.random.pick(&[1, 1, 2, 2, 3, 4, 7]);
        let statements = if self.is_branchy { statements.min(2) } else { statements };
        let mut body: Vec<String> = (0..statements).map(|_| self.statement()).collect();
        if self.is_branchy {
            body.insert(0, self.branch());
        }
        let unrolling = self.random.pick(&["unroll(disable)", "unroll(disable)", "unroll_count(2)", "unroll_count(3)"]);
        let scalar = "vectorize(disable) interleave(disable)";
        let vectors = self.random.pick(&[scalar, scalar, "vectorize(enable)", "vectorize_width(4)"]);
        let qualifier = if self.may_overlap { "" } else { "restrict " };

        let mut text = format!("u64 {name}(");
        text.extend(self.arrays.iter().map(|array| format!("u8 *{qualifier}start_{}, ", array.name)));
        text += "s64 trips, s64 stride, u64 key) {\n  s64 trip = 0;\n  u64 hash = 0;\n";
        for Array { name, element, .. } in &self.arrays {
            text += &format!("  loose_{element} *{name} = (void *)start_{name};\n");
        }
        let variables = [&self.carried[..], &self.temporaries].concat();
        for (index, variable) in variables.iter().enumerate() {
            text += &format!("  {} {variable} = key >> {index} & 63;\n", self.word);
        }
        text += &format!(
            "#pragma clang loop {unrolling} {vectors}\n  for ({control}) {{\n    {}\n  }}\n",
            body.join("\n    ")
        );
        for variable in variables.iter().map(String::as_str).chain(["trip"]) {
            if !self.random.one_in(3) {
                text += &format!("  hash = hash * 1000003 + (s64)({variable} * 3);\n");
            }
        }
        text + "  return hash;\n}\n\n"
    }
}

/// A program whose `main` prints a checksum for each of its loops.
pub(super) fn program(seed: u64, functions: usize) -> String {
    let mut random = Random::new(seed);
    let (mut text, mut table) = (String::new(), String::new());
    for index in 0..functions {
        let mut generated = Loop::new(Random::new(random.bits()), index % 2 == 1);
        text += &generated.function(&format!("f{index}"));
        let is_bytewise = !generated.is_float() && random.one_in(3);
        let unit = if is_bytewise { 1 } else { bits_of(generated.arrays[0].element) / 8 };
        table += &format!("  {{f{index}, {unit}, {}}},\n", u8::from(generated.may_overlap));
    }
    include_str!("loops.c").replace("GENERATED", &format!("{text}struct loop loops[] = {{\n{table}}};"))
}
