//! What clang and rustc write reads and verifies.

use std::process::Command;

use mir_core::{Opcode, Program};
use mir_testing::{has_tools, run};

fn has_invoke(program: &Program) -> bool {
    program.functions.iter().any(|function| function.all_insts().any(|inst| function.opcode(inst) == Opcode::G_INVOKE))
}

#[test]
fn clang_output_reads() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    for target in ["x86_64", "aarch64", "powerpc64le"] {
        for options in [["-O0", "-g"], ["-O2", "-g"], ["-O2", "-fstack-protector-strong"]] {
            let mut clang = Command::new("clang-22");
            clang.arg(format!("--target={target}-linux-gnu")).args(options).args(["-S", "-emit-llvm", "-o", "-"]);
            let program = crate::read(&run(clang.arg(crate::folder("programs/exceptions.cpp"))));
            assert!(has_invoke(&program));
            assert_eq!(program.module.debug_unit.is_some(), options[1] == "-g");
        }
    }
}

#[test]
fn a_summary_for_link_time_optimisation_is_passed_over() {
    let function = "define void @f() {\nret void\n}\n";
    let summary = "^0 = module: (path: \"a.bc\", hash: (0, 0, 0, 0, 0))\n^1 = gv: (name: \"f\")\n^2 = blockcount: 1\n";
    let program = crate::read(&format!("{function}{summary}module asm \"nop\"\n"));
    assert_eq!((program.functions.len(), program.module.assembly.trim()), (1, "nop"));
}

#[test]
fn rustc_output_reads() {
    for option in ["-O", "-g"] {
        let mut rustc = Command::new("rustc");
        rustc.args([option, "--edition=2024", "--crate-type=lib", "--emit=llvm-ir=-"]);
        assert!(has_invoke(&crate::read(&run(rustc.arg(crate::folder("programs/library.rs"))))));
    }
}
