//! Copies a return into the predecessors that end in a call of which it only returns the result, so that selection
//! can turn those calls into jumps.
//!
//! ```text
//! a: x = tail call f; jump c          a: x = tail call f; return x
//! b: ...;             jump c    =>    b: ...;             jump c
//! c: r = phi(x, y); return r          c: r = phi(y); return r
//! ```
//!
//! The block that is copied holds only the return and at most that one phi, so nothing else is skipped.

use mir_core::{Block, Context, Error, Function, Inst, InstFlags, Opcode, Operand, Pass, Transform};
use smallvec::SmallVec;

use crate::forward::{is_pinned, plain_jump};
use crate::generic_pass::generic_pass;

const DUPLICATED: Transform = Transform::new("duplicate-returns.tail-call", "returns copied behind a tail call");

/// The pass `duplicate-returns`, on generic SSA.
#[derive(Default)]
pub struct DuplicateReturns {
    /// The calls behind which the current return is copied.
    tail_calls: Vec<TailCall>,
}

/// A call that may be a tail call, and the jump behind it that ends its block.
#[derive(Clone, Copy)]
struct TailCall {
    call: Inst,
    jump: Inst,
}

/// The call that ends `block`, if it may be a tail call.
fn tail_call(function: &Function, block: Block) -> Option<TailCall> {
    let (jump, _) = plain_jump(function, block)?;
    let call = function.previous_inst(jump).filter(|&call| function.opcode(call) == Opcode::G_CALL)?;
    function.flags(call).contains(InstFlags::TAIL).then_some(TailCall { call, jump })
}

impl DuplicateReturns {
    /// Finds the predecessors of `block` in which its return `exit` would directly follow a call.
    fn find(&mut self, function: &Function, block: Block, exit: Inst) {
        let calls = |from| tail_call(function, from);
        match (function.operands(exit), function.previous_inst(exit)) {
            ([], None) => self.tail_calls.extend(function.predecessors(block).iter().copied().filter_map(calls)),
            ([returned], Some(phi))
                if function.opcode(phi) == Opcode::PHI
                    && function.previous_inst(phi).is_none()
                    && returned.vreg() == Some(function.value(phi, 0)) =>
            {
                let forwards = |(value, from)| calls(from).filter(|tail| function.results(tail.call).eq([value]));
                self.tail_calls.extend(function.phi_inputs(phi).filter_map(forwards));
            }
            _ => {}
        }
    }
}

impl Pass for DuplicateReturns {
    generic_pass!("duplicate-returns", [DUPLICATED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let mut orphans = Vec::new();
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            let Some(exit) = function.last_inst(block).filter(|&last| function.opcode(last) == Opcode::G_RETURN) else {
                continue;
            };
            self.tail_calls.clear();
            self.find(function, block, exit);
            if self.tail_calls.is_empty() || is_pinned(function, block) || !context.allows(DUPLICATED) {
                continue;
            }
            for &TailCall { call, jump } in &self.tail_calls {
                let results = function.results(call).take(function.operands(exit).len());
                let results: SmallVec<[Operand; 1]> = results.map(Operand::from).collect();
                function.rewrite(jump, Opcode::G_RETURN, &results);
                function.clear_edges(function.block_of(jump));
                context.record(DUPLICATED, function, function.location(call));
            }
            // The phi loses the inputs of the blocks that now return by themselves.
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
