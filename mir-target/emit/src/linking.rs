//! What a target says so that its code can be linked in memory, as an [`Image`](crate::image::Image).

/// The addresses from which the contents of a field are made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Site {
    /// The field's own address.
    pub place: u64,
    /// The address that it refers to, with the addend.
    pub value: u64,
    /// The module's [base](ModuleBase).
    pub base: u64,
}

impl Site {
    /// The site with those addresses.
    pub fn new(place: u64, value: u64, base: u64) -> Self {
        Self { place, value, base }
    }

    /// From the field to what it refers to.
    pub fn distance(self) -> i64 {
        self.value.wrapping_sub(self.place) as i64
    }

    /// From the module's base to what the field refers to.
    pub fn offset_from_base(self) -> i64 {
        self.value.wrapping_sub(self.base) as i64
    }
}

/// Fills in a field that holds zeros. `code` starts at the fix-up. It returns false, and changes nothing, if the field
/// cannot hold the value.
pub type Patch = fn(code: &mut [u8], site: Site) -> bool;

/// The [`Patch`] for a field of four bytes that holds a distance.
pub fn patch_distance(code: &mut [u8], site: Site) -> bool {
    let Ok(distance) = i32::try_from(site.distance()) else { return false };
    code[..4].copy_from_slice(&distance.to_le_bytes());
    true
}

/// Sets `bits` in the little-endian word at the start of `code`, if the value that they stand for `fits`. It returns
/// that answer, as a [`Patch`] must.
pub fn patch_word(code: &mut [u8], bits: u32, fits: bool) -> bool {
    let word = code.first_chunk_mut().expect("a fix-up is in an instruction");
    if fits {
        *word = (u32::from_le_bytes(*word) | bits).to_le_bytes();
    }
    fits
}

/// What a fix-up that names a symbol refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reference {
    /// The symbol itself.
    Address,
    /// The function, or a stub that jumps to it.
    Call,
    /// A word of the module that holds its address, as an entry of a global offset table does.
    Slot,
}

/// Who reaches a stub. The difference matters only where modules have a [base](ModuleBase).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stub {
    /// A call of a function of the same module, which is too far away.
    WithinModule,
    /// A call of a function of another module.
    ToOtherModule,
    /// Any caller that takes the stub's address for that of a function. No base is known.
    Entry,
}

/// A register that points into the data of the running module, and changes between modules.
#[derive(Clone, Copy, Debug)]
pub struct ModuleBase {
    /// The name by which code asks for its value.
    pub name: &'static str,
    /// How many bytes of a function a caller with the same base skips, given the bits of the symbol's `st_other`.
    pub local_entry: fn(symbol_other: u8) -> u64,
    /// Makes the code after a call of [`Stub::ToOtherModule`] restore the register. `call` starts at the call's
    /// fix-up. It returns false if the code has no room for that.
    pub restore_after: fn(call: &mut [u8]) -> bool,
}

/// How a platform's calls reach any address. Its rows of relocations say [how fields are
/// filled](crate::RelocationType::with_patch).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Linking {
    /// A call reaches any address that is less than this many bytes away.
    pub call_reach: u64,
    /// The size and the alignment of a stub.
    pub stub_bytes: u64,
    /// Writes a stub at `site.place` that jumps to the address which the word at `site.value` holds. The word is less
    /// than 2 GiB away. The stub reads it in one access, and changes only registers that a linker's stubs may.
    pub write_stub: fn(kind: Stub, code: &mut [u8], site: Site),
    /// The base of modules, if they have one.
    pub base: Option<ModuleBase>,
}

impl Linking {
    /// The facts of a platform whose modules have no base.
    pub const fn new(call_reach: u64, stub_bytes: u64, write_stub: fn(Stub, &mut [u8], Site)) -> Self {
        Self { call_reach, stub_bytes, write_stub, base: None }
    }
}
