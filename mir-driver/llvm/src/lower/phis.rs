//! Phis, whose inputs are taken one by one and checked when all branches are known.

use mir_core::{Block, Constant, Error, Inst, Opcode, Operand, VReg};

use super::values::Value;
use super::{ENTRY, Lowerer};
use crate::types::Ty;
use crate::{Result, refuse};

#[derive(Clone, Copy)]
pub(super) struct PhiInput {
    phi: Inst,
    value: VReg,
}

#[derive(Default)]
pub(super) struct Phis {
    /// All phis, in the order of the input.
    pub(super) all: Vec<Inst>,
    /// The inputs of the current phi.
    inputs: Vec<(Value, Block)>,
    /// The number of listed uses before the value of its next input.
    earlier_uses: usize,
    operands: Vec<Operand>,
}

impl Lowerer<'_> {
    /// Refuses the current instruction unless only phis precede it, in a block that can have predecessors.
    pub(super) fn check_at_top(&self, what: &str) -> Result {
        if self.ordinary_count != 1 || self.block == ENTRY {
            return refuse(self.start, format_args!("{what} must stand at the top of a block other than the entry"));
        }
        Ok(())
    }

    /// Comes before the values of a phi's inputs.
    #[inline]
    pub(crate) fn start_phi(&mut self) -> Result {
        self.check_at_top("a phi")?;
        self.ordinary_count = 0;
        self.trusted_block = ENTRY;
        self.flow.phis.inputs.clear();
        self.flow.phis.earlier_uses = self.locals.uses.len();
        Ok(())
    }

    /// Comes after each value.
    #[inline(always)]
    pub(crate) fn add_phi_input(&mut self, value: Value, from: Block) {
        // The value is used at the end of that predecessor, not here.
        if self.locals.uses.len() != self.flow.phis.earlier_uses {
            self.locals.move_last_use_to(from);
            self.flow.phis.earlier_uses = self.locals.uses.len();
        }
        self.flow.phis.inputs.push((value, from));
    }

    pub(crate) fn end_phi(&mut self, ty: Ty) -> Result<Value> {
        self.trusted_block = self.block;
        if self.has_emitted() {
            self.hoist_expressions();
        }
        let result = self.new_value(ty)?;
        if ty.is_leaf() {
            self.emit_phi(result.leaf(), |_, input| input.leaf());
        } else {
            for (index, part) in self.parts(result).into_iter().enumerate() {
                self.emit_phi(part, |this, input| this.part(input, index));
            }
        }
        if ty.is_pointer() {
            let inputs = self.flow.phis.inputs.iter().map(|(input, _)| input.leaf());
            self.origins.merge(self.function, result.leaf(), inputs);
        }
        Ok(result)
    }

    /// Moves the instructions of the phi's constant expressions to the entry, which dominates every predecessor.
    #[cold]
    fn hoist_expressions(&mut self) {
        let position = self.function.before_terminators(ENTRY);
        for inst in (self.first_inst..self.function.inst_count()).map(Inst::new) {
            self.function.place(inst, position);
        }
    }

    #[inline(always)]
    fn emit_phi(&mut self, result: VReg, part: impl Fn(&Self, Value) -> VReg) {
        let mut operands = std::mem::take(&mut self.flow.phis.operands);
        operands.clear();
        operands.push(Operand::def(result));
        for &(input, from) in &self.flow.phis.inputs {
            operands.extend_from_slice(&[part(self, input).into(), Operand::Block(from)]);
        }
        let phi = self.emit(Opcode::PHI, &operands);
        self.flow.phis.all.push(phi);
        self.flow.phis.operands = operands;
    }

    /// The input has a pair for each time that a terminator names the block, and MIR has one for each predecessor.
    pub(super) fn finish_phi(&mut self, phi: Inst) -> Result {
        let block = self.function.block_of(phi);
        if self.has_input_for_each_predecessor(phi, block) {
            return Ok(());
        }
        let (length, mut kept) = (self.function.operands(phi).len(), 1);
        let mut fits = length / 2 == self.flow.blocks[block].incoming as usize;
        for index in (1..length).step_by(2) {
            let (value, named) = (self.function.value(phi, index), self.function.operands(phi)[index + 1].block());
            let from = self.edge_source(named.expect("a phi has pairs"), block);
            match self.flow.blocks[from].last_input.replace(PhiInput { phi, value }) {
                // A repeated block must bring the same value, and is dropped.
                Some(earlier) if earlier.phi == phi => fits &= self.may_be_equal(earlier.value, value),
                _ => {
                    self.function.operands_mut(phi)[kept..kept + 2].copy_from_slice(&[value.into(), from.into()]);
                    kept += 2;
                }
            }
        }
        self.function.truncate_operands(phi, kept);
        let predecessors = self.function.predecessors(block);
        let has_input = |&from: &Block| self.flow.blocks[from].last_input.is_some_and(|last| last.phi == phi);
        if !fits || kept / 2 != predecessors.len() || !predecessors.iter().all(has_input) {
            let error = Error::input("the phi's inputs do not match the branches to its block");
            return Err(error.at(self.function.location(phi)));
        }
        Ok(())
    }

    /// Whether `phi` is right as it stands, which nearly all are: it names each predecessor once, and no other block.
    #[inline]
    fn has_input_for_each_predecessor(&mut self, phi: Inst, block: Block) -> bool {
        let pairs = &self.function.operands(phi)[1..];
        let predecessors = self.function.predecessors(block);
        if pairs.len() != 2 * predecessors.len() || predecessors.len() != self.flow.blocks[block].incoming as usize {
            return false;
        }
        // There are as many inputs as predecessors, so it is enough that each predecessor has one.
        for from in pairs.chunks_exact(2).filter_map(|pair| pair[1].block()) {
            self.flow.blocks[from].last_phi = Some(phi);
        }
        predecessors.iter().all(|&from| self.flow.blocks[from].last_phi == Some(phi))
    }

    /// Each mention of a constant is a value of its own, and each of a constant expression has its own instructions.
    fn may_be_equal(&self, a: VReg, b: VReg) -> bool {
        let function = &*self.function;
        // Those instructions are in the entry block, though they come after its terminator in the input.
        let is_hoisted = |value| {
            let offset = |inst| function.location(inst).input_offset();
            let end = function.last_inst(ENTRY).and_then(offset);
            function.definition(value).is_some_and(|inst| function.block_of(inst) == ENTRY && offset(inst) > end)
        };
        match (function.constant(a), function.constant(b)) {
            (Some(Constant::Bytes(a)), Some(Constant::Bytes(b))) => function.bytes(a) == function.bytes(b),
            (None, None) => a == b || (is_hoisted(a) && is_hoisted(b)),
            (a, b) => a == b,
        }
    }
}
