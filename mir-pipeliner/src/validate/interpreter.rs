//! Runs a loop, or its expansion, on symbolic values.
//!
//! Sums, copies and tests are really computed. Any other result is a 64-bit hash of its instruction and its inputs,
//! and a load's also of all earlier stores that may touch its bytes. So two runs agree only if each operand is the
//! right value of the right iteration, and conflicting accesses kept their order.

use std::hash::{Hash, Hasher};

use mir_core::{Block, Condition, Error, Function, Inst, Memory, Opcode, OpcodeFlags, Operand, Reg, Shape, Unit, VReg};
use rustc_hash::FxHashMap;

use crate::{Hooks, Sum, Term, Test};

/// What a value is a constant distance from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Root {
    /// A register from outside the loop, whose number the validator may choose.
    Outside(VReg),
    /// The result that has this hash.
    Result(u64),
}

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) number: u64,
    pub(super) root: Root,
}

/// One execution of a memory access.
#[derive(Clone, Copy)]
pub(super) struct Access {
    /// The hash of its instruction and inputs.
    pub(super) key: u64,
    /// `None` if it keeps its place among all accesses.
    pub(super) memory: Option<Memory>,
    pub(super) address: Option<Value>,
}

/// The numbers chosen for registers from outside the loop.
#[derive(Clone, Default)]
pub(super) struct Inputs {
    pub(super) shifts: Vec<(VReg, u64)>,
    pub(super) bound: Option<(VReg, u64)>,
}

pub(super) struct Interpreter<'a> {
    function: &'a Function,
    hooks: &'a dyn Hooks,
    /// The blocks whose values must be computed before they are read.
    inside: &'a [Block],
    inputs: &'a Inputs,
    values: FxHashMap<VReg, Value>,
    units: Vec<(Unit, u64)>,
    /// Every access in order, and whether it writes.
    pub(super) accesses: Vec<(Access, bool)>,
    /// Each write, with the hash of it and of those that it follows.
    pub(super) writes: Vec<(Access, u64)>,
}

/// A hash in which every input bit reaches every output bit.
struct Mixer(u64);

impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn write_u64(&mut self, word: u64) {
        let mixed =
            (self.0.rotate_left(23) ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        self.0 = (mixed ^ mixed >> 31).wrapping_mul(0x94d0_49bb_1331_11eb);
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut mixer = Mixer(0);
    value.hash(&mut mixer);
    mixer.0
}

fn opaque(number: u64) -> Value {
    Value { number, root: Root::Result(number) }
}

/// Whether `test` holds of two numbers.
pub(super) fn holds(test: Test, left: u64, right: u64) -> bool {
    let sign = u64::from(test.condition.is_signed()) << 63;
    let order = (left << (64 - test.bits) ^ sign).cmp(&(right << (64 - test.bits) ^ sign));
    match test.condition {
        Condition::Eq => order.is_eq(),
        Condition::Slt | Condition::Ult => order.is_lt(),
        Condition::Sle | Condition::Ule => order.is_le(),
        Condition::Sgt | Condition::Ugt => order.is_gt(),
        Condition::Sge | Condition::Uge => order.is_ge(),
        _ => order.is_ne(),
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn new(function: &'a Function, hooks: &'a dyn Hooks, inside: &'a [Block], inputs: &'a Inputs) -> Self {
        let (units, accesses, writes) = Default::default();
        let values = FxHashMap::with_capacity_and_hasher(256, Default::default());
        Self { function, hooks, inside, inputs, values, units, accesses, writes }
    }

    /// The sum that `inst` computes in all the bits of its result. A copy adds zero.
    fn sum(&self, inst: Inst) -> Option<Sum> {
        let bits = self
            .function
            .isa()
            .registers()
            .class(self.function.class(self.function.operands(inst).first()?.vreg()?))
            .bytes()
            * 8;
        if let (Opcode::COPY, [_, Operand::Reg(from), ..]) = (self.function.opcode(inst), self.function.operands(inst))
        {
            return from.reg.vreg().filter(|_| from.sub.is_whole() && from.reads()).map(|left| Sum::Increment {
                left,
                right: 0,
                bits,
            });
        }
        let is_whole = |&(Sum::Increment { bits: own, .. } | Sum::Difference { bits: own, .. }): &Sum| own >= bits;
        self.hooks.as_sum(self.function, inst).filter(is_whole)
    }

    pub(super) fn is_inside(&self, vreg: VReg) -> bool {
        let definition = self.function.definition(vreg).filter(|&inst| self.function.is_placed(inst));
        definition.is_some_and(|inst| self.inside.contains(&self.function.block_of(inst)))
    }

    pub(super) fn read(&mut self, vreg: VReg) -> Result<Value, Error> {
        if let Some(&value) = self.values.get(&vreg) {
            return Ok(value);
        }
        if self.is_inside(vreg) {
            return Err(Error::internal(format!("{vreg} is read before it is computed")));
        }
        let (mut root, mut offset) = (vreg, 0u64);
        for _ in 0..64 {
            let definition =
                self.function.definition(root).filter(|&inst| self.function.operands(inst)[0].vreg() == Some(root));
            let Some(Sum::Increment { left, right, .. }) = definition.and_then(|inst| self.sum(inst)) else { break };
            (root, offset) = (left, offset.wrapping_add(right as u64));
        }
        // Far from zero and from each other, in any width from 32 bits up.
        let shifts = self.inputs.shifts.iter().filter(|shift| shift.0 == root).map(|shift| shift.1);
        let number = shifts.fold(((hash(root) >> 35) + (1 << 29)).wrapping_add(offset), u64::wrapping_add);
        let value = match self.inputs.bound {
            Some((bound, number)) if bound == vreg => Value { number, root: Root::Outside(vreg) },
            _ => Value { number, root: Root::Outside(root) },
        };
        self.values.insert(vreg, value);
        Ok(value)
    }

    /// The two inputs of `test`.
    pub(super) fn sides(&mut self, test: Test) -> Result<[Value; 2], Error> {
        let right = match test.right {
            Term::Reg(right) => self.read(right)?,
            Term::Imm(number) => opaque(number as u64),
        };
        Ok([self.read(test.left)?, right])
    }

    /// Runs `block`, coming from `previous`, and returns the block that follows.
    pub(super) fn run_block(&mut self, previous: Block, block: Block) -> Result<Block, Error> {
        let function = self.function;
        let mut entering = smallvec::SmallVec::<[_; 16]>::new();
        for phi in function.phis(block) {
            let input = function.phi_inputs(phi).find(|input| input.1 == previous);
            let (input, _) =
                input.ok_or_else(|| Error::internal(format!("a phi of {block} has no input from {previous}")))?;
            entering.push((function.value(phi, 0), self.read(input)?));
        }
        if previous == block {
            function
                .insts(block)
                .flat_map(|inst| function.results(inst))
                .for_each(|stale| _ = self.values.remove(&stale));
        }
        let phis = entering.len();
        self.values.extend(entering);
        self.units.clear();
        for inst in function.insts(block).skip(phis) {
            if !function.is_terminator(inst) {
                self.execute(inst)?;
                continue;
            }
            let is_taken = function.opcode(inst) == Opcode::JUMP || {
                let test = self.hooks.as_test(function, inst);
                let test = test.ok_or_else(|| Error::internal(format!("the branch of {block} is not understood")))?;
                let [left, right] = self.sides(test)?;
                holds(test, left.number, right.number)
            };
            if let Some(target) = function.operands(inst).iter().find_map(Operand::block).filter(|_| is_taken) {
                return Ok(target);
            }
        }
        Err(Error::internal(format!("{block} has no end")))
    }

    fn execute(&mut self, inst: Inst) -> Result<(), Error> {
        let (function, operands) = (self.function, self.function.operands(inst));
        let shapes = function.info(inst).operands;
        let is_offset = |&(index, operand): &(usize, &Operand)| {
            matches!((shapes.get(index), operand), (Some(Shape::Offset { .. }), Operand::Imm(_)))
        };
        let offset = operands
            .iter()
            .enumerate()
            .find(is_offset)
            .filter(|_| function.info(inst).base_operand().is_some_and(|base| operands[base].vreg().is_some()));
        let mut key = Mixer(function.opcode(inst).index() as u64);
        let (mut address, mut has_index) = (None, false);
        for (index, operand) in
            operands.iter().enumerate().filter(|operand| Some(operand.0) != offset.map(|offset| offset.0))
        {
            let Operand::Reg(register) = operand else {
                operand.hash(&mut key);
                continue;
            };
            has_index |= matches!(shapes.get(index), Some(Shape::Index(_)));
            (register.sub, register.tied_to()).hash(&mut key);
            match register.reg {
                _ if !register.reads() => {}
                Reg::Virtual(vreg) => {
                    let mut value = self.read(vreg)?;
                    if let (Some(Shape::Base(_)), Some((_, &Operand::Imm(offset)))) = (shapes.get(index), offset) {
                        value.number = value.number.wrapping_add(offset as u64);
                        address = Some(value);
                    }
                    key.write_u64(value.number);
                }
                Reg::Physical(register) => {
                    for unit in function.isa().registers().units(register) {
                        (unit, self.units.iter().rev().find(|held| held.0 == *unit).map(|held| held.1)).hash(&mut key);
                    }
                }
            }
        }
        let mut result = key.0;
        if function.effects(inst).intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES) {
            let memory = function.memory(inst).copied();
            let address = address.filter(|_| !has_index && memory.is_some_and(|memory| memory.size > 0));
            let key = hash((result, memory, function.location(inst).line));
            let access = Access { key, memory: memory.filter(|memory| !memory.is_ordered()), address };
            let seen = self.writes.iter().filter(|write| self.conflict(&write.0, &access));
            result = hash((key, seen.fold(0u64, |sum, write| sum.wrapping_add(write.1))));
            let writes = function.effects(inst).contains(OpcodeFlags::STORES) || access.memory.is_none();
            self.accesses.push((access, writes));
            self.writes.extend(writes.then_some((access, result)));
        }
        for (index, register) in function.reg_operands(inst).filter(|operand| operand.1.is_def()) {
            match register.reg {
                Reg::Virtual(vreg) => {
                    let value = match self.sum(inst).filter(|_| index == 0) {
                        Some(Sum::Increment { left, right, .. }) => self
                            .read(left)
                            .map(|left| Value { number: left.number.wrapping_add(right as u64), ..left })?,
                        Some(Sum::Difference { left, right, .. }) => {
                            opaque(self.read(left)?.number.wrapping_sub(self.read(right)?.number))
                        }
                        None => opaque(hash((result, index))),
                    };
                    self.values.insert(vreg, value);
                }
                Reg::Physical(register) => {
                    self.units.extend(function.isa().registers().units(register).iter().map(|&unit| (unit, result)));
                }
            }
        }
        Ok(())
    }

    fn conflict(&self, a: &Access, b: &Access) -> bool {
        let (Some(first), Some(second)) = (&a.memory, &b.memory) else { return true };
        let is_known = |(x, y): &(Value, Value)| {
            x.root == y.root || matches!((x.root, y.root), (Root::Outside(_), Root::Outside(_)))
        };
        let meet = |(x, y): (Value, Value)| {
            y.number.wrapping_sub(x.number) < first.size.into() || x.number.wrapping_sub(y.number) < second.size.into()
        };
        a.address.zip(b.address).filter(is_known).is_none_or(meet) && self.function.may_alias(first, second)
    }
}
