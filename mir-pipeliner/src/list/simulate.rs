//! The cycles that a loop of one block takes for each pass, in the steady state, by the model.
//!
//! It runs the loop for a while and times the second half. In order, an instruction issues after the one before it. Out
//! of order, it issues as soon as its inputs and units are ready and it has entered the window, which it does when the
//! instruction a window's length before it has retired.

use super::clock::Clock;
use super::region::Region;
use crate::cost::COPY_SLOTS;
use crate::model::FREE;
use crate::{Issue, Model};

/// Each half runs at least this many instructions more than the window holds.
const MIN_INSTRUCTIONS: usize = 16;

#[derive(Default)]
pub(super) struct Simulator {
    clock: Clock,
    /// The cycle of each item in each pass.
    issued: Vec<u32>,
    /// The cycle by which each entry of the window so far, and all before it, are done.
    retired: Vec<u32>,
}

impl Simulator {
    /// `order` lists all items of `region`.
    pub(super) fn cycles(&mut self, model: &Model, region: &Region, order: &[usize]) -> f64 {
        let size = order.len();
        let window = if model.kind == Issue::OutOfOrder { model.window as usize } else { 0 };
        // A short loop may take turns between two patterns, or need some passes to fill the window.
        let half = 1 + (window + MIN_INSTRUCTIONS) / size;
        self.clock.reset();
        self.retired.clear();
        self.issued.clear();
        self.issued.resize(2 * half * size, 0);
        let (mut middle, mut end) = (0, 0);
        for pass in 0..2 * half {
            for &index in order.iter().filter(|&&index| region.items[index].class != FREE) {
                let item = &region.items[index];
                let inputs = region.inputs(index).filter(|input| !input.is_order && input.distance as usize <= pass);
                let ready = inputs
                    .map(|at| self.issued[(pass - at.distance as usize) * size + at.from] + at.latency)
                    .max()
                    .unwrap_or(0);
                let class = &model.classes[item.class];
                let entries = if model.is_window_in_slots { (class.slots as usize).clamp(1, window.max(1)) } else { 1 };
                let cycle = if window == 0 {
                    self.clock.first_in_order(model, item.class, ready, false)
                } else {
                    let room =
                        (self.retired.len() + entries - 1).checked_sub(window).map_or(0, |oldest| self.retired[oldest]);
                    self.clock.first_free(model, item.class, ready.max(room + 1))
                };
                self.clock.issue(model, item.class, cycle);
                self.issued[pass * size + index] = cycle;
                end = if window == 0 { cycle } else { end.max(cycle + class.latency + 1) };
                self.retired.extend(std::iter::repeat_n(end, entries));
            }
            if pass + 1 == half {
                middle = end;
            }
        }
        let copies = f64::from(region.copies * COPY_SLOTS) * model.plain_cycles();
        f64::from(end - middle) / half as f64 + copies
    }
}
