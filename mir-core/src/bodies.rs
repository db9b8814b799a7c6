//! The way from one function to the bodies of others, for inlining.

use crate::{Function, Symbol};

/// The functions that a pass may look at beside its own. The answers must not depend on the timing of threads.
pub trait Bodies {
    /// The generic body of `callee`, if the function in hand may use it.
    fn body(&self, callee: Symbol) -> Option<&Function>;

    /// Whether the module names `callee` just once, and drops it when that mention is gone.
    fn is_dropped_with_its_call(&self, _callee: Symbol) -> bool {
        false
    }
}

/// A list of functions, which is searched from its start.
impl Bodies for Vec<Function> {
    fn body(&self, callee: Symbol) -> Option<&Function> {
        self.iter().find(|function| function.symbol == callee)
    }
}
