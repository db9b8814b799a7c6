//! Which generic instructions may be moved, copied or merged, and what they may still promise afterwards.

use mir_core::{
    CallFlags, Definition, Function, FunctionFlags, Inst, InstFlags, Memory, MemoryBase, MemoryFlags, Module, Opcode,
    OpcodeFlags, OpcodeGroup, Operand, Position, VReg,
};

/// Whether two values are one, or equal constants.
#[inline]
pub(crate) fn is_same_value(function: &Function, a: VReg, b: VReg) -> bool {
    a == b
        || function.constant(a).is_some_and(|constant| function.constant(b) == Some(constant))
            && function.ty(a) == function.ty(b)
}

/// Whether the results of `inst` depend on its inputs alone, and it does nothing else. It may still trap.
#[inline]
pub(crate) fn is_computation(function: &Function, inst: Inst) -> bool {
    use OpcodeGroup::*;
    let opcode = function.opcode(inst);
    let floats_move = || !function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT);
    match opcode.group() {
        Integer | Division | Logic | Shift | Overflow | Choice | Resize | Bitcast | Lanes => true,
        Comparison => opcode == Opcode::G_ICMP || floats_move(),
        Float | FloatConversion => floats_move(),
        Control => opcode == Opcode::G_INTRINSIC && function.flags(inst).contains(InstFlags::PURE) && floats_move(),
        _ => opcode == Opcode::G_TLS_ADDRESS,
    }
}

/// Whether `inst` has a memory operand that is not volatile, atomic or trapping.
#[inline]
pub(crate) fn is_plain_access(function: &Function, inst: Inst) -> bool {
    function.memory(inst).is_some_and(|memory| !memory.is_ordered())
}

/// Whether `memory` lies in a constant. `INVARIANT` alone promises less: it holds only while one function runs.
pub(crate) fn is_in_constant(module: &Module, memory: &Memory) -> bool {
    let MemoryBase::Symbol(symbol) = memory.base else { return false };
    matches!(&module[symbol].definition, Definition::Data(data) if data.is_constant)
}

/// Whether `inst` is a call that writes nothing, and so gives the same results as long as memory stays the same.
pub(crate) fn is_repeatable_call(function: &Function, inst: Inst) -> bool {
    let barred = FunctionFlags::STRICT_FLOAT | FunctionFlags::CALLS_RETURNS_TWICE;
    function.opcode(inst) == Opcode::G_CALL
        && function.call_flags(inst) & (CallFlags::NO_WRITES | CallFlags::FRESH_RESULT) == CallFlags::NO_WRITES
        && !function.flags(inst).contains(InstFlags::MUST_TAIL)
        && !function.attributes.flags.intersects(barred)
}

/// Whether `inst` is a call that does nothing but compute its results.
pub(crate) fn is_removable_call(function: &Function, inst: Inst) -> bool {
    is_repeatable_call(function, inst) && !may_stop(function, inst)
}

/// Whether `inst` may run where the source would not have run it. Its result may then be poison.
pub(crate) fn is_speculable(function: &Function, inst: Inst) -> bool {
    match function.opcode(inst) {
        Opcode::G_LOAD => function
            .memory(inst)
            .is_some_and(|memory| memory.flags.contains(MemoryFlags::DEREFERENCEABLE) && !memory.is_ordered()),
        // The processor may lack a target's intrinsic, and the branch may be what tests for that.
        Opcode::G_INTRINSIC => false,
        opcode if opcode.is_division() => function.int(function.value(inst, 2)).is_some_and(|by| by != 0 && by != -1),
        _ => is_computation(function, inst),
    }
}

/// Moves `inst` to where it runs more often than the source says. The type of a load need not be right there.
pub(crate) fn speculate(function: &mut Function, inst: Inst, position: Position) {
    if let Some(mut memory) = function.memory(inst).copied()
        && memory.alias_type.take().is_some()
    {
        function.set_memory(inst, Some(memory));
    }
    function.place(inst, position);
}

/// Whether control may enter `inst` and never reach what follows it, in a program without undefined behaviour.
#[inline]
pub(crate) fn may_stop(function: &Function, inst: Inst) -> bool {
    match function.opcode(inst) {
        Opcode::G_CALL => !function.call_flags(inst).contains(CallFlags::TERMINATES | CallFlags::NEVER_UNWINDS),
        Opcode::G_LOAD | Opcode::G_STORE | Opcode::G_MEMCPY | Opcode::G_MEMMOVE | Opcode::G_MEMSET => {
            !is_plain_access(function, inst)
        }
        Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END => false,
        _ => function.effects(inst).contains(OpcodeFlags::SIDE_EFFECTS),
    }
}

/// Whether one instruction may stand for several like `inst`, and several for one. It is no phi and no terminator.
pub(crate) fn is_copyable(function: &Function, inst: Inst) -> bool {
    match function.opcode(inst) {
        _ if function.flags(inst).contains(InstFlags::NO_DUPLICATE) => false,
        Opcode::G_CALL => {
            !function.flags(inst).contains(InstFlags::MUST_TAIL)
                && !function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE)
        }
        Opcode::G_INTRINSIC => function.flags(inst).contains(InstFlags::PURE),
        Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END | Opcode::G_TLS_ADDRESS => true,
        Opcode::G_MEMCPY | Opcode::G_MEMMOVE | Opcode::G_MEMSET | Opcode::COPY => true,
        opcode => opcode.is_operation(),
    }
}

/// Whether `inst` must neither stand for another nor give way to one. What may not be copied is not merged either, as
/// [the one that is kept](keep_common_facts) could lose that mark.
#[inline]
pub(crate) fn is_unique(function: &Function, inst: Inst) -> bool {
    function.flags(inst).intersects(InstFlags::NO_MERGE | InstFlags::NO_DUPLICATE)
}

/// Whether two instructions do the same to the same inputs, whatever they promise.
pub(crate) fn are_identical(function: &Function, a: Inst, b: Inst) -> bool {
    let agree = |(a, b): (&Operand, &Operand)| match (*a, *b) {
        (Operand::CallSite(a), Operand::CallSite(b)) => function.call_site(a) == function.call_site(b),
        _ => match a.vreg().zip(b.vreg()) {
            Some((x, y)) if a.is_def() || b.is_def() => a.is_def() == b.is_def() && function.ty(x) == function.ty(y),
            Some((x, y)) => is_same_value(function, x, y),
            None => a == b,
        },
    };
    function.opcode(a) == function.opcode(b)
        && function.operands(a).len() == function.operands(b).len()
        && function.operands(a).iter().zip(function.operands(b)).all(agree)
        && are_accesses_alike(function, a, b)
}

/// Whether the memory operands of two instructions, if they have any, ask for the same kind of access. One that may
/// trap is like no other, as its address stands for its code and its source position.
pub(crate) fn are_accesses_alike(function: &Function, a: Inst, b: Inst) -> bool {
    let promises = MemoryFlags::INVARIANT | MemoryFlags::DEREFERENCEABLE;
    let kind = |memory: &Memory| (memory.size, memory.ordering, memory.flags - promises);
    function.memory(a).map(kind) == function.memory(b).map(kind) && !function.effects(a).contains(OpcodeFlags::TRAPS)
}

/// Leaves `kept`, which now serves for `other` too, only the promises that both made.
pub(crate) fn keep_common_facts(function: &mut Function, kept: Inst, other: Inst) {
    function.set_flags(kept, function.flags(kept) & function.flags(other));
    let Some((&own, &theirs)) = function.memory(kept).zip(function.memory(other)) else { return };
    if own == theirs {
        return;
    }
    let mut common = own;
    if own.base != theirs.base {
        common.base = MemoryBase::Unknown;
    }
    common.offset = own.offset.filter(|_| own.base == theirs.base && own.offset == theirs.offset);
    common.align_log2 = own.align_log2.min(theirs.align_log2);
    common.flags &= theirs.flags;
    common.alias_type = own.alias_type.filter(|_| own.alias_type == theirs.alias_type);
    function.set_memory(kept, Some(common));
}
