//! Finds which variables may be alive at once.
//!
//! A variable may be alive wherever a path leads from one of its starts without passing one of its ends. If two are
//! alive at once, one was alive when the other started, so only starts are tested. That is more exact than comparing
//! whole ranges: variables that are never ended, as on paths that unwind, reach the same joins without ever meeting.
//!
//! The function is reduced to its markers and the ends of its blocks. Variables flow through those 64 at a time, so a
//! round takes time only in the places where one of its variables lives.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use mir_core::{Block, BlockOrder, Context, Function, IdMap, Opcode, Slot};

use super::marked_slot;

const ROUND_SIZE: usize = u64::BITS as usize;

/// The steps and conflicts that a function may take: so many, and some for each point. Thousands of variables that
/// are all alive at once would take quadratic time and memory, and those that are left then keep their own slots.
const BASE_BUDGET: usize = 1 << 20;
const BUDGET_PER_POINT: usize = 32;

/// A marker, with its variable's place in the list of variables, or the end of a block.
#[derive(Clone, Copy)]
enum Point {
    Start(u32),
    End(u32),
    Leave(Block),
}

#[derive(Default)]
pub(super) struct Conflicts {
    number_for_slot: IdMap<Slot, Option<u32>>,
    /// Block by block in reverse postorder.
    points: Vec<Point>,
    first_point: IdMap<Block, usize>,
    /// The variable and the point of each start, sorted.
    starts: Vec<(u32, usize)>,
    /// For each point, a bit for each variable of this round that may be alive just before it.
    alive: Vec<u64>,
    /// The points at which that is not zero.
    reached: Vec<usize>,
    /// The points whose variables have yet to flow on. Taking the earliest first lets most be visited once.
    pending: BinaryHeap<Reverse<usize>>,
    /// For each variable, the earlier ones in the list that it conflicts with. One may be named twice.
    earlier: Vec<Vec<u32>>,
    steps: usize,
}

impl Conflicts {
    /// The earlier variables that the one at `number` may be alive with.
    pub(super) fn earlier(&self, number: usize) -> impl Iterator<Item = usize> {
        self.earlier[number].iter().map(|&other| other as usize)
    }

    /// Finds the conflicts among the first of `variables`, and returns how many those are.
    pub(super) fn find(&mut self, function: &Function, context: &mut Context<'_>, variables: &[Slot]) -> usize {
        self.list_points(function, &context.analysis::<BlockOrder>(function), variables);
        if self.earlier.len() < variables.len() {
            self.earlier.resize_with(variables.len(), Vec::new);
        }
        self.earlier[..variables.len()].iter_mut().for_each(Vec::clear);
        self.alive.clear();
        self.alive.resize(self.points.len(), 0);
        self.steps = 0;
        let budget = BASE_BUDGET + BUDGET_PER_POINT * self.points.len();
        for first in (0..variables.len()).step_by(ROUND_SIZE) {
            if self.steps > budget {
                return first;
            }
            self.flow(function, first);
            self.note_conflicts(first);
        }
        variables.len()
    }

    fn list_points(&mut self, function: &Function, order: &BlockOrder, variables: &[Slot]) {
        self.number_for_slot.reset(function.frame.slots.len(), None);
        for (number, &slot) in variables.iter().enumerate() {
            self.number_for_slot[slot] = Some(number as u32);
        }
        self.points.clear();
        self.starts.clear();
        self.first_point.reset(function.block_count(), 0);
        for &block in order.blocks() {
            self.first_point[block] = self.points.len();
            for inst in function.insts(block) {
                let Some(number) = marked_slot(function, inst).and_then(|slot| self.number_for_slot[slot]) else {
                    continue;
                };
                if function.opcode(inst) == Opcode::G_LIFETIME_START {
                    self.starts.push((number, self.points.len()));
                    self.points.push(Point::Start(number));
                } else {
                    self.points.push(Point::End(number));
                }
            }
            self.points.push(Point::Leave(block));
        }
        self.starts.sort_unstable();
    }

    /// Notes that `variables` may be alive before `point`, and returns whether that is news.
    fn arrive(&mut self, point: usize, variables: u64) -> bool {
        let known = self.alive[point];
        if known == 0 && variables != 0 {
            self.reached.push(point);
        }
        self.alive[point] |= variables;
        self.steps += 1;
        self.alive[point] != known
    }

    /// Finds where the variables of the round that begins with the one at `first` may be alive.
    fn flow(&mut self, function: &Function, first: usize) {
        let bit = |number: u32| match (number as usize).checked_sub(first) {
            Some(place) if place < ROUND_SIZE => 1 << place,
            _ => 0,
        };
        let mut next = self.starts.partition_point(|&(number, _)| (number as usize) < first);
        while let Some(&(number, point)) = self.starts.get(next).filter(|&&(number, _)| bit(number) != 0) {
            self.arrive(point + 1, bit(number));
            self.pending.push(Reverse(point + 1));
            next += 1;
        }
        while let Some(Reverse(mut point)) = self.pending.pop() {
            loop {
                let mut alive = self.alive[point];
                match self.points[point] {
                    Point::Start(_) => {}
                    Point::End(number) => alive &= !bit(number),
                    Point::Leave(block) => break self.leave(function, block, alive),
                }
                point += 1;
                if !self.arrive(point, alive) {
                    break;
                }
            }
        }
    }

    fn leave(&mut self, function: &Function, block: Block, alive: u64) {
        for &successor in function.successors(block) {
            let point = self.first_point[successor];
            if self.arrive(point, alive) {
                self.pending.push(Reverse(point));
            }
        }
    }

    /// Notes a conflict for each variable of the round that is alive at another's start, and ends the round.
    fn note_conflicts(&mut self, first: usize) {
        for point in self.reached.drain(..) {
            let mut alive = std::mem::take(&mut self.alive[point]);
            let Point::Start(started) = self.points[point] else { continue };
            while alive != 0 {
                let other = first as u32 + alive.trailing_zeros();
                alive &= alive - 1;
                if other != started {
                    self.earlier[other.max(started) as usize].push(other.min(started));
                    self.steps += 1;
                }
            }
        }
    }
}
