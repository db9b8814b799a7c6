//! The kinds of fix-up, and the ELF relocation type that a platform gives each.
//!
//! An encoder says only what a field is to hold. The object writer looks the kind up in the [`Platform`], so encoders
//! know nothing of the object format.

use mir_core::{Error, Type};

use crate::Platform;
use crate::linking::{Patch, Reference};

/// What the linker is to put in a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FixupKind {
    /// An address, in a field of that many bytes.
    Absolute(u8),
    /// An address minus the field's own, in a field of that many bytes.
    Relative(u8),
    /// A kind that the target numbers itself. It has a row in [`Platform::target_relocations`].
    Target(u8),
    /// The ELF relocation of that type, as a `.reloc` directive would ask for it.
    Elf(u32),
}

impl FixupKind {
    /// The size of the distances in jump, unwind and exception tables.
    pub(crate) const DISTANCE_BYTES: u8 = 4;
    pub(crate) const DISTANCE: Self = Self::Relative(Self::DISTANCE_BYTES);
}

/// Puts an addend in a field, as the linker will read it back. `bytes` are those of the section from the fix-up on. It
/// returns false, and changes nothing, if the addend does not fit.
pub type StoreAddend = fn(bytes: &mut [u8], addend: i64) -> bool;

/// A row of [`Platform::target_relocations`].
#[derive(Clone, Copy, Debug)]
pub struct RelocationType {
    kind: u8,
    number: u32,
    store_addend: Option<StoreAddend>,
    pub(crate) patch: Option<(Reference, Patch)>,
}

impl RelocationType {
    /// The row which says that [`FixupKind::Target`] of `kind` is the ELF relocation type `number`.
    pub const fn new(kind: u8, number: u32) -> Self {
        Self { kind, number, store_addend: None, patch: None }
    }

    /// The row with a way to store its addend, for a platform that [has them in the
    /// field](Platform::has_implicit_addends). Without one, the field is left alone and the addend must be zero.
    pub const fn with_implicit_addend(self, store: StoreAddend) -> Self {
        Self { store_addend: Some(store), ..self }
    }

    /// The row with what its field refers to, and a way to fill it in. Without them, code that has such a fix-up
    /// cannot be [linked in memory](Platform::linking).
    pub const fn with_patch(self, reference: Reference, patch: Patch) -> Self {
        Self { patch: Some((reference, patch)), ..self }
    }

    /// Whether this is the row of `kind`.
    pub(crate) fn is_of(&self, kind: FixupKind) -> bool {
        kind == FixupKind::Target(self.kind) || kind == FixupKind::Elf(self.number)
    }
}

const TARGET_KINDS: usize = u8::MAX as usize + 1;

/// A platform's relocation types, indexed by kind.
pub(crate) struct RelocationMap<'a> {
    platform: &'a Platform,
    row_for_target_kind: [Option<&'a RelocationType>; TARGET_KINDS],
}

impl<'a> RelocationMap<'a> {
    pub(crate) fn new(platform: &'a Platform) -> Self {
        let mut row_for_target_kind = [None; TARGET_KINDS];
        for row in platform.target_relocations {
            row_for_target_kind[usize::from(row.kind)] = Some(row);
        }
        Self { platform, row_for_target_kind }
    }

    /// The ELF relocation type of `kind`.
    #[inline]
    pub(crate) fn number(&self, kind: FixupKind) -> Result<u32, Error> {
        match kind {
            FixupKind::Absolute(bytes) => of_width(&self.platform.absolute_relocations, bytes),
            FixupKind::Relative(bytes) => of_width(&self.platform.relative_relocations, bytes),
            FixupKind::Target(kind) => match self.row_for_target_kind[usize::from(kind)] {
                Some(row) => Ok(row.number),
                None => Err(Error::internal(format!("the platform has no relocation for the fix-up kind {kind}"))),
            },
            FixupKind::Elf(number) => Ok(number),
        }
    }

    /// A [`StoreAddend`] for any kind that has a [number](Self::number).
    pub(crate) fn store_addend(&self, kind: FixupKind, bytes: &mut [u8], addend: i64) -> bool {
        let store = match kind {
            FixupKind::Absolute(size) | FixupKind::Relative(size) => {
                // The linker extends the field by its sign. That does no harm if it is as wide as an address.
                let fits =
                    size >= self.platform.address_bytes || Type::int(8 * u32::from(size)).sign_extend(addend) == addend;
                if fits {
                    bytes[..size.into()].copy_from_slice(&addend.to_le_bytes()[..size.into()]);
                }
                return fits;
            }
            FixupKind::Target(kind) => self.row_for_target_kind[usize::from(kind)].and_then(|row| row.store_addend),
            FixupKind::Elf(_) => None,
        };
        store.map_or(addend == 0, |store| store(bytes, addend))
    }
}

/// The entry for a field of `bytes` in a list of the types for 1, 2, 4 and 8 bytes.
fn of_width(types: &[u32; 4], bytes: u8) -> Result<u32, Error> {
    match types.get(bytes.trailing_zeros() as usize) {
        Some(&number) if number != 0 && bytes.is_power_of_two() => Ok(number),
        _ => Err(Error::input(format!("the target cannot put an address in {bytes} bytes"))),
    }
}
