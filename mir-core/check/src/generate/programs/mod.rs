//! Seeded generic programs, shaped like a front end's output, so that the passes of the mid-level optimiser fire.
//!
//! Their loops end and their accesses stay in bounds. No result depends on where an object lies. Flags are set at
//! random and a few variables start undefined, so some runs do have undefined behaviour.

mod calls;
mod control;
mod expressions;
mod loops;
mod memory;

use mir_core::{
    Block, Builder, CallFlags, Constant, Data, Function, Inst, Module, ParamFlags, Program, Signature, Symbol,
    SymbolKind, Type, VReg, Variable,
};

use super::Random;
use crate::{Argument, Value};

const FUNCTIONS: usize = 4;
/// The size of the variables, and of what a pointer parameter points to. Each object is aligned to 16.
const OBJECT_BYTES: u32 = 32;
const ALIGNMENT: u32 = 16;
/// The parameters start with this many pointers.
const POINTERS: usize = 2;
const INTEGERS: [Type; 8] = [Type::I8, Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64, Type::I64];
const OTHER_TYPES: [Type; 7] = [Type::I1, Type::I1, Type::I128, Type::F32, Type::F64, Type::I32.vector(2), Type::V4I32];

/// The symbols beside the generated functions.
#[derive(Clone, Copy)]
struct Symbols {
    variable: Symbol,
    constant: Symbol,
    outside: Symbol,
    personality: Symbol,
    resume: Symbol,
}

/// A variable of the source program.
#[derive(Clone, Copy)]
struct Local {
    ty: Type,
    home: Home,
}

#[derive(Clone, Copy)]
enum Home {
    Ssa(Variable),
    /// The slot at that address.
    Slot(VReg),
}

/// What is done with the address of an object. Each allows all that the one before does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Exposure {
    /// It is accessed at known offsets, so a slot can be promoted.
    Fixed,
    Indexed,
    Passed,
}

#[derive(Clone, Copy)]
struct Object {
    /// Where its address is kept.
    pointer: Pointer,
    size: u32,
    align: u32,
    exposure: Exposure,
    is_constant: bool,
}

#[derive(Clone, Copy)]
enum Pointer {
    Value(VReg),
    In(Local),
}

/// The ways out of the innermost loop's body.
#[derive(Clone, Copy)]
struct Exits {
    latch: Block,
    done: Block,
}

/// The generator of one function.
struct Generator<'a> {
    random: &'a mut Random,
    builder: Builder,
    symbols: Symbols,
    callees: &'a [Function],
    /// The types that most values have. With only a few, expressions meet each other.
    types: [Type; 3],
    locals: Vec<Local>,
    objects: Vec<Object>,
    /// The values and the comparisons that dominate the current place.
    values: Vec<VReg>,
    comparisons: Vec<Inst>,
    /// The counters of the loops around it that run from 0 to 7 at most.
    counters: Vec<Local>,
    exits: Option<Exits>,
    statements_left: usize,
}

/// A program of four functions, each of which may call those before it.
pub fn generic_program(seed: u64) -> Program {
    let random = &mut Random(seed);
    let mut module = Module::default();
    let mut variable = Data::constant(&random_bytes(random));
    variable.is_constant = false;
    let symbols = Symbols {
        variable: module.define_data("variable", variable, ALIGNMENT.into()),
        constant: module.define_data("constant", Data::constant(&random_bytes(random)), ALIGNMENT.into()),
        outside: module.declare("outside", SymbolKind::Function),
        personality: module.declare("personality", SymbolKind::Function),
        resume: module.declare("_Unwind_Resume", SymbolKind::Function),
    };
    let mut functions = Vec::new();
    for number in 0..FUNCTIONS {
        let symbol = module.define_function(&format!("f{number}"));
        let builder = Generator::new(random, symbol, symbols, &functions).body();
        functions.push(builder.finish(&module).expect("a generated function is valid"));
    }
    Program { module, functions }
}

/// Arguments for a function of [`generic_program`].
pub fn generic_arguments(function: &Function, seed: u64) -> Vec<Argument> {
    let random = &mut Random(seed);
    let argument = |(place, param): (usize, &mir_core::Param)| match param.ty {
        _ if place < POINTERS => Argument::Buffer(random_bytes(random)),
        ty => Argument::Value(Value::new(ty, random_number(random, ty) as u128)),
    };
    function.signature.params.iter().enumerate().map(argument).collect()
}

/// Most are zero, so that most words are small.
fn random_bytes(random: &mut Random) -> Vec<u8> {
    let byte = |place: u32| match random.below(8) {
        0 => random.bits() as u8,
        _ if place.is_multiple_of(4) => random.below(8) as u8,
        _ => 0,
    };
    (0..OBJECT_BYTES).map(byte).collect()
}

/// The bits of a lane: mostly a small number, and else one that is special for some rule.
fn random_number(random: &mut Random, ty: Type) -> i64 {
    if ty.has_floats() {
        let number: f32 = random.pick(&[0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, 0.1, 1e30]);
        return if ty == Type::F32 { number.to_bits().into() } else { f64::from(number).to_bits() as i64 };
    }
    let width = ty.element_bits().min(64) as usize;
    let power = 1i64 << random.below(width);
    let least = i64::MIN >> (64 - width);
    match random.below(16) {
        0 => power,
        1 => power.wrapping_sub(1),
        2 => power.wrapping_neg(),
        3 => random.pick(&[least, !least, -1, 0xff]),
        4 => -(random.below(4) as i64),
        5 => random.bits() as i64,
        6..=9 => random.below(2) as i64,
        _ => random.below(8) as i64,
    }
}

impl<'a> Generator<'a> {
    fn new(random: &'a mut Random, symbol: Symbol, symbols: Symbols, callees: &'a [Function]) -> Self {
        let third = if random.one_in(2) { random.pick(&OTHER_TYPES) } else { random.pick(&INTEGERS) };
        let types = [random.pick(&INTEGERS), random.pick(&INTEGERS), third];
        let mut signature = Signature::new(&[Type::I64, Type::I64, types[0], types[1]], &[random.pick(&types)]);
        let first = &mut signature.params[0];
        match random.below(6) {
            0 => first.flags = ParamFlags::NO_ALIAS,
            1 => (first.flags, first.size, first.align) = (ParamFlags::BY_VALUE, OBJECT_BYTES, ALIGNMENT),
            _ => {}
        }
        let usual = CallFlags::empty();
        signature.flags = random.pick(&[usual, usual, usual, CallFlags::NO_INLINE, CallFlags::ALWAYS_INLINE]);

        let statements_left = random.pick(&[1, 2, 3, 4, 6, 9]);
        let (locals, objects, values, comparisons, counters) = Default::default();
        let builder = Builder::new(symbol, signature);
        Self {
            random,
            builder,
            symbols,
            callees,
            types,
            locals,
            objects,
            values,
            comparisons,
            counters,
            exits: None,
            statements_left,
        }
    }

    fn body(mut self) -> Builder {
        self.values.extend([POINTERS, POINTERS + 1].map(|place| self.builder.param(place)));
        self.add_objects();
        for ty in self.types {
            let initial = match self.random.below(24) {
                0 => self.builder.function().new_constant(ty, Constant::Undef),
                _ => self.expression(ty, 0),
            };
            let local = self.new_local(initial);
            self.locals.push(local);
        }
        while self.statements_left > 0 {
            self.statement();
        }
        // Without a reader, all that a variable is assigned would be dead.
        for local in self.locals.clone() {
            if self.random.one_in(2) {
                let value = self.get(local);
                self.store(value);
            }
        }
        self.leave();
        self.builder
    }

    fn ty(&mut self, value: VReg) -> Type {
        self.builder.function().ty(value)
    }

    fn new_local(&mut self, initial: VReg) -> Local {
        let ty = self.ty(initial);
        if self.random.one_in(2) {
            return Local { ty, home: Home::Ssa(self.builder.variable(initial)) };
        }
        let address = self.builder.stack_slot(ty.bytes().into(), ty.bytes());
        self.builder.store(initial, address);
        Local { ty, home: Home::Slot(address) }
    }

    fn get(&mut self, local: Local) -> VReg {
        match local.home {
            Home::Ssa(variable) => self.builder.get(variable),
            Home::Slot(address) => self.builder.load(local.ty, address),
        }
    }

    fn set(&mut self, local: Local, value: VReg) {
        match local.home {
            Home::Ssa(variable) => self.builder.set(variable, value),
            Home::Slot(address) => self.builder.store(value, address),
        }
    }

    /// Generates code that does not dominate what follows it.
    fn scoped<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let (values, comparisons) = (self.values.len(), self.comparisons.len());
        let result = generate(self);
        self.values.truncate(values);
        self.comparisons.truncate(comparisons);
        result
    }
}
