//! Rewrites signatures, calls and returns to values that registers hold.
//!
//! Each parameter or result becomes its parts, with flags from which the calling convention can still tell the whole:
//!
//! ```text
//! (i128) -> (i128, i128)    =>    (result address, i64 SPLIT CONTINUES, i64 SPLIT) -> ()
//! ```
//!
//! Here the target has no four registers for results, so the caller passes an address for them. Caller and callee
//! agree because both derive the new signature from the old one alone. Registers are assigned later, in selection.

use mir_core::{
    Constant, Convention, Extension, Inst, InstFlags, Memory, Opcode as O, Operand, Param, ParamFlags, Position,
    Signature, SlotKind, SmallList, Type, VReg,
};
use smallvec::SmallVec;

use super::parts::Registers;
use super::{Emitter, Legality, Values};

type Operands = SmallVec<[Operand; 12]>;

/// The room of a part in a copy whose address is passed.
fn room_in_copy(part: Type) -> u32 {
    part.bytes().next_power_of_two()
}

/// Whether `signature` can stay as it is.
#[inline]
pub(super) fn is_legal(signature: &Signature, registers: &Registers, target: &dyn Legality) -> bool {
    let convention = signature.convention;
    signature
        .params
        .iter()
        .all(|param| registers.holds(param.ty) && parts_per_copy(target, convention, param.ty).is_none())
        && signature.results.iter().all(|result| registers.holds(result.ty))
        && (signature.results.len() < 2 || target.returns_in_registers(convention, signature.callee_results()))
}

/// If parts of type `part` are passed as the address of a copy, how many of them share one.
#[inline]
fn parts_per_copy(target: &dyn Legality, convention: Convention, part: Type) -> Option<usize> {
    if matches!(convention, Convention::C | Convention::Fast) {
        return None;
    }
    target.passes_by_address(convention, part).map(|bytes| (bytes / room_in_copy(part)).max(1) as usize)
}

/// A signature of parts.
struct Lowering {
    signature: Signature,
    /// Whether the results are left at the address in the first parameter.
    returns_in_memory: bool,
}

/// The offset of each of `results` in memory, where they lie one after the other at their alignment.
fn result_offsets(results: &[Param]) -> impl Iterator<Item = u32> {
    results.iter().scan(0u32, |end, result| {
        let offset = end.next_multiple_of(result.alignment());
        *end = offset + result.ty.bytes();
        Some(offset)
    })
}

impl Emitter<'_> {
    fn split_param(&self, whole: &Param) -> SmallList<Param, 2> {
        if self.registers.holds(whole.ty) {
            return [*whole].into_iter().collect();
        }
        let parts = self.passed_parts(whole.ty);
        let mut part = *whole;
        part.ty = parts.ty;
        part.size = parts.used_bytes;
        if whole.ty.is_vector() {
            part.extension = Extension::None;
        }
        if parts.count == 1 {
            // The mark tells a float that carries a vector from a real one.
            part.flags.set(ParamFlags::SPLIT, whole.ty.is_vector() && part.ty.is_float());
            return [part].into_iter().collect();
        }
        part.extension = Extension::None;
        part.align = self.target.align_of_parts(whole);
        part.flags |= ParamFlags::SPLIT;
        let is_in_array = whole.flags.contains(ParamFlags::IN_ARRAY);
        if !is_in_array && whole.ty != Type::int(2 * self.registers.word.bits()) {
            part.flags |= ParamFlags::LOOSE;
        }
        let numbered = |index| {
            let mut part = part;
            part.flags.set(ParamFlags::STARTS_MEMBER, is_in_array && index == 0);
            if index + 1 < parts.count {
                part.flags |= ParamFlags::CONTINUES;
            }
            part
        };
        (0..parts.count).map(numbered).collect()
    }

    fn lower_signature(&self, whole: &Signature) -> Lowering {
        let (convention, word) = (whole.convention, self.registers.word);
        let mut signature = Signature::default();
        signature.convention = convention;
        signature.flags = whole.flags;
        signature.results = whole.results.iter().flat_map(|result| self.split_param(result)).collect();
        let returns_in_memory =
            signature.results.len() > 1 && !self.target.returns_in_registers(convention, &signature.results);
        if returns_in_memory {
            signature.results = SmallList::new();
            let mut address = Param::from(word);
            address.flags = ParamFlags::RESULT_ADDRESS;
            signature.params.push(address);
        }
        signature.fixed_count = whole.fixed_count.map(|_| signature.params.len() as u32);
        for (index, param) in whole.params.iter().enumerate() {
            let parts = self.split_param(param);
            match parts_per_copy(self.target, convention, parts[0].ty) {
                Some(count) => signature.params.extend(parts.chunks(count).map(|_| Param::from(word))),
                None => signature.params.extend(parts),
            }
            if whole.fixed_count == Some(index as u32 + 1) {
                signature.fixed_count = Some(signature.params.len() as u32);
            }
        }
        Lowering { signature, returns_in_memory }
    }

    /// The registers in which `value` is passed, extended as `param` asks.
    fn pass(&self, param: &Param, value: VReg) -> Values {
        let extension = match param.extension {
            Extension::None => O::G_ANYEXT,
            Extension::Zero => O::G_ZEXT,
            Extension::Sign => O::G_SEXT,
        };
        self.cut_for_call(value, extension)
    }

    /// The address of a new slot with that alignment, and an access to it.
    fn aligned_temporary(&self, bytes: u32, align: u32) -> (VReg, Memory) {
        let bytes = bytes.next_multiple_of(align);
        let slot = self.function_mut().frame.add_slot(SlotKind::Local, bytes.into(), align);
        (self.constant(self.registers.word, Constant::Slot(slot, 0)), Memory::new(bytes, align.into()))
    }

    /// Appends the operands that carry `arguments`. Returns whether one is the address of a copy in this frame.
    fn pass_arguments(&self, whole: &Signature, arguments: &[VReg], operands: &mut Operands) -> bool {
        let mut has_copy = false;
        for (param, &argument) in whole.params.iter().zip(arguments) {
            let parts = self.pass(param, argument);
            let Some(count) = parts_per_copy(self.target, whole.convention, self.ty(parts[0])) else {
                operands.extend(parts.into_iter().map(Operand::from));
                continue;
            };
            has_copy = true;
            let room = room_in_copy(self.ty(parts[0]));
            for copied in parts.chunks(count) {
                let bytes = copied.len() as u32 * room;
                let (address, memory) = self.aligned_temporary(bytes, bytes.next_power_of_two());
                for (index, &part) in (0..).zip(copied) {
                    self.store(part, address, index * room, &memory);
                }
                operands.push(address.into());
            }
        }
        has_copy
    }

    /// The parameter that arrives in the next of `registers`.
    fn receive_parameter(&self, convention: Convention, ty: Type, registers: &mut dyn Iterator<Item = VReg>) -> VReg {
        let parts = self.passed_parts(ty);
        let Some(count) = parts_per_copy(self.target, convention, parts.ty) else {
            return self.join_from_call(ty, registers);
        };
        let addresses: Values = registers.take(parts.count.div_ceil(count)).collect();
        let memory = Memory::new(0, self.registers.word.bytes().into());
        let load = |index: usize| {
            let offset = (index % count) as u32 * room_in_copy(parts.ty);
            self.load(parts.ty, addresses[index / count], offset, &memory)
        };
        self.join_from_call(ty, &mut (0..parts.count).map(load))
    }

    /// Gives `inst` new values to define before `rest`, and goes on emitting where they can be used.
    pub(super) fn redefine(&self, inst: Inst, types: impl Iterator<Item = Type>, rest: &[Operand]) -> Values {
        let defined: Values = types.map(|ty| self.new_value(ty)).collect();
        let operands: Operands = defined.iter().map(|&value| Operand::def(value)).chain(rest.iter().copied()).collect();
        let mut function = self.function_mut();
        function.set_operands(inst, &operands);
        let normal = rest.iter().find_map(Operand::block).and_then(|normal| function.first_inst(normal));
        if let Some(next) = normal.or(function.next_inst(inst)) {
            self.move_to(Position::Before(next));
        }
        defined
    }

    /// Emits a call, or rewrites `original` to it, and returns its results.
    pub(super) fn emit_call(
        &self,
        whole: &Signature,
        callee: VReg,
        arguments: &[VReg],
        original: Option<Inst>,
    ) -> Values {
        let lowering = self.lower_signature(whole);
        let result_area = lowering.returns_in_memory.then(|| {
            let ends = result_offsets(&whole.results).zip(&whole.results).map(|(at, result)| at + result.ty.bytes());
            let align = whole.results.iter().map(|result| Param::from(result.ty).alignment()).fold(16, u32::max);
            self.aligned_temporary(ends.last().unwrap_or(0), align)
        });
        let site = self.function_mut().add_call_site(lowering.signature.clone());
        let mut operands = Operands::from_slice(&[Operand::CallSite(site), callee.into()]);
        operands.extend(result_area.map(|(address, _)| address.into()));
        let has_copy = self.pass_arguments(whole, arguments, &mut operands);
        let inst = original.unwrap_or_else(|| self.insert(O::G_CALL, &[]));
        operands.extend(self.function().operands(inst).iter().copied().filter(|operand| operand.block().is_some()));
        let registers = self.redefine(inst, lowering.signature.results.iter().map(|result| result.ty), &operands);
        if has_copy || lowering.returns_in_memory {
            let flags = self.function().flags(inst);
            if flags.contains(InstFlags::MUST_TAIL) {
                let what = if has_copy { "pass the address of a copy" } else { "return more than registers hold" };
                self.refuse(Type::I1, format!("a `musttail` call cannot {what}"));
            }
            self.function_mut().set_flags(inst, flags - InstFlags::TAIL);
        }
        if let Some((address, memory)) = result_area {
            let places = whole.results.iter().zip(result_offsets(&whole.results));
            return places.map(|(result, offset)| self.load(result.ty, address, offset, &memory)).collect();
        }
        let mut registers = registers.into_iter();
        whole.results.iter().map(|result| self.join_from_call(result.ty, &mut registers)).collect()
    }

    /// Rewrites `G_ARGUMENTS`. Returns the parameters, and the address for the results if there is one.
    pub(super) fn lower_arguments(&self, inst: Inst, whole: &Signature) -> (Values, Option<VReg>) {
        let lowering = self.lower_signature(whole);
        let mut registers =
            self.redefine(inst, lowering.signature.params.iter().map(|param| param.ty), &[]).into_iter();
        let address = if lowering.returns_in_memory { registers.next() } else { None };
        self.function_mut().signature = lowering.signature;
        let receive = |param: &Param| self.receive_parameter(whole.convention, param.ty, &mut registers);
        (whole.params.iter().map(receive).collect(), address)
    }

    pub(super) fn lower_return(&self, inst: Inst, whole: &Signature, values: &[VReg], address: Option<VReg>) {
        let mut operands = Operands::new();
        if let Some(address) = address {
            let align = whole.results[0].alignment().min(self.registers.word.bytes());
            for (&value, offset) in values.iter().zip(result_offsets(&whole.results)) {
                self.store(value, address, offset, &Memory::new(0, align.into()));
            }
        } else {
            let registers = whole.results.iter().zip(values).flat_map(|(result, &value)| self.pass(result, value));
            operands.extend(registers.map(Operand::from));
        }
        self.function_mut().set_operands(inst, &operands);
    }
}
