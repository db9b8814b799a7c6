//! Where a branch has just found a value equal to a constant, a phi takes that value instead of the constant. The
//! two can then often share a register, and the constant need not be made before the branch.
//!
//! ```text
//! a: branch to c if x == 0
//! c: r = phi(0 from a, ...)     =>     c: r = phi(x from a, ...)
//! ```

use mir_core::{Block, Condition, Context, Error, Function, Opcode, Pass, Transform, VReg};

use crate::generic_pass::generic_pass;

const REUSED: Transform = Transform::new("reuse-compared.phi", "constant phi inputs replaced by an equal value");

/// The pass `reuse-compared`, on generic SSA.
#[derive(Default)]
#[non_exhaustive]
pub struct ReuseCompared {}

/// The value that is known to be `number` on the edge from `from` to `to`.
fn known_on_edge(function: &Function, from: Block, to: Block, number: i64) -> Option<VReg> {
    let branch = function.last_inst(from).filter(|&last| function.opcode(last) == Opcode::G_BRANCH)?;
    let test = function.defined_by(function.value(branch, 0), Opcode::G_ICMP)?;
    // The operands of a branch are the condition, the block if it holds, and the block if it does not.
    let unequal_side = match function.condition(test) {
        Condition::Eq => 2,
        Condition::Ne => 1,
        _ => return None,
    };
    let is_known = function.operands(branch)[unequal_side].block() != Some(to)
        && function.int(function.value(test, 3)) == Some(number)
        && function.block_of(test) == from;
    is_known.then(|| function.value(test, 2))
}

impl Pass for ReuseCompared {
    generic_pass!("reuse-compared", [REUSED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            let mut cursor = function.cursor(block);
            while let Some(phi) = cursor.next_phi(function) {
                for index in (1..function.operands(phi).len()).step_by(2) {
                    let input = function.value(phi, index);
                    // Only a variable of the source is likely to be in the phi's register already. Any other value
                    // would be kept from the load or the test that it could have been folded into.
                    if let (Some(number), Some(from)) = (function.int(input), function.operands(phi)[index + 1].block())
                        && let Some(value) = known_on_edge(function, from, block, number)
                        && function.ty(value) == function.ty(input)
                        && function.defined_by(value, Opcode::PHI).is_some()
                        && context.allows(REUSED)
                    {
                        function.set_reg(phi, index, value);
                        context.record(REUSED, function, function.location(phi));
                    }
                }
            }
        }
        Ok(())
    }
}
