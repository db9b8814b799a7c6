//! Reads LLVM's text IR into generic MIR.

use mir_core::{Error, Function, Module, Program, Symbol};

/// A file's module, and where its function bodies stand. It borrows nothing, and threads can share it.
#[derive(Debug)]
pub struct Outline {
    module: Module,
    bodies: Vec<(Symbol, usize)>,
}

impl Outline {
    /// Reads all of `text` but the bodies of its functions.
    pub fn scan(_text: &[u8]) -> Result<Self, Error> {
        Err(Error::input("LLVM IR cannot be read yet").at_offset(0))
    }

    /// The symbols and variables.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The module, to change its target or its options. Its symbols must stay.
    pub fn module_mut(&mut self) -> &mut Module {
        &mut self.module
    }

    /// The module alone.
    pub fn into_module(self) -> Module {
        self.module
    }

    /// The number of function bodies. They are numbered in the order of the file.
    pub fn body_count(&self) -> usize {
        self.bodies.len()
    }

    /// The bytes of text in body `index`: a measure of the work that it will be.
    pub fn body_size(&self, index: usize) -> usize {
        self.bodies[index].1
    }

    /// The symbol that body `index` defines.
    pub fn body_symbol(&self, index: usize) -> Symbol {
        self.bodies[index].0
    }
}

/// One thread's buffers for reading bodies, of any number of files.
#[derive(Default)]
#[non_exhaustive]
pub struct BodyReader {}

impl BodyReader {
    /// Makes `function` body `index` of `text`, which `outline` was scanned from.
    pub fn read(&mut self, _: &Outline, _text: &[u8], _index: usize, _: &mut Function) -> Result<(), Error> {
        Err(Error::input("LLVM IR cannot be read yet").at_offset(0))
    }
}

/// Reads a whole file on this thread.
pub fn read(text: &[u8]) -> Result<Program, Error> {
    Outline::scan(text).map(|outline| Program { module: outline.into_module(), functions: Vec::new() })
}
