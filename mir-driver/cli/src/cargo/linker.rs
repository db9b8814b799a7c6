//! rustc's linker: compiles the bitcode among its inputs, and then runs the real one.
//!
//! rustc tells the kind of a linker by its name, and passes no words of ours. So the wrapper makes a folder with a
//! link to this program under the real linker's name, and leaves rustc's command line beside it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::invocation::Invocation;
use super::objects::{Objects, is_bitcode};
use crate::choices::Choices;
use crate::cores::Jobserver;
use crate::status::{Failure, Outcome};
use crate::{programs, response};

const FOLDER_PREFIX: &str = "mirc-linker-";
const COMMAND_FILE: &str = "rustc.command";
/// rustc hides what a linker says if it succeeds.
const NOTES_FILE: &str = "notes.txt";

/// The link that stands in for the linker of one run of rustc.
pub(super) struct StandIn {
    folder: TempDir,
    link: PathBuf,
}

impl StandIn {
    pub(super) fn new(invocation: &Invocation, linker: &OsStr) -> Outcome<Self> {
        let folder = tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir().map_err(programs::no_temporary_file)?;
        let link = folder.path().join(Path::new(linker).file_name().unwrap_or(linker));
        std::os::unix::fs::symlink(super::own_path()?, &link)
            .and_then(|()| fs::write(folder.path().join(COMMAND_FILE), response::join(invocation.words())))
            .map_err(programs::no_temporary_file)?;
        Ok(Self { folder, link })
    }

    pub(super) fn flag(&self) -> OsString {
        OsString::from_iter([OsStr::new("-Clinker="), self.link.as_os_str()])
    }

    pub(super) fn into_notes(self) -> String {
        fs::read_to_string(self.folder.path().join(NOTES_FILE)).unwrap_or_default()
    }
}

/// The folder of a [`StandIn`], if `program` is one.
pub(crate) fn linker_folder(program: &Path) -> Option<&Path> {
    let folder = program.parent()?;
    (folder.file_name()?.to_str()?.starts_with(FOLDER_PREFIX) && folder.join(COMMAND_FILE).exists()).then_some(folder)
}

pub(crate) fn link(folder: &Path, words: Vec<OsString>, jobserver: &Jobserver) -> Outcome {
    let command = fs::read(folder.join(COMMAND_FILE)).map_err(programs::no_temporary_file)?;
    let invocation = Invocation::new(response::split(&command).unwrap_or_default())?;
    let (mut words, _) = response::expand(words.into_iter()).map_err(Failure::new)?;
    words.retain(|word| !is_for_plugin(word));

    // rustc may keep its files for the next build, so the compiled ones go to our folder.
    let mut objects = Objects::new(&invocation, Choices::from_environment()?, jobserver);
    let mut modules = Vec::new();
    for (place, word) in words.iter_mut().enumerate() {
        let input = PathBuf::from(&word);
        let compiled = folder.join(format!("{place}-{}", input.file_name().unwrap_or_default().display()));
        let is_replaced = match input.extension().and_then(OsStr::to_str) {
            Some("o") if is_bitcode(&input) => {
                modules.push((input, compiled.clone()));
                true
            }
            Some("rlib") if input.is_file() => objects.compile_archive(&input, &compiled)?,
            _ => false,
        };
        if is_replaced {
            *word = compiled.into();
        }
    }
    objects.compile_files(&modules)?;
    fs::write(folder.join(NOTES_FILE), objects.into_notes()).map_err(programs::no_temporary_file)?;
    programs::run_tool(invocation.linker().unwrap_or_default(), &words)
}

/// Whether `word` is for the plugin that rustc expects to compile its bitcode.
fn is_for_plugin(word: &OsStr) -> bool {
    let word = word.as_encoded_bytes();
    word.strip_prefix(b"-Wl,").unwrap_or(word).starts_with(b"-plugin-opt=")
}
