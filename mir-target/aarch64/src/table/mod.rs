//! The instructions of AArch64, and the numbers that their operands take.

mod accesses;
mod formats;
mod rows;
mod twins;

use std::sync::{Arc, LazyLock};

use mir_core::{Isa, Opcode, PReg, Type};
use mir_target_api::emit::template::Templates;
pub(crate) use mir_target_api::opcode_families::Family;
use mir_target_api::opcode_families::lane_size;

use self::accesses::KINDS;
pub(crate) use self::accesses::{ACCESSES, Access};
pub(crate) use self::formats::Q;
pub(crate) use self::rows::*;
pub(crate) use self::twins::{narrows_into_upper_half, short_form, upper_form};
use crate::fields::{Field, placeholder};
use crate::registers::register_file;

/// Condition codes.
pub(crate) mod cc {
    pub(crate) const EQ: i64 = 0;
    pub(crate) const NE: i64 = 1;
    pub(crate) const HS: i64 = 2;
    pub(crate) const LO: i64 = 3;
    pub(crate) const MI: i64 = 4;
    pub(crate) const PL: i64 = 5;
    pub(crate) const VS: i64 = 6;
    pub(crate) const VC: i64 = 7;
    pub(crate) const HI: i64 = 8;
    pub(crate) const LS: i64 = 9;
    pub(crate) const GE: i64 = 10;
    pub(crate) const LT: i64 = 11;
    pub(crate) const GT: i64 = 12;
    pub(crate) const LE: i64 = 13;

    /// The code that holds when `code` does not.
    pub(crate) const fn inverse(code: i64) -> i64 {
        code ^ 1
    }
}

/// Modifiers of labels.
pub(crate) mod modifier {
    pub(crate) const NAMES: &[&str] =
        &["lo12", "got", "got_lo12", "gottprel", "gottprel_lo12", "tprel_hi12", "tprel_lo12_nc"];
    pub(crate) const LO12: u8 = 1;
    pub(crate) const GOT: u8 = 2;
    pub(crate) const GOT_LO12: u8 = 3;
    pub(crate) const GOTTPREL: u8 = 4;
    pub(crate) const GOTTPREL_LO12: u8 = 5;
    pub(crate) const TPREL_HI12: u8 = 6;
    pub(crate) const TPREL_LO12: u8 = 7;
}

/// The shifts that an instruction can apply to its second operand.
pub(crate) mod shift {
    pub(crate) const LSL: i64 = 0;
    pub(crate) const LSR: i64 = 1;
    pub(crate) const ASR: i64 = 2;
    pub(crate) const ROR: i64 = 3;
}

/// The numbers of `hint`. A processor that lacks the extension of one skips it.
pub(crate) mod hint {
    /// Signs the return address with key A.
    pub(crate) const PACIASP: i64 = 25;
    /// Checks that signature.
    pub(crate) const AUTIASP: i64 = 29;
    /// Marks where a call may arrive.
    pub(crate) const BTI_C: i64 = 34;
    /// Marks where a jump may arrive.
    pub(crate) const BTI_J: i64 = 36;
}

pub(crate) static TEMPLATES: LazyLock<Templates<Field>> =
    LazyLock::new(|| Templates::new(&twins::all_rows(), placeholder));

/// The registers and instructions, which all processors share.
pub(crate) fn isa() -> &'static Arc<Isa> {
    static ISA: LazyLock<Arc<Isa>> = LazyLock::new(|| {
        Arc::new(Isa::new("aarch64", register_file(), &TEMPLATES.rows).with_modifiers(modifier::NAMES))
    });
    &ISA
}

/// The single registers that `register` consists of.
pub(crate) fn parts_of(register: PReg) -> impl DoubleEndedIterator<Item = PReg> + ExactSizeIterator {
    let registers = isa().registers();
    registers.units(register).iter().map(|&unit| registers.register_of_unit(unit))
}

/// The variant of a row of the table.
#[inline]
fn variant(opcode: Opcode) -> Option<usize> {
    Some(ROWS.get(opcode.target_row()?)?.format.into())
}

/// The member of a family of vector instructions for the lanes of `ty`, if there is one. An instruction that widens
/// or narrows goes by its narrower lanes.
pub(crate) fn for_lanes(family: &[Opcode], ty: Type) -> Option<Opcode> {
    family.iter().copied().find(|&row| variant(row) == Some(lane_size(ty)))
}

impl Access {
    /// The kind of `opcode`, if it is a load or a store by a scaled offset.
    #[inline]
    pub(crate) fn by_scaled_offset(opcode: Opcode) -> Option<&'static Self> {
        let kind = variant(opcode)?;
        (BY_SCALED_OFFSET.get(kind) == Some(&opcode)).then(|| &ACCESSES[kind])
    }
}

/// The same access as `row` in another addressing form.
#[inline]
pub(crate) fn in_form(row: Opcode, form: &[Opcode; KINDS]) -> Opcode {
    form[variant(row).expect("an access is a row")]
}
