//! Corrupts real allocations. Whenever running one shows a wrong value, the checker must have rejected it.

use std::sync::Arc;

use mir_check::{Machine, Snapshot};
use mir_core::{Block, Function, Inst, Opcode, Operand, Pass, Pipeline, Program, Session, Slot, text};
use mir_regalloc::coalescer::Coalescer;
use mir_regalloc::two_address::{PhiElimination, TwoAddress};
use mir_regalloc::{Allocator, AllocatorOptions};
use mir_testing::{Random, seeds};

use crate::interpreter::{agree, run};

/// Without hooks no opcode changes, so the interpreter can compare operands by their positions.
fn allocate(program: &Program) -> Function {
    let mut function = program.functions[0].clone();
    let passes: Vec<Box<dyn Pass>> = vec![
        Box::new(PhiElimination::new()),
        Box::new(TwoAddress::default()),
        Box::new(Coalescer::default()),
        Box::new(Allocator::new(Arc::new(()), AllocatorOptions::default())),
    ];
    let mut pipeline = Pipeline::new(function.properties, passes).unwrap();
    pipeline.run(&mut function, &mut Session::default().context(&program.module)).unwrap();
    function
}

/// One of `items`, if there are any.
fn choose<T: Copy>(items: impl Iterator<Item = T>, random: &mut Random) -> Option<T> {
    let items: Vec<_> = items.collect();
    (!items.is_empty()).then(|| random.pick(&items))
}

/// A random walk from the entry block.
fn path(function: &Function, random: &mut Random) -> Vec<Block> {
    let next = |&block: &Block| choose(function.successors(block).iter().copied(), random);
    std::iter::successors(Some(function.entry()), next).take(20).collect()
}

fn any_of(function: &Function, opcodes: &[Opcode], random: &mut Random) -> Option<Inst> {
    choose(function.all_insts().filter(|&inst| opcodes.contains(&function.opcode(inst))), random)
}

fn swap_registers(function: &mut Function, random: &mut Random) -> Option<()> {
    let is_pair = |inst| function.operands(inst).iter().take(2).filter_map(Operand::preg).count() == 2;
    let inst = choose(function.all_insts().filter(|&inst| is_pair(inst)), random)?;
    let [a, b] = [0, 1].map(|index| function.operands(inst)[index].preg());
    function.set_reg(inst, 0, b?);
    function.set_reg(inst, 1, a?);
    Some(())
}

fn drop_a_move(function: &mut Function, random: &mut Random) -> Option<()> {
    any_of(function, &[Opcode::COPY, Opcode::SPILL, Opcode::RELOAD], random).map(|inst| function.remove(inst))
}

fn clobber_a_lane(function: &mut Function, random: &mut Random) -> Option<()> {
    let registers = function.isa().registers();
    let tuples = function.all_insts().flat_map(|inst| function.reg_operands(inst).map(move |(_, reg)| (inst, reg)));
    let tuples =
        tuples.filter_map(|(inst, reg)| Some((inst, registers.units(reg.reg.preg()?))).filter(|_| reg.reads()));
    let (inst, units) = choose(tuples.filter(|(_, units)| units.len() > 1), random)?;
    let first = random.below(units.len());
    let [to, from] = [first, first + 1].map(|lane| registers.register_of_unit(units[lane % units.len()]));
    let operands = [Operand::def(to), from.into()];
    function.insert(mir_core::Position::Before(inst), Opcode::COPY, &operands, Default::default());
    Some(())
}

fn share_a_slot(function: &mut Function, random: &mut Random) -> Option<()> {
    let count = function.frame.slots.len();
    let gone = choose(1..count, random)?;
    let shared = Slot::new(random.below(gone));
    for inst in function.all_insts().collect::<Vec<_>>() {
        for operand in function.operands_mut(inst).iter_mut().filter(|operand| **operand == Slot::new(gone).into()) {
            *operand = shared.into();
        }
    }
    Some(())
}

fn narrow_a_move(function: &mut Function, random: &mut Random) -> Option<()> {
    let half = function.isa().registers().classes().iter().find(|(_, class)| class.name() == "half")?.0;
    let inst = any_of(function, &[Opcode::COPY, Opcode::SPILL, Opcode::RELOAD], random)?;
    let operands = [function.operands(inst)[0], function.operands(inst)[1], Operand::Class(half)];
    function.set_operands(inst, &operands);
    Some(())
}

#[test]
fn no_corruption_that_changes_a_value_is_accepted() {
    let corruptions = [swap_registers, drop_a_move, clobber_a_lane, share_a_slot, narrow_a_move];
    let mut rejected = corruptions.map(|_| 0);
    for seed in seeds(100) {
        let random = &mut Random::new(seed);
        let program = Machine::generate(seed).function(seed);
        let (original, allocated) = (&program.functions[0], allocate(&program));
        let (snapshot, blocks) = (Snapshot::new(original), original.block_count());
        let runs = [path(original, random), path(original, random)].map(|path| (run(original, &path, blocks), path));
        let runs_right = |function: &Function| {
            runs.iter().all(|(expected, path)| agree(original, expected, &run(function, path, blocks)))
        };
        snapshot.check(&allocated).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert!(runs_right(&allocated), "seed {seed}");
        for (kind, corrupt) in corruptions.iter().enumerate() {
            let mut function = allocated.clone();
            if corrupt(&mut function, random).is_none() || function.verify(&program.module).is_err() {
                continue;
            }
            let is_accepted = snapshot.check(&function).is_ok();
            let printed = || text::print_function(&function, &program.module);
            assert!(!is_accepted || runs_right(&function), "seed {seed}, corruption {kind}: {}", printed());
            rejected[kind] += usize::from(!is_accepted);
        }
    }
    assert!(rejected.iter().all(|&count| count >= 10), "{rejected:?}");
}
