//! The unrolled layout (modulo variable expansion): several copies of the kernel, behind guards.
//!
//! A value that lives longer than one pass through the kernel needs a copy on the back edge. A longer pass needs fewer
//! of those, and shares its steps and its branch among more iterations. With the three stages `L`, `M` and `S`, two
//! copies, and `n` for the newest iteration:
//!
//! ```text
//!   guards:  4 iterations or more, and no overlap? -- no --.
//!      |                                                   |
//!   prolog:  L0                                            |
//!      |     M0 L1                                         |
//!   kernel:  S(n-3) M(n-2) L(n-1)                          |
//!      |     S(n-2) M(n-1) L(n)    while 2 more follow     |
//!   epilog:  S(n-1) M(n)                                   v
//!      |     S(n)        any left? ------------- yes --> remainder: L M S, as in the source loop
//!      |                                                   |
//!    exit <------------------------------------------------'
//! ```
//!
//! The guards and the kernel's test make sure that every iteration which is started is one that the source loop runs.
//! They may stop early, because the remainder loop takes over from any iteration and has the exact test.

use mir_core::{Block, Inst, Operand, Position, VReg};
use rustc_hash::FxHashMap;

use super::expander::{Branch, Ending, Expander, Incoming, ONWARD};
use crate::NotPipelined;

/// The probability that iterations are left after the epilog.
const HAS_REMAINDER: f32 = 0.5;
/// The probability that the remainder loop repeats, for four iterations each time that it is entered.
const REMAINDER_REPEATS: f32 = 0.75;

impl Expander<'_> {
    /// Builds the layout, and returns the kernel.
    pub(super) fn unrolled(&mut self) -> Result<Block, NotPipelined> {
        let entry = self.entry();
        let guards = self.names.guards(entry, &self.plan, self.schedule)?;
        // The prolog is a first piece of its own, so that it bases nothing on what the guards computed.
        let prolog = self.piece(&[], self.plan.stages - 1);
        let limit = self.names.limit(self.names.block(prolog), &self.plan)?;
        for row in 0..self.plan.stages - 1 {
            self.emit_row(prolog, |stage| (stage <= row).then_some(row - stage))?;
        }
        let kernel = self.kernel(prolog, Some(limit))?;
        let epilog = self.interleaved_epilog(&[kernel.piece])?;
        let done = self.piece(&[epilog], 0);
        let resumed = self.piece(&[epilog], 0);
        let turned_away = self.piece(&[], 0);

        let test = self.has_successor(epilog, -1)?;
        self.end(prolog, None, kernel.piece);
        self.end(kernel.piece, Some(kernel.back_edge), epilog);
        self.end(epilog, Some(Branch { test, target: self.names.block(resumed), probability: HAS_REMAINDER }), done);
        self.leave(done)?;
        for (place, guard) in guards.iter().enumerate() {
            let target = guards.get(place + 1).map_or(self.names.block(prolog), |next| next.block);
            let branch = Some(Branch { test: guard.test, target, probability: ONWARD });
            self.endings.push(Ending { block: guard.block, branch, otherwise: self.names.block(turned_away) });
        }

        // On either way into the remainder loop, its phis start with their values in the next iteration to run.
        let source = self.names.source;
        let mut entries = Vec::new();
        for (piece, frequency) in [(turned_away, 1.0 - ONWARD), (resumed, HAS_REMAINDER)] {
            let entry = self.values_at_end(piece, source.phis.iter().map(|phi| phi.result), 0)?;
            self.names.function.block_mut(entry.block).frequency = frequency;
            entries.push(entry);
        }
        self.remainder(&entries);
        Ok(self.names.block(kernel.piece))
    }

    /// A copy of the source loop, entered from each of `entries` with those values for its phis.
    fn remainder(&mut self, entries: &[Incoming]) {
        let source = self.names.source;
        // With one way in, a target can prepare the loop there.
        let preheader = self.names.function.add_block();
        let mut initials = Vec::new();
        for (place, phi) in source.phis.iter().enumerate() {
            let inputs = entries.iter().map(|entry| (entry.values[place], entry.block));
            let merged = self.names.phi(preheader, phi.result, inputs);
            initials.push(self.names.function.value(merged, 0));
        }

        let function = &mut *self.names.function;
        let body = function.add_block();
        let after = function.add_block();
        let insts: Vec<Inst> = function.insts(source.block).collect();
        let results: Vec<VReg> = insts.iter().flat_map(|&inst| function.results(inst)).collect();
        let copy_for_value: FxHashMap<VReg, VReg> =
            results.into_iter().map(|value| (value, function.new_vreg_like(value))).collect();
        let renamed = |value: VReg| copy_for_value.get(&value).copied().unwrap_or(value);
        for (place, &inst) in insts.iter().enumerate() {
            let copy = function.duplicate(inst);
            let mut operands = function.operands(inst).to_vec();
            // A phi keeps only its back edge. Its new way in is added after the renaming.
            if let Some(phi) = source.phis.get(place) {
                operands.splice(1.., [phi.next.into(), source.block.into()]);
            }
            for operand in &mut operands {
                match operand {
                    Operand::Reg(register) => {
                        register.reg = register.reg.vreg().map_or(register.reg, |value| renamed(value).into())
                    }
                    Operand::Block(target) => *target = if *target == source.block { body } else { after },
                    _ => {}
                }
            }
            if let Some(&initial) = initials.get(place) {
                operands.extend([Operand::from(initial), preheader.into()]);
            }
            function.set_operands(copy, &operands);
            function.place(copy, Position::End(body));
        }
        function.add_edge(body, body, REMAINDER_REPEATS);
        function.add_edge(body, after, 1.0 - REMAINDER_REPEATS);

        function.block_mut(preheader).frequency = HAS_REMAINDER;
        let mut hints = function.block(source.block).loop_hints;
        hints.no_pipelining = true;
        hints.is_remainder = true;
        let info = function.block_mut(body);
        info.loop_hints = hints;
        info.frequency = HAS_REMAINDER / (1.0 - REMAINDER_REPEATS);

        let jump = |block, otherwise| Ending { block, branch: None, otherwise };
        self.endings.extend(entries.iter().map(|entry| jump(entry.block, preheader)));
        self.endings.push(jump(preheader, body));
        let values = source.live_outs.iter().map(|&value| renamed(value)).collect();
        self.exits.push(Incoming { block: after, values });
    }
}
