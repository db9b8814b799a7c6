//! The coalescer decides the same with maintained intervals as with fresh ones, and with debug values as without.

use mir_core::{Session, text};
use mir_regalloc_testing::{ISA, run, toy_function, toy_module, toy_pipeline};
use mir_testing::seeds;

#[test]
fn debug_values_and_saving_do_not_change_the_code() {
    let (module, mut session) = (toy_module(), Session::default());
    let mut pipelines = ["two-address", "coalesce"].map(toy_pipeline);
    for seed in seeds(100) {
        let mut function = toy_function(seed);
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
