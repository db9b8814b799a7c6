//! The kinds of row that the table of instructions is written with.

use mir_core::{OpcodeFlags as Flags, OpcodeInfo};

use super::registers::{CR0, CR6, CTR, LR};

/// One kind of load or store.
pub(super) struct Access {
    pub(super) mnemonic: &'static str,
    /// The letter of its register in templates.
    pub(super) view: u8,
    /// What its offset is a multiple of.
    pub(super) step: u8,
    /// The bits of the form `offset(base)`.
    pub(super) by_offset: u64,
    /// The extended opcode of the form `base, index`.
    pub(super) by_index: u64,
}

const fn access(mnemonic: &'static str, view: u8, step: u8, by_offset: u64, by_index: u64) -> Access {
    Access { mnemonic, view, step, by_offset, by_index }
}

/// The stores, the loads in the same order, then the loads that extend a sign. The `format` of a row is its place here.
pub(super) const ACCESSES: [Access; 16] = [
    access("stb", b'r', 1, primary(38), 215),
    access("sth", b'r', 1, primary(44), 407),
    access("stw", b'r', 1, primary(36), 151),
    access("std", b'r', 4, primary(62), 149),
    access("stfs", b'f', 1, primary(52), 663),
    access("stfd", b'f', 1, primary(54), 727),
    access("stxv", b'x', 16, primary(61) | 5, 396),
    access("lbz", b'r', 1, primary(34), 87),
    access("lhz", b'r', 1, primary(40), 279),
    access("lwz", b'r', 1, primary(32), 23),
    access("ld", b'r', 4, primary(58), 21),
    access("lfs", b'f', 1, primary(48), 535),
    access("lfd", b'f', 1, primary(50), 599),
    access("lxv", b'x', 16, primary(61) | 1, 268),
    access("lha", b'r', 1, primary(42), 343),
    access("lwa", b'r', 4, primary(58) | 2, 341),
];
/// The place in [`ACCESSES`] of the first load.
pub(super) const LOADS: usize = 7;

/// The bits of a primary opcode.
pub(super) const fn primary(opcode: u64) -> u64 {
    opcode << 26
}

/// Defines for each form of instruction, by its primary opcode and the shift of its extended opcode, the function from
/// an extended opcode to its bits.
macro_rules! forms {
    ($($name:ident = $primary:literal, $shift:literal;)*) => {$(
        pub(super) const fn $name(extended: u64) -> u64 {
            primary($primary) | extended << $shift
        }
    )*};
}

forms! { x = 31, 1; xl = 19, 1; single = 59, 1; double = 63, 1; xx2 = 60, 2; xx3 = 60, 3; vx = 4, 0; }

/// Defines for each kind of row the function from a template and bits to the row.
macro_rules! kinds {
    ($($name:ident = $timing:literal, $flags:expr;)*) => {$(
        pub(super) const fn $name(template: &'static str, bits: u64) -> OpcodeInfo {
            OpcodeInfo::new("", &[]).encoded(template, 0, bits).timed($timing).with($flags)
        }
    )*};
}

kinds! {
    row = "alu", Flags::empty();
    restricted = "alu-restricted", Flags::empty();
    float = "float", Flags::empty();
    classic = "float-restricted", Flags::empty();
    vector = "vector", Flags::empty();
    vector_float = "vector-float", Flags::empty();
    permute = "vector-permute", Flags::empty();
    load = "load", Flags::LOADS;
    load_vector = "load-vector", Flags::LOADS;
    store = "store", Flags::STORES;
    ordered = "load", Flags::LOADS.union(Flags::STORES).union(Flags::SIDE_EFFECTS);
    branch = "branch", Flags::TERMINATOR;
}

/// One addressing form of the access at `place` in [`ACCESSES`], by the templates of a store and of a load.
pub(super) const fn transfer([of_store, of_load]: [&'static str; 2], bits: u64, place: usize) -> OpcodeInfo {
    let mut row = match ACCESSES[place].mnemonic.as_bytes() {
        [b's', ..] => store(of_store, bits),
        b"lbz" => load(of_load, bits).zeroing_above(8),
        b"lhz" => load(of_load, bits).zeroing_above(16),
        b"lwz" => load(of_load, bits).zeroing_above(32),
        b"lha" | b"lwa" => load(of_load, bits).timed("load-signed"),
        b"lfs" => load(of_load, bits).timed("load-single"),
        b"lfd" => load(of_load, bits).timed("load-double"),
        b"lxv" => load_vector(of_load, bits),
        _ => load(of_load, bits),
    };
    row.format = place as u8;
    row
}

/// The update form of an access, which leaves its address in its base register.
pub(super) const fn updating(place: usize) -> OpcodeInfo {
    let access = &ACCESSES[place];
    // `ld` and `std` say so in their lowest bit, and the others by the next primary opcode.
    let bits = access.by_offset + if access.step == 4 { 1 } else { primary(1) };
    transfer(["{op}u {dt}, {offset}({rA+})", "{op}u {dT}, {offset}({rA!+})"], bits, place).zeroing_above(0)
}

/// Marks the rows of version 3.0 among those on vectors. It lies above the 32 bits that are encoded.
pub(super) const POWER9: u64 = 1 << 32;

/// `row`, which processors before POWER9 lack.
pub(super) const fn power9(mut row: OpcodeInfo) -> OpcodeInfo {
    row.bits |= POWER9;
    row
}

pub(super) const fn conditional_store(template: &'static str, bits: u64) -> OpcodeInfo {
    ordered(template, bits | 1).with(Flags::STORES_CONDITIONALLY).writing(&[CR0])
}

pub(super) const fn reservation_loop(template: &'static str) -> OpcodeInfo {
    ordered(template, 0).with(Flags::PSEUDO).writing(&[CR0])
}

/// A comparison of vectors that also records whether it holds for all lanes, and for none.
pub(super) const fn predicate(template: &'static str, bits: u64) -> OpcodeInfo {
    vector(template, bits | 1 << 10).writing(&[CR6])
}

pub(super) const fn call(template: &'static str, bits: u64) -> OpcodeInfo {
    ordered(template, bits).with(Flags::CALL).with(Flags::VARIADIC).timed("branch").writing(&[LR, CTR])
}
