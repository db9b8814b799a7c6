//! Rewrites signatures, calls, returns and inline assembly to values that registers hold.

use mir_core::{
    Extension, Inst, InstFlags, Memory, Opcode as O, Operand, Param, ParamFlags, Position, Signature, SmallList, Type,
    VReg,
};
use smallvec::SmallVec;

use super::parts::{Form, Registers};
use super::{Emitter, Legality, Values};

type Operands = SmallVec<[Operand; 12]>;

/// Whether `signature` can stay as it is.
#[inline]
pub(super) fn is_legal(signature: &Signature, registers: &Registers, target: &dyn Legality) -> bool {
    signature.params.iter().chain(&signature.results).all(|param| registers.holds(param.ty))
        && (signature.results.len() < 2 || target.returns_in_registers(&signature.results))
}

/// A signature of parts.
pub(super) struct Lowering {
    pub(super) signature: Signature,
    /// The results that are left at the address in the first parameter, one after the other at their alignment.
    in_memory: SmallList<Param, 2>,
}

impl Lowering {
    fn result_places(&self) -> impl Iterator<Item = (u32, Type)> {
        self.in_memory.iter().scan(0u32, |end, result| {
            let size = result.ty.bytes().next_power_of_two();
            *end = end.next_multiple_of(size) + size;
            Some((*end - size, result.ty))
        })
    }
}

impl Emitter<'_> {
    /// The type in whose low bits a value is passed whole, if the convention does not pass its parts.
    fn carrier(&self, ty: Type) -> Option<Type> {
        if self.registers.holds(ty) { None } else { self.target.carrier(ty) }
    }

    /// The low bits of `value` as a `ty`, with arbitrary ones above them.
    fn recast(&self, ty: Type, value: VReg) -> VReg {
        let bits = self.bitcast(Type::int(self.ty(value).bits()), value);
        self.bitcast(ty, self.trunc(Type::int(ty.bits()), bits))
    }

    fn split_param(&self, param: &Param) -> impl Iterator<Item = Param> + use<> {
        let (ty, count) = self.registers.flatten(self.carrier(param.ty).unwrap_or(param.ty));
        let is_packed = param.flags.contains(ParamFlags::IN_ARRAY) && self.carrier(param.ty).is_some();
        let (whole, is_widened) = (*param, is_packed || self.registers.form(param.ty) == Form::Vectors);
        (0..count).map(move |index| {
            let mut part = whole;
            if ty != whole.ty {
                part.ty = ty;
                part.size = if is_widened { ty.bytes().min(whole.ty.bytes()) } else { ty.bytes() };
            }
            if count > 1 {
                part.extension = Extension::None;
                part.flags |= ParamFlags::SPLIT;
                if index + 1 < count {
                    part.flags |= ParamFlags::CONTINUES;
                }
                if whole.align == 0 {
                    part.align = whole.ty.bytes().next_power_of_two().min(16);
                }
            }
            part
        })
    }

    pub(super) fn lower_signature(&self, whole: &Signature) -> Lowering {
        let mut signature = Signature::default();
        signature.convention = whole.convention;
        signature.results = whole.results.iter().flat_map(|result| self.split_param(result)).collect();
        let mut in_memory = SmallList::new();
        if signature.results.len() > 1 && !self.target.returns_in_registers(&signature.results) {
            in_memory = std::mem::take(&mut signature.results);
            let mut address = Param::from(self.registers.word);
            address.flags = ParamFlags::RESULT_ADDRESS;
            signature.params.push(address);
        }
        signature.fixed_count = whole.fixed_count.map(|count| {
            let parts = whole.params.iter().take(count as usize).map(|param| self.split_param(param).count());
            (signature.params.len() + parts.sum::<usize>()) as u32
        });
        signature.params.extend(whole.params.iter().flat_map(|param| self.split_param(param)));
        Lowering { signature, in_memory }
    }

    /// The registers in which `values` are passed, extended as their parameters ask.
    fn pass(&self, params: &[Param], values: &[VReg]) -> Values {
        let pass = |(param, &value): (&Param, &VReg)| {
            let (part, count) = self.registers.flatten(param.ty);
            let whole = || Type::int(part.bits() * count as u32);
            self.registers_of(match param.extension {
                Extension::Zero if param.ty.is_int() => self.zext(whole(), value),
                Extension::Sign if param.ty.is_int() => self.convert(O::G_SEXT, whole(), value),
                _ if let Some(carrier) = self.carrier(param.ty) => self.recast(carrier, value),
                _ => value,
            })
        };
        params.iter().zip(values).flat_map(pass).collect()
    }

    /// The values that arrive in `registers`.
    fn receive(&self, params: &[Param], registers: &[VReg]) -> Values {
        let mut registers = registers.iter().copied();
        let receive = |param: &Param| {
            if let Some(carrier) = self.carrier(param.ty) {
                return self.recast(param.ty, self.join_registers(carrier, &mut registers));
            } else if self.registers.form(param.ty) != Form::Mask {
                return self.join_registers(param.ty, &mut registers);
            }
            // Only the lowest bit of each lane is sure to be right.
            let lanes = param.ty.with_element(self.registers.split(param.ty).0);
            self.trunc(param.ty, self.join_registers(lanes, &mut registers))
        };
        params.iter().map(receive).collect()
    }

    /// Gives `inst` new values to define before `rest`, and goes on emitting where they can be used.
    pub(super) fn redefine(&self, inst: Inst, types: impl Iterator<Item = Type>, rest: &[Operand]) -> Values {
        let defined: Values = types.map(|ty| self.new_value(ty)).collect();
        let operands: Operands = defined.iter().map(|&value| Operand::def(value)).chain(rest.iter().copied()).collect();
        let mut function = self.function_mut();
        function.set_operands(inst, &operands);
        let normal = rest.iter().find_map(Operand::block).and_then(|normal| function.first_inst(normal));
        if let Some(next) = normal.or(function.next_inst(inst)) {
            self.position.set(Position::Before(next));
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
        let result_bytes = lowering.result_places().last().map(|(offset, ty)| offset + ty.bytes());
        let result_area = result_bytes.map(|bytes| self.temporary(bytes.next_multiple_of(16)));
        let site = self.function_mut().add_call_site(lowering.signature.clone());
        let mut operands = Operands::from_slice(&[Operand::CallSite(site), callee.into()]);
        operands.extend(result_area.map(|(address, _)| address.into()));
        operands.extend(self.pass(&whole.params, arguments).into_iter().map(Operand::from));
        let inst = original.unwrap_or_else(|| self.insert(O::G_CALL, &[]));
        operands.extend(self.function().operands(inst).iter().copied().filter(|operand| operand.block().is_some()));
        let mut registers = self.redefine(inst, lowering.signature.results.iter().map(|result| result.ty), &operands);
        if let Some((address, memory)) = result_area {
            let flags = self.function().flags(inst);
            if flags.contains(InstFlags::MUST_TAIL) {
                self.refuse(Type::I1, "a `musttail` call cannot return more than registers hold");
            }
            self.function_mut().set_flags(inst, flags - InstFlags::TAIL);
            registers.extend(lowering.result_places().map(|(offset, ty)| self.load(ty, address, offset, &memory)));
        }
        self.receive(&whole.results, &registers)
    }

    /// Rewrites `G_ARGUMENTS`. Returns the parameters, and the address for the results if there is one.
    pub(super) fn lower_arguments(&self, inst: Inst, whole: &Signature) -> (Values, Option<VReg>) {
        let lowering = self.lower_signature(whole);
        let registers = self.redefine(inst, lowering.signature.params.iter().map(|param| param.ty), &[]);
        let (address, registers) = registers.split_at(usize::from(!lowering.in_memory.is_empty()));
        self.function_mut().signature = lowering.signature;
        (self.receive(&whole.params, registers), address.first().copied())
    }

    pub(super) fn lower_return(&self, inst: Inst, whole: &Signature, values: &[VReg], address: Option<VReg>) {
        let mut registers = self.pass(&whole.results, values);
        if let Some(address) = address {
            for ((offset, _), value) in self.lower_signature(whole).result_places().zip(std::mem::take(&mut registers))
            {
                self.store(value, address, offset, &Memory::new(0, 8));
            }
        }
        self.function_mut().set_operands(inst, &registers.into_iter().map(Operand::from).collect::<Operands>());
    }
}
