//! Hand-written functions in `files/*.mir`, with the allocated code beside them; `BLESS=1` rewrites that.
//!
//! A line before each function says what must happen in it: `; expect: fold -evict` means that `fold` fires and
//! `evict` does not.

use mir_check::Machine;
use mir_core::{DebugSource, ErrorKind, Function, Opcode, Session, text};
use mir_regalloc::{StackMap, ValueLocation};
use mir_regalloc_testing::{Expectations, count};

use crate::harness::{options, pipeline, prove};

/// Four words, of which calls keep `r2` and `r3`; and vectors of which they keep half, but for `v0`.
fn machine() -> Machine {
    let fits = |machine: &Machine| {
        let registers = machine.isa().registers();
        let name = |unit| registers.registers()[registers.register_of_unit(unit)].name();
        Vec::from_iter(registers.allocatable().iter().map(name)) == ["r0", "r1", "r2", "r3", "v0", "v1"]
            && Vec::from_iter(registers.callee_saved().iter().map(name)) == ["r2", "r3", "v1"]
    };
    (0..).map(Machine::generate).find(fits).unwrap()
}

fn allocate(body: &str) -> (Result<Function, mir_core::Error>, Session) {
    let (machine, mut session) = (machine(), Session::default());
    let program = text::parse_for(&source(body), machine.isa()).unwrap();
    let mut pipeline = pipeline(&machine, options(false, None), true, "allocate");
    (prove(&mut pipeline, &program.functions[0], &program.module, &mut session), session)
}

fn source(body: &str) -> String {
    format!("mir 1\nfunction @f {{\nisa: generated\nproperties: ssa selected\n{body}\n}}")
}

#[test]
fn each_transformation_fires_where_it_must_and_not_elsewhere() {
    let machine = machine();
    let mut expectations = Expectations::new(machine.isa().clone(), prove);
    let mut pipeline = pipeline(&machine, options(false, None), true, "allocate");
    mir_testing::file_tests(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files"), "mir", |path, source| {
        let code = expectations.check(path, source, &mut pipeline, "allocate");
        // Edges and memory operands are not what these tests are about.
        let lines = code.lines().filter(|line| !line.trim().starts_with("successors:"));
        lines.flat_map(|line| [line.split(" :: ").next().unwrap(), "\n"]).collect()
    });
    expectations.assert_met();
}

/// Four registers cannot hold three pairs, but they can hold the three lanes that the call reads.
#[test]
fn tuples_are_taken_apart_when_registers_run_out() {
    let each = |line: fn(usize) -> String| String::from_iter((0..3).map(line));
    let pairs =
        each(|index| format!("%w{index}:word = LOAD $sp, {index}\n%p{index}:pair = WIDEN %w{index}, %w{index}\n"));
    let lanes = each(|index| format!(", implicit %p{index}.sub0"));
    let stores = each(|index| format!("STORE_PAIR %p{index}, $sp, {index}\n"));
    let (function, session) = allocate(&format!("bb.0:\n{pairs}CALL @g{lanes}\n{stores}RETURN"));
    function.unwrap();
    assert_eq!(count(&session, "allocate.uncoalesce"), 1);
}

#[test]
fn thousands_of_long_values_are_thinned_and_the_busy_one_keeps_its_register() {
    const VALUES: usize = 2500;
    let loads = String::from_iter((0..VALUES).map(|index| format!("%v{index}:word = LOAD %base, {}\n", index % 100)));
    let stores = String::from_iter((0..VALUES).map(|index| format!("STORE %v{index}, %base, 0\n")));
    let (function, session) = allocate(&format!("bb.0:\n%base:word = LOAD $sp, 0\n{loads}{stores}RETURN"));
    let function = function.unwrap();
    assert!(count(&session, "allocate.thin") > 1000);
    assert!(function.all_insts().filter(|&inst| function.opcode(inst) == Opcode::RELOAD).count() <= VALUES);
}

/// The spills and the reloads of an unoptimised function with this body.
fn slot_accesses(body: &str) -> [usize; 2] {
    let (function, session) = allocate(&format!("flags: no-optimisation\n{body}"));
    let function = function.unwrap();
    assert_eq!(count(&session, "allocate.by-blocks"), 1);
    let number_of = |opcode| function.all_insts().filter(|&inst| function.opcode(inst) == opcode).count();
    [Opcode::SPILL, Opcode::RELOAD].map(number_of)
}

#[test]
fn unoptimised_code_keeps_values_in_registers_along_forward_edges() {
    let body = "bb.0:\n%0:word = LOAD $sp, 0\nBRANCH_LESS %0, %0, %bb.2\nJUMP %bb.1
        bb.1:\n%1:word = LOAD %0, 0\nJUMP %bb.3
        bb.2:\n%2:word = LOAD %0, 1\nJUMP %bb.3
        bb.3:\n%3:word = PHI %1, %bb.1, %2, %bb.2\nSTORE %3, %0, 0\nRETURN";
    assert_eq!(slot_accesses(body), [0, 0]);
}

#[test]
fn unoptimised_code_reloads_a_value_once_in_a_loop() {
    let body = "bb.0:\n%0:word = LOAD $sp, 0\nJUMP %bb.1
        bb.1:\nSTORE %0, $sp, 1\nBRANCH_LESS %0, %0, %bb.1\nJUMP %bb.2
        bb.2:\nSTORE %0, $sp, 2\nRETURN";
    assert_eq!(slot_accesses(body), [1, 1]);
}

#[test]
fn unoptimised_code_saves_a_register_only_for_a_value_that_is_read_often() {
    let reading_after_calls = |reads: usize| {
        let calls = "CALL @g, clobbers(c)\nSTORE %0, $sp, 1\n".repeat(reads);
        slot_accesses(&format!("bb.0:\n%0:word = LOAD $sp, 0\n{calls}RETURN"))
    };
    assert_eq!(reading_after_calls(1), [1, 1]);
    assert_eq!(reading_after_calls(4), [0, 0]);
}

#[test]
fn too_many_operands_get_a_located_error() {
    let loads = String::from_iter((0..5).map(|index| format!("%{index}:word = LOAD $sp, {index}\n")));
    let body =
        format!("bb.0:\n{loads}CALL @g, implicit %0, implicit %1, implicit %2, implicit %3, implicit %4\nRETURN");
    let error = allocate(&body).0.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert!(error.to_string().contains("CALL needs more registers of class word"), "{error}");
    assert!(source(&body)[error.offset().unwrap()..].starts_with("CALL"));
}

#[test]
fn a_stack_map_says_where_each_pointer_is() {
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..6).map(line));
    let loads = each(&|index| format!("%{index}:word = LOAD $sp, {index}\n"));
    let results = each(&|index| format!("%1{index}:word, "));
    let inputs = each(&|index| format!("%{index}(tied-def {index}), "));
    let stores = each(&|index| format!("STORE %1{index}, $sp, {index}\n"));
    let body =
        format!("bb.0:\n{loads}{} = STATEPOINT 7, {inputs}clobbers(c)\n{stores}RETURN", results.trim_end_matches(", "));
    let (function, mut session) = allocate(&body);
    let [map] = &session.take_published::<StackMap>()[..] else { panic!("there is one statepoint") };
    assert_eq!(function.unwrap().opcode(map.inst), Opcode::STATEPOINT);
    assert_eq!((map.id, map.values.len()), (7, 6));
    assert_eq!(map.values, map.results);
    assert_eq!(map.values.iter().filter(|place| matches!(place, ValueLocation::Register(_))).count(), 2);
    assert!((0..6).all(|index| !map.values[..index].contains(&map.values[index])));
}

#[test]
fn a_debug_value_outlives_the_copy_that_made_it() {
    let body = "debug-value 1: #0, operand 0\nbb.0:\nliveins: $r0\n%0:word = COPY $r0 #0\nSTORE %0, $sp, 0\nRETURN";
    let function = allocate(body).0.unwrap();
    let DebugSource::BlockEntry { block, reg, .. } = function.debug_values()[0].source else { panic!("it is lost") };
    assert_eq!((block, reg), (function.entry(), function.block(block).live_ins[0].into()));
}
