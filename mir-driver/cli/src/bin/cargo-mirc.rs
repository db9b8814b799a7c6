//! What cargo runs for `cargo mirc`.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch("cargo")
}
