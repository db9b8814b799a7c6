//! Each file in `transformations` goes through the pass that it is named for.
//!
//! A function whose name starts with `keeps_` must stay as it is, and the pass must change every other. So only those
//! are in the expected output. Each transformation of the pass must fire.

use mir_core::{Isa, Pass, Session, Type, text};
use mir_opt::*;

#[test]
fn each_transformation_fires_only_where_it_may() {
    let mut passes: [Box<dyn Pass>; _] = [
        Box::new(OrderBlocks::from_size(4)),
        Box::new(Simplify::default()),
        Box::new(SimplifyFlow::default()),
        Box::new(ImpliedConditions::rewriting_exits()),
        Box::new(ThreadJumps::default()),
        Box::new(SwitchTables::new(Type::I64)),
        Box::new(NumberValues::default()),
        Box::new(DeadStores::default()),
        Box::new(RotateLoops::default()),
        Box::new(DeleteLoops::default()),
        Box::new(UnrollLoops::default()),
        Box::new(HoistInvariants::default()),
        Box::new(WidenCounters::new(Type::I64)),
    ];
    let mut faults = Vec::new();
    mir_testing::file_tests("tests/transformations", "mir", |path, source| {
        let name = path.file_stem().unwrap();
        let pass = passes.iter_mut().find(|pass| name == pass.name()).unwrap();
        let program = text::parse_for(source, &Isa::generic()).and_then(|program| program.verify().map(|()| program));
        let Ok(program) = program.inspect_err(|error| faults.push(format!("{name:?}: {error:?}"))) else {
            return String::new();
        };
        let (module, mut session, mut output) = (program.module, Session::default(), String::new());
        session.enable_counts();
        for mut function in program.functions {
            function.compact();
            let before = text::print_function(&function, &module);
            pass.run(&mut function, &mut session.context(&module)).unwrap();
            function.verify(&module).unwrap_or_else(|error| panic!("{name:?} afterwards: {error}"));
            function.compact();
            let after = text::print_function(&function, &module);
            match (module[function.symbol].name().starts_with("keeps_"), after == before) {
                (true, true) => {}
                (false, false) => output += &after,
                (true, false) => faults.push(format!("{name:?} must not make{after}")),
                (false, true) => faults.push(format!("{name:?} must change{after}")),
            }
        }
        let idle = pass.transforms().iter().filter(|&&transform| session.counts().all(|(fired, _)| fired != transform));
        faults.extend(idle.map(|transform| format!("{} never fires", transform.name())));
        output
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
