//! Resolves the usual tie, between two whole virtual registers, with little work.
//!
//! If the input dies at the instruction, a copy would only be joined again by the coalescer. So the two are joined here:
//!
//! ```text
//! b = LOAD ..                   b = LOAD ..
//! a = ADD b(tied), c     =>     b = ADD b(tied), c
//! STORE a                       STORE b
//! ```
//!
//! One of the two must lie within the block, and is the one that is renamed. All its copies are then as hot as this one
//! would be, so the coalescer loses little by not choosing the order. The values that cross blocks stay as they are,
//! and so the joined range is the one that a fresh analysis would give.

use mir_core::{DebugSource, Function, FunctionFlags, Inst, Operand, Reg, RegFlags, RegOperand, VReg};
use mir_liveness::Liveness;

use crate::work::Work;

/// Adding to a range takes time in its length, so one with more segments is left to the coalescer, which has trees.
const MAX_SEGMENTS: usize = 512;

/// The only tie of an instruction. No other operand names its result.
#[derive(Clone, Copy)]
pub(crate) struct PlainTie {
    inst: Inst,
    /// The input's position among the operands.
    index: usize,
    input: VReg,
    result: VReg,
    /// Whether an untied operand names the input too.
    pub(crate) is_input_shared: bool,
}

impl PlainTie {
    /// The tie of `inst`, if it is plain and not resolved yet.
    #[inline]
    pub(crate) fn of(function: &Function, inst: Inst) -> Option<Self> {
        let [Operand::Reg(def), others @ ..] = function.operands(inst) else { return None };
        let result = def.reg.vreg().filter(|_| def.flags == RegFlags::DEF && def.sub.is_whole())?;
        let mut tie = None;
        for (index, operand) in (1..).zip(others) {
            let Operand::Reg(operand) = operand else { continue };
            if operand.reg == def.reg {
                return None;
            }
            if let Some(tied_to) = operand.tied_to() {
                let is_plain = tie.is_none() && tied_to == 0 && operand.flags.is_empty() && operand.sub.is_whole();
                tie = Some((index, operand.reg.vreg().filter(|_| is_plain)?));
            }
        }
        let (index, input) = tie?;
        let is_input_shared = others.iter().filter(|operand| operand.vreg() == Some(input)).count() > 1;
        Some(Self { inst, index, input, result, is_input_shared })
    }
}

impl Work<'_> {
    /// Gives the input and the result of `tie` one register, if that is quick to prove right.
    pub(crate) fn join(&mut self, tie: PlainTie) -> bool {
        let (function, Some(live)) = (&mut *self.function, self.live.as_deref_mut()) else { return false };
        let class = function.class(tie.result);
        // A second return from `setjmp` may read a value that seems to be dead.
        if function.class(tie.input) != class
            || function.isa().registers().class(class).lane_count() > 1
            || function.attributes.flags.contains(FunctionFlags::CALLS_RETURNS_TWICE)
            || self.stale.contains(tie.input)
            || self.stale.contains(tie.result)
        {
            return false;
        }
        let block = function.block_of(tie.inst);
        let (block_start, block_end) = (live.indexes().block_start(block), live.indexes().block_end(block));
        let local_extent = |vreg: VReg| {
            let segments = live.range(vreg).segments();
            let (start, end) = (segments.first()?.start, segments.last()?.end);
            (block_start < start && end < block_end).then_some(start..end)
        };
        // A chain of ties grows at its end, so the result is the smaller side.
        let (lost, kept, extent) = match local_extent(tie.result) {
            Some(extent) => (tie.result, tie.input, Some(extent)),
            None => (tie.input, tie.result, local_extent(tie.input)),
        };
        let range = live.range(kept);
        if range.segments().len() > MAX_SEGMENTS || extent.is_none_or(|own| range.is_live_within(own.start, own.end)) {
            return false;
        }
        live.move_range(lost, kept);
        live.mentions_mut().rename(function, lost, |_, mut operand| {
            operand.reg = kept.into();
            operand
        });
        true
    }

    /// Resolves `tie`, whose input no other operand names, by a copy.
    pub(crate) fn copy_tied_input(&mut self, tie: PlainTie) {
        let PlainTie { inst, index, input, result, .. } = tie;
        self.edit(inst, |function| function.set_reg(inst, index, result));
        let (written, read) = (RegOperand::new(result, RegFlags::DEF), RegOperand::new(input, RegFlags::empty()));
        let copy = self.copy_before(inst, written, read);
        if self.live.is_some() {
            self.add_local_value(result.into(), copy, inst);
            self.read_earlier(input.into(), inst, copy);
        }
    }
}

/// Drops the debug values that name a register on entry to a block where it is dead, as a join may have put another
/// value there.
pub(crate) fn drop_dead_debug_values(function: &mut Function, live: &Liveness) {
    for value in function.debug_values_mut() {
        if let DebugSource::BlockEntry { block, reg: Reg::Virtual(vreg), .. } = value.source
            && live.range(vreg).at(live.indexes().block_start(block)).is_none()
        {
            value.source = DebugSource::Lost;
        }
    }
}
