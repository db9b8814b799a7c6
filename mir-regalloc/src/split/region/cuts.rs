//! Turns the zones of an interval's edge bundles into children, and into the points at which they take over.

use super::{RegionSplitter, Zone};
use crate::bitmap::Bounds;
use crate::candidates::Candidate;
use crate::intervals::Stage;
use crate::numbering::{Point, gap_after, gap_before};
use crate::plan::Plan;
use crate::split::SplitEditor;
use crate::split::spans::Span;

impl RegionSplitter {
    #[inline]
    fn zone(&self, node: Option<u32>) -> Zone {
        node.map_or(Zone::Outside, |node| self.zone_for_node[node as usize])
    }

    /// The first and last point of `span` at which the register of `zone` is taken.
    #[inline(always)]
    fn taken(plan: &Plan, candidate: Option<&Candidate>, zone: Zone, span: &Span) -> Option<Bounds> {
        plan.matrix.taken_in(candidate.filter(|_| zone == Zone::Free)?, span.extent)
    }

    /// Groups the nodes into children, and tells `editor` which child has each stretch of the interval.
    pub(super) fn mark_cuts(&mut self, plan: &Plan, editor: &mut SplitEditor, candidate: Option<&Candidate>) {
        self.parts.clear();
        for span in &self.spans.all {
            let zone = self.zone(span.entry);
            if let Some((entry, exit)) = span.entry.zip(span.exit)
                && zone == self.zone(span.exit)
                && Self::taken(plan, candidate, zone, span).is_none()
            {
                self.parts.union(entry, exit);
            }
        }
        self.child_for_node.clear();
        self.child_for_node.resize(self.spans.node_count(), None);
        self.spans_for_child.clear();
        editor.begin();
        for index in 0..self.spans.all.len() {
            let span = self.spans.all[index];
            // Most spans only pass by, far from the register.
            if let Some((entry, exit)) = span.through_ends()
                && self.zone_for_node[entry as usize] == Zone::Outside
                && self.zone_for_node[exit as usize] == Zone::Outside
            {
                let child = self.child_at(editor, entry);
                editor.cut(span.extent.start, child);
                continue;
            }
            let at_entry = span.entry.map(|node| self.child_at(editor, node));
            let at_exit = span.exit.map(|node| self.child_at(editor, node));
            self.cut_span(plan, editor, candidate, &span, [at_entry, at_exit]);
        }
    }

    /// The child that has the value at `node`.
    #[inline]
    fn child_at(&mut self, editor: &mut SplitEditor, node: u32) -> u32 {
        let stage = if self.zone(Some(node)) == Zone::Outside { Stage::Spill } else { Stage::Assign };
        *self.child_for_node[self.parts.find(node) as usize].get_or_insert_with(|| editor.add_child(stage))
    }

    /// Cuts one span. `at_entry` and `at_exit` are the children at its entry and exit, if it reaches them.
    ///
    /// ```text
    /// entry                                                            exit
    ///   | use  use |      ####   use   ####        | use |              #: the chosen register is taken
    ///   | entering |            middle             |    leaving        |
    ///            from                            until
    /// ```
    fn cut_span(
        &mut self,
        plan: &Plan,
        editor: &mut SplitEditor,
        candidate: Option<&Candidate>,
        span: &Span,
        [at_entry, at_exit]: [Option<u32>; 2],
    ) {
        let (entry_zone, exit_zone) = (self.zone(span.entry), self.zone(span.exit));
        // These are the children that are meant to have a register.
        let entering = at_entry.filter(|_| entry_zone != Zone::Outside);
        let leaving = at_exit.filter(|_| exit_zone != Zone::Outside);
        if let Some(child) = entering.or(leaving) {
            self.count_span(editor, child);
        }
        let (start, end) = (gap_before(span.extent.start), span.extent.end);
        let first_taken = Self::taken(plan, candidate, entry_zone, span).map(|taken| gap_before(taken.first));
        let last_taken = Self::taken(plan, candidate, exit_zone, span).map(|taken| gap_after(taken.last));
        let mut uses = self.spans.uses_of(span);
        // One child keeps the whole block, unless it is a remainder with several uses, which one reload could serve.
        if let Some(child) = at_entry.filter(|_| at_entry == at_exit)
            && first_taken.is_none()
            && (entering.is_some() || uses.len() < 2)
        {
            return editor.cut(start, child);
        }

        // The entering child keeps the uses before its interference, and the leaving child those after its own.
        let free_until = first_taken.unwrap_or(Point::MAX);
        let free_from = last_taken.unwrap_or(0);
        // A value that lives on must change hands before the terminators.
        let latest_cut = if span.exit.is_some() { span.last_gap } else { Point::MAX };
        let (mut from, mut until) = (start, end);
        if let Some(child) = entering {
            let kept = uses.partition_point(|&point| gap_after(point) <= free_until.min(latest_cut));
            from = uses[..kept].last().map_or(span.first_gap, |&point| gap_after(point));
            uses = &uses[kept..];
            editor.cut(start, child);
        }
        if leaving.is_some() {
            let left = uses.partition_point(|&point| point < free_from);
            until = uses.get(left).map_or(span.last_gap, |&point| gap_before(point));
            uses = &uses[..left];
            // If both can have their registers at one gap, a single copy there does, and there is no middle.
            if entering.is_some() && uses.is_empty() && free_from <= free_until {
                from = from.max(free_from);
                until = from;
            }
        }

        // The middle goes to the remainder, except that its uses get a local child if there are several, or if one lies
        // next to a child in a register.
        if from < until {
            let remainder_at_entry = at_entry.filter(|_| entering.is_none());
            let remainder_at_exit = at_exit.filter(|_| leaving.is_none());
            let cut_to_remainder = |editor: &mut SplitEditor, point: Point, remainder: Option<u32>| {
                let child = remainder.unwrap_or_else(|| editor.add_child(Stage::Spill));
                editor.cut(point, child);
            };
            let min_uses = if entering.is_some() || leaving.is_some() { 1 } else { 2 };
            if uses.len() >= min_uses {
                let first = if entering.is_some() { from } else { gap_before(uses[0]) };
                let last = if leaving.is_some() { until } else { gap_after(uses[uses.len() - 1]) };
                let last = last.min(latest_cut);
                if from < first {
                    cut_to_remainder(editor, from, remainder_at_entry.or(remainder_at_exit));
                }
                let local = editor.add_child(Stage::Assign);
                editor.cut(first, local);
                if last < until {
                    cut_to_remainder(editor, last, remainder_at_exit.or(remainder_at_entry));
                }
            } else {
                cut_to_remainder(editor, from, remainder_at_entry.or(remainder_at_exit));
            }
        }
        if let Some(child) = leaving {
            editor.cut(until, child);
        }
    }

    /// A child that reaches into every block of its parent is not split by regions again.
    fn count_span(&mut self, editor: &mut SplitEditor, child: u32) {
        self.spans_for_child.resize(self.spans_for_child.len().max(child as usize + 1), 0);
        self.spans_for_child[child as usize] += 1;
        if self.spans_for_child[child as usize] as usize == self.spans.all.len() {
            editor.set_stage(child, Stage::SplitBlocks);
        }
    }
}
