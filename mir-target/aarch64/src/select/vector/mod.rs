//! Vectors. Legal code has only whole registers; [`crate::shorten`] later finds those of which half is enough.

mod compare;
mod gather;
mod lanes;
mod logic;
mod narrowing;
mod permutes;
mod products;
mod rows;
mod shuffle;
mod sums;
mod widening;

use mir_core::{Inst, Opcode as O, Type};
use mir_target_api::Selector;

pub(super) use self::compare::WholeMaskTest;
pub(super) use self::rows::select_row;
use crate::target::Aarch64;

/// Selects `inst`, unless it is one row with the same operands.
pub(super) fn select(target: &Aarch64, s: &mut Selector<'_>, inst: Inst) -> bool {
    match s.opcode(inst) {
        O::G_ADD => return sums::add(s, inst, target.has_dot_products),
        O::G_SUB => return sums::subtract(s, inst),
        O::G_OR => return logic::select(s, inst) || sums::add_disjoint(s, inst, target.has_dot_products),
        O::G_AND | O::G_XOR => return logic::select(s, inst),
        O::G_FADD | O::G_FSUB => return products::contract(s, inst),
        O::G_FABS => return sums::float_difference(s, inst),
        O::G_TRUNC_PAIR => return narrowing::truncate(s, inst),
        O::G_PACK_SSAT | O::G_PACK_SUSAT | O::G_PACK_USAT => narrowing::saturate(s, inst),
        O::G_ZEXT_HALF | O::G_SEXT_HALF => widening::extend(s, inst),
        O::G_MUL | O::G_FMUL => products::multiply(s, inst),
        O::G_FMA | O::G_FMULADD => products::fuse(s, inst),
        O::G_SMULH | O::G_UMULH | O::G_SMULH_ROUND => products::high_half(s, inst),
        O::G_SDOT | O::G_UDOT => sums::dot_product(s, inst),
        O::G_SADD_GROUPS | O::G_UADD_GROUPS => {
            sums::add_groups(s, inst, [0, 2].map(|index| s.value(inst, index)), target.has_dot_products)
        }
        O::G_SHL | O::G_LSHR | O::G_ASHR => logic::shift(s, inst),
        O::G_ROTL | O::G_ROTR => return logic::rotate(s, inst),
        O::G_ICMP | O::G_FCMP => compare::select(s, inst),
        O::G_SELECT => compare::blend(s, inst),
        O::G_MASK_BITS => compare::mask_bits(s, inst),
        O::G_INSERT_LANE => return lanes::insert(s, inst),
        O::G_EXTRACT_LANE => return lanes::extract(s, inst),
        O::G_SPLAT => lanes::splat(s, s.value(inst, 0), s.value(inst, 1)),
        O::G_SHUFFLE => shuffle::select(s, inst),
        _ => return false,
    }
    true
}

/// The whole vector of integers of `bits`.
fn with_lanes(bits: u32) -> Type {
    Type::int(bits).vector(128 / bits)
}

/// The whole vector whose lanes are half as wide as those of `ty`.
fn narrower(ty: Type) -> Type {
    with_lanes(ty.element_bits() / 2)
}
