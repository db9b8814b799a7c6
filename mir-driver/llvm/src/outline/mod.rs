//! The serial part of reading text: everything in a file but the bodies of its functions.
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
use mir_core::{Module, SymbolKind};

use crate::attributes::FunctionAttributes;
use crate::layout::Layout;
use crate::names::Name;
use crate::reader::{Form, Outline};
use crate::syntax::Parser;
use crate::syntax::cursor::Cursor;
use crate::top::TopLevel;
use crate::top::symbols::{declare_symbol, unnamed};
use crate::types::{TypeTable, Types};
use crate::{Result, TargetFacts};

/// The second pass of the scan.
struct Scanner<'a> {
    parser: Parser<'a>,
    top: TopLevel,
    target: TargetFacts,
}

pub(crate) fn scan(text: &[u8], target_of: impl FnOnce(&str) -> Option<TargetFacts>) -> Result<Outline> {
    let mut index = Index::new(text)?;
    let mut module = describe_module(text, &index)?;
    let target = target_of(&module.triple);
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
    Ok(Outline { input_length: text.len(), form: Form::Text(Box::new(index)), layout, types: types.into_inner(), top })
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
