//! What the source's variables hold, at each instruction.
//!
//! Nothing in the code stands for a variable. Instead an instruction's [`SourceLine`] names a *moment* of the source
//! program, and the moment says what every variable is then. An instruction keeps its line wherever a pass moves it, so
//! the values that a debugger shows always belong to the line that it shows.
//!
//! ```text
//! %a = G_LOAD %p      moment 0                  moment 0:  n = %p
//! %b = G_ADD %a, 1    moment 1                  moment 1:  as 0, but x = %a
//! G_STORE %b, %p      moment 2                  moment 2:  as 1, but x = %b
//! ```
//!
//! What a variable holds is a [`Term`] over values, and never a place. Only when the code is final does the emitter
//! work out which register or slot has each value. So a pass that removes an instruction, or moves one, needs to know
//! nothing of variables: at worst, one goes missing.
//!
//! | file | job |
//! |---|---|
//! | [`assignments`], [`kills`] | turn assignments at places of the code into moments |
//! | [`settle`] | after each pass, describes the values that are gone by those that are left |
//! | [`residents`] | hides variables in memory where stores are reordered |
//! | [`tracking`] | hands the values over to [`DebugValue`](crate::DebugValue)s when SSA form ends |
//! | [`valuation`] | reads what a moment says |

mod assignments;
mod kills;
mod residents;
mod settle;
mod terms;
mod tracking;
mod valuation;

use rustc_hash::FxHashMap;

pub use assignments::Assignments;
pub use residents::Residents;
pub use terms::{Conversion, Operator, TermInfo, TermKind};
pub use valuation::Valuation;

use crate::{Cell, DebugId, Function, IdMap, InlinedCall, Inst, Moment, Slot, SourceLine, Term, Type, VReg};

/// A variable, or some of its bytes. The cells of one variable that have values do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CellInfo {
    /// The variable's description.
    pub variable: DebugId,
    /// The call that brought it here, if it is one of an inlined function.
    pub inlined_by: Option<InlinedCall>,
    /// Its first byte in the variable.
    pub offset: u32,
    /// Its size; none if it is the whole variable.
    pub bytes: Option<u32>,
}

impl CellInfo {
    /// All of `variable`.
    pub const fn new(variable: DebugId, inlined_by: Option<InlinedCall>) -> Self {
        Self { variable, inlined_by, offset: 0, bytes: None }
    }

    /// That many bytes from byte `offset` of this cell.
    pub const fn part(self, offset: u32, bytes: u32) -> Self {
        Self { offset: self.offset + offset, bytes: Some(bytes), ..self }
    }
}

/// A moment: all is as at an earlier one, but for one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MomentInfo {
    /// The earlier moment, which has a lower number. Without one, nothing else is known.
    pub previous: Option<Moment>,
    /// The cell.
    pub cell: Cell,
    /// What it holds now.
    pub term: Term,
}

/// A cell that one term describes unless a moment says otherwise, as the slot of a variable in memory does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Home {
    /// The cell.
    pub cell: Cell,
    /// What it holds.
    pub term: Term,
}

/// The source variables of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variables {
    /// What can hold a value.
    pub cells: IdMap<Cell, CellInfo>,
    /// The tree of moments.
    pub moments: IdMap<Moment, MomentInfo>,
    /// What cells hold before any moment.
    pub homes: Vec<Home>,
    /// If the frame is realigned, its slots lie at fixed distances only from the stack pointer. Their offsets then
    /// count from this many bytes above it.
    pub realigned_bytes: Option<u32>,
    pub(crate) terms: IdMap<Term, TermInfo>,
    // The rest lasts only until the end of a pass, so it is not saved.
    term_for_info: FxHashMap<TermInfo, Term>,
    term_for_value: FxHashMap<VReg, Term>,
    edits: Vec<tracking::Edit>,
    settled_revision: Option<u64>,
}

impl Default for Variables {
    fn default() -> Self {
        let mut terms = IdMap::default();
        terms.push(TermInfo { ty: Type::NONE, kind: TermKind::Unknown });
        let (cells, moments, homes, term_for_info, term_for_value, edits) = Default::default();
        Self {
            cells,
            moments,
            homes,
            realigned_bytes: None,
            terms,
            term_for_info,
            term_for_value,
            edits,
            settled_revision: None,
        }
    }
}

/// How many moments are followed toward the root for the sake of one instruction.
const MAX_FOLLOWED: usize = 64;

impl Variables {
    /// Says that all of a variable lives at the start of `slot`, whose address has type `address`.
    pub fn declare(&mut self, cell: CellInfo, slot: Slot, address: Type) {
        let address = self.term(address, TermKind::Slot(slot, 0));
        let home = Home { cell: self.cells.push(cell), term: self.convert(Conversion::Load, Type::NONE, address) };
        self.homes.push(home);
    }

    /// The moment after `previous` at which `cell` has become `term`.
    pub fn add_moment(&mut self, previous: Option<Moment>, cell: Cell, term: Term) -> Moment {
        self.moments.push(MomentInfo { previous, cell, term })
    }

    /// Gives each slot that a term names the slot and offset that `place` returns. With none, the term is unknown.
    pub fn move_slots(&mut self, place: impl Fn(Slot) -> Option<(Slot, i32)>) {
        self.rewrite_slots(|_, _, slot, offset| {
            place(slot).map_or(TermKind::Unknown, |(slot, start)| TermKind::Slot(slot, start.wrapping_add(offset)))
        });
    }

    /// Replaces each address in a slot by what `rewrite` makes of its type, slot and offset.
    pub fn rewrite_slots(&mut self, rewrite: impl Fn(&mut Self, Type, Slot, i32) -> TermKind) {
        self.term_for_info.clear();
        for term in self.terms.keys() {
            if let TermInfo { ty, kind: TermKind::Slot(slot, offset) } = self.terms[term] {
                let kind = rewrite(self, ty, slot, offset);
                self.set_term(term, kind);
            }
        }
    }

    /// A moment that says only what both `a` and `b` say.
    fn common_moment(&mut self, a: Moment, b: Moment) -> Moment {
        let (mut a, mut b) = (Some(a), Some(b));
        let mut changed = Vec::new();
        while a != b && changed.len() < MAX_FOLLOWED {
            let later = if a > b { &mut a } else { &mut b };
            let info = self.moments[later.expect("the greater of two is some")];
            changed.push(info.cell);
            *later = info.previous;
        }
        let shared = a.filter(|_| a == b);
        changed.sort_unstable();
        changed.dedup();
        let forget = |moment, cell| Some(self.add_moment(moment, cell, Term::UNKNOWN));
        changed.into_iter().fold(shared, forget).expect("equal moments are shared, and others differ in a cell")
    }
}

impl Function {
    /// The moment of the source program that `inst` belongs to.
    #[inline]
    pub fn moment(&self, inst: Inst) -> Option<Moment> {
        self.source_line(self.location(inst).line?).moment
    }

    /// Gives `inst` another moment, if it has a source line.
    pub fn set_moment(&mut self, inst: Inst, moment: Option<Moment>) {
        let location = self.location(inst);
        if let Some(line) = location.line.map(|line| self.source_line(line)).filter(|line| line.moment != moment) {
            let line = self.add_source_line(SourceLine { moment, ..line });
            self.set_location(inst, location.with_line(Some(line)));
        }
    }

    /// Gives `inst`, which is a copy, a moment that names the copies of values. `copy_of` gives a value and the number
    /// to add to it. Only recent assignments are looked at, so no original may be defined on the way to `inst`.
    pub fn rename_in_moment(&mut self, inst: Inst, copy_of: impl Fn(VReg) -> Option<(VReg, i64)>) {
        let Some(original) = self.moment(inst) else { return };
        let variables = self.variables_mut();
        let (mut renamed, mut next) = (original, Some(original));
        let mut seen = Vec::new();
        for _ in 0..MAX_FOLLOWED {
            let Some(MomentInfo { previous, cell, term }) = next.map(|moment| variables.moments[moment]) else { break };
            next = previous;
            if seen.contains(&cell) {
                continue;
            }
            seen.push(cell);
            let new = variables.rename(term, &|variables, ty, value| {
                let (copy, offset) = copy_of(value)?;
                let copy = variables.term(ty, TermKind::Value(copy));
                Some(variables.with_number(Operator::Add, copy, offset))
            });
            if new != term {
                renamed = variables.add_moment(Some(renamed), cell, new);
            }
        }
        self.set_moment(inst, Some(renamed));
    }

    /// Notes that `kept` now also runs in place of `gone`, which stood on another path.
    #[inline]
    pub fn merge_variables(&mut self, kept: Inst, gone: Inst) {
        if self.variables().is_none() {
            return;
        }
        if let (Some(a), Some(b)) = (self.moment(kept), self.moment(gone)) {
            let common = self.variables_mut().common_moment(a, b);
            self.set_moment(kept, Some(common));
        }
        self.note_edit(tracking::Edit::Merged(kept));
    }
}
