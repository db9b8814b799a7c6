//! What a block does beside writing registers, and in which orders it may do that.
//!
//! The old block's events are recorded. Each event of the new block must then be one of them, and may come before an
//! earlier one only if the two are independent. None may be left at the end.

use mir_core::{Function, Inst, Memory};

use super::values::{TermId, Value};

pub(super) struct Event {
    pub(super) inst: Inst,
    /// What it does, and with which values.
    pub(super) term: TermId,
    pub(super) role: Role,
    /// What it stores, unless that does not matter; or the condition of its branch.
    pub(super) data: Option<Value>,
}

pub(super) enum Role {
    /// A call, a branch, or an instruction with side effects. Nothing passes it.
    Barrier,
    /// An instruction that may trap, and does nothing else to be seen.
    Trap,
    Access(Access),
}

#[derive(Default)]
pub(super) struct Access {
    pub(super) writes: bool,
    /// Its address, if that is one value.
    pub(super) address: Option<Value>,
    /// How many bytes it moves; 0 if only its row says that.
    pub(super) bytes: u32,
    /// Whether an operation reads its bytes directly, and so needs no more of an earlier, wider load.
    pub(super) is_operand: bool,
    /// Whether its instruction makes another access too.
    pub(super) is_paired: bool,
    pub(super) memory: Option<Memory>,
}

impl Access {
    /// Whether it must happen exactly as written. Nothing is known of an access without a memory operand.
    fn is_ordered(&self) -> bool {
        self.memory.is_none_or(|memory| memory.is_ordered())
    }

    fn is_fence(&self) -> bool {
        self.memory.is_some_and(|memory| memory.ordering.acquires() || memory.ordering.releases())
    }

    fn may_overlap(&self, other: &Self, function: &Function) -> bool {
        match (self.address, other.address) {
            (Some(own), Some(others)) if own.source == others.source => {
                let distance = others.offset.wrapping_sub(own.offset);
                -i64::from(other.bytes) < distance && distance < i64::from(self.bytes)
            }
            _ => self.memory.zip(other.memory).is_none_or(|(a, b)| function.may_alias(&a, &b)),
        }
    }

    /// Whether `new` moves the bytes that this does, or all of them that matter.
    fn admits(&self, new: &Self) -> bool {
        let keeps_bytes = new.bytes == self.bytes;
        if self.is_ordered() {
            keeps_bytes && new.is_paired == self.is_paired
        } else {
            keeps_bytes || new.is_operand && new.bytes < self.bytes
        }
    }
}

/// Whether two events of `function` must keep their order.
fn are_dependent(function: &Function, a: &Event, b: &Event) -> bool {
    match (&a.role, &b.role) {
        (Role::Barrier, _) | (_, Role::Barrier) => true,
        (Role::Access(a), Role::Access(b)) => {
            a.is_fence()
                || b.is_fence()
                || a.is_ordered() && b.is_ordered()
                || (a.writes || b.writes) && a.may_overlap(b, function)
        }
        _ => false,
    }
}

/// Why an event of the new block is wrong.
pub(super) enum Mismatch {
    /// The old block has no such event left.
    Unknown,
    OtherBytes,
    OtherData,
    /// That instruction of the old block had to come first.
    Skipped(Inst),
}

/// The events of the old block.
#[derive(Default)]
pub(super) struct Log {
    events: Vec<Event>,
    /// The places of those that the new block has yet to repeat, last to first.
    pending: Vec<usize>,
}

impl Log {
    /// Adds an event of the old block, and returns its place.
    pub(super) fn record(&mut self, event: Event) -> usize {
        self.events.push(event);
        self.events.len() - 1
    }

    pub(super) fn start_replay(&mut self) {
        self.pending = (0..self.events.len()).rev().collect();
    }

    /// Finds the old event that `new` repeats, and returns its place. `agree` compares old and new data.
    pub(super) fn replay(
        &mut self,
        old_function: &Function,
        new: &Event,
        agree: impl Fn(Value, Value) -> bool,
    ) -> Result<usize, Mismatch> {
        let found = self.pending.iter().rposition(|&place| self.events[place].term == new.term);
        let found = found.ok_or(Mismatch::Unknown)?;
        let place = self.pending.remove(found);
        let old = &self.events[place];
        let mut passed = self.pending[found..].iter().map(|&earlier| &self.events[earlier]);
        if let Some(earlier) = passed.rfind(|earlier| are_dependent(old_function, earlier, old)) {
            return Err(Mismatch::Skipped(earlier.inst));
        }
        if let (Role::Access(old), Role::Access(new)) = (&old.role, &new.role)
            && !old.admits(new)
        {
            return Err(Mismatch::OtherBytes);
        }
        match old.data {
            Some(data) if !new.data.is_some_and(|new| agree(data, new)) => Err(Mismatch::OtherData),
            _ => Ok(place),
        }
    }

    /// An instruction of the old block whose event has not been repeated.
    pub(super) fn missing(&self) -> Option<Inst> {
        self.pending.last().map(|&place| self.events[place].inst)
    }
}
