//! The kinds of rows: where each has its width or size, and how it is timed.

use mir_core::{OpcodeFlags as Flags, OpcodeInfo};

use super::accesses::ACCESSES;
use crate::registers::{NZCV, PINNED};

/// The bit Q. It makes a vector instruction work on 128 bits and not on 64, or, if that widens or narrows, on the upper
/// half of its narrow side.
pub(crate) const Q: u64 = 1 << 30;
/// The bits that make an access of a structure add its size to its base.
pub(super) const STEPS_BY_SIZE: u64 = 1 << 23 | 31 << 16;
/// The bit that tells a load of several registers from a store.
const IS_LOAD: u64 = 1 << 22;

pub(super) const fn row(template: &'static str, bits: u64, variant: usize) -> OpcodeInfo {
    OpcodeInfo::new("", &[]).encoded(template, variant as u8, bits).timed("alu")
}

/// A row whose top bit is its width, and which writes an integer register.
pub(super) const fn integer(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    row(template, bits | (wide as u64) << 31, wide).zeroing_above(if wide == 0 { 32 } else { 0 })
}

pub(super) const fn shifted(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    integer(template, bits, wide).timed("alu-shifted")
}

/// A row whose width is also in bit 22.
pub(super) const fn bit_field(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    integer(template, bits | (wide as u64) << 22, wide)
}

/// A subtraction or a conjunction that only sets the flags: its result goes to register 31.
pub(super) const fn comparison(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    integer(template, bits | 31, wide).zeroing_above(0).writing(&[NZCV])
}

pub(super) const fn conditional(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    integer(template, bits, wide).reading(&[NZCV])
}

pub(super) const fn float(template: &'static str, bits: u64, double: usize) -> OpcodeInfo {
    row(template, bits | (double as u64) << 22, double).timed("float")
}

/// A conversion: from or to 32 bits for a single and a double, then 64 bits for both.
pub(super) const fn conversion(templates: [&'static str; 2], bits: u64, place: usize) -> OpcodeInfo {
    float(templates[place / 2], bits | (place as u64 / 2) << 31, place % 2)
}

/// One addressing form of `ACCESSES[place]`, by the templates of a store and of a load.
pub(super) const fn transfer([store, load]: [&'static str; 2], bits: u64, place: usize) -> OpcodeInfo {
    let access = &ACCESSES[place];
    let bits = bits | access.bits;
    if !access.is_load {
        return row(store, bits, place).with(Flags::STORES).timed("store");
    }
    let zero_above = match access.view {
        'w' if access.extends_sign => 32,
        'w' => 8 << access.size,
        _ => 0,
    };
    row(load, bits, place).with(Flags::LOADS).timed("load").zeroing_above(zero_above)
}

pub(super) const fn indexed(templates: [&'static str; 2], bits: u64, place: usize) -> OpcodeInfo {
    transfer(templates, bits, place).timed(if ACCESSES[place].is_load { "load-indexed" } else { "store" })
}

/// The places of `x`, `d` and `q` among the kinds of [`pair`].
pub(super) const X_PAIR: usize = 1;
pub(super) const D_PAIR: usize = 3;
pub(super) const Q_PAIR: usize = 4;

/// A load or a store of two registers, whose `kind` is `w`, `x`, `s`, `d` or `q`.
pub(super) const fn pair(template: &'static str, bits: u64, kind: usize) -> OpcodeInfo {
    const OF_VECTORS: u64 = 1 << 26;
    const BITS_FOR_KIND: [u64; 5] = [0, 2 << 30, OF_VECTORS, 1 << 30 | OF_VECTORS, 2 << 30 | OF_VECTORS];
    // The variant is the store of one such register.
    const ACCESS_FOR_KIND: [usize; 5] = [2, 3, 4, 5, 6];
    accessing(row(template, bits | BITS_FOR_KIND[kind], ACCESS_FOR_KIND[kind]))
}

/// `row` as a load or a store of several registers, as its bits say.
const fn accessing(row: OpcodeInfo) -> OpcodeInfo {
    if row.bits & IS_LOAD != 0 {
        row.with(Flags::LOADS).timed("load-pair")
    } else {
        row.with(Flags::STORES).timed("store")
    }
}

pub(super) const fn atomic(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    row(template, bits | (size as u64) << 30, size).with(ORDERED).timed("load")
}

pub(super) const fn branch(template: &'static str, bits: u64, variant: usize) -> OpcodeInfo {
    row(template, bits, variant).with(Flags::TERMINATOR).timed("branch")
}

pub(super) const fn call(template: &'static str, bits: u64) -> OpcodeInfo {
    row(template, bits, 0).with(ORDERED).with(Flags::CALL).with(Flags::VARIADIC).timed("branch")
}

/// A vector instruction whose variant is the size of its lanes.
pub(super) const fn lanes(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    row(template, bits, size).timed("vector")
}

/// The same, with that size in bits 22 and 23.
pub(super) const fn vector(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    lanes(template, bits | (size as u64) << 22, size)
}

/// A vector instruction on singles or doubles.
pub(super) const fn floats(template: &'static str, bits: u64, double: usize) -> OpcodeInfo {
    lanes(template, bits | (double as u64) << 22, 2 + double).timed("vector-float")
}

/// A move of one lane, whose size is the lowest set bit of the field at bit 16.
pub(super) const fn element(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    lanes(template, bits | 1 << 16 << size, size)
}

/// A widening shift by zero.
pub(super) const fn extension(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    lanes(template, bits | 8 << 16 << size, size)
}

pub(super) const fn checksum(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    row(template, bits | (size as u64) << 10 | (size as u64 / 3) << 31, size).zeroing_above(32).timed("multiply")
}

/// A look-up in a table of `count` registers.
pub(super) const fn look_up(template: &'static str, bits: u64, count: usize) -> OpcodeInfo {
    lanes(template, bits | (count as u64 - 1) << 13, 0)
}

/// A load or a store of one lane.
pub(super) const fn one_lane(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    const BITS_FOR_SIZE: [u64; 4] = [0, 0x4000, 0x8000, 0x8400];
    row(template, bits | BITS_FOR_SIZE[size], size)
}

/// A load or a store of interleaved vectors: four arrangements of 128 bits, then three of 64.
pub(super) const fn structure(template: &'static str, bits: u64, arrangement: usize) -> OpcodeInfo {
    let (width, size) = (if arrangement < 4 { Q } else { 0 }, arrangement % 4);
    accessing(row(template, bits | width | (size as u64) << 10, size))
}

/// The same on the first `count` of the registers [`PINNED`].
pub(super) const fn pinned(template: &'static str, bits: u64, count: usize, arrangement: usize) -> OpcodeInfo {
    let row = structure(template, bits | (PINNED[0].index() % 32) as u64, arrangement);
    let (registers, _) = PINNED.split_at(count);
    if bits & IS_LOAD != 0 { row.writing(registers) } else { row.reading(registers) }
}

pub(super) const CONSTANT: Flags = Flags::REMATERIALISABLE.union(Flags::CHEAP);
pub(super) const LONG_CONSTANT: Flags = Flags::REMATERIALISABLE.union(Flags::PSEUDO);
pub(super) const ORDERED: Flags = Flags::LOADS.union(Flags::STORES).union(Flags::SIDE_EFFECTS);
pub(super) const ENDS_BLOCK: Flags = Flags::TERMINATOR.union(Flags::BARRIER).union(Flags::VARIADIC);
pub(super) const RETURNS: Flags = ENDS_BLOCK.union(Flags::RETURN);
