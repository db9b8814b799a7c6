//! Lowering of all that the calling convention decides: parameters, calls, returns, variadic lists, the stack.
//!
//! It runs just before selection and writes generic code around copies of physical registers, so a target needs no
//! hook for any of it. What is left of a call is `G_CALL site, callee` and of a return `G_RETURN`, each followed by
//! the operands that the selected instruction takes over.
//!
//! ```text
//! %r = G_CALL site, @f, %a, %b    =>    G_STORE %b, outgoing slot
//!                                       $first = COPY %a
//!                                       G_CALL site, @f, clobbers, implicit $first, implicit-def $result
//!                                       %r = COPY $result
//! ```
//!
//! The copies stand right beside the call, with stores and extensions outside them. So no physical register is live
//! across code that selection could still expand. Most calls take the short way in `routes`.

mod abi;
mod constraints;
mod entry;
mod inline_asm;
mod intrinsics;
mod outgoing;
mod placement;
mod routes;
mod stack;
mod tail;
mod va_arg;

pub use abi::{Abi, Banks, Conventions, VaField};
pub use constraints::AsmPlace;
pub(crate) use intrinsics::{callee_saved_definitions, lowers_intrinsic};
use mir_core::{
    Block, Constant, Context, Convention, Error, Extension, Function, FunctionFlags, IdMap, Inst, Location, Memory,
    Module, Opcode, OpcodeFlags, Operand, Param, Signature, Slot, SlotKind, Symbol, Transform, Type, VReg,
};
pub use placement::{Assignment, Place, Placement, RegisterCounts, ResultRegisters, groups};

use crate::transforms::{REUSE_EXTENSION, TAIL_CALL};
use crate::{Inserter, Selection};

/// A value whose register is known to hold it extended.
#[derive(Clone, Copy)]
struct Extended {
    wide: VReg,
    extension: Extension,
}

/// A narrow value that is still to be defined, as the low bits of the wide one that arrived.
#[derive(Clone, Copy)]
struct Received {
    narrow: VReg,
    wide: VReg,
}

#[derive(Default)]
pub(crate) struct Buffers {
    routes: routes::Routes,
    operands: Vec<Operand>,
    extended_for_value: IdMap<VReg, Option<Extended>>,
    /// The shared returning blocks that lost a predecessor to a tail call.
    bypassed_returns: Vec<Block>,
    /// The optional transformations that were made, for the counters.
    made: Vec<(Transform, Location)>,
}

struct Lowering<'a> {
    hooks: &'a dyn Selection,
    /// The function's own convention.
    abi: &'a Abi,
    module: &'a Module,
    buffers: &'a mut Buffers,
    makes_tail_calls: bool,
    reuses_extensions: bool,
    /// The one slot for the stack arguments of all calls.
    outgoing: Option<Slot>,
    /// The address of a result in memory, if the function must also return it.
    result_address: Option<VReg>,
    variadic: Option<entry::VariadicArea>,
    /// The size of this function's own argument area.
    incoming_bytes: u64,
}

/// Applies the calling conventions to `function`, of which `pending` are all that [may need it](may_need_lowering).
pub(crate) fn lower(
    function: &mut Function,
    context: &mut Context<'_>,
    hooks: &dyn Selection,
    is_optimising: bool,
    pending: &[Inst],
    buffers: &mut Buffers,
) -> Result<(), Error> {
    let abi = abi_of(hooks, &function.signature).map_err(|error| error.at(function.location))?;
    buffers.extended_for_value.clear();
    buffers.bypassed_returns.clear();
    let mut lowering = Lowering {
        hooks,
        abi,
        module: context.module(),
        buffers,
        makes_tail_calls: is_optimising && context.allows(TAIL_CALL),
        reuses_extensions: context.allows(REUSE_EXTENSION),
        outgoing: None,
        result_address: None,
        variadic: None,
        incoming_bytes: 0,
    };
    let mut routes = std::mem::take(&mut lowering.buffers.routes);
    let outcome = lowering.run(function, pending, &mut routes);
    buffers.routes = routes;
    for (transform, location) in buffers.made.drain(..) {
        context.record(transform, function, location);
    }
    outcome
}

fn abi_of<'a>(hooks: &'a dyn Selection, signature: &Signature) -> Result<&'a Abi, Error> {
    hooks.convention(signature.convention).ok_or_else(|| Error::input("this target lacks this calling convention"))
}

/// Whether `inst` is one of those that [`lower`] must be given.
#[inline]
pub(crate) fn may_need_lowering(function: &Function, inst: Inst) -> bool {
    let flags = function.info(inst).flags;
    let acts = flags.intersects(OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::RETURN);
    acts && flags.contains(OpcodeFlags::GENERIC) || matches!(function.opcode(inst), Opcode::G_ZEXT | Opcode::G_SEXT)
}

impl Lowering<'_> {
    fn run(&mut self, function: &mut Function, pending: &[Inst], routes: &mut routes::Routes) -> Result<(), Error> {
        function.frame.is_dynamic |=
            pending.iter().any(|&inst| matches!(function.opcode(inst), Opcode::G_ALLOCA | Opcode::G_STACK_RESTORE));
        let realigns = function.attributes.flags.contains(FunctionFlags::REALIGN_STACK);
        if realigns && (function.frame.is_dynamic || !self.abi.can_realign_stack) {
            let place = if self.abi.can_realign_stack { "in a function whose frame grows" } else { "on this target" };
            return Err(Error::input(format!("realigning the stack is not supported {place}")).at(function.location));
        }
        self.align_slots(function);
        let is_protected = self.protect_stack(function, pending)?;
        self.lower_parameters(function, pending).map_err(|error| error.at(function.location))?;
        let (mut has_calls, mut needs_frame_pointer) = (is_protected, function.frame.is_dynamic || realigns);
        for &inst in pending {
            let location = function.location(inst);
            match function.opcode(inst) {
                // A tail call has taken its return along.
                _ if !function.is_placed(inst) => Ok(()),
                Opcode::G_CALL | Opcode::G_INVOKE => {
                    has_calls = true;
                    match self.lower_call_in_registers(function, inst, !is_protected, routes) {
                        Some(()) => Ok(()),
                        None => self.lower_call(function, inst, !is_protected),
                    }
                }
                Opcode::G_RETURN => self.lower_return(function, inst),
                Opcode::G_LANDING_PAD => self.lower_landing_pad(function, inst),
                Opcode::G_VA_START | Opcode::G_VA_COPY => self.lower_va_list(function, inst),
                Opcode::G_VA_ARG => self.lower_va_arg(function, inst),
                Opcode::G_INLINE_ASM | Opcode::G_INLINE_ASM_GOTO => self.lower_inline_asm(function, inst),
                Opcode::G_ZEXT | Opcode::G_SEXT => {
                    self.reuse_extension(function, inst);
                    Ok(())
                }
                Opcode::G_INTRINSIC => self.lower_intrinsic(function, inst).map(|needs| needs_frame_pointer |= needs),
                _ => Ok(()),
            }
            .map_err(|error| error.at(location))?;
        }
        // Where a new stack area starts depends on the largest call.
        for &inst in pending.iter().rev() {
            if function.opcode(inst) == Opcode::G_ALLOCA && function.is_placed(inst) {
                self.lower_alloca(function, inst);
            }
        }
        self.forget_bypassed_returns(function);
        let flags = function.attributes.flags;
        if needs_frame_pointer
            || self.align_at_calls(function) > self.abi.stack_align
            || flags.contains(FunctionFlags::FRAME_POINTER)
            || has_calls && flags.contains(FunctionFlags::FRAME_POINTER_UNLESS_LEAF)
        {
            self.reserve_frame_pointer(function, pending)?;
        }
        Ok(())
    }

    fn reserve_frame_pointer(&self, function: &mut Function, pending: &[Inst]) -> Result<(), Error> {
        function.frame.reserved.push(self.abi.frame_pointer);
        // An input is copied into its register, which overwrites that too.
        let names_it = |operand: &Operand| operand.preg() == Some(self.abi.frame_pointer);
        let overwrites =
            |&&inst: &&Inst| function.opcode(inst).is_inline_asm() && function.operands(inst).iter().any(names_it);
        if let Some(&asm) = pending.iter().find(overwrites) {
            let message = "inline assembly overwrites the frame pointer, which this function needs";
            return Err(Error::input(message).at(function.location(asm)));
        }
        Ok(())
    }

    /// Refuses a signature that other compilers pass in another way. `callee` is the function, if it is known.
    fn check_agreement(
        &self,
        signature: &Signature,
        assignment: &Assignment,
        callee: Option<Symbol>,
    ) -> Result<(), Error> {
        let Some(difference) = assignment.difference else { return Ok(()) };
        let is_private =
            signature.convention == Convention::Fast && callee.is_some_and(|callee| self.module[callee].is_local());
        if is_private { Ok(()) } else { Err(Error::input(difference)) }
    }

    fn slot_address(&self, function: &mut Function, slot: Slot, offset: u64) -> VReg {
        function.new_constant(self.abi.word, Constant::Slot(slot, offset as i32))
    }

    fn store_to_slot(&self, out: &mut Inserter<'_>, value: VReg, slot: Slot, offset: u64) {
        let address = self.slot_address(out.function, slot, offset);
        let memory = slot_memory(out.function, slot, offset, out.function.ty(value));
        out.store(value, address, memory);
    }

    fn load_from_slot(&self, out: &mut Inserter<'_>, ty: Type, slot: Slot, offset: u64) -> VReg {
        let address = self.slot_address(out.function, slot, offset);
        let memory = slot_memory(out.function, slot, offset, ty);
        out.load(ty, address, memory)
    }

    /// `value` as it travels: a narrow integer is extended as `param` asks, and a truth value always.
    fn extend(&mut self, out: &mut Inserter<'_>, value: VReg, param: &Param) -> VReg {
        let (ty, wide) = (param.ty, self.abi.extended_type);
        let opcode = match param.extension {
            _ if !ty.is_int() || ty.bits() >= wide.bits() => return value,
            Extension::Sign => Opcode::G_SEXT,
            Extension::None if ty != Type::I1 => return value,
            _ => Opcode::G_ZEXT,
        };
        match (out.function.int(value), self.known_extension(value, opcode)) {
            (Some(bits), _) if opcode == Opcode::G_SEXT => out.function.new_int(wide, bits),
            (Some(bits), _) => out.function.new_int(wide, ty.zero_extend(bits) as i64),
            (None, Some(extended)) => {
                self.buffers.made.push((REUSE_EXTENSION, out.function.location));
                extended
            }
            (None, None) => out.compute(opcode, wide, &[value.into()]),
        }
    }

    /// Defines `value` from the register in which it arrives, extended as `extension` says. If that makes it wider,
    /// the caller must [narrow](narrow_received) it.
    #[inline]
    fn receive(
        &mut self,
        out: &mut Inserter<'_>,
        value: VReg,
        register: mir_core::PReg,
        extension: Extension,
    ) -> Option<Received> {
        let (ty, wide_type) = (out.function.ty(value), self.abi.extended_type);
        if !ty.is_int() || ty.bits() >= wide_type.bits() || extension == Extension::None && ty != Type::I1 {
            out.copy(value, register);
            return None;
        }
        let wide = out.function.new_value(wide_type);
        out.copy(wide, register);
        self.buffers.extended_for_value.grow(value.index() + 1, None);
        self.buffers.extended_for_value[value] = Some(Extended { wide, extension });
        Some(Received { narrow: value, wide })
    }

    /// The register in which `value` arrived, if that holds it extended as `opcode` would.
    fn known_extension(&self, value: VReg, opcode: Opcode) -> Option<VReg> {
        let wanted = if opcode == Opcode::G_SEXT { Extension::Sign } else { Extension::Zero };
        let known = (*self.buffers.extended_for_value.get(value)?)?;
        (known.extension == wanted && self.reuses_extensions).then_some(known.wide)
    }

    /// Lets the extension `inst` start from the register in which its input arrived, if that is extended alike.
    fn reuse_extension(&mut self, function: &mut Function, inst: Inst) {
        let (result, opcode) = (function.value(inst, 0), function.opcode(inst));
        if let Some(wide) = self.known_extension(function.value(inst, 1), opcode) {
            let is_still_wider = function.ty(result).bits() > function.ty(wide).bits();
            let opcode = if is_still_wider { opcode } else { Opcode::COPY };
            function.rewrite(inst, opcode, &[Operand::def(result), wide.into()]);
            self.buffers.made.push((REUSE_EXTENSION, function.location(inst)));
        }
    }

    /// The alignment of the stack pointer that the calls which are lowered so far need.
    fn align_at_calls(&self, function: &Function) -> u32 {
        self.outgoing.map_or(self.abi.stack_align, |area| function.frame.slots[area].align)
    }

    fn outgoing_slot(&mut self, function: &mut Function) -> Slot {
        *self.outgoing.get_or_insert_with(|| function.frame.add_slot(SlotKind::Outgoing, 0, self.abi.stack_align))
    }
}

/// Narrows the values that [`Lowering::receive`] returned, once all physical registers have been read.
fn narrow_received(out: &mut Inserter<'_>, received: &[Received]) {
    for &Received { narrow, wide } in received {
        out.emit(Opcode::G_TRUNC, &[Operand::def(narrow), wide.into()]);
    }
}

fn slot_memory(function: &Function, slot: Slot, offset: u64, ty: Type) -> Memory {
    Memory::of_slot(slot, 0, function.frame.slots[slot].align.into()).part(offset as i64, ty.bytes())
}
