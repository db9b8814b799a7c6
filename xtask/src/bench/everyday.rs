//! The speed of loops as clang vectorises them, over that of llc's code, timed on this x86-64 machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::geometric_mean;
use crate::{Failure, Outcome, output_of, root, run};

const SOURCES: [&str; 2] = ["everyday.c", "media.c"];
const TRIPS: &str = "1024";
/// How often the harness times each loop in one run, and how many runs of each program are interleaved.
const ROUNDS: &str = "100";
const RUNS: usize = 5;

/// A loop's name, and its speed with mirc over that with llc.
struct Speed {
    name: String,
    over_llc: f64,
}

/// The programs that llc and mirc make of the loops.
fn build(mirc: &Path, work: &Path, source: &str, clang_flags: &[&str]) -> Outcome<[PathBuf; 2]> {
    let sources = root().join("xtask/workloads/kernels");
    let (module, object) = (work.join("everyday.ll"), work.join("everyday.o"));
    let mut clang = Command::new("clang-22");
    clang.args(["-O2", "-w", "-fno-math-errno", "-S", "-emit-llvm"]).args(clang_flags);
    run(clang.arg(sources.join(source)).arg("-o").arg(&module))?;

    let mut llc = Command::new("llc-22");
    llc.args(["-relocation-model=pic", "-filetype=obj"]);
    let programs = ["llc", "mirc"].map(|name| work.join(name));
    for (mut compiler, program) in [llc, Command::new(mirc)].into_iter().zip(&programs) {
        run(compiler.arg("-O2").arg(&module).arg("-o").arg(&object))?;
        run(Command::new("cc")
            .args(["-O1", "-w"])
            .args([&sources.join("harness.c"), &object])
            .args(["-lm", "-o"])
            .arg(program))?;
    }
    Ok(programs)
}

fn speeds(mirc: &Path, work: &Path, source: &str, processor: &str) -> Outcome<Vec<Speed>> {
    eprintln!("Measuring {source} for {processor}");
    // The compilers may fuse different products, so results are compared where they may fuse none.
    let march = format!("-march={processor}");
    let [with_llc, with_mirc] = build(mirc, work, source, &[&march, "-ffp-contract=off"])?;
    let results = output_of(&mut Command::new(with_llc))?;
    if results != output_of(&mut Command::new(with_mirc))? {
        return Err(Failure(format!("the loops give other results with mirc for {processor}"), 1));
    }
    let names: Vec<&str> = results.lines().filter_map(|line| line.split(' ').next()).collect();

    let programs = build(mirc, work, source, &[&march])?;
    let mut least_times = [vec![u64::MAX; names.len()], vec![u64::MAX; names.len()]];
    for _ in 0..RUNS {
        for (program, least_times) in programs.iter().zip(&mut least_times) {
            let printed = output_of(Command::new(program).args([TRIPS, ROUNDS]))?;
            for (line, least) in printed.lines().zip(least_times) {
                let nanoseconds = line.rsplit(' ').next().unwrap_or(line);
                *least = u64::from_str_radix(nanoseconds, 16)?.min(*least);
            }
        }
    }
    let [llc_times, mirc_times] = least_times;
    let speed = |place: usize| Speed {
        name: names[place].into(),
        over_llc: llc_times[place] as f64 / mirc_times[place] as f64,
    };
    Ok((0..names.len()).map(speed).collect())
}

/// The levels of the ABI that are measured, as far as this machine has them.
fn processors() -> &'static [&'static str] {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2") {
        return &["x86-64", "x86-64-v3"];
    }
    &["x86-64"]
}

pub(super) fn print_tables(mirc: &Path, work: &Path) -> Outcome {
    fs::create_dir_all(work)?;
    SOURCES.into_iter().try_for_each(|source| print_table(mirc, work, source))
}

fn print_table(mirc: &Path, work: &Path, source: &str) -> Outcome {
    let columns: Vec<_> =
        processors().iter().map(|processor| speeds(mirc, work, source, processor)).collect::<Outcome<_>>()?;
    let line = |heading: &str, cell: &dyn Fn(&[Speed]) -> f64| {
        let cells: Vec<_> = columns.iter().map(|column| format!("{:.2}", cell(column))).collect();
        println!("| {heading} | {} |", cells.join(" | "));
    };
    println!("| Speed over llc's, {source} | {} |\n|---|{}", processors().join(" | "), "---:|".repeat(columns.len()));
    for (place, speed) in columns[0].iter().enumerate() {
        line(&speed.name, &|column| column[place].over_llc);
    }
    line("geometric mean", &|column| geometric_mean(column.iter().map(|speed| speed.over_llc)));
    line("worst loop", &|column| column.iter().map(|speed| speed.over_llc).fold(f64::INFINITY, f64::min));
    println!();
    Ok(())
}
