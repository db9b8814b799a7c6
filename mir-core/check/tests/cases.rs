//! Allocations written by hand: the checker accepts each, and rejects each corruption of it.

use mir_check::{Machine, Snapshot};
use mir_core::{Function, Inst, Position, text};

/// A machine with eight or more registers, whose calls keep `r7` and the low half of `v1`.
fn machine() -> Machine {
    let suits = |machine: &Machine| {
        let registers = machine.isa().registers();
        let clobbers = &registers.clobber_sets().values()[0];
        let keeps = |name| {
            let found = registers.registers().iter().find(|(_, info)| info.name() == name);
            found.is_some_and(|(register, _)| !clobbers.whole().intersects(registers.unit_set(register)))
        };
        keeps("r7") && keeps("v1")
    };
    (0..).map(Machine::generate).find(suits).unwrap()
}

fn parse(machine: &Machine, properties: &str, body: &str) -> Function {
    let source = format!("mir 1\nfunction @f {{\nisa: generated\nproperties: selected {properties}\n{body}\n}}");
    let program = text::parse_for(&source, machine.isa()).unwrap_or_else(|error| panic!("{error} in {source}"));
    program.functions.into_iter().next().unwrap()
}

/// `allocated`, in which an instruction marked `[id N]` has the id of the one marked so in `original`.
fn with_ids_of(original: &Function, mut allocated: Function) -> Function {
    let mark = |function: &Function, inst| function.annotations().iter().find(|n| n.inst == inst).map(|n| n.value);
    let written = allocated.clone();
    written.all_insts().for_each(|inst| allocated.remove(inst));
    while allocated.inst_count() < original.inst_count() {
        allocated.duplicate(Inst::new(0));
    }
    for inst in written.all_insts() {
        let old = mark(&written, inst).and_then(|id| original.all_insts().find(|&old| mark(original, old) == Some(id)));
        let id = old.unwrap_or_else(|| allocated.duplicate(inst));
        allocated.set_opcode(id, written.opcode(inst));
        allocated.set_operands(id, written.operands(inst));
        allocated.set_memory(id, written.memory(inst).copied());
        allocated.set_flags(id, written.flags(inst));
        allocated.place(id, Position::End(written.block_of(inst)));
    }
    allocated
}

/// Each corruption replaces its first text by its second, and gives an error with its third.
#[track_caller]
fn check(original: &str, allocated: &str, corruptions: &[(&str, &str, &str)]) {
    let machine = machine();
    let original = parse(&machine, "ssa", original);
    let snapshot = Snapshot::new(&original);
    let outcome = |body: &str| snapshot.check(&with_ids_of(&original, parse(&machine, "allocated", body)));
    outcome(allocated).unwrap();
    for &(from, to, message) in corruptions {
        assert!(allocated.contains(from), "{from}");
        let error = outcome(&allocated.replacen(from, to, 1)).expect_err(to);
        assert!(error.to_string().contains(message), "{from} to {to}: {error}");
    }
}

const LOST: &str = "missing or overwritten";
const CUT: &str = "only some of its bytes";

#[test]
fn commuting_and_three_address_forms() {
    check(
        "bb.0:
          liveins: $r0, $r1
          %a:word = COPY $r0
          %b:word = COPY $r1
          %dead:word = AND %a, %b
          %c:word = ADD %a, %b [id 1]
          %d:word = DOUBLE %c [id 2]
          %e:word = SUB %d, %c [id 3]
          %f:word = SELECT %a, %e, 0 [id 4]
          %g:word = MULTIPLY %f, %c [id 5]
          $r0 = COPY %g
          RETURN implicit $r0 [id 6]",
        "bb.0:
          $r1 = ADD $r1, $r0 [id 1]
          $r2 = ADD3 $r1, $r1 [id 2]
          $r2 = SUB $r2, $r1 [id 3]
          $r2 = SELECT $r2, $r0, 1 [id 4]
          $r0 = MULTIPLY $r2, $r1 [id 5]
          RETURN implicit $r0 [id 6]",
        &[
            ("$r2 = SUB $r2, $r1", "$r1 = SUB $r1, $r2", LOST),
            ("$r2 = SUB $r2, $r1", "$r3 = SUB $r2, $r1", "its tied result"),
            ("ADD3 $r1, $r1", "ADD3 $r1, $r0", "none of its old inputs"),
            ("ADD3 $r1, $r1", "ADD3 $r0, $r0", "no longer reads"),
            ("$r0, 1", "$r0, 0", LOST),
            ("$r2 = SELECT $r2, $r0", "$r0 = SELECT $r0, $r2", "a number in it"),
            ("[id 3]", "[id 3]\n$r3 = ZERO", LOST),
            ("[id 3]", "[id 3]\n$sp = COPY $r1", "reserved"),
            ("[id 3]", "[id 3]\n$r3 = AND $r3, $r3", "it is new"),
            ("$r0 = MULTIPLY", "$r1 = MULTIPLY", LOST),
        ],
    );
}

#[test]
fn phis_that_swap_on_a_new_edge() {
    check(
        "bb.0:
          liveins: $r0, $r1
          %a:word = COPY $r0
          %b:word = COPY $r1
          %u:word = IMPLICIT_DEF
          JUMP %bb.1 [id 1]
        bb.1:
          %x:word = PHI %a, %bb.0, %y, %bb.1
          %y:word = PHI %b, %bb.0, %x, %bb.1
          %old:word = PHI %u, %bb.0, %new, %bb.1
          %new:word = ADD3 %x, %y [id 2]
          BRANCH_LESS %old, %new, %bb.1 [id 3]
          JUMP %bb.2 [id 4]
        bb.2:
          STORE %x, %y, 0 [id 5]
          RETURN [id 6]",
        "bb.0:
          JUMP %bb.1 [id 1]
        bb.1:
          $r2 = ADD3 $r0, $r1 [id 2]
          BRANCH_LESS $r3, $r2, %bb.3 [id 3]
          JUMP %bb.2 [id 4]
        bb.3:
          $r3 = COPY $r2
          $r2 = COPY $r0
          $r0 = COPY $r1
          $r1 = COPY $r2
          JUMP %bb.1
        bb.2:
          STORE $r0, $r1, 0 [id 5]
          RETURN [id 6]",
        &[
            ("$r3 = COPY $r2", "", "operand 0 is wrong"),
            ("$r1 = COPY $r2", "$r1 = COPY $r0", LOST),
            ("$r0 = COPY $r1", "$r0 = COPY $r1, class(half)", CUT),
            ("STORE $r0, $r1", "STORE $r1, $r0", LOST),
            ("$r1, 0", "$r1, 8", "a number in it"),
            ("STORE $r0, $r1, 0 [id 5]", "", "is gone"),
            ("%bb.3 [id 3]\n          JUMP %bb.2", "%bb.2 [id 3]\nJUMP %bb.3", "has changed"),
        ],
    );
}

#[test]
fn spills_folds_and_constants_around_a_call() {
    check(
        "bb.0:
          liveins: $r0, $r1
          %a:word = COPY $r0
          %b:word = COPY $r1
          %k:word = LI 7
          %v:vector = LI_VECTOR 1 [id 1]
          %f:float = COPY %v
          JUMP %bb.1 [id 2]
        bb.1:
          CALL @g, clobbers(c) [id 3]
          %c:word = ADD %a, %k [id 4]
          %d:word = SUB %k, %b [id 5]
          %e:word = FROM_FLOAT %f [id 6]
          STORE_VECTOR %v, %d, 0 [id 7]
          STORE %c, %e, 0 [id 8]
          RETURN [id 9]",
        "%stack.0: spill, size 8, align 8
        %stack.1: spill, size 8, align 8
        bb.0:
          SPILL $r0, %stack.0, class(word)
          SPILL $r1, %stack.1, class(word)
          $v1 = LI_VECTOR 1 [id 1]
          JUMP %bb.1 [id 2]
        bb.1:
          CALL @g, clobbers(c) [id 3]
          $r0 = LI 7
          ADD_STORE %stack.0, 0, $r0 :: (size 8) [id 4]
          $r0 = SUB_LOAD $r0, %stack.1, 0 :: (size 8) [id 5]
          $r1 = FROM_FLOAT $v1 [id 6]
          $v0 = LI_VECTOR 1
          STORE_VECTOR $v0, $r0, 0 [id 7]
          $r0 = RELOAD %stack.0, class(word)
          STORE $r0, $r1, 0 [id 8]
          RETURN [id 9]",
        &[
            ("SPILL $r1, %stack.1", "SPILL $r1, %stack.0", LOST),
            ("%stack.1, class(word)", "%stack.1, class(half)", CUT),
            ("LI 7", "LI 8", LOST),
            ("%stack.1, 0", "%stack.1, 4", "start of its spill slot"),
            ("$r0 :: (size 8)", "$r0 :: (size 4)", CUT),
            ("STORE_VECTOR $v0", "STORE_VECTOR $v1", CUT),
            ("SUB_LOAD $r0, %stack.1, 0 :: (size 8)", "SUB $r0, $r1", LOST),
            ("@g, clobbers(c)", "@g", "number of operands"),
        ],
    );
}

#[test]
fn lanes_and_statepoints() {
    check(
        "bb.0:
          liveins: $r0, $r1
          %a:word = COPY $r0
          %b:word = COPY $r1
          %p:pair = REG_SEQUENCE %b, sub1
          %q:pair = PAIR_ADD %p, %a [id 1]
          %r:pair = INSERT_SUBREG %q, %a, sub1
          STORE_PAIR %r, %q.sub1, 0 [id 2]
          %s:word = AND undef %u:word, undef %u [id 3]
          %c:word, %d:word = STATEPOINT 1, %a(tied-def 0), %b(tied-def 1), clobbers(c) [id 4]
          STORE %c, %d, 0 [id 5]
          RETURN [id 6]",
        "%stack.0: spill, size 8, align 8
        %stack.1: spill, size 8, align 8
        bb.0:
          $r3 = COPY $r1
          $p2 = PAIR_ADD $p2, $r0 [id 1]
          $r4 = COPY $r3
          $r3 = COPY $r0
          STORE_PAIR $p2, $r4, 0 [id 2]
          $r5 = AND undef $r5, undef $r5 [id 3]
          $r7 = COPY $r0
          SPILL $r1, %stack.0, class(word)
          $r7 = STATEPOINT %stack.0, 1, $r7(tied-def 0), %stack.0, clobbers(c) [id 4]
          $r0 = RELOAD %stack.0, class(word)
          STORE $r7, $r0, 0 [id 5]
          RETURN [id 6]",
        &[
            ("$r3 = COPY $r1", "$r2 = COPY $r1", LOST),
            ("$r4 = COPY $r3", "$r4 = COPY $r3\n$r2 = COPY $r3", LOST),
            ("$r3 = COPY $r0", "", LOST),
            ("undef $r5 [", "undef $r6 [", "two registers"),
            ("STATEPOINT %stack.0", "STATEPOINT %stack.1", "its tied result"),
            ("$r0 = RELOAD %stack.0, class(word)", "$r0 = COPY $r1", LOST),
        ],
    );
}

#[test]
fn unfolded_and_moved_loads() {
    check(
        "bb.0:
          liveins: $r0, $r1
          %a:word = COPY $r0
          %b:word = COPY $r1
          STORE %a, %b, 0 :: (size 8) [id 1]
          %c:word = ADD_LOAD %a, %b, 8 :: (size 8) [id 2]
          %d:word = LOAD %a, 0 :: (size 8) [id 3]
          STORE %c, %d, 0 :: (size 8) [id 4]
          STORE %a, %b, 16 :: (size 8) [id 5]
          RETURN [id 6]",
        "bb.0:
          STORE $r0, $r1, 0 :: (size 8) [id 1]
          $r3 = LOAD $r0, 0 :: (size 8) [id 3]
          $r2 = LOAD $r1, 8 :: (size 8)
          $r2 = ADD $r2, $r0 [id 2]
          STORE $r2, $r3, 0 :: (size 8) [id 4]
          STORE $r0, $r1, 16 :: (size 8) [id 5]
          RETURN [id 6]",
        &[
            ("LOAD $r1, 8", "LOAD $r1, 0", "another address"),
            ("LOAD $r1, 8", "LOAD $r0, 8", LOST),
            ("ADD $r2, $r0", "ADD $r2, $r1", LOST),
            ("STORE $r2, $r3, 0 :: (size 8) [id 4]", "", "is gone or comes later"),
            (
                "STORE $r0, $r1, 0 :: (size 8) [id 1]\n          $r3 = LOAD $r0, 0 :: (size 8) [id 3]",
                "$r3 = LOAD $r0, 0 [id 3]\nSTORE $r0, $r1, 0 [id 1]",
                "has crossed",
            ),
        ],
    );
}
