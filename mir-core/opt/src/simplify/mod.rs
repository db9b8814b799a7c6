//! Simplification: replaces each instruction by a constant, by a value at hand, or by cheaper or more usual operations.
//!
//! It is one walk in reverse postorder, so an instruction's inputs are in their final form when its turn comes. A
//! [rule](rules) looks at an operation and at what defines its inputs, and answers with a value. An operation that a
//! rule asks for goes through the rules itself before it becomes an instruction, so nothing is visited twice.
//!
//! There are no use lists. Readers are renamed when the walk reaches them, and use counts tell what has become dead.

mod facts;
mod known;
mod library;
mod memory;
mod operation;
mod overflow;
mod phis;
mod rules;
#[cfg(test)]
mod tests;
mod walk;

use mir_core::{
    BlockOrder, Context, Error, Function, Inst, Location, Pass, Position, Replacements, Transform, UseCounts,
};

use crate::generic_pass::generic_pass;

const CONSTANT: Transform = Transform::new("simplify.constant", "operations on constants computed");
const ALGEBRA: Transform = Transform::new("simplify.algebra", "arithmetic, logic and shifts simplified");
const CAST: Transform = Transform::new("simplify.cast", "conversions simplified");
const COMPARISON: Transform = Transform::new("simplify.comparison", "comparisons simplified");
const SELECT: Transform = Transform::new("simplify.select", "selects simplified");
const FLOAT: Transform = Transform::new("simplify.float", "float operations simplified");
const OVERFLOW: Transform = Transform::new("simplify.overflow", "overflow checks removed");
const PHI: Transform = Transform::new("simplify.phi", "phis removed or narrowed");
const BRANCH: Transform = Transform::new("simplify.branch", "negations removed from branches");
const MEMORY: Transform = Transform::new("simplify.memory", "constant loads, and small copies and fills, replaced");
const LIBRARY: Transform = Transform::new("simplify.library", "calls of the C library replaced");

/// The pass `simplify`, on generic SSA. It changes no edge, but removes the blocks that nothing reaches.
#[derive(Default)]
pub struct Simplify {
    state: State,
}

/// The tables and lists, whose memory serves one function after another.
#[derive(Default)]
struct State {
    uses: UseCounts,
    replacements: Replacements,
    known: known::Cache,
    /// The instructions that were made for the current one. A rule that gives up leaves some of them unused.
    fresh: Vec<Inst>,
    /// The instructions that are about to be deleted.
    dead: Vec<Inst>,
    /// The phis with an input that the walk had not reached at their turn.
    open_phis: Vec<Inst>,
    /// The name of each rule that has fired.
    #[cfg(test)]
    fired: Vec<&'static str>,
}

/// The pass at work on one function.
struct Simplifier<'a, 'm> {
    function: &'a mut Function,
    context: &'a mut Context<'m>,
    order: &'a BlockOrder,
    state: &'a mut State,
    /// The instruction that the walk visits next.
    upcoming: Option<Inst>,
    /// Where new instructions go, and what they are said to come from.
    position: Position,
    location: Location,
    /// How many more new operations may go through the rules for the current instruction.
    steps_left: u32,
}

impl Pass for Simplify {
    generic_pass!(
        "simplify",
        [CONSTANT, ALGEBRA, CAST, COMPARISON, SELECT, FLOAT, OVERFLOW, PHI, BRANCH, MEMORY, LIBRARY]
    );

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let order = context.analysis::<BlockOrder>(function);
        function.remove_unreachable(&order);
        let state = &mut self.state;
        state.uses.count(function);
        state.replacements.clear();
        state.known.clear();
        state.open_phis.clear();
        let position = Position::End(function.entry());
        let location = Location::default();
        Simplifier { function, context, order: &order, state, upcoming: None, position, location, steps_left: 0 }
            .walk();
        Ok(())
    }
}
