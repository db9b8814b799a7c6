//! `mirc cc` and `mirc c++`: clang's command line and front end, with mirc in place of LLVM's back end.
//!
//! Clang's driver turns a command into jobs: compile this, assemble that, link those. We ask it for them and run them
//! in its place. Only a job that makes machine code is changed: its front end stops at IR, and mirc goes on from there.

mod clang;
mod flags;
mod job;
mod shortcut;
mod unit;
mod warnings;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::Path;

use self::clang::{Clang, Listing};
use self::job::Job;
use self::shortcut::Attempt;
use self::unit::Route;
use crate::choices::{Choices, Optimiser};
use crate::cores::Jobserver;
use crate::destination::Destination;
use crate::status::{Failure, Outcome, Status};
use crate::{diagnostics, programs, response};

/// Whether the command stands for `clang` or for `clang++`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    C,
    Cpp,
}

pub(crate) fn run(dialect: Dialect, words: &[OsString], jobserver: &Jobserver) -> Outcome {
    let (choices, words) = Choices::take_from(words)?;
    let clang = Clang::find(dialect)?;
    if shortcut::only_preprocesses(&words) {
        return programs::become_program(clang.command().args(&words));
    }
    let has_spoken = match shortcut::attempt(&clang, &words, choices, jobserver)? {
        Attempt::Compiled => return Ok(()),
        Attempt::Abandoned => true,
        Attempt::NotMade => false,
    };

    let temporaries = tempfile::Builder::new().prefix("mirc-").tempdir().map_err(programs::no_temporary_file)?;
    let Listing { banner, messages, jobs } = clang.list_jobs(&words, temporaries.path())?;
    let is_wrong = messages.contains("error: ");
    if is_wrong && has_spoken {
        return Err(Failure::reported(Status::Refused as u8));
    }
    let routes: Vec<Route<'_>> = jobs.iter().map(|job| Route::of(job, choices)).collect();
    let only_lists = words.iter().any(|word| word == "-###");
    if is_wrong || only_lists || routes.iter().all(|route| matches!(route, Route::Unchanged)) {
        drop(temporaries);
        return leave_to_clang(&clang, &words, choices);
    }

    let is_verbose = jobs.iter().any(Job::is_verbose);
    if is_verbose {
        diagnostics::print(&banner);
    }
    if !has_spoken {
        diagnostics::print(&messages);
    }
    if words.iter().any(|word| word.as_encoded_bytes().starts_with(b"-MJ")) {
        // The driver itself writes this entry of a compilation database, but not when it only lists its jobs.
        programs::run_quietly(clang.command().arg("-fdriver-only").args(&words).env("TMPDIR", temporaries.path()))?;
    }
    run_jobs(&jobs, |job, index| {
        if is_verbose {
            let _ = std::io::stderr().write_all(&response::join(job.words()));
        }
        run_job(job, &routes[index], choices, jobserver)
    })
}

/// Runs a command that makes no machine code from source.
fn leave_to_clang(clang: &Clang, words: &[OsString], choices: Choices) -> Outcome {
    let mut command = clang.command();
    command.args(words);
    let own_lines = if words.iter().any(|word| word == "--version") {
        // Builds know a compiler by the first line, and a cache can tell by this one when the code would change.
        let optimiser = choices.optimiser.map_or("by level", Optimiser::name);
        let strict = if choices.is_strict { ", strict" } else { "" };
        format!("Back end: mirc {} (optimiser: {optimiser}{strict})\n", env!("CARGO_PKG_VERSION"))
    } else if words.iter().any(|word| word == "--help") {
        HELP.into()
    } else {
        return programs::become_program(&mut command);
    };
    let of_clang = programs::run_quietly(&mut command)?;
    Destination::Standard.write_text(&(String::from_utf8_lossy(&of_clang) + own_lines.as_str())).map_err(Failure::new)
}

const HELP: &str = "
MIRC'S OWN OPTIONS:
  --optimiser=mirc|llvm   Who optimises. By default mirc does at -O1 and -Og, and LLVM above [env: MIRC_OPTIMISER]
  --strict                Fail on a file that would go to clang's back end [env: MIRC_STRICT=1]
The variable MIRC_CLANG names the clang to use.
";

/// Goes on after a failure, as clang does, with the jobs that need nothing from a failed one.
fn run_jobs(jobs: &[Job], run_one: impl Fn(&Job, usize) -> Outcome) -> Outcome {
    let mut missing: Vec<&OsStr> = Vec::new();
    let mut worst = 0;
    for (index, job) in jobs.iter().enumerate() {
        if job.arguments().iter().any(|word| missing.contains(&word.as_os_str())) {
            missing.extend(job.output());
        } else if let Err(failure) = run_one(job, index) {
            worst = worst.max(failure.report());
            missing.extend(job.output());
        }
    }
    if worst == 0 { Ok(()) } else { Err(Failure::reported(worst)) }
}

fn run_job(job: &Job, route: &Route<'_>, choices: Choices, jobserver: &Jobserver) -> Outcome {
    match route {
        Route::Mirc(unit) => unit.finish(unit.run_front_end()?, job.output().unwrap_or_default(), jobserver),
        Route::Clang { reason } => {
            diagnostics::print(&choices.hand_over(&job.source_name(), "clang", reason)?);
            programs::run_tool(job.program(), job.arguments())
        }
        Route::Unchanged if job.is_of_clang() => programs::run_tool(job.program(), job.arguments()),
        Route::Unchanged => programs::run_tool(job.program(), job.arguments()).map_err(|failure| {
            let tool = Path::new(job.program()).file_name().unwrap_or_default().display();
            let code = failure.report();
            Failure::new(format!("`{tool}` failed with exit code {code} (use -v to see invocation)"))
        }),
    }
}
