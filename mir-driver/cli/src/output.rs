//! Where each output goes, and writing it so that a failure leaves the old file.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use mir_driver::Format;

use crate::arguments::{Arguments, Emit};
use crate::input::is_standard;

const BUFFER_BYTES: usize = 1 << 16;

pub(crate) enum Destination {
    Nowhere,
    Standard,
    File(PathBuf),
}

/// Whether `path` is a device, a pipe or a name for an open file, which must be written in place.
fn is_special(path: &Path) -> bool {
    let is_descriptor = path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    is_descriptor || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// The one name of the file that `path` leads to, whether or not that exists.
fn resolve(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    in_real_folder().unwrap_or(path)
}

fn destination(arguments: &Arguments, format: Format, input: &Path) -> Destination {
    let extension = match format {
        Format::Object => "o",
        Format::Assembly => "s",
        Format::Json => "json",
        Format::Dot => "dot",
        _ => "mir",
    };
    let beside = if is_standard(input) { Path::new("stdin") } else { input }.with_extension(extension);
    match (&arguments.output, &arguments.out_dir) {
        _ if arguments.emit == Some(Emit::Null) => Destination::Nowhere,
        (Some(output), _) => Destination::named(output),
        (None, Some(folder)) => Destination::File(folder.join(beside.file_name().unwrap_or_default())),
        (None, None) if is_standard(input) => Destination::Standard,
        (None, None) => Destination::File(beside),
    }
}

/// The destination of each input. It fails if one would overwrite an input or another output.
pub(crate) fn plan(arguments: &Arguments, format: Format) -> Result<Vec<Destination>, String> {
    let inputs = &arguments.inputs;
    if let Some(folder) = &arguments.out_dir {
        fs::create_dir_all(folder).map_err(|error| format!("cannot make `{}`: {error}", folder.display()))?;
    }
    let destinations: Vec<_> = inputs.iter().map(|input| destination(arguments, format, input)).collect();
    let is_standard = |destination: &Destination| matches!(destination, Destination::Standard);
    if format == Format::Object && destinations.iter().any(is_standard) && io::stdout().is_terminal() {
        return Err("an object is not written to a terminal; use -o or -S".into());
    }
    check_clashes(arguments, &destinations).map(|()| destinations)
}

/// Fails if the `destinations` of the inputs, the trace or the report would overwrite each other or a file that is read.
pub(crate) fn check_clashes(arguments: &Arguments, destinations: &[Destination]) -> Result<(), String> {
    let read = arguments.inputs.iter().chain(&arguments.pipelining.pipeline_model).chain(&arguments.response_files);
    let read = read.map(|input| resolve(if is_standard(input) { "/dev/stdin".as_ref() } else { input }));
    let mut writer_for_file: HashMap<PathBuf, Option<&Path>> = read.map(|input| (input, None)).collect();
    let outputs = arguments.inputs.iter().zip(destinations).map(|(input, destination)| match destination {
        Destination::File(path) => (input.as_path(), Some(path.as_path())),
        Destination::Standard => (input.as_path(), Some("-".as_ref())),
        Destination::Nowhere => (input.as_path(), None),
    });
    let extras = [("--trace", arguments.trace.as_deref()), ("--pipeline-report", arguments.pipelining.report_file())];
    for (writer, path) in outputs.chain(extras.map(|(flag, path)| (flag.as_ref(), path))) {
        let Some(path) = path.filter(|path| !is_special(path)) else { continue };
        match writer_for_file.insert(if is_standard(path) { path.into() } else { resolve(path) }, Some(writer)) {
            Some(None) => return Err(format!("the output `{}` would overwrite an input", path.display())),
            Some(Some(first)) => {
                let (first, second, path) = (first.display(), writer.display(), path.display());
                return Err(format!("`{first}` and `{second}` would both write `{path}`"));
            }
            None => {}
        }
    }
    Ok(())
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

    pub(crate) fn name(&self) -> String {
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
        let (folder, mut names) = (path.parent().unwrap_or(&path), tempfile::Builder::new());
        names.prefix(".mirc");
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
