//! Pipelines, allocates and packs a filter that is written in the DSP's instructions, and runs its bytes.

use std::sync::Arc;

use dsp::{Dsp, HardwareLoops, Image, assemble, cycles_per_output, filter_cycles, isa, model};
use mir_core::{Error, Pass, Pipeline, Properties, RunOptions, Session, text};
use mir_pipeliner::{LoopReport, Mode, Model, Packer, Pipeliner, PipelinerOptions, ReportFormat};
use mir_regalloc::coalescer::Coalescer;
use mir_regalloc::two_address::{PhiElimination, TwoAddress};
use mir_regalloc::{Allocator, AllocatorOptions};

/// The filter's code for the processor that `model` describes, and the pipeliner's report.
fn compile(mode: Mode, model: Arc<Model>) -> Result<(Image, String), Error> {
    let mut pipelining = PipelinerOptions::default();
    pipelining.mode = mode;
    pipelining.report = true;
    let mut running = RunOptions::default();
    running.verify = true;
    let hooks = Arc::new(Dsp);
    let passes: Vec<Box<dyn Pass>> = vec![
        Box::new(Pipeliner::new(hooks.clone(), model.clone(), pipelining)),
        Box::new(HardwareLoops),
        Box::new(PhiElimination::new()),
        Box::new(TwoAddress::new(hooks.clone())),
        Box::new(Coalescer::new(hooks.clone())),
        Box::new(Allocator::new(hooks.clone(), AllocatorOptions::default())),
        Box::new(Packer::new(hooks, model)),
    ];
    let mut pipeline = Pipeline::new(Properties::SSA | Properties::SELECTED, passes)?.with_options(&running)?;
    let mut program = text::parse_for(include_str!("filter.mir"), &isa())?;
    let mut session = Session::default();
    pipeline.run(&mut program.functions[0], &mut session.context(&program.module))?;

    let bytes = assemble(&program.functions[0]).ok_or_else(|| Error::input("the filter needs a frame"))?;
    let report = LoopReport::render(&session.take_published(), ReportFormat::Text);
    Ok((Image { bytes, entry: Image::START }, report))
}

fn main() -> Result<(), Error> {
    let (plain, _) = compile(Mode::Never, model())?;
    let (pipelined, report) = compile(Mode::Auto, model())?;
    print!("{report}");
    for (filter, how) in [(&plain, "as written"), (&pipelined, "pipelined")] {
        let (all, each) = (filter_cycles(filter, 200), cycles_per_output(filter));
        println!("{how}: {all} cycles for 200 outputs, and {each} for each further one");
    }
    Ok(())
}

#[test]
fn the_filter_is_right_at_every_count_and_its_kernel_runs_at_the_proven_interval() {
    let (plain, _) = compile(Mode::Never, model()).unwrap();
    let (pipelined, report) = compile(Mode::Auto, model()).unwrap();
    for count in 1..50 {
        filter_cycles(&plain, count);
        filter_cycles(&pipelined, count);
    }
    assert!(report.contains("II 2,") && report.contains("optimal"), "{report}");
    assert_eq!(cycles_per_output(&pipelined), 2.0);
}

#[test]
fn code_for_a_latency_that_is_one_cycle_short_runs_and_gives_wrong_answers() {
    for class in ["load", "multiply"] {
        let mut timings = dsp::TIMINGS;
        timings.iter_mut().find(|timing| timing.name == class).unwrap().latency -= 1;
        for mode in [Mode::Never, Mode::Auto] {
            let (filter, _) = compile(mode, dsp::model_with(&timings)).unwrap();
            let run = dsp::run_filter(&filter, 200).unwrap();
            assert!(run.wrong_outputs > 100, "{class}, {mode:?}: {run:?}");
        }
    }
}
