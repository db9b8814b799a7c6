//! The command line means what it means to clang.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use mir_testing::{TOOLCHAINS, run};

use super::Desk;

/// All that a user sees of `script` when `$CC` is `compiler`: its status, what it prints, and the files that it leaves.
fn effects(compiler: &str, script: &str) -> Option<String> {
    let desk = Desk::new()?;
    desk.write("part.h", "#define PART 4\n");
    desk.write("part.c", "#include \"part.h\"\nint part(void) { return PART; }\n");
    desk.write("unused.c", "int f(void) { int unused; return 0; }\n");
    desk.write("bad.c", "int f(void) { return nothing; }\n");
    desk.write("table.S", "#include \"part.h\"\n.data\n.globl table\ntable: .long PART\n.section .note.GNU-stack\n");
    desk.write("sum.c", "extern int table; int part(void); int main(void) { return table + part(); }\n");
    let script = format!("CC='{compiler}'; mkdir out; set +e; {script}; echo status $?; find . -type f | sort");
    let (_, output, messages) = desk.shell(&script);
    Some(output + &messages)
}

#[test]
fn commands_have_the_effects_of_clangs() {
    let scripts = [
        "$CC hello.c && ./a.out",
        "$CC -O1 sum.c part.c table.S -o out/sum && out/sum",
        "$CC -O2 -c sum.c part.c table.S && $CC sum.o part.o table.o && ./a.out",
        "$CC -O1 -S hello.c && $CC hello.s && ./a.out",
        "$CC -O1 -S hello.c -o - | $CC -x assembler - && ./a.out",
        "$CC -c hello.c -o - >piped.o && gcc piped.o && ./a.out",
        "$CC -x c - <hello.c && ./a.out",
        "$CC -c hello.c -o /dev/null",
        "$CC -E -O1 part.c",
        "$CC -MM part.c",
        "$CC -fsyntax-only -Wall unused.c",
        "$CC -S -emit-llvm part.c -o - | grep ret",
        "$CC -MMD -MP -c part.c -o out/p.o && cat out/p.d",
        "$CC -MMD -c part.c -o 'out/a $b.x.o' && cat out/*.d",
        "$CC -MD -MT target -MF out/deps -c part.c -o p.o && cat out/deps",
        "$CC -Wp,-MMD,deps -c part.c -o out/p.o && cat deps",
        "$CC -MMD -c part.c && cat part.d",
        "$CC -MJ entry.json -c part.c -o p.o && grep -o '\"output\": \"p.o\"' entry.json",
        "$CC --coverage -c part.c -o out/p.o",
        "$CC -O1 -save-temps hello.c && ./a.out",
        "$CC -O1 -fno-integrated-as hello.c && ./a.out",
        "$CC -x c-header part.h -o part.pch && $CC -include-pch part.pch -c part.c -o p.o",
        "printf -- '-c \"hello.c\"\\r\\n-o out/h.o\\r\\n' >flags && $CC @flags",
        "echo '-o out/later.o' >flags && $CC -c hello.c -o earlier.o @flags",
        "$CC -Wall -c unused.c -o u.o",
        "$CC -Wall -Werror -c unused.c -o u.o",
        "$CC -c bad.c -o bad.o",
        "$CC -c bad.c hello.c",
        "$CC bad.c hello.c",
        "$CC -c hello.c -o h.o -lm",
        "$CC --coverage -c hello.c -o h.o -lm",
        "$CC -Werror -c hello.c -lm",
        "$CC -c absent.c -o a.o",
        "$CC -c hello.c part.c -o both.o",
        "$CC -fno-such-flag -c hello.c -o h.o",
        "$CC",
        "$CC -dumpmachine",
        "$CC -v hello.c 2>&1 | grep -c -e 'search starts here' -e 'crtn.o' -e 'clang version'",
    ];
    for script in scripts {
        assert_eq!(effects("mirc-cc --strict", script), effects("clang-22", script), "{script}");
    }
}

#[test]
fn every_name_of_the_command_works() {
    let Some(desk) = Desk::new() else { return };
    desk.write("throws.cpp", "int main() { try { throw 0; } catch (int status) { return status; } }");
    desk.succeeds("ln -s $(command -v mirc-cxx) mirc-c++; mkdir links; ln -s $(command -v mirc) links/mirc-c++");
    for command in ["mirc c++", "mirc-cxx", "./mirc-c++", "links/mirc-c++"] {
        desk.succeeds(&format!("{command} --strict throws.cpp; ./a.out"));
    }
    desk.fails("mirc cc throws.cpp", 1, "failed with exit code 1");
    assert!(desk.succeeds("mirc cc --optimiser=mirc --version").ends_with("(optimiser: mirc)\n"));
    assert!(desk.succeeds("mirc cc --help").contains("--strict"));
}

#[test]
fn a_file_is_compiled_with_one_start_of_clang() {
    let Some(desk) = Desk::new() else { return };
    desk.write_program("counted", "echo start >>starts; exec clang-22 \"$@\"");
    let script = "MIRC_CLANG=./counted mirc-cc -O1 -g -MD -c hello.c -o one.o; cat starts";
    assert_eq!(desk.succeeds(script), "start\n");
    // The long way gives the same object.
    desk.succeeds("mirc-cc -O1 -g -c hello.c; cmp hello.o one.o");
    assert!(!desk.is_made_by_clang("one.o"));
}

#[test]
fn names_need_not_be_text() {
    let Some(desk) = Desk::new() else { return };
    let name = OsStr::from_bytes(b"a \"b\" $c\\\n\xe9.c");
    std::fs::copy(desk.path("hello.c"), desk.0.path().join(name)).unwrap();
    run(desk.command("mirc-cc").arg("--strict").arg(name).args(["-o", "linked"]));
    run(desk.command("mirc-cc").args(["--strict", "-c"]).arg(name).args(["-o", "one.o"]));
    assert_eq!(desk.succeeds("gcc one.o; ./a.out; ./linked"), "hello\nhello\n");
}

#[test]
fn a_link_may_be_longer_than_a_command_line() {
    let Some(desk) = Desk::new() else { return };
    let folder = "long/".repeat(200);
    desk.write("flags", &(0..8000).map(|number| format!("-L{folder}{number}\n")).collect::<String>());
    assert_eq!(desk.succeeds("mirc-cc hello.c @flags; ./a.out"), "hello\n");
}

#[test]
fn a_failure_leaves_the_old_object() {
    let Some(desk) = Desk::new() else { return };
    desk.write("old.o", "old");
    desk.write("bad.c", "int f(void) { return nothing; }");
    desk.fails("mirc-cc -c bad.c -o old.o", 1, "undeclared identifier");
    desk.fails("mirc-cc -c hello.c -o absent/new.o", 1, "cannot write `absent/new.o`");
    assert_eq!(desk.succeeds("cat old.o"), "old");
}

#[test]
fn other_targets_are_served_without_scalable_vectors() {
    let Some(desk) = Desk::new() else { return };
    desk.write(
        "loops.c",
        "void add(int *restrict a, int *b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }
         unsigned same(char *a, char *b, unsigned i, unsigned n) { while (++i != n && a[i] == b[i]); return i; }",
    );
    for toolchain in TOOLCHAINS.iter().filter(|toolchain| toolchain.is_available()) {
        let newest = if toolchain.name == "aarch64" { "-mcpu=neoverse-v2" } else { "" };
        let command = format!("mirc-cc --strict --target={}", toolchain.triple);
        desk.succeeds(&format!("{command} -O3 {newest} -c loops.c -o loops.o; {command} -O1 -c hello.c"));
        assert_eq!(toolchain.link_and_run(&[&desk.path("hello.o")], &desk.path("program")), "hello\n");
    }
}

#[test]
fn without_a_usable_clang_it_says_what_to_install() {
    let Some(desk) = Desk::new() else { return };
    desk.write_program("old", "echo 'Debian clang version 14.0.6' >&2");
    // A link that leads back to mirc is no clang.
    desk.succeeds("mkdir links; ln -s $(command -v mirc-cc) links/clang");
    for words in ["hello.c", "-c hello.c -o hello.o"] {
        desk.fails(&format!("mirc=$(command -v mirc); PATH=links $mirc cc {words}"), 1, "apt install clang");
        desk.fails(
            &format!("MIRC_CLANG=./old mirc cc {words}"),
            1,
            "is clang 14\nmirc: note: the front end is clang 15",
        );
        desk.fails(&format!("MIRC_CLANG=./absent mirc cc {words}"), 1, "cannot run `./absent`");
    }
    desk.fails("MIRC_CLANG=gcc mirc cc hello.c", 1, "`gcc` is not clang");
}
