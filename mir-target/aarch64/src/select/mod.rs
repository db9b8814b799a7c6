//! Selection for AArch64.
//!
//! An integer of 8 or 16 bits has arbitrary bits above it. A truth value is 0 or 1 in 32 bits. No value is ever a copy
//! of the zero register or of the stack pointer, as an instruction's field means only one of the two.
//!
//! An operation is first offered to the patterns of its kind. If none takes it, it is a row of [`crate::direct`].

mod arithmetic;
mod bits;
mod compare;
mod constants;
mod constraints;
mod control;
mod float;
mod integer;
mod intrinsics;
mod memory;
mod operands;
mod vector;

use mir_core::{Constant, Convention, Error, Function, Inst, Label, Opcode, Operand, PReg, Reg, RegClass, Type, VReg};
use mir_target_api::opcode_families::width_of;
use mir_target_api::{Abi, AsmPlace, Expander, PairAccess, Selection, Selector, Tree, emit};

pub(crate) use self::bits::extend;
pub(crate) use self::intrinsics::INTRINSICS;
use crate::registers::*;
use crate::table::*;
use crate::target::Aarch64;
use crate::{atomics, pair_atomics};

/// The operand for `value` in a field where register 31 reads as zero.
pub(crate) fn or_zero(s: &Selector<'_>, value: VReg) -> Operand {
    if s.int(value) == Some(0) { ZR.into() } else { value.into() }
}

/// The part of an address that `modifier` names.
fn part(label: Label, offset: i32, modifier: u8) -> Operand {
    Operand::Label { label, offset, modifier }
}

/// The tree of `value`, if its definition is foldable and has one of `opcodes`. Most operands have none of them, and
/// then no tree is built.
#[inline]
fn tree_with<'a>(s: &Selector<'a>, value: VReg, opcodes: &[Opcode], depth: u32) -> Option<&'a Tree<'a>> {
    let definition = s.definition(value)?;
    let is_worth_trying =
        opcodes.contains(&s.opcode(definition)) && s.use_count(value) == 1 && s.is_no_colder(definition);
    is_worth_trying.then(|| s.tree(value, depth))
}

impl Aarch64 {
    /// Selects an operation that only computes.
    fn select_operation(&self, s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
        let (opcode, (to, from)) = (s.opcode(inst), s.result_and_input_types(inst));
        let is_selected = match opcode {
            _ if to.is_vector() || from.is_vector() => vector::select(self, s, inst),
            Opcode::G_ICMP | Opcode::G_FCMP => compare::set(s, inst),
            _ if to.is_int() && from.is_int() => integer::select(s, inst),
            _ => float::select(s, inst),
        };
        if !is_selected {
            let row = self.rows.row(opcode, to, from).ok_or_else(|| s.unsupported(inst))?;
            s.emit_in_place_of(inst, row);
        }
        Ok(())
    }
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
        match s.opcode(inst) {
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
            _ => self.select_operation(s, inst)?,
        }
        Ok(())
    }

    fn materialise(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        constants::materialise(s, to, ty, constant);
    }

    fn copies_misaligned(&self) -> bool {
        self.allows_misaligned
    }

    fn max_live_vectors(&self) -> usize {
        // Constants and values from other blocks are not counted. Extensions are, though most of them fold.
        20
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
        constraints::place(code, ty)
    }

    fn asm_register(&self, name: &str) -> Option<PReg> {
        constraints::register_named(name)
    }
}
