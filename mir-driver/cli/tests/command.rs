//! Flags, messages and exit statuses.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use mir_testing::{TOOLCHAINS, has_tools, run};

use crate::folder::{BAD, Folder, GOOD};
use crate::{DEMO, mirc};

#[test]
fn success_is_silent_and_writes_beside_the_input() {
    let folder = Folder::new();
    assert_eq!(folder.succeeds("good.ll"), "");
    assert!(folder.read("good.o").starts_with("\x7fELF"));
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode();
    assert_eq!(mode("good.o"), mode("good.ll"));
}

#[test]
fn bad_input_is_located_and_leaves_the_old_output() {
    let folder = Folder::new();
    folder.write("bad.o", "old");
    folder.refuses("bad.ll", "bad.ll:2:11");
    folder.refuses("bad.ll", "ret i32 %nothing");
    assert_eq!(folder.read("bad.o"), "old");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 3);
}

#[test]
fn a_batch_goes_on_past_failures_and_reports_in_order() {
    let folder = Folder::new();
    let (status, _, messages) = folder.mirc("-j3 bad.ll absent.ll good.ll --out-dir a/b");
    assert_eq!(status, 1);
    assert!(messages.find("bad.ll:2").unwrap() < messages.find("cannot read `absent.ll`").unwrap());
    assert!(folder.path("a/b/good.o").exists());
}

#[test]
fn the_first_faulty_function_is_reported_at_any_thread_count() {
    let folder = Folder::new();
    let larger = format!("define void @g() {{\n{}  ret void %late\n}}\n", "  fence seq_cst\n".repeat(50));
    folder.write("two.ll", &format!("{BAD}{larger}"));
    ["-j1 two.ll", "-j4 two.ll"].iter().for_each(|words| folder.refuses(words, "two.ll:2:"));
}

#[test]
fn llcs_spellings_and_response_files_work() {
    let folder = Folder::new();
    let expected = folder.succeeds("-S good.ll -o -");
    let words =
        "-O3 -mtriple=x86_64-linux-gnu -mcpu x86-64 -mattr -avx -j1 -filetype=asm -relocation-model=pic good.ll -o -";
    assert_eq!(folder.succeeds(words), expected);
    folder.write("a name.ll", GOOD);
    folder.write("words", "\u{feff}-S\r\n'a name.ll'\r\n-o -");
    assert_eq!(folder.succeeds("@words"), expected);
    folder.write("itself", "@itself");
    folder.calls_misuse("@itself", "name itself");
    folder.calls_misuse("@/dev/zero", "larger than 16 MiB");
}

#[test]
fn unknown_names_are_refused_with_the_known_ones() {
    let folder = Folder::new();
    folder.refuses("good.ll -mtriple=riscv64-linux-gnu", "x86_64");
    folder.calls_misuse("good.ll -stop-after=isel", " select ");
    folder.calls_misuse("good.ll --disable=nothing", "no transformation `nothing`");
    folder.succeeds("good.ll --disable=schedule-blocks.reorder");
    folder.calls_misuse("good.ll -opaque-pointers", "opaque-pointers");
    folder.calls_misuse("good.ll --pipeline-report=loops.pdf", ".html");
    folder.calls_misuse("schedule", "needs a graph");
    folder.refuses("good.ll -stop-after=select -filetype=obj", "only IR");
}

#[test]
fn reports_say_what_the_passes_did() {
    let folder = Folder::new();
    fs::copy(DEMO, folder.path("demo.ll")).unwrap();
    assert!(folder.succeeds("demo.ll -stats").contains("split-branches.split"));
    assert!(!folder.succeeds("demo.ll -stats --disable=split-branches.split").contains("split-branches.split"));
    assert!(folder.succeeds("demo.ll --remarks").contains("function=\"sum\""));
    assert!(folder.succeeds("demo.ll -time-passes").contains("%  select\n"));
    assert_eq!(folder.succeeds("demo.ll -print-after=cse,layout").matches("function @").count(), 6);
    let graph = folder.succeeds("demo.ll -stop-after=input --emit dot -o -");
    assert_eq!(graph.lines().filter(|line| line.split_whitespace().nth(1) == Some("->")).count(), 13);
    let trace: serde_json::Value = serde_json::from_str(&folder.succeeds("demo.ll --trace -")).unwrap();
    let count = |name| trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == name).count();
    assert_eq!(["select", "open demo.ll"].map(count), [3, 1]);
}

#[test]
fn inline_assembly_goes_through_the_assembler() {
    let (folder, toolchain) = (Folder::new(), &TOOLCHAINS[0]);
    if toolchain.is_available() {
        let main = "define i32 @main() {\n  %x = call i32 asm \"xorl $0, $0\", \"=r,~{flags}\"()\n  ret i32 %x\n}\n";
        folder.write("asm.ll", &format!("{GOOD}{main}"));
        folder.succeeds("asm.ll");
        toolchain.link_and_run(&[&folder.path("asm.o")], &folder.path("program"));
        folder.refuses("asm.ll --assembler ./absent", "did not start");
        folder.write("asm.ll", &format!("{GOOD}{}", main.replace("xorl", "nonsense")));
        folder.refuses("asm.ll", "nonsense");
    }
}

#[test]
fn a_batch_shows_its_progress_only_on_a_terminal() {
    let folder = Folder::new();
    folder.write("other.ll", GOOD);
    assert_eq!(folder.succeeds("good.ll other.ll"), "");
    if has_tools(&["script"]) {
        let mut terminal = Command::new("script");
        terminal.current_dir(folder.0.path()).env("TERM", "xterm").env("MIRC", mirc().get_program());
        terminal.env_remove("NO_COLOR").args(["-qec", "\"$MIRC\" good.ll other.ll", "/dev/null"]);
        assert!(run(&mut terminal).contains(" 0/2 "));
    }
}

#[test]
fn an_address_is_as_wide_as_the_targets() {
    let folder = Folder::new();
    let text = "mir 1\nfunction @f(i32) {\nbb.0:\n%x:i32 = G_ARGUMENTS\nG_STORE %x, %x :: (size 8)\nG_RETURN\n}";
    folder.write("store.mir", text);
    folder.refuses("store.mir", "store.mir:5:1");
    folder.write("store.mir", &text.replace("i32", "i64"));
    folder.succeeds("store.mir");
}

#[test]
fn a_load_of_what_never_changes_stays_before_the_call_that_frees_it() {
    let folder = Folder::new();
    let text = "declare void @free(ptr)
        define i64 @f(ptr %p, i1 %is_wanted) {
          %value = load i64, ptr %p, !invariant.load !0
          call void @free(ptr %p)
          br i1 %is_wanted, label %wanted, label %unwanted
        wanted:
          ret i64 %value
        unwanted:
          ret i64 0
        }
        !0 = !{}";
    folder.write("free.ll", text);
    let code = folder.succeeds("free.ll -stop-after=sink -o -");
    assert!(code.find("G_LOAD").unwrap() < code.find("G_CALL").unwrap(), "{code}");
}

#[test]
fn a_name_stays_text_in_a_drawing() {
    let folder = Folder::new();
    folder.write("odd.ll", &GOOD.replace("@f", r#"@"a\22\5CN\0A\01&""#));
    assert!(folder.succeeds("odd.ll --emit dot -o -").starts_with(r#"digraph "a\"\\N\\n\\u{1}&amp;" {"#));
}
