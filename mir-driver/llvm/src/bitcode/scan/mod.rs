//! The serial part of reading bitcode: everything but the bodies of its functions.
//!
//! The names of globals follow the module, and its layout follows its types. So the [contents](Contents) are listed
//! first, then the tables are read, each after those that it names, and last the [globals] are described.

mod data;
mod globals;

use std::cell::RefCell;

use mir_core::{Module, SymbolKind};

use super::attributes::{AttributeReader, List};
use super::codes::{block, module};
use super::constants::{Constant, ConstantTable, Form};
use super::contents::Contents;
use super::metadata::MetadataTable;
use super::records::bytes_of;
use super::types::TypeList;
use super::{Global, Tables, damaged, leading_blocks};
use crate::layout::Layout;
use crate::names::{Span, as_lossy_text, as_text};
use crate::reader::{self, Outline};
use crate::top::TopLevel;
use crate::top::symbols::{OTHER_COMDAT_KIND, declare_symbol, unnamed};
use crate::types::{TypeTable, Types};
use crate::{Result, TargetFacts, refuse};

struct Scanner<'a> {
    bytes: &'a [u8],
    contents: &'a Contents,
    tables: &'a Tables,
    types: Types<'a>,
    top: TopLevel,
    sections: Vec<String>,
    /// The names of garbage collectors.
    strategies: Vec<Vec<u8>>,
    /// The number of constants around the one that is being read.
    depth: u32,
}

pub(crate) fn scan(bytes: &[u8], target_of: impl FnOnce(&str) -> Option<TargetFacts>) -> Result<Outline> {
    let mut contents = Contents::read(bytes)?;
    let mut top = TopLevel::new(describe_module(&contents)?, bytes.len());
    let target = target_of(&top.module.triple);
    let (stated, at) = string(&contents, module::LAYOUT).unwrap_or_default();
    let layout = Layout::of_module(as_text(&stated, at)?, at, &top.module.triple, target)?;

    // The scan's own table of types is the one that the bodies will share.
    let (none, own) = (TypeTable::default(), RefCell::new(TypeTable::default()));
    let types = Types { layout: &layout, shared: &none, own: &own };
    let tables = read_tables(bytes, &mut contents, types, &mut top)?;
    let strategies = contents.records_of(module::COLLECTOR).map(|fields| bytes_of(fields.rest())).collect();
    let mut scanner =
        Scanner { bytes, contents: &contents, tables: &tables, types, top, sections: Vec::new(), strategies, depth: 0 };
    scanner.run(target.unwrap_or(TargetFacts::new(layout.pointer_type)))?;
    let (top, form) = (scanner.top, reader::Form::Bitcode(Box::new(tables)));
    Ok(Outline { input_length: bytes.len(), form, types: own.into_inner(), layout, top })
}

/// The string in the record with that code, and its byte.
fn string(contents: &Contents, code: u32) -> Option<(Vec<u8>, usize)> {
    contents.records_of(code).last().map(|fields| (bytes_of(fields.rest()), fields.at))
}

fn describe_module(contents: &Contents) -> Result<Module> {
    let text =
        |code| string(contents, code).map_or(Ok(String::new()), |(bytes, at)| as_text(&bytes, at).map(String::from));
    let mut module = Module::new(text(module::TRIPLE)?);
    module.source_name =
        string(contents, module::SOURCE_NAME).map(|(name, _)| as_lossy_text(&name)).unwrap_or_default();
    module.assembly = text(module::ASSEMBLY)?;
    if !module.assembly.is_empty() && !module.assembly.ends_with('\n') {
        module.assembly.push('\n');
    }
    Ok(module)
}

fn read_tables(bytes: &[u8], contents: &mut Contents, types: Types, top: &mut TopLevel) -> Result<Tables> {
    let info = std::mem::take(&mut contents.info);
    let blocks = |kind| contents.blocks_of(kind).map(|extent| info.open(bytes, extent));
    let list = blocks(block::TYPES).next().map_or(Ok(TypeList::default()), |block| TypeList::read(block, types))?;

    let (mut attributes, mut attribute_lists) = (AttributeReader::default(), vec![List::default()]);
    blocks(block::ATTRIBUTE_GROUPS).try_for_each(|block| attributes.read_groups(block, &list))?;
    blocks(block::ATTRIBUTE_LISTS).try_for_each(|block| attributes.read_lists(block, &mut attribute_lists))?;
    let mut strings = attributes.text;
    top.groups = attributes.of_functions;

    let mut globals = declare_globals(bytes, contents, top, &mut strings)?;
    let mut constants = ConstantTable::default();
    constants.all.resize(globals.len(), Constant { ty: types.pointer(), form: Form::Undef });
    for (number, global) in globals.iter().enumerate() {
        constants.all[global.value as usize].form = Form::Global(number);
    }
    blocks(block::CONSTANTS).try_for_each(|block| constants.read(block, &list, &types))?;

    let mut metadata = MetadataTable::default();
    blocks(block::METADATA_KINDS).try_for_each(|block| metadata.read_kinds(block))?;
    metadata.add_shared(bytes, &info, contents.blocks_of(block::METADATA))?;
    for global in &mut globals {
        if let Some(body) = global.stated.body {
            global.scope = metadata.add_own(bytes, &info, &leading_blocks(info.open(bytes, body), block::METADATA)?)?;
        }
    }
    let triple = contents.records_of(module::TRIPLE).last().map(|fields| fields.at);
    Ok(Tables { info, types: list, attribute_lists, strings, constants, metadata, globals, triple })
}

/// Gives each global a symbol of the module, but for LLVM's own. The names of those are appended to `strings`.
fn declare_globals(
    bytes: &[u8],
    contents: &Contents,
    top: &mut TopLevel,
    strings: &mut Vec<u8>,
) -> Result<Vec<Global>> {
    let global = |(value, stated)| Global { stated, value, symbol: None, intrinsic: None, scope: Default::default() };
    let mut globals: Vec<Global> = (0..).zip(contents.globals()?).map(global).collect();
    // Text has the functions last.
    globals.sort_by_key(|global| global.stated.record.code == module::FUNCTION);
    let mut unnamed_count = 0;
    for global in &mut globals {
        let (name, at) = (global.stated.name.of(bytes), global.stated.record.at());
        // Names may overlap in their table.
        top.spend(name.len(), at)?;
        let kind = if global.stated.record.code == module::FUNCTION { SymbolKind::Function } else { SymbolKind::Data };
        if name.starts_with(b"llvm.") {
            global.intrinsic = Some(Span::new(strings.len(), strings.len() + name.len()));
            strings.extend_from_slice(name);
        } else if name.is_empty() {
            global.symbol = Some(declare_symbol(&mut top.module, &unnamed(unnamed_count), kind, at)?);
            unnamed_count += 1;
        } else {
            global.symbol = Some(declare_symbol(&mut top.module, as_text(name, at)?, kind, at)?);
        }
    }
    if strings.len() > u32::MAX as usize {
        return damaged(0, "its attributes are too long");
    }
    Ok(globals)
}

impl Scanner<'_> {
    fn run(&mut self, target: TargetFacts) -> Result {
        let (tables, metadata) = (self.tables, self.tables.metadata(self.bytes));
        for fields in self.contents.records_of(module::SECTION) {
            self.sections.push(as_text(&bytes_of(fields.rest()), fields.at)?.into());
        }
        self.comdats()?;
        self.top.headers.reserve(tables.globals.len());
        for global in &tables.globals {
            let header = self.global(global).map_err(|error| super::moved(&error, global.stated.record.at()))?;
            self.top.headers.push(header);
        }
        self.associate_functions()?;
        self.top.keep_used();
        self.top.check_sanitizers(&tables.strings).map_err(|error| super::moved(&error, 0))?;
        let symbols = tables.globals.iter().filter_map(|global| Some((global.symbol?, global.stated.record.at())));
        self.top.resolve_aliases(symbols)?;
        self.top.check_labels()?;
        if let Some(list) = tables.metadata.named("llvm.module.flags") {
            self.top.add_module_flags(list, metadata, target)?;
        }
        if let Some(list) = tables.metadata.named("llvm.dependent-libraries") {
            self.top.add_dependent_libraries(list, metadata)?;
        }
        self.top.add_debug_information(tables.metadata.named("llvm.dbg.cu"), metadata)
    }

    fn comdats(&mut self) -> Result {
        const ANY: u64 = 1;
        const NO_DEDUPLICATE: u64 = 4;
        for mut fields in self.contents.records_of(module::COMDAT) {
            let (name, at) = (self.contents.name(&mut fields)?.of(self.bytes), fields.at);
            let kind @ (ANY | NO_DEDUPLICATE) = fields.next()? else { return refuse(at, OTHER_COMDAT_KIND) };
            self.top.spend(name.len(), at)?;
            self.top.module.add_comdat(as_text(name, at)?, kind == ANY);
        }
        Ok(())
    }
}
