//! A C++ program from clang, with constructors, exceptions and the kinds of code that need most kinds of fix-up.

use std::process::Command;
use std::sync::Mutex;

use mir_driver::Targets;
use mir_jit::{Input, Language, Level};
use mir_testing::{has_tools, run};

use crate::{assert_refused, function, jit};

static NOTES: Mutex<Vec<i64>> = Mutex::new(Vec::new());

extern "C" fn note(number: i64) {
    NOTES.lock().unwrap().push(number);
}

fn take_notes() -> Vec<i64> {
    std::mem::take(&mut NOTES.lock().unwrap())
}

fn part(number: u32, flags: &[&str]) -> Input {
    let mut clang = Command::new("clang-22");
    clang.args(["-target", Targets::host_triple(), "-std=c++17", "-S", "-emit-llvm", "-o-", "tests/program.cpp"]);
    Input::Text(Language::Llvm, run(clang.arg(format!("-DPART={number}")).args(flags)).into())
}

#[test]
fn a_cpp_program_in_two_parts_starts_runs_and_ends() {
    if !has_tools(&["clang-22", "g++"]) {
        return;
    }
    // SAFETY: the system's library can be loaded at any time.
    assert!(!unsafe { libc::dlopen(c"libstdc++.so.6".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) }.is_null());
    let ways = [
        (Level::Quick, &["-O0", "-fno-pic"][..]),
        (Level::Optimised, &["-O2", "-fPIC", "-fno-plt", "-g"]),
        (Level::Full, &["-O2", "-Xclang", "-disable-llvm-passes", "-fstack-protector-all"]),
    ];
    for (level, flags) in ways {
        let jit = jit();
        jit.define_host_symbol("note", note as *const u8).unwrap();
        let parts = jit.compile_all(level, [part(1, flags), part(2, flags)]).unwrap();
        assert_refused(jit.load(&parts), "`Jit::load_and_initialise`");
        // SAFETY: its constructors and destructors only take notes.
        unsafe { jit.load_and_initialise(&parts) }.unwrap();
        assert_eq!(take_notes(), [1, 2, 3]);
        assert_eq!([0, 1].map(|x| function(&jit, "catching")(x)), [100, -1]);
        assert_eq!(take_notes(), [4, 5, -5, 5, -5]);
        assert_eq!([0, 1, 2, 3, 4, 5, 9].map(|x| function(&jit, "choosing")(x)), [200, -299, 70002, 7, 12, 15, 81]);
        assert_eq!([0, 1].map(|x| function(&jit, "threading")(x)), [11, 10]);
        drop(jit);
        assert_eq!(take_notes(), [-4, -3, -2, -1]);
    }
}
