//! The epilogs of the staged and the peeled layout, in which the kernel and all early exits end.
//!
//! They start as copies of the kernel, each with one more idle stage. Take five stages, and write `3b` for stage 3 of
//! the iteration `b`, where `a` is the newest:
//!
//! ```text
//!               peeled off           stages moved        what an exit from the prolog runs before it lands
//! epilog 3:     4d 3c 2b 1a          4d 3c 2b 1a         nothing
//! epilog 2:        4c 3b 2a             4c               3c 2b 1a
//! epilog 1:           4b 3a             3b 2a, 4b 3a     2b 1a
//! epilog 0:              4a                       4a     1a, 2a, 3a
//! ```
//!
//! A loop that ends in prolog block `k` has only the `k + 1` newest iterations in flight, and lands in epilog `k`.
//! No older iteration has a stage there or below. But the blocks above hold stages of its own iterations. Either the
//! exit runs those on its way, again as copies of the kernel with idle stages, or they *move* down into the block where
//! it lands. A value that a moved stage reads then passes through a phi there, which [`names`](super::names) makes.
//!
//! A move saves code but overlaps less. The peeled layout moves stages until no exit runs more of them by itself than
//! the first exit does. The staged layout moves all, so that each block finishes one iteration.
//!
//! A stage moves only past stages of older iterations, which cannot depend on it.

use super::expander::Expander;
use crate::{Layout, NotPipelined};

/// One stage of one iteration in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Work {
    /// The copy of the kernel that it came from, counted from 1.
    row: i64,
    /// How many iterations were started after it.
    age: i64,
}

/// Which stages each epilog block runs.
pub(crate) struct Epilogs {
    /// By the age of the iteration that the block finishes, so the last to run comes first.
    blocks: Vec<Vec<Work>>,
}

/// The pieces of the epilogs.
pub(super) struct Drain {
    /// Where the kernel goes on.
    pub(super) first: usize,
    /// Where each early exit goes on.
    pub(super) landings: Vec<usize>,
    pub(super) last: usize,
}

impl Epilogs {
    /// The epilogs for that many unfinished iterations, of which the oldest has one stage left.
    pub(crate) fn new(in_flight: usize, layout: Layout) -> Self {
        let count = in_flight as i64;
        let copy_of_kernel = |oldest| (0..=oldest).map(|age| Work { row: count - oldest, age }).collect();
        let mut epilogs = Self { blocks: (0..count).map(copy_of_kernel).collect() };
        let own_stages = if layout == Layout::Peeled { count - 1 } else { 0 };
        for landing in (0..in_flight.saturating_sub(1)).rev() {
            epilogs.move_stages_into(landing, own_stages / (landing as i64 + 1));
        }
        epilogs
    }

    /// Moves the stages of the iterations that land in a block down into it, apart from the first `rows_kept` rows.
    fn move_stages_into(&mut self, landing: usize, rows_kept: i64) {
        let moves = |work: &mut Work| work.age <= landing as i64 && work.row > rows_kept;
        let moved: Vec<Work> = self.blocks[landing + 1].extract_if(.., moves).collect();
        self.blocks[landing].splice(..0, moved);
    }

    /// The stages that an exit has to run before it lands in a block.
    fn missed_by(&self, landing: usize) -> Vec<Work> {
        let above = self.blocks[landing + 1..].iter().flatten().copied();
        let mut missed: Vec<Work> = above.filter(|work| work.age <= landing as i64).collect();
        missed.sort_by_key(|work| work.row);
        missed
    }
}

/// `work` as copies of the kernel.
fn rows(work: &[Work]) -> impl Iterator<Item = &[Work]> {
    work.chunk_by(|a, b| a.row == b.row)
}

impl Expander<'_> {
    /// Builds the epilogs behind the piece `kernel` and the `early` exits, which have 1, 2, ... iterations in flight.
    /// The newest iteration has run its stages up to `newest_stage`. The caller ends those pieces, and the last one.
    pub(super) fn drain(
        &mut self,
        kernel: usize,
        early: &[usize],
        newest_stage: i64,
        layout: Layout,
    ) -> Result<Drain, NotPipelined> {
        let epilogs = Epilogs::new(early.len(), layout);
        let mut shared = Vec::new();
        let mut landings = Vec::new();
        for (age, &exit) in early.iter().enumerate().rev() {
            let missed = epilogs.missed_by(age);
            let own = if missed.is_empty() { None } else { Some(self.epilog(&[exit], &missed, newest_stage)?) };
            let above = shared.last().copied();
            let block =
                self.epilog(&[above.unwrap_or(kernel), own.unwrap_or(exit)], &epilogs.blocks[age], newest_stage)?;
            for before in above.into_iter().chain(own) {
                self.end(before, None, block);
            }
            if let Some(own) = own {
                self.make_rare(own);
            }
            landings.push(own.unwrap_or(block));
            shared.push(block);
        }
        if shared.is_empty() {
            // Nothing is left to finish, but the values that leave need a block outside the kernel.
            shared.push(self.piece(&[kernel], 0));
        }
        landings.reverse();
        Ok(Drain { first: shared[0], landings, last: shared[shared.len() - 1] })
    }

    /// A piece that runs `work`, each row in the kernel's order.
    fn epilog(&mut self, predecessors: &[usize], work: &[Work], newest_stage: i64) -> Result<usize, NotPipelined> {
        let piece = self.piece(predecessors, 0);
        for row in rows(work) {
            let in_stage = |stage| row.iter().find(|work| newest_stage + work.row + work.age == stage);
            self.emit_row(piece, |stage| in_stage(stage).map(|work| -1 - work.age))?;
        }
        Ok(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As in the picture above.
    fn spell(work: &[Work]) -> String {
        let stage = |work: &Work| format!("{}{}", work.row + work.age, char::from(b'a' + work.age as u8));
        let row = |row: &[Work]| row.iter().rev().map(stage).collect::<Vec<_>>().join(" ");
        rows(work).map(row).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn stages_move_down_to_where_an_early_exit_lands() {
        let peeled = Epilogs::new(4, Layout::Peeled);
        assert_eq!([3, 2, 1, 0].map(|age| spell(&peeled.blocks[age])), ["4d 3c 2b 1a", "4c", "3b 2a, 4b 3a", "4a"]);
        assert_eq!([3, 2, 1, 0].map(|age| spell(&peeled.missed_by(age))), ["", "3c 2b 1a", "2b 1a", "1a, 2a, 3a"]);

        let staged = Epilogs::new(4, Layout::Staged);
        assert_eq!(
            [3, 2, 1, 0].map(|age| spell(&staged.blocks[age])),
            ["4d", "3c, 4c", "2b, 3b, 4b", "1a, 2a, 3a, 4a"]
        );
        assert!((0..4).all(|age| staged.missed_by(age).is_empty()));
    }
}
