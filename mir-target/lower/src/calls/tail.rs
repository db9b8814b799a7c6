//! Tail calls: calls that become jumps.
//!
//! The epilogue then runs before the jump, and the callee returns straight to this function's caller. So the callee
//! must need nothing of this frame, and must do all that the caller expects of this function: leave its results in the
//! same registers, extended alike, and keep the same registers. `becomes_jump` lists what can stand in the way.

use mir_core::{
    Block, BlockFlags, Error, Extension, Function, FunctionFlags, Inst, InstFlags, Opcode, PReg, ParamFlags, Signature,
};

use super::{Abi, Assignment, Lowering};
use crate::transforms::TAIL_CALL;

/// Looking a value up in a longer phi for each of its calls would take quadratic time.
const MAX_PREDECESSORS: usize = 256;
/// A block with more phis than this is not searched for a return.
const MAX_PHIS: usize = 3;

/// A call whose arguments and results have their places.
pub(super) struct Outgoing<'a> {
    /// The callee's convention.
    pub(super) abi: &'a Abi,
    pub(super) signature: &'a Signature,
    pub(super) assignment: &'a Assignment,
    pub(super) result_registers: &'a [PReg],
}

impl Lowering<'_> {
    /// Whether `call` becomes a jump. One that is not `musttail` does only if `may_jump`.
    pub(super) fn becomes_jump(
        &self,
        function: &Function,
        call: Inst,
        outgoing: &Outgoing<'_>,
        may_jump: bool,
    ) -> Result<bool, Error> {
        let Outgoing { signature, assignment, result_registers, .. } = *outgoing;
        let flags = function.flags(call);
        let is_required = flags.contains(InstFlags::MUST_TAIL);
        if !(is_required || flags.contains(InstFlags::TAIL) && self.makes_tail_calls && may_jump) {
            return Ok(false);
        }
        let callee = function.inputs(call).next().expect("a call has a callee");
        let obstacle = if !returns_results_of(function, call) {
            "no return of its results follows it"
        } else if !is_required && signature.params.iter().any(|param| param.flags.contains(ParamFlags::BY_VALUE))
            || assignment.places.iter().any(|place| place.holds_address)
        {
            "it passes a copy of memory"
        } else if assignment.area_bytes > if is_required { self.incoming_bytes } else { 0 }
            || !assignment.image.is_empty()
        {
            "its arguments need more of the stack than the caller's"
        } else if is_required && function.signature.fixed_count.is_some() {
            "it forwards unnamed arguments"
        } else if !self.keeps_as_much(function, outgoing) {
            "it changes registers that the caller must keep"
        } else if function.signature.results.is_empty()
            && result_registers.iter().any(|&register| !function.isa().registers().is_in_a_class(register))
        {
            "its result must be taken off the processor's stack"
        } else if !self.hooks.can_jump_to(function, self.module, callee) {
            "the callee may need work after it returns"
        } else {
            let extends_alike = (function.signature.results.iter().zip(&signature.results))
                .all(|(own, theirs)| own.extension == theirs.extension || own.extension == Extension::None);
            // A `longjmp` may still come back to this frame.
            let keeps_frame = function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE);
            return Ok(is_required || extends_alike && self.result_address.is_none() && !keeps_frame);
        };
        if is_required {
            return Err(Error::input(format!("this `musttail` call cannot become a jump: {obstacle}")));
        }
        Ok(false)
    }

    /// Whether the callee, and the passing of its arguments, leave alone all that this function's caller relies on.
    fn keeps_as_much(&self, function: &Function, outgoing: &Outgoing<'_>) -> bool {
        let platform = self.hooks.abi().clobbers;
        if self.abi.clobbers == platform && outgoing.abi.clobbers == platform {
            return true;
        }
        let file = function.isa().registers();
        let (own, callee) = (&file.clobber_sets()[self.abi.clobbers], &file.clobber_sets()[outgoing.abi.clobbers]);
        let mut changed = callee.whole() | callee.whole_or_part() & !own.whole_or_part();
        if function.signature.results.is_empty() {
            changed |= file.units_of_all(outgoing.result_registers);
        } else if self.abi.assign_results(&function.signature.results).as_deref() != Some(outgoing.result_registers) {
            return false;
        }
        // The epilogue would restore these before the jump.
        let count_register = outgoing.abi.variadic_float_count.filter(|_| outgoing.signature.fixed_count.is_some());
        for register in outgoing.assignment.places.iter().filter_map(|place| place.register).chain(count_register) {
            changed |= file.unit_set(register);
        }
        !changed.intersects(function.callee_saved())
    }

    /// Ends the block at `call`, which has become a jump.
    pub(super) fn drop_return_after(&mut self, function: &mut Function, call: Inst) {
        self.buffers.made.push((TAIL_CALL, function.location(call)));
        let block = function.block_of(call);
        function.remove(function.next_inst(call).expect("a return or a jump to one follows"));
        if let [shared] = *function.successors(block) {
            function.remove_edge(block, shared);
            function.map_phi_predecessors(shared, |predecessor| (predecessor != block).then_some(predecessor));
            self.buffers.bypassed_returns.push(shared);
        }
    }

    /// Removes the returning blocks that only calls led to, which now jump elsewhere.
    pub(super) fn forget_bypassed_returns(&mut self, function: &mut Function) {
        let bypassed = &mut self.buffers.bypassed_returns;
        bypassed.retain(|&block| {
            function.predecessors(block).is_empty() && !function.block(block).flags.contains(BlockFlags::ADDRESS_TAKEN)
        });
        if !bypassed.is_empty() {
            bypassed.sort_unstable();
            function.remove_blocks(|block: Block| bypassed.binary_search(&block).is_ok());
        }
    }
}

/// Whether nothing follows `call` but a return of nothing or of its results, here or in the next block.
pub(super) fn returns_results_of(function: &Function, call: Inst) -> bool {
    let Some(mut next) = function.next_inst(call) else { return false };
    let block = function.block_of(call);
    if function.opcode(next) == Opcode::JUMP {
        let shared = function.successors(block)[0];
        let after_phis = function.insts(shared).take(MAX_PHIS + 1).find(|&inst| function.opcode(inst) != Opcode::PHI);
        let is_addressed = function.block(shared).flags.contains(BlockFlags::ADDRESS_TAKEN);
        match after_phis {
            Some(inst) if function.predecessors(shared).len() <= MAX_PREDECESSORS && !is_addressed => next = inst,
            _ => return false,
        }
    }
    let through_phi = |value| {
        let phi =
            function.defined_by(value, Opcode::PHI).filter(|&phi| function.block_of(phi) == function.block_of(next));
        let input = phi.and_then(|phi| function.phi_inputs(phi).find(|&(_, from)| from == block));
        input.map_or(value, |(input, _)| input)
    };
    function.opcode(next) == Opcode::G_RETURN
        && (function.signature.results.is_empty() || function.inputs(next).map(through_phi).eq(function.results(call)))
}
