//! A loop as the pipeliner sees it: induction variables, an exit test, and the operations that are left to schedule.
//!
//! ```text
//! p  = PHI p0, p1        an induction variable with step 8
//! s  = PHI s0, s1        an ordinary phi: a dependence of distance 1 from the ADD to itself
//! x  = LOAD [p + 16]     operation 0, whose address is folded: the variable plus 16
//! s1 = ADD s, x          operation 1
//! p1 = ADD p, 8          not scheduled
//! branch if p1 != end    not scheduled
//! ```
//!
//! The value of an induction variable is known for any iteration, so it need not wait for the one before. An expander
//! steps each once for a pass through its kernel, folds the rest into offsets, and writes the exit test anew.
//!
//! Any other loop is *uncounted*: it has an early exit, or an exit test of another form. Its `exits` are operations.

mod chain;
mod dependences;
mod exit_test;
mod exits;
mod inductions;
mod memory;
mod shape;
mod trips;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use mir_core::{Block, Error, Function, Inst, Opcode, Properties, UnitSet, VReg};
use rustc_hash::FxHashMap;

pub(crate) use chain::{Chain, chain_at, why_no_chain};
pub(crate) use dependences::{Banks, Occupancy};
pub(crate) use exit_test::ExitTest;
pub(crate) use inductions::{Derived, Induction, Origin, Phi};
pub(crate) use memory::CheckedPair;
pub(crate) use shape::{check_shape, escaping_values};
pub(crate) use trips::{Certainty, Trips};

use self::chain::insts_of;
use crate::address::Address;
use crate::{Declined, Graph, Model, PipelinerHooks, Schedule};

/// The address of an access that walks with an induction variable.
#[derive(Clone, Copy)]
pub(crate) struct FoldedAddress {
    /// The base and the offset as the instruction has them.
    pub(crate) address: Address,
    /// Their sum.
    pub(crate) target: Derived,
}

/// The operations that write and read a physical register, such as the flags. They must be in one stage.
#[derive(Clone, Copy)]
pub(crate) struct SameStage {
    pub(crate) writer: usize,
    pub(crate) reader: usize,
}

/// One operation of the graph.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub(crate) inst: Inst,
    /// Set if it only brings an induction variable into a register, for readers that cannot fold it.
    pub(crate) materialises: Option<Derived>,
    pub(crate) folded: Option<FoldedAddress>,
    /// If it may fault: the last of the exits that come before it in the source.
    waits_for: Option<usize>,
}

impl Node {
    /// Whether the operand at `index` is the base of a folded address, and so is not read from a register.
    fn is_folded_base(&self, index: usize) -> bool {
        self.folded.is_some_and(|folded| folded.address.base_operand == index)
    }
}

/// How a value of the loop is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    /// By the next iteration or after the loop. For an induction variable, the expander computes that by itself.
    AtEnd,
    /// By an operation, in a register.
    AsOperand,
}

/// A loop without an `if`, in selected SSA form, with its dependence graph.
///
/// It describes the function as it was. After an edit to the loop or to the edges into it, make a new one: expanding
/// the old one may panic or give wrong code.
pub struct SourceLoop {
    pub(crate) hooks: Arc<dyn PipelinerHooks>,
    /// Its header.
    pub(crate) block: Block,
    pub(crate) blocks: Chain,
    /// Where an expansion goes on. Unless the loop is counted, that is its own header.
    pub(crate) exit: Block,
    pub(crate) phis: Vec<Phi>,
    pub(crate) inductions: Vec<Induction>,
    pub(crate) origin_for_value: FxHashMap<VReg, Origin>,
    /// Its test, if it is counted.
    counted: Option<ExitTest>,
    /// The operations that are its exits, if it is not counted, in the order in which they are tested.
    pub(crate) exits: Vec<usize>,
    /// Its values that are read where an expansion goes on.
    pub(crate) live_outs: Vec<VReg>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) graph: Graph,
    pub(crate) same_stage: Vec<SameStage>,
    /// The dependences that the graph leaves to a check at run time.
    pub(crate) checked: Vec<CheckedPair>,
}

impl SourceLoop {
    /// Analyses the loop whose header is `block`, or says why it cannot be pipelined. With `overlap_checks`,
    /// the graph leaves out dependences that a check at run time can rule out. For a counted loop, only
    /// [`Layout::Unrolled`](crate::Layout::Unrolled) makes that check.
    pub fn new(
        function: &Function,
        block: Block,
        hooks: Arc<dyn PipelinerHooks>,
        model: Arc<Model>,
        overlap_checks: bool,
    ) -> Result<Self, Declined> {
        if !function.properties.contains(Properties::SSA | Properties::SELECTED) {
            return Err(Declined::because("its function is not in selected SSA form"));
        }
        let mut source = Self::outline(function, check_shape(function, block)?, hooks, model)?;
        if source.is_counted() {
            source.analyse(function, overlap_checks, &escaping_values(function))?;
        } else {
            source.analyse_uncounted(function, overlap_checks)?;
        }
        Ok(source)
    }

    /// The loop with its induction variables and exit test, but no operations yet.
    pub(crate) fn outline(
        function: &Function,
        blocks: Chain,
        hooks: Arc<dyn PipelinerHooks>,
        model: Arc<Model>,
    ) -> Result<Self, Declined> {
        let (block, latch) = (blocks[0], blocks[blocks.len() - 1]);
        let phis = function.phis(block).map(|phi| Phi::read(function, phi, latch)).collect::<Result<Vec<_>, _>>()?;
        let (inductions, origin_for_value) = inductions::find(function, &*hooks, &blocks, &phis);
        let find_test = || ExitTest::find(function, &*hooks, block, &phis, &inductions, &origin_for_value);
        let counted = if block == latch { find_test() } else { None };
        let exit = counted.and(function.successors(block).iter().copied().find(|&next| next != block)).unwrap_or(block);
        let (exits, live_outs, nodes, same_stage, checked) = Default::default();
        let graph = Graph::new(model);
        Ok(Self {
            hooks,
            block,
            blocks,
            exit,
            phis,
            inductions,
            origin_for_value,
            counted,
            exits,
            live_outs,
            nodes,
            graph,
            same_stage,
            checked,
        })
    }

    /// Completes the outline of a counted loop. `escaping` holds the function's values that are read outside their own blocks.
    pub(crate) fn analyse(
        &mut self,
        function: &Function,
        overlap_checks: bool,
        escaping: &FixedBitSet,
    ) -> Result<(), Declined> {
        let results = function.insts(self.block).flat_map(|inst| function.results(inst));
        self.live_outs = results.filter(|value| escaping.contains(value.index())).collect();
        self.find_nodes(function)?;
        self.build_graph(function, overlap_checks);
        Ok(())
    }

    /// Completes the outline of any other loop.
    pub(crate) fn analyse_uncounted(&mut self, function: &Function, overlap_checks: bool) -> Result<(), Declined> {
        self.live_outs = self.phis.iter().map(|phi| phi.result).collect();
        self.find_nodes(function)?;
        self.put_exits_first(function)?;
        self.build_graph(function, overlap_checks);
        self.add_exit_edges(function);
        Ok(())
    }

    /// Whether it is one block, and its number of iterations is known on entry.
    pub(crate) fn is_counted(&self) -> bool {
        self.counted.is_some()
    }

    /// The test of a loop that is counted.
    pub(crate) fn exit_test(&self) -> ExitTest {
        self.counted.expect("the loop is counted")
    }

    /// The same, for a loop that may not be.
    pub(crate) fn counter(&self) -> Option<Derived> {
        self.counted.map(|test| test.counter)
    }

    /// The predecessors of its header that lie outside it.
    pub(crate) fn entry_blocks<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Block> + 'a {
        function.predecessors(self.block).iter().copied().filter(|block| !self.blocks.contains(block))
    }

    /// How often it is entered in one call of its function.
    pub(crate) fn entries(&self, function: &Function) -> f32 {
        let flow_from = |block| function.block(block).frequency * function.probability(block, self.block);
        self.entry_blocks(function).map(flow_from).sum()
    }

    /// Its dependence graph.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The instruction behind each operation of the graph.
    pub fn instructions(&self) -> impl ExactSizeIterator<Item = Inst> {
        self.nodes.iter().map(|node| node.inst)
    }

    /// The schedule that annotations give, if there are any: a `time` on each operation, and the loop's interval.
    /// It is an error if it is incomplete or does not fit the graph.
    pub(crate) fn written_schedule(&self, function: &Function) -> Result<Option<Schedule>, Error> {
        let time_of = |inst| {
            let mut notes = function.annotations().iter();
            notes.find(|note| note.inst == inst && function.name(note.key) == "time").map(|note| note.value)
        };
        if self.instructions().find_map(time_of).is_none() {
            return Ok(None);
        }
        let mut times = Vec::new();
        for (inst, name) in self.instructions().zip(&self.graph.names) {
            let missing = || Error::input(format!("`{name}` has no valid time")).at(function.location(inst));
            times.push(time_of(inst).and_then(|time| u32::try_from(time).ok()).ok_or_else(missing)?);
        }
        let cycles = function.block(self.block).loop_hints.initiation_interval;
        let cycles = cycles.ok_or_else(|| Error::input("the loop has no initiation interval"))?;
        let schedule = Schedule::new(cycles.saturating_mul(self.graph.ticks_per_cycle()), times)?;
        schedule.check_with_locations(&self.graph, |node| function.location(self.nodes[node].inst))?;
        Ok(Some(schedule))
    }

    /// `value` as an induction variable plus a number, if it is that.
    pub(crate) fn derived(&self, value: VReg) -> Option<Derived> {
        if let Some(&Origin::Derived(derived)) = self.origin_for_value.get(&value) { Some(derived) } else { None }
    }

    /// The step of the induction variable that the exit test reads.
    pub(crate) fn counter_step(&self) -> i64 {
        self.inductions[self.exit_test().counter.induction].step
    }

    /// Keeps what the loop's effects and results need, which leaves out the exit test and most increments. It is one
    /// backward walk, as in dead code elimination.
    fn find_nodes(&mut self, function: &Function) -> Result<(), Declined> {
        let carried = self.phis.iter().map(|phi| phi.next);
        let mut demand_for_value: FxHashMap<VReg, Demand> =
            self.live_outs.iter().copied().chain(carried).map(|value| (value, Demand::AtEnd)).collect();
        let mut live_units = UnitSet::EMPTY;
        let backward = self.blocks.iter().rev().flat_map(|&block| function.insts_reversed(block));
        let is_counted = self.is_counted();
        let is_written_anew =
            |inst| function.opcode(inst) == Opcode::JUMP || is_counted && function.is_terminator(inst);
        for inst in backward.filter(|&inst| !is_written_anew(inst)) {
            let (read, written) = function.read_and_written_units(inst);
            let is_needed = |value| demand_for_value.contains_key(&value) && self.derived(value).is_none();
            let computes = function.opcode(inst) != Opcode::PHI && function.results(inst).any(is_needed);
            if computes || function.has_effects(inst) || written.intersects(live_units) {
                live_units = live_units & !written | read;
                let folded = self.folded_address(function, inst);
                let node = Node { inst, materialises: None, folded, waits_for: None };
                for (index, operand) in function.reg_operands(inst) {
                    if operand.is_use() && !node.is_folded_base(index) {
                        demand_for_value.extend(operand.reg.vreg().map(|value| (value, Demand::AsOperand)));
                    }
                }
                self.nodes.push(node);
            } else if let Some(result) = function.results(inst).next()
                && demand_for_value.get(&result) == Some(&Demand::AsOperand)
                && let Some(derived) = self.derived(result)
            {
                // It has no inputs in the graph, since it can be computed from the variable's register at any time.
                self.nodes.push(Node { inst, materialises: Some(derived), folded: None, waits_for: None });
            }
        }
        self.nodes.reverse();
        self.check_physical_registers(function, live_units)?;
        if self.nodes.is_empty() {
            return Err(Declined::because("it only counts"));
        }
        Ok(())
    }

    /// Declines a loop that carries a value in a physical register, which cannot be renamed for each iteration.
    fn check_physical_registers(&self, function: &Function, live_at_start: UnitSet) -> Result<(), Declined> {
        let all_written =
            insts_of(function, &self.blocks).fold(UnitSet::EMPTY, |all, inst| all | function.written_units(inst));
        // A reserved register, such as the stack pointer, is live everywhere. Flags are in no class.
        let classes = function.isa().registers().classes().values();
        let in_classes = classes.iter().fold(UnitSet::EMPTY, |all, class| all | class.units());
        if all_written.intersects(live_at_start | in_classes & function.reserved_units()) {
            return Err(Declined::because("a physical register is live across it"));
        }
        Ok(())
    }

    fn folded_address(&self, function: &Function, inst: Inst) -> Option<FoldedAddress> {
        let address = Address::of(function, inst)?;
        let base = self.derived(address.base)?;
        Some(FoldedAddress { address, target: Derived { offset: base.offset + address.offset, ..base } })
    }
}
