//! Selection for PowerPC.
//!
//! An integer of up to 32 bits has arbitrary bits above it. A truth value is 0 or 1 in all 64 bits, or a condition
//! bit on its way to a branch or a select. No value is ever a copy of a reserved register.

mod atomics;
mod compare;
mod constants;
mod control;
mod float;
mod integer;
mod intrinsics;
mod lanes;
mod logic;
mod memory;
mod products;
mod rotate;
mod vector;

use compare::Test;
pub(super) use intrinsics::{ADD_TOWARD_ZERO_NAME, INTRINSICS};
use mir_core::{Constant, Convention, Error, Function, Inst, Module, Opcode, Operand, PReg, Reg, RegClass, Type, VReg};

use super::registers::*;
use super::table::*;
use super::target::Power;
use super::{fences, pair_atomics};
use mir_target_api::opcode_families::width_of;
use mir_target_api::{Abi, AsmPlace, Expander, Node, PairAccess, Selection, Selector, Tree, emit};

/// The foldable tree of `value`, one level deep, if one of `operations` computes it. So no tree is built for a value
/// that a pattern cannot match.
fn tree_if<'a>(s: &Selector<'a>, value: VReg, operations: &[Opcode]) -> Option<&'a Tree<'a>> {
    let definition = s.definition(value)?;
    operations.contains(&s.opcode(definition)).then(|| s.foldable_tree(value, 1))
}

/// The two inputs of an operation in a tree, in the order of the source, where the tree has a constant last.
fn inputs_of(s: &Selector<'_>, operation: &Node) -> [VReg; 2] {
    s.pair(s.definition(operation.value).expect("an operation has an instruction"))
}

impl Power {
    /// Emits `inst` as the one row that it is on this processor, if there is one.
    fn select_direct(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        let (ty, from) = s.result_and_input_types(inst);
        let Some(row) = self.rows.row(s.opcode(inst), ty, from) else { return false };
        s.emit_in_place_of(inst, row);
        true
    }
}

impl Selection for Power {
    fn abi(&self) -> &Abi {
        self.conventions.platform()
    }

    fn convention(&self, convention: Convention) -> Option<&Abi> {
        self.conventions.get(convention)
    }

    fn class_for(&self, ty: Type) -> RegClass {
        match ty {
            Type::F32 | Type::F64 => FPR,
            _ if ty.is_int() => GPR,
            _ => VECTOR,
        }
    }

    fn select(&self, s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
        use Opcode as O;
        match s.opcode(inst) {
            O::G_LOAD => self.load(s, inst),
            O::G_STORE => self.store(s, inst),
            O::G_BRANCH => control::branch(s, inst),
            O::G_CALL => control::call(s, inst),
            O::G_RETURN => _ = s.finish_call(BLR, &[]),
            O::G_JUMP_TABLE => control::jump_table(s, inst),
            O::G_INDIRECT_BRANCH => _ = emit!(s, JUMP_INDIRECT, s.value(inst, 0)),
            O::G_TRAP => _ = emit!(s, TRAP),
            O::G_ATOMIC_RMW => atomics::read_modify_write(s, inst, self.has_partword_atomics),
            O::G_CMPXCHG => atomics::compare_and_swap(s, inst, self.has_partword_atomics),
            O::G_INTRINSIC if let Some(access) = PairAccess::of(s, inst) => pair_atomics::select(s, inst, access),
            O::G_FENCE => fences::select_fence(s, inst),
            O::G_TLS_ADDRESS => memory::thread_local(s, inst)?,
            O::G_STACK_SAVE => _ = emit!(s, READ_STACK, s.value(inst, 0)),
            O::G_STACK_RESTORE => _ = emit!(s, SET_STACK, s.value(inst, 0)),
            O::G_INTRINSIC => self.select_intrinsic(s, inst)?,
            O::G_SELECT if !s.ty(s.value(inst, 1)).is_vector() => compare::select(s, inst),
            opcode => {
                let (to, from) = s.result_and_input_types(inst);
                let is_selected = match opcode {
                    _ if to.is_vector() || from.is_vector() => self.select_vector(s, inst),
                    O::G_ICMP | O::G_FCMP => {
                        let (condition, inputs) = s.compared(inst);
                        compare::set(s, s.value(inst, 0), condition, inputs);
                        true
                    }
                    _ if to.is_int() && from.is_int() => self.select_integer(s, inst),
                    _ => self.select_float(s, inst),
                };
                return if is_selected { Ok(()) } else { Err(s.unsupported(inst)) };
            }
        }
        Ok(())
    }

    fn materialise(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        self.make_constant(s, to, ty, constant);
    }

    fn max_live_vectors(&self) -> usize {
        // Constants and values from other blocks are not counted, so about half of the 32 registers are left for them.
        14
    }

    fn merges_stores(&self) -> bool {
        true
    }

    fn zero_above(&self, function: &Function, inst: Inst) -> u8 {
        match (function.opcode(inst), function.operands(inst)) {
            (LI, &[_, Operand::Imm(number)]) | (ANDI_RECORD, &[_, _, Operand::Imm(number), ..]) => width_of(number),
            // A mask starts at its bit `first`, counted from the highest.
            (RLWINM, &[.., Operand::Imm(first), Operand::Imm(last)]) if first <= last => (32 - first) as u8,
            (RLDICL, &[.., Operand::Imm(first)]) => (64 - first) as u8,
            _ => function.info(inst).zero_above,
        }
    }

    fn expand(&self, expander: &mut Expander<'_>, inst: Inst) {
        self.expand_early(expander, inst);
    }

    fn can_jump_to(&self, function: &Function, module: &Module, callee: VReg) -> bool {
        control::shares_toc(function, module, callee)
    }

    fn asm_constraint(&self, code: &str, ty: Type) -> Option<AsmPlace> {
        let class = (ty != Type::NONE).then(|| self.class_for(ty));
        Some(match (code, class) {
            ("r" | "b", Some(GPR)) => AsmPlace::Class(GPR),
            ("r" | "b", _) if matches!(ty, Type::F32 | Type::F64) => AsmPlace::Class(GPR),
            ("f" | "d", Some(GPR | FPR)) => AsmPlace::Class(FPR),
            ("v", Some(VECTOR)) => AsmPlace::Class(VECTOR),
            ("wa" | "wd" | "wf" | "ws" | "ww", Some(class @ (FPR | VECTOR))) => AsmPlace::Class(class),
            ("Z" | "Q", _) => AsmPlace::Memory,
            ("I", _) => AsmPlace::Immediate(-0x8000, 0x7fff),
            ("K", _) => AsmPlace::Immediate(0, 0xffff),
            ("O", _) => AsmPlace::Immediate(0, 0),
            _ => return None,
        })
    }

    fn asm_register(&self, name: &str) -> Option<PReg> {
        let numbered =
            |bank: &str, count: usize| name.strip_prefix(bank)?.parse().ok().filter(|&number| number < count);
        match name {
            "cc" => Some(CR0),
            "xer" | "ca" => Some(CARRY),
            "lr" => Some(LR),
            "ctr" => Some(CTR),
            // VSX numbers the float registers and then the vector registers.
            _ if let Some(number) = numbered("vs", 64) => Some(f(number)),
            _ if let Some(number) = numbered("cr", 8) => Some(cr(number)),
            _ => numbered("r", 32).map(r).or(numbered("f", 32).map(f)).or(numbered("v", 32).map(v)),
        }
    }
}
