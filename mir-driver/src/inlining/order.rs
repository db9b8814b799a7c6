//! The order in which functions are optimised: callees before their callers, as far as recursion allows.

use std::cmp::Reverse;

use super::{Held, Store};

/// The `used` functions, each after those that it names, but for one edge of each cycle.
pub(super) fn callees_first(store: &Store, functions: &[Held], used: impl Iterator<Item = usize>) -> Vec<usize> {
    let callees = |index: usize| functions[index].mentions.iter().filter_map(|&symbol| store.index_for_symbol[symbol]);
    let mut order = postorder(functions.len(), used, callees);
    // A cycle must not be cut at a call that has to be inlined.
    let forced_callees = |index| callees(index).filter(|&callee| store.entries[callee].is_always_inlined);
    order = postorder(functions.len(), order.into_iter(), forced_callees);

    // Functions of one height do not wait for each other, so they go together, and the largest first.
    let mut heights = vec![0u32; functions.len()];
    for &index in &order {
        heights[index] = 1 + callees(index).map(|callee| heights[callee]).max().unwrap_or(0);
    }
    order.sort_by_cached_key(|&index| (heights[index], Reverse(functions[index].function.all_insts().count()), index));
    order
}

/// The postorder of a depth-first search from `roots`. It keeps its own stack, as a chain of calls may be long.
fn postorder<I: Iterator<Item = usize>>(
    count: usize,
    roots: impl Iterator<Item = usize>,
    edges: impl Fn(usize) -> I,
) -> Vec<usize> {
    let mut is_seen = vec![false; count];
    let mut order = Vec::new();
    let mut stack = Vec::new();
    for root in roots {
        if !std::mem::replace(&mut is_seen[root], true) {
            stack.push((root, edges(root)));
        }
        while let Some((node, untried)) = stack.last_mut() {
            match untried.find(|&next| !std::mem::replace(&mut is_seen[next], true)) {
                Some(next) => stack.push((next, edges(next))),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order
}
