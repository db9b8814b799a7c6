//! LLVM's special lists: of constructors, of destructors, of symbols to keep and of libraries to link.

use mir_core::{Initialiser, Symbol};

use super::TopLevel;
use crate::metadata::{Metadata, Node};
use crate::names::{as_text, excerpt};
use crate::{Result, refuse};

/// A variable of LLVM's own that holds a list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum List {
    Constructors,
    Destructors,
    /// The symbols that neither the compiler nor the linker may drop.
    Used,
    /// Those that only the linker may drop.
    UsedByCompiler,
}

impl List {
    /// The list in the variable at byte `at`, whose `name` starts with `llvm.`. None if it asks nothing of a back end.
    pub(crate) fn named(name: &[u8], at: usize) -> Result<Option<Self>> {
        Ok(Some(match name {
            b"llvm.global_ctors" => Self::Constructors,
            b"llvm.global_dtors" => Self::Destructors,
            b"llvm.used" => Self::Used,
            b"llvm.compiler.used" => Self::UsedByCompiler,
            b"llvm.global.annotations" => return Ok(None),
            _ => return refuse(at, format_args!("the variable `@{}` is not supported", excerpt(name))),
        }))
    }

    /// Whether its items are `{ i32 priority, ptr function, ptr associated }`, and not just pointers.
    pub(crate) fn has_initialisers(self) -> bool {
        matches!(self, Self::Constructors | Self::Destructors)
    }
}

impl TopLevel {
    pub(crate) fn add_used(&mut self, list: List, symbol: Option<Symbol>) {
        if let Some(symbol) = symbol {
            self.module[symbol].is_retained |= list == List::Used;
            self.used.push(symbol);
        }
    }

    /// Comes after all symbols are described.
    pub(crate) fn keep_used(&mut self) {
        for &symbol in &self.used {
            self.module[symbol].is_discardable = false;
        }
    }

    pub(crate) fn add_initialiser(&mut self, list: List, priority: u64, [function, associated]: [Option<Symbol>; 2]) {
        let Some(function) = function else { return };
        let mut initialiser = Initialiser::new(function);
        (initialiser.priority, initialiser.associated) = (priority.min(u16::MAX.into()) as u16, associated);
        match list {
            List::Constructors => self.module.constructors.push(initialiser),
            _ => self.module.destructors.push(initialiser),
        }
    }

    /// Takes the `list` of `!llvm.dependent-libraries`.
    pub(crate) fn add_dependent_libraries(&mut self, list: Node, metadata: Metadata) -> Result {
        let mut libraries = metadata.items(list)?;
        loop {
            let at = libraries.offset();
            let Some(library) = libraries.next()? else { return Ok(()) };
            let name = library.node().map(|node| metadata.items(node)?.next_or_null()).transpose()?;
            let Some(name) = name.as_ref().and_then(|name| name.string()) else {
                return refuse(at, "a dependent library needs a name");
            };
            self.spend(name.len(), at)?;
            self.module.dependent_libraries.push(as_text(name, at)?.into());
        }
    }
}
