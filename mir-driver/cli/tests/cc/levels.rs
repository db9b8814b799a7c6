//! Who optimises at each level, and what keeps LLVM's passes.

use mir_testing::has_tools;

use super::Desk;

#[test]
fn the_level_or_the_user_chooses_the_optimiser() {
    let Some(desk) = Desk::new() else { return };
    desk.write(
        "sum.c",
        "static int helper(int x) { return x + 1; }
         int sum(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += helper(a[i]); return s; }",
    );
    // Both optimisers inline, and only LLVM's vectorises.
    let who = |command: &str| {
        let code = desk.succeeds(&format!("{command} --strict --target=x86_64-linux-gnu -fvectorize -S sum.c -o -"));
        match (code.contains("helper"), code.contains("paddd")) {
            (true, _) => "nobody",
            (false, false) => "mirc",
            (false, true) => "llvm",
        }
    };
    let cases = [
        ("mirc-cc", "nobody"),
        ("mirc-cc -O2 -O0 --optimiser=mirc", "nobody"),
        ("mirc-cc -O1", "mirc"),
        ("mirc-cc -Og", "mirc"),
        ("mirc-cc -O2", "llvm"),
        ("mirc-cc -O3", "llvm"),
        ("mirc-cc -O1 --optimiser=llvm", "llvm"),
        ("mirc-cc -O3 --optimiser=mirc", "mirc"),
        ("MIRC_OPTIMISER=mirc mirc-cc -O2", "mirc"),
        ("MIRC_OPTIMISER=mirc mirc-cc -O2 --optimiser=llvm", "llvm"),
    ];
    for (command, expected) in cases {
        assert_eq!(who(command), expected, "{command}");
    }
    desk.fails("mirc-cc --optimiser=gcc hello.c", 2, "`mirc` or `llvm`");
    desk.fails("MIRC_OPTIMISER=gcc mirc-cc hello.c", 2, "MIRC_OPTIMISER is");
}

#[test]
fn coroutines_are_split() {
    let Some(desk) = Desk::new() else { return };
    desk.write(
        "count.cpp",
        "#include <coroutine>
         struct Task { struct promise_type {
             Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
             std::suspend_never initial_suspend() { return {}; }
             std::suspend_never final_suspend() noexcept { return {}; }
             void return_void() {}
             void unhandled_exception() {}
         }; std::coroutine_handle<> handle; };
         Task count(int &steps) { steps = 1; co_await std::suspend_always{}; steps += 2; }
         int main() { int steps; count(steps).handle.resume(); return steps - 3; }",
    );
    for level in ["-O0", "-O1", "-O2 --optimiser=mirc"] {
        desk.succeeds(&format!("mirc-cxx --strict -std=c++20 {level} count.cpp; ./a.out"));
    }
}

#[test]
fn sanitizers_coverage_and_profiles_keep_their_passes() {
    let Some(desk) = Desk::new() else { return };
    if !has_tools(&["/usr/lib/llvm-22/lib/clang/22/include/sanitizer/asan_interface.h"]) {
        return;
    }
    desk.write("past.c", "int a[4]; int *volatile p = a; int main(int n, char **v) { return p[n + 3] + (n << 31); }");
    let command = "mirc-cc --strict -O1 --optimiser=mirc";
    desk.fails(&format!("{command} -fsanitize=address past.c; ./a.out"), 1, "global-buffer-overflow");
    desk.fails(&format!("{command} -fsanitize=shift -fno-sanitize-recover past.c; ./a.out"), 1, "left shift of 1");
    desk.succeeds(&format!(
        "{command} --coverage -c hello.c; {command} --coverage hello.o; ./a.out; test -s hello.gcda"
    ));
    let profile = "LLVM_PROFILE_FILE=raw ./a.out; llvm-profdata-22 show --function=main raw";
    let counts = desk.succeeds(&format!("{command} -fprofile-instr-generate -fcoverage-mapping hello.c; {profile}"));
    assert!(counts.contains("Function count: 1"), "{counts}");
}
