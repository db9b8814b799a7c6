//! Preheaders: the one block from which a loop is entered, and which leads nowhere else.
//!
//! Code that is put there runs once before the loop, and on no other path. A new one takes over the entering edges, so
//! the header's phis are split in two:
//!
//! ```text
//!                                         preheader: m = phi(a, b)
//! header: x = phi(a, b, next)      =>     header:    x = phi(next, m)
//! ```

use mir_core::{Block, Context, Function, Loop, Loops, Opcode, Operand, Position};
use smallvec::SmallVec;

/// The blocks outside the loop that lead to its header.
fn entries(function: &Function, loops: &Loops, id: Loop) -> impl Iterator<Item = Block> {
    function.predecessors(loops.header(id)).iter().copied().filter(move |&block| !loops.contains(id, block))
}

/// The loop's preheader, which ends in a plain jump.
pub(crate) fn preheader(function: &Function, loops: &Loops, id: Loop) -> Option<Block> {
    let mut entries = entries(function, loops, id);
    let only = entries.next().filter(|_| loops.is_reducible(id) && entries.next().is_none())?;
    function.first_terminator(only).is_some_and(|first| function.opcode(first) == Opcode::JUMP).then_some(only)
}

/// Gives a preheader to each loop of SSA code that can have one.
pub(crate) fn add_preheaders(function: &mut Function, context: &mut Context<'_>) {
    // Redirecting an edge takes time in the number of successors.
    const MAX_SUCCESSORS: usize = 256;
    let loops = context.analysis::<Loops>(function);
    for id in loops.all() {
        let header = loops.header(id);
        if !loops.is_reducible(id) || preheader(function, &loops, id).is_some() {
            continue;
        }
        let entries: SmallVec<[Block; 4]> = entries(function, &loops, id).collect();
        let can_redirect = |&entry: &Block| {
            function.can_split_edge(entry, header) && function.successors(entry).len() <= MAX_SUCCESSORS
        };
        if entries.is_empty() || !entries.iter().all(can_redirect) || !function.block(header).live_ins.is_empty() {
            continue;
        }
        add_preheader(function, header, &entries);
    }
}

/// Puts a block between the sorted `entries` and `header`.
fn add_preheader(function: &mut Function, header: Block, entries: &[Block]) {
    let preheader = function.add_block();
    let flow = |&entry: &Block| function.block(entry).frequency * function.probability(entry, header);
    function.block_mut(preheader).frequency = entries.iter().map(flow).sum();
    let mut cursor = function.cursor(header);
    while let Some(phi) = cursor.next_phi(function) {
        // Both lists start with the result, which pairs of a value and a block follow.
        let mut inner: SmallVec<[Operand; 8]> = SmallVec::from_slice(&function.operands(phi)[..1]);
        let mut outer = inner.clone();
        for pair in function.operands(phi)[1..].chunks_exact(2) {
            let enters = pair[1].block().is_some_and(|from| entries.binary_search(&from).is_ok());
            let operands = if enters { &mut outer } else { &mut inner };
            operands.extend_from_slice(pair);
        }
        // The preheader needs a phi only if the entries bring different values.
        let mut initial = outer[1];
        if outer[1..].iter().step_by(2).any(|&value| value != initial) {
            let merged = function.new_vreg_like(function.value(phi, 0));
            outer[0] = Operand::def(merged);
            initial = merged.into();
            function.insert(Position::End(preheader), Opcode::PHI, &outer, function.location(phi));
        }
        inner.extend([initial, preheader.into()]);
        function.set_operands(phi, &inner);
    }
    for &entry in entries {
        function.redirect_edges(entry, |old| if old == header { preheader } else { old });
    }
    let location = function.last_inst(entries[0]).map(|last| function.location(last)).unwrap_or_default();
    function.insert(Position::End(preheader), Opcode::JUMP, &[header.into()], location);
    function.add_edge(preheader, header, 1.0);
}
