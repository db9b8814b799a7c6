//! The code that is made for small functions: its patterns, pseudo-instructions, late passes and fences.

use std::path::Path;

use mir_core::{Error, ErrorKind};
use mir_driver::{Compiler, Format, Input, Language, Level, Options};
use mir_testing::{TOOLCHAINS, Toolchain, file_tests};

const POWER: &Toolchain = &TOOLCHAINS[1];
const WITH_FEATURES: &str = "+partword-atomics,+direct-move";
const WITHOUT_FEATURES: &str = "-partword-atomics,-direct-move";

/// What `text` compiles to under the verifier: assembly, unless `adjust` asks for something else.
fn compile(language: Language, text: &str, adjust: impl FnOnce(&mut Options)) -> Result<String, Error> {
    let mut options = Options::default();
    options.triple = Some(POWER.triple.into());
    options.format = Format::Assembly;
    options.run.verify = true;
    adjust(&mut options);
    let compiled = Compiler::new(options).compile(Input::Text(language, text.into()))?;
    Ok(String::from_utf8(compiled.to_vec()?).unwrap())
}

fn assembly(language: Language, text: &str, features: &str) -> String {
    compile(language, text, |options| options.features = (!features.is_empty()).then(|| features.into())).unwrap()
}

/// Each function of `assembly` on one line, by its mnemonics.
fn mnemonics(assembly: &str) -> String {
    let mut listing = String::new();
    let is_code = |line: &&str| !line.is_empty() && !line.trim_start().starts_with('.') && !line.contains(".TOC.");
    for line in assembly.lines().filter(is_code) {
        match line.strip_prefix('\t') {
            Some(instruction) => listing += &format!(" {}", instruction.split(' ').next().unwrap()),
            None => listing += &format!("\n{line}"),
        }
    }
    listing
}

#[test]
fn patterns_select_the_expected_instructions() {
    file_tests("tests/selected", "ll", |_, text| {
        let listing = |cpu: &str| {
            let assembly = compile(Language::Llvm, text, |options| options.cpu = Some(cpu.into())).unwrap();
            format!("; {cpu}{}\n", mnemonics(&assembly))
        };
        listing("pwr8") + &listing("pwr9")
    });
}

/// The first line of a file names the pass after which it is printed.
#[test]
fn pseudo_instructions_make_the_expected_blocks() {
    for (extension, language) in [("ll", Language::Llvm), ("mir", Language::Mir)] {
        file_tests("tests/expanded", extension, |_, text| {
            let pass = text.lines().next().unwrap().trim_start_matches("; ");
            let [with, without] = [WITH_FEATURES, WITHOUT_FEATURES].map(|features| {
                let printed = compile(language, text, |options| {
                    options.format = Format::Mir;
                    options.features = Some(features.into());
                    options.run.stop_after = Some(pass.into());
                });
                let is_code = |line: &&str| !line.contains("features:");
                printed.unwrap().lines().filter(is_code).map(|line| format!("{line}\n")).collect::<String>()
            });
            if with == without { with } else { format!("{with}\n; --mattr={WITHOUT_FEATURES}\n{without}") }
        });
    }
}

#[test]
fn the_late_passes_are_switched_off_by_name_and_by_level() {
    let uses = |adjust: &dyn Fn(&mut Options)| {
        let code = compile(Language::Mir, include_str!("expanded/loops.mir"), adjust).unwrap();
        ["bdnz", "lwzu"].map(|mnemonic| code.contains(mnemonic))
    };
    let without = |name: &str| uses(&|options| options.disabled.push(name.into()));
    assert_eq!(uses(&|_| {}), [true, true]);
    assert_eq!(without("count-loops"), [false, true]);
    assert_eq!(without("count-loops.convert"), [false, true]);
    assert_eq!(without("update-forms"), [true, false]);
    assert_eq!(without("update-forms.rebase"), [true, false]);
    assert_eq!(uses(&|options| options.level = Level::Quick), [false, false]);
}

/// A function with those blocks, as it is after allocation.
fn allocated(blocks: &str) -> String {
    format!(
        "mir 1\nfunction @f {{\nisa: ppc64le\nproperties: legal selected no-phis ties-resolved allocated\n{blocks}}}\n"
    )
}

#[test]
fn two_loops_with_one_entry_do_not_both_take_the_count_register() {
    let counted = |block: u32, counter: &str| {
        format!(
            "bb.{block}:\nSTW $r5, 0, $r6\n{counter} = ADDI {counter}, -1\n$cr0 = CMPDI {counter}, 0\n\
             BC_CLEAR $cr0eq, %bb.{block}\nJUMP %bb.3\n"
        )
    };
    let entry = "bb.0:\n$cr0 = CMPDI $r5, 0\nBC_SET $cr0eq, %bb.1\nJUMP %bb.2\n";
    let text = allocated(&format!("{entry}{}{}bb.3:\nBLR\n", counted(1, "$r3"), counted(2, "$r4")));
    assert_eq!(assembly(Language::Mir, &text, "").matches("mtctr").count(), 1);
}

#[test]
fn a_count_is_left_in_no_register_that_is_not_zeroed() {
    let text = |attributes: &str| {
        format!(
            "define void @f(ptr %p, i32 %n) {attributes} {{\nentry:\n  br label %loop\nloop:\n  \
             %i = phi i32 [%n, %entry], [%left, %loop]\n  store volatile i8 0, ptr %p\n  %left = add i32 %i, -1\n  \
             %done = icmp eq i32 %left, 0\n  br i1 %done, label %exit, label %loop\nexit:\n  ret void\n}}\n"
        )
    };
    let uses_scratch = |attributes: &str| assembly(Language::Llvm, &text(attributes), "").contains("mtctr 12");
    assert!(uses_scratch(""));
    assert!(!uses_scratch(r#""zero-call-used-regs"="used""#));
}

#[test]
fn a_malformed_pseudo_instruction_is_the_inputs_error() {
    for (instruction, reason) in [
        ("early-clobber $r5 = RMW_LOOP32 $r3, $r4, -1", "its operation must be a number below 11"),
        ("early-clobber $r5 = RMW_LOOP_MASKED $r3, $r4, 11, $r6", "its operation must be a number below 11"),
        ("$f1 = SELECT_FLOAT $f2, $f3, $cr0eq", "it cannot be expanded after allocation"),
    ] {
        let text = allocated(&format!("bb.0:\n{instruction}\nBLR\n"));
        let error = compile(Language::Mir, &text, |_| {}).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(reason), "{error}");
        assert_eq!(error.offset(), text.find(instruction));
    }
}

#[test]
fn the_halves_of_the_time_base_lie_between_two_whole_readings() {
    if POWER.is_available() {
        let folder = tempfile::tempdir().unwrap();
        let (code, source) = (folder.path().join("code.s"), Path::new("tests/expanded/time-base.mir"));
        for features in [WITH_FEATURES, WITHOUT_FEATURES] {
            std::fs::write(&code, assembly(Language::Mir, include_str!("expanded/time-base.mir"), features)).unwrap();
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
    let [code, caller, program] = ["code.s", "main.c", "program"].map(|name| folder.path().join(name));
    std::fs::write(&code, assembly(Language::Mir, &text, "")).unwrap();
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
    for (statement, expected) in cases {
        let text = format!("define void @f(ptr %p, i32 %x) {{\n  {statement}\n  ret void\n}}\n");
        let assembly = assembly(Language::Llvm, &text, "");
        let mnemonics = assembly.lines().filter_map(|line| line.strip_prefix('\t')?.split(' ').next());
        let matters = |mnemonic: &&str| !mnemonic.starts_with('.') && !["or", "blr"].contains(mnemonic);
        let (found, expected): (Vec<_>, Vec<_>) =
            (mnemonics.filter(matters).collect(), expected.split_whitespace().collect());
        assert_eq!(found, expected, "{statement}\n{assembly}");
    }
}
