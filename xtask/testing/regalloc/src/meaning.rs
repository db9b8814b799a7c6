//! Executes generated functions of the toy machine before and after the passes.

use mir_core::{Function, FunctionFlags, Module, Session, text};
use mir_testing::seeds;

use crate::execute::{Trace, execute, refines};
use crate::generate::toy_function;
use crate::harness::{assert_no_faults, count, run, toy_pipeline};
use crate::toy::ISA;

/// The module that a generated function of the toy machine belongs to.
pub fn toy_module() -> Module {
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

/// Asserts that the passes up to `last` keep the meaning, the live intervals and the debug values of generated
/// functions that have `flags`. If those allow optimisation, each transformation of `last` must fire.
pub fn assert_meaning_is_kept(last: &str, flags: FunctionFlags) {
    let (module, mut session) = (toy_module(), Session::default());
    let print = |function: &Function| text::print_function(function, &module);
    let mut pipeline = toy_pipeline(last);
    let mut faults = Vec::new();
    for seed in seeds(600) {
        let mut function = toy_function(seed);
        function.attributes.flags |= flags;
        let report = match run(&mut pipeline, &function, &module, &mut session) {
            Ok(result) => fault(&execute(&function, seed), &execute(&result, seed))
                .map(|fault| format!("{fault}\n{}", print(&result))),
            Err(error) => Some(error.to_string()),
        };
        faults.extend(report.map(|report| format!("seed {seed}: {report}\nfrom\n{}", print(&function))));
    }
    assert_no_faults(&faults);
    if flags.contains(FunctionFlags::NO_OPTIMISATION) {
        assert!(count(&session, "phi-elimination.join") > 0, "no function was mostly phis");
    } else {
        for transform in pipeline.transforms().filter(|transform| transform.name().starts_with(last)) {
            assert!(count(&session, transform.name()) > 0, "{} never fired", transform.name());
        }
    }
}
