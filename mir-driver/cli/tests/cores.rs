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
