//! What a target supplies after allocation, and the plan of a frame that it works from.

use mir_core::{Error, Function, Inst, PReg, RegClass, Slot};

use super::{Zeroing, too_large};
use crate::{Expander, Inserter};

/// The shape of one function's frame. Distances are in bytes, down from the stack pointer before the call.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FramePlan {
    /// The callee-saved registers that the function writes, by ascending unit; the frame pointer is one if it is used.
    pub saved: Vec<PReg>,
    /// Whether the function makes a call that returns to it.
    pub has_calls: bool,
    /// Whether it keeps a frame pointer.
    pub has_frame_pointer: bool,
    /// Whether the stack pointer moves after the prologue, so that an epilogue must start from the frame pointer.
    pub is_dynamic: bool,
    /// If set, the prologue must end by rounding the stack pointer down to a multiple of this, and an epilogue must
    /// start from the frame pointer.
    pub realignment: Option<u32>,
    /// Whether the return address is signed while it is in the frame.
    pub signs_return_address: bool,
    /// If set, the stack must be touched each time it has grown by this many bytes.
    pub probe_interval: Option<u64>,
    /// Set by the target: the size of what the call pushed.
    pub pushed_bytes: u64,
    /// Set by the target: the distance to the end of the saved registers.
    pub save_bytes: u64,
    /// Set by the target: the distance at which the frame pointer points; none if it equals the stack pointer.
    pub frame_pointer_distance: Option<u64>,
    /// Set by the target: how many bytes below the stack pointer a function without calls may use.
    pub red_zone: u64,
    /// Set by the target: the distance of the stack pointer in a function that lives in the red zone.
    pub leaf_bytes: u64,
    /// The distance of the stack pointer after the prologue.
    pub bytes: u64,
}

/// What a target supplies to finish allocated code. Prologue, epilogue and addressing may change only reserved
/// registers and flags, as they can stand in the middle of a function; addressing may not change flags. A prologue
/// that has to probe the stack stands at the entry.
pub trait Finishing: Send + Sync {
    /// Emits a copy of a value of `class`, if that is known.
    fn copy(&self, out: &mut Inserter<'_>, to: PReg, from: PReg, class: Option<RegClass>);

    /// Emits a store to `slot`, with the slot as its base.
    fn spill(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass);

    /// Emits a load from `slot`, with the slot as its base.
    fn reload(&self, out: &mut Inserter<'_>, register: PReg, slot: Slot, class: RegClass);

    /// Replaces `inst` if it is a pseudo-instruction or has a better form. It sees every allocated instruction.
    fn expand_late(&self, _expander: &mut Expander<'_>, _inst: Inst) {}

    /// Whether [`Self::expand_late`] need not be shown a row of the table without the flag `PSEUDO`, nor a jump.
    fn expands_only_pseudos(&self) -> bool {
        false
    }

    /// Fills in the target's fields of `plan`. It may add to the saved registers.
    fn plan_frame(&self, function: &Function, plan: &mut FramePlan);

    /// Emits the prologue.
    fn prologue(&self, out: &mut Inserter<'_>, plan: &FramePlan);

    /// Emits an epilogue.
    fn epilogue(&self, out: &mut Inserter<'_>, plan: &FramePlan);

    /// Emits what the processor's control-flow protection expects where a call, or else a jump, arrives indirectly.
    fn mark_branch_target(&self, _out: &mut Inserter<'_>, _is_entry: bool) {}

    /// Emits the instructions that zero registers between an epilogue and the exit. They may change flags.
    fn zero_registers(&self, out: &mut Inserter<'_>, _zeroing: &Zeroing) -> Result<(), Error> {
        Err(Error::input("this target cannot zero registers before a return").at(out.function.location))
    }

    /// Makes `inst`, whose base operand is a slot, address `base + offset`, an offset that its row cannot hold.
    fn address_far(&self, function: &mut Function, inst: Inst, base: PReg, offset: i64) -> Result<(), Error> {
        let _ = (inst, base, offset);
        Err(too_large(function))
    }
}
