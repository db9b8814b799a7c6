//! The way of one source file: who compiles it, and its steps from the front end to the output.

use std::ffi::{OsStr, OsString};
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use mir_core::{Error, ErrorKind, SymbolKind};
use mir_driver::{Compiled, Format, Level, Targets};

use super::clang::spare_page_faults;
use super::flags::Request;
use super::job::Job;
use super::warnings;
use crate::choices::Choices;
use crate::cores::Jobserver;
use crate::destination::Destination;
use crate::input::is_standard;
use crate::status::{Failure, Outcome};
use crate::{back_end, diagnostics, programs};

const EMIT_IR: &str = "-emit-llvm-bc";
const NO_PASSES: &str = "-disable-llvm-passes";

pub(super) enum Route<'a> {
    Mirc(Box<Unit<'a>>),
    /// mirc cannot do what the job asks.
    Clang {
        reason: String,
    },
    /// The job makes no machine code from source.
    Unchanged,
}

impl<'a> Route<'a> {
    pub(super) fn of(job: &'a Job, choices: Choices) -> Self {
        if job.defers_to_linker() {
            return Self::Clang { reason: "`-flto` leaves the code to the linker".into() };
        }
        let Some(format) = job.format() else { return Self::Unchanged };
        let triple = job.value_of("-triple").unwrap_or_default().to_string_lossy();
        if Targets::default().architecture(&triple).is_err() {
            return Self::Clang { reason: format!("the target `{triple}` is not supported") };
        }
        match Request::of(flags_of(job)) {
            Ok(request) => {
                let level = choices.level(&request.level, request.needs_llvm_passes);
                Self::Mirc(Box::new(Unit { job, request, format, level, choices }))
            }
            Err(flag) => Self::Clang { reason: format!("`{flag}` is not supported") },
        }
    }
}

/// The arguments of a job of the compiler, without its input. Where a flag is repeated, the last one counts.
fn flags_of(job: &Job) -> &[OsString] {
    job.arguments().split_last().map_or(&[], |(_, flags)| flags)
}

/// A job that goes through mirc.
pub(super) struct Unit<'a> {
    job: &'a Job,
    request: Request,
    format: Format,
    level: Level,
    choices: Choices,
}

impl Unit<'_> {
    /// The flags that make the job write the IR that [`Self::finish`] takes.
    pub(super) fn front_end_flags(&self) -> Vec<&'static str> {
        self.flags_for_ir(self.level)
    }

    fn flags_for_ir(&self, level: Level) -> Vec<&'static str> {
        let mut flags = vec![EMIT_IR];
        match level {
            Level::Quick => {}
            Level::Full => flags.push(NO_PASSES),
            _ => {
                // These are the two passes that bring in scalable vectors.
                flags.extend(["-mllvm", "-scalable-vectorization=off"]);
                match self.job.clang_version() {
                    Some(18) => flags.extend(["-mllvm", "-disable-aarch64-lit-all"]),
                    Some(19..) => flags.extend(["-mllvm", "-disable-loop-idiom-vectorize-all"]),
                    _ => {}
                }
            }
        }
        flags
    }

    /// The job with `more` flags and another output, and as yet without an input.
    fn command(&self, more: &[&str], output: &OsStr) -> Command {
        let mut command = Command::new(self.job.program());
        command.args(flags_of(self.job)).args(more).arg("-o").arg(output);
        spare_page_faults(&mut command);
        command
    }

    /// The same for `ir` in place of the source.
    fn command_on_ir(&self, ir: &[u8], more: &[&str], output: &OsStr) -> Outcome<Command> {
        let mut file = tempfile::tempfile().map_err(programs::no_temporary_file)?;
        file.write_all(ir).and_then(|()| file.rewind()).map_err(programs::no_temporary_file)?;
        let mut command = self.command(more, output);
        command.args(["-x", "ir", "-"]).stdin(file);
        Ok(command)
    }

    pub(super) fn run_front_end(&self) -> Outcome<Vec<u8>> {
        let mut command = self.command(&self.front_end_flags(), "-".as_ref());
        ir_from(command.arg(self.job.source()).stdin(Stdio::inherit()))
    }

    /// Compiles the front end's `ir` to `output`.
    pub(super) fn finish(&self, mut ir: Vec<u8>, output: &OsStr, jobserver: &Jobserver) -> Outcome {
        let mut level = self.level;
        // No flag tells of coroutines, and only LLVM's passes can split one. Bitcode too holds the name as it is.
        if level == Level::Full && memchr::memmem::find(&ir, b"llvm.coro.").is_some() {
            level = Level::Optimised;
            ir = ir_from(&mut self.command_on_ir(&ir, &self.flags_for_ir(level), "-".as_ref())?)?;
        }
        // What came through a pipe cannot be read again, so clang would have to go on from the IR.
        let source = self.job.source();
        let is_fleeting = is_standard(source) || source.starts_with("/dev") || !source.is_file();
        let kept_ir = is_fleeting.then(|| ir.clone());

        match self.compile(ir, level, jobserver) {
            Ok((compiled, bytes)) => {
                warnings::report(compiled.warnings(), self.job)?;
                let destination = Destination::named(Path::new(output));
                destination
                    .write(|out| out.write_all(&bytes))
                    .map_err(|error| Failure::new(destination.complaint(&error)))
            }
            Err(refusal) if refusal.kind() == ErrorKind::Input => {
                let reason = refusal.to_string();
                diagnostics::print(&self.choices.hand_over(&self.job.source_name(), "clang", &reason)?);
                self.leave_to_clang(kept_ir.as_deref(), level, output)
            }
            Err(fault) => Err(Failure::fault(&self.job.source_name(), &fault)),
        }
    }

    fn compile(&self, ir: Vec<u8>, level: Level, jobserver: &Jobserver) -> Result<(Compiled, Vec<u8>), Error> {
        let mut options = self.request.options.clone();
        options.level = level;
        options.format = self.format;
        if self.request.forbids_unrolling && level == Level::Full {
            options.disabled.push("unroll-loops".into());
        }
        let compiled = back_end::compile(vec![ir], options, jobserver).remove(0)?;
        self.check_thread_locals(&compiled)?;
        let bytes = back_end::bytes_of(&compiled, self.format)?;
        Ok((compiled, bytes))
    }

    /// Some distributions ask for descriptors in every file. They matter only to a shared library's thread-locals, and
    /// are what mirc uses on AArch64 alone.
    fn check_thread_locals(&self, compiled: &Compiled) -> Result<(), Error> {
        let module = compiled.module();
        let is_lost = self.request.wants_tls_descriptors
            && !module.triple.starts_with("aarch64")
            && !module.is_for_executable
            && module.symbols().values().iter().any(|symbol| symbol.kind == SymbolKind::ThreadLocal);
        if is_lost { Err(Error::input("`-mtls-dialect=gnu2` is not supported")) } else { Ok(()) }
    }

    /// Has clang make the output from the source, or from the `ir` that was made for `level`.
    fn leave_to_clang(&self, ir: Option<&[u8]>, level: Level, output: &OsStr) -> Outcome {
        let mut command = match ir {
            Some(ir) if level == Level::Full => self.command_on_ir(ir, &[], output)?,
            Some(ir) => self.command_on_ir(ir, &[NO_PASSES], output)?,
            None => {
                let mut command = self.command(&[], output);
                command.arg(self.job.source());
                command
            }
        };
        // The front end's warnings have been shown once.
        programs::run_quietly(command.stdout(Stdio::inherit())).map(drop)
    }
}

fn ir_from(command: &mut Command) -> Outcome<Vec<u8>> {
    let output = programs::output_of(command.stderr(Stdio::inherit()))?;
    programs::check(command.get_program(), output.status)?;
    Ok(output.stdout)
}
