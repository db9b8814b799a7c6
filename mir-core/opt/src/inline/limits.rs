//! How large a callee is worth inlining at a call.

use mir_core::{Bodies, CallFlags, Function, FunctionFlags};

use super::heat::Heat;

/// What a callee may cost beyond its call, in instructions.
const COLD_LIMIT: u32 = 3;
const SIZE_LIMIT: u32 = 8;
const USUAL_LIMIT: u32 = 30;
const HINTED_LIMIT: u32 = 70;
const LOOP_LIMIT: u32 = 80;
const HINTED_LOOP_LIMIT: u32 = 130;
/// A function that goes away with its only call adds no code, but a huge caller is slow to compile.
const ONLY_CALL_LIMIT: u32 = 300;

/// What `callee` may cost, beyond the call that it saves.
pub(super) fn cost_limit(caller: &Function, callee: &Function, heat: Heat, bodies: &dyn Bodies) -> u32 {
    // A caller that is itself copied everywhere would make many calls of the only one.
    let is_copied = caller.signature.flags.contains(CallFlags::ALWAYS_INLINE);
    let is_rare =
        heat == Heat::Cold || (caller.attributes.flags | callee.attributes.flags).contains(FunctionFlags::COLD);
    let is_hinted = callee.signature.flags.contains(CallFlags::INLINE_HINT);
    if !is_copied && bodies.is_dropped_with_its_call(callee.symbol) {
        ONLY_CALL_LIMIT
    } else if is_rare {
        COLD_LIMIT
    } else if caller.attributes.flags.contains(FunctionFlags::OPTIMISE_SIZE) {
        SIZE_LIMIT
    } else if heat == Heat::InLoop {
        if is_hinted { HINTED_LOOP_LIMIT } else { LOOP_LIMIT }
    } else if is_hinted {
        HINTED_LIMIT
    } else {
        USUAL_LIMIT
    }
}
