//! The staged and the peeled layout. Both handle any number of iterations with no second copy of the loop.
//!
//! Each prolog block is a copy of the kernel without the stages that are still idle. It starts one iteration and then
//! makes the source loop's own test. If no iteration follows, it leaves for the [epilogs](super::epilogs), which finish
//! those in flight. With the three stages `L`, `M` and `S`, and `n` for the newest iteration:
//!
//! ```text
//!   staged                                      peeled
//!
//!   prolog 0: L0 ---------------------.         prolog 0: L0 ---------------------.
//!       |                             |             |                             |
//!   prolog 1: M0 L1 ---------------.  |         prolog 1: M0 L1 ---------------.  |
//!       |                          |  |             |                          |  |
//!   kernel:   S(n-2) M(n-1) L(n)   |  |         kernel:   S(n-2) M(n-1) L(n)   |  M0
//!       |                          |  |             |                          |  |
//!   epilog 1: S(n-1) <-------------'  |         epilog 1: S(n-1) M(n) <--------'  |
//!       |                             |             |                             |
//!   epilog 0: M(n) S(n) <-------------'         epilog 0: S(n) <------------------'
//! ```

use mir_core::Block;

use super::expander::{Branch, Expander, ONWARD};
use crate::{Layout, NotPipelined};

impl Expander<'_> {
    /// Builds either layout, and returns the kernel.
    pub(super) fn staged(&mut self, layout: Layout) -> Result<Block, NotPipelined> {
        let entry = self.entry();
        let mut prologs = Vec::new();
        let mut tests = Vec::new();
        let mut last = entry;
        for row in 0..self.plan.stages - 1 {
            last = self.piece(&[last], 1);
            self.emit_row(last, |stage| (stage <= row).then_some(-stage))?;
            prologs.push(last);
            tests.push(self.has_successor(last, 0)?);
        }
        let kernel = self.kernel(last, None)?;
        let drain = self.drain(kernel.piece, &prologs, 0, layout)?;

        let piece_of_row = |row: usize| prologs.get(row).copied().unwrap_or(kernel.piece);
        self.end(entry, None, piece_of_row(0));
        for (row, test) in tests.into_iter().enumerate() {
            let target = self.names.block(piece_of_row(row + 1));
            self.end(prologs[row], Some(Branch { test, target, probability: ONWARD }), drain.landings[row]);
        }
        self.end(kernel.piece, Some(kernel.back_edge), drain.first);
        self.leave(drain.last)?;
        Ok(self.names.block(kernel.piece))
    }
}
