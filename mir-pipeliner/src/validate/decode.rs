//! Translates the blocks that the validator runs into a few kinds of step on numbered cells, once for all runs.
//!
//! Sums, copies and tests are really computed. Any other result is a 64-bit hash of its instruction and its inputs.

use std::hash::Hash;

use mir_core::{Block, Error, Function, Inst, Memory, Opcode, OpcodeFlags, Operand, Reg, Shape, Unit, VReg};
use rustc_hash::FxHashMap;

use super::steps::{AccessKind, Cell, Decision, DecodedBlock, DecodedBranch, DecodedQuestion, Mixer, PhiInput, Step};
use crate::address::addresses_scratch;
use crate::{PipelinerHooks, Sum, Term};

/// How many increments before the loop are followed to a register's root.
const MAX_CHAIN: usize = 64;

pub(super) struct CellInfo {
    /// Its register, unless it is a temporary.
    pub(super) vreg: Option<VReg>,
    /// Whether its definition has been translated, or lies outside.
    is_defined: bool,
}

/// A write to a unit of a physical register.
struct UnitWrite {
    unit: Unit,
    /// The hash of the instruction that wrote it.
    cell: Cell,
}

/// A register from outside the blocks, as `root + offset`.
pub(super) struct Outside {
    pub(super) cell: Cell,
    pub(super) vreg: VReg,
    pub(super) root: VReg,
    pub(super) offset: u64,
    /// Whether the root is the address of the scratch slot.
    pub(super) is_scratch: bool,
}

/// The source loop and its expansion, ready to run.
pub(super) struct Code<'a> {
    pub(super) function: &'a Function,
    hooks: &'a dyn PipelinerHooks,
    /// The blocks whose values must be computed before they are read.
    pub(super) blocks: &'a [Block],
    pub(super) decoded: Vec<DecodedBlock>,
    /// The inputs of all [`Step::Hash`]es.
    pub(super) inputs: Vec<Cell>,
    pub(super) cells: Vec<CellInfo>,
    pub(super) outside: Vec<Outside>,
    /// The cells that hold constants, each with its number.
    pub(super) numbers: Vec<(Cell, u64)>,
    /// The different memory operands; `None` for accesses that keep their place.
    memories: Vec<Option<Memory>>,
    /// For each two of those, whether they may touch the same bytes.
    may_alias: Vec<bool>,
    cell_for_value: FxHashMap<VReg, Cell>,
    /// The writers of physical registers in the present block.
    units: Vec<UnitWrite>,
}

pub(super) fn read_too_soon(vreg: Option<VReg>) -> Error {
    let name = vreg.map_or("a value".into(), |vreg| vreg.to_string());
    Error::internal(format!("{name} is read before it is computed"))
}

impl<'a> Code<'a> {
    /// `is_on_data` tells the blocks whose branch is a question, and no test to compute.
    pub(super) fn new(
        function: &'a Function,
        hooks: &'a dyn PipelinerHooks,
        blocks: &'a [Block],
        is_on_data: impl Fn(Block) -> bool,
    ) -> Result<Self, Error> {
        let (decoded, inputs, cells, outside, numbers, memories, may_alias, units) = Default::default();
        let cell_for_value = FxHashMap::with_capacity_and_hasher(256, Default::default());
        let mut code = Self {
            function,
            hooks,
            blocks,
            decoded,
            inputs,
            cells,
            outside,
            numbers,
            memories,
            may_alias,
            cell_for_value,
            units,
        };
        code.decoded =
            blocks.iter().map(|&block| code.decode_block(block, is_on_data(block))).collect::<Result<_, _>>()?;
        let meet = |a: &Option<Memory>, b: &Option<Memory>| a.zip(*b).is_none_or(|(a, b)| function.may_alias(&a, &b));
        code.may_alias = code.memories.iter().flat_map(|a| code.memories.iter().map(move |b| meet(a, b))).collect();
        Ok(code)
    }

    /// For each memory operand, whether it may touch the same bytes as an access of `kind`.
    #[inline]
    pub(super) fn aliases_of(&self, kind: AccessKind) -> &[bool] {
        let count = self.memories.len();
        &self.may_alias[kind.memory * count..][..count]
    }

    /// The sum that `inst` computes in all the bits of its result. A copy adds zero.
    fn sum(&self, inst: Inst) -> Option<Sum> {
        let (function, operands) = (self.function, self.function.operands(inst));
        let bits = function.isa().registers().class(function.class(operands.first()?.vreg()?)).bytes() * 8;
        if let (Opcode::COPY, [_, Operand::Reg(from), ..]) = (function.opcode(inst), operands) {
            let left = from.reg.vreg().filter(|_| from.sub.is_whole() && from.reads())?;
            return Some(Sum::Increment { left, right: 0, bits });
        }
        let is_whole = |&(Sum::Increment { bits: own, .. } | Sum::Difference { bits: own, .. }): &Sum| own >= bits;
        self.hooks.as_sum(function, inst).filter(is_whole)
    }

    fn home(&self, vreg: VReg) -> Option<Block> {
        let definition = self.function.definition(vreg).filter(|&inst| self.function.is_placed(inst));
        definition.map(|inst| self.function.block_of(inst))
    }

    pub(super) fn is_inside(&self, vreg: VReg) -> bool {
        self.home(vreg).is_some_and(|block| self.blocks.contains(&block))
    }

    fn temporary(&mut self) -> Cell {
        self.cells.push(CellInfo { vreg: None, is_defined: true });
        self.cells.len() - 1
    }

    /// The cell of `vreg`, which is made when it is first asked for.
    pub(super) fn cell(&mut self, vreg: VReg) -> Cell {
        let cell = *self.cell_for_value.entry(vreg).or_insert(self.cells.len());
        if cell < self.cells.len() {
            return cell;
        }
        let is_outside = !self.is_inside(vreg);
        self.cells.push(CellInfo { vreg: Some(vreg), is_defined: is_outside });
        if is_outside {
            // `p` and `p + 8` must keep their distance, as the analysis may have relied on it.
            let function = self.function;
            let (mut root, mut offset) = (vreg, 0u64);
            for _ in 0..MAX_CHAIN {
                let definition = function.definition(root).filter(|&at| function.operands(at)[0].vreg() == Some(root));
                let Some(Sum::Increment { left, right, .. }) = definition.and_then(|at| self.sum(at)) else { break };
                root = left;
                offset = offset.wrapping_add(right as u64);
            }
            let is_scratch = function.definition(root).is_some_and(|inst| addresses_scratch(function, inst));
            self.outside.push(Outside { cell, vreg, root, offset, is_scratch });
        }
        cell
    }

    /// The cell of an input in `block`. A run would not notice one that is left over from the pass before.
    fn read(&mut self, block: Block, vreg: VReg) -> Result<Cell, Error> {
        let cell = self.cell(vreg);
        if self.cells[cell].is_defined || self.home(vreg) != Some(block) {
            Ok(cell)
        } else {
            Err(read_too_soon(Some(vreg)))
        }
    }

    fn define(&mut self, vreg: VReg) -> Cell {
        let cell = self.cell(vreg);
        self.cells[cell].is_defined = true;
        cell
    }

    fn decode_block(&mut self, block: Block, is_on_data: bool) -> Result<DecodedBlock, Error> {
        let (function, mut decoded) = (self.function, DecodedBlock::default());
        self.units.clear();
        for inst in function.insts(block) {
            if function.opcode(inst) == Opcode::PHI {
                let phi = decoded.phis.len();
                for (input, from) in function.phi_inputs(inst) {
                    decoded.phi_inputs.push(PhiInput { phi, from, cell: self.cell(input) });
                }
                decoded.phis.push(self.define(function.value(inst, 0)));
            } else if is_on_data && function.is_terminator(inst) && function.opcode(inst) != Opcode::JUMP {
                let key = self.temporary();
                self.hash(block, inst, key, &mut decoded.steps)?;
                let target = function.operands(inst).iter().find_map(Operand::block);
                decoded.question = target.map(|target| DecodedQuestion { key, target });
            } else if function.is_terminator(inst) {
                let decision =
                    (function.opcode(inst) != Opcode::JUMP).then(|| self.decision(block, inst)).transpose()?;
                let target = function.operands(inst).iter().find_map(Operand::block);
                decoded.branches.extend(target.map(|target| DecodedBranch { decision, target }));
            } else {
                self.translate(block, inst, &mut decoded.steps)?;
            }
        }
        Ok(decoded)
    }

    fn decision(&mut self, block: Block, branch: Inst) -> Result<Decision, Error> {
        let test = self.hooks.as_test(self.function, branch);
        let test = test.ok_or_else(|| Error::internal(format!("the branch of {block} is not understood")))?;
        let right = match test.right {
            Term::Reg(right) => self.read(block, right)?,
            Term::Imm(number) => {
                let cell = self.temporary();
                self.numbers.push((cell, number as u64));
                cell
            }
        };
        Ok(Decision { test, left: self.read(block, test.left)?, right })
    }

    /// Adds the step that hashes `inst` and its inputs into `to`, and returns the cell of its address.
    fn hash(&mut self, block: Block, inst: Inst, to: Cell, steps: &mut Vec<Step>) -> Result<Option<Cell>, Error> {
        let function = self.function;
        let (operands, row) = (function.operands(inst), function.info(inst));
        // An expander may trade base for offset, so only their sum goes into the hash.
        let has_base = row.base_operand().is_some_and(|base| operands[base].vreg().is_some());
        let offset_operand = row.offset_operand().filter(|&index| has_base && operands[index].imm().is_some());
        let offset = offset_operand.and_then(|index| operands[index].imm());
        let mut seed = Mixer { state: function.opcode(inst).index() as u64 };
        let first = self.inputs.len();
        let mut address = None;
        let mut has_index = false;
        for (index, operand) in operands.iter().enumerate().filter(|&(index, _)| Some(index) != offset_operand) {
            let Operand::Reg(register) = operand else {
                // The clone of a branch has another target.
                if operand.block().is_none() {
                    operand.hash(&mut seed);
                }
                continue;
            };
            has_index |= matches!(row.operands.get(index), Some(Shape::Index(_)));
            (register.sub, register.tied_to()).hash(&mut seed);
            match register.reg {
                _ if !register.reads() => {}
                Reg::Virtual(vreg) => {
                    let mut input = self.read(block, vreg)?;
                    if let (Some(Shape::Base(_)), Some(offset)) = (row.operands.get(index), offset) {
                        let from = std::mem::replace(&mut input, self.temporary());
                        steps.push(Step::Increment { to: input, from, by: offset as u64 });
                        address = Some(input);
                    }
                    self.inputs.push(input);
                }
                Reg::Physical(register) => {
                    // A physical register holds what its last writer in this block made, or else never changes.
                    for unit in function.isa().registers().units(register) {
                        let writer = self.units.iter().rev().find(|held| held.unit == *unit);
                        (unit, writer.is_some()).hash(&mut seed);
                        self.inputs.extend(writer.map(|held| held.cell));
                    }
                }
            }
        }
        if accesses(function, inst) {
            // A clone has the position of its original, but the moment of its own iteration.
            let position = function.location(inst).line.map(|line| function.source_line(line));
            (function.memory(inst), position.map(|position| (position.line, position.column))).hash(&mut seed);
        }
        steps.push(Step::Hash { to, seed: seed.state, inputs: first..self.inputs.len() });
        Ok(address.filter(|_| !has_index))
    }

    fn kind(&mut self, inst: Inst) -> AccessKind {
        let operand = self.function.memory(inst).copied().filter(|memory| !memory.is_ordered());
        let memory = self.memories.iter().position(|known| *known == operand).unwrap_or_else(|| {
            self.memories.push(operand);
            self.memories.len() - 1
        });
        // A volatile or atomic load counts as a write that may touch anything, which pins its order.
        let writes = self.function.effects(inst).contains(OpcodeFlags::STORES) || operand.is_none();
        AccessKind { memory, size: operand.map_or(0, |operand| operand.size), writes }
    }

    /// Appends the steps of `inst`, which is neither a phi nor a terminator.
    fn translate(&mut self, block: Block, inst: Inst, steps: &mut Vec<Step>) -> Result<(), Error> {
        let (function, sum) = (self.function, self.sum(inst));
        let results = || function.reg_operands(inst).filter(|(_, operand)| operand.is_def());
        // The hash of an instruction that has one result is that result.
        let own = function.operands(inst).first().filter(|first| first.is_def()).and_then(Operand::vreg);
        let cell = match own.filter(|_| sum.is_none()) {
            Some(own) => self.cell(own),
            None => self.temporary(),
        };
        if accesses(function, inst) {
            let (address, kind) = (self.hash(block, inst, cell, steps)?, self.kind(inst));
            let address = address.or_else(|| self.hooks.as_plain_address(function, inst).map(|base| self.cell(base)));
            steps.push(Step::Access { cell, address: address.filter(|_| kind.size > 0), kind });
        } else if sum.is_none() || results().nth(1).is_some() {
            self.hash(block, inst, cell, steps)?;
            if let Some([first, second]) = self.hooks.as_choice(function, inst) {
                steps.push(Step::Choice { cell, inputs: [self.read(block, first)?, self.read(block, second)?] });
            } else if addresses_scratch(function, inst) {
                steps.push(Step::Scratch { cell });
            } else if function.effects(inst).contains(OpcodeFlags::MAY_TRAP) {
                steps.push(Step::Risk { cell });
            }
        }
        for (index, register) in results() {
            match (register.reg, sum.filter(|_| index == 0)) {
                (Reg::Virtual(vreg), Some(Sum::Increment { left, right, .. })) => steps.push(Step::Increment {
                    from: self.read(block, left)?,
                    by: right as u64,
                    to: self.define(vreg),
                }),
                (Reg::Virtual(vreg), Some(Sum::Difference { left, right, .. })) => {
                    let (left, right) = (self.read(block, left)?, self.read(block, right)?);
                    steps.push(Step::Difference { to: self.define(vreg), left, right });
                }
                (Reg::Virtual(vreg), None) if index == 0 => _ = self.define(vreg),
                (Reg::Virtual(vreg), None) => {
                    // Each further result gets a hash of its own.
                    let (to, first) = (self.define(vreg), self.inputs.len());
                    self.inputs.push(cell);
                    steps.push(Step::Hash { to, seed: index as u64, inputs: first..first + 1 });
                }
                (Reg::Physical(register), _) => {
                    self.units.extend(
                        function.isa().registers().units(register).iter().map(|&unit| UnitWrite { unit, cell }),
                    );
                }
            }
        }
        Ok(())
    }
}

fn accesses(function: &Function, inst: Inst) -> bool {
    function.effects(inst).intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES)
}
