//! Common subexpression elimination: removes an instruction when an equal one dominates it. It also removes copies
//! within one class, and a comparison whose flags are still in place.
//!
//! In SSA form, two pure instructions with the same inputs have the same results, and the one that dominates has always
//! run when the other is reached. A table holds the latest instruction for each hash. Blocks are visited in preorder of
//! the dominator tree, so an entry that does not dominate the current block never will again. It is simply overwritten,
//! and the table needs no scopes.
//!
//! Sharing makes a value live longer. So a cheap instruction is shared only nearby, and neither it nor a constant is
//! shared across a call: to compute it again costs less than a callee-saved register. Two phis of a loop do not share a
//! cheap constant that they start with. Each takes over its register, so the coalescer would only have to make it again.

use mir_core::{
    Block, Context, Dominators, Error, Function, FunctionFlags, IdMap, Inst, Opcode, OpcodeFlags, Operand, Pass,
    Properties, RegFlags, Replacements, Transform,
};
use rustc_hash::FxHashMap;

use crate::expression::{Purity, are_equal, hash, is_constant, merge, physical_results_are_dead};

const SHARED: Transform = Transform::new("cse.share", "instructions replaced by an equal earlier one");
const COPY: Transform = Transform::new("cse.copy", "copies within one class removed");
const COMPARE: Transform = Transform::new("cse.compare", "comparisons removed whose flags were still there");

/// The table always keeps room for this many entries.
const MIN_TABLE_CAPACITY: usize = 4096;

/// An instruction whose results later ones may use.
#[derive(Clone, Copy)]
struct Available {
    inst: Inst,
    /// The number of calls above it in the dominator tree.
    calls: u32,
}

/// Finds the last instruction that writes a physical register, for places that go forward through one block.
#[derive(Default)]
struct PhysicalWriters {
    /// The last instruction that a search has covered.
    searched: Option<Inst>,
    found: Option<Inst>,
}

impl PhysicalWriters {
    /// Each instruction is looked at once at most, and most are never.
    fn last_before(&mut self, function: &Function, inst: Inst) -> Option<Inst> {
        let writes =
            |operand: &Operand| matches!(operand, Operand::Clobbers(_)) || operand.is_def() && operand.preg().is_some();
        let mut unsearched = function.insts_before(inst).take_while(|&earlier| Some(earlier) != self.searched);
        self.found = unsearched.find(|&earlier| function.operands(earlier).iter().any(writes)).or(self.found);
        self.searched = function.previous_inst(inst);
        self.found
    }
}

/// The pass `cse`, on selected SSA.
#[derive(Default)]
pub struct CommonSubexpressions {
    available_for_hash: FxHashMap<u64, Available>,
    calls_at_end: IdMap<Block, u32>,
    replacements: Replacements,
    purity: Purity,
}

impl CommonSubexpressions {
    fn visit(&mut self, function: &mut Function, context: &mut Context<'_>, dominators: &Dominators, block: Block) {
        let mut calls = dominators.parent(block).map_or(0, |parent| self.calls_at_end[parent]);
        let mut writers = PhysicalWriters::default();
        let mut cursor = function.cursor(block);
        // A phi may read values of blocks that come later, so phis are renamed at the end.
        while cursor.next_phi(function).is_some() {}
        while let Some(inst) = cursor.next(function) {
            self.replacements.apply_to(function, inst);
            calls += u32::from(function.effects(inst).contains(OpcodeFlags::CALL));
            let copies_to_physical =
                function.opcode(inst) == Opcode::COPY && function.operands(inst)[0].preg().is_some();
            if copies_to_physical || !self.purity.holds(function, inst) {
                continue;
            }
            let removed = if function.results(inst).next().is_none() {
                // With no virtual result, it only sets physical registers such as the flags.
                let earlier = writers.last_before(function, inst).filter(|_| context.allows(COMPARE));
                earlier.is_some_and(|earlier| reuse_flags(function, inst, earlier)).then_some(COMPARE)
            } else if function.opcode(inst) == Opcode::COPY
                && context.allows(COPY)
                && self.propagate_copy(function, inst)
            {
                Some(COPY)
            } else {
                (context.allows(SHARED) && self.share(function, dominators, Available { inst, calls }))
                    .then_some(SHARED)
            };
            if let Some(transform) = removed {
                context.record(transform, function, function.location(inst));
            }
        }
        self.calls_at_end[block] = calls;
    }

    /// Removes `copy` if its readers can read its source instead.
    fn propagate_copy(&mut self, function: &mut Function, copy: Inst) -> bool {
        if let [Operand::Reg(to), Operand::Reg(from)] = *function.operands(copy)
            && let (Some(old), Some(new)) = (to.reg.vreg(), from.reg.vreg())
            && from.sub.is_whole()
            && from.reads()
            && function.class(old) == function.class(new)
        {
            self.replacements.add(old, new);
            function.remove(copy);
        }
        !function.is_placed(copy)
    }

    /// Replaces `this` by an equal instruction of the table. Failing that, `this` takes its place in the table.
    fn share(&mut self, function: &mut Function, dominators: &Dominators, this: Available) -> bool {
        let earlier = self.available_for_hash.entry(hash(function, this.inst)).or_insert(this);
        if earlier.inst == this.inst {
            return false;
        }
        let (home, block) = (function.block_of(earlier.inst), function.block_of(this.inst));
        let is_cheap = function.effects(this.inst).contains(OpcodeFlags::CHEAP);
        let is_near = home == block || function.predecessors(block) == [home];
        let crosses_call = earlier.calls != this.calls;
        let pays = if is_cheap { is_near && !crosses_call } else { !crosses_call || !is_constant(function, this.inst) };
        let is_shared = pays
            && dominators.dominates(home, block)
            && are_equal(function, earlier.inst, this.inst)
            && physical_results_are_dead(function, this.inst)
            && !(is_cheap
                && is_constant(function, this.inst)
                && [earlier.inst, this.inst].iter().all(|&inst| starts_phi(function, inst)))
            && merge(function, &mut self.replacements, this.inst, earlier.inst);
        if !is_shared {
            *earlier = this;
        }
        is_shared
    }
}

/// Whether `inst` stands before a loop, and gives one of the first phis there its initial value.
fn starts_phi(function: &Function, inst: Inst) -> bool {
    const MAX_SEARCHED: usize = 32;
    const MIN_TRIPS: f32 = 4.0;
    let (block, result) = (function.block_of(inst), function.results(inst).next());
    let &[header] = function.successors(block) else { return false };
    let inputs = function.phis(header).flat_map(|phi| function.inputs(phi));
    function.block(header).frequency > MIN_TRIPS * function.block(block).frequency
        && inputs.take(MAX_SEARCHED).any(|input| Some(input) == result)
}

/// Removes `inst`, which writes only physical registers, if `earlier` has just written the same there.
fn reuse_flags(function: &mut Function, inst: Inst, earlier: Inst) -> bool {
    if !are_equal(function, inst, earlier) {
        return false;
    }
    // Its flags have readers now.
    for operand in function.operands_mut(earlier) {
        if let Operand::Reg(operand) = operand {
            operand.flags.remove(RegFlags::DEAD);
        }
    }
    function.remove(inst);
    true
}

impl Pass for CommonSubexpressions {
    fn name(&self) -> &'static str {
        "cse"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::SELECTED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[SHARED, COPY, COMPARE]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT) {
            return Ok(());
        }
        let dominators = context.analysis::<Dominators>(function);
        self.available_for_hash.clear();
        // Clearing takes time in the capacity, which a large function must not leave to many small ones.
        self.available_for_hash.shrink_to(MIN_TABLE_CAPACITY.max(4 * function.inst_count()));
        self.calls_at_end.reset(function.block_count(), 0);
        self.replacements.clear();
        self.purity = Purity::default();
        for &block in dominators.preorder() {
            self.visit(function, context, &dominators, block);
        }
        if dominators.preorder().len() < function.layout().len() {
            // The walk has not seen the unreachable blocks.
            self.replacements.apply(function);
        } else {
            self.replacements.apply_to_phis(function, dominators.preorder());
        }
        Ok(())
    }
}
