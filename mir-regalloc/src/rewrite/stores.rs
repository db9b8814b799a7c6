//! Spill placement: decides where a value that leaves a register for the stack is stored.
//!
//! A *departure* is a split copy from a register to the stack. It needs a store only if the slot may be stale there,
//! and the slot is stale only on paths from a definition in a register to the first departure. Those paths form
//! connected groups. Each group stores either at all its definitions or at all its departures, whichever runs less
//! often; either way, every stale path passes a store. A departure that no such path reaches stores nothing.
//!
//! ```text
//! x = ..                    runs once: the store goes here
//! loop:  use x
//!        departure          runs in each iteration, and finds the slot current
//!        call f
//!        reload x
//! ```

use mir_core::{Context, DisjointSets, Function, PReg};

use super::action::{Action, Transfer};
use crate::intervals::Stage;
use crate::numbering::{Point, WRITE, gap_after, segment_at};
use crate::occurrence::Role;
use crate::plan::Plan;
use crate::transforms;

/// The edges that tracing may follow in one function: this many, and some more for each of its instructions.
const BASE_BUDGET: usize = 200_000;
const BUDGET_PER_STEP: usize = 8;

/// A definition or a departure of the value at hand.
#[derive(Clone, Copy)]
struct Event {
    /// The point at which a definition writes, or the gap of a departure.
    point: Point,
    frequency: f32,
    /// None for a definition after which the slot is current anyway.
    register: Option<PReg>,
    is_departure: bool,
    /// For a departure: whether the slot may be stale. For a definition: whether that may reach a departure.
    matters: bool,
}

/// How often a group would store, in each of the two ways.
#[derive(Clone, Copy, Default)]
struct Costs {
    at_definitions: f32,
    at_departures: f32,
}

/// The definition whose stale path last entered a block.
#[derive(Clone, Copy)]
struct Visitor {
    value: u32,
    event: u32,
}

#[derive(Default)]
pub(super) struct StorePlacer {
    may_hoist: bool,
    events: Vec<Event>,
    groups: DisjointSets,
    /// By the event that leads the group.
    costs: Vec<Costs>,
    visitor_for_rank: Vec<Visitor>,
    pending: Vec<Point>,
    budget: usize,
}

impl StorePlacer {
    pub(super) fn begin_function(&mut self, plan: &Plan, may_hoist: bool) {
        self.may_hoist = may_hoist;
        self.budget = BASE_BUDGET + BUDGET_PER_STEP * plan.numbering.step_count();
        self.visitor_for_rank.clear();
        self.visitor_for_rank.resize(plan.numbering.blocks.len(), Visitor { value: u32::MAX, event: 0 });
    }

    /// Appends the stores for the ascending `departures` of one value.
    pub(super) fn place(
        &mut self,
        function: &Function,
        context: &mut Context<'_>,
        plan: &Plan,
        departures: &[Transfer],
        stores: &mut Vec<Transfer>,
    ) {
        let value = departures[0].value;
        self.list_events(plan, departures);
        self.groups.clear();
        let mut definitions = self.events.iter().filter(|event| !event.is_departure);
        let only = definitions.next().filter(|_| definitions.next().is_none());
        let is_rarest = |only: &Event| self.events.iter().all(|event| event.frequency >= only.frequency);
        // The one definition writes the slot itself, or is stored from its spill temporary.
        if only.is_some_and(|only| only.register.is_none()) {
            return;
        }
        // One group of all events is always right, and the best if a sole definition runs least often.
        if only.is_some_and(is_rarest) || !self.trace(function, plan, value) {
            for (index, event) in (0..).zip(&mut self.events) {
                event.matters = event.register.is_some();
                self.groups.union(0, index);
            }
        }
        self.costs.clear();
        self.costs.resize(self.events.len(), Costs::default());
        for (index, event) in (0..).zip(&self.events).filter(|(_, event)| event.matters) {
            let costs = &mut self.costs[self.groups.find(index) as usize];
            let cost = if event.is_departure { &mut costs.at_departures } else { &mut costs.at_definitions };
            *cost += event.frequency;
        }
        for (index, event) in (0..).zip(&self.events).filter(|(_, event)| event.matters) {
            let Costs { at_definitions, at_departures } = self.costs[self.groups.find(index) as usize];
            let hoists = self.may_hoist && at_definitions <= at_departures;
            let Some(register) = event.register.filter(|_| hoists != event.is_departure) else { continue };
            let gap = if hoists { gap_after(event.point) } else { event.point };
            stores.push(Transfer { gap, action: Action::Store, register, value });
            if hoists {
                context.record(
                    transforms::HOIST_SPILL,
                    function,
                    function.location(plan.numbering.inst_at(event.point)),
                );
            }
        }
    }

    fn list_events(&mut self, plan: &Plan, departures: &[Transfer]) {
        self.events.clear();
        let occurrences = plan.intervals.occurrences(Plan::whole(departures[0].value)).iter();
        self.events.extend(occurrences.filter(|occurrence| occurrence.role.contains(Role::WRITES)).map(|occurrence| {
            let interval = plan.intervals.owner(occurrence.id);
            let register = interval.register().filter(|_| interval.stage != Stage::SpillTemp);
            Event {
                point: occurrence.point + WRITE,
                frequency: occurrence.frequency,
                register,
                is_departure: false,
                matters: false,
            }
        }));
        self.events.extend(departures.iter().map(|&Transfer { gap, register, .. }| {
            let frequency = plan.numbering.block_at(gap).frequency;
            Event { point: gap, frequency, register: Some(register), is_departure: true, matters: false }
        }));
        self.events.sort_unstable_by_key(|event| event.point);
    }

    /// Follows the stale paths from each definition. Returns false if the budget runs out.
    fn trace(&mut self, function: &Function, plan: &Plan, value: u32) -> bool {
        let segments = plan.intervals.segments(Plan::whole(value));
        for source in 0..self.events.len() as u32 {
            let Event { point, register: Some(_), is_departure: false, .. } = self.events[source as usize] else {
                continue;
            };
            self.pending.clear();
            self.pending.push(point);
            while let Some(point) = self.pending.pop() {
                let Some(segment) = segment_at(segments, point) else { continue };
                let block = plan.numbering.block_at(point);
                // The path ends at the next event in the block: a departure stores, and a definition starts its own.
                let next = self.events.partition_point(|event| event.point <= point);
                if let Some(event) = self.events.get_mut(next).filter(|event| event.point < segment.end.min(block.end))
                {
                    if event.is_departure {
                        event.matters = true;
                        self.groups.union(source, next as u32);
                        self.events[source as usize].matters = true;
                    }
                    continue;
                }
                if segment.end < block.end {
                    continue;
                }
                self.events[source as usize].matters = true;
                // It leaves the block. Paths that meet in a block are one group, and only the first goes on.
                let successors = function.successors(block.block);
                let Some(left) = self.budget.checked_sub(successors.len()) else { return false };
                self.budget = left;
                for rank in successors.iter().map(|&successor| plan.numbering.rank_of(successor)) {
                    let (visitor, start) = (&mut self.visitor_for_rank[rank], plan.numbering.blocks[rank].start);
                    if visitor.value == value {
                        self.groups.union(source, visitor.event);
                    } else if segment_at(segments, start).is_some() {
                        *visitor = Visitor { value, event: source };
                        self.pending.push(start);
                    }
                }
            }
        }
        true
    }
}
