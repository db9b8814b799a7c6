//! What gdb and perf show of compiled code.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use mir_jit::{Jit, Perf, Settings};
use mir_testing::{has_tools, run};

use crate::unwinding::calling;
use crate::{child_under, emulator, function, is_child, llvm};

#[cfg(feature = "gdb")]
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn after_freeing() {
    std::hint::black_box(());
}

#[test]
#[cfg(feature = "gdb")]
fn gdb_stops_at_lines_and_names_frames() {
    if is_child() {
        let mut settings = Settings::default();
        settings.tells_gdb = true;
        let jit = Jit::new(settings).unwrap();
        jit.add(llvm("@answer = global i64 42")).unwrap();
        let modules = [calling("inner", "labs", 10), calling("outer", "inner", 20)].map(|module| jit.add(module));
        assert_eq!(function(&jit, "outer")(1), 13);
        modules.into_iter().rev().for_each(|module| jit.free(module.unwrap()).unwrap());
        return after_freeing();
    }
    if !has_tools(&["gdb-multiarch"]) {
        return;
    }
    let breakpoints = ["set breakpoint pending on", "break story.txt:10", "break after_freeing"];
    let questions = ["backtrace", "print (long) answer", "continue", "info address inner", "print (long) answer + 1"];
    let gdb = |start: &[&str]| {
        let commands = breakpoints.iter().chain(start).chain(&questions).flat_map(|&command| ["-ex", command]);
        ["gdb-multiarch", "-batch", "-nx"].into_iter().chain(commands).map(String::from).collect::<Vec<_>>()
    };
    let output = if emulator().is_empty() {
        child_under(&[gdb(&["run"]), vec!["--args".into()]].concat()).output()
    } else {
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("socket").display().to_string();
        let mut child = child_under(&[emulator(), vec!["-g".into(), socket.clone()]].concat());
        let mut child = child.stdout(Stdio::null()).spawn().unwrap();
        while !Path::new(&socket).exists() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let root = emulator().into_iter().skip_while(|word| word != "-L").nth(1).unwrap();
        let gdb = gdb(&[&format!("set sysroot {root}"), &format!("target remote {socket}"), "continue"]);
        let output = Command::new("timeout").arg("300").args(gdb).arg(std::env::current_exe().unwrap()).output();
        child.wait().unwrap();
        output
    };
    let output = output.unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let has_line = |words: &[&str]| said.lines().any(|line| words.iter().all(|word| line.contains(word)));
    assert!(has_line(&["#0 ", "inner ()", "story.txt:10"]) && has_line(&["#1 ", "outer ()", "story.txt:20"]), "{said}");
    assert!(has_line(&["#", "gdb_stops_at_lines_and_names_frames"]), "{said}");
    assert!(has_line(&["$1 = 42"]) && has_line(&["No symbol \"inner\""]) && has_line(&["$2 = 43"]), "{said}");
}

/// Spends a while on line 12 of `spin.c`.
fn spin(perf: Perf) {
    const SPIN: &str = r#"
        define i64 @spinning(i64 %n) !dbg !2 {
        entry:
          br label %loop, !dbg !DILocation(line: 11, scope: !2)
        loop:
          %i = phi i64 [ %n, %entry ], [ %less, %loop ]
          %less = sub i64 %i, 1, !dbg !DILocation(line: 12, scope: !2)
          %done = icmp eq i64 %less, 0, !dbg !DILocation(line: 12, scope: !2)
          br i1 %done, label %end, label %loop, !dbg !DILocation(line: 12, scope: !2)
        end:
          ret i64 %less, !dbg !DILocation(line: 13, scope: !2)
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!3}
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
        !1 = !DIFile(filename: "spin.c", directory: "/books")
        !2 = distinct !DISubprogram(name: "spinning", file: !1, line: 10, spFlags: DISPFlagDefinition, unit: !0)
        !3 = !{i32 2, !"Debug Info Version", i32 3}"#;
    let mut settings = Settings::default();
    settings.perf = perf;
    let jit = Jit::new(settings).unwrap();
    jit.add(calling("idle", "labs", 10)).unwrap();
    jit.add(llvm(SPIN)).unwrap();
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(300) {
        function(&jit, "spinning")(1_000_000);
    }
}

/// What `perf report` says of the current test, by `keys`. There is nothing under an emulator, whose own code `perf`
/// would see, or if the kernel does not let this user take samples.
fn report_on_child(keys: &str) -> Option<String> {
    if !emulator().is_empty() || !has_tools(&["perf"]) {
        return None;
    }
    let folder = tempfile::tempdir().unwrap();
    let perf = |words: &str| {
        let mut command = Command::new("perf");
        command.args(words.split(' ')).current_dir(&folder).env("HOME", folder.path());
        command
    };
    let record = "record --no-buildid-cache --clockid=mono --event=cpu-clock:u --output=samples";
    if !perf(&format!("{record} true")).output().unwrap().status.success() {
        eprintln!("SKIPPED: `perf record` does not work here");
        return None;
    }
    let launcher: Vec<_> = ["perf"].into_iter().chain(record.split(' ')).collect();
    let said = run(child_under(&launcher).current_dir(&folder).env("HOME", folder.path()));
    run(&mut perf("inject --jit --input=samples --output=merged"));
    let report = run(&mut perf(&format!("report --stdio --input=merged --sort={keys}")));
    said.lines().filter_map(|line| line.strip_prefix("remove ")).for_each(|path| std::fs::remove_file(path).unwrap());
    Some(report)
}

#[test]
fn perf_names_functions_from_a_map() {
    if is_child() {
        spin(Perf::Map);
        println!("\nremove /tmp/perf-{}.map", std::process::id());
    } else if let Some(report) = report_on_child("symbol") {
        assert!(report.contains("[.] spinning"), "{report}");
    }
}

#[test]
fn perf_names_functions_and_lines_from_a_dump() {
    if is_child() {
        spin(Perf::Dump(".".into()));
    } else if let Some(report) = report_on_child("srcline --symbols=spinning") {
        let hottest = report.lines().find(|line| !line.starts_with('#'));
        assert!(hottest.is_some_and(|line| line.contains("spin.c:12")), "{report}");
    }
}
