//! Random types and signatures.

use std::fmt::{self, Display};

use mir_testing::Random;

/// A type of LLVM's.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Int(usize),
    /// Its name and its bits.
    Float(&'static str, usize),
    Vector(usize, Box<Type>),
    Array(usize, Box<Type>),
    Structure(Vec<Type>),
}

const FLOAT: Type = Type::Float("float", 32);
const DOUBLE: Type = Type::Float("double", 64);
const HALF: Type = Type::Float("half", 16);
const QUAD: Type = Type::Float("fp128", 128);

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::Float(name, _) => write!(out, "{name}"),
            Self::Vector(lanes, lane) => write!(out, "<{lanes} x {lane}>"),
            Self::Array(count, element) => write!(out, "[{count} x {element}]"),
            Self::Structure(fields) => write!(out, "{{{}}}", joined(fields)),
        }
    }
}

pub(super) fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Type {
    /// The bits of a scalar or a vector.
    pub(super) fn bits(&self) -> usize {
        match self {
            Self::Int(bits) | Self::Float(_, bits) => *bits,
            Self::Vector(lanes, lane) => lanes * lane.bits(),
            _ => unreachable!("an aggregate has padding"),
        }
    }

    /// Each scalar and vector in it, with the indexes that `extractvalue` takes for it.
    pub(super) fn leaves(&self) -> Vec<(String, &Type)> {
        let members: Vec<&Type> = match self {
            Self::Array(count, element) => vec![element; *count],
            Self::Structure(fields) => fields.iter().collect(),
            _ => return vec![(String::new(), self)],
        };
        let mut leaves = Vec::new();
        for (index, member) in members.into_iter().enumerate() {
            leaves.extend(member.leaves().into_iter().map(|(path, leaf)| (format!(", {index}{path}"), leaf)));
        }
        leaves
    }
}

/// A parameter or a result.
#[derive(Clone, Debug)]
pub(super) struct Parameter {
    pub(super) ty: Type,
    pub(super) extension: &'static str,
    /// If it is passed `byval`, the alignment of the copy.
    pub(super) copy_align: Option<usize>,
}

impl From<Type> for Parameter {
    fn from(ty: Type) -> Self {
        Self { ty, extension: "", copy_align: None }
    }
}

impl Display for Parameter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.copy_align {
            Some(align) => write!(out, "ptr byval({}) align {align}", self.ty),
            None => write!(out, "{}{}", self.ty, self.extension),
        }
    }
}

/// An argument for `...`.
#[derive(Clone, Debug)]
pub(super) struct Unnamed {
    /// The number by which the driver knows its type in C.
    pub(super) kind: usize,
    pub(super) ty: Type,
}

/// One signature.
#[derive(Clone, Debug)]
pub(super) struct Case {
    pub(super) convention: &'static str,
    pub(super) result: Option<Parameter>,
    pub(super) parameters: Vec<Parameter>,
    pub(super) unnamed: Vec<Unnamed>,
    /// Whether the caller holds many values across the call, and the callee overwrites every register.
    pub(super) checks_registers: bool,
    /// If the callee passes its arguments on in a tail call, the convention of that.
    pub(super) tail_convention: Option<&'static str>,
    /// Whether the callee leaves by an exception, which the caller catches.
    pub(super) unwinds: bool,
    /// Whether the callee has a large frame, which it probes.
    pub(super) probes: bool,
}

impl Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let result = self.result.as_ref().map_or("void".into(), Parameter::to_string);
        let unnamed = joined(self.unnamed.iter().map(|unnamed| &unnamed.ty));
        write!(out, "{} {result} ({}; {unnamed})", self.convention, joined(&self.parameters))?;
        let Self { checks_registers, tail_convention, unwinds, probes, .. } = self;
        write!(out, " registers: {checks_registers}, tail: {tail_convention:?}, unwinds: {unwinds}, probes: {probes}")
    }
}

struct Generator<'a> {
    random: &'a mut Random,
    target: &'a str,
}

impl Generator<'_> {
    fn scalar(&mut self) -> Type {
        match self.random.below(10) {
            0..3 => Type::Int(self.random.pick(&[1, 8, 16, 32, 64, 64, 128])),
            3 => Type::Int(self.random.pick(&[4, 24, 40, 65, 96, 128, 192, 256])),
            4..8 => self.random.pick(&[FLOAT, DOUBLE]),
            _ => self.random.pick(&match self.target {
                "x86_64" => [HALF, QUAD, Type::Float("bfloat", 16), Type::Float("x86_fp80", 80)],
                "aarch64" => [HALF, QUAD, Type::Float("bfloat", 16), HALF],
                _ => [HALF, QUAD, Type::Float("ppc_fp128", 128), HALF],
            }),
        }
    }

    fn vector(&mut self) -> Type {
        let lane = match self.random.below(8) {
            0..4 => Type::Int(self.random.pick(&[8, 16, 32, 64])),
            4 => Type::Int(self.random.pick(&[1, 1, 4, 24, 128, 128])),
            _ => self.random.pick(&[FLOAT, FLOAT, DOUBLE, DOUBLE, HALF]),
        };
        let lanes = self.random.pick(&[1, 2, 2, 3, 4, 4, 5, 6, 8, 12, 16, 32]);
        Type::Vector(lanes.min(512 / lane.bits()), Box::new(lane))
    }

    fn any(&mut self, depth: usize) -> Type {
        match self.random.below(if depth == 0 { 7 } else { 10 }) {
            0..4 => self.scalar(),
            4..7 => self.vector(),
            7..9 => Type::Array(1 + self.random.below(4), Box::new(self.any(depth - 1))),
            _ => Type::Structure((0..1 + self.random.below(4)).map(|_| self.any(depth - 1)).collect()),
        }
    }

    /// A type that is small enough for a quick test.
    fn modest(&mut self) -> Type {
        loop {
            let ty = self.any(2);
            if ty.leaves().len() <= 8 && ty.leaves().iter().map(|(_, leaf)| leaf.bits()).sum::<usize>() <= 1024 {
                return ty;
            }
        }
    }

    fn value(&mut self) -> Parameter {
        let mut value = Parameter::from(self.modest());
        if matches!(value.ty, Type::Int(..64)) {
            value.extension = self.random.pick(&["", " zeroext", " signext"]);
        }
        value
    }

    fn parameter(&mut self) -> Parameter {
        if !self.random.one_in(12) {
            return self.value();
        }
        let ty = Type::Array(1 + self.random.below(5), Box::new(Type::Int(self.random.pick(&[8, 32, 64]))));
        let align = self.random.pick(&[8, 8, 16]);
        let ty = if align > 8 { Type::Structure(vec![ty]) } else { ty };
        Parameter { ty, extension: "", copy_align: Some(align) }
    }

    /// Parameters that use up some or all registers of each kind.
    fn fillers(&mut self) -> Vec<Parameter> {
        let mut fillers = Vec::new();
        for (ty, most) in [(Type::Int(64), 9), (DOUBLE, 14), (Type::Vector(4, Box::new(Type::Int(32))), 13)] {
            if self.random.one_in(3) {
                fillers.extend(vec![Parameter::from(ty); self.random.below(most + 1)]);
            }
        }
        if self.random.one_in(12) {
            fillers.extend(vec![Parameter::from(Type::Int(64)); 10 + self.random.below(15)]);
        }
        fillers
    }

    /// The numbers are those of `fetch` in the driver.
    fn unnamed(&mut self, convention: &str) -> Unnamed {
        let vector = |lanes, bits| Type::Vector(lanes, Box::new(Type::Int(bits)));
        let types = [Type::Int(32), Type::Int(64), DOUBLE, vector(4, 32), Type::Int(128), vector(1, 128)];
        let count = match (convention, self.target) {
            ("win64cc", _) => 3,
            (_, "ppc64le") => 6,
            _ => 5,
        };
        let kind = self.random.below(count);
        Unnamed { kind, ty: types[kind].clone() }
    }
}

impl Case {
    pub(super) fn generate(random: &mut Random, target: &str) -> Self {
        let others: &[&str] = match target {
            "ppc64le" => &["fastcc", "fastcc", "coldcc", "coldcc", "preserve_mostcc"],
            "aarch64" => &["fastcc", "preserve_mostcc", "preserve_allcc", "preserve_nonecc", "win64cc"],
            _ => &["fastcc", "coldcc", "preserve_mostcc", "preserve_allcc", "preserve_nonecc", "win64cc", "win64cc"],
        };
        let convention = if random.one_in(2) { "ccc" } else { random.pick(others) };
        let mut generator = Generator { random, target };
        let result = (!generator.random.one_in(6)).then(|| generator.value());
        let mut parameters = generator.fillers();
        for _ in 0..1 + generator.random.below(4) {
            parameters.push(generator.parameter());
        }
        // llc crashes on these.
        let lacks_copies = target == "aarch64" && convention == "preserve_nonecc";
        parameters.retain(|parameter| !lacks_copies || parameter.copy_align.is_none());
        let may_be_variadic = !parameters.is_empty()
            && !matches!((convention, target), ("fastcc" | "coldcc", _) | ("preserve_nonecc", "x86_64"));
        let unnamed_count =
            if may_be_variadic && generator.random.one_in(5) { 1 + generator.random.below(10) } else { 0 };
        let unnamed: Vec<_> = (0..unnamed_count).map(|_| generator.unnamed(convention)).collect();
        let checks_registers = random.one_in(if convention == "ccc" { 12 } else { 3 });
        let has_copy = parameters.iter().any(|parameter| parameter.copy_align.is_some());
        let tail_convention = (unnamed.is_empty() && !has_copy && random.one_in(4)).then(|| {
            let other = random.pick(others);
            random.pick(&["ccc", convention, other])
        });
        let checks_registers = checks_registers || tail_convention.is_some_and(|other| other != convention);
        let unwinds = checks_registers && random.one_in(5);
        Self {
            convention,
            result,
            parameters,
            unnamed,
            checks_registers,
            tail_convention,
            unwinds,
            probes: random.one_in(6),
        }
    }

    /// Whether it is of a kind that `docs/supported.md` lists as refused.
    pub(super) fn may_be_refused(&self, target: &str) -> bool {
        let is_mixed_array = |Parameter { ty, .. }: &Parameter| {
            let leaves = ty.leaves();
            matches!(ty, Type::Array(..)) && leaves.iter().any(|(_, leaf)| *leaf != leaves[0].1)
        };
        match target {
            "ppc64le" => self.parameters.iter().any(is_mixed_array),
            "aarch64" => self.convention == "win64cc" && !self.unnamed.is_empty(),
            _ => false,
        }
    }
}
