//! `mirc c++` as one word, for `CXX`.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch("c++")
}
