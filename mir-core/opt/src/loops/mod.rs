//! The passes on the loops of generic SSA.

pub(crate) mod counter;
mod delete;
mod invariants;
mod rotate;
mod unroll;
mod widen;

pub use delete::DeleteLoops;
pub use invariants::HoistInvariants;
use mir_core::{Block, Constant, Function, Loop, Loops, VReg};
pub use rotate::RotateLoops;
pub use unroll::UnrollLoops;
pub use widen::WidenCounters;

/// The two predecessors of the header of a simple loop.
#[derive(Clone, Copy)]
struct Ends {
    entry: Block,
    latch: Block,
}

impl Ends {
    /// Those of a loop that has one way in and one way back.
    fn of(function: &Function, loops: &Loops, id: Loop) -> Option<Self> {
        let [first, second] = *function.predecessors(loops.header(id)) else { return None };
        let (entry, latch) = if loops.contains(id, first) { (second, first) } else { (first, second) };
        (loops.is_reducible(id) && !loops.contains(id, entry)).then_some(Self { entry, latch })
    }
}

/// Whether `block` has an edge that leaves the loop.
fn is_exiting(function: &Function, loops: &Loops, id: Loop, block: Block) -> bool {
    function.successors(block).iter().any(|&target| !loops.contains(id, target))
}

/// Whether `value` is one fixed number while the loop runs.
fn is_invariant(function: &Function, loops: &Loops, id: Loop, value: VReg) -> bool {
    match function.definition(value) {
        Some(inst) => !loops.contains(id, function.block_of(inst)),
        None => function.constant(value) != Some(Constant::Undef),
    }
}
