//! Accesses that go to the scratch slot unless a condition holds. Their real addresses are reduced like any others.
//!
//! ```text
//! LOAD (c ? a + 4 * i + 8 : scratch)      =>      LOAD (c ? p : scratch) + 8
//! ```
//!
//! The offset stays outside the select, where it costs nothing. The slot grows to make room for it.

use mir_core::{Constant, Function, Inst, Opcode, Slot, SlotKind};

/// The furthest that an access may reach into the scratch slot.
const MAX_SCRATCH_BYTES: u64 = 256;

/// The select that makes the address of an access.
#[derive(Clone, Copy)]
pub(super) struct SelectedAddress {
    pub(super) select: Inst,
    /// The operand of the select that is the real address.
    pub(super) operand: usize,
    scratch: Slot,
}

impl SelectedAddress {
    /// That of the load or store `access`, if it has one.
    pub(super) fn of(function: &Function, access: Inst) -> Option<Self> {
        let select = function.defined_by(function.value(access, 1), Opcode::G_SELECT)?;
        [(2, 3), (3, 2)].into_iter().find_map(|(operand, other)| {
            match function.constant(function.value(select, other)) {
                Some(Constant::Slot(scratch, 0)) if function.frame.slots[scratch].kind == SlotKind::Scratch => {
                    Some(Self { select, operand, scratch })
                }
                _ => None,
            }
        })
    }

    /// Makes room for `access` at `offset` in the scratch slot, and returns whether there is any.
    pub(super) fn make_room(self, function: &mut Function, access: Inst, offset: i64) -> bool {
        let (Some(&memory), Ok(offset)) = (function.memory(access), u64::try_from(offset)) else { return false };
        let end = offset + u64::from(memory.size);
        let fits = memory.size > 0 && end <= MAX_SCRATCH_BYTES && offset % memory.align() == 0;
        if fits {
            let size = &mut function.frame.slots[self.scratch].size;
            *size = end.max(*size);
        }
        fits
    }
}
