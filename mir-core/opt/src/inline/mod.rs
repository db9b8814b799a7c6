//! Replaces calls by the bodies of their callees, and gives the other calls what is known of theirs.
//!
//! The bodies come from [`Context::bodies`]. Whoever runs the pass decides which are shown. If callees are optimised
//! before their callers, each body is as small as it will get, and holds all that is worth inlining into it.
//!
//! | question | file |
//! |---|---|
//! | May these two functions be joined, and what must the caller inherit? | [`fit`], [`processors`] |
//! | How often does the call run, and what may its callee cost? | [`heat`], [`limits`] |
//! | Which of the callee's code is left for these arguments, and what does it cost? | [`plan`] |
//! | How is that code copied? | [`copy`], [`tables`], [`unwinding`] |
//! | What becomes of the roots of a safepoint? | [`safepoints`] |

mod copy;
mod fit;
mod heat;
mod limits;
mod plan;
mod processors;
mod safepoints;
mod tables;
mod unwinding;
mod variables;

use mir_core::{
    Analysis, Block, BlockFlags, BlockOrder, Bodies, CallFlags, Context, Error, Function, Inst, Module, Opcode, Pass,
    Position, Properties, Replacements, Safepoint, Transform,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::call::Call;
use copy::{Buffers, Copier};
use heat::{Heat, HeatMap};
use limits::cost_limit;
use plan::Plan;
use processors::Processors;
use safepoints::OuterRoots;

const INLINED: Transform = Transform::new("inline.by-cost", "calls inlined because it pays");
const FORCED: Transform = Transform::new("inline.always", "calls inlined because they are marked so");
const INFORMED: Transform = Transform::new("inline.facts", "calls given facts about their callee");

/// Inlining that is not asked for stops when it has added this many instructions to a function, and as many again for
/// each that the function had.
const FREE_GROWTH: usize = 10_000;
const GROWTH_PER_INSTRUCTION: usize = 4;
/// The most instructions that `always_inline` may add to a function. A few levels of it can ask for billions.
const MAX_FORCED_GROWTH: usize = 500_000;
/// An argument may turn a callee's indirect call into a direct one, which the next round looks at.
const MAX_ROUNDS: usize = 4;
/// A callee of more blocks is taken to have a loop.
const MAX_SEARCHED_BLOCKS: usize = 64;

/// The pass `inline`, on generic SSA. In a function that is not optimised, it inlines only what is marked
/// [`CallFlags::ALWAYS_INLINE`].
#[derive(Default)]
pub struct Inline {
    is_only_forced: bool,
    processors: Processors,
    heat: HeatMap,
    callee_order: BlockOrder,
    plan: Plan,
    buffers: Buffers,
    results: Replacements,
    /// The calls that the last round made direct.
    revealed: Vec<Inst>,
    /// The size of the function at the start.
    own_size: usize,
    splits: Splits,
}

/// A block of the caller that is cut by the bodies inlined into it.
struct CutBlock {
    /// The block in which its remaining instructions go on.
    end: Block,
    edges: SmallVec<[(Block, f32); 4]>,
}

/// The repair of phis waits until a round ends, as thousands of blocks that are cut may share a successor.
#[derive(Default)]
struct Splits {
    end_for_block: FxHashMap<Block, Block>,
    successors: Vec<Block>,
}

impl Inline {
    /// The pass that inlines only what is marked so, in every function.
    pub fn only_forced() -> Self {
        Self { is_only_forced: true, ..Self::default() }
    }

    /// The pass that knows which features a processor has after a list of switches, as `resolve` tells it. Otherwise a
    /// caller has to name each feature that its callee names.
    pub fn with_features(mut self, resolve: impl Fn(&str, &str) -> Option<Vec<&'static str>> + Send + 'static) -> Self {
        self.processors.resolver = Some(Box::new(resolve));
        self
    }

    /// Looks at every call, or only at the `chosen` ones. Returns whether it inlined any.
    fn round(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        bodies: &dyn Bodies,
        chosen: Option<&[Inst]>,
    ) -> Result<bool, Error> {
        let mut has_inlined = false;
        self.heat.forget();
        // The blocks that inlining adds come after these.
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            let mut cut = None::<CutBlock>;
            let mut next = function.first_inst(block);
            while let Some(inst) = next {
                next = function.next_inst(inst);
                let is_call = matches!(function.opcode(inst), Opcode::G_CALL | Opcode::G_INVOKE);
                let is_candidate = is_call && chosen.is_none_or(|chosen| chosen.binary_search(&inst).is_ok());
                if let Some(cut) = &cut {
                    function.place(inst, Position::End(cut.end));
                }
                if !is_candidate {
                    continue;
                }
                self.results.apply_to(function, inst);
                if function.is_safepoint(inst) {
                    has_inlined |= self.try_safepoint(function, context, bodies, (block, inst), &mut cut, &mut next)?;
                } else if let Some(callee) = self.choose(function, context, bodies, (block, inst), None)? {
                    self.inline(function, context.module(), callee, inst, &mut cut);
                    has_inlined = true;
                }
            }
            if let Some(cut) = cut {
                self.splits.close(function, block, cut);
            }
        }
        self.splits.repair_phis(function);
        self.results.apply(function);
        self.results.clear();
        Ok(has_inlined)
    }

    /// Inlines at the safepoint `inst` if that is possible and pays, and says so. The walk goes on at `next`.
    #[cold]
    fn try_safepoint(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        bodies: &dyn Bodies,
        (block, inst): (Block, Inst),
        cut: &mut Option<CutBlock>,
        next: &mut Option<Inst>,
    ) -> Result<bool, Error> {
        let safepoint = function.detach_safepoint(inst);
        let Some(callee) = self.choose(function, context, bodies, (block, inst), Some(&safepoint))? else {
            function.attach_safepoint(inst, &safepoint);
            return Ok(false);
        };
        let roots = OuterRoots::park(function, inst, &safepoint, callee, &mut self.results);
        // The code that takes the roots back must follow the body, like the rest of the block.
        let mut reloads: SmallVec<[Inst; 8]> =
            function.insts_after(inst).take_while(|&after| Some(after) != *next).collect();
        while let Some((reload, rest)) = reloads.pop().zip(*next) {
            function.place(reload, Position::Before(rest));
            *next = Some(reload);
        }
        self.inline(function, context.module(), callee, inst, cut);
        roots.add_to_copies(function);
        Ok(true)
    }

    /// The body to put in the place of the call `inst`, which stood in `block` and was that `safepoint`. Its plan is
    /// then ready.
    fn choose<'a>(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        bodies: &'a dyn Bodies,
        (block, inst): (Block, Inst),
        safepoint: Option<&Safepoint>,
    ) -> Result<Option<&'a Function>, Error> {
        let call = Call::of(function, inst);
        let Some(symbol) = call.symbol(function).filter(|&symbol| symbol != function.symbol) else { return Ok(None) };
        let Some(callee) = bodies.body(symbol).filter(|callee| fit::has_signature(function, call, callee)) else {
            return Ok(None);
        };
        let (of_call, of_callee) = (function.call_site(call.site).flags, callee.signature.flags);
        let is_forced =
            !of_call.contains(CallFlags::NO_INLINE) && (of_call | of_callee).contains(CallFlags::ALWAYS_INLINE);
        let may_choose = context.is_optimising() && !self.is_only_forced;
        let growth = function.inst_count() - self.own_size;
        let limit = if context.module().is_interposable(symbol) && !is_forced {
            None
        } else if is_forced {
            Some(u32::MAX)
        } else if may_choose
            && !(of_call | of_callee).contains(CallFlags::NO_INLINE)
            && growth < FREE_GROWTH + GROWTH_PER_INSTRUCTION * self.own_size
            && context.allows(INLINED)
        {
            let mut heat = self.heat.of(function, context, block);
            // Beside a loop of the callee's own the call costs little, unless a constant may simplify that loop.
            if heat == Heat::InLoop
                && !call.arguments(function).any(|argument| function.is_constant(argument))
                && self.may_loop(callee, context)
            {
                heat = Heat::Usual;
            }
            Some(cost_limit(function, callee, heat, bodies))
        } else {
            None
        };
        if let Some(limit) = limit
            && fit::can_join(function, callee, is_forced)
            && self.processors.can_run(function, callee, is_forced)
            && self.plan.make(function, call, callee, limit)
            && (is_forced || !self.plan.forbids_copies || bodies.is_dropped_with_its_call(symbol))
            && safepoint.is_none_or(|safepoint| safepoints::can_replace(safepoint, callee))
        {
            if is_forced && growth + self.plan.size > MAX_FORCED_GROWTH {
                let message = format!("`always_inline` adds more instructions than the limit of {MAX_FORCED_GROWTH}");
                return Err(Error::input(message).at(function.location(inst)));
            }
            // What is inlined first changes the blocks, so their heat must be known by now.
            if may_choose {
                self.heat.of(function, context, block);
            }
            context.record(if is_forced { FORCED } else { INLINED }, function, function.location(inst));
            return Ok(Some(callee));
        }
        let news = (of_callee & CallFlags::EFFECTS) - of_call;
        if may_choose && !news.is_empty() && context.module().has_exact_definition(symbol) && context.allows(INFORMED) {
            call.add_flags(function, news);
            context.record(INFORMED, function, function.location(inst));
        }
        Ok(None)
    }

    fn may_loop(&mut self, callee: &Function, context: &mut Context<'_>) -> bool {
        if callee.layout().len() > MAX_SEARCHED_BLOCKS {
            return true;
        }
        self.callee_order.compute(callee, context);
        self.callee_order.has_loop()
    }

    /// Carries out the plan. If the body has several blocks, what follows the call must go on in `cut`.
    fn inline(
        &mut self,
        function: &mut Function,
        module: &Module,
        callee: &Function,
        call: Inst,
        cut: &mut Option<CutBlock>,
    ) {
        let block = function.block_of(call);
        let is_invoke = function.opcode(call) == Opcode::G_INVOKE;
        if (is_invoke || !self.plan.is_straight(callee)) && cut.is_none() {
            let edges = function.successors(block).iter().copied().zip(function.probabilities(block).iter().copied());
            *cut = Some(CutBlock { end: block, edges: edges.collect() });
            function.clear_edges(block);
        }
        let was_weighted = function.block(block).flags.contains(BlockFlags::WEIGHTED);
        fit::inherit(function, callee);
        let copier = Copier::new(function, callee, call, module, &self.plan, &mut self.buffers);
        let end = copier.run(&mut self.results, &mut self.revealed);
        let Some(cut) = cut else { return };
        cut.end = end;
        if is_invoke {
            // The copy has made its own edges to both successors, which have no phis of the caller's.
            cut.edges.clear();
        }
        function.block_mut(end).flags.set(BlockFlags::WEIGHTED, was_weighted && !is_invoke);
    }
}

impl Splits {
    /// Gives the edges of `block` to the block that it now ends in.
    fn close(&mut self, function: &mut Function, block: Block, cut: CutBlock) {
        for &(successor, probability) in &cut.edges {
            function.add_edge(cut.end, successor, probability);
            self.successors.push(successor);
        }
        if !cut.edges.is_empty() {
            self.end_for_block.insert(block, cut.end);
        }
    }

    fn repair_phis(&mut self, function: &mut Function) {
        self.successors.sort_unstable();
        self.successors.dedup();
        for block in self.successors.drain(..) {
            function.map_phi_predecessors(block, |from| Some(self.end_for_block.get(&from).copied().unwrap_or(from)));
        }
        self.end_for_block.clear();
    }
}

impl Pass for Inline {
    fn name(&self) -> &'static str {
        "inline"
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::LEGAL
    }

    fn transforms(&self) -> &'static [Transform] {
        &[INLINED, FORCED, INFORMED]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let Some(bodies) = context.bodies() else { return Ok(()) };
        self.own_size = function.inst_count();
        self.revealed.clear();
        self.results.clear();
        self.buffers.start(function);
        if !self.round(function, context, bodies, None)? {
            return Ok(());
        }
        for _ in 1..MAX_ROUNDS {
            let chosen = std::mem::take(&mut self.revealed);
            if chosen.is_empty() || !self.round(function, context, bodies, Some(&chosen))? {
                break;
            }
        }

        // A body may never return. And the new blocks belong beside their calls, not at the end.
        function.lay_out_in_order(&context.analysis::<BlockOrder>(function));
        Ok(())
    }
}
