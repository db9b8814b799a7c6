//! The table of traps in objects and in assembly, as a linked program reads it.

use std::fs;
use std::path::Path;

use mir_testing::{Toolchain, run, run_with_input};

use crate::mirc;
use crate::objects::{in_every_form, source};

crate::for_each_target!(a_linked_program_finds_its_traps, codes_outlast_saving_after_any_pass);

const EXPECTED: &str = "gives 5
10 at one.txt:1:2
20 at two.txt:3:4
0 at nowhere:0:0
4294967295 at one.txt:5:6
gives 2
";

fn a_linked_program_finds_its_traps(toolchain: &Toolchain, folder: &Path) {
    let (main, library) = (folder.join("main.o"), folder.join("library.so"));
    run(toolchain.gcc().arg("-c").arg(source("traps.c")).arg("-o").arg(&main));
    in_every_form(toolchain, &source("traps.mir"), folder, |output| {
        let inputs = [output, &main, Path::new("-Wl,--gc-sections")];
        assert_eq!(toolchain.link_and_run(&inputs, &folder.join("program")), EXPECTED);
        run(toolchain.gcc().args(["-shared", "-Wl,-z,text"]).arg(output).arg("-o").arg(&library));
    });
}

fn codes_outlast_saving_after_any_pass(toolchain: &Toolchain, _: &Path) {
    let input = fs::read(source("traps.mir")).unwrap();
    for level in ["-O0", "-O3"] {
        let flags = [level, "--mtriple", toolchain.triple];
        let output = |more: &[&str], input: &[u8]| run_with_input(mirc().args(flags).args(more).arg("-"), input);
        let (whole, listing) = (output(&[], &input), run(mirc().args(flags).arg("--list-passes")));
        let passes = listing.lines().skip(1).take_while(|line| !line.is_empty()).map(str::trim);
        for (pass, form) in passes.flat_map(|pass| [(pass, "mir"), (pass, "json")]) {
            let saved = output(&["--stop-after", pass, "--emit", form], &input);
            assert!(output(&["--start-after", pass], &saved) == whole, "{level}, as {form} after {pass}");
        }
    }
}
