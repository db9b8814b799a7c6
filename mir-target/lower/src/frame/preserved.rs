//! Registers that a function's convention preserves although the platform's does not.
//!
//! Those that the target's prologue cannot save are spilled on entry and reloaded before each exit, as ordinary
//! instructions, before the frame is laid out.

use mir_core::{Clobbers, Function, FunctionFlags, Inst, OpcodeFlags, Operand, PReg, Slot, SlotKind, Unit, UnitSet};
use mir_emit::Cfi;

use super::{Finishing, FramePlan};
use crate::{Inserter, Selection};

/// What one function preserves, beside what its instructions show.
#[derive(Default)]
pub(super) struct Preserved {
    /// The units that the prologue must save if they are written.
    pub(super) by_prologue: UnitSet,
    /// The units that count as written although no operand defines them.
    pub(super) written_unseen: UnitSet,
    spills: Vec<Spill>,
    /// The instruction that follows the spills.
    after_spills: Option<Inst>,
}

struct Spill {
    register: PReg,
    slot: Slot,
}

impl Preserved {
    /// Finds what `function` must preserve, and spills what its prologue cannot save.
    pub(super) fn find(&mut self, function: &mut Function, selection: &dyn Selection, hooks: &dyn Finishing) {
        let platform = selection.abi();
        let own = selection.convention(function.signature.convention).unwrap_or(platform);
        let registers = function.isa().registers();
        self.by_prologue = function.callee_saved() & !registers.reserved();
        self.written_unseen = UnitSet::EMPTY;
        self.spills.clear();
        if own.clobbers == platform.clobbers {
            return;
        }

        let (own_clobbers, usual) =
            (&registers.clobber_sets()[own.clobbers], &registers.clobber_sets()[platform.clobbers]);
        let kept_bytes = own_clobbers.kept_bytes().max(own.kept_register_bytes);
        // The units of which a call with those clobbers keeps less than this function must.
        let kept_less_by = |other: &Clobbers| {
            let kept_as_well =
                if other.kept_bytes() >= kept_bytes { own_clobbers.whole_or_part() } else { own_clobbers.whole() };
            other.whole() & !own_clobbers.whole() | other.whole_or_part() & !kept_as_well
        };
        let (mut written, mut returned) = (UnitSet::EMPTY, UnitSet::EMPTY);
        let mut exits = Vec::new();
        for inst in function.all_insts() {
            let flags = function.info(inst).flags;
            let is_exit = flags.contains(OpcodeFlags::RETURN);
            exits.extend(is_exit.then_some(inst));
            for operand in function.operands(inst) {
                match (operand, operand.preg()) {
                    (&Operand::Clobbers(set), _) => {
                        let callee = &registers.clobber_sets()[set];
                        written |= callee.whole() | kept_less_by(callee);
                    }
                    (_, Some(register)) if operand.is_def() => written |= registers.unit_set(register),
                    (_, Some(register)) if is_exit => returned |= registers.unit_set(register),
                    _ => {}
                }
            }
        }
        if function.attributes.flags.contains(FunctionFlags::PROBE_STACK) {
            written |= registers.units_of_all(own.probe_registers);
        }
        // A register that carries a result is not restored.
        let kept = self.by_prologue & !returned;
        let beyond_usual = kept & kept_less_by(usual);
        let spilled = beyond_usual & !registers.units_of_all(own.saved_by_prologue);
        self.by_prologue = kept & !spilled;
        self.written_unseen = written;
        let partly_kept = own_clobbers.whole_or_part();
        let bytes_of = |unit: Unit| if partly_kept.contains(unit) { kept_bytes } else { u32::MAX };
        self.spill(function, spilled & written, bytes_of, &exits, hooks);
    }

    fn spill(
        &mut self,
        function: &mut Function,
        units: UnitSet,
        kept_bytes_of: impl Fn(Unit) -> u32,
        exits: &[Inst],
        hooks: &dyn Finishing,
    ) {
        let isa = function.isa().clone();
        let (entry, location) = (function.entry(), function.location);
        let first = function.first_inst(entry).expect("a block has a terminator");
        let mut classes = Vec::new();
        for unit in units.iter() {
            let register = isa.registers().register_of_unit(unit);
            let holding = isa
                .registers()
                .classes()
                .iter()
                .filter(|(_, info)| info.contains(register) && info.bytes() <= kept_bytes_of(unit));
            let (class, info) = holding.max_by_key(|(_, info)| info.bytes()).expect("a preserved register has a class");
            let slot = function.frame.add_slot(SlotKind::Spill, info.bytes().into(), info.spill_align());
            if !function.block(entry).live_ins.contains(&register) {
                function.block_mut(entry).live_ins.push(register);
            }
            hooks.spill(&mut Inserter::before(function, first).located(location), register, slot, class);
            self.spills.push(Spill { register, slot });
            classes.push(class);
        }
        let last_spill = function.previous_inst(first);
        for &exit in exits {
            let out = &mut Inserter::before(function, exit);
            for (spill, &class) in self.spills.iter().zip(&classes) {
                hooks.reload(out, spill.register, spill.slot, class);
                out.describe(Cfi::Restore(spill.register));
            }
        }
        self.after_spills = last_spill.and_then(|last| function.next_inst(last));
    }

    /// Tells unwinders where the spilled registers lie, once the slots are placed.
    pub(super) fn describe(&self, function: &mut Function, plan: &FramePlan, stack_pointer: PReg) {
        let Some(next) = self.after_spills else { return };
        for spill in &self.spills {
            let offset = function.frame.slots[spill.slot].offset;
            let step = match plan.realignment {
                // In a realigned frame a slot has no fixed distance from the caller's, but the stack pointer stays put.
                Some(_) => Cfi::Based(spill.register, stack_pointer, (offset + plan.bytes as i64) as i32),
                None => Cfi::Offset(spill.register, offset as i32),
            };
            Inserter::before(function, next).describe(step);
        }
    }
}
