//! The text of a module.

use super::debug;
use super::writer::{List, entry, given, named, offset, put, quoted};
use crate::saved::{self, Definition};

pub(super) fn print(module: &saved::Module) -> String {
    let mut text = format!("mir {}\n", saved::VERSION);
    let out = &mut text;
    entry(out, "triple", given(&module.triple).map(quoted));
    entry(out, "source-name", given(&module.source_name).map(quoted));
    let mut flags = List::default();
    flags.when(module.for_executable, "for-executable").when(module.binds_library_eagerly, "binds-library-eagerly");
    flags.when(module.allows_interposition, "allows-interposition");
    entry(out, "flags", given(&flags.text));
    entry(out, "assembly", given(&module.assembly).map(quoted));
    for library in &module.dependent_libraries {
        entry(out, "dependent-library", Some(quoted(library)));
    }
    for (index, file) in module.files.iter().enumerate() {
        let mut list = List::default();
        list.item(quoted(&file.name)).keyed("directory", given(&file.directory).map(quoted));
        put!(out, "file {index}: {}\n", list.text);
    }
    if let Some(unit) = &module.debug_unit {
        let mut list = List::default();
        list.keyed("file", Some(unit.file)).keyed("producer", Some(quoted(&unit.producer)));
        list.keyed("language", Some(unit.language)).keyed("version", unit.version);
        entry(out, "debug-unit", Some(list.text));
    }
    for (index, comdat) in module.comdats.iter().enumerate() {
        let mut list = List::default();
        put!(
            out,
            "comdat {index}: {}\n",
            list.item(quoted(&comdat.name)).when(comdat.deduplicated, "deduplicated").text
        );
    }
    module.symbols.iter().for_each(|symbol| print_symbol(out, symbol));
    for (key, initialisers) in [("constructor", &module.constructors), ("destructor", &module.destructors)] {
        for initialiser in initialisers {
            let mut list = List::default();
            list.item(named('@', &initialiser.function))
                .keyed("priority", Some(initialiser.priority).filter(|&priority| priority != u16::MAX))
                .keyed("associated", initialiser.associated.as_ref().map(|name| named('@', name)));
            entry(out, key, Some(list.text));
        }
    }
    entry(out, "debug-roots", given(&debug::references(&module.debug_roots)));
    module.debug_entries.iter().for_each(|entry| debug::print_entry(out, entry));
    text
}

fn print_symbol(out: &mut String, symbol: &saved::Symbol) {
    let mut list = List::default();
    list.item(symbol.kind);
    match &symbol.definition {
        Definition::External => &mut list,
        Definition::Code => list.item("code"),
        Definition::Data(data) => list.keyed("size", Some(data.size)).when(data.constant, "constant"),
        Definition::Alias(target, bytes) => list.item(format_args!("alias {}{}", named('@', target), offset(*bytes))),
        Definition::Indirect(resolver) => list.keyed("resolver", Some(named('@', resolver))),
    };
    list.unless_default(symbol.linkage)
        .unless_default(symbol.visibility)
        .when(symbol.dso_local, "dso-local")
        .when(symbol.mergeable, "mergeable")
        .when(symbol.retained, "retained")
        .when(symbol.odr, "odr")
        .when(symbol.discardable, "discardable")
        .when(symbol.bound_eagerly, "bound-eagerly")
        .unless_default(symbol.tls_model)
        .keyed("align", Some(symbol.align).filter(|&align| align != 1))
        .keyed("section", symbol.section.as_ref().map(quoted))
        .keyed("comdat", symbol.comdat)
        .keyed("associated", symbol.associated.as_ref().map(|name| named('@', name)));
    entry(out, named('@', &symbol.name), Some(list.text));
    let Definition::Data(data) = &symbol.definition else { return };
    for (start, bytes) in &data.chunks {
        put!(out, "  bytes {start}: {}\n", quoted(&bytes.0));
    }
    for relocation in &data.relocations {
        let mut list = List::default();
        list.item(format_args!("{}{}", named('@', &relocation.symbol), offset(relocation.addend)))
            .keyed("minus", relocation.minus.as_ref().map(|name| named('@', name)))
            .keyed("size", Some(relocation.size));
        put!(out, "  address {}: {}\n", relocation.offset, list.text);
    }
}
