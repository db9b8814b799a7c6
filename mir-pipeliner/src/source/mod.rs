//! A loop as the pipeliner sees it: induction variables, an exit test, and the operations that are left to schedule.
//!
//! Induction variables and the exit test are not scheduled. An expander makes them anew, once for each pass through
//! its kernel, and folds them into offsets.

mod control;
mod dependences;
mod memory;
mod shape;
mod trips;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use mir_core::{Block, Error, Function, Inst, Opcode, Properties, UnitSet, VReg};
use rustc_hash::FxHashMap;

pub(crate) use control::Control;
pub(crate) use memory::CheckedPair;
pub(crate) use shape::{check_shape, escaping_values};

use crate::address::{Address, increment};
use crate::{Graph, Model, PipelinerHooks, Schedule};

/// A phi of the loop.
#[derive(Clone, Copy)]
pub(crate) struct Phi {
    pub(crate) inst: Inst,
    pub(crate) result: VReg,
    /// Its value on entry, if that is the same along all ways in.
    pub(crate) initial: Option<VReg>,
    pub(crate) next: VReg,
}

/// A phi that grows by the same number in each iteration.
#[derive(Clone, Copy)]
pub(crate) struct Induction {
    pub(crate) phi: usize,
    pub(crate) step: i64,
}

/// An induction variable plus a number.
#[derive(Clone, Copy)]
pub(crate) struct Induced {
    pub(crate) induction: usize,
    pub(crate) offset: i64,
}

/// Where a value of the loop comes from.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Phi(usize),
    Induced(Induced),
    Result,
}

/// One operation of the graph.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub(crate) inst: Inst,
    /// Set if it only brings an induction variable into a register, for readers that cannot fold it.
    pub(crate) makes: Option<Induced>,
    /// Set if its address is an induction variable plus a number, the instruction's offset included.
    pub(crate) folds: Option<(Address, Induced)>,
}

/// A counted loop of one block, in selected SSA form, with its dependence graph.
///
/// It describes the function as it was. After an edit to the loop or to the edges into it, make a new one: expanding
/// the old one may panic or give wrong code.
pub struct SourceLoop {
    pub(crate) hooks: Arc<dyn PipelinerHooks>,
    pub(crate) block: Block,
    pub(crate) exit: Block,
    pub(crate) phis: Vec<Phi>,
    pub(crate) inductions: Vec<Induction>,
    pub(crate) origin_for_value: FxHashMap<VReg, Origin>,
    pub(crate) control: Control,
    pub(crate) live_outs: Vec<VReg>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) graph: Graph,
    /// Pairs of a writer and a reader of a physical register, which must be in one stage.
    pub(crate) glued: Vec<(usize, usize)>,
    /// The dependences that the graph leaves to a check at run time.
    pub(crate) checked: Vec<CheckedPair>,
}

impl SourceLoop {
    /// Analyses the loop that consists of `block`; an error says why it cannot be pipelined. With `overlap_checks`,
    /// the graph leaves out dependences that a check at run time can rule out, which only
    /// [`Layout::Unrolled`](crate::Layout::Unrolled) makes.
    pub fn new(
        function: &Function,
        block: Block,
        hooks: Arc<dyn PipelinerHooks>,
        model: Arc<Model>,
        overlap_checks: bool,
    ) -> Result<Self, Error> {
        if !function.properties.contains(Properties::SSA | Properties::SELECTED) {
            return Err(Error::input("its function is not in selected SSA form"));
        }
        let mut source = Self::outline(function, [block, check_shape(function, block)?], hooks, model)?;
        source.analyse(function, overlap_checks, &escaping_values(function))?;
        Ok(source)
    }

    /// The loop with its induction variables and exit test, but no operations yet.
    pub(crate) fn outline(
        function: &Function,
        [block, exit]: [Block; 2],
        hooks: Arc<dyn PipelinerHooks>,
        model: Arc<Model>,
    ) -> Result<Self, Error> {
        let phis = function.phis(block).map(|phi| read_phi(function, phi)).collect::<Result<Vec<_>, _>>()?;
        let (inductions, origin_for_value) = find_origins(function, &*hooks, block, &phis);
        let control = Control::find(function, &*hooks, block, &phis, &inductions, &origin_for_value)?;
        let (live_outs, nodes, glued, checked) = Default::default();
        let graph = Graph::new(model);
        Ok(Self {
            hooks,
            block,
            exit,
            phis,
            inductions,
            origin_for_value,
            control,
            live_outs,
            nodes,
            graph,
            glued,
            checked,
        })
    }

    /// Completes an outline.
    pub(crate) fn analyse(
        &mut self,
        function: &Function,
        overlap_checks: bool,
        escaping: &FixedBitSet,
    ) -> Result<(), Error> {
        let results = function.insts(self.block).flat_map(|inst| function.results(inst));
        self.live_outs = results.filter(|value| escaping.contains(value.index())).collect();
        self.find_nodes(function)?;
        self.build_graph(function, overlap_checks);
        Ok(())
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
    pub(crate) fn written_schedule(&self, function: &Function) -> Option<Result<Schedule, Error>> {
        let time = |inst| {
            let mut notes = function.annotations().iter();
            notes.find(|note| note.inst == inst && function.name(note.key) == "time").map(|note| note.value)
        };
        self.instructions().find_map(time)?;
        let times = self.instructions().zip(&self.graph.names).map(|(inst, name)| {
            let time = time(inst).and_then(|time| u32::try_from(time).ok());
            time.ok_or_else(|| Error::input(format!("`{name}` has no time")).at(function.location(inst)))
        });
        Some(times.collect::<Result<_, _>>().and_then(|times| {
            let cycles = function.block(self.block).loop_hints.initiation_interval;
            let cycles = cycles.ok_or_else(|| Error::input("the loop has no initiation interval"))?;
            Schedule::new(cycles.saturating_mul(self.graph.ticks_per_cycle()), times)
        }))
    }

    pub(crate) fn induced(&self, value: VReg) -> Option<Induced> {
        if let Some(&Origin::Induced(induced)) = self.origin_for_value.get(&value) { Some(induced) } else { None }
    }

    /// Keeps what the loop's effects and results need, which leaves out the exit test and most increments.
    fn find_nodes(&mut self, function: &Function) -> Result<(), Error> {
        // The flag says that an operation reads the value from a register.
        let carried = self.phis.iter().map(|phi| phi.next);
        let mut needed: FxHashMap<VReg, bool> =
            self.live_outs.iter().copied().chain(carried).map(|value| (value, false)).collect();
        let mut live_units = UnitSet::EMPTY;
        for inst in function.insts_reversed(self.block).skip_while(|&inst| function.is_terminator(inst)) {
            let (read, written) = function.read_and_written_units(inst);
            let is_needed = |value| needed.contains_key(&value) && self.induced(value).is_none();
            let computes = function.opcode(inst) != Opcode::PHI && function.results(inst).any(is_needed);
            if computes || function.has_effects(inst) || written.intersects(live_units) {
                live_units = live_units & !written | read;
                let folds = self.folded_address(function, inst);
                for (index, operand) in function.reg_operands(inst).filter(|operand| operand.1.is_use()) {
                    if folds.is_none_or(|folds| folds.0.base_operand != index) {
                        needed.extend(operand.reg.vreg().map(|value| (value, true)));
                    }
                }
                self.nodes.push(Node { inst, makes: None, folds });
            } else {
                let held = function.results(inst).next().filter(|value| needed.get(value) == Some(&true));
                let makes = held.and_then(|value| self.induced(value));
                self.nodes.extend(makes.map(|_| Node { inst, makes, folds: None }));
            }
        }
        self.nodes.reverse();
        let written =
            function.insts(self.block).fold(UnitSet::EMPTY, |all, inst| all | function.read_and_written_units(inst).1);
        // A reserved register, such as the stack pointer, is live everywhere. Flags are in no class.
        let classes = function.isa().registers().classes().values();
        let reserved =
            classes.iter().fold(UnitSet::EMPTY, |all, class| all | class.units()) & function.reserved_units();
        if written.intersects(live_units | reserved) {
            return Err(Error::input("a physical register is live across it"));
        }
        if self.nodes.is_empty() { Err(Error::input("it only counts")) } else { Ok(()) }
    }

    fn folded_address(&self, function: &Function, inst: Inst) -> Option<(Address, Induced)> {
        let address = Address::of(function, inst)?;
        let induced = self.induced(address.base)?;
        Some((address, Induced { offset: induced.offset + address.offset, ..induced }))
    }
}

fn read_phi(function: &Function, inst: Inst) -> Result<Phi, Error> {
    let block = function.block_of(inst);
    let mut initials = function.phi_inputs(inst).filter(|input| input.1 != block).map(|input| input.0);
    let initial = initials.next().filter(|&first| initials.all(|other| other == first));
    let is_whole =
        function.reg_operands(inst).all(|(_, operand)| operand.sub.is_whole() && (operand.is_def() || operand.reads()));
    let next = function.phi_inputs(inst).find(|input| input.1 == block).filter(|_| is_whole);
    let (next, _) = next.ok_or_else(|| Error::input("a phi reads a part of a register, or an undefined one"))?;
    Ok(Phi { inst, result: function.value(inst, 0), initial, next })
}

fn find_origins(
    function: &Function,
    hooks: &dyn PipelinerHooks,
    block: Block,
    phis: &[Phi],
) -> (Vec<Induction>, FxHashMap<VReg, Origin>) {
    let mut sum_for_value: FxHashMap<VReg, (usize, i64)> =
        phis.iter().enumerate().map(|(index, phi)| (phi.result, (index, 0))).collect();
    let values = || function.insts(block).flat_map(|inst| function.results(inst));
    for value in values() {
        let sum = increment(function, hooks, value).and_then(|(left, right)| Some((*sum_for_value.get(&left)?, right)));
        sum_for_value.extend(sum.map(|((phi, offset), right)| (value, (phi, offset + right))));
    }
    let step = |(phi, Phi { next, .. }): (usize, &Phi)| {
        sum_for_value.get(next).filter(|sum| sum.0 == phi && sum.1 != 0).map(|sum| Induction { phi, step: sum.1 })
    };
    let inductions: Vec<Induction> = phis.iter().enumerate().filter_map(step).collect();
    let origin = |(index, value)| {
        let induced = sum_for_value.get(&value).and_then(|&(phi, offset)| {
            Some(Induced { induction: inductions.iter().position(|induction| induction.phi == phi)?, offset })
        });
        (value, induced.map_or(if index < phis.len() { Origin::Phi(index) } else { Origin::Result }, Origin::Induced))
    };
    let origins = values().enumerate().map(origin).collect();
    (inductions, origins)
}
