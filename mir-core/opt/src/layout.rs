//! Block placement: orders blocks so that likely edges fall through, then rotates and aligns loops.
//!
//! Every block ends in a barrier, so any order is right and only the number of taken branches is at stake. The *flow*
//! of an edge is how often it is taken.
//!
//! Blocks are placed one by one. The next is the likeliest successor whose important predecessors are placed; failing
//! that, a waiting block of the deepest open loop. So loops stay together, diamonds stay in order, and rare blocks go
//! to the end.
//!
//! Rotation then trades a jump in every iteration for one on entry:
//!
//! ```text
//! header: branch out if done              jump header
//! body:   ...                      =>     body:   ...
//!         jump header                     header: branch body unless done
//! ```

use std::collections::BinaryHeap;
use std::ops::Range;

use mir_core::{
    Block, BlockOrder, Context, Error, Function, FunctionFlags, IdMap, Loop, Loops, Pass, Properties, Transform,
};

use crate::frequencies::enclosing;

const ROTATED: Transform = Transform::new("layout.rotate", "loops rotated to save a jump");
const ALIGNED: Transform = Transform::new("layout.align", "loops aligned");

/// A join does not wait for an edge with less than this share of its hottest edge's flow.
const MINOR: f32 = 0.25;
/// A block goes out of line if it has less than this share of the flow to its likeliest sibling.
const RARE: f32 = 0.1;
/// Every rotation is tried for a loop of up to this many blocks. In a larger one, only a latch may move.
const MAX_ROTATED_BLOCKS: usize = 48;
/// Reordering a larger loop takes time in its size, so it is not done throughout a deep nest.
const MAX_DEPTH_OF_LARGE: u32 = 4;
/// What a jump costs beside a conditional branch that is taken.
const JUMP_COST: f32 = 1.5;
/// Only a block that runs this often in a call is aligned.
const MIN_ALIGNED_FREQUENCY: f32 = 2.0;
/// It must also run in this share of its loop's iterations.
const MIN_ALIGNED_SHARE: f32 = 0.2;
/// The padding before it may run in at most this share of its runs.
const MAX_PADDED_SHARE: f32 = 0.2;

#[derive(Clone, Copy)]
struct Edge {
    to: Block,
    flow: f32,
}

#[derive(Clone, Copy, Default)]
struct Placement {
    /// The greatest flow of a forward edge into it.
    hottest_edge: f32,
    /// Its important predecessors that are not placed yet.
    awaited: u32,
    place: Option<u32>,
}

/// A block that a placed one leads to. The greatest is placed first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Waiting {
    /// One more than the number of loops around it, or 0 if it is rare.
    depth: u32,
    is_ready: bool,
    /// Ready blocks go by how lately they became so, and others by reverse postorder.
    urgency: u32,
    block: Block,
}

/// The pass `layout`.
#[derive(Default)]
pub struct Layout {
    loop_align_log2: u8,
    states: IdMap<Block, Placement>,
    waiting: BinaryHeap<Waiting>,
    /// A clock that orders the blocks that become ready.
    ticks: u32,
    placed: Vec<Block>,
}

/// The edges that leave `block`, with their flow.
fn edges(function: &Function, block: Block) -> impl DoubleEndedIterator<Item = Edge> {
    let frequency = function.block(block).frequency;
    let probabilities = function.probabilities(block).iter();
    function
        .successors(block)
        .iter()
        .zip(probabilities)
        .map(move |(&to, probability)| Edge { to, flow: frequency * probability })
}

/// The branches that `block` takes if `next` follows it.
fn cost(function: &Function, block: Block, next: Option<Block>) -> f32 {
    let frequency = function.block(block).frequency;
    let falling = edges(function, block).take(2).find(|edge| Some(edge.to) == next);
    match (function.probabilities(block), falling) {
        ([_] | [_, _], Some(Edge { flow, .. })) => frequency - flow,
        ([_], None) => frequency * JUMP_COST,
        // The likelier edge takes the conditional branch, and the other a jump behind it.
        ([a, b], None) => frequency * (a.max(*b) + a.min(*b) * JUMP_COST),
        // A return or a jump table costs the same in any order.
        _ => 0.0,
    }
}

impl Layout {
    /// The pass that aligns the tops of hot loops to two to that power. The default aligns none.
    pub fn aligning_loops(loop_align_log2: u8) -> Self {
        Self { loop_align_log2, ..Self::default() }
    }

    /// Whether the target of an edge from `from` should wait until `from` is placed.
    fn is_important(&self, order: &BlockOrder, from: Block, Edge { to, flow }: Edge) -> bool {
        order.rank(from) < order.rank(to) && flow >= MINOR * self.states[to].hottest_edge
    }

    fn count_awaited(&mut self, function: &Function, order: &BlockOrder) {
        for &block in order.blocks() {
            for Edge { to, flow } in edges(function, block).filter(|edge| order.rank(block) < order.rank(edge.to)) {
                self.states[to].hottest_edge = self.states[to].hottest_edge.max(flow);
            }
        }
        for &block in order.blocks() {
            for edge in edges(function, block) {
                self.states[edge.to].awaited += u32::from(self.is_important(order, block, edge));
            }
        }
    }

    /// Places `block`, and returns the successor that it should fall into.
    fn place(&mut self, function: &Function, order: &BlockOrder, loops: &Loops, block: Block) -> Option<Block> {
        self.states[block].place = Some(self.placed.len() as u32);
        self.placed.push(block);
        let likeliest = edges(function, block).fold(0.0, |most: f32, edge| most.max(edge.flow));
        let mut best: Option<(Waiting, f32)> = None;
        for Edge { to, flow } in edges(function, block).rev() {
            self.states[to].awaited -= u32::from(self.is_important(order, block, Edge { to, flow }));
            if self.states[to].place.is_some() {
                continue;
            }
            // The way out of a loop is rare only beside the way in.
            let left = loops.innermost(block).filter(|&inner| !loops.contains(inner, to));
            let header_state = |left: Loop| self.states[loops.header(left)].hottest_edge;
            let is_rare = function.block(to).frequency < RARE * left.map_or(likeliest, header_state);
            let is_ready = self.states[to].awaited == 0;
            self.ticks += 1;
            let waiting = Waiting {
                depth: if is_rare { 0 } else { 1 + enclosing(loops, to).map_or(0, |around| loops.depth(around)) },
                is_ready: is_ready && !is_rare,
                urgency: if is_ready && !is_rare { self.ticks } else { !order.rank(to) },
                block: to,
            };
            if waiting.is_ready && best.is_none_or(|(other, most)| (waiting.depth, flow) >= (other.depth, most)) {
                self.waiting.extend(best.replace((waiting, flow)).map(|(other, _)| other));
            } else {
                self.waiting.push(waiting);
            }
        }
        // A block enters the heap once for each edge into it, and stale entries are dropped here.
        while self.waiting.peek().is_some_and(|top| self.states[top.block].place.is_some()) {
            self.waiting.pop();
        }
        let (best, _) = best?;
        // Finish a deeper loop before leaving it.
        if self.waiting.peek().is_some_and(|top| top.depth > best.depth) {
            self.waiting.push(best);
            return None;
        }
        Some(best.block)
    }

    /// Turns the run of the loop's blocks that starts at its header to where it takes the fewest branches.
    fn rotate(&mut self, function: &Function, loops: &Loops, id: Loop) -> bool {
        let header = loops.header(id);
        let start = self.states[header].place.unwrap_or(0) as usize;
        let inside =
            self.placed[start..].iter().take(MAX_ROTATED_BLOCKS + 1).take_while(|&&block| loops.contains(id, block));
        let end = start + inside.count();
        if start == 0 {
            return false;
        }
        if end - start > MAX_ROTATED_BLOCKS {
            return loops.depth(id) <= MAX_DEPTH_OF_LARGE && self.lead_with_latch(function, header, start);
        }
        let (before, last, after) = (self.placed[start - 1], self.placed[end - 1], self.placed.get(end).copied());
        let cost = |block, next| cost(function, block, next);
        // A rotation must save more than one branch for each entry. It changes only three pairs of neighbours.
        let (mut best_top, mut best_gain) = (start, self.states[header].hottest_edge);
        for top in start + 1..end {
            let (bottom, first) = (self.placed[top - 1], Some(self.placed[top]));
            let gain = cost(before, Some(header)) + cost(bottom, first) + cost(last, after)
                - (cost(before, first) + cost(bottom, after) + cost(last, Some(header)));
            if gain > best_gain {
                (best_top, best_gain) = (top, gain);
            }
        }
        self.turn(start..end, best_top);
        best_top != start
    }

    /// Puts the hottest block that only jumps back to `header`, which is at `start`, before it if that saves branches.
    fn lead_with_latch(&mut self, function: &Function, header: Block, start: usize) -> bool {
        let cost = |block, next| cost(function, block, next);
        let before = self.placed[start - 1];
        let gain = |&latch: &Block| {
            let place = self.states[latch].place? as usize;
            let (previous, after) = (*self.placed.get(place.checked_sub(1)?)?, self.placed.get(place + 1).copied());
            let gain = cost(before, Some(header)) + cost(previous, Some(latch)) + cost(latch, after)
                - (cost(before, Some(latch)) + cost(previous, after));
            (place > start && function.successors(latch).len() == 1).then_some((gain, place))
        };
        let best = function.predecessors(header).iter().filter_map(gain).max_by(|(a, _), (b, _)| a.total_cmp(b));
        let Some((_, place)) = best.filter(|&(gain, _)| gain > self.states[header].hottest_edge) else { return false };
        self.turn(start..place + 1, place);
        true
    }

    /// Rotates the blocks at `places` so that the one at `top` comes first.
    fn turn(&mut self, places: Range<usize>, top: usize) {
        self.placed[places.clone()].rotate_left(top - places.start);
        places.for_each(|place| self.states[self.placed[place]].place = Some(place as u32));
    }

    /// Whether `block` is the top of a hot loop, so that padding before it rarely runs.
    fn is_worth_aligning(&self, function: &Function, loops: &Loops, previous: Block, block: Block) -> bool {
        let frequency = function.block(block).frequency;
        let Some(inner) = loops.innermost(block).filter(|_| frequency >= MIN_ALIGNED_FREQUENCY) else { return false };
        let flow_from = |from: Block| function.block(from).frequency * function.probability(from, block);
        let is_behind = |&&from: &&Block| self.states[from].place >= self.states[block].place;
        frequency >= MIN_ALIGNED_SHARE * function.block(loops.header(inner)).frequency
            && function.successors(previous).len() <= 2
            && flow_from(previous) <= MAX_PADDED_SHARE * frequency
            && function.predecessors(block).iter().filter(is_behind).any(|&from| function.successors(from).len() <= 2)
    }
}

impl Pass for Layout {
    fn name(&self) -> &'static str {
        "layout"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SELECTED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[ROTATED, ALIGNED]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() == 1 {
            return Ok(());
        }
        let (order, loops) = (context.analysis::<BlockOrder>(function), context.analysis::<Loops>(function));
        self.states.reset(function.block_count(), Placement::default());
        self.placed.clear();
        self.ticks = 0;
        self.count_awaited(function, &order);
        let mut next = Some(function.entry());
        while let Some(block) = next {
            next = self.place(function, &order, &loops, block).or_else(|| Some(self.waiting.pop()?.block));
        }

        let is_for_size = function.attributes.flags.intersects(FunctionFlags::OPTIMISE_SIZE | FunctionFlags::COLD);
        for id in loops.all() {
            if !is_for_size && context.allows(ROTATED) && self.rotate(function, &loops, id) {
                context.record(ROTATED, function, function.location);
            }
        }
        if !is_for_size && self.loop_align_log2 > 0 && context.allows(ALIGNED) {
            for pair in self.placed.windows(2) {
                if self.is_worth_aligning(function, &loops, pair[0], pair[1]) {
                    let info = function.block_mut(pair[1]);
                    info.align_log2 = info.align_log2.max(self.loop_align_log2);
                    context.record(ALIGNED, function, function.location);
                }
            }
        }
        self.placed.extend(function.layout().iter().filter(|&&block| !order.is_reachable(block)));
        function.set_layout(&self.placed);
        Ok(())
    }
}
