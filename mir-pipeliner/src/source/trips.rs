//! How often a loop is likely to run. Only the cost model relies on it.

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, VReg};
use smallvec::SmallVec;

use super::{Induction, SourceLoop};
use crate::Term;
use crate::address::{accesses_memory, copied, root};

/// How many definitions are looked at for the loop that this one finishes.
const MAX_DEFINITIONS: usize = 40;

impl SourceLoop {
    /// The number of iterations if it looks constant, or their mean if a mask bounds it.
    pub(crate) fn likely_trips(&self, function: &Function) -> Option<u64> {
        let Induction { phi, step } = self.inductions[self.control.counter.induction];
        let split = |value| {
            let (root, offset) = root(function, &*self.hooks, unextended(function, value));
            let root = unextended(function, root);
            constant(function, root).map_or((Some(root), offset), |number| (None, number.wrapping_add(offset)))
        };
        let start = split(self.phis[phi].initial?);
        let end = match self.control.bound {
            Term::Reg(bound) => split(bound),
            Term::Imm(number) => (None, number),
        };
        let mean = |value| {
            let mask = self.mask(function, function.definition(value)?)?;
            u32::try_from(mask).ok().filter(|&mask| mask <= u8::MAX.into()).map(|mask| i64::from(mask / 2))
        };
        let known = end.1.wrapping_sub(start.1).wrapping_sub(self.control.counter.offset);
        let steps = match (start.0, end.0) {
            (start, end) if start == end => known.checked_div(step)?,
            (None, Some(end)) if step > 0 => (known.wrapping_add(mean(end)?) / step).max(0),
            (Some(start), None) if step < 0 => known.wrapping_sub(mean(start)?).checked_div(step)?.max(0),
            _ => return None,
        };
        u64::try_from(steps).ok().map(|steps| steps + 1)
    }

    /// Whether it takes over from a vectorised loop: on the way from that, its count comes from one rounded down.
    pub(crate) fn is_remainder(&self, function: &Function) -> bool {
        let phi = self.phis[self.inductions[self.control.counter.induction].phi].inst;
        let bound = if let Term::Reg(bound) = self.control.bound { Some(bound) } else { None };
        // Each value, and whether it comes along an edge that leaves a loop.
        let mut values: SmallVec<[(VReg, bool); MAX_DEFINITIONS]> = bound.map(|at| (at, false)).into_iter().collect();
        let (mut inst, mut is_after_loop, mut done) = (Some(phi), false, 0);
        loop {
            match inst.filter(|&inst| !accesses_memory(function, inst)) {
                Some(inst) if is_after_loop && self.mask(function, inst).is_some_and(rounds_down) => return true,
                Some(inst) if function.opcode(inst) == Opcode::PHI => {
                    let inputs = function.phi_inputs(inst).filter(|input| !is_loop(function, input.1));
                    values.extend(inputs.take(8).map(|(value, from)| (value, self.follows_loop(function, from))));
                }
                Some(inst) => values.extend(function.inputs(inst).take(2).map(|value| (value, is_after_loop))),
                None => {}
            }
            let Some(&(value, flag)) = values.get(done).filter(|_| done < MAX_DEFINITIONS) else { return false };
            (inst, is_after_loop, done) = (function.definition(value), flag, done + 1);
        }
    }

    /// Whether the only way to `block` is a short one from another loop of one block.
    fn follows_loop(&self, function: &Function, block: Block) -> bool {
        let before = |&block: &Block| if let [only] = function.predecessors(block) { Some(*only) } else { None };
        std::iter::successors(Some(block), before).take(4).any(|at| at != self.block && is_loop(function, at))
    }

    fn mask(&self, function: &Function, inst: Inst) -> Option<u64> {
        match self.hooks.as_mask(function, inst)? {
            Term::Imm(mask) => Some(mask as u64),
            Term::Reg(mask) => constant(function, mask).map(|mask| mask as u64),
        }
    }
}

fn is_loop(function: &Function, block: Block) -> bool {
    function.successors(block).iter().take(2).any(|&next| next == block)
}

/// Whether `mask` is one run of ones that leaves out a few low bits.
fn rounds_down(mask: u64) -> bool {
    let low = mask.trailing_zeros();
    (1..=8).contains(&low) && mask.count_ones() > 1 && (mask >> low).trailing_ones() == mask.count_ones()
}

fn constant(function: &Function, value: VReg) -> Option<i64> {
    let inst = function.definition(value).filter(|&at| function.effects(at).contains(OpcodeFlags::REMATERIALISABLE))?;
    match *function.operands(inst) {
        [_, number] => number.imm(),
        // A number and a shift of it. Whether the row complements it is not known.
        [_, number, shift] if shift.imm() == Some(0) => number.imm(),
        _ => None,
    }
}

/// What `value` is a copy or a zero extension of, or else itself.
fn unextended(function: &Function, value: VReg) -> VReg {
    let source = |&value: &VReg| {
        let inst = function.definition(value)?;
        let row = function.info(inst);
        let extends = row.flags.contains(OpcodeFlags::ZERO_EXTENDS) && row.zero_above >= 32;
        copied(function, inst).or_else(|| function.inputs(inst).next().filter(|_| extends))
    };
    std::iter::successors(Some(value), source).take(4).last().unwrap_or(value)
}
