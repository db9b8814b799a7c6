//! Random functions compute the same before and after they are legalised for random targets.

use std::sync::Arc;

use mir_core::OpcodeGroup::*;
use mir_core::{ErrorKind, Function, Isa, Module, Opcode as O, Pass, Properties, Session, Type, text};
use mir_lower::legalise::{Action, Emitter, Legalise, Legality, Lowered, Operation};
use mir_testing::{Random, seeds};

use super::generator::{Generator, INPUT_BYTES, edgy_bytes};
use super::interpreter::Machine;

/// A target whose every answer is drawn from its seed.
pub(crate) struct AnyTarget(pub(crate) u64);

impl AnyTarget {
    fn draw(&self, question: u64, bound: usize) -> usize {
        Random::new(self.0.wrapping_mul(0x2545_f491_4f6c_dd1d) ^ question).below(bound)
    }
}

impl Legality for AnyTarget {
    fn word(&self) -> Type {
        if self.draw(1, 4) == 0 { Type::I32 } else { Type::I64 }
    }

    fn holds(&self, ty: Type) -> bool {
        let has_element = !ty.has_floats() || matches!(ty.element(), Type::F32 | Type::F64) && self.draw(2, 5) != 0;
        has_element && (!ty.is_vector() || self.draw(3, 4) != 0)
    }

    fn action(&self, opcode: O, ty: Type, from: Type) -> Action {
        let question = [opcode.index() as u32, ty.lanes(), ty.bits(), from.bits(), ty.has_floats().into()];
        let question = question.into_iter().fold(0, |all, part| all * 1000 + u64::from(part));
        let is_narrow = ty == from && matches!(ty, Type::I8 | Type::I16);
        let has_narrow_logic = self.draw(7, 2) == 0;
        match (Action::minimal(opcode, ty, from), self.draw(question, 2 + self.draw(4, 3) * 2)) {
            (Action::Legal, _)
                if is_narrow
                    && !has_narrow_logic
                    && !matches!(opcode.group(), Resize | Bitcast | Access)
                    && opcode != O::G_FREEZE =>
            {
                Action::Promote
            }
            (Action::Expand, 1) if is_narrow => Action::Promote,
            (Action::Expand | Action::Scalarise, 0) => Action::Legal,
            (Action::Scalarise, 1) if ty.bits() == 256 && ty.bits() == from.bits() => Action::Split,
            (Action::Scalarise, 1 | 2) => Action::Expand,
            (least, _) => least,
        }
    }

    fn widest_vector(&self) -> u32 {
        if self.draw(8, 3) == 0 { 256 } else { 128 }
    }

    fn largest_access(&self) -> Type {
        if self.holds(Type::V16I8) { Type::V16I8 } else { self.word() }
    }

    fn allows_misaligned(&self) -> bool {
        self.draw(5, 4) != 0
    }

    fn min_jump_table_cases(&self) -> Option<u32> {
        (self.draw(6, 4) != 0).then_some(4)
    }
}

pub(crate) fn legalise(
    function: &mut Function,
    module: &Module,
    target: Arc<dyn Legality>,
) -> Result<(), mir_core::Error> {
    function.verify(module)?;
    Legalise::new(target).run(function, &mut Session::default().context(module))?;
    function.properties |= Properties::LEGAL;
    function.verify(module)
}

/// Checks that a selector for `target` would meet nothing that it was promised not to.
pub(crate) fn assert_legal(function: &Function, target: &AnyTarget, context: &dyn Fn() -> String) {
    let is_held = |ty: Type| match ty.is_int() {
        true => ty == Type::I1 || ty.bits().is_power_of_two() && (8..=target.word().bits()).contains(&ty.bits()),
        false => target.holds(ty) && (!ty.is_vector() || [128, target.widest_vector()].contains(&ty.bits())),
    };
    for inst in function.all_insts() {
        let opcode = function.opcode(inst);
        let types: Vec<Type> =
            function.results(inst).chain(function.inputs(inst)).map(|value| function.ty(value)).collect();
        let is_legal = match opcode {
            O::G_FREEZE => true,
            O::G_SWITCH | O::G_MEMCPY | O::G_MEMMOVE | O::G_MEMSET | O::G_INTRINSIC => false,
            O::G_LOAD | O::G_STORE => {
                types[0] != Type::I1
                    && (target.allows_misaligned() || function.memory(inst).unwrap().align() >= types[0].bytes().into())
            }
            O::G_AND | O::G_OR | O::G_XOR if types[0] == Type::I1 => true,
            _ if matches!(opcode.group(), Integer | Division | Logic | Shift | Overflow | Float) => {
                types[0] != Type::I1 && target.action(opcode, types[0], types[0]) == Action::Legal
            }
            O::G_ICMP | O::G_FCMP => types[1] != Type::I1 && target.action(opcode, types[1], types[1]) == Action::Legal,
            _ if matches!(opcode.group(), Choice | Resize | Bitcast | FloatConversion | Idiom) => {
                target.action(opcode, types[0], types[1]) == Action::Legal
            }
            _ => true,
        };
        assert!(is_legal && types.iter().copied().all(is_held), "{opcode:?} on {types:?} is left{}", context());
    }
}

/// Returns how many inputs had a defined result.
fn check(seed: u64) -> usize {
    let target = Arc::new(AnyTarget(seed));
    let Generator { mut random, module, functions: source, memory_bytes, .. } =
        Generator::generate(seed, target.word());
    let print = |functions: &[Function]| {
        functions.iter().map(|function| text::print_function(function, &module)).collect::<String>()
    };
    let mut legal = source.clone();
    for function in &mut legal {
        legalise(function, &module, target.clone())
            .unwrap_or_else(|error| panic!("seed {seed}: {error}{}", print(&source)));
    }
    let context = || format!(" with seed {seed}{}{}", print(&source), print(&legal));
    legal.iter().for_each(|function| assert_legal(function, &target, &context));
    let agrees = |_: &u32| {
        let memory = edgy_bytes(&mut random, memory_bytes);
        let run = |functions: &[Function], tolerates_undefined| {
            let mut machine = Machine { functions, memory: memory.clone(), tolerates_undefined };
            machine.run(&functions[0], &[0.into()]).map(|_| machine.memory[..memory_bytes].to_vec())
        };
        let Some(expected) = run(&source, false) else { return false };
        let found = run(&legal, true).unwrap_or_else(|| panic!("a trap{}", context()));
        if let Some(at) = (0..memory_bytes).find(|&at| expected[at] != found[at]) {
            let row = at.max(INPUT_BYTES) / 16 * 16..(at / 16 + 1) * 16;
            panic!("at {at}, {:x?} became {:x?}{}", &expected[row.clone()], &found[row], context());
        }
        true
    };
    (0..6).filter(agrees).count()
}

#[test]
fn random_functions_compute_the_same() {
    let seeds = seeds(400);
    let compared: usize = seeds.clone().map(check).sum();
    assert!(compared > seeds.count() * 4, "only {compared} inputs had a defined result");
}

/// A target that writes a product with a product.
struct Circular;

impl Legality for Circular {
    fn action(&self, opcode: O, ty: Type, from: Type) -> Action {
        if opcode == O::G_MUL { Action::Custom } else { Action::minimal(opcode, ty, from) }
    }

    fn lower(&self, emit: &Emitter<'_>, operation: &Operation) -> Lowered {
        Lowered::Value(emit.mul(operation.inputs()[1], operation.inputs()[0]))
    }
}

#[test]
fn going_round_in_circles_is_an_internal_error() {
    let source = "mir 1
function @f(i64, i64) -> (i64) {
bb.0:
  %0:i64, %1:i64 = G_ARGUMENTS
  %2:i64 = G_MUL %0, %1
  G_RETURN %2
}";
    let mut program = text::parse_for(source, &Isa::generic()).unwrap();
    let error = legalise(&mut program.functions[0], &program.module, Arc::new(Circular)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Internal);
    assert!(error.to_string().contains("G_MUL on i64 goes round in circles"), "{error}");
}
