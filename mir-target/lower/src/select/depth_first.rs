//! Orders the vector operations of a block so that few of their values are live at once.
//!
//! A vector that is wider than a register is legalised one operation at a time, for all of its parts. That keeps every
//! part of every input live. Here each operation moves down to where its result is first needed.

use mir_core::{Block, Function, IdMap, Inst, Opcode, Position, VReg};

/// A block with fewer vector operations, or fewer vectors live at once, is left alone: source order hides latencies.
pub(super) const FEWEST_VECTORS: usize = 14;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Placed,
    Waiting,
    /// It waits, and another that waits reads it.
    Read,
}

#[derive(Default)]
pub(super) struct DepthFirst {
    state_for_inst: IdMap<Inst, State>,
    is_live: IdMap<VReg, bool>,
    old: Vec<Inst>,
    new: Vec<Inst>,
    waiting: Vec<Inst>,
    /// Each open instruction, with the number of its operands that have been followed.
    stack: Vec<(Inst, usize)>,
}

fn can_wait(function: &Function, inst: Inst) -> bool {
    let mut results = function.results(inst);
    results.next().is_some_and(|result| function.ty(result).is_vector())
        && !function.has_effects(inst)
        && !matches!(function.opcode(inst), Opcode::PHI | Opcode::COPY)
        && function.reg_operands(inst).all(|(_, operand)| operand.reg.vreg().is_some())
}

impl DepthFirst {
    pub(super) fn run(&mut self, function: &mut Function, blocks: &[Block]) {
        if blocks.is_empty() {
            return;
        }
        self.state_for_inst.reset(function.inst_count(), State::Placed);
        self.is_live.reset(function.vreg_count(), false);
        for &block in blocks {
            self.old.clear();
            self.old.extend(function.insts(block));
            let pressure = peak(function, &self.old, &mut self.is_live);
            if pressure < FEWEST_VECTORS {
                continue;
            }
            self.arrange(function);
            if peak(function, &self.new, &mut self.is_live) < pressure {
                self.new.iter().for_each(|&inst| function.place(inst, Position::End(block)));
            }
        }
    }

    fn arrange(&mut self, function: &Function) {
        self.new.clear();
        for place in 0..self.old.len() {
            let inst = self.old[place];
            if can_wait(function, inst) {
                for input in function.inputs(inst).filter_map(|input| function.definition(input)) {
                    if self.state_for_inst[input] == State::Waiting {
                        self.state_for_inst[input] = State::Read;
                    }
                }
                self.state_for_inst[inst] = State::Waiting;
                self.waiting.push(inst);
                continue;
            }
            self.place_inputs(function, inst);
            // No load passes an effect, and nothing goes between a call and the copies of its registers.
            if function.has_effects(inst) || function.opcode(inst) == Opcode::COPY {
                for place in 0..self.waiting.len() {
                    let root = self.waiting[place];
                    if self.state_for_inst[root] == State::Waiting {
                        self.state_for_inst[root] = State::Placed;
                        self.place_inputs(function, root);
                        self.new.push(root);
                    }
                }
                self.waiting.clear();
            }
            self.new.push(inst);
        }
    }

    /// Places all that waits and that `root` depends on.
    fn place_inputs(&mut self, function: &Function, root: Inst) {
        self.stack.push((root, 0));
        while let Some((inst, done)) = self.stack.pop() {
            let Some(operand) = function.operands(inst).get(done) else {
                self.new.extend((inst != root).then_some(inst));
                continue;
            };
            self.stack.push((inst, done + 1));
            let input = operand.vreg().filter(|_| !operand.is_def()).and_then(|input| function.definition(input));
            if let Some(input) = input.filter(|&input| std::mem::take(&mut self.state_for_inst[input]) != State::Placed)
            {
                self.stack.push((input, 0));
            }
        }
    }
}

/// The most vectors that `order` makes and reads that are live at once. `is_live` is all false before and after.
fn peak(function: &Function, order: &[Inst], is_live: &mut IdMap<VReg, bool>) -> usize {
    let (mut live, mut most) = (0, 0);
    for &inst in order.iter().rev() {
        function.results(inst).for_each(|result| live -= usize::from(std::mem::take(&mut is_live[result])));
        let is_local = |input: VReg| {
            let definition = function.definition(input).filter(|_| function.ty(input).is_vector());
            definition.is_some_and(|definition| function.block_of(definition) == function.block_of(inst))
        };
        for input in function.inputs(inst).filter(|&input| function.opcode(inst) != Opcode::PHI && is_local(input)) {
            live += usize::from(!std::mem::replace(&mut is_live[input], true));
        }
        most = most.max(live);
    }
    most
}
