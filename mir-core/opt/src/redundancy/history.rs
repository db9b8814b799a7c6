//! The states of memory in one function, as a graph that leads from each back to those before it.
//!
//! Each write makes a new state, and so does a block whose predecessors end in different ones. This is SSA form for all
//! of memory as one variable.

use mir_core::{Block, Function, Id, IdMap, Inst};

use super::objects::{Objects, Place, Write};

/// The most states that one question visits.
const MAX_STEPS: usize = 128;
/// The most writes between a load and a join at which it is looked for on each edge.
const MAX_STEPS_TO_JOIN: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct State(u32);

mir_core::impl_id!(State);

enum Origin {
    /// The start of a block. `visit` is the number of the last question that came here.
    Join {
        block: Block,
        visit: u32,
    },
    Write {
        inst: Inst,
        write: Write,
        previous: State,
    },
}

#[derive(Clone, Copy)]
struct BlockStates {
    at_start: State,
    /// The states that its writes make follow each other from here.
    first_written: State,
    at_end: State,
}

/// A point in a block, for a walk over its instructions.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) state: State,
    upcoming: State,
}

#[derive(Default)]
pub(super) struct History {
    origins: IdMap<State, Origin>,
    states_for_block: IdMap<Block, Option<BlockStates>>,
    pending: Vec<State>,
    visit: u32,
}

impl History {
    /// Finds the states of `blocks`, each of which follows its dominators. Returns the number of their instructions.
    pub(super) fn build(&mut self, function: &Function, objects: &Objects, blocks: &[Block]) -> usize {
        self.origins.clear();
        self.states_for_block.reset(function.block_count(), None);
        self.visit = 0;
        let mut count = 0;
        for &block in blocks {
            let mut arriving = function.predecessors(block).iter().map(|&from| self.at_end(from));
            let agreed = arriving.next().flatten().filter(|&first| arriving.all(|state| state == Some(first)));
            let at_start = agreed.unwrap_or_else(|| self.origins.push(Origin::Join { block, visit: 0 }));
            let first_written = State::new(self.origins.len());
            let mut state = at_start;
            for inst in function.insts(block) {
                count += 1;
                if let Some(write) = objects.write_of(function, inst) {
                    state = self.origins.push(Origin::Write { inst, write, previous: state });
                }
            }
            self.states_for_block[block] = Some(BlockStates { at_start, first_written, at_end: state });
        }
        count
    }

    /// The state at the end of `block`, if that can run.
    pub(super) fn at_end(&self, block: Block) -> Option<State> {
        self.states_for_block[block].map(|states| states.at_end)
    }

    /// The state before the write that made `state`.
    pub(super) fn before(&self, state: State) -> State {
        if let Origin::Write { previous, .. } = self.origins[state] { previous } else { state }
    }

    pub(super) fn start_of(&self, block: Block) -> Point {
        let states = self.states_for_block[block].expect("the block can run");
        Point { state: states.at_start, upcoming: states.first_written }
    }

    /// If `inst`, which stands at `point`, writes: moves past it, and returns what it writes.
    #[inline]
    pub(super) fn pass(&mut self, point: &mut Point, inst: Inst) -> Option<&mut Write> {
        match self.origins.values_mut().get_mut(point.upcoming.index())? {
            Origin::Write { inst: writer, write, .. } if *writer == inst => {
                *point = Point { state: point.upcoming, upcoming: State::new(point.upcoming.index() + 1) };
                Some(write)
            }
            _ => None,
        }
    }

    /// Whether no write that `matters` lies on a path from `earlier` to `later`, which it dominates.
    pub(super) fn is_undisturbed(
        &mut self,
        function: &Function,
        earlier: State,
        later: State,
        matters: impl Fn(&Write) -> bool,
    ) -> bool {
        self.visit += 1;
        self.pending.clear();
        self.pending.push(later);
        let mut steps = 0;
        while let Some(mut state) = self.pending.pop() {
            while state != earlier {
                steps += 1;
                match &mut self.origins[state] {
                    _ if steps > MAX_STEPS => return false,
                    Origin::Write { write, .. } if matters(write) => return false,
                    Origin::Write { previous, .. } => state = *previous,
                    Origin::Join { visit, .. } if *visit == self.visit => break,
                    Origin::Join { block, visit } => {
                        *visit = self.visit;
                        let predecessors = function.predecessors(*block);
                        steps += predecessors.len();
                        if predecessors.is_empty() || steps > MAX_STEPS {
                            return false;
                        }
                        let states = predecessors.iter().filter_map(|&from| self.states_for_block[from]);
                        self.pending.extend(states.map(|states| states.at_end));
                        break;
                    }
                }
            }
        }
        true
    }

    /// The nearest block above `state` where different states meet, if nothing has changed `place` since.
    pub(super) fn join_above(
        &self,
        function: &Function,
        objects: &Objects,
        mut state: State,
        place: &Place,
    ) -> Option<Block> {
        for _ in 0..MAX_STEPS_TO_JOIN {
            match &self.origins[state] {
                Origin::Join { block, .. } => return Some(*block),
                Origin::Write { write, .. } if objects.may_change(function, write, place) => return None,
                Origin::Write { previous, .. } => state = *previous,
            }
        }
        None
    }
}
