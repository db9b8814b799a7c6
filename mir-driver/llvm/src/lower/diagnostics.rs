//! Calls that an attribute forbids or warns of.

use mir_core::{Error, FunctionFlags, Opcode, Operand};

use super::Lowerer;
use crate::attributes::CallFacts;
use crate::names::excerpt;
use crate::syntax::cursor::Cursor;
use crate::{Result, refuse};

impl Lowerer<'_> {
    /// Refuses the current call of `callee`, or warns of it, if its `facts` ask for that.
    #[cold]
    pub(crate) fn report_call(&mut self, facts: &CallFacts, callee: &str) -> Result {
        if let Some(why) = facts.forbidden_by {
            self.forbid_call(&excerpt(why.of(self.strings)))?;
        }
        if let Some(note) = facts.warning {
            self.warn_of_call(callee, &Cursor { text: self.strings, at: 0 }.decode(note).unwrap_or_default());
        }
        Ok(())
    }

    /// Warns, in llc's words, of a call of `callee`, which is marked `"dontcall-warn"="note"`.
    #[cold]
    fn warn_of_call(&mut self, callee: &str, note: &str) {
        let colon = if note.is_empty() { "" } else { ": " };
        let message = format!("call to {callee} marked \"dontcall-warn\"{colon}{note}");
        if self.top.keeps_facts {
            self.defer("warning", &message);
        } else {
            self.warnings.push(Error::input(message).at_offset(self.start));
        }
    }

    /// Refuses the current call, unless the optimiser may yet find that it never runs.
    #[cold]
    fn forbid_call(&mut self, why: &str) -> Result {
        let message = format!("an attribute forbids this call: {why}");
        if !self.top.keeps_facts {
            return refuse(self.start, message);
        }
        self.defer("error", &message);
        Ok(())
    }

    /// Leaves an intrinsic that reports `message` if it is still there after inlining.
    fn defer(&mut self, severity: &str, message: &str) {
        let name = self.function.add_name(&format!("{severity}: {message}"));
        self.emit(Opcode::G_INTRINSIC, &[Operand::Name(name)]);
        self.function.attributes.flags |= FunctionFlags::AWAITS_INLINING;
    }
}
