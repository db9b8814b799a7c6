//! The input of one compilation: text in any of three languages, or a program in memory.

use std::cmp::Reverse;
use std::path::Path;

use mir_core::{
    Attributes, Error, ErrorKind, Function, Isa, Module, Operand, Pass, Program, Properties, Session, json, text,
};
use mir_llvm::{BodyReader, Outline};
use mir_target::legalise::Legalise;

use crate::Compiler;

/// What a text is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// LLVM's text IR.
    Llvm,
    /// This compiler's IR as text.
    Mir,
    /// This compiler's IR as JSON.
    Json,
}

impl Language {
    /// The language of the file `name`, by how `text` starts and otherwise by the name's extension.
    pub fn detect(name: &Path, text: &[u8]) -> Self {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with(b";")).unwrap_or_default();
        match (first, name.extension().and_then(|extension| extension.to_str())) {
            ([b'm', b'i', b'r', b' ' | b'\t', ..], _) => Self::Mir,
            // LLVM's own `.mir` is YAML, and its reader says so.
            ([b'-', b'-', b'-', ..] | [b'#', ..], _) | (_, Some("ll")) => Self::Llvm,
            ([b'{', ..], _) | (_, Some("json")) => Self::Json,
            (_, Some("mir")) => Self::Mir,
            _ => Self::Llvm,
        }
    }
}

/// One thing to compile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input {
    /// The bytes of a file.
    Text(Language, Vec<u8>),
    /// A program that a front end built.
    Program(Box<Program>),
}

impl From<Program> for Input {
    fn from(program: Program) -> Self {
        Self::Program(Box::new(program))
    }
}

/// Legalises the functions that claim to be legal, which changes none that is. The selector trusts the claim, and the
/// verifier cannot test it without a target.
fn keep_legal(compiler: &Compiler, Program { module, functions }: &mut Program) -> Result<(), Error> {
    let mut session = Session::default();
    for function in functions {
        if function.properties & (Properties::LEGAL | Properties::SELECTED) == Properties::LEGAL {
            let location = function.location;
            compiler.override_processor(&mut function.attributes);
            let Attributes { cpu, features, .. } = &function.attributes;
            let target =
                compiler.targets.configure(&module.triple, cpu, features).map_err(|error| error.at(location))?;
            let outcome = Legalise::new(target.legality).run(function, &mut session.context(module));
            outcome.map_err(|error| error.at(location))?;
        }
    }
    Ok(())
}

/// A module and the way to its functions.
pub(crate) enum Source {
    /// Each body is still text, for the worker that compiles it to read.
    Outline(Box<Outline>),
    Program(Box<Program>),
}

impl Source {
    /// Reads what must be read before any function can be compiled. The text is kept for errors and for the bodies.
    pub(crate) fn open(compiler: &Compiler, input: Input, kept_text: &mut Vec<u8>) -> Result<Self, Error> {
        let mut source = match input {
            Input::Program(program) => Self::Program(program),
            Input::Text(language, text) => {
                *kept_text = text;
                Self::read(compiler, language, kept_text)?
            }
        };
        let (triple_offset, module) = match &mut source {
            Self::Outline(outline) => (outline.triple_offset(), outline.module_mut()),
            Self::Program(program) => (None, &mut program.module),
        };
        module.triple = compiler.triple_of(module).into();
        compiler.targets.architecture(&module.triple).map_err(|error| error.at_offset(triple_offset.unwrap_or(0)))?;
        compiler.targets.check_names(&module.triple, &compiler.options)?;
        module.is_for_executable |= compiler.options.is_for_executable;
        if let Self::Program(program) = &mut source {
            let target = compiler.target_of(&program.module)?;
            program
                .verify_with_address_type(target.legality.word())
                .map_err(|error| error.with_kind(ErrorKind::Input))?;
            keep_legal(compiler, program)?;
        }
        Ok(source)
    }

    fn read(compiler: &Compiler, language: Language, bytes: &[u8]) -> Result<Self, Error> {
        let parse = match language {
            Language::Llvm => return Ok(Self::Outline(Box::new(Outline::scan(bytes)?))),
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
            compiler.override_processor(&mut attributes);
            let triple = compiler.triple_of(module);
            let isa = compiler.targets.configure(triple, &attributes.cpu, &attributes.features)?.isa;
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

    /// The functions, largest first. Those that seem to have inline assembly come before all others, as one of them
    /// may make the whole module start again as text for the assembler.
    pub(crate) fn order(&self, text: &[u8]) -> Vec<usize> {
        let mut keys: Vec<(bool, Reverse<usize>, usize)> = match self {
            Self::Outline(outline) => {
                let assembly = memchr::memmem::Finder::new(" asm ");
                let bodies = (0..outline.body_count()).map(|index| (&text[outline.body_range(index)], index));
                bodies.map(|(body, index)| (assembly.find(body).is_none(), Reverse(body.len()), index)).collect()
            }
            Self::Program(program) => program
                .functions
                .iter()
                .zip(0..)
                .map(|(code, index)| (true, Reverse(code.inst_count()), index))
                .collect(),
        };
        keys.sort_unstable();
        keys.into_iter().map(|key| key.2).collect()
    }

    /// Whether the function at `index` was given with a target's own instructions, registers or classes.
    pub(crate) fn has_target_code(&self, index: usize) -> bool {
        let Self::Program(program) = self else { return false };
        let function = &program.functions[index];
        let names_register = |operand: &Operand| {
            operand.preg().is_some() || operand.vreg().is_some_and(|vreg| function.try_class(vreg).is_some())
        };
        let is_of_target =
            |inst| function.opcode(inst).target_row().is_some() || function.operands(inst).iter().any(names_register);
        function.properties.contains(Properties::SELECTED) || function.all_insts().any(is_of_target)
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
