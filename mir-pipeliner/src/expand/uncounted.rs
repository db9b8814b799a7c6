//! The expansion of a loop that only its [exits](crate::source) can end.
//!
//! Each row has the exits of the iteration that it starts, and is cut into a block at each. When one is taken, that
//! iteration is dropped, the older ones are finished, and the source loop runs the dropped one again. So the source
//! loop makes the last iteration's stores, picks the exit, and computes all that is read after it.
//!
//! With the stages `D`, which decides, `M` and `S`, and `n` for the newest iteration:
//!
//! ```text
//!   guards:    no overlap? ----------------------------------------.
//!   prolog 0:  D0 -------------------------------------------------|
//!   prolog 1:  M0 D1 ------------------ rest of the row --.        |
//!   kernel:    S(n-2) M(n-1) D(n) ----- rest of the row --|        |
//!                                                epilog:  S(n-1)   |
//!                                                         |        v
//!                                                         '--> the source loop, from iteration n
//! ```

use mir_core::{Block, Function, Inst, Opcode, Operand, Position};

use super::expander::{Branch, Ending, Expander, ONWARD};
use super::kernel::{Instance, Scheduled};
use super::{Expansion, LiveOut};
use crate::source::Chain;
use crate::{Layout, NotPipelined};

/// The iterations that the source loop is taken to run for each entry: the last, or all if a guard fails.
const RESUMED_TRIPS: f32 = 2.0;

/// What an expansion has if it ends in its source loop.
pub(crate) struct Resumption {
    /// The source loop's blocks.
    pub(crate) source: Chain,
    pub(crate) kernel: Vec<Block>,
    /// The blocks that compare pointers. All other branches are clones of exits.
    pub(crate) guards: Vec<Block>,
    /// How often the loop is entered in one call of its function.
    pub(super) entries: f32,
}

/// The clone of an exit. It is placed last, as completing a phi may append to its block.
pub(super) struct Exit {
    branch: Inst,
    block: Block,
    stays_in: Block,
    leaves_to: Block,
    /// The probability of leaving.
    probability: f32,
}

/// A part of a row that ends with an exit.
struct Segment {
    piece: usize,
    /// The operations before the exit.
    operations: Vec<Scheduled>,
    branch: Inst,
}

impl Expander<'_> {
    /// Builds the blocks. The exits that it returns are still to be [placed](Exit::place).
    pub(super) fn uncounted(&mut self, layout: Layout, entries: f32) -> Result<(Resumption, Vec<Exit>), NotPipelined> {
        let entry = self.entry();
        let guards = self.names.overlap_guards(self.schedule)?;
        let start = self.piece(&[], 0);
        // The way into the source loop for a run that has changed nothing yet.
        let afresh = (self.plan.stages > 1 || !guards.is_empty()).then(|| self.piece(&[], 0));
        let block_of_guard = |place: usize| guards.get(place).map_or(self.names.block(start), |guard| guard.block);
        self.endings.push(Ending { block: self.names.block(entry), branch: None, otherwise: block_of_guard(0) });
        for (place, guard) in guards.iter().enumerate() {
            let branch = Some(Branch { test: guard.test, target: block_of_guard(place + 1), probability: ONWARD });
            let otherwise = self.names.block(afresh.expect("there is a guard"));
            self.endings.push(Ending { block: guard.block, branch, otherwise });
        }

        let mut rows = Vec::new();
        let mut before = start;
        for row in 0..self.plan.stages {
            let segments = self.row_with_exits(before, row)?;
            before = segments[segments.len() - 1].piece;
            rows.push(segments);
        }
        self.end(start, None, rows[0][0].piece);

        let mut exits = Vec::new();
        let mut stopped = Vec::new();
        let kernel_row = rows.len() - 1;
        for (row, segments) in rows.iter().enumerate() {
            let ways_out = if let Some(afresh) = afresh.filter(|_| row == 0 && row != kernel_row) {
                // The first iteration has no older ones, so the source loop starts afresh.
                vec![afresh; segments.len()]
            } else {
                let (ways_out, last) = self.rest_of_row(segments, row == kernel_row)?;
                stopped.push(last);
                ways_out
            };
            let next_row = rows[kernel_row.min(row + 1)][0].piece;
            let leaves_row = if row == kernel_row { 1.0 / self.passes } else { 1.0 - ONWARD };
            for (place, segment) in segments.iter().enumerate() {
                exits.push(Exit {
                    branch: segment.branch,
                    block: self.names.block(segment.piece),
                    stays_in: self.names.block(segments.get(place + 1).map_or(next_row, |next| next.piece)),
                    leaves_to: self.names.block(ways_out[place]),
                    probability: leaves_row / segments.len() as f32,
                });
            }
        }

        // With the rest of the row done, the newest iteration that is not dropped has run stage 1.
        let after_kernel = stopped.pop().expect("the kernel has an exit");
        let drain = self.drain(after_kernel, &stopped, 1, layout)?;
        self.end(after_kernel, None, drain.first);
        for (&early, &landing) in stopped.iter().zip(&drain.landings) {
            self.end(early, None, landing);
        }
        self.resume(drain.last)?;
        if let Some(afresh) = afresh {
            self.make_rare(afresh);
            self.resume(afresh)?;
        }

        let resumption = Resumption {
            source: self.names.source.blocks.clone(),
            kernel: rows[kernel_row].iter().map(|segment| self.names.block(segment.piece)).collect(),
            guards: guards.iter().map(|guard| guard.block).collect(),
            entries,
        };
        Ok((resumption, exits))
    }

    /// The row whose oldest iteration is in stage `row`, behind the piece `before`. The last row is the kernel.
    fn row_with_exits(&mut self, before: usize, row: i64) -> Result<Vec<Segment>, NotPipelined> {
        let source = self.names.source;
        let is_kernel = row == self.plan.stages - 1;
        let order: Vec<Scheduled> =
            self.plan.order.iter().copied().filter(|operation| operation.stage <= row).collect();
        let mut segments: Vec<Segment> = Vec::new();
        let mut place = 0;
        for part in order.split_inclusive(|operation| source.exits.contains(&operation.node)) {
            let is_last = segments.len() + 1 == source.exits.len();
            let block = self.names.function.add_block();
            let piece = match segments.last() {
                None => self.names.add_piece(block, &[before], is_last.into(), is_kernel),
                Some(previous) => self.names.continue_piece(block, previous.piece, is_last.into()),
            };
            for &Scheduled { node, stage } in part {
                if is_kernel {
                    self.names.step_inductions(piece, &self.plan, place)?;
                }
                self.names.emit(piece, Instance { node, iteration: -stage })?;
                place += 1;
            }
            let branch = self.names.function.last_inst(block).expect("an exit was just emitted");
            self.names.function.remove(branch);
            if is_kernel {
                self.mark_as_kernel(block);
            }
            segments.push(Segment { piece, operations: part[..part.len() - 1].to_vec(), branch });
        }
        if is_kernel {
            let latch = segments[segments.len() - 1].piece;
            self.names.step_inductions(latch, &self.plan, place)?;
            self.names.set_latch(segments[0].piece, latch);
        }
        Ok(segments)
    }

    /// Builds what the older iterations have left of a row, as a chain that each exit joins further down. Returns the
    /// piece that each exit leads to, and the last of the chain. There, iteration 0 is the dropped one.
    fn rest_of_row(&mut self, segments: &[Segment], is_kernel: bool) -> Result<(Vec<usize>, usize), NotPipelined> {
        let mut ways_out = Vec::new();
        let mut chain = None;
        for (place, segment) in segments.iter().enumerate() {
            let next = segments.get(place + 1);
            // The last segment has counted its iteration as started, which is taken back here.
            let way_out = self.piece(&[segment.piece], if next.is_some() { 0 } else { -1 });
            let link = self.piece(&chain.into_iter().chain([way_out]).collect::<Vec<_>>(), 0);
            for before in chain.into_iter().chain([way_out]) {
                self.end(before, None, link);
            }
            for &Scheduled { node, stage } in next.iter().flat_map(|next| &next.operations) {
                if stage > 0 {
                    self.names.emit(link, Instance { node, iteration: -stage })?;
                }
            }
            if !is_kernel {
                self.make_rare(way_out);
                self.make_rare(link);
            }
            ways_out.push(way_out);
            chain = Some(link);
        }
        Ok((ways_out, chain.expect("a row has an exit")))
    }

    /// Makes `piece` go on in the source loop, with the values of its phis in the dropped iteration.
    fn resume(&mut self, piece: usize) -> Result<(), NotPipelined> {
        let values = self.values_at_end(piece, self.names.source.live_outs.iter().copied(), 0)?;
        self.exits.push(values);
        Ok(())
    }
}

impl Exit {
    /// Ends its block. The branch keeps its sense: it stays if its original, in the loop of `source`, does.
    pub(super) fn place(self, function: &mut Function, source: &[Block]) {
        let Self { branch, block, stays_in, leaves_to, probability } = self;
        let mut otherwise = stays_in;
        for operand in function.operands_mut(branch) {
            match operand {
                Operand::Block(target) if source.contains(target) => (*target, otherwise) = (stays_in, leaves_to),
                Operand::Block(target) => *target = leaves_to,
                _ => {}
            }
        }
        function.place(branch, Position::End(block));
        function.insert(Position::End(block), Opcode::JUMP, &[otherwise.into()], function.location(branch));
        function.add_edge(block, stays_in, 1.0 - probability);
        function.add_edge(block, leaves_to, probability);
    }
}

impl Expansion {
    /// Puts the expansion between the source loop and all that led to it.
    pub(super) fn attach_before_source(&self, function: &mut Function, resumption: &Resumption) {
        let (header, latch) = (self.source, resumption.source[resumption.source.len() - 1]);
        let (entry, join) = (self.blocks[0], self.blocks[self.blocks.len() - 1]);
        for outside in function.predecessors(header).to_vec().into_iter().filter(|&block| block != latch) {
            function.redirect_edges(outside, |old| if old == header { entry } else { old });
        }
        function.add_edge(join, header, 1.0);
        function.map_phi_predecessors(header, |from| Some(from).filter(|&from| from == latch));
        for &LiveOut { value, phi } in &self.live_outs {
            let own = function.definition(value).expect("it is the result of a phi");
            function.push_operands(own, &[function.value(phi, 0).into(), join.into()]);
        }
        for &block in &resumption.source {
            function.block_mut(block).frequency = resumption.entries * RESUMED_TRIPS;
        }
        function.block_mut(header).loop_hints.no_pipelining = true;
    }
}
