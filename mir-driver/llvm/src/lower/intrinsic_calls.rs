//! Calls of intrinsics.

use mir_core::{Condition, FunctionFlags, InstFlags, Memory, MemoryFlags, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;

use super::arithmetic::can_convert;
use super::calls::Call;
use super::values::Value;
use super::{Lowerer, Operands};
use crate::intrinsics::{ArgumentType, CHANGES_ROUNDING, Intrinsic, Lowering};
use crate::names::excerpt;
use crate::types::Ty;
use crate::{Result, refuse};

impl Lowerer<'_> {
    pub(super) fn intrinsic_call(&mut self, call: &mut Call, intrinsic: &Intrinsic) -> Result<Value> {
        if intrinsic.is_constrained {
            return self.constrained_call(call, intrinsic);
        }
        match intrinsic.lowering {
            // The most common by far, and any arguments fit it.
            Lowering::Lifetime(opcode) if call.result.ty == Ty::VOID => return Ok(self.lifetime_marker(call, opcode)),
            Lowering::Masked(address) => self.drop_alignment_argument(call, address),
            _ => {}
        }
        self.check_intrinsic(call, intrinsic)?;
        self.emit_intrinsic(call, intrinsic, None)
    }

    /// Emits a call that has been checked. A comparison has a `condition`.
    pub(super) fn emit_intrinsic(
        &mut self,
        call: &Call,
        intrinsic: &Intrinsic,
        condition: Option<Condition>,
    ) -> Result<Value> {
        let name = intrinsic.name.of(self.strings);
        let (ty, fast_math) = (call.result.ty, call.fast_math);
        let argument = |index: usize| call.arguments[index].value.leaf();
        let is_set = |this: &Self, index: usize| this.function.int(argument(index)) != Some(0);
        let result = match intrinsic.lowering {
            Lowering::Unknown => {
                return refuse(self.start, format_args!("the intrinsic `llvm.{}` is not supported", excerpt(name)));
            }
            Lowering::Nothing | Lowering::Record(_) if ty == Ty::VOID => return Ok(Value::VOID),
            Lowering::Nothing | Lowering::Record(_) => self.function.new_int(ty.mir, 0),
            Lowering::Lifetime(opcode) => return Ok(self.lifetime_marker(call, opcode)),
            Lowering::Identity => argument(0),
            Lowering::Expect => {
                self.note_expectation(call);
                argument(0)
            }
            Lowering::IsConstant | Lowering::ObjectSize | Lowering::ExceptionType
                if self.top.keeps_facts && call.arguments[0].value.ty.is_leaf() =>
            {
                self.function.attributes.flags |= FunctionFlags::AWAITS_INLINING;
                return self.named_intrinsic(call, intrinsic);
            }
            Lowering::Plain(opcode) => {
                return self.emit_call(call, opcode, fast_math, condition.map(Operand::from), intrinsic.value_count());
            }
            Lowering::CountZeros(opcode) => {
                let flags = if is_set(self, 1) { InstFlags::ZERO_IS_POISON } else { InstFlags::empty() };
                self.compute(opcode, flags, ty.mir, [argument(0).into()])
            }
            Lowering::Funnel(_, rotation) if argument(0) == argument(1) => {
                self.apply(rotation, ty.mir, [argument(0), argument(2)])
            }
            Lowering::Funnel(opcode, _) => self.apply(opcode, ty.mir, [argument(0), argument(1), argument(2)]),
            Lowering::Block(opcode) => return Ok(self.block_operation(call, opcode, name.ends_with(b"inline"))),
            Lowering::Pure | Lowering::Effect | Lowering::Target | Lowering::Masked(_) => {
                return self.named_intrinsic(call, intrinsic);
            }
            Lowering::FarJump if self.top.has_shadow_stack => {
                return refuse(self.start, "`__builtin_setjmp` and `__builtin_longjmp` do not keep a shadow stack");
            }
            Lowering::FarJump => {
                if ty != Ty::VOID {
                    self.function.attributes.flags |= FunctionFlags::CALLS_RETURNS_TWICE;
                }
                return self.named_intrinsic(call, intrinsic);
            }
            Lowering::Statepoint => return self.statepoint(call, |this, operands| this.emit(Opcode::G_CALL, operands)),
            Lowering::Projection => return self.projection(call),
            Lowering::ReadRegister => return self.read_register(call),
            Lowering::Compare { is_signed } => self.three_way(is_signed, ty.mir, argument(0), argument(1))?,
            Lowering::IsConstant => {
                let is_number = call.arguments[0].value.ty.is_leaf() && self.function.int(argument(0)).is_some();
                self.function.new_int(ty.mir, is_number.into())
            }
            Lowering::AllowCheck => self.function.new_int(ty.mir, 1),
            Lowering::ObjectSize => self.function.new_int(ty.mir, if is_set(self, 1) { 0 } else { -1 }),
            Lowering::PointerMask => {
                let mask = self.resize(argument(1), ty.mir, Opcode::G_ZEXT);
                let masked = self.apply(Opcode::G_AND, ty.mir, [argument(0), mask]);
                self.origins.derive(self.function, masked, argument(0), None);
                masked
            }
            Lowering::LoadRelative => self.load_relative(argument(0), argument(1)),
            Lowering::ExceptionType => {
                let place = self.exception_type(argument(0))?;
                self.function.new_int(ty.mir, i64::from(place) + 1)
            }
        };
        Ok(Value::of(ty, result))
    }

    pub(super) fn check_intrinsic(&self, call: &Call, intrinsic: &Intrinsic) -> Result {
        let (ty, types) = (call.result.ty, &self.types);
        let mut results = SmallVec::<[Ty; 4]>::new();
        match types.leaf_count(ty) {
            _ if ty == Ty::VOID => {}
            2..=4 if intrinsic.lowering != Lowering::Projection => {
                results.extend(types.leaves(ty).iter().map(|leaf| leaf.ty))
            }
            _ => results.push(ty),
        }
        let type_of = |value: Value| {
            let is_constant = value.ty.is_leaf() && self.function.int(value.leaf()).is_some();
            ArgumentType { ty: value.ty, is_constant }
        };
        let arguments: SmallVec<[_; 8]> = call.arguments.iter().map(|argument| type_of(argument.value)).collect();
        let fits = intrinsic.accepts(&results, &arguments)
            && match intrinsic.lowering {
                Lowering::Plain(opcode @ (Opcode::G_FPEXT | Opcode::G_FPTRUNC)) => {
                    can_convert(opcode, arguments[0].ty, ty)
                }
                Lowering::Plain(Opcode::G_BSWAP) => ty.mir.element_bits().is_multiple_of(16),
                Lowering::PointerMask => ty.has_pointers(),
                Lowering::Target => arguments.iter().all(|argument| argument.ty.is_sized()),
                _ => true,
            };
        if !fits {
            let name = excerpt(intrinsic.name.of(self.strings));
            return refuse(self.start, format_args!("the types or constants of the call do not fit `llvm.{name}`"));
        }
        Ok(())
    }

    /// Emits `opcode` with the call's results, then `leading`, then its first `count` arguments.
    fn emit_call(
        &mut self,
        call: &Call,
        opcode: Opcode,
        flags: InstFlags,
        leading: Option<Operand>,
        count: usize,
    ) -> Result<Value> {
        let mut operands = Operands::new();
        let result = self.new_results(call.result.ty, &mut operands)?;
        operands.extend(leading);
        for argument in &call.arguments[..count] {
            self.push_uses(argument.value, &mut operands);
        }
        let inst = self.emit(opcode, &operands);
        self.function.set_flags(inst, flags | call.facts.identity());
        Ok(result)
    }

    fn named_intrinsic(&mut self, call: &Call, intrinsic: &Intrinsic) -> Result<Value> {
        if CHANGES_ROUNDING.contains(&intrinsic.name.of(self.strings)) {
            self.function.attributes.flags |= FunctionFlags::STRICT_FLOAT;
        }
        let name = self.function.add_name(&String::from_utf8_lossy(intrinsic.name.of(self.strings)));
        let is_pure = match intrinsic.lowering {
            Lowering::Pure => !intrinsic.is_constrained,
            Lowering::IsConstant | Lowering::ObjectSize | Lowering::ExceptionType => true,
            Lowering::Target => call.facts.touches_no_memory() && call.result.ty != Ty::VOID,
            _ => false,
        };
        let flags = if is_pure { call.fast_math | InstFlags::PURE } else { call.fast_math };
        self.emit_call(call, Opcode::G_INTRINSIC, flags, Some(Operand::Name(name)), call.arguments.len())
    }

    fn read_register(&mut self, call: &Call) -> Result<Value> {
        let Some(&Some(register)) = call.strings.first() else {
            return refuse(self.start, "the metadata does not name a register");
        };
        let name = self.function.add_name(&format!("read_register.{}", register.escape_ascii()));
        self.emit_call(call, Opcode::G_INTRINSIC, InstFlags::empty(), Some(Operand::Name(name)), 0)
    }

    fn block_operation(&mut self, call: &Call, opcode: Opcode, is_inline: bool) -> Value {
        let [to, from, length, is_volatile] = [0, 1, 2, 3].map(|index| call.arguments[index].value.leaf());
        let length = self.resize(length, self.address_type(), Opcode::G_ZEXT);
        let pointers = &call.arguments[..if opcode == Opcode::G_MEMSET { 1 } else { 2 }];
        let align = pointers.iter().map(|pointer| pointer.parameter.align.max(1)).min().unwrap_or(1);
        let size = self.function.int(length).and_then(|length| u32::try_from(length).ok());
        let mut memory = Memory::new(size.unwrap_or(0), align.into());
        memory.flags.set(MemoryFlags::VOLATILE, self.function.int(is_volatile) != Some(0));
        memory.flags.set(MemoryFlags::ALWAYS_INLINE, is_inline);
        let inst = self.emit(opcode, &[to.into(), from.into(), length.into()]);
        if opcode == Opcode::G_MEMSET {
            self.describe(inst, to, memory);
        } else {
            self.function.set_memory(inst, Some(memory));
        }
        Value::VOID
    }

    /// `(a > b) - (a < b)`.
    fn three_way(&mut self, is_signed: bool, ty: Type, a: VReg, b: VReg) -> Result<VReg> {
        if ty.element_bits() < 2 {
            return refuse(self.start, "a three-way comparison needs a result of at least 2 bits");
        }
        let greater = if is_signed { Condition::Sgt } else { Condition::Ugt };
        let sides = [greater, greater.swapped()].map(|condition| {
            let inputs = [condition.into(), a.into(), b.into()];
            let holds = self.compute(Opcode::G_ICMP, InstFlags::empty(), ty.with_element(Type::I1), inputs);
            self.apply(Opcode::G_ZEXT, ty, [holds])
        });
        Ok(self.apply(Opcode::G_SUB, ty, sides))
    }

    /// `table` plus the 32-bit entry at `offset` in it.
    fn load_relative(&mut self, table: VReg, offset: VReg) -> VReg {
        let offset = self.resize(offset, self.address_type(), Opcode::G_SEXT);
        let place = self.apply(Opcode::G_ADD, self.address_type(), [table, offset]);
        let entry = self.function.new_value(Type::I32);
        self.origins.derive(self.function, place, table, None);
        let load = self.emit(Opcode::G_LOAD, &[Operand::def(entry), place.into()]);
        self.describe(load, place, Memory::new(4, 4));
        let entry = self.resize(entry, self.address_type(), Opcode::G_SEXT);
        self.apply(Opcode::G_ADD, self.address_type(), [table, entry])
    }

    /// Before LLVM 22, an alignment follows the address of a masked access.
    fn drop_alignment_argument(&self, call: &mut Call, address: usize) {
        if call.arguments.get(address + 1).is_some_and(|argument| argument.value.ty == Ty::I32) {
            call.arguments.remove(address + 1);
        }
    }
}
