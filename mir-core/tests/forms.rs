//! The text and JSON forms.

use mir_core::{json, text};

use crate::toy::{isa, line_at, parse};

/// One of everything that format version 1 can hold. Later releases must still open it.
pub(crate) const EVERYTHING: &str = include_str!("saved/version1.mir");

#[test]
fn text_round_trips() {
    assert_eq!(text::print(&parse(EVERYTHING)), EVERYTHING);
}

#[test]
fn json_round_trips() {
    let saved = json::print(&parse(EVERYTHING));
    for saved in [&saved, include_str!("saved/version1.json")] {
        assert_eq!(text::print(&json::parse_for(saved, isa()).unwrap()), EVERYTHING);
    }
}

#[test]
fn spacing_does_not_matter() {
    let respelled = format!("\u{feff}; a comment\r\n\n{}", EVERYTHING.replace('\n', " \t; note\r\n\r\n"));
    assert_eq!(text::print(&parse(respelled.trim_end())), EVERYTHING);
    assert_eq!(text::print(&parse(&respelled.replace('\n', ""))), EVERYTHING);
}

#[test]
fn what_is_left_out_is_inferred() {
    let program = parse(
        "mir 1
        function @f {
          isa: toy
        bb.entry:
          %one:gpr = LI 1
          %0:gpr = ADD %one, %one
          %x:f64 = G_FADD f64 1.5, f64 0x1
          BNE %bb.0
          JUMP %bb.exit
        bb.0:
          CALL @g
          JUMP %bb.exit
        bb.exit:
          RET
        }",
    );
    let expected = "mir 1
@f: function, code
@g: function

function @f {
  isa: toy
bb.1:
  %1:gpr = LI 1
  %0:gpr = ADD %1(tied-def 0), %1, implicit-def $flags
  %2:f64 = G_FADD %3(f64 0x3ff8000000000000), %4(f64 0x1)
  BNE %bb.0, implicit $flags
  JUMP %bb.2
bb.0:
  CALL @g
  JUMP %bb.2
bb.2:
  RET
}
";
    assert_eq!(text::print(&program), expected);
    let function = &program.functions[0];
    assert_eq!(function.probabilities(function.entry()), [0.5, 0.5]);
}

#[test]
fn text_errors_are_located() {
    let cases = [
        ("mir 1", "mir 2", "format version 2", "2"),
        ("mir 1", "--- |", "LLVM's YAML", "--- |"),
        ("= MUL", "= DIV", "no opcode `DIV`", "early-clobber %1:gpr = DIV"),
        ("COPY $r0", "COPY $r9", "no register `r9`", "%0:low(i64) = COPY"),
        ("%3:pair", "%3:quad", "no class or type `quad`", "%3:quad"),
        ("G_RETURN %16", "G_RETURN %16:f32", "another type", "%16:f32"),
        ("JUMP %bb.2", "JUMP %bb.7", "not defined", "bb.4 ("),
        ("bb.2:", "bb.4:", "defined twice", "bb.4:"),
        ("vregs: 30", "vregs: 4000000000", "too high", "@generic("),
        ("size 4096", "size 12", "past its end", "@\"caf"),
        ("align 32", "align 3", "a power of two", "3,"),
        ("\"sin\"", "\"sin", "not closed", "\"sin"),
    ];
    for (from, to, message, place) in cases {
        let damaged = EVERYTHING.replacen(from, to, 1);
        let error = text::parse_for(&damaged, isa()).unwrap_err();
        assert!(error.to_string().contains(message), "{to}: {error}");
        assert!(line_at(&damaged, error.offset()).starts_with(place), "{to}: {}", line_at(&damaged, error.offset()));
    }
}

#[test]
fn json_errors_are_located() {
    let saved = json::print(&parse(EVERYTHING));
    let cases = [
        ("\"mir\":1", "\"mir\":2,\"new\":0", "format version 2", "{\"mir\""),
        ("\"MUL\"", "\"DIV\"", "no opcode `DIV`", "\"opcode\":\"DIV\""),
        ("\"size\":4096", "\"size\":12", "past its end", "\"kind\":\"data\""),
        ("\"cpu\"", "\"cqu\"", "unknown field `cqu`", "\":\"big\""),
    ];
    for (from, to, message, place) in cases {
        let damaged = saved.replacen(from, to, 1);
        let error = json::parse_for(&damaged, isa()).unwrap_err();
        assert!(error.to_string().contains(message), "{to}: {error}");
        assert!(line_at(&damaged, error.offset()).starts_with(place), "{to}: {}", line_at(&damaged, error.offset()));
    }
}
