//! Stack maps: where the roots of a frame are while it waits in a call, and how to step to its caller.

mod section;

use mir_core::{Error, Function, Inst, KeptKind, KeptOperand, Opcode, Operand, PReg, StatepointCall, Symbol};
use rustc_hash::FxHashMap;

pub(crate) use self::section::{SECTION, SYMBOL, Table};
use crate::function::{Event, FunctionEmitter};
use crate::{EmittedFunction, Encoder};

/// The register from which a place in a frame is measured, with the value that it has at the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameBase {
    /// The stack pointer, before the call pushes anything.
    StackPointer,
    /// The frame pointer. It is used only in a frame whose size varies, and for arguments above a realigned one.
    FramePointer,
}

/// An address in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FramePlace {
    /// What it is measured from.
    pub base: FrameBase,
    /// The number by which DWARF knows that register.
    pub dwarf_register: u16,
    /// The distance from it, in bytes.
    pub offset: i32,
}

impl FramePlace {
    /// The address, if the frame's registers have these values.
    pub fn address(self, stack_pointer: usize, frame_pointer: usize) -> usize {
        let base = if self.base == FrameBase::StackPointer { stack_pointer } else { frame_pointer };
        base.wrapping_add_signed(self.offset as isize)
    }
}

/// A value of the state that a safepoint shows to the run-time system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateValue {
    /// It is this number.
    Constant(i64),
    /// It is the word at that place.
    Stored(FramePlace),
    /// It is the address of that place.
    Address(FramePlace),
}

/// A function's frame during one call that is a safepoint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackMap {
    /// The number that the front end gave it.
    pub id: u64,
    /// The distance of the call's return address from the function's entry.
    pub return_offset: u32,
    /// The words that hold the starts of objects, or null. A collector that moves an object updates them.
    /// No word is listed twice, but two may hold the same pointer.
    pub roots: Vec<FramePlace>,
    /// The values of LLVM's `deopt` bundle, in order. One that is a managed pointer is among the roots too.
    pub state: Vec<StateValue>,
    /// Where the stack pointer was when the function's caller made its call.
    pub caller_stack: FramePlace,
    /// The distance from [`Self::caller_stack`] to the word that holds the function's own return address.
    pub saved_return_address: Option<i32>,
    /// The distance from there to the word that holds the caller's frame pointer, unless the function leaves that alone.
    pub saved_frame_pointer: Option<i32>,
    convention: i64,
    /// The size of the frame without what its caller's call has pushed, unless that varies.
    frame_bytes: Option<u64>,
    /// The bytes of the call that follow the return address.
    trailing_bytes: u8,
}

impl EmittedFunction {
    /// The maps of its safepoints by ascending offset, each with its symbol.
    pub fn stack_maps(&self) -> Result<impl Iterator<Item = (Symbol, &StackMap)>, Error> {
        if self.has_inline_assembly && !self.stack_maps.is_empty() {
            return Err(Error::input(
                "a function has inline assembly, so only the assembler knows its stack maps' offsets",
            ));
        }
        Ok(self.stack_maps.iter().map(|map| (self.symbol, map)))
    }
}

/// The call that the statepoint `inst` holds.
#[cold]
pub(crate) fn call_of(function: &Function, inst: Inst) -> Result<(Opcode, &[Operand]), Error> {
    let call = parts_of(function, inst)?;
    Ok((call.opcode, &function.operands(inst)[call.call_operands]))
}

fn parts_of(function: &Function, inst: Inst) -> Result<StatepointCall, Error> {
    let refusal = || Error::input("a statepoint that holds no call cannot be encoded").at(function.location(inst));
    StatepointCall::of(function, inst).ok_or_else(refusal)
}

/// The maps of the statepoints that `emitter` has noted. Its branches are relaxed.
#[cold]
pub(crate) fn collect(
    emitter: &FunctionEmitter,
    encoder: &dyn Encoder,
    function: &Function,
) -> Result<Vec<StackMap>, Error> {
    let mut frame_for_inst = FxHashMap::default();
    emitter.frames.visit(function, Opcode::STATEPOINT, |inst, frame| _ = frame_for_inst.insert(inst, frame.clone()))?;
    let platform = encoder.platform();
    let place = |register: PReg, offset: i64| {
        let base = if register == platform.stack_pointer { FrameBase::StackPointer } else { FrameBase::FramePointer };
        let offset = offset.try_into().map_err(|_| Error::input("a kept value lies outside the frame"))?;
        Ok::<_, Error>(FramePlace { base, dwarf_register: encoder.dwarf_register(register), offset })
    };
    let mut maps = Vec::new();
    for &(point, event) in &emitter.events {
        let Event::AfterStatepoint(inst) = event else { continue };
        let (call, frame) = (parts_of(function, inst)?, &frame_for_inst[&inst]);
        let saved_at = |number| frame.saved_at(|register| Some(encoder.dwarf_register(register)) == number);
        let trailing_bytes = encoder.bytes_after_return(call.opcode);
        let (cfa_register, cfa_offset) = frame.cfa();
        let pushed = platform.pushed_bytes();
        let mut map = StackMap {
            id: call.id,
            return_offset: emitter.relaxer.offset(point) - u32::from(trailing_bytes),
            roots: Vec::new(),
            state: Vec::new(),
            caller_stack: match call.frame_bytes {
                0 => place(cfa_register, cfa_offset.into())?,
                bytes => place(platform.stack_pointer, bytes)?,
            },
            saved_return_address: (pushed != 0).then_some(-pushed).or(saved_at(Some(platform.return_address_column))),
            saved_frame_pointer: saved_at(platform.frame_pointer_column),
            convention: call.convention,
            frame_bytes: (call.frame_bytes > 0).then(|| (call.frame_bytes as u64).saturating_sub(pushed as u64)),
            trailing_bytes,
        };
        for &KeptOperand { kind, place: operand, number } in &call.kept {
            let value = match operand.preg() {
                Some(base) if kind.contains(KeptKind::ADDRESS) => StateValue::Address(place(base, number)?),
                Some(base) => StateValue::Stored(place(base, number)?),
                None => StateValue::Constant(number),
            };
            if let (true, StateValue::Stored(root)) = (kind.contains(KeptKind::ROOT), value) {
                map.roots.push(root);
            }
            map.state.extend(kind.contains(KeptKind::STATE).then_some(value));
        }
        maps.push(map);
    }
    Ok(maps)
}
