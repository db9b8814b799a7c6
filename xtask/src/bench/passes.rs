//! Where mirc's time goes, and what its serial share would allow on more cores.

use std::path::Path;
use std::process::Command;

use crate::{Failure, Outcome};

const ROUNDS: usize = 5;
/// The phases of a file that only one thread works on.
const SERIAL: [&str; 2] = ["scan", "write"];
/// A pass that stays below this share of every program's time gets no row of its own.
const LEAST_SHARE: f64 = 0.015;

/// The least milliseconds of each pass, in the order of the pipeline.
pub(super) struct Times(Vec<(String, f64)>);

impl Times {
    pub(super) fn measure(mirc: &Path, module: &Path, object: &Path) -> Outcome<Self> {
        let mut times = Vec::<(String, f64)>::new();
        for _ in 0..ROUNDS {
            let output = Command::new(mirc).args(["-j1", "-time-passes", "-o"]).arg(object).arg(module).output()?;
            let table = String::from_utf8_lossy(&output.stderr);
            if !output.status.success() {
                return Err(Failure(table.into(), 1));
            }
            for row in table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
                let [milliseconds, "ms", _, name] = row[..] else { continue };
                let milliseconds: f64 = milliseconds.parse()?;
                match times.iter_mut().find(|known| known.0 == name) {
                    Some(known) => known.1 = known.1.min(milliseconds),
                    None if name == "total" => {}
                    None => times.push((name.into(), milliseconds)),
                }
            }
        }
        Ok(Self(times))
    }

    fn share(&self, is_meant: impl Fn(&str) -> bool) -> f64 {
        let meant: f64 = self.0.iter().filter(|time| is_meant(&time.0)).map(|time| time.1).sum();
        meant / self.0.iter().map(|time| time.1).sum::<f64>()
    }
}

pub(super) fn print_table(programs: &[(&str, Times)]) {
    let line = |first: &str, cell: &dyn Fn(&(&str, Times)) -> String| {
        println!("| {first} | {} |", programs.iter().map(cell).collect::<Vec<_>>().join(" | "));
    };
    let shares = |name: &str, is_meant: &dyn Fn(&str) -> bool| {
        line(name, &|program| format!("{:.1}", 100.0 * program.1.share(is_meant)));
    };
    let is_listed = |name: &str| {
        SERIAL.contains(&name) || programs.iter().any(|program| program.1.share(|pass| pass == name) >= LEAST_SHARE)
    };
    line("Share of mirc -O2's time, %", &|program| program.0.into());
    line("---", &|_| "---:".into());
    let names = programs.iter().take(1).flat_map(|program| &program.1.0).map(|time| time.0.as_str());
    names.filter(|name| is_listed(name)).for_each(|name| shares(name, &|pass| pass == name));
    shares("all others", &|pass| !is_listed(pass));
    for cores in [16.0, 64.0] {
        line(&format!("most gain on {cores} cores, by Amdahl's law"), &|program| {
            let serial = program.1.share(|pass| SERIAL.contains(&pass));
            format!("{:.0}", 1.0 / (serial + (1.0 - serial) / cores))
        });
    }
    println!();
}
