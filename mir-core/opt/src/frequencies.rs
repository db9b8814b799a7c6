//! Estimates how often each block runs in one call of its function, from the probabilities of the edges.
//!
//! Loops are solved innermost first. One unit of flow enters at the header and is passed on in reverse postorder. Flow
//! that returns to the header is dropped. If the share `p` leaves, the loop repeats `1 / p` times. The enclosing loop
//! then sees it as one node with those exits.
//!
//! ```text
//! header --1/4--> a --> latch --31/32--> header      the loop repeats 32 times
//!    `----3/4--> b -----^   `----1/32--> exit        a runs 8 times and b 24, for each entry
//! ```
//!
//! A last sweep multiplies each block's flow by the frequency of its loop's header. In an irreducible loop, flow into
//! the side counts as flow into the header.

use std::ops::Range;

use mir_core::{Block, BlockOrder, Context, Error, Function, FunctionFlags, Id, IdMap, Loop, Loops, Pass, Properties};

use crate::probabilities::Probabilities;

/// What a loop that never ends, or hardly ever, is taken to repeat.
const MAX_REPEATS: f32 = 4096.0;
/// Frequencies stay between these two, so that sums and products of them stay finite and ordered.
const MIN_FREQUENCY: f32 = 1e-12;
const MAX_FREQUENCY: f32 = 1e15;

/// An edge that crosses the borders of several loops takes a step for each. When the budget is spent such flow is
/// lost, as nests that are thousands deep would take quadratic time.
const STEPS_PER_BLOCK: usize = 16;
const EXTRA_STEPS: usize = 1 << 16;

/// Flow that leaves a loop. Once the loop is solved, the flows of its exits add up to 1.
#[derive(Clone, Copy)]
struct Exit {
    to: Block,
    flow: f32,
}

/// A loop, or the function as a whole.
#[derive(Clone, Default)]
struct Level {
    /// The first of its own blocks after the header, and of the headers of the loops just inside it.
    first_member: Option<Block>,
    repeats: f32,
    /// Its part of `Frequencies::exits`.
    exits: Range<usize>,
}

/// The pass `frequencies`: guesses the probabilities of branches, and from them the frequencies of blocks.
#[derive(Default)]
pub struct Frequencies {
    probabilities: Probabilities,
    /// One for each loop, then one for the function.
    levels: Vec<Level>,
    next_member: IdMap<Block, Option<Block>>,
    /// The flow into a block for each unit through the header of the loop that it is a member of.
    flow: IdMap<Block, f32>,
    exits: Vec<Exit>,
    budget: usize,
}

/// The loop around `block`, in which a header stands for its whole loop.
pub(crate) fn enclosing(loops: &Loops, block: Block) -> Option<Loop> {
    loops.headed_by(block).map_or(loops.innermost(block), |own| loops.parent(own))
}

impl Frequencies {
    fn level(&mut self, id: Option<Loop>) -> &mut Level {
        let index = id.map_or(self.levels.len() - 1, Id::index);
        &mut self.levels[index]
    }

    /// Takes a step from the budget, if one is left.
    fn spend(&mut self) -> bool {
        self.budget.checked_sub(1).inspect(|&left| self.budget = left).is_some()
    }

    /// Passes `flow` along an edge to `to`, while `level` is being solved.
    fn send(&mut self, loops: &Loops, level: Option<Loop>, mut to: Block, flow: f32) {
        match level {
            Some(level) if to == loops.header(level) => {}
            Some(level) if !loops.contains(level, to) => self.exits.push(Exit { to, flow }),
            _ => {
                // Inner loops are single nodes by now, which their headers stand for.
                while let Some(inner) = enclosing(loops, to).filter(|&inner| Some(inner) != level) {
                    if !self.spend() {
                        return;
                    }
                    to = loops.header(inner);
                }
                self.flow[to] += flow;
            }
        }
    }

    fn send_along_edges(&mut self, function: &Function, loops: &Loops, level: Option<Loop>, from: Block, flow: f32) {
        for (&to, probability) in function.successors(from).iter().zip(function.probabilities(from)) {
            self.send(loops, level, to, flow * probability);
        }
    }

    /// Finds the flow into each member of `level`, its exits, and how often it repeats.
    fn solve(&mut self, function: &Function, loops: &Loops, level: Option<Loop>) {
        let start = self.exits.len();
        match level {
            Some(level) => self.send_along_edges(function, loops, Some(level), loops.header(level), 1.0),
            None => self.flow[function.entry()] = 1.0,
        }
        let mut next = self.level(level).first_member;
        while let Some(member) = next {
            next = self.next_member[member];
            let flow = self.flow[member].max(MIN_FREQUENCY);
            let Some(inner) = loops.headed_by(member) else {
                self.send_along_edges(function, loops, level, member, flow);
                continue;
            };
            // All that enters an inner loop comes out of its exits.
            for index in self.level(Some(inner)).exits.clone() {
                let Exit { to, flow: share } = self.exits[index];
                if level.is_none_or(|level| loops.contains(level, to)) || self.spend() {
                    self.send(loops, level, to, flow * share);
                }
            }
        }
        self.merge_exits(start);
        let leaving = self.exits[start..].iter().map(|exit| exit.flow).sum::<f32>().max(f32::MIN_POSITIVE);
        self.exits[start..].iter_mut().for_each(|exit| exit.flow /= leaving);
        let exits = start..self.exits.len();
        *self.level(level) = Level { first_member: None, repeats: (1.0 / leaving).min(MAX_REPEATS), exits };
    }

    /// Leaves one exit for each target, so that a deep nest with one common exit does not carry them all outward.
    fn merge_exits(&mut self, start: usize) {
        self.exits[start..].sort_by_key(|exit| exit.to);
        let mut end = start;
        for index in start..self.exits.len() {
            if end > start && self.exits[end - 1].to == self.exits[index].to {
                self.exits[end - 1].flow += self.exits[index].flow;
            } else {
                self.exits[end] = self.exits[index];
                end += 1;
            }
        }
        self.exits.truncate(end);
    }
}

impl Pass for Frequencies {
    fn name(&self) -> &'static str {
        "frequencies"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn precedes(&self) -> Properties {
        Properties::ALLOCATED
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.attributes.flags.contains(FunctionFlags::HAS_FREQUENCIES) {
            return Ok(());
        }
        function.attributes.flags.insert(FunctionFlags::HAS_FREQUENCIES);
        let (order, loops) = (context.analysis::<BlockOrder>(function), context.analysis::<Loops>(function));
        self.probabilities.guess(function, &order, &loops);

        self.levels.clear();
        self.levels.resize(loops.all().len() + 1, Level::default());
        self.next_member.reset(function.block_count(), None);
        self.flow.reset(function.block_count(), 0.0);
        self.exits.clear();
        self.budget = STEPS_PER_BLOCK * order.blocks().len() + EXTRA_STEPS;
        // Each level gets a list of its members in reverse postorder.
        for &block in order.blocks().iter().rev() {
            self.next_member[block] = self.level(enclosing(&loops, block)).first_member.replace(block);
        }
        for level in loops.all().map(Some).chain([None]) {
            self.solve(function, &loops, level);
        }
        // A header comes before its members, so its frequency is known when they need it.
        for &block in order.blocks() {
            let around = enclosing(&loops, block).map_or(1.0, |around| function.block(loops.header(around)).frequency);
            let repeats = loops.headed_by(block).map_or(1.0, |own| self.levels[own.index()].repeats);
            function.block_mut(block).frequency =
                ((around * self.flow[block]).max(MIN_FREQUENCY) * repeats).min(MAX_FREQUENCY);
        }
        Ok(())
    }
}
