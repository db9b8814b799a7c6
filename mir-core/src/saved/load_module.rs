//! A program, built from its saved model. A symbol that is not declared is an external function.

use super::load_function::load_function;
use super::{debug, id};
use crate::text::Resolver;
use crate::{
    Data, DataRelocation, DebugUnit, Definition, Error, Initialiser, Module, Program, SourceFile, Symbol, SymbolKind,
    saved,
};

/// Numbers may have gaps, which cost memory though the file does not spell them. This many are allowed in any file.
const FREE_NUMBERS: usize = 1 << 22;

/// Loads `document`, which was read from `file_size` bytes.
pub(crate) fn load(document: saved::Document, file_size: usize, resolver: &Resolver<'_>) -> Result<Program, Error> {
    let declared = document.module.symbols.len();
    let mut numbers_left = FREE_NUMBERS + 4 * file_size;
    let mut module = load_module(document.module, numbers_left)?;
    let mut functions = Vec::with_capacity(document.functions.len());
    for function in &document.functions {
        let loaded = load_function(function, &mut module, resolver, &mut numbers_left);
        let loaded = loaded.map_err(|error| error.at_offset(function.place))?;
        // A function or a block's label that the file does not declare is defined by its body.
        if loaded.symbol.index() >= declared {
            module[loaded.symbol].definition = Definition::Code;
        }
        for symbol in loaded.layout().iter().filter_map(|&block| loaded.block(block).symbol) {
            if symbol.index() >= declared {
                module[symbol].definition = Definition::Code;
                module[symbol].kind = SymbolKind::Label;
            }
        }
        functions.push(loaded);
    }
    Ok(Program { module, functions })
}

pub(super) fn symbol(module: &mut Module, name: &str) -> Symbol {
    module.declare(name, SymbolKind::Function)
}

fn load_module(saved: saved::Module, max_number: usize) -> Result<Module, Error> {
    let mut module = Module::new(saved.triple);
    module.source_name = saved.source_name;
    module.is_for_executable = saved.for_executable;
    module.binds_library_eagerly = saved.binds_library_eagerly;
    module.allows_interposition = saved.allows_interposition;
    module.assembly = saved.assembly;
    module.dependent_libraries = saved.dependent_libraries;
    module.debug_unit = saved.debug_unit.map(|unit| DebugUnit {
        version: unit.version.unwrap_or(DebugUnit::DEFAULT_VERSION),
        ..DebugUnit::new(id(unit.file), unit.producer, unit.language)
    });
    for file in saved.files {
        module.files.push(SourceFile { directory: file.directory, name: file.name });
    }
    for comdat in saved.comdats {
        module.add_comdat(comdat.name, comdat.deduplicated);
    }

    // All symbols are declared before any is defined, as a definition may name a later one.
    for (index, symbol) in saved.symbols.iter().enumerate() {
        if module.declare(&symbol.name, symbol.kind.0).index() != index {
            return Err(Error::input(format!("the symbol `{}` is declared twice", symbol.name)).at_offset(symbol.place));
        }
    }
    let places: Vec<_> = saved.symbols.iter().map(|symbol| symbol.place).collect();
    for (index, saved) in saved.symbols.into_iter().enumerate() {
        load_symbol(&mut module, Symbol::new(index), saved);
    }
    for (index, place) in places.into_iter().enumerate() {
        module.verify_symbol(Symbol::new(index)).map_err(|fault| Error::input(fault).at_offset(place))?;
    }
    module.constructors = load_initialisers(&mut module, &saved.constructors);
    module.destructors = load_initialisers(&mut module, &saved.destructors);
    module.debug.roots = saved.debug_roots.into_iter().map(id).collect();
    debug::load_entries(&mut module, saved.debug_entries, max_number)?;
    Ok(module)
}

fn load_initialisers(module: &mut Module, list: &[saved::Initialiser]) -> Vec<Initialiser> {
    let load = |saved: &saved::Initialiser| Initialiser {
        function: symbol(module, &saved.function),
        priority: saved.priority,
        associated: saved.associated.as_ref().map(|name| symbol(module, name)),
    };
    list.iter().map(load).collect()
}

fn load_symbol(module: &mut Module, own: Symbol, saved: saved::Symbol) {
    let definition = load_definition(module, saved.definition);
    let associated = saved.associated.map(|name| symbol(module, &name));
    let info = &mut module[own];
    info.associated = associated;
    info.definition = definition;
    info.align = saved.align;
    info.linkage = saved.linkage.0;
    info.visibility = saved.visibility.0;
    info.is_dso_local = saved.dso_local;
    info.is_mergeable = saved.mergeable;
    info.is_retained = saved.retained;
    info.is_odr = saved.odr;
    info.is_discardable = saved.discardable;
    info.is_bound_eagerly = saved.bound_eagerly;
    info.tls_model = saved.tls_model.0;
    info.section = saved.section;
    info.comdat = saved.comdat.map(id);
}

fn load_definition(module: &mut Module, saved: saved::Definition) -> Definition {
    match saved {
        saved::Definition::External => Definition::External,
        saved::Definition::Code => Definition::Code,
        saved::Definition::Alias(target, offset) => Definition::Alias { target: symbol(module, &target), offset },
        saved::Definition::Indirect(resolver) => Definition::Indirect { resolver: symbol(module, &resolver) },
        saved::Definition::Data(data) => {
            let relocations = data.relocations.iter().map(|relocation| DataRelocation {
                offset: relocation.offset,
                size: relocation.size,
                symbol: symbol(module, &relocation.symbol),
                addend: relocation.addend,
                minus: relocation.minus.as_ref().map(|name| symbol(module, name)),
            });
            Definition::Data(Data {
                size: data.size,
                is_constant: data.constant,
                chunks: data.chunks.into_iter().map(|(offset, bytes)| (offset, bytes.0)).collect(),
                relocations: relocations.collect(),
            })
        }
    }
}
