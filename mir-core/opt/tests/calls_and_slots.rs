//! Each file in `calls-and-slots` goes through the pass that it is named for. A function may inline those before it.

use mir_core::{Function, Isa, Pass, Session, text};
use mir_opt::{FindObjects, InferFacts, Inline, MarkTailCalls, PromoteSlots, Settle};

#[test]
fn each_pass_gives_the_expected_code() {
    let mut passes: [Box<dyn Pass>; _] = [
        Box::new(PromoteSlots::default()),
        Box::new(FindObjects::default()),
        Box::new(Inline::default()),
        Box::new(InferFacts),
        Box::new(Settle::default()),
        Box::new(MarkTailCalls::default()),
    ];
    mir_testing::file_tests("tests/calls-and-slots", "mir", |path, source| {
        let name = path.file_stem().unwrap();
        let pass = passes.iter_mut().find(|pass| name == pass.name()).unwrap();
        let program = text::parse_for(source, &Isa::generic()).unwrap_or_else(|error| panic!("{name:?}: {error:?}"));
        program.verify().unwrap_or_else(|error| panic!("{name:?}: {error}"));
        let (module, mut done) = (program.module, Vec::<Function>::new());
        for mut function in program.functions {
            pass.run(&mut function, &mut Session::default().context(&module).with_bodies(&done)).unwrap();
            function.verify(&module).unwrap_or_else(|error| panic!("{name:?} afterwards: {error}"));
            function.compact();
            done.push(function);
        }
        done.iter().map(|function| text::print_function(function, &module)).collect()
    });
}
