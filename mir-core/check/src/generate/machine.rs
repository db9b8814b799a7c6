//! A generated machine: its register file, and the answers to the hooks that passes ask a target.

use std::sync::Arc;

use mir_core::{Commute, Function, Inst, Isa, Opcode, Operand, PReg, Program, RegClass, RegisterFile, Slot};

use super::table::*;
use super::{Random, blocks};

/// A made-up processor with four or more general registers, pairs and quads of them that may overlap, flags, a
/// reserved stack pointer, and vector registers that calls may preserve in part.
///
/// Its methods have the meaning of the hooks of the same name in `mir-two-address` and `mir-regalloc`.
#[derive(Clone, Debug)]
pub struct Machine {
    isa: Arc<Isa>,
    /// With fewer registers, a quad would leave no room for other operands.
    pub(super) has_room_for_quads: bool,
}

impl Machine {
    /// The machine for `seed`.
    pub fn generate(seed: u64) -> Self {
        let random = &mut Random(seed);
        let mut file = RegisterFile::default();
        file.add_register("flags");
        file.add_register("sp");
        let count = random.pick(&[4, 4, 5, 6, 7, 8, 8, 9, 12, 16, 24]);
        let words: Vec<_> = (0..count).map(|index| file.add_register(format!("r{index}"))).collect();
        let vectors: Vec<_> = (0..2 + random.below(5)).map(|index| file.add_register(format!("v{index}"))).collect();
        let mut tuples = |name: &str, size: usize, step: usize| -> Vec<PReg> {
            let runs = words.windows(size).enumerate().step_by(step);
            runs.map(|(first, parts)| file.add_tuple(format!("{name}{first}"), parts)).collect()
        };
        let pair_step = random.pick(&[1, 2]);
        let (pairs, quads) = (tuples("p", 2, pair_step), tuples("q", 4, random.pick(&[pair_step, 2, 4])));
        // The classes list the reserved register too, and need not start with the registers that calls use.
        let mut order = [&words[..], &[SP]].concat();
        order.rotate_left(random.below(count));
        file.add_class("half", 4, &order);
        file.add_class("word", 8, &order);
        file.add_class("low", 8, &words[..2 + random.below(count - 2)]);
        file.add_class("pair", 16, &pairs);
        file.add_class("quad", 32, &quads);
        file.add_class("float", 8, &vectors);
        file.add_class("vector", 16, &vectors);
        file.reserve(&[SP]);
        // A call overwrites at least the two argument registers, and keeps the low half of some vectors.
        let (lost, kept) = words.split_at(2 + random.below(count - 1));
        let (lost_vectors, halved) = vectors.split_at(random.below(vectors.len() + 1));
        file.add_clobbers("c", &[lost, lost_vectors, &[FLAGS]].concat(), halved, 8);
        file.set_callee_saved(&[kept, halved].concat());
        Self { isa: Arc::new(Isa::new("generated", file, ROWS)), has_room_for_quads: count >= 8 }
    }

    /// Its instruction set.
    pub fn isa(&self) -> &Arc<Isa> {
        &self.isa
    }

    /// A program of one valid, selected SSA function of up to twelve blocks, with source lines and debug values.
    ///
    /// It may have irreducible loops, edges that cannot be split, calls that unwind, statepoints, ties, early clobbers,
    /// fixed registers, live flags and tuples with undefined lanes. It can always be allocated, and is not meant to
    /// run.
    pub fn function(&self, seed: u64) -> Program {
        self.function_of(seed, 1 + Random(!seed).below(12))
    }

    /// As [`Self::function`], with about that many blocks.
    pub fn function_of(&self, seed: u64, block_count: usize) -> Program {
        blocks::generate(self, seed, block_count.max(1))
    }

    /// The form of `inst` without a tie, whose explicit operands are pushed on `operands`.
    pub fn three_address(&self, function: &Function, inst: Inst, operands: &mut Vec<Operand>) -> Option<Opcode> {
        let places = match function.opcode(inst) {
            ADD => [0, 1, 2],
            DOUBLE => [0, 1, 1],
            _ => return None,
        };
        operands.extend(places.map(|place| function.operands(inst)[place]));
        Some(ADD3)
    }

    /// For an opcode that reads memory: the load, and the opcode that takes its result.
    pub fn unfold_load(&self, opcode: Opcode) -> Option<(Opcode, Opcode)> {
        match opcode {
            ADD_LOAD => Some((LOAD, ADD)),
            SUB_LOAD => Some((LOAD, SUB)),
            _ => None,
        }
    }

    /// The form of `inst` that has `slot`, which holds a value of `class`, for the operands at `places`. Its explicit
    /// operands are pushed on `folded`.
    pub fn fold(
        &self,
        function: &Function,
        inst: Inst,
        places: &[usize],
        slot: Slot,
        class: RegClass,
        folded: &mut Vec<Operand>,
    ) -> Option<Opcode> {
        let opcode = match (function.opcode(inst), places) {
            _ if self.isa.registers().class(class).bytes() != 8 => return None,
            (ADD, [2]) => ADD_LOAD,
            (ADD, [0, 1]) => ADD_STORE,
            (SUB, [2]) => SUB_LOAD,
            (COMPARE, [1]) => COMPARE_LOAD,
            (EXTEND, [0]) => EXTEND_STORE,
            _ => return None,
        };
        let explicit = &function.operands(inst)[..function.info(inst).operands.len()];
        folded.extend(&explicit[..places[0]]);
        folded.extend([slot.into(), Operand::Imm(0)]);
        folded.extend(&explicit[places[0] + places.len()..]);
        Some(opcode)
    }
}

/// A `SELECT` commutes if its condition is inverted.
impl Commute for Machine {
    fn commutable(&self, function: &Function, inst: Inst) -> Option<(usize, usize)> {
        (function.opcode(inst) == SELECT || function.info(inst).commutes.is_some()).then_some((1, 2))
    }

    fn compensate(&self, function: &mut Function, inst: Inst) {
        if let (SELECT, [_, _, _, Operand::Imm(condition), ..]) = (function.opcode(inst), function.operands_mut(inst)) {
            *condition ^= 1;
        }
    }
}
