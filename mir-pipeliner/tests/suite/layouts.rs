//! The peeled layout's blocks.

use std::sync::Arc;

use mir_core::{Block, Function, Opcode};
use mir_pipeliner::{Layout, Schedule, SourceLoop};

use crate::loops::{APART, assert_same, walk};
use crate::toy::{Toy, model};

/// Five operations, which the schedule puts into a stage each.
const FIVE: &str = "%30:gpr = LOAD %11, 0 :: (size 8, align 8, noalias-argument 1)\n%31:gpr = MUL %30, %30\n\
    %32:gpr = SUB %31, %3\n%33:gpr = ANDI %32, 1020\nSTORE %33, %12, 0 :: (size 8, align 8, noalias-argument 2)";

/// The stages that `block` runs, in order.
fn stages(function: &Function, block: Block) -> String {
    let stage =
        |inst| ["LOAD", "MUL", "SUB", "ANDI", "STORE"].iter().position(|&name| name == function.info(inst).name);
    function.insts(block).filter_map(stage).map(|stage| stage.to_string()).collect()
}

#[test]
fn peeled_blocks_are_kernels_without_idle_stages_and_early_exits_land_in_the_shared_epilogs() {
    let source = walk("", FIVE);
    let mut program = source.clone();
    let function = &mut program.functions[0];
    let analysed = SourceLoop::new(function, function.layout()[1], Arc::new(Toy), model("pwr9"), false).unwrap();
    let schedule = Schedule::new(8, vec![5, 12, 19, 26, 33]).unwrap();
    let expansion = analysed.expand(function, &schedule, Layout::Peeled).unwrap();
    expansion.validate(function).unwrap();

    // The way of a long loop, from the kernel's exit on.
    let kernel = expansion.kernel();
    let next = |&block: &Block| function.successors(block).iter().copied().find(|&next| next != block);
    let shared: Vec<Block> = std::iter::successors(next(&kernel), next).take(4).collect();
    assert_eq!(stages(function, kernel), "43210");
    assert_eq!(shared.iter().map(|&block| stages(function, block)).collect::<Vec<_>>(), ["4321", "4", "3243", "4"]);

    let prologs = &expansion.blocks()[1..5];
    assert_eq!(prologs.iter().map(|&block| stages(function, block)).collect::<Vec<_>>(), ["0", "10", "210", "3210"]);
    for (&prolog, &epilog) in prologs.iter().zip(shared.iter().rev()) {
        let exit = function.successors(prolog)[1];
        assert!(exit == epilog || function.successors(exit) == [epilog]);
    }

    // Stage 2 of the newest iteration has moved down by two blocks, and its input passes through a phi in each.
    let moved = function.insts(shared[2]).find(|&inst| function.info(inst).name == "SUB").unwrap();
    let phi = function.defined_by(function.value(moved, 1), Opcode::PHI).unwrap();
    let (passed, _) = function.phi_inputs(phi).find(|&(_, from)| from == shared[1]).unwrap();
    assert_eq!(function.defined_by(passed, Opcode::PHI).map(|phi| function.block_of(phi)), Some(shared[1]));

    expansion.commit(function);
    (1..10).for_each(|trips| assert_same(&source, &program, trips, APART));
}
