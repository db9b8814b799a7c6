//! What is kept of a function until its module is written.

use mir_core::{Error, Symbol};

use super::debug::Subprogram;
use super::patchable::PatchSite;
use super::{FixupKind, Output, StackMap, TrapSite};

/// What a relocation refers to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Destination {
    Symbol(Symbol),
    /// The name at that place in [`EmittedFunction::library_names`].
    Library(u32),
    /// The start of the function.
    Code,
    /// The start of its constants.
    Constants,
    /// A word of the module that holds the symbol's address.
    Pointer(Symbol),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Relocation {
    pub(super) offset: u32,
    pub(super) kind: FixupKind,
    pub(super) destination: Destination,
    pub(super) addend: i64,
}

/// What a function adds to one section: bytes and relocations, or assembly text.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    pub(super) bytes: Vec<u8>,
    pub(super) relocations: Vec<Relocation>,
    /// 0 until something is added to it.
    pub(super) align: u64,
}

impl Part {
    pub(super) fn is_absent(&self) -> bool {
        self.align == 0
    }

    /// Appends four bytes that hold their own distance to `destination` plus `addend`.
    pub(super) fn push_distance(&mut self, destination: Destination, addend: i64) {
        let kind = FixupKind::DISTANCE;
        self.relocations.push(Relocation { offset: self.bytes.len() as u32, kind, destination, addend });
        self.bytes.extend([0; FixupKind::DISTANCE_BYTES as usize]);
    }
}

/// A symbol for a block, whose address a variable holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockSymbol {
    pub(super) symbol: Symbol,
    pub(super) offset: u32,
}

/// A function's code and tables, as bytes or as text. It borrows nothing.
#[derive(Clone, Debug)]
pub struct EmittedFunction {
    pub(super) symbol: Symbol,
    pub(super) output: Output,
    /// The bytes before its entry.
    pub(super) prefix: Vec<u8>,
    pub(super) patch_site: Option<PatchSite>,
    pub(super) code: Part,
    /// Its constant pool and jump tables.
    pub(super) constants: Part,
    pub(super) exceptions: Part,
    /// Set if it has landing pads.
    pub(super) personality: Option<Symbol>,
    /// The symbols for which its assembly text needs a [`Destination::Pointer`].
    pub(super) pointers: Vec<Symbol>,
    /// The symbols that its assembly text names through a stand-in, though their names could be spelled.
    pub(super) stand_ins: Vec<Symbol>,
    /// For each piece of inline assembly in its text, the error if the assembler refuses it.
    pub(super) complaints: Vec<Error>,
    /// The instructions of its entry in `.eh_frame`.
    pub(super) frame_steps: Option<Vec<u8>>,
    pub(super) library_names: Vec<Box<str>>,
    pub(super) block_symbols: Vec<BlockSymbol>,
    pub(super) traps: Vec<TrapSite>,
    pub(super) stack_maps: Vec<StackMap>,
    pub(super) subprogram: Option<Box<Subprogram>>,
    /// The target's bits of its symbol's `st_other`.
    pub(super) symbol_other: u8,
    pub(super) code_bytes: u32,
    pub(super) has_inline_assembly: bool,
}

impl EmittedFunction {
    pub(super) fn new(symbol: Symbol, output: Output) -> Self {
        Self {
            symbol,
            output,
            prefix: Vec::new(),
            patch_site: None,
            code: Part::default(),
            constants: Part::default(),
            exceptions: Part::default(),
            personality: None,
            pointers: Vec::new(),
            stand_ins: Vec::new(),
            complaints: Vec::new(),
            frame_steps: None,
            library_names: Vec::new(),
            block_symbols: Vec::new(),
            traps: Vec::new(),
            stack_maps: Vec::new(),
            subprogram: None,
            symbol_other: 0,
            code_bytes: 0,
            has_inline_assembly: false,
        }
    }

    /// The room before its entry: the prefix, after the padding that keeps the entry aligned.
    pub(super) fn prefix_room(&self) -> u64 {
        (self.prefix.len() as u64).next_multiple_of(self.code.align)
    }
}
