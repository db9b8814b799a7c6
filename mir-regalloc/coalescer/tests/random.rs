//! Generated functions keep their meaning, their live intervals and their debug values.
//!
//! `FUNCTIONS=n` sets how many are tried, and `FIRST_SEED=n` where to start.

use std::ops::Range;
use std::sync::Arc;

use mir_core::{Function, Module, Session, text};

use crate::execute::{Trace, execute, refines};
use crate::generate::generate;
use crate::harness::{count, passes, pipeline, run};
use crate::toy::{Hooks, ISA};

pub(crate) fn seeds(default: u64) -> Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect("a number"));
    setting("FIRST_SEED", 0)..setting("FIRST_SEED", 0) + setting("FUNCTIONS", default)
}

fn module() -> Module {
    text::parse_for("mir 1\n@f: function, code\n", &ISA).unwrap().module
}

/// What `new` does that `old` does not allow.
fn fault(old: &Trace, new: &Trace) -> Option<String> {
    if !refines(&old.reads, &new.reads) {
        return Some("it reads other values".into());
    }
    // A variable may now be set at an earlier definition, which can run more or less often than its copy did.
    let is_lost = |(variable, values): &(&u32, &Vec<Vec<_>>)| {
        let now = new.variables.get(variable);
        now.is_some_and(|now| values.iter().any(|old| !now.iter().any(|new| refines(old, new))))
    };
    old.variables.iter().find(is_lost).map(|(variable, _)| format!("debug variable {variable} has other values"))
}

#[test]
fn generated_functions_keep_their_meaning() {
    let (module, mut session) = (module(), Session::default());
    let mut pipelines =
        [pipeline(passes(Arc::new(Hooks)), "two-address"), pipeline(passes(Arc::new(Hooks)), "coalesce")];
    let mut faults = Vec::new();
    for seed in seeds(600) {
        let function = generate(seed);
        let print = |function: &Function| text::print_function(function, &module);
        let old = execute(&function, seed);
        let mut unoptimised = function.clone();
        unoptimised.attributes.flags.insert(mir_core::FunctionFlags::NO_OPTIMISATION);
        for (pipeline, input) in [(0, &function), (1, &function), (0, &unoptimised)] {
            let report = match run(&mut pipelines[pipeline], input, &module, &mut session) {
                Ok(result) => fault(&old, &execute(&result, seed)).map(|fault| (fault, print(&result))),
                Err(error) => Some((error.to_string(), String::new())),
            };
            faults.extend(report.map(|(fault, result)| format!("seed {seed}: {fault}\n{}{result}", print(&function))));
        }
    }
    crate::harness::assert_no_faults(&faults);
    for transform in pipelines[1].transforms() {
        assert!(count(&session, transform.name()) > 0, "{} never fired", transform.name());
    }
}

#[test]
fn debug_values_and_saving_do_not_change_the_code() {
    let (module, mut session) = (module(), Session::default());
    let mut pipelines = ["two-address", "coalesce"].map(|last| pipeline(passes(Arc::new(Hooks)), last));
    for seed in seeds(100) {
        let mut function = generate(seed);
        let mut direct = run(&mut pipelines[1], &function, &module, &mut session).unwrap();
        direct.debug_values_mut().clear();
        function.debug_values_mut().clear();
        let halfway = run(&mut pipelines[0], &function, &module, &mut session).unwrap();
        let saved = text::print_module(&module) + &text::print_function(&halfway, &module);
        let resumed =
            run(&mut pipelines[1], &text::parse_for(&saved, &ISA).unwrap().functions[0], &module, &mut session);
        assert_eq!(
            text::print_function(&direct, &module),
            text::print_function(&resumed.unwrap(), &module),
            "seed {seed}"
        );
    }
}
