//! Replaces the slot in each address by the stack or frame pointer and an offset.

use mir_core::{Error, Function, Inst, OpcodeInfo, Operand, PReg, Shape, SlotInfo, SlotKind};

use super::{Finishing, FramePlan};
use crate::Abi;

/// Where a row has its address.
#[derive(Clone, Copy)]
struct AddressOperands {
    base: usize,
    offset: usize,
    offset_shape: Shape,
}

impl AddressOperands {
    fn of(row: &OpcodeInfo) -> Option<Self> {
        let (base, offset) = row.base_operand().zip(row.offset_operand())?;
        Some(Self { base, offset, offset_shape: row.operands[offset] })
    }
}

/// A register and the distance from it.
struct Based {
    base: PReg,
    offset: i64,
}

#[derive(Default)]
pub(super) struct Accesses {
    /// Each instruction that has a slot as an operand.
    pub(super) insts: Vec<Inst>,
    /// By the index of an opcode. An entry is filled when it is first needed.
    address_for_opcode: Vec<Option<AddressOperands>>,
}

impl Accesses {
    #[inline(never)]
    pub(super) fn resolve(
        &mut self,
        function: &mut Function,
        abi: &Abi,
        plan: &FramePlan,
        hooks: &dyn Finishing,
    ) -> Result<(), Error> {
        for &inst in &self.insts {
            let opcode = function.opcode(inst).index();
            if self.address_for_opcode.len() <= opcode {
                self.address_for_opcode.resize(opcode + 1, None);
            }
            let known = &mut self.address_for_opcode[opcode];
            if known.is_none() {
                *known = AddressOperands::of(function.info(inst));
            }
            let Some(address) = known else { return Err(unaddressable(function, inst)) };
            let operands = function.operands(inst);
            let (&Operand::Slot(slot), &Operand::Imm(within)) = (&operands[address.base], &operands[address.offset])
            else {
                return Err(unaddressable(function, inst));
            };

            let Based { base, offset } = locate(&function.frame.slots[slot], within, address.offset_shape, abi, plan);
            if address.offset_shape.accepts(offset) {
                let operands = function.operands_mut(inst);
                operands[address.base] = base.into();
                operands[address.offset] = offset.into();
            } else {
                hooks.address_far(function, inst, base, offset)?;
            }
        }
        Ok(())
    }
}

/// The best way to the byte `within` of `slot`, for an instruction whose offset has `shape`.
#[inline]
fn locate(slot: &SlotInfo, within: i64, shape: Shape, abi: &Abi, plan: &FramePlan) -> Based {
    let from_top = slot.offset.wrapping_add(within);
    let from_stack = from_top.wrapping_add(plan.bytes as i64);
    let from_frame = from_top.wrapping_add(plan.frame_pointer_distance.unwrap_or(plan.bytes) as i64);
    let by_stack = Based { base: abi.stack_pointer, offset: from_stack };
    let by_frame = Based { base: abi.frame_pointer, offset: from_frame };
    let is_nearer_to_frame_pointer = || {
        (from_frame.unsigned_abs() < from_stack.unsigned_abs() || !shape.accepts(from_stack))
            && shape.accepts(from_frame)
    };
    match slot.kind {
        SlotKind::Outgoing => Based { base: abi.stack_pointer, offset: within },
        _ if plan.is_dynamic => by_frame,
        // Realigning opens a gap of unknown size between the caller's part of the stack and the slots.
        SlotKind::Incoming if plan.realignment.is_some() => by_frame,
        _ if plan.realignment.is_some() => by_stack,
        _ if plan.has_frame_pointer && is_nearer_to_frame_pointer() => by_frame,
        _ => by_stack,
    }
}

#[cold]
fn unaddressable(function: &Function, inst: Inst) -> Error {
    let message = format!("`{}` cannot address a frame slot on this target", function.info(inst).name);
    Error::input(message).at(function.location(inst))
}
