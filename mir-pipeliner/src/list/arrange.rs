//! Top-down list scheduling of one region.
//!
//! An instruction is a candidate once all that it depends on is scheduled, so any choice among the candidates keeps the
//! dependences. The one that can issue soonest goes next, and a [`Priority`] breaks ties.
//!
//! Left alone, that would start every load at once and run out of registers. So only `reach` results may be computed
//! *ahead*: before the oldest instruction that is still unscheduled. That one is always a candidate and always
//! allowed, so the schedule cannot get stuck. In a loop, whose live values are counted, they must also find a register.

use super::BlockScheduler;
use crate::model::{FREE, MAX_CYCLES};

/// The rank of an instruction that is saved until just before the branch.
const SAVED: i64 = i64::MAX;

/// Which of the instructions that can issue soonest goes first.
#[derive(Clone, Copy)]
pub(super) enum Priority {
    /// The one with the longest path to the end.
    Height,
    /// The one that came first, though what the branch waits for gains a few places.
    Place,
    /// The same, but that many of the last instructions that do not hold up the branch are saved until just before it.
    PlaceSaving(usize),
    /// The one with the least latency, and last those that may finish out of turn. Where results are written in order,
    /// a pass then waits only once for its slow instructions, and stores fill that wait.
    Latency,
}

/// When an instruction issues. Within a cycle the quicker ones go first, as results may have to be written in order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct IssueTime {
    cycle: u32,
    latency: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ItemState {
    /// The least goes first.
    rank: i64,
    takes_register: bool,
    /// How many of its inputs are not scheduled yet.
    waiting: u32,
    /// The first cycle in which those that are have their results.
    ready: u32,
    /// The latest issue of what it depends on, which it must follow even within a cycle.
    after: IssueTime,
    issued: Option<IssueTime>,
}

impl BlockScheduler {
    /// Gives each item its rank, in one backward walk, and counts its inputs.
    fn rank(&mut self, priority: Priority) {
        let (items, movable) = (&self.region.items, self.region.movable);
        let width = self.model.issue_width();
        let is_by_height = matches!(priority, Priority::Height);
        self.states.clear();
        self.states.resize(items.len(), ItemState::default());
        let mut left_to_save = if let Priority::PlaceSaving(count) = priority { count } else { 0 };
        for (index, item) in items.iter().enumerate().rev() {
            let class = &self.model.classes[item.class];
            let state = &mut self.states[index];
            state.takes_register = self.region.takes_register(index);
            // So far its readers have kept the longest path in `rank`: to the end by height, and else to the branch.
            let path = if is_by_height { state.rank.max(class.latency.into()) } else { state.rank };
            state.rank = if is_by_height { -path } else { index as i64 - path * i64::from(width) };
            if matches!(priority, Priority::Latency) {
                let latency = if class.writes_in_order || item.has_result { class.latency } else { MAX_CYCLES };
                state.rank = i64::from(latency) * items.len() as i64 + index as i64;
            }
            if left_to_save > 0
                && !class.writes_in_order
                && !item.has_result
                && self.region.readers(index).next().is_none()
                && index < movable
            {
                state.rank = SAVED;
                left_to_save -= 1;
            }
            for input in self.region.inputs(index) {
                if input.distance == 0 {
                    self.states[index].waiting += 1;
                    let leads_to_branch = path > 0 && !input.is_order || index >= movable;
                    if is_by_height || leads_to_branch {
                        let from = &mut self.states[input.from];
                        from.rank = from.rank.max(path + i64::from(input.latency));
                    }
                } else if input.distance == 1 {
                    // The rest of the previous pass has already covered part of the latency.
                    let elapsed = (items.len() - input.from).div_ceil(width as usize) as u32;
                    self.states[index].ready = self.states[index].ready.max(input.latency.saturating_sub(elapsed));
                }
            }
        }
    }

    /// Fills `self.order` with all items of the region.
    pub(super) fn arrange(&mut self, priority: Priority, reach: usize) {
        self.rank(priority);
        let movable = self.region.movable;
        self.clock.reset();
        self.pressure.restart();
        self.order.clear();
        self.candidates.clear();
        self.candidates.extend((0..movable).filter(|&index| self.states[index].waiting == 0));
        self.candidates.sort_unstable_by_key(|&index| (self.states[index].rank, index));
        let mut oldest = 0;
        let mut ahead = 0;
        while !self.candidates.is_empty() {
            let (place, cycle) = self.choose(oldest, ahead < reach);
            let index = self.candidates.remove(place);
            self.issue(index, cycle);
            ahead += usize::from(self.states[index].takes_register);
            // What `oldest` passes is no longer ahead of its turn.
            while oldest < movable && (self.states[oldest].issued.is_some() || self.states[oldest].rank == SAVED) {
                ahead -= usize::from(self.states[oldest].takes_register);
                oldest += 1;
            }
        }
        self.order.sort_by_key(|&index| self.states[index].issued);
        self.order.extend(movable..self.region.items.len());
    }

    /// The place among the candidates of the one that goes next, and its cycle.
    #[inline]
    fn choose(&self, oldest: usize, has_spare_register: bool) -> (usize, u32) {
        const NEVER: u32 = u32::MAX;
        let now = self.clock.now;
        let is_saved = |index: usize| self.states[index].rank == SAVED;
        let (mut best_place, mut best_cycle) = (0, NEVER);
        // The candidates are in order of rank, so a later one must issue sooner to win. A saved one never beats others.
        for (place, &index) in self.candidates.iter().enumerate() {
            if best_cycle == now || best_cycle != NEVER && is_saved(index) && !is_saved(self.candidates[best_place]) {
                break;
            }
            let (item, state) = (&self.region.items[index], &self.states[index]);
            // What takes no time and waits for nothing gains nothing by going early.
            let gains_nothing = || item.class == FREE && self.region.inputs(index).next().is_none();
            let is_allowed = index == oldest
                || (!state.takes_register || has_spare_register && !gains_nothing()) && self.pressure.admits(index);
            let cycle = match item.class {
                _ if !is_allowed => continue,
                FREE => now,
                _ if state.ready >= best_cycle => continue,
                class => {
                    let may_lead = state.after <= IssueTime { cycle: now, latency: self.model.classes[class].latency };
                    self.clock.first_in_order(&self.model, class, state.ready, may_lead)
                }
            };
            if cycle < best_cycle {
                (best_place, best_cycle) = (place, cycle);
            }
        }
        assert!(best_cycle != NEVER, "the oldest instruction is ready");
        (best_place, best_cycle)
    }

    /// Schedules the item `index` in `cycle`, and adds the candidates that waited only for it.
    #[inline]
    fn issue(&mut self, index: usize, cycle: u32) {
        let class = self.region.items[index].class;
        let info = &self.model.classes[class];
        let latency = if info.writes_in_order && !info.leads { info.latency } else { 0 };
        let time = self.states[index].after.max(IssueTime { cycle, latency });
        self.clock.issue(&self.model, class, cycle);
        self.pressure.issue(index);
        self.order.push(index);
        self.states[index].issued = Some(time);
        for input in self.region.readers(index) {
            let reader = &mut self.states[input.to];
            reader.ready = reader.ready.max(cycle + input.latency);
            reader.after = reader.after.max(time);
            reader.waiting -= 1;
            if reader.waiting == 0 && input.to < self.region.movable {
                let key = (reader.rank, input.to);
                let place = self.candidates.partition_point(|&other| (self.states[other].rank, other) < key);
                self.candidates.insert(place, input.to);
            }
        }
    }
}
