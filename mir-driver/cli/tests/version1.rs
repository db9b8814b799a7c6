//! Files that were saved in format version 1. Every later release must open them, so they are never rewritten.

use std::path::Path;

use mir_testing::{Toolchain, run};

use crate::{for_each_target, mirc};

fn saved_programs_still_run(toolchain: &Toolchain, folder: &Path) {
    let (object, selected) = (folder.join("primes.o"), format!("{}.mir", toolchain.name));
    for name in ["generic.mir", "generic.json", &selected] {
        let saved = Path::new("tests/version1").join(name);
        run(mirc().args(["--verify", "--mtriple", toolchain.triple]).arg(saved).arg("-o").arg(&object));
        let said = toolchain.link_and_run(&[&object], &folder.join("primes"));
        assert_eq!(said, "78498 primes below 1000000; their sum 37550402023\n", "{name}");
    }
}

for_each_target!(saved_programs_still_run);

#[test]
fn a_saved_model_still_schedules() {
    let words = "generic.mir -mtriple=aarch64-linux-gnu -S -o - --pipeline-model=model.json --pipeline-report";
    let output = mirc().current_dir("tests/version1").args(words.split(' ')).output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && report.contains("slow-port"), "{report}");
}

#[test]
fn a_saved_graph_still_schedules() {
    assert!(run(mirc().args(["schedule", "tests/version1/graph.json"])).contains(": II 2,"));
}
