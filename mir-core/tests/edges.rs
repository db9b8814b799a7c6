//! Editing the control-flow graph.

use mir_core::Function;

#[test]
fn clearing_the_edges_of_several_blocks_keeps_those_of_the_others() {
    let mut function = Function::default();
    let [first, kept, looping, exit] = [(); 4].map(|()| function.add_block());
    for (from, to) in [(first, kept), (first, exit), (kept, looping), (kept, exit), (looping, looping), (looping, exit)]
    {
        function.add_edge(from, to, 0.5);
    }

    function.clear_edges_of_all([looping, first]);

    assert_eq!(function.successors(first), []);
    assert_eq!(function.successors(looping), []);
    assert!(function.probabilities(looping).is_empty());
    assert_eq!(function.successors(kept), [looping, exit]);
    assert_eq!(function.predecessors(kept), []);
    assert_eq!(function.predecessors(looping), [kept]);
    assert_eq!(function.predecessors(exit), [kept]);
}
