//! Generated programs are interpreted before and after each pass of the mid-level optimiser.
//!
//! An even seed takes the passes in an order like that of `-O3`. An odd one takes them at random, as each must also
//! work alone, on code that no other has cleaned up.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use mir_check::{Argument, Interpreter, Outcome, generic_arguments, generic_program};
use mir_core::{Function, Module, Pass, Session, Type, text};
use mir_opt::*;
use mir_testing::{Random, seeds};
use rustc_hash::FxHasher;

/// How many sets of arguments each function gets.
const RUNS: u64 = 3;
const RANDOM_PASSES: usize = 14;

fn passes() -> Vec<Box<dyn Pass>> {
    vec![
        Box::new(PromoteSlots::default()),
        Box::new(Simplify::default()),
        Box::new(SimplifyFlow::default()),
        Box::new(Inline::default()),
        Box::new(PromoteSlots::default()),
        Box::new(Simplify::default()),
        Box::new(FindObjects::default()),
        Box::new(NumberValues::default()),
        Box::new(ImpliedConditions::default()),
        Box::new(ThreadJumps::default()),
        Box::new(DeadStores::default()),
        Box::new(DeadCode::default()),
        Box::new(SimplifyFlow::default()),
        Box::new(InferFacts),
        Box::new(OrderBlocks::from_size(0)),
        Box::new(RotateLoops::default()),
        Box::new(SimplifyFlow::default()),
        Box::new(DeleteLoops::default()),
        Box::new(UnrollLoops::default()),
        Box::new(HoistInvariants::default()),
        Box::new(NumberValues::default()),
        Box::new(ImpliedConditions::rewriting_exits()),
        Box::new(WidenCounters::new(Type::I64)),
        Box::new(Simplify::default()),
        Box::new(SwitchTables::new(Type::I64)),
        Box::new(SimplifyFlow::after_threading()),
        Box::new(MarkTailCalls::default()),
    ]
}

/// It spares the runs of a function that a pass has left alone.
fn fingerprint(function: &Function) -> u64 {
    let mut hasher = FxHasher::default();
    (function.signature.flags, function.layout(), function.vreg_count()).hash(&mut hasher);
    for inst in function.all_insts() {
        (function.opcode(inst), function.flags(inst), function.operands(inst), function.memory(inst)).hash(&mut hasher);
    }
    hasher.finish()
}

#[derive(Default)]
struct Tally {
    functions: u64,
    /// The times that a pass changed a function.
    changes: u64,
    /// The runs after those for which the run before was defined, so that they could have failed.
    judged_runs: u64,
}

struct Trial<'a> {
    seed: u64,
    module: &'a Module,
    /// The earlier functions, after their passes.
    done: &'a Vec<Function>,
    session: &'a mut Session,
    tally: &'a mut Tally,
}

impl Trial<'_> {
    fn apply(&mut self, pass: &mut dyn Pass, function: &mut Function) {
        pass.run(function, &mut self.session.context(self.module).with_bodies(self.done)).unwrap();
    }

    /// Takes `original` through the passes at the places `order`.
    fn optimise(&mut self, original: &Function, passes: &mut [Box<dyn Pass>], order: &[usize]) -> Function {
        let interpreter = Interpreter::new(self.module, self.done);
        let start = |run| {
            let arguments = generic_arguments(original, RUNS * self.seed + run);
            (interpreter.run(original, &arguments), arguments)
        };
        let mut runs: Vec<(Outcome, Vec<Argument>)> = (0..RUNS).map(start).collect();
        let mut function = original.clone();
        let mut last_seen = fingerprint(&function);

        for (step, &place) in order.iter().enumerate() {
            self.apply(&mut *passes[place], &mut function);
            let seen = fingerprint(&function);
            if std::mem::replace(&mut last_seen, seen) == seen {
                continue;
            }
            self.tally.changes += 1;
            self.tally.judged_runs += runs.iter().filter(|(outcome, _)| outcome.is_defined()).count() as u64;
            let verdict = function.verify(self.module).map_err(|error| error.to_string()).and_then(|()| {
                runs.iter_mut().try_for_each(|(outcome, arguments)| {
                    let checked = interpreter.check(&function, arguments, outcome);
                    *outcome = checked.map_err(|error| format!("{error}\nfor {arguments:?}"))?;
                    Ok(())
                })
            });
            if let Err(fault) = verdict {
                let mut before = original.clone();
                order[..step].iter().for_each(|&place| self.apply(&mut *passes[place], &mut before));
                let [before, after] = [&before, &function].map(|function| text::print_function(function, self.module));
                panic!("seed {}, pass {}: {fault}\nbefore:{before}\nafter:{after}", self.seed, passes[place].name());
            }
        }
        self.tally.functions += 1;
        function.compact();
        function
    }
}

/// Takes the programs of `seeds` through `passes`, in the order that `order_for` gives for each function.
fn try_programs(
    seeds: Range<u64>,
    passes: &mut [Box<dyn Pass>],
    order_for: impl Fn(u64, &mut Random) -> Vec<usize>,
) -> (Session, Tally) {
    let (mut session, mut tally) = (Session::default(), Tally::default());
    session.enable_counts();
    for seed in seeds {
        let (program, mut random) = (generic_program(seed), Random::new(seed));
        let (module, mut done) = (&program.module, Vec::new());
        for function in &program.functions {
            let mut trial = Trial { seed, module, done: &done, session: &mut session, tally: &mut tally };
            let optimised = trial.optimise(function, passes, &order_for(seed, &mut random));
            done.push(optimised);
        }
    }
    let Tally { functions, changes, judged_runs } = tally;
    println!("{functions} functions, changed {changes} times; {judged_runs} of {} runs judged", RUNS * changes);
    session.counts().for_each(|(transform, count)| println!("{count:9} {}", transform.name()));
    (session, tally)
}

#[test]
fn the_mid_level_passes_refine_each_function() {
    const USUAL_SEEDS: u64 = 1500;
    let mut passes = passes();
    let count = passes.len();
    let (session, tally) = try_programs(seeds(USUAL_SEEDS), &mut passes, |seed, random| match seed % 2 {
        0 => (0..count).collect(),
        _ => (0..RANDOM_PASSES).map(|_| random.below(count)).collect(),
    });
    if seeds(USUAL_SEEDS).count() as u64 >= USUAL_SEEDS {
        assert!(2 * tally.judged_runs > RUNS * tally.changes, "most runs have undefined behaviour");
        let mut idle: BTreeSet<_> = passes.iter().flat_map(|pass| pass.transforms()).map(|it| it.name()).collect();
        session.counts().for_each(|(transform, _)| _ = idle.remove(transform.name()));
        // The interpreter has no C library.
        assert_eq!(Vec::from_iter(idle), ["simplify.library"], "these transformations never fire");
    }
}

/// They rely on the flags and the memory operands that the mid-level passes leave.
#[test]
fn the_generic_passes_of_the_back_end_refine_what_comes_out() {
    let mut policy = BranchPolicy::default();
    policy.skips_divisions = true;
    policy.skips_loads = true;
    let back_end: [Box<dyn Pass>; _] = [
        Box::new(ShareSlots::default()),
        Box::new(SplitBranches::default()),
        Box::new(DuplicateReturns::default()),
        Box::new(ReuseCompared::default()),
        Box::new(Frequencies::default()),
        Box::new(ReduceStrength::new(Addressing::IndexTimesSize)),
        Box::new(SelectToBranch::new(policy)),
        Box::new(Sink::default()),
    ];
    let mut passes: Vec<_> = passes().into_iter().chain(back_end).collect();
    let count = passes.len();
    try_programs(seeds(500), &mut passes, |_, _| (0..count).collect());
}
