//! Reads [a rule's shape](crate::simplify::rules), and builds the functions that it stands for.

use mir_core::{Builder, Condition, Constant, Function, InstFlags, Isa, Module, Opcode as O, Operand, Signature};
use mir_core::{Type, VReg};

use super::choices::{Choices, numbers};

const INPUTS: &str = "xyznmwcdfghqv";
const CONDITIONS: &str = "eq|ne|slt|sle|sgt|sge|ult|ule|ugt|uge";
const FLOAT_CONDITIONS: &str = "foeq|fune|fone|fueq|folt|fuge|fogt|fule|fole|fugt|foge|fult|ford|funo";

/// An operation or a leaf, which is any one of `names`.
pub(super) struct Shape {
    names: Vec<String>,
    inputs: Vec<Shape>,
}

impl Shape {
    pub(super) fn parse(text: &str) -> Self {
        let mut rest = text;
        let shape = Self::take(&mut rest);
        assert!(rest.is_empty(), "`{text}` is no shape");
        shape
    }

    fn take(rest: &mut &str) -> Self {
        let (head, tail) = rest.split_at(rest.find(['(', ',', ')']).unwrap_or(rest.len()));
        let spelled_out = head.trim().split('|').flat_map(|name| match name {
            "cmp" => CONDITIONS.split('|'),
            "fcmp" => FLOAT_CONDITIONS.split('|'),
            _ => name.split('|'),
        });
        let mut shape = Self { names: spelled_out.map(String::from).collect(), inputs: Vec::new() };
        *rest = tail;
        if tail.starts_with('(') {
            while !rest.starts_with(')') {
                *rest = &rest[1..];
                shape.inputs.push(Self::take(rest));
            }
            *rest = &rest[1..];
        }
        shape
    }

    fn choose(&self, choices: &mut Choices) -> Tree<'_> {
        let name = &self.names[choices.below(self.names.len())];
        Tree { name, inputs: self.inputs.iter().map(|input| input.choose(choices)).collect() }
    }

    /// One of its functions, where `x` has `width` bits. There is none if the choices do not give fitting types.
    pub(super) fn build(&self, module: &Module, width: u32, choices: &mut Choices) -> Option<Function> {
        let tree = self.choose(choices);
        let inputs: Vec<char> = INPUTS.chars().filter(|&letter| tree.mentions(letter)).collect();
        let params: Vec<Type> = inputs.iter().map(|&letter| type_of(letter, width)).collect();
        let ty = tree.ty(width).unwrap_or(Type::int(width));
        let builder = Builder::new(module.symbols().keys().next()?, Signature::new(&params, &[ty]));
        let mut maker = Maker { builder, width, inputs, constants: Vec::new(), choices };
        let result = maker.value(&tree, ty);
        maker.builder.ret(&[result]);
        maker.builder.finish(module).ok()
    }
}

/// The type of the input, or of the conversion, with that letter.
fn type_of(letter: char, width: u32) -> Type {
    match letter {
        'x' | 'y' | 'z' => Type::int(width),
        'n' | 'm' => Type::int(width.div_ceil(2)),
        'w' => Type::int(if width < 8 { width + 2 } else { 2 * width }),
        'c' | 'd' => Type::I1,
        'f' | 'g' => Type::F32,
        'h' => Type::F64,
        'i' => Type::I32,
        'q' => Type::I128,
        'v' => Type::int(width).vector(2),
        _ => panic!("`{letter}` names no type"),
    }
}

/// A shape in which each name is chosen.
struct Tree<'a> {
    name: &'a str,
    inputs: Vec<Tree<'a>>,
}

impl Tree<'_> {
    fn letter(&self) -> Option<char> {
        self.name.parse().ok().filter(char::is_ascii_lowercase)
    }

    fn mentions(&self, letter: char) -> bool {
        self.letter() == Some(letter) || self.inputs.iter().any(|input| input.mentions(letter))
    }

    /// The letter of the type that it converts to, if it is a conversion.
    fn target(&self) -> Option<char> {
        match self.name {
            "trunc" => Some('n'),
            "zext" | "sext" | "bitcast" | "fptosi" | "fptoui" => Some('x'),
            name => name.split_once('.')?.1.parse().ok(),
        }
    }

    /// Its type, unless only constants decide that.
    fn ty(&self, width: u32) -> Option<Type> {
        match (self.name, self.letter().or(self.target())) {
            (_, Some(letter)) => Some(type_of(letter, width)),
            ("slot", _) => Some(Type::I64),
            (name, _) if Condition::from_name(name).is_some() => {
                Some(self.input_type(width).map_or(Type::I1, |ty| ty.with_element(Type::I1)))
            }
            _ => self.input_type(width),
        }
    }

    /// The type of its inputs, but for a condition.
    fn input_type(&self, width: u32) -> Option<Type> {
        self.inputs.iter().skip(self.has_condition().into()).find_map(|input| input.ty(width))
    }

    fn has_condition(&self) -> bool {
        matches!(self.name, "select" | "phi")
    }
}

struct Maker<'a> {
    builder: Builder,
    width: u32,
    /// The letter of each parameter.
    inputs: Vec<char>,
    /// The number that each capital letter has got.
    constants: Vec<(String, i64)>,
    choices: &'a mut Choices,
}

impl Maker<'_> {
    /// Builds `tree`, as a value of type `wanted` unless it has a type of its own.
    fn value(&mut self, tree: &Tree<'_>, wanted: Type) -> VReg {
        let ty = tree.ty(self.width).unwrap_or(wanted);
        if tree.inputs.is_empty() {
            return self.leaf(tree, ty);
        }
        let condition = Condition::from_name(tree.name);
        let changes_type = condition.is_some() || tree.target().is_some();
        let input_type = tree.input_type(self.width).unwrap_or(if changes_type { Type::int(self.width) } else { ty });
        let mut inputs = Vec::new();
        for input in &tree.inputs {
            let is_condition = inputs.is_empty() && tree.has_condition();
            inputs.push(self.value(input, if is_condition { Type::I1 } else { input_type }));
        }

        let opcode = match (tree.name, condition) {
            ("phi", _) => return self.phi(&inputs),
            (_, Some(condition)) if condition.is_float() => O::G_FCMP,
            (_, Some(_)) => O::G_ICMP,
            ("ptradd", _) => O::G_ADD,
            ("not", _) => {
                inputs.push(self.builder.int(ty, -1));
                O::G_XOR
            }
            ("neg", _) => {
                inputs.insert(0, self.builder.int(ty, 0));
                O::G_SUB
            }
            (name, _) => {
                let name = format!("G_{}", name.split_once('.').map_or(name, |(name, _)| name).to_uppercase());
                Isa::generic().opcode_named(&name).unwrap_or_else(|| panic!("there is no {name}"))
            }
        };
        let operands: Vec<Operand> =
            condition.map(Operand::from).into_iter().chain(inputs.into_iter().map(Operand::from)).collect();
        let inst = self.builder.instruction(opcode, &[ty], &operands);
        let mut flags = if tree.name == "ptradd" { InstFlags::FROM_POINTER } else { InstFlags::empty() };
        promises(opcode).iter().for_each(|promise| flags.set(promise, self.choices.below(2) == 1));
        self.builder.function().set_flags(inst, flags);
        self.builder.function().value(inst, 0)
    }

    fn leaf(&mut self, tree: &Tree<'_>, ty: Type) -> VReg {
        if let Some(place) = self.inputs.iter().position(|&letter| Some(letter) == tree.letter()) {
            return self.builder.param(place);
        }
        let number = match tree.name {
            "undef" => return self.builder.function().new_constant(ty, Constant::Undef),
            "slot" => return self.builder.stack_slot(4, 4),
            name @ ("A" | "B" | "C") => match self.constants.iter().find(|(earlier, _)| earlier == name) {
                Some(&(_, number)) => number,
                None => {
                    let numbers = numbers(ty.element());
                    let number = numbers[self.choices.below(numbers.len())];
                    self.constants.push((name.into(), number));
                    number
                }
            },
            digits => digits.parse().unwrap_or_else(|_| panic!("`{digits}` is no leaf")),
        };
        self.builder.int(ty, number)
    }

    /// The second or the third of `inputs`, by a branch on the first.
    fn phi(&mut self, inputs: &[VReg]) -> VReg {
        let b = &mut self.builder;
        let (variable, [arm, join]) = (b.variable(inputs[2]), [b.block(), b.block()]);
        b.branch(inputs[0], arm, join);
        b.switch_to(arm);
        b.set(variable, inputs[1]);
        b.jump(join);
        b.switch_to(join);
        b.get(variable)
    }
}

fn promises(opcode: O) -> InstFlags {
    match opcode {
        O::G_ADD | O::G_SUB | O::G_MUL | O::G_SHL | O::G_TRUNC => {
            InstFlags::NO_SIGNED_WRAP | InstFlags::NO_UNSIGNED_WRAP
        }
        O::G_SDIV | O::G_UDIV | O::G_LSHR | O::G_ASHR => InstFlags::EXACT,
        O::G_OR => InstFlags::DISJOINT,
        O::G_ZEXT | O::G_UITOFP => InstFlags::NON_NEGATIVE,
        O::G_CTLZ | O::G_CTTZ => InstFlags::ZERO_IS_POISON,
        _ => InstFlags::empty(),
    }
}
