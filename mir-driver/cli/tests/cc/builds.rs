//! `mirc-cc` in CMake, under ccache and under distcc.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Child;
use std::time::Duration;

use super::Desk;

/// What Debian's builds ask for, on any processor.
const HARDENING: &str = "-g -ffile-prefix-map=$PWD=. -fstack-protector-strong -fstack-clash-protection \
    -Wformat -Werror=format-security -D_FORTIFY_SOURCE=3";

#[test]
fn a_cmake_project_builds_and_passes_its_tests() {
    let Some(desk) = Desk::with(&["clang-22", "g++", "cmake", "make", "llvm-objdump-22"]) else { return };
    let said = desk.succeeds(&format!(
        "cp -r $TESTS/cc/cmake source
         export CC=mirc-cc CXX='mirc c++' MIRC_STRICT=1 CFLAGS=\"-O1 {HARDENING}\" CXXFLAGS=\"-O2 {HARDENING}\"
         cmake -S source -B build
         cmake --build build -j2
         ctest --test-dir build --output-on-failure"
    ));
    assert!(said.contains("identification is Clang") && said.contains("0 tests failed out of 2"), "{said}");
    assert!(!desk.is_made_by_clang("build/CMakeFiles/*.dir/*.o"));

    let rebuilt = desk.succeeds("touch -d '+1 minute' source/generator.h; cmake --build build 2>&1 | grep Building");
    assert!(rebuilt.contains("generator.c.o") && !rebuilt.contains("words.c.o"), "{rebuilt}");
}

#[test]
fn ccache_keeps_the_objects_of_each_optimiser() {
    let Some(desk) = Desk::with(&["clang-22", "gcc", "ccache", "llvm-objdump-22"]) else { return };
    let statistics = desk.succeeds(
        "export CCACHE_DIR=$PWD/cache CCACHE_COMPILERTYPE=clang CCACHE_COMPILERCHECK='%compiler% --version'
         touch -d '-1 minute' hello.c
         ccache mirc-cc --strict -O2 -MD -c hello.c -o first.o
         ccache mirc-cc --strict -O2 -MD -c hello.c -o second.o
         MIRC_OPTIMISER=mirc ccache mirc-cc --strict -O2 -MD -c hello.c -o third.o
         cmp first.o second.o; gcc second.o; ./a.out
         ccache --print-stats",
    );
    for line in ["hello", "direct_cache_hit\t1", "cache_miss\t2"] {
        assert!(statistics.lines().any(|printed| printed == line), "{line}: {statistics}");
    }
    assert!(!desk.is_made_by_clang("second.o"));
}

/// A distccd of our own, which ends with the test.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn distcc_compiles_on_a_server() {
    let Some(desk) = Desk::with(&["clang-22", "gcc", "distccd", "llvm-objdump-22"]) else { return };
    // distccd gives up root, and must still reach the compiler and its temporary files.
    desk.succeeds(
        "chmod 755 .; chmod 777 tmp; cp $(command -v mirc) $(command -v mirc-cc) .; echo $PWD/mirc-cc >allowed",
    );
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    let mut command = desk.command("distccd");
    command.args(["--daemon", "--no-detach", "--no-fork", "--listen=127.0.0.1", "--allow=127.0.0.1"]);
    command.arg(format!("--port={port}")).arg("--log-file=tmp/log").env("DISTCC_CMDLIST", desk.path("allowed"));
    let mut server = Server(command.spawn().unwrap());
    while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
        assert!(server.0.try_wait().unwrap().is_none(), "{}", desk.succeeds("cat tmp/log"));
        std::thread::sleep(Duration::from_millis(20));
    }

    let said = desk.succeeds(&format!(
        "export DISTCC_HOSTS=127.0.0.1:{port} DISTCC_DIR=$PWD DISTCC_FALLBACK=0 DISTCC_VERBOSE=1
         distcc mirc-cc --strict --optimiser=mirc -O2 -g -MD -c hello.c -o hello.o
         gcc hello.o; ./a.out; test -s hello.d"
    ));
    assert!(said.starts_with("hello\n") && said.contains(&format!("on 127.0.0.1:{port} completed ok")), "{said}");
    assert!(!desk.is_made_by_clang("hello.o"));
}
