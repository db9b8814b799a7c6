//! The pipeliner's flags and report, and `mirc schedule`.

use std::fs;
use std::path::Path;

use test_support::{TOOLCHAINS, run};

use crate::{ir_of, mirc};

const PIPELINER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../mir-pipeliner");

#[test]
fn schedule_prints_the_report_of_a_graph_and_never_overwrites_it() {
    let folder = tempfile::tempdir().unwrap();
    let graph = folder.path().join("fir.json");
    fs::copy(Path::new(PIPELINER).join("examples/fir.json"), &graph).unwrap();
    let schedule =
        |flags: &[&str]| mirc().current_dir(&folder).args(["schedule", "fir.json"]).args(flags).output().unwrap();
    assert!(schedule(&[]).stdout.starts_with(b"fir.json: II 2, 4 stages\n"));
    assert_eq!(schedule(&["--pipeline-report=./fir.json"]).status.code(), Some(1));
    assert!(schedule(&["--pipeline-report=page.html"]).status.success());
    assert!(fs::read_to_string(folder.path().join("page.html")).unwrap().contains("<svg"));
    fs::write(&graph, "{\n  \"operations\": 3\n}").unwrap();
    assert!(String::from_utf8_lossy(&schedule(&[]).stderr).contains("fir.json:2:"));
}

#[test]
fn the_model_the_flags_and_pragmas_decide_which_loops_are_pipelined() {
    let (toolchain, folder) = (&TOOLCHAINS[2], tempfile::tempdir().unwrap());
    if !toolchain.is_available() {
        return;
    }
    let (source, report) = (folder.path().join("loop.c"), folder.path().join("report.txt"));
    let model = format!("--pipeline-model={PIPELINER}/models/cortex-a55.json");
    for (pragma, flags, expected) in [
        ("", &["-mcpu=cortex-a55"][..], "loop.c:3: II 1.5,"),
        ("", &["-mcpu=generic", &model], "loop.c:3: II 1.5,"),
        ("", &["-mcpu=generic"], "left alone: pipelining is off"),
        ("", &["-mcpu=cortex-a55", "--pipeline=never"], "left alone: pipelining is off"),
        ("", &["-mcpu=cortex-a55", "--pipeline=always", "--expander=peeled"], "layout     peeled"),
        ("#pragma clang loop pipeline(disable)", &["-mcpu=cortex-a55"], "left alone: it is marked"),
        ("#pragma clang loop pipeline_initiation_interval(5)", &["-mcpu=cortex-a55"], "II 5,"),
    ] {
        let text =
            format!("void f(long n, float *restrict a, float *b) {{\n{pragma}\nwhile (n--) *a++ = *b++ * 3;\n}}\n");
        fs::write(&source, text).unwrap();
        let ir = ir_of(toolchain, &source, &["-O2", "-g", "-fno-vectorize", "-fno-unroll-loops"], folder.path());
        run(mirc().args(flags).arg("--verify").arg(format!("--pipeline-report={}", report.display())).arg(ir));
        let report = fs::read_to_string(&report).unwrap();
        assert!(report.contains(expected), "{flags:?}: {report}");
    }
}
