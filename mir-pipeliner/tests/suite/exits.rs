//! Loops with an early exit, and loops whose count is not known on entry.

use std::sync::Arc;

use mir_core::text::print;
use mir_core::{Function, Inst, Operand, Position, Program};
use mir_pipeliner::{BlockScheduler, Expansion, Layout, LayoutKind, Mode};
use mir_testing::{Random, seeds};

use crate::generate::random_loop_with_exits;
use crate::loops::{APART, assert_same, json};
use crate::toy::{Toy, model, parse, pipeline, run_pass, simulate};
use crate::validator::{corrupt, expand};

/// `for (; n; n--, p++, q++) { x = *p; BEFORE; if (x == 0) break; *q = *q / x * x * x; }`
fn until_zero(before: &str) -> Program {
    parse(&format!(
        "JUMP %bb.1\nbb.1 (frequency 16.0):\n%10:gpr = PHI %0, %bb.0, %20, %bb.2\n%11:gpr = PHI %1, %bb.0, %21, %bb.2\n\
         %12:gpr = PHI %2, %bb.0, %22, %bb.2\n{before}\n%30:gpr = LOAD %11, 0 :: (size 8, align 8)\n\
         BRI %30, 0, 0, %bb.3\nJUMP %bb.2\n\
         bb.2:\n%31:gpr = LOAD %12, 0 :: (size 8, align 8)\n%32:gpr = DIV %31, %30\n%33:gpr = MUL %32, %30\n\
         %34:gpr = MUL %33, %30\nSTORE %34, %12, 0 :: (size 8, align 8)\n\
         %21:gpr = ADDI %11, 8\n%22:gpr = ADDI %12, 8\n%20:gpr = ADDI %10, -1\nBRI %20, 0, 1, %bb.1\nJUMP %bb.3\n\
         bb.3:\nSTORE %11, %3, 0 :: (size 8, align 8)\nRET"
    ))
}

#[test]
fn random_loops_with_exits_keep_their_meaning() {
    let (loops, mut pipelined) = (seeds(100).count(), 0);
    for seed in seeds(100) {
        let random = &mut Random::new(seed);
        let exits = 1 + random.below(3);
        let text = random_loop_with_exits(random, exits);
        let (source, processor) = (parse(&text), random.pick(&["cortex-a55", "pwr9"]));
        let expander = random.pick(&[LayoutKind::Staged, LayoutKind::Peeled]);
        let mut program = source.clone();
        let report = pipeline(&mut program, processor, |options| {
            (options.mode, options.expander) = (Mode::Always, Some(expander))
        });
        pipelined += usize::from(report.left_alone().is_none());
        run_pass(&mut program, &mut BlockScheduler::new(Arc::new(Toy), model(processor)));
        for trips in [1, 2, 3, 4, 5, 7, 12, 30, 31, 32, 33] {
            let apart = APART.map(|start| start + random.below(1000) as u64);
            let near = APART.map(|_| APART[0] + random.below(100) as u64);
            assert_same(
                &source,
                &program,
                trips,
                if text.contains("noalias") || trips % 2 == 1 { apart } else { near },
            );
        }
    }
    assert!(loops < 100 || pipelined * 2 > loops, "only {pipelined} of {loops} were pipelined");
}

#[test]
fn the_work_behind_an_exit_overlaps_later_iterations() {
    let source = until_zero("");
    let mut program = source.clone();
    let report = json(pipeline(&mut program, "cortex-a55", |_| ()));
    let cycles = |key: &str| report["expansion"][key].as_f64().unwrap();
    assert!(report["left_alone"].is_null() && report["expansion"]["overlap_checks"] == 1, "{report}");
    assert!(1.25 * cycles("cycles_per_iteration") < cycles("source_cycles_per_iteration"), "{report}");
    for distance in -40..40 {
        assert_same(&source, &program, 20, [APART[0], APART[0].wrapping_add_signed(distance), 64]);
    }
}

#[test]
fn a_loop_with_an_exit_that_is_left_alone_is_unchanged_and_has_a_reason() {
    for (processor, before, reason) in [
        ("pwr9", "", "it has an early exit, and the processor runs ahead"),
        (
            "cortex-a55",
            "STORE %10, %3, 0 :: (size 8, align 8)",
            "it has an early exit, and an exit may depend on a store of the same iteration",
        ),
    ] {
        let mut program = until_zero(before);
        let text = print(&program);
        let report = pipeline(&mut program, processor, |_| ());
        assert!(report.left_alone().is_some_and(|given| given.starts_with(reason)), "{:?}", report.left_alone());
        assert_eq!(print(&program), text);
    }
}

/// The error for an expansion of [`until_zero`] that `change` has corrupted.
fn rejection(change: impl Fn(&mut Function, &Expansion)) -> String {
    let mut function = until_zero("").functions.remove(0);
    let expansion = expand(&mut function, Layout::Peeled).unwrap();
    expansion.validate(&function).unwrap();
    change(&mut function, &expansion);
    expansion.validate(&function).unwrap_err().to_string()
}

fn named(function: &Function, expansion: &Expansion, name: &str) -> Vec<Inst> {
    let insts = expansion.blocks().iter().flat_map(|&block| function.insts(block));
    insts.filter(|&inst| function.info(inst).name == name).collect()
}

#[test]
fn what_runs_past_an_exit_or_is_lost_at_one_is_rejected() {
    // The first iteration's load of `*q`, or its division, comes before the test of `*p`.
    for (name, message) in [("LOAD", "it loads what"), ("DIV", "it may trap")] {
        let error = rejection(|function, expansion| {
            let first_load = named(function, expansion, "LOAD")[0];
            let (loaded, other_pointer) =
                (function.value(first_load, 0), function.value(function.phis(function.layout()[1]).nth(2).unwrap(), 1));
            let early = function.duplicate(named(function, expansion, name)[0]);
            let result = function.new_vreg_like(loaded);
            function.place(early, Position::After(first_load));
            function.set_reg(early, 0, result);
            function.set_reg(early, 1, other_pointer);
            if name == "DIV" {
                function.set_reg(early, 2, loaded);
            }
        });
        assert!(error.contains(message), "{error}");
    }

    let error = rejection(|function, expansion| function.remove(*named(function, expansion, "STORE").last().unwrap()));
    assert!(error.contains("the stores differ"), "{error}");

    // Each exit of each row is needed.
    let mut function = until_zero("").functions.remove(0);
    let expansion = expand(&mut function, Layout::Peeled).unwrap();
    let exits = named(&function, &expansion, "BRI").len();
    assert!(exits >= 4);
    for place in 0..exits {
        rejection(|function, expansion| {
            let branch = named(function, expansion, "BRI")[place];
            let jump = function.next_inst(branch).unwrap();
            let stays_if_taken = function.operands(branch)[2] == Operand::Imm(1);
            if stays_if_taken {
                function.operands_mut(jump)[0] = function.operands(branch)[3];
            }
            function.remove(branch);
        });
    }
}

#[test]
fn what_it_accepts_of_corrupted_expansions_with_exits_is_still_right() {
    let (mut tried, mut rejected) = (0, 0);
    for seed in seeds(200) {
        let random = &mut Random::new(seed);
        let exits = 1 + random.below(3);
        let source = parse(&random_loop_with_exits(random, exits)).functions.remove(0);
        let mut function = source.clone();
        let Some(expansion) = expand(&mut function, Layout::Peeled) else { continue };
        let insts: Vec<Inst> = expansion.blocks().iter().flat_map(|&block| function.insts(block)).collect();
        corrupt(&mut function, &insts, random);
        tried += 1;
        if expansion.validate(&function).is_err() {
            rejected += 1;
            continue;
        }
        expansion.commit(&mut function);
        for arguments in (1..20).map(|trips| [trips, (1 << 20) + trips, (2 << 20) + 3 * trips, 3 << 20]) {
            assert!(simulate(&source, arguments).written == simulate(&function, arguments).written, "seed {seed}");
        }
    }
    assert!(tried < 100 || rejected * 5 > tried, "only {rejected} of {tried} were rejected");
}
