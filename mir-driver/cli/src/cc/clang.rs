//! Finds clang, and asks its driver what a command means.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Dialect;
use super::job::{Job, Line};
use crate::status::{Failure, Outcome};

/// The versions whose IR mirc is known to read. A later one is tried too, if it is called `clang`.
pub(super) const OLDEST_VERSION: u32 = 15;
const NEWEST_VERSION: u32 = 22;
const VARIABLE: &str = "MIRC_CLANG";

/// How the lines start that the driver adds to its version under `-v` and `-###`.
const BANNER_STARTS: [&str; 11] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    "System configuration file directory: ",
    "User configuration file directory: ",
    "Found ",
    "Selected ",
    "Candidate multilib: ",
    " (in-process)",
];

pub(super) struct Clang {
    program: PathBuf,
    dialect: Dialect,
}

/// What `clang -###` says.
#[derive(Default)]
pub(super) struct Listing {
    /// The version, the target and the installations that it found.
    pub(super) banner: String,
    /// The driver's warnings and errors.
    pub(super) messages: String,
    pub(super) jobs: Vec<Job>,
}

fn unusable(why: &str) -> Failure {
    Failure::new(format!(
        "{why}\nmirc: note: the front end is clang {OLDEST_VERSION} or later: install it (`apt install clang-19` or \
         `dnf install clang`), or set {VARIABLE} to its path"
    ))
}

/// Whether `path` leads to clang itself. A link of that name may lead to ccache, to distcc or back to mirc.
fn is_clang(path: &Path) -> bool {
    let is_disguised = |real: PathBuf| {
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        ["ccache", "sccache", "distcc", "icecc", "mirc"].iter().any(|start| name.starts_with(start))
    };
    path.is_file() && !path.canonicalize().is_ok_and(is_disguised)
}

/// The newest clang in the first folder of the path that has one.
fn search_path() -> Option<PathBuf> {
    let numbered = (OLDEST_VERSION..=NEWEST_VERSION).rev().map(|version| format!("clang-{version}"));
    let names: Vec<String> = numbered.chain(["clang".into()]).collect();
    std::env::split_paths(&std::env::var_os("PATH")?)
        .find_map(|folder| names.iter().map(|name| folder.join(name)).find(|path| is_clang(path)))
}

impl Clang {
    pub(super) fn find(dialect: Dialect) -> Outcome<Self> {
        let named = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from);
        let program = named.or_else(search_path).ok_or_else(|| unusable("there is no clang on the path"))?;
        Ok(Self { program, dialect })
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args((self.dialect == Dialect::Cpp).then_some("--driver-mode=g++"));
        command
    }

    /// The jobs for `words`. The files that only pass between them are in `temporaries`.
    pub(super) fn list_jobs(&self, words: &[OsString], temporaries: &Path) -> Outcome<Listing> {
        let name = self.program.display();
        let mut command = self.command();
        command.arg("-###").args(words).env("TMPDIR", temporaries);
        let output = command.output().map_err(|error| unusable(&format!("cannot run `{name}`: {error}")))?;

        let mut listing = Listing::default();
        let mut said = output.stderr.as_slice();
        while let Some(line) = Line::read(&mut said) {
            match line {
                Line::Job(job) => listing.jobs.push(job),
                Line::Text(text) if is_of_banner(&text) => listing.banner.push_str(&text),
                Line::Text(text) => listing.messages.push_str(&text),
            }
        }
        // For `--version` the banner goes to standard output, and for a question such as `-dumpmachine` there is none.
        match version_in(&listing.banner).or_else(|| version_in(&String::from_utf8_lossy(&output.stdout))) {
            Some(version) if version < OLDEST_VERSION => Err(unusable(&format!("`{name}` is clang {version}"))),
            None if !listing.jobs.is_empty() || listing.messages.contains("gcc version") => {
                Err(unusable(&format!("`{name}` is not clang")))
            }
            _ => Ok(listing),
        }
    }
}

/// Has glibc give a front end its heap in huge pages and in large steps. Page faults were up to a tenth of its time.
pub(super) fn spare_page_faults(front_end: &mut Command) {
    const TUNABLES: &str = "GLIBC_TUNABLES";
    const LARGE_STEPS: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000:\
        glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.tcache_count=1000";
    if std::env::var_os(TUNABLES).is_none() {
        front_end.env(TUNABLES, LARGE_STEPS);
    }
}

fn is_of_banner(line: &str) -> bool {
    version_in(line).is_some() || BANNER_STARTS.iter().any(|start| line.starts_with(start))
}

fn version_in(banner: &str) -> Option<u32> {
    banner.split_once("clang version ")?.1.split('.').next()?.parse().ok()
}
