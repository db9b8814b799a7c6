//! The instructions that access memory. What a memory operand says of its address is checked.

use mir_core::{AtomicOp, Inst, InstFlags, Memory, MemoryBase, Opcode as O, Operand, Ordering, Type, VReg};
use smallvec::SmallVec;

use super::memory::{Byte, State};
use super::outcome::{Action, Event};
use super::run::{Frame, Run};
use super::value::Value;
use super::{End, integers};

impl Run<'_> {
    /// The address in `pointer`, which must be as `memory` describes it.
    fn checked_address(&mut self, frame: &Frame<'_>, pointer: VReg, memory: &Memory) -> Result<u128, End> {
        let address = self.read(frame, pointer)?.known().ok_or(End::Undefined("an undefined address"))?;
        if !address.is_multiple_of(memory.align().into()) {
            return Err(End::Undefined("an access that is less aligned than it says"));
        }
        let base = match memory.base {
            MemoryBase::Slot(slot) => Some(self.objects.address(frame.slots.start + slot.index())),
            MemoryBase::Symbol(symbol) => Some(self.objects.address(symbol.index())),
            MemoryBase::Argument(number) | MemoryBase::NoAliasArgument(number) => {
                frame.arguments.get(number as usize).and_then(|argument| argument.known())
            }
            _ => None,
        };
        let is_based_on = |base: u128| {
            self.objects.at(base) == self.objects.at(address)
                && memory.offset.is_none_or(|offset| base.wrapping_add_signed(offset.into()) == address)
        };
        base.is_none_or(is_based_on).then_some(address).ok_or(End::Undefined("an access at another place than it says"))
    }

    /// Executes an instruction that has a memory operand.
    pub(super) fn access(&mut self, frame: &mut Frame<'_>, inst: Inst, memory: &Memory) -> Result<(), End> {
        let function = frame.function;
        let opcode = function.opcode(inst);
        let operand = |index| function.value(inst, index);
        // What another thread or a device would see.
        let shown = match opcode {
            O::G_LOAD => {
                let address = self.checked_address(frame, operand(1), memory)?;
                let value = self.objects.load(function.ty(operand(0)), address)?;
                frame.set(operand(0), value);
                value
            }
            O::G_STORE => {
                let (value, address) =
                    (self.read(frame, operand(0))?, self.checked_address(frame, operand(1), memory)?);
                self.objects.store(function.ty(operand(0)), address, value)?;
                value
            }
            O::G_ATOMIC_RMW | O::G_CMPXCHG => self.update(frame, inst, memory)?,
            O::G_MEMCPY | O::G_MEMMOVE | O::G_MEMSET => self.block_operation(frame, inst, memory)?,
            O::G_FENCE => Value::default(),
            _ => return Err(End::UNKNOWN_OPCODE),
        };
        if memory.is_ordered() {
            let action = Action::Access { opcode, ordering: memory.ordering };
            let mut event = Event { action, values: SmallVec::from_slice(&[shown]), seen: Vec::new() };
            // Another thread may take its turn only where this one both releases and acquires.
            if memory.ordering >= Ordering::AcquireRelease && !matches!(opcode, O::G_LOAD | O::G_STORE) {
                self.let_others_run(&mut event)?;
            }
            self.record(event)?;
        }
        Ok(())
    }

    /// Returns the value that it leaves in memory.
    fn update(&mut self, frame: &mut Frame<'_>, inst: Inst, memory: &Memory) -> Result<Value, End> {
        const NOT_KNOWN: End = End::Undefined("an atomic update of an undefined value");
        let function = frame.function;
        let operand = |index| function.value(inst, index);
        let ty = function.ty(operand(0));
        let address = self.checked_address(frame, operand(2), memory)?;
        let old = self.objects.load(ty, address)?.known().ok_or(NOT_KNOWN)?;
        let given = self.read(frame, operand(3))?.known().ok_or(NOT_KNOWN)?;
        let combined = |opcode| integers::compute(opcode, InstFlags::empty(), ty.bits(), ty.bits(), [old, given, 0]);

        let new = match function.operands(inst)[1] {
            Operand::Atomic(AtomicOp::Swap) => Some(given),
            Operand::Atomic(AtomicOp::Add) => combined(O::G_ADD)?,
            Operand::Atomic(AtomicOp::Sub) => combined(O::G_SUB)?,
            Operand::Atomic(AtomicOp::And) => combined(O::G_AND)?,
            Operand::Atomic(AtomicOp::Or) => combined(O::G_OR)?,
            Operand::Atomic(AtomicOp::Xor) => combined(O::G_XOR)?,
            Operand::Atomic(_) => return Err(End::UNKNOWN_OPCODE),
            _ => {
                frame.set(operand(1), Value::exactly((old == given).into()));
                if old == given { self.read(frame, operand(4))?.known() } else { Some(old) }
            }
        };
        let new = Value::new(ty, new.ok_or(NOT_KNOWN)?);
        self.objects.store(ty, address, new)?;
        frame.set(operand(0), Value::exactly(old));
        Ok(new)
    }

    /// Returns its length.
    fn block_operation(&mut self, frame: &Frame<'_>, inst: Inst, memory: &Memory) -> Result<Value, End> {
        let function = frame.function;
        let [to, from, length] = [0, 1, 2].map(|index| function.value(inst, index));
        let length = self.read(frame, length)?.known().ok_or(End::Undefined("an undefined length"))?;
        if length == 0 {
            return Ok(Value::default());
        }
        let to = self.checked_address(frame, to, memory)?;
        if function.opcode(inst) == O::G_MEMSET {
            let byte = self.read(frame, from)?;
            self.objects.store(Type::I8, to, byte)?;
            let bytes = self.objects.access(to, length, true)?;
            bytes.fill(bytes[0]);
        } else {
            let from = self.checked_address(frame, from, memory)?;
            if function.opcode(inst) == O::G_MEMCPY && (1..length).contains(&to.abs_diff(from)) {
                return Err(End::Undefined("a `G_MEMCPY` whose sides overlap in part"));
            }
            let bytes = SmallVec::<[Byte; 64]>::from_slice(self.objects.access(from, length, false)?);
            self.objects.access(to, length, true)?.copy_from_slice(&bytes);
        }
        Ok(Value::exactly(length))
    }

    /// Starts or ends the lifetime of a slot.
    pub(super) fn mark_lifetime(&mut self, object: usize, state: State) {
        self.objects.set_state(object, state);
        self.objects.content(object).fill(Byte::UNDEFINED);
        self.escaped = self.escaped.filter(|&escaped| escaped != object);
    }
}
