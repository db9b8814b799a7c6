//! The checker of late passes: it proves that two forms of an allocated function do the same.
//!
//! Both forms of a block are [run] on symbolic [values], from a [relation] between their registers. They must then have
//! the same [events]: the same accesses, calls and branches, on the same values. What the runs leave in the registers
//! weakens the relation of each successor, until nothing changes. That is induction on the length of the path.
//!
//! ```text
//!        old                   new                  relation
//!                                                   all the same
//!                              addi r3, r3, -4
//! loop:                 loop:                       new r3 = old r3 - 4
//!        lwz  r5, 0(r3)        lwzu r5, 4(r3)       both load from old r3
//!        addi r3, r3, 4                             new r3 = old r3 - 4 again
//! ```
//!
//! No liveness is needed. A register that a pass overwrites becomes unrelated, which is an error only if that reaches
//! an event.

mod events;
mod relation;
mod run;
mod semantics;
mod values;

use mir_core::{Block, BlockOrder, Error, Function, IdMap, Inst, Module, Properties, Session, UnitSet, text};

use self::events::{Event, Log, Mismatch};
use self::relation::Relation;
use self::run::{Rules, Run};
pub use self::semantics::{Address, Parts, Semantics, Step};
use self::values::Terms;

/// Proves that `new` does what `old` does, given what `semantics` says of their instructions. Both are valid, allocated
/// forms of a function of `module`, with the same blocks and edges. The error is internal.
pub fn check_rewrite(old: &Function, new: &Function, module: &Module, semantics: &dyn Semantics) -> Result<(), Error> {
    let has_same_edges = |&block: &Block| old.successors(block) == new.successors(block);
    if old.layout() != new.layout()
        || !old.layout().iter().all(has_same_edges)
        || old.jump_tables().values() != new.jump_tables().values()
    {
        return Err(Error::internal("the blocks or their edges have changed").at(new.location));
    }
    if old.layout().iter().all(|&block| code_of(old, block).eq(code_of(new, block))) {
        return Ok(());
    }

    let registers = old.isa().registers();
    let rules = Rules {
        semantics,
        always_live: old.reserved_units() & !registers.units_of_all(semantics.scratch_registers()),
        // Until the frame is made, it will save whatever is written.
        preserved: if old.properties.contains(Properties::FRAMED) { old.callee_saved() } else { UnitSet::EMPTY },
    };
    let checker = Checker { old, new, module, rules };
    let mut starts = IdMap::<Block, Start>::default();
    starts.reset(old.block_count(), Start::default());
    starts[old.entry()].weaken(&Relation::identity(registers.unit_count()));
    let order = Session::default().context(module).analysis::<BlockOrder>(old);
    while order.blocks().iter().any(|&block| starts[block].is_unchecked) {
        for &block in order.blocks() {
            if std::mem::take(&mut starts[block].is_unchecked) {
                checker.check_block(block, &mut starts)?;
            }
        }
    }
    Ok(())
}

fn code_of(function: &Function, block: Block) -> impl Iterator<Item = (mir_core::Opcode, &[mir_core::Operand])> {
    function.insts(block).map(|inst| (function.opcode(inst), function.operands(inst)))
}

/// What is known at the start of a block.
#[derive(Clone, Default)]
struct Start {
    /// What holds on all ways to it that have been followed.
    relation: Option<Relation>,
    /// Whether that has changed since the block was run.
    is_unchecked: bool,
}

impl Start {
    fn weaken(&mut self, on_edge: &Relation) {
        if let Some(relation) = &mut self.relation {
            self.is_unchecked |= relation.weaken(on_edge);
        } else {
            *self = Self { relation: Some(on_edge.clone()), is_unchecked: true };
        }
    }
}

struct Checker<'a> {
    old: &'a Function,
    new: &'a Function,
    module: &'a Module,
    rules: Rules<'a>,
}

impl Checker<'_> {
    fn check_block(&self, block: Block, starts: &mut IdMap<Block, Start>) -> Result<(), Error> {
        let relation = starts[block].relation.clone().expect("the block has been reached");
        let mut terms = Terms::default();
        let mut log = Log::default();

        let mut record = |event: Event, _: &Terms| Ok(log.record(event));
        let old_exits = Run::new(self.old, &self.rules, &mut terms, &mut record, relation.old_values()).block(block);
        let Ok(old_exits) = old_exits else { unreachable!("every event can be recorded") };

        log.start_replay();
        let mut replay =
            |event: Event, terms: &Terms| log.replay(self.old, &event, |old, new| relation.agree(old, new, terms));
        let new_exits = Run::new(self.new, &self.rules, &mut terms, &mut replay, relation.new_values()).block(block);
        let new_exits = new_exits.map_err(|(inst, mismatch)| self.error(inst, mismatch))?;
        if let Some(missing) = log.missing() {
            return Err(
                Error::internal(format!("{block}: `{}` is gone", self.show(self.old, missing))).at(self.new.location)
            );
        }

        // Terminators are events, so both forms have the same exits.
        for (old, new) in old_exits.iter().zip(&new_exits).filter(|(old, _)| !old.targets.is_empty()) {
            let on_edge = relation.at_exit(old, new, &terms);
            for &target in &old.targets {
                starts[target].weaken(&on_edge);
            }
        }
        Ok(())
    }

    fn show(&self, function: &Function, inst: Inst) -> String {
        text::print_instruction(function, self.module, inst)
    }

    fn error(&self, inst: Inst, mismatch: Mismatch) -> Error {
        let fault = match mismatch {
            Mismatch::Unknown => "it is new, or reads other values than before".into(),
            Mismatch::OtherBytes => "it does not access the bytes as before".into(),
            Mismatch::OtherData => "it stores or tests another value than before".into(),
            Mismatch::Skipped(earlier) => format!("`{}` must come before it", self.show(self.old, earlier)),
        };
        let message = format!("{}, `{}`: {fault}", self.new.block_of(inst), self.show(self.new, inst));
        Error::internal(message).at(self.new.location(inst)).at(self.new.location)
    }
}
