//! The pass `merge-accesses`, which makes two instructions on allocated registers one load or store.
//!
//! ```text
//! ldr x0, [x2, #8]                        ldr x0, [x2]
//! ldr x1, [x2, #16]                       add x2, x2, #8
//!   => ldp x0, x1, [x2, #8]                 => ldr x0, [x2], #8
//! ```
//!
//! The later instruction always moves up, so it must not depend on those that it passes, nor they on it.

use mir_core::{
    Context, Error, Function, Inst, Memory, Opcode, OpcodeFlags, Operand, PReg, Pass, Properties, Residents, Transform,
    UnitSet,
};

use smallvec::SmallVec;

use crate::registers::SP;
use crate::table::*;

const PAIR: Transform = Transform::new("merge-accesses.pair", "neighbouring loads or stores made `ldp` or `stp`");
const UPDATE_BASE: Transform =
    Transform::new("merge-accesses.update-base", "steps of a base register merged into an access");

/// How far ahead the second access of a pair is looked for.
const WINDOW: usize = 6;
/// How far behind a step its access is looked for. A loop has its steps at its end.
const STEP_WINDOW: usize = 48;
/// A block that runs more often than this, for each call, is taken for part of a loop.
const LOOP_FREQUENCY: f32 = 2.0;
/// Nothing is moved over such an instruction.
const BARRIERS: OpcodeFlags = OpcodeFlags::SIDE_EFFECTS.union(OpcodeFlags::CALL).union(OpcodeFlags::TERMINATOR);

/// A plain load or store by scaled offset.
#[derive(Clone, Copy)]
struct Transfer {
    opcode: Opcode,
    kind: &'static Access,
    data: PReg,
    base: PReg,
    offset: i64,
}

impl Transfer {
    fn of(function: &Function, inst: Inst) -> Option<Self> {
        let opcode = function.opcode(inst);
        let kind = Access::by_scaled_offset(opcode)?;
        let [data, base, offset] = function.operands(inst) else { return None };
        function.memory(inst).filter(|memory| !memory.is_ordered())?;
        Some(Self { opcode, kind, data: data.preg()?, base: base.preg()?, offset: offset.imm()? })
    }

    /// The row that does two such accesses.
    fn paired(self) -> Option<Opcode> {
        Some(match self.opcode {
            STRWui => STPW,
            STRXui => STPX,
            STRSui => STPS,
            STRDui => STPD,
            STRQui => STPQ,
            LDRWui => LDPW,
            LDRXui => LDPX,
            LDRSui => LDPS,
            LDRDui => LDPD,
            LDRQui => LDPQ,
            _ => return None,
        })
    }

    /// Whether `other`, with the same base, is the same access of the next or the previous bytes.
    fn is_next_to(self, other: Self) -> bool {
        self.opcode == other.opcode && self.offset.abs_diff(other.offset) == self.kind.bytes()
    }

    /// Whether `other`, with the same base, touches neither this access nor a neighbour of it.
    fn is_far_from(self, other: Self) -> bool {
        self.offset.abs_diff(other.offset) >= 2 * self.kind.bytes().max(other.kind.bytes())
    }
}

fn units(register: PReg) -> UnitSet {
    isa().registers().unit_set(register)
}

/// The instructions soon after `inst`, up to one that nothing may be moved over.
fn following(function: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    function.insts_after(inst).take(WINDOW).take_while(move |&inst| !function.effects(inst).intersects(BARRIERS))
}

/// A later access of the bytes next to `first` that can move up to it.
fn find_neighbour(function: &Function, inst: Inst, first: Transfer) -> Option<(Inst, Transfer)> {
    let conflicts = if first.kind.is_load { OpcodeFlags::STORES } else { OpcodeFlags::LOADS | OpcodeFlags::STORES };
    // Most accesses have no neighbour, and that is quicker to see than what lies between.
    let is_neighbour = |later: Inst| {
        function.opcode(later) == first.opcode
            && Transfer::of(function, later).is_some_and(|second| second.base == first.base && first.is_next_to(second))
    };
    if !following(function, inst).any(is_neighbour) {
        return None;
    }
    let (_, mut written) = function.read_and_written_units(inst);
    let mut read = UnitSet::EMPTY;
    for later in following(function, inst) {
        if written.intersects(units(first.base)) {
            return None;
        }
        match Transfer::of(function, later).filter(|second| second.base == first.base) {
            Some(second) if first.is_next_to(second) => {
                let passed = if first.kind.is_load { read | written } else { written };
                return (!passed.intersects(units(second.data))).then_some((later, second));
            }
            Some(other) if first.is_far_from(other) => {}
            _ if function.effects(later).intersects(conflicts) => return None,
            _ => {}
        }
        let (also_read, also_written) = function.read_and_written_units(later);
        read |= also_read;
        written |= also_written;
    }
    None
}

/// Moves a later access of the neighbouring bytes up into `inst`.
fn pair(function: &mut Function, inst: Inst, first: Transfer, residents: Option<&Residents>) -> Option<()> {
    let row = first.paired()?;
    let (later, second) = find_neighbour(function, inst, first)?;
    let [low, high] = if first.offset < second.offset { [first, second] } else { [second, first] };
    isa().info(row).operands.last().filter(|offset| offset.accepts(low.offset))?;
    if let Some(residents) = residents {
        let passed: Vec<_> = function.insts_after(inst).take_while(|&passed| passed != later).collect();
        residents.hide_writes(function, &[later], &passed);
    }
    function.rewrite(inst, row, &[low.data.into(), high.data.into(), low.base.into(), low.offset.into()]);
    function.set_memory(inst, None);
    function.note_copy(later, inst, inst);
    function.remove(later);
    Some(())
}

/// The form of the access `opcode` at `offset` that also adds `step` to its base.
fn with_update(opcode: Opcode, offset: i64, step: i64) -> Option<Opcode> {
    let row = match opcode {
        _ if Access::by_scaled_offset(opcode).is_some() && offset == 0 => in_form(opcode, &POST_INDEXED),
        _ if Access::by_scaled_offset(opcode).is_some() && offset == step => in_form(opcode, &PRE_INDEXED),
        _ if offset != 0 => return None,
        STPX => STPXpost,
        STPD => STPDpost,
        STPQ => STPQpost,
        LDPX => LDPXpost,
        LDPD => LDPDpost,
        LDPQ => LDPQpost,
        _ => return None,
    };
    isa().info(row).operands.last()?.accepts(step).then_some(row)
}

/// The same for an access of a structure, which can step only by its own size.
fn structure_with_update(opcode: Opcode, step: i64) -> Option<Opcode> {
    let families = [(LD2, LD2post), (LD3, LD3post), (LD4, LD4post), (ST2, ST2post), (ST3, ST3post), (ST4, ST4post)];
    let row = families.into_iter().find_map(|(fixed, stepping)| Some(stepping[fixed.place_of(opcode)?]))?;
    let info = isa().info(opcode);
    let whole_bytes = i64::from(isa().registers().class(info.operands[0].class()?).bytes());
    (step == if info.bits & Q != 0 { whole_bytes } else { whole_bytes / 2 }).then_some(row)
}

/// Moves the addition `inst` up into the last access through its register. With `keeps_loads`, that must be a store.
fn update_base(function: &mut Function, inst: Inst, keeps_loads: bool) -> Option<()> {
    let &[to, from, Operand::Imm(step)] = function.operands(inst) else { return None };
    // Unwinders are told where the stack pointer moves.
    let base = to.preg().filter(|&base| from.preg() == Some(base) && base != SP)?;
    let touches_base = |&earlier: &Inst| {
        let (read, written) = function.read_and_written_units(earlier);
        (read | written).intersects(units(base))
    };
    let passed = function.insts_before(inst).take(STEP_WINDOW);
    let access = passed.take_while(|&earlier| !function.effects(earlier).intersects(BARRIERS)).find(touches_base)?;
    let (opcode, is_load) = (function.opcode(access), function.effects(access).contains(OpcodeFlags::LOADS));
    if is_load && keeps_loads {
        return None;
    }
    let (row, data, step) = match function.operands(access) {
        [data @ .., own, Operand::Imm(offset)] if own.preg() == Some(base) => {
            (with_update(opcode, *offset, step)?, data, Some(step))
        }
        [data @ .., own] if own.preg() == Some(base) => (structure_with_update(opcode, step)?, data, None),
        _ => return None,
    };
    // An access cannot update a register that it transfers.
    if data.iter().any(|data| data.preg() == Some(base)) || function.memory(access).is_some_and(Memory::is_ordered) {
        return None;
    }
    // A core may hold back the new base until the store has its data. A loop that loads and stores through one pointer
    // would then start no load before the last iteration's result is known.
    let loads_through_base =
        |earlier: Inst| function.effects(earlier).contains(OpcodeFlags::LOADS) && touches_base(&earlier);
    let is_in_loop = function.block(function.block_of(inst)).frequency > LOOP_FREQUENCY;
    if !is_load && is_in_loop && function.insts_before(access).take(STEP_WINDOW).any(loads_through_base) {
        return None;
    }
    // Definitions come first, and a store defines only its base.
    let mut operands: SmallVec<[Operand; 5]> = data.into();
    operands.insert(if is_load { data.len() } else { 0 }, base.into());
    operands.push(base.into());
    operands.extend(step.map(Operand::Imm));
    function.rewrite(access, row, &operands);
    function.note_copy(inst, access, access);
    function.remove(inst);
    Some(())
}

pub(crate) struct MergeAccesses {
    /// Whether the code was scheduled for a core that issues in order.
    pub(crate) is_in_order: bool,
}

impl Pass for MergeAccesses {
    fn name(&self) -> &'static str {
        "merge-accesses"
    }

    fn requires(&self) -> Properties {
        Properties::ALLOCATED | Properties::FRAMED
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn transforms(&self) -> &'static [Transform] {
        &[PAIR, UPDATE_BASE]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let (may_pair, may_update) = (context.allows(PAIR), context.allows(UPDATE_BASE));
        let residents = Residents::of(function);
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            // A pipelined kernel has the instructions that its schedule counted.
            if function.block(block).loop_hints.is_kernel {
                continue;
            }
            // On such a core a merged load takes both slots at once and finishes later, which undoes a loop's schedule.
            let keeps_loads = self.is_in_order && function.block(block).frequency > LOOP_FREQUENCY;
            let mut next = function.first_inst(block);
            while let Some(inst) = next {
                let location = function.location(inst);
                next = function.next_inst(inst);
                if function.opcode(inst) == ADDXri {
                    if may_update && update_base(function, inst, keeps_loads).is_some() {
                        context.record(UPDATE_BASE, function, location);
                    }
                } else if function.effects(inst).intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES)
                    && let Some(first) = Transfer::of(function, inst)
                    && may_pair
                    && !(keeps_loads && first.kind.is_load)
                    && pair(function, inst, first, residents.as_ref()).is_some()
                {
                    context.record(PAIR, function, location);
                    next = function.next_inst(inst);
                }
            }
        }
        Ok(())
    }
}
