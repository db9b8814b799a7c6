//! Restores SSA form for values that have got further definitions, after Aycock and Horspool.
//!
//! For each such variable, a walk backward from its uses finds the blocks on whose entry it is live. Each of them is
//! taken to need a phi. A phi whose inputs are all one value, or itself, is then replaced by that value until none is
//! left. Only those that remain are made. Every path to a use passes a definition, so the walk never reaches the entry.

use mir_core::{Assignments, Block, BlockOrder, Dominators, Function, IdMap, Inst, Opcode, Operand, Position, VReg};

use super::edges::target_at;

/// Each sweep removes the needless phis of one more level of loops. Any that are left over are harmless.
const MAX_SWEEPS: usize = 8;

/// A definition of `variable`, which holds at the end of `block`.
#[derive(Clone, Copy)]
struct Definition {
    variable: VReg,
    block: Block,
    value: VReg,
}

/// An operand that reads `variable` on entry to `block`, or at its end if it is the input of a phi.
#[derive(Clone, Copy)]
struct Use {
    variable: VReg,
    inst: Inst,
    index: usize,
    block: Block,
}

/// What the current variable holds at some point.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Value(VReg),
    /// The phi of that block, or whatever has replaced it.
    Entry(Block),
}

/// What is known of the current variable in a block.
#[derive(Clone, Copy, Default)]
struct BlockState {
    on_entry: Option<Source>,
    defined: Option<VReg>,
}

#[derive(Default)]
pub(super) struct Repair {
    /// The block of the first definition of each variable.
    home_for_value: IdMap<VReg, Option<Block>>,
    definitions: Vec<Definition>,
    /// The phis that were made, if source variables need to know.
    phis: Vec<Definition>,
    uses: Vec<Use>,
    states: IdMap<Block, BlockState>,
    /// The blocks on whose entry the current variable is live.
    region: Vec<Block>,
    merges: Vec<Block>,
    operands: Vec<Operand>,
}

impl Repair {
    pub(super) fn begin(&mut self, function: &Function) {
        self.home_for_value.reset(function.vreg_count(), None);
        self.definitions.clear();
        self.phis.clear();
    }

    pub(super) fn is_variable(&self, value: VReg) -> bool {
        self.home_for_value.get(value).is_some_and(Option::is_some)
    }

    /// Notes that `value` takes the place of `variable`, which is defined in `home`, from the end of `block` on.
    pub(super) fn add_definition(&mut self, variable: VReg, home: Block, block: Block, value: VReg) {
        if self.home_for_value[variable].replace(home).is_none() {
            self.definitions.push(Definition { variable, block: home, value: variable });
        }
        self.definitions.push(Definition { variable, block, value });
    }

    /// Lists the uses of variables, but for those in the block of the first definition, which that one reaches.
    fn find_uses(&mut self, function: &Function) {
        self.uses.clear();
        for &own_block in function.layout() {
            for inst in function.insts(own_block) {
                for (index, operand) in function.operands(inst).iter().enumerate() {
                    let Some(variable) = operand.vreg() else { continue };
                    let Some(&Some(home)) = self.home_for_value.get(variable) else { continue };
                    let is_phi = function.opcode(inst) == Opcode::PHI && !operand.is_def();
                    let block = if is_phi { target_at(function, inst, index + 1) } else { own_block };
                    if block != home {
                        self.uses.push(Use { variable, inst, index, block });
                    }
                }
            }
        }
    }

    fn note_live_on_entry(&mut self, block: Block) {
        if self.states[block].on_entry.replace(Source::Entry(block)).is_none() {
            self.region.push(block);
        }
    }

    fn note_live_at_end(&mut self, block: Block) {
        if self.states[block].defined.is_none() {
            self.note_live_on_entry(block);
        }
    }

    fn on_entry(&self, mut block: Block) -> Source {
        loop {
            match self.states[block].on_entry.expect("the block is in the region") {
                Source::Entry(other) if other != block => block = other,
                source => return source,
            }
        }
    }

    fn at_end(&self, block: Block) -> Source {
        self.states[block].defined.map_or_else(|| self.on_entry(block), Source::Value)
    }

    /// Leaves in `merges` the blocks of the region where different definitions meet.
    fn find_merges(&mut self, function: &Function, order: &BlockOrder) {
        let mut merges = std::mem::take(&mut self.merges);
        merges.clone_from(&self.region);
        merges.sort_unstable_by_key(|&block| order.rank(block));
        for _ in 0..MAX_SWEEPS {
            let count = merges.len();
            merges.retain(|&block| {
                let sources = function.predecessors(block).iter().map(|&from| self.at_end(from));
                let mut others = sources.filter(|&source| source != Source::Entry(block));
                let only = others.next().filter(|&first| others.all(|source| source == first));
                if only.is_some() {
                    self.states[block].on_entry = only;
                }
                only.is_none()
            });
            if merges.len() == count {
                break;
            }
        }
        self.merges = merges;
    }

    fn value_of(source: Source) -> VReg {
        let Source::Value(value) = source else { unreachable!("every merge has its value by now") };
        value
    }

    fn add_phis(&mut self, function: &mut Function, variable: VReg) {
        let ty = function.ty(variable);
        for &block in &self.merges {
            self.states[block].on_entry = Some(Source::Value(function.new_value(ty)));
        }
        let location = function.definition(variable).map(|inst| function.location(inst)).unwrap_or_default();
        for &block in &self.merges {
            self.operands.clear();
            self.operands.push(Operand::def(Self::value_of(self.on_entry(block))));
            for &from in function.predecessors(block) {
                self.operands.push(Self::value_of(self.at_end(from)).into());
                self.operands.push(from.into());
            }
            function.insert(Position::Start(block), Opcode::PHI, &self.operands, location);
            if function.variables().is_some() {
                self.phis.push(Definition { variable, block, value: Self::value_of(self.on_entry(block)) });
            }
        }
    }

    /// Renames the `uses` of one variable.
    fn repair(&mut self, function: &mut Function, order: &BlockOrder, definitions: &[Definition], uses: &[Use]) {
        for definition in definitions {
            self.states[definition.block].defined = Some(definition.value);
        }
        let is_phi = |function: &Function, used: &Use| function.opcode(used.inst) == Opcode::PHI;
        for used in uses {
            if is_phi(function, used) { self.note_live_at_end(used.block) } else { self.note_live_on_entry(used.block) }
        }
        let mut next = 0;
        while let Some(&block) = self.region.get(next) {
            function.predecessors(block).iter().for_each(|&from| self.note_live_at_end(from));
            next += 1;
        }

        self.find_merges(function, order);
        self.add_phis(function, uses[0].variable);
        for used in uses {
            let source = if is_phi(function, used) { self.at_end(used.block) } else { self.on_entry(used.block) };
            function.set_reg(used.inst, used.index, Self::value_of(source));
        }

        for block in self.region.drain(..).chain(definitions.iter().map(|definition| definition.block)) {
            self.states[block] = BlockState::default();
        }
    }

    /// Gives each use of a variable the definition that reaches it. `order` ranks all blocks that have edges.
    pub(super) fn run(&mut self, function: &mut Function, order: &BlockOrder) {
        if self.definitions.is_empty() {
            return;
        }
        self.find_uses(function);
        self.states.reset(function.block_count(), BlockState::default());
        let (mut definitions, mut uses) = (std::mem::take(&mut self.definitions), std::mem::take(&mut self.uses));
        definitions.sort_unstable_by_key(|definition| definition.variable);
        uses.sort_unstable_by_key(|used| used.variable);
        for of_one in uses.chunk_by(|a, b| a.variable == b.variable) {
            let variable = of_one[0].variable;
            let start = definitions.partition_point(|definition| definition.variable < variable);
            let end = definitions.partition_point(|definition| definition.variable <= variable);
            self.repair(function, order, &definitions[start..end], of_one);
        }
        (self.definitions, self.uses) = (definitions, uses);
    }

    /// Does for the terms of source variables what [`Self::run`] has done for uses, but makes no phi.
    pub(super) fn rename_in_variables(&self, function: &mut Function, dominators: &Dominators) {
        let mut assignments = Assignments::default();
        for &Definition { variable, block, value } in self.phis.iter().chain(&self.definitions) {
            let Some(inst) = function.definition(value) else { continue };
            let is_phi = function.opcode(inst) == Opcode::PHI;
            assignments.define(if is_phi { Position::Start(block) } else { Position::After(inst) }, variable, value);
        }
        assignments.apply(function, dominators);
    }
}
