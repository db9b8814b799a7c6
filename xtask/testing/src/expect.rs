//! File tests: an input with its expected output beside it. `BLESS=1` rewrites the expected files.

use std::fs;
use std::path::{Path, PathBuf};

fn compare(path: &Path, actual: &str) -> Result<(), String> {
    let expected = fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n");
    if expected == actual {
        return Ok(());
    }
    if std::env::var_os("BLESS").is_some() {
        return fs::write(path, actual).map_err(|error| format!("{}: {error}", path.display()));
    }
    let same = expected.lines().zip(actual.lines()).take_while(|(old, new)| old == new).count();
    Err(format!("{}:{}: the output differs; BLESS=1 accepts it:\n{actual}", path.display(), same + 1))
}

/// Asserts that the file at `path` holds `actual`.
pub fn expect_file(path: impl AsRef<Path>, actual: &str) {
    compare(path.as_ref(), actual).unwrap_or_else(|difference| panic!("{difference}"));
}

/// The files in `folder` with one of `extensions`, sorted. There must be some.
pub fn files_in(folder: impl AsRef<Path>, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = fs::read_dir(&folder).expect("the folder of tests exists");
    let mut files: Vec<_> = entries.map(|entry| entry.expect("the folder can be read").path()).collect();
    files.retain(|file| file.extension().is_some_and(|own| extensions.iter().any(|wanted| own == *wanted)));
    files.sort();
    assert!(!files.is_empty(), "{} holds no tests", folder.as_ref().display());
    files
}

/// Asserts for each `NAME.extension` in `folder` that `NAME.expected` holds what `transform` makes of its text.
pub fn file_tests(folder: impl AsRef<Path>, extension: &str, mut transform: impl FnMut(&Path, &str) -> String) {
    let check = |file: PathBuf| {
        let text = fs::read_to_string(&file).expect("the test can be read");
        compare(&file.with_extension("expected"), &transform(&file, &text)).err()
    };
    let differences: Vec<_> = files_in(folder, &[extension]).into_iter().filter_map(check).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
