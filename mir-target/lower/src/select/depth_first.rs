//! Orders the vector operations of a block so that few of their values are live at once.
//!
//! A vector that is wider than a register is legalised one operation at a time, for all of its parts. That keeps every
//! part of every input live. Here each operation moves down to where its result is first needed:
//!
//! ```text
//! a0 = load    a1 = load              a0 = load    b0 = load    c0 = a0 + b0
//! b0 = load    b1 = load        =>    a1 = load    b1 = load    c1 = a1 + b1
//! c0 = a0+b0   c1 = a1+b1             (three live at most, not four)
//! ```
//!
//! The block is walked forward. A vector operation without effects *waits*. Any other instruction is placed at once,
//! after the waiting operations that it depends on, depth first. So each instruction still follows its inputs. All
//! that waits is placed before the next effect, so no load passes a store.
//!
//! Source order hides latencies better, so the new order is taken only if the old one has too many vectors live.

use mir_core::{Block, Context, Function, IdMap, Inst, Opcode, Position, VReg};

use crate::transforms::ORDER_VECTORS;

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
    stack: Vec<Visit>,
}

/// An instruction whose inputs are being placed.
struct Visit {
    inst: Inst,
    next_operand: usize,
}

fn can_wait(function: &Function, inst: Inst) -> bool {
    let mut results = function.results(inst);
    // The step of a loop's pointer must not pass the loads that wait, or the old pointer would need a copy.
    let is_step = function.opcode(inst) == Opcode::G_ADD
        && function.int(function.value(inst, 2)).is_some()
        && function.defined_by(function.value(inst, 1), Opcode::PHI).is_some();
    (is_step || results.next().is_some_and(|result| function.ty(result).is_vector()))
        && !function.has_effects(inst)
        && !matches!(function.opcode(inst), Opcode::PHI | Opcode::COPY)
        && function.reg_operands(inst).all(|(_, operand)| operand.reg.vreg().is_some())
}

impl DepthFirst {
    /// Reorders each of `blocks` that has `max_live` or more vectors live at once, if that lowers the number.
    pub(super) fn run(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        blocks: &[Block],
        max_live: usize,
    ) {
        if blocks.is_empty() || !context.allows(ORDER_VECTORS) {
            return;
        }
        self.state_for_inst.reset(function.inst_count(), State::Placed);
        self.is_live.reset(function.vreg_count(), false);
        for &block in blocks {
            self.old.clear();
            self.old.extend(function.insts(block));
            let pressure = peak(function, &self.old, &mut self.is_live);
            if pressure < max_live {
                continue;
            }
            self.arrange(function);
            if peak(function, &self.new, &mut self.is_live) < pressure {
                self.new.iter().for_each(|&inst| function.place(inst, Position::End(block)));
                context.record(ORDER_VECTORS, function, function.location);
            }
        }
    }

    /// Fills `new` with the instructions of `old`.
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
                self.place_waiting(function);
            }
            self.new.push(inst);
        }
    }

    /// Places all that waits. Each operation that no other reads brings its inputs along.
    fn place_waiting(&mut self, function: &Function) {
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

    /// Places all that waits and that `root` depends on, in postorder.
    fn place_inputs(&mut self, function: &Function, root: Inst) {
        self.stack.push(Visit { inst: root, next_operand: 0 });
        while let Some(Visit { inst, next_operand }) = self.stack.pop() {
            let Some(operand) = function.operands(inst).get(next_operand) else {
                if inst != root {
                    self.new.push(inst);
                }
                continue;
            };
            self.stack.push(Visit { inst, next_operand: next_operand + 1 });
            let input = operand.vreg().filter(|_| !operand.is_def());
            if let Some(definition) = input.and_then(|input| function.definition(input))
                && self.state_for_inst[definition] != State::Placed
            {
                self.state_for_inst[definition] = State::Placed;
                self.stack.push(Visit { inst: definition, next_operand: 0 });
            }
        }
    }
}

/// The most vectors that `order` makes and reads that are live at once. `is_live` is all false before and after.
fn peak(function: &Function, order: &[Inst], is_live: &mut IdMap<VReg, bool>) -> usize {
    let (mut live, mut peak) = (0, 0);
    // Going backward, a value comes alive at its last use and dies at its definition.
    for &inst in order.iter().rev() {
        for result in function.results(inst) {
            live -= usize::from(is_live[result]);
            is_live[result] = false;
        }
        if function.opcode(inst) == Opcode::PHI {
            continue;
        }
        let is_local_vector = |&input: &VReg| {
            let definition = function.definition(input).filter(|_| function.ty(input).is_vector());
            definition.is_some_and(|definition| function.block_of(definition) == function.block_of(inst))
        };
        for input in function.inputs(inst).filter(is_local_vector) {
            live += usize::from(!is_live[input]);
            is_live[input] = true;
        }
        peak = peak.max(live);
    }
    peak
}
