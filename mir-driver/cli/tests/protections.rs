//! The attributes that harden a function, or that keep it from instructions which its surroundings cannot run.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use mir_testing::{TOOLCHAINS, Toolchain, run, run_with_input};

use crate::frames::source;
use crate::{ir_of, mirc};

crate::for_each_target!(the_guard_is_checked_before_unwinding, patchable_entries_are_recorded, results_survive_zeroing);

const X86_64: &str = "x86_64-linux-gnu";
const AARCH64: &str = "aarch64-linux-gnu";
const POWERPC: &str = "powerpc64le-linux-gnu";

fn compiled(ir: &str, flags: &[&str]) -> String {
    let output = run_with_input(mirc().args(["-", "--verify", "-o", "-"]).args(flags), ir.as_bytes());
    String::from_utf8(output).unwrap()
}

/// The instructions of `ir` for that triple, with single spaces.
fn instructions(ir: &str, triple: &str) -> Vec<String> {
    let text = compiled(ir, &["-S", "--mtriple", triple]);
    let statements = text.lines().filter_map(|line| line.strip_prefix('\t')).filter(|line| !line.starts_with('.'));
    statements.map(|line| line.replace('\t', " ")).collect()
}

fn run_ir(toolchain: &Toolchain, ir: &str, folder: &Path) -> String {
    let (input, object) = (folder.join("input.ll"), folder.join("input.o"));
    fs::write(&input, ir).unwrap();
    run(mirc().arg(&input).args(["--verify", "--mtriple", toolchain.triple, "-o"]).arg(&object));
    toolchain.link_and_run(&[&object], &folder.join("program"))
}

fn the_guard_is_checked_before_unwinding(toolchain: &Toolchain, folder: &Path) {
    let program = fs::read_to_string(source("unwinding-guard.ll")).unwrap();
    let invoke = "invoke void @throw() to label %never unwind label %pad\n\
        pad:\n%exception = landingpad { ptr, i32 } cleanup\nresume { ptr, i32 } %exception";
    let ways_out = [
        ("call void @throw()\nbr label %never", "smashed\n"),
        (invoke, "smashed\n"),
        ("call void @throw() nounwind\nbr label %never", "missed\n"),
    ];
    for (leave, expected) in ways_out {
        assert_eq!(run_ir(toolchain, &program.replace("LEAVE", leave), folder), expected, "{leave}");
    }
}

const PROTECTED: &str = "declare void @use(ptr)\n\
    define void @f() sspreq {\n%buffer = alloca i64\ncall void @use(ptr %buffer)\nret void\n}";

#[test]
fn the_guard_is_a_variable_on_bare_metal_and_its_address_is_never_kept() {
    let names_variable = |line: &&String| line.contains("__stack_chk_guard");
    // The address takes one or two instructions, on entry and again for the check.
    for (triple, mentions) in [
        ("x86_64-unknown-none", 2),
        ("aarch64-none-elf", 4),
        ("powerpc64le-none-elf", 4),
        (AARCH64, 4),
        (X86_64, 0),
        (POWERPC, 0),
    ] {
        assert_eq!(instructions(PROTECTED, triple).iter().filter(names_variable).count(), mentions, "{triple}");
    }
}

#[test]
fn eager_calls_go_through_no_stub() {
    let ir = "declare void @eager() nonlazybind\n\
        define void @f(ptr %to, i64 %count) {\ncall void @llvm.memset.p0.i64(ptr %to, i8 0, i64 %count, i1 0)\n\
        call void @eager()\ntail call void @eager()\nret void\n}\n\
        !llvm.module.flags = !{!0}\n!0 = !{i32 7, !\"RtLibUseGOT\", i32 1}";
    for toolchain in TOOLCHAINS {
        let code = instructions(ir, toolchain.triple);
        for callee in ["eager", "memset"] {
            let uses: Vec<_> = code.iter().filter(|line| line.contains(callee)).collect();
            assert!(!uses.is_empty() && uses.iter().all(|line| line.to_lowercase().contains("got")), "{code:#?}");
        }
    }
}

/// Whether the instruction names a float or vector register, or on PowerPC is one on those.
fn uses_vectors(instruction: &str, triple: &str) -> bool {
    let (mnemonic, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
    let is_vector = |name: &str| {
        name.strip_prefix(['v', 'q', 'd', 's', 'h', 'b']).is_some_and(|rest| rest.starts_with(char::is_numeric))
    };
    match triple {
        X86_64 => operands.contains("%xmm"),
        AARCH64 => operands.split(", ").any(is_vector),
        _ => ["v", "x", "f", "lv", "lx", "lf", "stv", "stx", "stf", "mtv", "mfv"]
            .iter()
            .any(|start| mnemonic.starts_with(start) && !mnemonic.starts_with("xor")),
    }
}

#[test]
fn integer_code_needs_no_float_registers() {
    let mut ir = String::from(
        "declare void @take(ptr byval([64 x i8]))\n\
        define void @blocks(ptr %to, ptr %from, ...) noimplicitfloat {\ncall void @llvm.va_start.p0(ptr %to)\n\
        call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 48, i1 0)\n\
        call void @llvm.memset.p0.i64(ptr %from, i8 0, i64 48, i1 0)\n\
        call void @take(ptr byval([64 x i8]) %from)\nret void\n}\n",
    );
    for ty in ["i16", "i32", "i64", "i128"] {
        for (name, rest) in [("ctpop", ""), ("bswap", ""), ("bitreverse", ""), ("cttz", ", i1 0"), ("ctlz", ", i1 0")] {
            ir += &format!(
                "define void @{name}.{ty}(ptr %at) noimplicitfloat {{\n%old = load {ty}, ptr %at\n\
                %new = call {ty} @llvm.{name}.{ty}({ty} %old{rest})\nstore {ty} %new, ptr %at\nret void\n}}\n"
            );
        }
    }
    for triple in [X86_64, AARCH64, POWERPC] {
        let offenders = |ir: &str| instructions(ir, triple).into_iter().filter(|line| uses_vectors(line, triple));
        assert_eq!(offenders(&ir).collect::<Vec<_>>(), [""; 0], "{triple}");
        // PowerPC's baseline has no use for them here anyway.
        let unrestricted = offenders(&ir.replace(" noimplicitfloat", "")).count();
        assert!(unrestricted > 0 || triple == POWERPC, "{triple}");
    }
}

#[test]
fn strict_alignment_holds_for_copies_of_arguments() {
    let ir = "declare void @take(ptr byval([14 x i8]) align 2)\n\
        define void @f(ptr %from) \"target-features\"=\"+strict-align\" {\n\
        call void @take(ptr byval([14 x i8]) align 2 %from)\nret void\n}";
    let code = instructions(ir, AARCH64);
    let loads: Vec<_> = code.iter().filter(|line| line.starts_with("ld") && !line.contains("[sp")).collect();
    assert!(loads.len() == 7 && loads.iter().all(|line| line.starts_with("ldrh")), "{code:#?}");
}

fn patchable_entries_are_recorded(toolchain: &Toolchain, folder: &Path) {
    let marks = match toolchain.triple {
        X86_64 => "-fcf-protection=branch",
        AARCH64 => "-mbranch-protection=bti",
        _ => "-fPIC",
    };
    let ir = ir_of(toolchain, &source("patchable.c"), &["-O1", marks], folder);
    let saved = folder.join("saved.mir");
    run(mirc().arg(&ir).args(["--stop-after", "frame", "-o"]).arg(&saved));
    for (input, name, form) in [(&ir, "out.o", "--emit=obj"), (&saved, "out.s", "--emit=asm")] {
        let output = folder.join(name);
        run(mirc().arg(input).args(["--verify", form, "-o"]).arg(&output));
        assert_eq!(toolchain.link_and_run(&[&output], &folder.join("program")), "4\n", "{form}");
    }
}

/// The registers that a function of that mode zeroes. It reads three arguments and returns an integer.
fn zeroed(mode: &str, triple: &str, attributes: &str) -> BTreeSet<String> {
    let ir = format!(
        "define i64 @f(i64 %a, ptr %to, double %real) \"zero-call-used-regs\"=\"{mode}\" {attributes} {{\n\
        store double %real, ptr %to\nret i64 %a\n}}"
    );
    let zeroed_by = |line: &String| {
        let words: Vec<_> = line.split([' ', ',', '%', '.']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            ["xorl" | "xorps" | "vxorps" | "vpxord" | "kxorw" | "movz" | "movi", name, ..] => Some(name.to_owned()),
            ["fldz"] => Some("st".into()),
            ["li", number, "0"] => Some(format!("r{number}")),
            ["xxlxor", number, ..] => Some(format!("vs{number}")),
            _ => None,
        }
    };
    instructions(&ir, triple).iter().filter_map(zeroed_by).collect()
}

/// The names in `list`, where `x1-3` stands for `x1 x2 x3`.
fn registers(list: &str) -> BTreeSet<String> {
    let expand = |item: &str| {
        let Some((first, last)) = item.split_once('-') else { return vec![item.to_owned()] };
        let (bank, first) = first.split_at(first.find(char::is_numeric).unwrap());
        (first.parse::<u32>().unwrap()..=last.parse().unwrap()).map(|number| format!("{bank}{number}")).collect()
    };
    list.split_whitespace().flat_map(expand).collect()
}

#[test]
fn each_mode_zeroes_its_registers() {
    // The integer registers and the others: those used, those for arguments, and all.
    let expected = [
        (
            X86_64,
            ["edi esi", "edi esi edx ecx r8d r9d r10d", "edi esi edx ecx r8d r9d r10d r11d"],
            ["xmm0", "xmm0-7", "xmm0-15 st"],
        ),
        (AARCH64, ["x1", "x1-8 x15", "x1-18"], ["v0", "v0-7", "v0-7 v16-31"]),
        (POWERPC, ["r4", "r4-11", "r0 r4-12"], ["vs1", "vs1-13 vs34-45", "vs0-13 vs32-51"]),
    ];
    for (triple, integers, others) in expected {
        assert_eq!(zeroed("skip", triple, ""), registers(""), "{triple}");
        for (which, limit, place) in [("used", "", 0), ("used", "-arg", 0), ("all", "-arg", 1), ("all", "", 2)] {
            let both = registers(&format!("{} {}", integers[place], others[place]));
            assert_eq!(zeroed(&format!("{which}{limit}"), triple, ""), both, "{triple} {which}{limit}");
            let mode = format!("{which}-gpr{limit}");
            assert_eq!(zeroed(&mode, triple, ""), registers(integers[place]), "{triple} {mode}");
        }
    }
    let widest = zeroed("all", X86_64, "\"target-features\"=\"+avx512f\"");
    assert!(widest.is_superset(&registers("xmm0-15 zmm16-31 k0-7")), "{widest:?}");
}

/// Results of every kind, and the arguments of tail calls, pass the zeroing of all registers.
fn results_survive_zeroing(toolchain: &Toolchain, folder: &Path) {
    let ir = fs::read_to_string(ir_of(toolchain, &source("zeroing.c"), &["-O2"], folder)).unwrap();
    let hardened = ir.replace("\"target-cpu\"", "\"zero-call-used-regs\"=\"all\" \"target-cpu\"");
    assert_ne!(hardened, ir);
    assert_eq!(run_ir(toolchain, &hardened, folder), "3 4 2.5 1.5 2.5 3.5 7 9\n");
}
