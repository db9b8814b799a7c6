//! What a function asks of its frame: over-aligned slots, growth, saved registers and the stack protector.

use mir_core::{
    BlockFlags, CallFlags, Condition, Constant, Error, Function, FunctionFlags, IdMap, Inst, InstFlags, Memory,
    MemoryFlags, Opcode, Operand, Operator, Position, Slot, SlotKind, StackProtector, TermKind, VReg,
};

use super::Lowering;
use crate::frame::PROBE_INTERVAL;
use crate::{Inserter, emit};

/// How often the check of the stack protector is taken to fail.
const FAILURE_FREQUENCY: f32 = 1e-6;
/// The probability that an area needs another probe. Most are smaller than one interval.
const PROBE_AGAIN: f32 = 0.25;

/// Makes source variables round the addresses of over-aligned slots as the code is about to.
fn round_in_variables(function: &mut Function, stack_align: u32) {
    let slots = function.frame.slots.clone();
    function.variables_mut().rewrite_slots(|variables, ty, slot, offset| {
        let align = slots[slot].align;
        if align <= stack_align {
            return TermKind::Slot(slot, offset);
        }
        let last = variables.term(ty, TermKind::Slot(slot, (align - stack_align) as i32));
        let base = variables.with_number(Operator::And, last, -i64::from(align));
        TermKind::Binary(Operator::Add, base, variables.term(ty, TermKind::Int(offset.into())))
    });
}

impl Lowering<'_> {
    /// Pads each slot that is more aligned than the stack, and rounds its address up once on entry. The frame then
    /// needs neither realigning nor a base pointer.
    pub(super) fn align_slots(&mut self, function: &mut Function) {
        let (word, stack_align) = (self.abi.word, self.abi.stack_align);
        if function.frame.slots.values().iter().all(|slot| slot.align <= stack_align) {
            return;
        }
        let Position::Before(first) = function.after_phis(function.entry()) else { return };
        let value_count = function.vreg_count();
        if function.variables().is_some() {
            round_in_variables(function, stack_align);
        }
        let mut out = Inserter::before(function, first);
        let mut base_for_slot = IdMap::<Slot, Option<VReg>>::default();
        for slot in out.function.frame.slots.keys() {
            let info = &mut out.function.frame.slots[slot];
            let (align, padding) = (info.align, info.align.saturating_sub(stack_align));
            info.size += u64::from(padding);
            info.align = align.min(stack_align);
            base_for_slot.push((padding != 0).then(|| {
                let last = out.function.new_constant(word, Constant::Slot(slot, padding as i32));
                out.with_number(Opcode::G_AND, last, -i64::from(align))
            }));
        }
        // Each constant address in such a slot becomes a value that is computed on entry.
        for value in (0..value_count).map(VReg::new) {
            if let Some(Constant::Slot(slot, offset)) = out.function.constant(value)
                && let Some(base) = base_for_slot[slot]
            {
                let offset = out.function.new_int(word, offset.into());
                emit!(out, Opcode::G_ADD, Operand::def(value), base, offset);
            }
        }
    }

    /// The new area lies above the outgoing arguments, which stay at the stack pointer.
    ///
    /// ```text
    /// before:                           | outgoing | rest of the frame
    /// after:    | outgoing | the new area, aligned | rest of the frame
    ///           ^ the new stack pointer
    /// ```
    pub(super) fn lower_alloca(&mut self, function: &mut Function, inst: Inst) {
        let (word, stack_align) = (self.abi.word, self.align_at_calls(function));
        let (result, bytes) = (function.value(inst, 0), function.value(inst, 1));
        let align = function.operands(inst)[2].imm().unwrap_or(1).max(stack_align.into());
        let kept = i64::from(function.frame.outgoing_bytes.max(self.abi.linkage_bytes).next_multiple_of(stack_align));
        let mut out = Inserter::before(function, inst);
        let old = out.compute(Opcode::G_STACK_SAVE, word, &[]);
        let top = out.offset(old, kept);
        let unaligned = out.compute(Opcode::G_SUB, word, &[top.into(), bytes.into()]);
        let area = out.with_number(Opcode::G_AND, unaligned, -align);
        let new = out.offset(area, -kept);
        if function.attributes.flags.contains(FunctionFlags::PROBE_STACK) {
            self.probe_down(function, inst, old, new);
        }
        emit!(Inserter::before(function, inst), Opcode::G_STACK_RESTORE, new);
        function.rewrite(inst, Opcode::COPY, &[Operand::def(result), area.into()]);
    }

    /// Before `inst`, moves the stack pointer from `old` to `new` in steps, touching the stack at each. The prologue
    /// or an earlier such loop has touched it at `old`.
    fn probe_down(&self, function: &mut Function, inst: Inst, old: VReg, new: VReg) {
        let (word, head, location) = (self.abi.word, function.block_of(inst), function.location(inst));
        let (tail, step) = (function.split_block(inst), function.add_block());
        function.block_mut(step).frequency = function.block(head).frequency;
        Inserter::at_end(function, head, location).jump(step, 1.0);
        let (current, next) = (function.new_value(word), function.new_value(word));
        let mut out = Inserter::at_end(function, step, location);
        emit!(out, Opcode::PHI, Operand::def(current), old, head, next, step);
        let lower = out.offset(current, -(PROBE_INTERVAL as i64));
        // Comparing distances, not addresses, makes a size that wraps round run into the guard page too.
        let left = out.compute(Opcode::G_SUB, word, &[current.into(), new.into()]);
        let interval = out.function.new_int(word, PROBE_INTERVAL as i64);
        let is_far =
            out.compute(Opcode::G_ICMP, mir_core::Type::I1, &[Condition::Ugt.into(), left.into(), interval.into()]);
        emit!(out, Opcode::G_SELECT, Operand::def(next), is_far, lower, new);
        emit!(out, Opcode::G_STACK_RESTORE, next);
        out.load(word, next, self.volatile_word());
        out.branch_if(Condition::Ne, [next, new], [step, tail], PROBE_AGAIN);
    }

    fn volatile_word(&self) -> Memory {
        let mut memory = Memory::new(self.abi.word.bytes(), self.abi.word_bytes());
        memory.flags |= MemoryFlags::VOLATILE;
        memory
    }

    /// Stores the guard value on entry and checks it at each exit, if the function asks for that.
    pub(super) fn protect_stack(&mut self, function: &mut Function, pending: &[Inst]) -> Result<bool, Error> {
        let has_buffers = function.frame.slots.values().iter().any(|slot| slot.kind == SlotKind::Buffer);
        match function.attributes.stack_protector {
            StackProtector::None => return Ok(false),
            StackProtector::IfBuffers if !has_buffers && !function.frame.is_dynamic => return Ok(false),
            _ => {}
        }
        let Position::Before(first) = function.after_phis(function.entry()) else { return Ok(false) };
        let (word, location) = (self.abi.word, function.location);
        let slot = function.frame.add_slot(SlotKind::Guard, word.bytes().into(), word.bytes());
        let address = self.slot_address(function, slot, 0);
        let guard_name = [Operand::Name(function.add_name("stackguard"))];
        let mut out = Inserter::before(function, first).located(location);
        let guard = out.compute(Opcode::G_INTRINSIC, word, &guard_name);
        out.store(guard, address, self.volatile_word());

        let mut failure = None;
        for &exit in pending {
            let Some(leaving) = leaves_frame(function, exit) else { continue };
            let (head, location) = (function.block_of(exit), function.location(exit));
            let tail = function.split_block(leaving);
            let failure = *failure.get_or_insert_with(|| function.add_block());
            let mut out = Inserter::at_end(function, head, location);
            let guard = out.compute(Opcode::G_INTRINSIC, word, &guard_name);
            let kept = out.load(word, address, self.volatile_word());
            out.branch_if(Condition::Eq, [guard, kept], [tail, failure], 1.0);
            function.block_mut(head).flags |= BlockFlags::WEIGHTED;
        }
        if let Some(failure) = failure {
            function.block_mut(failure).frequency = FAILURE_FREQUENCY;
            let mut out = Inserter::at_end(function, failure, location);
            let call = self.emit_library_call(&mut out, "__stack_chk_fail", &[]);
            emit!(out, Opcode::UNREACHABLE);
            function.set_flags(call, InstFlags::NO_RETURN);
            self.lower_call(function, call, false)?;
        }
        Ok(true)
    }
}

/// The instruction before which the guard is checked, if `inst` makes use of the saved registers and return address.
fn leaves_frame(function: &Function, inst: Inst) -> Option<Inst> {
    match function.opcode(inst) {
        Opcode::G_RETURN => {
            let jump = function.previous_inst(inst).filter(|&call| function.flags(call).contains(InstFlags::MUST_TAIL));
            Some(jump.unwrap_or(inst))
        }
        // The unwinder trusts the frame as a return does.
        Opcode::G_CALL | Opcode::G_INVOKE if function.flags(inst).contains(InstFlags::NO_RETURN) => {
            (!function.call_flags(inst).contains(CallFlags::NEVER_UNWINDS)).then_some(inst)
        }
        _ => None,
    }
}
