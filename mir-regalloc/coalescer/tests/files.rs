//! Runs each `files/*.mir` and compares the result with the `.expected` beside it; `BLESS=1` rewrites those.
//!
//! A file's name starts with that of the last pass to run. A line before each function says what must happen in it:
//! `; expect: commute -sink` means that `commute` fires and `sink` does not.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use mir_core::{Session, text};

use crate::harness::{count, passes, pipeline, run};
use crate::toy::{Hooks, ISA};

/// Checks one file, adds its expectations to `seen`, and returns the code that results.
fn check(path: &Path, source: &str, seen: &mut BTreeSet<(String, bool)>, faults: &mut Vec<String>) -> String {
    let last = path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
    let program = text::parse_for(source, &ISA).unwrap_or_else(|error| {
        panic!(
            "{}: {error}, at {:?}",
            path.display(),
            error.offset().and_then(|offset| source[offset..].lines().next())
        )
    });
    program.verify().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let expectations = Vec::from_iter(source.lines().filter_map(|line| line.strip_prefix("; expect:")));
    assert_eq!(expectations.len(), program.functions.len(), "{}: each function has an expectation", path.display());
    let (mut pipeline, mut output) = (pipeline(passes(Arc::new(Hooks)), last), String::new());
    for (function, expectation) in program.functions.iter().zip(expectations) {
        let place = format!("{}: {}", path.display(), program.module.symbols()[function.symbol].name());
        let mut session = Session::default();
        let result = run(&mut pipeline, function, &program.module, &mut session);
        let printed = text::print_function(&result.unwrap_or_else(|error| panic!("{place}: {error}")), &program.module);
        for word in expectation.split_whitespace() {
            let (name, must_fire) = (format!("{last}.{}", word.trim_start_matches('-')), !word.starts_with('-'));
            assert!(pipeline.transforms().any(|known| known.name() == name), "{place}: {name} is unknown");
            if (count(&session, &name) > 0) != must_fire {
                faults.push(format!("{place}: expected {word}\n{printed}"));
            }
            let mut switched_off = Session::default();
            switched_off.disable(&name);
            run(&mut pipeline, function, &program.module, &mut switched_off).unwrap();
            assert_eq!(count(&switched_off, &name), 0, "{place}: {name} is switched off");
            seen.insert((name, must_fire));
        }
        // The lists of numbers and of dropped registers say nothing about the code.
        let is_code =
            |line: &&str| !["  vregs:", "  unused:", "  isa:", "  properties:"].iter().any(|key| line.starts_with(key));
        output.extend(printed.lines().filter(is_code).flat_map(|line| [line, "\n"]));
    }
    output
}

#[test]
fn each_transformation_fires_where_it_must_and_not_elsewhere() {
    let (mut seen, mut faults) = (BTreeSet::new(), Vec::new());
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    mir_testing::file_tests(folder, "mir", |path, source| check(path, source, &mut seen, &mut faults));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    for transform in passes(Arc::new(Hooks)).iter().flat_map(|pass| pass.transforms()) {
        for must_fire in [true, false] {
            assert!(
                seen.contains(&(transform.name().into(), must_fire)),
                "{} lacks a test: {must_fire}",
                transform.name()
            );
        }
    }
}
