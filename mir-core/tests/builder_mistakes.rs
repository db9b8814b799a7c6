//! The builder's errors say what was expected, and where in the front end and in its source program.

use mir_core::{
    Builder, Condition, Data, DebugEncoding, Error, ErrorKind, Extension, File, Function, Memory, Module, Opcode,
    Ordering, Program, Signature, SourceFile, SourceLine, SymbolKind, Type, VReg,
};

/// The function `name` of an `i32`, an `i64` and an `f64`. It stands on line 7 of `story.txt`, and ends in a return.
fn built(module: &mut Module, name: &str, build: impl FnOnce(&mut Builder, &mut Module)) -> Result<Function, Error> {
    let mut b = Builder::new(module.define_function(name), Signature::new(&[Type::I32, Type::I64, Type::F64], &[]));
    b.set_line(SourceLine::new(module.files.push(SourceFile::new("/books", "story.txt")), 7, 2));
    build(&mut b, module);
    b.ret(&[]);
    b.finish(module)
}

/// The mistake was made `lines_up` above the call of this.
#[track_caller]
fn assert_says(outcome: Result<Function, Error>, words: &str, lines_up: u32) {
    let (error, here) = (outcome.unwrap_err(), std::panic::Location::caller());
    let message = error.to_string();
    assert!(error.kind() == ErrorKind::Input && message.contains(words), "{message}");
    assert!(message.contains(&format!("built by {}:{}:", here.file(), here.line() - lines_up)), "{message}");
    assert!(message.contains(" at story.txt:7:2") && error.source_position() == Some("story.txt:7:2"), "{message}");
}

#[test]
fn a_type_error_gives_the_expected_type() {
    let with = |build: fn(&mut Builder)| built(&mut Module::default(), "f", |b, _| build(b));
    assert_says(with(|b| _ = b.add(b.param(0), b.param(1))), "(i32, i64), and input 2 should be i32", 0);
    assert_says(with(|b| _ = b.fadd(b.param(0), b.param(0))), "should read floats", 0);
    assert_says(with(|b| _ = b.compare(Condition::Slt, b.param(2), 1.0)), "should read integers", 0);
    assert_says(with(|b| _ = b.select(b.param(0), b.param(1), b.param(1))), "input 1 should be i1", 0);
    assert_says(with(|b| _ = b.convert(Opcode::G_SEXT, Type::I16, b.param(1))), "input 1 should be i1 or i8", 0);
    assert_says(with(|b| _ = b.load(Type::I8, b.param(2))), "input 1 should be i16 or i32 or i64", 0);
    assert_says(with(|b| _ = b.call_with(b.param(1), &[b.param(0)], Signature::default())), "an address and ()", 0);
    assert_says(with(|b| _ = b.mul(b.param(0), 0.5)), "no number of type i32", 0);
    let returning = with(|b| {
        let next = b.block();
        b.ret(&[b.param(2)]);
        b.switch_to(next);
    });
    assert_says(returning, "(f64), and the function should return ()", 3);
}

#[test]
fn only_what_can_trap_takes_a_code() {
    let with = |build: fn(&mut Builder)| built(&mut Module::default(), "f", |b, _| build(b));
    assert_says(with(|b| b.trap_if(b.param(0), 1)), "input 1 should be i1", 0);
    assert_says(with(|b| _ = b.checked_division(Opcode::G_ADD, b.param(0), 2, 1, None)), "G_ADD of i32", 0);
    assert_says(with(|b| _ = b.checked_division(Opcode::G_SDIV, b.param(2), 2.0, 1, None)), "G_SDIV of f64", 0);
    const CONSTANT: Memory = Memory::constant(8, 8).trapping(1);
    assert_says(with(|b| _ = b.load_with(Type::I64, b.param(1), CONSTANT)), "cannot have a trap code", 0);
    let atomic = with(|b| {
        let mut memory = Memory::new(8, 8).trapping(1);
        memory.ordering = Ordering::Relaxed;
        b.store_with(b.param(1), b.param(1), memory);
    });
    assert_says(atomic, "an atomic access cannot have a trap code", 2);
}

#[test]
fn nothing_may_follow_a_terminator() {
    let instruction = built(&mut Module::default(), "f", |b, _| {
        b.unreachable();
        b.store(b.param(0), b.param(1));
    });
    assert_says(instruction, "has its terminator already, but gets G_STORE", 2);
    let assignment = built(&mut Module::default(), "f", |b, _| {
        b.unreachable();
        b.variable(b.param(0));
    });
    assert_says(assignment, "has its terminator already, but gets an assignment", 2);
}

#[test]
fn a_call_must_match_its_callee_whichever_is_built_first() {
    let call = |b: &mut Builder, module: &mut Module| _ = b.call(module.define_function("g"), &[b.param(1)], &[]);
    let (mut early, mut late) = (Module::default(), Module::default());
    built(&mut early, "g", |_, _| {}).unwrap();
    assert_says(built(&mut early, "f", call), "`g` is (i32, i64, f64) -> (), but it is called as (i64) -> ()", 3);
    built(&mut late, "f", call).unwrap();
    assert_says(built(&mut late, "g", |_, _| {}), "but `f` calls it as (i64) -> ()", 5);
    assert_says(built(&mut Module::default(), "g", call), "but it is called as (i64) -> ()", 6);
}

#[test]
fn a_declaration_binds_calls_and_the_definition() {
    let mut variadic = Signature::new(&[Type::I32], &[Type::I32]);
    (variadic.fixed_count, variadic.params[0].extension) = (Some(1), Extension::Sign);
    let calling = |edit: fn(&mut Signature)| {
        let mut signature = variadic.clone();
        signature.params.push(Type::F64.into());
        edit(&mut signature);
        built(&mut Module::default(), "f", |b, module| {
            let callee = b.address_of(module.declare_function("g", &variadic));
            b.call_with(callee, &[b.param(0), b.param(2)], signature);
        })
    };
    calling(|_| {}).unwrap();
    assert_says(calling(|call| call.fixed_count = None), "`g` is (i32 signext, ...) -> (i32), but", 4);
    assert_says(calling(|call| call.params[0].extension = Extension::None), "called as (i32, ...) -> (i32)", 5);
    assert_says(calling(|call| call.results.clear()), "called as (i32 signext, ...) -> ()", 6);
    assert_says(calling(|call| call.convention = mir_core::Convention::Fast), "called as fast(", 7);

    let mut module = Module::default();
    module.declare_function("g", &variadic);
    let error = built(&mut module, "g", |_, _| {}).unwrap_err().to_string();
    assert!(error.contains("has the signature (i32 signext, ...) -> (i32) already"), "{error}");
}

#[test]
fn a_variable_is_no_function() {
    let mut module = Module::default();
    module.define_data("count", Data::zeroed(8), 8);
    let outcome =
        built(&mut module, "f", |b, module| _ = b.call(module.declare("count", SymbolKind::Function), &[], &[]));
    assert_says(outcome, "`count` is a variable, but it is called as a function", 1);
    let error = built(&mut module, "count", |_, _| {}).unwrap_err().to_string();
    assert!(error.contains("`count` is a variable, but it is defined as a function"), "{error}");
}

#[test]
fn data_is_defined_once() {
    let mut module = Module::default();
    module.declare("count", SymbolKind::Data);
    module.define_data("count", Data::zeroed(8), 8);
    module.verify().unwrap();
    module.define_data("count", Data::zeroed(4), 4);
    let expected = format!("`count` is defined twice\nbuilt by {}:{}:12", file!(), line!() - 1);
    assert_eq!(module.verify().unwrap_err().to_string(), expected);
    assert_eq!(built(&mut module, "f", |_, _| {}).unwrap_err().to_string(), expected);
}

#[test]
fn what_is_left_unverified_is_refused_with_its_program() {
    let mut module = Module::default();
    let mut b = Builder::new(module.define_function("f"), Signature::new(&[], &[Type::I64]));
    b.ret(&[]);
    let functions = vec![b.finish_unverified(&module).unwrap()];
    let error = Program { module, functions }.verify().unwrap_err().to_string();
    assert!(error.contains("the function should return (i64)"), "{error}");
}

#[test]
fn only_a_whole_slot_can_be_named_and_only_as_a_variable() {
    let naming = |address: fn(&mut Builder) -> VReg, is_variable: bool| {
        built(&mut Module::default(), "f", |b, module| {
            let int = module.debug.base_type("int", 8, DebugEncoding::Signed);
            let position = SourceLine::new(File::new(0), 7, 2);
            let scope = module.debug.function("f", None, &[], position);
            let variable = module.debug.variable("x", int, position.in_scope(scope));
            let address = address(b);
            b.name_slot(address, if is_variable { variable } else { int });
        })
    };
    assert_says(naming(|b| b.param(1), true), "is not the address of a slot", 3);
    let of_a_type = naming(|b| b.stack_slot(8, 8), false).unwrap_err().to_string();
    assert!(of_a_type.contains("which is no variable"), "{of_a_type}");
    assert_eq!(naming(|b| b.stack_slot(8, 8), true).unwrap().variables().unwrap().homes.len(), 1);
}
