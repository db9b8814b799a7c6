//! Programs on POWER8, with and without the features that change how pseudo-instructions expand.

use std::path::Path;

use mir_testing::{TOOLCHAINS, Toolchain, run};

use crate::{ir_of, mirc};

const POWER: &Toolchain = &TOOLCHAINS[1];
const WITH_FEATURES: &str = "--mattr=+partword-atomics,+direct-move";
const WITHOUT_FEATURES: &str = "--mattr=-partword-atomics,-direct-move";

/// The tests of all programs cover POWER9 with the features.
#[test]
fn programs_run_on_power8_in_both_settings() {
    if !POWER.is_available() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let [code, program] = ["code.o", "program"].map(|name| folder.path().join(name));
    for name in [
        "atomics",
        "lane-pairs.ppc64le",
        "selects",
        "status-registers.ppc64le",
        "transactions.ppc64le",
        "vectors.ppc64le",
    ] {
        let source = Path::new("tests/programs").join(format!("{name}.c"));
        run(POWER.clang().args(["-O0", "-fPIE", "-c"]).arg(&source).arg("-o").arg(&code));
        let expected = POWER.link_and_run(&[&code], &program);
        let ir = ir_of(POWER, &source, &["-O2", "-mcpu=pwr8"], folder.path());
        for flags in [&[WITH_FEATURES][..], &[WITHOUT_FEATURES], &[WITHOUT_FEATURES, "--stress-regalloc=4"]] {
            run(mirc().arg("--verify").args(flags).arg(&ir).arg("-o").arg(&code));
            assert_eq!(POWER.link_and_run(&[&code], &program), expected, "{name} {flags:?}");
        }
    }
}
