//! The hooks of a generated machine, and the proof of the passes before the allocator on such machines.

use std::sync::Arc;

use mir_check::{Machine, Snapshot};
use mir_core::{Commute, Function, Inst, Opcode, Operand, Session, text};
use mir_regalloc::{CoalescerHooks, Fold, SpillHooks, TwoAddressHooks};
use mir_testing::seeds;

use crate::harness::{assert_no_faults, passes, pipeline, run};

/// Answers every hook as the machine does.
pub struct MachineHooks {
    /// The machine.
    pub machine: Machine,
}

impl Commute for MachineHooks {
    fn commutable(&self, function: &Function, inst: Inst) -> Option<(usize, usize)> {
        self.machine.commutable(function, inst)
    }

    fn compensate(&self, function: &mut Function, inst: Inst) {
        self.machine.compensate(function, inst);
    }
}

impl TwoAddressHooks for MachineHooks {
    fn three_address(&self, function: &Function, inst: Inst, operands: &mut Vec<Operand>) -> Option<Opcode> {
        self.machine.three_address(function, inst, operands)
    }

    fn unfold_load(&self, opcode: Opcode) -> Option<(Opcode, Opcode)> {
        self.machine.unfold_load(opcode)
    }
}

impl CoalescerHooks for MachineHooks {}

impl SpillHooks for MachineHooks {
    fn fold(&self, function: &Function, fold: Fold<'_>, folded: &mut Vec<Operand>) -> Option<Opcode> {
        self.machine.fold(function, fold.inst, fold.operands, fold.slot, fold.class, folded)
    }
}

/// Asserts that the symbolic checker accepts what the passes up to `last` make of generated functions.
pub fn assert_checker_accepts(last: &str) {
    let (mut session, mut faults) = (Session::default(), Vec::new());
    for seed in seeds(300) {
        let hooks = Arc::new(MachineHooks { machine: Machine::generate(seed) });
        let program = hooks.machine.function(seed);
        let (function, module) = (&program.functions[0], &program.module);
        let print = |function: &Function| text::print_function(function, module);
        let fault = match run(&mut pipeline(passes(hooks), last), function, module, &mut session) {
            Ok(result) => {
                Snapshot::new(function).check(&result).err().map(|error| format!("{error}\n{}", print(&result)))
            }
            Err(error) => Some(error.to_string()),
        };
        faults.extend(fault.map(|fault| format!("seed {seed}: {fault}\nfrom\n{}", print(function))));
    }
    assert_no_faults(&faults);
}
