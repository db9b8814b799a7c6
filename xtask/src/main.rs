//! The project's own tasks, run as `cargo xtask TASK`.

mod bench;
mod bootstrap;
mod cross;
mod demo;
mod dist;
mod package;
mod test;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

const USAGE: &str = "\
usage: cargo xtask TASK

  demo               compile a bundled program, show what each pass did, link it and run it
  compile FILE...    run an optimised build of mirc with these arguments
  test [ARGUMENT...] check formatting and lints, and run every test; arguments go to `cargo test` alone
  cross [NAME]       run the JIT's tests as programs of the other hosts, under qemu; `test` does that too
  bench [PROGRAM...] measure mirc beside llc on zlib, bzip2, lua, zstd, sqlite, libdeflate, blake3, mid-level,
                     speed, builds, everyday, kernels and verdicts, or on those named;
                     `jit` measures the JIT beside Cranelift
  model CPU          print the pipeliner's model of a processor, derived from llvm-mca
  dist               build a release binary that is optimised by a profile, as target/dist/mirc
  package            package the crates, install mirc from them and from git, and try both outside the checkout
  bootstrap          compile mirc's crates with mirc, and check that the result writes the same objects

The variable MIRC names a mirc to use instead of building one.";

/// Why a task stopped, and the exit status for it.
struct Failure(String, u8);

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string(), 1)
    }
}

type Outcome<T = ()> = Result<T, Failure>;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// The folder that cargo builds in, which holds this program too.
fn target_folder() -> Outcome<PathBuf> {
    let program = std::env::current_exe()?;
    Ok(program.ancestors().nth(2).unwrap_or(root()).into())
}

fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root());
    command
}

fn run(command: &mut Command) -> Outcome {
    let name = command.get_program().display().to_string();
    let status = command.status().map_err(|error| Failure(format!("cannot run `{name}`: {error}"), 1))?;
    let code = status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1);
    if status.success() { Ok(()) } else { Err(Failure(format!("`{name}` failed: {status}"), code)) }
}

/// What `command` prints. Its messages pass through.
fn output_of(command: &mut Command) -> Outcome<String> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| Failure(format!("cannot run `{name}`: {error}"), 1))?;
    if !output.status.success() {
        return Err(Failure(format!("`{name}` failed: {}", output.status), 1));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The command that `MIRC` names, or else a fresh optimised build.
fn build_mirc() -> Outcome<PathBuf> {
    if let Some(given) = std::env::var_os("MIRC") {
        return Ok(given.into());
    }
    run(cargo().args(["build", "--release", "--package", "mir-cli"]))?;
    Ok(target_folder()?.join("release/mirc"))
}

fn main() -> ExitCode {
    let mut words = std::env::args_os().skip(1);
    let (task, arguments): (_, Vec<OsString>) = (words.next().unwrap_or_default(), words.collect());
    let outcome = match (task.to_str(), arguments.is_empty()) {
        (Some("demo"), true) => build_mirc().and_then(|mirc| demo::demo(&mirc)),
        (Some("compile"), false) => build_mirc().and_then(|mirc| run(Command::new(mirc).args(arguments))),
        (Some("test"), _) => test::test(&arguments),
        (Some("cross"), _) => cross::cross(&arguments),
        (Some("bench"), _) => bench::bench(&arguments),
        (Some("model"), false) => run(cargo().args(["run", "--quiet", "--package", "model", "--"]).args(arguments)),
        (Some("dist"), true) => dist::dist(),
        (Some("package"), true) => package::package(),
        (Some("bootstrap"), true) => bootstrap::bootstrap(),
        _ => Err(Failure(format!("no such task\n\n{USAGE}"), 2)),
    };
    let Err(Failure(message, status)) = outcome else { return ExitCode::SUCCESS };
    eprintln!("xtask: {message}");
    ExitCode::from(status)
}
