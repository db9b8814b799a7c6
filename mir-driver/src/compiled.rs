//! The results of a module's functions, gathered in input order and written out.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use mir_core::{Dump, Error, Function, Module, Program, Session, json, text};
use mir_pipeliner::LoopReport;
use mir_target::Target;
use mir_target::emit::{self, EmittedFunction, Encoder, WriteError};

use crate::queue::Job;
use crate::source::Source;
use crate::worker::caught;
use crate::{Compiler, Format, Options};

/// What one function became.
pub(crate) enum Product {
    Emitted(Box<EmittedFunction>),
    Text(String),
    Function(Box<Function>),
}

/// What passes said beside their work.
#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) warnings: Vec<Error>,
    /// The warnings of the function's target, which other functions of the module repeat.
    pub(crate) target_warnings: Vec<Error>,
    dumps: Vec<Dump>,
    loops: Vec<LoopReport>,
}

impl Notes {
    pub(crate) fn take(session: &mut Session) -> Self {
        Self {
            target_warnings: Vec::new(),
            warnings: session.take_warnings(),
            dumps: session.take_published(),
            loops: session.take_published(),
        }
    }

    fn append(&mut self, mut other: Self) {
        for warning in other.target_warnings {
            if self.target_warnings.iter().all(|known| known.to_string() != warning.to_string()) {
                self.target_warnings.push(warning.clone());
                self.warnings.push(warning);
            }
        }
        self.warnings.append(&mut other.warnings);
        self.dumps.append(&mut other.dumps);
        self.loops.append(&mut other.loops);
    }
}

/// The results so far, by the function's place in the input.
#[derive(Default)]
pub(crate) struct Parts(Vec<Option<(Result<Product, Error>, Notes)>>);

impl Parts {
    pub(crate) fn new(count: usize) -> Self {
        Self((0..count).map(|_| None).collect())
    }

    pub(crate) fn add(&mut self, index: usize, product: Result<Product, Error>, notes: Notes) {
        self.0[index] = Some((product, notes));
    }
}

pub(crate) fn emit_options(options: &Options, format: Format) -> emit::Options {
    let mut emit = emit::Options::default();
    emit.output = if format == Format::Assembly { emit::Output::Assembly } else { emit::Output::Object };
    emit.function_sections = options.function_sections;
    emit.data_sections = options.data_sections;
    emit
}

/// A compiled module, ready to be written.
pub struct Compiled {
    source: Arc<Source>,
    target: Target,
    format: Format,
    options: emit::Options,
    emitted: Vec<EmittedFunction>,
    text: String,
    notes: Notes,
}

impl fmt::Debug for Compiled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let triple = &self.module().triple;
        out.debug_struct("Compiled").field("triple", triple).field("format", &self.format).finish_non_exhaustive()
    }
}

impl Compiled {
    pub(crate) fn new(compiler: &Compiler, job: &Job, parts: Parts) -> Result<Self, Error> {
        let (module, options) = (job.source.module(), &compiler.options);
        let (mut emitted, mut functions, mut notes) = (Vec::with_capacity(parts.0.len()), Vec::new(), Notes::default());
        let mut text = if job.format == Format::Mir { text::print_module(module) } else { String::new() };
        for (product, own) in parts.0.into_iter().flatten() {
            notes.append(own);
            match product.map_err(|error| with_last_dump(error, &notes))? {
                Product::Emitted(function) => emitted.push(*function),
                Product::Text(function) => text.push_str(&function),
                Product::Function(function) => functions.push(*function),
            }
        }
        if let Source::Outline(outline) = &*job.source {
            notes.warnings.extend_from_slice(outline.warnings());
        }
        notes.warnings.sort_by_key(Error::offset);
        if job.format == Format::Json {
            text = json::print(&Program { module: module.clone(), functions });
        }
        let target = compiler.target_of(module)?;
        let (source, options) = (job.source.clone(), emit_options(options, job.format));
        Ok(Self { source, target, format: job.format, options, emitted, text, notes })
    }

    /// The module, with the triple that it was compiled for.
    pub fn module(&self) -> &Module {
        self.source.module()
    }

    /// What [`Self::write`] writes.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The warnings, in the order of the functions.
    pub fn warnings(&self) -> &[Error] {
        &self.notes.warnings
    }

    /// The functions as they were after the passes that the options name, in the order of the functions.
    pub fn dumps(&self) -> &[Dump] {
        &self.notes.dumps
    }

    /// What became of each innermost loop, if the options ask for that, in the order of the functions.
    pub fn loop_reports(&self) -> &[LoopReport] {
        &self.notes.loops
    }

    /// Writes the output. If the module itself is refused, the error has an [`Error`] inside.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if !matches!(self.format, Format::Object | Format::Assembly) {
            return out.write_all(self.text.as_bytes());
        }
        let write =
            || match emit::write_module(encoder_of(&self.target)?, self.module(), &self.emitted, &self.options, out) {
                Ok(()) => Ok(Ok(())),
                Err(WriteError::Io(error)) => Ok(Err(error)),
                Err(WriteError::Refused(error)) => Err(error),
                Err(other) => Err(Error::internal(other.to_string())),
            };
        caught(write).map_err(io::Error::other)?
    }

    /// The output in memory.
    pub fn to_vec(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write(&mut bytes)
            .map_err(|error| error.downcast().unwrap_or_else(|error| Error::input(error.to_string())))?;
        Ok(bytes)
    }
}

/// Dumps are asked for most when a pass fails, so the error carries the function as it last was.
fn with_last_dump(error: Error, notes: &Notes) -> Error {
    let Some(dump) = notes.dumps.last() else { return error };
    let longer = Error::input(format!("{error}\n{}", dump.text)).with_kind(error.kind());
    error.offset().into_iter().fold(longer, Error::at_offset)
}

pub(crate) fn encoder_of(target: &Target) -> Result<&dyn Encoder, Error> {
    let refusal = || Error::input(format!("the target `{}` writes only IR: it has no encoder", target.isa.name()));
    target.encoder.as_deref().ok_or_else(refusal)
}
