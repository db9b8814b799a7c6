//! Tells source variables how to get the value of a removed induction variable from one that took its place.

use mir_core::{Function, Operator, Term, TermKind, VReg};

use super::Induction;
use super::affine::Stride;

/// For some induction variables of the current loop, a term over a new one. It is empty without source variables.
#[derive(Default)]
pub(super) struct StandIns(Vec<(VReg, Term)>);

fn combine(function: &mut Function, operator: Operator, left: Term, right: Term) -> Term {
    let variables = function.variables_mut();
    variables.term(variables.terms()[left].ty, TermKind::Binary(operator, left, right))
}

impl StandIns {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// `pointer` starts at `first`, and moves by `stride` for each unit of `variable`.
    pub(super) fn note_pointer(
        &mut self,
        function: &mut Function,
        variable: Induction,
        pointer: VReg,
        first: VReg,
        stride: Stride,
    ) {
        if function.variables().is_none() || stride.factor.is_some() || stride.scale == 0 {
            return;
        }
        let [pointer, first, start] = [pointer, first, variable.start].map(|value| function.value_term(value));
        let distance = combine(function, Operator::Sub, pointer, first);
        let steps = function.variables_mut().with_number(Operator::SDiv, distance, stride.scale);
        self.0.push((variable.value, combine(function, Operator::Add, steps, start)));
    }

    /// `counter` is how far `variable` has to go until it is `past` beyond `bound`.
    pub(super) fn note_counter(
        &mut self,
        function: &mut Function,
        variable: Induction,
        counter: VReg,
        bound: VReg,
        past: i64,
    ) {
        if function.variables().is_none() {
            return;
        }
        let back = if function.int(variable.step) > Some(0) { Operator::Sub } else { Operator::Add };
        let [counter, bound] = [counter, bound].map(|value| function.value_term(value));
        let end = function.variables_mut().with_number(Operator::Add, bound, past);
        self.0.push((variable.value, combine(function, back, end, counter)));
    }

    /// `variable` is about to go. Its step is changed first, so that will not tell what it computed.
    pub(super) fn describe(&self, function: &mut Function, variable: Induction) {
        if function.variables().is_none() {
            return;
        }
        let value = self.0.iter().find(|&&(old, _)| old == variable.value).map_or(Term::UNKNOWN, |&(_, term)| term);
        let step = function.value_term(variable.step);
        let next = combine(function, Operator::Add, value, step);
        function.describe_value(variable.value, value);
        function.describe_value(variable.next, next);
    }
}
