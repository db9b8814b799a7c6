//! Dependences through memory. Each pair of accesses, in each direction, falls under the first case that fits:
//!
//! | the two accesses | dependence |
//! |---|---|
//! | only read, or have memory operands that cannot alias | none |
//! | have the same stride and start from the same register | at the first distance at which they overlap, if any |
//! | are a store and a load with the same stride and different pointers | none, but a guard compares the pointers |
//! | anything else, and all that is volatile or atomic | at the least distance, so they stay in order |
//!
//! Only the first distance needs an edge. A later instance of the same access starts later still. An access that may go
//! to the scratch slot counts as one to its real address.

use mir_core::{Function, OpcodeFlags};

use super::SourceLoop;
use crate::address::{Displaced, Extent, Order, accesses_memory, behind_choice, order, root, stores};
use crate::model::MAX_CYCLES;
use crate::modulo::Edge;

/// The most pairs of pointers that are compared before a loop.
const MAX_CHECKS: usize = 6;

/// An access of `size` bytes at `offset` from an induction variable, or from an invariant.
#[derive(Clone, Copy)]
pub(crate) struct StridedAccess {
    pub(crate) node: usize,
    pub(crate) induction: Option<usize>,
    pub(crate) offset: i64,
    pub(crate) size: i64,
    stride: i64,
    /// The base's value in the first iteration, as a register plus a number.
    start: Displaced,
}

/// A store, and a load with the same stride that may pass it unless their pointers are close.
#[derive(Clone, Copy)]
pub(crate) struct CheckedPair {
    pub(crate) store: StridedAccess,
    pub(crate) load: StridedAccess,
}

impl SourceLoop {
    /// The access of `node`, if its address is invariant or walks with an induction variable.
    fn access(&self, function: &Function, node: usize) -> Option<StridedAccess> {
        let Extent { base, offset, size } = Extent::of(function, &*self.hooks, self.nodes[node].inst)?;
        let root = |value| root(function, &*self.hooks, value);
        let real = behind_choice(function, &*self.hooks, base);
        let (base, offset) = real.map_or((base, offset), |real| (real.register, offset + real.offset));
        let Some(derived) = self.derived(base) else {
            let is_invariant = !self.origin_for_value.contains_key(&base);
            let start = root(base);
            return is_invariant.then_some(StridedAccess { node, induction: None, offset, size, stride: 0, start });
        };
        let induction = self.inductions[derived.induction];
        let phi = self.phis[induction.phi];
        // With several initial values, the phi itself stands for the start: it equals that of no other variable.
        let start = phi.initial.map_or(Displaced { register: phi.result, offset: 0 }, root);
        Some(StridedAccess {
            node,
            induction: Some(derived.induction),
            offset: derived.offset + offset,
            size,
            stride: induction.step,
            start,
        })
    }

    pub(super) fn add_memory_edges(&mut self, function: &Function, overlap_checks: bool) {
        let nodes = (0..self.nodes.len()).filter(|&node| accesses_memory(function, self.nodes[node].inst));
        let accesses: Vec<_> = nodes.map(|node| (node, self.access(function, node))).collect();
        let mut compared = Vec::new();
        for (&(from, first), &(to, second)) in accesses.iter().flat_map(|a| accesses.iter().map(move |b| (a, b))) {
            let (earlier, later) = (self.nodes[from].inst, self.nodes[to].inst);
            // The instances of one instruction stay in order by themselves, unless one must wait for the last.
            let is_idle = from == to && !function.effects(earlier).contains(OpcodeFlags::LOADS | OpcodeFlags::STORES);
            // An access that is not further down the body can only follow in a later iteration.
            let least = i64::from(to <= from);
            let distance = match (order(function, earlier, later), first.zip(second)) {
                (Order::Free, _) => continue,
                _ if is_idle => continue,
                (Order::IfOverlapping, Some((a, b)))
                    if a.stride == b.stride && a.start.register == b.start.register =>
                {
                    let Some(distance) = first_overlap(a, b, least) else { continue };
                    distance
                }
                (Order::IfOverlapping, Some((store, load)))
                    if overlap_checks
                        && store.stride == load.stride
                        && store.stride != 0
                        && !stores(function, later) =>
                {
                    let pointers = (store.induction, load.induction);
                    if compared.len() < MAX_CHECKS && !compared.contains(&pointers) {
                        compared.push(pointers);
                    }
                    if compared.contains(&pointers) {
                        self.checked.push(CheckedPair { store, load });
                        continue;
                    }
                    least
                }
                _ => least,
            };
            // Only a load of what was stored waits. The rest just keep their order.
            let is_flow = stores(function, earlier) && function.effects(later).contains(OpcodeFlags::LOADS);
            let latency = if is_flow { self.graph.model.classes[self.graph.classes[from]].latency } else { 0 };
            let distance = distance.min(MAX_CYCLES.into()) as u32;
            self.graph.edges.push(Edge { from, to, latency: latency as i32, distance, value: None });
        }
    }
}

/// The fewest iterations, from `least` up, after which `b` touches a byte of `a`.
fn first_overlap(a: StridedAccess, b: StridedAccess, least: i64) -> Option<i64> {
    // They overlap when `low < stride * distance < high`.
    let apart = a.start.offset + a.offset - b.start.offset - b.offset;
    let (low, high) = (apart - b.size, apart + a.size);
    let (low, high, stride) = if a.stride < 0 { (-high, -low, -a.stride) } else { (low, high, a.stride) };
    let distance = if stride == 0 { least } else { least.max(low.div_euclid(stride) + 1) };
    (low < stride * distance && stride * distance < high).then_some(distance)
}
