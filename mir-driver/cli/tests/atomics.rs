//! Atomics of 128 bits and the rarer operations on every target, and x86-64's that give a flag.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use mir_testing::{TOOLCHAINS, Toolchain, has_tools, run, run_with_input};

use crate::{for_each_target, ir_of, mirc};

for_each_target!(pairs_compute_the_same_without_a_library, rarer_operations_compute_what_llc_computes);

fn pairs_compute_the_same_without_a_library(toolchain: &Toolchain, folder: &Path) {
    let variants: &[(&str, &[&str])] = match toolchain.name {
        "x86_64" => &[("+cx16", &["-mcx16"]), ("+avx", &["-mcx16"])],
        // Older versions of qemu do not make `ldp` atomic.
        "aarch64" => &[("-lse", &[]), ("+lse", &[]), ("+lse2", &["-DLOADS_TEAR"])],
        _ => &[("+quadword-atomics", &["-mfloat128", "-DONE_THREAD"])],
    };
    let (code, program) = (folder.join("pairs.s"), folder.join("program"));
    for &(feature, clang_flags) in variants {
        let ir = ir_of(toolchain, Path::new("tests/atomics/pairs.c"), &[&["-O2"], clang_flags].concat(), folder);
        for flag in ["-O2", "-O0", "--stress-regalloc=5"] {
            let assembly = run(mirc().args([flag, "--verify", "-S", "-o", "-", "--mattr", feature]).arg(&ir));
            // In qemu 7.2 `stqcx.` never succeeds. For one thread, it is a store that sets the equal bit.
            std::fs::write(&code, assembly.replace("stqcx. 6, 0, 3", "stq 6, 0(3); cmpd 0, 3, 3")).unwrap();
            assert_eq!(toolchain.link_and_run(&[&code], &program), "done\n", "{feature} {flag}");
        }
    }
}

/// The mnemonics that `body` becomes in a function with those attributes, of those that access or order memory.
fn accesses(triple: &str, attributes: &str, body: &str) -> String {
    let module =
        format!("target triple = \"{triple}\"\ndefine void @f(ptr %p, i128 %v) {attributes} {{\n{body}\nret void\n}}");
    let assembly = run_with_input(mirc().args(["--verify", "-S", "-", "-o", "-"]), module.as_bytes());
    let assembly = String::from_utf8(assembly).unwrap();
    let starts = "ldp ldar ldxp ldaxp stp stxp stlxp casp dmb lq stq sync lwsync isync vmovaps mfence lock call bl";
    let is_access = |line: &&str| starts.split(' ').any(|start| line.starts_with(start)) && *line != "blr";
    let lines = assembly.lines().map(str::trim).filter(is_access);
    let mnemonics =
        lines.map(|line| if line.starts_with("dmb") { line } else { line.split_whitespace().next().unwrap() });
    mnemonics.collect::<Vec<_>>().join("; ")
}

/// The sequences are those of Arm's "C/C++ Atomics Application Binary Interface", and else LLVM's.
#[test]
fn each_ordering_of_a_pair_gets_the_published_sequence() {
    let load = |ordering| format!("%x = load atomic i128, ptr %p {ordering}, align 16");
    let store = |ordering| format!("store atomic i128 %v, ptr %p {ordering}, align 16");
    let swap = |ordering| format!("%x = cmpxchg ptr %p, i128 %v, i128 7 {ordering} monotonic");
    for (triple, features, body, expected) in [
        ("aarch64", "", load("monotonic"), "ldxp; stxp"),
        ("aarch64", "", swap("acquire"), "ldaxp; stxp"),
        ("aarch64", "", swap("release"), "ldxp; stlxp"),
        ("aarch64", "+outline-atomics", swap("seq_cst"), "ldaxp; stlxp"),
        ("aarch64", "+lse", load("acquire"), "caspa"),
        ("aarch64", "+lse", swap("release"), "caspl"),
        ("aarch64", "+lse", store("seq_cst"), "caspal"),
        ("aarch64", "+v8.4a", load("monotonic"), "ldp"),
        ("aarch64", "+v8.4a", load("acquire"), "ldp; dmb ishld"),
        ("aarch64", "+v8.4a", load("seq_cst"), "ldar; ldp; dmb ishld"),
        ("aarch64", "+v8.4a", store("monotonic"), "stp"),
        ("aarch64", "+v8.4a", store("release"), "dmb ish; stp"),
        ("aarch64", "+v8.4a", store("seq_cst"), "dmb ish; stp; dmb ish"),
        ("ppc64le", "", load("seq_cst"), "sync; lq; isync"),
        ("ppc64le", "", store("release"), "lwsync; stq"),
        ("ppc64le", "", swap("acq_rel"), "lwsync; lqarx; stqcx.; isync"),
        ("ppc64le", "-quadword-atomics", load("acquire"), "bl"),
        ("x86_64", "+avx", load("acquire"), "callq"),
        ("x86_64", "+cx16", load("acquire"), "lock"),
        ("x86_64", "+cx16,+avx", load("seq_cst"), "vmovaps"),
        ("x86_64", "+cx16,+avx", store("release"), "vmovaps"),
        ("x86_64", "+cx16,+avx", store("seq_cst"), "vmovaps; mfence"),
    ] {
        let attributes = format!("\"target-features\"=\"{features}\"");
        assert_eq!(accesses(triple, &attributes, &body), expected, "{triple} {features}: {body}");
    }
    assert_eq!(accesses("x86_64", r#"noimplicitfloat "target-cpu"="haswell""#, &store("release")), "lock");
}

/// A case for each intrinsic that gives a flag.
fn module_of_flag_intrinsics() -> String {
    let mut calls = Vec::new();
    for bits in [8, 16, 32, 64] {
        let ty = format!("i{bits}");
        for operation in ["add", "sub", "and", "or", "xor"] {
            for (condition, operand) in (0..16).flat_map(|condition| [(condition, "%operand"), (condition, "1")]) {
                let name = format!("{operation}.cc.{ty}");
                calls.push((bits, "i8".into(), name, format!("{ty}, i32"), format!("{ty} {operand}, i32 {condition}")));
            }
        }
        for operation in ["bts", "btr", "btc"].into_iter().filter(|_| bits > 8) {
            calls.push((bits, "i8".into(), format!("{operation}.rm.{ty}"), ty.clone(), format!("{ty} %bit")));
            for bit in [0, 9, bits - 1] {
                calls.push((bits, ty.clone(), format!("{operation}.{ty}"), "i8".into(), format!("i8 {bit}")));
            }
        }
    }
    let mut module = String::from("target triple = \"x86_64-linux-gnu\"\n");
    for (place, (bits, result, name, parameters, arguments)) in calls.iter().enumerate() {
        let declaration = format!("declare {result} @llvm.x86.atomic.{name}(ptr, {parameters})\n");
        if !module.contains(&declaration) {
            module.push_str(&declaration);
        }
        let body = format!(
            "%operand = trunc i128 %value to i{bits}
            %bit = and i{bits} %operand, {}
            %result = call {result} @llvm.x86.atomic.{name}(ptr %p, {arguments})
            %wide = zext {result} %result to i128
            ret i128 %wide",
            bits - 1
        );
        writeln!(module, "define i128 @case{place}(ptr %p, i128 %value) {{\n{body}\n}}").unwrap();
    }
    module + &table_of_cases(calls.len())
}

#[test]
fn locked_operations_give_the_flags_that_llc_gives() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if toolchain.is_available() {
        // Otherwise llc may turn an addition of 1 into `inc`, which leaves the carry as it was.
        compare_with_llc(toolchain, folder.path(), &module_of_flag_intrinsics(), "+slow-incdec");
    }
}

/// The operations that C has no builtin for.
fn rarer_operations_compute_what_llc_computes(toolchain: &Toolchain, folder: &Path) {
    let mut bodies = Vec::new();
    for operation in ["uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"] {
        // For PowerPC, llc 22 crashes on these.
        if toolchain.name != "ppc64le" {
            bodies.push(format!("%wide = atomicrmw {operation} ptr %p, i128 %value seq_cst"));
        }
        bodies.extend([8, 32, 64].map(|bits| {
            format!(
                "%operand = trunc i128 %value to i{bits}
                %old = atomicrmw {operation} ptr %p, i{bits} %operand acquire
                %wide = zext i{bits} %old to i128"
            )
        }));
    }
    for operation in ["fmaximum", "fminimum"] {
        // Which NaN results is not specified, so both inputs are numbers.
        bodies.push(format!(
            "%bits = load i32, ptr %p
            %first = sitofp i32 %bits to double
            store double %first, ptr %p
            %narrow = trunc i128 %value to i32
            %operand = sitofp i32 %narrow to double
            %old = atomicrmw {operation} ptr %p, double %operand release
            %old_bits = bitcast double %old to i64
            %wide = zext i64 %old_bits to i128"
        ));
    }
    let mut module = format!("target triple = \"{}\"\n", toolchain.triple);
    for (place, body) in bodies.iter().enumerate() {
        writeln!(module, "define i128 @case{place}(ptr %p, i128 %value) {{\n{body}\nret i128 %wide\n}}").unwrap();
    }
    let features = if toolchain.name == "x86_64" { "+cx16" } else { "" };
    compare_with_llc(toolchain, folder, &(module + &table_of_cases(bodies.len())), features);
}

/// The list of functions that `cases.c` calls.
fn table_of_cases(count: usize) -> String {
    let cases: String = (0..count).map(|place| format!("ptr @case{place}, ")).collect();
    format!("@cases = constant [{} x ptr] [{cases}ptr null]\n", count + 1)
}

fn compare_with_llc(toolchain: &Toolchain, folder: &Path, module: &str, features: &str) {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let object = folder.join("cases.o");
    let printed = |compiler: &mut Command| {
        compiler
            .args([&format!("-mattr={features}"), "-filetype=obj", "-relocation-model=pic", "-", "-o"])
            .arg(&object);
        run_with_input(compiler, module.as_bytes());
        toolchain.link_and_run(&[&object, Path::new("tests/atomics/cases.c")], &folder.join("program"))
    };
    let expected = printed(&mut Command::new("llc-22"));
    for flag in ["-O2", "-O0", "--stress-regalloc=5"] {
        assert_eq!(printed(mirc().args([flag, "--verify"])), expected, "{flag}");
    }
}
