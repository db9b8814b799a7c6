//! The vector idioms that a target's processors have give what scalar code does.
//!
//! `idioms.c` compares its vector loops with its scalar ones, and prints checksums on which all processors must agree.

use std::path::Path;

use mir_testing::Toolchain;

use super::{has_avx2, lines_from};
use crate::{for_each_target, ir_of, mirc};

fn idioms_compute_what_single_lanes_do(toolchain: &Toolchain, folder: &Path) {
    let processors: &[&str] = match toolchain.name {
        "x86_64" if has_avx2() => &["-march=x86-64", "-march=x86-64-v2", "-march=sandybridge", "-march=x86-64-v3"],
        "x86_64" => &["-march=x86-64"],
        "aarch64" => &["-mcpu=cortex-a53", "-mcpu=neoverse-n1"],
        _ => &["-mcpu=pwr8", "-mcpu=pwr9"],
    };
    let lines_on = |processor: &&str| {
        let module = ir_of(toolchain, Path::new("tests/generated/idioms.c"), &["-O2", processor], folder);
        lines_from(mirc().args(["-O2", "--verify"]), toolchain, &module)
    };
    let expected = lines_on(&processors[0]);
    assert!(!expected.is_empty());
    for processor in &processors[1..] {
        assert_eq!(lines_on(processor), expected, "{processor}");
    }
}

for_each_target!(idioms_compute_what_single_lanes_do);
