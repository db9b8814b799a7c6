//! What is still checked when the programs of a front end are trusted.

use mir_core::{Builder, ErrorKind, Module, Program, Signature, Type, text};
use mir_driver::{Compiler, Input, Language, Options};

/// A function that returns an `i64`, whatever its signature says.
fn returning(ty: Type) -> Program {
    let mut module = Module::default();
    let mut b = Builder::new(module.define_function("f"), Signature::new(&[Type::I64], &[ty]));
    b.ret(&[b.param(0)]);
    Program { functions: vec![b.finish_unverified(&module).unwrap()], module }
}

#[test]
fn only_the_bodies_of_a_program_in_memory_are_trusted() {
    let mut options = Options::default();
    let wary = Compiler::new(options.clone());
    options.trusts_programs = true;
    let trusting = Compiler::new(options);
    let object = |compiler: &Compiler, input: Input| compiler.compile(input)?.to_vec();
    let is_refused = |compiler, input| object(compiler, input).is_err_and(|error| error.kind() == ErrorKind::Input);

    let sound = Input::from(returning(Type::I64));
    assert_eq!(object(&trusting, sound.clone()).unwrap(), object(&wary, sound).unwrap());

    let mistaken = returning(Type::I32);
    assert!(is_refused(&wary, mistaken.clone().into()) && !is_refused(&trusting, mistaken.clone().into()));
    assert!(is_refused(&trusting, Input::Text(Language::Mir, text::print(&mistaken).into())));

    let mut lacking = returning(Type::I64);
    lacking.module.define_function("without_a_body");
    assert!(is_refused(&trusting, lacking.into()));
}
