//! The pass `pack-bundles`: gives every instruction of an allocated function its cycle, for a processor that leaves
//! bundling, or waiting for results, to the compiler.
//!
//! 1. `branches` settles which jumps fall through, and leaves at most one branch at the end of each block.
//! 2. A block is cut into *runs*, each of which ends at a branch or a call. `straight` schedules each run behind the
//!    operations that are still *in flight* from the runs and blocks before it.
//! 3. A loop's header is scheduled as if nothing were in flight, so that it pays no wait in every pass. If it is the
//!    whole loop, `kernel` lets its operations stay in flight round the back edge.
//! 4. `borders` then lengthens each block that enters a header too soon.
//! 5. Each run is written back in the order of its cycles, with no-ops for the empty ones.
//!
//! All of these ask [`Operation::gap`] how far two operations must be apart.

mod borders;
mod branches;
mod kernel;
mod operation;
mod pointers;
mod reservations;
mod run;
mod straight;
mod unrolling;

use std::sync::Arc;

use mir_core::{Block, BlockOrder, Context, Error, Function, IdMap, Location, Opcode, Operand, Pass, Properties};

use crate::Model;
use borders::InFlight;
use run::Run;

/// What the [`Packer`] asks of a target, beside its model.
pub trait PackerHooks: Send + Sync {
    /// The opcode of an instruction without operands that does nothing for one cycle, and needs no unit.
    fn nop(&self) -> Opcode;

    /// The number of bundles that still run after a branch, a call or a return of this opcode, taken or not.
    /// It is asked of [`Opcode::JUMP`] too.
    fn delay_slots(&self, _opcode: Opcode) -> u32 {
        0
    }

    /// Whether the processor waits by itself for results and units. If so, only delay slots get no-ops.
    fn has_interlocks(&self) -> bool {
        false
    }

    /// Turns a conditional branch into the one that is taken exactly when it is not: changes the operands other than
    /// the block, and returns the opcode. Returns `None` if there is no such branch.
    fn invert_branch(&self, _opcode: Opcode, _operands: &mut [Operand]) -> Option<Opcode> {
        None
    }
}

/// The pass `pack-bundles`. It must be the last that changes instructions or the order of blocks.
pub struct Packer {
    hooks: Arc<dyn PackerHooks>,
    model: Arc<Model>,
}

/// The schedule of one block.
#[derive(Clone, Default)]
struct PackedBlock {
    runs: Vec<Run>,
    /// It is scheduled without regard to its predecessors.
    is_header: bool,
    /// It is a whole loop, and is scheduled to follow itself.
    is_kernel: bool,
    in_flight_at_end: InFlight,
    /// The cycles for which it waits, if it has no run.
    idle_cycles: u32,
}

impl Packer {
    /// The pass for that target and processor. Without interlocks, the code is only as right as the model.
    pub fn new(hooks: Arc<dyn PackerHooks>, model: Arc<Model>) -> Self {
        Self { hooks, model }
    }

    /// Schedules `block`. `packed` has the blocks that come before it in `order`.
    fn pack_block(
        &self,
        function: &Function,
        block: Block,
        order: &BlockOrder,
        packed: &IdMap<Block, PackedBlock>,
    ) -> Result<PackedBlock, Error> {
        let model = &self.model;
        let predecessors = || function.predecessors(block).iter().copied().filter(|&from| order.is_reachable(from));
        let is_header = predecessors().any(|from| order.rank(from) >= order.rank(block));
        let mut in_flight = InFlight::default();
        if !is_header {
            in_flight = InFlight::of_any(predecessors().map(|from| &packed[from].in_flight_at_end));
        }

        let mut runs = Run::all_in(function, block, model, &*self.hooks)?;
        let is_kernel = function.successors(block).contains(&block) && matches!(&runs[..], [run] if run.can_repeat());
        for run in &mut runs {
            if is_kernel {
                kernel::schedule(function, model, run);
            } else {
                straight::schedule(function, model, run, &in_flight);
            }
            in_flight.pass_through(run);
        }
        Ok(PackedBlock { runs, is_header, is_kernel, in_flight_at_end: in_flight, idle_cycles: 0 })
    }
}

impl Pass for Packer {
    fn name(&self) -> &'static str {
        "pack-bundles"
    }

    fn requires(&self) -> Properties {
        Properties::ALLOCATED
    }

    fn precedes(&self) -> Properties {
        Properties::PACKED
    }

    fn establishes(&self) -> Properties {
        Properties::PACKED
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let undefined = function.all_insts().filter(|&inst| function.opcode(inst) == Opcode::IMPLICIT_DEF);
        for inst in undefined.collect::<Vec<_>>() {
            function.remove(inst);
        }
        branches::settle(function, &*self.hooks);

        let order = context.analysis::<BlockOrder>(function);
        let unreachable = function.layout().iter().filter(|&&block| !order.is_reachable(block));
        let blocks: Vec<Block> = order.blocks().iter().chain(unreachable).copied().collect();
        let mut packed = IdMap::default();
        packed.reset(function.block_count(), PackedBlock::default());
        for &block in &blocks {
            packed[block] = self.pack_block(function, block, &order, &packed)?;
        }
        for &block in order.blocks() {
            borders::wait_for_headers(function, &self.model, block, &mut packed);
        }
        for &block in &blocks {
            for run in &packed[block].runs {
                run.write(function, &*self.hooks);
            }
            if !self.hooks.has_interlocks() {
                for _ in 0..packed[block].idle_cycles {
                    function.insert(function.before_terminators(block), self.hooks.nop(), &[], Location::default());
                }
            }
        }
        Ok(())
    }
}
