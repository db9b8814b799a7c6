//! Where each output goes, and writing it so that a failure leaves the old file.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use mir_driver::Format;

use crate::arguments::{Arguments, Emit};

const BUFFER_BYTES: usize = 1 << 16;

pub(crate) enum Destination {
    Nowhere,
    Standard,
    File(PathBuf),
}

pub(crate) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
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
        (Some(output), _) if is_standard(output) => Destination::Standard,
        (Some(output), _) => Destination::File(output.clone()),
        (None, Some(folder)) => Destination::File(folder.join(beside.file_name().unwrap_or_default())),
        (None, None) if is_standard(input) => Destination::Standard,
        (None, None) => Destination::File(beside),
    }
}

/// The destination of each input. It fails if one would overwrite an input or another output.
pub(crate) fn plan(arguments: &Arguments, format: Format) -> Result<Vec<Destination>, String> {
    let inputs = &arguments.inputs;
    if arguments.output.is_some() && inputs.len() > 1 {
        return Err("-o names the output of one input; use --out-dir for several".into());
    }
    if inputs.iter().filter(|input| is_standard(input)).count() > 1 {
        return Err("standard input can be read only once".into());
    }
    if let Some(folder) = &arguments.out_dir {
        fs::create_dir_all(folder).map_err(|error| format!("cannot make `{}`: {error}", folder.display()))?;
    }
    let destinations: Vec<_> = inputs.iter().map(|input| destination(arguments, format, input)).collect();
    let files = inputs.iter().filter(|input| !is_standard(input));
    let mut owners: HashMap<PathBuf, Option<&Path>> = files.map(|input| (resolve(input), None)).collect();
    let trace = arguments.trace.clone().map(Destination::File);
    let writers =
        inputs.iter().map(PathBuf::as_path).zip(&destinations).chain(trace.iter().map(|t| ("--trace".as_ref(), t)));
    for (writer, destination) in writers {
        match destination {
            Destination::Standard if format == Format::Object && io::stdout().is_terminal() => {
                return Err("an object is not written to a terminal; use -o or -S".into());
            }
            Destination::File(path) if !is_special(path) => match owners.insert(resolve(path), Some(writer)) {
                Some(None) => return Err(format!("the output `{}` would overwrite an input", path.display())),
                Some(Some(first)) => {
                    let (first, second, path) = (first.display(), writer.display(), path.display());
                    return Err(format!("`{first}` and `{second}` would both write `{path}`"));
                }
                None => {}
            },
            _ => {}
        }
    }
    Ok(destinations)
}

fn buffered(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    write(&mut out)?;
    out.flush()
}

impl Destination {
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
        let create = |path: &Path| File::create_new(path);
        let temporary = tempfile::Builder::new().prefix(".mirc").make_in(path.parent().unwrap_or(&path), create)?;
        buffered(temporary.as_file(), write)?;
        temporary.persist(&path).map(drop).map_err(|failure| failure.error)
    }
}
