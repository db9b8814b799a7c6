//! Huge input and files of the wrong kind: each is compiled in little memory, or refused with the reason.

use std::fs;
use std::process::Command;

use crate::folder::Folder;

const TRIPLES: [&str; 3] = ["x86_64-linux-gnu", "powerpc64le-linux-gnu", "aarch64-linux-gnu"];

/// The status and the messages of compiling `text` with 256 MiB of memory and 1 MiB of stack.
fn compile_in_little_memory(text: &str, triple: &str) -> (Option<i32>, String) {
    let folder = Folder::new();
    folder.write("input", text);
    let script = "ulimit -d 262144; ulimit -s 1024; exec \"$0\" -j1 -mtriple \"$1\" input -o /dev/null";
    let mut shell = Command::new("sh");
    let output = shell.current_dir(folder.0.path()).args(["-c", script, env!("CARGO_BIN_EXE_mirc"), triple]).output();
    let output = output.unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1) + "\n").collect()
}

#[test]
fn past_a_limit_the_refusal_is_small() {
    let body = |body: &str| format!("define void @f(ptr %p) {{\n{body}\nret void\n}}");
    let saved = |body: &str| format!("mir 1\nfunction @f {{\n{body}\nG_RETURN\n}}");
    for (text, cause) in [
        (body("%a = load i8256, ptr %p %b = mul i8256 %a, %a store i8256 %b, ptr %p"), "limit of 8192 bits"),
        (body("%a = load <4096 x i17>, ptr %p"), "limit of 65536 bits"),
        (body("%a = load [1024 x i32768], ptr %p call void %p([1024 x i32768] %a)"), "limit of 65536 bytes"),
        (lines(3000, |this, _| format!("@a{this} = global <1024 x i64> splat (i64 1)")), "limit of 16 MiB"),
        ("@a = constant [1099511627776 x i8] zeroinitializer".into(), "4 GiB"),
        (saved("bb.0:\n%0:v4096i32768 = IMPLICIT_DEF"), "65536 bits for a vector"),
        (saved("bb.0:\n%0:i32769 = IMPLICIT_DEF"), "32768 bits for an integer"),
        (saved("bb.0:\n%4000000000:i8 = IMPLICIT_DEF"), "too high"),
        (saved("%stack.0: buffer, size 4000000000, align 1\nbb.0:"), "does not fit in a frame"),
        ("mir 1\n@a: data, size 9000000000000".into(), "more than 1099511627776 bytes"),
        (format!("{{\"mir\":1,\"functions\":{}", "[".repeat(100_000)), "EOF"),
    ] {
        let (status, messages) = compile_in_little_memory(&text, TRIPLES[0]);
        assert!(status == Some(1) && messages.contains(cause) && messages.contains("input:"), "{cause}: {messages}");
    }
}

#[test]
fn zeros_take_no_memory() {
    let text = "@a = global [1073741824 x i8] zeroinitializer\n@b = constant [1073741824 x i8] zeroinitializer";
    assert_eq!(compile_in_little_memory(text, TRIPLES[0]), (Some(0), String::new()));
}

#[test]
fn long_chains_and_deep_nests_need_no_stack() {
    const DEPTH: usize = 10_000;
    let sums = lines(DEPTH, |this, next| format!("%v{next} = getelementptr i8, ptr %v{this}, i64 1"));
    let heads = lines(DEPTH, |this, next| format!("head{this}: store volatile i8 0, ptr %v0 br label %head{next}"));
    let latches = lines(DEPTH, |this, next| {
        format!(
            "latch{next}: %c{this} = load volatile i1, ptr %v0 br i1 %c{this}, label %latch{this}, label %head{this}"
        )
    });
    let text = format!(
        "define ptr @chain(ptr %v0) {{ {sums} %end = load ptr, ptr %v{DEPTH} ret ptr %end }}
        define void @nest(ptr %v0) {{
          br label %head0 {heads} head{DEPTH}: br label %latch{DEPTH} {latches} latch0: ret void, !note !0
        }}
        !0 = {}{}",
        "!{".repeat(DEPTH),
        "}".repeat(DEPTH)
    );
    for triple in TRIPLES {
        assert_eq!(compile_in_little_memory(&text, triple), (Some(0), String::new()));
    }
}

#[test]
fn a_file_of_another_kind_is_named_with_what_to_do() {
    let folder = Folder::new();
    let yaml = b"--- |\n  define void @f() { ret void }\n...\n---\nname: f\nbody: |\n";
    for (name, bytes, said) in [
        ("a.bc", &b"BC\xc0\xde\x35\x14\0\0"[..], ["bitcode is damaged", "a.bc"]),
        ("a.ll", b"define void @f(i8* %p) { ret void }", ["typed pointers", "clang 15"]),
        ("a.mir", yaml, ["YAML", ".ll"]),
        ("a.ll", b"target triple = \"riscv64-linux-gnu\"", ["`riscv64-linux-gnu` is not supported", "aarch64"]),
    ] {
        fs::write(folder.path(name), bytes).unwrap();
        said.iter().for_each(|words| folder.refuses(&format!("{name} -o out"), words));
    }
}
