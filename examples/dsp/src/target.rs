//! The DSP as a target of the driver: selection from generic code, and frames. It has no encoder, so it writes MIR.

use std::sync::{Arc, LazyLock};

use mir_core::{ClobberSet, Constant, Error, Function, Inst, Opcode, PReg, Reg, RegClass, Slot, Type, VReg};
use mir_target::legalise::Legality;
use mir_target::{Abi, Architecture, Finishing, FramePlan, Inserter, Selection, Selector, Target, emit};

use crate::Dsp;
use crate::hooks::code_of;
use crate::machine::*;

/// The entry for the driver's list of targets.
pub const ARCHITECTURE: Architecture = Architecture::new("dsp", |triple| triple == "dsp", configure);

fn configure(_cpu: &str, _features: &str) -> Result<Target, Error> {
    let mut target = Target::new(isa(), Arc::new(Dsp));
    target.pipelining = Some(Arc::new(Dsp));
    target.model = Some(model());
    Ok(target)
}

impl Legality for Dsp {}

/// The base and the offset by which an access reaches `address`.
fn addressed(s: &Selector<'_>, address: VReg) -> (VReg, i64) {
    Some(s.base_and_offset(address)).filter(|&(_, offset)| OFFSET.accepts(offset)).unwrap_or((address, 0))
}

impl Selection for Dsp {
    fn abi(&self) -> &Abi {
        const ARGUMENTS: [PReg; 4] = [PReg::new(0), PReg::new(1), PReg::new(2), PReg::new(3)];
        static ABI: LazyLock<Abi> = LazyLock::new(|| {
            let mut abi = Abi::new(Type::I64, SP, PReg::new(REGISTER_COUNT - 2), ClobberSet::new(0));
            abi.arguments.integers = &ARGUMENTS;
            abi.results.integers = &ARGUMENTS;
            abi
        });
        &ABI
    }

    fn class_for(&self, _: Type) -> RegClass {
        WORD
    }

    fn select(&self, s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
        let operands = s.operands(inst).to_vec();
        // The DSP has only words, and no way to make a constant that does not fit an immediate.
        let is_small = |value: &VReg| s.int(*value).is_none_or(|number| NUMBER.accepts(number));
        let is_word = |value: VReg| matches!(s.ty(value), Type::I64 | Type::I1) && is_small(&value);
        if !operands.iter().filter_map(|operand| operand.vreg()).all(is_word) {
            return Err(s.unsupported(inst));
        }
        match s.opcode(inst) {
            Opcode::G_ADD => {
                let [a, b] = s.pair_with_constant_last(inst);
                match (s.int(b), s.foldable(b, Opcode::G_MUL)) {
                    (Some(number), _) => emit!(s, ADDI, operands[0], a, number),
                    (_, Some(product)) => emit!(s, MAC, operands[0], a, s.value(product, 1), s.value(product, 2)),
                    _ => emit!(s, ADD, operands[0], a, b),
                }
            }
            Opcode::G_SUB => s.emit_in_place_of(inst, SUB),
            Opcode::G_SHL => s.emit_in_place_of(inst, SHL),
            Opcode::G_MUL => s.emit_in_place_of(inst, MUL),
            opcode @ (Opcode::G_LOAD | Opcode::G_STORE) => {
                let (base, offset) = addressed(s, s.value(inst, 1));
                let access = if opcode == Opcode::G_LOAD { LOAD } else { STORE };
                s.emit_access(access, &[operands[0], base.into(), offset.into()], inst)
            }
            Opcode::G_BRANCH if let Some((_, condition, [a, b])) = s.comparison(s.value(inst, 0)) => {
                match s.int(b).filter(|&number| NUMBER.accepts(number)) {
                    Some(number) => emit!(s, BRI, a, number, code_of(condition), operands[1]),
                    None => emit!(s, BR, a, b, code_of(condition), operands[1]),
                };
                emit!(s, Opcode::JUMP, operands[2])
            }
            Opcode::G_RETURN => s.finish_call(RET, &[]),
            _ => return Err(s.unsupported(inst)),
        };
        Ok(())
    }

    fn materialise(&self, s: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant) {
        emit!(s, MOVI, to, i128::from_le_bytes(s.constant_bytes(ty, constant)) as i64);
    }
}

/// Generic code has no pairs, so every value that is moved here is one word.
impl Finishing for Dsp {
    fn copy(&self, out: &mut Inserter<'_>, to: PReg, from: PReg, _: Option<RegClass>) {
        emit!(out, ADDI, to, from, 0);
    }

    fn spill(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, _: RegClass) {
        emit!(out, STORE, register, slot, 0);
    }

    fn reload(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, _: RegClass) {
        emit!(out, LOAD, register, slot, 0);
    }

    /// No register is callee-saved, and the stack below its pointer is the function's own.
    fn plan_frame(&self, _: &Function, plan: &mut FramePlan) {
        plan.red_zone = 2048;
    }

    fn prologue(&self, _: &mut Inserter<'_>, _: &FramePlan) {}

    fn epilogue(&self, _: &mut Inserter<'_>, _: &FramePlan) {}
}
