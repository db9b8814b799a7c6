//! The buffer into which an encoder writes.

use mir_core::Label;

/// What a relocation in code refers to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Referent {
    Label(Label),
    Named(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixup {
    pub(crate) offset: u32,
    pub(crate) kind: u32,
    pub(crate) referent: Referent,
    pub(crate) addend: i64,
}

/// Machine code with its relocations.
#[derive(Debug, Default)]
pub struct Code {
    pub(crate) bytes: Vec<u8>,
    pub(crate) fixups: Vec<Fixup>,
}

impl Code {
    /// Appends one byte.
    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    /// Appends a little-endian word.
    #[inline]
    pub fn word(&mut self, word: u32) {
        self.extend(&word.to_le_bytes());
    }

    /// Appends bytes.
    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Puts an ELF relocation of type `kind` against `label` at the next byte to be appended.
    #[inline]
    pub fn relocate(&mut self, kind: u32, label: Label, addend: i64) {
        self.add_fixup(kind, Referent::Label(label), addend);
    }

    /// As [`Self::relocate`], against a symbol that the ABI names, such as `.TOC.`.
    pub fn relocate_named(&mut self, kind: u32, name: &'static str, addend: i64) {
        self.add_fixup(kind, Referent::Named(name), addend);
    }

    #[inline]
    fn add_fixup(&mut self, kind: u32, referent: Referent, addend: i64) {
        self.fixups.push(Fixup { offset: self.bytes.len() as u32, kind, referent, addend });
    }
}
