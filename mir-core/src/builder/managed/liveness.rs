//! Finds the values that outlive each safepoint.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{Block, Function, IdMap, Inst, Opcode, VReg};

/// For each of the `safepoints`, the `wanted` values that are defined before it and read after it, ascending.
pub(super) fn live_across(
    function: &Function,
    safepoints: &FxHashMap<Inst, u64>,
    wanted: impl Fn(VReg) -> bool,
) -> FxHashMap<Inst, Vec<VReg>> {
    let is_tracked = |value: &VReg| wanted(*value) && !function.is_constant(*value);
    let live_out = live_out(function, is_tracked);
    let mut values_for_safepoint = FxHashMap::default();
    for &block in function.layout() {
        if !function.insts(block).any(|inst| safepoints.contains_key(&inst)) {
            continue;
        }
        let mut live: BTreeSet<VReg> = live_out[block].iter().copied().collect();
        for inst in function.insts_reversed(block) {
            function.results(inst).for_each(|result| _ = live.remove(&result));
            if safepoints.contains_key(&inst) {
                values_for_safepoint.insert(inst, live.iter().copied().collect());
            }
            live.extend(function.inputs(inst).filter(is_tracked));
        }
    }
    values_for_safepoint
}

/// The values that are live at the end of each block. Each is followed up from its uses to its definition.
fn live_out(function: &Function, is_tracked: impl Fn(&VReg) -> bool) -> IdMap<Block, Vec<VReg>> {
    let home_of = |value| function.definition(value).map(|inst| function.block_of(inst));
    // Each value with a block at whose end it is needed.
    let mut needs = Vec::new();
    for inst in function.all_insts() {
        let block = function.block_of(inst);
        if function.opcode(inst) == Opcode::PHI {
            needs.extend(function.phi_inputs(inst).filter(|(input, _)| is_tracked(input)));
        } else {
            let from_elsewhere =
                function.inputs(inst).filter(|&input| is_tracked(&input) && home_of(input) != Some(block));
            needs.extend(
                from_elsewhere.flat_map(|input| function.predecessors(block).iter().map(move |&from| (input, from))),
            );
        }
    }
    needs.sort_unstable();

    let mut live_out = IdMap::<Block, Vec<VReg>>::default();
    live_out.reset(function.block_count(), Vec::new());
    // One value is finished before the next, so a block has it already only if it is that block's last.
    while let Some((value, block)) = needs.pop() {
        if live_out[block].last() != Some(&value) {
            live_out[block].push(value);
            if home_of(value) != Some(block) {
                needs.extend(function.predecessors(block).iter().map(|&from| (value, from)));
            }
        }
    }
    live_out
}
