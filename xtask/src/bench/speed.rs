//! How many times as fast as llc mirc compiles, on one thread, for each target.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::corpus::{FrontEnd, PROGRAMS, Program, TRIPLES};
use super::{COMPILE_ROUNDS, geometric_mean, time};
use crate::Outcome;

const ROWS: [&str; 3] = [
    "mirc -O2, times the speed of llc -O2",
    "mirc -O2, times the speed of llc -O0",
    "mirc -O0, times the speed of llc -O0",
];

/// One figure for each of the [`ROWS`].
fn measure(program: &Program, triple: &'static str, mirc: &Path, folder: &Path) -> Outcome<[f64; ROWS.len()]> {
    eprintln!("Timing {} for {triple}", program.name);
    let work = folder.join(program.name);
    fs::create_dir_all(&work)?;
    let (module, object) = (program.module(&work, FrontEnd::OptimisedFor(triple))?, work.join("timed.o"));
    let compile = |compiler: &Path, flags: &[&str], least: &mut f64| {
        time(Command::new(compiler).args(flags).arg(&module).arg("-o").arg(&object), least)
    };
    let [mut llc_o2, mut llc_o0, mut mirc_o2, mut mirc_o0] = [f64::INFINITY; 4];
    for _ in 0..COMPILE_ROUNDS {
        for (level, theirs, ours) in [("-O2", &mut llc_o2, &mut mirc_o2), ("-O0", &mut llc_o0, &mut mirc_o0)] {
            compile("llc-22".as_ref(), &[level, "-relocation-model=pic", "-filetype=obj"], theirs)?;
            compile(mirc, &[level, "-j1"], ours)?;
        }
    }
    Ok([llc_o2 / mirc_o2, llc_o0 / mirc_o2, llc_o0 / mirc_o0])
}

pub(super) fn print_table(mirc: &Path, folder: &Path) -> Outcome {
    let mut columns = Vec::new();
    for triple in TRIPLES {
        let figures = PROGRAMS.iter().map(|program| measure(program, triple, mirc, folder));
        columns.push(figures.collect::<Outcome<Vec<_>>>()?);
    }
    println!("| | {} |\n|---|{}", TRIPLES.join(" | "), "--:|".repeat(TRIPLES.len()));
    for (row, name) in ROWS.into_iter().enumerate() {
        let means = columns.iter().map(|programs| geometric_mean(programs.iter().map(|figures| figures[row])));
        println!("| {name} | {} |", means.map(|mean| format!("{mean:.1}")).collect::<Vec<_>>().join(" | "));
    }
    println!();
    Ok(())
}
