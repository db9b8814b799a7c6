//! Replaces rustc's bitcode by objects, in files of their own and in archives.

use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use mir_core::ErrorKind;
use mir_driver::{Format, Level, Options};

use super::invocation::Invocation;
use crate::choices::Choices;
use crate::cores::Jobserver;
use crate::destination::Destination;
use crate::status::{Failure, Outcome};
use crate::{back_end, programs};

const BITCODE_MAGIC: [u8; 4] = *b"BC\xc0\xde";

fn starts_as_bitcode(mut file: impl Read) -> bool {
    let mut start = [0; BITCODE_MAGIC.len()];
    file.read_exact(&mut start).is_ok() && start == BITCODE_MAGIC
}

pub(super) fn is_bitcode(path: &Path) -> bool {
    File::open(path).is_ok_and(starts_as_bitcode)
}

/// Makes the objects of one crate.
pub(super) struct Objects<'a> {
    invocation: &'a Invocation,
    choices: Choices,
    jobserver: &'a Jobserver,
    /// The first note on a module that LLVM compiled. A crate may have hundreds of modules.
    note: Option<String>,
}

impl<'a> Objects<'a> {
    pub(super) fn new(invocation: &'a Invocation, choices: Choices, jobserver: &'a Jobserver) -> Self {
        Self { invocation, choices, jobserver, note: None }
    }

    pub(super) fn into_notes(self) -> String {
        self.note.unwrap_or_default()
    }

    /// Compiles the first file of each pair to the second.
    pub(super) fn compile_files(&mut self, pairs: &[(PathBuf, PathBuf)]) -> Outcome {
        let read = |(input, _): &(PathBuf, _)| fs::read(input).map_err(|error| programs::cannot_use(input, error));
        let mut modules = pairs.iter().map(read).collect::<Outcome<Vec<_>>>()?;
        self.compile(modules.iter_mut().collect())?;
        for ((_, output), object) in pairs.iter().zip(modules) {
            fs::write(output, object).map_err(|error| programs::cannot_use(output, error))?;
        }
        Ok(())
    }

    /// Writes `archive` with objects for its bitcode to `output`, if it has any, and returns whether it has.
    pub(super) fn compile_archive(&mut self, archive: &Path, output: &Path) -> Outcome<bool> {
        let unreadable = |error| programs::cannot_use(archive, error);
        if !has_bitcode(archive).map_err(unreadable)? {
            return Ok(false);
        }
        let mut members = read_archive(archive).map_err(unreadable)?;
        let contents = members.iter_mut().map(|member| &mut member.bytes);
        self.compile(contents.filter(|bytes| bytes.starts_with(&BITCODE_MAGIC)).collect())?;
        write_archive(members, output).map_err(|error| programs::cannot_use(output, error))?;
        Ok(true)
    }

    /// Replaces each of `modules` by its object.
    fn compile(&mut self, modules: Vec<&mut Vec<u8>>) -> Outcome {
        let mut options = Options::default();
        options.level = self.invocation.level(self.choices);
        // As in rustc, which has the linker drop what is not used.
        options.function_sections = true;
        options.data_sections = true;

        let copies = modules.iter().map(|module| module.to_vec()).collect();
        for (outcome, module) in back_end::compile(copies, options, self.jobserver).into_iter().zip(modules) {
            *module = match outcome.and_then(|compiled| back_end::bytes_of(&compiled, Format::Object)) {
                Ok(object) => object,
                Err(refusal) if refusal.kind() == ErrorKind::Input => {
                    let subject = format!("a part of {}", self.invocation.crate_name());
                    self.note.get_or_insert(self.choices.hand_over(&subject, "LLVM", &refusal.to_string())?);
                    self.leave_to_llvm(module)?
                }
                Err(fault) => return Err(Failure::fault(&self.invocation.crate_name(), &fault)),
            };
        }
        Ok(())
    }

    /// The object that the linker which comes with rustc makes of `module`. It has the same LLVM inside.
    ///
    /// rustc cannot be run again instead: cargo has started other crates on the metadata of its first run.
    fn leave_to_llvm(&self, module: &[u8]) -> Outcome<Vec<u8>> {
        let libraries = programs::run_quietly(self.invocation.compiler().args(["--print", "target-libdir"]))?;
        let lld = Path::new(std::ffi::OsStr::from_bytes(libraries.trim_ascii_end())).with_file_name("bin/rust-lld");
        let folder = tempfile::tempdir().map_err(programs::no_temporary_file)?;
        let (input, output) = (folder.path().join("module.bc"), folder.path().join("module.o"));
        fs::write(&input, module).map_err(programs::no_temporary_file)?;
        let level = if self.invocation.level(self.choices) == Level::Quick { "--lto-O0" } else { "--lto-O2" };
        let mut command = Command::new(lld);
        command.args(["-flavor", "gnu", "--relocatable", level]).arg(&input).arg("-o").arg(&output);
        programs::run_quietly(&mut command)?;
        fs::read(&output).map_err(programs::no_temporary_file)
    }
}

struct Member {
    name: String,
    bytes: Vec<u8>,
}

/// It reads only the start of each member, as every link has all of the standard library's archives.
fn has_bitcode(path: &Path) -> io::Result<bool> {
    let mut archive = ar::Archive::new(File::open(path)?);
    for index in 0..archive.count_entries()? {
        // Dropping an entry would read the rest of it.
        let mut entry = ManuallyDrop::new(archive.jump_to_entry(index)?);
        if starts_as_bitcode(&mut *entry) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn read_archive(path: &Path) -> io::Result<Vec<Member>> {
    let mut archive = ar::Archive::new(File::open(path)?);
    let mut members = Vec::new();
    while let Some(mut entry) = archive.next_entry().transpose()? {
        let name = String::from_utf8_lossy(entry.header().identifier()).into_owned();
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes)?;
        members.push(Member { name, bytes });
    }
    Ok(members)
}

/// Writes the archive with a new index of its symbols.
fn write_archive(members: Vec<Member>, path: &Path) -> io::Result<()> {
    let members =
        members.into_iter().map(|member| NewArchiveMember::new(member.bytes, &DEFAULT_OBJECT_READER, member.name));
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &members.collect::<Vec<_>>(), ArchiveKind::Gnu, false, None)?;
    Destination::File(path.into()).write(|out| out.write_all(archive.get_ref()))
}
