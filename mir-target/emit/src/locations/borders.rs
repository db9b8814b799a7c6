//! The stretch of code in which the variables of each inlined call are in view.

use mir_core::{IdMap, InlinedCall, Inst, Line};

use super::Sweep;
use crate::debug::Mark;

/// An instance comes into view before the inpub(super) struction of that number, or leaves it.
pub(super) struct Border {
    pub(super) at: usize,
    pub(super) instance: u32,
    pub(super) enters: bool,
}

impl Sweep<'_> {
    /// Where each instance comes into view and leaves it: around all code of its inlined call.
    pub(super) fn borders(&self, marks: &[(Inst, Mark)]) -> Vec<Border> {
        let function = self.function;
        let call_of = |line: Option<Line>| function.source_line(line?).inlined_by;
        let mut span_for_call = IdMap::<InlinedCall, Option<(usize, usize)>>::default();
        span_for_call.reset(function.inlined_calls().len(), None);
        let widen = |span: &mut Option<(usize, usize)>, (start, end): (usize, usize)| {
            *span = Some(span.map_or((start, end), |(first, last)| (first.min(start), last.max(end))));
        };
        let mut call = None;
        for (place, &(inst, _)) in marks.iter().enumerate() {
            let line = function.location(inst).line;
            call = if line.is_some() { call_of(line) } else { call };
            call.into_iter().for_each(|call| widen(&mut span_for_call[call], (place, place + 1)));
        }
        // An outer call comes first in the table.
        for (call, info) in function.inlined_calls().iter().rev() {
            if let Some((outer, span)) = call_of(info.line).zip(span_for_call[call]) {
                widen(&mut span_for_call[outer], span);
            }
        }
        let mut borders = Vec::new();
        for (instance, info) in (0..).zip(&self.instances).filter(|(_, info)| info.has_terms) {
            let span = info.location.inlined_by.map_or(Some((0, marks.len())), |call| span_for_call[call]);
            let Some((start, end)) = span else { continue };
            borders.extend([Border { at: start, instance, enters: true }, Border { at: end, instance, enters: false }]);
        }
        borders.sort_by_key(|border| border.at);
        borders
    }
}
