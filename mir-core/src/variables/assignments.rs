//! Turns assignments at places of the code into moments.
//!
//! One walk of the dominator tree keeps what each cell holds. It comes from the new assignments if the cell has any,
//! and otherwise from the moment that the instruction had so far. Wherever that differs from what the last new moment
//! says, another moment is made. The old tree is then dropped.
//!
//! A value of SSA form can be assigned as a cell is, for a pass that copies code: each term that names the value then
//! names whichever of its copies ran last.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kills::{self, Site};
use super::{MomentInfo, TermKind, Valuation, Variables};
use crate::{Block, Cell, Dominators, Function, IdMap, Inst, Line, Moment, Position, SourceLine, Term, VReg};

/// The root of the new tree, at which nothing is known. An instruction without any moment would take its neighbour's.
const BLANK: Moment = Moment::new(0);

#[derive(Clone, Copy, Debug)]
enum Change {
    Cell(Cell, Term),
    Value { original: VReg, copy: VReg },
}

/// Assignments that are yet to become moments. Those at one place happen in the order in which they are added.
#[derive(Debug, Default)]
pub struct Assignments {
    all: Vec<(Position, Change)>,
}

impl Assignments {
    /// `cell` holds `term` from `position` on. The cell has no home, and no moment speaks of it yet.
    pub fn assign(&mut self, position: Position, cell: Cell, term: Term) {
        self.all.push((position, Change::Cell(cell, term)));
    }

    /// `copy` stands for `original` from `position` on. The original's own definition must be added too.
    pub fn define(&mut self, position: Position, original: VReg, copy: VReg) {
        self.all.push((position, Change::Value { original, copy }));
    }

    /// Gives every instruction that has a source line its moment, and forgets the assignments. Those at instructions
    /// that are in no block do not count.
    pub fn apply(&mut self, function: &mut Function, dominators: &Dominators) {
        if function.variables().is_none_or(|variables| variables.cells.is_empty()) {
            self.all.clear();
        }
        if self.all.is_empty() {
            return;
        }
        let mut variables = function.take_variables().expect("it has variables");
        let mut weaver = Weaver::new(function, &mut variables, self.all.drain(..));
        if !weaver.events.is_empty() {
            weaver.run(dominators);
        }
        function.put_variables(variables);
    }
}

/// An assignment just before `inst`. A key is the index of a cell, or a later number for a value.
#[derive(Clone, Copy)]
struct Event {
    inst: Inst,
    key: u32,
    term: Term,
}

/// What is known of a key at the place of the walk.
#[derive(Clone, Copy)]
struct State {
    /// What was last assigned to it; none for a cell that the old moments speak of.
    assigned: Option<Term>,
    /// What the new moments say.
    shown: Term,
}

/// A block whose subtree the walk is in, and how things stood at its end.
struct Scope {
    block: Block,
    logged: usize,
    old: Option<Moment>,
    new: Moment,
}

struct Weaver<'a> {
    function: &'a mut Function,
    variables: &'a mut Variables,
    /// By instruction.
    events: Vec<Event>,
    key_for_value: FxHashMap<VReg, u32>,
    /// For each value's key, the cells whose terms may name it.
    readers: FxHashMap<u32, Vec<Cell>>,
    states: Vec<State>,
    /// Each key that changed, with its state before.
    log: Vec<(u32, State)>,
    changed: Vec<Cell>,
    old: Valuation,
    old_moments: IdMap<Moment, MomentInfo>,
    moment: Moment,
}

impl<'a> Weaver<'a> {
    fn new(
        function: &'a mut Function,
        variables: &'a mut Variables,
        changes: impl Iterator<Item = (Position, Change)>,
    ) -> Self {
        let changes: Vec<_> = changes.collect();
        let mut states = vec![State { assigned: None, shown: Term::UNKNOWN }; variables.cells.len()];
        let mut cells_for_value = FxHashMap::<VReg, Vec<Cell>>::default();
        for (_, change) in &changes {
            if let &Change::Value { original, .. } = change {
                cells_for_value.entry(original).or_default();
            }
        }
        find_readers(variables, &mut cells_for_value);

        let (mut events, mut key_for_value, mut readers) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for (position, change) in changes {
            let (key, term) = match change {
                Change::Cell(cell, term) => (cell.index() as u32, term),
                Change::Value { original, copy } => {
                    if let Some(cells) = cells_for_value.remove(&original).filter(|cells| !cells.is_empty()) {
                        key_for_value.insert(original, states.len() as u32);
                        readers.insert(states.len() as u32, cells);
                        states.push(State { assigned: None, shown: Term::UNKNOWN });
                    }
                    let Some(&key) = key_for_value.get(&original) else { continue };
                    (key, variables.term(function.ty(copy), TermKind::Value(copy)))
                }
            };
            states[key as usize].assigned = Some(Term::UNKNOWN);
            events.extend(inst_at(function, position).map(|inst| Event { inst, key, term }));
        }
        events.sort_by_key(|event| event.inst);
        let (log, changed, old, old_moments) = Default::default();
        let moment = BLANK;
        Self { function, variables, events, key_for_value, readers, states, log, changed, old, old_moments, moment }
    }

    fn run(&mut self, dominators: &Dominators) {
        let housed: FxHashSet<Cell> = self.variables.homes.iter().map(|home| home.cell).collect();
        let Some(homeless) = self.variables.cells.keys().find(|cell| !housed.contains(cell)) else { return };
        let mut first_event = IdMap::<Inst, u32>::default();
        first_event.reset(self.function.inst_count(), u32::MAX);
        for (place, event) in self.events.iter().enumerate().rev() {
            first_event[event.inst] = place as u32;
        }
        let all_events = std::mem::take(&mut self.events);
        let events_at = |inst: Inst| {
            let rest = all_events.get(first_event[inst] as usize..).unwrap_or_default();
            rest.iter().take_while(move |event| event.inst == inst)
        };
        let (mut sites, mut inst_count) = (Vec::with_capacity(all_events.len()), 0);
        for &block in dominators.preorder() {
            for inst in self.function.insts(block) {
                sites.extend(events_at(inst).map(|&Event { key, term, .. }| Site { key, block, term }));
                inst_count += 1;
            }
        }
        // Without the kills no assignment can be trusted.
        let kills = kills::find(self.function, dominators, sites);

        self.old_moments = std::mem::take(&mut self.variables.moments);
        self.old.reset(self.variables.cells.len(), self.old_moments.len(), inst_count);
        self.variables.add_moment(None, homeless, Term::UNKNOWN);
        let mut lines = Lines::take(self.function);
        let mut scopes = Vec::<Scope>::new();
        for &block in dominators.preorder() {
            while scopes.pop_if(|scope| !dominators.dominates(scope.block, block)).is_some() {}
            if let Some(scope) = scopes.last() {
                self.return_to(scope);
            }
            kills.iter().flat_map(|kills| &kills[block]).for_each(|&key| self.assign(key, Term::UNKNOWN));
            let mut cursor = self.function.cursor(block);
            while let Some(inst) = cursor.next(self.function) {
                events_at(inst).filter(|_| kills.is_some()).for_each(|event| self.assign(event.key, event.term));
                let Some(line) = self.function.location(inst).line else { continue };
                if let Some(old) = lines.old_moments[line] {
                    self.old.go_to(&self.old_moments, Some(old), |cell| self.changed.push(cell));
                }
                self.flush();
                lines.give(self.function, inst, line, self.moment);
            }
            self.flush();
            scopes.push(Scope { block, logged: self.log.len(), old: self.old.moment(), new: self.moment });
        }
    }

    fn return_to(&mut self, scope: &Scope) {
        for (key, state) in self.log.drain(scope.logged..).rev() {
            self.states[key as usize] = state;
        }
        self.old.go_to(&self.old_moments, scope.old, |_| {});
        // If the old moments have run out of steps, what the new ones took from them cannot be kept up.
        self.moment = if self.old.moment() == scope.old { scope.new } else { BLANK };
    }

    fn assign(&mut self, key: u32, term: Term) {
        let state = &mut self.states[key as usize];
        self.log.push((key, *state));
        state.assigned = Some(term);
        if (key as usize) < self.variables.cells.len() {
            self.changed.push(Cell::new(key as usize));
        } else {
            self.changed.extend(&self.readers[&key]);
        }
    }

    /// Makes the moments for the cells that have changed.
    fn flush(&mut self) {
        for place in 0..self.changed.len() {
            let cell = self.changed[place];
            let state = self.states[cell.index()];
            let term = state.assigned.unwrap_or_else(|| self.renamed(self.old.term(cell)));
            if term != state.shown {
                self.log.push((cell.index() as u32, state));
                self.states[cell.index()].shown = term;
                self.moment = self.variables.add_moment(Some(self.moment), cell, term);
            }
        }
        self.changed.clear();
    }

    /// `term` over the copies that ran last.
    fn renamed(&mut self, term: Term) -> Term {
        if self.key_for_value.is_empty() {
            return term;
        }
        self.variables.rename(term, &|variables, ty, value| {
            let copy = self.states[*self.key_for_value.get(&value)? as usize].assigned?;
            Some(variables.term(ty, variables.terms[copy].kind))
        })
    }
}

/// Lists for each value of `cells_for_value` the cells that name it at some moment. A home that does is unknown.
fn find_readers(variables: &mut Variables, cells_for_value: &mut FxHashMap<VReg, Vec<Cell>>) {
    if cells_for_value.is_empty() {
        return;
    }
    for moment in variables.moments.values() {
        variables.visit_values(moment.term, |value| {
            cells_for_value.entry(value).and_modify(|cells| cells.push(moment.cell));
        });
    }
    for cells in cells_for_value.values_mut() {
        cells.sort_unstable();
        cells.dedup();
    }
    for place in 0..variables.homes.len() {
        let forget = |_: &mut Variables, _, value| cells_for_value.contains_key(&value).then_some(Term::UNKNOWN);
        variables.homes[place].term = variables.rename(variables.homes[place].term, &forget);
    }
}

/// The instruction that follows `position`.
fn inst_at(function: &Function, position: Position) -> Option<Inst> {
    match position {
        Position::Before(inst) => function.is_placed(inst).then_some(inst),
        Position::After(inst) => function.next_inst(inst),
        Position::Start(block) => function.first_inst(block),
        Position::End(block) => function.last_inst(block),
    }
}

/// The source lines, while they get their new moments.
struct Lines {
    old_moments: IdMap<Line, Option<Moment>>,
    /// The line that each has last become.
    latest: IdMap<Line, Option<Line>>,
}

impl Lines {
    fn take(function: &mut Function) -> Self {
        let mut lines = Self { old_moments: IdMap::default(), latest: IdMap::default() };
        for line in function.source_lines_mut().values_mut() {
            lines.old_moments.push(line.moment.take());
            lines.latest.push(None);
        }
        // Passes give the function's own line to new code, which must not get the moment of the entry with it.
        if let Some(own) = function.location.line {
            lines.latest[own] = Some(own);
        }
        lines
    }

    /// The first instruction of a line keeps it, so that the table does not grow each time.
    fn give(&mut self, function: &mut Function, inst: Inst, line: Line, moment: Moment) {
        let position = SourceLine { moment: Some(moment), ..function.source_line(line) };
        let new = match self.latest[line] {
            Some(latest) if function.source_line(latest).moment == position.moment => latest,
            Some(_) => function.add_source_line(position),
            None => {
                function.source_lines_mut()[line] = position;
                line
            }
        };
        self.latest[line] = Some(new);
        function.set_location(inst, function.location(inst).with_line(Some(new)));
    }
}
