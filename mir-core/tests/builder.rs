//! The builder: variables become phis that carry the right values, and mistakes become errors.

use mir_core::{
    Builder, Condition, Data, ErrorKind, Function, IdMap, Module, Opcode, Signature, SymbolKind, Type, VReg, text,
};
use proptest::collection::vec;

use crate::toy::for_all;

fn start(params: &[Type], results: &[Type]) -> (Module, Builder) {
    let mut module = Module::default();
    let builder = Builder::new(module.define_function("f"), Signature::new(params, results));
    (module, builder)
}

/// Runs additions and phis for `turns.len()` blocks, each of which leaves by the operand that its turn picks.
fn sums_along(function: &Function, turns: &[usize]) -> Vec<i64> {
    let mut values = IdMap::<VReg, i64>::default();
    values.reset(function.vreg_count(), 0);
    let (mut from, mut block, mut sums) = (function.entry(), function.entry(), Vec::new());
    for &turn in turns {
        let old = values.clone();
        for inst in function.insts(block) {
            let read = |values: &IdMap<VReg, i64>, value| function.int(value).unwrap_or(values[value]);
            if function.opcode(inst) == Opcode::PHI {
                let input = function.phi_inputs(inst).find(|input| input.1 == from).unwrap().0;
                values[function.value(inst, 0)] = read(&old, input);
            } else if function.opcode(inst) == Opcode::G_ADD {
                sums.push(function.inputs(inst).map(|input| read(&values, input)).fold(0, i64::wrapping_add));
                values[function.value(inst, 0)] = sums[sums.len() - 1];
            }
        }
        (from, block) = (block, function.operands(function.last_inst(block).unwrap())[1 + turn].block().unwrap());
    }
    sums
}

#[test]
fn variables_hold_what_was_assigned_on_any_graph() {
    const BLOCKS: usize = 8;
    let assignment = (0..4usize, 0..4usize, 0..6usize);
    let blocks = vec((vec(assignment, 0..3), [1..BLOCKS, 1..BLOCKS]), BLOCKS);
    for_all(400, (blocks, vec(0..2usize, 40)), |(plan, turns)| {
        let (module, mut b) = start(&[Type::I1], &[]);
        let mut held = [1i64, 10, 100, 1000];
        let variables = held.map(|number| {
            let initial = b.int(Type::I64, number);
            b.variable(initial)
        });
        let mut blocks = vec![b.function().entry()];
        blocks.extend((1..BLOCKS).map(|_| b.block()));
        for (&block, (assignments, targets)) in blocks.iter().zip(&plan).rev() {
            b.switch_to(block);
            for &(to, first, second) in assignments {
                let first = b.get(variables[first]);
                let second = variables.get(second).map(|&variable| b.get(variable));
                let value = second.map_or(first, |second| {
                    let sum = b.instruction(Opcode::G_ADD, &[Type::I64], &[first.into(), second.into()]);
                    b.function().value(sum, 0)
                });
                b.set(variables[to], value);
            }
            b.branch(b.param(0), blocks[targets[0]], blocks[targets[1]]);
        }
        let function = b.finish(&module).unwrap();

        let (mut block, mut sums) = (0, Vec::new());
        for &turn in &turns {
            for &(to, first, second) in &plan[block].0 {
                held[to] = held[first].wrapping_add(held.get(second).copied().unwrap_or(0));
                sums.extend((second < held.len()).then_some(held[to]));
            }
            block = plan[block].1[turn];
        }
        assert_eq!(sums_along(&function, &turns), sums);
        for phi in function.layout().iter().flat_map(|&block| function.phis(block)) {
            let mut others = function.inputs(phi).filter(|&input| input != function.value(phi, 0));
            let first = others.next();
            assert!(others.any(|input| Some(input) != first), "a phi merges two values");
        }
    });
}

#[test]
fn a_long_chain_of_blocks_needs_no_phi_and_no_stack() {
    let (module, mut b) = start(&[Type::I64], &[Type::I64]);
    let variable = b.variable(b.param(0));
    for _ in 0..50_000 {
        let next = b.block();
        b.jump(next);
        b.switch_to(next);
    }
    let (value, param) = (b.get(variable), b.param(0));
    b.ret(&[value]);
    let function = b.finish(&module).unwrap();
    assert_eq!(function.value(function.all_insts().last().unwrap(), 0), param);
}

#[test]
fn shorthands_and_code_that_nothing_reaches() {
    let (mut module, mut b) = start(&[Type::I32], &[Type::F64]);
    let [small, other, never] = [b.block(), b.block(), b.block()];
    let slot = b.stack_slot(8, 8);
    b.switch(b.param(0), &[(1, small)], other);
    b.switch_to(small);
    let (wide, half) = (b.convert(Opcode::G_SITOFP, Type::F64, b.param(0)), b.f64(0.5));
    b.store(wide, slot);
    let is_less = b.compare(Condition::FOlt, wide, half);
    b.weighted_branch(is_less, never, other, 0.25);
    b.switch_to(never);
    b.unreachable();
    b.switch_to(other);
    let loaded = b.load(Type::F64, slot);
    let results = b.call(module.declare("a\"b", SymbolKind::Function), &[loaded], &[Type::F64]);
    b.ret(&results);
    assert!(b.is_terminated());
    let dead = b.block();
    b.switch_to(dead);
    b.store(half, slot);
    let function = b.finish(&module).unwrap();
    let expected = r#"
function @f(i32) -> (f64) {
  blocks: 5
  %stack.0: local, size 8, align 8
bb.0:
  %0:i32 = G_ARGUMENTS
  G_SWITCH %0, %bb.2, %2(i32 1), %bb.1
bb.1 (weighted):
  successors: %bb.3(0.25), %bb.2(0.75)
  %3:f64 = G_SITOFP %0
  G_STORE %3, %1(i64 %stack.0) :: (size 8)
  %5:i1 = G_FCMP folt, %3, %4(f64 0x3fe0000000000000)
  G_BRANCH %5, %bb.3, %bb.2
bb.2:
  %6:f64 = G_LOAD %1(i64 %stack.0) :: (size 8)
  %8:f64 = G_CALL (f64) -> (f64), %7(i64 @"a\22b"), %6
  G_RETURN %8
bb.3:
  UNREACHABLE
}
"#;
    assert_eq!(text::print_function(&function, &module), expected);
}

#[test]
fn operations_on_constant_integers_give_constants() {
    let (module, mut b) = start(&[], &[Type::I32, Type::I1, Type::I64, Type::I32]);
    let (three, slot) = (b.int(Type::I32, 3), b.stack_slot(16, 8));
    let sum = b.add(three, 5);
    let product = b.mul(sum, 8);
    let results = [product, b.compare(Condition::Ult, product, -1), b.add(slot, 8), b.binary(Opcode::G_SDIV, sum, 0)];
    b.ret(&results);
    let printed = text::print_function(&b.finish(&module).unwrap(), &module);
    for part in ["(i32 64)", "(i1 ", "(i64 %stack.0 + 8)", "G_SDIV"] {
        assert!(printed.contains(part), "{printed}");
    }
    assert_eq!(printed.matches("G_").count(), 3, "{printed}");
}

#[test]
fn mistakes_are_errors() {
    type Mistake = fn(&mut Builder);
    let cases: [(Mistake, &str); 9] = [
        (
            |b| {
                let (narrow, wide) = (b.int(Type::I8, 1), b.int(Type::I16, 2));
                b.add(narrow, wide);
            },
            "it reads (i8, i16)",
        ),
        (|b| _ = b.instruction(Opcode::target(3), &[], &[]), "not generic"),
        (|b| _ = b.load(Type::I128.vector(4096), b.param(1)), "unlike v4096i128"),
        (|b| _ = b.load(Type::NONE.vector(4), b.param(1)), "unlike v4i0"),
        (|b| b.store_with(b.param(1), b.param(1), mir_core::Memory::new(1, 1)), "it touches 8 bytes"),
        (|b| _ = b.add(b.param(0), 1.5), "no number of type i32"),
        (|b| _ = b.add(b.param(0), b.param(1)), "types of its operands do not fit; it reads (i32, i64)"),
        (
            |b| {
                let variable = b.variable(b.param(0));
                b.set(variable, b.param(1));
            },
            "a variable of type i32",
        ),
        (
            |b| {
                let empty = b.block();
                b.jump(empty);
            },
            "the block is empty",
        ),
    ];
    for (make, message) in cases {
        let (module, mut b) = start(&[Type::I32, Type::I64], &[]);
        make(&mut b);
        if !b.is_terminated() {
            b.ret(&[]);
        }
        let error = b.finish(&module).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(message), "{error}");
    }
}

#[test]
fn shorthands_give_their_instructions_at_the_line_that_is_set() {
    let (mut module, mut b) = start(&[Type::I1], &[Type::F32]);
    let file = module.files.push(mir_core::SourceFile::new("/src", "a.c"));
    b.set_line(mir_core::SourceLine::new(file, 7, 2));
    let half = b.f32(0.5);
    let negative = b.unary(Opcode::G_FNEG, half);
    let chosen = b.select(b.param(0), negative, half);
    b.ret(&[chosen]);
    let printed = text::print_function(&b.finish(&module).unwrap(), &module);
    assert!(printed.contains("%2:f32 = G_FNEG %1(f32 0x3f000000) at 0:7:2\n"), "{printed}");
    assert!(printed.contains("%3:f32 = G_SELECT %0, %2, %1"), "{printed}");
}

#[test]
fn a_thread_local_variable_has_no_constant_address() {
    let build = |address_of: fn(&mut Builder, mir_core::Symbol) -> VReg| {
        let (mut module, mut b) = start(&[], &[Type::I64]);
        module.declare("count", SymbolKind::ThreadLocal);
        let address = address_of(&mut b, module.define_data("count", Data::zeroed(8), 8));
        b.ret(&[address]);
        b.finish(&module).map(|function| text::print_module(&module) + &text::print_function(&function, &module))
    };
    let printed = build(Builder::address_of_thread_local).unwrap();
    assert!(printed.contains("@count: thread-local, size 8, align 8") && printed.contains("G_TLS_ADDRESS @count"));
    assert!(build(Builder::address_of).unwrap_err().to_string().contains("thread-local"));
}

#[test]
fn a_number_takes_the_type_of_the_other_input() {
    let (module, mut b) = start(&[Type::V4I32, Type::F32, Type::F64], &[]);
    b.add(b.param(0), -1);
    b.fmul(b.param(1), 0.5);
    b.compare(Condition::FOlt, b.param(2), 0.5);
    b.ret(&[]);
    let printed = text::print_function(&b.finish(&module).unwrap(), &module);
    for constant in ["(v4i32 -1)", "(f32 0x3f000000)", "(f64 0x3fe0000000000000)"] {
        assert!(printed.contains(constant), "{printed}");
    }
}
