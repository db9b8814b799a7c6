//! Finds which registers and spill slots hold each tracked value, in the final code.
//!
//! A value arrives in a place where a debug value says so, and spreads by plain moves. Any other write to a place ends
//! what it held. A fact holds at the start of a block if it holds at the end of every predecessor, so a value is only
//! ever found where its definition has run, and only as that ran last.

use std::ops::Range;

use mir_core::{
    Block, DebugSource, Function, IdMap, Inst, MemoryBase, Opcode, OpcodeFlags, Operand, PReg, Reg, RegisterFile, Slot,
    SlotKind, UnitSet,
};

use crate::{Encoder, Move};

/// Values linger in slots long after their last use. Beyond this many facts, old ones are dropped.
const MAX_FACTS: usize = 256;
/// Each sweep settles one more level of loops. If these do not suffice, nothing is known at the start of any block.
const MAX_SWEEPS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Register(PReg),
    Slot(Slot),
}

/// The tracked value of that number is in that place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fact {
    pub(super) value: u32,
    pub(super) place: Place,
}

/// Something that happens in a block.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// The instruction starts.
    Start(Inst),
    /// A call has overwritten what it may, and has not yet returned.
    InCall,
    /// The value is made anew, so any other place has an old one.
    Define(Fact),
    /// `to`, which was just written, has that many bytes of `from`.
    Copy { to: Place, from: Place, bytes: u32 },
    /// Those units keep only their low `kept_bytes`.
    Write { units: UnitSet, kept_bytes: u32 },
    /// That slot is written; with none, any may be.
    Store(Option<Slot>),
}

/// What is known at one point.
pub(super) struct Facts<'a> {
    pub(super) all: Vec<Fact>,
    /// The values whose places may have changed, since the reader last cleared this.
    pub(super) touched: Vec<u32>,
    registers: &'a RegisterFile,
    bytes_for_value: &'a [u32],
}

impl<'a> Facts<'a> {
    pub(super) fn new(function: &'a Function, bytes_for_value: &'a [u32]) -> Self {
        Self { all: Vec::new(), touched: Vec::new(), registers: function.isa().registers(), bytes_for_value }
    }

    pub(super) fn replace(&mut self, facts: &[Fact]) {
        self.touched.extend(self.all.drain(..).chain(facts.iter().copied()).map(|fact| fact.value));
        self.all.extend_from_slice(facts);
    }

    pub(super) fn holds(&self, value: u32) -> bool {
        self.all.iter().any(|fact| fact.value == value)
    }

    fn end(&mut self, ends: impl Fn(&Fact) -> bool) {
        self.touched.extend(self.all.extract_if(.., |fact| ends(fact)).map(|fact| fact.value));
    }

    fn add(&mut self, fact: Fact) {
        self.all.push(fact);
        self.touched.push(fact.value);
    }

    pub(super) fn apply(&mut self, step: Step) {
        let (registers, bytes_for_value) = (self.registers, self.bytes_for_value);
        match step {
            Step::Start(_) | Step::InCall => return,
            Step::Define(fact) => {
                self.end(|old| old.value == fact.value);
                self.add(fact);
            }
            Step::Copy { to, from, bytes } => {
                for place in 0..self.all.len() {
                    let fact = self.all[place];
                    if fact.place == from && bytes_for_value[fact.value as usize] <= bytes {
                        self.add(Fact { place: to, ..fact });
                    }
                }
            }
            Step::Write { units, kept_bytes } => self.end(|fact| {
                matches!(fact.place, Place::Register(register) if registers.unit_set(register).intersects(units))
                    && bytes_for_value[fact.value as usize] > kept_bytes
            }),
            Step::Store(written) => {
                self.end(
                    |fact| matches!(fact.place, Place::Slot(slot) if written.is_none_or(|written| written == slot)),
                );
            }
        }
        if self.all.len() > MAX_FACTS {
            self.touched.extend(self.all.drain(..self.all.len() - MAX_FACTS / 2).map(|fact| fact.value));
        }
    }
}

/// When a definition takes effect.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Time {
    Entry(Block),
    Before(Inst),
    After(Inst),
}

/// The steps of each block, and what holds at its start.
#[derive(Default)]
pub(super) struct Places {
    /// By value.
    definition_counts: Vec<u32>,
    steps: Vec<Step>,
    steps_for_block: IdMap<Block, Range<usize>>,
    /// Sorted; none for a block that is not reached.
    facts_for_block: IdMap<Block, Option<Vec<Fact>>>,
}

impl Places {
    /// `order` has the reachable blocks in reverse postorder. A value that no term names has 0 bytes.
    pub(super) fn find(function: &Function, encoder: &dyn Encoder, order: &[Block], bytes_for_value: &[u32]) -> Self {
        let definitions = definitions(function, encoder, bytes_for_value);
        let mut places = Self { definition_counts: vec![0; bytes_for_value.len()], ..Self::default() };
        definitions.iter().for_each(|(_, fact)| places.definition_counts[fact.value as usize] += 1);
        places.list_steps(function, encoder, &definitions);
        if !places.solve(function, order, &mut Facts::new(function, bytes_for_value)) {
            places.facts_for_block.reset(function.block_count(), None);
        }
        places
    }

    /// Whether the code that makes `value` has been copied.
    pub(super) fn has_copies(&self, value: u32) -> bool {
        self.definition_counts[value as usize] > 1
    }

    pub(super) fn steps(&self, block: Block) -> &[Step] {
        &self.steps[self.steps_for_block[block].clone()]
    }

    pub(super) fn facts_at_start(&self, block: Block) -> &[Fact] {
        self.facts_for_block[block].as_deref().unwrap_or_default()
    }

    fn list_steps(&mut self, function: &Function, encoder: &dyn Encoder, definitions: &[(Time, Fact)]) {
        let mut defines = IdMap::<Inst, bool>::default();
        defines.reset(function.inst_count(), false);
        for &(time, _) in definitions {
            if let Time::Before(inst) | Time::After(inst) = time {
                defines[inst] = true;
            }
        }
        let defined_at = |time: Time| {
            let later = &definitions[definitions.partition_point(|&(own, _)| own < time)..];
            later.iter().take_while(move |&&(own, _)| own == time).map(|&(_, fact)| fact)
        };
        self.steps_for_block.reset(function.block_count(), 0..0);
        for &block in function.layout() {
            let start = self.steps.len();
            self.steps.extend(defined_at(Time::Entry(block)).map(Step::Define));
            for inst in function.insts(block) {
                if defines[inst] {
                    self.steps.extend(defined_at(Time::Before(inst)).map(Step::Define));
                }
                self.steps.push(Step::Start(inst));
                let copy = self.add_effects(function, encoder, inst);
                if defines[inst] {
                    self.steps.extend(defined_at(Time::After(inst)).map(Step::Define));
                    // What a move defines is in its source too.
                    if let Some(Step::Copy { to, from, bytes }) = copy {
                        self.steps.push(Step::Copy { to: from, from: to, bytes });
                    }
                }
            }
            self.steps_for_block[block] = start..self.steps.len();
        }
    }

    /// Adds the steps for what `inst` writes, and returns the one that copies, if there is one.
    fn add_effects(&mut self, function: &Function, encoder: &dyn Encoder, inst: Inst) -> Option<Step> {
        let (registers, effects) = (function.isa().registers(), function.effects(inst));
        let copy = copy_of(function, encoder, inst);
        if let Some(Step::Copy { to: to @ Place::Register(register), from, bytes }) = copy
            && to == from
        {
            self.steps.push(Step::Write { units: registers.unit_set(register), kept_bytes: bytes });
            return None;
        }
        for operand in function.operands(inst) {
            if let &Operand::Clobbers(set) = operand {
                let clobbers = &registers.clobber_sets()[set];
                self.steps.push(Step::Write { units: clobbers.whole_or_part(), kept_bytes: clobbers.kept_bytes() });
            }
        }
        let units = function.written_units(inst);
        if !units.is_empty() {
            self.steps.push(Step::Write { units, kept_bytes: 0 });
        }
        if effects.contains(OpcodeFlags::STORES) {
            match function.memory(inst) {
                Some(_) => self.steps.extend(spill_slot(function, inst).map(|slot| Step::Store(Some(slot)))),
                None => self.steps.extend(may_address_spills(function, inst).then_some(Step::Store(None))),
            }
        }
        // A collector moves objects, and updates only the pointers that are still needed.
        if function.opcode(inst) == Opcode::STATEPOINT {
            self.steps.extend([Step::Write { units: !UnitSet::EMPTY, kept_bytes: 0 }, Step::Store(None)]);
        }
        if effects.contains(OpcodeFlags::CALL) {
            self.steps.push(Step::InCall);
        }
        self.steps.extend(copy);
        copy
    }

    /// Returns whether it has come to an end. The first facts to reach a block stand, and later ones only remove some.
    fn solve(&mut self, function: &Function, order: &[Block], facts: &mut Facts<'_>) -> bool {
        let mut is_stale = IdMap::<Block, bool>::default();
        is_stale.reset(function.block_count(), false);
        self.facts_for_block.reset(function.block_count(), None);
        self.facts_for_block[function.entry()] = Some(Vec::new());
        is_stale[function.entry()] = true;
        for _ in 0..MAX_SWEEPS {
            for &block in order {
                if !std::mem::replace(&mut is_stale[block], false) {
                    continue;
                }
                facts.all.clear();
                facts.all.extend_from_slice(self.facts_at_start(block));
                self.steps(block).iter().for_each(|&step| facts.apply(step));
                facts.touched.clear();
                facts.all.sort_unstable();
                facts.all.dedup();
                for &successor in function.successors(block) {
                    is_stale[successor] |= narrow(&mut self.facts_for_block[successor], &facts.all);
                }
            }
            if !is_stale.values().contains(&true) {
                return true;
            }
        }
        false
    }
}

/// Keeps only those of `known` that are `arriving` too, and returns whether that changed it. Both are sorted.
fn narrow(known: &mut Option<Vec<Fact>>, arriving: &[Fact]) -> bool {
    let Some(known) = known else {
        *known = Some(arriving.to_vec());
        return true;
    };
    let (count, mut rest) = (known.len(), arriving.iter().peekable());
    known.retain(|fact| {
        while rest.next_if(|&other| other < fact).is_some() {}
        rest.peek() == Some(&fact)
    });
    known.len() != count
}

/// What the debug values say, by time.
fn definitions(function: &Function, encoder: &dyn Encoder, bytes_for_value: &[u32]) -> Vec<(Time, Fact)> {
    let definitions = function.debug_values().iter().filter_map(|value| {
        let (time, place) = match value.source {
            DebugSource::BlockEntry { block, reg: Reg::Physical(reg), .. } => {
                (Time::Entry(block), Place::Register(reg))
            }
            DebugSource::InSlot { block, slot } => (Time::Entry(block), Place::Slot(slot)),
            DebugSource::Before { inst, reg } => (Time::Before(inst), Place::Register(reg)),
            DebugSource::After { inst, reg } => (Time::After(inst), Place::Register(reg)),
            _ => return None,
        };
        let is_named = bytes_for_value.get(value.variable as usize).is_some_and(|&bytes| bytes > 0);
        let is_hidden = matches!(place, Place::Register(register) if !encoder.shows_register(register));
        (is_named && !is_hidden).then_some((time, Fact { value: value.variable, place }))
    });
    let mut definitions: Vec<_> = definitions.collect();
    definitions.sort_unstable();
    definitions
}

/// The program never has the address of a spill slot, so only an access by a reserved register can reach one.
fn may_address_spills(function: &Function, inst: Inst) -> bool {
    let base = function.info(inst).base_operand().and_then(|base| function.operands(inst).get(base)?.preg());
    let units = base.map_or_else(|| function.read_units(inst), |base| function.isa().registers().unit_set(base));
    let is_foreign = function.effects(inst).contains(OpcodeFlags::CALL) || function.opcode(inst).is_inline_asm();
    !is_foreign && units.intersects(function.reserved_units())
}

/// The spill slot that `inst` accesses.
fn spill_slot(function: &Function, inst: Inst) -> Option<Slot> {
    let MemoryBase::Slot(slot) = function.memory(inst)?.base else { return None };
    (function.frame.slots[slot].kind == SlotKind::Spill).then_some(slot)
}

fn copy_of(function: &Function, encoder: &dyn Encoder, inst: Inst) -> Option<Step> {
    let slot =
        || spill_slot(function, inst).filter(|_| function.memory(inst).is_some_and(|memory| memory.offset == Some(0)));
    let (to, from, bytes) = match encoder.plain_move(function.opcode(inst), function.operands(inst))? {
        Move::Copy { to, from, bytes } => (Place::Register(to), Place::Register(from), bytes),
        Move::Load { to, bytes } => (Place::Register(to), Place::Slot(slot()?), bytes),
        Move::Store { from, bytes } => (Place::Slot(slot()?), Place::Register(from), bytes),
    };
    Some(Step::Copy { to, from, bytes })
}
