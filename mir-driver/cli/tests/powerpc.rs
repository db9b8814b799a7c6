//! PowerPC's pseudo-instructions, with and without the features that change their expansion, and its fences.

use std::path::Path;

use mir_testing::{TOOLCHAINS, Toolchain, file_tests, run};

use crate::{ir_of, mirc};

const POWER: &Toolchain = &TOOLCHAINS[1];
const WITH_FEATURES: &str = "--mattr=+partword-atomics,+direct-move";
const WITHOUT_FEATURES: &str = "--mattr=-partword-atomics,-direct-move";

fn compiled(input: &Path, flags: &[&str]) -> String {
    run(mirc().args(["--verify", "--mtriple", POWER.triple, "-o", "-"]).args(flags).arg(input))
}

/// The first line of a file names the pass after which it is printed.
#[test]
fn pseudo_instructions_make_the_expected_blocks() {
    for extension in ["ll", "mir"] {
        file_tests("tests/powerpc", extension, |path, text| {
            let pass = text.lines().next().unwrap().trim_start_matches("; ");
            let [with, without] = [WITH_FEATURES, WITHOUT_FEATURES].map(|features| {
                let printed = compiled(path, &[features, "--stop-after", pass]);
                let is_code = |line: &&str| !line.contains("features:");
                printed.lines().filter(is_code).map(|line| format!("{line}\n")).collect::<String>()
            });
            if with == without { with } else { format!("{with}\n; {WITHOUT_FEATURES}\n{without}") }
        });
    }
}

/// The tests of all programs cover POWER9 with the features.
#[test]
fn programs_run_on_power8_in_both_settings() {
    if !POWER.is_available() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let [code, program] = ["code.o", "program"].map(|name| folder.path().join(name));
    for name in ["atomics", "selects", "status-registers.ppc64le", "transactions.ppc64le", "vectors.ppc64le"] {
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

#[test]
fn the_halves_of_the_time_base_lie_between_two_whole_readings() {
    if POWER.is_available() {
        let folder = tempfile::tempdir().unwrap();
        let (code, source) = (folder.path().join("code.s"), Path::new("tests/powerpc/time-base.mir"));
        for features in [WITH_FEATURES, WITHOUT_FEATURES] {
            std::fs::write(&code, compiled(source, &["-S", features])).unwrap();
            assert_eq!(
                POWER.link_and_run(&[&code, &source.with_extension("c")], &folder.path().join("program")),
                "1\n"
            );
        }
    }
}

#[test]
fn more_condition_fields_and_bits_than_there_are_survive_a_call() {
    const COUNT: usize = 20;
    if !POWER.is_available() {
        return;
    }
    let mut text = String::from("mir 1\nfunction @conditions {\nisa: ppc64le\nproperties: ssa legal selected\n");
    text += "bb.0:\nliveins: $r3\n%x:gpr = COPY $r3\n";
    for n in 0..COUNT {
        text += &format!("%f{n}:field = CMPDI %x, {n}\n%b{n}:bit = CROR %f{n}.sub0, %f{n}.sub2\n");
    }
    text += "CALL_FAR @getpid, clobbers(c)\n%s0:gpr = LI 0\n";
    for (n, next) in (0..COUNT).zip(1..) {
        text += &format!("%p{n}:gpr = ADDI %s{n}, 1\n%q{n}:gpr = ISEL %p{n}, %s{n}, %b{n}\n");
        text += &format!("%t{n}:gpr = ADDI %q{n}, {next}00\n%s{next}:gpr = ISEL %t{n}, %q{n}, %f{n}.sub2\n");
    }
    text += &format!("$r3 = COPY %s{COUNT}\nBLR implicit $r3\n}}\n");
    let folder = tempfile::tempdir().unwrap();
    let [input, code, caller, program] = ["in.mir", "code.s", "main.c", "program"].map(|name| folder.path().join(name));
    std::fs::write(&input, text).unwrap();
    std::fs::write(&code, compiled(&input, &["-S"])).unwrap();
    let main = format!(r#"int main() {{ for (long x = 0; x < {COUNT}; x++) printf("%d ", conditions(x)); }}"#);
    std::fs::write(&caller, format!("#include <stdio.h>\nint conditions(long);\n{main}")).unwrap();
    let expected: String = (0..COUNT).map(|x| format!("{} ", 100 * (x + 1) + COUNT - x)).collect();
    assert_eq!(POWER.link_and_run(&[&code, &caller], &program), expected);
}

/// The table is "C/C++11 mappings to processors" by McKenney, Silvera, Sewell and others, with a leading `sync`.
#[test]
fn fences_follow_the_published_mapping() {
    const SWAP: &str = "lwarx stwcx. bc";
    const COMPARE_AND_SWAP: &str = "lwarx cmpw bc stwcx. bc";
    let mut cases: Vec<(String, String)> = [
        ("load atomic i32, ptr %p monotonic, align 4", "lwz"),
        ("load atomic i32, ptr %p acquire, align 4", "lwz cmpd bne- isync"),
        ("load atomic i32, ptr %p seq_cst, align 4", "sync lwz cmpd bne- isync"),
        ("store atomic i32 %x, ptr %p monotonic, align 4", "stw"),
        ("store atomic i32 %x, ptr %p release, align 4", "lwsync stw"),
        ("store atomic i32 %x, ptr %p seq_cst, align 4", "sync stw"),
        ("fence acquire", "lwsync"),
        ("fence release", "lwsync"),
        ("fence acq_rel", "lwsync"),
        ("fence seq_cst", "sync"),
        ("fence syncscope(\"singlethread\") seq_cst", ""),
    ]
    .map(|(statement, code)| (statement.into(), code.into()))
    .into();
    let around = [
        ("monotonic", "", ""),
        ("acquire", "", "isync"),
        ("release", "lwsync", ""),
        ("acq_rel", "lwsync", "isync"),
        ("seq_cst", "sync", "isync"),
    ];
    for (ordering, before, after) in around {
        cases.push((format!("atomicrmw xchg ptr %p, i32 %x {ordering}"), format!("{before} {SWAP} {after}")));
        cases.push((
            format!("cmpxchg ptr %p, i32 %x, i32 %x {ordering} monotonic"),
            format!("{before} {COMPARE_AND_SWAP} {after}"),
        ));
    }
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("fence.ll");
    for (statement, expected) in cases {
        std::fs::write(&input, format!("define void @f(ptr %p, i32 %x) {{\n  {statement}\n  ret void\n}}\n")).unwrap();
        let assembly = compiled(&input, &["-S"]);
        let mnemonics = assembly.lines().filter_map(|line| line.strip_prefix('\t')?.split(' ').next());
        let matters = |mnemonic: &&str| !mnemonic.starts_with('.') && !["or", "blr"].contains(mnemonic);
        let (found, expected): (Vec<_>, Vec<_>) =
            (mnemonics.filter(matters).collect(), expected.split_whitespace().collect());
        assert_eq!(found, expected, "{statement}\n{assembly}");
    }
}
