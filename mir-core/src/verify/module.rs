//! The rules for symbols, variables and the functions of a program as a whole.

use fixedbitset::FixedBitSet;

use super::{Verdict, ensure};
use crate::{Data, Definition, Linkage, Module, Program, Symbol, SymbolKind};

const MAX_ALIGN: u64 = 1 << 32;

impl Module {
    pub(super) fn check_symbol_exists(&self, symbol: Symbol) -> Verdict {
        ensure!(self.symbols().get(symbol).is_some(), "the module has no {symbol}");
        Ok(())
    }

    /// The rules for one symbol that do not depend on functions.
    pub(crate) fn verify_symbol(&self, symbol: Symbol) -> Verdict {
        self.check_symbol(symbol).map_err(|fault| format!("symbol `{}`: {fault}", self[symbol].name().escape_debug()))
    }

    fn check_symbol(&self, symbol: Symbol) -> Verdict {
        let info = &self[symbol];
        ensure!(!info.name().is_empty() && !info.name().contains('\0'), "a name is not empty and has no null byte");
        ensure!(info.section.as_ref().is_none_or(|name| !name.contains('\0')), "its section's name has a null byte");
        ensure!(info.align.is_power_of_two() && info.align <= MAX_ALIGN, "its alignment is no power of two up to 2^32");
        ensure!(info.comdat.is_none_or(|comdat| self.comdats().get(comdat).is_some()), "its comdat does not exist");
        info.associated.into_iter().try_for_each(|associated| self.check_symbol_exists(associated))?;
        let is_code = matches!(info.kind, SymbolKind::Function | SymbolKind::Label);
        match &info.definition {
            Definition::External => ensure!(!info.is_local(), "it is local, and is not defined"),
            Definition::Code => ensure!(is_code, "a variable is defined as code"),
            Definition::Data(data) => {
                ensure!(!is_code, "a function or label is defined as data");
                self.check_data(data)?;
            }
            Definition::Alias { target, .. } => self.check_symbol_exists(*target)?,
            Definition::Indirect { resolver } => self.check_symbol_exists(*resolver)?,
        }
        let is_zeroed = |data: &Data| data.chunks.is_empty() && data.relocations.is_empty();
        let may_be_common = matches!(&info.definition, Definition::Data(data) if is_zeroed(data));
        ensure!(info.linkage != Linkage::Common || may_be_common, "only a variable of zeros can be common");
        Ok(())
    }

    fn check_data(&self, data: &Data) -> Verdict {
        ensure!(data.size <= Data::MAX_BYTES, "it has more than {} bytes", Data::MAX_BYTES);
        let are_in_order = |runs: &mut dyn Iterator<Item = (u64, u64)>| {
            let mut previous_end = 0;
            for (start, size) in runs {
                match start.checked_add(size) {
                    Some(end) if previous_end <= start => previous_end = end,
                    _ => return false,
                }
            }
            previous_end <= data.size
        };
        let mut chunks = data.chunks.iter().map(|(start, bytes)| (*start, bytes.len() as u64));
        ensure!(are_in_order(&mut chunks), "its bytes overlap, are out of order or lie past its end");
        let mut addresses = data.relocations.iter().map(|relocation| (relocation.offset, relocation.size.into()));
        ensure!(are_in_order(&mut addresses), "its addresses overlap, are out of order or lie past its end");
        for relocation in &data.relocations {
            ensure!(matches!(relocation.size, 1 | 2 | 4 | 8), "an address has {} bytes", relocation.size);
            relocation.minus.into_iter().chain([relocation.symbol]).try_for_each(|s| self.check_symbol_exists(s))?;
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Verdict {
        self.symbols().keys().try_for_each(|symbol| self.verify_symbol(symbol))?;
        self.check_aliases()?;
        for initialiser in self.constructors.iter().chain(&self.destructors) {
            let mut named = initialiser.associated.into_iter().chain([initialiser.function]);
            named.try_for_each(|symbol| self.check_symbol_exists(symbol))?;
        }
        let has_unit_file = self.debug_unit.as_ref().is_none_or(|unit| self.files.get(unit.file).is_some());
        ensure!(has_unit_file, "the debug unit's file does not exist");
        let has_known_version = self.debug_unit.as_ref().is_none_or(|unit| matches!(unit.version, 4 | 5));
        ensure!(has_known_version, "the debug unit's version of DWARF is neither 4 nor 5");
        self.check_debug_entries()?;
        let files = self.files.values().iter().flat_map(|file| [&file.name, &file.directory]);
        let mut names = files.chain(self.comdats().values().iter().map(|comdat| &comdat.name));
        let has_null = names.any(|name| name.contains('\0')) || self.source_name.contains('\0');
        ensure!(!has_null, "the name of a file or comdat has a null byte");
        ensure!(!self.dependent_libraries.iter().any(|name| name.contains('\0')), "a library's name has a null byte");
        Ok(())
    }

    /// Every chain of aliases ends at a definition.
    ///
    /// A walk marks the symbols that it passes. Meeting its own mark is a cycle, and meeting an earlier walk's means
    /// that the rest is checked, so all walks together take linear time.
    fn check_aliases(&self) -> Verdict {
        let mut first_walk_for_symbol = vec![None; self.symbols().len()];
        for start in self.symbols().keys() {
            let mut symbol = start;
            while let Definition::Alias { target, .. } | Definition::Indirect { resolver: target } =
                self[symbol].definition
            {
                let name = self[symbol].name().escape_debug();
                if let Some(walk) = first_walk_for_symbol[symbol.index()] {
                    ensure!(walk != start, "symbol `{name}` is defined by itself");
                    break;
                }
                ensure!(self[target].is_defined(), "symbol `{name}` stands for one that is not defined");
                first_walk_for_symbol[symbol.index()] = Some(start);
                symbol = target;
            }
        }
        Ok(())
    }
}

impl Program {
    /// Each symbol that is code has exactly one function or block.
    pub(super) fn check_bodies(&self) -> Verdict {
        let mut has_body = FixedBitSet::with_capacity(self.module.symbols().len());
        for function in &self.functions {
            let labels = function.layout().iter().filter_map(|&block| function.block(block).symbol);
            let labels = labels.map(|symbol| (symbol, SymbolKind::Label));
            for (symbol, kind) in labels.chain([(function.symbol, SymbolKind::Function)]) {
                self.module.check_symbol_exists(symbol)?;
                let info = &self.module[symbol];
                let name = info.name().escape_debug();
                let is_copy = kind == SymbolKind::Function && !info.is_defined() && info.is_odr;
                let is_declared = (info.definition == Definition::Code || is_copy) && info.kind == kind;
                ensure!(is_declared, "symbol `{name}` has a body, but is not declared as `{}, code`", kind.name());
                ensure!(!has_body.put(symbol.index()), "symbol `{name}` has two bodies");
            }
        }
        for (symbol, info) in self.module.symbols().iter() {
            let is_missing = info.definition == Definition::Code && !has_body[symbol.index()];
            ensure!(!is_missing, "symbol `{}` is declared as code, but has no body", info.name().escape_debug());
        }
        Ok(())
    }
}
