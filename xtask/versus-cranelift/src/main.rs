//! One small language on `mir-jit` and on Cranelift, on x86-64 Linux. It checks that all six ways to compile it give
//! the same results, and prints their CPU times on one thread as Markdown tables.
//!
//! The contestants take turns, so that a busy machine slows them alike. For a profiler, `small N`, `medium N` and
//! `programs N` only
//! add those functions, with the contestant of that column from 0 on.

mod generator;
mod lower;
mod on_cranelift;
mod on_mirc;
mod programs;
mod run_time;
mod session;
mod syntax;

use mir_jit::Level;

use crate::on_cranelift::Cranelift;
use crate::on_mirc::Mirc;
use crate::programs::{PROGRAMS, Program, check_features, medium_functions, small_function};
use crate::session::Session;
use crate::syntax::parse;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Each of mirc's is compared with the one of Cranelift's that follows it.
const CONTESTANTS: [&str; 6] = ["-O0", "`none`", "-O2", "`speed`", "-O3", "`speed`, inlining"];
/// A figure for each contestant.
type Row = [f64; CONTESTANTS.len()];

const SMALL_FUNCTIONS: usize = 800;
/// A contestant adds so many small functions in one turn. That spans what `mir-jit` does only for every 16th module.
const SMALL_FUNCTIONS_PER_TURN: usize = 16;
const MEDIUM_FUNCTIONS: usize = 1000;
const MEDIUM_ROUNDS: usize = 5;
const PROGRAM_ROUNDS: usize = 9;

fn session(contestant: usize) -> Outcome<Session> {
    Ok(Session::new(match contestant {
        0 => Box::new(Mirc::new(Level::Quick)?),
        1 => Box::new(Cranelift::new("none", false)?),
        2 => Box::new(Mirc::new(Level::Optimised)?),
        3 => Box::new(Cranelift::new("speed", false)?),
        4 => Box::new(Mirc::new(Level::Full)?),
        5 => Box::new(Cranelift::new("speed", true)?),
        _ => return Err("there is no such contestant".into()),
    }))
}

fn sessions() -> Outcome<Vec<Session>> {
    (0..CONTESTANTS.len()).map(session).collect()
}

/// What `work` gives, and the CPU time that it takes in the process and in the kernel, in seconds.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let now = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call writes only `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    };
    let start = now();
    (work(), now() - start)
}

/// The time to add `text`, once it is parsed.
fn time_to_add(session: &mut Session, text: &str) -> Outcome<f64> {
    let definitions = parse(text);
    let (outcome, seconds) = timed(|| session.add(definitions));
    outcome.map(|()| seconds)
}

fn check_agreement<T: PartialEq + std::fmt::Debug>(name: &str, results: &[T]) -> Outcome<()> {
    if results.iter().all(|result| *result == results[0]) { Ok(()) } else { Err(format!("{name}: {results:?}").into()) }
}

/// The mean of each turn, and the median of those, as each function is added only once.
fn add_small_functions() -> Outcome<Row> {
    let (mut sessions, mut times) = (sessions()?, CONTESTANTS.map(|_| Vec::new()));
    for first in (0..SMALL_FUNCTIONS).step_by(SMALL_FUNCTIONS_PER_TURN) {
        for (session, times) in sessions.iter_mut().zip(&mut times) {
            let turn =
                (first..first + SMALL_FUNCTIONS_PER_TURN).map(|number| time_to_add(session, &small_function(number)));
            times.push(turn.sum::<Outcome<f64>>()? / SMALL_FUNCTIONS_PER_TURN as f64);
        }
    }
    check_agreement("small", &sessions.iter().map(|session| session.call("s77", 100)).collect::<Vec<_>>())?;
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }))
}

/// The least of some rounds, each with a new JIT.
fn add_medium_functions() -> Outcome<Row> {
    let (text, mut least, mut results) = (medium_functions(MEDIUM_FUNCTIONS), [f64::MAX; _], Vec::new());
    for _ in 0..MEDIUM_ROUNDS {
        for (contestant, least) in least.iter_mut().enumerate() {
            let mut session = session(contestant)?;
            *least = time_to_add(&mut session, &text)?.min(*least);
            results.push(session.call("m0", 100));
        }
    }
    check_agreement("medium", &results)?;
    Ok(least)
}

/// The least times to compile and to run it. Each round has new JITs that have compiled one small function.
fn measure(program: &Program) -> Outcome<(Row, Row)> {
    let (mut compiling, mut running, mut results) = ([f64::MAX; _], [f64::MAX; _], Vec::new());
    for _ in 0..PROGRAM_ROUNDS {
        for (contestant, session) in sessions()?.iter_mut().enumerate() {
            session.add(parse(&small_function(2)))?;
            compiling[contestant] = time_to_add(session, program.text)?.min(compiling[contestant]);
            let (result, seconds) = timed(|| session.call("run", program.rounds));
            running[contestant] = seconds.min(running[contestant]);
            results.push(result.map_err(|trap| format!("{}: {trap:?}", program.name))?);
        }
    }
    check_agreement(program.name, &results)?;
    Ok((compiling, running))
}

fn print_heading(heading: &str) {
    let pairs = CONTESTANTS.as_chunks().0.iter().map(|[own, other]| format!(" {own} | {other} | ratio |"));
    println!("\n| {heading} |{}\n|---|{}", pairs.collect::<String>(), "---:|".repeat(CONTESTANTS.len() / 2 * 3));
}

/// `units` of the printed figures make a second.
fn print_row(name: &str, row: &Row, units: f64) {
    let cells =
        |[own, other]: &[f64; 2]| format!(" {:.1} | {:.1} | **{:.2}** |", own * units, other * units, own / other);
    println!("| {name} |{}", row.as_chunks().0.iter().map(cells).collect::<String>());
}

fn geometric_mean(rows: &[Row]) -> Row {
    std::array::from_fn(|column| (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp())
}

fn compare() -> Outcome<()> {
    run_time::catch_traps();
    sessions()?.into_iter().try_for_each(check_features)?;
    print_heading("time to add");
    print_row("a small function, µs", &add_small_functions()?, 1e6);
    print_row("1,000 medium functions, ms", &add_medium_functions()?, 1e3);
    let (compiling, running): (Vec<_>, Vec<_>) = PROGRAMS.iter().map(measure).collect::<Outcome<_>>()?;
    print_row("the programs below, geometric mean, µs", &geometric_mean(&compiling), 1e6);
    print_heading("time to run, ms");
    PROGRAMS.iter().zip(&running).for_each(|(program, row)| print_row(program.name, row, 1e3));
    print_row("geometric mean", &geometric_mean(&running), 1e3);
    Ok(())
}

fn main() -> Outcome<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (texts, contestant) = match &arguments[..] {
        [] => return compare(),
        [work, contestant] if work == "small" => ((0..SMALL_FUNCTIONS).map(small_function).collect(), contestant),
        [work, contestant] if work == "medium" => (vec![medium_functions(MEDIUM_FUNCTIONS)], contestant),
        [work, contestant] if work == "programs" => {
            // Each has a function `run`, so they are told apart.
            let renamed = |(number, program): (usize, &Program)| program.text.replace("run", &format!("run{number}"));
            (PROGRAMS.iter().enumerate().map(renamed).collect(), contestant)
        }
        _ => return Err("the arguments are none, `small N`, `medium N` or `programs N`".into()),
    };
    let mut session = session(contestant.parse()?)?;
    texts.iter().try_for_each(|text| session.add(parse(text)))
}
