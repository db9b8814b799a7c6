//! The places that hold values, and the symbols that stand for what they hold.
//!
//! Everything is tracked by lane, and with the number of low bytes that are intact. That is how the checker notices a
//! copy in too narrow a class, or a call that preserves only half of a vector register.

use mir_core::{Function, Inst, PReg, Reg, RegClass, RegOperand, Slot, Unit, VReg};
use smallvec::SmallVec;

/// Room for one lane of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Unit(Unit),
    Lane(VReg, u8),
    /// A spill slot, from that byte on.
    Slot(Slot, u16),
}

/// Tells an instruction's results apart, whatever its opcode has become.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Port {
    /// The one at that place among those whose register can be chosen.
    Free(u16),
    /// The implicit one in that register.
    Fixed(PReg),
}

/// Where a value comes from, as seen from inside one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Undefined,
    /// What that place held when the block began.
    Entry(Place),
    /// One lane of a result of an instruction in this run of the block.
    Result(Inst, Port, u8),
    /// The same for an instruction that always gives the same. Equal instructions have the same number.
    Constant(u32, Port, u8),
}

/// What a place holds: the low `bytes` of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Content {
    pub(crate) source: Source,
    pub(crate) bytes: u16,
}

/// Stands for as many bytes as the value has.
pub(crate) const ALL_BYTES: u16 = u16::MAX;

impl Content {
    pub(crate) const UNDEFINED: Self = Self::whole(Source::Undefined);

    pub(crate) const fn whole(source: Source) -> Self {
        Self { source, bytes: ALL_BYTES }
    }

    /// What is left after passing through a place of that many bytes.
    pub(crate) fn cut_to(self, bytes: u16) -> Self {
        Self { bytes: self.bytes.min(bytes), ..self }
    }
}

/// What each lane of an operand holds.
pub(crate) type Lanes = SmallVec<[Content; 1]>;

/// The places of one operand's lanes, and how many bytes each can hold.
#[derive(Clone, PartialEq)]
pub(crate) struct Places {
    pub(crate) lanes: SmallVec<[Place; 4]>,
    pub(crate) bytes: u16,
}

/// The size of one lane of a value of `class`.
pub(crate) fn lane_bytes(function: &Function, class: RegClass) -> u16 {
    let info = function.isa().registers().class(class);
    (info.bytes() / info.lane_count()).try_into().unwrap_or(ALL_BYTES)
}

impl Places {
    pub(crate) fn of_register(function: &Function, operand: RegOperand) -> Self {
        let registers = function.isa().registers();
        match operand.reg {
            Reg::Physical(register) => {
                Self { lanes: registers.units(register).iter().copied().map(Place::Unit).collect(), bytes: ALL_BYTES }
            }
            Reg::Virtual(vreg) => {
                let class = function.class(vreg);
                let lanes = operand.sub.lanes(registers.class(class).lanes()).iter();
                Self {
                    lanes: lanes.map(|lane| Place::Lane(vreg, lane as u8)).collect(),
                    bytes: lane_bytes(function, class),
                }
            }
        }
    }

    /// The places of a value with that many lanes, each of that many bytes, in a spill slot.
    pub(crate) fn of_slot(slot: Slot, lanes: usize, bytes: u16) -> Self {
        Self { lanes: (0..lanes as u16).map(|lane| Place::Slot(slot, lane.saturating_mul(bytes))).collect(), bytes }
    }
}
