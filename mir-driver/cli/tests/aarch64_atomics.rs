//! AArch64's atomics, with LSE and as exclusive loops.

use std::path::Path;

use mir_testing::{TOOLCHAINS, run, run_with_input};

use crate::{ir_of, mirc};

/// The mnemonics that `body` becomes, of those that access or order memory.
fn accesses(features: &str, body: &str) -> String {
    let module =
        format!("target triple = \"aarch64-linux-gnu\"\ndefine void @f(ptr %p, i32 %v) {{\n{body}\nret void\n}}");
    let assembly =
        run_with_input(mirc().args(["--verify", "-S", "--mattr", features, "-", "-o", "-"]), module.as_bytes());
    let assembly = String::from_utf8(assembly).unwrap();
    let statements = assembly
        .lines()
        .map(str::trim)
        .map(|line| if line.starts_with("dmb") { line } else { line.split(' ').next().unwrap() });
    let is_access = |word: &&str| ["ld", "st", "cas", "swp", "dmb"].iter().any(|start| word.starts_with(start));
    statements.filter(is_access).collect::<Vec<_>>().join("; ")
}

/// The expected sequences are those of "C/C++ Atomics Application Binary Interface Standard for the Arm 64-bit
/// Architecture".
#[test]
fn each_ordering_gets_the_published_sequence() {
    for (body, expected) in [
        ("%x = load atomic volatile i32, ptr %p monotonic, align 4", "ldr"),
        ("%x = load atomic i32, ptr %p acquire, align 4", "ldar"),
        ("%x = load atomic i8, ptr %p seq_cst, align 1", "ldarb"),
        ("store atomic i32 %v, ptr %p monotonic, align 4", "str"),
        ("store atomic i32 %v, ptr %p release, align 4", "stlr"),
        ("store atomic i32 %v, ptr %p seq_cst, align 4", "stlr"),
        ("fence acquire", "dmb ishld"),
        ("fence release", "dmb ish"),
        ("fence seq_cst", "dmb ish"),
        ("fence syncscope(\"singlethread\") seq_cst", ""),
    ] {
        assert_eq!(accesses("+lse", body), expected, "{body}");
    }
    for (ordering, suffix, exclusive) in [
        ("monotonic", "", "ldxr; stxr"),
        ("acquire", "a", "ldaxr; stxr"),
        ("release", "l", "ldxr; stlxr"),
        ("acq_rel", "al", "ldaxr; stlxr"),
        ("seq_cst", "al", "ldaxr; stlxr"),
    ] {
        let add = format!("%x = atomicrmw add ptr %p, i32 %v {ordering}");
        let swap = format!("%x = cmpxchg ptr %p, i32 %v, i32 7 {ordering} monotonic");
        assert_eq!(
            [accesses("+lse", &add), accesses("+lse", &swap)],
            [format!("ldadd{suffix}"), format!("cas{suffix}")]
        );
        assert_eq!([accesses("-lse", &add), accesses("-lse", &swap)], [exclusive; 2]);
    }
}

#[test]
fn exclusive_loops_compute_the_same_under_any_register_pressure() {
    let (toolchain, folder) = (&TOOLCHAINS[2], tempfile::tempdir().unwrap());
    if !toolchain.is_available() {
        return;
    }
    let (code, program) = (folder.path().join("code.s"), folder.path().join("program"));
    let ir = ir_of(toolchain, Path::new("tests/programs/atomics.c"), &["-O2"], folder.path());
    for flags in [&["-O2"][..], &["-O0"], &["-O2", "--stress-regalloc=6"]] {
        run(mirc().args(flags).args(["--verify", "-S", "--mattr=-lse"]).arg(&ir).arg("-o").arg(&code));
        let assembly = std::fs::read_to_string(&code).unwrap();
        assert!(assembly.contains("ldaxrb") && !assembly.contains("casal"));
        assert_eq!(toolchain.link_and_run(&[&code], &program), "done\n");
    }
}
