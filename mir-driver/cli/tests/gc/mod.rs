//! LLVM's statepoints and its section of stack maps, under a collector that moves every object at every safepoint.

mod front_end;

use std::fs;
use std::path::Path;
use std::process::Command;

use mir_testing::heap::Program;
use mir_testing::{TOOLCHAINS, Toolchain, has_tools, run, run_with_input, seeds};

use crate::{for_each_target, mirc};

const SHAPES: &str = include_str!("shapes.ll");
const ONLY_PROMOTED: &str = "function(sroa),rewrite-statepoints-for-gc";
const OPTIMISED: &str =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,gvn),rewrite-statepoints-for-gc,function(dce)";

/// `text` with statepoints, as text unless `flags` lack `-S`.
fn rewritten(toolchain: &Toolchain, text: &str, passes: &str, flags: &[&str]) -> Vec<u8> {
    let mut opt = Command::new("opt-22");
    run_with_input(opt.args(["-mtriple", toolchain.triple, "-passes", passes]).args(flags), text.as_bytes())
}

fn compile(flags: &[&str], input: &[u8]) -> Vec<u8> {
    run_with_input(mirc().args(flags).arg("-"), input)
}

/// What `object` prints when it is linked with the collector.
fn collect(toolchain: &Toolchain, object: &[u8], folder: &Path) -> String {
    let (path, runtime) = (folder.join("program.o"), folder.join("runtime.o"));
    if !runtime.exists() {
        run(toolchain.gcc().args(["-c", "-fexceptions", "tests/gc/runtime.c", "-o"]).arg(&runtime));
    }
    fs::write(&path, object).unwrap();
    run(Command::new("llvm-objcopy-22").arg("--globalize-symbol=__LLVM_StackMaps").arg(&path));
    toolchain.link_and_run(&[&path, &runtime], &folder.join("program"))
}

fn assemble(toolchain: &Toolchain, text: &[u8], folder: &Path) -> Vec<u8> {
    let path = folder.join("assembled.o");
    run_with_input(toolchain.gcc().args(["-c", "-x", "assembler", "-", "-o"]).arg(&path), text);
    fs::read(path).unwrap()
}

/// What `llvm-readobj` reads in `object`.
fn stack_maps(object: &[u8]) -> String {
    String::from_utf8(run_with_input(Command::new("llvm-readobj-22").args(["--stackmap", "-"]), object)).unwrap()
}

fn generated_programs_survive_a_collection_at_every_safepoint(toolchain: &Toolchain, folder: &Path) {
    let programs: Vec<Program> = seeds(5).map(Program::generate).collect();
    let expected: String = programs.iter().map(|program| format!("{}\n", program.checksum)).collect();
    let text = front_end::module(&programs);
    for (passes, checked) in [(ONLY_PROMOTED, "--stress-regalloc=3"), (OPTIMISED, "--frame-pointer=all")] {
        let input = rewritten(toolchain, &text, passes, &["-S"]);
        for level in ["-O0", "-O2", "-O3"] {
            for flags in [&[level][..], &[level, checked, "--verify"]] {
                assert_eq!(collect(toolchain, &compile(flags, &input), folder), expected, "{flags:?} after {passes}");
            }
        }
        let object = compile(&[], &input);
        assert!(compile(&[], &rewritten(toolchain, &text, passes, &[])) == object, "bitcode gives another object");
        let assembled = assemble(toolchain, &compile(&["-S"], &input), folder);
        assert_eq!(stack_maps(&assembled), stack_maps(&object));
        assert_eq!(collect(toolchain, &assembled, folder), expected);
    }
}

fn unusual_values_and_callees_survive(toolchain: &Toolchain, folder: &Path) {
    let expected = format!("{}\n", [12, 23, 7, 12, 23].iter().fold(0, |sum, number| sum * 31 + number));
    let [text, bitcode] = [&["-S"][..], &[]].map(|flags| rewritten(toolchain, SHAPES, ONLY_PROMOTED, flags));
    for level in ["-O0", "-O2", "-O3"] {
        let object = compile(&[level, "--verify"], &text);
        assert_eq!(collect(toolchain, &object, folder), expected, "{level}");
        assert!(compile(&[level], &bitcode) == object, "bitcode gives another object");
    }
}

fn resuming_after_any_pass_gives_the_same_object(toolchain: &Toolchain, _: &Path) {
    let listing = run(mirc().args(["--list-passes", "--mtriple", toolchain.triple]));
    let passes: Vec<_> = listing.lines().skip(1).take_while(|line| !line.is_empty()).map(str::trim).collect();
    assert!(passes.contains(&"select"));
    let generated = front_end::module(&[Program::generate(1)]);
    for (text, form) in [(&generated[..], "mir"), (SHAPES, "json")] {
        let input = rewritten(toolchain, text, ONLY_PROMOTED, &["-S"]);
        let whole = compile(&[], &input);
        for pass in &passes {
            let saved = compile(&["--stop-after", pass, "--emit", form], &input);
            assert!(compile(&["--start-after", pass], &saved) == whole, "as {form} after {pass}");
        }
    }
}

for_each_target!(
    generated_programs_survive_a_collection_at_every_safepoint,
    unusual_values_and_callees_survive,
    resuming_after_any_pass_gives_the_same_object
);

#[test]
fn only_what_describes_its_calls_is_inlined_at_a_safepoint() {
    let toolchain = &TOOLCHAINS[0];
    if !toolchain.is_available() {
        return;
    }
    let text = r#"
        declare void @poll()
        define internal void @described() gc "statepoint-example" { call void @poll() ret void }
        define internal void @with_state() gc "statepoint-example" { call void @poll() ["deopt"(i32 1)] ret void }
        define internal void @plain() { call void @poll() ret void }
        define internal i64 @leaf(ptr addrspace(1) %p) { %x = load i64, ptr addrspace(1) %p ret i64 %x }
        define i64 @caller(ptr addrspace(1) %p) gc "statepoint-example" {
          call void @described()
          call void @with_state()
          call void @plain()
          %x = call i64 @leaf(ptr addrspace(1) %p)
          ret i64 %x
        }"#;
    let assembly =
        String::from_utf8(compile(&["-O3", "-S"], &rewritten(toolchain, text, ONLY_PROMOTED, &["-S"]))).unwrap();
    let kept = ["described", "with_state", "plain", "leaf"].map(|name| assembly.contains(&format!("\n{name}:")));
    assert_eq!(kept, [false, true, true, false], "{assembly}");
}

/// The lines of [`stack_maps`], without offsets and without roots, of which llc lists derived pointers too.
fn outline(object: &[u8]) -> Vec<String> {
    let (mut lines, mut locations_left) = (Vec::new(), 0);
    for line in stack_maps(object).lines().map(str::trim) {
        match line.split_once(": ") {
            Some(("Record ID", _)) => locations_left = 3,
            // The third location is the number of state values.
            Some(("#3", count)) if locations_left > 0 => {
                locations_left = count.split([' ', ',']).nth(1).unwrap().parse().unwrap()
            }
            Some(_) if line.starts_with('#') && locations_left > 0 => locations_left -= 1,
            _ if line.starts_with("Num ") || line.starts_with("LLVM") => {}
            _ => continue,
        }
        lines.extend(line.split([',', '+']).next().map(String::from));
    }
    lines
}

/// llc has no statepoints for PowerPC. Its objects also show that the collector reads the format as LLVM means it.
#[test]
fn the_records_are_those_of_llc() {
    let text = r#"
        declare void @poll()
        define void @f(ptr addrspace(1) %p, i64 %n) gc "statepoint-example" {
          %local = alloca i64
          call void @poll() "statepoint-id"="5" ["deopt"(i32 7, i64 %n, ptr addrspace(1) %p, i64 123456789012345,
            ptr %local, double 1.0, ptr @poll, ptr addrspace(1) null)]
          call fastcc void @poll()
          store i64 %n, ptr addrspace(1) %p
          ret void
        }"#;
    let llc =
        |input: &[u8]| run_with_input(Command::new("llc-22").args(["-filetype=obj", "-relocation-model=pic"]), input);
    for toolchain in TOOLCHAINS.iter().filter(|toolchain| toolchain.name != "ppc64le") {
        if !toolchain.is_available() || !has_tools(&["llc-22"]) {
            continue;
        }
        let program = Program::generate(0);
        let input = rewritten(toolchain, &front_end::module(std::slice::from_ref(&program)), ONLY_PROMOTED, &["-S"]);
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(collect(toolchain, &llc(&input), folder.path()), format!("{}\n", program.checksum));

        let input = rewritten(toolchain, text, ONLY_PROMOTED, &["-S"]);
        let own = outline(&compile(&[], &input));
        assert!(own.iter().any(|line| line.contains("ConstantIndex #0 (123456789012345)")));
        assert_eq!(own, outline(&llc(&input)));
    }
}
