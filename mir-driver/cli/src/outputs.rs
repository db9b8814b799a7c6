//! Chooses where each output goes, and refuses a choice that would destroy a file.

use std::collections::HashMap;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use mir_driver::Format;

use crate::arguments::{Arguments, Emit};
use crate::destination::{Destination, is_special, resolve};
use crate::input::is_standard;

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
    check_clashes(arguments, &destinations)?;
    if arguments.asks_for_llvm_ir() {
        return Err("mirc does not write LLVM IR; name an output that ends in .o, .s or .mir, or use --emit".into());
    }
    Ok(destinations)
}

/// What the command does with a file.
enum Role<'a> {
    Read,
    /// It is written for that input or flag.
    WrittenFor(&'a Path),
}

/// Fails if the `destinations` of the inputs, the trace or the report would overwrite each other or a file that is read.
pub(crate) fn check_clashes(arguments: &Arguments, destinations: &[Destination]) -> Result<(), String> {
    let mut role_for_file = HashMap::<PathBuf, Role<'_>>::new();
    for input in arguments.inputs.iter().chain(&arguments.loops.pipeline_model).chain(&arguments.response_files) {
        let path = if is_standard(input) { Path::new("/dev/stdin") } else { input };
        role_for_file.insert(resolve(path), Role::Read);
    }
    let outputs = arguments.inputs.iter().map(PathBuf::as_path).zip(destinations.iter().map(Destination::path));
    let trace = (Path::new("--trace"), arguments.trace.as_deref());
    let report = (Path::new("--pipeline-report"), arguments.loops.report_file());
    for (writer, path) in outputs.chain([trace, report]) {
        // Any number of outputs may go to a device.
        let Some(path) = path.filter(|path| !is_special(path)) else { continue };
        let file = if is_standard(path) { path.into() } else { resolve(path) };
        let path = path.display();
        match role_for_file.insert(file, Role::WrittenFor(writer)) {
            Some(Role::Read) => return Err(format!("the output `{path}` would overwrite an input")),
            Some(Role::WrittenFor(first)) => {
                return Err(format!("`{}` and `{}` would both write `{path}`", first.display(), writer.display()));
            }
            None => {}
        }
    }
    Ok(())
}
