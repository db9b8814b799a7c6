//! An input that has been opened: its module is read, and its functions can be fetched one by one.

use std::cmp::Reverse;

use mir_core::{Attributes, Error, ErrorKind, Function, Isa, Module, Program, Type, json, text};
use mir_llvm::{BodyReader, Outline};

use crate::input::{Input, Language};
use crate::options::Level;
use crate::setup::Setup;

/// A module and the way to its functions.
pub(crate) enum Source {
    /// Each body is still text, for the worker that compiles it to read.
    Outline(Box<Outline>),
    Program(Box<Program>),
}

impl Source {
    /// Reads what must be read before any function can be compiled. The text is kept for errors and for the bodies.
    pub(crate) fn open(setup: &Setup, input: Input, kept_text: &mut Vec<u8>) -> Result<Self, Error> {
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
        };
        module.triple = setup.triple_for(&module.triple);
        setup.targets.architecture(&module.triple).map_err(|error| error.at_offset(triple_offset.unwrap_or(0)))?;
        setup.targets.check_names(&module.triple, &setup.options)?;
        module.is_for_executable |= setup.options.is_for_executable;
        if let Self::Outline(outline) = &mut source
            && setup.options.level == Level::Full
        {
            outline.keep_facts();
        }
        if let Self::Program(program) = &source {
            let address_type = setup.target_of(&program.module)?.legality.word();
            verify_given(program, address_type)?;
        }
        Ok(source)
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
        }
    }

    /// The warnings about what stands outside the functions.
    pub(crate) fn warnings(&self) -> &[Error] {
        match self {
            Self::Outline(outline) => outline.warnings(),
            Self::Program(_) => &[],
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
                let assembly = memchr::memmem::Finder::new(" asm ");
                for index in 0..outline.body_count() {
                    let body = &text[outline.body_range(index)];
                    let lacks_assembly = assembly.find(body).is_none();
                    ranks.push(Rank { lacks_assembly, size: Reverse(body.len()), index });
                }
            }
            Self::Program(program) => {
                for (index, function) in program.functions.iter().enumerate() {
                    ranks.push(Rank { lacks_assembly: true, size: Reverse(function.inst_count()), index });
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
                function.clone_from(&program.functions[index]);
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

/// Scans LLVM text for the target that it names. If it is refused and no target serves it, the error lists those that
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
