//! Turns branches and switches on constants into jumps. C relies on it: dead code may call what is defined nowhere.

use mir_core::{Block, Function, Inst, Opcode};

/// Edges sort by their targets.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    to: Block,
    from: Block,
}

/// The block that `last` is sure to go to.
fn outcome(function: &Function, last: Inst) -> Option<Block> {
    let (opcode, operands) = (function.opcode(last), function.operands(last));
    if !matches!(opcode, Opcode::G_BRANCH | Opcode::G_SWITCH) {
        return None;
    }
    let known = function.int(function.value(last, 0))?;
    if opcode == Opcode::G_BRANCH {
        return operands[if known != 0 { 1 } else { 2 }].block();
    }
    for case in operands[2..].chunks_exact(2) {
        if function.int(case[0].vreg()?)? == known {
            return case[1].block();
        }
    }
    operands[1].block()
}

/// The blocks that this leaves unreachable stay in the function.
pub(super) fn fold_branches(function: &mut Function) {
    let mut removed_edges = Vec::new();
    for place in (0..function.layout().len()).rev() {
        let from = function.layout()[place];
        let Some((last, taken)) = function.last_inst(from).and_then(|last| Some((last, outcome(function, last)?)))
        else {
            continue;
        };
        removed_edges.extend(function.successors(from).iter().filter(|&&to| to != taken).map(|&to| Edge { to, from }));
        function.rewrite(last, Opcode::JUMP, &[taken.into()]);
        function.clear_edges(from);
        function.add_edge(from, taken, 1.0);
    }
    // The phis of a block are repaired once for all its lost edges, as one by one would take quadratic time.
    removed_edges.sort_unstable();
    for edges in removed_edges.chunk_by(|a, b| a.to == b.to) {
        let to = edges[0].to;
        function.map_phi_predecessors(to, |from| edges.binary_search(&Edge { to, from }).is_err().then_some(from));
    }
}
