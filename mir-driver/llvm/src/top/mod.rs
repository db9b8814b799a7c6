//! The top level of a module: its symbols, variables, headers and flags, from parts that are parsed already.
//!
//! It is to the scan of a file what the [lowering](crate::lower) is to the parser of a body, and knows as little of how
//! the input is spelt. An error blames the byte that the scan passes as `at`.

pub(crate) mod data;
mod flags;
mod functions;
pub(crate) mod lists;
mod sanitizers;
pub(crate) mod symbols;

use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use functions::{DeclaredParameter, Header};
use mir_core::{Error, FunctionFlags, Linkage, Module, Symbol, SymbolKind};
use rustc_hash::FxHashMap;

use crate::attributes::FunctionAttributes;
use crate::debug::DebugIndex;
use crate::names::Name;

/// All that a file says outside the bodies of its functions.
#[derive(Debug, Default)]
pub(crate) struct TopLevel {
    /// Tells the file apart from all others, for a reader that keeps what it has learnt of one.
    pub(crate) id: u64,
    pub(crate) module: Module,
    pub(crate) groups: Vec<FunctionAttributes>,
    /// By the numbers of the globals.
    pub(crate) headers: Vec<Option<Box<Header>>>,
    /// The parameters of all headers.
    pub(crate) parameters: Vec<DeclaredParameter>,
    /// The globals that have a body to compile.
    pub(crate) bodies: Vec<usize>,
    /// Those whose body is only a copy to inline.
    pub(crate) copies: Vec<usize>,
    /// Whether bodies are read for the optimiser.
    pub(crate) keeps_facts: bool,
    /// The blocks that variables name, by their function's global.
    pub(crate) labels: FxHashMap<usize, Vec<BlockLabel>>,
    pub(crate) debug: DebugIndex,
    /// What the module's flags ask of every function.
    pub(crate) function_flags: FunctionFlags,
    /// Whether the processor may check return addresses against a second stack.
    pub(crate) has_shadow_stack: bool,
    pub(crate) warnings: Vec<Error>,
    /// By the function, and the number or the name of the block.
    label_for_block: FxHashMap<(usize, u32, Vec<u8>), Symbol>,
    /// The bytes that the numbers in initial values may still take, zeros aside.
    spare_number_bytes: usize,
    /// The symbols that must not be dropped, though nothing may seem to use them.
    used: Vec<Symbol>,
}

/// A block whose address stands in an initial value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockLabel {
    pub(crate) block: Name,
    pub(crate) symbol: Symbol,
    /// The byte of its first mention.
    pub(crate) at: usize,
}

impl TopLevel {
    /// Starts on a file of that many bytes.
    pub(crate) fn new(module: Module, file_bytes: usize) -> Self {
        static FILES: AtomicU64 = AtomicU64::new(0);
        let id = FILES.fetch_add(1, Ordering::Relaxed);
        Self { id, module, spare_number_bytes: data::number_bytes_for(file_bytes), ..Self::default() }
    }

    /// A symbol of the reader's own making, under a name that the file does not use.
    fn fresh_symbol(&mut self, stem: &str, kind: SymbolKind) -> Symbol {
        let module = &mut self.module;
        let mut names = (module.symbols().len()..).map(|number| format!("{stem}.{number}"));
        let name = names.find(|name| module.symbol_named(name).is_none()).expect("there are more numbers than symbols");
        let symbol = module.declare(&name, kind);
        module[symbol].linkage = Linkage::Private;
        symbol
    }
}
