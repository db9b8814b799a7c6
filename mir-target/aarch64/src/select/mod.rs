//! Selection for AArch64.
//!
//! An integer of 8 or 16 bits has arbitrary bits above it. A truth value is 0 or 1 in 32 bits. No value is ever a copy
//! of the zero register or of the stack pointer, as an instruction's field means only one of the two.

mod compare;
mod control;
mod float;
mod integer;
mod intrinsics;
mod memory;
mod operands;
mod vector;

pub(super) use float::float_opcode;
pub(super) use integer::extend;
pub(super) use intrinsics::INTRINSICS;
pub(super) use memory::in_form;
use mir_core::{
    Constant, Convention, Error, Function, Inst, Label, Memory, Opcode, Operand, PReg, Reg, RegClass, Type, VReg,
};
pub(super) use vector::vector_opcode;

use super::immediates::{code_of_float, pieces_unlike};
use super::registers::*;
use super::table::*;
use super::target::Aarch64;
use super::{atomics, late, pair_atomics};
use mir_target_api::widths::{by_width, width_of};
use mir_target_api::{Abi, AsmPlace, Expander, PairAccess, Selection, Selector, emit};

/// The operand for `value` in a field where register 31 reads as zero.
pub(super) fn or_zero(s: &Selector<'_>, value: VReg) -> Operand {
    if s.int(value) == Some(0) { ZR.into() } else { value.into() }
}

fn part(label: Label, offset: i32, modifier: u8) -> Operand {
    Operand::Label { label, offset, modifier }
}

impl Selection for Aarch64 {
    fn abi(&self) -> &Abi {
        self.conventions.platform()
    }

    fn convention(&self, convention: Convention) -> Option<&Abi> {
        self.conventions.get(convention)
    }

    fn class_for(&self, ty: Type) -> RegClass {
        match ty {
            Type::I64 => GPR64,
            Type::F32 => FPR32,
            Type::F64 => FPR64,
            _ if ty.is_int() => GPR32,
            _ => VEC128,
        }
    }

    fn select(&self, s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
        use Opcode as O;
        let opcode = s.opcode(inst);
        match opcode {
            O::G_LOAD => memory::load(s, inst),
            O::G_STORE => memory::store(s, inst),
            O::G_BRANCH => control::branch(s, inst),
            O::G_CALL => control::call(s, inst),
            O::G_RETURN => _ = s.finish_call(RET, &[]),
            O::G_JUMP_TABLE => control::jump_table(s, inst),
            O::G_INDIRECT_BRANCH => _ = emit!(s, BR, s.value(inst, 0)),
            O::G_TRAP => _ = emit!(s, BRK, 1),
            O::G_ATOMIC_RMW => atomics::select_read_modify_write(s, inst, self.has_lse),
            O::G_CMPXCHG => atomics::select_compare_and_swap(s, inst, self.has_lse),
            O::G_INTRINSIC if let Some(access) = PairAccess::of(s, inst) => {
                pair_atomics::select(s, inst, access, self.has_lse)
            }
            O::G_FENCE => atomics::select_fence(s, s.memory(inst).copied()),
            O::G_TLS_ADDRESS => memory::thread_local(s, inst)?,
            O::G_STACK_SAVE => _ = emit!(s, READ_STACK, s.value(inst, 0)),
            O::G_STACK_RESTORE => _ = emit!(s, SET_STACK, s.value(inst, 0)),
            O::G_INTRINSIC => intrinsics::select(s, inst)?,
            O::G_SELECT if !s.ty(s.value(inst, 1)).is_vector() => compare::select(s, inst),
            _ => {
                let (to, from) = s.result_and_input_types(inst);
                let is_selected = match opcode {
                    _ if to.is_vector() || from.is_vector() => vector::select(s, inst),
                    O::G_ICMP | O::G_FCMP => compare::set(s, inst),
                    _ if to.is_int() && from.is_int() => integer::select(s, inst),
                    _ => float::select(s, inst),
                };
                if !is_selected {
                    return Err(s.unsupported(inst));
                }
            }
        }
        Ok(())
    }

    fn materialise(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        const LARGEST_FOLDED_OFFSET: u32 = 1 << 20;
        match constant {
            Constant::Slot(slot, offset @ -4095..=4095) => _ = emit!(s, SLOT_ADDRESS, to, slot, i64::from(offset)),
            Constant::Slot(slot, offset) => {
                let (base, offset) = (s.new_constant(ty, Constant::Slot(slot, 0)), s.new_int(ty, offset.into()));
                integer::add(s, to, ty, [base, offset]);
            }
            Constant::Address(label, offset) if s.is_near(label) && offset.unsigned_abs() < LARGEST_FOLDED_OFFSET => {
                emit!(s, ADDRESS, to, part(label, offset, 0));
            }
            Constant::Address(label, 0) => _ = emit!(s, GOT_ADDRESS, to, label),
            Constant::Address(label, offset) => {
                let (base, offset) = (s.new_constant(ty, Constant::Address(label, 0)), s.new_int(ty, offset.into()));
                integer::add(s, to, ty, [base, offset]);
            }
            Constant::Int(number) if ty.is_vector() && number != 0 => {
                let lane = s.new_int(ty.as_int().element(), number);
                emit!(s, vector::with_scalar(DUPvB, s.ty(lane)), to, lane);
            }
            _ => {
                let bytes = s.constant_bytes::<16>(ty, constant);
                materialise_bytes(s, to, ty, &bytes[..ty.bytes() as usize]);
            }
        }
    }

    fn copies_misaligned(&self) -> bool {
        self.allows_misaligned
    }

    fn merges_stores(&self) -> bool {
        self.allows_misaligned
    }

    fn zero_above(&self, function: &Function, inst: Inst) -> u8 {
        match (function.opcode(inst), function.operands(inst)) {
            (MOVZW, &[_, Operand::Imm(piece), Operand::Imm(shift)]) => width_of(piece << shift),
            (ANDWri | ANDXri, &[_, _, Operand::Imm(mask)]) => width_of(mask),
            (UBFMW | UBFMX, &[_, _, Operand::Imm(low), Operand::Imm(high)]) if low <= high => (high - low + 1) as u8,
            _ => function.info(inst).zero_above,
        }
    }

    fn expand(&self, expander: &mut Expander<'_>, inst: Inst) {
        if expander.function.opcode(inst) == SELECT_V {
            expander.select_as_diamond(
                inst,
                |opcode| opcode == SELECT_V,
                |out, condition, then| _ = emit!(out, BCC, condition[0], then),
            );
        }
    }

    fn asm_constraint(&self, code: &str, ty: Type) -> Option<AsmPlace> {
        Some(match code {
            "r" if ty != Type::NONE && ty.bits() <= 64 => AsmPlace::Class(if ty.bits() > 32 { GPR64 } else { GPR32 }),
            "w" => AsmPlace::Class([FPR32, FPR64, VEC128][(ty.bits() / 64).min(2) as usize]),
            "x" => AsmPlace::OneOf(
                const {
                    &[
                        v(7),
                        v(6),
                        v(5),
                        v(4),
                        v(3),
                        v(2),
                        v(1),
                        v(0),
                        v(8),
                        v(9),
                        v(10),
                        v(11),
                        v(12),
                        v(13),
                        v(14),
                        v(15),
                    ]
                },
            ),
            "y" => AsmPlace::OneOf(const { &[v(7), v(6), v(5), v(4), v(3), v(2), v(1), v(0)] }),
            _ if ty.is_int() && code.starts_with("{@cc") => AsmPlace::Condition("\n\tcset ${#:w}, ?"),
            "K" | "L" | "M" | "N" => AsmPlace::UncheckedImmediate,
            "Q" => AsmPlace::Memory,
            "I" => AsmPlace::Immediate(0, 4095),
            "J" => AsmPlace::Immediate(-4095, 0),
            "Z" | "z" => AsmPlace::Immediate(0, 0),
            "S" => AsmPlace::Immediate(i64::MIN, i64::MAX),
            _ => return None,
        })
    }

    fn asm_register(&self, name: &str) -> Option<PReg> {
        let name = name.to_ascii_lowercase();
        let numbered =
            |views: &[char], count: usize| name.strip_prefix(views)?.parse().ok().filter(|&number| number < count);
        match name.as_str() {
            "cc" | "nzcv" => Some(NZCV),
            // No value is ever kept in these.
            _ if matches!(&*name, "fpsr" | "fpcr" | "ffr") || numbered(&['p'], 16).is_some() => Some(NZCV),
            "fp" => Some(FP),
            "lr" => Some(LR),
            "sp" => Some(SP),
            _ => numbered(&['w', 'x', 'r'], 31)
                .map(x)
                .or_else(|| numbered(&['b', 'h', 's', 'd', 'q', 'v', 'z'], 32).map(v)),
        }
    }
}

fn materialise_bytes(s: &mut Selector<'_>, to: Reg, ty: Type, bytes: &[u8]) {
    let number = bytes.iter().take(8).rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
    if ty.is_int() {
        let number = ty.zero_extend(number as i64);
        let bits = if number >> 32 == 0 { 32 } else { 64 };
        match late::one_move(number, bits) {
            Some((opcode, operands)) => s.emit(opcode, &[&[to.into()], &operands[..]].concat()),
            None => emit!(s, sized(MOVWi, bits), to, number as i64),
        };
    } else if bytes.iter().all(|&byte| byte == 0) {
        emit!(s, FZEROS.after(bytes.len() / 8), to);
    } else if let Some(code) =
        ty.is_float().then(|| code_of_float(number, ty.bits().min(64))).flatten().filter(|_| bytes.len() <= 8)
    {
        emit!(s, by_width(FMOVSi, ty), to, i64::from(code));
    } else if bytes.len() <= 8 && pieces_unlike(number, 64, 0).count() <= 2 {
        let bits = s.new_int(ty.as_int(), number as i64);
        emit!(s, by_width(FMOVWS, ty), to, bits);
    } else {
        let (label, size) = (Label::Constant(s.add_bytes(bytes)), bytes.len() as u32);
        let page = s.compute(ADRP, Type::I64, &[label.into()]);
        let operands = [to.into(), page.into(), part(label, 0, modifier::LO12)];
        s.emit_with_memory(
            if size == 8 { LDRDui } else { LDRQui },
            &operands,
            Some(Memory::constant(size, size.into())),
        );
    }
}
