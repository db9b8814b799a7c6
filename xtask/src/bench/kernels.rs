//! The pipeliner's tables: modelled cycles beside llc, of loops at clang's default flags and of 25 scalar kernels.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::geometric_mean;
use super::tracer::{A53, A55, A510, Column, POWER9, Processor, Tracer, gains, least, worst};
use crate::{Outcome, run};

const DEFAULT_TRIPS: u32 = 512;
const DEFAULT_SOURCES: [&str; 2] = ["everyday.c", "media.c"];
/// The second is clang's default, which the tests' toolchain turns off.
const DEFAULT_FLAGS: [&str; 2] = ["-fno-math-errno", "-ffp-contract=on"];
const SCALAR_TRIPS: u32 = 200;
const HEADINGS: [&str; 6] = ["llc", "by 8", "never", "mirc", "unrolled: llc", "mirc"];
const UNROLL_BY_8: [&str; 3] =
    ["-passes=loop-unroll<O3;runtime>,instcombine<no-verify-fixpoint>,early-cse", "-unroll-runtime", "-unroll-count=8"];

/// How many loops were pipelined, and how many of those at a proven optimal interval.
#[derive(Default)]
struct Pipelined {
    loops: usize,
    optimal: usize,
}

impl Tracer<'_> {
    fn scalar_module(&self, unrolling: &str) -> Outcome<PathBuf> {
        self.module("kernels.c", &["-fno-vectorize", "-fno-slp-vectorize", unrolling])
    }

    /// The best of llc without its pipeliner and with either of its expanders.
    fn best_of_llc(&mut self, module: &Path) -> Outcome<Column> {
        let (plain, switch) = (self.llc(module, &["-enable-pipeliner=false"])?, self.processor.pipeliner);
        Ok(least(&plain, &least(&self.llc(module, &[switch])?, &self.llc(module, &[switch, "-pipeliner-mve-cg"])?)))
    }

    fn unrolled_by_8(&mut self, module: &Path) -> Outcome<Column> {
        let (allowed, unrolled) = (self.work.join("allowed.ll"), self.work.join("by-8.bc"));
        fs::write(&allowed, fs::read_to_string(module)?.replace("llvm.loop.unroll.disable", "llvm.loop.nothing"))?;
        run(Command::new("opt-22").args(UNROLL_BY_8).arg(allowed).arg("-o").arg(&unrolled))?;
        self.llc(&unrolled, &[])
    }

    fn pipelined(&mut self, module: &Path, count: &mut Pipelined) -> Outcome<Column> {
        let report = self.work.join("report.json");
        let cycles =
            self.cycles(Command::new(self.mirc).arg(module).arg(format!("--pipeline-report={}", report.display())))?;
        let report: Value = serde_json::from_str(&fs::read_to_string(report)?)?;
        for each in report["loops"].as_array().into_iter().flatten().filter(|each| each["left_alone"].is_null()) {
            count.loops += 1;
            count.optimal += usize::from(each["search"]["verdict"] == "optimal");
        }
        Ok(cycles)
    }

    fn unpipelined(&mut self, module: &Path) -> Outcome<Column> {
        self.cycles(Command::new(self.mirc).arg("--pipeline=never").arg(module))
    }
}

/// One row of the first table: the loops of `source`, as clang vectorises and unrolls them by default.
fn print_default_row(mut tracer: Tracer<'_>, source: &str) -> Outcome {
    let Processor { name, pipeliner, .. } = tracer.processor;
    eprintln!("Measuring {source} on {name}");
    let module = tracer.module(source, &DEFAULT_FLAGS)?;
    let llc = least(&tracer.llc(&module, &["-enable-pipeliner=false"])?, &tracer.llc(&module, &[pipeliner])?);
    let never = tracer.unpipelined(&module)?;
    let mirc = tracer.cycles(Command::new(tracer.mirc).arg(&module))?;
    let over_llc = gains(&llc, &mirc);
    let (lowest, mean) = (worst(&over_llc), geometric_mean(over_llc.into_iter()));
    let over_never = geometric_mean(gains(&never, &mirc).into_iter());
    println!("| {name} | {source} | {mean:.2} | {lowest:.2} | {over_never:.2} |");
    Ok(())
}

fn print_scalar_tables(mut tracer: Tracer<'_>) -> Outcome {
    let (name, mut count) = (tracer.processor.name, Pipelined::default());
    eprintln!("Measuring the kernels on {name}");
    let rolled = tracer.scalar_module("-fno-unroll-loops")?;
    let (llc, by_8) = (tracer.best_of_llc(&rolled)?, tracer.unrolled_by_8(&rolled)?);
    let (never, mirc) = (tracer.unpipelined(&rolled)?, tracer.pipelined(&rolled, &mut count)?);
    let unrolled = tracer.scalar_module("-funroll-loops")?;
    let (llc_unrolled, mirc_unrolled) = (tracer.best_of_llc(&unrolled)?, tracer.pipelined(&unrolled, &mut count)?);

    println!("| Modelled cycles, {name} | {} |\n|---|{}", HEADINGS.join(" | "), "---:|".repeat(HEADINGS.len()));
    for (place, kernel) in tracer.names().enumerate() {
        let columns = [&llc, &by_8, &never, &mirc, &llc_unrolled, &mirc_unrolled];
        println!("| {kernel} | {} |", columns.map(|column| format!("{:.1}", column[place])).join(" | "));
    }
    println!("\n| mirc's gain, {name} | Geometric mean | Worst kernel |\n|---|---:|---:|");
    for (heading, gains) in [
        ("Over llc", gains(&llc, &mirc)),
        ("Over the better of llc and unrolling by 8", gains(&least(&llc, &by_8), &mirc)),
        ("Over `--pipeline=never`", gains(&never, &mirc)),
        ("Over llc, on the loops as clang unrolls them", gains(&llc_unrolled, &mirc_unrolled)),
    ] {
        println!("| {heading} | {:.2} | {:.2} |", geometric_mean(gains.iter().copied()), worst(&gains));
    }
    println!("\nOf {} pipelined loops, {} have a proven optimal II.\n", count.loops, count.optimal);
    Ok(())
}

pub(super) fn print_tables(mirc: &Path, work: &Path) -> Outcome {
    println!("| Modelled speed | Loops | Over llc | Worst loop | Over `--pipeline=never` |\n|---|---|---:|---:|---:|");
    for processor in [A55, A53, A510, POWER9] {
        for source in DEFAULT_SOURCES {
            print_default_row(Tracer::new(processor, mirc, work, DEFAULT_TRIPS)?, source)?;
        }
    }
    println!();
    [A55, POWER9]
        .into_iter()
        .try_for_each(|processor| print_scalar_tables(Tracer::new(processor, mirc, work, SCALAR_TRIPS)?))
}
