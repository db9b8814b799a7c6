//! The two steps of reading a file, whichever form it has: one scan, and then each body on any thread.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use mir_core::{CallFlags, Error, Function, Module, Symbol};

use crate::layout::Layout;
use crate::top::TopLevel;
use crate::types::{TypeTable, Types};
use crate::{TargetFacts, bitcode, body, lower, outline};

/// A file's module, and where its function bodies stand. It borrows nothing, and threads can share it.
#[derive(Debug)]
pub struct Outline {
    pub(crate) input_length: usize,
    pub(crate) form: Form,
    pub(crate) layout: Layout,
    pub(crate) types: TypeTable,
    pub(crate) top: TopLevel,
}

/// How the bodies of a file find what they name.
#[derive(Debug)]
pub(crate) enum Form {
    Text(Box<outline::index::Index>),
    Bitcode(Box<bitcode::Tables>),
}

impl Outline {
    /// Reads all of `input`, which is text or bitcode, but the bodies of its functions, knowing nothing of its target.
    ///
    /// Pointers are as wide as the data layout says, or 64 bits if there is none. Only the small code model is read.
    pub fn scan(input: &[u8]) -> std::result::Result<Self, Error> {
        Self::scan_for(input, |_| None)
    }

    /// As [`Self::scan`], for the target that `target_of` gives for the module's triple, which may be empty.
    ///
    /// A module without a data layout gets that target's pointers, and one whose layout has others is refused.
    pub fn scan_for(
        input: &[u8],
        target_of: impl FnOnce(&str) -> Option<TargetFacts>,
    ) -> std::result::Result<Self, Error> {
        if bitcode::is_bitcode(input) { bitcode::scan::scan(input, target_of) } else { outline::scan(input, target_of) }
    }

    /// Prepares for inlining and the optimiser. Bodies then keep the facts about calls and pointers, and the intrinsics
    /// that wait for inlining. The `available_externally` ones are added after the others, and must not be emitted.
    pub fn keep_facts(&mut self) {
        self.top.keeps_facts = true;
        self.top.bodies.append(&mut self.top.copies);
    }

    /// Whether a function or a call may be marked `alwaysinline`.
    pub fn asks_for_inlining(&self) -> bool {
        let of_headers = self.top.headers.iter().flatten().map(|header| &header.attributes);
        let mut all = self.top.groups.iter().chain(of_headers);
        all.any(|attributes| attributes.call.flags.contains(CallFlags::ALWAYS_INLINE))
    }

    /// The symbols and variables.
    pub fn module(&self) -> &Module {
        &self.top.module
    }

    /// The module, to change its target or its options. Its symbols must stay.
    pub fn module_mut(&mut self) -> &mut Module {
        &mut self.top.module
    }

    /// The warnings about what stands outside the bodies.
    pub fn warnings(&self) -> &[Error] {
        &self.top.warnings
    }

    /// The module alone.
    pub fn into_module(self) -> Module {
        self.top.module
    }

    /// The number of function bodies. They are numbered in the order of the file.
    pub fn body_count(&self) -> usize {
        self.top.bodies.len()
    }

    /// Where in the input body `index` is.
    pub fn body_range(&self, index: usize) -> Range<usize> {
        let global = self.top.bodies[index];
        match &self.form {
            Form::Text(index) => index.globals[global].body.range(),
            Form::Bitcode(tables) => tables.body_range(global),
        }
    }

    /// Whether body `index` of `input` seems to have inline assembly. This is a quick guess, and may err either way.
    pub fn seems_to_have_assembly(&self, input: &[u8], index: usize) -> bool {
        static KEYWORD: LazyLock<Finder> = LazyLock::new(|| Finder::new(" asm "));
        match &self.form {
            Form::Text(_) => {
                // Assembly is quoted, and a quotation mark is much quicker to search for.
                let body = &input[self.body_range(index)];
                memchr::memchr(b'"', body).is_some() && KEYWORD.find(body).is_some()
            }
            Form::Bitcode(tables) => tables.has_assembly(input, self.top.bodies[index]).unwrap_or(false),
        }
    }

    /// The symbol that body `index` defines.
    pub fn body_symbol(&self, index: usize) -> Symbol {
        let global = self.top.bodies[index];
        let symbol = match &self.form {
            Form::Text(index) => index.globals[global].symbol,
            Form::Bitcode(tables) => tables.symbol(global),
        };
        symbol.expect("a function with a body has a symbol")
    }

    /// The byte of the input at which the target triple stands, for an error about it.
    pub fn triple_offset(&self) -> Option<usize> {
        match &self.form {
            Form::Text(index) => index.triple,
            Form::Bitcode(tables) => tables.triple,
        }
    }
}

/// One thread's buffers for reading bodies, of any number of files.
#[derive(Default)]
pub struct BodyReader {
    types: RefCell<TypeTable>,
    text: body::Buffers,
    bitcode: bitcode::body::Reader,
    lowering: lower::Buffers,
}

impl std::fmt::Debug for BodyReader {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("BodyReader").finish_non_exhaustive()
    }
}

/// One body to read.
pub(crate) struct Request<'a> {
    pub(crate) top: &'a TopLevel,
    pub(crate) types: Types<'a>,
    pub(crate) input: &'a [u8],
    /// The function's number among the globals.
    pub(crate) global: usize,
    pub(crate) symbol: Symbol,
    pub(crate) function: &'a mut Function,
    pub(crate) lowering: &'a mut lower::Buffers,
}

impl BodyReader {
    /// Makes `function` body `index` of `input`. After an error it holds nothing of use.
    ///
    /// # Panics
    ///
    /// If `outline` was scanned from another input, or has no such body.
    pub fn read(
        &mut self,
        outline: &Outline,
        input: &[u8],
        index: usize,
        function: &mut Function,
    ) -> Result<(), Error> {
        assert_eq!(input.len(), outline.input_length, "the outline is of another input");
        self.types.get_mut().clear();
        self.lowering.warnings.clear();
        let request = Request {
            top: &outline.top,
            types: Types { layout: &outline.layout, shared: &outline.types, own: &self.types },
            input,
            global: outline.top.bodies[index],
            symbol: outline.body_symbol(index),
            function,
            lowering: &mut self.lowering,
        };
        match &outline.form {
            Form::Text(index) => self.text.read(index, request),
            Form::Bitcode(tables) => self.bitcode.read(tables, request),
        }
    }

    /// Removes and returns the warnings about the body that was read last.
    pub fn take_warnings(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.lowering.warnings)
    }
}
