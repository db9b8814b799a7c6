//! Walks a packed function. Its timing is settled, so no branch is added, left out or inverted here.

use mir_core::{Block, Error, Inst, InstFlags, Opcode, OpcodeFlags, Operand};

use super::Walk;
use crate::function::{Event, FunctionEmitter};
use crate::relax::Branch;
use crate::{Encoder, unwind};

impl Walk<'_> {
    /// Walks the bundles of `block`, in the order in which they issue.
    pub(super) fn packed_block(&mut self, block: Block, may_pad: bool) -> Result<(), Error> {
        let function = self.function;
        let is_reachable = self.start_block(block, may_pad)?;
        if block == function.entry() && self.patchable_entry()? {
            return Err(Error::input("a patchable entry cannot follow a landing mark that is in a bundle"));
        }
        for bundle in function.bundles(block) {
            let (steps, code): (Vec<_>, Vec<_>) =
                bundle.iter().partition(|&&inst| function.opcode(inst) == Opcode::CFI);
            // A debugger can stop only between bundles.
            if let Some(&located) = code.iter().find(|&&inst| function.location(inst).line.is_some()) {
                self.note_line(located);
            }
            if !code.is_empty() {
                self.note(Event::BundleStart);
                for inst in code {
                    self.member(inst).map_err(|error| error.at(function.location(inst)))?;
                }
                self.note(Event::BundleEnd);
            }
            for step in steps.into_iter().filter(|_| is_reachable) {
                self.note(Event::Frame(unwind::step_of(function, step)?));
            }
        }
        Ok(())
    }

    fn member(&mut self, inst: Inst) -> Result<(), Error> {
        let function = self.function;
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        if opcode.is_inline_asm() || function.flags(inst).contains(InstFlags::UNWINDS) {
            return Err(Error::input("a bundle cannot hold inline assembly, or a call with a landing pad"));
        }
        if opcode == Opcode::STATEPOINT {
            return Err(Error::input("a bundle cannot hold a safepoint"));
        }
        if function.is_terminator(inst) && operands.iter().any(|operand| Operand::block(operand).is_some()) {
            let operands = operands.iter().take_while(|operand| !operand.is_implicit()).copied().collect();
            self.add_branch(Branch { opcode, operands });
            return Ok(());
        }
        // An unwinder ends the program at a call that no region covers.
        let is_call = function.effects(inst).contains(OpcodeFlags::CALL);
        if is_call && function.attributes.personality.is_some() && self.pad.replace(None).is_none() {
            self.note(Event::Region(None));
        }
        self.note_trap(inst);
        self.note_for_text(Event::Inst(inst));
        self.encoder.encode(opcode, operands, &mut self.emitter.code)
    }
}

impl FunctionEmitter {
    /// Refuses a branch that the relaxer has made its inverse over a jump, as that jump has no bundle and no slots.
    pub(crate) fn check_packed_branches(&self) -> Result<(), Error> {
        if self.relaxer.has_inverted_a_branch() {
            return Err(Error::input("the function is too large for the branches in its bundles"));
        }
        Ok(())
    }

    /// Shows the encoder each bundle in `bytes`, the finished code.
    pub(crate) fn finish_bundles(&self, encoder: &dyn Encoder, bytes: &mut [u8]) {
        let mut start = 0;
        for &(point, event) in &self.events {
            let offset = self.relaxer.offset(point) as usize;
            match event {
                Event::BundleStart => start = offset,
                Event::BundleEnd => encoder.finish_bundle(&mut bytes[start..offset]),
                _ => {}
            }
        }
    }
}
