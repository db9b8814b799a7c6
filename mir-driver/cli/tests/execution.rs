//! Compiles the programs in `programs`, runs them, and compares what they print with clang's unoptimised build.
//!
//! `NAME.TARGET.c` is for one target. `NAME.other.c` is the half of `NAME.c` that GCC compiles.
//! `PROGRAMS=abi,frames` runs only those whose paths hold one of these words.

use std::path::Path;

use mir_testing::{Toolchain, files_in, run};

use crate::mid_level::UNOPTIMISED;
use crate::{for_each_target, ir_of, mirc};

/// Clang's flags, and the ways in which mirc compiles the IR that they give.
const BUILDS: &[(&[&str], &[&[&str]])] = &[
    (&["-O0", "-g"], &[&["-O0"], &["-O2"]]),
    (UNOPTIMISED, &[&["-O3"]]),
    (
        &["-O2"],
        &[
            &["-O0"],
            &["-O2"],
            &["-O3"],
            &["-O2", "-S"],
            &["-O2", "--stress-regalloc=4"],
            &["-O0", "--stress-regalloc=4"],
        ],
    ),
    (
        &["-O2", "-fno-vectorize", "-fno-unroll-loops"],
        &[
            &["--pipeline=always", "--expander=staged"],
            &["--pipeline=always", "--expander=peeled"],
            &["--pipeline=always", "--expander=unrolled"],
        ],
    ),
];

fn programs_print_what_clangs_do(toolchain: &Toolchain, folder: &Path) {
    let (mut failures, wanted) = (Vec::new(), std::env::var("PROGRAMS").unwrap_or_default());
    for source in files_in("tests/programs", &["c", "ll"]) {
        let qualifier = Path::new(source.file_stem().unwrap()).extension();
        if qualifier.is_none_or(|target| target == toolchain.name)
            && wanted.split(',').any(|part| source.to_string_lossy().contains(part))
            && std::panic::catch_unwind(|| check(toolchain, &source, folder)).is_err()
        {
            failures.push(source);
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}

fn check(toolchain: &Toolchain, source: &Path, folder: &Path) {
    let other = source.with_extension("other.c");
    let output_with = |code: &Path| {
        let inputs = [code, &other];
        toolchain.link_and_run(&inputs[..1 + usize::from(other.exists())], &folder.join("program"))
    };
    let reference = folder.join("reference.o");
    run(toolchain.clang().args(["-O0", "-fPIE", "-c"]).arg(source).arg("-o").arg(&reference));
    let expected = output_with(&reference);
    for (clang_flags, ways) in BUILDS {
        let ir = ir_of(toolchain, source, clang_flags, folder);
        for flags in *ways {
            let code = folder.join(if flags.contains(&"-S") { "code.s" } else { "code.o" });
            run(mirc().args(*flags).args(["--verify", "--mtriple", toolchain.triple]).arg(&ir).arg("-o").arg(&code));
            assert_same_lines(&output_with(&code), &expected, (source, clang_flags, flags));
        }
    }
}

/// Fails with the lines that differ, and with how `output` was made.
pub(crate) fn assert_same_lines(output: &str, expected: &str, how: impl std::fmt::Debug) {
    let differences: Vec<_> = output.lines().zip(expected.lines()).filter(|(own, right)| own != right).collect();
    assert!(output == expected, "{how:?}: {differences:?}, in {} lines", output.lines().count());
}

for_each_target!(programs_print_what_clangs_do);
