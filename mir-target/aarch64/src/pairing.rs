//! Merges loads and stores in allocated code: two neighbours into a pair, and one with the step of its base.

use mir_core::{Function, FunctionFlags, Inst, Opcode, OpcodeFlags, Operand, PReg, UnitSet};

use super::registers::SP;
use super::select::in_form;
use super::table::*;

/// How many instructions may stand between two that are merged.
const WINDOW: usize = 6;

/// A plain load or store by scaled offset.
#[derive(Clone, Copy)]
struct Transfer {
    /// Its place in [`ACCESSES`].
    kind: usize,
    data: PReg,
    base: PReg,
    offset: i64,
}

impl Transfer {
    fn of(function: &Function, inst: Inst) -> Option<Self> {
        let kind = function.opcode(inst).place_after(STRBui, ACCESSES.len())?;
        let [data, base, offset] = function.operands(inst) else { return None };
        function.memory(inst).filter(|memory| !memory.is_ordered())?;
        Some(Self { kind, data: data.preg()?, base: base.preg()?, offset: offset.imm()? })
    }
}

pub(super) fn merge_accesses(function: &mut Function) {
    if function.attributes.flags.contains(FunctionFlags::NO_OPTIMISATION) {
        return;
    }
    for index in 0..function.layout().len() {
        let block = function.layout()[index];
        // A pipelined kernel has the instructions that its schedule counted.
        let mut next = function.first_inst(block).filter(|_| !function.block(block).loop_hints.is_kernel);
        while let Some(inst) = next {
            if let Some(transfer) = Transfer::of(function, inst) {
                let _ = pair_with_later(function, inst, transfer) || absorb_step(function, inst, transfer);
            }
            next = function.next_inst(inst);
        }
    }
}

/// The instructions soon after `inst`, up to one that nothing may be moved over.
fn following(function: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    let stops = OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::CALL | OpcodeFlags::TERMINATOR;
    let all = std::iter::successors(function.next_inst(inst), |&inst| function.next_inst(inst));
    all.take(WINDOW).take_while(move |&inst| !function.effects(inst).intersects(stops))
}

/// Moves a later access of the neighbouring bytes up into `inst`.
fn pair_with_later(function: &mut Function, inst: Inst, first: Transfer) -> bool {
    let (is_load, units) = (first.kind >= LOADS, |register| isa().registers().unit_set(register));
    let Some(place) = (first.kind % LOADS).checked_sub(2).filter(|_| first.kind < 2 * LOADS) else { return false };
    let (row, bytes) = (STPW.after(place + if is_load { 5 } else { 0 }), 1 << ACCESSES[first.kind].size);
    let (mut read, mut written) = (UnitSet::EMPTY, function.read_and_written_units(inst).1);
    let conflicts = if is_load { OpcodeFlags::STORES } else { OpcodeFlags::LOADS | OpcodeFlags::STORES };
    let mut found = None;
    for later in following(function, inst) {
        let second = Transfer::of(function, later).filter(|second| second.base == first.base);
        if written.intersects(units(first.base)) {
            break;
        } else if let Some(second) =
            second.filter(|second| second.kind == first.kind && second.offset.abs_diff(first.offset) == bytes)
        {
            let is_free = !(written.intersects(units(second.data)) || is_load && read.intersects(units(second.data)));
            found = is_free.then_some((later, second));
            break;
        }
        let is_elsewhere = second
            .is_some_and(|other| other.offset.abs_diff(first.offset) >= 2 * bytes.max(1 << ACCESSES[other.kind].size));
        if function.effects(later).intersects(conflicts) && !is_elsewhere {
            break;
        }
        let (also_read, also_written) = function.read_and_written_units(later);
        (read, written) = (read | also_read, written | also_written);
    }
    let Some((later, second)) = found else { return false };
    let [low, high] = if first.offset < second.offset { [first, second] } else { [second, first] };
    if !isa().info(row).operands[3].accepts(low.offset) {
        return false;
    }
    function.rewrite(inst, row, &[low.data.into(), high.data.into(), low.base.into(), low.offset.into()]);
    function.set_memory(inst, None);
    function.remove(later);
    true
}

/// Moves a later addition to the base up into `inst`.
fn absorb_step(function: &mut Function, inst: Inst, Transfer { kind, data, base, offset }: Transfer) -> bool {
    let base_units = isa().registers().unit_set(base);
    let touches_base = |&later: &Inst| {
        let (read, written) = function.read_and_written_units(later);
        (read | written).intersects(base_units)
    };
    let Some(later) = following(function, inst).find(touches_base).filter(|_| base != SP && data != base) else {
        return false;
    };
    let (form, step): (Opcode, i64) = match (function.opcode(later), function.operands(later)) {
        (ADDXri, &[to, from, Operand::Imm(step @ -256..256)])
            if to.preg() == Some(base) && from.preg() == Some(base) =>
        {
            match offset {
                0 => (STRBpost, step),
                _ if offset == step => (STRBpre, step),
                _ => return false,
            }
        }
        _ => return false,
    };
    let [first, second] = if kind >= LOADS { [data, base] } else { [base, data] };
    function.rewrite(
        inst,
        in_form(function.opcode(inst), form),
        &[first.into(), second.into(), base.into(), step.into()],
    );
    function.remove(later);
    true
}
