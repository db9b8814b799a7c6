//! One field of each record, extended: the green bytes of pixels, say.
//!
//! A shuffle would gather the bytes only for the extension to spread them again. Seen as wider lanes, each record is one
//! number, and its field is a shift and a mask away.
//!
//! ```text
//! r g b a r g b a    as two lanes, >> 8, & 0xff    =>    g 0 0 0 g 0 0 0
//! ```

use mir_core::{Constant, InstFlags, Opcode as O, Type, VReg};

use super::range::Sign::{Signed, Unsigned};
use super::rewriter::Rewriter;
use super::{has_usual_lanes, with_bits};
use crate::Tree::*;

impl Rewriter<'_, '_, '_> {
    /// The extension `result` of fields that were just cut from their records, made from those records.
    pub(super) fn extended_truncation(&mut self, result: VReg) -> Option<VReg> {
        let (fields, Unsigned) = self.extended(result)? else { return None };
        let truncation = self.function.defined_by(fields, O::G_TRUNC)?;
        let records = self.function.value(truncation, 1);
        let is_exact = self.function.flags(truncation).contains(InstFlags::NO_UNSIGNED_WRAP);
        if !is_exact || !has_usual_lanes(self.ty(records)) {
            return None;
        }
        let ty = self.ty(result);
        if self.ty(records).bits() <= ty.bits() {
            return Some(self.resize(records, ty.element_bits(), Unsigned));
        }
        // The fields fit the result with or without a sign.
        Some(self.exact_truncation(records, ty, InstFlags::NO_UNSIGNED_WRAP | InstFlags::NO_SIGNED_WRAP))
    }

    /// A truncation with `flags` that say what it does not lose.
    pub(super) fn exact_truncation(&mut self, value: VReg, ty: Type, flags: InstFlags) -> VReg {
        let result = self.function.new_value(ty);
        let truncation = self.define(result, O::G_TRUNC, &[value.into()]);
        self.function.set_flags(truncation, flags);
        result
    }

    /// The extension `result` without its shuffle, if that takes every second, fourth or eighth lane of one vector.
    pub(super) fn extended_stride(&mut self, result: VReg) -> Option<VReg> {
        let (field, sign) = self.extended(result)?;
        self.function.defined_by(field, O::G_SHUFFLE)?;
        let &Shuffle(node, records, _, mask) = self.tree(field) else { return None };
        let lanes = || self.function.shuffle_mask(mask);
        let place = lanes().next()??;
        let stride = lanes().nth(1)??.checked_sub(place)?;
        let (field_bits, record_bits) = (node.ty.element_bits(), node.ty.element_bits() * stride);
        let is_strided = (0..)
            .zip(lanes())
            .all(|(at, lane)| lane.is_none_or(|lane| lane == place + at * stride && lane < records.ty().lanes()));
        if !is_strided || !has_usual_lanes(node.ty) || !matches!(stride, 2 | 4 | 8) || place >= stride {
            return None;
        }
        let is_loaded = self.function.defined_by(records.value(), O::G_LOAD).is_some();
        if record_bits > 64 || is_loaded && self.target.has_strided_loads() {
            return None;
        }

        let whole = self.slice(records.value(), 0, node.ty.lanes() * stride, Constant::Undef);
        let mut value = self.emit(O::G_BITCAST, with_bits(node.ty, record_bits), &[whole]);
        let (bits_below, bits_above) = (place * field_bits, (stride - 1 - place) * field_bits);
        match sign {
            Signed => {
                if bits_above != 0 {
                    value = self.emit_with(O::G_SHL, value, bits_above.into());
                }
                value = self.emit_with(O::G_ASHR, value, (record_bits - field_bits).into());
            }
            Unsigned => {
                if bits_below != 0 {
                    value = self.emit_with(O::G_LSHR, value, bits_below.into());
                }
                if bits_above != 0 {
                    value = self.emit_with(O::G_AND, value, (1 << field_bits) - 1);
                }
            }
        }
        Some(self.resize(value, self.ty(result).element_bits(), sign))
    }
}
