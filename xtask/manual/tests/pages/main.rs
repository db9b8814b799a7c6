//! The checks of the manual and the READMEs, but for their Rust code, which runs as doctests.

mod commands;
mod links;

use std::fs;
use std::path::{Path, PathBuf};

use mir_testing::files_in;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let readmes = ["README.md", "mir-driver/cli/README.md"].map(|name| Path::new(ROOT).join(name));
    [files_in(Path::new(ROOT).join("docs"), &["md"]), readmes.into()].concat()
}
