//! Blocks, branches and phis.

use mir_core::{Block, BlockFlags, Constant, IdMap, Inst, InstFlags, Opcode, Operand, Position, VReg};

use super::arithmetic::FAST_MATH;
use super::asm_goto::AsmGoto;
use super::exceptions::{Invoke, Pad};
use super::values::{Parts, Value};
use super::{Body, ENTRY, Operands};
use crate::names::Name;
use crate::syntax::metadata::Node;
use crate::types::Ty;
use crate::{Result, refuse};

#[derive(Clone, Copy, Default)]
pub(super) struct BlockState {
    /// The times that terminators name it, which its phis must match.
    pub(super) incoming: u32,
    /// The probability that the terminator being read gives it so far.
    share: f32,
    /// The index of the invoke that ends it.
    pub(super) invoke: Option<u32>,
    /// The index of the `asm goto` that ends it.
    pub(super) asm_goto: Option<u32>,
    /// The index of the landing pad that starts it.
    pub(super) pad: Option<u32>,
    /// Its input to the last phi that was checked and has one from it.
    pub(super) last_input: Option<PhiInput>,
}

#[derive(Clone, Copy)]
pub(super) struct PhiInput {
    pub(super) phi: Inst,
    pub(super) value: VReg,
}

/// A block whose branch has loop metadata.
#[derive(Clone, Copy)]
pub(super) struct Latch {
    pub(super) block: Block,
    pub(super) hints: Node,
}

/// A case of a switch, with the byte at which it stands.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Case<Number> {
    number: Number,
    at: u32,
}

#[derive(Default)]
pub(super) struct Flow {
    pub(super) blocks: IdMap<Block, BlockState>,
    /// The blocks in the order of the text.
    pub(super) layout: Vec<Block>,
    pub(super) invokes: Vec<Invoke>,
    pub(super) pads: Vec<Pad>,
    pub(super) asm_gotos: Vec<AsmGoto>,
    pub(super) latches: Vec<Latch>,
    /// Whether the last instruction was a terminator.
    pub(super) is_terminated: bool,
    /// The byte after the label or the last phi, where another phi may stand.
    phi_place: usize,
    // The rest are buffers for one instruction.
    targets: Vec<Block>,
    operands: Vec<Operand>,
    inputs: Vec<(Value, Block)>,
    cases: Vec<Case<i64>>,
}

impl Flow {
    pub(super) fn reset(&mut self) {
        self.blocks.clear();
        self.layout.clear();
        self.invokes.clear();
        self.pads.clear();
        self.asm_gotos.clear();
        self.latches.clear();
    }
}

impl Body<'_> {
    pub(super) fn new_block(&mut self) -> Block {
        self.flow.blocks.push(BlockState::default());
        self.function.add_block()
    }

    pub(super) fn start_block(&mut self, label: Option<Name>) -> Result {
        let block = self.define_label(label, self.flow.layout.is_empty())?;
        self.enter_block(block);
        self.flow.phi_place = self.parser.at;
        Ok(())
    }

    pub(super) fn enter_block(&mut self, block: Block) {
        (self.block, self.position) = (block, Position::End(block));
        self.flow.layout.push(block);
    }

    /// Parses `label %block`.
    #[inline]
    pub(super) fn target(&mut self) -> Result<Block> {
        self.parser.expect_word("label")?;
        let (at, block) = (self.parser.at, self.block_name()?);
        if block == ENTRY {
            return refuse(at, "nothing may branch to the entry block");
        }
        self.flow.blocks[block].incoming += 1;
        Ok(block)
    }

    pub(super) fn terminate(&mut self, opcode: Opcode, operands: &[Operand]) -> Value {
        self.emit(opcode, operands);
        self.flow.is_terminated = true;
        Value::VOID
    }

    pub(super) fn jump(&mut self, target: Block) {
        self.terminate(Opcode::JUMP, &[target.into()]);
        self.function.add_edge(self.block, target, 1.0);
    }

    /// Parses the terminator's metadata, and adds the edges to `targets`, among which a block may repeat.
    pub(super) fn add_edges(&mut self, targets: &[Block]) -> Result {
        self.attachments()?;
        let attached = self.metadata.attached;
        if attached.is_unpredictable
            && let Some(last) = self.function.last_inst(self.block)
        {
            self.function.set_flags(last, InstFlags::UNPREDICTABLE);
        }
        let weights = match (attached.profile, self.expectation) {
            (Some(profile), _) => self.branch_weights(profile, targets.len())?,
            (None, Some(expectation)) => self.expected_weights(expectation, targets.len()),
            (None, None) => None,
        };
        if weights.is_some() {
            self.function.block_mut(self.block).flags |= BlockFlags::WEIGHTED;
        }
        // A block that repeats gets one edge with the sum of its shares, where it stands first.
        let even = 1.0 / targets.len() as f32;
        for (index, &target) in targets.iter().enumerate() {
            self.flow.blocks[target].share += weights.as_ref().map_or(even, |weights| weights[index]);
        }
        for &target in targets {
            let share = std::mem::take(&mut self.flow.blocks[target].share);
            if share != 0.0 {
                self.function.add_edge(self.block, target, share.min(1.0));
            }
        }
        Ok(())
    }

    pub(super) fn branch(&mut self) -> Result<Value> {
        if self.parser.peek() == b'l' {
            let target = self.target()?;
            self.jump(target);
            self.attachments()?;
        } else {
            let condition = self.typed_as(Ty::I1)?.leaf();
            self.parser.expect(b',')?;
            let then = self.target()?;
            self.parser.expect(b',')?;
            let otherwise = self.target()?;
            if then == otherwise {
                self.terminate(Opcode::JUMP, &[then.into()]);
            } else {
                self.terminate(Opcode::G_BRANCH, &[condition.into(), then.into(), otherwise.into()]);
            }
            self.add_edges(&[then, otherwise])?;
        }
        if let Some(hints) = self.metadata.attached.loop_node {
            self.flow.latches.push(Latch { block: self.block, hints });
        }
        Ok(Value::VOID)
    }

    pub(super) fn switch(&mut self) -> Result<Value> {
        let (mut operands, mut targets) =
            (std::mem::take(&mut self.flow.operands), std::mem::take(&mut self.flow.targets));
        let value = self.typed(Ty::is_int, "an integer type")?;
        self.parser.expect(b',')?;
        let default = self.target()?;
        operands.extend([value.leaf().into(), Operand::Block(default)]);
        targets.push(default);
        self.flow.cases.clear();
        let mut wide_cases = Vec::new();
        self.parser.expect(b'[')?;
        while !self.parser.eat(b']') {
            let at = self.parser.at;
            self.parser.expect_type(value.ty)?;
            let case = self.constant(value.ty)?.leaf();
            match self.function.constant(case) {
                Some(Constant::Int(number)) => self.flow.cases.push(Case { number, at: at as u32 }),
                Some(Constant::Bytes(bytes)) => {
                    wide_cases.push(Case { number: self.function.bytes(bytes).to_vec(), at: at as u32 })
                }
                _ => return refuse(at, "a case must be a number"),
            }
            self.parser.expect(b',')?;
            let target = self.target()?;
            operands.extend([case.into(), Operand::Block(target)]);
            targets.push(target);
        }
        if let Some(at) = repeated(&mut self.flow.cases).or(repeated(&mut wide_cases)) {
            return refuse(at as usize, "the switch has this case twice");
        }
        self.terminate(Opcode::G_SWITCH, &operands);
        self.add_edges(&targets)?;
        operands.clear();
        targets.clear();
        (self.flow.operands, self.flow.targets) = (operands, targets);
        Ok(Value::VOID)
    }

    pub(super) fn indirect_branch(&mut self) -> Result<Value> {
        let (address, mut targets) = (self.typed_as(self.parser.pointer)?.leaf(), Vec::new());
        self.parser.expect_each(b",[")?;
        while !self.parser.eat(b']') {
            if !targets.is_empty() {
                self.parser.expect(b',')?;
            }
            let target = self.target()?;
            self.function.block_mut(target).flags |= BlockFlags::ADDRESS_TAKEN;
            targets.push(target);
        }
        if targets.is_empty() {
            return Ok(self.terminate(Opcode::UNREACHABLE, &[]));
        }
        self.terminate(Opcode::G_INDIRECT_BRANCH, &[address.into()]);
        self.add_edges(&targets).map(|()| Value::VOID)
    }

    pub(super) fn return_(&mut self) -> Result<Value> {
        let (ty, mut operands) = (self.header.result.ty, Operands::new());
        self.parser.expect_type(ty)?;
        if ty != Ty::VOID {
            let value = self.value(ty)?;
            self.push_uses(value, &mut operands);
        }
        // A `musttail` call has left the function already, and called the hooks before it did.
        let is_jump = |last| self.function.flags(last).contains(mir_core::InstFlags::MUST_TAIL);
        if !self.function.last_inst(self.block).is_some_and(is_jump) {
            self.call_hooks(true);
        }
        Ok(self.terminate(Opcode::G_RETURN, &operands))
    }

    /// Refuses the instruction being read unless only phis precede it, in a block that can have predecessors.
    pub(super) fn check_at_top(&self, what: &str) -> Result {
        if self.start != self.flow.phi_place || self.block == ENTRY {
            return refuse(self.start, format_args!("{what} must stand at the top of a block other than the entry"));
        }
        Ok(())
    }

    pub(super) fn phi(&mut self) -> Result<Value> {
        self.check_at_top("a phi")?;
        self.flags(FAST_MATH)?;
        let ty = self.parser.type_that(Ty::is_sized, "the type of a value")?;
        // The entry dominates every predecessor, so any instruction that a constant needs can stand there.
        (self.position, self.is_in_phi) = (self.function.before_terminators(ENTRY), true);
        self.flow.inputs.clear();
        while self.flow.inputs.is_empty() || self.parser.eat_list_comma() {
            self.parser.expect(b'[')?;
            let (earlier_uses, value) = (self.locals.uses.len(), self.value(ty)?);
            self.parser.expect(b',')?;
            let from = self.block_name()?;
            self.parser.expect(b']')?;
            // The value is used at the end of that predecessor, not here.
            for used in &mut self.locals.uses[earlier_uses..] {
                used.from = Some(from);
            }
            self.flow.inputs.push((value, from));
        }
        (self.position, self.is_in_phi) = (Position::End(self.block), false);

        let result = self.build(ty, |body, leaf| body.function.new_value(leaf.mir))?;
        if ty.is_leaf() {
            self.emit_phi(result.leaf(), |_, input| input.leaf());
        } else {
            let parts: Parts = self.parts(result);
            for (index, part) in parts.into_iter().enumerate() {
                self.emit_phi(part, |body, input| body.part(input, index));
            }
        }
        if ty.is_pointer() {
            self.origins.merge(self.function, result.leaf(), self.flow.inputs.iter().map(|(input, _)| input.leaf()));
        }
        self.attachments()?;
        self.flow.phi_place = self.parser.at;
        Ok(result)
    }

    fn emit_phi(&mut self, result: VReg, part: impl Fn(&Self, Value) -> VReg) {
        let mut operands = std::mem::take(&mut self.flow.operands);
        operands.push(Operand::def(result));
        for &(input, from) in &self.flow.inputs {
            operands.extend([part(self, input).into(), Operand::Block(from)]);
        }
        self.emit(Opcode::PHI, &operands);
        operands.clear();
        self.flow.operands = operands;
    }
}

/// The byte of a case that repeats another.
fn repeated<T: Ord>(cases: &mut [Case<T>]) -> Option<u32> {
    cases.sort_unstable();
    cases.windows(2).find(|pair| pair[0].number == pair[1].number).map(|pair| pair[1].at)
}
