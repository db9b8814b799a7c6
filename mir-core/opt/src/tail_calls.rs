//! Marks the calls that cannot touch their caller's frame, so that selection may turn them into jumps.

use mir_core::{
    CallFlags, Context, Error, Function, FunctionFlags, Inst, InstFlags, Opcode, ParamFlags, Pass, Transform,
};

use crate::generic_pass::generic_pass;

const MARKED: Transform = Transform::new("mark-tail-calls.mark", "calls marked as fit to become jumps");

/// The pass `mark-tail-calls`, on generic SSA.
#[derive(Default)]
pub struct MarkTailCalls {
    calls: Vec<Inst>,
}

impl Pass for MarkTailCalls {
    generic_pass!("mark-tail-calls", [MARKED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let has_copies = function.signature.params.iter().any(|param| param.flags.contains(ParamFlags::BY_VALUE));
        let is_variadic = function.signature.fixed_count.is_some();
        let returns_twice = function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE);
        if has_copies || is_variadic || returns_twice || !context.allows(MARKED) {
            return Ok(());
        }
        self.calls.clear();
        for inst in function.all_insts() {
            match function.opcode(inst) {
                Opcode::G_CALL if !function.call_flags(inst).contains(CallFlags::NOT_TAIL) => self.calls.push(inst),
                // These can hand out an address in the frame.
                Opcode::G_ALLOCA | Opcode::G_STACK_SAVE => return Ok(()),
                Opcode::G_INTRINSIC | Opcode::G_INLINE_ASM
                    if function.has_effects(inst) && function.results(inst).next().is_some() =>
                {
                    return Ok(());
                }
                _ => {}
            }
        }
        if self.calls.is_empty() || (!function.frame.slots.is_empty() && function.lets_a_slot_escape()) {
            return Ok(());
        }
        for &call in &self.calls {
            // A backtrace should show where a program was stopped from.
            if !function.flags(call).intersects(InstFlags::NO_RETURN | InstFlags::TAIL) {
                function.set_flags(call, function.flags(call) | InstFlags::TAIL);
                context.record(MARKED, function, function.location(call));
            }
        }
        Ok(())
    }
}
