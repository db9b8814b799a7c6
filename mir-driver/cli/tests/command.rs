//! Flags, messages, exit statuses, and what happens to the output when something fails.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use test_support::{TOOLCHAINS, has_tools, run};

use crate::{DEMO, mirc};

const GOOD: &str = "target triple = \"x86_64-linux-gnu\"\ndefine i32 @f(i32 %x) {\n  ret i32 %x\n}\n";
const BAD: &str = "define i32 @f() {\n  ret i32 %nothing\n}\n";

/// A folder with `good.ll` and `bad.ll`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("good.ll", GOOD);
        folder.write("bad.ll", BAD);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into()
    }

    /// The exit status, the output and the messages of mirc with these words.
    fn mirc(&self, words: &str) -> (i32, String, String) {
        let output = mirc().current_dir(self.0.path()).args(words.split(' ')).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
    }

    #[track_caller]
    fn succeeds(&self, words: &str) -> String {
        let (status, output, messages) = self.mirc(words);
        assert_eq!(status, 0, "{messages}");
        output + &messages
    }

    #[track_caller]
    fn refuses(&self, words: &str, cause: &str) {
        let (status, _, messages) = self.mirc(words);
        assert!(status == 1 && messages.contains(cause), "{status}: {messages}");
    }
}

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
fn clashing_outputs_are_refused_before_any_work() {
    let folder = Folder::new();
    fs::create_dir(folder.path("sub")).unwrap();
    folder.write("sub/good.ll", GOOD);
    folder.refuses("good.ll sub/good.ll --out-dir out", "would both write");
    folder.refuses("good.ll sub/../good.ll", "would both write");
    folder.refuses("good.ll -o ./good.ll", "would overwrite an input");
    folder.refuses("good.ll bad.ll -o x.o", "--out-dir");
    assert!(!folder.path("out/good.o").exists() && !folder.path("good.o").exists());
    assert_eq!(folder.read("good.ll"), GOOD);
}

#[test]
fn links_and_devices_are_written_through() {
    let folder = Folder::new();
    symlink("real.s", folder.path("link.s")).unwrap();
    folder.succeeds("-S good.ll -o link.s");
    assert!(folder.path("link.s").is_symlink());
    assert_eq!(folder.succeeds("-S good.ll -o /dev/stdout"), folder.read("real.s"));
    folder.succeeds("good.ll -o /dev/null");
    folder.refuses("good.ll -o /dev/full", "No space left");
    folder.refuses("good.ll -o absent/good.o", "cannot write `absent/good.o`");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = mirc().args(["-S", DEMO, "-o", "-"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    // A test that forks at the same moment may hold the pipe open, and then the write succeeds.
    assert!(matches!(output.status.code(), Some(0 | 1)) && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn llcs_spellings_and_response_files_work() {
    let folder = Folder::new();
    let expected = folder.succeeds("-S good.ll -o -");
    let words =
        "-O3 -mtriple=x86_64-linux-gnu -mcpu x86-64 -mattr=-avx -filetype=asm -relocation-model=pic good.ll -o -";
    assert_eq!(folder.succeeds(words), expected);
    folder.write("a name.ll", GOOD);
    folder.write("words", "-S\r\n'a name.ll'\r\n-o -");
    assert_eq!(folder.succeeds("@words"), expected);
    folder.write("itself", "@itself");
    assert_eq!(folder.mirc("@itself").0, 2);
}

#[test]
fn unknown_names_are_refused_with_the_known_ones() {
    let folder = Folder::new();
    folder.refuses("good.ll -mtriple=riscv64-linux-gnu", "x86_64");
    folder.refuses("good.ll -stop-after=isel", " select ");
    folder.refuses("good.ll --disable=nothing", "no transformation `nothing`");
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
    folder.succeeds("demo.ll --trace trace.json");
    let trace: serde_json::Value = serde_json::from_str(&folder.read("trace.json")).unwrap();
    assert_eq!(trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == "select").count(), 3);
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
