//! The serial part of reading: everything in a file but the bodies of its functions.
//!
//! Anything at the top level may be named before it is defined, so the *scan* has two passes.
//!
//! 1. [`Index`] runs over the whole text, matching only brackets and quotes, and notes the byte at which each type,
//!    global, attribute group and metadata node starts.
//! 2. [`Scanner`] declares every symbol, then jumps from one noted byte to the next and parses what stands there. A
//!    name is now just a look-up in the index. Metadata is parsed only where something needs it.
//!
//! ```text
//! @p = global ptr @f             1: global 0 starts here      2: an address of symbol 1
//! define void @f() #0 { ... }    1: global 1, and its body    2: the header, with group 0
//! attributes #0 = { cold }       1: group 0 starts here       2: parsed before all globals
//! ```
//!
//! After that nothing changes, so any thread can read any body.

mod data;
mod headers;
pub(crate) mod index;
mod lists;
mod symbols;

use std::cell::RefCell;

use index::{GlobalKind, Index};
use mir_core::{CallFlags, Error, Module, Symbol, SymbolKind};

use crate::attributes::FunctionAttributes;
use crate::layout::Layout;
use crate::names::Name;
use crate::syntax::Parser;
use crate::syntax::cursor::Cursor;
use crate::top::TopLevel;
use crate::top::symbols::{declare_symbol, unnamed};
use crate::types::{TypeTable, Types};
use crate::{Result, TargetFacts};

/// A file's module, and where its function bodies stand. It borrows nothing, and threads can share it.
#[derive(Debug)]
pub struct Outline {
    pub(crate) text_length: usize,
    pub(crate) index: Index,
    pub(crate) layout: Layout,
    pub(crate) types: TypeTable,
    pub(crate) top: TopLevel,
}

/// The second pass of the scan.
struct Scanner<'a> {
    parser: Parser<'a>,
    top: TopLevel,
    target: TargetFacts,
}

impl Outline {
    /// Reads all of `text` but the bodies of its functions, knowing nothing of its target.
    ///
    /// Pointers are as wide as the data layout says, or 64 bits if there is none. Only the small code model is read.
    pub fn scan(text: &[u8]) -> std::result::Result<Self, Error> {
        Self::scan_for(text, |_| None)
    }

    /// As [`Self::scan`], for the target that `target_of` gives for the module's triple, which may be empty.
    ///
    /// A module without a data layout gets that target's pointers, and one whose layout has others is refused.
    pub fn scan_for(
        text: &[u8],
        target_of: impl FnOnce(&str) -> Option<TargetFacts>,
    ) -> std::result::Result<Self, Error> {
        let index = Index::new(text)?;
        let module = describe_module(text, &index)?;
        let target = target_of(&module.triple);
        Self::from_index(text, index, module, target)
    }

    fn from_index(text: &[u8], mut index: Index, mut module: Module, target: Option<TargetFacts>) -> Result<Self> {
        let stated = index.layout.map(|at| Cursor { text, at }.text_string()).transpose()?.unwrap_or_default();
        let layout = Layout::of_module(&stated, index.layout.unwrap_or(0), &module.triple, target)?;
        declare_symbols(text, &mut index, &mut module)?;

        // The scan's own table of types is the one that the bodies will share.
        let (none, types) = (TypeTable::default(), RefCell::new(TypeTable::default()));
        types.borrow_mut().named.resize(index.named_types.len(), None);
        let parser = Parser::new(Cursor { text, at: 0 }, &index, Types { layout: &layout, shared: &none, own: &types });
        let target = target.unwrap_or(TargetFacts::new(layout.pointer_type));
        let mut scanner = Scanner { parser, top: TopLevel::new(module, text.len()), target };
        scanner.run()?;
        let top = scanner.top;
        Ok(Self { text_length: text.len(), index, layout, types: types.into_inner(), top })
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

    /// Where in the text body `index` is.
    pub fn body_range(&self, index: usize) -> std::ops::Range<usize> {
        let body = self.index.globals[self.top.bodies[index]].body;
        body.start()..body.start() + body.len()
    }

    /// The symbol that body `index` defines.
    pub fn body_symbol(&self, index: usize) -> Symbol {
        self.index.globals[self.top.bodies[index]].symbol.expect("a function with a body has a symbol")
    }

    /// The byte of the text at which the target triple stands, for an error about it.
    pub fn triple_offset(&self) -> Option<usize> {
        self.index.triple
    }
}

fn describe_module(text: &[u8], index: &Index) -> Result<Module> {
    let string = |at| Cursor { text, at };
    let mut module = Module::new(index.triple.map(|at| string(at).text_string()).transpose()?.unwrap_or_default());
    module.source_name = index.source_name.map(|at| string(at).lossy_string()).transpose()?.unwrap_or_default();
    for &at in &index.assembly {
        module.assembly += &string(at).text_string()?;
        module.assembly.push('\n');
    }
    Ok(module)
}

/// Gives each global a symbol of the module, but for LLVM's own.
fn declare_symbols(text: &[u8], index: &mut Index, module: &mut Module) -> Result {
    for global in &mut index.globals {
        let name = match global.name {
            Name::Number(number) => unnamed(number).into(),
            Name::Text(span) if span.of(text).starts_with(b"llvm.") => continue,
            Name::Text(span) => Cursor { text, at: 0 }.decode(span)?,
        };
        let kind = if global.kind == GlobalKind::Assigned { SymbolKind::Data } else { SymbolKind::Function };
        global.symbol = Some(declare_symbol(module, &name, kind, global.start)?);
    }
    Ok(())
}

impl Scanner<'_> {
    /// Parses each kind of thing after the kinds that it may name.
    fn run(&mut self) -> Result {
        let index = self.parser.index;
        for number in 0..index.named_types.len() {
            self.parser.named_type(number)?;
        }
        for &at in &index.groups {
            let mut group = FunctionAttributes::default();
            self.parser.at = at;
            self.parser.expect(b'{')?;
            self.parser.function_attributes(&[], &mut group)?;
            if self.parser.peek() != b'}' {
                return self.parser.expected("an attribute that mirc knows");
            }
            self.top.groups.push(group);
        }
        self.comdats()?;
        self.top.headers.reserve(index.globals.len());
        for global in &index.globals {
            self.parser.at = global.start;
            let header = match global.kind {
                GlobalKind::Assigned => self.assigned_global(global).map(|()| None)?,
                _ => Some(Box::new(self.header(global)?)),
            };
            self.top.headers.push(header);
        }
        self.top.keep_used();
        self.top.check_sanitizers(self.parser.text)?;
        self.top.resolve_aliases(index.globals.iter().filter_map(|global| Some((global.symbol?, global.start))))?;
        self.top.check_labels()?;
        if let Some(list) = index.module_flags {
            self.top.add_module_flags(list, self.parser.metadata(), self.target)?;
        }
        if let Some(list) = index.dependent_libraries {
            self.top.add_dependent_libraries(list, self.parser.metadata())?;
        }
        if index.has_debug_nodes || index.compile_units.is_some() {
            self.top.add_debug_information(index.compile_units, self.parser.metadata())?;
        }
        Ok(())
    }
}
