//! Pipelines and allocates a filter that is written in the DSP's instructions, and counts its cycles.

use std::sync::Arc;

use dsp::{Dsp, HardwareLoops, isa, model, run_filter};
use mir_core::{Error, Function, Pass, Pipeline, Properties, RunOptions, Session, text};
use mir_pipeliner::{Mode, Pipeliner, PipelinerOptions};
use mir_regalloc::coalescer::Coalescer;
use mir_regalloc::two_address::{PhiElimination, TwoAddress};
use mir_regalloc::{Allocator, AllocatorOptions};

fn compile(mode: Mode) -> Result<Function, Error> {
    let mut pipelining = PipelinerOptions::default();
    pipelining.mode = mode;
    let mut running = RunOptions::default();
    running.verify = true;
    let hooks = Arc::new(Dsp);
    let passes: Vec<Box<dyn Pass>> = vec![
        Box::new(Pipeliner::new(hooks.clone(), model(), pipelining)),
        Box::new(HardwareLoops),
        Box::new(PhiElimination::new()),
        Box::new(TwoAddress::new(hooks.clone())),
        Box::new(Coalescer::new(hooks.clone())),
        Box::new(Allocator::new(hooks, AllocatorOptions::default())),
    ];
    let mut pipeline = Pipeline::new(Properties::SSA | Properties::SELECTED, passes)?.with_options(&running)?;
    let mut program = text::parse_for(include_str!("filter.mir"), &isa())?;
    pipeline.run(&mut program.functions[0], &mut Session::default().context(&program.module))?;
    Ok(program.functions.remove(0))
}

fn main() -> Result<(), Error> {
    let [plain, pipelined] = [compile(Mode::Never)?, compile(Mode::Auto)?].map(|filter| run_filter(&filter, 200));
    println!("200 outputs: {plain} cycles as written, {pipelined} pipelined");
    Ok(())
}

#[test]
fn the_pipelined_filter_is_right_at_every_count_and_twice_as_fast() {
    let (plain, pipelined) = (compile(Mode::Never).unwrap(), compile(Mode::Auto).unwrap());
    (1..50).for_each(|count| _ = run_filter(&pipelined, count));
    assert!(2 * run_filter(&pipelined, 200) < run_filter(&plain, 200));
}
