//! Replaces the slot in each address by the stack or frame pointer and an offset.

use mir_core::{Error, Function, Inst, Opcode, OpcodeInfo, Operand, PReg, Shape, SlotInfo, SlotKind, StatepointCall};

use super::{Finishing, FramePlan};
use crate::Abi;

/// A stack map holds an offset in 32 bits.
const ANY_OFFSET: Shape = Shape::Offset { min: i32::MIN as i64, max: i32::MAX as i64, step: 1 };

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
    pub(super) has_statepoints: bool,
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

    /// Resolves the statepoints, and takes them off the list.
    #[cold]
    pub(super) fn resolve_statepoints(
        &mut self,
        function: &mut Function,
        abi: &Abi,
        plan: &FramePlan,
    ) -> Result<(), Error> {
        self.insts.retain(|&inst| function.opcode(inst) != Opcode::STATEPOINT);
        let statepoints: Vec<Inst> =
            function.all_insts().filter(|&inst| function.opcode(inst) == Opcode::STATEPOINT).collect();
        statepoints.into_iter().try_for_each(|inst| resolve_statepoint(function, inst, abi, plan))
    }
}

/// Gives a statepoint the size of the frame and the places of its values. Its results were those places, and go.
#[cold]
fn resolve_statepoint(function: &mut Function, inst: Inst, abi: &Abi, plan: &FramePlan) -> Result<(), Error> {
    let mut call = StatepointCall::of(function, inst).ok_or_else(|| unaddressable(function, inst))?;
    call.frame_bytes = if plan.is_dynamic || plan.realignment.is_some() { 0 } else { plan.bytes as i64 };
    // A collector always knows the stack pointer, but must search for the frame pointer.
    let plan = FramePlan { has_frame_pointer: false, ..plan.clone() };
    for kept in &mut call.kept {
        kept.place = match kept.place {
            Operand::Slot(slot) => {
                let Based { base, offset } = locate(&function.frame.slots[slot], kept.number, ANY_OFFSET, abi, &plan);
                kept.number = offset;
                base.into()
            }
            Operand::Reg(register) if register.reads() => return Err(unaddressable(function, inst)),
            // A constant, or a value that is undefined.
            _ => Operand::None,
        };
    }
    let mut operands = call.operands_before_call();
    operands.extend(&function.operands(inst)[call.call_operands.start - 1..]);
    function.set_operands(inst, &operands);
    Ok(())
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
