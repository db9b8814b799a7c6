//! The `mirc` command: LLVM IR in, ELF objects out. It is also `mirc cc`, `mirc c++` and `cargo mirc`.

mod arguments;
mod assembler;
mod back_end;
mod cargo;
mod cc;
mod choices;
mod cores;
mod destination;
mod diagnostics;
mod files;
mod input;
mod llc_flags;
mod loops;
mod outputs;
mod processors;
mod programs;
mod response;
mod schedule;
mod status;
mod tables;
mod trace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use mir_driver::{Compiler, Targets};

use crate::arguments::Arguments;
use crate::cc::Dialect;
use crate::cores::{Cores, Jobserver};
use crate::destination::Destination;
use crate::files::Files;
use crate::status::Status;
use crate::trace::Trace;

// It asks for huge pages, and page faults were a tenth of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let jobserver = Jobserver::inherit();
    let mut words = std::env::args_os();
    let program = PathBuf::from(words.next().unwrap_or_default());
    let words: Vec<OsString> = words.collect();

    // A link to this program chooses the command by its name.
    let name = program.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let outcome = match (name, words.first().and_then(|word| word.to_str())) {
        _ if let Some(folder) = cargo::linker_folder(&program) => cargo::link(folder, words, &jobserver),
        (cargo::WRAPPER_NAME, _) => cargo::wrap_rustc(words, &jobserver),
        ("cargo-mirc", _) => cargo::run(&words),
        ("mirc-cc", _) => cc::run(Dialect::C, &words, &jobserver),
        ("mirc-c++" | "mirc-cxx", _) => cc::run(Dialect::Cpp, &words, &jobserver),
        (_, Some("cargo")) => cargo::run(&words[1..]),
        (_, Some("cc")) => cc::run(Dialect::C, &words[1..], &jobserver),
        (_, Some("c++")) => cc::run(Dialect::Cpp, &words[1..], &jobserver),
        _ => return compile_ir(&jobserver),
    };
    ExitCode::from(outcome.map_or_else(status::Failure::report, |()| 0))
}

fn compile_ir(jobserver: &Jobserver) -> ExitCode {
    let status = run(&Arguments::read(), Cores::new(jobserver)).unwrap_or_else(|message| {
        diagnostics::print(&diagnostics::plain(&message));
        Status::Refused
    });
    ExitCode::from(status as u8)
}

fn run(arguments: &Arguments, cores: Cores) -> Result<Status, String> {
    if let Some(graphs) = arguments.graphs() {
        return schedule::run(arguments, graphs);
    }
    let mut options = arguments.options();
    if let Some(help) = processors::help(&options) {
        Destination::Standard.write_text(&help)?;
        return Ok(Status::Done);
    }
    processors::check(&options);
    options.model = arguments.loops.bundled_model();
    if let (None, Some(path)) = (&options.model, &arguments.loops.pipeline_model) {
        let Some(model) = input::parse_file(path, mir_pipeliner::Model::from_json) else { return Ok(Status::Refused) };
        options.model = Some(model.into());
    }
    let format = options.format;
    let mut compiler = Compiler::new(options);
    if let Some(jobs) = arguments.jobs {
        compiler = compiler.with_threads(jobs);
    }
    if arguments.names_passes() {
        check_names_of_passes(arguments, &compiler);
    }
    if arguments.list_passes {
        let pipeline = compiler.pipeline("").map_err(|error| error.to_string())?;
        Destination::Standard.write_text(&tables::passes(&pipeline))?;
        return Ok(Status::Done);
    }

    let trace = Trace::install(arguments);
    let files = Files::new(arguments, format, outputs::plan(arguments, format)?, cores);
    compiler.compile_batch(&files);
    let (status, loops) = files.into_outcome();

    // An earlier report is worth more than one on nothing but refused files.
    if let Some(report) = &arguments.loops.pipeline_report
        && (status == Status::Done || !loops.is_empty())
    {
        report.write(&loops, false)?;
    }
    let statistics = compiler.statistics();
    if arguments.stats {
        diagnostics::print(&tables::counts(&statistics));
    }
    if arguments.time_passes {
        diagnostics::print(&tables::times(&statistics));
    }
    if let Some(path) = &arguments.trace {
        Destination::named(path).write_text(&trace.to_json())?;
    }
    Ok(status)
}

/// Exits before any input is read if the passes that the flags name suit no target that an input could have. Targets
/// have passes of their own, so a name may still turn out to be wrong for one input.
fn check_names_of_passes(arguments: &Arguments, compiler: &Compiler) {
    let targets = Targets::default();
    // An unsupported triple is reported for each input.
    if arguments.mtriple.as_ref().is_some_and(|triple| targets.configure(triple, "", "").is_err()) {
        return;
    }
    let mut first_error = None;
    for architecture in targets.architectures() {
        match compiler.pipeline(&format!("{}-linux-gnu", architecture.name)) {
            Ok(_) => return,
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    if let Some(error) = first_error {
        arguments::misuse(error);
    }
}
