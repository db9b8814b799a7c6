//! On generated register files, the symbolic checker accepts the result of each pass.

use std::sync::Arc;

use mir_check::{Machine, Snapshot};
use mir_coalescer::CoalescerHooks;
use mir_core::{Commute, Function, Inst, Opcode, Operand, Session, text};
use mir_two_address::TwoAddressHooks;

use crate::harness::{passes, pipeline, run};
use crate::random::seeds;

struct Hooks(Machine);

impl Commute for Hooks {
    fn commutable(&self, function: &Function, inst: Inst) -> Option<(usize, usize)> {
        self.0.commutable(function, inst)
    }

    fn compensate(&self, function: &mut Function, inst: Inst) {
        self.0.compensate(function, inst);
    }
}

impl TwoAddressHooks for Hooks {
    fn three_address(&self, function: &Function, inst: Inst, operands: &mut Vec<Operand>) -> Option<Opcode> {
        self.0.three_address(function, inst, operands)
    }

    fn unfold_load(&self, opcode: Opcode) -> Option<(Opcode, Opcode)> {
        self.0.unfold_load(opcode)
    }
}

impl CoalescerHooks for Hooks {}

#[test]
fn the_checker_accepts_each_pass() {
    let (mut session, mut faults) = (Session::default(), Vec::new());
    for seed in seeds(300) {
        let hooks = Arc::new(Hooks(Machine::generate(seed)));
        let program = hooks.0.function(seed);
        let (function, module) = (&program.functions[0], &program.module);
        let snapshot = Snapshot::new(function);
        for last in ["two-address", "coalesce"] {
            let result = run(&mut pipeline(passes(hooks.clone()), last), function, module, &mut session);
            if let Err(error) = result.as_ref().map_err(Clone::clone).and_then(|result| snapshot.check(result)) {
                let result = result.map(|result| text::print_function(&result, module)).unwrap_or_default();
                faults
                    .push(format!("seed {seed}, {last}: {error}\n{}{result}", text::print_function(function, module)));
            }
        }
    }
    crate::harness::assert_no_faults(&faults);
}
