//! `mirc -O3` on IR that no optimiser has seen, beside `opt -O2` and `llc -O2` together.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::corpus::{FrontEnd, PROGRAMS, Program};
use super::{COMPILE_ROUNDS, RUN_ROUNDS, WORKLOAD_SCALE, code_kibibytes, geometric_mean, time};
use crate::{Failure, Outcome, run};

const HEADINGS: [&str; 4] = ["times their speed", "memory / opt's", "run time / theirs", "code size / theirs"];

/// The least milliseconds of `rounds` runs of a compiler, and its peak memory.
fn compile(program: &Path, flags: &str, input: &Path, output: &Path, rounds: usize) -> Outcome<(f64, f64)> {
    let (peak, mut least) = (output.with_extension("peak"), f64::INFINITY);
    for _ in 0..rounds {
        let mut command = Command::new("time");
        command.args(["-f", "%M", "-o"]).arg(&peak).arg(program).args(flags.split(' '));
        time(command.arg(input).arg("-o").arg(output), &mut least)?;
    }
    Ok((least, fs::read_to_string(&peak)?.trim().parse()?))
}

fn measure(program: &Program, mirc: &Path, work: &Path) -> Outcome<[f64; HEADINGS.len()]> {
    let module = program.module(work, FrontEnd::Unoptimised)?;
    let [optimised, theirs, ours] = ["optimised.bc", "theirs.o", "ours.o"].map(|name| work.join(name));
    let (opt_time, opt_memory) = compile("opt-22".as_ref(), "-O2", &module, &optimised, 1)?;
    let (llc_time, _) = compile("llc-22".as_ref(), "-O2 -relocation-model=pic -filetype=obj", &optimised, &theirs, 1)?;
    let (own_time, own_memory) = compile(mirc, "-O3 -j1", &module, &ours, COMPILE_ROUNDS)?;

    for object in [&theirs, &ours] {
        run(Command::new("cc").arg(object).args(["-lm", "-pthread", "-o"]).arg(object.with_extension("")))?;
    }
    let [mut their_run, mut own_run] = [f64::INFINITY; 2];
    for _ in 0..RUN_ROUNDS {
        let expected = time(Command::new(theirs.with_extension("")).arg(WORKLOAD_SCALE), &mut their_run)?;
        if time(Command::new(ours.with_extension("")).arg(WORKLOAD_SCALE), &mut own_run)? != expected {
            return Err(Failure(format!("{} prints something else with mirc -O3", program.name), 1));
        }
    }
    let size = code_kibibytes(&ours)? / code_kibibytes(&theirs)?;
    Ok([(opt_time + llc_time) / own_time, own_memory / opt_memory, own_run / their_run, size])
}

pub(super) fn print_table(mirc: &Path, folder: &Path) -> Outcome {
    let print_row = |name: &str, figures: [f64; HEADINGS.len()]| {
        println!("| {name} | {} |", figures.map(|figure| format!("{figure:.2}")).join(" | "));
    };
    println!("| mirc -O3 beside opt and llc | {} |\n|---|{}", HEADINGS.join(" | "), "--:|".repeat(HEADINGS.len()));
    let mut rows = Vec::new();
    for program in &PROGRAMS {
        let work = folder.join(program.name);
        fs::create_dir_all(&work)?;
        print_row(program.name, *rows.push_mut(measure(program, mirc, &work)?));
    }
    print_row("geometric mean", std::array::from_fn(|figure| geometric_mean(rows.iter().map(|row| row[figure]))));
    println!();
    Ok(())
}
