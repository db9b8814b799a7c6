//! Carries the description of the frame along the edges of a function, and encodes its steps.
//!
//! An unwinder reads the steps in address order. Where a block does not start in the state in which the one before it
//! in the layout ends, steps that make up the difference are added.

use gimli::leb128::write::Leb128;
use mir_core::{Block, Error, Function, IdMap, Opcode, PReg};
use smallvec::SmallVec;

use super::{Cfi, Encoder, Platform, Text};

/// What offsets of saved registers are divided by.
pub(super) const DATA_FACTOR: i64 = -4;

#[derive(Clone, Debug)]
struct State {
    cfa: (PReg, i32),
    is_signed: bool,
    /// For each register that is saved, the step that said where.
    saved: SmallVec<[(PReg, Cfi); 8]>,
}

impl State {
    fn apply(&mut self, step: Cfi) {
        match step {
            Cfi::DefCfa(register, offset) => self.cfa = (register, offset),
            Cfi::DefCfaRegister(register) => self.cfa.0 = register,
            Cfi::DefCfaOffset(offset) => self.cfa.1 = offset,
            Cfi::ToggleSigned => self.is_signed ^= true,
            Cfi::Offset(register, _) | Cfi::Register(register, _) | Cfi::Restore(register) => {
                self.saved.retain(|rule| rule.0 != register);
                self.saved.extend((step != Cfi::Restore(register)).then_some((register, step)));
            }
        }
    }
}

/// The step of a `CFI` instruction.
pub(super) fn step_of(function: &Function, inst: mir_core::Inst) -> Result<Cfi, Error> {
    let is_encodable = |step: &Cfi| match *step {
        Cfi::DefCfa(_, offset) | Cfi::DefCfaOffset(offset) => offset >= 0,
        Cfi::Offset(_, offset) => i64::from(offset) % DATA_FACTOR == 0,
        _ => true,
    };
    let step = Cfi::from_operands(function.operands(inst)).filter(is_encodable);
    step.ok_or_else(|| Error::input("these are not the operands of a CFI step").at(function.location(inst)))
}

#[derive(Debug, Default)]
pub(super) struct FrameStates {
    states: Vec<State>,
    /// The places in `states` for the start and the end of each reachable block.
    ends_for_block: IdMap<Block, Option<(u32, u32)>>,
    pending: Vec<Block>,
    current: u32,
}

impl FrameStates {
    pub(super) fn compute(&mut self, function: &Function, platform: &Platform) -> Result<(), Error> {
        let cfa = (platform.stack_pointer, platform.pushed_bytes());
        self.states.clear();
        self.states.push(State { cfa, is_signed: false, saved: SmallVec::new() });
        self.current = 0;
        self.ends_for_block.reset(function.block_count(), None);
        self.ends_for_block[function.entry()] = Some((0, 0));
        self.pending.clear();
        self.pending.push(function.entry());
        while let Some(block) = self.pending.pop() {
            let (start, mut end) = self.ends_for_block[block].expect("a pending block has a state");
            for inst in function.insts(block).filter(|&inst| function.opcode(inst) == Opcode::CFI) {
                if end == start {
                    end = self.states.len() as u32;
                    self.states.push(self.states[start as usize].clone());
                }
                self.states[end as usize].apply(step_of(function, inst)?);
            }
            self.ends_for_block[block] = Some((start, end));
            for &successor in function.successors(block) {
                let Some((known, _)) = self.ends_for_block[successor] else {
                    self.ends_for_block[successor] = Some((end, end));
                    self.pending.push(successor);
                    continue;
                };
                let is_dead_end =
                    function.last_inst(successor).is_some_and(|last| function.opcode(last) == Opcode::UNREACHABLE);
                if self.states[known as usize].cfa != self.states[end as usize].cfa && !is_dead_end {
                    return Err(Error::internal(format!("the predecessors of {successor} have different frames")));
                }
            }
        }
        Ok(())
    }

    /// Gives the steps that `block`, the next in the layout, must start with. Returns whether it is reachable.
    pub(super) fn enter(&mut self, block: Block, mut add: impl FnMut(Cfi)) -> bool {
        let Some((start, end)) = self.ends_for_block[block] else { return false };
        if start != self.current {
            let (from, to) = (&self.states[self.current as usize], &self.states[start as usize]);
            if from.cfa.0 != to.cfa.0 {
                add(Cfi::DefCfa(to.cfa.0, to.cfa.1));
            } else if from.cfa.1 != to.cfa.1 {
                add(Cfi::DefCfaOffset(to.cfa.1));
            }
            if from.is_signed != to.is_signed {
                add(Cfi::ToggleSigned);
            }
            let is_restored = |rule: &&(PReg, Cfi)| to.saved.iter().all(|kept| kept.0 != rule.0);
            from.saved.iter().filter(is_restored).for_each(|rule| add(Cfi::Restore(rule.0)));
            to.saved.iter().filter(|rule| !from.saved.contains(rule)).for_each(|rule| add(rule.1));
        }
        self.current = end;
        true
    }
}

pub(super) fn push_unsigned(out: &mut Vec<u8>, value: impl Into<u64>) {
    out.extend_from_slice(Leb128::unsigned(value.into()).bytes());
}

pub(super) fn push_signed(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(Leb128::signed(value).bytes());
}

/// Appends the DWARF instruction that moves on by `distance` units of instruction alignment.
pub(super) fn encode_advance(distance: u32, out: &mut Vec<u8>) {
    let (kind, bytes) = match distance {
        0 => return,
        1..0x40 => return out.push(gimli::DW_CFA_advance_loc.0 | distance as u8),
        0x40..0x100 => (gimli::DW_CFA_advance_loc1, 1),
        0x100..0x1_0000 => (gimli::DW_CFA_advance_loc2, 2),
        _ => (gimli::DW_CFA_advance_loc4, 4),
    };
    out.push(kind.0);
    out.extend_from_slice(&distance.to_le_bytes()[..bytes]);
}

/// Appends the DWARF instruction of `step`.
pub(super) fn encode_step(step: Cfi, encoder: &dyn Encoder, out: &mut Vec<u8>) {
    let column = |register| u64::from(encoder.dwarf_register(register));
    let mut push = |kind: u8, operands: &[u64]| {
        out.push(kind);
        operands.iter().for_each(|&operand| push_unsigned(out, operand));
    };
    match step {
        Cfi::DefCfa(register, offset) => push(gimli::DW_CFA_def_cfa.0, &[column(register), offset as u64]),
        Cfi::DefCfaRegister(register) => push(gimli::DW_CFA_def_cfa_register.0, &[column(register)]),
        Cfi::DefCfaOffset(offset) => push(gimli::DW_CFA_def_cfa_offset.0, &[offset as u64]),
        Cfi::Offset(register, offset) if offset <= 0 && column(register) < 0x40 => {
            push(gimli::DW_CFA_offset.0 | column(register) as u8, &[(i64::from(offset) / DATA_FACTOR) as u64]);
        }
        Cfi::Offset(register, offset) => {
            push(gimli::DW_CFA_offset_extended_sf.0, &[column(register)]);
            push_signed(out, i64::from(offset) / DATA_FACTOR);
        }
        Cfi::Register(register, holder) => push(gimli::DW_CFA_register.0, &[column(register), column(holder)]),
        Cfi::ToggleSigned => push(gimli::DW_CFA_GNU_window_save.0, &[]),
        Cfi::Restore(register) if column(register) < 0x40 => {
            push(gimli::DW_CFA_restore.0 | column(register) as u8, &[])
        }
        Cfi::Restore(register) => push(gimli::DW_CFA_restore_extended.0, &[column(register)]),
    }
}

/// Appends the directive of `step`.
pub(super) fn print_step(step: Cfi, encoder: &dyn Encoder, text: &mut Text) {
    let column = |register| encoder.dwarf_register(register);
    match step {
        Cfi::DefCfa(register, offset) => writeln!(text, "\t.cfi_def_cfa {}, {offset}", column(register)),
        Cfi::DefCfaRegister(register) => writeln!(text, "\t.cfi_def_cfa_register {}", column(register)),
        Cfi::DefCfaOffset(offset) => writeln!(text, "\t.cfi_def_cfa_offset {offset}"),
        Cfi::Offset(register, offset) => writeln!(text, "\t.cfi_offset {}, {offset}", column(register)),
        Cfi::Register(register, holder) => writeln!(text, "\t.cfi_register {}, {}", column(register), column(holder)),
        Cfi::ToggleSigned => writeln!(text, "\t.cfi_negate_ra_state"),
        Cfi::Restore(register) => writeln!(text, "\t.cfi_restore {}", column(register)),
    }
}
