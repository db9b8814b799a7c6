//! Decides where a value that leaves a register for the stack is stored.
//!
//! The slot is stale only on paths from a definition in a register to the first departure for the stack. Those paths
//! form connected groups. Each group stores either at its definitions or at its departures, whichever runs less often;
//! a departure that no such path reaches stores nothing.

use mir_core::{Context, DisjointSets, Function, PReg};

use super::transfers::{Action, Transfer};
use crate::line::{Point, WRITE, gap_after, segment_at};
use crate::pieces::{Role, Stage};
use crate::plan::Plan;
use crate::transforms;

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

#[derive(Default)]
pub(super) struct StorePlacer {
    may_hoist: bool,
    events: Vec<Event>,
    groups: DisjointSets,
    /// For each group: the frequency of its definitions and of its departures.
    costs: Vec<[f32; 2]>,
    /// For each block: the value and the definition that last entered it.
    visitor_for_rank: Vec<(u32, u32)>,
    pending: Vec<Point>,
    budget: usize,
}

impl StorePlacer {
    pub(super) fn begin_function(&mut self, plan: &Plan, may_hoist: bool) {
        self.may_hoist = may_hoist;
        self.budget = 200_000 + 8 * plan.line.step_count();
        self.visitor_for_rank.clear();
        self.visitor_for_rank.resize(plan.line.blocks.len(), (u32::MAX, 0));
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
        if only.is_some_and(|only| only.register.is_none()) {
            return;
        }
        if only.is_some_and(is_rarest) || !self.trace(function, plan, value) {
            for (index, event) in (0..).zip(&mut self.events) {
                event.matters = event.register.is_some();
                self.groups.union(0, index);
            }
        }
        self.costs.clear();
        self.costs.resize(self.events.len(), [0.0; 2]);
        for (index, event) in (0..).zip(&self.events).filter(|event| event.1.matters) {
            self.costs[self.groups.find(index) as usize][usize::from(event.is_departure)] += event.frequency;
        }
        for (index, event) in (0..).zip(&self.events).filter(|event| event.1.matters) {
            let [at_definitions, at_departures] = self.costs[self.groups.find(index) as usize];
            let hoists = self.may_hoist && at_definitions <= at_departures;
            let Some(register) = event.register.filter(|_| hoists != event.is_departure) else { continue };
            let gap = if hoists { gap_after(event.point) } else { event.point };
            stores.push(Transfer { gap, action: Action::Store, register, value });
            if hoists {
                context.record(transforms::HOIST_SPILL, function, function.location(plan.line.inst_at(event.point)));
            }
        }
    }

    fn list_events(&mut self, plan: &Plan, departures: &[Transfer]) {
        self.events.clear();
        let mentions = plan.pieces.mentions(Plan::whole(departures[0].value)).iter();
        self.events.extend(mentions.filter(|mention| mention.role.contains(Role::WRITES)).map(|mention| {
            let piece = plan.pieces.owner(mention.id);
            let register = piece.register().filter(|_| piece.stage != Stage::Carrier);
            Event {
                point: mention.point + WRITE,
                frequency: mention.frequency,
                register,
                is_departure: false,
                matters: false,
            }
        }));
        self.events.extend(departures.iter().map(|&Transfer { gap, register, .. }| {
            let frequency = plan.line.block_at(gap).frequency;
            Event { point: gap, frequency, register: Some(register), is_departure: true, matters: false }
        }));
        self.events.sort_unstable_by_key(|event| event.point);
    }

    /// Follows the stale paths from each definition. Returns false if the budget runs out.
    fn trace(&mut self, function: &Function, plan: &Plan, value: u32) -> bool {
        let segments = plan.pieces.segments(Plan::whole(value));
        for source in 0..self.events.len() as u32 {
            let Event { point, register: Some(_), is_departure: false, .. } = self.events[source as usize] else {
                continue;
            };
            self.pending.clear();
            self.pending.push(point);
            while let Some(point) = self.pending.pop() {
                let Some(segment) = segment_at(segments, point) else { continue };
                let block = plan.line.block_at(point);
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
                let successors = function.successors(block.block);
                let Some(left) = self.budget.checked_sub(successors.len()) else { return false };
                self.budget = left;
                for rank in successors.iter().map(|&successor| plan.line.rank_of(successor)) {
                    let (visitor, start) = (&mut self.visitor_for_rank[rank], plan.line.blocks[rank].start);
                    if visitor.0 == value {
                        self.groups.union(source, visitor.1);
                    } else if segment_at(segments, start).is_some() {
                        *visitor = (value, source);
                        self.pending.push(start);
                    }
                }
            }
        }
        true
    }
}
