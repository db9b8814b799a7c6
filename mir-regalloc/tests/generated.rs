//! Seeded functions over seeded register files. `SEEDS=0..1000000` runs other seeds than the usual few.

use mir_check::Machine;
use mir_core::{FunctionFlags, Program, Session, text};
use mir_regalloc_testing::{assert_no_faults, count};
use mir_testing::{Random, seeds};

use crate::harness::{options, pipeline, prove};

/// A function whose blocks differ widely in frequency, as splitting follows those.
fn program(machine: &Machine, seed: u64) -> Program {
    let mut program = if seed.is_multiple_of(16) { machine.function_of(seed, 40) } else { machine.function(seed) };
    let function = &mut program.functions[0];
    let mut random = Random::new(seed);
    for rank in 1..function.layout().len() {
        let block = function.layout()[rank];
        function.block_mut(block).frequency = random.pick(&[0.001, 0.01, 0.1, 0.5, 1.0, 8.0, 8.0, 64.0]);
    }
    program
}

#[test]
fn the_checker_accepts_every_allocation() {
    let (mut session, mut faults) = (Session::default(), Vec::new());
    for seed in seeds(300) {
        let machine = Machine::generate(seed);
        let program = program(&machine, seed);
        let options = options(seed % 7 < 2, (seed % 5 == 0).then_some(seed as usize / 5 % 4));
        let mut pipeline = pipeline(&machine, options, seed % 3 != 0, "allocate");
        if let Err(error) = prove(&mut pipeline, &program.functions[0], &program.module, &mut session) {
            faults.push(format!("seed {seed}: {error}\n{}", text::print(&program)));
        }
    }
    assert_no_faults(&faults);
    let pipeline = pipeline(&Machine::generate(0), options(false, None), false, "allocate");
    // Only a huge function is thinned, and registers seldom run out. Both have tests of their own.
    let is_common =
        |name: &str| name.starts_with("allocate.") && !["allocate.thin", "allocate.uncoalesce"].contains(&name);
    for transform in pipeline.transforms().filter(|transform| is_common(transform.name())) {
        assert!(count(&session, transform.name()) > 0, "{} never fired", transform.name());
    }
}

#[test]
fn the_checker_accepts_unoptimised_functions() {
    let (mut session, mut faults, mut functions) = (Session::default(), Vec::new(), 0);
    for seed in seeds(150) {
        let machine = Machine::generate(seed);
        let mut program = program(&machine, seed);
        program.functions[0].attributes.flags |= FunctionFlags::NO_OPTIMISATION;
        let mut pipeline = pipeline(&machine, options(false, None), true, "allocate");
        if let Err(error) = prove(&mut pipeline, &program.functions[0], &program.module, &mut session) {
            faults.push(format!("seed {seed}: {error}\n{}", text::print(&program)));
        }
        functions += 1;
    }
    assert_no_faults(&faults);
    let by_blocks = count(&session, "allocate.by-blocks");
    assert!(functions < 100 || 4 * by_blocks > functions, "only {by_blocks} of {functions}");
}

#[test]
fn each_transformation_can_be_switched_off() {
    let names = Vec::from_iter(pipeline(&Machine::generate(0), options(false, None), false, "allocate").transforms());
    // Without `uncoalesce`, a function may be refused.
    let is_optional = |name: &str| name.starts_with("allocate.") && name != "allocate.uncoalesce";
    for (transform, first) in names.iter().filter(|transform| is_optional(transform.name())).zip(0..) {
        let mut session = Session::default();
        session.disable(transform.name());
        for seed in first * 20..first * 20 + 20 {
            let machine = Machine::generate(seed);
            let (program, mut pipeline) =
                (program(&machine, seed), pipeline(&machine, options(false, None), true, "allocate"));
            prove(&mut pipeline, &program.functions[0], &program.module, &mut session).unwrap();
        }
        assert_eq!(count(&session, transform.name()), 0, "{}", transform.name());
    }
}

#[test]
fn neither_saving_nor_debug_values_nor_earlier_functions_change_the_result() {
    for seed in seeds(80) {
        let machine = Machine::generate(seed);
        let (mut program, session) = (program(&machine, seed), &mut Session::default());
        let mut used = pipeline(&machine, options(false, None), false, "allocate");
        let earlier = machine.function(!seed);
        prove(&mut used, &earlier.functions[0], &earlier.module, session).unwrap();
        let mut direct = prove(&mut used, &program.functions[0], &program.module, session).unwrap();

        let mut before = pipeline(&machine, options(false, None), false, "two-address");
        program.functions[0] = prove(&mut before, &program.functions[0], &program.module, session).unwrap();
        let mut resumed = text::parse_for(&text::print(&program), machine.isa()).unwrap();
        let function = &mut resumed.functions[0];
        function.debug_values_mut().clear();
        let mut fresh = pipeline(&machine, options(false, None), false, "allocate");
        fresh.run(function, &mut session.context(&resumed.module)).unwrap();
        direct.debug_values_mut().clear();
        assert_eq!(
            text::print_function(function, &resumed.module),
            text::print_function(&direct, &program.module),
            "seed {seed}"
        );
    }
}
