//! Allocation without live intervals, for unoptimised code: the registers are a cache of the values' slots.
//!
//! A read of a value that is in no register reloads it, and a value that is ever reloaded is stored where it is
//! defined. So any value may lose its register at any time, and right code needs no liveness of virtual registers.
//!
//! ```text
//! a = LOAD ..          r0 = LOAD ..
//!                      SPILL r0, s         2. `a` is reloaded somewhere, so it is stored here
//! CALL f         =>    CALL f
//!                      r0 = RELOAD s       1. the call has taken r0 from `a`
//! STORE a              STORE r0
//! ```
//!
//! `survey` reads the code once, into flat lists. `assign` gives each entry a register, and `apply` then edits the
//! code. So a function with an instruction that this order leaves without a register is still whole, and can go to the
//! greedy allocator.

mod apply;
mod assign;
mod registers;
mod survey;

use mir_core::{Function, IdMap, PReg, Reg, VReg};

use self::apply::Applier;
use self::assign::BlockExits;
use self::registers::{Home, Registers};
use self::survey::Survey;
use crate::candidates::Candidates;

/// A moment in layout order. An instruction has two: an even one at which it reads, and the next, at which it writes.
type Time = u32;

/// The time at which the instruction at `time` writes.
#[inline]
fn write_time(time: Time) -> Time {
    time | 1
}

/// What is known of a virtual register.
#[derive(Clone, Copy, Default)]
struct Value {
    /// The time of its last read. A loop may lead back to an earlier one, so this only guides the choice of registers.
    last_read: Time,
    /// The register that it is copied to, directly or through other copies.
    goal: Option<Reg>,
    /// The register that it was last given. It may have lost that since.
    home: Option<Home>,
    /// How many operands read it, up to the most that fits.
    reads: u8,
    /// Whether some read has found it in a register.
    is_found_in_register: bool,
    is_reloaded: bool,
}

impl Value {
    #[inline]
    fn register(&self) -> Option<PReg> {
        self.home.map(|home| home.register)
    }
}

#[derive(Default)]
pub(crate) struct QuickAllocator {
    values: IdMap<VReg, Value>,
    survey: Survey,
    registers: Registers,
    exits: BlockExits,
    applier: Applier,
}

impl QuickAllocator {
    /// Allocates `function`, or returns false and leaves it as it is.
    pub(crate) fn run(&mut self, function: &mut Function, candidates: &Candidates) -> bool {
        self.values.reset(function.vreg_count(), Value::default());
        let is_planned =
            self.survey.run(function, candidates, &mut self.values) && self.assign(function, candidates).is_some();
        if is_planned {
            self.applier.run(function, candidates, &self.survey, &self.values);
        }
        is_planned
    }
}
