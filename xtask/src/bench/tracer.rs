//! Modelled cycles: qemu traces the instructions of one call of each loop, and `llvm-mca` counts the cycles of that trace.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mir_testing::{TOOLCHAINS, Toolchain};

use crate::{Failure, Outcome, output_of, root, run};

#[derive(Clone, Copy)]
pub(super) struct Processor {
    pub(super) toolchain: Toolchain,
    pub(super) name: &'static str,
    /// What follows its name in clang's `-mcpu`.
    pub(super) features: &'static str,
    qemu_name: &'static str,
    /// The flag that turns on llc's pipeliner.
    pub(super) pipeliner: &'static str,
    /// What starts a comment in its assembly.
    comment: &'static str,
}

pub(super) const A55: Processor = Processor {
    toolchain: TOOLCHAINS[2],
    name: "cortex-a55",
    features: "",
    qemu_name: "max",
    pipeliner: "-aarch64-enable-pipeliner",
    comment: "//",
};
pub(super) const A53: Processor = Processor { name: "cortex-a53", ..A55 };
pub(super) const A510: Processor = Processor { name: "cortex-a510", features: "+nosve", ..A55 };
pub(super) const POWER9: Processor = Processor {
    toolchain: TOOLCHAINS[1],
    name: "pwr9",
    features: "",
    qemu_name: "power9",
    pipeliner: "-ppc-enable-pipeliner",
    comment: "#",
};

/// The cycles for each iteration of each loop.
pub(super) type Column = Vec<f64>;

/// Measures one file of loops on one processor.
pub(super) struct Tracer<'a> {
    pub(super) processor: Processor,
    pub(super) mirc: &'a Path,
    pub(super) work: &'a Path,
    trips: u32,
    /// What the first program printed: the name of each loop, and a hash of its results.
    expected: Option<String>,
}

fn sources() -> PathBuf {
    root().join("xtask/workloads/kernels")
}

fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim(), 16).ok()
}

pub(super) fn least(a: &Column, b: &Column) -> Column {
    a.iter().zip(b).map(|(a, b)| a.min(*b)).collect()
}

/// The speed of `own` over that of `rival`, for each loop.
pub(super) fn gains(rival: &Column, own: &Column) -> Column {
    rival.iter().zip(own).map(|(rival, own)| rival / own).collect()
}

pub(super) fn worst(gains: &Column) -> f64 {
    gains.iter().copied().fold(f64::INFINITY, f64::min)
}

impl<'a> Tracer<'a> {
    pub(super) fn new(processor: Processor, mirc: &'a Path, work: &'a Path, trips: u32) -> Outcome<Self> {
        if !processor.toolchain.is_available() {
            let message = "the loops need qemu-user and the cross compilers that `cargo xtask test` installs";
            return Err(Failure(message.into(), 1));
        }
        fs::create_dir_all(work)?;
        Ok(Self { processor, mirc, work, trips, expected: None })
    }

    /// The names of the loops, once any have been measured.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.expected.iter().flat_map(|printed| printed.lines()).filter_map(|line| line.split(' ').next())
    }

    /// The IR of the workload `source` at `-O2` and `flags`. It replaces the last one.
    pub(super) fn module(&self, source: &str, flags: &[&str]) -> Outcome<PathBuf> {
        let Processor { toolchain, name, features, .. } = self.processor;
        let (module, mut clang) = (self.work.join("loops.ll"), toolchain.clang());
        clang.args(["-O2", "-S", "-emit-llvm", &format!("-mcpu={name}{features}")]).args(flags);
        run(clang.arg(sources().join(source)).arg("-o").arg(&module))?;
        Ok(module)
    }

    pub(super) fn llc(&mut self, module: &Path, flags: &[&str]) -> Outcome<Column> {
        self.cycles(Command::new("llc-22").args(["-relocation-model=pic", "-filetype=obj"]).args(flags).arg(module))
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

    pub(super) fn cycles(&mut self, compiler: &mut Command) -> Outcome<Column> {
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
        let printed = output_of(qemu.arg(self.trips.to_string()))?;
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
        totals.map(|total| Ok(total.trim().parse::<f64>()? / f64::from(self.trips))).collect()
    }
}
