//! Modifiers of labels. Each constant is for the high half of an address, and the next number for the low half.

pub(crate) const NAMES: &[&str] = &[
    "toc_ha",
    "toc_l",
    "got_ha",
    "got_l",
    "tprel_ha",
    "tprel_l",
    "got_tprel_ha",
    "got_tprel_l",
    "got_tlsgd_ha",
    "got_tlsgd_l",
];
pub(crate) const IN_TOC: u8 = 1;
pub(crate) const GOT: u8 = 3;
pub(crate) const TPREL: u8 = 5;
pub(crate) const GOT_TPREL: u8 = 7;
pub(crate) const GOT_TLSGD: u8 = 9;
