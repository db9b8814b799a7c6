//! Gives each mention a register, in layout order.
//!
//! A block starts with the values that all its predecessors leave in one register, so no edge needs any code. Nothing
//! is known yet of a predecessor that comes later, and so a loop starts with all values in their slots.
//!
//! A function that returns `None` has found an instruction to be beyond this method.

use mir_core::{Block, ClobberSet, Function, IdMap, Inst, Operand, PReg, Reg, RegisterFile, UnitSet, VReg};

use super::registers::{Home, Registers};
use super::survey::{Action, Event, Mention, Role};
use super::{QuickAllocator, Time, Value, write_time};
use crate::candidates::Candidates;
use crate::pool::PoolRange;

/// A value that lives across a call is worth saving one more register for if it has this many reads.
const MIN_READS_FOR_SAVING: u8 = 3;

/// A value in a register.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Resident {
    value: VReg,
    home: Home,
}

/// The values that each block leaves in registers.
#[derive(Default)]
pub(super) struct BlockExits {
    residents_for_block: IdMap<Block, PoolRange>,
    pool: Vec<Resident>,
}

impl BlockExits {
    #[inline]
    fn of(&self, block: Block) -> &[Resident] {
        &self.pool[self.residents_for_block[block].range()]
    }
}

struct Assigner<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    candidates: &'a Candidates,
    values: &'a mut IdMap<VReg, Value>,
    registers: &'a mut Registers,
    exits: &'a mut BlockExits,
    block: Option<Block>,
    next_call: Time,
}

impl QuickAllocator {
    pub(super) fn assign(&mut self, function: &Function, candidates: &Candidates) -> Option<()> {
        let Self { values, survey, registers, exits, .. } = self;
        let file = function.isa().registers();
        registers.reset(file);
        exits.residents_for_block.reset(function.block_count(), PoolRange::default());
        exits.pool.clear();
        let next_call = survey.next_call;
        let mut assigner = Assigner { function, file, candidates, values, registers, exits, block: None, next_call };
        let mut events = &survey.events[..];
        let mut copied = None;
        for mention in survey.mentions.iter_mut().rev() {
            while let [later @ .., event] = events
                && event.time <= mention.time
            {
                assigner.handle(event);
                events = later;
            }
            if copied.is_some() {
                mention.hint = copied;
            }
            mention.register = assigner.place(mention)?.register;
            copied = mention.role.contains(Role::FEEDS_COPY).then_some(mention.register);
        }
        Some(())
    }
}

impl Assigner<'_> {
    #[inline]
    fn handle(&mut self, event: &Event) {
        match event.action {
            Action::Enter(block) => self.enter(block, event.time),
            Action::Write { unit, until } => self.registers.reserve(unit, until),
            Action::Call { clobbers, next_call } => {
                self.next_call = next_call;
                self.clobber(clobbers);
            }
        }
    }

    fn clobber(&mut self, clobbers: ClobberSet) {
        let set = &self.file.clobber_sets()[clobbers];
        self.registers.retain(set.whole_or_part(), |_, unit, value| {
            !set.whole().contains(unit) && !set.for_class(self.file.class(self.function.class(value))).contains(unit)
        });
    }

    /// Ends the block at hand, and starts `block` at `time`.
    fn enter(&mut self, block: Block, time: Time) {
        let predecessors = self.function.predecessors(block);
        let Some(previous) = self.block.replace(block) else { return };
        // The unwinder leaves nothing in registers.
        let is_plain = self.function.block(block).landing_pad.is_none();
        let continues = is_plain && predecessors == [previous];
        let first = self.exits.pool.len();
        self.registers.retain(!UnitSet::EMPTY, |registers, unit, value| {
            let state = &self.values[value];
            let home = state.home.filter(|&home| state.last_read > time && registers.holds(self.file, home, value));
            if let Some(home) = home.filter(|home| home.first_unit == unit) {
                self.exits.pool.push(Resident { value, home });
            }
            continues && home.is_some()
        });
        self.exits.residents_for_block[previous] = PoolRange::new(first, self.exits.pool.len());
        let Some((&first, others)) = predecessors.split_first().filter(|_| is_plain && !continues) else { return };
        for resident in self.exits.of(first) {
            let state = &mut self.values[resident.value];
            if state.last_read > time && others.iter().all(|&other| self.exits.of(other).contains(resident)) {
                state.home = Some(resident.home);
                self.registers.give(self.file, resident.home, resident.value, time, state.last_read);
            }
        }
    }

    /// The register of `mention`: the one that holds its value, or else a new one.
    #[inline(always)]
    fn place(&mut self, mention: &mut Mention) -> Option<Home> {
        let until = if mention.role.contains(Role::LASTS) { write_time(mention.time) } else { mention.time };
        let value = &mut self.values[mention.value];
        if let Some(home) = value.home.filter(|&home| self.registers.holds(self.file, home, mention.value)) {
            value.is_found_in_register |= !mention.role.contains(Role::WRITES);
            self.registers.lock(self.file, home, until);
            return Some(home);
        }
        let mut from = mention.time;
        if !mention.role.intersects(Role::WRITES | Role::UNDEFINED) {
            mention.role |= Role::RELOADS;
            value.is_reloaded = true;
            from = reload_time(self.function, mention.inst, from)?;
        }
        let home = self.choose(mention, from)?;
        let value = &mut self.values[mention.value];
        value.home = Some(home);
        self.registers.give(self.file, home, mention.value, until, value.last_read);
        Some(home)
    }

    /// A register that the value of `mention` can have from `time` on.
    #[inline(always)]
    fn choose(&self, mention: &Mention, time: Time) -> Option<Home> {
        let (value, class) = (&self.values[mention.value], self.function.class(mention.value));
        let candidates = self.candidates.of(class);
        let is_free = |&home: &Home| self.registers.is_free(self.file, home, time);
        let if_free = |register: PReg| {
            let index = self.candidates.index_of(class, register)?;
            Some(Home::of(&candidates[usize::from(index)])).filter(is_free)
        };
        // Paths that give a value the same register can keep it there when they meet.
        if let Some(home) = value.home.filter(|_| value.last_read > time) {
            let may_evict = mention.role.contains(Role::WRITES) && self.registers.locked_until(self.file, home) < time;
            if may_evict || is_free(&home) {
                return Some(home);
            }
        }
        if value.last_read > self.next_call {
            let is_worth_saving =
                |&home: &Home| value.reads >= MIN_READS_FOR_SAVING || self.registers.locked_until(self.file, home) > 0;
            let preserved = candidates.iter().filter(|candidate| candidate.survives_calls);
            if let Some(home) = preserved.map(Home::of).find(is_free).filter(is_worth_saving) {
                return Some(home);
            }
        }
        if let Some(home) = mention.hint.and_then(if_free) {
            return Some(home);
        }
        let goal = value.goal.and_then(|goal| match goal {
            Reg::Physical(register) => Some(register),
            Reg::Virtual(other) => self.values[other].register(),
        });
        if let Some(home) = goal.and_then(if_free) {
            return Some(home);
        }
        let homes = candidates.iter().map(Home::of);
        homes.clone().find(is_free).or_else(|| self.least_recently_used(homes, time))
    }

    #[cold]
    fn least_recently_used(&self, homes: impl Iterator<Item = Home>, time: Time) -> Option<Home> {
        let locked_until = |&home: &Home| self.registers.locked_until(self.file, home);
        homes.min_by_key(locked_until).filter(|oldest| locked_until(oldest) < time)
    }
}

/// The time of a reload for `inst`, which reads at `time`. Nothing can stand between terminators, so a reload for any
/// of them goes before the first.
#[inline]
fn reload_time(function: &Function, inst: Inst, mut time: Time) -> Option<Time> {
    for earlier in function.insts_before(inst).take_while(|&earlier| function.is_terminator(earlier)) {
        if function.operands(earlier).iter().any(|operand| matches!(operand, Operand::Clobbers(_))) {
            return None;
        }
        time -= 2;
    }
    Some(time)
}
