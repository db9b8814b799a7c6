//! Decides whose fault it is when a function that was given with a target's code fails to compile.
//!
//! The verifier has checked such a function, but a target has rules that no table states, such as which registers it
//! can copy between, and some rules cost too much to check on every input. Code that breaks one fails later, in a pass
//! or in the encoder, just as it would through a fault of mirc's. So after a failure the function is examined as it was
//! given. Only a flaw that is found there makes the error the input's.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use mir_core::{
    Block, Error, ErrorKind, Function, Inst, Isa, Module, Opcode, OpcodeFlags, Operand, PReg, Position, Properties,
    Reg, RegClass, Session, Signature, VReg, text,
};
use mir_target::Target;
use mir_target::emit::{self, Code, FunctionEmitter};

use crate::guards::caught;

/// A function as the input gave it, with a target's own instructions, registers or classes.
pub(crate) struct GivenCode<'a> {
    function: &'a Function,
    module: &'a Module,
    target: &'a Target,
}

impl<'a> GivenCode<'a> {
    /// There is none if `function` is wholly generic, as the verifier then knows all its rules.
    pub(crate) fn new(function: &'a Function, module: &'a Module, target: &'a Target) -> Option<Self> {
        let names_register = |operand: &Operand| {
            operand.preg().is_some() || operand.vreg().is_some_and(|vreg| function.try_class(vreg).is_some())
        };
        let is_of_target =
            |inst| function.opcode(inst).target_row().is_some() || function.operands(inst).iter().any(names_register);
        let names_target = !Arc::ptr_eq(function.isa(), &Isa::generic());
        let has_target_code = function.properties.contains(Properties::SELECTED)
            || names_target && function.all_insts().any(is_of_target);
        has_target_code.then_some(Self { function, module, target })
    }

    /// The flaw of the input that explains why a pass failed, or else `failure` itself.
    pub(crate) fn explain(&self, failure: Error) -> Error {
        if failure.kind() == ErrorKind::Input {
            return failure;
        }
        let flaw = self.function.all_insts().find_map(|inst| self.misplaced(inst));
        let flaw = flaw.or_else(|| self.stray_write()).or_else(|| self.read_before_write());
        flaw.or_else(|| self.impossible_copy()).unwrap_or(failure)
    }

    /// The same for a failure to emit `compiled`, which is what the passes made of the function.
    pub(crate) fn explain_emission(&self, failure: Error, compiled: &Function) -> Error {
        if failure.kind() == ErrorKind::Input {
            return failure;
        }
        let is_at_fault = |function: &Function, inst| {
            let offset = function.location(inst).input_offset();
            offset.is_some_and(|offset| failure.offset() == Some(offset as usize))
        };
        let is_kept = compiled.all_insts().any(|inst| is_at_fault(compiled, inst) && self.is_unchanged(inst, compiled));
        // A pass may also have cloned it, or changed its offset.
        let was_unfit =
            || self.function.all_insts().any(|inst| is_at_fault(self.function, inst) && self.is_unfit(inst));
        if !failure.is_panic() && (is_kept || was_unfit() || self.is_final_and_cannot_be_emitted()) {
            return failure.with_kind(ErrorKind::Input);
        }
        self.explain(failure)
    }

    fn flaw(&self, inst: Inst, what: &str) -> Error {
        let name = self.module[self.function.symbol].name();
        let shown = text::print_instruction(self.function, self.module, inst);
        let error = Error::input(format!("in function `{name}`: `{shown}`: {what}"));
        error.at(self.function.location(inst)).with_source_position(self.function, self.module)
    }

    /// A class, a return or a description of the frame where passes expect none.
    fn misplaced(&self, inst: Inst) -> Option<Error> {
        let function = self.function;
        let opcode = function.opcode(inst);
        if opcode == Opcode::CFI && !function.properties.contains(Properties::FRAMED) {
            return Some(self.flaw(inst, "the frame is described before it is laid out"));
        }
        if function.effects(inst).contains(OpcodeFlags::RETURN)
            && function.first_terminator(function.block_of(inst)) != Some(inst)
            && !function.properties.contains(Properties::FRAMED)
        {
            return Some(self.flaw(inst, "it follows a branch, which leaves no place for an epilogue"));
        }
        if !function.properties.contains(Properties::SELECTED) {
            let mut values = function.results(inst).chain(function.inputs(inst));
            let has_class = values.any(|value| function.try_class(value).is_some());
            return has_class.then(|| self.flaw(inst, "a value has a register class before selection"));
        }
        if let (Opcode::SPILL | Opcode::RELOAD, &[value, _, Operand::Class(class)]) = (opcode, function.operands(inst))
        {
            let is_outside = value.preg().is_some_and(|named| !function.isa().registers().class(class).contains(named));
            return is_outside.then(|| self.flaw(inst, "the register is not of that class"));
        }
        if opcode == Opcode::PHI {
            let registers = function.isa().registers();
            let bytes = |vreg| registers.class(function.class(vreg)).bytes();
            let members = |vreg| registers.class(function.class(vreg)).registers();
            let result = function.value(inst, 0);
            if function.phi_inputs(inst).any(|(input, _)| bytes(input) < bytes(result)) {
                return Some(self.flaw(inst, "an input's class is narrower than the result's"));
            }
            let is_apart = |input| !members(input).iter().any(|register| members(result).contains(register));
            let has_stranger = function.phi_inputs(inst).any(|(input, _)| is_apart(input));
            return has_stranger.then(|| self.flaw(inst, "an input's class shares no register with the result's"));
        }
        None
    }

    /// An implicit write that the instruction's row does not have. Only calls and their like add some.
    fn stray_write(&self) -> Option<Error> {
        let function = self.function;
        let has_one = |&inst: &Inst| {
            let (row, operands) = (function.info(inst), function.operands(inst));
            let may_add = function.opcode(inst).target_row().is_none()
                || row.flags.contains(OpcodeFlags::VARIADIC)
                || operands.iter().any(|operand| matches!(operand, Operand::Clobbers(_)));
            let mut written = operands.iter().filter(|operand| operand.is_def() && operand.is_implicit());
            !may_add && written.any(|operand| operand.preg().is_some_and(|named| !row.implicit_defs.contains(&named)))
        };
        Some(self.flaw(function.all_insts().find(has_one)?, "it claims to write a register that it does not"))
    }

    /// A read that some path from the entry reaches without a write. In SSA form the verifier finds these.
    fn read_before_write(&self) -> Option<Error> {
        let function = self.function;
        if function.properties.intersects(Properties::SSA | Properties::ALLOCATED) {
            return None;
        }
        let mut written = HashSet::<(VReg, Block)>::new();
        // The reads that no write precedes in their own block.
        let mut exposed_reads = Vec::new();
        for inst in function.all_insts() {
            let block = function.block_of(inst);
            let reads = function.reg_operands(inst).filter(|(_, operand)| operand.reads());
            let vregs = reads.filter_map(|(_, operand)| operand.reg.vreg());
            exposed_reads.extend(vregs.filter(|&vreg| !written.contains(&(vreg, block))).map(|vreg| (vreg, inst)));
            written.extend(function.results(inst).map(|vreg| (vreg, block)));
        }
        // Walk back from each through the blocks that do not write the register.
        let mut live_in = HashSet::<(VReg, Block)>::new();
        for (vreg, inst) in exposed_reads {
            let mut pending = vec![function.block_of(inst)];
            while let Some(block) = pending.pop() {
                if block == function.entry() {
                    return Some(self.flaw(inst, &format!("{vreg} may be read before anything writes it")));
                }
                if live_in.insert((vreg, block)) {
                    pending
                        .extend(function.predecessors(block).iter().filter(|&&from| !written.contains(&(vreg, from))));
                }
            }
        }
        None
    }

    /// A register that `operand` may get. Any of a class stands for them all.
    fn example(&self, operand: Operand) -> Option<PReg> {
        let operand = operand.as_reg().filter(|operand| operand.sub.is_whole())?;
        match operand.reg {
            Reg::Physical(register) => Some(register),
            Reg::Virtual(vreg) => {
                self.function.isa().registers().class(self.function.try_class(vreg)?).registers().first().copied()
            }
        }
    }

    /// Whether the encoder refuses the given `inst`, which lacks nothing but its registers.
    fn is_unfit(&self, inst: Inst) -> bool {
        let (opcode, row) = (self.function.opcode(inst), self.function.info(inst));
        let complete = |&operand: &Operand| match operand {
            Operand::Reg(mut named) => {
                named.reg = self.example(operand)?.into();
                Some(named.into())
            }
            Operand::Slot(_) | Operand::Block(_) => None,
            _ => Some(operand),
        };
        let operands: Option<Vec<Operand>> = self.function.operands(inst).iter().map(complete).collect();
        let Some((encoder, operands)) = self.target.encoder.as_deref().zip(operands) else { return false };
        opcode.target_row().is_some()
            && !row.flags.contains(OpcodeFlags::PSEUDO)
            && caught(|| encoder.encode(opcode, &operands, &mut Code::default())).is_err_and(|error| !error.is_panic())
    }

    /// A copy for which the target has no instructions.
    fn impossible_copy(&self) -> Option<Error> {
        let function = self.function;
        let mut is_possible = HashMap::new();
        for inst in function.all_insts().filter(|&inst| function.opcode(inst) == Opcode::COPY) {
            let operands = function.operands(inst);
            let (Some(to), Some(from)) = (self.example(operands[0]), self.example(operands[1])) else { continue };
            let class = if let Some(&Operand::Class(class)) = operands.get(2) { Some(class) } else { None };
            if !*is_possible.entry((to, from, class)).or_insert_with(|| self.expand_copy(to, from, class).is_ok()) {
                return Some(self.flaw(inst, "the target cannot copy between these registers"));
            }
        }
        None
    }

    /// Has the target expand one copy in a function of its own, and verifies the result.
    fn expand_copy(&self, to: PReg, from: PReg, class: Option<RegClass>) -> Result<(), Error> {
        let mut trial = Function::new(self.function.symbol, Signature::default());
        trial.set_isa(self.target.isa.clone());
        trial.properties = Properties::all() - Properties::SSA - Properties::FRAMED - Properties::PACKED;
        let block = trial.add_block();
        trial.block_mut(block).live_ins.push(from);
        let operands: Vec<_> = [Operand::def(to), from.into()].into_iter().chain(class.map(Operand::Class)).collect();
        trial.insert(Position::End(block), Opcode::COPY, &operands, self.function.location);
        trial.insert(Position::End(block), Opcode::UNREACHABLE, &[], self.function.location);
        caught(|| {
            self.target.expand_late().run(&mut trial, &mut Session::default().context(self.module))?;
            trial.verify(self.module)
        })
    }

    /// Whether `inst` of `compiled` is a given instruction in which passes have only filled in registers and places.
    fn is_unchanged(&self, inst: Inst, compiled: &Function) -> bool {
        let given = self.function;
        // Instructions keep their ids, and new ones get higher ids.
        if inst.index() >= given.inst_count() || !given.is_placed(inst) || given.opcode(inst) != compiled.opcode(inst) {
            return false;
        }
        let is_on_slot = given.operands(inst).iter().any(|operand| matches!(operand, Operand::Slot(_)));
        let slot_offset = given.info(inst).offset_operand().filter(|_| is_on_slot);
        let mut pairs = given.operands(inst).iter().zip(compiled.operands(inst)).enumerate();
        pairs.all(|(index, (before, after))| match before {
            Operand::Reg(_) => before.preg().is_none() || before.preg() == after.preg(),
            Operand::Slot(_) | Operand::Block(_) => true,
            _ => before == after || Some(index) == slot_offset,
        })
    }

    /// Whether the function needs no further pass, and the encoder refuses it as it stands.
    fn is_final_and_cannot_be_emitted(&self) -> bool {
        let Some(encoder) = self.target.encoder.as_deref() else { return false };
        let emit = || FunctionEmitter::default().emit(encoder, self.module, self.function, &emit::Options::default());
        self.function.properties.contains(Properties::FRAMED) && caught(emit).is_err_and(|error| !error.is_panic())
    }
}
