//! Finds what holds for every call of a function, from its body: whether it unwinds, reads, writes and ends.

use mir_core::{
    BlockOrder, CallFlags, Context, Error, Function, FunctionFlags, Inst, MemoryBase, Module, Opcode, OpcodeFlags,
    ParamFlags, Pass, Transform,
};

use crate::call::Call;
use crate::generic_pass::generic_pass;
use crate::motion::is_in_constant;

const INFERRED: Transform = Transform::new("infer-facts.infer", "functions found to be free of some effect");

const NO_ACCESS: CallFlags = CallFlags::NO_READS.union(CallFlags::NO_WRITES);

/// The pass `infer-facts`, on generic SSA. It adds to the flags of the function's signature, which `inline` hands on
/// to the calls.
#[derive(Default)]
pub struct InferFacts;

/// The facts that `inst` does not contradict.
fn facts_of(function: &Function, module: &Module, inst: Inst) -> CallFlags {
    let effects = function.effects(inst);
    match function.opcode(inst) {
        Opcode::G_CALL | Opcode::G_INVOKE => {
            let call = Call::of(function, inst);
            let mut facts = function.call_site(call.site).flags;
            // Its arguments may point anywhere.
            facts.set(CallFlags::ONLY_ARGUMENTS, facts.contains(NO_ACCESS));
            // A recursion has no effect that the rest of the body lacks, but it may not end.
            if call.symbol(function) == Some(function.symbol) {
                facts |= NO_ACCESS | CallFlags::NEVER_UNWINDS;
            }
            facts
        }
        Opcode::G_ARGUMENTS | Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END => CallFlags::EFFECTS,
        Opcode::G_LOAD | Opcode::G_STORE | Opcode::G_MEMSET
            if let Some(memory) = function.memory(inst).filter(|memory| !memory.is_ordered()) =>
        {
            let broken = if effects.contains(OpcodeFlags::STORES) { CallFlags::NO_WRITES } else { CallFlags::NO_READS };
            match memory.base {
                _ if is_in_constant(module, memory) => CallFlags::EFFECTS,
                MemoryBase::Slot(_) => CallFlags::EFFECTS,
                MemoryBase::Argument(_) | MemoryBase::NoAliasArgument(_) => CallFlags::EFFECTS - broken,
                _ => CallFlags::EFFECTS - broken - CallFlags::ONLY_ARGUMENTS,
            }
        }
        _ if effects.intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES | OpcodeFlags::SIDE_EFFECTS) => {
            CallFlags::NEVER_UNWINDS
        }
        _ => CallFlags::EFFECTS,
    }
}

impl Pass for InferFacts {
    generic_pass!("infer-facts", [INFERRED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        // A function that tests the floating-point environment has effects that no instruction shows.
        let is_opaque = function.attributes.flags.intersects(FunctionFlags::STRICT_FLOAT | FunctionFlags::NAKED);
        if is_opaque || !context.allows(INFERRED) {
            return Ok(());
        }
        let mut facts = CallFlags::EFFECTS;
        // Each call reads what it copies, even if the body does not.
        if function.signature.params.iter().any(|param| param.flags.contains(ParamFlags::BY_VALUE)) {
            facts -= CallFlags::NO_READS;
        }
        for inst in function.all_insts() {
            facts &= facts_of(function, context.module(), inst);
            if (facts - function.signature.flags).is_empty() {
                return Ok(());
            }
        }
        if facts.contains(CallFlags::TERMINATES) && function.layout().len() > 1 {
            let order = context.analysis::<BlockOrder>(function);
            let goes_back =
                |&block: &_| function.successors(block).iter().any(|&to| order.rank(to) <= order.rank(block));
            facts.set(CallFlags::TERMINATES, !order.blocks().iter().any(goes_back));
        }
        function.signature.flags |= facts;
        context.record(INFERRED, function, function.location);
        Ok(())
    }
}
