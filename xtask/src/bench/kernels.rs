//! The pipeliner's tables: modelled cycles for each iteration of 25 kernels, beside llc.
//!
//! qemu traces the instructions of one call of each kernel, and `llvm-mca` counts the cycles of that trace.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mir_testing::{TOOLCHAINS, Toolchain};
use serde_json::Value;

use super::geometric_mean;
use crate::{Failure, Outcome, output_of, root, run};

const TRIPS: u32 = 200;

struct Processor {
    toolchain: Toolchain,
    name: &'static str,
    qemu_name: &'static str,
    /// The flag that turns on llc's pipeliner.
    pipeliner: &'static str,
    /// What starts a comment in its assembly.
    comment: &'static str,
}

const PROCESSORS: [Processor; 2] = [
    Processor {
        toolchain: TOOLCHAINS[2],
        name: "cortex-a55",
        qemu_name: "max",
        pipeliner: "-aarch64-enable-pipeliner",
        comment: "//",
    },
    Processor {
        toolchain: TOOLCHAINS[1],
        name: "pwr9",
        qemu_name: "power9",
        pipeliner: "-ppc-enable-pipeliner",
        comment: "#",
    },
];
const HEADINGS: [&str; 6] = ["llc", "by 8", "never", "mirc", "unrolled: llc", "mirc"];
const UNROLL_BY_8: [&str; 3] =
    ["-passes=loop-unroll<O3;runtime>,instcombine<no-verify-fixpoint>,early-cse", "-unroll-runtime", "-unroll-count=8"];

/// The cycles for each iteration of each kernel.
type Column = Vec<f64>;

struct Bench<'a> {
    processor: &'a Processor,
    mirc: &'a Path,
    work: &'a Path,
    /// What the first program printed: the name of each kernel, and a hash of its results.
    expected: Option<String>,
    /// How many loops were pipelined, and how many of those at a proven optimal interval.
    loops: (usize, usize),
}

fn sources() -> PathBuf {
    root().join("xtask/workloads/kernels")
}

fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim(), 16).ok()
}

fn least(a: &Column, b: &Column) -> Column {
    a.iter().zip(b).map(|(a, b)| a.min(*b)).collect()
}

impl Bench<'_> {
    fn module(&self, name: &str, unrolling: &str) -> Outcome<PathBuf> {
        let (module, mut clang) = (self.work.join(name), self.processor.toolchain.clang());
        clang.args(["-O2", "-fno-vectorize", "-fno-slp-vectorize", unrolling, "-S", "-emit-llvm"]);
        run(clang.arg(sources().join("kernels.c")).arg("-o").arg(&module))?;
        Ok(module)
    }

    fn llc(&mut self, module: &Path, flags: &[&str]) -> Outcome<Column> {
        self.cycles(Command::new("llc-22").args(["-relocation-model=pic", "-filetype=obj"]).args(flags).arg(module))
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

    fn pipelined(&mut self, module: &Path) -> Outcome<Column> {
        let report = self.work.join("report.json");
        let cycles =
            self.cycles(Command::new(self.mirc).arg(module).arg(format!("--pipeline-report={}", report.display())))?;
        let report: Value = serde_json::from_str(&fs::read_to_string(report)?)?;
        for each in report["loops"].as_array().into_iter().flatten().filter(|each| each["left_alone"].is_null()) {
            self.loops.0 += 1;
            self.loops.1 += usize::from(each["search"]["verdict"] == "optimal");
        }
        Ok(cycles)
    }

    /// Links what `compiler` writes between two labels, so that a trace can be cut down to it.
    fn link(&self, compiler: &mut Command) -> Outcome<PathBuf> {
        let [begin, object, end, program] = ["begin.s", "kernels.o", "end.s", "program"].map(|at| self.work.join(at));
        run(compiler.args(["-O2", "-o"]).arg(&object))?;
        for (file, label) in [(&begin, "kernels_begin"), (&end, "kernels_end")] {
            fs::write(file, format!(".section .note.GNU-stack\n.text\n.globl {label}\n{label}: nop\n"))?;
        }
        let mut gcc = self.processor.toolchain.gcc();
        run(gcc
            .arg("-static")
            .args([&sources().join("harness.c"), &begin, &object, &end])
            .args(["-lm", "-o"])
            .arg(&program))?;
        Ok(program)
    }

    /// The text of the instruction at each address from `begin` to `end`, with no target that `llvm-mca` would refuse.
    fn listing(&self, program: &Path, begin: u64, end: u64) -> Outcome<HashMap<u64, String>> {
        let mut objdump = Command::new("llvm-objdump-22");
        objdump.args(["-dz", "--no-show-raw-insn", &format!("--mcpu={}", self.processor.name)]);
        let listing = output_of(
            objdump.args([format!("--start-address={begin}"), format!("--stop-address={end}")]).arg(program),
        )?;
        let instruction = |line: &str| {
            let (address, text) = line.split("//").next()?.split_once(':')?;
            let before_target = text.split_once(" <").and_then(|(head, _)| head.rsplit_once("0x"));
            Some((hexadecimal(address)?, before_target.map_or(text.into(), |(head, _)| format!("{head}elsewhere"))))
        };
        Ok(listing.lines().filter_map(instruction).collect())
    }

    fn cycles(&mut self, compiler: &mut Command) -> Outcome<Column> {
        let Processor { toolchain, name, qemu_name, comment, .. } = self.processor;
        let program = self.link(compiler)?;
        let symbols = output_of(Command::new("llvm-nm-22").arg("-U").arg(&program))?;
        let address = |name: &str| {
            let line = symbols.lines().find(|line| line.rsplit(' ').next() == Some(name));
            line.and_then(|line| hexadecimal(line.split(' ').next()?)).ok_or(Failure(format!("`{name}` is missing"), 1))
        };
        let (begin, end, marker) = (address("kernels_begin")?, address("kernels_end")?, address("next_kernel")?);
        let (log, mut qemu) = (self.work.join("trace.log"), Command::new(format!("qemu-{}", toolchain.name)));
        // One instruction to a line of the trace. qemu 8.1 renamed the setting.
        qemu.env("QEMU_SINGLESTEP", "1").env("QEMU_ONE_INSN_PER_TB", "1").args([
            "-cpu",
            qemu_name,
            "-d",
            "exec,nochain",
        ]);
        qemu.args(["-dfilter", &format!("{begin:#x}..{end:#x},{marker:#x}+4"), "-D"]).args([&log, &program]);
        let printed = output_of(qemu.arg(TRIPS.to_string()))?;
        // The first is llc without its pipeliner. With it, llc gets some kernels wrong.
        if *self.expected.get_or_insert_with(|| printed.clone()) != printed && compiler.get_program() == self.mirc {
            return Err(Failure(format!("the kernels give other results with {compiler:?}"), 1));
        }
        let (listing, mut regions) = (self.listing(&program, begin, end)?, String::new());
        for address in fs::read_to_string(log)?.lines().filter_map(|line| hexadecimal(line.split('/').nth(1)?)) {
            if address != marker {
                writeln!(regions, "{}", listing.get(&address).ok_or(Failure(format!("no code at {address:#x}"), 1))?)?;
            } else if regions.is_empty() {
                writeln!(regions, "{comment} LLVM-MCA-BEGIN")?;
            } else {
                writeln!(regions, "{comment} LLVM-MCA-END\n{comment} LLVM-MCA-BEGIN")?;
            }
        }
        let (trace, mut mca) = (self.work.join("trace.s"), Command::new("llvm-mca-22"));
        fs::write(&trace, format!("{regions}{comment} LLVM-MCA-END\n"))?;
        mca.args([format!("-mtriple={}", toolchain.triple), format!("-mcpu={name}")]).arg(trace);
        mca.args(["-iterations=1", "-call-latency=1", "-all-views=false", "-summary-view"]);
        // It warns of each call and return.
        let summary = self.work.join("summary.txt");
        run(mca.arg("-o").arg(&summary).stderr(Stdio::null()))?;
        let summary = fs::read_to_string(summary)?;
        let totals = summary.lines().filter_map(|line| line.strip_prefix("Total Cycles:"));
        totals.map(|total| Ok(total.trim().parse::<f64>()? / f64::from(TRIPS))).collect()
    }

    fn print_tables(&mut self) -> Outcome {
        let (rolled, unrolled) =
            (self.module("rolled.ll", "-fno-unroll-loops")?, self.module("unrolled.ll", "-funroll-loops")?);
        let columns = [
            self.best_of_llc(&rolled)?,
            self.unrolled_by_8(&rolled)?,
            self.cycles(Command::new(self.mirc).arg("--pipeline=never").arg(&rolled))?,
            self.pipelined(&rolled)?,
            self.best_of_llc(&unrolled)?,
            self.pipelined(&unrolled)?,
        ];
        let name = self.processor.name;
        println!("| Modelled cycles, {name} | {} |\n|---|{}", HEADINGS.join(" | "), "---:|".repeat(HEADINGS.len()));
        for (place, line) in self.expected.iter().flat_map(|printed| printed.lines()).enumerate() {
            let cells = columns.each_ref().map(|column| format!("{:.1}", column[place]));
            println!("| {} | {} |", line.split(' ').next().unwrap_or(line), cells.join(" | "));
        }
        let [llc, by_8, never, mirc, llc_unrolled, mirc_unrolled] = &columns;
        let gains =
            |rival: &Column, own: &Column| rival.iter().zip(own).map(|(rival, own)| rival / own).collect::<Column>();
        let (over_llc, on_unrolled) = (gains(llc, mirc), gains(llc_unrolled, mirc_unrolled));
        println!("\n| mirc's gain, {name} | Geometric mean | Worst kernel |\n|---|---:|---:|");
        for (heading, gains) in [
            ("Over llc", over_llc),
            ("Over the better of llc and unrolling by 8", gains(&least(llc, by_8), mirc)),
            ("Over `--pipeline=never`", gains(never, mirc)),
            ("Over llc, on the loops as clang unrolls them", on_unrolled),
        ] {
            let worst = gains.iter().copied().fold(f64::INFINITY, f64::min);
            println!("| {heading} | {:.2} | {worst:.2} |", geometric_mean(gains.into_iter()));
        }
        println!("\nOf {} pipelined loops, {} have a proven optimal II.\n", self.loops.0, self.loops.1);
        Ok(())
    }
}

pub(super) fn print_tables(mirc: &Path, work: &Path) -> Outcome {
    if !PROCESSORS.iter().all(|processor| processor.toolchain.is_available()) {
        return Err(Failure(
            "the kernels need qemu-user and the cross compilers that `cargo xtask test` installs".into(),
            1,
        ));
    }
    fs::create_dir_all(work)?;
    PROCESSORS.iter().try_for_each(|processor| {
        eprintln!("Measuring the kernels on {}", processor.name);
        Bench { processor, mirc, work, expected: None, loops: (0, 0) }.print_tables()
    })
}
