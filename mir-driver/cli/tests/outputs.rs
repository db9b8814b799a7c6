//! What happens to the files that the command writes when something clashes or fails.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use crate::folder::{Folder, GOOD};
use crate::{DEMO, mirc};

#[test]
fn clashing_outputs_are_refused_before_any_work() {
    let folder = Folder::new();
    fs::create_dir(folder.path("sub")).unwrap();
    folder.write("sub/good.ll", GOOD);
    folder.refuses("good.ll sub/good.ll --out-dir out", "would both write");
    folder.refuses("good.ll sub/../good.ll", "would both write");
    folder.refuses("good.ll -o ./good.ll", "would overwrite an input");
    folder.refuses("good.ll -S -o - --trace -", "would both write");
    folder.calls_misuse("good.ll bad.ll -o x.o", "--out-dir");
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
fn reports_and_traces_overwrite_nothing_else() {
    let folder = Folder::new();
    folder.write("model.json", include_str!("../../../mir-pipeliner/models/generic.json"));
    folder.write("words", "good.ll");
    folder.refuses("good.ll --emit json --pipeline-report=good.json", "would both write");
    folder.refuses("good.ll --trace a.json --pipeline-report=./a.json", "would both write");
    folder.refuses("good.ll --pipeline-model model.json --trace model.json", "would overwrite an input");
    folder.refuses("good.ll --pipeline-model model.json -o model.json", "would overwrite an input");
    folder.refuses("@words -o words", "would overwrite an input");
    let input = fs::File::open(folder.path("good.ll")).unwrap();
    assert!(!mirc().args(["-", "-o"]).arg(folder.path("good.ll")).stdin(input).output().unwrap().status.success());
    assert_eq!(folder.read("good.ll"), GOOD);
    folder.write("old.txt", "old");
    folder.refuses("bad.ll --pipeline-report=old.txt", "bad.ll:2");
    assert_eq!(folder.read("old.txt"), "old");
}

/// A limit on the size of files stops the write half way: with a kill, or with an error as from a full disk.
#[test]
#[cfg(target_os = "linux")]
fn a_write_that_is_cut_short_leaves_only_the_old_file() {
    let folder = Folder::new();
    for (signal, status) in [("-", None), ("''", Some(1))] {
        for flags in ["-o old.html", "--emit null --trace old.html", "--emit null --pipeline-report=old.html"] {
            folder.write("old.html", "old");
            let script = format!("trap {signal} XFSZ; ulimit -c 0; ulimit -f 1; exec \"$0\" \"$1\" {flags}");
            let mut shell = Command::new("sh");
            shell.current_dir(folder.0.path()).args(["-c", &script, env!("CARGO_BIN_EXE_mirc"), DEMO]);
            assert_eq!(shell.output().unwrap().status.code(), status, "{script}");
            assert_eq!(folder.read("old.html"), "old");
            assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 3, "{script}");
        }
    }
}
