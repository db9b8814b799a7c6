//! Frees the slots whose address is only chosen and then loaded, as the arguments of C++'s `std::min` are.
//!
//! ```text
//! p = select c, &a, &b          x = load a;  y = load b
//! v = load p              =>    v = select c, x, y
//! ```

use mir_core::{Constant, Context, Function, Inst, Memory, Opcode, Operand, Position, UseCounts, VReg};
use smallvec::SmallVec;

use super::LOADED_BOTH;
use super::survey::Survey;
use crate::emit::Emitter;

/// How many instructions are searched for an access that shows an address to be valid.
const MAX_LOOK_BACK: usize = 24;

/// Returns whether a choice of addresses is gone.
pub(super) fn load_both(function: &mut Function, context: &mut Context<'_>, survey: &Survey) -> bool {
    if !survey.chooses_address || !context.allows(LOADED_BOTH) {
        return false;
    }
    let mut choices = SmallVec::<[Inst; 8]>::new();
    for place in 0..function.layout().len() {
        let mut cursor = function.cursor(function.layout()[place]);
        while let Some(inst) = cursor.next(function) {
            let Some(choice) = chosen_address(function, inst) else { continue };
            let is_done = match function.opcode(choice) {
                Opcode::G_SELECT => select_values(function, inst, choice),
                _ => merge_values(function, inst, choice),
            };
            if is_done.is_some() {
                context.record(LOADED_BOTH, function, function.location(inst));
                function.remove(inst);
                choices.push(choice);
            }
        }
    }
    if choices.is_empty() {
        return false;
    }
    let mut uses = UseCounts::default();
    uses.count(function);
    choices.retain(|choice| uses.of(function.value(*choice, 0)) == 0);
    choices.iter().for_each(|&choice| function.remove(choice));
    !choices.is_empty()
}

/// The select or phi with a slot among its inputs that gives `inst`, a plain load, its address.
fn chosen_address(function: &Function, inst: Inst) -> Option<Inst> {
    const MAX_OPERANDS: usize = 17;
    if function.opcode(inst) != Opcode::G_LOAD || function.has_effects(inst) {
        return None;
    }
    let choice = function.definition(function.value(inst, 1))?;
    let is_choice = matches!(function.opcode(choice), Opcode::G_SELECT | Opcode::PHI);
    let is_slot = |input| matches!(function.constant(input), Some(Constant::Slot(..)));
    (is_choice && function.operands(choice).len() <= MAX_OPERANDS && function.inputs(choice).any(is_slot))
        .then_some(choice)
}

/// Whether `load` could be made from `address` without a fault.
fn is_valid(function: &Function, load: Inst, address: VReg) -> bool {
    let bytes = function.ty(function.value(load, 0)).bytes();
    if let Some(Constant::Slot(slot, offset)) = function.constant(address) {
        return u64::try_from(offset).is_ok_and(|start| start + u64::from(bytes) <= function.frame.slots[slot].size);
    }
    let earlier = function.insts_before(load).take(MAX_LOOK_BACK);
    let mut earlier = earlier.take_while(|&inst| !function.has_effects(inst) || is_plain_store(function, inst));
    earlier.any(|inst| {
        matches!(function.opcode(inst), Opcode::G_LOAD | Opcode::G_STORE)
            && function.value(inst, 1) == address
            && function.ty(function.value(inst, 0)).bytes() >= bytes
    })
}

fn is_plain_store(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == Opcode::G_STORE && function.memory(inst).is_some_and(|memory| !memory.is_ordered())
}

/// Makes `load` at `position` and from `address`, without what it promised of the chosen address.
fn load_from(function: &mut Function, load: Inst, position: Position, address: VReg) -> VReg {
    let ty = function.ty(function.value(load, 0));
    let (value, location) = (function.new_value(ty), function.location(load));
    Emitter::at(function, position, location).access(
        Opcode::G_LOAD,
        Operand::def(value),
        address,
        Memory::new(ty.bytes(), 1),
    );
    value
}

fn select_values(function: &mut Function, load: Inst, select: Inst) -> Option<()> {
    let addresses = [2, 3].map(|operand| function.value(select, operand));
    addresses.iter().all(|&address| is_valid(function, load, address)).then_some(())?;
    let [then, otherwise] = addresses.map(|address| load_from(function, load, Position::Before(load), address));
    let operands = [function.operands(load)[0], function.operands(select)[1], then.into(), otherwise.into()];
    function.insert(Position::Before(load), Opcode::G_SELECT, &operands, function.location(load));
    Some(())
}

/// Moves `load` into the predecessors. It runs there just when it would have, or else reads a slot.
fn merge_values(function: &mut Function, load: Inst, phi: Inst) -> Option<()> {
    let block = function.block_of(phi);
    let stop = function.insts_before(load).take(MAX_LOOK_BACK).find(|&inst| inst == phi || function.has_effects(inst));
    (stop == Some(phi)).then_some(())?;
    let inputs: SmallVec<[_; 4]> = function.phi_inputs(phi).collect();
    let can_move = |&(address, from): &(VReg, _)| match function.last_inst(from).map(|last| function.opcode(last)) {
        Some(Opcode::JUMP) => true,
        Some(Opcode::G_BRANCH) => function.constant(address).is_some() && is_valid(function, load, address),
        _ => false,
    };
    inputs.iter().all(can_move).then_some(())?;
    let mut operands = SmallVec::<[Operand; 9]>::from_slice(&function.operands(load)[..1]);
    for (address, from) in inputs {
        let value = load_from(function, load, function.before_terminators(from), address);
        operands.extend([Operand::from(value), from.into()]);
    }
    function.insert(Position::Start(block), Opcode::PHI, &operands, function.location(load));
    Some(())
}
