//! The rules on which crate may know which.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use mir_testing::run;

/// All that `package` needs to build, itself included. Flags of `cargo tree` may follow its name.
fn dependencies(package: &str) -> BTreeSet<String> {
    let tree = ["tree", "--offline", "--edges", "normal", "--prefix", "none", "--package"];
    run(Command::new(env!("CARGO")).args(tree).args(package.split(' ')))
        .lines()
        .filter_map(|line| Some(line.split(' ').next()?.into()))
        .collect()
}

#[test]
fn each_crate_stands_on_only_what_it_must() {
    const BELOW_A_TARGET: &str =
        "core check emit lower target-api opt pipeliner regalloc liveness two-address coalescer";
    let allowed = [
        ("core", ""),
        ("check", "core"),
        ("opt", "core"),
        ("llvm", "core"),
        ("pipeliner", "core"),
        ("liveness", "core"),
        ("two-address", "core liveness"),
        ("coalescer", "core liveness"),
        ("regalloc", "core liveness two-address coalescer"),
        ("emit", "core"),
        ("lower", "core emit"),
        ("row-check", "core emit"),
        ("target-api", BELOW_A_TARGET),
        ("x86-64", BELOW_A_TARGET),
        ("aarch64", BELOW_A_TARGET),
        ("ppc64le", BELOW_A_TARGET),
    ];
    for (package, allowed) in allowed {
        for dependency in dependencies(&format!("mir-{package}")) {
            let is_allowed = |own| own == package || allowed.split(' ').any(|allowed| allowed == own);
            assert!(dependency.strip_prefix("mir-").is_none_or(is_allowed), "mir-{package} needs {dependency}");
            assert_ne!(dependency, "rayon", "only the driver starts threads");
        }
    }
}

#[test]
fn each_example_names_only_the_crates_that_it_shows() {
    let shown = [
        ("little-language", "core driver"),
        ("jit", "core jit"),
        ("dsp --no-default-features", "core pipeliner regalloc"),
        ("dsp", "core driver pipeliner regalloc target"),
        ("scheduler", "pipeliner"),
    ];
    for (example, shown) in shown {
        let direct = dependencies(&format!("{example} --depth=1"));
        let named: Vec<_> = direct.iter().filter_map(|name| name.strip_prefix("mir-")).collect();
        assert_eq!(named.join(" "), shown, "{example}");
    }
}

#[test]
fn the_jit_needs_only_the_target_of_its_host() {
    let needed = dependencies("mir-jit");
    assert_eq!(
        ["mir-x86-64", "mir-aarch64", "mir-ppc64le"].iter().filter(|&&target| needed.contains(target)).count(),
        1
    );
    assert!(!dependencies("mir-jit --depth=1").contains("rayon"), "only the driver starts threads");
}

#[test]
fn the_libraries_need_nothing_of_the_command() {
    let needed = dependencies("mir-driver");
    assert!(needed.contains("mir-core"));
    for part in ["clap", "indicatif", "annotate-snippets", "jobserver", "tracing-subscriber"] {
        assert!(!needed.contains(part), "{part}");
    }
}

#[test]
fn shared_code_tests_for_no_architecture() {
    /// Words of LLVM's language: a namespace of intrinsics, a convention, and attributes. The reader must know them.
    const LLVM_WORDS: [&str; 4] = ["    \"aarch64\",", "x86_64_sysvcc", "\"aarch64_\"", "aarch64-jump-table-hardening"];
    let reader = "mir-driver/llvm/src";
    let shared = [
        "mir-core",
        "mir-regalloc",
        "mir-pipeliner/src",
        "mir-target/lower",
        "mir-target/emit",
        "mir-target/api",
        reader,
    ];
    let mut pending: Vec<_> = shared.iter().map(|folder| Path::new("..").join(folder)).collect();
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.ends_with("tests") {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            // The tests at the end of a file may name any architecture.
            let code = text.lines().take_while(|line| line.trim() != "#[test]");
            let code = code.filter(|line| !line.trim_start().starts_with("//"));
            let is_reader = path.starts_with(Path::new("..").join(reader));
            let code = code.filter(|line| !(is_reader && LLVM_WORDS.iter().any(|word| line.contains(word))));
            let names = |line: &&str| ["x86_64", "ppc64le", "aarch64"].iter().any(|name| line.contains(name));
            assert_eq!(code.into_iter().find(names), None, "{}", path.display());
        }
    }
}
