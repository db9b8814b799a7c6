//! An interval seen block by block, as a graph whose nodes are the edge bundles at which it is live.
//!
//! A *span* is the interval's part in one block. A *through* span crosses its block without a use, and is an edge of
//! the graph. Any other is a *use* span: it has uses, or starts or ends in its block.
//!
//! ```text
//! [ def ... ]--(0)--[ ....... ]--(1)--[ ... use ]
//!   use span   node   through    node   use span
//! ```

use crate::intervals::IntervalId;
use crate::numbering::{Point, PointRange};
use crate::occurrence::Role;
use crate::plan::Plan;
use crate::pool::PoolRange;

/// The part of one segment that lies in one block.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) extent: PointRange,
    /// The gaps of its block after the label and before the terminators.
    pub(super) first_gap: Point,
    pub(super) last_gap: Point,
    pub(super) frequency: f32,
    /// The nodes at the block's entry and exit, if it reaches them.
    pub(super) entry: Option<u32>,
    pub(super) exit: Option<u32>,
    /// Its occurrences that want a register, in [`Spans::uses`].
    pub(super) uses: PoolRange,
    pub(super) is_written: bool,
}

/// A through span, seen from the node at one of its ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Through {
    pub(super) span: u32,
    pub(super) far_node: u32,
}

#[derive(Default)]
pub(super) struct Spans {
    pub(super) all: Vec<Span>,
    pub(super) uses: Vec<Point>,
    /// The spans that have uses or an end inside their block. The others only pass through.
    pub(super) use_spans: Vec<u32>,
    bundle_for_node: Vec<u32>,
    node_for_bundle: Vec<Option<u32>>,
    /// For each node, its range in `through_spans`.
    through_for_node: Vec<PoolRange>,
    through_spans: Vec<Through>,
}

impl Span {
    /// The nodes at its entry and exit, if it is a through span.
    #[inline]
    pub(super) fn through_ends(&self) -> Option<(u32, u32)> {
        self.entry.zip(self.exit).filter(|_| self.uses.start == self.uses.end)
    }
}

impl Spans {
    pub(super) fn compute(&mut self, plan: &Plan, interval: IntervalId) {
        self.all.clear();
        self.uses.clear();
        self.use_spans.clear();
        // Only the entries of the last interval are cleared, so that the time is in the size of the intervals.
        self.bundle_for_node.drain(..).for_each(|bundle| self.node_for_bundle[bundle as usize] = None);
        self.node_for_bundle.resize(self.node_for_bundle.len().max(plan.numbering.bundle_count()), None);
        self.through_for_node.clear();
        let mut occurrences = plan.intervals.occurrences(interval);
        for segment in plan.intervals.segments(interval) {
            let ranks = plan.numbering.rank_at(segment.start)..=plan.numbering.rank_at(segment.end - 1);
            for block in &plan.numbering.blocks[ranks] {
                let extent = PointRange { start: segment.start.max(block.start), end: segment.end.min(block.end) };
                let (first_use, mut is_written) = (self.uses.len(), false);
                while let [occurrence, rest @ ..] = occurrences
                    && occurrence.point < extent.end
                {
                    is_written |= occurrence.role.contains(Role::WRITES);
                    if plan.intervals.wants_register(occurrence) {
                        self.uses.push(occurrence.point);
                    }
                    occurrences = rest;
                }
                let span = Span {
                    extent,
                    first_gap: block.first_gap(),
                    last_gap: block.last_gap(),
                    frequency: block.frequency,
                    entry: if extent.start == block.start { Some(self.node(block.entry_bundle)) } else { None },
                    exit: if extent.end == block.end { Some(self.node(block.exit_bundle)) } else { None },
                    uses: PoolRange::new(first_use, self.uses.len()),
                    is_written,
                };
                match span.through_ends() {
                    Some((entry, exit)) => {
                        self.through_for_node[entry as usize].end += 1;
                        self.through_for_node[exit as usize].end += 1;
                    }
                    None => self.use_spans.push(self.all.len() as u32),
                }
                self.all.push(span);
            }
        }
        self.index_through_spans();
    }

    /// The node for `bundle`, which may be new.
    #[inline(always)]
    fn node(&mut self, bundle: u32) -> u32 {
        *self.node_for_bundle[bundle as usize].get_or_insert_with(|| {
            self.bundle_for_node.push(bundle);
            self.through_for_node.push(PoolRange::default());
            self.bundle_for_node.len() as u32 - 1
        })
    }

    /// Turns the counts in `through_for_node` into ranges, and fills them.
    fn index_through_spans(&mut self) {
        let mut end = 0;
        for run in &mut self.through_for_node {
            run.reserve_counted(&mut end);
        }
        self.through_spans.resize(end as usize, Through::default());
        for (index, span) in (0..).zip(&self.all) {
            let Some((entry, exit)) = span.through_ends() else { continue };
            for (near, far) in [(entry, exit), (exit, entry)] {
                let run = &mut self.through_for_node[near as usize];
                self.through_spans[run.end as usize] = Through { span: index, far_node: far };
                run.end += 1;
            }
        }
    }

    pub(super) fn node_count(&self) -> usize {
        self.bundle_for_node.len()
    }

    /// The through spans that have an end at `node`.
    #[inline]
    pub(super) fn through_spans(&self, node: u32) -> &[Through] {
        &self.through_spans[self.through_for_node[node as usize].range()]
    }

    #[inline]
    pub(super) fn uses_of(&self, span: &Span) -> &[Point] {
        &self.uses[span.uses.range()]
    }

    /// What it costs to keep the interval on the stack between blocks, which a region split must beat. A block with
    /// uses needs a reload or a spill, and both if it changes a value that passes through it.
    pub(super) fn isolation_cost(&self) -> f32 {
        let used =
            self.use_spans.iter().map(|&span| &self.all[span as usize]).filter(|span| !span.uses.range().is_empty());
        let accesses =
            |span: &Span| if span.is_written && span.entry.is_some() && span.exit.is_some() { 2.0 } else { 1.0 };
        used.map(|span| span.frequency * accesses(span)).sum()
    }
}
