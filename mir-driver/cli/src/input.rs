//! Reads the files that the command line names, each up to a limit on its size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use annotate_snippets::Level;
use mir_core::Error;

use crate::diagnostics;

/// Places in an input are 32-bit numbers.
pub(crate) const MAX_IR_BYTES: u64 = u32::MAX as u64 - 1;
/// The most bytes in a model, a graph or a response file.
const MAX_TEXT_BYTES: u64 = 16 << 20;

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
    String::from_utf8(read_bytes(path, MAX_TEXT_BYTES)?).map_err(|_| format!("`{}` is not UTF-8", name_of(path)))
}

/// What `parse` makes of a small text. If it fails, the reason has been printed.
pub(crate) fn parse_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Error>) -> Option<T> {
    let complaint = match read_text(path) {
        Ok(text) => match parse(&text) {
            Ok(parsed) => return Some(parsed),
            Err(error) => diagnostics::located(Level::ERROR, &error, &name_of(path), text.as_bytes()),
        },
        Err(message) => diagnostics::plain(&message),
    };
    diagnostics::print(&complaint);
    None
}

/// What to do with the file at `path`, if its extension says that it is no IR.
pub(crate) fn advice_on(path: &Path) -> Option<String> {
    let name = path.display();
    let ir = path.with_extension("ll");
    let ir = ir.display();
    let (language, command) = match path.extension()?.to_str()? {
        "c" | "i" => ("C", format!("clang -O2 -S -emit-llvm {name} -o {ir}")),
        "cc" | "cpp" | "cxx" | "c++" | "C" | "ii" => ("C++", format!("clang++ -O2 -S -emit-llvm {name} -o {ir}")),
        "rs" => ("Rust", format!("rustc -O --emit=llvm-ir {name} -o {ir}")),
        "zig" => ("Zig", format!("zig build-obj -O ReleaseFast -fno-emit-bin -femit-llvm-ir={ir} {name}")),
        "s" | "S" => return Some(format!("mirc reads LLVM IR, not assembly; run `cc -c {name}`")),
        _ => return None,
    };
    Some(format!("mirc reads LLVM IR, not {language}; run `{command}`, and then `mirc {ir}`"))
}
