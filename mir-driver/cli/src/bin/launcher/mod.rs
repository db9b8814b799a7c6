//! Starts the `mirc` that was installed with this program, so that the compiler is built and linked only once.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

/// Becomes `mirc COMMAND ARGUMENTS...`. It returns only if that fails.
pub(crate) fn launch(command: &str) -> ExitCode {
    let mirc = std::env::current_exe().map_or_else(|_| "mirc".into(), |own| own.with_file_name("mirc"));
    let error = Command::new(&mirc).arg(command).args(std::env::args_os().skip(1)).exec();
    eprintln!("mirc: error: cannot run `{}`: {error}", mirc.display());
    ExitCode::FAILURE
}
