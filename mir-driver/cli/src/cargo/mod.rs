//! `cargo mirc`: cargo and stable rustc, with mirc in place of LLVM's back end.
//!
//! Under `-C linker-plugin-lto`, rustc writes bitcode wherever it would write an object. So this program plays three
//! parts. It starts cargo. It is cargo's wrapper of rustc, which adds that flag and compiles the bitcode in each
//! library. And it is rustc's linker, which compiles the bitcode of a program before the real linker sees it.

mod invocation;
mod linker;
mod objects;
mod wrapper;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;
use std::{fs, io};

use serde_json::Value;

pub(crate) use self::linker::{link, linker_folder};
pub(crate) use self::wrapper::wrap_rustc;
use crate::choices::{Choices, OPTIMISER_VARIABLE, STRICT_VARIABLE, split_at_dashes};
use crate::destination::Destination;
use crate::programs;
use crate::status::{Failure, Outcome};

/// The name of the link by which cargo runs this program as its wrapper.
pub(crate) const WRAPPER_NAME: &str = "mirc-rustc";
/// It changes when mirc does, so that cargo builds again.
const STAMP_VARIABLE: &str = "MIRC_STAMP";
/// Our folder within cargo's.
const FOLDER: &str = "mirc";

const COMMANDS: [&str; 7] = ["build", "run", "test", "bench", "b", "r", "t"];
const HELP: &str = "\
Builds a Rust project with mirc as the back end, in the folder `mirc` of its target folder.

Usage: cargo mirc build|run|test|bench [--optimiser=mirc|llvm] [--strict] [CARGO'S ARGUMENTS]...

Options:
      --optimiser=mirc|llvm  Who optimises. By default mirc does at opt-level 1, and LLVM above [env: MIRC_OPTIMISER]
      --strict               Fail on code that would go to LLVM's back end [env: MIRC_STRICT=1]
";

pub(crate) fn run(words: &[OsString]) -> Outcome {
    // Cargo passes the name of the subcommand first.
    let (choices, words) = Choices::take_from(words.strip_prefix(&["mirc".into()]).unwrap_or(words))?;
    let (command, words) = match words.split_first() {
        Some((first, _)) if first == "--help" || first == "-h" => {
            return Destination::Standard.write_text(HELP).map_err(Failure::new);
        }
        Some((first, _)) if first == "--version" || first == "-V" => {
            let version = concat!("mirc ", env!("CARGO_PKG_VERSION"), "\n");
            return Destination::Standard.write_text(version).map_err(Failure::new);
        }
        Some((first, rest)) if COMMANDS.iter().any(|known| first == known) => (first, rest),
        _ => return Err(Failure::misuse(format!("name a command\n\n{}", HELP.trim_end()))),
    };
    let (flags, for_program) = split_at_dashes(words);
    if flags.iter().any(|flag| flag == "--help" || flag == "-h") {
        return programs::become_program(cargo().arg(command).arg("--help"));
    }

    let (named_folder, flags) = take_values(flags, "--target-dir");
    let folders = Folders::of(&flags, named_folder.last())?;
    let own_path = own_path()?;
    let wrapper = folders.target.join(WRAPPER_NAME);
    make_link(&own_path, &wrapper).map_err(|error| programs::cannot_use(&wrapper, error))?;

    let mut cargo = cargo();
    cargo.arg(command).arg("--target-dir").arg(&folders.target).args(flags);
    // Unlike variables, these settings do not reach a cargo that a test starts.
    for (key, path) in [("rustc-wrapper", Some(&wrapper)), ("build-dir", folders.build.as_ref())] {
        if let Some(path) = path {
            cargo.arg("--config").arg(format!("build.{key}={}", Value::from(path.to_string_lossy())));
        }
    }
    cargo.env_remove("RUSTC_WRAPPER").args(for_program);
    cargo.env(STAMP_VARIABLE, stamp(&own_path).map_err(|error| programs::cannot_use(&own_path, error))?);
    cargo.envs(choices.optimiser.map(|optimiser| (OPTIMISER_VARIABLE, optimiser.name())));
    cargo.envs(choices.is_strict.then_some((STRICT_VARIABLE, "1")));
    programs::become_program(&mut cargo)
}

fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

fn own_path() -> Outcome<PathBuf> {
    std::env::current_exe().map_err(|error| Failure::new(format!("cannot find the path of mirc: {error}")))
}

fn stamp(program: &Path) -> io::Result<String> {
    let metadata = fs::metadata(program)?;
    let age = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{}-{}-{}", env!("CARGO_PKG_VERSION"), metadata.len(), age.as_secs()))
}

/// Makes or replaces `link` in one step, as another build may be using it.
fn make_link(program: &Path, link: &Path) -> io::Result<()> {
    let folder = link.parent().unwrap_or(link);
    fs::create_dir_all(folder)?;
    let fresh = tempfile::Builder::new().make_in(folder, |name| std::os::unix::fs::symlink(program, name))?;
    Ok(fresh.persist(link)?)
}

/// The values of `FLAG VALUE` and `FLAG=VALUE` in `words`, and the other words.
fn take_values(words: &[OsString], flag: &str) -> (Vec<OsString>, Vec<OsString>) {
    let (mut values, mut others) = (Vec::new(), Vec::new());
    let mut words = words.iter();
    while let Some(word) = words.next() {
        match word.to_str().and_then(|word| word.strip_prefix(flag)) {
            Some("") if let Some(value) = words.next() => values.push(value.clone()),
            Some(rest) if let Some(value) = rest.strip_prefix('=') => values.push(value.into()),
            _ => others.push(word.clone()),
        }
    }
    (values, others)
}

/// Where our builds go. Cargo would take the files of a plain build for up to date, so ours are kept apart.
struct Folders {
    target: PathBuf,
    /// The folder for intermediate files, if the project keeps those elsewhere.
    build: Option<PathBuf>,
}

impl Folders {
    fn of(flags: &[OsString], named: Option<&OsString>) -> Outcome<Self> {
        let mut command = cargo();
        command.args(["metadata", "--no-deps", "--format-version=1"]);
        for flag in ["--manifest-path", "--config"] {
            for value in take_values(flags, flag).0 {
                command.arg(flag).arg(value);
            }
        }
        let metadata: Value = serde_json::from_slice(&programs::run_quietly(&mut command)?).unwrap_or_default();
        let target =
            metadata["target_directory"].as_str().ok_or_else(|| Failure::new("cargo names no target folder"))?;
        let build = metadata["build_directory"].as_str().filter(|&build| build != target);
        let target = named.map_or(Path::new(target), Path::new).join(FOLDER);
        Ok(Self {
            target: std::path::absolute(&target).map_err(|error| programs::cannot_use(&target, error))?,
            build: build.map(|build| Path::new(build).join(FOLDER)),
        })
    }
}
