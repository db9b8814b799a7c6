//! Lays a module out for memory and links it there, with no object file in between.
//!
//! An image has three segments, which may lie anywhere within 2 GiB of each other. Nothing in it needs another module
//! to be near: an address elsewhere is read from a *slot*, and a call that does not reach goes through a *stub*, which
//! jumps to the address in a slot.
//!
//! ```text
//! code        functions | stubs | functions | stubs | slots | pools and exception tables | .eh_frame
//!             `---- island ----' `---- island ----'
//! constants   the variables that are never written
//! variables   the others
//! ```
//!
//! An *island* is so short that each call in it reaches all of it. Nearly every module is one island.

mod layout;
mod link;

use mir_core::{Error, Module, SourceLine, Symbol};
use rustc_hash::FxHashMap;

pub use self::link::{Import, Linked};
use crate::eh_frame::EhFrame;
use crate::linking::Linking;
use crate::{EmittedFunction, Encoder, Output, Platform, StackMap};

/// A part of an image whose pages share a protection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    /// It is executed and read.
    Code,
    /// It is only read.
    Constants,
    /// It is read and written.
    Variables,
}

impl Segment {
    /// All, in the order of the arrays that have something for each.
    pub const ALL: [Self; 3] = [Self::Code, Self::Constants, Self::Variables];
}

/// The room that a segment needs.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// Its size.
    pub bytes: u64,
    /// Its alignment, a power of two.
    pub align: u64,
}

impl Extent {
    /// Appends `bytes` at that alignment, and returns their offset.
    fn reserve(&mut self, bytes: u64, align: u64) -> u64 {
        let offset = self.bytes.next_multiple_of(align);
        self.bytes = offset + bytes;
        self.align = self.align.max(align);
        offset
    }
}

/// Where an image has a symbol.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Place {
    /// The segment.
    pub segment: Segment,
    /// The offset in it.
    pub offset: u64,
    /// The symbol's size.
    pub bytes: u64,
}

impl Place {
    /// Its address, if the segments are at `starts`.
    pub fn address(self, starts: [u64; 3]) -> u64 {
        starts[self.segment as usize].wrapping_add(self.offset)
    }
}

/// A function of an image.
#[derive(Clone, Copy, Debug)]
pub struct PlacedFunction<'a> {
    emitted: &'a EmittedFunction,
    island: u32,
    // These are offsets in the segment of code.
    code: u64,
    constants: u64,
    exceptions: u64,
}

impl PlacedFunction<'_> {
    /// Its symbol.
    pub fn symbol(&self) -> Symbol {
        self.emitted.symbol
    }

    /// The offset of its entry in the segment of code.
    pub fn offset(&self) -> u64 {
        self.code
    }

    /// The size of its code.
    pub fn bytes(&self) -> u32 {
        self.emitted.code_bytes
    }

    /// Its instructions that have a trap code, by ascending offset.
    pub fn traps(&self) -> &[crate::TrapSite] {
        self.emitted.traps()
    }

    /// The maps of its safepoints, by ascending offset.
    pub fn stack_maps(&self) -> &[StackMap] {
        &self.emitted.stack_maps
    }

    /// Each offset from its entry at which the source position changes, ascending. There are none unless the module
    /// has a [debug unit](Module::debug_unit).
    pub fn lines(&self) -> impl Iterator<Item = (u32, SourceLine)> {
        self.emitted.subprogram.iter().flat_map(|subprogram| subprogram.lines())
    }
}

/// What is known of a symbol, or of a run-time function that the module does not declare.
#[derive(Clone, Copy, Default)]
struct Name<'a> {
    text: &'a str,
    place: Option<Place>,
    /// For a function, its island and the target's bits of its `st_other`.
    island: Option<u32>,
    symbol_other: u8,
    is_used: bool,
    /// The number of its slot.
    slot: Option<u32>,
}

/// A module that is laid out, and can be linked for any addresses.
pub struct Image<'a> {
    encoder: &'a dyn Encoder,
    linking: &'a Linking,
    module: &'a Module,
    emitted: &'a [EmittedFunction],
    extents: [Extent; 3],
    functions: Vec<PlacedFunction<'a>>,
    /// The first are the module's symbols, in the same order.
    names: Vec<Name<'a>>,
    index_for_library_name: FxHashMap<&'a str, usize>,
    /// The offset of a stub, by its island and the index of its callee's name.
    stub_for_call: FxHashMap<(u32, usize), u64>,
    slot_count: u32,
    /// The offset of the first slot, which is also the module's base.
    slots: u64,
    /// Its addresses are offsets in the segment of code.
    frames: EhFrame,
    frames_offset: u64,
}

impl<'a> Image<'a> {
    /// The most bytes that the segments of an image take together. Code reaches its data with 32 bits.
    pub const MAX_BYTES: u64 = 1 << 30;

    /// Lays out `module`, which is verified, with its `functions`, which were emitted for an object.
    pub fn new(encoder: &'a dyn Encoder, module: &'a Module, functions: &'a [EmittedFunction]) -> Result<Self, Error> {
        let Some(linking) = &encoder.platform().linking else {
            return Err(Error::input(format!("code for `{}` cannot be linked in memory", module.triple)));
        };
        if crate::needs_assembler(module, functions) {
            return Err(Error::input("a module with assembly text in it cannot be linked in memory"));
        }
        if functions.iter().any(|function| function.output != Output::Object) {
            return Err(Error::input("the functions were emitted as assembly text, which cannot be linked"));
        }
        let names = module.symbols().values().iter().map(|info| Name { text: info.name(), ..Name::default() });
        let mut image = Self {
            encoder,
            linking,
            module,
            emitted: functions,
            extents: [Extent { bytes: 0, align: 1 }; 3],
            functions: Vec::with_capacity(functions.len()),
            names: names.collect(),
            index_for_library_name: FxHashMap::default(),
            stub_for_call: FxHashMap::default(),
            slot_count: 0,
            slots: 0,
            frames: EhFrame::default(),
            frames_offset: 0,
        };
        image.lay_out()?;
        Ok(image)
    }

    /// The module.
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// The platform that it is for.
    pub fn platform(&self) -> &'a Platform {
        self.encoder.platform()
    }

    /// The room that each segment needs.
    pub fn extents(&self) -> [Extent; 3] {
        self.extents
    }

    /// Where the image's own definition of `symbol` is, if it has one.
    pub fn place_of(&self, symbol: Symbol) -> Option<Place> {
        self.names[symbol.index()].place
    }

    /// The functions, by ascending offset.
    pub fn functions(&self) -> &[PlacedFunction<'a>] {
        &self.functions
    }

    /// The offset of `.eh_frame` in the segment of code, unless no function has an entry. A zero word ends it.
    pub fn unwind_table(&self) -> Option<u64> {
        (!self.frames.bytes.is_empty()).then_some(self.frames_offset)
    }

    /// An ELF object that tells a debugger of the image at `starts`: its symbols, unwind table and debug information.
    /// `code` is the linked segment of code.
    pub fn debug_object(&self, starts: [u64; 3], code: &[u8]) -> Result<Vec<u8>, Error> {
        let frames = &code[self.frames_offset as usize..][..self.frames.bytes.len()];
        let file = crate::object::describe(self.encoder, self, self.emitted, starts, frames)?;
        let mut bytes = Vec::new();
        file.write(self.platform(), &mut bytes).map_err(|error| Error::input(error.to_string()))?;
        Ok(bytes)
    }
}
