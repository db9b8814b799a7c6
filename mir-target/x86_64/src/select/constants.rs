//! Constants in registers and in the constant pool.

use mir_core::{Constant, Label, Memory, Operand, Reg, Type};
use mir_target_api::{Selector, emit};

use super::address::{Address, MAX_CONSTANT_BYTES, pool_entry};
use crate::features::Features;
use crate::table::*;
use crate::target::X86;
use crate::vex::{at_width, ymm};

impl X86 {
    /// Puts `constant` in `to`. The flags may be live, so an integer zero is a move until the pass `peepholes`.
    pub(super) fn materialise_constant(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        match constant {
            Constant::Int(number) if ty.is_int() => materialise_integer(s, to, ty, number),
            Constant::Slot(slot, offset) => _ = emit!(s, LEA64r, to, slot, Operand::None, 1, i64::from(offset)),
            Constant::Address(label, offset) => materialise_label(s, to, label, offset),
            _ if ty.is_int() => {
                let number = i128::from_le_bytes(s.constant_bytes(ty, constant)) as i64;
                materialise_integer(s, to, ty, ty.sign_extend(number));
            }
            _ => self.materialise_in_vector(s, to, ty, constant),
        }
    }

    /// Emits the constant of a float or a vector.
    fn materialise_in_vector(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        // With VEX, clearing an `xmm` register clears the whole `ymm` register.
        let (clear, load, size) = match ty {
            Type::F32 => (SS_SET0, MOVSSrm, 4),
            Type::F64 => (SD_SET0, MOVSDrm, 8),
            _ if ty.bits() == 256 => (V_SET0, ymm(MOVUPSrm), 32),
            _ => (V_SET0, MOVAPSrm, 16),
        };
        let bytes = &s.constant_bytes::<MAX_CONSTANT_BYTES>(ty, constant)[..size];
        let compares_whole_register = size == 16 || size == 32 && self.has(Features::AVX2);
        if bytes.iter().all(|&byte| byte == 0) {
            emit!(s, clear, to);
        } else if compares_whole_register && bytes.iter().all(|&byte| byte == 0xff) {
            emit!(s, at_width(V_SETALLONES, ty), to);
        } else {
            let (address, memory) = pool_entry(s, bytes);
            address.emit(s, load, &[to.into()], &[], Some(memory));
        }
    }
}

/// A move of 32 bits is shorter, and clears the rest of the register.
fn materialise_integer(s: &mut Selector<'_>, to: Reg, ty: Type, number: i64) {
    let number = if ty == Type::I64 { number } else { ty.zero_extend(number) as i64 };
    emit!(s, if u32::try_from(number).is_ok() { MOV32ri } else { MOV64ri }, to, number);
}

/// The address of a label is a distance from the code if the linker fixes that, and else in the global offset table.
fn materialise_label(s: &mut Selector<'_>, to: Reg, label: Label, offset: i32) {
    if s.is_near(label) && i64::from(offset).abs() < Address::LARGEST_OFFSET {
        Address::of_label(label, offset, 0).emit(s, LEA64r, &[to.into()], &[], None);
    } else if offset != 0 {
        let base = s.new_constant(Type::I64, Constant::Address(label, 0));
        emit!(s, LEA64r, to, base, Operand::None, 1, i64::from(offset));
    } else {
        let entry = Address::of_label(label, 0, modifier::GOTPCREL);
        entry.emit(s, MOV64rm, &[to.into()], &[], Some(Memory::constant(8, 8)));
    }
}
