//! The rules for source variables. A term of the wrong type only makes a wrong description, so types are not compared.

use super::references::in_range;
use super::{Verdict, Verifier, ensure};
use crate::{DebugTag, TermKind, Type, Variables};

impl Verifier<'_> {
    pub(super) fn check_variables(&self, variables: &Variables) -> Verdict {
        let (function, terms) = (self.function, variables.terms());
        for (cell, info) in variables.cells.iter() {
            let is_variable = self.module.debug.get(info.variable).is_some_and(|entry| entry.tag == DebugTag::Variable);
            ensure!(is_variable, "{cell} is of {}, which is no variable", info.variable);
            info.inlined_by.iter().try_for_each(|call| in_range(call.index(), function.inlined_calls().len(), call))?;
        }
        for (term, info) in terms.iter() {
            ensure!(info.ty.bits() <= Type::MAX_VECTOR_BITS, "{term} has too many bits");
            info.kind.inputs().try_for_each(|input| in_range(input.index(), terms.len(), input))?;
            match info.kind {
                TermKind::Value(value) => in_range(value.index(), function.vreg_count(), value)?,
                TermKind::Slot(slot, _) => in_range(slot.index(), function.frame.slots.len(), slot)?,
                _ => {}
            }
        }
        for (moment, info) in variables.moments.iter() {
            ensure!(info.previous < Some(moment), "{moment} does not come after the moment that it follows");
        }
        let of_moments = variables.moments.values().iter().map(|moment| (moment.cell, moment.term));
        for (cell, term) in of_moments.chain(variables.homes.iter().map(|home| (home.cell, home.term))) {
            in_range(cell.index(), variables.cells.len(), cell)?;
            in_range(term.index(), terms.len(), term)?;
        }
        Ok(())
    }
}
