//! Whole builds from source, front end included: `mirc cc` beside clang, file by file.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::corpus::PROGRAMS;
use super::{COMPILE_ROUNDS, WORKLOAD_SCALE, code_kibibytes, geometric_mean, time};
use crate::{Failure, Outcome, root, run};

/// Each level of `mirc cc`, and the level of clang that it is compared with.
const LEVELS: [(&str, &str); 3] = [("-O0", "-O0"), ("-O1", "-O2"), ("-O2", "-O2")];
const HEADINGS: [&str; 3] = ["times clang's speed", "run time / clang's", "code size / clang's"];

/// For each of the levels, a figure for each heading.
type Figures = [[f64; HEADINGS.len()]; LEVELS.len()];

struct Build {
    program: PathBuf,
    cpu_ticks: f64,
}

/// The user and system time of all children that have ended.
fn ticks_of_children() -> Outcome<f64> {
    // They are the 16th and 17th fields, and the bracket ends the second.
    let status = fs::read_to_string("/proc/self/stat")?;
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace().skip(13).take(2);
    Ok(fields.map(str::parse::<f64>).sum::<Result<_, _>>()?)
}

fn build(
    compiler: impl Fn() -> Command,
    level: &str,
    compilations: &[Vec<OsString>],
    program: PathBuf,
) -> Outcome<Build> {
    let mut link = Command::new("c++");
    let start = ticks_of_children()?;
    for (place, arguments) in compilations.iter().enumerate() {
        let object = program.with_file_name(format!("{place}.o"));
        run(compiler().args([level, "-c"]).args(arguments).arg("-o").arg(&object))?;
        link.arg(object);
    }
    let cpu_ticks = ticks_of_children()? - start;
    run(link.args(["-pthread", "-o"]).arg(&program))?;
    Ok(Build { program, cpu_ticks })
}

fn compare(ours: &Build, theirs: &Build) -> Outcome<[f64; HEADINGS.len()]> {
    let [mut own_run, mut their_run] = [f64::INFINITY; 2];
    for _ in 0..COMPILE_ROUNDS {
        let expected = time(Command::new(&theirs.program).arg(WORKLOAD_SCALE), &mut their_run)?;
        if time(Command::new(&ours.program).arg(WORKLOAD_SCALE), &mut own_run)? != expected {
            return Err(Failure(format!("{} prints something else than clang's build", ours.program.display()), 1));
        }
    }
    let size = code_kibibytes(&ours.program)? / code_kibibytes(&theirs.program)?;
    Ok([theirs.cpu_ticks / ours.cpu_ticks, own_run / their_run, size])
}

fn measure(mirc: &Path, compilations: &[Vec<OsString>], work: &Path) -> Outcome<Figures> {
    let mirc_cc = || {
        let mut command = Command::new(mirc);
        command.args(["cc", "--strict"]).env("MIRC_CLANG", "clang-22").env_remove("MIRC_OPTIMISER");
        command
    };
    let mut figures = Figures::default();
    let mut theirs = None;
    for (row, (level, their_level)) in figures.iter_mut().zip(LEVELS) {
        let program = work.join(format!("clang{their_level}"));
        let their_build = match theirs.take().filter(|built: &Build| built.program == program) {
            Some(built) => built,
            None => build(|| Command::new("clang-22"), their_level, compilations, program)?,
        };
        let own_build = build(mirc_cc, level, compilations, work.join(format!("mirc{level}")))?;
        *row = compare(&own_build, theirs.insert(their_build))?;
    }
    Ok(figures)
}

pub(super) fn print_table(mirc: &Path, folder: &Path) -> Outcome {
    let mut names = Vec::new();
    let mut columns = Vec::new();
    for program in PROGRAMS.iter().map(Some).chain([None]) {
        let name = *names.push_mut(program.map_or("C++", |program| program.name));
        eprintln!("Building {name}");
        let work = folder.join(name);
        fs::create_dir_all(&work)?;
        let compilations = match program {
            Some(program) => program.compilations(&work)?,
            None => vec![vec!["-std=c++20".into(), root().join("xtask/workloads/containers.cpp").into()]],
        };
        columns.push(measure(mirc, &compilations, &work)?);
    }
    println!("| mirc cc | | {} | geometric mean |\n|---|---|{}", names.join(" | "), "--:|".repeat(names.len() + 1));
    for (row, (level, their_level)) in LEVELS.into_iter().enumerate() {
        for (figure, heading) in HEADINGS.into_iter().enumerate() {
            let values = || columns.iter().map(|figures| figures[row][figure]);
            let cells: Vec<_> = values().chain([geometric_mean(values())]).map(|value| format!("{value:.2}")).collect();
            println!("| `{level}` beside `{their_level}` | {heading} | {} |", cells.join(" | "));
        }
    }
    println!();
    Ok(())
}
