//! Whether a callee's code can run in its caller's frame, and what the caller then has to take over.

use mir_core::{Function, FunctionFlags as Flags, Opcode, Param, ParamFlags, Properties};

use crate::call::Call;

/// A larger frame is not added to a caller unless that is asked for. It would burden each level of a recursion.
const MAX_FRAME_BYTES: u64 = 2048;

/// What protects or constrains the callee's code, and so must hold for the function that it ends up in.
const INHERITED: Flags = Flags::PROBE_STACK
    .union(Flags::NO_RED_ZONE)
    .union(Flags::NO_JUMP_TABLES)
    .union(Flags::NO_IMPLICIT_FLOAT)
    .union(Flags::STRICT_FLOAT)
    .union(Flags::REALIGN_STACK)
    .union(Flags::AWAITS_INLINING);

/// What a callee has to share with its caller, unless it is marked to be inlined.
const SHARED: Flags = Flags::STRICT_FLOAT
    .union(Flags::NO_OPTIMISATION)
    .union(Flags::REALIGN_STACK)
    .union(Flags::ZERO_USED_REGISTERS)
    .union(Flags::ZERO_ALL_REGISTERS);

/// Whether `call` passes what `callee` takes. Old C may call a function with other types.
pub(super) fn has_signature(caller: &Function, call: Call, callee: &Function) -> bool {
    let is_by_value = |param: &Param| param.flags.contains(ParamFlags::BY_VALUE);
    let are_alike = |given: &[Param], taken: &[Param]| {
        given.len() == taken.len()
            && given
                .iter()
                .zip(taken)
                .all(|(a, b)| a.ty == b.ty && a.size == b.size && is_by_value(a) == is_by_value(b))
    };
    let (given, taken) = (caller.call_site(call.site), &callee.signature);
    let fixed = &given.params[..given.fixed_count.map_or(given.params.len(), |count| count as usize)];
    given.convention == taken.convention && are_alike(fixed, &taken.params) && are_alike(&given.results, &taken.results)
}

pub(super) fn can_join(caller: &Function, callee: &Function, is_forced: bool) -> bool {
    let (outer, inner) = (&caller.attributes, &callee.attributes);
    // The numbers that tell exceptions apart are a function's own, unless they are still open.
    let has_own_selectors = inner.personality.is_some() && !inner.flags.contains(Flags::AWAITS_INLINING);
    let is_possible = callee.properties == Properties::SSA
        && callee.jump_tables().is_empty()
        && !inner.flags.intersects(Flags::NAKED | Flags::CALLS_RETURNS_TWICE)
        && !outer.flags.contains(Flags::NAKED)
        && !has_own_selectors
        && outer.personality.zip(inner.personality).is_none_or(|(outer, inner)| outer == inner);
    let frame_bytes = || callee.frame.slots.values().iter().map(|slot| slot.size).sum::<u64>();
    // A function without a stack protector may be the one that sets the guard up.
    let needs_protector = || inner.stack_protector != Default::default() && outer.stack_protector == Default::default();
    is_possible
        && (is_forced
            || (outer.flags.contains(inner.flags & SHARED) && !needs_protector() && frame_bytes() <= MAX_FRAME_BYTES))
}

pub(super) fn inherit(caller: &mut Function, callee: &Function) {
    let (outer, inner) = (&mut caller.attributes, &callee.attributes);
    outer.flags |= inner.flags & INHERITED;
    let has_variables = !callee.frame.slots.is_empty()
        || (inner.stack_protector > outer.stack_protector
            && callee.all_insts().any(|inst| callee.opcode(inst) == Opcode::G_ALLOCA));
    if has_variables || outer.stack_protector != Default::default() {
        outer.stack_protector = outer.stack_protector.max(inner.stack_protector);
        outer.flags |= inner.flags & Flags::GUARD_ESCAPING_SLOTS;
    }
    if inner.personality.is_some() {
        outer.personality = inner.personality;
        outer.flags -= Flags::NO_UNWIND_TABLE;
    }
}
