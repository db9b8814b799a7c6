//! Reads the code into two lists: the operands that name virtual registers, and the events that take registers away.
//!
//! The walk is backward, so at the write of a physical register it knows how long that stays live. Both lists therefore
//! end with what happens first.

use std::cmp::Reverse;

use bitflags::bitflags;
use mir_core::{
    Block, ClobberSet, Function, IdMap, Inst, Opcode, Operand, PReg, Reg, RegFlags, RegOperand, RegisterFile, Unit,
    UnitSet, VReg,
};

use super::registers::MAX_UNITS;
use super::{Time, Value, write_time};
use crate::candidates::Candidates;
use crate::rewrite::CopyInst;

bitflags! {
    /// What a mention does beside reading its value.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Role: u8 {
        /// It needs the register until the instruction's results are written: it is a result, or tied to one.
        const LASTS = 1;
        /// It writes the value, and does not read it.
        const WRITES = 1 << 1;
        /// It reads an undefined value, which need not be loaded.
        const UNDEFINED = 1 << 2;
        /// It is the source of a copy, whose destination is the next mention.
        const FEEDS_COPY = 1 << 3;
        /// It has not found the value in a register.
        const RELOADS = 1 << 4;
        /// It is the read of the other lanes by a write to a part, and has no operand of its own.
        const KEEPS_LANES = 1 << 5;
    }
}

/// An operand that names a virtual register. A write to a part of a tuple is two mentions: a read and a write.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub(super) inst: Inst,
    pub(super) operand: u32,
    pub(super) value: VReg,
    /// The time from which it needs a register.
    pub(super) time: Time,
    /// In a copy, the register of the other side.
    pub(super) hint: Option<PReg>,
    /// Meaningless until it is assigned.
    pub(super) register: PReg,
    pub(super) role: Role,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Enter(Block),
    /// The code itself writes `unit`, and needs it up to and including the time `until`.
    Write {
        unit: Unit,
        until: Time,
    },
    Call {
        clobbers: ClobberSet,
        next_call: Time,
    },
}

/// Something that happens before the mentions of the same time.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub(super) time: Time,
    pub(super) action: Action,
}

pub(super) struct Survey {
    pub(super) mentions: Vec<Mention>,
    pub(super) events: Vec<Event>,
    pub(super) copies: Vec<CopyInst>,
    /// The time of the first call after the walk's position, or the greatest time.
    pub(super) next_call: Time,
    /// The units that the code itself reads after the walk's position.
    live: UnitSet,
    /// For each of those, the time of its last read.
    last_reads: [Time; MAX_UNITS],
}

impl Default for Survey {
    fn default() -> Self {
        Self {
            mentions: Vec::new(),
            events: Vec::new(),
            copies: Vec::new(),
            next_call: Time::MAX,
            live: UnitSet::EMPTY,
            last_reads: [0; MAX_UNITS],
        }
    }
}

impl Survey {
    /// Lists the mentions and events, and notes the reads in `values`. Returns false if the function has a statepoint.
    pub(super) fn run(
        &mut self,
        function: &Function,
        candidates: &Candidates,
        values: &mut IdMap<VReg, Value>,
    ) -> bool {
        self.mentions.clear();
        self.events.clear();
        self.copies.clear();
        self.next_call = Time::MAX;
        let allocatable = function.isa().registers().allocatable();
        // The first block starts after time 0, which stands for never.
        let mut time = 2 * (function.inst_count() + function.layout().len() + 1) as Time;
        for &block in function.layout().iter().rev() {
            self.live = function.live_out_units(block) & allocatable;
            if !self.live.is_empty() {
                self.live.iter().for_each(|unit| self.last_reads[unit.index()] = time - 1);
            }
            for inst in function.insts_reversed(block) {
                time -= 2;
                match (function.opcode(inst), function.operands(inst)) {
                    (Opcode::STATEPOINT, _) => return false,
                    (Opcode::COPY, operands) => {
                        self.copies.push(CopyInst::of(function, inst));
                        self.visit(function, candidates, values, inst, time);
                        self.note_hints(values, operands);
                    }
                    _ => self.visit(function, candidates, values, inst, time),
                }
            }
            time -= 2;
            if !self.live.is_empty() {
                self.live.iter().for_each(|unit| self.write(unit, time));
            }
            self.events.push(Event { time, action: Action::Enter(block) });
        }
        true
    }

    /// Lists what `inst`, which reads at `time`, does with registers.
    #[inline(always)]
    fn visit(
        &mut self,
        function: &Function,
        candidates: &Candidates,
        values: &mut IdMap<VReg, Value>,
        inst: Inst,
        time: Time,
    ) {
        let (operands, first_mention) = (function.operands(inst), self.mentions.len());
        let (mut names_physical, mut has_input, mut is_irregular) = (false, false, false);
        for (index, operand) in (0..).zip(operands) {
            match operand {
                Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(value), .. }) => {
                    let (role, time) = if operand.is_def() {
                        is_irregular |= has_input || operand.flags != RegFlags::DEF || !operand.sub.is_whole();
                        (Role::WRITES | Role::LASTS, write_time(time))
                    } else {
                        is_irregular |= !operand.flags.is_empty();
                        has_input = true;
                        values[*value].note_read(time);
                        (if operand.tied_to().is_some() { Role::LASTS } else { Role::empty() }, time)
                    };
                    let register = PReg::new(0);
                    self.mentions.push(Mention {
                        inst,
                        operand: index,
                        value: *value,
                        time,
                        hint: None,
                        register,
                        role,
                    });
                }
                Operand::Reg(RegOperand { reg: Reg::Physical(register), .. }) => {
                    names_physical |= candidates.overlap(*register);
                }
                Operand::Clobbers(_) => names_physical = true,
                _ => {}
            }
        }
        if is_irregular {
            self.refine_mentions(values, operands, first_mention, time);
        }
        if names_physical {
            // A value that holds one register from the reads to the writes must avoid all that is written.
            let spans_both = |mention: &Mention| mention.role.contains(Role::LASTS) && mention.time == time;
            let is_early = self.mentions[first_mention..].iter().any(spans_both);
            self.visit_physical(function.isa().registers(), candidates, operands, time, is_early);
        }
    }

    /// Corrects the mentions from `first` on for early clobbers, partial writes, undefined inputs and implicit operands.
    #[cold]
    fn refine_mentions(&mut self, values: &mut IdMap<VReg, Value>, operands: &[Operand], first: usize, time: Time) {
        for place in first..self.mentions.len() {
            let mention = self.mentions[place];
            let Some(operand) = operands[mention.operand as usize].as_reg() else { continue };
            if operand.flags.contains(RegFlags::EARLY_CLOBBER) {
                self.mentions[place].time = time;
            }
            if operand.is_def() && operand.reads() {
                values[mention.value].note_read(time);
                self.mentions.push(Mention { time, role: Role::LASTS | Role::KEEPS_LANES, ..mention });
            }
            if operand.is_use() && !operand.reads() {
                // Without a load the register only seems to hold the value, so no real read may find it there.
                let siblings = || operands.iter().filter_map(Operand::as_reg).filter(|other| other.reg == operand.reg);
                let is_overwritten = siblings().any(RegOperand::is_def);
                let is_last = values[mention.value].last_read == time;
                if (is_overwritten || is_last) && !siblings().any(RegOperand::reads) {
                    self.mentions[place].role |= Role::UNDEFINED;
                }
            }
        }
        self.mentions[first..].sort_by_key(|mention| Reverse((mention.time, mention.role.contains(Role::WRITES))));
    }

    /// Lists the writes of physical registers, as early ones if `is_early`, and notes their reads.
    fn visit_physical(
        &mut self,
        file: &RegisterFile,
        candidates: &Candidates,
        operands: &[Operand],
        time: Time,
        mut is_early: bool,
    ) {
        let (first_event, mut has_reads, mut has_clobbers) = (self.events.len(), false, false);
        for operand in operands {
            match *operand {
                Operand::Reg(def @ RegOperand { reg: Reg::Physical(register), .. }) if candidates.overlap(register) => {
                    if def.is_def() {
                        is_early |= def.flags.contains(RegFlags::EARLY_CLOBBER);
                        file.units(register).iter().for_each(|&unit| self.write(unit, write_time(time)));
                    } else {
                        has_reads = true;
                    }
                }
                Operand::Clobbers(_) => has_clobbers = true,
                _ => {}
            }
        }
        if has_clobbers {
            self.visit_clobbers(file, operands, write_time(time), is_early);
        }
        if is_early {
            self.events[first_event..].iter_mut().for_each(|event| event.time = time);
        }
        if has_reads {
            let inputs = operands.iter().filter_map(Operand::as_reg).filter(|operand| operand.reads());
            for register in inputs.filter_map(|input| input.reg.preg()).filter(|&register| candidates.overlap(register))
            {
                file.units(register).iter().for_each(|&unit| self.read(unit, time));
            }
        }
    }

    fn visit_clobbers(&mut self, file: &RegisterFile, operands: &[Operand], time: Time, is_early: bool) {
        for operand in operands {
            let &Operand::Clobbers(clobbers) = operand else { continue };
            let set = &file.clobber_sets()[clobbers];
            if is_early {
                let action = |unit| Action::Write { unit, until: time };
                set.whole_or_part().iter().for_each(|unit| self.events.push(Event { time, action: action(unit) }));
            }
            self.live &= !set.whole();
            let next_call = std::mem::replace(&mut self.next_call, time);
            self.events.push(Event { time, action: Action::Call { clobbers, next_call } });
        }
    }

    #[inline]
    fn write(&mut self, unit: Unit, time: Time) {
        let until = if self.live.contains(unit) { self.last_reads[unit.index()] } else { time };
        self.live.remove(unit);
        self.events.push(Event { time, action: Action::Write { unit, until } });
    }

    #[inline]
    fn read(&mut self, unit: Unit, time: Time) {
        if !self.live.contains(unit) {
            self.live.insert(unit);
            self.last_reads[unit.index()] = time;
        }
    }

    /// Suggests one register to both sides of the copy that has just been listed.
    #[inline]
    fn note_hints(&mut self, values: &mut IdMap<VReg, Value>, operands: &[Operand]) {
        let ([Operand::Reg(to), Operand::Reg(from)], Some(last)) = (operands, self.mentions.last_mut()) else { return };
        if !to.sub.is_whole() || !from.sub.is_whole() || to.flags.contains(RegFlags::EARLY_CLOBBER) {
            return;
        }
        match (to.reg, from.reg) {
            (Reg::Virtual(destination), Reg::Virtual(source)) => {
                last.role |= Role::FEEDS_COPY;
                values[source].goal = values[destination].goal.or(Some(to.reg));
            }
            (Reg::Physical(register), Reg::Virtual(source)) => {
                last.hint = Some(register);
                values[source].goal = Some(to.reg);
            }
            (Reg::Virtual(_), Reg::Physical(register)) => last.hint = Some(register),
            (Reg::Physical(_), Reg::Physical(_)) => {}
        }
    }
}

impl Value {
    #[inline]
    fn note_read(&mut self, time: Time) {
        self.last_read = self.last_read.max(time);
        self.reads = self.reads.saturating_add(1);
    }
}
