//! Where mirc's time goes, and what its serial share would allow on more cores.

use std::path::Path;
use std::process::Command;

use crate::{Failure, Outcome};

const ROUNDS: usize = 5;
/// The phases of a file that only one thread works on.
const SERIAL: [&str; 2] = ["scan", "write"];
/// A pass that stays below this share of every program's time gets no row of its own.
const MIN_SHARE: f64 = 0.015;

/// The least time that one pass took.
struct PassTime {
    name: String,
    milliseconds: f64,
}

/// The times of one program's passes, in the order of the pipeline.
pub(super) struct Times {
    program: &'static str,
    passes: Vec<PassTime>,
}

impl Times {
    pub(super) fn measure(program: &'static str, mirc: &Path, module: &Path, object: &Path) -> Outcome<Self> {
        let mut passes = Vec::<PassTime>::new();
        for _ in 0..ROUNDS {
            let output = Command::new(mirc).args(["-j1", "-time-passes", "-o"]).arg(object).arg(module).output()?;
            let table = String::from_utf8_lossy(&output.stderr);
            if !output.status.success() {
                return Err(Failure(table.into(), 1));
            }
            for row in table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
                let [milliseconds, "ms", _, name] = row[..] else { continue };
                let milliseconds: f64 = milliseconds.parse()?;
                match passes.iter_mut().find(|known| known.name == name) {
                    Some(known) => known.milliseconds = known.milliseconds.min(milliseconds),
                    None if name == "total" => {}
                    None => passes.push(PassTime { name: name.into(), milliseconds }),
                }
            }
        }
        Ok(Self { program, passes })
    }

    fn share(&self, is_meant: impl Fn(&str) -> bool) -> f64 {
        let meant: f64 = self.passes.iter().filter(|time| is_meant(&time.name)).map(|time| time.milliseconds).sum();
        meant / self.passes.iter().map(|time| time.milliseconds).sum::<f64>()
    }
}

pub(super) fn print_table(programs: &[Times]) {
    let line = |first: &str, cell: &dyn Fn(&Times) -> String| {
        println!("| {first} | {} |", programs.iter().map(cell).collect::<Vec<_>>().join(" | "));
    };
    let shares = |name: &str, is_meant: &dyn Fn(&str) -> bool| {
        line(name, &|times| format!("{:.1}", 100.0 * times.share(is_meant)));
    };
    let is_listed = |name: &str| {
        SERIAL.contains(&name) || programs.iter().any(|times| times.share(|pass| pass == name) >= MIN_SHARE)
    };
    line("Share of mirc -O2's time, %", &|times| times.program.into());
    line("---", &|_| "---:".into());
    let names = programs.iter().take(1).flat_map(|times| &times.passes).map(|time| time.name.as_str());
    names.filter(|name| is_listed(name)).for_each(|name| shares(name, &|pass| pass == name));
    shares("all others", &|pass| !is_listed(pass));
    for cores in [16.0, 64.0] {
        line(&format!("most gain on {cores} cores, by Amdahl's law"), &|times| {
            let serial = times.share(|pass| SERIAL.contains(&pass));
            format!("{:.0}", 1.0 / (serial + (1.0 - serial) / cores))
        });
    }
    println!();
}
