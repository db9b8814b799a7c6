//! A pass of the target's own: hands the test of each counted one-block loop to the loop unit, whose branch has no
//! delay slots.
//!
//! ```text
//!                                       LOOP %start, step, %limit, condition
//! body:                               body:
//!   %i = PHI %start, %next              %i = PHI %start, %next
//!   %next = ADDI %i, step       =>      %next = ADDI %i, step
//!   BR %next, %limit, condition, body   ENDLOOP body
//! ```
//!
//! The unit steps a copy of the counter and applies the same test, so the loop runs as often as before. The counter
//! itself stays, as other instructions may read it.

use mir_core::{Block, Condition, Context, Error, Function, Inst, Opcode, Operand, Pass, Properties, VReg};
use mir_pipeliner::{PipelinerHooks, Sum, Term};

use crate::Dsp;
use crate::hooks::code_of;
use crate::machine::{CALL, ENDLOOP, LOOP, LOOP_UNIT, MOVI, WORD};

/// The pass `hardware-loops`. It runs after the pipeliner, which knows only ordinary branches.
pub struct HardwareLoops;

impl Pass for HardwareLoops {
    fn name(&self) -> &'static str {
        "hardware-loops"
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::SELECTED
    }

    fn run(&mut self, function: &mut Function, _: &mut Context<'_>) -> Result<(), Error> {
        for block in function.layout().to_vec() {
            if let Some(counted) = CountedLoop::find(function, block) {
                counted.convert(function);
            }
        }
        Ok(())
    }
}

/// A block that branches to itself on a counter with a constant step and a limit that does not change.
struct CountedLoop {
    body: Block,
    /// The one other predecessor of `body`.
    entry: Block,
    branch: Inst,
    start: VReg,
    step: i64,
    limit: Term,
    condition: Condition,
}

impl CountedLoop {
    fn find(function: &Function, body: Block) -> Option<Self> {
        let branch = function.first_terminator(body)?;
        if function.operands(branch).last() != Some(&body.into()) {
            return None;
        }

        // A callee may use the loop unit for a loop of its own.
        if function.insts(body).any(|inst| function.opcode(inst) == CALL) {
            return None;
        }

        // The branch must test the stepped value of one of the block's phis.
        let test = Dsp.as_test(function, branch)?;
        let stepping = Dsp.as_sum(function, function.definition(test.left)?)?;
        let Sum::Increment { left: counter, right: step, .. } = stepping else { return None };
        let phi = function.defined_by(counter, Opcode::PHI).filter(|&phi| function.block_of(phi) == body)?;

        // Beside that value on the back edge, the phi must have exactly one input.
        let other_inputs: Vec<_> = function.phi_inputs(phi).filter(|&input| input != (test.left, body)).collect();
        let [(start, entry)] = other_inputs[..] else { return None };

        let is_inside = |value| function.definition(value).is_some_and(|def| function.block_of(def) == body);
        if matches!(test.right, Term::Reg(limit) if is_inside(limit)) {
            return None;
        }
        Some(Self { body, entry, branch, start, step, limit: test.right, condition: test.condition })
    }

    fn convert(self, function: &mut Function) {
        // In a block of its own, the set-up runs only on the way into this loop.
        let preheader = function.split_edge(self.entry, self.body);
        let position = function.before_terminators(preheader);
        let location = function.location(self.branch);
        let limit = match self.limit {
            Term::Reg(limit) => limit,
            Term::Imm(number) => {
                let limit = function.new_vreg(WORD);
                function.insert(position, MOVI, &[limit.into(), number.into()], location);
                limit
            }
        };
        let operands = [self.start.into(), Operand::Imm(self.step), limit.into(), code_of(self.condition)];
        function.insert(position, LOOP, &operands, location);
        function.rewrite(self.branch, ENDLOOP, &[self.body.into()]);
        // A physical register that is live across blocks must be listed.
        function.block_mut(self.body).live_ins.push(LOOP_UNIT);
    }
}
