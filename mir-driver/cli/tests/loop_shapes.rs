//! Loops with an `if`, an early exit or no count: they are pipelined, and touch nothing that the source does not.

use std::path::Path;

use mir_testing::{Toolchain, run};

use crate::folder::Folder;
use crate::{for_each_target, ir_of, mirc};

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/loop_shapes/guard-pages.c");
const FLAGS: &[&str] = &["-O2", "-fno-vectorize", "-fno-slp-vectorize", "-ffp-contract=off"];

/// What the report says of each loop of `function`.
fn verdicts<'a>(report: &'a str, function: &str) -> Vec<&'a str> {
    let prefix = format!("{function}, block ");
    report.lines().filter_map(|line| Some(line.strip_prefix(&prefix)?.split_once(": ")?.1)).collect()
}

fn is_pipelined(report: &str, function: &str) -> bool {
    verdicts(report, function).iter().any(|verdict| verdict.starts_with("II "))
}

fn nothing_touches_a_guard_page(toolchain: &Toolchain, folder: &Path) {
    let module = ir_of(toolchain, Path::new(PROGRAM), FLAGS, folder);
    let (object, report) = (folder.join("loops.o"), folder.join("report.txt"));
    let build = |flags: &[&str]| {
        let mut command = mirc();
        command.args(flags).arg("--verify").arg(format!("--pipeline-report={}", report.display()));
        run(command.arg(&module).arg("-o").arg(&object));
        (toolchain.link_and_run(&[&object], &folder.join("loops")), std::fs::read_to_string(&report).unwrap())
    };
    let (expected, _) = build(&["-O0"]);
    for expander in ["--expander=staged", "--expander=peeled", "--expander=unrolled"] {
        let (printed, report) = build(&["--pipeline=always", expander]);
        assert_eq!(printed, expected, "{expander}");
        let uncounted = ["copy_until", "scale_string", "two_strings", "walk_list", "keep_until"];
        let uncounted = uncounted.into_iter().filter(|_| !expander.ends_with("unrolled"));
        for function in ["masked_copy", "keep_large"].into_iter().chain(uncounted) {
            assert!(is_pipelined(&report, function), "{function} {expander}: {:?}", verdicts(&report, function));
        }
        assert!(!verdicts(&report, "nested").concat().contains("`if`"), "{report}");
        for function in ["divide_if", "signal_if"] {
            let found = verdicts(&report, function);
            assert!(found.iter().all(|verdict| verdict.contains("it has an `if`")), "{function}: {found:?}");
        }
    }

    let (printed, report) = build(&[]);
    assert_eq!(printed, expected);
    // An in-order core gains from these. One that predicts its way through them does not.
    for function in ["masked_copy", "copy_until"] {
        let found = verdicts(&report, function);
        assert_eq!(is_pipelined(&report, function), toolchain.name == "aarch64", "{function}: {found:?}");
    }
}

for_each_target!(nothing_touches_a_guard_page);

/// `for (...) if (p[i] > 0) p[i] = p[i] * p[i] + 1;`
const SQUARE_IF: &str = "define void @f(ptr %p, i64 %count) ATTRIBUTES {
    entry:
      br label %head
    head:
      %i = phi i64 [0, %entry], [%next, %latch]
      %address = getelementptr float, ptr %p, i64 %i
      %x = load float, ptr %address
      %is_positive = fcmp ogt float %x, 0.0
      br i1 %is_positive, label %then, label %latch
    then:
      %square = fmul float %x, %x
      %y = fadd float %square, 1.0
      store float %y, ptr %address
      br label %latch
    latch:
      %next = add i64 %i, 1
      %is_done = icmp eq i64 %next, %count
      br i1 %is_done, label %end, label %head
    end:
      ret void
    }";

#[test]
fn an_if_is_converted_only_for_the_pipeliner_and_never_in_a_strict_function() {
    let folder = Folder::new();
    for (attributes, flags, is_converted) in [
        ("", "-mcpu=cortex-a55", true),
        ("", "-mcpu=generic", false),
        ("", "-mcpu=cortex-a55 --pipeline=never", false),
        ("", "-mcpu=cortex-a55 --disable=convert-ifs", false),
        ("strictfp", "-mcpu=cortex-a55 --pipeline=always", false),
    ] {
        folder.write("if.ll", &SQUARE_IF.replace("ATTRIBUTES", attributes));
        let dump = folder.succeeds(&format!("if.ll -mtriple=aarch64-linux-gnu --verify -print-after=sink {flags}"));
        assert_eq!(dump.contains("G_SELECT"), is_converted, "{attributes} {flags}: {dump}");
    }
}

#[test]
fn the_report_names_operations_by_their_assembly() {
    let folder = Folder::new();
    folder.write("if.ll", &SQUARE_IF.replace("ATTRIBUTES", ""));
    let report = folder.succeeds("if.ll -mtriple=aarch64-linux-gnu -mcpu=cortex-a55 --pipeline-report=json");
    assert!(report.contains("`ldr s0, [x") && report.contains("`csel x"), "{report}");
}
