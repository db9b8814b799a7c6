//! The section `.llvm_stackmaps`, in version 3 of LLVM's format.
//!
//! ```text
//! header      version, and the numbers of functions, constants and records
//! functions   address, frame size, number of records
//! constants   those that do not fit in 32 bits
//! records     id, offset of the return address, locations
//! ```
//!
//! A record's locations are the calling convention, flags and the number of state values, then those values, and then
//! a base and a derived pointer for each root. Here the two are always the same.

use std::io::{self, Write};

use mir_core::{Error, Module};
use rustc_hash::FxHashMap;

use super::{FramePlace, StackMap, StateValue};
use crate::sections::{ALLOCATED, SectionKey, WRITABLE};
use crate::text::{byte_list, symbol_name};
use crate::{EmittedFunction, Platform};

/// It holds addresses, so in a position-independent program the loader must be able to write it.
pub(crate) const SECTION: SectionKey = SectionKey::bits(".llvm_stackmaps", ALLOCATED | WRITABLE);
/// The local symbol at its start.
pub(crate) const SYMBOL: &str = "__LLVM_StackMaps";

const VERSION: u32 = 3;
const ALIGN: usize = 8;
const UNKNOWN_FRAME_SIZE: u64 = u64::MAX;

// The kinds of locations.
const DIRECT: u16 = 2;
const INDIRECT: u16 = 3;
const CONSTANT: u16 = 4;
const CONSTANT_INDEX: u16 = 5;

/// The bytes of the section, and the fields that a linker or an assembler fills in.
#[derive(Default)]
pub(crate) struct Table {
    pub(crate) bytes: Vec<u8>,
    /// Ascending.
    fields: Vec<Field>,
}

struct Field {
    offset: usize,
    /// The place of its function in the module's list.
    function: usize,
    /// For the offset of a return address, the place of its map. Otherwise it is the function's address.
    map: Option<usize>,
}

/// The large constants, each once.
#[derive(Default)]
struct Constants {
    list: Vec<i64>,
    index_for_constant: FxHashMap<i64, i32>,
}

impl Table {
    pub(crate) const ALIGN: u64 = ALIGN as u64;

    /// There is none unless one of `functions` has a safepoint.
    #[inline]
    pub(crate) fn of(functions: &[EmittedFunction], platform: &Platform) -> Result<Option<Self>, Error> {
        let has_maps = functions.iter().any(|function| !function.stack_maps.is_empty());
        has_maps.then(|| Self::new(functions, platform)).transpose()
    }

    #[cold]
    fn new(functions: &[EmittedFunction], platform: &Platform) -> Result<Self, Error> {
        let with_maps = || functions.iter().enumerate().filter(|(_, function)| !function.stack_maps.is_empty());
        let maps = || functions.iter().flat_map(|function| &function.stack_maps);
        let mut constants = Constants::default();
        for value in maps().flat_map(|map| &map.state) {
            if let StateValue::Constant(number) = *value
                && i32::try_from(number).is_err()
            {
                constants.index_for_constant.entry(number).or_insert_with(|| {
                    constants.list.push(number);
                    constants.list.len() as i32 - 1
                });
            }
        }

        let mut table = Self::default();
        for number in [VERSION, with_maps().count() as u32, constants.list.len() as u32, maps().count() as u32] {
            table.bytes.extend(number.to_le_bytes());
        }
        for (function, EmittedFunction { stack_maps, .. }) in with_maps() {
            table.fields.push(Field { offset: table.bytes.len(), function, map: None });
            for number in [0, stack_maps[0].frame_bytes.unwrap_or(UNKNOWN_FRAME_SIZE), stack_maps.len() as u64] {
                table.bytes.extend(number.to_le_bytes());
            }
        }
        table.bytes.extend(constants.list.iter().flat_map(|number| number.to_le_bytes()));
        for (function, EmittedFunction { stack_maps, .. }) in with_maps() {
            for (index, map) in stack_maps.iter().enumerate() {
                table.bytes.extend(map.id.to_le_bytes());
                table.fields.push(Field { offset: table.bytes.len(), function, map: Some(index) });
                table.bytes.extend(map.return_offset.to_le_bytes());
                table.add_locations(map, &constants, platform.address_bytes.into())?;
            }
        }
        Ok(table)
    }

    /// Appends what follows the offset in the record of `map`.
    fn add_locations(&mut self, map: &StackMap, constants: &Constants, word_bytes: u16) -> Result<(), Error> {
        let header =
            [map.convention, 0, map.state.len() as i64].map(|number| StateValue::Constant((number as i32).into()));
        let pairs = map.roots.iter().flat_map(|&root| [StateValue::Stored(root); 2]);
        let values: Vec<StateValue> = header.into_iter().chain(map.state.iter().copied()).chain(pairs).collect();
        let Ok(count) = u16::try_from(values.len()) else {
            return Err(Error::input(format!("a stack map has more locations than the limit of {}", u16::MAX)));
        };
        self.bytes.extend([0, count].into_iter().flat_map(u16::to_le_bytes));
        for value in values {
            let in_frame = |kind, place: FramePlace| (kind, word_bytes, place.dwarf_register, place.offset);
            let (kind, size, register, number) = match value {
                StateValue::Address(place) => in_frame(DIRECT, place),
                StateValue::Stored(place) => in_frame(INDIRECT, place),
                StateValue::Constant(number) if let Ok(small) = i32::try_from(number) => (CONSTANT, 8, 0, small),
                StateValue::Constant(number) => (CONSTANT_INDEX, 8, 0, constants.index_for_constant[&number]),
            };
            self.bytes.extend([kind, size, register, 0].into_iter().flat_map(u16::to_le_bytes));
            self.bytes.extend(number.to_le_bytes());
        }
        // After the padding, a word of zeros says that no register is live.
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGN) + ALIGN, 0);
        Ok(())
    }

    /// The offset of each field for a function's address, with the place of that function.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = (u64, usize)> {
        self.fields.iter().filter(|field| field.map.is_none()).map(|field| (field.offset as u64, field.function))
    }

    /// Writes the section's content as assembly. Inline assembly has no known size, so offsets come from labels.
    pub(crate) fn print(
        &self,
        module: &Module,
        functions: &[EmittedFunction],
        platform: &Platform,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        writeln!(out, "\t.balign {ALIGN}\n{SYMBOL}:")?;
        let mut written = 0;
        for &Field { offset, function, map } in &self.fields {
            let EmittedFunction { symbol, ref stack_maps, .. } = functions[function];
            let (id, size) = (symbol.index(), if map.is_some() { 4 } else { platform.address_bytes });
            write!(out, "{}\t.{size}byte ", byte_list(&self.bytes[written..offset]))?;
            match map {
                Some(map) => writeln!(out, ".LSAFEPOINT{id}_{map}-.LFUNC{id}-{}", stack_maps[map].trailing_bytes)?,
                None if module[symbol].comdat.is_some() => writeln!(out, "{}", symbol_name(module, symbol))?,
                None => writeln!(out, ".LFUNC{id}")?,
            }
            written = offset + usize::from(size);
        }
        write!(out, "{}", byte_list(&self.bytes[written..]))
    }
}
