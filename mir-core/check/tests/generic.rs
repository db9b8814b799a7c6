//! The interpreter of generic MIR computes known results, and refuses each kind of wrong transformation.

use mir_check::{Argument, End, Interpreter, Outcome, Value};
use mir_core::{Error, Isa, Program, Type, text};

/// Functions of a buffer `%p` and of `%x`, whose instructions are parted by semicolons.
fn program(bodies: &[&str]) -> Program {
    let mut source = String::from("mir 1\n");
    for (number, body) in bodies.iter().enumerate() {
        source += &format!("function @f{number}(i64, i8) -> (i8) {{\n%stack.0: local, size 4, align 4\n");
        source += &format!("bb.0:\n%p:i64, %x:i8 = G_ARGUMENTS\n{}\n}}\n", body.replace(';', "\n"));
    }
    let program = text::parse_for(&source, &Isa::generic()).unwrap_or_else(|error| panic!("{error} in {source}"));
    program.verify().unwrap();
    program
}

fn arguments() -> [Argument; 2] {
    [Argument::Buffer(vec![1, 2, 3, 4]), Argument::Value(Value::new(Type::I8, 100))]
}

/// That of the last function.
fn outcome(bodies: &[&str]) -> Outcome {
    let program = program(bodies);
    Interpreter::new(&program.module, &program.functions).run(&program.functions[bodies.len() - 1], &arguments())
}

fn check(before: &str, after: &str) -> Result<Outcome, Error> {
    let program = program(&[before, after]);
    let interpreter = Interpreter::new(&program.module, &program.functions);
    interpreter.check(&program.functions[1], &arguments(), &interpreter.run(&program.functions[0], &arguments()))
}

#[test]
fn a_loop_sums_the_bytes_of_a_copy() {
    let sum = "G_MEMCPY i64 %stack.0, %p, i64 4 :: (size 4); JUMP %bb.1; bb.1:
        %i:i64 = PHI i64 0, %bb.0, %next, %bb.1; %sum:i8 = PHI %x, %bb.0, %more, %bb.1
        %q:i64 = G_ADD i64 %stack.0, %i; %byte:i8 = G_LOAD %q :: (size 1); %more:i8 = G_ADD %sum, %byte
        %next:i64 = G_ADD %i, i64 1; %c:i1 = G_ICMP ult, %next, i64 4; G_BRANCH %c, %bb.1, %bb.2; bb.2:; G_RETURN %more";
    let twice = "%a:i8 = G_CALL (i64, i8) -> (i8), i64 @f0, %p, %x; %b:i8 = G_CALL (i64, i8) -> (i8), i64 @f0, %p, %a
        G_RETURN %b";
    assert_eq!(outcome(&[sum, twice]).results(), [Value::new(Type::I8, 120)]);
}

#[test]
fn undefined_behaviour_is_found() {
    let writes = "G_STORE %x, %p :: (size 1); G_RETURN %x";
    for fault in [
        "%y:i8 = G_SDIV i8 -128, i8 -1",
        "%y:i8 = G_UDIV %x, i8 undef",
        "%y:i64 = G_LOAD %p :: (size 8)",
        "%y:i32 = G_LOAD i64 %stack.0 :: (size 4, align 8)",
        "%y:i8 = G_LOAD %p :: (size 1, %stack.0)",
        "%y:i8 = G_LOAD %p :: (size 1, argument 0, offset 1)",
        "G_STORE %x, i64 %stack.0 :: (size 1); G_LIFETIME_START %stack.0",
        "%y:i8 = G_CALL (i64, i8) -> (i8) no-writes, i64 @f0, %p, %x",
        "%y:i8 = tail G_CALL (i64, i8) -> (i8), i64 @f0, i64 %stack.0, %x",
        "%y:i1 = G_LOAD i64 %stack.0 :: (size 1); G_BRANCH %y, %bb.1, %bb.1; bb.1:",
    ] {
        let end = outcome(&[writes, &format!("{fault}; G_RETURN %x")]).end();
        assert!(matches!(end, End::Undefined(_)), "{fault}: {end:?}");
    }
    assert!(matches!(outcome(&["JUMP %bb.1; bb.1:; JUMP %bb.1"]).end(), End::Undecided(_)));
}

#[test]
fn only_what_is_more_defined_may_stand_for_the_original() {
    let poison = "%y:i8 = no-signed-wrap G_ADD %x, %x; G_RETURN %y";
    let from_least_defined =
        ["UNREACHABLE", poison, "G_RETURN i8 undef", "%y:i8 = G_AND i8 undef, i8 1; G_RETURN %y", "G_RETURN i8 1"];
    for (place, less) in from_least_defined.iter().enumerate() {
        for more in &from_least_defined[place + 1..] {
            check(less, more).unwrap();
            assert!(check(more, less).is_err(), "`{less}` stands for `{more}`");
        }
    }
    // The covering run loses the knowledge that this is even, and the single executions make up for that.
    check("%y:i8 = G_SHL i8 undef, i8 1; G_RETURN %y", "%y:i8 = G_MUL i8 undef, i8 2; G_RETURN %y").unwrap();
}

#[test]
fn effects_must_stay_in_their_order() {
    let (store, call) = ("G_STORE %x, %p :: (size 1)", "G_CALL (i64) never-unwinds, i64 @outside, %p");
    let (volatile, overwrite) = ("%y:i8 = G_LOAD %p :: (size 1, volatile)", "G_STORE i8 0, %p :: (size 1)");
    let verdict = |before: &[&str], after: &[&str]| {
        let [before, after] = [before, after].map(|insts| insts.join(";") + "; G_RETURN %x");
        check(&before, &after).is_ok()
    };
    assert!(verdict(&[store, overwrite, call], &[overwrite, call]));
    assert!(!verdict(&[store], &[]));
    assert!(!verdict(&[volatile], &[]));
    assert!(!verdict(&[call], &[call, call]));
    assert!(!verdict(&[volatile, call], &[call, volatile]));
    assert!(!verdict(&[store, call, overwrite], &[call, overwrite]));
}

#[test]
fn a_safepoint_gives_its_roots_back() {
    let caller = "%y:i8, %q:i64 = G_CALL (i64, i8, i64 state, i64 root, i64) -> (i8, i64 root) safepoint, \
        i64 @f0, %p, %x, i64 5, %p, i64 7; %z:i8 = G_LOAD %q :: (size 1); %sum:i8 = G_ADD %y, %z; G_RETURN %sum";
    assert_eq!(outcome(&["G_RETURN %x", caller]).results(), [Value::new(Type::I8, 101)]);
}
