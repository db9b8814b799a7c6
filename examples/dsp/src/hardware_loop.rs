//! A pass of the target's own: hands the test of each counted one-block loop to the loop unit, whose branch is free.

use mir_core::{Block, Context, Error, Function, Opcode, Operand, Pass, Properties};
use mir_pipeliner::{PipelinerHooks, Sum, Term};

use crate::Dsp;
use crate::hooks::code_of;
use crate::machine::{ENDLOOP, LOOP, LOOP_UNIT, MOVI, WORD};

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
            convert(function, block);
        }
        Ok(())
    }
}

fn convert(function: &mut Function, body: Block) -> Option<()> {
    let branch =
        function.first_terminator(body).filter(|&branch| function.operands(branch).last() == Some(&body.into()))?;
    let test = Dsp.as_test(function, branch)?;
    let Sum::Increment { left: counter, right: step, .. } = Dsp.as_sum(function, function.definition(test.left)?)?
    else {
        return None;
    };
    let phi = function.defined_by(counter, Opcode::PHI).filter(|&phi| function.block_of(phi) == body)?;
    let mut inputs: Vec<_> = function.phi_inputs(phi).collect();
    inputs.retain(|&input| input != (test.left, body));
    let is_inside = |value| function.definition(value).is_some_and(|def| function.block_of(def) == body);
    let [(start, entry)] = inputs[..] else { return None };
    if matches!(test.right, Term::Reg(limit) if is_inside(limit)) {
        return None;
    }

    let (preheader, location) = (function.split_edge(entry, body), function.location(branch));
    let position = function.before_terminators(preheader);
    let limit = match test.right {
        Term::Reg(limit) => limit,
        Term::Imm(number) => {
            let limit = function.new_vreg(WORD);
            function.insert(position, MOVI, &[limit.into(), number.into()], location);
            limit
        }
    };
    function.insert(
        position,
        LOOP,
        &[start.into(), Operand::Imm(step), limit.into(), code_of(test.condition)],
        location,
    );
    function.rewrite(branch, ENDLOOP, &[body.into()]);
    function.block_mut(body).live_ins.push(LOOP_UNIT);
    Some(())
}
