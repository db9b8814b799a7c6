//! The pass `count-loops`: a loop that steps a counter until it is zero lets the count register do that.
//!
//! ```text
//!                                     rotldi r12, r4, 63     ; the number of steps
//!                                     mtctr  r12
//! loop:  ...                   loop:  ...
//!        addi  r4, r4, -2             bdnz   loop
//!        cmpdi r4, 0
//!        bne   loop
//! ```
//!
//! That is right if nothing else reads the counter or the comparison, and nothing else needs the count register.

use mir_core::{Block, Context, Error, Function, FunctionFlags, Inst, Operand, Pass, Properties, Transform};
use mir_target_api::{Inserter, emit};
use smallvec::SmallVec;

use super::{Loop, Step, is_live_in, names_count_register, touches};
use crate::registers::*;
use crate::table::*;

const CONVERT: Transform = Transform::new("count-loops.convert", "loops counted by the count register");

/// With a step of at most this, a counter that misses zero gives a count of at least 2^52, so the loop does not end.
const LARGEST_STEP: u64 = 4096;

/// The instructions that count the trips of a loop.
struct Counter {
    step: Step,
    compare: Inst,
    /// Whether all 64 bits are compared, and not only the low word.
    is_wide: bool,
}

impl Counter {
    /// The counter of `own_loop`, if that ends when one is zero and has no other use for it.
    fn of(function: &Function, own_loop: Loop) -> Option<Self> {
        let Loop { block, exit, branch, .. } = own_loop;
        let leaves_if_set = if own_loop.branches_out { BC_SET } else { BC_CLEAR };
        let bit = function.operands(branch)[0].preg().filter(|_| function.opcode(branch) == leaves_if_set)?;
        if number(bit) as usize % 4 != EQUAL {
            return None;
        }
        let field = field_of(bit);
        let compare = function.insts_before(branch).find(|&inst| touches(function, inst, field))?;
        let is_wide = match function.opcode(compare) {
            CMPWI | CMPLWI => false,
            CMPDI | CMPLDI => true,
            _ => return None,
        };
        let [_, counter, Operand::Imm(0)] = *function.operands(compare) else { return None };
        let counter = counter.preg()?;
        let users: SmallVec<[Inst; 3]> =
            function.insts(block).filter(|&inst| touches(function, inst, counter)).take(3).collect();
        let step = match users[..] {
            [step, last] if last == compare => Step::of(function, step)?,
            _ => return None,
        };
        let size = step.distance.unsigned_abs();
        let can_be_counted = size == 1 || is_wide && size.is_power_of_two() && size <= LARGEST_STEP;
        let is_needed_elsewhere = || {
            is_live_in(function, exit, counter)
                || is_live_in(function, exit, field)
                || is_live_in(function, block, field)
        };
        (can_be_counted && !is_needed_elsewhere()).then_some(Self { step, compare, is_wide })
    }

    /// Whether the counter is itself the number of trips. If not, that is computed in the scratch register.
    fn is_trip_count(&self) -> bool {
        self.is_wide && self.step.distance == -1
    }

    /// Emits what puts into the count register how many steps bring the counter to zero.
    fn load_count(&self, out: &mut Inserter<'_>) {
        let Step { register: mut count, distance, .. } = self.step;
        if distance > 0 {
            emit!(out, NEG, SCRATCH, count);
            count = SCRATCH;
        }
        if !self.is_wide {
            // A word that starts at zero goes all the way round.
            emit!(out, ADDI, SCRATCH, count, -1);
            emit!(out, KEEP_32, SCRATCH, SCRATCH);
            emit!(out, ADDI, SCRATCH, SCRATCH, 1);
            count = SCRATCH;
        } else if distance.abs() > 1 {
            // A rotation to the right divides, and turns a remainder into a count that no program sees the end of.
            emit!(out, RLDICL, SCRATCH, count, 64 - i64::from(distance.trailing_zeros()), 0);
            count = SCRATCH;
        }
        emit!(out, MTCTR, count);
    }
}

/// Converts the loop that `block` is, if it is one that can be counted, and returns its branch.
fn convert(function: &mut Function, block: Block) -> Option<Inst> {
    let own_loop = Loop::of(function, block)?;
    let counter = Counter::of(function, own_loop)?;

    // A sibling that is counted too gets its count at the same place.
    let is_counted =
        |sibling| function.first_terminator(sibling).is_some_and(|end| matches!(function.opcode(end), BDNZ | BDZ));
    let is_taken = function.insts(block).any(|inst| names_count_register(function, inst))
        || own_loop.siblings(function).any(is_counted);
    // The registers to zero at the exits are chosen by now, so no further one may be used.
    let zeroes_used = function.attributes.flags.contains(FunctionFlags::ZERO_USED_REGISTERS);
    if is_taken || zeroes_used && !counter.is_trip_count() {
        return None;
    }

    counter.load_count(&mut own_loop.before(function));
    let target = function.operands(own_loop.branch)[1];
    function.rewrite(own_loop.branch, if own_loop.branches_out { BDZ } else { BDNZ }, &[target]);
    function.note_repurposed(block, counter.step.register);
    function.remove(counter.step.inst);
    function.remove(counter.compare);
    Some(own_loop.branch)
}

pub(crate) struct CountLoops;

impl Pass for CountLoops {
    fn name(&self) -> &'static str {
        "count-loops"
    }

    fn requires(&self) -> Properties {
        Properties::FRAMED
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn transforms(&self) -> &'static [Transform] {
        &[CONVERT]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if !context.allows(CONVERT) {
            return Ok(());
        }
        for place in 0..function.layout().len() {
            if let Some(branch) = convert(function, function.layout()[place]) {
                context.record(CONVERT, function, function.location(branch));
            }
        }
        Ok(())
    }
}
