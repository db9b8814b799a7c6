//! The passes, judged by the simulator and by their reports.

use std::sync::Arc;

use mir_core::text::print;
use mir_core::{ErrorKind, Pass, Program, Session};
use mir_pipeliner::{BlockScheduler, LayoutKind, LoopReport, Mode, Pipeliner, PipelinerOptions, ReportFormat};
use mir_testing::{Random, seeds};
use serde_json::Value;

use crate::generate::random_loop;
use crate::toy::{Toy, model, parse, pipeline, run_pass, simulate};

pub(crate) const APART: [u64; 3] = [0x10_0000, 0x20_0000, 0x30_0000];

pub(crate) fn assert_same(source: &Program, changed: &Program, trips: u64, [a, b, c]: [u64; 3]) {
    let [expected, found] = [source, changed].map(|program| simulate(&program.functions[0], [trips, a, b, c]));
    let context = || format!("{trips} iterations, {a:#x} {b:#x} {c:#x}\n{}\n{}", print(source), print(changed));
    assert!(expected.written == found.written, "the stores differ in {}", context());
    assert!(found.read.iter().all(|address| expected.read.contains(address)), "a stray load in {}", context());
}

pub(crate) fn json(report: LoopReport) -> Value {
    serde_json::from_str::<Value>(&LoopReport::render(&[report], ReportFormat::Json)).unwrap()["loops"][0].take()
}

/// `%11` and `%12` walk the first two arrays while `body` runs.
pub(crate) fn walk(hints: &str, body: &str) -> Program {
    parse(&format!(
        "JUMP %bb.1\nbb.1{hints}:\n%10:gpr = PHI %0, %bb.0, %20, %bb.1\n%11:gpr = PHI %1, %bb.0, %21, %bb.1\n\
         %12:gpr = PHI %2, %bb.0, %22, %bb.1\n{body}\n%21:gpr = ADDI %11, 8\n%22:gpr = ADDI %12, 8\n\
         %20:gpr = ADDI %10, -1\nBRI %20, 0, 1, %bb.1\nJUMP %bb.2\nbb.2:\nRET"
    ))
}

pub(crate) const SQUARE: &str =
    "%30:gpr = LOAD %11, 0 :: (size 8, align 8)\n%31:gpr = MUL %30, %30\nSTORE %31, %12, 0 :: (size 8, align 8)";

#[test]
fn random_loops_keep_their_meaning_through_every_expander() {
    let loops = seeds(100).count() as u64;
    for expander in [LayoutKind::Staged, LayoutKind::Peeled, LayoutKind::Unrolled] {
        let mut pipelined = 0;
        for seed in seeds(100) {
            let random = &mut Random::new(seed);
            let text = random_loop(random);
            let (source, processor) = (parse(&text), random.pick(&["cortex-a55", "pwr9"]));
            let mut program = source.clone();
            let report = pipeline(&mut program, processor, |options| {
                (options.mode, options.expander) = (Mode::Always, Some(expander))
            });
            pipelined += u64::from(report.left_alone().is_none());
            run_pass(&mut program, &mut BlockScheduler::new(Arc::new(Toy), model(processor)));
            for trips in [1, 2, 3, 4, 5, 6, 7, 9, 14, 23, 24] {
                let near = APART.map(|_| APART[0] + random.below(100) as u64);
                assert_same(
                    &source,
                    &program,
                    trips,
                    if text.contains("noalias") || trips % 2 == 1 { APART } else { near },
                );
            }
        }
        assert!(loops < 100 || pipelined * 10 > loops * 9, "{expander:?} took only {pipelined} of {loops}");
    }
}

#[test]
fn three_instructions_take_a_cycle_and_a_half_behind_an_exact_overlap_check() {
    let source = walk("", SQUARE);
    let mut program = source.clone();
    let report = json(pipeline(&mut program, "cortex-a55", |_| ()));
    assert_eq!(report["schedule"]["interval"], 1.5);
    assert_eq!(report["search"]["verdict"], "optimal");
    assert_eq!(report["expansion"]["overlap_checks"], 1);
    for distance in -80..80 {
        assert_same(&source, &program, 30, [APART[0], APART[0].wrapping_add_signed(distance), 0]);
    }
}

#[test]
fn a_carried_store_has_its_true_distance_and_is_named_in_the_advice() {
    for (offset, bound) in [(8, 8.0), (16, 4.0), (32, 2.0)] {
        let mut program = walk("", &SQUARE.replace("%12, 0", &format!("%11, {offset}")));
        let report = json(pipeline(&mut program, "cortex-a55", |options| options.mode = Mode::Always));
        assert_eq!(report["search"]["recurrence_bound"], bound);
        let advice = format!("without the carried dependence from STORE #2, the bound on II falls from {bound} to 1.5");
        assert_eq!(report["advice"][0], advice);
    }
}

#[test]
fn a_loop_that_is_left_alone_is_unchanged_and_has_a_reason() {
    let chase = parse(
        "JUMP %bb.1\nbb.1:\n%10:gpr = PHI %1, %bb.0, %11, %bb.1\n%11:gpr = LOAD %10, 0 :: (size 8, align 8)\nBRI %11, 0, 1, %bb.1\nJUMP %bb.2\nbb.2:\nRET",
    );
    let mut short = walk("", SQUARE);
    let function = &mut short.functions[0];
    let (count, constant) =
        (function.first_inst(function.entry()).unwrap(), function.isa().opcode_named("MOVI").unwrap());
    function.rewrite(count, constant, &[function.value(count, 0).into(), 3.into()]);
    for (mut program, reason) in [
        (chase, "its number of iterations is not known"),
        (short, "it is likely to run only 3 iterations"),
        (walk("", &format!("{SQUARE}\nFENCE")), "it holds FENCE"),
        (walk(" (no-pipelining)", SQUARE), "it is marked"),
        (walk(" (initiation-interval 1)", SQUARE), "no schedule was found at the requested interval of 1"),
    ] {
        let before = print(&program);
        let report = pipeline(&mut program, "cortex-a55", |_| ());
        assert!(report.left_alone().is_some_and(|given| given.starts_with(reason)), "{:?}", report.left_alone());
        assert_eq!(print(&program), before);
    }
}

#[test]
fn a_requested_interval_is_used() {
    let report = json(pipeline(&mut walk(" (initiation-interval 4)", SQUARE), "cortex-a55", |_| ()));
    assert_eq!((&report["schedule"]["interval"], &report["search"]["verdict"]), (&4.0.into(), &"requested".into()));
}

#[test]
fn a_written_schedule_is_expanded_if_it_is_right() {
    let timed = |times: [u32; 3]| {
        let lines: Vec<_> = SQUARE.lines().zip(times).map(|(line, time)| format!("{line} [time {time}]")).collect();
        walk(" (initiation-interval 3)", &lines.join("\n"))
    };
    let mut program = timed([0, 4, 11]);
    let report = json(pipeline(&mut program, "pwr9", |_| ()));
    assert_eq!((&report["schedule"]["stages"], &report["left_alone"]), (&4.into(), &Value::Null));
    (1..20).for_each(|trips| assert_same(&walk("", SQUARE), &program, trips, APART));
}

#[test]
fn a_wrong_written_schedule_is_an_error_of_the_input() {
    for (hints, times, message, culprit) in [
        (
            " (initiation-interval 3)",
            [" [time 0]", " [time 3]", " [time 11]"],
            "`MUL #1` starts too soon after `LOAD #0`",
            "MUL",
        ),
        (" (initiation-interval 3)", [" [time 0]", " [time 4]", ""], "`STORE #2` has no valid time", "STORE"),
        ("", [" [time 0]", " [time 4]", " [time 11]"], "the loop has no initiation interval", "JUMP"),
    ] {
        let lines: Vec<_> = SQUARE.lines().zip(times).map(|(line, time)| format!("{line}{time}")).collect();
        let mut program = walk(hints, &lines.join("\n"));
        let mut pass = Pipeliner::new(Arc::new(Toy), model("pwr9"), PipelinerOptions::default());
        let function = &mut program.functions[0];
        let error = pass.run(function, &mut Session::default().context(&program.module)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert_eq!(error.to_string(), format!("the schedule of the loop at %bb.1 is wrong: {message}"));
        let culprit = function.insts(function.layout()[1]).find(|&inst| function.info(inst).name == culprit).unwrap();
        assert_eq!(error.offset(), Some(function.location(culprit).input_offset().unwrap() as usize));
    }
}

#[test]
fn without_a_model_only_always_pipelines_and_the_report_says_why() {
    for (mode, reason) in [
        (Mode::Auto, Some("the processor has no scheduling model")),
        (Mode::Never, Some("pipelining is off")),
        (Mode::Always, None),
    ] {
        let mut options = PipelinerOptions::default();
        options.mode = mode;
        options.report = true;
        let reports = run_pass(&mut walk("", SQUARE), &mut Pipeliner::without_model(Arc::new(Toy), options));
        assert_eq!(reports[0].left_alone(), reason);
    }
}

#[test]
fn the_block_scheduler_fills_the_wait_for_a_load() {
    let load = |result, offset| format!("%{result}:gpr = LOAD %1, {offset} :: (size 8, align 8)");
    let store = |value, offset| format!("STORE %{value}, %1, {offset} :: (size 8, align 8)");
    let lines = [load(10, 0), store(10, 16), load(11, 8), store(11, 24), load(12, 20), store(12, 32), "RET".into()];
    let mut program = parse(&lines.join("\n"));
    run_pass(&mut program, &mut BlockScheduler::new(Arc::new(Toy), model("cortex-a55")));
    let function = &program.functions[0];
    let offsets: Vec<_> = function.all_insts().filter_map(|inst| function.operands(inst).get(2)?.imm()).collect();
    assert_eq!(offsets, [0, 8, 16, 24, 20, 32]);
}
