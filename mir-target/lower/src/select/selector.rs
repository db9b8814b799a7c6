//! What a target's patterns emit through.

use std::ops::{Deref, DerefMut};

use mir_core::{
    Block, Classifier, Constant, Error, Function, IdMap, Inst, InstFlags, Location, Memory, Module, Opcode,
    OpcodeFlags, Operand, Position, Reg, RegClass, RegOperand, Type, VReg,
};
use smallvec::SmallVec;

use super::Selection;
use super::survey::{Tables, Usage};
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

/// Gives values the classes of their types, and notes that they are needed.
struct Demand<'a> {
    hooks: &'a dyn Selection,
    usage: &'a mut IdMap<VReg, Usage>,
}

impl Classifier for Demand<'_> {
    #[inline]
    fn class_for(&self, ty: Type) -> RegClass {
        self.hooks.class_for(ty)
    }

    #[inline]
    fn note_input(&mut self, value: VReg) {
        // A value that selection made has no entry, and counts as needed.
        if let Some(usage) = self.usage.get_mut(value) {
            usage.is_needed = true;
        }
    }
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

    /// Selects the instructions of `block`, last to first, and drops those that nothing needs.
    pub(super) fn select_block(&mut self, block: Block) -> Result<(), Error> {
        let mut next = self.last_inst(block);
        while let Some(inst) = next {
            next = self.previous_inst(inst);
            if self.is_wanted(inst) {
                (self.root, self.location) = (inst, self.function.location(inst));
                if !self.replace(inst)? {
                    self.adopt(inst);
                    continue;
                }
            }
            self.function.remove(inst);
        }
        Ok(())
    }

    /// Emits the code for `inst`. Returns false if `inst` itself serves.
    #[inline(always)]
    fn replace(&mut self, inst: Inst) -> Result<bool, Error> {
        match self.opcode(inst) {
            Opcode::COPY if self.copies_within_classes(inst) => return Ok(self.replace_copy(inst)),
            Opcode::COPY => {}
            Opcode::G_ANYEXT | Opcode::G_TRUNC | Opcode::G_BITCAST if self.changes_no_bits(inst) => {
                self.function.set_opcode(inst, Opcode::COPY);
                return Ok(self.replace_copy(inst));
            }
            // What is left of these changes a truth value or lanes, and any extension will do.
            Opcode::G_ANYEXT => self.function.set_opcode(inst, Opcode::G_ZEXT),
            Opcode::G_FREEZE => {
                self.freeze(inst);
                return Ok(true);
            }
            Opcode::G_TRAP | Opcode::G_INTRINSIC
                if self.flags(inst).contains(InstFlags::NO_MERGE) && self.trap_code(inst).is_none() =>
            {
                return self.replace_unmergeable(inst).map(|()| true);
            }
            _ if self.effects(inst) & (OpcodeFlags::GENERIC | OpcodeFlags::TRAPS) == OpcodeFlags::GENERIC => {}
            // A phi, a jump or inline assembly stays as it is.
            _ if !self.effects(inst).contains(OpcodeFlags::GENERIC) => return Ok(false),
            _ => return super::traps::select(self, self.hooks, inst).map(|()| true),
        }
        self.hooks.select(self, inst).map_err(|error| error.at(self.location))?;
        Ok(true)
    }

    /// Emits the code for `inst`, and passes its [`InstFlags::NO_MERGE`] on to all of that.
    #[cold]
    fn replace_unmergeable(&mut self, inst: Inst) -> Result<(), Error> {
        let earlier = self.previous_inst(inst);
        self.hooks.select(self, inst).map_err(|error| error.at(self.location))?;
        let mut last = inst;
        while let Some(emitted) = self.previous_inst(last).filter(|&emitted| Some(emitted) != earlier) {
            self.function.set_flags(emitted, self.function.flags(emitted) | InstFlags::NO_MERGE);
            last = emitted;
        }
        Ok(())
    }

    /// Makes the constant that the copy `inst` reads directly in its result. Returns false if the copy must stay.
    #[inline(always)]
    fn replace_copy(&mut self, inst: Inst) -> bool {
        if let [Operand::Reg(to), from, ..] = self.operands(inst)
            && let Some(from) = from.vreg()
            && self.is_constant(from)
            && to.sub.is_whole()
        {
            self.copy(to.reg, from);
            return true;
        }
        self.function.set_flags(inst, InstFlags::empty());
        false
    }

    /// Whether `inst` has an effect, or a result that something needs.
    #[inline(always)]
    fn is_wanted(&self, inst: Inst) -> bool {
        if self.has_effects(inst) {
            return true;
        }
        for operand in self.operands(inst) {
            let Operand::Reg(operand) = operand else { continue };
            let keeps_it = match operand.reg {
                Reg::Virtual(value) if operand.is_def() => self.is_needed(value),
                // After its results, a generic instruction has only inputs.
                Reg::Virtual(_) if self.effects(inst).contains(OpcodeFlags::GENERIC) => break,
                Reg::Virtual(_) => false,
                // A register in no class may be a stack, which a read pops.
                Reg::Physical(register) => operand.is_def() || !self.isa().registers().is_in_a_class(register),
            };
            if keeps_it {
                return true;
            }
        }
        self.extra_result(inst).is_some()
    }

    /// Whether the physical registers of the copy `inst` are all in a class.
    #[inline(always)]
    fn copies_within_classes(&self, inst: Inst) -> bool {
        let is_plain = |operand: &Operand| operand.preg().is_none_or(|reg| self.isa().registers().is_in_a_class(reg));
        matches!(self.operands(inst), [to, from, ..] if is_plain(to) && is_plain(from))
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
    #[inline(always)]
    fn adopt(&mut self, inst: Inst) {
        if !self.function.constrain_operands(inst, &mut Demand { hooks: self.hooks, usage: &mut self.tables.usage }) {
            self.repair_operands(inst);
        }
    }

    /// The part of [`Self::adopt`] that takes new instructions.
    #[inline(never)]
    fn repair_operands(&mut self, inst: Inst) {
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
        if self.is_constant(value) {
            register = self.materialise(value);
        } else if let Some(usage) = self.tables.usage.get_mut(value) {
            usage.is_needed = true;
        }
        self.classify(register);
        match class {
            Some(class) if !self.function.constrain(register, class) => {
                let moved = self.function.new_vreg(class);
                let position = Position::Before(self.before.unwrap_or(self.root));
                self.function.insert(position, Opcode::COPY, &[Operand::def(moved), register.into()], self.location);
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

    /// The opcode that is emitted for `opcode`: see [`Selection::preferred_opcodes`].
    #[inline]
    pub fn row(&self, opcode: Opcode) -> Opcode {
        opcode.target_row().and_then(|row| self.preferred_for_row.get(row)).copied().unwrap_or(opcode)
    }

    /// Emits an instruction after those emitted so far. Generic values may be its operands: constants are made first,
    /// and each register is constrained to the row's class, through a copy if need be.
    #[inline(never)]
    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        let (opcode, next) = (self.row(opcode), self.before.unwrap_or(self.root));
        let mut demand = Demand { hooks: self.hooks, usage: &mut self.tables.usage };
        let (inst, is_ready) = self.function.insert_constrained(next, opcode, operands, self.location, &mut demand);
        if !is_ready {
            self.repair_operands(inst);
        }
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
    #[inline]
    pub fn emit_access(&mut self, opcode: Opcode, operands: &[Operand], access: Inst) -> Inst {
        let inst = self.emit(opcode, operands);
        self.function.copy_memory(inst, access);
        inst
    }

    /// Emits an instruction with that memory operand.
    #[inline]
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
        let mut all = std::mem::take(&mut self.tables.call_operands);
        all.clear();
        all.extend_from_slice(operands);
        all.extend_from_slice(&self.operands(self.root)[skipped..]);
        let flags = self.flags(self.root) & (InstFlags::UNWINDS | InstFlags::NO_RETURN | InstFlags::NO_MERGE);
        let inst = self.emit(opcode, &all);
        self.tables.call_operands = all;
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
