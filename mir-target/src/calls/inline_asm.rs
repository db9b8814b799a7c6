//! Inline assembly: from constraints to operands.
//!
//! The result is `defs... = INLINE_ASM asm, one operand for each other template operand, implicit registers`, in
//! which a memory operand is the register that holds its address.

use mir_core::{
    AsmOperand, AsmRole, Constant, Error, Function, Inst, InstFlags, Memory, Opcode, Operand, PReg, Reg, RegClass,
    RegFlags, RegOperand, SlotKind, Type, VReg,
};

use super::Lowering;
use crate::Inserter;

/// Where a constraint of inline assembly lets an operand be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AsmPlace {
    /// In any register of the class.
    Class(RegClass),
    /// In that register.
    Register(PReg),
    /// In memory.
    Memory,
    /// In the instruction, if it is a constant from the first number to the second.
    Immediate(i64, i64),
}

/// The operands of the selected instruction, and the code around it.
#[derive(Default)]
struct Parts {
    defs: Vec<Operand>,
    others: Vec<Operand>,
    to_registers: Vec<(PReg, VReg)>,
    /// Each output's value, and the register that the assembly leaves it in.
    from_registers: Vec<(VReg, Reg)>,
    /// Each output that is stored afterwards, and its address.
    stores: Vec<(VReg, VReg)>,
    /// For each template operand, its place in `defs`.
    def_for_operand: Vec<Option<usize>>,
}

impl Lowering<'_> {
    pub(super) fn lower_inline_asm(&mut self, function: &mut Function, inst: Inst) -> Result<(), Error> {
        let results: Vec<VReg> = function.results(inst).collect();
        let Operand::Asm(id) = function.operands(inst)[results.len()] else { unreachable!("assembly names its text") };
        let mut asm = function.inline_asm(id).clone();
        let (mut results, mut arguments) = (results.into_iter(), function.inputs(inst).collect::<Vec<_>>().into_iter());
        let matched: Vec<usize> = asm.operands.iter().filter_map(|operand| operand.constraint.parse().ok()).collect();
        let mut parts = Parts::default();
        let mut out = Inserter::before(function, inst);
        for (index, operand) in asm.operands.iter_mut().enumerate() {
            let is_result = operand.role != AsmRole::Input && !operand.is_indirect;
            let value = if is_result { results.next() } else { arguments.next() };
            let value = value.ok_or_else(|| Error::input("an operand of inline assembly fits in no one register"))?;
            parts.def_for_operand.push(None);
            if operand.role == AsmRole::Input {
                self.place_asm_input(&mut out, operand, value, &mut parts)?;
            } else {
                self.place_asm_output(out.function, operand, value, matched.contains(&index), &mut parts)?;
            }
        }
        if results.next().is_some() || arguments.next().is_some() {
            return Err(Error::input("an operand of inline assembly fits in no one register"));
        }
        for &(register, value) in &parts.to_registers {
            out.copy(register, value);
        }
        let touches_memory = asm.operands.iter().any(|operand| operand.is_indirect);
        let mut operands = parts.defs;
        let clobbered = self.clobbered_registers(function, &asm.clobbers)?;
        operands.push(Operand::Asm(function.add_inline_asm(asm)));
        operands.append(&mut parts.others);
        for register in clobbered {
            if !operands.iter().any(|operand| operand.preg() == Some(register) && operand.is_def()) {
                let is_input = operands.iter().any(|operand| operand.preg() == Some(register));
                let early = if is_input { RegFlags::empty() } else { RegFlags::EARLY_CLOBBER };
                operands.push(RegOperand::new(register, RegFlags::DEF | RegFlags::IMPLICIT | early).into());
            }
        }
        function.rewrite(inst, Opcode::INLINE_ASM, &operands);
        if touches_memory {
            function.set_flags(inst, function.flags(inst) - InstFlags::PURE);
        }
        let (next, location) = (function.next_inst(inst).expect("a block has a terminator"), function.location(inst));
        let mut out = Inserter::before(function, next).located(location);
        for (value, register) in parts.from_registers {
            out.copy(value, register);
        }
        for (value, address) in parts.stores {
            out.store(value, address, Memory::new(out.function.ty(value).bytes(), 1));
        }
        Ok(())
    }

    /// The places that a constraint offers for a value of type `ty`.
    fn asm_places(&self, constraint: &str, ty: Type) -> Vec<AsmPlace> {
        let any_number = AsmPlace::Immediate(i64::MIN, i64::MAX);
        let first_alternative = constraint.split('|').next().unwrap_or_default();
        if let Some(name) = first_alternative.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            return self.hooks.asm_register(name).map(AsmPlace::Register).into_iter().collect();
        }
        let in_register = || (ty != Type::NONE).then(|| AsmPlace::Class(self.hooks.class_for(ty)));
        let mut places = Vec::new();
        let mut rest = first_alternative;
        while !rest.is_empty() {
            // `^` and `@3` announce codes of two and three letters.
            let (skip, length) = if rest.starts_with('^') {
                (1, 2)
            } else if rest.starts_with("@3") {
                (2, 3)
            } else {
                (0, 1)
            };
            let Some(code) = rest.get(skip..skip + length) else { return Vec::new() };
            rest = &rest[skip + length..];
            match code {
                "m" | "o" | "V" => places.push(AsmPlace::Memory),
                "i" | "n" | "s" => places.push(any_number),
                "X" | "g" => places.extend([any_number, AsmPlace::Memory].into_iter().chain(in_register())),
                "p" => places.extend(in_register()),
                _ => places.extend(self.hooks.asm_constraint(code, ty)),
            }
        }
        places
    }

    fn place_asm_output(
        &self,
        function: &mut Function,
        operand: &mut AsmOperand,
        value: VReg,
        is_matched: bool,
        parts: &mut Parts,
    ) -> Result<(), Error> {
        let ty = if operand.is_indirect { operand.ty } else { function.ty(value) };
        let places = self.asm_places(&operand.constraint, ty);
        let register = places.iter().find(|place| matches!(place, AsmPlace::Class(_) | AsmPlace::Register(_)));
        let is_scalar = matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64);
        let register = register.filter(|_| is_scalar || !operand.is_indirect);
        if operand.is_indirect && places.contains(&AsmPlace::Memory) && !(is_matched && register.is_some()) {
            parts.others.push(self.asm_address(function, value).into());
            return Ok(());
        }
        let reg: Reg = match register {
            Some(&AsmPlace::Class(class)) => vreg_in(function, ty, class).into(),
            Some(&AsmPlace::Register(register)) => register.into(),
            _ => return Err(unmet(operand)),
        };
        let early = if operand.role == AsmRole::EarlyOutput { RegFlags::EARLY_CLOBBER } else { RegFlags::empty() };
        *parts.def_for_operand.last_mut().expect("the operand has an entry") = Some(parts.defs.len());
        parts.defs.push(RegOperand::new(reg, RegFlags::DEF | early).into());
        let result = if operand.is_indirect { function.new_value(ty) } else { value };
        parts.from_registers.push((result, reg));
        parts.stores.extend(operand.is_indirect.then_some((result, value)));
        operand.is_indirect = false;
        Ok(())
    }

    fn place_asm_input(
        &self,
        out: &mut Inserter<'_>,
        operand: &mut AsmOperand,
        value: VReg,
        parts: &mut Parts,
    ) -> Result<(), Error> {
        let ty = out.function.ty(value);
        let tie = match operand.constraint.parse::<usize>() {
            Ok(output) => Some(parts.def_for_operand.get(output).copied().flatten().ok_or_else(|| unmet(operand))?),
            Err(_) => None,
        };
        let places = match tie.and_then(|def| parts.defs[def].as_reg()).map(|def| def.reg) {
            Some(Reg::Virtual(vreg)) => vec![AsmPlace::Class(out.function.class(vreg))],
            Some(Reg::Physical(register)) => vec![AsmPlace::Register(register)],
            None => self.asm_places(&operand.constraint, if operand.is_indirect { operand.ty } else { ty }),
        };
        let immediate = places.iter().find_map(|place| match (*place, out.function.constant(value)?) {
            (AsmPlace::Immediate(min, max), Constant::Int(number)) => [number, ty.zero_extend(number) as i64]
                .into_iter()
                .find(|number| (min..=max).contains(number))
                .map(Operand::Imm),
            (AsmPlace::Immediate(i64::MIN, _), Constant::Address(label, offset)) => {
                Some(Operand::Label { label, offset, modifier: 0 })
            }
            _ => None,
        });
        let register = places.iter().find(|place| matches!(place, AsmPlace::Class(_) | AsmPlace::Register(_)));
        let placed = match (immediate, register) {
            _ if operand.is_indirect && places.contains(&AsmPlace::Memory) => {
                self.asm_address(out.function, value).into()
            }
            _ if operand.is_indirect => return Err(unmet(operand)),
            (Some(immediate), _) => immediate,
            (None, Some(&AsmPlace::Class(class))) => {
                let vreg = vreg_in(out.function, ty, class);
                out.copy(vreg, value);
                RegOperand::new(vreg, RegFlags::empty()).with_tie(tie).into()
            }
            (None, Some(&AsmPlace::Register(register))) => {
                parts.to_registers.push((register, value));
                RegOperand::new(register, RegFlags::empty()).with_tie(tie).into()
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

    fn clobbered_registers(&self, function: &Function, names: &[String]) -> Result<Vec<PReg>, Error> {
        let mut registers = Vec::new();
        for name in names.iter().filter(|&name| name != "memory") {
            let register = self.hooks.asm_register(name);
            let register = register
                .ok_or_else(|| Error::input(format!("inline assembly clobbers `{name}`, which is no register")))?;
            if !function.isa().registers().unit_set(register).intersects(function.isa().registers().reserved()) {
                registers.push(register);
            }
        }
        Ok(registers)
    }
}

fn vreg_in(function: &mut Function, ty: Type, class: RegClass) -> VReg {
    let vreg = function.new_value(ty);
    function.set_class(vreg, class);
    vreg
}

fn unmet(operand: &AsmOperand) -> Error {
    Error::input(format!("the inline assembly constraint `{}` is not supported for this operand", operand.constraint))
}
