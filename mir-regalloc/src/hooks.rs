//! What the allocator asks of a target beyond its tables.

use mir_core::{Function, Inst, Opcode, Operand, RegClass, Slot};

/// A request to make an instruction work on a spill slot where it named a register.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Fold<'a> {
    /// The instruction. It has a target opcode and no memory operand; its other registers may be virtual or physical.
    pub inst: Inst,
    /// All operands that name the spilled value, ascending, each explicit and whole: a use, a definition, a definition
    /// and the use tied to it, or rarely more.
    pub operands: &'a [usize],
    /// The slot, aligned as [`mir_core::ClassInfo::spill_align`] says. While the allocator plans, it is not in
    /// the frame yet.
    pub slot: Slot,
    /// The class of the value. A folded use reads no more bytes than it has; a folded definition writes exactly those.
    pub class: RegClass,
}

/// The target's part in register allocation. A target whose arithmetic cannot reach memory needs none of it.
pub trait SpillHooks: Send + Sync {
    /// Returns the opcode that does the same with the slot, and pushes its explicit operands onto the empty `folded`.
    ///
    /// The other registers keep their order, and the new row asks no narrower class of them. The allocator asks once
    /// to plan and again to rewrite, and sets the memory operand itself.
    fn fold(&self, _function: &Function, _fold: Fold<'_>, _folded: &mut Vec<Operand>) -> Option<Opcode> {
        None
    }

    /// What saving and restoring one more callee-saved register costs, where a reload next to them costs 1.
    fn callee_saved_cost(&self) -> f32 {
        0.75
    }
}

/// The hooks of a target that folds nothing.
impl SpillHooks for () {}
