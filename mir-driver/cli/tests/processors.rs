//! The names of processors and features, held to what LLVM's tools answer.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Output};

use mir_driver::Targets;
use mir_testing::{Toolchain, has_tools, run_with_input};

use crate::{for_each_target, mirc};

for_each_target!(
    help_lists_what_clang_lists,
    processors_and_switches_have_llvms_features,
    a_name_alone_decides_the_code
);

/// The processors and the features that clang lists for a target.
fn names_of_llvm(toolchain: &Toolchain) -> (Vec<String>, Vec<String>) {
    let mut clang = Command::new("clang-22");
    clang.args(["-cc1", "-triple", toolchain.triple, "-target-feature", "+help", "-S", "-o", "-", "/dev/null"]);
    let help = String::from_utf8(clang.output().unwrap().stderr).unwrap();
    let names = |section: &str| {
        let rows = section.lines().filter(|line| line.starts_with("  "));
        rows.map(|row| row.split_whitespace().next().unwrap().to_owned()).collect()
    };
    let (processors, features) = help.split_once("Available features").unwrap();
    (names(processors), names(features))
}

fn help_lists_what_clang_lists(toolchain: &Toolchain, _: &Path) {
    let (processors, features) = names_of_llvm(toolchain);
    assert!(processors.len() > 30 && features.len() > 30);
    for flag in ["-mcpu=help", "-mattr=help"] {
        let help = run_with_input(mirc().args(["-mtriple", toolchain.triple, flag, "-"]), b"");
        let help = String::from_utf8(help).unwrap();
        let (our_processors, our_features) = help.split_once("Features of").unwrap();
        for (names, ours) in [(&processors, our_processors), (&features, our_features)] {
            let ours: BTreeSet<_> = ours.split_whitespace().collect();
            let missing: Vec<_> = names.iter().filter(|name| !ours.contains(name.as_str())).collect();
            assert!(missing.is_empty(), "{missing:?}");
        }
    }
}

/// LLVM inlines a function only into one that has all its features. So two functions have the same features if each
/// can be inlined into the other. Here one names a processor or a switch, and the other lists what mirc makes of that.
fn processors_and_switches_have_llvms_features(toolchain: &Toolchain, _: &Path) {
    if !has_tools(&["opt-22"]) {
        return;
    }
    let targets = Targets::default();
    let catalogue = targets.architecture(toolchain.triple).unwrap().catalogue.unwrap();
    let features_of = |cpu: &str, switches: &str| catalogue.resolve(cpu, switches).unwrap().features();
    let (processors, features) = names_of_llvm(toolchain);
    let baseline = features_of("", "");
    let implying = features.iter().map(|name| format!("+{name}"));
    let implying = implying.filter(|switch| features_of("", switch).len() > baseline.len() + 1);
    let mut cases: Vec<(&str, String)> = processors.iter().map(|cpu| (cpu.as_str(), String::new())).collect();
    cases.extend(implying.map(|switch| ("generic", switch)));
    // LLVM gives this processor some of its features through its tuning.
    cases.retain(|(cpu, switches)| *cpu != "oryon-1" && switches != "+oryon-1");
    let richest = catalogue.processors().max_by_key(|cpu| features_of(cpu, "").len()).unwrap();
    let removable = features_of(richest, "").into_iter().filter(|name| !name.starts_with("64bit"));
    cases.extend(removable.step_by(4).map(|name| (richest, format!("-{name}"))));
    cases.retain(|(cpu, switches)| targets.configure(toolchain.triple, cpu, switches).is_ok());

    let all_but = |kept: &[&str]| -> String {
        let others = features.iter().filter(|name| !kept.contains(&name.as_str()) && *name != "64bit-mode");
        others.map(|name| format!(",-{name}")).collect()
    };
    // The rest, such as tunings, are switched off on both sides.
    let compared: BTreeSet<_> = cases.iter().flat_map(|(cpu, switches)| features_of(cpu, switches)).collect();
    let without_rest = all_but(&Vec::from_iter(compared));
    let mut module = format!("target triple = \"{}\"\n", toolchain.triple);
    for (cpu, switches) in &cases {
        let (case, ours) = (format!("{cpu} {switches}"), features_of(cpu, switches));
        let named = format!("{switches}{without_rest}");
        let listed = format!("+{}{}", ours.join(",+"), all_but(&ours));
        for (side, other, list) in [("named", "listed", named), ("listed", "named", listed)] {
            let list = list.trim_start_matches(',');
            let attributes = format!(r#""target-cpu"="{cpu}" "tune-cpu"="generic" "target-features"="{list}""#);
            writeln!(module, r#"define i32 @"{side} {case}"() {attributes} {{ ret i32 1 }}"#).unwrap();
            let body = format!(r#"%one = call i32 @"{other} {case}"() ret i32 %one"#);
            writeln!(module, r#"define i32 @"caller {side} {case}"() {attributes} {{ {body} }}"#).unwrap();
        }
    }
    let inlined = run_with_input(Command::new("opt-22").args(["-passes=inline", "-S"]), module.as_bytes());
    let inlined = String::from_utf8(inlined).unwrap();
    let left: Vec<_> = inlined.lines().filter(|line| line.contains(" = call ")).collect();
    assert!(left.is_empty(), "{left:#?}");
}

/// rustc writes a processor's name and no features.
fn a_name_alone_decides_the_code(toolchain: &Toolchain, _: &Path) {
    if !has_tools(&["llc-22"]) {
        return;
    }
    const BODY: &str = "%old = cmpxchg ptr %p, i128 0, i128 1 monotonic monotonic
        %wide = load atomic volatile i128, ptr %p monotonic, align 16
        %ones = call i64 @llvm.ctpop.i64(i64 %n)
        %leading = call i64 @llvm.ctlz.i64(i64 %ones, i1 false)
        %trailing = call i64 @llvm.cttz.i64(i64 %n, i1 false)
        store i64 %trailing, ptr %p
        ret i64 %leading";
    let mnemonics = ["cmpxchg16b", "popcnt", "lzcnt", "casp", "ldp", "cnttzd", "lqarx"];
    let catalogue = Targets::default().architecture(toolchain.triple).unwrap().catalogue.unwrap();
    let mut processors = names_of_llvm(toolchain).0;
    processors.retain(|name| catalogue.processors().any(|served| served == name));
    let mut module = format!("target triple = \"{}\"\n", toolchain.triple);
    module.push_str("declare i64 @llvm.ctpop.i64(i64)\n");
    module.push_str("declare i64 @llvm.ctlz.i64(i64, i1)\ndeclare i64 @llvm.cttz.i64(i64, i1)\n");
    for (place, cpu) in processors.iter().enumerate() {
        writeln!(module, "define i64 @probe{place}(ptr %p, i64 %n) \"target-cpu\"=\"{cpu}\" {{ {BODY} }}").unwrap();
    }
    let used = |compiler: &mut Command| -> Vec<Vec<&str>> {
        let assembly = run_with_input(compiler.args(["-filetype=asm", "-", "-o", "-"]), module.as_bytes());
        let assembly = String::from_utf8(assembly).unwrap();
        let used_by = |code: &str| mnemonics.into_iter().filter(|mnemonic| code.contains(mnemonic)).collect();
        assembly.split("\nprobe").skip(1).map(used_by).collect()
    };
    let (ours, theirs) = (used(&mut mirc()), used(&mut Command::new("llc-22")));
    assert_eq!([ours.len(), theirs.len()], [processors.len(); 2]);
    for (place, cpu) in processors.iter().enumerate() {
        assert_eq!(ours[place], theirs[place], "{cpu}");
    }
}

/// Compiles for x86-64 two functions with those attributes.
fn compile(attributes: &str, flags: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let function = |name| format!("define i32 @{name}(i32 %n) {attributes} {{\n ret i32 %n\n}}\n");
    let module =
        format!("target triple = \"x86_64-unknown-linux5.10.0-gnu2.31.0\"\n{}{}", function("f"), function("g"));
    std::fs::write(folder.path().join("a.ll"), module).unwrap();
    mirc().current_dir(&folder).args(flags).arg("a.ll").output().unwrap()
}

#[test]
fn an_unknown_name_is_never_passed_over_in_silence() {
    for (attributes, flags, status, message) in [
        ("", &["-mcpu=skylak"][..], 1, "error: the processor `skylak` is unknown; did you mean `skylake`?"),
        ("", &["-mcpu=Znver3", "-mtriple=x86_64"], 2, "did you mean `znver3`?"),
        ("", &["-mattr=+avx,-sse42"], 1, "error: the feature `sse42` is unknown; did you mean `sse4.2`?"),
        ("", &["-mcpu=cortex-a55", "-mattr=+sse3"], 1, "`-mcpu=help` lists"),
        ("", &["-mcpu=i686"], 1, "no 64-bit mode"),
        ("", &["-mcpu=pwr7", "-mtriple=ppc64le"], 1, "use pwr8 or later"),
        ("", &["-mattr=-sse"], 1, "the feature `-sse` is not supported"),
        (r#""target-cpu"="nextlake""#, &[], 1, "error: the processor `nextlake` is unknown"),
        (r#""target-cpu"="nextlake" "target-features"="+avx2""#, &[], 0, "warning: the processor `nextlake`"),
        (r#""target-features"="+avx2,+popcount""#, &[], 0, "warning: the feature `popcount` is unknown"),
    ] {
        let output = compile(attributes, flags);
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), said.matches(message).count()), (Some(status), 1), "{said}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn native_is_the_host() {
    let catalogue = Targets::default().architecture("x86_64").unwrap().catalogue.unwrap();
    let host = catalogue.resolve("native", "").unwrap();
    assert_eq!(host.has("avx2"), is_x86_feature_detected!("avx2"));
    assert_eq!(host.has("cx16"), is_x86_feature_detected!("cmpxchg16b"));
    assert_eq!(compile("", &["-mcpu=native"]).stderr, b"");
    let across = compile("", &["-mcpu=native", "-mtriple=aarch64"]);
    assert!(String::from_utf8(across.stderr).unwrap().contains("`native` is this machine's processor"));
}
