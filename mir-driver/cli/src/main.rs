//! The `mirc` command: LLVM IR in, ELF objects out.

mod arguments;
mod assembler;
mod cores;
mod diagnostics;
mod files;
mod input;
mod output;
mod pipelining;
mod processors;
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
    if let Some(graphs) = arguments.graphs() {
        return pipelining::schedule(arguments, graphs);
    }
    let mut options = arguments.options();
    if let Some(help) = processors::help(&options) {
        return write(&Destination::Standard, |out| out.write_all(help.as_bytes())).map(|()| 0);
    }
    processors::check(&options);
    if let Some(path) = &arguments.pipelining.pipeline_model {
        let Some(model) = pipelining::read(path, mir_pipeliner::Model::from_json) else { return Ok(REFUSED) };
        options.model = Some(model.into());
    }
    let format = options.format;
    let mut compiler = Compiler::new(options);
    if let Some(jobs) = arguments.jobs {
        compiler = compiler.with_threads(jobs);
    }
    // All built-in targets have the same passes, so a wrong name shows before any input is read.
    let triple = arguments.mtriple.as_deref().unwrap_or(Targets::host_triple());
    if arguments.names_passes() && Targets::default().configure(triple, "", "").is_ok() {
        compiler.pipeline(triple).unwrap_or_else(|error| arguments::misuse(error));
    }
    if arguments.list_passes {
        let table = tables::passes(&compiler.pipeline(triple).map_err(|error| error.to_string())?);
        return write(&Destination::Standard, |out| out.write_all(table.as_bytes())).map(|()| 0);
    }
    let trace = Trace::install(arguments);
    let files = Files::new(arguments, format, output::plan(arguments, format)?, cores);
    compiler.compile_batch(&files);
    let (status, loops) = files.into_outcome();
    // An earlier report is worth more than one on nothing but refused files.
    let report = arguments.pipelining.pipeline_report.as_ref().filter(|_| status == 0 || !loops.is_empty());
    report.map_or(Ok(()), |report| report.write(&loops, false))?;

    let statistics = compiler.statistics();
    if arguments.stats {
        diagnostics::print(&tables::counts(&statistics));
    }
    if arguments.time_passes {
        diagnostics::print(&tables::times(&statistics));
    }
    if let Some(path) = &arguments.trace {
        write(&Destination::named(path), |out| trace.write(out))?;
    }
    Ok(status)
}

fn write(to: &Destination, text: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>) -> Result<(), String> {
    to.write(text).map_err(|error| format!("cannot write {}: {error}", to.name()))
}
