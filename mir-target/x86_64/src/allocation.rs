//! What two-address, the coalescer and the allocator ask of x86-64.

use mir_core::{Commute, Function, Inst, Opcode, Operand, RegOperand};
use mir_regalloc::{CoalescerHooks, Fold, SpillHooks, TwoAddressHooks};

use super::fold::{memory_form, register_form, with_memory};
use super::select::with_other_input_overwritten;
use super::sizes::{CMP, TEST};
use super::table::*;
use super::target::X86;
use mir_target_api::opcode_families::Family;

fn is_conditional_move(opcode: Opcode) -> bool {
    matches!(opcode, CMOV16rr | CMOV32rr | CMOV64rr)
}

impl Commute for X86 {
    fn commutable(&self, function: &Function, inst: Inst) -> Option<(usize, usize)> {
        let listed = function.info(inst).commutes.map(|(a, b)| (a.into(), b.into()));
        let opcode = function.opcode(inst);
        if is_conditional_move(opcode) || with_other_input_overwritten(opcode).is_some() {
            Some((1, 2))
        } else {
            listed
        }
    }

    fn compensate(&self, function: &mut Function, inst: Inst) {
        if is_conditional_move(function.opcode(inst))
            && let Operand::Imm(code) = &mut function.operands_mut(inst)[3]
        {
            *code ^= 1;
        } else if let Some(other) = with_other_input_overwritten(function.opcode(inst)) {
            function.set_opcode(inst, other);
        }
    }
}

impl TwoAddressHooks for X86 {
    fn three_address(&self, function: &Function, inst: Inst, operands: &mut Vec<Operand>) -> Option<Opcode> {
        let (opcode, old) = (function.opcode(inst), function.operands(inst));
        let untied = |index: usize| old[index].as_reg().map(|reg: RegOperand| Operand::from(reg.with_tie(None)));
        let (none, one, zero) = (Operand::None, Operand::Imm(1), Operand::Imm(0));
        let address = match opcode {
            ADD32rr | ADD64rr => [untied(1)?, untied(2)?, one, zero],
            ADD32ri | ADD64ri => [untied(1)?, none, one, i64::from(old[2].imm()? as i32).into()],
            SUB32ri | SUB64ri => [untied(1)?, none, one, i64::from((old[2].imm()? as i32).checked_neg()?).into()],
            SHL32ri | SHL64ri => match old[2].imm()? {
                1 => [untied(1)?, untied(1)?, one, zero],
                count @ (2 | 3) => [none, untied(1)?, Operand::Imm(1 << count), zero],
                _ => return None,
            },
            _ => return None,
        };
        operands.push(old[0]);
        operands.extend(address);
        Some(if matches!(opcode, ADD64rr | ADD64ri | SUB64ri | SHL64ri) { LEA64r } else { LEA32r })
    }

    fn unfold_load(&self, opcode: Opcode) -> Option<(Opcode, Opcode)> {
        let load = match opcode {
            ADD32rm | AND32rm | OR32rm | XOR32rm | IMUL32rm => MOV32rm,
            ADD64rm | AND64rm | OR64rm | XOR64rm | IMUL64rm => MOV64rm,
            ADDSSrm | MULSSrm => MOVSSrm,
            ADDSDrm | MULSDrm => MOVSDrm,
            _ => return None,
        };
        Some((load, register_form(opcode)))
    }
}

impl CoalescerHooks for X86 {}

impl SpillHooks for X86 {
    fn fold(&self, function: &Function, fold: Fold<'_>, folded: &mut Vec<Operand>) -> Option<Opcode> {
        let (opcode, address) = (function.opcode(fold.inst), [fold.slot.into(), Operand::None, 1.into(), 0.into()]);
        let class = function.isa().registers().class(fold.class);
        if let (Some(size), [0, 1]) = (TEST.on_register.place_of(opcode), fold.operands) {
            folded.extend(address.into_iter().chain([0.into()]));
            return (1 << size <= class.bytes()).then(|| with_memory(CMP.on_immediate[size], 0));
        }
        let form = memory_form(opcode, fold.operands[0])?;
        let replaced = usize::from(form.first)..usize::from(form.first + form.count);
        let operands = function.operands(fold.inst);
        let bytes = u32::from(form.bytes);
        let fits = if operands[replaced.start].is_def() { bytes == class.bytes() } else { bytes <= class.bytes() };
        if !fits || !replaced.eq(fold.operands.iter().copied()) || u32::from(form.align) > class.spill_align() {
            return None;
        }
        let explicit = operands.iter().rposition(|operand| !operand.is_implicit()).map_or(0, |last| last + 1);
        folded.extend(form.operands(&operands[..explicit], address).iter().copied());
        Some(form.opcode)
    }
}
