//! The cycles of an iteration with its branches, and with selects once it is pipelined, from generic code.
//!
//! With branches, each block counts as often as it runs. In order, it takes as long as its longest chain, as little
//! moves across a branch. Branches are taken to be predicted, unless the source marks them as unpredictable.
//!
//! With selects, all blocks run, and the figure is the lower bound on the interval of their dependence graph.
//!
//! Sums that walk with an induction variable cost nothing either way, since they end up in addresses.

use std::sync::Arc;

use mir_core::{Function, Inst, InstFlags, Opcode, OpcodeGroup, VReg};
use rustc_hash::FxHashMap;

use super::body::{Body, needs_scratch};
use crate::address::{Order, order};
use crate::model::FREE;
use crate::modulo::Edge;
use crate::{Graph, Issue, Model};

/// A kernel seldom reaches its bound, and needs a prolog and an epilog. So selects must win by this factor.
const MARGIN: f64 = 1.4;
/// The issue slots of a loop's steps, its comparison and its branch.
const BOOKKEEPING_SLOTS: f64 = 4.0;
const INNER_CONDITION_INSTRUCTIONS: usize = 3;
/// What an unpredictable branch loses on average: half of a short pipeline, or half of a deep one.
const IN_ORDER_MISS_CYCLES: f64 = 4.0;
const OUT_OF_ORDER_MISS_CYCLES: f64 = 8.0;
/// The operand of a load or a store that is its address.
const ADDRESS: usize = 1;

struct Estimator<'a> {
    function: &'a Function,
    body: &'a Body,
    model: &'a Arc<Model>,
    /// By how much each value that walks with an induction variable grows in an iteration.
    stride_for_value: FxHashMap<VReg, i64>,
}

/// An access of the graph with selects.
#[derive(Clone, Copy)]
struct Access {
    node: usize,
    inst: Inst,
}

/// Whether `body` is clearly quicker as a pipeline of selects.
pub(super) fn favours_selects(function: &Function, body: &Body, model: &Arc<Model>) -> bool {
    let mut estimator = Estimator { function, body, model, stride_for_value: FxHashMap::default() };
    estimator.find_strides();
    let width = f64::from(model.issue_width());
    let bookkeeping = BOOKKEEPING_SLOTS / width;
    let to_beat = (estimator.cycles_with_branches() + bookkeeping) / MARGIN;

    // Most loops fail on their number of instructions alone, which needs no graph.
    let insts = body.blocks.iter().flat_map(|&block| function.insts(block));
    let timed = insts.filter(|&inst| !function.is_terminator(inst) && estimator.class(inst) != FREE);
    if timed.count() as f64 / width + bookkeeping >= to_beat {
        return false;
    }
    let graph = estimator.graph_with_selects();
    let ticks = |cycles: f64| (cycles * f64::from(graph.ticks_per_cycle())) as u32;
    graph.has_bounds_within(ticks(to_beat - bookkeeping), ticks(to_beat))
}

impl Estimator<'_> {
    /// The value that `phi` of the header has in the next iteration.
    fn next_of(&self, phi: Inst) -> Option<VReg> {
        self.function.phi_inputs(phi).find(|(_, from)| self.body.blocks.contains(from)).map(|(value, _)| value)
    }

    /// 0 for an invariant.
    fn stride(&self, value: VReg) -> Option<i64> {
        let is_inside = |inst| self.body.blocks.contains(&self.function.block_of(inst));
        let is_invariant = !self.function.definition(value).is_some_and(is_inside);
        if is_invariant { Some(0) } else { self.stride_for_value.get(&value).copied() }
    }

    fn find_strides(&mut self) {
        let function = self.function;
        for inst in self.body.blocks.iter().flat_map(|&block| function.insts(block)) {
            if let Some(stride) = self.stride_of_result(inst) {
                self.stride_for_value.insert(function.value(inst, 0), stride);
            }
        }
    }

    fn stride_of_result(&self, inst: Inst) -> Option<i64> {
        let function = self.function;
        let stride = |index| self.stride(function.value(inst, index));
        let number = || function.int(function.value(inst, 2));
        match function.opcode(inst) {
            Opcode::PHI if function.block_of(inst) == self.body.header() => {
                let step = function.defined_by(self.next_of(inst)?, Opcode::G_ADD)?;
                function.int(function.value(step, 2)).filter(|_| function.value(step, 1) == function.value(inst, 0))
            }
            Opcode::G_OR if !function.flags(inst).contains(InstFlags::DISJOINT) => None,
            Opcode::G_ADD | Opcode::G_OR => stride(1)?.checked_add(stride(2)?),
            Opcode::G_SUB => stride(1)?.checked_sub(stride(2)?),
            Opcode::G_MUL => stride(1)?.checked_mul(number()?),
            Opcode::G_SHL => stride(1)?.checked_shl(number()?.try_into().ok()?),
            _ => None,
        }
    }

    /// Whether `inst` is the branch or the comparison of a test that only counts.
    fn only_counts(&self, inst: Inst) -> bool {
        let function = self.function;
        let compare = match function.opcode(inst) {
            Opcode::G_BRANCH => function.definition(function.value(inst, 0)),
            _ => Some(inst),
        };
        let compares_strided =
            |at| function.opcode(at) == Opcode::G_ICMP && function.inputs(at).all(|input| self.stride(input).is_some());
        self.body.blocks.last() == Some(&function.block_of(inst)) && compare.is_some_and(compares_strided)
    }

    fn class_named(&self, name: &str) -> usize {
        [name, "default"].into_iter().find_map(|name| self.model.class_named(name)).unwrap_or(FREE)
    }

    /// The class of what `inst` is likely to be selected as.
    fn class(&self, inst: Inst) -> usize {
        let function = self.function;
        let opcode = function.opcode(inst);
        let result = function.results(inst).next();
        let is_strided = result.is_some_and(|result| self.stride_for_value.contains_key(&result));
        let is_wide = result.is_some_and(|result| function.ty(result).element_bits() > 32);
        let name = match (opcode, opcode.group()) {
            _ if is_strided || self.only_counts(inst) => return FREE,
            (Opcode::G_FREEZE | Opcode::G_TRUNC, _) | (_, OpcodeGroup::Structural) => return FREE,
            (Opcode::G_BRANCH, _) => "branch",
            (Opcode::G_LOAD, _) => "load",
            (Opcode::G_STORE, _) => "store",
            (Opcode::G_MUL | Opcode::G_SMULH | Opcode::G_UMULH, _) => "multiply",
            (Opcode::G_FCMP, _) => "float-compare",
            (Opcode::G_FMUL, _) => "float-multiply",
            (Opcode::G_FMA | Opcode::G_FMULADD, _) => "float-multiply-add",
            (Opcode::G_FDIV | Opcode::G_FSQRT, _) if is_wide => "float-divide-64",
            (Opcode::G_FDIV | Opcode::G_FSQRT, _) => "float-divide-32",
            (_, OpcodeGroup::Division) => "divide",
            (_, OpcodeGroup::Float | OpcodeGroup::FloatConversion) => "float",
            _ => "alu",
        };
        self.class_named(name)
    }

    /// Whether a block is the arm of a condition that never changes. Selects must then pay in a run that skips it.
    fn may_never_run(&self, place: usize) -> bool {
        let (function, body) = (self.function, self.body);
        if place == 0 || body.follows(place, body.dominator(place)) {
            return false;
        }
        let is_invariant = |value| self.stride(value) == Some(0);
        let branch = function.last_inst(body.blocks[body.dominator(place)]);
        branch.into_iter().flat_map(|branch| function.inputs(branch)).any(|condition| {
            let compare = function.defined_by(condition, Opcode::G_ICMP);
            is_invariant(condition) || compare.is_some_and(|compare| function.inputs(compare).all(is_invariant))
        })
    }

    fn cycles_with_branches(&self) -> f64 {
        let function = self.function;
        let is_out_of_order = self.model.kind == Issue::OutOfOrder;
        let miss = if is_out_of_order { OUT_OF_ORDER_MISS_CYCLES } else { IN_ORDER_MISS_CYCLES };
        let iterations = function.block(self.body.header()).frequency.max(f32::MIN_POSITIVE);
        let mut cycles = 0.0;
        for place in (0..self.body.blocks.len()).filter(|&place| !self.may_never_run(place)) {
            let block = self.body.blocks[place];
            // The class and the cycle of each value's instruction.
            let mut issued: FxHashMap<VReg, (usize, u32)> = FxHashMap::default();
            let (mut slots, mut length, mut lost) = (0, 0, 0.0);
            for inst in function.insts(block) {
                let class = self.class(inst);
                let ready = |&(from, cycle): &(usize, u32)| cycle + self.model.latency(from, class, 1);
                let cycle = function.inputs(inst).filter_map(|input| issued.get(&input)).map(ready).max().unwrap_or(0);
                issued.extend(function.results(inst).map(|result| (result, (class, cycle))));
                if class != FREE {
                    slots += self.model.classes[class].slots;
                    length = length.max(cycle + 1);
                }
                if function.opcode(inst) == Opcode::G_BRANCH && function.flags(inst).contains(InstFlags::UNPREDICTABLE)
                {
                    lost = miss;
                }
            }
            let issue = f64::from(slots) / f64::from(self.model.issue_width());
            let own = if is_out_of_order { issue } else { issue.max(length.into()) };
            cycles += (own + lost) * f64::from(function.block(block).frequency / iterations);
        }
        cycles
    }

    fn graph_with_selects(&self) -> Graph {
        let (function, body) = (self.function, self.body);
        let mut builder = GraphBuilder { graph: Graph::new(self.model.clone()), node_for_value: FxHashMap::default() };
        let alu = self.class_named("alu");
        let mut accesses = Vec::new();
        let mut exits = Vec::new();
        // The comparisons and the selects.
        let mut on_flags = Vec::new();
        // The conditions of the `if`s so far. The latest stands for the predicate of what follows.
        let mut condition = None;
        for (place, &block) in body.blocks.iter().enumerate() {
            for inst in function.insts(block) {
                let is_phi = function.opcode(inst) == Opcode::PHI;
                let mut inputs: Vec<usize> = function.inputs(inst).filter_map(|input| builder.node_of(input)).collect();
                if function.is_terminator(inst) && body.exit(function, place).is_none() {
                    condition = inputs.first().copied().or(condition);
                    if function.opcode(inst) == Opcode::G_BRANCH && body.is_conditional(place) {
                        condition = builder.join_conditions(alu, condition, &mut on_flags);
                    }
                    continue;
                }
                let mut class = self.class(inst);
                if is_phi && place > 0 {
                    // Each further way into the block has a condition and a select of its own.
                    for _ in function.phi_inputs(inst).skip(2) {
                        condition = builder.join_conditions(alu, condition, &mut on_flags);
                        condition = Some(builder.add(alu, condition.as_slice()));
                    }
                    class = alu;
                    inputs.extend(condition);
                } else if body.is_conditional(place) && needs_scratch(function, inst) {
                    let select = builder.add(alu, condition.as_slice());
                    inputs.push(select);
                    on_flags.push(select);
                }
                let node = builder.add(class, &inputs);
                let chooses =
                    is_phi || matches!(function.opcode(inst), Opcode::G_SELECT | Opcode::G_ICMP | Opcode::G_FCMP);
                on_flags.extend((chooses && class != FREE).then_some(node));
                builder.node_for_value.extend(function.results(inst).map(|result| (result, node)));
                if function.memory(inst).is_some() {
                    accesses.push(Access { node, inst });
                } else if function.is_terminator(inst) && !self.only_counts(inst) {
                    exits.push(node);
                }
            }
        }
        // With one register for the flags, their users keep their order, within an iteration and into the next.
        for (&from, &to) in on_flags.iter().zip(on_flags.iter().cycle().skip(1)) {
            builder.link(from, to, 0, u32::from(to <= from));
        }
        for phi in function.phis(body.header()) {
            let next = self.next_of(phi).and_then(|next| builder.node_of(next));
            if let Some((from, to)) = next.zip(builder.node_of(function.value(phi, 0))) {
                // The phi hides its readers, which are most likely of the kind that feeds it.
                let class = builder.graph.classes[from];
                builder.link(from, to, self.model.latency(class, class, 1), 1);
            }
        }
        for &Access { node, inst } in &accesses {
            let earlier = accesses.iter().filter(|other| other.node != node && self.conflict(other.inst, inst));
            for from in earlier.map(|other| other.node).chain(exits.iter().copied()) {
                builder.link(from, node, 1, u32::from(from > node));
            }
        }
        builder.graph
    }

    /// Whether the pipeliner will keep two accesses in order. It tells those apart that have the same stride.
    fn conflict(&self, a: Inst, b: Inst) -> bool {
        let stride = |access| self.stride(self.function.value(access, ADDRESS)).filter(|&stride| stride != 0);
        match order(self.function, a, b) {
            Order::Free => false,
            Order::IfOverlapping => stride(a).is_none() || stride(a) != stride(b),
            Order::Fixed => true,
        }
    }
}

struct GraphBuilder {
    graph: Graph,
    node_for_value: FxHashMap<VReg, usize>,
}

impl GraphBuilder {
    fn node_of(&self, value: VReg) -> Option<usize> {
        self.node_for_value.get(&value).copied()
    }

    /// Adds an operation that reads the results of `inputs`.
    fn add(&mut self, class: usize, inputs: &[usize]) -> usize {
        let node = self.graph.len();
        self.graph.classes.push(class);
        self.graph.names.push(String::new());
        for &from in inputs {
            self.link(from, node, self.graph.model.latency(self.graph.classes[from], class, 1), 0);
        }
        node
    }

    /// Adds what puts an inner condition into a register, joins it with the outer one, and tests it again.
    fn join_conditions(
        &mut self,
        alu: usize,
        mut condition: Option<usize>,
        on_flags: &mut Vec<usize>,
    ) -> Option<usize> {
        for _ in 0..INNER_CONDITION_INSTRUCTIONS {
            condition = Some(self.add(alu, condition.as_slice()));
            on_flags.extend(condition);
        }
        condition
    }

    fn link(&mut self, from: usize, to: usize, latency: u32, distance: u32) {
        self.graph.edges.push(Edge { from, to, latency: latency.cast_signed(), distance, value: None });
    }
}
