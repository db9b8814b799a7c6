//! Allocation without live intervals, for unoptimised code: one backward walk over each block.
//!
//! A value that crosses a block's border lives in a slot of its own, and in a register only from its definition or
//! reload to its last use in a block. The code is edited only once every block has succeeded, so that a function with
//! statepoints, or with an instruction that this order leaves without a register, can still go to the greedy allocator.

mod registers;
mod walk;

use mir_core::{Block, Function, IdMap, Inst, Opcode, Operand, PReg, Position, Reg, RegClass, RegFlags, Slot, VReg};

use self::registers::Registers;
use crate::candidates::Candidates;
use crate::rewrite::{DebugValues, add_slot_for, finish_copy, name_register, slot_memory};

/// What the walk knows of a virtual register.
#[derive(Clone, Copy, Default)]
struct VRegState {
    /// The block of its first definition, if that comes before all its uses.
    home: Option<Block>,
    /// Whether it may be live at a block's border.
    is_global: bool,
    /// Whether something reloads it between the walk's position and its next definition.
    is_reloaded: bool,
    /// The last block in which the walk has passed a definition of it.
    defined_in: Option<Block>,
    /// The register in which the instructions after the walk's position expect it.
    register: Option<PReg>,
    slot: Option<Slot>,
}

/// The register that an operand gets.
struct Naming {
    inst: Inst,
    operand: u32,
    register: PReg,
}

/// A change to the code that waits until every block has been planned.
#[derive(Clone, Copy)]
enum Edit {
    /// Completes a copy whose operands have been named.
    Copy {
        inst: Inst,
        class: Option<RegClass>,
    },
    Spill {
        after: Inst,
        value: VReg,
        register: PReg,
    },
    Reload {
        position: Position,
        value: VReg,
        register: PReg,
    },
}

#[derive(Default)]
pub(crate) struct QuickAllocator {
    values: IdMap<VReg, VRegState>,
    registers: Registers,
    names: Vec<Naming>,
    edits: Vec<Edit>,
    /// The copies whose two sides got the same register.
    idle_copies: Vec<Inst>,
    debug: DebugValues,
}

impl QuickAllocator {
    /// Allocates `function`, or returns false and leaves it as it is.
    pub(crate) fn run(&mut self, function: &mut Function, candidates: &Candidates) -> bool {
        self.names.clear();
        self.edits.clear();
        let is_planned = self.find_globals(function)
            && function.layout().iter().all(|&block| self.walk(function, candidates, block).is_some());
        if is_planned {
            self.apply(function);
        }
        is_planned
    }

    /// Marks the values that may cross a block's border. Returns false if the function has a statepoint.
    fn find_globals(&mut self, function: &Function) -> bool {
        self.values.reset(function.vreg_count(), VRegState::default());
        for &block in function.layout() {
            for inst in function.insts(block) {
                if function.opcode(inst) == Opcode::STATEPOINT {
                    return false;
                }
                // Backward, so that the inputs come before the explicit results.
                for operand in function.operands(inst).iter().rev() {
                    let &Operand::Reg(operand) = operand else { continue };
                    let Reg::Virtual(vreg) = operand.reg else { continue };
                    let value = &mut self.values[vreg];
                    if value.home != Some(block) {
                        // A value is local if one block writes all of it before anything else names it.
                        let is_first =
                            operand.is_def() && !operand.reads() && !operand.flags.contains(RegFlags::IMPLICIT);
                        value.is_global |= value.home.is_some() || !is_first;
                        value.home = Some(block);
                    }
                }
            }
        }
        true
    }

    fn apply(&mut self, function: &mut Function) {
        let isa = function.isa().clone();
        self.debug.begin_without_residents(function);
        for &Naming { inst, operand, register } in &self.names {
            name_register(isa.registers(), &mut function.operands_mut(inst)[operand as usize], register);
        }
        for index in 0..self.edits.len() {
            match self.edits[index] {
                Edit::Copy { inst, class } => {
                    if !finish_copy(function, inst, class) {
                        self.idle_copies.push(inst);
                    }
                }
                Edit::Spill { after, value, register } => {
                    self.insert_slot_access(function, Position::After(after), Opcode::SPILL, register.into(), value);
                }
                Edit::Reload { position, value, register } => {
                    self.insert_slot_access(function, position, Opcode::RELOAD, Operand::def(register), value);
                }
            }
        }
        // These go last, as spills and reloads are positioned by their neighbours.
        for copy in self.idle_copies.drain(..).rev() {
            self.debug.trace_back(function, copy, 0);
            function.remove(copy);
        }
        self.debug.finish(function);
    }

    /// Inserts a spill or a reload of `value`, which gets a slot if it has none.
    fn insert_slot_access(
        &mut self,
        function: &mut Function,
        position: Position,
        opcode: Opcode,
        register: Operand,
        value: VReg,
    ) {
        let class = function.class(value);
        let slot = *self.values[value].slot.get_or_insert_with(|| add_slot_for(function, class));
        let neighbour = match position {
            Position::Before(inst) | Position::After(inst) => Some(inst),
            Position::Start(block) | Position::End(block) => function.first_inst(block),
        };
        let location = neighbour.map(|inst| function.location(inst)).unwrap_or_default();
        let inst = function.insert(position, opcode, &[register, slot.into(), Operand::Class(class)], location);
        function.set_memory(inst, slot_memory(function, slot));
    }
}
