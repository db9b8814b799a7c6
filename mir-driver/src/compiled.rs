//! The results of a module's functions, gathered in input order and written out.

use std::any::Any;
use std::collections::HashSet;
use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use mir_core::{Dump, Error, Module, Program, Symbol, json, text};
use mir_pipeliner::LoopReport;
use mir_target::Target;
use mir_target::emit::image::Image;
use mir_target::emit::{self, DebugUnits, EmittedFunction, StackMap, WriteError};

use crate::guards::{caught, lock};
use crate::options::Format;
use crate::outcome::{Notes, Outcome, Product};
use crate::setup::{Setup, encoder_of};
use crate::source::Source;

/// A compiled module, ready to be written.
pub struct Compiled {
    source: Arc<Source>,
    target: Arc<Target>,
    format: Format,
    options: emit::Options,
    /// The functions of an object or of assembly.
    emitted: Vec<EmittedFunction>,
    debug_units: DebugUnits,
    /// The whole output in any other format.
    text: String,
    warnings: Vec<Error>,
    dumps: Vec<Dump>,
    loops: Vec<LoopReport>,
    /// The lock lets threads share a `Compiled`, though what a pass publishes need not be `Sync`.
    published: Mutex<Vec<Box<dyn Any + Send>>>,
}

impl fmt::Debug for Compiled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let triple = &self.module().triple;
        out.debug_struct("Compiled").field("triple", triple).field("format", &self.format).finish_non_exhaustive()
    }
}

impl Compiled {
    /// Joins the `outcomes` of the functions, which come in input order. The first error among them is the module's.
    /// What was said in `earlier` phases comes first.
    pub(crate) fn gather(
        setup: &Setup,
        source: &Arc<Source>,
        format: Format,
        earlier: Notes,
        outcomes: impl Iterator<Item = Outcome>,
    ) -> Result<Self, Error> {
        let module = source.module();
        let mut text = if format == Format::Mir { text::print_module(module) } else { String::new() };
        let mut emitted = Vec::new();
        let mut functions = Vec::new();
        let mut all = Notes { warnings: source.warnings().to_vec(), ..Notes::default() };
        all.append(earlier);
        let mut said_of_targets = HashSet::new();
        for Outcome { product, notes, target_warnings } in outcomes {
            match product.map_err(|error| notes.add_last_dump(error))? {
                Product::Emitted(function) => emitted.push(*function),
                Product::Text(function) => text.push_str(&function),
                Product::Function(function) => functions.push(*function),
                Product::Held(_) => unreachable!("the last phase holds no function back"),
            }
            all.warnings.extend(target_warnings.into_iter().filter(|said| said_of_targets.insert(said.to_string())));
            all.append(notes);
        }
        // The sort is stable, so warnings without a place stay in the order of their functions.
        all.warnings.sort_by_key(Error::offset);
        if format == Format::Json {
            text = json::print(&Program { module: module.clone(), functions });
        }
        Ok(Self {
            source: source.clone(),
            target: setup.target_of(module)?,
            format,
            options: setup.emit_options(format),
            debug_units: DebugUnits::new(module, &emitted),
            emitted,
            text,
            warnings: all.warnings,
            dumps: all.dumps,
            loops: all.loops,
            published: Mutex::new(all.published),
        })
    }

    /// The number of units of debug information that will be written.
    pub(crate) fn debug_unit_count(&self) -> usize {
        if matches!(self.format, Format::Object | Format::Assembly) { self.debug_units.count() } else { 0 }
    }

    /// Does the part of [`Self::write`] that concerns one of those units. If that fails, `write` will say so.
    pub(crate) fn prepare_debug_unit(&self, index: usize) {
        _ = caught(|| {
            let platform = encoder_of(&self.target)?.platform();
            self.debug_units.prepare(index, platform, self.module(), &self.emitted, &self.options);
            Ok(())
        });
    }

    /// The module, with the triple that it was compiled for.
    pub fn module(&self) -> &Module {
        self.source.module()
    }

    /// What [`Self::write`] writes.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The warnings of the reader, the target and the passes, in the order of the input.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// The functions as they were after the passes that the options name, in the order of the functions.
    pub fn dumps(&self) -> &[Dump] {
        &self.dumps
    }

    /// What became of each innermost loop, if the options ask for that, in the order of the functions.
    pub fn loop_reports(&self) -> &[LoopReport] {
        &self.loops
    }

    /// The instructions of an object that have a trap code, in the order of the functions and of their offsets.
    /// Assembly text lists them only in its section `mirc_traps`, as the assembler decides its offsets.
    pub fn traps(&self) -> impl Iterator<Item = &emit::TrapSite> {
        self.emitted.iter().flat_map(EmittedFunction::traps)
    }

    /// The stack map of each safepoint with its function, in the order of the code. There are none unless the output is
    /// machine code. It fails if such a function has inline assembly, whose size is not known.
    pub fn stack_maps(&self) -> Result<Vec<(Symbol, &StackMap)>, Error> {
        let of_functions = self.emitted.iter().map(EmittedFunction::stack_maps).collect::<Result<Vec<_>, _>>()?;
        Ok(of_functions.into_iter().flatten().collect())
    }

    /// Removes and returns what passes [published](mir_core::Context::publish) of type `T`, in the order of the
    /// functions. Dumps and reports on loops have methods of their own.
    pub fn take_published<T: Any>(&mut self) -> Vec<T> {
        let mut published = lock(&self.published);
        let wanted = published.extract_if(.., |product| product.is::<T>());
        wanted.filter_map(|product| product.downcast().ok()).map(|product| *product).collect()
    }

    /// Writes the output. If the module itself is refused, the error has an [`Error`] inside.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if !matches!(self.format, Format::Object | Format::Assembly) {
            return out.write_all(self.text.as_bytes());
        }
        let written = caught(|| {
            let encoder = encoder_of(&self.target)?;
            Ok(emit::write_module_with(encoder, self.module(), &self.emitted, &self.debug_units, &self.options, out))
        });
        written.map_err(io::Error::other)?.map_err(|error| match error {
            WriteError::Io(error) => error,
            WriteError::Refused(error) => io::Error::other(error),
            other => io::Error::other(Error::internal(other.to_string())),
        })
    }

    /// The module laid out to be linked in memory, in place of the object that [`Self::write`] would write.
    pub fn image(&self) -> Result<Image<'_>, Error> {
        if !matches!(self.format, Format::Object | Format::Assembly) {
            return Err(Error::input("only machine code can be linked in memory, and the options ask for IR"));
        }
        Image::new(encoder_of(&self.target)?, self.module(), &self.emitted)
    }

    /// The error for an assembler's complaint about a line of `text`, the assembly that [`Self::write`] wrote. It names
    /// the function and the statement. Lines count from 1. Returns `None` unless the line is the input's own assembly.
    pub fn blame_assembly_line(&self, text: &str, line: usize) -> Option<Error> {
        emit::blame_line(&self.emitted, text, line)
    }

    /// The output in memory.
    pub fn to_vec(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write(&mut bytes)
            .map_err(|error| error.downcast().unwrap_or_else(|error| Error::input(error.to_string())))?;
        Ok(bytes)
    }
}
