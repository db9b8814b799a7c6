//! Runs the front ends and linkers that `mirc cc` and `cargo mirc` stand on.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Output};

use crate::response;
use crate::status::{Failure, Outcome};

pub(crate) fn cannot_run(program: &OsStr, error: io::Error) -> Failure {
    Failure::new(format!("cannot run `{}`: {error}", program.display()))
}

pub(crate) fn cannot_use(path: &Path, error: io::Error) -> Failure {
    Failure::new(format!("cannot use `{}`: {error}", path.display()))
}

pub(crate) fn no_temporary_file(error: io::Error) -> Failure {
    cannot_use(&std::env::temp_dir(), error)
}

/// Fails as `program` did, if it did.
pub(crate) fn check(program: &OsStr, status: ExitStatus) -> Outcome {
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Failure::reported(code as u8)),
        None => {
            let signal = status.signal().unwrap_or_default();
            Err(Failure::new(format!("`{}` was ended by signal {signal}", program.display())))
        }
    }
}

/// Makes this process `command`. It returns only if that cannot start.
pub(crate) fn become_program(command: &mut Command) -> Outcome {
    let error = command.exec();
    Err(cannot_run(command.get_program(), error))
}

pub(crate) fn run(command: &mut Command) -> Outcome {
    let status = command.status().map_err(|error| cannot_run(command.get_program(), error))?;
    check(command.get_program(), status)
}

/// Runs `command` and captures its output, as far as that is not sent elsewhere.
pub(crate) fn output_of(command: &mut Command) -> Outcome<Output> {
    command.output().map_err(|error| cannot_run(command.get_program(), error))
}

/// What `command` writes to standard output. Its messages are shown only if it fails.
pub(crate) fn run_quietly(command: &mut Command) -> Outcome<Vec<u8>> {
    let output = output_of(command)?;
    if !output.status.success() {
        let _ = io::stderr().write_all(&output.stderr);
    }
    check(command.get_program(), output.status)?;
    Ok(output.stdout)
}

/// Runs a program that reads GNU response files, and gives it one if the system cannot pass all the `arguments`.
pub(crate) fn run_tool(program: &OsStr, arguments: &[OsString]) -> Outcome {
    let status = match Command::new(program).args(arguments).status() {
        Err(error) if error.kind() == io::ErrorKind::ArgumentListTooLong => {
            let mut file = tempfile::NamedTempFile::new().map_err(no_temporary_file)?;
            file.write_all(&response::join(arguments)).map_err(no_temporary_file)?;
            Command::new(program).arg(OsString::from_iter([OsStr::new("@"), file.path().as_os_str()])).status()
        }
        status => status,
    };
    check(program, status.map_err(|error| cannot_run(program, error))?)
}
