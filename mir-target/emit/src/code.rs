//! The buffer into which an encoder writes.

use mir_core::Label;

use crate::FixupKind;

/// What a relocation in code refers to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Referent {
    Label(Label),
    Named(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixup {
    pub(crate) offset: u32,
    pub(crate) kind: FixupKind,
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
    /// The number of bytes so far.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Appends one byte.
    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    /// Appends a little-endian word.
    #[inline]
    pub fn word(&mut self, word: u32) {
        self.bytes.extend(word.to_le_bytes());
    }

    /// Appends bytes.
    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Asks the linker to fill in the field that starts at the next byte, from the address of `label` plus `addend`.
    #[inline]
    pub fn fix_up(&mut self, kind: impl Into<FixupKind>, label: Label, addend: i64) {
        self.add_fixup(kind.into(), Referent::Label(label), addend);
    }

    /// As [`Self::fix_up`], for a symbol that the ABI names, such as `.TOC.`.
    pub fn fix_up_named(&mut self, kind: impl Into<FixupKind>, name: &'static str, addend: i64) {
        self.add_fixup(kind.into(), Referent::Named(name), addend);
    }

    /// [`Self::fix_up`] with [`FixupKind::Elf`].
    pub fn relocate(&mut self, elf_type: u32, label: Label, addend: i64) {
        self.fix_up(FixupKind::Elf(elf_type), label, addend);
    }

    #[inline]
    fn add_fixup(&mut self, kind: FixupKind, referent: Referent, addend: i64) {
        self.fixups.push(Fixup { offset: self.bytes.len() as u32, kind, referent, addend });
    }
}
