//! `cargo xtask bench`: compile time, memory, run time and code size beside llc, the speed of vector code, and the
//! modelled cycles of the pipeliner's kernels, as Markdown tables.
//!
//! The compilers' runs are interleaved, as are the programs', and each time is the least wall time.

mod builds;
pub(crate) mod corpus;
mod everyday;
mod kernels;
mod mid_level;
mod passes;
mod plot;
mod speed;
mod tracer;
mod verdicts;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use self::corpus::{FrontEnd, PROGRAMS, Program, VECTOR_LIBRARIES};
use crate::{Failure, Outcome, build_mirc, cargo, output_of, run, target_folder};

/// The first is the one that the others are compared with.
const COMPILERS: [(&str, &str); 5] = [
    ("llc -O2", "-O2 -relocation-model=pic -filetype=obj"),
    ("llc -O0", "-O0 -relocation-model=pic -filetype=obj"),
    ("mirc -O2", "-O2 -j1"),
    ("mirc -O0", "-O0 -j1"),
    ("mirc -O2, all cores", "-O2"),
];
/// The name that stands for the pipeliner's kernels among those of the programs.
const KERNELS: &str = "kernels";
/// The name that stands for the pipeliner's verdicts on the programs' loops.
const VERDICTS: &str = "verdicts";
/// The name that stands for the vectorised loops.
const EVERYDAY: &str = "everyday";
/// The name that stands for `-O3` on unoptimised IR.
const MID_LEVEL: &str = "mid-level";
/// The name that stands for compile time on all targets.
const SPEED: &str = "speed";
/// The name that stands for whole builds from source.
const BUILDS: &str = "builds";
/// The name that stands for the comparison of the JIT with Cranelift, which runs only if it is named.
const JIT: &str = "jit";
pub(crate) const JIT_MANIFEST: &str = "--manifest-path=xtask/versus-cranelift/Cargo.toml";
const COMPILE_ROUNDS: usize = 3;
const RUN_ROUNDS: usize = 7;
const WORKLOAD_SCALE: &str = "20";

/// Each figure's heading and decimal places.
const FIGURES: [(&str, usize); 4] =
    [("Compile time, ms", 0), ("Peak memory, MiB", 0), ("Run time, ms", 0), ("Code, KiB", 1)];
const COMPILE_TIME: usize = 0;
const MEMORY: usize = 1;
const RUN_TIME: usize = 2;
const CODE: usize = 3;

/// One program's figures for each compiler.
type Row = [[f64; FIGURES.len()]; COMPILERS.len()];

/// What `command` prints. Its milliseconds go into `least` if they are fewer.
fn time(command: &mut Command, least: &mut f64) -> Outcome<String> {
    let start = Instant::now();
    let output = output_of(command)?;
    *least = least.min(start.elapsed().as_secs_f64() * 1e3);
    Ok(output)
}

fn code_kibibytes(object: &Path) -> Outcome<f64> {
    let sections = output_of(Command::new("llvm-size-22").arg("-A").arg(object))?;
    let code = sections.lines().filter(|line| line.starts_with(".text"));
    Ok(code.filter_map(|line| line.split_whitespace().nth(1)?.parse::<f64>().ok()).sum::<f64>() / 1024.0)
}

fn measure(program: &Program, mirc: &Path, module: &Path, work: &Path) -> Outcome<Row> {
    let peak = work.join("peak");
    let executable = |place: usize| work.join(format!("program{place}"));
    let mut row: Row = [[f64::INFINITY; _]; _];
    for round in 0..COMPILE_ROUNDS {
        for (place, (name, flags)) in COMPILERS.into_iter().enumerate() {
            let object = executable(place).with_extension("o");
            let mut compile = Command::new("time");
            compile.args(["-f", "%M", "-o"]).arg(&peak).arg(if name.starts_with("llc") {
                "llc-22".as_ref()
            } else {
                mirc
            });
            time(compile.args(flags.split(' ')).arg(module).arg("-o").arg(&object), &mut row[place][COMPILE_TIME])?;
            if round == 0 {
                row[place][MEMORY] = fs::read_to_string(&peak)?.trim().parse::<f64>()? / 1024.0;
                row[place][CODE] = code_kibibytes(&object)?;
                run(Command::new("cc").arg(&object).args(["-lm", "-pthread", "-o"]).arg(executable(place)))?;
            }
        }
    }
    let mut expected = None;
    for place in (0..RUN_ROUNDS).flat_map(|_| 0..COMPILERS.len()) {
        let output = time(Command::new(executable(place)).arg(WORKLOAD_SCALE), &mut row[place][RUN_TIME])?;
        if *expected.get_or_insert_with(|| output.clone()) != output {
            return Err(Failure(format!("{} prints something else with {}", program.name, COMPILERS[place].0), 1));
        }
    }
    Ok(row)
}

fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

/// The geometric mean of a compiler's figure beside the first compiler's.
fn ratio(rows: &[(&str, Row)], compiler: usize, figure: usize) -> f64 {
    geometric_mean(rows.iter().map(|(_, row)| row[compiler][figure] / row[0][figure]))
}

fn print_table(rows: &[(&str, Row)], figure: usize) {
    let (heading, places) = FIGURES[figure];
    let line = |first: &str, cell: &dyn Fn(usize) -> String| {
        println!("| {first} | {} |", (0..COMPILERS.len()).map(cell).collect::<Vec<_>>().join(" | "));
    };
    line(heading, &|compiler| COMPILERS[compiler].0.into());
    line("---", &|_| "---:".into());
    rows.iter().for_each(|(name, row)| line(name, &|compiler| format!("{:.places$}", row[compiler][figure])));
    line("geometric mean, llc -O2 = 1", &|compiler| format!("{:.3}", ratio(rows, compiler, figure)));
    println!();
}

pub(crate) fn bench(names: &[OsString]) -> Outcome {
    let programs = PROGRAMS.iter().chain(&VECTOR_LIBRARIES).map(|program| program.name);
    let is_known = |name: &OsString| {
        programs.clone().chain([BUILDS, EVERYDAY, KERNELS, VERDICTS, MID_LEVEL, SPEED, JIT]).any(|known| name == known)
    };
    let is_wanted = |wanted: &str| names.is_empty() || names.iter().any(|name| name == wanted);
    if let Some(unknown) = names.iter().find(|name| !is_known(name)) {
        return Err(Failure(format!("there is no program `{}`", unknown.display()), 2));
    }
    if names.iter().any(|name| name == JIT) {
        compare_jit()?;
        if names.len() == 1 {
            return Ok(());
        }
    }
    if !["clang-22", "llc-22", "time", "cc"].into_iter().all(mir_testing::is_installed) {
        return Err(Failure("the benchmark needs the Debian packages clang-22, llvm-22, time and gcc".into(), 1));
    }
    let (mirc, folder, mut rows) = (build_mirc()?, target_folder()?.join("bench"), Vec::new());
    let mut times = Vec::new();
    for program in PROGRAMS.iter().filter(|program| is_wanted(program.name)) {
        let (work, module) = prepare(program, &folder)?;
        rows.push((program.name, measure(program, &mirc, &module, &work)?));
        times.push(passes::Times::measure(program.name, &mirc, &module, &work.join("timed.o"))?);
    }
    if !rows.is_empty() {
        print_programs(&rows, &folder)?;
        passes::print_table(&times);
    }
    if is_wanted(SPEED) {
        speed::print_table(&mirc, &folder)?;
    }
    if is_wanted(MID_LEVEL) {
        mid_level::print_table(&mirc, &folder)?;
    }
    if is_wanted(BUILDS) {
        builds::print_table(&mirc, &folder)?;
    }
    if cfg!(target_arch = "x86_64") {
        // They are left out of the means above, which describe ordinary C.
        let mut rows = Vec::new();
        for library in VECTOR_LIBRARIES.iter().filter(|library| is_wanted(library.name)) {
            let (work, module) = prepare(library, &folder)?;
            rows.push((library.name, measure(library, &mirc, &module, &work)?));
        }
        if !rows.is_empty() {
            [COMPILE_TIME, RUN_TIME].into_iter().for_each(|figure| print_table(&rows, figure));
        }
        if is_wanted(EVERYDAY) {
            everyday::print_tables(&mirc, &folder.join(EVERYDAY))?;
        }
    } else if !names.is_empty() && VECTOR_LIBRARIES.iter().map(|library| library.name).chain([EVERYDAY]).any(is_wanted)
    {
        return Err(Failure("vector code is measured only on x86-64".into(), 1));
    }
    if is_wanted(VERDICTS) {
        verdicts::print_table(&mirc, &folder)?;
    }
    if is_wanted(KERNELS) { kernels::print_tables(&mirc, &folder.join(KERNELS)) } else { Ok(()) }
}

fn compare_jit() -> Outcome {
    if !cfg!(target_arch = "x86_64") {
        return Err(Failure("the JIT is measured only on x86-64".into(), 1));
    }
    run(cargo().args(["run", "--release", JIT_MANIFEST, "--target-dir"]).arg(target_folder()?.join("versus-cranelift")))
}

/// The folder in which `program` is built, and its module.
fn prepare(program: &Program, folder: &Path) -> Outcome<(PathBuf, PathBuf)> {
    eprintln!("Measuring {}", program.name);
    let work = folder.join(program.name);
    fs::create_dir_all(&work)?;
    let module = program.module(&work, FrontEnd::Optimised)?;
    Ok((work, module))
}

fn print_programs(rows: &[(&str, Row)], folder: &Path) -> Outcome {
    (0..FIGURES.len()).for_each(|figure| print_table(rows, figure));
    let point = |place: usize| {
        let (name, ..) = COMPILERS[place];
        plot::Point { name, compile_time: ratio(rows, place, COMPILE_TIME), run_time: ratio(rows, place, RUN_TIME) }
    };
    let picture = folder.join("benchmarks.svg");
    fs::write(&picture, plot::plot(&[0, 1, 2, 3].map(point)))?;
    eprintln!("The plot is {}", picture.display());
    Ok(())
}
