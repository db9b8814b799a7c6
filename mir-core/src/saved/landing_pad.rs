//! The saved form of a landing pad: the catches before its first filter, that filter, and the clauses after it.

use crate::{Clause, LandingPad, saved};

impl saved::LandingPad {
    pub(crate) fn push(&mut self, clause: Clause) {
        match (clause, &self.filter) {
            (Clause::Catch(caught), None) => self.catches.push(caught),
            (Clause::Filter(allowed), None) => self.filter = Some(allowed),
            (Clause::Catch(caught), Some(_)) => self.later.push(saved::Clause::Catch(caught)),
            (Clause::Filter(allowed), Some(_)) => self.later.push(saved::Clause::Filter(allowed)),
        }
    }

    pub(super) fn save(pad: &LandingPad) -> Self {
        let mut saved = Self { cleanup: pad.is_cleanup, ..Self::new() };
        pad.clauses.iter().for_each(|clause| saved.push(clause.clone()));
        saved
    }

    pub(super) fn load(&self) -> LandingPad {
        let mut clauses: Vec<Clause> = self.catches.iter().copied().map(Clause::Catch).collect();
        clauses.extend(self.filter.clone().map(Clause::Filter));
        clauses.extend(self.later.iter().map(|clause| match clause {
            saved::Clause::Catch(caught) => Clause::Catch(*caught),
            saved::Clause::Filter(allowed) => Clause::Filter(allowed.clone()),
        }));
        LandingPad { clauses, is_cleanup: self.cleanup }
    }
}
