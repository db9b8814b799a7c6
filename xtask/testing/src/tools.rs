//! The outside programs that tests run.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// Each program or file that a test needs, with its Debian package.
const PACKAGE_FOR_TOOL: &[(&str, &str)] = &[
    ("gcc", "gcc"),
    ("g++", "g++"),
    ("make", "make"),
    ("cmake", "cmake"),
    ("ccache", "ccache"),
    ("distccd", "distcc"),
    ("script", "bsdutils"),
    ("gdb", "gdb"),
    ("gdb-multiarch", "gdb-multiarch"),
    ("perf", "linux-perf"),
    ("clang-22", "clang-22"),
    ("llc-22", "llvm-22"),
    ("llvm-mc-22", "llvm-22"),
    ("llvm-objdump-22", "llvm-22"),
    ("/usr/lib/llvm-22/lib/clang/22/include/sanitizer/asan_interface.h", "libclang-rt-22-dev"),
    ("ld.lld-22", "lld-22"),
    ("qemu-aarch64", "qemu-user"),
    ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu"),
    ("powerpc64le-linux-gnu-gcc", "gcc-powerpc64le-linux-gnu"),
    ("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu"),
    ("powerpc64le-linux-gnu-g++", "g++-powerpc64le-linux-gnu"),
    ("/usr/aarch64-linux-gnu/include/stdio.h", "libc6-dev-arm64-cross"),
    ("/usr/powerpc64le-linux-gnu/include/stdio.h", "libc6-dev-ppc64el-cross"),
];

/// Whether `tool` is a program on the path, or a file.
pub fn is_installed(tool: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join(tool).is_file())
}

/// The Debian packages of the tools that are not installed.
pub fn missing_packages() -> Vec<&'static str> {
    PACKAGE_FOR_TOOL.iter().filter(|(tool, _)| !is_installed(tool)).map(|(_, package)| *package).collect()
}

/// Whether a test that needs `tools` can run. If not, it says that the test is skipped; in CI it fails instead.
#[must_use]
pub fn has_tools(tools: &[&str]) -> bool {
    let Some(missing) = tools.iter().find(|tool| !is_installed(tool)) else { return true };
    assert!(std::env::var("CI").as_deref() != Ok("true"), "`{missing}` is not installed");
    let thread = std::thread::current();
    // The test harness hides what `eprintln!` prints.
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: `{missing}` is not installed", thread.name().unwrap_or("a test"));
    false
}

/// What `command` prints. It must succeed.
pub fn run(command: &mut Command) -> String {
    String::from_utf8_lossy(&run_with_input(command, &[])).into_owned()
}

/// The bytes that `command` writes when it reads `input`. It must succeed.
pub fn run_with_input(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("{}: {error}", Path::new(command.get_program()).display()));
    let mut stdin = child.stdin.take().expect("the input is piped");
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("the child can be waited for")
    });
    let tail = |bytes: &[u8]| String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(4000)..]).into_owned();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}{}",
        output.status,
        tail(&output.stdout),
        tail(&output.stderr)
    );
    output.stdout
}
