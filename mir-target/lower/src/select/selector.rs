//! What a target's patterns emit through.

use std::ops::{Deref, DerefMut};

use mir_core::{
    Constant, Error, Function, Inst, InstFlags, Location, Memory, Module, Opcode, OpcodeFlags, Operand, Position, Reg,
    RegClass, RegOperand, Type, VReg,
};
use smallvec::SmallVec;

use super::Selection;
use super::survey::Tables;
use crate::Forest;

/// Emits target instructions in place of one generic instruction. It dereferences to the function, in which the
/// definitions of that instruction's inputs are still generic, except for those reached through a phi.
pub struct Selector<'a> {
    function: &'a mut Function,
    module: &'a Module,
    hooks: &'a dyn Selection,
    preferred_for_row: &'a [Opcode],
    is_optimising: bool,
    pub(super) tables: &'a mut Tables,
    pub(super) forest: &'a Forest<'a>,
    /// The instruction being selected.
    pub(super) root: Inst,
    /// The instruction whose inputs are being made, which new ones go before.
    before: Option<Inst>,
    location: Location,
    scratch: Option<mir_core::Slot>,
}

impl Deref for Selector<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Selector<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl<'a> Selector<'a> {
    pub(super) fn new(
        function: &'a mut Function,
        module: &'a Module,
        hooks: &'a dyn Selection,
        is_optimising: bool,
        tables: &'a mut Tables,
        forest: &'a Forest<'a>,
    ) -> Self {
        Self {
            function,
            module,
            hooks,
            preferred_for_row: hooks.preferred_opcodes(),
            is_optimising,
            tables,
            forest,
            root: Inst::new(0),
            before: None,
            location: Location::default(),
            scratch: None,
        }
    }

    /// Selects `inst`, or drops it if nothing needs it.
    pub(super) fn visit(&mut self, inst: Inst) -> Result<(), Error> {
        (self.root, self.location) = (inst, self.function.location(inst));
        if !self.is_wanted(inst) {
            self.function.remove(inst);
            return Ok(());
        }
        let opcode = self.opcode(inst);
        match opcode {
            Opcode::G_FREEZE => self.freeze(inst),
            _ if self.is_copy(inst, opcode) => {
                let [to, from] = [0, 1].map(|index| self.operands(inst)[index].as_reg().expect("a copy has registers"));
                let is_of_constant = from.reg.vreg().is_some_and(|from| self.constant(from).is_some());
                if !is_of_constant || !to.sub.is_whole() {
                    // The instruction itself serves as the copy.
                    self.function.set_opcode(inst, Opcode::COPY);
                    self.function.set_flags(inst, InstFlags::empty());
                    self.adopt(inst);
                    return Ok(());
                }
                self.copy(to.reg, from.reg);
            }
            // What is left of these changes a truth value or lanes, and any extension will do.
            Opcode::G_ANYEXT => {
                self.function.set_opcode(inst, Opcode::G_ZEXT);
                return self.visit(inst);
            }
            _ if opcode == Opcode::COPY || self.info(inst).flags.contains(OpcodeFlags::GENERIC) => {
                self.hooks.select(self, inst).map_err(|error| error.at(self.location))?;
            }
            // A phi, a jump or inline assembly stays as it is.
            _ => {
                self.adopt(inst);
                return Ok(());
            }
        }
        self.function.remove(inst);
        Ok(())
    }

    /// Whether `inst` has an effect, or a result that something needs.
    #[inline]
    fn is_wanted(&self, inst: Inst) -> bool {
        let keeps_it = |operand: &Operand| match operand.as_reg().map(|reg| (reg.reg, reg.is_def())) {
            Some((Reg::Virtual(value), true)) => self.is_needed(value),
            // A register in no class may be a stack, which a read pops.
            Some((Reg::Physical(register), is_def)) => is_def || self.is_in_no_class(register),
            _ => false,
        };
        self.has_effects(inst) || self.operands(inst).iter().any(keeps_it) || self.extra_result(inst).is_some()
    }

    /// Whether a plain copy does the work of `inst`.
    #[inline]
    fn is_copy(&self, inst: Inst, opcode: Opcode) -> bool {
        match opcode {
            Opcode::COPY => !self.operands(inst).iter().filter_map(Operand::preg).any(|reg| self.is_in_no_class(reg)),
            Opcode::G_ANYEXT | Opcode::G_TRUNC | Opcode::G_BITCAST => self.changes_no_bits(inst),
            _ => false,
        }
    }

    fn is_in_no_class(&self, register: mir_core::PReg) -> bool {
        !self.isa().registers().is_in_a_class(register)
    }

    /// Whether the conversion `inst` leaves the register as it is. The bits above an integer are arbitrary, but a truth
    /// value must be one of two.
    fn changes_no_bits(&self, inst: Inst) -> bool {
        let (to, from) = (self.ty(self.value(inst, 0)), self.ty(self.value(inst, 1)));
        let is_whole_register = |ty: Type| ty.is_vector() || ty == Type::F128;
        match self.opcode(inst) {
            Opcode::G_BITCAST => to == from || is_whole_register(to) && is_whole_register(from),
            _ => to.is_int() && to != Type::I1 && from != Type::I1,
        }
    }

    /// A register holds one value, so a copy freezes it. An undefined constant would get no register, and becomes zero.
    fn freeze(&mut self, inst: Inst) {
        let (result, input) = (self.value(inst, 0), self.value(inst, 1));
        let ty = self.ty(input);
        let input = if self.constant(input) == Some(Constant::Undef) { self.function.new_int(ty, 0) } else { input };
        self.copy(result, input);
    }

    /// Makes the registers of the selected `inst` ready: constants are made before it, and each register is
    /// constrained to the row's class, through a copy if need be.
    fn adopt(&mut self, inst: Inst) {
        let shapes = self.info(inst).operands;
        for index in 0..self.operands(inst).len() {
            let Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(value), .. }) = self.operands(inst)[index] else {
                continue;
            };
            let class = shapes.get(index).and_then(|shape| shape.class()).filter(|_| operand.sub.is_whole());
            if operand.is_def() {
                self.classify(value);
                if let Some(class) = class.filter(|&class| !self.function.constrain(value, class)) {
                    let moved = self.function.new_vreg(class);
                    self.function.set_reg(inst, index, moved);
                    let operands = [Operand::def(value), moved.into()];
                    self.function.insert(Position::After(inst), Opcode::COPY, &operands, self.location);
                }
            } else {
                // Making a constant emits instructions too, whose own inputs go before them in turn.
                let outer = self.before.replace(inst);
                let ready = self.input(value, class);
                self.before = outer;
                if ready != value {
                    self.function.set_reg(inst, index, ready);
                }
            }
        }
    }

    /// Gives `value` the class of its type, unless it has one.
    #[inline]
    fn classify(&mut self, value: VReg) -> VReg {
        if self.try_class(value).is_none() {
            let class = self.hooks.class_for(self.ty(value));
            self.function.set_class(value, class);
        }
        value
    }

    /// A register that holds `value` and is in `class`.
    #[inline(always)]
    fn input(&mut self, value: VReg, class: Option<RegClass>) -> VReg {
        let mut register = value;
        if self.constant(value).is_some() {
            register = self.materialise(value);
        } else if value.index() < self.tables.usage.len() {
            self.tables.usage[value].is_needed = true;
        }
        self.classify(register);
        match class {
            Some(class) if !self.function.constrain(register, class) => {
                let moved = self.function.new_vreg(class);
                self.insert_here(Opcode::COPY, &[Operand::def(moved), register.into()]);
                moved
            }
            _ => register,
        }
    }

    /// A new register that holds `constant`.
    #[inline(never)]
    fn materialise(&mut self, constant: VReg) -> VReg {
        let register = self.temporary(self.ty(constant));
        self.copy(register, constant);
        register
    }

    #[inline]
    fn insert_here(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        self.function.insert(Position::Before(self.before.unwrap_or(self.root)), opcode, operands, self.location)
    }

    /// The opcode that is emitted for `opcode`: see [`Selection::preferred_opcodes`].
    #[inline]
    pub fn row(&self, opcode: Opcode) -> Opcode {
        opcode.target_row().and_then(|row| self.preferred_for_row.get(row)).copied().unwrap_or(opcode)
    }

    /// Emits an instruction after those emitted so far. Generic values may be its operands: constants are made first,
    /// and each register is constrained to the row's class, through a copy if need be.
    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        let inst = self.insert_here(self.row(opcode), operands);
        self.adopt(inst);
        inst
    }

    /// Emits an instruction whose first operand is a new register for a value of type `ty`, and returns that.
    pub fn compute(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> VReg {
        let result = self.temporary(ty);
        let mut operands = SmallVec::<[Operand; 8]>::new();
        operands.push(Operand::def(result));
        inputs.iter().for_each(|&input| operands.push(input));
        self.emit(opcode, &operands);
        result
    }

    /// Emits `opcode` with the operands of the generic instruction `inst`.
    pub fn emit_in_place_of(&mut self, inst: Inst, opcode: Opcode) -> Inst {
        let operands = SmallVec::<[Operand; 4]>::from_slice(self.operands(inst));
        self.emit(opcode, &operands)
    }

    /// Emits an instruction with the memory operand of the generic instruction `access`.
    pub fn emit_access(&mut self, opcode: Opcode, operands: &[Operand], access: Inst) -> Inst {
        self.emit_with_memory(opcode, operands, self.memory(access).copied())
    }

    /// Emits an instruction with that memory operand.
    pub fn emit_with_memory(&mut self, opcode: Opcode, operands: &[Operand], memory: Option<Memory>) -> Inst {
        let inst = self.emit(opcode, operands);
        self.function.set_memory(inst, memory);
        inst
    }

    /// Emits a copy, or makes a constant directly in `to`.
    pub fn copy(&mut self, to: impl Into<Reg>, from: impl Into<Reg>) {
        let (to, from) = (to.into(), from.into());
        match from.vreg().and_then(|value| Some((self.ty(value), self.constant(value)?))) {
            // A truth value must be one of the two even when it does not matter which.
            Some((Type::I1, Constant::Undef)) => self.hooks.materialise(self, to, Type::I1, Constant::Int(0)),
            Some((_, Constant::Undef)) => _ = self.emit(Opcode::IMPLICIT_DEF, &[Operand::def(to)]),
            Some((ty, constant)) => self.hooks.materialise(self, to, ty, constant),
            None => _ = self.emit(Opcode::COPY, &[Operand::def(to), from.into()]),
        }
    }

    /// Emits the instruction for the `G_CALL` or `G_RETURN` being selected: `operands`, then the landing pad, the
    /// clobbers and the registers of arguments and results. A call that is marked `MUST_TAIL` ends its block and
    /// must be a jump.
    pub fn finish_call(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        // A call starts with its signature and its callee.
        let skipped = if self.opcode(self.root) == Opcode::G_CALL { 2 } else { 0 };
        let mut all = SmallVec::<[Operand; 16]>::from_slice(operands);
        all.extend_from_slice(&self.operands(self.root)[skipped..]);
        let flags = self.flags(self.root) & (InstFlags::UNWINDS | InstFlags::NO_RETURN);
        let inst = self.emit(opcode, &all);
        self.function.set_flags(inst, flags);
        inst
    }

    /// A new register for a value of type `ty`.
    #[inline]
    pub fn temporary(&mut self, ty: Type) -> VReg {
        let value = self.function.new_value(ty);
        self.classify(value)
    }

    /// The register that holds `value`. A constant is made now, so before whatever is emitted next.
    pub fn register(&mut self, value: VReg) -> VReg {
        self.input(value, None)
    }

    /// A slot of 16 aligned bytes for moving a value within the code of one instruction.
    pub fn scratch_slot(&mut self) -> mir_core::Slot {
        *self.scratch.get_or_insert_with(|| self.function.frame.add_slot(mir_core::SlotKind::Local, 16, 16))
    }

    /// Whether something that is already selected reads `value`.
    #[inline]
    pub fn is_needed(&self, value: VReg) -> bool {
        self.tables.usage.get(value).is_none_or(|usage| usage.is_needed)
    }

    /// The module.
    #[inline]
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// Whether better code is worth more time.
    #[inline]
    pub fn is_optimising(&self) -> bool {
        self.is_optimising
    }

    /// The error for a generic instruction that the target has no pattern for.
    #[cold]
    pub fn unsupported(&self, inst: Inst) -> Error {
        let name = self.operands(inst).iter().find_map(|operand| match operand {
            Operand::Name(name) => Some(format!("the intrinsic `{}`", self.name(*name))),
            _ => None,
        });
        let types: Vec<String> =
            self.operands(inst).iter().filter_map(Operand::vreg).map(|v| self.ty(v).to_string()).collect();
        let name = name.unwrap_or_else(|| self.info(inst).name.into());
        Error::input(format!("{name} is not supported on {} for the types ({})", self.isa().name(), types.join(", ")))
    }
}
