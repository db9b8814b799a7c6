//! Selection for x86-64: the hooks, and which file has the patterns for each generic operation.
//!
//! An integer of 8 or 16 bits has arbitrary bits above it, and is mostly computed on 32. A truth value is 0 or 1 in
//! the low byte.

mod address;
mod asm_constraints;
mod atomics;
mod bits;
mod compare;
mod constants;
mod control;
mod flags;
mod float;
mod float_select;
mod fused;
mod integer;
mod intrinsics;
mod lanes;
mod masked;
mod memory;
mod multiply;
mod partial_loads;
mod rounding;
mod shift;
mod shuffle;
mod vector;
mod vector_intrinsics;
mod version1;
mod x87;

use mir_core::{
    Block, Constant, Convention, Error, Function, Inst, Label, Module, Opcode, Operand, PReg, Reg, RegClass, Type, VReg,
};
use mir_target_api::opcode_families::width_of;
use mir_target_api::{Abi, AsmPlace, Expander, Selection, Selector, emit};

pub(crate) use self::control::has_ymm;
pub(crate) use self::flags::readers as flag_readers;
pub(crate) use self::fused::with_other_input_overwritten;
pub(crate) use self::version1::keep_upper_halves_before;
use crate::features::Features;
use crate::registers::*;
use crate::rows::table;
use crate::table::*;
use crate::target::X86;

/// The bits that an instruction on exactly `ty` works on.
fn exact_bits(ty: Type) -> u32 {
    ty.bits().max(8)
}

/// The bits that an instruction works on when those above `ty` do not matter.
fn register_bits(ty: Type) -> u32 {
    ty.bits().max(32)
}

/// The immediate for the constant `value`, if it has one.
fn immediate(s: &Selector<'_>, value: VReg) -> Option<i64> {
    let number = s.int(value)?;
    if s.ty(value) == Type::I1 { Some(number & 1) } else { i32::try_from(number).ok().map(i64::from) }
}

impl Selection for X86 {
    fn abi(&self) -> &Abi {
        self.conventions.platform()
    }

    fn convention(&self, convention: Convention) -> Option<&Abi> {
        self.conventions.get(convention)
    }

    /// A `coldcc` function keeps the register that an indirect jump needs.
    fn can_jump_to(&self, function: &Function, module: &Module, callee: VReg) -> bool {
        let is_near =
            |constant| matches!(constant, Constant::Address(Label::Symbol(symbol), 0) if module[symbol].is_near());
        function.signature.convention != Convention::Cold || function.constant(callee).is_some_and(is_near)
    }

    fn class_for(&self, ty: Type) -> RegClass {
        match ty {
            Type::I64 => GPR64,
            Type::F32 => FPR32,
            Type::F64 => FPR64,
            _ if ty.is_int() => GPR32,
            _ if ty.bits() == 256 => VEC256,
            _ => VEC128,
        }
    }

    fn select(&self, s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
        use Opcode as O;
        let opcode = s.opcode(inst);
        match opcode {
            O::G_LOAD => memory::load(s, inst),
            O::G_STORE if s.may_have_vectors() && lanes::store_part(s, inst) => {}
            O::G_STORE if self.has(Features::MOVBE) && bits::store_swapped(s, inst) => {}
            O::G_STORE => memory::store(s, inst),
            O::G_BRANCH => control::branch(s, inst),
            O::G_CALL => control::call(s, inst),
            O::G_RETURN => control::return_(s, inst),
            O::G_JUMP_TABLE => control::jump_table(s, inst),
            O::G_INDIRECT_BRANCH => control::indirect_branch(s, inst),
            O::G_TRAP => _ = emit!(s, UD2),
            O::G_ATOMIC_RMW => memory::read_modify_write(s, inst),
            O::G_CMPXCHG => memory::compare_and_swap(s, inst),
            O::G_FENCE => memory::fence(s, inst),
            O::G_TLS_ADDRESS => memory::thread_local(s, inst)?,
            O::G_STACK_SAVE => _ = emit!(s, MOV64rr, s.value(inst, 0), RSP),
            O::G_STACK_RESTORE => _ = emit!(s, SET_STACK, s.value(inst, 0)),
            O::G_INTRINSIC => self.select_intrinsic(s, inst)?,
            O::COPY if version1::copy_upper_half(s, inst) => {}
            O::COPY => x87::copy(s, inst),
            O::G_SELECT if !s.ty(s.value(inst, 1)).is_vector() => compare::select(s, inst),
            _ => {
                let (to, from) = s.result_and_input_types(inst);
                let is_selected = match opcode {
                    _ if to.is_vector() || from.is_vector() => self.select_vector(s, inst),
                    O::G_ICMP | O::G_FCMP => compare::set(s, inst),
                    _ if to.is_int() && from.is_int() => self.select_integer(s, inst),
                    _ => self.select_float(s, inst),
                };
                if !is_selected {
                    return Err(s.unsupported(inst));
                }
            }
        }
        Ok(())
    }

    fn materialise(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        self.materialise_constant(s, to, ty, constant);
    }

    fn preferred_opcodes(&self) -> &[Opcode] {
        if self.has(Features::AVX) { &table().vex_for_row } else { &[] }
    }

    fn multiplies_quickly(&self, factor: i64) -> bool {
        matches!(factor, 3 | 5 | 9)
    }

    fn max_live_vectors(&self) -> usize {
        // Two of the 16 registers are left for constants and temporaries.
        14
    }

    fn merges_stores(&self) -> bool {
        true
    }

    fn zero_above(&self, function: &Function, inst: Inst) -> u8 {
        match (function.opcode(inst), function.operands(inst)) {
            (MOV32ri, [_, Operand::Imm(number)]) | (AND32ri, [_, _, Operand::Imm(number), ..]) => {
                width_of(number & 0xffff_ffff)
            }
            (AND64ri, [_, _, Operand::Imm(number), ..]) => width_of(*number),
            (SHR32ri, [_, _, Operand::Imm(count), ..]) => 32 - (count & 31) as u8,
            (SHR64ri, [_, _, Operand::Imm(count), ..]) => 64 - (count & 63) as u8,
            _ => function.info(inst).zero_above,
        }
    }

    fn reuse_flags(&self, function: &mut Function, block: Block) -> usize {
        flags::reuse(function, block)
    }

    fn expand(&self, expander: &mut Expander<'_>, inst: Inst) {
        let is_select = |opcode: Opcode| matches!(opcode, SELECT_SS | SELECT_SD | SELECT_V);
        if is_select(expander.function.opcode(inst)) {
            expander.select_as_diamond(inst, is_select, |out, condition, then| _ = emit!(out, JCC, then, condition[0]));
        }
    }

    fn asm_constraint(&self, code: &str, ty: Type) -> Option<AsmPlace> {
        asm_constraints::place_for(code, ty)
    }

    fn asm_register(&self, name: &str) -> Option<PReg> {
        asm_constraints::register_named(name)
    }
}
