//! Inline assembly that mirc encodes itself.

use std::fs;
use std::process::Command;

use mir_testing::{TOOLCHAINS, run};

use crate::{ir_of, mirc};

#[test]
fn one_instruction_on_registers_needs_no_assembler_and_gets_the_same_bytes() {
    let (toolchain, folder) = (&TOOLCHAINS[2], tempfile::tempdir().unwrap());
    if !toolchain.is_available() {
        return;
    }
    let [source, object] = ["f.c", "f.o"].map(|name| folder.path().join(name));
    for (text, is_encoded) in [
        ("rbit %w0, %w2", true),
        (" umulh\\t%0,%x2 ,%0", true),
        ("crc32x %w0, %w0, %x2", true),
        ("udiv %w0, %w2, %w0", true),
        ("rbit %w2, %w0", false),
        ("rbit %w0, %w2; rbit %w0, %w0", false),
        ("adds %0, %0, %2", false),
        ("add %0, %2, 1", false),
    ] {
        // A comment keeps the text from being recognised.
        let compile = |comment: &str, path: Option<&str>| {
            let statement = format!(r#"__asm__ volatile("{text}{comment}" : "=r"(a) : "0"(a), "r"(b) : "cc");"#);
            fs::write(&source, format!("long f(long a, long b) {{ {statement} return a; }}")).unwrap();
            let ir = ir_of(toolchain, &source, &["-O2"], folder.path());
            let mut command = mirc();
            command.envs(path.map(|path| ("PATH", path))).arg("--verify").arg(ir).arg("-o").arg(&object);
            command.output().unwrap().status.success().then(|| {
                let mnemonic = text.trim().split([' ', '\\']).next().unwrap();
                let listing = run(Command::new("llvm-objdump-22").args(["-d", "--no-leading-addr"]).arg(&object));
                listing.lines().find(|line| line.contains(&format!("\t{mnemonic}\t"))).unwrap().to_owned()
            })
        };
        let assembled = compile(" // as it is", None).unwrap();
        assert_eq!(compile("", Some("/nowhere")), is_encoded.then_some(assembled), "{text}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn asking_the_processor_needs_no_assembler() {
    let (toolchain, folder) = (&TOOLCHAINS[0], tempfile::tempdir().unwrap());
    if !toolchain.is_available() {
        return;
    }
    let (source, object) = (crate::objects::source("cpuid.c"), folder.path().join("cpuid.o"));
    let output = || toolchain.link_and_run(&[&object], &folder.path().join("program"));
    for syntax in ["-masm=att", "-masm=intel"] {
        run(toolchain.clang().args(["-O2", "-fPIE", "-c", syntax]).arg(&source).arg("-o").arg(&object));
        let expected = output();
        let ir = ir_of(toolchain, &source, &["-O2", syntax], folder.path());
        for flag in ["-O0", "-O2", "--stress-regalloc=4"] {
            run(mirc().env("PATH", "/nowhere").args([flag, "--verify"]).arg(&ir).arg("-o").arg(&object));
            assert_eq!(output(), expected, "{syntax} {flag}");
        }
    }
}
