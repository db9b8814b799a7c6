//! Generated functions are valid, survive saving, and equal themselves.

use std::collections::BTreeSet;

use mir_check::{Machine, Snapshot};
use mir_core::{json, text};
use mir_testing::seeds;

#[test]
fn generated_functions_are_valid_and_varied() {
    let mut opcodes = BTreeSet::new();
    for seed in seeds(400) {
        let program = Machine::generate(seed).function(seed);
        let function = &program.functions[0];
        let outcome = program.verify().and_then(|()| Snapshot::new(function).check(function));
        outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{}", text::print(&program)));
        opcodes.extend(function.all_insts().map(|inst| function.info(inst).name));
    }
    let machine = Machine::generate(0);
    let names = machine.isa().target_opcodes().map(|opcode| machine.isa().info(opcode).name);
    let unused: Vec<_> = names.filter(|name| !opcodes.contains(name)).collect();
    assert_eq!(unused, ["EXTEND_STORE", "COMPARE_LOAD"], "only folding makes these");
    assert!(["PHI", "REG_SEQUENCE", "INSERT_SUBREG", "STATEPOINT"].iter().all(|name| opcodes.contains(name)));
}

#[test]
fn generated_functions_survive_saving() {
    for seed in seeds(60) {
        let machine = Machine::generate(seed);
        let saved = text::print(&machine.function(seed));
        assert_eq!(saved, text::print(&Machine::generate(seed).function(seed)), "a seed decides everything");
        let read = text::parse_for(&saved, machine.isa()).unwrap();
        read.verify().unwrap();
        assert_eq!(text::print(&json::parse_for(&json::print(&read), machine.isa()).unwrap()), saved);
    }
}
