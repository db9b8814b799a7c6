//! An input that has been opened: its module is read, and its functions can be fetched one by one.

use std::cmp::Reverse;
use std::sync::Arc;

use mir_core::{Attributes, CallFlags, Error, ErrorKind, Function, Isa, Module, Program, Type, json, text};
use mir_llvm::{BodyReader, Outline};

use crate::inlining::{Phase, Store};
use crate::input::{Input, Language};
use crate::options::{Format, Level};
use crate::setup::Setup;
use crate::targets::check_names;

/// A module and the way to its functions.
pub(crate) enum Source {
    /// Each body is still text or bitcode, for the worker that compiles it to read.
    Outline(Box<Outline>),
    Program(Box<Program>),
    Inlined(Box<Inlined>),
}

/// What is left of another source after inlining.
pub(crate) struct Inlined {
    origin: Arc<Source>,
    module: Module,
    store: Arc<Store>,
    /// The places in `origin` of the functions that are still used.
    kept: Vec<usize>,
}

impl Source {
    /// Reads what must be read before any function can be compiled. The text is kept for errors and for the bodies.
    /// The functions start with the phase that is returned.
    pub(crate) fn open(setup: &Setup, input: Input, kept_text: &mut Vec<u8>) -> Result<(Self, Phase), Error> {
        let is_trusted = setup.options.trusts_programs && matches!(input, Input::Program(_));
        let mut source = match input {
            Input::Program(program) => Self::Program(program),
            Input::Text(language, text) => {
                *kept_text = text;
                Self::read(setup, language, kept_text)?
            }
        };
        let (triple_offset, module) = match &mut source {
            Self::Outline(outline) => (outline.triple_offset(), outline.module_mut()),
            Self::Program(program) => (None, &mut program.module),
            Self::Inlined(inlined) => (None, &mut inlined.module),
        };
        module.triple = setup.triple_for(&module.triple);
        let architecture = setup.targets.architecture(&module.triple);
        check_names(architecture.map_err(|error| error.at_offset(triple_offset.unwrap_or(0)))?, &setup.options)?;
        module.is_for_executable |= setup.options.is_for_executable;
        if let Some(edit) = &setup.edit_module {
            edit(module)?;
        }
        match &source {
            Self::Program(program) if is_trusted => {
                program.verify_declarations().map_err(|error| error.with_kind(ErrorKind::Input))?;
            }
            Self::Program(program) => verify_given(program, setup.target_of(&program.module)?.legality.word())?,
            _ => {}
        }
        let inlines = setup.options.level == Level::Full || source.asks_for_inlining();
        if inlines && let Self::Outline(outline) = &mut source {
            outline.keep_facts();
        }
        let phase = if inlines && !source.is_one_function() { Phase::Prepare } else { Phase::Whole };
        Ok((source, phase))
    }

    /// What is left of `origin` when all of `store` is optimised.
    pub(crate) fn inlined(origin: &Arc<Self>, store: &Arc<Store>, format: Format) -> Self {
        let (module, kept) = store.survivors(origin.module(), format);
        Self::Inlined(Box::new(Inlined { origin: origin.clone(), module, store: store.clone(), kept }))
    }

    /// Whether it has nothing to inline and nothing to drop, so that phases would only cost time.
    fn is_one_function(&self) -> bool {
        let Self::Program(program) = self else { return false };
        matches!(&program.functions[..], [only] if program.module[only.symbol].is_defined())
            && program.module.symbols().values().iter().all(|info| !info.is_discardable)
    }

    /// Whether a call may be marked to be inlined, or a body is there only for that.
    fn asks_for_inlining(&self) -> bool {
        let is_marked = |flags: CallFlags| flags.contains(CallFlags::ALWAYS_INLINE);
        match self {
            Self::Outline(outline) => outline.asks_for_inlining(),
            Self::Program(program) => program.functions.iter().any(|function| {
                is_marked(function.signature.flags)
                    || function.call_sites().iter().any(|site| is_marked(site.flags))
                    || !program.module[function.symbol].is_defined()
            }),
            Self::Inlined(_) => false,
        }
    }

    fn read(setup: &Setup, language: Language, bytes: &[u8]) -> Result<Self, Error> {
        let parse = match language {
            Language::Llvm => return Ok(Self::Outline(Box::new(scan_llvm(setup, bytes)?))),
            Language::Mir => text::parse,
            Language::Json => json::parse,
        };
        let text =
            str::from_utf8(bytes).map_err(|error| Error::input("this is not UTF-8").at_offset(error.valid_up_to()))?;
        let resolve = |module: &Module, isa_name: &str, attributes: &Attributes| {
            if isa_name == Isa::generic().name() {
                return Ok(Isa::generic());
            }
            let mut attributes = attributes.clone();
            setup.apply_options(&mut attributes);
            let triple = setup.triple_for(&module.triple);
            let isa = setup.targets.configure(&triple, &attributes.cpu, &attributes.features)?.isa;
            if isa.name() != isa_name {
                return Err(Error::input(format!("the function is for `{isa_name}`, but the target is `{triple}`")));
            }
            Ok(isa)
        };
        Ok(Self::Program(Box::new(parse(text, &resolve)?)))
    }

    pub(crate) fn module(&self) -> &Module {
        match self {
            Self::Outline(outline) => outline.module(),
            Self::Program(program) => &program.module,
            Self::Inlined(inlined) => &inlined.module,
        }
    }

    /// The warnings about what stands outside the functions.
    pub(crate) fn warnings(&self) -> &[Error] {
        match self {
            Self::Outline(outline) => outline.warnings(),
            Self::Program(_) => &[],
            Self::Inlined(inlined) => inlined.origin.warnings(),
        }
    }

    /// The indexes of the functions, largest first, so that no thread starts a long one when the others are nearly
    /// done. Those that seem to have inline assembly come before all others, as one of them may make the whole module
    /// start again as text for the assembler.
    pub(crate) fn order(&self, text: &[u8]) -> Vec<usize> {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        struct Rank {
            lacks_assembly: bool,
            size: Reverse<usize>,
            index: usize,
        }

        let mut ranks = Vec::new();
        match self {
            Self::Outline(outline) => {
                for index in 0..outline.body_count() {
                    let lacks_assembly = !outline.seems_to_have_assembly(text, index);
                    ranks.push(Rank { lacks_assembly, size: Reverse(outline.body_range(index).len()), index });
                }
            }
            Self::Program(program) => {
                for (index, function) in program.functions.iter().enumerate() {
                    ranks.push(Rank { lacks_assembly: true, size: Reverse(function.inst_count()), index });
                }
            }
            Self::Inlined(inlined) => {
                for (index, &place) in inlined.kept.iter().enumerate() {
                    let function = &inlined.store.optimised(place).function;
                    let lacks_assembly = function.inline_asms().is_empty();
                    ranks.push(Rank { lacks_assembly, size: Reverse(function.inst_count()), index });
                }
            }
        }
        ranks.sort_unstable();
        ranks.into_iter().map(|rank| rank.index).collect()
    }

    /// The function at `index` as it was given, if it was given as machine IR.
    pub(crate) fn given_function(&self, index: usize) -> Option<&Function> {
        match self {
            Self::Outline(_) => None,
            Self::Program(program) => Some(&program.functions[index]),
            Self::Inlined(inlined) => inlined.origin.given_function(inlined.kept[index]),
        }
    }

    /// Makes `function` the one at `index`.
    pub(crate) fn load(
        &self,
        text: &[u8],
        index: usize,
        reader: &mut BodyReader,
        function: &mut Function,
    ) -> Result<(), Error> {
        match self {
            Self::Outline(outline) => reader.read(outline, text, index, function),
            Self::Program(program) => {
                function.copy_from(&program.functions[index]);
                Ok(())
            }
            Self::Inlined(inlined) => {
                function.copy_from(&inlined.store.optimised(inlined.kept[index]).function);
                Ok(())
            }
        }
    }
}

/// Verifies a program that was given as machine IR, for a target whose addresses are of type `address_type`.
fn verify_given(program: &Program, address_type: Type) -> Result<(), Error> {
    let Err(mut error) = program.verify_with_address_type(address_type) else { return Ok(()) };
    // A program that is sound by itself was made for pointers of another width.
    if program.verify().is_ok() {
        error = error.with_details(&format!("addresses on `{}` are of type {address_type}", program.module.triple));
    }
    Err(error.with_kind(ErrorKind::Input))
}

/// Scans LLVM IR for the target that it names. If it is refused and no target serves it, the error lists those that
/// there are.
fn scan_llvm(setup: &Setup, bytes: &[u8]) -> Result<Outline, Error> {
    let mut unserved = None;
    let outline = Outline::scan_for(bytes, |triple| {
        unserved = setup.targets.architecture(&setup.triple_for(triple)).err();
        setup.target_facts(triple)
    });
    outline.map_err(|error| match unserved {
        Some(unserved) => error.with_details(&unserved.to_string()),
        None => error,
    })
}
