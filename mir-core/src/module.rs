//! What the functions of one translation unit share. It is read-only while they are compiled.

use std::ops::{Index, IndexMut};
use std::panic::Location as Maker;

use rustc_hash::FxHashMap;

use crate::builder::Callees;
use crate::{
    Comdat, Data, DebugInfo, Definition, Error, File, Function, IdMap, Linkage, Signature, Symbol, SymbolInfo,
    SymbolKind,
};

/// A group of symbols that the linker keeps or drops together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComdatInfo {
    /// The name by which the linker matches groups.
    pub name: String,
    /// Whether the linker keeps only one group of this name.
    pub is_deduplicated: bool,
}

/// A function that runs before or after `main`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Initialiser {
    /// The function.
    pub function: Symbol,
    /// Lower numbers are constructed first; 65535 is the default.
    pub priority: u16,
    /// A symbol without which it is dropped.
    pub associated: Option<Symbol>,
}

impl Initialiser {
    /// `function`, at the default priority.
    pub fn new(function: Symbol) -> Self {
        Self { function, priority: u16::MAX, associated: None }
    }
}

/// A file of the source program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SourceFile {
    /// The folder that a relative name starts from.
    pub directory: String,
    /// Its name.
    pub name: String,
}

impl SourceFile {
    /// The file `name`, which starts from `directory` if it is relative.
    pub fn new(directory: impl Into<String>, name: impl Into<String>) -> Self {
        Self { directory: directory.into(), name: name.into() }
    }
}

/// What debug information says of a whole module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugUnit {
    /// The main source file.
    pub file: File,
    /// The front end's name.
    pub producer: String,
    /// The language's DWARF number.
    pub language: u16,
    /// The version of DWARF for the whole module: 4, unless it is set to 5.
    pub version: u16,
}

impl DebugUnit {
    /// The number of C99. A debugger then takes C's expressions, which serves a language that it does not know.
    pub const C: u16 = 0x0c;
    pub(crate) const DEFAULT_VERSION: u16 = 4;

    /// The unit of `file`, in the language of that DWARF number.
    pub fn new(file: File, producer: impl Into<String>, language: u16) -> Self {
        Self { file, producer: producer.into(), language, version: Self::DEFAULT_VERSION }
    }
}

/// Symbols, variables and source files. `module[symbol]` is a symbol's information.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Module {
    /// The target triple; empty if the module names none.
    pub triple: String,
    /// The name of the source file, for the object's symbol table.
    pub source_name: String,
    /// Whether the code will be part of an executable, not of a shared library.
    pub is_for_executable: bool,
    /// Whether run-time library functions are called through the global offset table, without lazy stubs.
    pub binds_library_eagerly: bool,
    /// Whether another shared object may replace an exported symbol by one that behaves differently.
    pub allows_interposition: bool,
    /// Assembly text that stands outside any function.
    pub assembly: String,
    /// The libraries that the linker is asked to add, as `#pragma comment(lib, ...)` names them.
    pub dependent_libraries: Vec<String>,
    /// The functions that run before `main`.
    pub constructors: Vec<Initialiser>,
    /// The functions that run after it.
    pub destructors: Vec<Initialiser>,
    /// The files that source positions name.
    pub files: IdMap<File, SourceFile>,
    /// Present if debug information is to be written. It is the unit of all that names no other.
    pub debug_unit: Option<DebugUnit>,
    /// The types, scopes and variables of the source program.
    pub debug: DebugInfo,
    symbols: IdMap<Symbol, SymbolInfo>,
    comdats: IdMap<Comdat, ComdatInfo>,
    symbol_for_name: FxHashMap<String, Symbol>,
    pub(crate) callees: Callees,
    /// The first mistake in defining symbols. It is kept so that no such method has to return a `Result`.
    pub(crate) mistake: Option<Error>,
}

impl Module {
    /// An empty module for that target.
    pub fn new(triple: impl Into<String>) -> Self {
        Self { triple: triple.into(), ..Self::default() }
    }

    /// The symbol of that name. If there is none yet, it is added as an external one of `kind`.
    pub fn declare(&mut self, name: &str, kind: SymbolKind) -> Symbol {
        if let Some(symbol) = self.symbol_named(name) {
            return symbol;
        }
        let symbol = self.symbols.push(SymbolInfo::external(name, kind));
        self.symbol_for_name.insert(name.into(), symbol);
        symbol
    }

    /// The function of that name, with the signature that [builders](crate::Builder) check its calls and its definition
    /// against. Only a function of another module needs this, as a builder gives the signature of one of this module.
    #[track_caller]
    pub fn declare_function(&mut self, name: &str, signature: &Signature) -> Symbol {
        let symbol = self.declare(name, SymbolKind::Function);
        if self[symbol].kind != SymbolKind::Function {
            self.note_mistake(Error::input(format!("`{name}` is a variable, but it is declared as a function")));
        } else if let Err(mistake) = self.note_signature(symbol, signature, true) {
            self.note_mistake(mistake);
        }
        symbol
    }

    #[track_caller]
    fn note_mistake(&mut self, mistake: Error) {
        self.mistake.get_or_insert(mistake.made_by(Maker::caller()));
    }

    /// The symbol of that name, made a function that this module defines. The program needs a [`Function`] for it.
    #[track_caller]
    pub fn define_function(&mut self, name: &str) -> Symbol {
        let symbol = self.declare(name, SymbolKind::Function);
        if matches!(self[symbol].kind, SymbolKind::Data | SymbolKind::ThreadLocal) {
            self.note_mistake(Error::input(format!("`{name}` is a variable, but it is defined as a function")));
        }
        self[symbol].definition = Definition::Code;
        symbol
    }

    /// The symbol of that name, made a variable that starts as `data` and is aligned to the power of two `align`. It is
    /// thread-local if it was [declared](Self::declare) so.
    ///
    /// To define a name twice is a mistake, which the next [`Builder::finish`](crate::Builder::finish) and
    /// [`Self::verify`] report.
    #[track_caller]
    pub fn define_data(&mut self, name: &str, data: Data, align: u64) -> Symbol {
        let symbol = self.declare(name, SymbolKind::Data);
        if self[symbol].kind == SymbolKind::Function {
            self.note_mistake(Error::input(format!("`{name}` is a function, but it is defined as a variable")));
        } else if self[symbol].is_defined() {
            self.note_mistake(Error::input(format!("`{name}` is defined twice")));
        }
        let info = &mut self[symbol];
        info.definition = Definition::Data(data);
        info.align = align;
        symbol
    }

    /// The symbol of that name, if there is one.
    pub fn symbol_named(&self, name: &str) -> Option<Symbol> {
        self.symbol_for_name.get(name).copied()
    }

    /// All symbols.
    pub fn symbols(&self) -> &IdMap<Symbol, SymbolInfo> {
        &self.symbols
    }

    /// Whether the program may end up with a definition of `symbol` that means something else than this module's.
    /// If not, its body may be inlined and its constant bytes may be read.
    pub fn is_interposable(&self, symbol: Symbol) -> bool {
        let info = &self[symbol];
        let is_replaceable = matches!(info.linkage, Linkage::Weak | Linkage::Common) || !info.is_defined();
        (is_replaceable && !info.is_odr) || (self.allows_interposition && !info.is_near())
    }

    /// Whether the program uses this module's very definition of `symbol`. Only then does what an optimised body
    /// shows hold for its calls: another copy of an inline function may still make an access that this one has lost.
    pub fn has_exact_definition(&self, symbol: Symbol) -> bool {
        let info = &self[symbol];
        info.is_defined() && info.linkage != Linkage::Weak && !self.is_interposable(symbol)
    }

    /// Adds a group of symbols.
    pub fn add_comdat(&mut self, name: impl Into<String>, is_deduplicated: bool) -> Comdat {
        self.comdats.push(ComdatInfo { name: name.into(), is_deduplicated })
    }

    /// All groups of symbols.
    pub fn comdats(&self) -> &IdMap<Comdat, ComdatInfo> {
        &self.comdats
    }
}

impl Index<Symbol> for Module {
    type Output = SymbolInfo;

    #[inline]
    fn index(&self, symbol: Symbol) -> &SymbolInfo {
        &self.symbols[symbol]
    }
}

impl IndexMut<Symbol> for Module {
    fn index_mut(&mut self, symbol: Symbol) -> &mut SymbolInfo {
        &mut self.symbols[symbol]
    }
}

/// A module with the bodies of its functions.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// What the functions share.
    pub module: Module,
    /// The functions, in the order of the output. One whose symbol is external and `is_odr` is only a copy to inline.
    pub functions: Vec<Function>,
}
