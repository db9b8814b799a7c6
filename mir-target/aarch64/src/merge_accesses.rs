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
    Context, Error, Function, Inst, Opcode, OpcodeFlags, Operand, PReg, Pass, Properties, Transform, UnitSet,
};

use crate::registers::SP;
use crate::table::*;

const PAIR: Transform = Transform::new("merge-accesses.pair", "neighbouring loads or stores made `ldp` or `stp`");
const UPDATE_BASE: Transform =
    Transform::new("merge-accesses.update-base", "steps of a base register merged into an access");

/// How far ahead the second instruction is looked for.
const WINDOW: usize = 6;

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
    let stops = OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::CALL | OpcodeFlags::TERMINATOR;
    function.insts_after(inst).take(WINDOW).take_while(move |&inst| !function.effects(inst).intersects(stops))
}

/// A later access of the bytes next to `first` that can move up to it.
fn find_neighbour(function: &Function, inst: Inst, first: Transfer) -> Option<(Inst, Transfer)> {
    let conflicts = if first.kind.is_load { OpcodeFlags::STORES } else { OpcodeFlags::LOADS | OpcodeFlags::STORES };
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
fn pair(function: &mut Function, inst: Inst, first: Transfer) -> Option<()> {
    let row = first.paired()?;
    let (later, second) = find_neighbour(function, inst, first)?;
    let [low, high] = if first.offset < second.offset { [first, second] } else { [second, first] };
    isa().info(row).operands.last().filter(|offset| offset.accepts(low.offset))?;
    function.rewrite(inst, row, &[low.data.into(), high.data.into(), low.base.into(), low.offset.into()]);
    function.set_memory(inst, None);
    function.remove(later);
    Some(())
}

/// The next instruction to touch `base` after `inst`, if it adds a number to it, and that number.
fn find_step(function: &Function, inst: Inst, base: PReg) -> Option<(Inst, i64)> {
    let touches_base = |&later: &Inst| {
        let (read, written) = function.read_and_written_units(later);
        (read | written).intersects(units(base))
    };
    let later = following(function, inst).find(touches_base)?;
    match (function.opcode(later), function.operands(later)) {
        (ADDXri, &[to, from, Operand::Imm(step)]) if to.preg() == Some(base) && from.preg() == Some(base) => {
            Some((later, step))
        }
        _ => None,
    }
}

/// Moves a later addition to the base up into `inst`.
fn update_base(function: &mut Function, inst: Inst, transfer: Transfer) -> Option<()> {
    let Transfer { opcode, kind, data, base, offset } = transfer;
    // Unwinders are told where the stack pointer moves, and an access cannot update the register that it transfers.
    if base == SP || data == base {
        return None;
    }
    let (later, step) = find_step(function, inst, base)?;
    let row = match offset {
        0 => in_form(opcode, &POST_INDEXED),
        _ if offset == step => in_form(opcode, &PRE_INDEXED),
        _ => return None,
    };
    isa().info(row).operands.last().filter(|shape| shape.accepts(step))?;
    // Definitions come first, and a store defines only its base.
    let [first, second] = if kind.is_load { [data, base] } else { [base, data] };
    function.rewrite(inst, row, &[first.into(), second.into(), base.into(), step.into()]);
    function.remove(later);
    Some(())
}

pub(crate) struct MergeAccesses;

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
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            // A pipelined kernel has the instructions that its schedule counted.
            if function.block(block).loop_hints.is_kernel {
                continue;
            }
            let mut next = function.first_inst(block);
            while let Some(inst) = next {
                if let Some(transfer) = Transfer::of(function, inst) {
                    if may_pair && pair(function, inst, transfer).is_some() {
                        context.record(PAIR, function, function.location(inst));
                    } else if may_update && update_base(function, inst, transfer).is_some() {
                        context.record(UPDATE_BASE, function, function.location(inst));
                    }
                }
                next = function.next_inst(inst);
            }
        }
        Ok(())
    }
}
