//! Inline assembly: from constraints to operands.
//!
//! The result is `defs... = INLINE_ASM asm, one operand for each other template operand, implicit registers`, in
//! which a memory operand is the register that holds its address, and a label is a block.

mod cross_bank;
mod goto;
mod placement;

use mir_core::{
    AsmRole, Error, Function, InlineAsm, Inst, InstFlags, Memory, Opcode, Operand, PReg, Reg, RegFlags, RegOperand,
    Type, UnitSet, VReg,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{AsmPlace, Lowering};
use crate::Inserter;

/// What becomes of an output.
#[derive(Clone, Copy)]
enum Destination {
    /// It is the result of that number.
    Result(usize),
    /// It is stored at that address.
    Memory(VReg),
    /// It is an input that only has to be popped.
    Nowhere,
}

/// A value that the assembly leaves in a register.
#[derive(Clone, Copy)]
struct Output {
    register: Reg,
    ty: Type,
    /// The type as which the register holds it.
    register_type: Type,
    destination: Destination,
}

/// An operand in a stack of registers.
struct Stacked<T> {
    depth: u8,
    stack: PReg,
    operand: T,
}

/// The operands of the selected instruction, and the code around it.
#[derive(Default)]
struct Parts {
    defs: Vec<Operand>,
    others: Vec<Operand>,
    to_registers: Vec<(PReg, VReg)>,
    outputs: Vec<Output>,
    /// For each template operand, its place in `defs`.
    def_for_operand: Vec<Option<usize>>,
    pushed: Vec<Stacked<VReg>>,
    popped: Vec<Stacked<Output>>,
    /// Set if each output must get its physical register now: the registers that are not free for that.
    taken: Option<UnitSet>,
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
        let mut defs = self.defs.iter().filter_map(Operand::as_reg);
        let mut ties = self.others.iter().filter_map(Operand::as_reg).filter_map(RegOperand::tied_to);
        let mut inputs = self.to_registers.iter();
        defs.any(|def| !written.insert(def.reg))
            || ties.any(|def| !tied.insert(def))
            || inputs.any(|&(register, value)| !is_same(*value_for_register.entry(register).or_insert(value), value))
    }

    /// The operands of the selected instruction, whose text is `asm`.
    fn operands(&self, asm: Operand, clobbered: &[PReg]) -> Vec<Operand> {
        let mut operands = [&self.defs[..], &[asm], &self.others].concat();
        for &register in clobbered {
            if !operands.iter().any(|operand| operand.preg() == Some(register) && operand.is_def()) {
                let is_input = operands.iter().any(|operand| operand.preg() == Some(register));
                let early = if is_input { RegFlags::empty() } else { RegFlags::EARLY_CLOBBER };
                operands.push(RegOperand::new(register, RegFlags::DEF | RegFlags::IMPLICIT | early).into());
            }
        }
        operands
    }
}

impl Lowering<'_> {
    pub(super) fn lower_inline_asm(&mut self, function: &mut Function, inst: Inst) -> Result<(), Error> {
        let is_goto = function.opcode(inst) == Opcode::G_INLINE_ASM_GOTO;
        let results: Vec<VReg> = function.results(inst).collect();
        let Operand::Asm(id) = function.operands(inst)[results.len()] else { unreachable!("assembly names its text") };
        let mut arguments = function.operands(inst)[results.len() + 1..].to_vec();
        let next_block = if is_goto { arguments.pop() } else { None };

        let mut asm = function.inline_asm(id).clone();
        let conditions = self.simplify_constraints(function.isa().registers(), &mut asm)?;
        let clobbered = self.clobbered_registers(function, &asm.clobbers)?;
        let taken = is_goto.then(|| self.units_taken_by(function, &asm, &clobbered));
        let mut parts = Parts { taken, ..Parts::default() };
        self.place_asm_operands(&mut Inserter::before(function, inst), &mut asm, &arguments, &mut parts)?;

        if let Some(next_block) = next_block {
            let operands = parts.operands(Operand::Asm(function.add_inline_asm(asm)), &clobbered);
            function.rewrite(inst, Opcode::INLINE_ASM_GOTO, &operands);
            self.connect_asm_goto(function, inst, next_block, &parts, &conditions);
            return Ok(());
        }
        for condition in &conditions {
            asm.template += &condition.text_for(condition.operand);
        }
        let uses_stack = !(parts.pushed.is_empty() && parts.popped.is_empty());
        if uses_stack || asm.operands.iter().any(|operand| operand.is_indirect) {
            function.set_flags(inst, function.flags(inst) - InstFlags::PURE);
        }
        let operands = parts.operands(Operand::Asm(function.add_inline_asm(asm)), &clobbered);
        function.rewrite(inst, Opcode::INLINE_ASM, &operands);
        let (next, location) = (function.next_inst(inst).expect("a block has a terminator"), function.location(inst));
        take_outputs(&mut Inserter::before(function, next).located(location), &parts.outputs, &results);
        Ok(())
    }

    /// Finds each operand its place, and emits the code that puts the inputs there.
    fn place_asm_operands(
        &self,
        out: &mut Inserter<'_>,
        asm: &mut InlineAsm,
        arguments: &[Operand],
        parts: &mut Parts,
    ) -> Result<(), Error> {
        let matched: Vec<usize> = asm.operands.iter().filter_map(|operand| operand.constraint.parse().ok()).collect();
        let (mut arguments, mut result_count) = (arguments.iter().copied(), 0);
        for (index, operand) in asm.operands.iter_mut().enumerate() {
            parts.def_for_operand.push(None);
            let is_matched = matched.contains(&index);
            if operand.is_result() {
                self.place_asm_output(out.function, operand, Destination::Result(result_count), is_matched, parts)?;
                result_count += 1;
                continue;
            }
            let argument = arguments.next().expect("the operand has an argument");
            match argument.vreg() {
                None => parts.others.push(argument),
                Some(value) if operand.role == AsmRole::Input => self.place_asm_input(out, operand, value, parts)?,
                Some(address) => {
                    self.place_asm_output(out.function, operand, Destination::Memory(address), is_matched, parts)?;
                }
            }
        }
        if parts.has_clash(out.function) {
            return Err(Error::input("two operands of inline assembly ask for the same register"));
        }
        parts.relax_early_outputs();
        self.order_stack(out.function, &asm.clobbers, parts)?;
        for &(register, value) in &parts.to_registers {
            out.copy(register, value);
        }
        Ok(())
    }

    /// Pushes the inputs in a stack, deepest first, and pops the outputs and then the inputs that the assembly leaves.
    fn order_stack(&self, function: &Function, clobbers: &[String], parts: &mut Parts) -> Result<(), Error> {
        sort_by_depth(&mut parts.pushed)?;
        sort_by_depth(&mut parts.popped)?;
        parts.to_registers.extend(parts.pushed.iter().rev().map(|input| (input.stack, input.operand)));
        parts.outputs.extend(parts.popped.iter().map(|output| output.operand));
        for input in &parts.pushed {
            let (ty, place) = (function.ty(input.operand), Some(AsmPlace::Stack(input.stack, input.depth)));
            let is_clobbered =
                clobbers.iter().any(|name| self.hooks.asm_constraint(&format!("{{{name}}}"), ty) == place);
            if !is_clobbered {
                let register = input.stack.into();
                parts.outputs.push(Output { register, ty, register_type: ty, destination: Destination::Nowhere });
            }
        }
        Ok(())
    }
}

fn sort_by_depth<T>(operands: &mut [Stacked<T>]) -> Result<(), Error> {
    operands.sort_by_key(|operand| operand.depth);
    if operands.iter().enumerate().any(|(depth, operand)| usize::from(operand.depth) != depth) {
        return Err(Error::input("the operands of inline assembly leave a gap in the stack of registers"));
    }
    Ok(())
}

/// Emits the code that defines `results` and stores the other outputs. It reads all registers before it needs any.
fn take_outputs(out: &mut Inserter<'_>, outputs: &[Output], results: &[VReg]) {
    let mut values = Vec::with_capacity(outputs.len());
    for output in outputs {
        let value = match output.destination {
            Destination::Result(number) => results[number],
            _ => out.function.new_value(output.ty),
        };
        let in_register =
            if output.register_type == output.ty { value } else { out.function.new_value(output.register_type) };
        out.copy(in_register, output.register);
        values.push((value, in_register));
    }
    for (output, (value, in_register)) in outputs.iter().zip(values) {
        if in_register != value {
            cross_bank::cast_output(out, value, in_register);
        }
        if let Destination::Memory(address) = output.destination {
            out.store(value, address, Memory::new(output.ty.bytes(), 1));
        }
    }
}
