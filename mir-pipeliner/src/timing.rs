//! How a model's classes and register limits apply to instructions.

use mir_core::{Function, Inst, Opcode, Operand, Unit, UnitSet};
use smallvec::SmallVec;

use crate::Model;
use crate::model::FREE;

/// The class of `inst`. One that the allocator is expected to remove is free.
pub(crate) fn class_of(model: &Model, function: &Function, inst: Inst) -> usize {
    let opcode = function.opcode(inst);
    if matches!(
        opcode,
        Opcode::COPY | Opcode::IMPLICIT_DEF | Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG | Opcode::JUMP
    ) {
        return FREE;
    }
    model.class_of_row(function.info(inst))
}

/// The accesses to one unit of a physical register so far, by their places.
struct History {
    unit: Unit,
    last_writer: Option<usize>,
    readers_since: SmallVec<[usize; 4]>,
}

/// Calls `edge(from, to, is_flow)` for each pair of `insts` that must stay in order because of a physical register
/// with a unit in `tracked`. A read after a write is a flow dependence; the rest are anti and output dependences.
pub(crate) fn physical_order(
    function: &Function,
    insts: impl Iterator<Item = (usize, Inst)>,
    tracked: UnitSet,
    mut edge: impl FnMut(usize, usize, bool),
) {
    let mut history: SmallVec<[History; 2]> = SmallVec::new();
    for (place, inst) in insts.filter(|&(_, inst)| function.operands(inst).iter().any(|at| Operand::preg(at).is_some()))
    {
        let (read, written) = function.read_and_written_units(inst);
        for unit in ((read | written) & tracked).iter() {
            let known = history.iter().position(|entry| entry.unit == unit).unwrap_or_else(|| {
                history.push(History { unit, last_writer: None, readers_since: SmallVec::new() });
                history.len() - 1
            });
            let History { last_writer: writer, readers_since: readers, .. } = &mut history[known];
            if let Some(writer) = *writer {
                edge(writer, place, read.contains(unit));
            }
            if written.contains(unit) {
                readers.drain(..).for_each(|reader| edge(reader, place, false));
                *writer = Some(place);
            } else {
                readers.push(place);
            }
        }
    }
}
