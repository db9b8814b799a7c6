//! The rule that a packed block does the same when its bundles issue as when it is read from top to bottom.
//!
//! All instructions of a bundle read before any writes, and a branch issues before its delay slots. Latencies and units
//! are not checked, as only a model of the processor knows them.

use super::{Verdict, Verifier, ensure};
use crate::{Block, Error, Inst, InstFlags, Opcode, OpcodeFlags, Properties, UnitSet};

const PACKING: InstFlags = InstFlags::BUNDLED.union(InstFlags::DELAY_SLOT).union(InstFlags::FALLS_THROUGH);

/// The delay slots that wait for their branch.
#[derive(Default)]
struct Slots {
    read: UnitSet,
    written: UnitSet,
    written_by_last_bundle: Option<UnitSet>,
}

/// What a walk through a block knows of the instructions so far.
#[derive(Default)]
struct Open {
    /// What the last bundle outside delay slots writes, if another instruction may still join it.
    written_by_bundle: Option<UnitSet>,
    slots: Option<Slots>,
}

impl Verifier<'_> {
    pub(super) fn check_bundles(&self) -> Result<(), Error> {
        let function = self.function;
        if !self.has(Properties::PACKED) {
            return self.each_inst(|_, inst| {
                ensure!(!function.flags(inst).intersects(PACKING), "the function is not packed");
                Ok(())
            });
        }
        for (place, &block) in function.layout().iter().enumerate() {
            let next = function.layout().get(place + 1).copied();
            let mut open = Open::default();
            for inst in function.insts(block) {
                self.check_packed(inst, next, &mut open).map_err(|fault| self.inst_error(inst, fault))?;
            }
        }
        Ok(())
    }

    /// `next` is the block that is laid out after that of `inst`.
    fn check_packed(&self, inst: Inst, next: Option<Block>, open: &mut Open) -> Verdict {
        let function = self.function;
        let flags = function.flags(inst);
        if flags.contains(InstFlags::FALLS_THROUGH) {
            let goes_to_next = function.opcode(inst) == Opcode::JUMP && function.operands(inst)[0].block() == next;
            ensure!(goes_to_next, "only a jump to the next block falls through");
        }
        let is_silent = function.is_silent_end(inst);
        let is_in_a_bundle = flags.intersects(InstFlags::BUNDLED | InstFlags::DELAY_SLOT);
        ensure!(!is_silent || !is_in_a_bundle, "it takes no code, so it is in no bundle");
        let is_branch = !is_silent && function.effects(inst).intersects(OpcodeFlags::TERMINATOR | OpcodeFlags::CALL);
        let (read, written) = function.units_at_issue(inst);

        if flags.contains(InstFlags::DELAY_SLOT) {
            ensure!(!is_branch, "a branch or a call is in a delay slot");
            let slots = open.slots.get_or_insert_default();
            slots.read |= read;
            slots.written |= written;
            return self.join_bundle(inst, &mut slots.written_by_last_bundle);
        }
        if let Some(slots) = open.slots.take() {
            ensure!(is_branch, "delay slots stand before it, but it is no branch and no call");
            let depends = (read | written).intersects(slots.written) || written.intersects(slots.read);
            ensure!(!depends, "it issues before its delay slots, but depends on them");
        }
        self.join_bundle(inst, &mut open.written_by_bundle)?;
        if is_branch {
            open.written_by_bundle = None;
        }
        Ok(())
    }

    /// Adds `inst` to the bundle that writes `written_by_bundle`, or starts another.
    fn join_bundle(&self, inst: Inst, written_by_bundle: &mut Option<UnitSet>) -> Verdict {
        let function = self.function;
        let flags = function.flags(inst);
        let (read, written) = function.units_at_issue(inst);
        if !flags.contains(InstFlags::BUNDLED) {
            let takes_code = function.opcode(inst) != Opcode::CFI;
            ensure!(takes_code || !flags.contains(InstFlags::DELAY_SLOT), "it takes no code, so it fills no slot");
            *written_by_bundle = takes_code.then_some(written);
            return Ok(());
        }
        let Some(earlier) = written_by_bundle else { return Err("there is no bundle for it to join".into()) };
        ensure!(!read.intersects(*earlier), "it reads a result of its own bundle");
        ensure!(!written.intersects(*earlier), "its bundle writes one register twice");
        *earlier |= written;
        Ok(())
    }
}
