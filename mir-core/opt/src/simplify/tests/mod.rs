//! Tests each rule on its shapes: with every opcode, flag, constant and input on narrow integers, and with a sample on
//! wide ones. The judge is the interpreter of `mir-check`.

mod choices;
mod shapes;

use mir_check::{Argument, Interpreter, Value};
use mir_core::{Function, Module, Pass, Session, Type, text};

use super::Simplify;
use super::rules::SHAPES;
use choices::{Choices, numbers};
use shapes::Shape;

const SAMPLED_WIDTHS: [u32; 4] = [4, 8, 16, 64];
const SAMPLED_FUNCTIONS: usize = 100;
const SAMPLED_ARGUMENTS: usize = 24;

/// A rule may also see an opcode for which it has no shape. So each goes through all rules, on each kind of type.
const OPERATIONS: &str = "add|sub|mul|sdiv|udiv|srem|urem|and|or|xor|shl|lshr|ashr|rotl|rotr|smin|smax|umin|umax|\
                          saddsat|uaddsat|ssubsat|usubsat|cmp";

/// All values that are tried for a parameter, poison included.
fn values(ty: Type) -> Vec<Value> {
    let bits = numbers(if ty.is_vector() { Type::int(ty.bits()) } else { ty });
    bits.into_iter().map(|bits| Value::new(ty, bits as u128)).chain([Value::poison(ty)]).collect()
}

struct Bench {
    module: Module,
    pass: Simplify,
    session: Session,
}

impl Bench {
    fn new() -> Self {
        let mut module = Module::default();
        module.define_function("shape");
        Self { module, pass: Simplify::default(), session: Session::default() }
    }

    /// Simplifies one function of `shape`, checks the result, and returns whether `rule` has fired.
    fn judge(&mut self, rule: &str, shape: &Shape, width: u32, is_exhaustive: bool, choices: &mut Choices) -> bool {
        let Some(before) = shape.build(&self.module, width, choices) else { return false };
        let mut after = before.clone();
        self.pass.state.fired.clear();
        self.pass.run(&mut after, &mut self.session.context(&self.module)).unwrap();
        let fired = &self.pass.state.fired;
        if fired.is_empty() && before.all_insts().all(|inst| before.flags(inst) == after.flags(inst)) {
            return false;
        }

        let fail = |fault: String| {
            let [before, after] = [&before, &after].map(|function| text::print_function(function, &self.module));
            panic!("after {fired:?}, {fault}\nbefore:{before}\nafter:{after}")
        };
        after.verify(&self.module).unwrap_or_else(|error| fail(error.to_string()));
        let no_bodies = Vec::<Function>::new();
        let interpreter = Interpreter::new(&self.module, &no_bodies);
        let domains: Vec<_> = before.signature.params.iter().map(|param| values(param.ty)).collect();
        let compare = |choices: &mut Choices| {
            let pick = |domain: &Vec<Value>| Argument::Value(domain[choices.below(domain.len())]);
            let arguments: Vec<_> = domains.iter().map(pick).collect();
            let original = interpreter.run(&before, &arguments);
            if let mir_check::End::Undecided(reason) = original.end() {
                fail(format!("the interpreter gives up on {reason}"));
            }
            if let Err(error) = interpreter.check(&after, &arguments, &original) {
                fail(format!("{error} for {arguments:?}"));
            }
        };
        if is_exhaustive {
            Choices::all(compare);
        } else {
            Choices::some(SAMPLED_ARGUMENTS, choices.below(1 << 30) as u64, compare);
        }
        fired.contains(&rule)
    }

    /// Returns whether `rule` has fired on some function of `shape`.
    fn try_shape(&mut self, rule: &str, shape: &str, exhausted_widths: &[u32]) -> bool {
        let shape = Shape::parse(shape);
        let mut has_fired = false;
        for &width in exhausted_widths {
            Choices::all(|choices| has_fired |= self.judge(rule, &shape, width, true, choices));
        }
        for width in SAMPLED_WIDTHS {
            let judge = |choices: &mut Choices| has_fired |= self.judge(rule, &shape, width, false, choices);
            Choices::some(SAMPLED_FUNCTIONS, width.into(), judge);
        }
        has_fired
    }
}

#[test]
fn each_rule_fires_on_its_shapes_and_is_right() {
    let mut bench = Bench::new();
    let idle: Vec<_> = SHAPES.iter().filter(|(rule, shape)| !bench.try_shape(rule, shape, &[1, 2, 3])).collect();
    assert!(idle.is_empty(), "these rules never fire on these shapes of theirs: {idle:#?}");
}

#[test]
fn no_rule_mistakes_another_opcode_for_its_own() {
    let mut bench = Bench::new();
    for input in ["x", "q", "v"] {
        for inputs in [format!("{input}, {input}|A|undef"), format!("A|undef, {input}")] {
            bench.try_shape("", &format!("{OPERATIONS}({inputs})"), &[1, 2]);
        }
    }
    bench.try_shape("", "fadd|fsub|fmul|fdiv|frem|fcmp(f|A|undef, f)", &[1]);
    bench.try_shape("", &format!("{OPERATIONS}({OPERATIONS}(x, y|A), x|B)"), &[2]);
}
