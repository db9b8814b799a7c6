//! The tree of a function's scopes: its inlined calls and lexical blocks, each with its code and its variables.
//!
//! A scope of the tree is a scope of the source together with the call that brought it here. A block that declares
//! nothing is left out, and its code counts as that of the scope around it.

use mir_core::{DebugField, DebugId, DebugInfo, DebugTag, Function, InlinedCall, SourceLine};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Mark, VariableLocation};

/// gimli recurses through the tree, so scopes that lie deeper are left out, with their variables.
const MAX_DEPTH: u32 = 1500;

const ROOT: usize = 0;

#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    /// Its block, or the function whose body it is.
    pub(super) entry: Option<DebugId>,
    /// A place in the list; the root names itself.
    pub(super) parent: usize,
    depth: u32,
    /// The call that it is the body of or lies in.
    pub(super) inlined_by: Option<InlinedCall>,
    /// Where that call stood, if this is its body.
    pub(super) call_position: Option<SourceLine>,
    /// Ascending.
    pub(super) ranges: Vec<(Mark, Mark)>,
    /// The parameters come first, in their order.
    pub(super) variables: Vec<VariableLocation>,
    pub(super) labels: Vec<(DebugId, Mark)>,
}

type Key = (DebugId, Option<InlinedCall>);

struct Builder<'a> {
    debug: &'a DebugInfo,
    function: &'a Function,
    scopes: Vec<Scope>,
    /// For a scope that is left out, it gives the one that has its code.
    place_for_key: FxHashMap<Key, usize>,
    /// The blocks that declare something.
    declaring: FxHashSet<DebugId>,
    path: Vec<Key>,
}

/// The scopes of `function`, whose entry is `own`. Each of the `runs` starts code of another scope.
pub(super) fn build(
    debug: &DebugInfo,
    function: &Function,
    own: Option<DebugId>,
    runs: &[(Mark, SourceLine)],
    mut variables: Vec<VariableLocation>,
) -> Vec<Scope> {
    let root = Scope { entry: own, ranges: vec![(Mark::START, Mark::END)], ..Scope::default() };
    let Some(own) = own else { return vec![root] };
    variables.retain(|location| debug.get(location.variable).is_some_and(|entry| entry.tag == DebugTag::Variable));
    let declaring = variables.iter().filter_map(|location| scope_of(debug, location.variable)).collect();
    let mut builder =
        Builder { debug, function, scopes: vec![root], place_for_key: Default::default(), declaring, path: Vec::new() };
    builder.note_declarations(own);
    builder.place_for_key.insert((own, None), ROOT);
    builder.add_runs(runs);
    builder.add_variables(variables);
    builder.scopes
}

/// The block or the function that declares `id`.
pub(super) fn scope_of(debug: &DebugInfo, id: DebugId) -> Option<DebugId> {
    let outer = |&id: &DebugId| debug[id].entry(DebugField::Scope);
    std::iter::successors(outer(&id), outer).take(MAX_DEPTH as usize).find(|&id| debug[id].tag != DebugTag::BlockFile)
}

/// Parameters come before other variables, in their own order.
pub(super) fn rank(debug: &DebugInfo, variable: DebugId) -> u64 {
    debug[variable].number(DebugField::Argument).unwrap_or(u64::MAX)
}

impl Builder<'_> {
    fn note_declarations(&mut self, subprogram: DebugId) {
        let debug = self.debug;
        self.declaring
            .extend(debug[subprogram].list(DebugField::Elements).iter().filter_map(|&id| scope_of(debug, id)));
    }

    fn call_position(&self, call: InlinedCall) -> Option<SourceLine> {
        self.function.inlined_calls()[call].line.map(|line| self.function.source_line(line))
    }

    /// The place of the scope that has the code of `position`. It is added if need be, after those around it.
    fn place_of(&mut self, position: SourceLine) -> usize {
        let key_of = |position: SourceLine| Some((position.scope?, position.inlined_by));
        let (mut next, mut place) = (key_of(position), ROOT);
        while let Some(key @ (id, call)) = next {
            if let Some(&known) = self.place_for_key.get(&key) {
                place = known;
                break;
            }
            self.path.push(key);
            next = if self.debug[id].tag == DebugTag::Subprogram {
                self.note_declarations(id);
                call.and_then(|call| self.call_position(call)).and_then(key_of)
            } else {
                self.debug[id].entry(DebugField::Scope).map(|outer| (outer, call))
            };
        }
        while let Some(key @ (id, inlined_by)) = self.path.pop() {
            let is_body = self.debug[id].tag == DebugTag::Subprogram;
            let is_wanted = if is_body { inlined_by.is_some() } else { self.declaring.contains(&id) };
            let depth = self.scopes[place].depth + 1;
            if is_wanted && depth <= MAX_DEPTH {
                let call_position = inlined_by.filter(|_| is_body).and_then(|call| self.call_position(call));
                let scope =
                    Scope { entry: Some(id), parent: place, depth, inlined_by, call_position, ..Scope::default() };
                self.scopes.push(scope);
                place = self.scopes.len() - 1;
            }
            self.place_for_key.insert(key, place);
        }
        place
    }

    fn add_runs(&mut self, runs: &[(Mark, SourceLine)]) {
        let mut current = ROOT;
        let mut placed_labels = FxHashSet::default();
        for &(mark, position) in runs {
            let next = self.place_of(position);
            self.cross(current, next, mark);
            current = next;
            if let Some(label) = position.scope.filter(|&id| self.debug[id].tag == DebugTag::Label)
                && placed_labels.insert((label, position.inlined_by))
            {
                self.scopes[current].labels.push((label, mark));
            }
        }
    }

    /// At `mark`, the code leaves the scopes from `left` up to the one that it shares with `entered`, and enters those
    /// from there down. A range reaches to the end of the function until it is left.
    fn cross(&mut self, mut left: usize, mut entered: usize, mark: Mark) {
        while left != entered {
            if self.scopes[left].depth >= self.scopes[entered].depth {
                let Scope { ranges, parent, .. } = &mut self.scopes[left];
                let (start, _) = ranges.pop().expect("the scope was entered");
                ranges.extend((start != mark).then_some((start, mark)));
                left = *parent;
            } else {
                let Scope { ranges, parent, .. } = &mut self.scopes[entered];
                let start = ranges.pop_if(|(_, end)| *end == mark).map_or(mark, |(start, _)| start);
                ranges.push((start, Mark::END));
                entered = *parent;
            }
        }
    }

    /// The scope of the tree that declares `variable`, unless no code of it is left.
    fn home_of(&self, variable: DebugId, call: Option<InlinedCall>) -> Option<usize> {
        let scope = scope_of(self.debug, variable)?;
        self.place_for_key.get(&(scope, call)).copied().filter(|&place| self.scopes[place].entry == Some(scope))
    }

    fn add_variables(&mut self, variables: Vec<VariableLocation>) {
        let debug = self.debug;
        let mut listed = FxHashSet::default();
        for location in variables {
            if let Some(place) = self.home_of(location.variable, location.inlined_by) {
                listed.insert((location.variable, location.inlined_by));
                self.scopes[place].variables.push(location);
            }
        }
        // A variable without a place must still hide others of its name. For an inlined call, a debugger takes it from
        // the description that all calls share, but appends it. So a parameter is added here if a later one is listed.
        for body in 0..self.scopes.len() {
            let Scope { entry: Some(entry), inlined_by, ref variables, .. } = self.scopes[body] else { continue };
            let arguments =
                variables.iter().filter_map(|location| debug[location.variable].number(DebugField::Argument));
            let last_rank = if body == ROOT { u64::MAX } else { arguments.max().unwrap_or(0) };
            for &variable in debug[entry].list(DebugField::Elements) {
                if debug[variable].tag == DebugTag::Variable
                    && rank(debug, variable) <= last_rank
                    && let Some(place) = self.home_of(variable, inlined_by)
                    && listed.insert((variable, inlined_by))
                {
                    let nowhere = VariableLocation { variable, inlined_by, whole: None, ranges: Vec::new() };
                    self.scopes[place].variables.push(nowhere);
                }
            }
        }
        for scope in &mut self.scopes {
            scope.variables.sort_by_cached_key(|location| rank(debug, location.variable));
        }
    }
}
