//! What the increments of a run say about its addresses.
//!
//! Accesses through one pointer are told apart by their offsets, even across an increment. And an access need not stay
//! on its side of a *step*, an increment in place, if its offset can make up the difference:
//!
//! ```text
//! $r1 = LOAD $r0, 8          $r0 = ADDI $r0, 16
//! $r0 = ADDI $r0, 16    =    $r1 = LOAD $r0, -8
//! ```
//!
//! That lets the steps of a kernel, which its modulo schedule does not have, take any issue slot that is left.

use mir_core::{Function, Inst, OpcodeFlags, Operand, PReg, Shape};

use super::operation::{Operation, Role};
use super::run::Run;
use crate::Model;

/// The bytes that an access touches, from a value that a register held earlier in its run.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    origin: usize,
    start: i64,
    end: i64,
}

impl Extent {
    pub(super) fn is_apart_from(self, other: Self) -> bool {
        self.origin == other.origin && (self.end <= other.start || other.end <= self.start)
    }
}

/// A step that an access may pass.
#[derive(Clone, Copy)]
pub(super) struct Passable {
    pub(super) step: Inst,
    /// Its place in the run.
    place: usize,
    offset_operand: usize,
    /// The access's offset on the other side of it.
    other_offset: i64,
}

/// A register plus a number: an address, or the inputs of an increment.
#[derive(Clone, Copy)]
struct Sum {
    register: PReg,
    number: i64,
}

/// A register that holds some value, which is known only by a number, plus an offset.
#[derive(Clone, Copy)]
struct Pointer {
    register: PReg,
    origin: usize,
    offset: i64,
}

/// A number so small that the sums of a whole run cannot wrap round a 32-bit address.
fn small_number(operand: &Operand) -> Option<i64> {
    operand.imm().filter(|number| number.unsigned_abs() < 1 << 20)
}

/// The address of `access`, if a base and an offset are all of it.
fn address(function: &Function, access: &Operation) -> Option<Sum> {
    let (row, operands) = (function.info(access.inst), function.operands(access.inst));
    let register = operands[row.base_operand()?].preg()?;
    let number = small_number(&operands[row.offset_operand()?])?;
    // An access that updates its base may add the offset afterwards.
    let updates_base = function.isa().registers().unit_set(register).intersects(access.written);
    let has_index = row.operands.iter().any(|shape| matches!(shape, Shape::Index(_)));
    (access.accesses_memory && !updates_base && !has_index).then_some(Sum { register, number })
}

/// The result and the inputs of `inst`, if it only adds a number to a register.
fn increment(function: &Function, inst: Inst) -> Option<(PReg, Sum)> {
    let [result, input, number] = function.operands(inst) else { return None };
    let sum = Sum { register: input.preg()?, number: small_number(number)? };
    result.preg().filter(|_| function.effects(inst).contains(OpcodeFlags::ADDS_IMMEDIATE)).map(|result| (result, sum))
}

/// Gives each access of `run` its extent, and the step that it may pass.
pub(super) fn analyse(function: &Function, model: &Model, run: &mut Run) {
    let registers = function.isa().registers();
    let mut known: Vec<Pointer> = Vec::new();
    for place in 0..run.operations.len() {
        let operation = run.operations[place];
        // No operation both accesses memory and is an increment, so its place names the value that it finds first.
        let mut find = |register| {
            let found = known.iter().copied().find(|pointer| pointer.register == register);
            found.unwrap_or_else(|| *known.push_mut(Pointer { register, origin: place, offset: 0 }))
        };
        let mut result = None;
        if let Some(address) = address(function, &operation) {
            let Pointer { origin, offset, .. } = find(address.register);
            let start = offset + address.number;
            let size = function.memory(operation.inst).map(|memory| i64::from(memory.size)).filter(|&size| size > 0);
            run.operations[place].extent = size.map(|size| Extent { origin, start, end: start + size });
            run.operations[place].passable = passable(function, model, run, place, address);
        } else if let Some((register, sum)) = increment(function, operation.inst) {
            let input = find(sum.register);
            result = Some(Pointer { register, offset: input.offset + sum.number, ..input });
        }
        known.retain(|pointer| !registers.unit_set(pointer.register).intersects(operation.written));
        known.extend(result);
    }
}

/// The step of the base of the access at `access`, if nothing else in `run` writes that base.
fn passable(function: &Function, model: &Model, run: &Run, access: usize, address: Sum) -> Option<Passable> {
    let registers = function.isa().registers();
    let base = registers.unit_set(address.register);
    let mut writers = run.operations.iter().enumerate().filter(|(_, other)| other.written.intersects(base));
    let (place, step) = writers.next().filter(|_| writers.next().is_none())?;
    let (result, sum) = increment(function, step.inst)?;
    // A slower step would leave cycles in which the base is neither old nor new.
    let is_step = result == sum.register && result == address.register && model.classes[step.class].latency <= 1;

    let Operation { inst, role, .. } = run.operations[access];
    let names_base = |operand: &&Operand| operand.preg().is_some_and(|named| registers.overlap(named, result));
    let is_only_base = role == Role::Plain && function.operands(inst).iter().filter(names_base).count() == 1;
    let offset_operand = function.info(inst).offset_operand()?;
    let other_offset = if access < place { address.number - sum.number } else { address.number + sum.number };
    let encodes = function.info(inst).operands[offset_operand].accepts(other_offset);
    (is_step && is_only_base && encodes).then_some(Passable { step: step.inst, place, offset_operand, other_offset })
}

/// Corrects the offset of each access of `run`, which is scheduled, that has passed its step.
pub(super) fn correct_offsets(function: &mut Function, run: &Run) {
    for (place, access) in run.operations.iter().enumerate() {
        let Some(passable) = access.passable else { continue };
        let reads_old_base = run.times[place] <= run.times[passable.place];
        if reads_old_base != (place < passable.place) {
            function.operands_mut(access.inst)[passable.offset_operand] = Operand::Imm(passable.other_offset);
        }
    }
}

/// Whether `inst` is a step.
pub(super) fn is_step(function: &Function, inst: Inst) -> bool {
    increment(function, inst).is_some_and(|(result, sum)| result == sum.register)
}
