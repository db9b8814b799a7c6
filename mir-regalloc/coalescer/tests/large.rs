//! Shapes on which these passes tend to go quadratic. They are still coalesced in full.

use std::fmt::Write;

use mir_core::{Opcode, Session, text};
use mir_regalloc_testing::{ISA, count, run, toy_pipeline};

/// The number of copies that are left of a function with this body, beside those of its two arguments.
fn copies_left(body: &str, session: &mut Session) -> usize {
    let head = "mir 1\nfunction @f {\nisa: toy\nproperties: ssa selected\nbb.entry:\nliveins: $r0, $r1\n";
    let program = text::parse_for(&format!("{head}%v0:gpr = COPY $r0\n%x:gpr = COPY $r1\n{body}}}\n"), &ISA).unwrap();
    let mut pipeline = toy_pipeline("coalesce");
    let result = run(&mut pipeline, &program.functions[0], &program.module, session).unwrap();
    result.all_insts().filter(|&inst| result.opcode(inst) == Opcode::COPY).count() - 2
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn a_long_chain_of_ties_becomes_one_register() {
    let chain = repeat(10_000, |i| format!("%v{}:gpr = AND %x, %v{i}\n", i + 1));
    assert_eq!(copies_left(&(chain + "USE %v10000, %x\nRET\n"), &mut Session::default()), 0);
}

/// Each arm goes back to the top with a new value. One arm in three also reads the old value afterwards, which
/// takes one copy at the top.
#[test]
fn an_interpreter_loop_keeps_only_the_copies_that_it_needs() {
    const ARMS: usize = 1500;
    let inputs = repeat(ARMS, |i| format!(", %r{i}, %bb.arm{i}"));
    let mut body = format!("JUMP %bb.top\nbb.top:\n%s:gpr = PHI %v0, %bb.entry{inputs}\nJUMP %bb.test0\n");
    for i in 0..ARMS {
        let (frequency, old) = (1 + i * 7919 % 101, if i % 3 == 0 { "%s" } else { "%x" });
        writeln!(body, "bb.test{i}:\nBNZ %x, %bb.arm{i}\nJUMP %bb.test{}", i + 1).unwrap();
        writeln!(body, "bb.arm{i} (frequency {frequency}):\n%r{i}:gpr = NOT %s\nUSE {old}, %r{i}\nJUMP %bb.top")
            .unwrap();
    }
    writeln!(body, "bb.test{ARMS}:\nRET").unwrap();
    assert_eq!(copies_left(&body, &mut Session::default()), 1);
}

#[test]
fn a_statepoint_may_tie_thousands_of_pointers() {
    const POINTERS: usize = 3000;
    let list = |item: fn(usize) -> String| Vec::from_iter((0..POINTERS).map(item)).join(", ");
    let (results, inputs) = (list(|i| format!("%q{i}:gpr")), list(|i| format!("%p{i}(tied-def {i})")));
    let body = repeat(POINTERS, |i| format!("%p{i}:gpr = LEA %v0, %x\n"))
        + &format!("{results} = STATEPOINT 1, {inputs}, clobbers(c)\nUSE {results}\n");
    let mut session = Session::default();
    assert_eq!(copies_left(&format!("{body}RET\n"), &mut session), 0);
    assert_eq!(count(&session, "two-address.rename-pointer"), POINTERS as u64);
    // So many copies before one instruction use up the free points there.
    assert_eq!(copies_left(&format!("{body}USE {}\nRET\n", list(|i| format!("%p{i}"))), &mut session), POINTERS);
}
