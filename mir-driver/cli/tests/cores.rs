//! What a processor's model changes beside the pipeliner: hints on loops, and the instructions that loops get.

use std::fs;

use mir_testing::{TOOLCHAINS, Toolchain, run};

use crate::{ir_of, mirc};

/// What mirc prints with `flags` for the C program `text`, as clang compiles it at `-O2`.
fn compiled(toolchain: &Toolchain, text: &str, flags: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("loop.c");
    fs::write(&source, text).unwrap();
    let ir = ir_of(toolchain, &source, &["-O2"], folder.path());
    run(mirc().args(flags).args(["--verify", "-o", "-"]).arg(ir))
}

#[test]
fn loops_get_hints_only_for_a_processor_with_a_model() {
    let toolchain = &TOOLCHAINS[2];
    if !toolchain.is_available() {
        return;
    }
    let rolled = "_Pragma(\"clang loop vectorize(disable) unroll(disable)\")";
    for (count, pragma, expected) in [
        ("n", rolled, &[][..]),
        ("n & 7", rolled, &["max-trips 7"]),
        ("(unsigned char)n + 3", rolled, &["max-trips 258"]),
        (
            "n",
            "_Pragma(\"clang loop vectorize(disable) unroll_count(4)\")",
            &["max-trips 3", "remainder", "unroll-factor 4"],
        ),
        ("n", "_Pragma(\"clang loop vectorize_width(4) interleave_count(2)\")", &["remainder", "unroll-factor 8"]),
    ] {
        let text = format!("void f(long n, float *a) {{ {pragma} for (long i = 0; i < ({count}); i++) a[i] *= 3; }}");
        let hints = |cpu| {
            let saved = compiled(toolchain, &text, &[cpu, "--stop-after=hint-loops"]);
            let heads = saved.lines().filter(|line| line.starts_with("bb."));
            let facts = heads.flat_map(|head| head.split(['(', ',', ')'])).map(str::trim);
            let is_hint = |fact: &&str| ["remainder", "max-trips", "unroll-"].iter().any(|hint| fact.starts_with(hint));
            let mut hints: Vec<String> = facts.filter(is_hint).map(String::from).collect();
            hints.sort();
            hints
        };
        assert_eq!(hints("-mcpu=cortex-a55"), expected, "{text}");
        assert_eq!(hints("-mcpu=generic"), [""; 0], "{text}");
    }
}

#[test]
fn a_loop_that_updates_interleaved_vectors_in_place_is_pipelined() {
    let toolchain = &TOOLCHAINS[2];
    if toolchain.is_available() {
        let text = "void f(long n, float *restrict a, float *b) {
            for (long i = 0; i < n; i++) a[2 * i] += b[i] * a[2 * i + 1], a[2 * i + 1] -= b[i];
        }";
        let saved = compiled(toolchain, text, &["-mcpu=cortex-a53", "--stop-after=pipeline-loops"]);
        let kernel = saved.split("\nbb.").find(|block| block.lines().next().unwrap().contains("kernel"));
        assert!(kernel.is_some_and(|kernel| kernel.contains("LD2t4S") && kernel.contains("ST2t4S")), "{saved}");
    }
}

#[test]
fn an_accumulation_is_split_only_where_the_model_finds_it_slow() {
    let toolchain = &TOOLCHAINS[2];
    if toolchain.is_available() {
        let text = "long f(long n, short *a, short *b) {
            long s = 0;
            for (long i = 0; i < n; i++) s += a[i] * b[i];
            return s;
        }";
        assert!(compiled(toolchain, text, &["-mcpu=cortex-a55", "-S"]).contains("sadalp"));
        assert!(!compiled(toolchain, text, &["-mcpu=cortex-a510", "-S"]).contains("sadalp"));
    }
}

/// The report on the C program `text`, for Cortex-A55.
fn report(text: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("report.txt");
    compiled(&TOOLCHAINS[2], text, &["-S", &format!("--pipeline-report={}", report.display())]);
    fs::read_to_string(report).unwrap()
}

/// A function that runs `body` for each `i` below `count`, in a loop that clang leaves as it is.
fn rolled(count: &str, body: &str) -> String {
    format!(
        "#define STEP(x) (((x) * 1.5 + 1) * 1.5 + 1)
        void f(long n, double *restrict q, const double *p) {{
            _Pragma(\"clang loop vectorize(disable) unroll(disable)\")
            for (long i = 0; i < {count}; i++) {{ {body} }}
        }}"
    )
}

#[test]
fn each_layout_is_the_choice_for_some_loop() {
    if !TOOLCHAINS[2].is_available() {
        return;
    }
    for (count, body, layout) in [
        ("6", "q[i] = p[i] * p[i] / (p[i] + 1);", "staged"),
        ("9", "#pragma clang fp contract(on)\nq[i] = STEP(1 / STEP(STEP(p[i])));", "peeled"),
        ("n", "q[i] = p[i] * p[i];", "unrolled"),
    ] {
        let report = report(&rolled(count, &format!("\n{body}")));
        assert!(!report.contains("left alone") && report.contains(&format!("layout     {layout}")), "{report}");
    }
}

#[test]
fn the_report_gives_the_reason_and_names_operations_by_their_assembly() {
    if !TOOLCHAINS[2].is_available() {
        return;
    }
    for (count, body, expected) in [
        ("n", "if (p[i] > 0) *(volatile double *)q = 1;", "left alone: it has an `if` that was not converted"),
        ("n", "q[i] = 1; if (q[n - i] > 0) break;", "left alone: it has an early exit, and an exit may depend"),
        ("6", "q[i] = p[i] * p[i];", "left alone: over 6 iterations, the gain is not worth the code: "),
        ("n", "q[i + 1] = q[i] / p[i];", "set by `fdiv d"),
    ] {
        let report = report(&rolled(count, body));
        assert!(report.contains(expected), "{body}: {report}");
    }
}

#[test]
fn an_if_on_an_invariant_must_pay_in_a_run_that_skips_it() {
    if TOOLCHAINS[2].is_available() {
        let with_condition = |condition| {
            report(&rolled("n", &format!("q[2 * i] = p[i]; if ({condition}) q[2 * i + 1] = STEP(STEP(p[i]));")))
        };
        assert!(!with_condition("p[i] > 0").contains("it has an `if`"));
        assert!(with_condition("n & 1").contains("it has an `if`"));
    }
}
