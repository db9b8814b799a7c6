//! The checker's entry: a function as it was, against which a later form of it is checked.
//!
//! Both forms are run once on symbols (`trace`), which makes their copies, spills and reloads disappear. What is left
//! is that the graph of blocks is the same, that each operation reads the same values (`operations`, by way of
//! `proof`), and that the effects come in the same order (`effects`).

use mir_core::{
    Block, BlockOrder, Error, Function, Inst, Module, Opcode, OpcodeFlags, Properties, Session, UnitSet, text,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effects::Effects;
use crate::operations::Verdict;
use crate::proof::Prover;
use crate::trace::{Original, Trace};

/// A selected function, kept to check what later passes make of it.
pub struct Snapshot {
    function: Function,
    trace: Trace,
    /// The reserved units that the function never writes.
    untouchable: UnitSet,
}

impl Snapshot {
    /// Copies `function`, which is valid, and need not be in SSA form.
    ///
    /// # Panics
    /// If it is not selected.
    pub fn new(function: &Function) -> Self {
        assert!(function.properties.contains(Properties::SELECTED), "only a selected function can be checked");
        let written = function.all_insts().fold(UnitSet::EMPTY, |all, inst| all | function.written_units(inst));
        Self {
            function: function.clone(),
            trace: Trace::new(function, None),
            untouchable: function.reserved_units() & !written,
        }
    }

    /// Proves that `function` reads the same values as the snapshot on every path. It is a valid later form of that
    /// function, allocated or not, whose instructions, blocks and slots have kept their ids. The error is internal.
    pub fn check(&self, function: &Function) -> Result<(), Error> {
        let original = Original { function: &self.function, trace: &self.trace };
        let order = Session::default().context(&Module::default()).analysis::<BlockOrder>(function);
        let trace = Trace::new(function, Some(original));
        let mut prover = Prover::new(original, function, &trace, &order);
        let in_block = |block: Block, fault: String| Error::internal(fault).within(block).at(function.location);
        for &block in order.blocks() {
            let is_on_edge = function.predecessors(block).len() == 1 && function.successors(block).len() == 1;
            if prover.is_new_block(block) && !is_on_edge || block == function.entry() && block != self.function.entry()
            {
                return Err(in_block(block, "the block is new, and is not on one edge".into()));
            }
        }
        for &block in order.blocks() {
            check_edges(&prover, block).map_err(|fault| in_block(block, fault))?;
        }
        for &block in order.blocks() {
            let mut walk = Walk { effects: Effects::new(original, block), epoch_for_new_load: FxHashMap::default() };
            for inst in function.insts(block) {
                self.check_inst(&mut prover, &mut walk, inst).map_err(|fault| self.error(function, inst, fault))?;
            }
            walk.effects.finish().map_err(|fault| in_block(block, fault))?;
        }
        Ok(())
    }

    /// An error that shows `inst` as it is and as it was.
    fn error(&self, function: &Function, inst: Inst, fault: String) -> Error {
        let show = |function: &Function| text::print_instruction(function, &Module::default(), inst);
        let was_placed = inst.index() < self.function.inst_count() && self.function.is_placed(inst);
        let was = if was_placed { format!(", once `{}`", show(&self.function)) } else { String::new() };
        let message = format!("{}, `{}`{was}: {fault}", function.block_of(inst), show(function));
        Error::internal(message).at(function.location(inst)).at(function.location)
    }

    fn check_inst(&self, prover: &mut Prover<'_>, walk: &mut Walk<'_>, inst: Inst) -> Verdict {
        let (function, trace, block) = (prover.function, prover.trace, prover.function.block_of(inst));
        if function.written_units(inst).intersects(self.untouchable) {
            return Err("it writes a reserved register".into());
        }
        let Some(new) = &trace.operations[inst] else { return Ok(()) };
        let Some(old) = prover.original.operation(inst) else {
            // A new operation is the jump of a block on an edge, an unfolded load, or a rematerialised constant.
            let is_jump = prover.is_new_block(block) && function.opcode(inst) == Opcode::JUMP;
            let is_load =
                function.effects(inst) - OpcodeFlags::REMATERIALISABLE - OpcodeFlags::CHEAP - OpcodeFlags::MAY_TRAP
                    == OpcodeFlags::LOADS;
            if is_load {
                walk.epoch_for_new_load.insert(inst, walk.effects.epoch);
            }
            let is_allowed = is_jump || is_load || new.constant.is_some();
            return is_allowed.then_some(()).ok_or_else(|| "it is new, and is no move, constant or load".into());
        };
        if self.function.block_of(inst) != block && old.constant.is_none() {
            return Err("it has moved to another block".into());
        }
        let load = prover.check_operation(inst, old, new)?;
        let read_at = load.map_or(Some(walk.effects.epoch), |load| walk.epoch_for_new_load.get(&load).copied());
        walk.effects.run(inst, read_at.ok_or("it reads the result of an instruction that is new")?)
    }
}

/// What is known on the way through one block.
struct Walk<'a> {
    effects: Effects<'a>,
    /// How many effects had run before each load that was unfolded.
    epoch_for_new_load: FxHashMap<Inst, usize>,
}

/// Checks that `block` leads where it did. Block operands are compared with their instructions.
fn check_edges(prover: &Prover<'_>, block: Block) -> Verdict {
    let (before, after) = (prover.original.function, prover.function);
    if prover.is_new_block(block) {
        return Ok(());
    }
    let destinations: FxHashSet<_> = after.successors(block).iter().map(|&to| prover.destination(to)).collect();
    if destinations != before.successors(block).iter().copied().collect() {
        return Err("it has other successors".into());
    }
    for operand in before.last_inst(block).into_iter().flat_map(|last| before.operands(last)) {
        if let mir_core::Operand::Label { label: mir_core::Label::JumpTable(table), .. } = *operand {
            let targets = after.jump_tables()[table].iter().map(|&to| prover.destination(to));
            if !targets.eq(before.jump_tables()[table].iter().copied()) {
                return Err(format!("{table} has other targets"));
            }
        }
    }
    Ok(())
}
