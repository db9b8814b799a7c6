//! Its legality, selection and frames. They fold nothing: the code only has to be right.

use std::sync::LazyLock;

use mir_core::{
    ClobberSet, Commute, Condition, Constant, Error, Function, Inst, Opcode, Operand, PReg, Reg, RegClass, Slot, Type,
    VReg,
};
use mir_regalloc::{CoalescerHooks, SpillHooks, TwoAddressHooks};
use mir_target::emit::Cfi;
use mir_target::legalise::{Action, Legality};
use mir_target::{Abi, Finishing, FramePlan, Inserter, Selection, Selector, VaField, emit};

use super::machine::*;

pub(super) struct Arm;

impl Commute for Arm {}
impl TwoAddressHooks for Arm {}
impl CoalescerHooks for Arm {}
impl SpillHooks for Arm {}

impl Legality for Arm {
    fn word(&self) -> Type {
        Type::I32
    }

    fn action(&self, opcode: Opcode, ty: Type, from: Type) -> Action {
        match opcode {
            // These would see the arbitrary upper bits of a narrow integer.
            Opcode::G_LSHR | Opcode::G_ASHR | Opcode::G_UDIV | Opcode::G_SDIV | Opcode::G_ICMP => {
                if ty == Type::I32 {
                    Action::Legal
                } else {
                    Action::Promote
                }
            }
            _ => Action::minimal(opcode, ty, from),
        }
    }

    fn min_jump_table_cases(&self) -> Option<u32> {
        Some(4)
    }
}

const ARGUMENTS: [PReg; 4] = [PReg::new(0), PReg::new(1), PReg::new(2), PReg::new(3)];
/// Every frame starts with room for the argument registers, which a variadic function stores there.
const HOME_BYTES: i32 = 16;

fn code_of(condition: Condition) -> i64 {
    let name = match condition {
        Condition::Ult => "lo",
        Condition::Ule => "ls",
        Condition::Ugt => "hi",
        Condition::Uge => "hs",
        signed => signed.name().trim_start_matches('s'),
    };
    CONDITIONS.iter().position(|&known| known == name).unwrap() as i64
}

fn with_number(s: &mut Selector<'_>, opcode: Opcode, value: VReg, number: i64) -> VReg {
    let number = s.new_int(Type::I32, number);
    s.compute(opcode, Type::I32, &[value.into(), number.into()])
}

/// Sets the flags by the truth value `condition`, and returns the code under which it holds.
fn test(s: &mut Selector<'_>, condition: VReg) -> i64 {
    let bit = with_number(s, AND, condition, 1);
    emit!(s, CMP, bit, s.new_int(Type::I32, 0));
    code_of(Condition::Ne)
}

fn select_access(s: &mut Selector<'_>, inst: Inst, [byte, half, word]: [Opcode; 3]) -> Inst {
    let (value, address) = (s.operands(inst)[0], s.operands(inst)[1]);
    match s.ty(s.value(inst, 0)) {
        Type::I32 => s.emit_access(word, &[value, address, Operand::Imm(0)], inst),
        ty => s.emit_access(if ty == Type::I16 { half } else { byte }, &[value, address], inst),
    }
}

impl Selection for Arm {
    fn abi(&self) -> &Abi {
        static ABI: LazyLock<Abi> = LazyLock::new(|| {
            let mut abi = Abi::new(Type::I32, SP, FP, ClobberSet::new(0));
            abi.arguments.integers = &ARGUMENTS;
            abi.results.integers = &ARGUMENTS;
            abi.va_list = &[(0, VaField::NextOnStack)];
            abi.home_offset = -HOME_BYTES;
            abi.exception_registers = Some([ARGUMENTS[0], ARGUMENTS[1]]);
            abi
        });
        &ABI
    }

    fn class_for(&self, _: Type) -> RegClass {
        WORD
    }

    fn can_jump_to(&self, _: &Function, _: &mir_core::Module, _: VReg) -> bool {
        false
    }

    fn select(&self, s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
        let operands = s.operands(inst).to_vec();
        match s.opcode(inst) {
            Opcode::G_ADD => s.emit_in_place_of(inst, ADD),
            Opcode::G_SUB => s.emit_in_place_of(inst, SUB),
            Opcode::G_AND => s.emit_in_place_of(inst, AND),
            Opcode::G_OR => s.emit_in_place_of(inst, ORR),
            Opcode::G_XOR => s.emit_in_place_of(inst, EOR),
            Opcode::G_SHL => s.emit_in_place_of(inst, LSL),
            Opcode::G_LSHR => s.emit_in_place_of(inst, LSR),
            Opcode::G_ASHR => s.emit_in_place_of(inst, ASR),
            Opcode::G_MUL => s.emit_in_place_of(inst, MUL),
            Opcode::G_UDIV => s.emit_in_place_of(inst, UDIV),
            Opcode::G_SDIV => s.emit_in_place_of(inst, SDIV),
            Opcode::G_TRUNC => s.emit_in_place_of(inst, MOV),
            Opcode::G_STACK_SAVE => s.emit_in_place_of(inst, GET_SP),
            Opcode::G_STACK_RESTORE => s.emit_in_place_of(inst, SET_SP),
            Opcode::G_INDIRECT_BRANCH => s.emit_in_place_of(inst, BX),
            Opcode::G_LOAD => select_access(s, inst, [LDRB, LDRH, LDR]),
            Opcode::G_STORE => select_access(s, inst, [STRB, STRH, STR]),
            opcode @ (Opcode::G_ZEXT | Opcode::G_SEXT) => {
                let narrow = s.value(inst, 1);
                let spare = i64::from(32 - s.ty(narrow).bits());
                let at_top = with_number(s, LSL, narrow, spare);
                let shift = if opcode == Opcode::G_ZEXT { LSR } else { ASR };
                emit!(s, shift, operands[0], at_top, s.new_int(Type::I32, spare))
            }
            Opcode::G_ICMP => {
                let (condition, [a, b]) = s.compared(inst);
                let [no, yes] = [0, 1].map(|number| s.new_int(Type::I32, number));
                emit!(s, CMP, a, b);
                emit!(s, MOVCC, operands[0], code_of(condition), no, yes)
            }
            Opcode::G_SELECT => {
                let code = test(s, s.value(inst, 1));
                emit!(s, MOVCC, operands[0], code, operands[3], operands[2])
            }
            Opcode::G_BRANCH => {
                let code = test(s, s.value(inst, 0));
                emit!(s, BCC, code, operands[1]);
                emit!(s, Opcode::JUMP, operands[2])
            }
            Opcode::G_JUMP_TABLE => {
                let (index, table, base, memory) = s.jump_table(inst);
                let offset = with_number(s, LSL, index, 2);
                let entry = s.compute(ADD, Type::I32, &[base.into(), offset.into()]);
                let distance = s.temporary(Type::I32);
                s.emit_with_memory(LDR, &[Operand::def(distance), entry.into(), Operand::Imm(0)], Some(memory));
                let address = s.compute(ADD, Type::I32, &[base.into(), distance.into()]);
                emit!(s, BX, address, table)
            }
            Opcode::G_CALL => match s.constant(s.value(inst, 1)) {
                Some(Constant::Address(label, 0)) => s.finish_call(BL, &[label.into()]),
                _ => s.finish_call(BLX, &[operands[1]]),
            },
            Opcode::G_RETURN => s.finish_call(RET, &[]),
            _ => return Err(s.unsupported(inst)),
        };
        Ok(())
    }

    fn materialise(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        let [low, high] = match constant {
            Constant::Slot(slot, offset) => {
                emit!(s, ADDRESS, Operand::def(to), slot, i64::from(offset));
                return;
            }
            // The addend of a move has only sixteen bits.
            Constant::Address(label, offset) if i16::try_from(offset).is_err() => {
                let base = s.new_constant(ty, Constant::Address(label, 0));
                emit!(s, ADD, Operand::def(to), base, s.new_int(ty, offset.into()));
                return;
            }
            Constant::Address(label, offset) => [Operand::Label { label, offset, modifier: HALF }; 2],
            _ => {
                let bits = i64::from(u32::from_le_bytes(s.constant_bytes(ty, constant)));
                [bits & 0xffff, bits >> 16].map(Operand::Imm)
            }
        };
        let half = s.compute(MOVW, Type::I32, &[low]);
        emit!(s, MOVT, Operand::def(to), half, high);
    }
}

/// Each saved register, with its offset from the stack pointer before the call.
fn save_places(plan: &FramePlan) -> impl Iterator<Item = (PReg, i32)> {
    plan.saved.iter().zip(1..).map(|(&register, count)| (register, -HOME_BYTES - 4 * count))
}

impl Finishing for Arm {
    fn copy(&self, out: &mut Inserter<'_>, to: PReg, from: PReg, _: Option<RegClass>) {
        emit!(out, MOV, to, from);
    }

    fn spill(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, _: RegClass) {
        emit!(out, STR, register, slot, 0);
    }

    fn reload(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, _: RegClass) {
        emit!(out, LDR, register, slot, 0);
    }

    fn plan_frame(&self, _: &Function, plan: &mut FramePlan) {
        if plan.has_calls {
            plan.saved.push(LR);
        }
        plan.save_bytes = HOME_BYTES as u64 + 4 * plan.saved.len() as u64;
    }

    fn prologue(&self, out: &mut Inserter<'_>, plan: &FramePlan) {
        emit!(out, MOVW, SCRATCH, plan.bytes as i64);
        emit!(out, SUB, SP, SP, SCRATCH);
        out.describe(Cfi::DefCfaOffset(plan.bytes as i32));
        for (register, offset) in save_places(plan) {
            emit!(out, STR, register, SP, plan.bytes as i64 + i64::from(offset));
            out.describe(Cfi::Offset(register, offset));
        }
        if plan.has_frame_pointer {
            emit!(out, MOV, FP, SP);
            out.describe(Cfi::DefCfaRegister(FP));
        }
    }

    fn epilogue(&self, out: &mut Inserter<'_>, plan: &FramePlan) {
        if plan.has_frame_pointer {
            emit!(out, MOV, SP, FP);
            out.describe(Cfi::DefCfaRegister(SP));
        }
        for (register, offset) in save_places(plan) {
            emit!(out, LDR, register, SP, plan.bytes as i64 + i64::from(offset));
            out.describe(Cfi::Restore(register));
        }
        emit!(out, MOVW, SCRATCH, plan.bytes as i64);
        emit!(out, ADD, SP, SP, SCRATCH);
        out.describe(Cfi::DefCfaOffset(0));
    }

    fn address_far(&self, function: &mut Function, inst: Inst, base: PReg, offset: i64) -> Result<(), Error> {
        let mut out = Inserter::before(function, inst);
        emit!(out, MOVW, SCRATCH, offset);
        emit!(out, ADD, SCRATCH, base, SCRATCH);
        function.operands_mut(inst)[1..3].copy_from_slice(&[SCRATCH.into(), Operand::Imm(0)]);
        Ok(())
    }
}
