//! x86-64 after allocation: copies, spills, shorter forms, prologue and epilogue.

use mir_core::{Error, Function, Inst, Memory, Opcode, Operand, PReg, RegClass, RegFlags, RegOperand, Slot};

use super::features::Features;
use super::registers::*;
use super::table::*;
use super::target::X86;
use super::vex::{written, ymm};
use mir_target_api::emit::{Cfi, Move};
use mir_target_api::selection_helpers::guard_variable;
use mir_target_api::{Expander, Finishing, FramePlan, Inserter, StackStep, Zeroing, emit, plain};

/// How a value of some class goes to and from a slot.
struct Transfer {
    load: Opcode,
    store: Opcode,
    bytes: u32,
}

impl Transfer {
    fn memory(&self, slot: Slot) -> Option<Memory> {
        Some(Memory::of_slot(slot, self.bytes, self.bytes.min(16).into()))
    }
}

impl X86 {
    /// Whether a register of `class` is moved as a whole `ymm` register.
    fn is_ymm(&self, class: RegClass) -> bool {
        class == VEC256 && self.has(Features::AVX)
    }

    fn transfer(&self, class: RegClass) -> Transfer {
        let (load, store, bytes) = match class {
            GPR32 => (MOV32rm, MOV32mr, 4),
            GPR64 => (MOV64rm, MOV64mr, 8),
            FPR32 => (MOVSSrm, MOVSSmr, 4),
            FPR64 => (MOVSDrm, MOVSDmr, 8),
            // The stack is aligned only to 16, and the unaligned move costs no more.
            _ if self.is_ymm(class) => (ymm(MOVUPSrm), ymm(MOVUPSmr), 32),
            _ => (MOVAPSrm, MOVAPSmr, 16),
        };
        Transfer { load: self.preferred(load), store: self.preferred(store), bytes }
    }
}

/// What an instruction moves, if it is one that a copy, a spill or a reload becomes. Of a `ymm` register only the lower
/// half is told.
pub(super) fn plain_move(opcode: Opcode, operands: &[Operand]) -> Option<Move> {
    /// The register of a store follows its address.
    const STORED: usize = 4;
    let bytes = match written(opcode) {
        MOV32rr | MOV32rm | MOV32mr | MOVSSrm | MOVSSmr => 4,
        MOV64rr | MOV64rm | MOV64mr | MOVSDrm | MOVSDmr => 8,
        MOVAPSrr | MOVAPSrm | MOVAPSmr | MOVUPSrm | MOVUPSmr => 16,
        _ => return None,
    };
    let register = |index: usize| operands.get(index)?.preg();
    Some(match written(opcode) {
        MOV32rr | MOV64rr | MOVAPSrr => Move::Copy { to: register(0)?, from: register(1)?, bytes },
        _ if operands.first()?.is_def() => Move::Load { to: register(0)?, bytes },
        _ => Move::Store { from: register(STORED)?, bytes },
    })
}

impl Finishing for X86 {
    fn copy(&self, out: &mut Inserter<'_>, to: PReg, from: PReg, class: Option<RegClass>) {
        let opcode = match (to >= XMM0, from >= XMM0) {
            (true, true) if class.is_some_and(|class| self.is_ymm(class)) => ymm(MOVAPSrr),
            (true, true) => MOVAPSrr,
            (true, false) => MOV64toSDrr,
            (false, true) => MOVSDto64rr,
            _ if class == Some(GPR32) => MOV32rr,
            _ => MOV64rr,
        };
        emit!(out, self.preferred(opcode), to, from);
    }

    fn spill(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass) {
        let transfer = self.transfer(class);
        let inst = emit!(out, transfer.store, slot, Operand::None, 1, 0, register);
        out.function.set_memory(inst, transfer.memory(slot));
    }

    fn reload(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass) {
        let transfer = self.transfer(class);
        let inst = emit!(out, transfer.load, register, slot, Operand::None, 1, 0);
        out.function.set_memory(inst, transfer.memory(slot));
    }

    fn expands_only_pseudos(&self) -> bool {
        true
    }

    fn expand_late(&self, expander: &mut Expander<'_>, inst: Inst) {
        let function = &mut *expander.function;
        let opcode = function.opcode(inst);
        match (opcode, function.operands(inst)) {
            (Opcode::INLINE_ASM, _) => _ = super::assemble::replace_by_rows(function, inst),
            (SET_STACK, &[from, ..]) => function.rewrite(inst, MOV64rr, &[RSP.into(), from]),
            (LOAD_GUARD, &[to, ..]) => {
                let entry = Operand::Label { label: guard_variable(function), offset: 0, modifier: modifier::GOTPCREL };
                let (to, mut out) = (plain(to), expander.before(inst));
                emit!(out, MOV64rm, to, Operand::None, Operand::None, 1, entry);
                emit!(out, MOV64rm, to, to, Operand::None, 1, 0);
                expander.function.remove(inst);
            }
            _ => {}
        }
    }

    fn mark_branch_target(&self, out: &mut Inserter<'_>, _: bool) {
        emit!(out, ENDBR64);
    }

    fn zero_registers(&self, out: &mut Inserter<'_>, zeroing: &Zeroing) -> Result<(), Error> {
        super::zeroing::zero_registers(out, zeroing, self.features);
        Ok(())
    }

    fn plan_frame(&self, _: &Function, plan: &mut FramePlan) {
        const RED_ZONE: u64 = 128;
        plan.saved.sort_by_key(|&register| (register != RBP, std::cmp::Reverse(register)));
        plan.pushed_bytes = 8;
        plan.save_bytes = plan.pushed_bytes + 8 * plan.saved.len() as u64;
        (plan.leaf_bytes, plan.red_zone, plan.frame_pointer_distance) = (plan.save_bytes, RED_ZONE, Some(16));
    }

    fn prologue(&self, out: &mut Inserter<'_>, plan: &FramePlan) {
        let undefined = |register| RegOperand::new(register, RegFlags::UNDEF);
        for (index, &register) in plan.saved.iter().enumerate() {
            emit!(out, PUSH64r, undefined(register));
            if index == 0 || !plan.has_frame_pointer {
                out.describe(Cfi::DefCfaOffset(16 + 8 * index as i32));
            }
            if index == 0 && plan.has_frame_pointer {
                out.describe(Cfi::Offset(RBP, -16));
                emit!(out, MOV64rr, RBP, RSP);
                out.describe(Cfi::DefCfaRegister(RBP));
            }
        }
        lower_stack(out, plan);
        // Until here the registers still hold the caller's values, so one step can describe them all.
        for (index, &register) in plan.saved.iter().enumerate().skip(plan.has_frame_pointer.into()) {
            out.describe(Cfi::Offset(register, -16 - 8 * index as i32));
        }
    }

    fn epilogue(&self, out: &mut Inserter<'_>, plan: &FramePlan) {
        if plan.is_dynamic || plan.realignment.is_some() {
            emit!(out, LEA64r, RSP, RBP, Operand::None, 1, 16 - plan.save_bytes as i64);
        } else if plan.bytes != plan.save_bytes {
            emit!(out, ADD64ri, RSP, RSP, (plan.bytes - plan.save_bytes) as i64);
            if !plan.has_frame_pointer {
                out.describe(Cfi::DefCfaOffset(plan.save_bytes as i32));
            }
        }
        for (index, &register) in plan.saved.iter().enumerate().rev() {
            emit!(out, POP64r, register);
            if !plan.has_frame_pointer {
                out.describe(Cfi::DefCfaOffset(8 + 8 * index as i32));
            } else if index == 0 {
                out.describe(Cfi::DefCfa(RSP, 8));
            }
            // Before a return the saved value stays readable, in the red zone.
            if !out.is_before_return() {
                out.describe(Cfi::Restore(register));
            }
        }
    }
}

/// Moves the stack pointer from the saved registers, which the pushes have touched, to the end of the frame.
fn lower_stack(out: &mut Inserter<'_>, plan: &FramePlan) {
    // A call touches the word below the stack pointer, and rounding moves that by less than the alignment.
    let next_move = plan.realignment.map_or(8, u64::from);
    let may_leave = plan.probe_interval.unwrap_or(0).saturating_sub(next_move);
    let describe = |out: &mut Inserter<'_>, base: PReg, distance: u64| {
        if !plan.has_frame_pointer {
            out.describe(Cfi::DefCfa(base, distance as i32));
        }
    };
    let touch = |out: &mut Inserter<'_>| emit!(out, MOV64mi, RSP, Operand::None, 1, 0, 0);
    for step in plan.descent(0, may_leave) {
        match step {
            StackStep::Lower { from, to } => {
                match to - from {
                    8 => emit!(out, PUSH64r, RegOperand::new(RAX, RegFlags::UNDEF)),
                    bytes => emit!(out, SUB64ri, RSP, RSP, bytes as i64),
                };
                describe(out, RSP, to);
            }
            StackStep::LowerInLoop { from, to, interval } => {
                // Only `preserve_nonecc` passes an argument in `r11`, and it has no static chain in `r10`.
                let is_taken = out.function.block(out.function.entry()).live_ins.contains(&R11);
                let limit = if is_taken { R10 } else { R11 };
                emit!(out, LEA64r, limit, RSP, Operand::None, 1, from as i64 - to as i64);
                describe(out, limit, to);
                out.repeat(|out, again| {
                    emit!(out, SUB64ri, RSP, RSP, interval as i64);
                    touch(out);
                    emit!(out, CMP64rr, RSP, limit);
                    emit!(out, JCC, again, cc::NE);
                });
                describe(out, RSP, to);
            }
            StackStep::Touch => _ = touch(out),
        }
    }
    if let Some(align) = plan.realignment {
        emit!(out, AND64ri, RSP, RSP, -i64::from(align));
        if plan.probe_interval.is_some() {
            // If rounding has not moved the stack pointer, this word may be a saved register.
            emit!(out, OR64mi, RSP, Operand::None, 1, 0, 0);
        }
    }
}
