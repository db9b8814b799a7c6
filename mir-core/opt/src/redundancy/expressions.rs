//! A hash table of the instructions that have been seen, by what they compute.

use std::hash::{Hash, Hasher};

use mir_core::{Dominators, Function, Inst, Opcode, Operand, VReg};
use rustc_hash::FxHasher;

use super::history::State;
use crate::motion::{are_identical, is_same_value};

#[derive(Clone, Copy)]
struct Entry {
    inst: Inst,
    hash: u32,
    /// The state of memory that it reads, if it is a call that does.
    state: Option<State>,
}

/// It is open-addressed, and never more than half full.
#[derive(Default)]
pub(super) struct Expressions {
    entries: Vec<Option<Entry>>,
    /// How many more entries it takes. Instructions may be added after they were counted.
    room: usize,
}

fn commutes(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::G_ADD | Opcode::G_MUL | Opcode::G_FADD | Opcode::G_FMUL) || opcode.is_logic()
}

#[inline]
fn hash_of_value(function: &Function, value: VReg) -> u64 {
    let mut hasher = FxHasher::default();
    match function.constant(value) {
        Some(constant) => constant.hash(&mut hasher),
        None => value.hash(&mut hasher),
    }
    hasher.finish()
}

fn hash(function: &Function, inst: Inst) -> u32 {
    let opcode = function.opcode(inst);
    // Without a rotation, the order of the inputs does not matter.
    let rotation = if commutes(opcode) { 0 } else { 7 };
    let mut combined = opcode.index() as u64;
    for operand in function.operands(inst) {
        let part = match (*operand, operand.vreg()) {
            (_, Some(value)) if !operand.is_def() => hash_of_value(function, value),
            (Operand::Block(block), _) => block.index() as u64,
            (Operand::Condition(condition), _) => condition as u64,
            (Operand::Label { label, .. }, _) => {
                let mut hasher = FxHasher::default();
                label.hash(&mut hasher);
                hasher.finish()
            }
            _ => continue,
        };
        combined = combined.rotate_left(rotation).wrapping_add(part);
    }
    const ODD_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    (combined.wrapping_mul(ODD_MULTIPLIER) >> 32) as u32
}

/// Whether `a` is `b` with its two inputs exchanged, which means the same.
pub(super) fn are_mirrored(function: &Function, a: Inst, b: Inst) -> bool {
    let is_same = |in_a, in_b| is_same_value(function, function.value(a, in_a), function.value(b, in_b));
    function.opcode(a) == function.opcode(b) && commutes(function.opcode(a)) && is_same(1, 2) && is_same(2, 1)
}

impl Expressions {
    /// Empties the table, and makes room for `count` instructions.
    pub(super) fn reset(&mut self, count: usize) {
        self.entries.clear();
        self.entries.resize((2 * count).next_power_of_two(), None);
        self.room = count;
    }

    /// An equal instruction that dominates `inst`. If there is none, `inst` is noted for those that follow.
    ///
    /// Blocks come in the preorder of the dominator tree. So an instruction that does not dominate this one dominates
    /// no later one either, and can be forgotten.
    pub(super) fn find_or_add(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        inst: Inst,
        state: Option<State>,
    ) -> Option<Inst> {
        let hash = hash(function, inst);
        let mask = self.entries.len() - 1;
        let mut place = hash as usize & mask;
        while let Some(entry) = self.entries[place] {
            if entry.hash == hash
                && (are_identical(function, entry.inst, inst) || are_mirrored(function, entry.inst, inst))
            {
                let (above, own) = (function.block_of(entry.inst), function.block_of(inst));
                // A phi says which edge was taken into its own block, which no other block's phi does.
                let is_available =
                    if function.opcode(inst) == Opcode::PHI { above == own } else { dominators.dominates(above, own) };
                if is_available && entry.state == state {
                    return Some(entry.inst);
                }
                break;
            }
            place = (place + 1) & mask;
        }
        self.room = self.room.checked_sub(1)?;
        self.entries[place] = Some(Entry { inst, hash, state });
        None
    }
}
