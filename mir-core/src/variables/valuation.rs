//! Reads what moments say, one after another.

use super::{Home, MomentInfo};
use crate::{Cell, IdMap, Moment, Term};

/// Code that jumps between far moments takes quadratic time. Past this many steps for each instruction and each
/// moment, nothing more is known.
const STEPS_PER_ITEM: usize = 256;

/// A moment on the way from the root to the current one.
#[derive(Clone, Copy, Debug)]
struct Step {
    moment: Moment,
    /// What its cell held before.
    hidden: Term,
}

/// What each cell holds at one moment. Going to another takes time in their distance in the tree.
#[derive(Debug, Default)]
pub struct Valuation {
    term_for_cell: IdMap<Cell, Term>,
    path: Vec<Step>,
    is_on_path: IdMap<Moment, bool>,
    descent: Vec<Moment>,
    steps_left: usize,
}

impl Valuation {
    /// Starts with nothing known, for a function with those numbers of cells, moments and instructions.
    pub fn reset(&mut self, cells: usize, moments: usize, insts: usize) {
        self.term_for_cell.reset(cells, Term::UNKNOWN);
        self.is_on_path.reset(moments, false);
        self.path.clear();
        self.steps_left = STEPS_PER_ITEM * (moments + insts);
    }

    /// Lets the cells of `homes` start there. It comes right after [`Self::reset`].
    pub fn start_at(&mut self, homes: &[Home]) {
        homes.iter().for_each(|home| self.term_for_cell[home.cell] = home.term);
    }

    /// What `cell` holds.
    #[inline]
    pub fn term(&self, cell: Cell) -> Term {
        self.term_for_cell[cell]
    }

    /// The current moment.
    #[inline]
    pub fn moment(&self) -> Option<Moment> {
        self.path.last().map(|step| step.moment)
    }

    /// Goes to `target`, and shows each cell that may have changed to `note`.
    pub fn go_to(&mut self, moments: &IdMap<Moment, MomentInfo>, target: Option<Moment>, mut note: impl FnMut(Cell)) {
        let mut shared = target.filter(|_| self.steps_left > 0);
        while let Some(moment) = shared.filter(|&moment| !self.is_on_path[moment]) {
            self.descent.push(moment);
            shared = moments[moment].previous;
        }
        while let Some(Step { moment, hidden }) = self.path.pop_if(|step| Some(step.moment) != shared) {
            self.is_on_path[moment] = false;
            self.term_for_cell[moments[moment].cell] = hidden;
            note(moments[moment].cell);
        }
        self.steps_left = self.steps_left.saturating_sub(self.descent.len());
        while let Some(moment) = self.descent.pop() {
            let MomentInfo { cell, term, .. } = moments[moment];
            self.is_on_path[moment] = true;
            self.path.push(Step { moment, hidden: std::mem::replace(&mut self.term_for_cell[cell], term) });
            note(cell);
        }
    }
}
