//! A module, turned into its saved model.

use super::{Hex, Word, debug, number, symbol_name};
use crate::{DebugUnit, Definition, Initialiser, Module, SymbolInfo, saved};

pub(crate) fn save_module(module: &Module) -> saved::Module {
    let initialiser = |initialiser: &Initialiser| saved::Initialiser {
        function: symbol_name(module, initialiser.function),
        priority: initialiser.priority,
        associated: initialiser.associated.map(|symbol| symbol_name(module, symbol)),
    };
    let files = module.files.values().iter().cloned();
    let comdats = module.comdats().values().iter().cloned();
    saved::Module {
        triple: module.triple.clone(),
        source_name: module.source_name.clone(),
        for_executable: module.is_for_executable,
        binds_library_eagerly: module.binds_library_eagerly,
        allows_interposition: module.allows_interposition,
        assembly: module.assembly.clone(),
        dependent_libraries: module.dependent_libraries.clone(),
        files: files.map(|file| saved::SourceFile { name: file.name, directory: file.directory }).collect(),
        debug_unit: module.debug_unit.clone().map(|unit| saved::DebugUnit {
            file: number(unit.file),
            producer: unit.producer,
            language: unit.language,
            version: Some(unit.version).filter(|&version| version != DebugUnit::DEFAULT_VERSION),
        }),
        debug_roots: module.debug.roots.iter().copied().map(number).collect(),
        debug_entries: debug::save_entries(module),
        comdats: comdats.map(|info| saved::Comdat { name: info.name, deduplicated: info.is_deduplicated }).collect(),
        symbols: module.symbols().values().iter().map(|info| save_symbol(module, info)).collect(),
        constructors: module.constructors.iter().map(initialiser).collect(),
        destructors: module.destructors.iter().map(initialiser).collect(),
    }
}

fn save_symbol(module: &Module, info: &SymbolInfo) -> saved::Symbol {
    saved::Symbol {
        name: info.name().into(),
        kind: Word(info.kind),
        align: info.align,
        definition: save_definition(module, &info.definition),
        linkage: Word(info.linkage),
        visibility: Word(info.visibility),
        dso_local: info.is_dso_local,
        mergeable: info.is_mergeable,
        retained: info.is_retained,
        odr: info.is_odr,
        discardable: info.is_discardable,
        bound_eagerly: info.is_bound_eagerly,
        tls_model: Word(info.tls_model),
        section: info.section.clone(),
        comdat: info.comdat.map(number),
        associated: info.associated.map(|symbol| symbol_name(module, symbol)),
        place: 0,
    }
}

fn save_definition(module: &Module, definition: &Definition) -> saved::Definition {
    let name = |symbol| symbol_name(module, symbol);
    match definition {
        Definition::External => saved::Definition::External,
        Definition::Code => saved::Definition::Code,
        Definition::Alias { target, offset } => saved::Definition::Alias(name(*target), *offset),
        Definition::Indirect { resolver } => saved::Definition::Indirect(name(*resolver)),
        Definition::Data(data) => {
            let relocations = data.relocations.iter().map(|relocation| saved::Relocation {
                offset: relocation.offset,
                size: relocation.size,
                symbol: name(relocation.symbol),
                addend: relocation.addend,
                minus: relocation.minus.map(name),
            });
            saved::Definition::Data(saved::Data {
                size: data.size,
                constant: data.is_constant,
                chunks: data.chunks.iter().map(|(offset, bytes)| (*offset, Hex(bytes.clone()))).collect(),
                relocations: relocations.collect(),
            })
        }
    }
}
