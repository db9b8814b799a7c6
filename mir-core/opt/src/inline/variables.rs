//! Carries a callee's source variables into the caller.
//!
//! The callee's tree of moments is hung below the moment of the call, so the caller's variables stay in view. Only the
//! moments that copied lines name are copied, with their cells and terms.

use mir_core::{Cell, Function, Home, IdMap, InlinedCall, Moment, Slot, Term, TermKind, VReg, Variables};

#[derive(Default)]
pub(super) struct VariableCopier {
    moments: IdMap<Moment, Option<Moment>>,
    cells: IdMap<Cell, Option<Cell>>,
    terms: IdMap<Term, Option<Term>>,
    /// The callee's terms whose copies are still empty, as its values are not all known.
    unfilled: Vec<Term>,
    path: Vec<Moment>,
}

/// The two functions, and the caller's name for each of the callee's inlined calls, or for the callee itself.
pub(super) struct Sides<'a> {
    pub(super) caller: &'a mut Function,
    pub(super) callee: &'a Variables,
    pub(super) call_for: &'a dyn Fn(Option<InlinedCall>) -> Option<InlinedCall>,
}

impl VariableCopier {
    pub(super) fn start(&mut self, callee: &Variables) {
        self.moments.reset(callee.moments.len(), None);
        self.cells.reset(callee.cells.len(), None);
        self.terms.reset(callee.terms().len(), None);
        self.terms[Term::UNKNOWN] = Some(Term::UNKNOWN);
    }

    /// The caller's moment for the callee's `moment`, in a call at the moment `root`.
    pub(super) fn moment(&mut self, sides: &mut Sides<'_>, moment: Moment, root: Option<Moment>) -> Option<Moment> {
        let mut above = Some(moment);
        while let Some(next) = above.filter(|&next| self.moments[next].is_none()) {
            self.path.push(next);
            above = sides.callee.moments[next].previous;
        }
        let mut copy = above.map_or(root, |above| self.moments[above]);
        while let Some(next) = self.path.pop() {
            let info = sides.callee.moments[next];
            let (cell, term) = (self.cell(sides, info.cell), self.term(sides.caller, sides.callee, info.term));
            copy = Some(sides.caller.variables_mut().add_moment(copy, cell, term));
            self.moments[next] = copy;
        }
        copy
    }

    pub(super) fn copy_homes(&mut self, sides: &mut Sides<'_>) {
        for home in &sides.callee.homes {
            let copy =
                Home { cell: self.cell(sides, home.cell), term: self.term(sides.caller, sides.callee, home.term) };
            sides.caller.variables_mut().homes.push(copy);
        }
    }

    fn cell(&mut self, sides: &mut Sides<'_>, cell: Cell) -> Cell {
        *self.cells[cell].get_or_insert_with(|| {
            let mut info = sides.callee.cells[cell];
            info.inlined_by = (sides.call_for)(info.inlined_by);
            sides.caller.variables_mut().cells.push(info)
        })
    }

    fn term(&mut self, caller: &mut Function, callee: &Variables, term: Term) -> Term {
        *self.terms[term].get_or_insert_with(|| {
            self.unfilled.push(term);
            caller.variables_mut().reserve_term(callee.terms()[term].ty)
        })
    }

    /// Fills the copied terms. A value or a slot that the copied code does not have is not made for them.
    pub(super) fn fill_terms(
        &mut self,
        caller: &mut Function,
        callee: &Variables,
        value_for: impl Fn(VReg) -> TermKind,
        slot_for: impl Fn(Slot) -> Option<Slot>,
    ) {
        while let Some(term) = self.unfilled.pop() {
            let kind = match callee.terms()[term].kind {
                TermKind::Value(value) => value_for(value),
                TermKind::Slot(slot, offset) => {
                    slot_for(slot).map_or(TermKind::Unknown, |slot| TermKind::Slot(slot, offset))
                }
                kind => kind.map_inputs(|input| self.term(caller, callee, input)),
            };
            caller.variables_mut().set_term(self.terms[term].expect("it was reserved"), kind);
        }
    }
}
