//! `mirc cc` as one word, for `CC`.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch("cc")
}
