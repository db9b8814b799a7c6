//! Where the values of statepoints end up.

use mir_core::{Function, Inst, Opcode, Operand, PReg, Slot, Symbol};

/// Where a statepoint's value is while the statepoint runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueLocation {
    /// In a register.
    Register(PReg),
    /// In a slot of the frame.
    Slot(Slot),
    /// It is this number.
    Constant(i64),
}

/// One statepoint of an allocated function. The allocator [publishes](mir_core::Context::publish) one for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackMap {
    /// The function.
    pub function: Symbol,
    /// The statepoint.
    pub inst: Inst,
    /// Its `id` operand.
    pub id: i64,
    /// Where each of its inputs is, in order. A collector that moves an object updates the pointer there.
    pub values: Vec<ValueLocation>,
    /// Where each of its results is, in order: in the id_index of the input that is tied to it.
    pub results: Vec<ValueLocation>,
}

impl StackMap {
    /// The map of `inst`, if that is an allocated statepoint.
    pub(crate) fn of(function: &Function, inst: Inst) -> Option<Self> {
        let operands = Some(function.operands(inst)).filter(|_| function.opcode(inst) == Opcode::STATEPOINT)?;
        // The operands are the results, the id, and then the inputs.
        let (id_index, id) = operands.iter().enumerate().find_map(|(index, operand)| Some((index, operand.imm()?)))?;
        let location = |operand: &Operand| match *operand {
            Operand::Slot(slot) => Some(ValueLocation::Slot(slot)),
            Operand::Imm(number) => Some(ValueLocation::Constant(number)),
            _ => operand.preg().filter(|_| !operand.is_implicit()).map(ValueLocation::Register),
        };
        let locations = |operands: &[Operand]| operands.iter().filter_map(location).collect();
        let (results, values) = (locations(&operands[..id_index]), locations(&operands[id_index + 1..]));
        Some(Self { function: function.symbol, inst, id, values, results })
    }
}
