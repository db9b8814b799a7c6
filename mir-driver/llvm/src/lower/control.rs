//! Blocks and branches.

use mir_core::{Block, BlockFlags, Constant, IdMap, Inst, InstFlags, Opcode, Operand};

use super::asm_goto::AsmGoto;
use super::exceptions::{Invoke, Pad};
use super::hints::{Odds, StatedLoopHints};
use super::locals::Mention;
use super::phis::{PhiInput, Phis};
use super::values::Value;
use super::{ENTRY, Lowerer, Operands};
use crate::types::Ty;
use crate::{Result, refuse};

/// A case of a switch.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub(crate) value: Value,
    pub(crate) target: Block,
    /// The byte at which it stands.
    pub(crate) at: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct BlockState {
    /// The times that terminators name it, which its phis must match.
    pub(super) incoming: u32,
    /// The probability that the current terminator gives it so far.
    share: f32,
    /// The index of the invoke that ends it.
    pub(super) invoke: Option<u32>,
    /// The index of the `asm goto` that ends it.
    pub(super) asm_goto: Option<u32>,
    /// The index of the landing pad that starts it.
    pub(super) pad: Option<u32>,
    /// The last phi that was checked and has an input from it.
    pub(super) last_phi: Option<Inst>,
    /// Its input to the last phi whose inputs were tidied and include one from it.
    pub(super) last_input: Option<PhiInput>,
}

/// A block whose branch has loop hints.
#[derive(Clone, Copy)]
pub(super) struct Latch {
    pub(super) block: Block,
    pub(super) hints: StatedLoopHints,
}

/// The number of a case, with the byte at which it stands.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CaseNumber<Number> {
    number: Number,
    at: u32,
}

#[derive(Default)]
pub(super) struct Flow {
    pub(super) blocks: IdMap<Block, BlockState>,
    /// The blocks in the order of the input.
    pub(super) layout: Vec<Block>,
    /// Whether some block is named by no terminator before it. If not, all are reachable, by induction.
    pub(super) may_have_unreachable: bool,
    pub(super) phis: Phis,
    pub(super) invokes: Vec<Invoke>,
    pub(super) pads: Vec<Pad>,
    pub(super) asm_gotos: Vec<AsmGoto>,
    pub(super) latches: Vec<Latch>,
    case_numbers: Vec<CaseNumber<i64>>,
}

impl Flow {
    pub(super) fn reset(&mut self) {
        self.blocks.clear();
        self.layout.clear();
        self.may_have_unreachable = false;
        self.phis.all.clear();
        self.invokes.clear();
        self.pads.clear();
        self.asm_gotos.clear();
        self.latches.clear();
    }
}

impl Lowerer<'_> {
    pub(super) fn new_block(&mut self) -> Block {
        self.flow.blocks.push(BlockState::default());
        self.function.add_block()
    }

    /// Starts the block whose label stands at byte `at`.
    #[inline]
    pub(crate) fn start_block(&mut self, label: Mention, at: usize) -> Result {
        self.start = at;
        let block = self.define_label(label, self.flow.layout.is_empty())?;
        self.flow.may_have_unreachable |= block != ENTRY && self.flow.blocks[block].incoming == 0;
        self.enter_block(block);
        self.is_terminated = false;
        self.ordinary_count = 0;
        Ok(())
    }

    #[inline]
    pub(super) fn enter_block(&mut self, block: Block) {
        (self.block, self.trusted_block) = (block, block);
        self.flow.layout.push(block);
    }

    /// Whether the last instruction has ended its block.
    #[inline]
    pub(crate) fn is_terminated(&self) -> bool {
        self.is_terminated
    }

    /// The block that a terminator names at byte `at`.
    #[inline(always)]
    pub(crate) fn target(&mut self, mention: Mention, at: usize) -> Result<Block> {
        let block = self.use_block(mention, at)?;
        if block == ENTRY {
            return refuse(at, "nothing may branch to the entry block");
        }
        self.flow.blocks[block].incoming += 1;
        Ok(block)
    }

    pub(super) fn terminate(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.emit(opcode, operands);
        self.is_terminated = true;
    }

    pub(crate) fn unreachable(&mut self) {
        self.terminate(Opcode::UNREACHABLE, &[]);
    }

    pub(crate) fn jump(&mut self, target: Block) {
        self.emit_inline(Opcode::JUMP, InstFlags::empty(), &[target.into()]);
        self.is_terminated = true;
        self.function.add_edge(self.block, target, 1.0);
    }

    #[inline]
    pub(crate) fn branch(&mut self, condition: Value, then: Block, otherwise: Block, odds: Odds) {
        if then == otherwise {
            self.terminate(Opcode::JUMP, &[then.into()]);
            return self.add_edges(&[then, otherwise], odds);
        }
        self.emit_inline(
            Opcode::G_BRANCH,
            InstFlags::empty(),
            &[condition.leaf().into(), then.into(), otherwise.into()],
        );
        self.is_terminated = true;
        if odds.weights.is_some() || odds.is_unpredictable || self.expectation.is_some() {
            return self.add_edges(&[then, otherwise], odds);
        }
        self.function.add_edge(self.block, then, 0.5);
        self.function.add_edge(self.block, otherwise, 0.5);
    }

    /// Notes what the branch that has just ended the block says about the loop that it closes.
    pub(crate) fn add_loop_hints(&mut self, hints: StatedLoopHints) {
        if hints != StatedLoopHints::default() {
            self.flow.latches.push(Latch { block: self.block, hints });
        }
    }

    /// Adds the edges of the block's terminator to `targets`, among which a block may repeat.
    pub(super) fn add_edges(&mut self, targets: &[Block], odds: Odds) {
        if odds.is_unpredictable
            && let Some(last) = self.function.last_inst(self.block)
        {
            self.function.set_flags(last, InstFlags::UNPREDICTABLE);
        }
        let weights = match self.expectation {
            Some(expectation) if odds.weights.is_none() => self.expected_weights(expectation, targets.len()),
            _ => odds.probabilities(targets.len()),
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
    }

    pub(crate) fn switch(&mut self, value: Value, default: Block, cases: &[Case], odds: Odds) -> Result {
        self.check_cases(cases)?;
        let mut operands = Vec::with_capacity(2 + 2 * cases.len());
        operands.extend([value.leaf().into(), Operand::Block(default)]);
        operands.extend(cases.iter().flat_map(|case| [case.value.leaf().into(), Operand::Block(case.target)]));
        self.terminate(Opcode::G_SWITCH, &operands);
        let targets: Vec<Block> = std::iter::once(default).chain(cases.iter().map(|case| case.target)).collect();
        self.add_edges(&targets, odds);
        Ok(())
    }

    fn check_cases(&mut self, cases: &[Case]) -> Result {
        let (numbers, mut wide_numbers) = (&mut self.flow.case_numbers, Vec::new());
        numbers.clear();
        for &Case { value, at, .. } in cases {
            match self.function.constant(value.leaf()) {
                Some(Constant::Int(number)) => numbers.push(CaseNumber { number, at: at as u32 }),
                Some(Constant::Bytes(bytes)) => {
                    wide_numbers.push(CaseNumber { number: self.function.bytes(bytes), at: at as u32 })
                }
                _ => return refuse(at, "a case must be a number"),
            }
        }
        match repeated(numbers).or(repeated(&mut wide_numbers)) {
            Some(at) => refuse(at as usize, "the switch has this case twice"),
            None => Ok(()),
        }
    }

    pub(crate) fn indirect_branch(&mut self, address: Value, targets: &[Block], odds: Odds) {
        if targets.is_empty() {
            return self.unreachable();
        }
        for &target in targets {
            self.function.block_mut(target).flags |= BlockFlags::ADDRESS_TAKEN;
        }
        self.terminate(Opcode::G_INDIRECT_BRANCH, &[address.leaf().into()]);
        self.add_edges(targets, odds);
    }

    /// `value` has the type of the function's result.
    pub(crate) fn return_(&mut self, value: Value) {
        let mut operands = Operands::new();
        if value.ty != Ty::VOID {
            self.push_uses(value, &mut operands);
        }
        // A `musttail` call has left the function already, and called the hooks before it did.
        let is_jump = |last| self.function.flags(last).contains(InstFlags::MUST_TAIL);
        if !self.function.last_inst(self.block).is_some_and(is_jump) {
            self.call_hooks(true);
        }
        self.terminate(Opcode::G_RETURN, &operands);
    }
}

/// The byte of a case that repeats another.
fn repeated<T: Ord>(cases: &mut [CaseNumber<T>]) -> Option<u32> {
    cases.sort_unstable();
    cases.windows(2).find(|pair| pair[0].number == pair[1].number).map(|pair| pair[1].at)
}
