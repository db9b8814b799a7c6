//! The `mirc` command: LLVM IR in, ELF objects out.

mod arguments;
mod assembler;
mod cores;
mod diagnostics;
mod files;
mod output;
mod pipelining;
mod response;
mod tables;
mod trace;

use std::process::ExitCode;

use mir_driver::{Compiler, Targets};

use crate::arguments::Arguments;
use crate::cores::Cores;
use crate::files::Files;
use crate::output::Destination;
use crate::trace::Trace;

// It asks for huge pages, and page faults were a tenth of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit status for bad input or a failed output.
const REFUSED: u8 = 1;
/// The exit status for a fault that mirc finds in its own work.
const FAULT: u8 = 3;

fn main() -> ExitCode {
    let cores = Cores::inherit();
    ExitCode::from(run(&Arguments::read(), cores).unwrap_or_else(|message| {
        diagnostics::print(&diagnostics::plain(&message));
        REFUSED
    }))
}

fn run(arguments: &Arguments, cores: Cores) -> Result<u8, String> {
    if let [word, graphs @ ..] = &arguments.inputs[..]
        && word.as_os_str() == "schedule"
    {
        return pipelining::schedule(arguments, graphs);
    }
    let report = pipelining::Report::asked_for(arguments)?;
    let mut options = arguments.options();
    if let Some(path) = &arguments.pipelining.pipeline_model {
        let Some(model) = pipelining::read(path, mir_pipeliner::Model::from_json) else { return Ok(REFUSED) };
        options.model = Some(model.into());
    }
    let format = options.format;
    let mut compiler = Compiler::new(options);
    if let Some(jobs) = arguments.jobs {
        compiler = compiler.with_threads(jobs);
    }
    if arguments.list_passes {
        let triple = arguments.mtriple.as_deref().unwrap_or(Targets::host_triple());
        let table = tables::passes(&compiler.pipeline(triple).map_err(|error| error.to_string())?);
        return write(&Destination::Standard, |out| out.write_all(table.as_bytes())).map(|()| 0);
    }
    let trace = Trace::install(arguments.trace.is_some(), arguments.remarks);
    let files = Files::new(arguments, format, output::plan(arguments, format)?, cores);
    compiler.compile_batch(&files);
    let (status, loops) = files.into_outcome();
    // An earlier report is worth more than one on nothing but refused files.
    report.filter(|_| status == 0 || !loops.is_empty()).map_or(Ok(()), |report| report.write(&loops, false))?;

    let statistics = compiler.statistics();
    if arguments.stats {
        diagnostics::print(&tables::counts(&statistics));
    }
    if arguments.time_passes {
        diagnostics::print(&tables::times(&statistics));
    }
    if let Some(path) = &arguments.trace {
        write(&Destination::File(path.clone()), |out| trace.write(out))?;
    }
    Ok(status)
}

fn write(to: &Destination, text: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>) -> Result<(), String> {
    to.write(text).map_err(|error| format!("cannot write {}: {error}", to.name()))
}
