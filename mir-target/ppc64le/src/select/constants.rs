//! Constants. Each is one instruction, if only a pseudo-instruction, so that the allocator can rematerialise it.

use mir_core::{Constant, Label, Operand, Reg, Type};

use crate::table::*;
use crate::target::Power;
use mir_target_api::{Selector, emit};

/// A larger offset from a symbol might leave the range that the TOC pointer reaches.
const LARGEST_FOLDED_OFFSET: u32 = 1 << 24;

impl Power {
    pub(super) fn make_constant(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        match constant {
            Constant::Slot(slot, offset) => _ = emit!(s, SLOT_ADDRESS, to, slot, i64::from(offset)),
            Constant::Address(label, offset) if s.is_near(label) && offset.unsigned_abs() < LARGEST_FOLDED_OFFSET => {
                emit!(s, ADDRESS, to, Operand::Label { label, offset, modifier: 0 });
            }
            Constant::Address(label, 0) => _ = emit!(s, GOT_ADDRESS, to, label),
            Constant::Address(label, offset) => {
                let base = s.new_constant(ty, Constant::Address(label, 0));
                let offset = s.new_int(ty, offset.into());
                self.add(s, to, [base, offset]);
            }
            _ => {
                let bytes = &s.constant_bytes::<16>(ty, constant)[..ty.bytes() as usize];
                if ty.is_int() { make_integer(s, to, ty, bytes) } else { make_float_or_vector(s, to, bytes) }
            }
        }
    }
}

fn make_integer(s: &mut Selector<'_>, to: Reg, ty: Type, bytes: &[u8]) {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
    let number = if ty == Type::I1 { bits & 1 } else { ty.sign_extend(bits) };
    if is_short(number) {
        emit!(s, LI, to, number);
    } else if number & 0xffff == 0 && is_short(number >> 16) {
        emit!(s, LIS, to, number >> 16);
    } else {
        emit!(s, NUMBER, to, number);
    }
}

fn make_float_or_vector(s: &mut Selector<'_>, to: Reg, bytes: &[u8]) {
    let repeated_byte = bytes.iter().all(|&byte| byte == bytes[0]).then_some(i64::from(bytes[0] as i8));
    match (bytes.len(), repeated_byte) {
        (16, Some(byte @ -16..16)) => emit!(s, VSPLTISB, to, byte),
        (_, Some(0)) => emit!(s, FLOAT_ZERO, to),
        (16, _) => emit!(s, POOL_VECTOR, to, Label::Constant(s.add_bytes(bytes))),
        (8, _) => emit!(s, POOL_DOUBLE, to, Label::Constant(s.add_bytes(bytes))),
        _ => emit!(s, POOL_SINGLE, to, Label::Constant(s.add_bytes(bytes))),
    };
}
