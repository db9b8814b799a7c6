//! Inline assembly: from constraints to operands.
//!
//! The result is `defs... = INLINE_ASM asm, one operand for each other template operand, implicit registers`, in
//! which a memory operand is the register that holds its address.

use mir_core::{
    AsmOperand, AsmRole, Constant, Error, Function, Inst, InstFlags, Memory, Opcode, Operand, PReg, Reg, RegClass,
    RegFlags, RegOperand, SlotKind, Type, VReg,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::constraints::unmet;
use super::{AsmPlace, Lowering};
use crate::Inserter;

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
    /// The inputs and the outputs in a stack of registers, each with its depth and that stack.
    pushed: Vec<(u8, PReg, VReg)>,
    popped: Vec<(u8, PReg, VReg)>,
}

impl Parts {
    /// An output may name the register of an input, which then keeps all other inputs out of it anyway.
    fn relax_early_outputs(&mut self) {
        let inputs: FxHashSet<Reg> = self.to_registers.iter().map(|&(register, _)| register.into()).collect();
        for def in &mut self.defs {
            if let Operand::Reg(def) = def
                && inputs.contains(&def.reg)
            {
                def.flags.remove(RegFlags::EARLY_CLOBBER);
            }
        }
    }

    /// Whether the constraints ask for two values in one register at once.
    fn has_clash(&self, function: &Function) -> bool {
        let (mut written, mut tied) = (FxHashSet::default(), FxHashSet::default());
        let mut value_for_register = FxHashMap::default();
        let is_same = |a, b| a == b || function.constant(a).is_some_and(|known| function.constant(b) == Some(known));
        self.defs.iter().filter_map(Operand::as_reg).any(|def| !written.insert(def.reg))
            || self
                .others
                .iter()
                .filter_map(Operand::as_reg)
                .filter_map(RegOperand::tied_to)
                .any(|def| !tied.insert(def))
            || self
                .to_registers
                .iter()
                .any(|&(register, value)| !is_same(*value_for_register.entry(register).or_insert(value), value))
    }
}

impl Lowering<'_> {
    pub(super) fn lower_inline_asm(&mut self, function: &mut Function, inst: Inst) -> Result<(), Error> {
        let results: Vec<VReg> = function.results(inst).collect();
        let Operand::Asm(id) = function.operands(inst)[results.len()] else { unreachable!("assembly names its text") };
        let mut asm = function.inline_asm(id).clone();
        self.simplify_constraints(function.isa().registers(), &mut asm)?;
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
        if parts.has_clash(out.function) {
            return Err(Error::input("two operands of inline assembly ask for the same register"));
        }
        parts.relax_early_outputs();
        self.order_stack(out.function, &asm.clobbers, &mut parts)?;
        for &(register, value) in &parts.to_registers {
            out.copy(register, value);
        }
        let touches_memory = asm.operands.iter().any(|operand| operand.is_indirect)
            || !(parts.pushed.is_empty() && parts.popped.is_empty());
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

    /// Pushes the inputs in a stack, deepest first, and pops the outputs and then the inputs that the assembly leaves.
    fn order_stack(&self, function: &mut Function, clobbers: &[String], parts: &mut Parts) -> Result<(), Error> {
        for operands in [&mut parts.pushed, &mut parts.popped] {
            operands.sort_by_key(|operand| operand.0);
            if operands.iter().enumerate().any(|(depth, operand)| usize::from(operand.0) != depth) {
                return Err(Error::input("the operands of inline assembly leave a gap in the stack of registers"));
            }
        }
        parts.to_registers.extend(parts.pushed.iter().rev().map(|&(_, stack, value)| (stack, value)));
        parts.from_registers.extend(parts.popped.iter().map(|&(_, stack, value)| (value, stack.into())));
        for &(depth, stack, value) in &parts.pushed {
            let (ty, place) = (function.ty(value), Some(AsmPlace::Stack(stack, depth)));
            let is_clobbered =
                clobbers.iter().any(|name| self.hooks.asm_constraint(&format!("{{{name}}}"), ty) == place);
            if !is_clobbered {
                parts.from_registers.push((function.new_value(ty), stack.into()));
            }
        }
        Ok(())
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
        let places = self.asm_places(function.isa().registers(), &operand.constraint, ty);
        if let ([AsmPlace::Stack(stack, depth)], false) = (&places[..], operand.is_indirect) {
            // The whole stack is one register, which can be defined only once.
            if *depth == 0 {
                parts.defs.push(RegOperand::new(*stack, RegFlags::DEF).into());
            } else {
                operand.role = AsmRole::Input;
                parts.others.push((*stack).into());
            }
            parts.popped.push((*depth, *stack, value));
            return Ok(());
        }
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
            None => self.asm_places(
                out.function.isa().registers(),
                &operand.constraint,
                if operand.is_indirect { operand.ty } else { ty },
            ),
        };
        let immediate = places.iter().find_map(|place| match (*place, out.function.constant(value)?) {
            (AsmPlace::Immediate(min, max), Constant::Int(number)) => [number, ty.zero_extend(number) as i64]
                .into_iter()
                .find(|number| (min..=max).contains(number))
                .map(Operand::Imm),
            (AsmPlace::UncheckedImmediate, Constant::Int(number)) if places.len() == 1 => Some(Operand::Imm(number)),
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
            _ if let [AsmPlace::Stack(stack, depth)] = places[..] => {
                parts.pushed.push((depth, stack, value));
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

fn vreg_in(function: &mut Function, ty: Type, class: RegClass) -> VReg {
    let vreg = function.new_value(ty);
    function.set_class(vreg, class);
    vreg
}
