//! Makes an object of a module with inline assembly, through the system's assembler.
//!
//! The assembler's input and output are files without names, so nothing is left behind if mirc is killed.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use mir_core::Error;
use mir_driver::{Compiled, Targets};
use tempfile::TempDir;

fn default_for(triple: &str) -> OsString {
    let architecture = |triple: &str| triple.split('-').next().unwrap_or_default().replace("ppc", "powerpc");
    let wanted = architecture(triple).replace("arm64", "aarch64").replace("amd64", "x86_64");
    if wanted == architecture(Targets::host_triple()) { "as".into() } else { format!("{wanted}-linux-gnu-as").into() }
}

/// A temporary file for another program to write.
struct Scratch {
    path: PathBuf,
    _keeper: Keeper,
}

/// What keeps the path of a [`Scratch`] valid.
#[expect(dead_code, reason = "the fields only have to be dropped")]
enum Keeper {
    /// The path is this file's entry in `/proc`.
    Unnamed(File),
    /// There is no `/proc`, and the path is in this folder.
    Folder(TempDir),
}

impl Scratch {
    fn new() -> io::Result<Self> {
        let file = tempfile::tempfile()?;
        if let Some(path) = path_in_proc(&file) {
            return Ok(Self { path, _keeper: Keeper::Unnamed(file) });
        }
        let folder = tempfile::tempdir()?;
        Ok(Self { path: folder.path().join("module.o"), _keeper: Keeper::Folder(folder) })
    }
}

/// The path by which a child process can open `file`.
#[cfg(target_os = "linux")]
fn path_in_proc(file: &File) -> Option<PathBuf> {
    use std::os::fd::AsRawFd;
    // To the child, `/proc/self` would be its own folder.
    let own_folder = std::fs::canonicalize("/proc/self").ok()?;
    Some(own_folder.join(format!("fd/{}", file.as_raw_fd()))).filter(|path| path.exists())
}

#[cfg(not(target_os = "linux"))]
fn path_in_proc(_: &File) -> Option<PathBuf> {
    None
}

/// The assembly of `compiled`, ready to be read from its start.
fn write_source(compiled: &Compiled) -> io::Result<File> {
    let mut text = BufWriter::new(tempfile::tempfile()?);
    compiled.write(&mut text)?;
    let mut source = text.into_inner()?;
    source.rewind()?;
    Ok(source)
}

/// The error for the first piece of inline assembly that an assembler complains of in what it `said`.
fn blame(compiled: &Compiled, said: &str) -> Option<Error> {
    /// Tracing one takes time in the length of the text.
    const MAX_COMPLAINTS: usize = 20;
    let text = String::from_utf8(compiled.to_vec().ok()?).ok()?;
    // A complaint starts with `FILE:LINE:`.
    let complaints = said.lines().filter(|line| !line.to_ascii_lowercase().contains(": warning: "));
    let lines = complaints.filter_map(|complaint| complaint.split(':').nth(1)?.parse().ok());
    lines.take(MAX_COMPLAINTS).find_map(|line| compiled.blame_assembly_line(&text, line))
}

/// Writes the object that `assembler`, or the target's usual one, makes of `compiled`.
pub(crate) fn assemble(compiled: &Compiled, assembler: Option<&OsStr>, out: &mut dyn Write) -> io::Result<()> {
    let assembler = assembler.map_or_else(|| default_for(&compiled.module().triple), OsString::from);
    let name = assembler.display();
    let refuse = |message: String| io::Error::other(Error::input(message));
    let source = write_source(compiled)?;
    let object = Scratch::new()?;
    // On standard input the text has no name that could get into the object.
    let outcome = Command::new(&assembler).arg("-o").arg(&object.path).stdin(source).output().map_err(|error| {
        refuse(format!("inline assembly needs `{name}`, which did not start ({error}); use --assembler or -S"))
    })?;
    if !outcome.status.success() {
        let said = String::from_utf8_lossy(&outcome.stderr);
        let error = blame(compiled, &said).unwrap_or_else(|| Error::input("the assembler refused the inline assembly"));
        let details = format!("`{name}` says, of the text that -S shows:\n{}", said.trim_end());
        return Err(io::Error::other(error.with_details(&details)));
    }
    if io::copy(&mut File::open(&object.path)?, out)? == 0 {
        return Err(refuse(format!("`{name}` wrote no object")));
    }
    Ok(())
}
