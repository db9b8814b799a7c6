//! The order of one block's effects: all are kept, in their order, and no load crosses one that could change it.
//!
//! The effects cut a block into *epochs*. A load may run in another epoch than it did, if none of the effects between
//! the two can write its memory.

use mir_core::{Block, Function, Inst, OpcodeFlags};
use rustc_hash::FxHashMap;

use crate::operations::Verdict;
use crate::trace::Original;

pub(crate) struct Effects<'a> {
    original: &'a Function,
    /// The original's instructions with effects.
    in_order: Vec<Inst>,
    /// For each original load, how many effects came before it.
    epoch_for_load: FxHashMap<Inst, usize>,
    /// How many effects the new function has run so far.
    pub(crate) epoch: usize,
}

impl<'a> Effects<'a> {
    pub(crate) fn new(original: Original<'a>, block: Block) -> Self {
        let function = original.function;
        let mut effects =
            Self { original: function, in_order: Vec::new(), epoch_for_load: FxHashMap::default(), epoch: 0 };
        // A block that was put on an edge had no instructions.
        let insts = (block.index() < function.block_count()).then(|| function.insts(block)).into_iter().flatten();
        for inst in insts.filter(|&inst| original.operation(inst).is_some()) {
            if function.reads_changeable_memory(inst) {
                effects.epoch_for_load.insert(inst, effects.in_order.len());
            }
            effects.in_order.extend(function.has_effects(inst).then_some(inst));
        }
        effects
    }

    /// Notes that the original operation `inst` runs now, and that it read memory after `read_at` effects.
    pub(crate) fn run(&mut self, inst: Inst, read_at: usize) -> Verdict {
        let function = self.original;
        if function.has_effects(inst) {
            if self.in_order.get(self.epoch) != Some(&inst) {
                return Err("an effect that came before it is gone or comes later".into());
            }
            self.epoch += 1;
        }
        let Some(&epoch) = self.epoch_for_load.get(&inst) else { return Ok(()) };
        let can_change_it = |&effect: &Inst| {
            let accesses = function.memory(effect).zip(function.memory(inst));
            function.effects(effect).intersects(OpcodeFlags::CALL | OpcodeFlags::SIDE_EFFECTS)
                || accesses.is_none_or(|(a, b)| a.is_ordered() || b.is_ordered() || function.may_alias(a, b))
        };
        if self.in_order[epoch.min(read_at)..epoch.max(read_at)].iter().any(can_change_it) {
            return Err("its load has crossed an instruction that may change the memory".into());
        }
        Ok(())
    }

    /// Checks at the end of the block that no effect is missing.
    pub(crate) fn finish(&self) -> Verdict {
        let lost = self.in_order.get(self.epoch).map(|&inst| self.original.info(inst).name);
        lost.map_or(Ok(()), |name| Err(format!("its {name} is gone")))
    }
}
