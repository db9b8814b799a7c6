//! Tests on hand-written functions, with the expected code in a file beside them; `BLESS=1` rewrites that.
//!
//! A line before each function says what must happen in it: `; expect: commute -sink` means that `commute` fires and
//! `sink` does not.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use mir_core::{Error, Function, Isa, Module, Pass, Pipeline, Session, text};

use crate::harness::{count, run, toy_pipeline};
use crate::toy::ISA;

/// Runs a pipeline on a copy of a function, with whatever checks suit the target.
type Runner = fn(&mut Pipeline, &Function, &Module, &mut Session) -> Result<Function, Error>;

/// Checks the `; expect:` lines of files.
pub struct Expectations {
    isa: Arc<Isa>,
    runner: Runner,
    /// The transformations that some function must fire, and those that some must not.
    fired: BTreeSet<String>,
    withheld: BTreeSet<String>,
    faults: Vec<String>,
}

impl Expectations {
    /// For functions of `isa`, which `runner` compiles.
    pub fn new(isa: Arc<Isa>, runner: Runner) -> Self {
        Self { isa, runner, fired: BTreeSet::new(), withheld: BTreeSet::new(), faults: Vec::new() }
    }

    /// Checks the file at `path`, whose expectations name transformations of `pass`. Returns the code that results.
    pub fn check(&mut self, path: &Path, source: &str, pipeline: &mut Pipeline, pass: &str) -> String {
        let program = text::parse_for(source, &self.isa).unwrap_or_else(|error| {
            let line = error.offset().and_then(|offset| source[offset..].lines().next());
            panic!("{}: {error}, at {line:?}", path.display())
        });
        program.verify().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let expectations = Vec::from_iter(source.lines().filter_map(|line| line.strip_prefix("; expect:")));
        assert_eq!(expectations.len(), program.functions.len(), "{}: each function has an expectation", path.display());

        let (module, mut output) = (&program.module, String::new());
        for (function, expectation) in program.functions.iter().zip(expectations) {
            let place = format!("{}: {}", path.display(), module.symbols()[function.symbol].name());
            let mut session = Session::default();
            let result = (self.runner)(pipeline, function, module, &mut session);
            let printed = text::print_function(&result.unwrap_or_else(|error| panic!("{place}: {error}")), module);
            for word in expectation.split_whitespace() {
                let name = format!("{pass}.{}", word.trim_start_matches('-'));
                let must_fire = !word.starts_with('-');
                assert!(pipeline.transforms().any(|known| known.name() == name), "{place}: {name} is unknown");
                if (count(&session, &name) > 0) != must_fire {
                    self.faults.push(format!("{place}: expected {word}\n{printed}"));
                }
                let mut switched_off = Session::default();
                switched_off.disable(&name);
                (self.runner)(pipeline, function, module, &mut switched_off).unwrap();
                assert_eq!(count(&switched_off, &name), 0, "{place}: {name} is switched off");
                let tested = if must_fire { &mut self.fired } else { &mut self.withheld };
                tested.insert(name);
            }
            // The lists of numbers and of dropped registers say nothing about the code.
            let headers = ["  vregs:", "  unused:", "  isa:", "  properties:"];
            let is_code = |line: &&str| !headers.iter().any(|header| line.starts_with(header));
            output.extend(printed.lines().filter(is_code).flat_map(|line| [line, "\n"]));
        }
        output
    }

    /// Fails if an expectation was not met.
    #[track_caller]
    pub fn assert_met(&self) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
    }
}

/// Checks the files in `folder`, which are for the toy machine. A file's name starts with that of the last pass to run.
/// Each transformation of `passes` must have a function in which it fires, and one in which it does not.
pub fn check_toy_files(folder: &str, passes: &[&dyn Pass]) {
    let mut expectations = Expectations::new(ISA.clone(), run);
    mir_testing::file_tests(folder, "mir", |path, source| {
        let last = path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
        expectations.check(path, source, &mut toy_pipeline(last), last)
    });
    expectations.assert_met();
    for name in passes.iter().flat_map(|pass| pass.transforms()).map(|transform| transform.name()) {
        assert!(expectations.fired.contains(name), "{name} lacks a test in which it fires");
        assert!(expectations.withheld.contains(name), "{name} lacks a test in which it does not fire");
    }
}
