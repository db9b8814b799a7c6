//! Copies a return into the predecessors that end in a call of which it only returns the result, so that selection
//! can turn those calls into jumps.

use mir_core::{Block, Context, Error, Function, Inst, InstFlags, Opcode, Operand, Pass, Properties, Transform};
use smallvec::SmallVec;

use crate::forward::{is_pinned, plain_jump};

const DUPLICATED: Transform = Transform::new("duplicate-returns.tail-call", "returns copied behind a tail call");

/// The pass `duplicate-returns`, on generic SSA.
#[derive(Default)]
pub struct DuplicateReturns {
    /// The jumps that become returns, each with the call before it.
    jumps: Vec<(Inst, Inst)>,
}

/// The jump that ends `block` and the call before it, if that may be a tail call.
fn jump_behind_call(function: &Function, block: Block) -> Option<(Inst, Inst)> {
    let (jump, _) = plain_jump(function, block)?;
    let call = function.previous_inst(jump).filter(|&call| function.opcode(call) == Opcode::G_CALL)?;
    function.flags(call).contains(InstFlags::TAIL).then_some((jump, call))
}

impl DuplicateReturns {
    fn find(&mut self, function: &Function, block: Block, exit: Inst) {
        let calls = |from| jump_behind_call(function, from);
        match (function.operands(exit), function.previous_inst(exit)) {
            ([], None) => self.jumps.extend(function.predecessors(block).iter().copied().filter_map(calls)),
            ([returned], Some(phi))
                if function.opcode(phi) == Opcode::PHI
                    && function.previous_inst(phi).is_none()
                    && returned.vreg() == Some(function.value(phi, 0)) =>
            {
                let forwards = |(value, from)| calls(from).filter(|&(_, call)| function.results(call).eq([value]));
                self.jumps.extend(function.phi_inputs(phi).filter_map(forwards));
            }
            _ => {}
        }
    }
}

impl Pass for DuplicateReturns {
    fn name(&self) -> &'static str {
        "duplicate-returns"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::LEGAL
    }

    fn transforms(&self) -> &'static [Transform] {
        &[DUPLICATED]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let mut orphans = Vec::new();
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            let Some(exit) = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::G_RETURN) else {
                continue;
            };
            self.jumps.clear();
            self.find(function, block, exit);
            if self.jumps.is_empty() || is_pinned(function, block) || !context.allows(DUPLICATED) {
                continue;
            }
            for &(jump, call) in &self.jumps {
                let results = function.results(call).take(function.operands(exit).len());
                let results: SmallVec<[Operand; 1]> = results.map(Operand::from).collect();
                function.rewrite(jump, Opcode::G_RETURN, &results);
                function.clear_edges(function.block_of(jump));
                context.record(DUPLICATED, function, function.location(call));
            }
            let left = function.predecessors(block).to_vec();
            function.map_phi_predecessors(block, |from| left.binary_search(&from).is_ok().then_some(from));
            orphans.extend(left.is_empty().then_some(block));
        }
        if !orphans.is_empty() {
            orphans.sort_unstable();
            function.remove_blocks(|block| orphans.binary_search(&block).is_ok());
        }
        Ok(())
    }
}
