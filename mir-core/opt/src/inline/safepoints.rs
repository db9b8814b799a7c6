//! Inlines at a safepoint. The caller's frame and the callee's become one, so each safepoint of the callee must also
//! relocate the caller's roots.
//!
//! Those wait in new slots, which spares a repair of SSA form: `promote-slots` makes them values again.
//!
//! ```text
//!                                          G_STORE %p, slot
//! %q = G_CALL @callee, root %p     =>      %a = G_LOAD slot               for each safepoint of the callee
//!                                          %b = G_CALL @f, root %a
//!                                          G_STORE %b, slot
//!                                          %q = G_LOAD slot
//! ```

use mir_core::{
    CallFlags, Constant, Function, Inst, KeptValue, Memory, Opcode, Operand, ParamFlags, Position, Replacements,
    Safepoint, SlotKind, VReg,
};

use crate::emit::Emitter;

/// Whether the body of `callee` can take the place of `safepoint`.
///
/// A plain call might collect, with no map for the caller's roots. And a state describes a frame of its own.
pub(super) fn can_replace(safepoint: &Safepoint, callee: &Function) -> bool {
    let is_described = |call| {
        let signature = callee.call_site(call);
        signature.flags.intersects(CallFlags::SAFEPOINT | CallFlags::NEVER_COLLECTS)
            && signature.kept_params().iter().all(|param| !param.flags.contains(ParamFlags::STATE))
    };
    safepoint.kept.iter().all(|kept| !kept.is_state)
        && callee.all_insts().filter_map(|inst| callee.site_of(inst)).all(is_described)
}

/// A slot that holds one of the caller's roots.
#[derive(Clone, Copy)]
struct RootSlot {
    address: VReg,
    memory: Memory,
}

impl RootSlot {
    fn access(self, function: &mut Function, opcode: Opcode, value: Operand, position: Position, call: Inst) {
        let location = function.location(call);
        Emitter::at(function, position, location).access(opcode, value, self.address, self.memory);
    }
}

/// The roots of the safepoint that is being inlined.
pub(super) struct OuterRoots {
    slots: Vec<RootSlot>,
    /// The instructions from this index on are copies of the callee's.
    first_copy: usize,
}

impl OuterRoots {
    /// Defines what the `safepoint` that is detached from `call` gave back. It comes before `callee` is copied.
    pub(super) fn park(
        function: &mut Function,
        call: Inst,
        safepoint: &Safepoint,
        callee: &Function,
        results: &mut Replacements,
    ) -> Self {
        let may_move = callee.all_insts().any(|inst| callee.is_safepoint(inst));
        let mut slots = Vec::new();
        for root in &safepoint.kept {
            let ways = function.ways_out(call, root);
            if !may_move {
                ways.for_each(|(result, _)| results.add(result, root.value));
                continue;
            }
            let word = function.ty(root.value);
            let slot = function.frame.add_slot(SlotKind::Local, word.bytes().into(), word.bytes());
            let address = function.new_constant(word, Constant::Slot(slot, 0));
            let slot = RootSlot { address, memory: Memory::of_slot(slot, word.bytes(), word.bytes().into()) };
            slot.access(function, Opcode::G_STORE, root.value.into(), Position::Before(call), call);
            for (result, position) in ways {
                slot.access(function, Opcode::G_LOAD, Operand::def(result), position, call);
            }
            slots.push(slot);
        }
        Self { slots, first_copy: function.inst_count() }
    }

    /// Adds the roots to each safepoint that has been copied since.
    pub(super) fn add_to_copies(&self, function: &mut Function) {
        for call in (self.first_copy..function.inst_count()).map(Inst::new) {
            if self.slots.is_empty() || !function.is_placed(call) || !function.is_safepoint(call) {
                continue;
            }
            let mut safepoint = function.detach_safepoint(call);
            let own_count = safepoint.kept.len();
            for slot in &self.slots {
                let mut new_value = || function.new_value(function.ty(slot.address));
                let mut root = KeptValue::root(new_value(), new_value());
                root.unwound = (function.opcode(call) == Opcode::G_INVOKE).then(|| function.new_vreg_like(root.value));
                safepoint.kept.push(root);
            }
            function.attach_safepoint(call, &safepoint);
            for (slot, root) in self.slots.iter().zip(&safepoint.kept[own_count..]) {
                slot.access(function, Opcode::G_LOAD, Operand::def(root.value), Position::Before(call), call);
                for (moved, position) in function.ways_out(call, root) {
                    slot.access(function, Opcode::G_STORE, moved.into(), position, call);
                }
            }
        }
    }
}
