//! Starts clang only once for the command that builds run most: `-c SOURCE -o OBJECT`.
//!
//! Starting clang costs about as much as parsing a small file, so asking it with `-###` first would slow a build down.
//! Instead the driver runs the command itself, with its output led to us, and with two additions:
//!
//! - `CC_PRINT_OPTIONS` makes it print its job, as `-###` would, just before it runs that in the same process.
//! - The job gets a response file that is our pipe, so it waits until we have read the job and added our flags.
//!
//! So clang still says what the command means. The words are looked at only to guess whether this will work. If the
//! job is not the expected one, it is stopped before it has read or written anything.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::Stdio;

use super::clang::{Clang, OLDEST_VERSION, spare_page_faults};
use super::job::{Job, Line};
use super::unit::Route;
use crate::choices::Choices;
use crate::cores::Jobserver;
use crate::programs;
use crate::status::Outcome;

const TO_US: &str = "/dev/fd/1";
const FROM_US: &str = "@/dev/fd/0";

const SOURCE_EXTENSIONS: [&str; 6] = ["c", "cc", "cpp", "cxx", "c++", "C"];
/// Words with which the driver prints, reads standard input, or makes no object.
const UNSUITED_WORDS: [&str; 7] = ["-", "-v", "-###", "-S", "-M", "-MM", "-fsyntax-only"];
/// The starts of words with which it writes a file of its own, or has other jobs than one that we can hold.
const UNSUITED_STARTS: [&str; 8] =
    ["-x", "-MJ", "-flto", "-emit-", "-save-temps", "--save-temps", "-fno-integrated-", "-no-integrated-"];

pub(super) enum Attempt {
    Compiled,
    NotMade,
    /// The driver has run, and has printed its warnings and errors.
    Abandoned,
}

/// Whether the command is clang's alone. ccache and distcc run one such for each file.
pub(super) fn only_preprocesses(words: &[OsString]) -> bool {
    // After `-Xlinker` and the like, the flag is another tool's.
    let is_passed_on = |place: usize| place > 0 && starts_with(&words[place - 1], "-X");
    words.iter().enumerate().any(|(place, word)| word == "-E" && !is_passed_on(place))
}

fn starts_with(word: &OsStr, start: &str) -> bool {
    word.as_encoded_bytes().starts_with(start.as_bytes())
}

/// The words for the driver and the user's output, if `words` look like a command that suits.
fn redirect(words: &[OsString]) -> Option<(Vec<OsString>, &OsStr)> {
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    let has_start = |start: &str| words.iter().any(|word| starts_with(word, start));
    let is_source = |word: &OsString| {
        let extension = Path::new(word).extension().unwrap_or_default();
        !starts_with(word, "-") && SOURCE_EXTENSIONS.iter().any(|known| extension == *known)
    };
    let is_unsuited = UNSUITED_WORDS.into_iter().any(has) || UNSUITED_STARTS.into_iter().any(has_start);
    if is_unsuited || !has("-c") || !words.iter().any(is_source) || !Path::new(TO_US).exists() {
        return None;
    }
    let place = words.iter().rposition(|word| word == "-o")? + 1;
    let output = words.get(place)?;

    let mut redirected = vec![format!("-Wp,{FROM_US}").into()];
    // The driver would name these two after the output.
    if has("-MD") || has("-MMD") {
        if !has_start("-MF") {
            redirected.extend(["-MF".into(), Path::new(output).with_extension("d").into()]);
        }
        if !has_start("-MT") && !has_start("-MQ") {
            redirected.extend(["-MQ".into(), output.clone()]);
        }
    }
    redirected.extend_from_slice(&words[..place]);
    redirected.push(TO_US.into());
    redirected.extend_from_slice(&words[place + 1..]);
    Some((redirected, output))
}

/// The job that the driver has printed, if it waits for us and is the user's own but for its output.
fn waiting_job(from_clang: &mut impl BufRead) -> Option<Job> {
    let mut lines = std::iter::from_fn(|| Line::read(from_clang));
    let mut job = lines.find_map(|line| if let Line::Job(job) = line { Some(job) } else { None })?;
    let is_waiting = job.remove(FROM_US);
    // Any other mention is a name that was made from the output's, such as that of the notes for coverage.
    let mentions = job.arguments().iter().filter(|word| word.to_string_lossy().contains("/dev/fd/")).count();
    let is_ours = job.output()? == TO_US && mentions == 1;
    (is_waiting && is_ours && job.clang_version()? >= OLDEST_VERSION).then_some(job)
}

pub(super) fn attempt(clang: &Clang, words: &[OsString], choices: Choices, jobserver: &Jobserver) -> Outcome<Attempt> {
    let Some((words, output)) = redirect(words) else { return Ok(Attempt::NotMade) };
    let mut command = clang.command();
    command.args(words).env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", "-");
    spare_page_faults(&mut command);
    let Ok(mut driver) = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() else {
        return Ok(Attempt::NotMade);
    };
    let mut to_clang = driver.stdin.take().expect("it is piped");
    let mut from_clang = BufReader::new(driver.stdout.take().expect("it is piped"));

    let job = waiting_job(&mut from_clang);
    let Some(Route::Mirc(unit)) = job.as_ref().map(|job| Route::of(job, choices)) else {
        let _ = driver.kill();
        // A job in a process of its own outlives the driver. This flag leaves it nothing to do.
        let _ = to_clang.write_all(b"-version");
        drop(to_clang);
        let _ = driver.wait();
        return Ok(Attempt::Abandoned);
    };

    let lost = |error| programs::cannot_run(command.get_program(), error);
    let answered = to_clang.write_all(unit.front_end_flags().join(" ").as_bytes());
    drop(to_clang);
    let mut ir = Vec::new();
    let read = from_clang.read_to_end(&mut ir);
    programs::check(command.get_program(), driver.wait().map_err(lost)?)?;
    answered.and(read).map_err(lost)?;
    unit.finish(ir, output, jobserver)?;
    Ok(Attempt::Compiled)
}
