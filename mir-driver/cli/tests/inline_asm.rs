//! Inline assembly: labels, naked functions, operands in named registers, and what is said of bad text.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use mir_testing::{Random, TOOLCHAINS, Toolchain, run, seeds};

use crate::execution::assert_same_lines;
use crate::folder::Folder;
use crate::{ir_of, mirc};

crate::for_each_target!(
    jumps_keep_their_outputs,
    naked_functions_have_no_frame,
    named_registers_keep_the_bits,
    no_operand_is_an_internal_error,
    bad_text_is_traced_to_its_statement
);

const LEVELS: [&[&str]; 4] = [&["-O0"], &["-O2"], &["-O0", "--stress-regalloc=4"], &["-O2", "--stress-regalloc=4"]];

const JUMPING_FUNCTIONS: u64 = 8;

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inline_asm").join(name)
}

/// What the program `ir` prints when mirc compiles it with `flags`.
fn output_of(toolchain: &Toolchain, ir: &Path, flags: &[&str], folder: &Path) -> String {
    let object = folder.join("code.o");
    run(mirc().args(flags).args(["--verify", "--mtriple", toolchain.triple]).arg(ir).arg("-o").arg(&object));
    toolchain.link_and_run(&[&object], &folder.join("program"))
}

/// A C function whose blocks jump to each other at random, by the statements of `goto.h`.
fn jumping_function(seed: u64) -> String {
    const VARIABLES: [&str; 6] = ["a", "b", "c", "d", "e", "g"];
    let mut random = Random::new(seed);
    let block_count = 3 + random.below(8);
    let mut text = format!("__attribute__((noinline)) word f{seed}(word a, word b) {{\n");
    text += "word c = 1, d = a * 3, e = b + 7, g = 0, fuel = 40; double f = a; unsigned char less = 0;\n";
    for block in 0..block_count {
        let [x, y] = [(); 2].map(|()| random.pick(&VARIABLES));
        let one = random.below(block_count + 1);
        let two = (one + 1 + random.below(block_count)) % (block_count + 1);
        writeln!(text, "L{block}: if (--fuel == 0) goto L{block_count};").unwrap();
        match random.below(7) {
            0 => writeln!(text, "JUMP_IF_ZERO({x} & 1, L{one});"),
            1 | 2 => writeln!(text, "STEP({x}, {y}, L{one}, L{two});"),
            3 => writeln!(text, "BUMP({x}, L{one});"),
            4 => writeln!(text, "NEGATE(f, {x} & 1, L{one});"),
            5 => writeln!(text, "COMPARE(less, {x} & 3, {y} & 3, L{one});"),
            _ => writeln!(text, "{x} += opaque({y}) + less;"),
        }
        .unwrap();
        if random.one_in(2) {
            writeln!(text, "{y} = {y} * 7 + {x} + less;").unwrap();
        }
    }
    text + &format!("L{block_count}: return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * g + 17 * less + (long)f;\n}}\n")
}

fn jumps_keep_their_outputs(toolchain: &Toolchain, folder: &Path) {
    let mut text = format!("#include <stdio.h>\n#include {:?}\ntypedef unsigned long word;\n", source("goto.h"));
    text += "__attribute__((weak)) word opaque(word x) { return x ^ x >> 3; }\n";
    text.extend(seeds(JUMPING_FUNCTIONS).map(jumping_function));
    text += "int main(void) { for (word i = 0; i < 16; i++) {\n";
    text.extend(seeds(JUMPING_FUNCTIONS).map(|seed| format!("printf(\"{seed} %lu\\n\", f{seed}(i, i * i / 3));\n")));
    text += "} }\n";
    let program = folder.join("jumps.c");
    fs::write(&program, text).unwrap();
    let expected =
        toolchain.link_and_run(&[&program, Path::new("-DPLAIN"), Path::new("-O0")], &folder.join("reference"));
    let unoptimised = ir_of(toolchain, &program, &["-O0"], folder);
    assert_same_lines(&output_of(toolchain, &unoptimised, &["-O2"], folder), &expected, "unoptimised");
    let ir = ir_of(toolchain, &program, &["-O2", "-fno-unroll-loops"], folder);
    for flags in LEVELS {
        assert_same_lines(&output_of(toolchain, &ir, flags, folder), &expected, flags);
    }

    let saved = folder.join("saved");
    let whole = run(mirc().arg(&ir).args(["-S", "-o", "-"]));
    for (pass, form) in [("input", "mir"), ("legalise", "json"), ("select", "mir"), ("frame", "json")] {
        run(mirc().arg(&ir).args(["--stop-after", pass, "--emit", form, "-o"]).arg(&saved));
        assert!(run(mirc().arg(&saved).args(["--start-after", pass, "-S", "-o", "-"])) == whole, "after {pass}");
    }
}

fn naked_functions_have_no_frame(toolchain: &Toolchain, folder: &Path) {
    for clang_flags in [&["-O0", "-g", "-fstack-protector-all"][..], &["-O2", "-fno-omit-frame-pointer"]] {
        let ir = ir_of(toolchain, &source("naked.c"), clang_flags, folder);
        for flags in &LEVELS[..2] {
            assert_eq!(output_of(toolchain, &ir, flags, folder), "121 132\n");
        }
    }
}

#[test]
fn a_naked_function_that_needs_a_frame_is_refused() {
    let folder = Folder::new();
    for (body, cause) in [
        ("call void asm \"\", \"r\"(i64 %x)", "cannot use its parameters"),
        ("call void @f(i64 0)", "has no frame"),
        ("%p = alloca i64\nstore volatile i64 0, ptr %p", "has no frame"),
    ] {
        folder.write("naked.ll", &format!("define void @f(i64 %x) naked {{\n{body}\nunreachable\n}}\n"));
        folder.refuses("naked.ll --mtriple x86_64-linux-gnu", cause);
    }
}

#[test]
fn no_operand_takes_a_frame_pointer_that_is_needed() {
    let folder = Folder::new();
    for call in ["call void asm \"nop\", \"{rbp}\"(i64 1)", "call i64 asm \"nop\", \"={rbp}\"()"] {
        folder.write("frame.ll", &format!("define void @f() \"frame-pointer\"=\"all\" {{\n{call}\nret void\n}}\n"));
        folder.refuses("frame.ll --mtriple x86_64-linux-gnu", "overwrites the frame pointer");
    }
}

/// An integer register, a float register, and the statements that move 64 bits from the first to the second and back.
fn banks(toolchain: &Toolchain) -> [&'static str; 4] {
    match toolchain.name {
        "x86_64" => ["rsi", "xmm1", "movq %rsi, %xmm1", "movq %xmm1, %rsi"],
        "aarch64" => ["x9", "v1", "fmov d1, x9", "fmov x9, d1"],
        _ => ["r9", "f1", "mtvsrd 1, 9", "mfvsrd 9, 1"],
    }
}

fn named_registers_keep_the_bits(toolchain: &Toolchain, folder: &Path) {
    let [integer, float, to_float, to_integer] = banks(toolchain);
    // Each is a template, the output's register and type, and the input's. All values have the bits of the float 1.5.
    let mut cases = vec![
        (to_float, float, "i64", integer, "double"),
        (to_integer, integer, "double", float, "i64"),
        ("", float, "i64", float, "double"),
        ("", integer, "double", integer, "i64"),
        ("", float, "float", float, "i32"),
        ("", float, "i32", float, "float"),
        ("", integer, "float", integer, "i32"),
        ("", integer, "i32", integer, "float"),
    ];
    // PowerPC holds a single in the format of a double.
    if toolchain.name != "ppc64le" {
        cases.extend([(to_float, float, "i32", integer, "float"), (to_integer, integer, "i32", float, "i32")]);
    }
    let constant = |ty| match ty {
        "i64" => "4609434218613702656",
        "i32" => "1069547520",
        _ => "1.5",
    };
    let mut text = String::from("@format = private constant [3 x i8] c\"%d\\00\"\ndeclare i32 @printf(ptr, ...)\n");
    text += "define i32 @main() {\n%slot = alloca i64\n";
    for (number, &(template, to, to_type, from, from_type)) in cases.iter().enumerate() {
        let known = constant(from_type);
        writeln!(text, "store volatile {from_type} {known}, ptr %slot").unwrap();
        writeln!(text, "%loaded{number} = load volatile {from_type}, ptr %slot").unwrap();
        for (way, input) in [("a", known), ("b", &format!("%loaded{number}"))] {
            let (name, call) = (format!("%{way}{number}"), format!("asm \"{template}\", \"={{{to}}},{{{from}}}\""));
            let compare = if to_type.starts_with('i') { "icmp eq" } else { "fcmp oeq" };
            writeln!(text, "{name} = call {to_type} {call}({from_type} {input})").unwrap();
            writeln!(text, "{name}.same = {compare} {to_type} {name}, {}", constant(to_type)).unwrap();
            writeln!(text, "{name}.shown = zext i1 {name}.same to i32").unwrap();
            writeln!(text, "call i32 (ptr, ...) @printf(ptr @format, i32 {name}.shown)").unwrap();
        }
    }
    let ir = folder.join("banks.ll");
    fs::write(&ir, text + "ret i32 0\n}\n").unwrap();
    for flags in &LEVELS[..2] {
        assert_eq!(output_of(toolchain, &ir, flags, folder), "11".repeat(cases.len()));
    }
}

/// Every type in every kind of register, in every direction, is compiled or refused.
fn no_operand_is_an_internal_error(toolchain: &Toolchain, folder: &Path) {
    const TYPES: [(&str, &str); 14] = [
        ("i1", "true"),
        ("i8", "7"),
        ("i24", "7"),
        ("i32", "7"),
        ("i64", "81985529216486895"),
        ("i128", "7"),
        ("ptr", "@g"),
        ("half", "0xH4500"),
        ("float", "1.5"),
        ("double", "0.0"),
        ("fp128", "0xL00000000000000004000000000000000"),
        ("<8 x i1>", "zeroinitializer"),
        ("<2 x i32>", "<i32 1, i32 2>"),
        ("<4 x float>", "zeroinitializer"),
    ];
    let constraints = match toolchain.name {
        "x86_64" => "r x a Q Yz {al} {rbp} {rsp} {xmm1} {ymm2} {xmm16} {st} {k1} {flags} {@ccz}",
        "aarch64" => "r w x {w1} {x16} {lr} {sp} {s1} {v9} {p0} {nzcv} {@cceq}",
        _ => "r f v ^wa {r0} {r1} {r3} {r12} {f1} {v2} {vs3} {vs34} {cr0} {cr2} {ctr} {lr} {xer}",
    };
    let mut inputs = Vec::new();
    for (place, (ty, constant)) in TYPES.into_iter().enumerate() {
        let (other, other_constant) = TYPES[(place + 5) % TYPES.len()];
        for code in constraints.split(' ') {
            for call in [
                format!("call void asm sideeffect \"nop\", \"{code}\"({ty} %v)"),
                format!("call void asm sideeffect \"nop\", \"{code}\"({ty} {constant})"),
                format!("call void asm \"nop\", \"=*{code}\"(ptr elementtype({ty}) %p)"),
                format!("%r = call {ty} asm \"nop\", \"={code}\"()"),
                format!("%r = call {ty} asm \"nop\", \"={code},0\"({other} {other_constant})"),
                format!(
                    "%r = callbr {ty} asm \"nop\", \"=&{code},0,!i\"({ty} %v) to label %a [label %b]\na: br label %b\nb:"
                ),
            ] {
                let store = if call.starts_with("%r") { format!("store {ty} %r, ptr %p") } else { String::new() };
                let body = format!("%v = load {ty}, ptr %p\n{call}\n{store}\nret void");
                let name = format!("{}.ll", inputs.len());
                fs::write(folder.join(&name), format!("@g = global i8 0\ndefine void @f(ptr %p) {{\n{body}\n}}\n"))
                    .unwrap();
                inputs.push(name);
            }
        }
    }
    let flags = ["-S", "--verify", "--mtriple", toolchain.triple];
    let outcome = mirc().current_dir(folder).args(flags).args(&inputs).output().unwrap();
    let messages = String::from_utf8_lossy(&outcome.stderr);
    let is_about_operand = |line: &&str| line.contains("inline assembly");
    let others: Vec<_> = messages.lines().filter(|line| line.contains("error") && !is_about_operand(line)).collect();
    assert!(outcome.status.code() == Some(1) && others.is_empty(), "{others:#?}");
    assert!(folder.join("0.s").exists());
}

fn bad_text_is_traced_to_its_statement(toolchain: &Toolchain, _: &Path) {
    let function = |name, text| {
        let calls = format!("  call void asm \".text\", \"\"()\n  call void asm \"{text}\", \"\"()\n");
        format!("define void @{name}() {{\n{calls}  ret void\n}}\n")
    };
    let (folder, command) = (Folder::new(), format!("text.ll --mtriple {}", toolchain.triple));
    folder.write("text.ll", &(function("good", ".text") + &function("bad", "nop\\0Anonsense 1\\0Anop")));
    for cause in ["@bad: the assembler refused", "text.ll:8:3", "the statement is `nonsense 1`"] {
        folder.refuses(&command, cause);
    }
    folder.write("text.ll", &(function("good", ".text") + "module asm \"nonsense 2\"\n"));
    for cause in ["outside any function", "the statement is `nonsense 2`"] {
        folder.refuses(&command, cause);
    }
}

#[test]
fn a_symbol_stays_a_name_in_intel_syntax() {
    let (toolchain, folder) = (&TOOLCHAINS[0], Folder::new());
    if toolchain.is_available() {
        assert_eq!(output_of(toolchain, &source("intel-names.ll"), &[], folder.0.path()), "124\n");
    }
    let call = "call void asm inteldialect \"mov eax, $0\", \"i\"(ptr @f)";
    folder.write("address.ll", &format!("define void @f() {{\n{call}\nret void\n}}\n"));
    assert!(folder.succeeds("address.ll --mtriple x86_64-linux-gnu -S -o -").contains("mov eax, offset f\n"));
}
