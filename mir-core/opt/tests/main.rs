//! Each file in `cases` goes through the pass that it is named for, on a toy target.

mod calls_and_slots;
mod generated;
mod transformations;

use std::sync::Arc;

use mir_core::{Isa, OpcodeFlags as Flags, OpcodeInfo, PReg, Pass, RegClass, RegisterFile, Session, Shape, text};
use mir_opt::*;

fn toy() -> Arc<Isa> {
    const GPR: RegClass = RegClass::new(0);
    const FLAGS: &[PReg] = &[PReg::new(6)];
    const DEF: Shape = Shape::Def(GPR);
    const USE: Shape = Shape::Use(GPR);
    const IMM: Shape = Shape::Imm { min: i64::MIN, max: i64::MAX, step: 1 };
    let mut file = RegisterFile::default();
    let registers: Vec<_> = (0..6).map(|number| file.add_register(format!("r{number}"))).collect();
    file.add_register("flags");
    file.add_class("gpr", 8, &registers);
    file.add_clobbers("c", &registers[..5], &[], 0);
    file.set_callee_saved(&registers[5..]);
    let ends = Flags::TERMINATOR | Flags::BARRIER;
    let rows = [
        OpcodeInfo::new("LI", &[DEF, IMM]).with(Flags::REMATERIALISABLE | Flags::CHEAP),
        OpcodeInfo::new("ADD", &[DEF, USE, USE]).writing(FLAGS),
        OpcodeInfo::new("DIV", &[DEF, USE, USE]).with(Flags::MAY_TRAP),
        OpcodeInfo::new("CMP", &[USE, USE]).writing(FLAGS),
        OpcodeInfo::new("SET", &[DEF]).reading(FLAGS),
        OpcodeInfo::new("LOAD", &[DEF, USE]).with(Flags::LOADS),
        OpcodeInfo::new("STORE", &[USE, USE]).with(Flags::STORES),
        OpcodeInfo::new("CALL", &[Shape::Label]).with(Flags::CALL | Flags::VARIADIC),
        OpcodeInfo::new("BRANCH", &[Shape::Block]).with(Flags::TERMINATOR).reading(FLAGS),
        OpcodeInfo::new("GOTO", &[USE]).with(ends | Flags::INDIRECT_BRANCH),
        OpcodeInfo::new("RET", &[]).with(ends | Flags::RETURN),
    ];
    Arc::new(Isa::new("toy", file, &rows))
}

#[test]
fn a_select_that_would_branch_anyway_skips_the_work_of_an_arm() {
    let text = "mir 1
function @f(i1, TYPE) -> (TYPE) {
bb.0:
  %0:i1, %1:TYPE = G_ARGUMENTS
  %2:TYPE = PRODUCT %1, %1
  %3:TYPE = G_SELECT %0, %2, %1
  G_RETURN %3
}
";
    let mut policy = BranchPolicy::default();
    policy.lacks_float_selects = true;
    for (ty, product, blocks) in [("f64", "G_FMUL", 3), ("i64", "G_MUL", 1)] {
        let text = text.replace("TYPE", ty).replace("PRODUCT", product);
        let mut program = mir_core::text::parse_for(&text, &mir_core::Isa::generic()).unwrap();
        let mut session = mir_core::Session::default();
        SelectToBranch::new(policy).run(&mut program.functions[0], &mut session.context(&program.module)).unwrap();
        program.verify().unwrap();
        assert_eq!(program.functions[0].layout().len(), blocks, "{ty}");
    }
}

#[test]
fn each_pass_gives_the_expected_code() {
    let mut policy = BranchPolicy::default();
    policy.skips_divisions = true;
    policy.skips_loads = true;
    policy.follows_weights = true;
    policy.keeps_simple_loops = true;
    let mut passes: [Box<dyn Pass>; _] = [
        Box::new(ShareSlots::default()),
        Box::new(SplitBranches::default()),
        Box::new(DuplicateReturns::default()),
        Box::new(ReuseCompared::default()),
        Box::new(Frequencies::default()),
        Box::new(ReduceStrength::new(Addressing::IndexTimesSize)),
        Box::new(SelectToBranch::new(policy)),
        Box::new(Sink::default()),
        Box::new(CommonSubexpressions::default()),
        Box::new(Hoist::default()),
        Box::new(DeadCode::default()),
        Box::new(ForwardBlocks::default()),
        Box::new(MergeTails::default()),
        Box::new(Layout::aligning_loops(4)),
        Box::new(DuplicateTails::default()),
    ];
    mir_testing::file_tests("tests/cases", "mir", |path, source| {
        let mut indexed = ReduceStrength::new(Addressing::ScaledIndexAndOffset);
        let name = path.file_stem().unwrap();
        let pass = passes.iter_mut().find(|pass| name == pass.name()).map_or(&mut indexed as _, |pass| &mut **pass);
        let mut program = text::parse_for(source, &toy()).unwrap_or_else(|error| panic!("{name:?}: {error:?}"));
        program.verify().unwrap_or_else(|error| panic!("{name:?}: {error}"));
        let mut output = String::new();
        for function in &mut program.functions {
            pass.run(function, &mut Session::default().context(&program.module)).unwrap();
            function.verify(&program.module).unwrap_or_else(|error| panic!("{name:?} afterwards: {error}"));
            output += &text::print_function(function, &program.module);
        }
        output
    });
}
