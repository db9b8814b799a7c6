//! Facts computed from a function and cached in the context. None recurses on the shape of the input.

mod dominators;
mod loops;
mod order;
mod side_entries;
mod uses;

pub use dominators::Dominators;
pub use loops::{Loop, Loops};
pub use order::BlockOrder;
pub use uses::{Use, Uses};

use crate::{Context, Function};

/// The edits that outdate an analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Those of blocks, edges and the layout.
    ControlFlow,
    /// Those, and edits of instructions, their operands, classes and the properties of blocks. Changing the flags, the
    /// memory operand or the location of an instruction, or the probability of an edge, outdates nothing.
    Code,
}

/// Something that [`Context::analysis`] computes on demand.
pub trait Analysis: Default + Send + Sync + 'static {
    /// The edits that outdate it.
    const SCOPE: Scope;

    /// Computes it for `function`, reusing the buffers of whatever it held.
    fn compute(&mut self, function: &Function, context: &mut Context<'_>);
}
