//! The pipeliner's flags and report, and `mirc schedule`.

use std::fs;
use std::path::Path;

use mir_testing::{TOOLCHAINS, Toolchain, run};

use crate::folder::Folder;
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
        ("", &["-mcpu=generic", "--pipeline-model=cortex-a55"], "loop.c:3: II 1.5,"),
        ("", &["-mcpu=cortex-a53"], "loop.c:3: II 2,"),
        ("", &["-mcpu=cortex-a510"], "loop.c:3: II 1,"),
        ("", &["-mcpu=cortex-a520"], "loop.c:3: II 1,"),
        ("", &["-mcpu=generic"], "left alone: the processor has no scheduling model"),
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

/// The verdict on each loop of `text`, as clang compiles it by default.
fn verdicts(toolchain: &Toolchain, text: &str, folder: &Path) -> Vec<String> {
    let (source, report) = (folder.join("loop.c"), folder.join("report.txt"));
    fs::write(&source, text).unwrap();
    let ir = ir_of(toolchain, &source, &["-O2"], folder);
    run(mirc().arg("--verify").arg(format!("--pipeline-report={}", report.display())).arg(ir));
    let verdict = |line: &str| Some(line.strip_prefix("f, block ")?.split_once(": ")?.1.to_owned());
    fs::read_to_string(&report).unwrap().lines().filter_map(verdict).collect()
}

#[test]
fn loops_that_run_a_few_times_or_seldom_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    for toolchain in TOOLCHAINS[1..].iter().filter(|toolchain| toolchain.is_available()) {
        for (before, reason) in [
            ("n &= 7;\n#pragma clang loop vectorize(disable) unroll(disable)", "it is likely to run only"),
            (
                "#pragma clang loop vectorize_width(4) interleave_count(1)",
                "it only finishes a vectorised or unrolled loop",
            ),
            ("if (__builtin_expect(*b != 3, 1)) return;", "less than one iteration in each call"),
        ] {
            let text = format!(
                "void f(long n, float *restrict a, float *b) {{\n{before}\n\
                 for (long i = 0; i < n; i++) a[i] = (b[i] * 3 + 1) * b[i];\n}}\n"
            );
            let found = verdicts(toolchain, &text, folder.path());
            assert!(found.iter().any(|verdict| verdict.contains(reason)), "{}, {before}: {found:?}", toolchain.name);
            // The loop that does the bulk of the work is still taken.
            let bulk = usize::from(before.starts_with('#'));
            assert_eq!(found.iter().filter(|verdict| verdict.starts_with("II ")).count(), bulk, "{before}: {found:?}");
        }
    }
}

/// The benchmark's kernels hold as many values as the schedulers allow.
#[test]
fn no_pipelined_kernel_spills() {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(PIPELINER).join("../xtask/workloads/kernels/kernels.c");
    for toolchain in TOOLCHAINS[1..].iter().filter(|toolchain| toolchain.is_available()) {
        for unrolling in ["-fno-unroll-loops", "-funroll-loops"] {
            let ir =
                ir_of(toolchain, &source, &["-O2", "-fno-vectorize", "-fno-slp-vectorize", unrolling], folder.path());
            let dump = String::from_utf8(mirc().arg("-print-after=allocate").arg(ir).output().unwrap().stderr).unwrap();
            let is_kernel = |block: &&str| block.lines().next().is_some_and(|head| head.contains("kernel"));
            let kernels: Vec<&str> = dump.split("\nbb.").filter(is_kernel).collect();
            assert!(kernels.len() >= 10, "{}: {} kernels", toolchain.name, kernels.len());
            let spilling: Vec<_> =
                kernels.iter().filter(|code| code.contains("SPILL") || code.contains("RELOAD")).collect();
            assert!(spilling.is_empty(), "{} {unrolling}: {spilling:?}", toolchain.name);
        }
    }
}

#[test]
fn a_function_that_is_marked_for_size_is_left_alone() {
    let (toolchain, folder) = (&TOOLCHAINS[2], tempfile::tempdir().unwrap());
    if toolchain.is_available() {
        let text = "__attribute__((cold)) void f(long n, float *a) { do *a++ *= 3; while (--n); }";
        assert_eq!(verdicts(toolchain, text, folder.path()), ["left alone: its function is marked for size"]);
    }
}

#[test]
fn a_loop_that_an_outer_one_enters_with_its_own_value_is_left_alone() {
    let folder = Folder::new();
    let text = "define void @f(ptr %p, i64 %count) {
        entry:
          br label %inner
        inner:
          %i = phi i64 [0, %entry], [%next, %inner], [0, %outer]
          %sum = phi i64 [0, %entry], [%more, %inner], [%item, %outer]
          %address = getelementptr i64, ptr %p, i64 %i
          %item = load i64, ptr %address
          %more = add i64 %sum, %item
          store i64 %more, ptr %address
          %next = add i64 %i, 1
          %is_done = icmp eq i64 %next, %count
          br i1 %is_done, label %outer, label %inner
        outer:
          %again = load volatile i1, ptr %p
          br i1 %again, label %inner, label %end
        end:
          ret void
        }";
    folder.write("nest.ll", text);
    let report = folder.succeeds("nest.ll -mtriple=aarch64-linux-gnu --pipeline=always --verify --pipeline-report");
    assert!(report.contains("left alone: an outer loop enters it again"), "{report}");
}
