//! Moves loads, divisions and calls that give the same result in every iteration to the preheader.
//!
//! Simple arithmetic is cheap to repeat and may be dear to keep in a register. It moves only along with one of those,
//! or out of a small innermost loop, where strength reduction needs it outside. What a load or a branch can take in for
//! free stays with it. The back end's `hoist`, which counts registers, sees to the rest.

use mir_core::{
    Block, CallFlags, Context, Dominators, Error, Function, IdMap, Inst, Loop, Loops, Opcode, Pass, Position,
    Transform, VReg,
};

use super::is_exiting;
use crate::budget::Budget;
use crate::flow::edges::terminator;
use crate::generic_pass::generic_pass;
use crate::motion::{is_computation, is_plain_access, is_repeatable_call, is_speculable, may_stop, speculate};
use crate::preheader::{add_preheaders, preheader};
use crate::redundancy::objects::{Objects, Write};

const HOISTED: Transform = Transform::new("hoist-invariants.hoist", "instructions moved out of a loop");

/// In a loop of more blocks, nothing moves out of a block that some iterations skip.
const MAX_BLOCKS_OF_SMALL_LOOP: usize = 32;
/// No load leaves a loop with more writes.
const MAX_WRITES: usize = 128;

/// The loop that is being looked at.
#[derive(Clone, Copy)]
struct Site<'a> {
    loops: &'a Loops,
    id: Loop,
    /// The jump that ends the preheader.
    entry: Inst,
}

/// How much of the current loop's writes is known.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Listing {
    #[default]
    NotYet,
    Complete,
    TooLong,
}

/// The pass `hoist-invariants`.
#[derive(Default)]
pub struct HoistInvariants {
    budget: Budget,
    objects: Objects,
    has_objects: bool,
    writes: Vec<Write>,
    listing: Listing,
    /// For an instruction that could leave a loop and has not, that loop.
    movable_from: IdMap<Inst, Option<Loop>>,
    pending: Vec<Inst>,
}

impl HoistInvariants {
    /// The definition of `value`, if it is still in the loop.
    fn definition_inside(function: &Function, site: Site<'_>, value: VReg) -> Option<Inst> {
        function.definition(value).filter(|&inst| site.loops.contains(site.id, function.block_of(inst)))
    }

    fn has_invariant_inputs(&self, function: &Function, site: Site<'_>, inst: Inst) -> bool {
        let mut inside = function.inputs(inst).filter_map(|input| Self::definition_inside(function, site, input));
        inside.all(|definition| self.movable_from[definition] == Some(site.id))
    }

    /// Lists the writes of the loop, and returns whether those are all.
    fn list_writes(&mut self, function: &Function, dominators: &Dominators, site: Site<'_>) -> bool {
        if self.listing != Listing::NotYet {
            return self.listing == Listing::Complete;
        }
        if !std::mem::replace(&mut self.has_objects, true) {
            self.objects.find(function, dominators.preorder());
        }
        self.listing = Listing::TooLong;
        self.writes.clear();
        let insts = site.loops.blocks(site.id).iter().flat_map(|&block| function.insts(block));
        if self.budget.spend_on(insts.clone()) {
            let writes = insts.filter_map(|inst| self.objects.write_of(function, inst));
            self.writes.extend(writes.filter(|write| !matches!(write, Write::Lifetime(_))).take(MAX_WRITES + 1));
            if self.writes.len() <= MAX_WRITES {
                self.listing = Listing::Complete;
            }
        }
        self.listing == Listing::Complete
    }

    /// Whether the memory that the load or call `inst` reads stays the same while the loop runs.
    fn reads_steady_memory(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        site: Site<'_>,
        inst: Inst,
    ) -> bool {
        if !function.reads_changeable_memory(inst) || function.call_flags(inst).contains(CallFlags::NO_READS) {
            return true;
        }
        if !self.list_writes(function, dominators, site) {
            return false;
        }
        if function.opcode(inst) == Opcode::G_CALL {
            return self.writes.is_empty();
        }
        let place = self.objects.accessed(function, inst);
        !self.writes.iter().any(|write| self.objects.may_change(function, write, &place))
    }

    /// Moves `inst` to the preheader, after those of its inputs that are still in the loop.
    fn hoist(&mut self, function: &mut Function, context: &mut Context<'_>, site: Site<'_>, inst: Inst) {
        self.pending.push(inst);
        while let Some(&inst) = self.pending.last() {
            let inside = function.inputs(inst).find_map(|input| Self::definition_inside(function, site, input));
            if let Some(input) = inside {
                self.pending.push(input);
            } else {
                function.place(inst, Position::Before(site.entry));
                context.record(HOISTED, function, function.location(inst));
                self.pending.pop();
            }
        }
    }

    /// Hoists the invariant inputs of `user`, which stays in the loop.
    fn hoist_inputs(&mut self, function: &mut Function, context: &mut Context<'_>, site: Site<'_>, user: Inst) {
        for index in 0..function.operands(user).len() {
            let input = function.operands(user)[index].vreg();
            let definition = input.and_then(|input| Self::definition_inside(function, site, input));
            let Some(inst) = definition.filter(|&inst| self.movable_from[inst] == Some(site.id)) else { continue };
            let is_free = match (function.opcode(user), function.opcode(inst)) {
                (Opcode::G_LOAD | Opcode::G_STORE, Opcode::G_ADD) => {
                    index == 1 && function.int(function.value(inst, 2)).is_some()
                }
                (Opcode::G_BRANCH | Opcode::G_SELECT, Opcode::G_ICMP | Opcode::G_FCMP) => true,
                _ => false,
            };
            if is_free {
                self.hoist_inputs(function, context, site, inst);
            } else {
                self.hoist(function, context, site, inst);
            }
        }
    }

    /// Hoists `inst`, or notes that it could be. Returns false if it must stay.
    fn visit(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        dominators: &Dominators,
        site: Site<'_>,
        inst: Inst,
        is_sure_to_run: bool,
    ) -> bool {
        let opcode = function.opcode(inst);
        let reads = opcode == Opcode::G_LOAD && is_plain_access(function, inst) || is_repeatable_call(function, inst);
        if !reads && !is_computation(function, inst) || !self.has_invariant_inputs(function, site, inst) {
            return false;
        }
        let is_harmless = is_speculable(function, inst);
        // A call that may not return must not get ahead of the effects before it.
        let may_move = is_harmless || is_sure_to_run && !may_stop(function, inst);
        if !may_move || reads && !self.reads_steady_memory(function, dominators, site, inst) {
            return false;
        }
        let is_costly = opcode.is_division() || matches!(opcode, Opcode::G_FDIV | Opcode::G_FSQRT);
        if is_harmless && !reads && !is_costly {
            self.movable_from[inst] = Some(site.id);
            return true;
        }
        self.hoist(function, context, site, inst);
        if !is_sure_to_run {
            speculate(function, inst, Position::Before(site.entry));
        }
        true
    }

    fn visit_loop(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        dominators: &Dominators,
        site: Site<'_>,
    ) {
        let Site { loops, id, .. } = site;
        let header = loops.header(id);
        let latches = function.predecessors(header).iter().copied().filter(|&from| loops.contains(id, from));
        let above_latches: Block = latches.reduce(|a, b| dominators.common_dominator(a, b)).unwrap_or(header);
        let is_small = loops.blocks(id).len() <= MAX_BLOCKS_OF_SMALL_LOOP;
        self.listing = Listing::NotYet;
        // Whether the first iteration gets as far as the walk has. Blocks come after all that lead to them.
        let mut gets_here = true;
        for &block in loops.blocks(id) {
            let is_in_each_iteration = dominators.dominates(block, above_latches);
            if loops.innermost(block) != Some(id) || !is_small && !is_in_each_iteration {
                gets_here = false;
                continue;
            }
            let mut cursor = function.cursor(block);
            while let Some(inst) = cursor.next(function) {
                if !self.visit(function, context, dominators, site, inst, gets_here && is_in_each_iteration) {
                    gets_here = gets_here && !may_stop(function, inst);
                    if is_small && loops.is_innermost(id) {
                        self.hoist_inputs(function, context, site, inst);
                    }
                }
            }
            gets_here = gets_here && !is_exiting(function, loops, id, block);
        }
    }
}

impl Pass for HoistInvariants {
    generic_pass!("hoist-invariants", [HOISTED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() == 1
            || !context.allows(HOISTED)
            || context.analysis::<Loops>(function).all().len() == 0
        {
            return Ok(());
        }
        add_preheaders(function, context);
        let (loops, dominators) = (context.analysis::<Loops>(function), context.analysis::<Dominators>(function));
        self.budget = Budget::for_function(function);
        self.has_objects = false;
        self.movable_from.reset(function.inst_count(), None);
        for id in loops.all() {
            // What leaves an inner loop is looked at again in each loop around it, so deep nests are left alone.
            const MAX_DEPTH: u32 = 16;
            if let Some(preheader) = preheader(function, &loops, id).filter(|_| loops.depth(id) <= MAX_DEPTH) {
                let site = Site { loops: &loops, id, entry: terminator(function, preheader) };
                self.visit_loop(function, context, &dominators, site);
            }
        }
        Ok(())
    }
}
