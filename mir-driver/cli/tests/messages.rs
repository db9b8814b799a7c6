//! What warnings and errors say, and where they point.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::folder::{BAD, Folder, GOOD};
use crate::{DEMO, mirc};

/// A module whose function has `instruction` at line 7, column 5 of `a.c`.
fn with_debug_information(instruction: &str) -> String {
    format!(
        r#"target triple = "x86_64-linux-gnu"
define void @f() !dbg !3 {{
  {instruction}, !dbg !4
  ret void
}}
declare void @old() "dontcall-warn"="use new"
!llvm.dbg.cu = !{{!1}}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/src")
!3 = distinct !DISubprogram(name: "f", file: !2, line: 6, unit: !1)
!4 = !DILocation(line: 7, column: 5, scope: !3)
"#
    )
}

#[test]
fn marked_calls_and_large_frames_are_warned_of_in_input_order() {
    let folder = Folder::new();
    let text = r#"target triple = "aarch64-linux-gnu"
        declare void @old(ptr) "dontcall-warn"="use new"
        define void @large() "warn-stack-size"="100" {
          %buffer = alloca [208 x i8]
          call void @old(ptr %buffer)
          ret void
        }
        define void @small() "warn-stack-size"="100" {
          call void @old(ptr null)
          ret void
        }"#;
    folder.write("w.ll", text);
    let frame = "warning: stack frame size (224) exceeds limit (100) in function 'large'";
    let call = "warning: call to old marked \"dontcall-warn\": use new";
    let said = folder.succeeds("w.ll -j2");
    assert_eq!(said.lines().filter(|line| line.starts_with("warning")).collect::<Vec<_>>(), [frame, call, call]);
    assert!(said.find("w.ll:5:").unwrap() < said.find("w.ll:9:").unwrap());
    for saved in ["w.mir", "w.json"] {
        folder.succeeds(&format!("w.ll -stop-after=select -o {saved}"));
        assert!(folder.succeeds(saved).contains(frame));
    }
}

#[test]
fn a_pushed_return_address_does_not_count_towards_the_frame() {
    let folder = Folder::new();
    folder.write("leaf.ll", &GOOD.replace(") {", r#") "warn-stack-size"="0" {"#));
    assert_eq!(folder.succeeds("leaf.ll"), "");
}

#[test]
fn with_debug_information_a_message_names_the_source_line() {
    let folder = Folder::new();
    let from_the_reader = "%x = add i32 %nothing, <i32 1>";
    let from_a_pass = r#"call void asm "", "{nowhere}"(i32 1)"#;
    for instruction in [from_the_reader, from_a_pass] {
        folder.write("g.ll", &with_debug_information(instruction));
        folder.refuses("g.ll", "g.ll:3:");
        folder.refuses("g.ll", "a.c:7:5");
    }
    folder.write("g.ll", &with_debug_information("call void @old()"));
    assert!(folder.succeeds("g.ll").contains("a.c:7:5"));
}

#[test]
fn a_source_file_gets_the_command_that_makes_its_ir() {
    let folder = Folder::new();
    folder.write("a.c", "#include <stdio.h>\nint main(void) {}\n");
    folder.refuses("a.c", "clang -O2 -S -emit-llvm a.c -o a.ll");
    folder.write("a.rs", "fn main() {}\n");
    folder.refuses("a.rs", "--emit=llvm-ir");
}

#[test]
fn an_error_carries_no_other_functions_dump() {
    let folder = Folder::new();
    folder.write("two.ll", &format!("{}{BAD}", GOOD.replace("@f", "@good")));
    let (status, _, said) = folder.mirc("two.ll -print-after-all");
    assert!(status == 1 && !said.contains("@good"), "{said}");
}

#[test]
fn an_error_in_a_graph_or_a_model_points_at_its_place() {
    let folder = Folder::new();
    let graph = r#"{"model": {"issue_width": 1,
"units": {"alu": 1},
"classes": {"add": {"latency": 1, "uses": ["alu"]}}},
"operations": [{"name": "a", "class": "add"},
{"name": "b", "class": "add"}],
"dependences": [{"from": "a", "to": "b"},
{"from": "b", "to": "b", "distance": 1}]}"#;
    folder.write("g.json", graph);
    folder.succeeds("schedule g.json");
    for (right, wrong, place) in [
        (r#""alu": 1"#, r#""alu": 0"#, "2:18"),
        (r#"["alu"]"#, r#"["fpu"]"#, "3:44"),
        (r#""b", "class": "add""#, r#""b", "class": "mul""#, "5:24"),
        (r#""b", "to": "b""#, r#""b", "to": "c""#, "7:21"),
        (r#""distance": 1"#, r#""distance": 0"#, "7:1"),
    ] {
        folder.write("g.json", &graph.replace(right, wrong));
        folder.refuses("schedule g.json", &format!("g.json:{place}\n"));
    }
    folder.write("m.json", "{\"classes\": {},\n \"issue_width\": 0}");
    folder.refuses("good.ll --pipeline-model m.json", "m.json:2:17");
}

#[test]
fn a_report_says_why_nothing_is_pipelined() {
    let folder = Folder::new();
    fs::copy(DEMO, folder.path("demo.ll")).unwrap();
    for (flags, reason) in [
        ("-mcpu=generic", "no scheduling model"),
        ("-mcpu=cortex-a55 --pipeline=never", "pipelining is off"),
        ("-mcpu=cortex-a55 --disable=pipeline-loops", "pipelining is off"),
        ("-mcpu=cortex-a55 -O0", "not optimised"),
    ] {
        let report = folder.succeeds(&format!("demo.ll -march=aarch64 --pipeline-report {flags}"));
        assert!(report.contains(reason), "{flags}: {report}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_leaves_none_of_the_assemblers_files() {
    use std::os::unix::process::ExitStatusExt;
    let folder = Folder::new();
    folder.write("asm.ll", &format!("module asm \"nop\"\n{GOOD}"));
    // This assembler writes a little and then kills the mirc that started it.
    folder.write("as", "#!/bin/sh\necho partial > \"$2\" && kill -9 $PPID\n");
    fs::set_permissions(folder.path("as"), fs::Permissions::from_mode(0o755)).unwrap();
    let count_files = || fs::read_dir(folder.0.path()).unwrap().count();
    let before = count_files();
    let mut command = mirc();
    command.current_dir(folder.0.path()).env("TMPDIR", folder.0.path()).args(["asm.ll", "--assembler", "./as"]);
    assert_eq!(command.status().unwrap().signal(), Some(9));
    assert_eq!(count_files(), before);
}
