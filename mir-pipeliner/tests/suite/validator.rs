//! The validator rejects expansions that were corrupted on purpose.

use std::sync::Arc;

use mir_core::text::print;
use mir_core::{Block, ErrorKind, Function, Inst, Location, Opcode, Operand, Pass, Position, Session, VReg};
use mir_pipeliner::{
    Expansion, Layout, NotPipelined, Pipeliner, PipelinerHooks, PipelinerOptions, Schedule, SearchOptions, SourceLoop,
    Sum, Test,
};

use mir_testing::{Random, seeds};

use crate::generate::random_loop;
use crate::loops::{SQUARE, walk};
use crate::toy::{Toy, model, parse, simulate};

pub(crate) fn expand(function: &mut Function, layout: Layout) -> Option<Expansion> {
    let checks = matches!(layout, Layout::Unrolled(_));
    let source = SourceLoop::new(function, function.layout()[1], Arc::new(Toy), model("cortex-a55"), checks).ok()?;
    let mut options = SearchOptions::default();
    options.budget = 0;
    let schedule = source.graph().schedule(&options).ok()?.schedule?;
    source.expand(function, &schedule, layout).ok()
}

/// Changes one operand, removes a store or exchanges two neighbours.
pub(crate) fn corrupt(function: &mut Function, insts: &[Inst], random: &mut Random) {
    let inst = random.pick(insts);
    let index = random.below(function.operands(inst).len());
    let is_plain = |inst| function.opcode(inst) != Opcode::PHI && !function.is_terminator(inst);
    let next = function.next_inst(inst).filter(|&next| is_plain(inst) && is_plain(next));
    match (random.below(4), function.operands(inst)[index], next) {
        (0, _, Some(next)) => function.place(inst, Position::After(next)),
        (1, _, _) if function.info(inst).name == "STORE" => function.remove(inst),
        (_, Operand::Imm(number), _) if !function.is_terminator(inst) || index == 1 => {
            function.operands_mut(inst)[index] = (number + random.pick(&[-8, -2, 2, 8])).into();
        }
        (_, operand, _) if operand.vreg().is_some() && !operand.is_def() => {
            let near: Vec<_> = function.insts(function.block_of(inst)).flat_map(|inst| function.inputs(inst)).collect();
            function.set_reg(inst, index, random.pick(&near));
        }
        _ => {}
    }
}

#[test]
fn what_it_accepts_of_corrupted_expansions_is_still_right() {
    let mut rejected = 0;
    for seed in seeds(500) {
        let random = &mut Random::new(seed);
        let source = parse(&random_loop(random)).functions.remove(0);
        let mut function = source.clone();
        let Some(expansion) =
            expand(&mut function, random.pick(&[Layout::Staged, Layout::Peeled, Layout::Unrolled(3)]))
        else {
            continue;
        };
        let insts: Vec<Inst> = expansion.blocks().iter().flat_map(|&block| function.insts(block)).collect();
        corrupt(&mut function, &insts, random);
        if expansion.validate(&function).is_err() {
            rejected += 1;
            continue;
        }
        expansion.commit(&mut function);
        for arguments in (1..20).map(|trips| [trips, 1 << 20, 2 << 20, 3 << 20]) {
            assert!(simulate(&source, arguments).written == simulate(&function, arguments).written, "seed {seed}");
        }
    }
    let tried = seeds(500).count();
    assert!(tried < 500 || rejected * 10 > tried * 3, "only {rejected} of {tried} were rejected");
}

#[test]
fn an_overlap_check_that_is_one_byte_short_is_rejected() {
    let mut function = walk("", SQUARE).functions.remove(0);
    let expansion = expand(&mut function, Layout::Unrolled(4)).unwrap();
    expansion.validate(&function).unwrap();
    let check = function.first_terminator(expansion.blocks()[1]).unwrap();
    function.operands_mut(check)[1] = (function.operands(check)[1].imm().unwrap() - 1).into();
    let Err(NotPipelined::Error(error)) = expansion.validate(&function) else { panic!("it is accepted or declined") };
    assert_eq!(error.kind(), ErrorKind::Internal);
    assert!(error.to_string().starts_with("with overlapping pointers"), "{error}");
    expansion.discard(&mut function);
    assert_eq!(function.layout().len(), 3);
}

#[test]
fn a_declined_loop_is_told_from_a_wrong_schedule() {
    let analyse =
        |function: &Function| SourceLoop::new(function, function.layout()[1], Arc::new(Toy), model("pwr9"), true);
    let fenced = walk("", &format!("{SQUARE}\nFENCE")).functions.remove(0);
    assert_eq!(analyse(&fenced).err().unwrap().reason(), "it holds FENCE, which cannot be moved");

    let mut function = walk("", SQUARE).functions.remove(0);
    let source = analyse(&function).unwrap();
    let mut failure = |times: [u32; 3]| {
        source.expand(&mut function, &Schedule::new(3, times.to_vec()).unwrap(), Layout::Staged).err().unwrap()
    };
    assert!(matches!(failure([0, 3, 11]), NotPipelined::Error(error) if error.kind() == ErrorKind::Input));
    assert!(matches!(failure([0, 4, 11]), NotPipelined::Declined(why) if why.reason().contains("overlap")));
}

#[test]
fn a_clone_keeps_the_memory_operand_of_its_original() {
    for layout in [Layout::Staged, Layout::Peeled, Layout::Unrolled(3)] {
        let body = SQUARE.replacen("align 8", "align 8, noalias-argument 1", 1);
        let body = body.replace("align 8)", "align 8, noalias-argument 2)");
        let mut function = walk("", &body).functions.remove(0);
        let expansion = expand(&mut function, layout).unwrap();
        let accesses =
            |block| function.insts(block).filter_map(|inst| Some((function.opcode(inst), *function.memory(inst)?)));
        let originals: Vec<_> = accesses(function.layout()[1]).collect();
        let clones: Vec<_> = expansion.blocks().iter().flat_map(|&block| accesses(block)).collect();
        assert!(clones.len() > 2 * originals.len(), "{layout:?}");
        assert!(clones.iter().all(|clone| originals.contains(clone)), "{layout:?}");
    }
}

/// `if (p[i] < n) p[i] = p[i] * p[i]`, as `convert-ifs` leaves it.
const SELECTED: &str = "%29:gpr = SLOT %stack.0, 0\n%30:gpr = LOAD %11, 0 :: (size 8, align 8)\n%31:gpr = MUL %30, %30\n\
    CMP %30, %0\n%32:gpr = SELECT %11, %29\nSTORE %31, %32, 0 :: (size 8, align 8)";

#[test]
fn a_store_through_a_selected_address_is_overlapped_and_must_keep_its_condition() {
    let corruptions: [fn(&mut Function, Inst); 3] = [
        |function, select| function.operands_mut(select).swap(1, 2),
        |function, select| function.set_reg(select, 2, function.value(select, 1)),
        |function, select| function.set_reg(select, 1, function.value(select, 2)),
    ];
    for corrupt in corruptions {
        let mut function = walk("", SELECTED).functions.remove(0);
        let source =
            SourceLoop::new(&function, function.layout()[1], Arc::new(Toy), model("cortex-a55"), false).unwrap();
        let bounds = source.graph().bounds().unwrap();
        assert!(bounds.recurrence <= bounds.resource, "the next load waits for the store: {bounds:?}");

        let expansion = expand(&mut function, Layout::Peeled).unwrap();
        expansion.validate(&function).unwrap();
        let select = function.insts(expansion.kernel()).find(|&inst| function.info(inst).name == "SELECT").unwrap();
        corrupt(&mut function, select);
        let error = expansion.validate(&function).unwrap_err().to_string();
        assert!(error.contains("the stores differ"), "{error}");
    }
}

/// A target that steps too far.
struct Faulty;

impl PipelinerHooks for Faulty {
    fn as_sum(&self, function: &Function, inst: Inst) -> Option<Sum> {
        Toy.as_sum(function, inst)
    }

    fn insert_sum(&self, function: &mut Function, block: Block, mut sum: Sum, location: Location) -> Option<VReg> {
        if let Sum::Increment { right: right @ 8.., .. } = &mut sum {
            *right += 8;
        }
        Toy.insert_sum(function, block, sum, location)
    }

    fn as_test(&self, function: &Function, branch: Inst) -> Option<Test> {
        Toy.as_test(function, branch)
    }

    fn insert_branch(&self, function: &mut Function, block: Block, test: Test, target: Block, at: Location) -> bool {
        Toy.insert_branch(function, block, test, target, at)
    }
}

#[test]
fn a_loop_that_fails_validation_stays_as_it_was_with_a_warning_or_an_internal_error() {
    for strict in [false, true] {
        let (mut program, mut session, mut options) =
            (walk("", SQUARE), Session::default(), PipelinerOptions::default());
        options.strict = strict;
        let (before, mut pass) = (print(&program), Pipeliner::new(Arc::new(Faulty), model("cortex-a55"), options));
        let result = pass.run(&mut program.functions[0], &mut session.context(&program.module));
        assert_eq!(result.is_err(), strict);
        let faults: Vec<_> = result.err().into_iter().chain(session.take_warnings()).collect();
        assert!(matches!(&faults[..], [only] if only.kind() == ErrorKind::Internal), "{faults:?}");
        assert!(faults[0].to_string().contains("failed validation"), "{faults:?}");
        assert_eq!(print(&program), before);
    }
}
