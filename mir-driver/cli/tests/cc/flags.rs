//! No flag is lost: each is honoured, or the file goes to clang.

use super::Desk;

const CODE: &str = "
    _Thread_local int calls;
    int total;
    void use(char *);
    void buffer(void) { char bytes[20000]; use(bytes); calls++; }
    void repeat(int count) { for (int i = 0; i < count; i++) use(0); }";

#[test]
fn the_common_flags_go_through_mirc() {
    let Some(desk) = Desk::new() else { return };
    desk.write("code.c", CODE);
    let trace_for_flag = [
        ("-ffunction-sections", ".text.buffer"),
        ("-fdata-sections", ".bss.total"),
        ("-g -ffile-prefix-map=$PWD=. -grecord-gcc-switches", ".debug_line"),
        ("-fPIC", "R_X86_64_TLSGD"),
        ("-fno-pic", "R_X86_64_TPOFF32"),
        ("-fPIC -ftls-model=initial-exec", "R_X86_64_GOTTPOFF"),
        ("-fno-plt", "GOTPCREL"),
        ("-fcf-protection", "endbr64"),
        ("-fstack-protector-strong", "__stack_chk_fail"),
        ("-fstack-clash-protection", "$0x1000"),
        ("-fno-omit-frame-pointer", "%rsp, %rbp"),
        ("-ftrivial-auto-var-init=zero", "memset"),
    ];
    let compile = |flags: &str| {
        let command = format!("mirc-cc --strict --target=x86_64-linux-gnu -O1 -Wa,--noexecstack {flags}");
        desk.succeeds(&format!("{command} -c code.c -o code.o; llvm-objdump-22 -dhr code.o"))
    };
    let plain = compile("-fPIC");
    for (flag, trace) in trace_for_flag {
        assert!(compile(flag).contains(trace), "{flag}");
        assert!(flag == "-fPIC" || !plain.contains(trace), "{flag}");
    }
    assert!(desk.succeeds("mirc-cc --strict -O1 -falign-loops=64 -S code.c -o -").contains(".p2align 6"));
}

#[test]
fn unrolling_can_be_forbidden() {
    let Some(desk) = Desk::new() else { return };
    desk.write("loop.c", "volatile int port; void f(void) { for (int i = 0; i < 3; i++) port = i; }");
    let mentions = |flag| desk.succeeds(&format!("mirc-cc --strict -O1 {flag} -S loop.c -o -")).matches("port").count();
    assert!(mentions("-fno-unroll-loops") < mentions(""));
}

#[test]
fn other_flags_send_the_file_to_clang() {
    let Some(desk) = Desk::new() else { return };
    desk.write("code.c", CODE);
    let proof_for_flag = [
        ("-fstack-usage", "grep buffer code.su"),
        ("-g -gsplit-dwarf", "test -s code.dwo"),
        ("-femulated-tls", "grep __emutls_get_address code.o"),
        ("-fPIC -mtls-dialect=gnu2", "llvm-objdump-22 -r code.o | grep TLSDESC"),
        ("-fstack-size-section", "grep stack_sizes code.o"),
        ("-m32", "llvm-objdump-22 -f code.o | grep i386"),
        ("-flto", "head -c2 code.o | grep BC"),
        ("-mcmodel=large", "llvm-objdump-22 -d code.o | grep movabs"),
    ];
    for (flag, proof) in proof_for_flag {
        let command = format!("mirc-cc --target=x86_64-linux-gnu -O1 {flag} -c code.c -o code.o");
        desk.fails(&format!("rm -f code.o; {command} --strict"), 1, "without --strict, clang compiles it");
        desk.fails(&format!("MIRC_STRICT=1 {command}"), 1, "without --strict");
        assert!(!desk.path("code.o").exists());
        let said = desk.succeeds(&command);
        assert!(said.starts_with("mirc: note: clang compiles code.c: ") && said.lines().count() == 1, "{said}");
        desk.succeeds(proof);
    }
    // Without a thread-local, the dialect is not lost.
    desk.succeeds("mirc-cc --strict --target=x86_64-linux-gnu -fPIC -mtls-dialect=gnu2 -c hello.c");
}

#[test]
fn a_refused_file_goes_to_clang_wherever_it_came_from() {
    let Some(desk) = Desk::new() else { return };
    desk.write(
        "swift.c",
        "__attribute__((swiftcall)) int f(int x) { int unused; return x; } int main() { return f(0); }",
    );
    let commands = [
        "mirc-cc -Wall -O1 -c swift.c -o out.o",
        "cat swift.c | mirc-cc -Wall -O1 -x c - -c -o out.o",
        "cat swift.c | mirc-cc -Wall -O2 -x c /dev/stdin -c -o out.o",
    ];
    for command in commands {
        let said = desk.succeeds(&format!("rm -f out.o; {command}; gcc out.o; ./a.out"));
        assert_eq!(said.matches("mirc: note: clang compiles").count(), 1, "{said}");
        assert_eq!(said.matches("warning: unused variable").count(), 1, "{said}");
        assert!(desk.is_made_by_clang("out.o"));
    }
}

#[test]
fn the_back_ends_diagnostics_follow_the_flags() {
    let Some(desk) = Desk::new() else { return };
    desk.write("code.c", CODE);
    let command = "mirc-cc --strict -O1 -Wframe-larger-than=100 -c code.c";
    desk.fails(&format!("{command} -Werror"), 1, "[-Werror,-Wframe-larger-than]");
    assert!(!desk.path("code.o").exists());
    assert!(desk.succeeds(command).contains("code.c: warning: stack frame size"));
    assert_eq!(desk.succeeds(&format!("{command} -w")), "");

    desk.write("calls.c", "void f(void) __attribute__((SEVERITY(\"avoid\"))); void g(void) { f(); }");
    assert!(desk.succeeds("mirc-cc --strict -O1 -DSEVERITY=warning -c calls.c").contains("[-Wattribute-warning]"));
    desk.fails("mirc-cc -O1 -DSEVERITY=error -c calls.c", 1, "calls.c:1:65: error:");
}
