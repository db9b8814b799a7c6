//! The kinds of loads and stores. Each addressing form is a family with one row for each kind.

/// One kind of load or store.
pub(crate) struct Access {
    pub(crate) mnemonic: &'static str,
    /// The mnemonic of the form with a byte offset.
    pub(crate) unscaled: &'static str,
    /// The letter of its register.
    pub(crate) view: char,
    /// It moves two to this power bytes.
    pub(crate) size: u8,
    pub(crate) is_load: bool,
    pub(super) extends_sign: bool,
    pub(super) bits: u64,
}

/// `operation` is the field `opc` of the encoding. It also holds the third bit of the size.
const fn access(mnemonic: &'static str, unscaled: &'static str, view: char, size: u8, operation: u64) -> Access {
    let is_integer = matches!(view, 'w' | 'x');
    let extends_sign = is_integer && operation >= 2;
    let is_load = extends_sign || operation & 1 != 0;
    let bits = (size as u64 & 3) << 30 | (!is_integer as u64) << 26 | operation << 22;
    Access { mnemonic, unscaled, view, size, is_load, extends_sign, bits }
}

pub(super) const KINDS: usize = 19;

/// The kinds, in the order of the members of each family.
pub(crate) const ACCESSES: [Access; KINDS] = [
    access("strb", "sturb", 'w', 0, 0),
    access("strh", "sturh", 'w', 1, 0),
    access("str", "stur", 'w', 2, 0),
    access("str", "stur", 'x', 3, 0),
    access("str", "stur", 's', 2, 0),
    access("str", "stur", 'd', 3, 0),
    access("str", "stur", 'q', 4, 2),
    access("ldrb", "ldurb", 'w', 0, 1),
    access("ldrh", "ldurh", 'w', 1, 1),
    access("ldr", "ldur", 'w', 2, 1),
    access("ldr", "ldur", 'x', 3, 1),
    access("ldr", "ldur", 's', 2, 1),
    access("ldr", "ldur", 'd', 3, 1),
    access("ldr", "ldur", 'q', 4, 3),
    access("ldrsb", "ldursb", 'w', 0, 3),
    access("ldrsh", "ldursh", 'w', 1, 3),
    access("ldrsb", "ldursb", 'x', 0, 2),
    access("ldrsh", "ldursh", 'x', 1, 2),
    access("ldrsw", "ldursw", 'x', 2, 2),
];

impl Access {
    pub(crate) fn bytes(&self) -> u64 {
        1 << self.size
    }
}
