//! Values at the edges: shared slots, idle lanes, `freeze`, short floats, large aggregates and exception clauses.
//!
//! The programs in `values` check themselves and print `ok`.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use mir_testing::{Random, Toolchain, has_tools, run, seeds};

use crate::{ir_of, mirc};

crate::for_each_target!(
    disjoint_lifetimes_share_a_slot,
    shared_slots_keep_their_contents,
    idle_lanes_raise_nothing,
    a_freeze_is_one_value,
    short_floats_round_once,
    large_aggregates_are_copied,
    clauses_may_follow_a_filter
);

const LEVELS: &[&[&str]] = &[&["-O0"], &["-O2"]];

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/values").join(name)
}

/// Compiles `ir` in each of the `ways`, links it with the other `inputs` of GCC, and runs it.
fn check(toolchain: &Toolchain, ir: &Path, ways: &[&[&str]], inputs: &[&Path], folder: &Path) {
    let object = folder.join("code.o");
    for flags in ways {
        run(mirc().args(["--verify", "--mtriple", toolchain.triple]).args(*flags).arg(ir).arg("-o").arg(&object));
        let inputs = [&[object.as_path()], inputs].concat();
        assert_eq!(toolchain.link_and_run(&inputs, &folder.join("program")), "ok\n", "{flags:?}");
    }
}

fn written(folder: &Path, text: &str) -> PathBuf {
    let path = folder.join("code.ll");
    fs::write(&path, text).unwrap();
    path
}

fn disjoint_lifetimes_share_a_slot(toolchain: &Toolchain, folder: &Path) {
    for protection in ["-fno-stack-protector", "-fstack-protector-strong"] {
        let ir = ir_of(toolchain, &source("lifetimes.c"), &["-O2", protection], folder);
        check(toolchain, &ir, &[&["-O2"], &["-O2", "--pipeline=always"]], &[], folder);
    }
}

/// A function that starts, fills, checks and ends variables along a random graph, with all addresses taken up front.
/// A variable is checked only while its flag says that it lives, so any path is right.
fn random_lifetimes(seed: u64) -> String {
    const BLOCKS: usize = 24;
    let mut random = Random::new(seed);
    let count = random.pick(&[4, 12, 90]);
    let sizes: Vec<usize> = (0..count).map(|_| random.pick(&[1, 3, 8, 20, 64, 200])).collect();
    let mut text = format!("define void @lifetimes{seed}() {{\n");
    for (number, size) in sizes.iter().enumerate() {
        let align = random.pick(&[1, 4, 16, 64]);
        writeln!(text, "%v{number} = alloca [{size} x i8], align {align}").unwrap();
        writeln!(text, "call void @declare(i32 {number}, ptr %v{number}, i32 {size}, i32 {align})").unwrap();
    }
    text += "br label %b0\n";
    for block in 0..BLOCKS {
        writeln!(text, "b{block}:").unwrap();
        for _ in 0..random.below(count) {
            let number = random.below(count);
            if random.one_in(3) {
                writeln!(text, "call void @llvm.lifetime.start.p0(ptr %v{number})\ncall void @begin(i32 {number})")
                    .unwrap();
            } else {
                writeln!(text, "call void @end(i32 {number})\ncall void @llvm.lifetime.end.p0(ptr %v{number})")
                    .unwrap();
            }
        }
        let (next, far) = ((block + 1) % BLOCKS, random.below(BLOCKS));
        writeln!(text, "%way{block} = call i32 @choose()").unwrap();
        writeln!(text, "switch i32 %way{block}, label %b{next} [i32 0, label %done i32 1, label %b{far}]").unwrap();
    }
    text + "done:\nret void\n}\n"
}

fn shared_slots_keep_their_contents(toolchain: &Toolchain, folder: &Path) {
    let mut text = String::from(
        "declare void @declare(i32, ptr, i32, i32)\ndeclare void @begin(i32)\ndeclare void @end(i32)
        declare i32 @choose()\ndeclare void @try(ptr)\n",
    );
    let mut calls = String::new();
    for seed in seeds(12) {
        text += &random_lifetimes(seed);
        writeln!(calls, "call void @try(ptr @lifetimes{seed})").unwrap();
    }
    writeln!(text, "define void @try_all() {{\n{calls}ret void\n}}").unwrap();
    check(toolchain, &written(folder, &text), &[&["-O2"]], &[&source("shared-slots.c")], folder);
}

/// Operations on `%a` that are exact if each lane is 4, with their types. `V` is the vector, `E` its element, `I` the
/// vector of integers of its width, and `N` the number of its lanes.
const EXACT_OPERATIONS: &[(&str, &str)] = &[
    ("fadd V %a, %a", "V"),
    ("fsub V %a, splat (E 1.0)", "V"),
    ("fmul V %a, %a", "V"),
    ("fdiv V %a, %a", "V"),
    ("fdiv V splat (E 8.0), %a", "V"),
    ("frem V %a, %a", "V"),
    ("fneg V %a\n%s = fmul V %r, %a\n%r2 = fdiv V %s, %r", "V"),
    ("fcmp olt V %a, zeroinitializer", "<N x i1>"),
    ("fcmp ueq V %a, zeroinitializer", "<N x i1>"),
    ("fptosi V %a to I", "I"),
    ("fptoui V %a to <N x i32>", "<N x i32>"),
    ("fptosi V %a to <N x i16>", "<N x i16>"),
    ("bitcast V %a to I\n%r2 = sitofp I %r to V", "V"),
    ("bitcast V %a to I\n%r2 = uitofp I %r to V", "V"),
    ("call I @llvm.fptosi.sat(V %a)", "I"),
    ("call V @llvm.sqrt(V %a)", "V"),
    ("call V @llvm.fma(V %a, V %a, V %a)", "V"),
    ("call V @llvm.fmuladd(V %a, V %a, V %a)", "V"),
    ("call V @llvm.minnum(V %a, V splat (E 1.0))", "V"),
    ("call V @llvm.maximum(V %a, V splat (E 1.0))", "V"),
    ("call V @llvm.floor(V %a)", "V"),
    ("call V @llvm.rint(V %a)", "V"),
    ("call V @llvm.canonicalize(V %a)", "V"),
    ("call reassoc E @llvm.vector.reduce.fadd(E 0.0, V %a)", "E"),
    ("call reassoc E @llvm.vector.reduce.fmul(E 1.0, V %a)", "E"),
    ("call E @llvm.vector.reduce.fmax(V %a)", "E"),
];

/// The same for NEON, on two lanes of `float`.
const EXACT_NEON_OPERATIONS: &[(&str, &str)] = &[
    ("call V @llvm.aarch64.neon.fabd(V %a, V %a)", "V"),
    ("call V @llvm.aarch64.neon.frecps(V %a, V %a)", "V"),
    ("call I @llvm.aarch64.neon.fcvtns(V %a)", "I"),
    ("call E @llvm.aarch64.neon.faddv(V %a)", "E"),
    ("extractelement V %a, i32 0\n%r2 = call E @llvm.aarch64.neon.fmulx(E %r, E %r)", "E"),
    ("extractelement V %a, i32 0\n%r2 = fptrunc E %r to half", "half"),
];

fn idle_lanes_raise_nothing(toolchain: &Toolchain, folder: &Path) {
    let mut text = String::from("declare void @try(ptr, i32, i32, i32)\n");
    let mut calls = String::new();
    let mut number = 0;
    let vectors = [("float", 32, 2), ("float", 32, 3), ("float", 32, 5), ("double", 64, 3), ("double", 64, 6)];
    for (element, bits, lanes) in vectors {
        let mut operations = EXACT_OPERATIONS.to_vec();
        operations.push(match bits {
            32 => ("fpext V %a to <N x double>", "<N x double>"),
            _ => ("fptrunc V %a to <N x float>", "<N x float>"),
        });
        if toolchain.name == "aarch64" && lanes == 2 {
            operations.extend(EXACT_NEON_OPERATIONS);
        }
        let mask: Vec<String> = (0..lanes).map(|lane| format!("i32 {lane}")).collect();
        for (operation, ty) in operations {
            let result = if operation.contains("%r2") { "%r2" } else { "%r" };
            let function = format!(
                "define void @f{number}(ptr %from, ptr %to) {{
                  %whole = load volatile <8 x E>, ptr %from, align 16
                  %a = shufflevector <8 x E> %whole, <8 x E> poison, <N x i32> <{}>
                  %r = {operation}
                  store {ty} {result}, ptr %to, align 16
                  ret void\n}}\n",
                mask.join(", ")
            );
            let function = function.replace('V', "<N x E>").replace('I', &format!("<N x i{bits}>"));
            text += &function.replace('N', &lanes.to_string()).replace('E', element);
            writeln!(calls, "call void @try(ptr @f{number}, i32 {number}, i32 {bits}, i32 {lanes})").unwrap();
            number += 1;
        }
    }
    writeln!(text, "define void @try_all() {{\n{calls}ret void\n}}").unwrap();
    let mut ways = LEVELS.to_vec();
    if toolchain.name == "x86_64" && crate::avx::can_run() {
        ways.extend([&["-mcpu=sandybridge"][..], &["-mcpu=x86-64-v3"]]);
    }
    check(toolchain, &written(folder, &text), &ways, &[&source("idle-lanes.c")], folder);
}

fn a_freeze_is_one_value(toolchain: &Toolchain, folder: &Path) {
    let ways: &[&[&str]] = &[&["-O0"], &["-O2"], &["-O2", "--stress-regalloc=4"]];
    check(toolchain, &source("freeze.ll"), ways, &[&source("freeze.c")], folder);
}

fn short_floats_round_once(toolchain: &Toolchain, folder: &Path) {
    let long_double = match toolchain.name {
        "x86_64" => "x86_fp80",
        "ppc64le" => "ppc_fp128",
        _ => "fp128",
    };
    let template = fs::read_to_string(source("short-floats.ll")).unwrap().replace("LONG_DOUBLE", long_double);
    // GCC's library for PowerPC has no `half`.
    let types = [("bfloat", "-DPRECISION=8"), ("half", "-DPRECISION=11")];
    for (ty, precision) in types.into_iter().filter(|&(ty, _)| ty != "half" || toolchain.name != "ppc64le") {
        let ir = written(folder, &template.replace("SHORT", ty));
        check(toolchain, &ir, LEVELS, &[Path::new(precision), &source("short-floats.c")], folder);
    }
}

fn large_aggregates_are_copied(toolchain: &Toolchain, folder: &Path) {
    let template = fs::read_to_string(source("large-aggregates.ll")).unwrap();
    let ir = written(folder, &template.replace("LETTERS", &"abcde".repeat(205)));
    check(toolchain, &ir, LEVELS, &[&source("large-aggregates.c")], folder);
}

fn clauses_may_follow_a_filter(toolchain: &Toolchain, folder: &Path) {
    if !has_tools(&[&format!("{}-g++", toolchain.triple)]) {
        return;
    }
    let ir = ir_of(toolchain, &source("filters.cpp"), &["-O2", "-std=c++14"], folder);
    let library = [Path::new("-lstdc++")];
    check(toolchain, &ir, LEVELS, &library, folder);
    for form in ["mir", "json"] {
        let saved = folder.join("saved").with_extension(form);
        run(mirc().arg(&ir).args(["--stop-after=input", &format!("--emit={form}"), "-o"]).arg(&saved));
        check(toolchain, &saved, &[&["-O2"]], &library, folder);
    }
}
