//! The output depends on the input's bytes and on the flags, and on nothing else.

use std::fs;
use std::path::{Path, PathBuf};

use mir_testing::{Toolchain, run, run_with_input};

use crate::{for_each_target, ir_of, mirc};

fn samples(toolchain: &Toolchain, folder: &Path) -> [PathBuf; 4] {
    let sample = |name| ir_of(toolchain, &Path::new("tests/programs").join(name), &["-O2", "-g"], folder);
    ["abi.c", "loop-hazards.c", "threads.c", "induction.c"].map(sample)
}

fn output(flags: &[&str], input: &[u8]) -> Vec<u8> {
    run_with_input(mirc().args(flags).arg("-"), input)
}

fn resuming_after_any_pass_gives_the_same_object(toolchain: &Toolchain, folder: &Path) {
    let listing = run(mirc().args(["--list-passes", "--mtriple", toolchain.triple]));
    let passes: Vec<_> = listing.lines().skip(1).take_while(|line| !line.is_empty()).map(str::trim).collect();
    assert!(passes.contains(&"select"));
    for (place, sample) in samples(toolchain, folder).iter().enumerate() {
        let (input, level) = (fs::read(sample).unwrap(), if place == 0 { "-O0" } else { "-O2" });
        let whole = output(&[level], &input);
        for (pass, form) in passes.iter().flat_map(|pass| [(pass, "mir"), (pass, "json")]) {
            let saved = output(&[level, "--stop-after", pass, "--emit", form], &input);
            assert!(output(&[level, "--start-after", pass], &saved) == whole, "{sample:?} as {form} after {pass}");
        }
    }
}

fn threads_batches_and_folders_change_nothing(toolchain: &Toolchain, folder: &Path) {
    let samples = samples(toolchain, folder);
    let alone = samples.each_ref().map(|sample| output(&["-j1"], &fs::read(sample).unwrap()));
    for threads in ["-j1", "-j2", "-j7"] {
        let place = folder.join(threads);
        fs::create_dir(&place).unwrap();
        let names = samples.each_ref().map(|sample| Path::new(sample.file_name().unwrap()));
        samples.iter().zip(names).for_each(|(sample, name)| _ = fs::copy(sample, place.join(name)).unwrap());
        run(mirc().current_dir(&place).arg(threads).args(names));
        for (name, alone) in names.iter().zip(&alone) {
            assert!(fs::read(place.join(name).with_extension("o")).unwrap() == *alone, "{name:?} with {threads}");
        }
    }
}

for_each_target!(resuming_after_any_pass_gives_the_same_object, threads_batches_and_folders_change_nothing);
