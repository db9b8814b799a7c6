//! Selection for x86-64.
//!
//! An integer of 8 or 16 bits has arbitrary bits above it, and is mostly computed on 32. A truth value is 0 or 1 in
//! the low byte.

mod address;
mod atomics;
mod compare;
mod control;
mod flags;
mod float;
mod fused;
mod integer;
mod intrinsics;
mod lanes;
mod masked;
mod memory;
mod rounding;
mod shift;
mod shuffle;
mod vector;
mod vector_intrinsics;
mod x87;

pub(super) use atomics::Locked;
pub(super) use flags::readers as flag_readers;
pub(super) use intrinsics::INTRINSICS;
use mir_core::{
    Block, Constant, Convention, Error, Function, Inst, Label, Memory, Module, Opcode, Operand, PReg, Reg, RegClass,
    Type, VReg,
};

pub(super) use fused::with_other_input_overwritten;
pub(super) use masked::MASKED_ACCESSES;

use self::address::Address;
use super::features::Features;
use super::registers::*;
use super::rows::table;
use super::table::*;
use super::target::X86;
use super::vex::{at_width, ymm};
use mir_target_api::widths::width_of;
use mir_target_api::{Abi, AsmPlace, Expander, PairAccess, Selection, Selector, emit};

/// The size of the widest register.
const MAX_CONSTANT_BYTES: usize = 32;

/// The bits that an instruction on exactly `ty` works on.
fn exact_bits(ty: Type) -> u32 {
    ty.bits().max(8)
}

/// The bits that an instruction works on when those above `ty` do not matter.
fn register_bits(ty: Type) -> u32 {
    ty.bits().max(32)
}

/// The immediate for the constant `value`, if it has one.
fn immediate(s: &Selector<'_>, value: mir_core::VReg) -> Option<i64> {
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
            O::G_STORE if lanes::store_part(s, inst) => {}
            O::G_STORE => memory::store(s, inst),
            O::G_BRANCH => control::branch(s, inst),
            O::G_CALL => control::call(s, inst),
            O::G_RETURN => control::return_(s, inst),
            O::G_JUMP_TABLE => control::jump_table(s, inst),
            O::G_INDIRECT_BRANCH => control::indirect_branch(s, inst),
            O::G_TRAP => _ = emit!(s, UD2),
            O::G_ATOMIC_RMW => memory::read_modify_write(s, inst),
            O::G_CMPXCHG => memory::compare_and_swap(s, inst),
            O::G_INTRINSIC if let Some(access) = PairAccess::of(s, inst) => atomics::select_pair(s, inst, access),
            O::G_INTRINSIC if let Some(locked) = Locked::named(s.intrinsic_name(inst)) => {
                locked.select(s, inst).ok_or_else(|| s.unsupported(inst))?;
            }
            O::G_FENCE => memory::fence(s, inst),
            O::G_TLS_ADDRESS => memory::thread_local(s, inst)?,
            O::G_STACK_SAVE => _ = emit!(s, MOV64rr, s.value(inst, 0), RSP),
            O::G_STACK_RESTORE => _ = emit!(s, SET_STACK, s.value(inst, 0)),
            O::G_INTRINSIC if let Some(row) = self.vector_intrinsic(s.intrinsic_name(inst)) => {
                vector_intrinsics::select(s, inst, row).ok_or_else(|| s.unsupported(inst))?;
            }
            O::G_INTRINSIC if MASKED_ACCESSES.contains(&s.intrinsic_name(inst)) => {
                self.select_masked(s, inst).ok_or_else(|| s.unsupported(inst))?;
            }
            O::G_INTRINSIC => intrinsics::select(s, inst)?,
            O::COPY if control::copy_upper_half(s, inst) => {}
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
        match constant {
            Constant::Int(number) if ty.is_int() => {
                let number = if ty == Type::I64 { number } else { ty.zero_extend(number) as i64 };
                emit!(s, if u32::try_from(number).is_ok() { MOV32ri } else { MOV64ri }, to, number);
            }
            Constant::Slot(slot, offset) => _ = emit!(s, LEA64r, to, slot, Operand::None, 1, i64::from(offset)),
            Constant::Address(label, offset) => address::materialise_label(s, to, label, offset),
            _ if ty.is_int() => {
                let bytes = s.constant_bytes(ty, constant);
                let number = i128::from_le_bytes(bytes) as i64;
                self.materialise(s, to, ty, Constant::Int(ty.sign_extend(number)));
            }
            _ => self.materialise_in_vector(s, to, ty, constant),
        }
    }

    fn preferred_opcodes(&self) -> &[Opcode] {
        if self.has(Features::AVX) { &table().vex_for_row } else { &[] }
    }

    fn multiplies_quickly(&self, factor: i64) -> bool {
        matches!(factor, 3 | 5 | 9)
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

    fn refine(&self, function: &mut Function, block: Block) {
        flags::reuse(function, block);
    }

    fn expand(&self, expander: &mut Expander<'_>, inst: Inst) {
        let is_select = |opcode: Opcode| matches!(opcode, SELECT_SS | SELECT_SD | SELECT_V);
        if is_select(expander.function.opcode(inst)) {
            expander.select_as_diamond(inst, is_select, |out, condition, then| _ = emit!(out, JCC, then, condition[0]));
        }
    }

    fn asm_constraint(&self, code: &str, ty: Type) -> Option<AsmPlace> {
        let fits_integer = ty != Type::NONE && ty.bits() <= 64;
        Some(match code {
            "r" | "q" | "l" if fits_integer => AsmPlace::Class(if ty.bits() > 32 { GPR64 } else { GPR32 }),
            "x" | "v" if ty != Type::F80 => AsmPlace::Class(match ty.bits() {
                ..64 => FPR32,
                64..128 => FPR64,
                256 => VEC256,
                _ => VEC128,
            }),
            "a" | "c" | "d" | "b" | "S" | "D" if fits_integer => {
                AsmPlace::Register([RAX, RCX, RDX, RBX, RSI, RDI]["acdbSD".find(code)?])
            }
            "A" if fits_integer => AsmPlace::Register(RAX),
            "Q" if fits_integer => AsmPlace::OneOf(&[RAX, RCX, RDX, RBX]),
            "R" if fits_integer => AsmPlace::OneOf(&[RAX, RCX, RDX, RSI, RDI, RBX]),
            "{st}" | "{st(0)}" | "{st(1)}" if matches!(ty, Type::F32 | Type::F64 | Type::F80) => {
                AsmPlace::Stack(FPSTACK, code.contains('1').into())
            }
            _ if fits_integer && code.starts_with("{@cc") => {
                AsmPlace::Condition("\n\tset? ${#:b}\n\t$(movzbl ${#:b}, ${#:k}$|movzx ${#:k}, ${#:b}$)")
            }
            "L" => AsmPlace::UncheckedImmediate,
            "Yz" => AsmPlace::Register(XMM0),
            "I" => AsmPlace::Immediate(0, 31),
            "J" => AsmPlace::Immediate(0, 63),
            "K" => AsmPlace::Immediate(-128, 127),
            "M" => AsmPlace::Immediate(0, 3),
            "N" => AsmPlace::Immediate(0, 255),
            "O" => AsmPlace::Immediate(0, 127),
            "e" => AsmPlace::Immediate(i32::MIN.into(), i32::MAX.into()),
            "Z" => AsmPlace::Immediate(0, u32::MAX.into()),
            _ => return None,
        })
    }

    fn asm_register(&self, name: &str) -> Option<PReg> {
        let name = name.to_ascii_lowercase().replace("ymm", "xmm").replace("zmm", "xmm");
        let number = |kind: &str| name.strip_prefix(kind)?.trim_matches(['(', ')']).parse::<u8>().ok();
        // No value is ever kept in these.
        let is_unused = ["st", "mm", "k", "tmm"].into_iter().filter_map(number).any(|number| number < 8)
            || matches!(number("xmm").or(number("r")), Some(16..32));
        match name.as_str() {
            _ if is_unused || name == "st" => Some(FPSTACK),
            "cc" | "flags" | "eflags" | "dirflag" | "fpsr" | "fpcr" | "mxcsr" => Some(EFLAGS),
            _ => (0..32).map(PReg::new).find(|&register| (0..4).any(|size| assembly_name(register, size) == name)),
        }
    }
}

impl X86 {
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

/// The address and the memory operand of `bytes` in the constant pool.
fn pool_entry(s: &mut Selector<'_>, bytes: &[u8]) -> (Address, Memory) {
    let label = Label::Constant(s.add_bytes(bytes));
    (Address::of_label(label, 0, 0), Memory::constant(bytes.len() as u32, bytes.len() as u64))
}
