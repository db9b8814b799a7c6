//! What the coalescer asks of a target.

use mir_core::{Commute, Function, Inst, OpcodeFlags, PReg, RegClass, Shape};

/// A target's preferences about copies. The defaults follow the instruction table.
pub trait CoalescerHooks: Commute + Send + Sync {
    /// Whether running `inst` again is as good as copying its result. It is asked only of rematerialisable
    /// instructions that read no virtual register.
    fn is_as_cheap_as_a_copy(&self, function: &Function, inst: Inst) -> bool {
        function.effects(inst).contains(OpcodeFlags::CHEAP)
    }

    /// Whether to remove `copy` by a join that gives both of its sides the class `joined`, which is not that of both.
    fn allows_join(&self, _function: &Function, _copy: Inst, _joined: RegClass) -> bool {
        true
    }

    /// Whether the operand at `index` of `inst` can be `reserved`, a reserved register of the operand's class.
    /// By default it can be anything but the index of an address, where processors seldom take the stack pointer.
    fn accepts_reserved(&self, function: &Function, inst: Inst, index: usize, _reserved: PReg) -> bool {
        !matches!(function.info(inst).operands.get(index), Some(Shape::Index(_)))
    }
}

impl CoalescerHooks for () {}
