//! Makes an object of a module with inline assembly, through the system's assembler.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::process::Command;

use mir_core::Error;
use mir_driver::{Compiled, Targets};

fn default_for(triple: &str) -> OsString {
    let architecture = |triple: &str| triple.split('-').next().unwrap_or_default().replace("ppc", "powerpc");
    let wanted = architecture(triple).replace("arm64", "aarch64").replace("amd64", "x86_64");
    if wanted == architecture(Targets::host_triple()) { "as".into() } else { format!("{wanted}-linux-gnu-as").into() }
}

pub(crate) fn assemble(compiled: &Compiled, assembler: Option<&OsStr>, out: &mut dyn Write) -> io::Result<()> {
    let assembler = assembler.map_or_else(|| default_for(&compiled.module().triple), OsString::from);
    let refuse = |message: String| io::Error::other(Error::input(message));
    let folder = tempfile::tempdir()?;
    let (source, object) = (folder.path().join("module.s"), folder.path().join("module.o"));
    let mut text = BufWriter::new(File::create(&source)?);
    compiled.write(&mut text)?;
    text.flush()?;
    // On standard input the text has no name, so that the temporary one cannot get into the object.
    let outcome = Command::new(&assembler).arg("-o").arg(&object).stdin(File::open(&source)?).output();
    let name = assembler.display();
    let outcome = outcome.map_err(|error| {
        refuse(format!("inline assembly needs `{name}`, which did not start ({error}); use --assembler or -S"))
    })?;
    if !outcome.status.success() {
        let said = String::from_utf8_lossy(&outcome.stderr);
        return Err(refuse(format!("`{name}` refused the inline assembly; -S shows the text\n{}", said.trim_end())));
    }
    io::copy(&mut File::open(object)?, out).map(drop)
}
