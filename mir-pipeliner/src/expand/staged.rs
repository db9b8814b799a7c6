//! The staged and the peeled layout. Both handle any number of iterations with no second copy of the loop.
//!
//! Each prolog block starts one iteration and then makes the source loop's own test. If no iteration follows, it leaves
//! for an epilog that finishes those in flight. With the three stages `L`, `M` and `S`, and `n` for the newest
//! iteration:
//!
//! ```text
//!   staged                                      peeled
//!
//!   prolog 0: L0 ---------------------.         prolog 0: L0 ---------------------.
//!       |                             |             |                             |
//!   prolog 1: M0 L1 ---------------.  |         prolog 1: M0 L1 ---------------.  |
//!       |                          |  |             |                          |  |
//!   kernel:   S(n-2) M(n-1) L(n)   |  |         kernel:   S(n-2) M(n-1) L(n)   |  |
//!       |                          |  |             |                          |  |
//!   epilog 1: S(n-1) <-------------'  |         epilog:   S(n-1) M(n) <--------'  |
//!       |                             |             |     S(n)                    |
//!   epilog 0: M(n) S(n) <-------------'             |                 epilog 0: M0 S0
//!       |                                           |                             |
//!     exit                                        exit <--------------------------'
//! ```
//!
//! A staged epilog block finishes one iteration, the oldest first. After prolog `k`, the iterations of age `k` down to
//! 0 are in flight, each as far on as it would be after the kernel. So that prolog can join the chain at epilog `k`.
//! To finish older iterations first is the source loop's order, and so breaks no dependence.
//!
//! That chain does not overlap the iterations. The peeled layout gives the kernel, and the last prolog block, an epilog
//! that does. The earlier prolog blocks keep their part of the chain.

use mir_core::Block;

use super::expander::{Branch, Expander, ONWARD};
use crate::{NotPipelined, Test};

struct Prolog {
    piece: usize,
    /// Whether another iteration follows the one that it starts.
    has_successor: Test,
}

impl Expander<'_> {
    /// Builds either layout, and returns the kernel.
    pub(super) fn staged(&mut self, is_peeled: bool) -> Result<Block, NotPipelined> {
        let entry = self.entry();
        let mut prologs = Vec::new();
        let mut last = entry;
        for row in 0..self.plan.stages - 1 {
            last = self.piece(&[last], 1);
            self.emit_row(last, |stage| (stage <= row).then_some(-stage))?;
            prologs.push(Prolog { piece: last, has_successor: self.has_successor(last, 0)? });
        }
        let kernel = self.kernel(last, None)?;
        let piece_of_row = |row: usize| prologs.get(row).map_or(kernel.piece, |prolog| prolog.piece);
        self.end(entry, None, piece_of_row(0));

        // The piece that runs into the next epilog block.
        let mut above = Some(kernel.piece);
        if prologs.is_empty() {
            // With one stage nothing is left to finish, but the live-out values need a block outside the kernel.
            let after = self.piece(&[kernel.piece], 0);
            self.end(kernel.piece, Some(kernel.back_edge), after);
            above = Some(after);
        }
        for (age, prolog) in prologs.iter().enumerate().rev() {
            let predecessors: Vec<usize> = above.into_iter().chain([prolog.piece]).collect();
            let follows_kernel = above == Some(kernel.piece);
            let is_interleaved = is_peeled && follows_kernel;
            let epilog = if is_interleaved {
                self.interleaved_epilog(&predecessors)?
            } else {
                self.finishing_epilog(&predecessors, age as i64)?
            };
            let target = self.names.block(piece_of_row(age + 1));
            self.end(prolog.piece, Some(Branch { test: prolog.has_successor, target, probability: ONWARD }), epilog);
            if let Some(above) = above {
                self.end(above, follows_kernel.then_some(kernel.back_edge), epilog);
            }
            if is_interleaved {
                // It has finished all iterations, so the rest of the chain starts afresh.
                self.leave(epilog)?;
                above = None;
            } else {
                above = Some(epilog);
            }
        }
        if let Some(last) = above {
            self.leave(last)?;
        }
        Ok(self.names.block(kernel.piece))
    }

    /// An epilog block that finishes the iteration which is `age` behind the newest. It has run stages 0 to `age`.
    fn finishing_epilog(&mut self, predecessors: &[usize], age: i64) -> Result<usize, NotPipelined> {
        let epilog = self.piece(predecessors, 0);
        for remaining in age + 1..self.plan.stages {
            self.emit_row(epilog, |stage| (stage == remaining).then_some(-1 - age))?;
        }
        Ok(epilog)
    }
}
