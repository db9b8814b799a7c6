//! `cargo mirc`, on a project with a dependency, a build script and a procedural macro.

use crate::cc::Desk;

/// A copy of the project.
fn project() -> Option<Desk> {
    let desk = Desk::with(&["gcc", "llvm-objdump-22"])?;
    desk.succeeds("cp -r $TESTS/cargo/project/. .");
    Some(desk)
}

/// `script` without the settings of the cargo that runs this test.
fn alone(script: &str) -> String {
    format!("unset CARGO_TARGET_DIR RUSTFLAGS; export CARGO_NET_OFFLINE=true CARGO_TERM_COLOR=never\n{script}")
}

/// The disassembly of the dependency's library.
fn library_code(desk: &Desk, profile: &str) -> String {
    desk.succeeds(&format!("llvm-objdump-22 -dh target/mirc/{profile}/deps/libshapes-*.rlib"))
}

#[test]
fn it_builds_runs_and_tests_in_a_folder_of_its_own() {
    let Some(desk) = project() else { return };
    let said = desk.succeeds(&alone("cargo mirc run -q --strict -- --strict"));
    assert_eq!(said, "area 30 [\"--strict\"]\n");
    let said = desk.succeeds(&alone("cargo mirc test --strict -p survey -p shapes"));
    assert!(said.contains("should panic ... ok") && said.contains("total (line 13) ... ok"), "{said}");
    assert_eq!(desk.succeeds("ls target tmp"), "target:\nmirc\n\ntmp:\n");
    assert!(library_code(&desk, "debug").contains("file format elf64"));
    assert!(!desk.succeeds(&alone("cargo mirc build")).contains("Compiling"));

    desk.write("src/main.rs", "fn main() { nothing }");
    desk.fails(&alone("cargo mirc build"), 101, "cannot find value `nothing`");
    desk.fails("cargo mirc publish", 2, "Usage: cargo mirc");
}

#[test]
fn a_release_is_built_again_for_another_optimiser() {
    let Some(desk) = project() else { return };
    for (flag, vectorises) in [("", true), ("--optimiser=mirc", false)] {
        assert_eq!(desk.succeeds(&alone(&format!("cargo mirc run -q --release --strict {flag}"))), "area 30 []\n");
        if cfg!(target_arch = "x86_64") {
            assert_eq!(library_code(&desk, "release").contains("paddd"), vectorises);
        }
    }
}

#[test]
fn a_profile_may_ask_for_link_time_optimisation() {
    let Some(desk) = project() else { return };
    let script = "cargo mirc run -q --profile whole --strict --optimiser=mirc --target-dir elsewhere; ls elsewhere";
    assert_eq!(desk.succeeds(&alone(script)), "area 30 []\nmirc\n");
}

#[test]
fn libraries_for_c_link() {
    let Some(desk) = project() else { return };
    desk.write("main.c", "unsigned square(unsigned); int main(void) { return square(7) - 49; }");
    desk.succeeds(&alone("cd tmp; cargo mirc build --strict --manifest-path ../exported/Cargo.toml"));
    for extension in ["a", "so"] {
        desk.succeeds(&format!("gcc main.c $PWD/target/mirc/debug/libexported.{extension}; ./a.out"));
    }
}

#[test]
fn llvm_compiles_what_mirc_cannot() {
    let Some(desk) = Desk::with(&["gcc"]) else { return };
    desk.write("Cargo.toml", "[package]\nname = \"odd\"\nedition = \"2024\"\n[workspace]\n");
    desk.succeeds("mkdir src");
    desk.write("src/lib.rs", "pub fn answer() -> u32 { 42 }");
    desk.write("src/main.rs", "fn main() { print!(\"{}\", odd::answer()) }");
    // The reader refuses the first, and the wrapper the second.
    for flag in ["-Ccode-model=large", "-Csplit-debuginfo=unpacked"] {
        let said = desk.succeeds(&alone(&format!("RUSTFLAGS={flag} cargo mirc run")));
        assert!(said.starts_with("42") && said.matches("mirc: note: LLVM compiles").count() == 2, "{said}");
        desk.fails(&alone(&format!("RUSTFLAGS={flag} cargo mirc build --strict")), 101, "without --strict");
    }
}
