//! The verifier accepts valid functions, and names the rule that a damaged one breaks.

use crate::forms::EVERYTHING;
use crate::toy::{line_at, parse};

/// Replaces `from` by `to` in `valid` for each case, and expects a located error with that message.
#[track_caller]
fn rejects(valid: &str, cases: &[(&str, &str, &str)]) {
    parse(valid).verify().unwrap();
    for &(from, to, message) in cases {
        assert!(valid.contains(from), "{from}");
        let damaged = valid.replacen(from, to, 1);
        let error = parse(&damaged).verify().expect_err(to);
        assert!(error.to_string().contains(message), "{to}: {error}");
        assert!(!line_at(&damaged, error.offset()).is_empty());
    }
}

#[test]
fn generic_code() {
    rejects(
        EVERYTHING,
        &[
            ("%3(i32 -1)", "%3(i8 -1)", "types of its operands"),
            ("G_ICMP ult", "G_ICMP folt", "types of its operands"),
            ("G_ICMP ult, %2, %9", "G_ICMP ult, %2", "not the operands"),
            ("G_ICMP ult", "cold G_ICMP ult", "only a call or a select"),
            ("G_ICMP ult", "rarely-true G_ICMP ult", "only a call or a select"),
            ("G_ADD %0", "G_ADD %9", "does not dominate"),
            ("G_ADD %0", "G_ADD %25:i32", "nothing defines %25"),
            ("  UNREACHABLE", "  G_RETURN %11", "does not dominate"),
            ("%9:i32 = G_INLINE", "%7:i32 = G_FREEZE %0\n%9:i32 = G_INLINE", "defined twice"),
            ("early-output \"r\" i32", "early-output \"r\" i8", "types of its operands"),
            ("input \"m\" _ indirect", "input \"r\" f64", "types of its operands"),
            ("G_INLINE_ASM %asm.0, %1", "G_INLINE_ASM %asm.0, f64 1.5", "types of its operands"),
            ("G_INLINE_ASM %asm.0, %1", "G_INLINE_ASM %asm.0, %1, %1", "types of its operands"),
            ("%11, %bb.1, %15, %bb.4", "%11, %bb.1", "no input from %bb.4"),
            ("%15, %bb.4", "%15, %bb.3", "no predecessor"),
            ("PHI %11", "PHI %15", "does not dominate"),
            (" :: (size 8, noalias-argument 1, volatile, %type.1)", "", "needs a memory operand"),
            ("%type.1)", "%type.2)", "does not exist"),
            ("%type.0: _", "%type.0: %type.1", "before its parent"),
            ("\\01\\00\\FF\\FF", "\\04\\00\\FF\\FF", "types of its operands"),
            ("0123456789abcdef", "0123", "not as large"),
            ("(address-taken, symbol @there)", "(symbol @there)", "address-taken"),
            ("  JUMP %bb.2\n", "", "none falls through"),
            ("  JUMP %bb.2\n", "  JUMP %bb.2\n  JUMP %bb.2\n", "never reaches"),
            ("  UNREACHABLE", "  JUMP %bb.0", "entry has a predecessor"),
            ("  UNREACHABLE", "  JUMP %bb.3", "without unwinding"),
            ("%bb.1(0.9), %bb.3(0.1)", "%bb.1", "without an edge"),
            ("%bb.1(0.9), %bb.3(0.1)", "%bb.1, %bb.3, %bb.2", "no terminator takes"),
            ("frequency 0.9", "frequency NaN", "its frequency"),
            ("catch (0, 1)", "catch (2)", "exception type"),
            ("(i32 signext,", "(i32 signext size 0,", "cannot take 0 bytes"),
            ("(i32 signext,", "(i32 signext size 5,", "cannot take 5 bytes"),
            ("G_RETURN %16", "G_RETURN", "types of its operands"),
            ("at 0:4:9", "at 1:4:9", "file.1 does not exist"),
            ("size 32, align 16", "size 32, align 12", "power of two"),
            ("#0, operand 0", "#0, operand 1", "no definition"),
            ("alias @generic", "alias @other", "defined by itself"),
            ("@g: function", "@g: function, code", "no body"),
        ],
    );
}

#[test]
fn an_access_has_only_the_orderings_that_mean_something_for_it() {
    let atomic = "relaxed acquire release acq-rel seq-cst";
    for (access, allowed) in [
        ("%1:i32 = G_LOAD %0", "not-atomic relaxed acquire seq-cst"),
        ("G_STORE i32 1, %0", "not-atomic relaxed release seq-cst"),
        ("%1:i32 = G_ATOMIC_RMW atomic(add), %0, i32 1", atomic),
        ("%1:i32, %2:i1 = G_CMPXCHG %0, i32 1, i32 2", atomic),
        ("G_FENCE", "acquire release acq-rel seq-cst"),
        ("G_MEMCPY %0, %0, i64 4", "not-atomic"),
        ("G_MEMMOVE %0, %0, i64 4", "not-atomic"),
        ("G_MEMSET %0, i8 0, i64 4", "not-atomic"),
    ] {
        for ordering in atomic.split(' ').chain(["not-atomic"]) {
            let body = format!("%0:i64 = G_FREEZE i64 8\n{access} :: (size 4, align 4, {ordering})\nUNREACHABLE");
            let verdict = parse(&format!("mir 1\nfunction @f {{\nbb.0:\n{body}\n}}")).verify();
            if allowed.contains(ordering) {
                verdict.unwrap();
            } else {
                let error = verdict.expect_err(&body).to_string();
                assert!(error.contains(&format!("its ordering cannot be `{ordering}`")), "{error}");
            }
        }
    }
}

#[test]
fn selected_code() {
    rejects(
        EVERYTHING,
        &[
            ("%0:low(i64)", "%0:gpr", "class low"),
            ("%2:gpr = ADD", "%2:f32 = ADD", "class gpr"),
            ("%2:gpr = ADD", "%2:i64 = ADD", "no class"),
            ("undef %8", "%8", "nothing defines"),
            ("  liveins: $r0\n", "", "$r0, which is not live"),
            ("  RET\n", "  RET implicit $r0\n", "$r0, which is not live"),
            ("  \"exact\"", "  \"exact\" implicit $flags", "$flags, which is not live"),
            ("  \"exact\"", "  \"exact\" 1", "only 0 explicit"),
            ("  \"exact\"", "  G_TRAP", "generic instruction"),
            ("  \"exact\"", "  %5:gpr = LI 101", "from -100 to 100"),
            ("  \"exact\"", "  %5:gpr = COPY %3", "numbers of lanes"),
            ("%3.sub1", "%3.sub2", "no such part"),
            ("%2, sub1", "%2, sub1, %2, sub1", "overlap"),
            ("%0(tied-def 0)", "%0(tied-def 2)", "does not join"),
            ("ssa legal selected", "selected ties-resolved", "tied to"),
            ("STORE $r0, _, 0", "$r0 = MUL $r1, $r0", "early clobber overlaps"),
            ("STORE $r0, _, 0", "$r0 = ADD $r1, $r0", "tied to"),
            ("STORE $r0, _, 0", "STORE %0:gpr, _, 0", "left in an allocated"),
            ("spill, size 16", "spill, size 8", "too small"),
            ("ties-resolved allocated", "allocated framed", "left in a framed"),
        ],
    );
}

#[test]
fn reservations() {
    let valid = "mir 1
        function @f {
          isa: toy
          properties: selected no-phis ties-resolved allocated
          %stack.0: spill, size 8, align 8
        bb.entry:
          JUMP %bb.retry
        bb.retry:
          $r1 = LL $r0
          $r1 = ADD $r1, $r2
          BNE %bb.mismatch
          JUMP %bb.store
        bb.store:
          $r3 = LI 1
          SC $r3, $r0
          BNE %bb.retry
          JUMP %bb.mismatch
        bb.mismatch:
          STORE $r1, $r0, 8
          JUMP %bb.retry
        }";
    let message = "between a reservation and its conditional store";
    rejects(
        valid,
        &[
            ("$r3 = LI 1", "STORE $r1, $r0, 8", message),
            ("$r3 = LI 1", "SPILL $r1, %stack.0, class(gpr)", message),
            ("$r3 = LI 1", "$r3 = RELOAD %stack.0, class(gpr)", message),
            ("$r1 = LL $r0", "$r1 = LL $r0\nCALL @g", message),
            ("8\n          JUMP %bb.retry", "8\nJUMP %bb.store", message),
        ],
    );
}

#[test]
fn safepoints() {
    let valid = "mir 1\nfunction @f(i64, i32) -> (i64) {\npersonality: @g\nbb.0:\n%p:i64, %n:i32 = G_ARGUMENTS
        %q:i64 = G_INVOKE (i32, i64 root, i64 state, i64) -> (i64 root) safepoint, i64 @g, %n, %p, i64 3, i64 7, %bb.1, %bb.2
        bb.1:\nG_RETURN %q
        bb.2 (landing-pad, cleanup):\n%e:i64, %s:i32, %r:i64 = G_LANDING_PAD\nG_RETURN %r\n}";
    rejects(
        valid,
        &[
            ("i64 7", "%p", "is its number"),
            ("i64 state", "i64 root", "gives back each of its roots"),
            ("(i32, ", "(i32 state, ", "as wide as an address"),
            ("safepoint", "safepoint no-writes", "touch any memory"),
            (" safepoint", "", "all its roots, or none"),
            ("%r:i64 =", "%r:i64, %t:i64 =", "all its roots, or none"),
            ("i64 state, i64)", "i64 state, ..., i64)", "no part of the callee's signature"),
        ],
    );
}
