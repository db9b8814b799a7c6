//! Chooses among the places that an operand's constraint offers.

use mir_core::{
    AsmOperand, AsmRole, Constant, Error, Function, Operand, Reg, RegClass, RegFlags, RegOperand, SlotKind, Type,
    UnitSet, VReg,
};

use super::cross_bank::{self, register_type_of};
use super::{Destination, Output, Parts, Stacked};
use crate::Inserter;
use crate::calls::constraints::unmet;
use crate::calls::{AsmPlace, Lowering};

impl Lowering<'_> {
    /// The first class or register among `places` that can hold a value of type `ty`, and the type as which it does.
    fn first_register(&self, function: &Function, places: &[AsmPlace], ty: Type) -> Option<(AsmPlace, Type)> {
        let registers = function.isa().registers();
        places.iter().find_map(|&place| {
            let register = match place {
                AsmPlace::Class(class) => *registers.class(class).registers().first()?,
                AsmPlace::Register(register) => register,
                _ => return None,
            };
            Some((place, register_type_of(self.hooks, registers, ty, register)?))
        })
    }

    pub(super) fn place_asm_output(
        &self,
        function: &mut Function,
        operand: &mut AsmOperand,
        destination: Destination,
        is_matched: bool,
        parts: &mut Parts,
    ) -> Result<(), Error> {
        let ty = operand.ty;
        let places = self.asm_places(function.isa().registers(), &operand.constraint, ty);
        if let (&[AsmPlace::Stack(stack, depth)], false) = (&places[..], operand.is_indirect) {
            // The whole stack is one register, which can be defined only once.
            if depth == 0 {
                parts.defs.push(RegOperand::new(stack, RegFlags::DEF).into());
            } else {
                operand.role = AsmRole::Input;
                parts.others.push(stack.into());
            }
            let output = Output { register: stack.into(), ty, register_type: ty, destination };
            parts.popped.push(Stacked { depth, stack, operand: output });
            return Ok(());
        }
        let is_scalar = matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64);
        let register =
            (is_scalar || !operand.is_indirect).then(|| self.first_register(function, &places, ty)).flatten();
        if let Destination::Memory(address) = destination
            && places.contains(&AsmPlace::Memory)
            && !(is_matched && register.is_some())
        {
            parts.others.push(self.asm_address(function, address).into());
            return Ok(());
        }
        let (place, register_type) = register.ok_or_else(|| unmet(operand))?;
        let register: Reg = match (place, &mut parts.taken) {
            (AsmPlace::Class(class), Some(taken)) => take_free_register(function, class, taken)?,
            (AsmPlace::Class(class), None) => vreg_in(function, register_type, class).into(),
            (AsmPlace::Register(register), _) => register.into(),
            _ => unreachable!("the place is a class or a register"),
        };
        let early = if operand.role == AsmRole::EarlyOutput { RegFlags::EARLY_CLOBBER } else { RegFlags::empty() };
        *parts.def_for_operand.last_mut().expect("the operand has an entry") = Some(parts.defs.len());
        parts.defs.push(RegOperand::new(register, RegFlags::DEF | early).into());
        parts.outputs.push(Output { register, ty, register_type, destination });
        operand.is_indirect = false;
        Ok(())
    }

    pub(super) fn place_asm_input(
        &self,
        out: &mut Inserter<'_>,
        operand: &mut AsmOperand,
        value: VReg,
        parts: &mut Parts,
    ) -> Result<(), Error> {
        let ty = operand.ty;
        let tie = match operand.constraint.parse::<usize>() {
            Ok(output) => Some(parts.def_for_operand.get(output).copied().flatten().ok_or_else(|| unmet(operand))?),
            Err(_) => None,
        };
        let places = match tie.and_then(|def| parts.defs[def].as_reg()).map(|def| def.reg) {
            Some(Reg::Virtual(vreg)) => vec![AsmPlace::Class(out.function.class(vreg))],
            Some(Reg::Physical(register)) => vec![AsmPlace::Register(register)],
            None => self.asm_places(out.function.isa().registers(), &operand.constraint, ty),
        };
        if operand.is_indirect {
            if !places.contains(&AsmPlace::Memory) {
                return Err(unmet(operand));
            }
            parts.others.push(self.asm_address(out.function, value).into());
            return Ok(());
        }
        let placed = match (as_immediate(out.function, &places, value), self.first_register(out.function, &places, ty))
        {
            (Some(immediate), _) => immediate,
            (None, Some((AsmPlace::Class(class), register_type))) => {
                let in_register = cross_bank::cast_input(out, value, register_type);
                let vreg = vreg_in(out.function, register_type, class);
                out.copy(vreg, in_register);
                RegOperand::new(vreg, RegFlags::empty()).with_tie(tie).into()
            }
            (None, Some((AsmPlace::Register(register), register_type))) => {
                parts.to_registers.push((register, cross_bank::cast_input(out, value, register_type)));
                RegOperand::new(register, RegFlags::empty()).with_tie(tie).into()
            }
            _ if let [AsmPlace::Stack(stack, depth)] = places[..] => {
                parts.pushed.push(Stacked { depth, stack, operand: value });
                RegOperand::new(stack, RegFlags::empty()).into()
            }
            _ if places.contains(&AsmPlace::Memory) && ty != Type::I1 => {
                let align = ty.bytes().next_power_of_two().min(self.abi.stack_align);
                let slot = out.function.frame.add_slot(SlotKind::Local, ty.bytes().into(), align);
                self.store_to_slot(out, value, slot, 0);
                operand.is_indirect = true;
                self.slot_address(out.function, slot, 0).into()
            }
            _ => return Err(unmet(operand)),
        };
        parts.others.push(placed);
        Ok(())
    }

    fn asm_address(&self, function: &mut Function, address: VReg) -> VReg {
        if function.constant(address).is_none() {
            function.constrain(address, self.hooks.class_for(self.abi.word));
        }
        address
    }
}

/// `value` as a number or a label, if it is a constant that one of `places` takes.
fn as_immediate(function: &Function, places: &[AsmPlace], value: VReg) -> Option<Operand> {
    let (ty, constant) = (function.ty(value), function.constant(value)?);
    places.iter().find_map(|&place| match (place, constant) {
        (AsmPlace::Immediate(min, max), Constant::Int(number)) => {
            let readings = [number, ty.zero_extend(number) as i64];
            readings.into_iter().find(|number| (min..=max).contains(number)).map(Operand::Imm)
        }
        (AsmPlace::UncheckedImmediate, Constant::Int(number)) if places.len() == 1 => Some(Operand::Imm(number)),
        (AsmPlace::Immediate(i64::MIN, _), Constant::Address(label, offset)) => {
            Some(Operand::Label { label, offset, modifier: 0 })
        }
        _ => None,
    })
}

fn vreg_in(function: &mut Function, ty: Type, class: RegClass) -> VReg {
    let vreg = function.new_value(ty);
    function.set_class(vreg, class);
    vreg
}

/// The first register of `class` that is not `taken`, which it then is.
fn take_free_register(function: &Function, class: RegClass, taken: &mut UnitSet) -> Result<Reg, Error> {
    let registers = function.isa().registers();
    let free =
        registers.class(class).registers().iter().find(|&&register| !registers.unit_set(register).intersects(*taken));
    let &free = free.ok_or_else(|| Error::input("inline assembly needs more registers than there are"))?;
    *taken |= registers.unit_set(free);
    Ok(free.into())
}
