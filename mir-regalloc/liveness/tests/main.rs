//! Fresh intervals agree with a plain data-flow analysis.

use std::collections::BTreeSet;

use mir_core::{Block, Function, Inst, LaneMask, Module, RegFlags, Session, VReg, text};
use mir_liveness::Liveness;
use mir_regalloc_testing::{ISA, run, toy_function, toy_pipeline};
use mir_testing::seeds;

type Lanes = BTreeSet<(VReg, u32)>;

fn all_lanes(function: &Function, vreg: VReg) -> LaneMask {
    ISA.registers().class(function.class(vreg)).lanes()
}

fn step_back(function: &Function, inst: Inst, live: &mut Lanes) {
    let operands = || function.reg_operands(inst).filter_map(|(_, operand)| Some((operand.reg.vreg()?, operand)));
    for (vreg, def) in operands().filter(|(_, operand)| operand.is_def()) {
        let all = all_lanes(function, vreg);
        let ended = if def.flags.contains(RegFlags::UNDEF) { all } else { def.sub.lanes(all) };
        ended.iter().for_each(|lane| _ = live.remove(&(vreg, lane)));
    }
    for (vreg, input) in operands().filter(|(_, operand)| operand.is_use() && operand.reads()) {
        live.extend(input.sub.lanes(all_lanes(function, vreg)).iter().map(|lane| (vreg, lane)));
    }
}

fn check(function: &Function, analysis: &Liveness, seed: u64) {
    let live_out = |live_in: &[Lanes], block: Block| -> Lanes {
        function.successors(block).iter().flat_map(|successor| live_in[successor.index()].clone()).collect()
    };
    let (mut live_in, mut is_changed) = (vec![Lanes::new(); function.block_count()], true);
    while std::mem::take(&mut is_changed) {
        for &block in function.layout() {
            let mut live = live_out(&live_in, block);
            function.insts_reversed(block).for_each(|inst| step_back(function, inst, &mut live));
            is_changed |= std::mem::replace(&mut live_in[block.index()], live) != live_in[block.index()];
        }
    }
    let (indexes, vregs) = (analysis.indexes(), (0..function.vreg_count()).map(VReg::new));
    let lanes = Vec::from_iter(vregs.flat_map(|vreg| all_lanes(function, vreg).iter().map(move |lane| (vreg, lane))));
    for &block in function.layout() {
        let mut live = live_out(&live_in, block);
        for inst in function.insts_reversed(block) {
            step_back(function, inst, &mut live);
            let point = indexes.point(inst);
            assert_eq!((indexes.inst_at(function, point), indexes.block_at(point)), (Some(inst), block));
            let found = lanes.iter().filter(|&&(vreg, lane)| analysis.lane(vreg, lane).at(point).is_some());
            assert_eq!(Lanes::from_iter(found.copied()), live, "seed {seed}, {inst}");
            assert!(live.iter().all(|&(vreg, _)| analysis.range(vreg).at(point).is_some()), "seed {seed}, {inst}");
        }
        // A value is either merged where it enters a block, or leaves each predecessor.
        for &(vreg, lane) in &live {
            let value_at = |point| analysis.lane(vreg, lane).at(point).unwrap().value;
            let (start, predecessors) = (indexes.block_start(block), function.predecessors(block));
            let mut leaving = predecessors.iter().map(|&from| value_at(indexes.block_end(from).previous()));
            let is_merged = analysis.definition(value_at(start)).point == start;
            assert_eq!(leaving.all(|value| value == value_at(start)), !is_merged, "seed {seed}, {block}, {vreg}");
        }
    }
}

#[test]
fn each_lane_is_live_exactly_where_it_may_still_be_read() {
    let (module, mut session) = (Module::default(), Session::default());
    let mut pipeline = toy_pipeline("coalesce");
    for seed in seeds(150) {
        let function = run(&mut pipeline, &toy_function(seed), &module, &mut session).unwrap();
        check(&function, &session.context(&module).analysis::<Liveness>(&function), seed);
    }
}

/// So many blocks are walked a word at a time.
#[test]
fn long_ranges_in_a_large_function_are_exact_too() {
    const BLOCKS: usize = 1100;
    let mut source = String::from("mir 1\nfunction @f {\nisa: toy\nproperties: selected no-phis\nbb.entry:\n");
    (0..8).for_each(|value| source += &format!("%{value}:gpr = LI 0\n"));
    source += "JUMP %bb.b0\n";
    for block in 0..BLOCKS {
        let (value, near) = (1 + block * 31 % 7, (block + 2 + block * 7919 % 90).min(BLOCKS));
        source += &match block % 97 {
            13 => format!("bb.b{block}:\nUSE %{value}\n"),
            50 if block % 3 == 0 => format!("bb.b{block}:\n%{value} = LI 1\n"),
            _ => format!("bb.b{block}:\n"),
        };
        source += &match block % 11 {
            0 => format!("BNZ %0, %bb.b{block}\nJUMP %bb.b{}\n", block + 1),
            5 => format!("JUMP %bb.b{near}\n"),
            4 => format!("BNZ %0, %bb.b{}\nJUMP %bb.b{}\n", block + 2, block + 1),
            _ => format!("JUMP %bb.b{}\n", block + 1),
        };
    }
    let program = text::parse_for(&format!("{source}bb.b{BLOCKS}:\nRET\n}}\n"), &ISA).unwrap();
    let function = &program.functions[0];
    check(function, &Session::default().context(&program.module).analysis::<Liveness>(function), 0);
}

/// Many ranges that cross the same thousands of blocks are walked a group of words at a time.
#[test]
fn many_ranges_across_many_blocks_are_exact() {
    const BLOCKS: usize = 18_000;
    const VALUES: usize = 200;
    // Each value is written early and read late. Now and then a block leaps far ahead, over one that it never reaches.
    let writer = |value: usize| 7 * value;
    let reader = |value: usize| BLOCKS - 1 - 31 * value;
    let successors = |block: usize| match block % 1500 {
        _ if block == BLOCKS => vec![],
        1450 => vec![block + 2, (block + 5000).min(BLOCKS)],
        1451 => vec![BLOCKS],
        _ => vec![block + 1],
    };
    let mut source = String::from("mir 1\nfunction @f {\nisa: toy\nproperties: selected no-phis\n");
    for block in 0..=BLOCKS {
        source += &format!("bb.{block}:\n");
        for value in 0..VALUES {
            if writer(value) == block {
                source += &format!("%{value}:gpr = LI 0\n");
            } else if reader(value) == block {
                source += &format!("USE %{value}\n");
            }
        }
        source += &match successors(block)[..] {
            [] => "RET\n}\n".into(),
            [near, far] => format!("BNZ %0, %bb.{far}\nJUMP %bb.{near}\n"),
            ref only => format!("JUMP %bb.{}\n", only[0]),
        };
    }
    let program = text::parse_for(&source, &ISA).unwrap();
    let function = &program.functions[0];
    let liveness = Session::default().context(&program.module).analysis::<Liveness>(function);
    // The branches read the first value. The last ones are built after the long shortcuts.
    for value in (1..VALUES).step_by(11) {
        let mut is_live_in = vec![false; BLOCKS + 1];
        for block in (0..=BLOCKS).rev() {
            let is_live_out = successors(block).iter().any(|&next| is_live_in[next]);
            is_live_in[block] = block == reader(value) || is_live_out && block != writer(value);
            let start = liveness.indexes().block_start(Block::new(block));
            assert_eq!(liveness.range(VReg::new(value)).at(start).is_some(), is_live_in[block], "%{value}, {block}");
        }
    }
}
