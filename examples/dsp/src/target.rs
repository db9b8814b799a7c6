//! The DSP as a target of the driver: selection from generic code, and frames.

use std::sync::{Arc, LazyLock};

use mir_core::{
    ClobberSet, Condition, Constant, Error, Function, Inst, Memory, Module, Opcode, Operand, Ordering, PReg, Reg,
    RegClass, Slot, Type, VReg,
};
use mir_pipeliner::Packer;
use mir_target::emit::Cfi;
use mir_target::legalise::{Action, Legality};
use mir_target::{Abi, Architecture, Finishing, FramePlan, Inserter, Selection, Selector, Stage, Target, emit};

use crate::Dsp;
use crate::hooks::code_of;
use crate::machine::*;

/// The entry for the driver's list of targets.
pub const ARCHITECTURE: Architecture = Architecture::new("dsp", |triple| triple == "dsp", configure);

const FP: PReg = PReg::new(61);

fn configure(_cpu: &str, _features: &str) -> Result<Target, Error> {
    let mut target = Target::new(isa(), Arc::new(Dsp));
    target.encoder = Some(Arc::new(Dsp));
    target.pipelining = Some(Arc::new(Dsp));
    target.model = Some(model());
    target.add_pass(Stage::Final, || Packer::new(Arc::new(Dsp), model()));
    Ok(target)
}

impl Legality for Dsp {
    fn word(&self) -> Type {
        Type::I32
    }

    fn action(&self, opcode: Opcode, ty: Type, from: Type) -> Action {
        // These would see the arbitrary upper bits of a narrow integer.
        let reads_all_bits = matches!(opcode, Opcode::G_LSHR | Opcode::G_ASHR | Opcode::G_UDIV | Opcode::G_ICMP);
        match ty {
            Type::I32 if reads_all_bits => Action::Legal,
            _ if reads_all_bits && !ty.is_vector() => Action::Promote,
            _ => Action::minimal(opcode, ty, from),
        }
    }
}

fn select_add(s: &mut Selector<'_>, inst: Inst) -> Inst {
    let sum = s.operands(inst)[0];
    let [a, b] = s.pair_with_constant_last(inst);
    match (s.int(b), s.foldable(b, Opcode::G_MUL)) {
        (Some(number), _) => emit!(s, ADDI, sum, a, number),
        (_, Some(product)) => emit!(s, MAC, sum, a, s.value(product, 1), s.value(product, 2)),
        _ => emit!(s, ADD, sum, a, b),
    }
}

/// Moves a narrow integer to the top of a word, and back with `shift`.
fn select_extension(s: &mut Selector<'_>, inst: Inst, shift: Opcode) -> Inst {
    let narrow = s.value(inst, 1);
    let bits = s.ty(narrow).bits();
    let spare_bits = s.new_int(Type::I32, (32 - bits).into());
    let at_top = s.compute(SHL, Type::I32, &[narrow.into(), spare_bits.into()]);
    emit!(s, shift, s.operands(inst)[0], at_top, spare_bits)
}

/// The DSP accesses only whole, aligned words, and has no atomics.
fn select_access(s: &mut Selector<'_>, inst: Inst, opcode: Opcode) -> Result<Inst, Error> {
    let is_plain = |memory: &Memory| memory.align() >= 4 && memory.ordering == Ordering::NotAtomic;
    if s.ty(s.value(inst, 0)) != Type::I32 || !s.memory(inst).is_some_and(is_plain) {
        return Err(s.unsupported(inst));
    }
    let address = s.value(inst, 1);
    let (base, offset) =
        Some(s.base_and_offset(address)).filter(|&(_, offset)| OFFSET.accepts(offset)).unwrap_or((address, 0));
    Ok(s.emit_access(opcode, &[s.operands(inst)[0], base.into(), offset.into()], inst))
}

fn select_branch(s: &mut Selector<'_>, inst: Inst) -> Inst {
    let (truth, [taken, otherwise]) = (s.value(inst, 0), [1, 2].map(|index| s.operands(inst)[index]));
    match s.comparison(truth) {
        Some((_, condition, [a, b])) => match s.int(b) {
            Some(number) => emit!(s, BRI, a, number, code_of(condition), taken),
            None => emit!(s, BR, a, b, code_of(condition), taken),
        },
        None => {
            let one = s.new_int(Type::I32, 1);
            let bit = s.compute(AND, Type::I32, &[truth.into(), one.into()]);
            emit!(s, BRI, bit, 0, code_of(Condition::Ne), taken)
        }
    };
    emit!(s, Opcode::JUMP, otherwise)
}

impl Selection for Dsp {
    fn abi(&self) -> &Abi {
        const ARGUMENTS: [PReg; 4] = [PReg::new(0), PReg::new(1), PReg::new(2), PReg::new(3)];
        static ABI: LazyLock<Abi> = LazyLock::new(|| {
            let mut abi = Abi::new(Type::I32, SP, FP, ClobberSet::new(0));
            abi.arguments.integers = &ARGUMENTS;
            abi.results.integers = &ARGUMENTS;
            abi
        });
        &ABI
    }

    fn class_for(&self, _: Type) -> RegClass {
        WORD
    }

    /// It makes no tail calls.
    fn can_jump_to(&self, _: &Function, _: &Module, _: VReg) -> bool {
        false
    }

    fn select(&self, s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
        let operands = s.operands(inst).to_vec();
        match s.opcode(inst) {
            Opcode::G_ADD => select_add(s, inst),
            Opcode::G_SUB => s.emit_in_place_of(inst, SUB),
            Opcode::G_AND => s.emit_in_place_of(inst, AND),
            Opcode::G_OR => s.emit_in_place_of(inst, OR),
            Opcode::G_XOR => s.emit_in_place_of(inst, XOR),
            Opcode::G_SHL => s.emit_in_place_of(inst, SHL),
            Opcode::G_LSHR => s.emit_in_place_of(inst, SHR),
            Opcode::G_ASHR => s.emit_in_place_of(inst, SAR),
            Opcode::G_MUL => s.emit_in_place_of(inst, MUL),
            Opcode::G_UDIV => s.emit_in_place_of(inst, DIVU),
            Opcode::G_TRUNC | Opcode::G_ANYEXT => s.emit_in_place_of(inst, MOV),
            Opcode::G_ZEXT => select_extension(s, inst, SHR),
            Opcode::G_SEXT => select_extension(s, inst, SAR),
            Opcode::G_ICMP => {
                let (condition, [a, b]) = s.compared(inst);
                emit!(s, SET, operands[0], a, b, code_of(condition))
            }
            Opcode::G_SELECT => emit!(s, MOVIF, operands[0], operands[3], operands[1], operands[2]),
            Opcode::G_LOAD => select_access(s, inst, LOAD)?,
            Opcode::G_STORE => select_access(s, inst, STORE)?,
            Opcode::G_BRANCH => select_branch(s, inst),
            Opcode::G_CALL if let Some(Constant::Address(callee, 0)) = s.constant(s.value(inst, 1)) => {
                s.finish_call(CALL, &[callee.into()])
            }
            Opcode::G_RETURN => s.finish_call(RET, &[]),
            _ => return Err(s.unsupported(inst)),
        };
        Ok(())
    }

    fn materialise(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        match constant {
            Constant::Slot(slot, offset) => emit!(s, ADDRESS, to, slot, i64::from(offset)),
            Constant::Address(label, offset) => emit!(s, MOVA, to, Operand::Label { label, offset, modifier: 0 }),
            _ => emit!(s, MOVI, to, i64::from(i32::from_le_bytes(s.constant_bytes(ty, constant)))),
        };
    }
}

/// The place in a family of the row for `register`: that for a word, or that for a pair.
fn width_of(register: PReg) -> usize {
    isa().registers().units(register).len() - 1
}

/// Emits an access to a spill slot. Its memory operand lets the packer move other accesses past it.
fn access_slot(out: &mut Inserter<'_>, family: [Opcode; 2], register: PReg, slot: Slot) {
    let width = width_of(register);
    let access = emit!(out, family[width], register, slot, 0);
    out.function.set_memory(access, Some(Memory::of_slot(slot, 4 << width, 4)));
}

/// Each saved register, with its offset from the stack pointer before the call.
fn save_places(plan: &FramePlan) -> impl Iterator<Item = (PReg, i32)> {
    plan.saved.iter().zip(1..).map(|(&register, count)| (register, -4 * count))
}

impl Finishing for Dsp {
    fn copy(&self, out: &mut Inserter<'_>, to: PReg, from: PReg, _: Option<RegClass>) {
        emit!(out, MOVES[width_of(to)], to, from);
    }

    fn spill(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, _: RegClass) {
        access_slot(out, STORES, register, slot);
    }

    fn reload(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, _: RegClass) {
        access_slot(out, LOADS, register, slot);
    }

    fn plan_frame(&self, _: &Function, plan: &mut FramePlan) {
        if plan.has_calls {
            plan.saved.push(LR);
        }
        plan.save_bytes = 4 * plan.saved.len() as u64;
    }

    // Nothing but a branch is packed past a step of the frame's description, so those stand together.
    fn prologue(&self, out: &mut Inserter<'_>, plan: &FramePlan) {
        let bytes = plan.bytes as i64;
        if bytes == 0 {
            return;
        }
        emit!(out, ADDI, SP, SP, -bytes);
        out.describe(Cfi::DefCfaOffset(bytes as i32));
        if let Some(interval) = plan.probe_interval {
            // The frame holds nothing yet. The last touch is at its bottom, so a callee may count from there.
            for step in 1..=plan.bytes.div_ceil(interval) {
                emit!(out, STORE, SP, SP, plan.bytes.saturating_sub(step * interval) as i64);
            }
        }
        for (register, offset) in save_places(plan) {
            emit!(out, STORE, register, SP, bytes + i64::from(offset));
        }
        save_places(plan).for_each(|(register, offset)| out.describe(Cfi::Offset(register, offset)));
        if plan.has_frame_pointer {
            emit!(out, MOV, FP, SP);
        }
    }

    fn epilogue(&self, out: &mut Inserter<'_>, plan: &FramePlan) {
        let bytes = plan.bytes as i64;
        if bytes == 0 {
            return;
        }
        for (register, offset) in save_places(plan) {
            emit!(out, LOAD, register, SP, bytes + i64::from(offset));
        }
        emit!(out, ADDI, SP, SP, bytes);
        out.describe(Cfi::DefCfaOffset(0));
        save_places(plan).for_each(|(register, _)| out.describe(Cfi::Restore(register)));
    }
}
