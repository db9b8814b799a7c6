//! Checks the conversion of a loop's `if`s, by running one iteration of its generic code before and after.
//!
//! Truth values, the logic on them, and selects are really computed. Any other result is a hash of the instruction and
//! its inputs, and a comparison's is one bit of that. So each seed takes a path of its own through the loop.
//!
//! The converted loop must give the same number to each value on that path, make the same accesses and divisions in the
//! same order, and end at the same place. All its other accesses must go to the scratch slot.

use std::hash::Hash;

use mir_core::{
    Block, Constant, Error, Function, Inst, MemoryFlags, Opcode, OpcodeFlags, Operand, SlotKind, Type, VReg,
};
use rustc_hash::FxHashMap;

use super::steps::{Mixer, mix};

/// With this many, a block behind three conditions is missed in one loop of 70.
const SEEDS: u64 = 32;
/// The number that stands for the address of the scratch slot.
const SCRATCH: u64 = 0x5c7a_7c45_107a_dd75;
/// The operand of a load or a store that is its address.
const ADDRESS: usize = 1;

/// What one iteration did.
struct Path {
    seed: u64,
    number_for_value: FxHashMap<VReg, u64>,
    /// The hash of all that may fault or show, in order.
    effects: u64,
    /// The hash of the stores alone, which is what a load sees.
    memory: u64,
    /// The header, or the block that it left to.
    end: Block,
    /// What the phis of that block receive.
    arguments: Vec<u64>,
}

/// Some iterations of a loop, as it was before its conversion.
pub(crate) struct Paths {
    paths: Vec<Path>,
}

impl Paths {
    /// Runs the loop of `blocks`, whose first is its header.
    pub(crate) fn record(function: &Function, blocks: &[Block]) -> Self {
        Self { paths: (0..SEEDS).map(|seed| Path::run(function, blocks, seed)).collect() }
    }

    /// Checks that the loop which now consists of `blocks` does the same.
    pub(crate) fn check(&self, function: &Function, blocks: &[Block]) -> Result<(), Error> {
        for before in &self.paths {
            let after = Path::run(function, blocks, before.seed);
            let differs = |(value, number): &(&VReg, &u64)| after.number_for_value.get(value) != Some(number);
            if before.end != after.end {
                return Err(Error::internal(format!("it goes on to {} instead of {}", after.end, before.end)));
            } else if before.effects != after.effects {
                return Err(Error::internal("its accesses or divisions differ"));
            } else if let Some(value) = before.number_for_value.iter().filter(differs).map(|(value, _)| value).min() {
                return Err(Error::internal(format!("{value} is wrong")));
            } else if before.arguments != after.arguments {
                return Err(Error::internal(format!("a phi of {} is wrong", before.end)));
            }
        }
        Ok(())
    }
}

impl Path {
    fn run(function: &Function, blocks: &[Block], seed: u64) -> Self {
        let header = blocks[0];
        let number_for_value = FxHashMap::default();
        let mut path = Self { seed, number_for_value, effects: 0, memory: 0, end: header, arguments: Vec::new() };
        loop {
            let block = path.end;
            for inst in function.insts(block).filter(|&inst| function.opcode(inst) != Opcode::PHI) {
                path.execute(function, inst);
            }
            let input = |phi| function.phi_inputs(phi).find(|&(_, from)| from == block);
            let inputs = function.phis(path.end).filter_map(input);
            path.arguments = inputs.map(|(value, _)| path.number(function, value)).collect();
            if path.end == header || !blocks.contains(&path.end) {
                return path;
            }
            let results = function.phis(path.end).map(|phi| function.value(phi, 0));
            path.number_for_value.extend(results.zip(path.arguments.iter().copied()));
        }
    }

    /// A value that the iteration has not computed is arbitrary.
    fn number(&self, function: &Function, value: VReg) -> u64 {
        let number = match function.constant(value) {
            Some(Constant::Int(bits)) => bits as u64,
            Some(Constant::Slot(slot, 0)) if function.frame.slots[slot].kind == SlotKind::Scratch => SCRATCH,
            _ => self.number_for_value.get(&value).copied().unwrap_or_else(|| mix(self.seed, value.index() as u64)),
        };
        in_type(function, value, number)
    }

    fn execute(&mut self, function: &Function, inst: Inst) {
        let input = |index| self.number(function, function.value(inst, index));
        let is_truth = |index| function.ty(function.value(inst, index)) == Type::I1;
        let number = match function.opcode(inst) {
            Opcode::JUMP | Opcode::G_BRANCH => {
                let is_second = function.opcode(inst) == Opcode::G_BRANCH && input(0) == 0;
                let target = function.operands(inst).iter().filter_map(Operand::block).nth(is_second.into());
                self.end = target.expect("a branch has its targets");
                return;
            }
            Opcode::COPY | Opcode::G_FREEZE => input(1),
            Opcode::G_SELECT if is_truth(1) => input(if input(1) == 1 { 2 } else { 3 }),
            Opcode::G_AND if is_truth(0) => input(1) & input(2),
            Opcode::G_OR if is_truth(0) => input(1) | input(2),
            Opcode::G_XOR if is_truth(0) => input(1) ^ input(2),
            _ => self.opaque(function, inst),
        };
        for (place, result) in function.results(inst).enumerate() {
            let number = if place == 0 { number } else { mix(number, place as u64) };
            self.number_for_value.insert(result, in_type(function, result, number));
        }
    }

    /// The hash of `inst` and its inputs. It notes the effects.
    fn opaque(&mut self, function: &Function, inst: Inst) -> u64 {
        let mut hash = Mixer { state: mix(self.seed, function.opcode(inst).index() as u64) };
        for operand in function.operands(inst).iter().filter(|operand| !operand.is_def()) {
            match operand.vreg() {
                Some(value) => self.number(function, value).hash(&mut hash),
                None => operand.hash(&mut hash),
            }
        }
        let Some(memory) = function.memory(inst) else {
            if function.effects(inst).contains(OpcodeFlags::MAY_TRAP) {
                self.effects = mix(self.effects, hash.state);
            }
            return hash.state;
        };
        let number = mix(hash.state, self.memory);
        if self.number(function, function.value(inst, ADDRESS)) == SCRATCH && !memory.is_ordered() {
            return number;
        }
        if function.has_effects(inst) {
            self.memory = number;
        }
        if function.has_effects(inst) || !memory.flags.contains(MemoryFlags::DEREFERENCEABLE) {
            self.effects = mix(self.effects, number);
        }
        number
    }
}

/// `number` as the contents of `value`: a truth value is 0 or 1.
fn in_type(function: &Function, value: VReg, number: u64) -> u64 {
    if function.ty(value) == Type::I1 { number & 1 } else { number }
}
