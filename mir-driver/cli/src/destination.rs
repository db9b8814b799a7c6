//! A place for an output, and writing it so that a failure leaves the old file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::input::is_standard;

const BUFFER_BYTES: usize = 1 << 16;

pub(crate) enum Destination {
    Nowhere,
    Standard,
    File(PathBuf),
}

/// Whether `path` is a device, a pipe or a name for an open file, which must be written in place.
pub(crate) fn is_special(path: &Path) -> bool {
    let is_descriptor = path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    is_descriptor || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// The one name of the file that `path` leads to, whether or not that exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    in_real_folder().unwrap_or(path)
}

/// A file in `folder` that has no name, so that a kill leaves nothing, and the call that gives it one.
#[cfg(target_os = "linux")]
fn unnamed_file(folder: &Path) -> Option<(File, impl Fn(&Path) -> io::Result<()>)> {
    use rustix::fs::{AtFlags, CWD, OFlags, linkat, open};
    use std::os::fd::AsRawFd;
    let file = open(folder, OFlags::WRONLY | OFlags::TMPFILE | OFlags::CLOEXEC, 0o666.into()).ok()?;
    let handle = Some(PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()))).filter(|path| path.exists())?;
    Some((file.into(), move |name: &Path| Ok(linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?)))
}

#[cfg(not(target_os = "linux"))]
fn unnamed_file(_: &Path) -> Option<(File, impl Fn(&Path) -> io::Result<()>)> {
    None::<(File, fn(&Path) -> io::Result<()>)>
}

fn buffered(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    write(&mut out)?;
    out.flush()
}

impl Destination {
    pub(crate) fn named(path: &Path) -> Self {
        if is_standard(path) { Self::Standard } else { Self::File(path.into()) }
    }

    /// Its path as a command line gives it.
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Nowhere => None,
            Self::Standard => Some(Path::new("-")),
            Self::File(path) => Some(path),
        }
    }

    /// What to tell the user when writing failed.
    pub(crate) fn complaint(&self, error: &io::Error) -> String {
        format!("cannot write {}: {error}", self.name())
    }

    /// Writes `text` as [`Self::write`] does. The error is for the user.
    pub(crate) fn write_text(&self, text: &str) -> Result<(), String> {
        self.write(|out| out.write_all(text.as_bytes())).map_err(|error| self.complaint(&error))
    }

    fn name(&self) -> String {
        if let Self::File(path) = self { format!("`{}`", path.display()) } else { "standard output".into() }
    }

    /// Replaces the file at once by what `write` writes, or leaves it as it was.
    pub(crate) fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let path = match self {
            Self::Nowhere => return write(&mut io::sink()),
            Self::Standard => return buffered(io::stdout().lock(), write),
            Self::File(path) if is_special(path) => return buffered(File::create(path)?, write),
            Self::File(path) => resolve(path),
        };
        let folder = path.parent().unwrap_or(&path);
        let mut names = tempfile::Builder::new();
        names.prefix(".mirc");
        // A link cannot replace a file, so the finished one gets a temporary name first and is then renamed.
        let whole = if let Some((file, link)) = unnamed_file(folder) {
            buffered(&file, write)?;
            names.make_in(folder, link)?.into_temp_path()
        } else {
            let temporary = names.make_in(folder, |name| File::create_new(name))?;
            buffered(temporary.as_file(), write)?;
            temporary.into_temp_path()
        };
        whole.persist(&path).map_err(|failure| failure.error)
    }
}
