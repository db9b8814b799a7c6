#![doc = include_str!("../README.md")]

mod assembly;
mod blame;
mod cfi;
mod code;
mod debug;
mod eh_frame;
mod elf;
mod emitted;
mod encoder;
mod exceptions;
mod fixup;
mod frame_states;
mod function;
pub mod image;
pub mod inline_asm;
pub mod linking;
mod listing;
mod locations;
mod machine_code;
mod object;
mod patchable;
mod platform;
mod relax;
mod sections;
mod stack_maps;
pub mod template;
mod text;
mod traps;
mod unwind;
mod walk;

use std::io;

use mir_core::{Error, Module};

pub use blame::blame_line;
pub use cfi::Cfi;
pub use code::Code;
pub use debug::DebugUnits;
pub use emitted::EmittedFunction;
pub use encoder::{BranchForm, Encoder, Move};
pub use fixup::{FixupKind, RelocationType, StoreAddend};
pub use function::FunctionEmitter;
pub use platform::{Platform, ThreadOffset};
pub use stack_maps::{FrameBase, FramePlace, StackMap, StateValue};
pub use text::Text;
pub use traps::TrapSite;

/// What is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// A relocatable ELF object.
    #[default]
    Object,
    /// Text for the GNU assembler.
    Assembly,
}

/// How a module is written. Its functions are emitted with the same options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What is written.
    pub output: Output,
    /// Whether each function gets a section of its own.
    pub function_sections: bool,
    /// Whether each variable gets a section of its own.
    pub data_sections: bool,
}

/// Why a module was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The format cannot hold the module. Nothing was written.
    #[error(transparent)]
    Refused(#[from] Error),
    /// The destination failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

const WRITE_BUFFER_BYTES: usize = 1 << 16;

/// Whether the module holds assembly text, so that an object can only be made by assembling [`Output::Assembly`].
pub fn needs_assembler(module: &Module, functions: &[EmittedFunction]) -> bool {
    !module.assembly.trim().is_empty() || functions.iter().any(|function| function.has_inline_assembly)
}

/// Writes `module` with its `functions`, in that order, to `out`, which need not be buffered.
pub fn write_module(
    encoder: &dyn Encoder,
    module: &Module,
    functions: &[EmittedFunction],
    options: &Options,
    out: &mut dyn io::Write,
) -> Result<(), WriteError> {
    write_module_with(encoder, module, functions, &DebugUnits::new(module, functions), options, out)
}

/// As [`write_module`], with `units` of debug information that may have been prepared.
pub fn write_module_with(
    encoder: &dyn Encoder,
    module: &Module,
    functions: &[EmittedFunction],
    units: &DebugUnits,
    options: &Options,
    out: &mut dyn io::Write,
) -> Result<(), WriteError> {
    if functions.iter().any(|function| function.output != options.output) {
        return Err(Error::internal("a function was emitted for another kind of output").into());
    }
    let platform = encoder.platform();
    if !matches!(platform.address_bytes, 4 | 8) {
        return Err(Error::internal("ELF has only addresses of 4 and of 8 bytes").into());
    }
    let plan = sections::SectionPlan::new(module, options, platform)?;
    let mut out = io::BufWriter::with_capacity(WRITE_BUFFER_BYTES, out);
    let debug_sections = || units.sections(debug::Subject { module, functions, platform, output: options.output });
    match options.output {
        Output::Object if needs_assembler(module, functions) => {
            return Err(Error::input("a module with assembly text in it can only be written as assembly").into());
        }
        Output::Object => object::build(encoder, &plan, functions, debug_sections()?)?.write(platform, &mut out)?,
        Output::Assembly => assembly::write(platform, &plan, functions, &debug_sections()?, &mut out)?,
    }
    Ok(io::Write::flush(&mut out)?)
}
