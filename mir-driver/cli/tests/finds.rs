//! What fuzzing found. The first line of each file in `finds` has flags, and after `=>` the words of the refusal if
//! there must be one.

use std::fs;

use crate::mirc;

#[test]
fn each_find_is_compiled_or_refused() {
    let mut failures = String::new();
    for path in fs::read_dir("tests/finds").unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap();
        let line = text.lines().next().unwrap().trim_start_matches(';');
        let (flags, cause) = line.split_once("=> ").map_or((line, None), |(flags, cause)| (flags, Some(cause)));
        let mut command = mirc();
        let output =
            command.args(["--verify", "--emit=null"]).args(flags.split_whitespace()).arg(&path).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        if output.status.code() != Some(cause.is_some().into()) || !said.contains(cause.unwrap_or_default()) {
            failures += &format!("{}: {}\n{said}\n", path.display(), output.status);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
