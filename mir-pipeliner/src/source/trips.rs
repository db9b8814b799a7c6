//! How often a loop is likely to run. These are guesses from the shape of the code, and only the cost model uses them.
//!
//! A front end that unrolls or vectorises a loop leaves a second one for the last few iterations. Pipelining that would
//! only add code. Its count gives it away:
//!
//! ```text
//! after unrolling by 8:      for (k = n & 7; k != 0; k--)       the count is masked
//! after vectorising by 8:    for (i = n & ~7; i != n; i++)      it starts from a count that was rounded down
//! ```

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, VReg};
use smallvec::SmallVec;

use super::{Induction, SourceLoop};
use crate::Term;
use crate::address::{accesses_memory, copied, root};

/// How many definitions are looked at for the loop that this one finishes.
const MAX_DEFINITIONS: usize = 40;
/// How many inputs of a phi, and of another instruction, that search follows.
const MAX_PHI_INPUTS: usize = 8;
const MAX_OTHER_INPUTS: usize = 2;
/// How many blocks, or copies, are followed back.
const MAX_CHAIN: usize = 4;
/// A front end is taken to handle at most two to this power iterations at once.
const MAX_FACTOR_LOG2: u32 = 8;

/// The start or the bound of a counter: a number, plus a register that is not known to be constant.
struct Limit {
    register: Option<VReg>,
    number: i64,
}

/// A value that the counter's start or bound is computed from.
#[derive(Clone, Copy)]
struct Ancestor {
    value: VReg,
    /// Whether it comes along an edge that leaves another loop.
    is_after_loop: bool,
}

impl SourceLoop {
    /// The number of iterations if it looks constant, or their mean if a mask bounds it.
    pub(crate) fn likely_trips(&self, function: &Function) -> Option<u64> {
        let Induction { phi, step } = self.inductions[self.exit_test().counter.induction];
        let start = self.limit(function, self.phis[phi].initial?);
        let end = match self.exit_test().bound {
            Term::Reg(bound) => self.limit(function, bound),
            Term::Imm(number) => Limit { register: None, number },
        };
        let mean_of_masked = |value| {
            let mask = self.mask(function, function.definition(value)?)?;
            (mask < 1 << MAX_FACTOR_LOG2).then_some((mask / 2) as i64)
        };
        let distance = end.number.wrapping_sub(start.number).wrapping_sub(self.exit_test().counter.offset);
        let steps = match (start.register, end.register) {
            (start, end) if start == end => distance.checked_div(step)?,
            (None, Some(end)) if step > 0 => (distance.wrapping_add(mean_of_masked(end)?) / step).max(0),
            (Some(start), None) if step < 0 => distance.wrapping_sub(mean_of_masked(start)?).checked_div(step)?.max(0),
            _ => return None,
        };
        // The first iteration runs before any test.
        u64::try_from(steps).ok().map(|steps| steps + 1)
    }

    fn limit(&self, function: &Function, value: VReg) -> Limit {
        let root = root(function, &*self.hooks, unextended(function, value));
        let register = unextended(function, root.register);
        match constant(function, register) {
            Some(number) => Limit { register: None, number: number.wrapping_add(root.offset) },
            None => Limit { register: Some(register), number: root.offset },
        }
    }

    /// Whether it takes over from a vectorised loop: on the way from that, its count comes from one rounded down.
    pub(crate) fn is_remainder(&self, function: &Function) -> bool {
        // A breadth-first search back from the counter's phi and the bound.
        let mut queue: SmallVec<[Ancestor; MAX_DEFINITIONS]> = SmallVec::new();
        if let Term::Reg(value) = self.exit_test().bound {
            queue.push(Ancestor { value, is_after_loop: false });
        }
        let mut definition = Some(self.phis[self.inductions[self.exit_test().counter.induction].phi].inst);
        let mut is_after_loop = false;
        for place in 0..=MAX_DEFINITIONS {
            match definition.filter(|&inst| !accesses_memory(function, inst)) {
                Some(inst) if is_after_loop && self.mask(function, inst).is_some_and(rounds_down) => return true,
                Some(inst) if function.opcode(inst) == Opcode::PHI => {
                    let inputs = function.phi_inputs(inst).filter(|&(_, from)| !is_loop(function, from));
                    for (value, from) in inputs.take(MAX_PHI_INPUTS) {
                        queue.push(Ancestor { value, is_after_loop: self.follows_loop(function, from) });
                    }
                }
                Some(inst) => {
                    let inputs = function.inputs(inst).take(MAX_OTHER_INPUTS);
                    queue.extend(inputs.map(|value| Ancestor { value, is_after_loop }));
                }
                None => {}
            }
            let Some(next) = queue.get(place) else { break };
            definition = function.definition(next.value);
            is_after_loop = next.is_after_loop;
        }
        false
    }

    /// Whether the only way to `block` is a short one from another loop of one block.
    fn follows_loop(&self, function: &Function, block: Block) -> bool {
        let before = |&block: &Block| if let [only] = function.predecessors(block) { Some(*only) } else { None };
        std::iter::successors(Some(block), before).take(MAX_CHAIN).any(|at| at != self.block && is_loop(function, at))
    }

    /// The constant mask, if `inst` only clears some bits of a register.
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
    (1..=MAX_FACTOR_LOG2).contains(&low) && mask.count_ones() > 1 && (mask >> low).trailing_ones() == mask.count_ones()
}

/// The number that `value` seems to be. A wrong guess costs only speed.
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
    std::iter::successors(Some(value), source).take(MAX_CHAIN).last().unwrap_or(value)
}
