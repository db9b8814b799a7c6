//! Reads the files that the command line names, each up to a limit on its size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Places in an input are 32-bit numbers.
pub(crate) const MOST_IR_BYTES: u64 = u32::MAX as u64 - 1;
/// The most bytes in a model, a graph or a response file.
const MOST_TEXT_BYTES: u64 = 16 << 20;

pub(crate) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call the input at `path`.
pub(crate) fn name_of(path: &Path) -> String {
    if is_standard(path) { "<stdin>".into() } else { path.display().to_string() }
}

fn read_at_most(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than {} MiB", most.div_ceil(1 << 20)));
    let mut bytes = Vec::new();
    if is_standard(path) {
        io::stdin().take(most + 1).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let size = Some(file.metadata()?.len()).filter(|&size| size <= most).ok_or_else(too_large)?;
        bytes.try_reserve_exact(size as usize)?;
        file.take(most + 1).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > most { Err(too_large()) } else { Ok(bytes) }
}

/// The bytes of a file or of standard input, or the message that says why they cannot be had.
pub(crate) fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>, String> {
    read_at_most(path, most).map_err(|error| format!("cannot read `{}`: {error}", name_of(path)))
}

/// The same for a small text.
pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    String::from_utf8(read_bytes(path, MOST_TEXT_BYTES)?).map_err(|_| format!("`{}` is not UTF-8", name_of(path)))
}
