//! Dominators, loops and block order against their definitions, on random graphs.

use std::collections::BTreeSet;

use mir_core::{Block, BlockOrder, Dominators, Function, Loop, Loops, Module, Session, Uses, VReg};
use proptest::collection::vec;
use proptest::strategy::Strategy;

use crate::forms::EVERYTHING;
use crate::toy::{for_all, parse};

type Blocks = BTreeSet<Block>;

fn graph(count: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Function {
    let mut function = Function::default();
    (0..count).for_each(|_| _ = function.add_block());
    edges.into_iter().for_each(|(from, to)| function.add_edge(Block::new(from), Block::new(to), 0.5));
    function
}

fn graphs() -> impl Strategy<Value = Function> {
    (2..16usize).prop_flat_map(|n| vec((0..n, 1..n), 0..3 * n).prop_map(move |edges| graph(n, edges)))
}

/// The blocks of `within` that one or more edges lead to from `start`, through blocks of `within`.
fn reached(function: &Function, start: Block, within: &Blocks) -> Blocks {
    let (mut seen, mut pending) = (Blocks::new(), vec![start]);
    while let Some(block) = pending.pop() {
        pending.extend(function.successors(block).iter().filter(|&&next| within.contains(&next) && seen.insert(next)));
    }
    seen
}

fn reachable_without(function: &Function, avoided: Option<Block>) -> Blocks {
    let within: Blocks = function.layout().iter().copied().filter(|&block| Some(block) != avoided).collect();
    let entry = Some(function.entry()).filter(|entry| within.contains(entry));
    entry.into_iter().flat_map(|entry| reached(function, entry, &within)).chain(entry).collect()
}

#[test]
fn a_dominator_lies_on_every_path() {
    for_all(400, graphs(), |function| {
        let dominators = Session::default().context(&Module::default()).analysis::<Dominators>(&function);
        let reachable = reachable_without(&function, None);
        assert_eq!(dominators.preorder().iter().copied().collect::<Blocks>(), reachable);
        let above =
            |block| -> Blocks { reachable.iter().copied().filter(|&a| dominators.dominates(a, block)).collect() };
        for &a in &reachable {
            let around = reachable_without(&function, Some(a));
            assert_eq!(dominators.parent(a).map(above).unwrap_or_default(), &above(a) - &[a].into());
            assert_eq!(dominators.depth(a) as usize, above(a).len() - 1);
            for &b in &reachable {
                assert_eq!(dominators.dominates(a, b), !around.contains(&b));
                assert_eq!(above(dominators.common_dominator(a, b)), &above(a) & &above(b));
            }
        }
    });
}

/// The loops inside `parent` are the cycles that are left in `within`, which lacks its header.
fn check_loops(function: &Function, loops: &Loops, parent: Option<Loop>, within: &Blocks, reachable: &Blocks) {
    let cycle_through = |&block: &Block| -> Blocks {
        reached(function, block, within)
            .into_iter()
            .filter(|&b| reached(function, b, within).contains(&block))
            .collect()
    };
    let cycles: BTreeSet<Blocks> = within.iter().map(cycle_through).filter(|cycle| !cycle.is_empty()).collect();
    let members = |id| loops.blocks(id).iter().copied().collect::<Blocks>();
    let children: Vec<_> = loops.all().filter(|&id| loops.parent(id) == parent).collect();
    assert_eq!(children.iter().map(|&id| members(id)).collect::<BTreeSet<_>>(), cycles);
    assert!(parent.is_none_or(|parent| loops.is_innermost(parent) == children.is_empty()));
    for &block in within.iter().filter(|block| cycle_through(block).is_empty()) {
        assert_eq!(loops.innermost(block), parent);
    }
    for id in children {
        let (header, blocks) = (loops.header(id), members(id));
        let is_outside = |from: &Block| reachable.contains(from) && !blocks.contains(from);
        let entries: Blocks =
            blocks.iter().copied().filter(|&b| function.predecessors(b).iter().any(is_outside)).collect();
        assert!(entries.contains(&header) && loops.headed_by(header) == Some(id) && loops.blocks(id)[0] == header);
        assert_eq!(loops.is_reducible(id), entries.len() == 1);
        assert_eq!(loops.depth(id), parent.map_or(1, |parent| loops.depth(parent) + 1));
        assert!(function.layout().iter().all(|&block| loops.contains(id, block) == blocks.contains(&block)));
        check_loops(function, loops, Some(id), &(&blocks - &[header].into()), reachable);
    }
}

#[test]
fn loops_are_the_nested_cycles() {
    for_all(400, graphs(), |function| {
        let (module, mut session) = (Module::default(), Session::default());
        let mut context = session.context(&module);
        let (loops, order) = (context.analysis::<Loops>(&function), context.analysis::<BlockOrder>(&function));
        let reachable = reachable_without(&function, None);
        check_loops(&function, &loops, None, &reachable, &reachable);
        for &from in order.blocks() {
            for &to in function.successors(from) {
                let is_back_edge = loops.headed_by(to).is_some_and(|id| loops.contains(id, from));
                assert_eq!(order.rank(to) <= order.rank(from), is_back_edge);
            }
        }
    });
}

#[test]
fn depth_needs_no_stack() {
    const DEPTH: usize = 50_000;
    let chain = (0..2 * DEPTH).map(|block| (block, block + 1));
    let function = graph(2 * DEPTH + 1, chain.chain((1..=DEPTH).map(|header| (2 * DEPTH + 1 - header, header))));
    let (module, mut session) = (Module::default(), Session::default());
    let mut context = session.context(&module);
    let loops = context.analysis::<Loops>(&function);
    assert_eq!(loops.depth(loops.innermost(Block::new(DEPTH)).unwrap()) as usize, DEPTH);
    assert_eq!(context.analysis::<Dominators>(&function).depth(Block::new(DEPTH)) as usize, DEPTH);
}

#[test]
fn an_edit_outdates_only_what_it_can_change() {
    let mut program = parse(EVERYTHING);
    let (function, mut session) = (&mut program.functions[0], Session::default());
    let mut context = session.context(&program.module);
    let uses = context.analysis::<Uses>(function);
    for vreg in (0..function.vreg_count()).map(VReg::new) {
        let readers = function.all_insts().flat_map(|i| function.inputs(i).filter(|&v| v == vreg).map(move |_| i));
        assert!(readers.eq(uses.of(vreg).iter().map(|found| found.inst)));
    }
    context.analysis::<Dominators>(function);
    function.remove(uses.of(VReg::new(0))[0].inst);
    assert!(context.is_current::<Dominators>(function) && !context.is_current::<Uses>(function));
    function.add_block();
    assert!(!context.is_current::<Dominators>(function));
}

#[test]
fn one_context_tells_functions_apart() {
    let text = "mir 1
        function @f {\nbb.0:\nJUMP %bb.1\nbb.1:\nJUMP %bb.2\nbb.2:\nG_RETURN\n}
        function @g {\nbb.0:\nJUMP %bb.2\nbb.1:\nG_RETURN\nbb.2:\nJUMP %bb.1\n}";
    let (program, mut session) = (crate::toy::parse(text), Session::default());
    let mut context = session.context(&program.module);
    let seconds = program.functions.iter().map(|function| context.analysis::<BlockOrder>(function).blocks()[1].index());
    assert_eq!(seconds.collect::<Vec<_>>(), [1, 2]);
}
