//! The meaning of the instructions that late passes touch, for the checker of those passes.

use mir_core::{Function, Inst, Opcode, Operand, PReg};
use mir_target_api::check::{Address, Semantics, Step};

use crate::registers::*;
use crate::table::*;

pub(crate) struct PowerSemantics;

/// The bytes that an access by offset moves, and its row without an update if it converts or extends a sign.
fn transferred(opcode: Opcode) -> Option<(u32, Option<Opcode>)> {
    Some(match opcode {
        LBZ | LBZU | STB | STBU => (1, None),
        LHZ | LHZU | STH | STHU => (2, None),
        LWZ | LWZU | STW | STWU => (4, None),
        LD | LDU | STD | STDU => (8, None),
        LHA => (2, Some(LHA)),
        LWA => (4, Some(LWA)),
        LFS | LFSU => (4, Some(LFS)),
        STFS | STFSU => (4, Some(STFS)),
        LFD | LFDU => (8, Some(LFD)),
        STFD | STFDU => (8, None),
        LXV | STXV => (16, None),
        _ => return None,
    })
}

/// The register `operand`, unless it is r0, whose number means zero in a base.
fn base_register(operand: &Operand) -> Option<PReg> {
    operand.preg().filter(|&register| register != R0)
}

fn access(opcode: Opcode, operands: &[Operand]) -> Option<Vec<Step>> {
    let (bytes, format) = transferred(opcode)?;
    let (data, offset, base, updates) = match operands {
        [data, offset, base] => (data, offset, base, false),
        [data, _, offset, base] if UPDATING_LOADS.contains(&opcode) => (data, offset, base, true),
        [_, data, offset, base] if UPDATING_STORES.contains(&opcode) => (data, offset, base, true),
        _ => return None,
    };
    let (register, offset, base) = (data.preg()?, offset.imm()?, base_register(base)?);
    let address = Address::Offset(base, offset);
    let mut steps = match data.is_def() {
        true => vec![Step::Load { to: register, address, bytes, format }],
        false => vec![Step::Store { from: register, address, bytes, format }],
    };
    steps.extend(updates.then_some(Step::Add { to: base, from: base, amount: offset }));
    Some(steps)
}

fn steps(opcode: Opcode, operands: &[Operand]) -> Option<Vec<Step>> {
    use Operand::{Block, Imm};
    let step = match (opcode, operands) {
        (ADDI, &[to, from, Imm(amount)]) => Step::Add { to: to.preg()?, from: base_register(&from)?, amount },
        (MTCTR, [from, ..]) => Step::Add { to: CTR, from: from.preg()?, amount: 0 },
        (NEG, [to, from]) => Step::Negate { to: to.preg()?, from: from.preg()? },
        (KEEP_32, [to, from]) => Step::ZeroExtend { to: to.preg()?, from: from.preg()?, bits: 32 },
        (RLDICL, &[to, from, Imm(left), Imm(0)]) => {
            Step::RotateRight { to: to.preg()?, from: from.preg()?, count: (64 - left as u32) % 64 }
        }
        (CMPWI | CMPLWI | CMPDI | CMPLDI, [field, from, Imm(0)]) => {
            let bits = if matches!(opcode, CMPWI | CMPLWI) { 32 } else { 64 };
            let equal = bit_of(field.preg()?, EQUAL).preg()?;
            return Some(vec![Step::AsWritten, Step::TestZero { to: equal, from: from.preg()?, bits }]);
        }
        (BC_SET | BC_CLEAR, &[bit, Block(target)]) => {
            Step::Branch { bit: bit.preg()?, if_set: opcode == BC_SET, target }
        }
        (BDZ | BDNZ, &[Block(target), ..]) => Step::CountDown { counter: CTR, if_zero: opcode == BDZ, target },
        _ => return access(opcode, operands),
    };
    Some(vec![step])
}

impl Semantics for PowerSemantics {
    fn steps(&self, function: &Function, inst: Inst) -> Vec<Step> {
        steps(function.opcode(inst), function.operands(inst)).unwrap_or_default()
    }

    fn scratch_registers(&self) -> &[PReg] {
        &[R0, SCRATCH, CTR]
    }
}
