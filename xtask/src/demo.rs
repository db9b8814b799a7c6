//! `cargo xtask demo`: takes a small program through the pipeline, shows what each pass did, and runs it.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use crate::{Outcome, output_of, root, run, target_folder};

/// The instructions in a dump: its indented lines, without those of the form `key: value`.
fn instructions(dump: &str) -> Vec<&str> {
    let lines = dump.lines().filter_map(|line| line.strip_prefix("  "));
    lines.filter(|line| !line.split(' ').next().is_some_and(|word| word.ends_with(':'))).collect()
}

/// How many of `after` are not among `before`.
fn count_new(before: &[&str], after: &[&str]) -> usize {
    let mut left = HashMap::<&str, isize>::new();
    before.iter().for_each(|line| *left.entry(line).or_default() -= 1);
    after.iter().for_each(|line| *left.entry(line).or_default() += 1);
    left.values().map(|&count| count.max(0) as usize).sum()
}

pub(crate) fn demo(mirc: &Path) -> Outcome {
    let folder = target_folder()?.join("demo");
    let source = root().join("xtask/demo/primes.ll");
    std::fs::create_dir_all(&folder)?;
    println!("Compiling {}\n\n{:<22}{:>14}{:>16}", source.display(), "after pass", "instructions", "new or changed");

    let listing = output_of(Command::new(mirc).arg("--list-passes"))?;
    let mut previous = String::new();
    for (place, pass) in listing.lines().skip(1).take_while(|line| !line.is_empty()).map(str::trim).enumerate() {
        let dump = output_of(Command::new(mirc).arg(&source).args(["--stop-after", pass, "-o", "-"]))?;
        std::fs::write(folder.join(format!("{place:02}-{pass}.mir")), &dump)?;
        let (before, after) = (instructions(&previous), instructions(&dump));
        println!("{pass:<22}{:>14}{:>16}", after.len(), count_new(&before, &after));
        previous = dump;
    }

    println!("\nTransformations:");
    let (object, program) = (folder.join("primes.o"), folder.join("primes"));
    run(Command::new(mirc).arg(&source).args(["--verify", "--stats", "-o"]).arg(&object))?;
    run(Command::new(mirc).arg(&source).args(["-S", "--out-dir"]).arg(&folder))?;
    run(Command::new("cc").arg(&object).arg("-o").arg(&program))?;
    println!("\nThe IR after each pass, the assembly and the program are in {}. The program says:\n", folder.display());
    run(&mut Command::new(program))
}
