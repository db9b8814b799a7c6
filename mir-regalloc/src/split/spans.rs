//! A piece seen block by block, as a graph whose nodes are the edge bundles at which it is live.

use crate::line::{Point, Segment};
use crate::pieces::{PieceId, Role, Run};
use crate::plan::Plan;

/// The part of one segment that lies in one block.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) extent: Segment,
    pub(super) first_gap: Point,
    pub(super) last_gap: Point,
    pub(super) frequency: f32,
    /// The nodes at the block's entry and exit, if it reaches them.
    pub(super) entry: Option<u32>,
    pub(super) exit: Option<u32>,
    /// Its mentions that want a register, in [`Spans::uses`].
    pub(super) uses: Run,
    pub(super) is_written: bool,
}

#[derive(Default)]
pub(super) struct Spans {
    pub(super) all: Vec<Span>,
    pub(super) uses: Vec<Point>,
    /// The spans that have uses or an end inside their block. The others only pass through.
    pub(super) busy: Vec<u32>,
    bundle_for_node: Vec<u32>,
    node_for_bundle: Vec<Option<u32>>,
    /// For each node, its run of `passages`.
    passages_for_node: Vec<Run>,
    /// A span that passes through its block, and the node at its other end.
    passages: Vec<(u32, u32)>,
}

impl Span {
    #[inline]
    pub(super) fn passage(&self) -> Option<(u32, u32)> {
        self.entry.zip(self.exit).filter(|_| self.uses.start == self.uses.end)
    }
}

impl Spans {
    pub(super) fn compute(&mut self, plan: &Plan, piece: PieceId) {
        self.all.clear();
        self.uses.clear();
        self.busy.clear();
        self.bundle_for_node.drain(..).for_each(|bundle| self.node_for_bundle[bundle as usize] = None);
        self.node_for_bundle.resize(self.node_for_bundle.len().max(plan.line.bundle_count()), None);
        self.passages_for_node.clear();
        let mut mentions = plan.pieces.mentions(piece);
        for segment in plan.pieces.segments(piece) {
            for block in &plan.line.blocks[plan.line.rank_at(segment.start)..=plan.line.rank_at(segment.end - 1)] {
                let extent = Segment { start: segment.start.max(block.start), end: segment.end.min(block.end) };
                let (first_use, mut is_written) = (self.uses.len(), false);
                while let [mention, rest @ ..] = mentions
                    && mention.point < extent.end
                {
                    is_written |= mention.role.contains(Role::WRITES);
                    if plan.pieces.wants_register(mention) {
                        self.uses.push(mention.point);
                    }
                    mentions = rest;
                }
                let span = Span {
                    extent,
                    first_gap: block.first_gap(),
                    last_gap: block.last_gap(),
                    frequency: block.frequency,
                    entry: if extent.start == block.start { Some(self.node(block.entry_bundle)) } else { None },
                    exit: if extent.end == block.end { Some(self.node(block.exit_bundle)) } else { None },
                    uses: Run::new(first_use, self.uses.len()),
                    is_written,
                };
                match span.passage() {
                    Some((entry, exit)) => {
                        self.passages_for_node[entry as usize].end += 1;
                        self.passages_for_node[exit as usize].end += 1;
                    }
                    None => self.busy.push(self.all.len() as u32),
                }
                self.all.push(span);
            }
        }
        self.index_passages();
    }

    #[inline(always)]
    fn node(&mut self, bundle: u32) -> u32 {
        *self.node_for_bundle[bundle as usize].get_or_insert_with(|| {
            self.bundle_for_node.push(bundle);
            self.passages_for_node.push(Run::default());
            self.bundle_for_node.len() as u32 - 1
        })
    }

    /// Turns the counts in `passages_for_node` into runs, and fills them.
    fn index_passages(&mut self) {
        let mut end = 0;
        for run in &mut self.passages_for_node {
            end += std::mem::replace(run, Run { start: end, end }).end;
        }
        self.passages.resize(end as usize, (0, 0));
        for (index, span) in (0..).zip(&self.all) {
            let Some((entry, exit)) = span.passage() else { continue };
            for (near, far) in [(entry, exit), (exit, entry)] {
                let run = &mut self.passages_for_node[near as usize];
                self.passages[run.end as usize] = (index, far);
                run.end += 1;
            }
        }
    }

    pub(super) fn node_count(&self) -> usize {
        self.bundle_for_node.len()
    }

    /// The spans that pass through a block at `node`, each with the node at its other end.
    #[inline]
    pub(super) fn passages(&self, node: u32) -> &[(u32, u32)] {
        &self.passages[self.passages_for_node[node as usize].range()]
    }

    #[inline]
    pub(super) fn uses_of(&self, span: &Span) -> &[Point] {
        &self.uses[span.uses.range()]
    }

    /// What it costs to keep the piece on the stack between blocks.
    pub(super) fn isolation_cost(&self) -> f32 {
        let used = self.busy.iter().map(|&span| &self.all[span as usize]).filter(|span| !span.uses.range().is_empty());
        let accesses =
            |span: &Span| if span.is_written && span.entry.is_some() && span.exit.is_some() { 2.0 } else { 1.0 };
        used.map(|span| span.frequency * accesses(span)).sum()
    }
}
