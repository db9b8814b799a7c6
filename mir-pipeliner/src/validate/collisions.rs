//! Finds the distances between pointers at which an expansion's order of accesses would matter.
//!
//! Pointers from outside the loop start far apart, where any order gives the same result. For two accesses that changed
//! order, the shifts of one pointer that make them overlap form a range. A guard excludes one range too, so it is
//! enough to try the two ends: if it turns both away, it turns away all between.

use std::collections::BTreeMap;

use mir_core::VReg;
use rustc_hash::FxHashMap;

use super::interpreter::{Root, Shift, Symbolic, TracedAccess};
use super::steps::AccessKind;
use super::{Runs, Validator};

/// An access of the expansion whose address is a known distance from a register from outside the loop.
struct Located {
    /// Its place among the accesses of the source loop's run.
    source_place: usize,
    kind: AccessKind,
    root: VReg,
    address: i64,
}

/// The least and the greatest shift of one pointer by which an access through it meets one through another.
struct Overlap {
    low: i64,
    high: i64,
}

impl Validator<'_> {
    /// The ends of that range, for each pair of pointers. `counter` is the root that must not be shifted.
    pub(super) fn collisions(&self, runs: &Runs, counter: Option<VReg>) -> Vec<Shift> {
        // Of equal accesses the first counts, so it is entered last.
        let place_for_key: FxHashMap<u64, usize> =
            runs.source.accesses.iter().enumerate().rev().map(|(place, access)| (access.key, place)).collect();
        let locate = |access: &TracedAccess| {
            let Symbolic { number, root: Root::Outside(root), .. } = access.address? else { return None };
            Some(Located { source_place: place_for_key[&access.key], kind: access.kind, root, address: number as i64 })
        };
        let conflict = |a: AccessKind, b: AccessKind| (a.writes || b.writes) && self.code.aliases_of(a)[b.memory];
        let accesses: Vec<_> = runs.expanded.accesses.iter().filter_map(locate).collect();

        let mut overlap_for_roots = BTreeMap::new();
        for (place, later) in accesses.iter().enumerate() {
            for earlier in &accesses[..place] {
                let has_changed_order = earlier.source_place > later.source_place;
                if !has_changed_order || later.root == earlier.root || !conflict(later.kind, earlier.kind) {
                    continue;
                }
                // Of two roots, always the same one moves, and never the counter's.
                let rank = |access: &Located| (Some(access.root) == counter, access.root);
                let (moved, fixed) = if rank(later) < rank(earlier) { (later, earlier) } else { (earlier, later) };
                let same_address = fixed.address.wrapping_sub(moved.address);
                let low = same_address.wrapping_sub(i64::from(moved.kind.size) - 1);
                let high = same_address.wrapping_add(i64::from(fixed.kind.size) - 1);
                let overlap = overlap_for_roots.entry((moved.root, fixed.root)).or_insert(Overlap { low, high });
                overlap.low = overlap.low.min(low);
                overlap.high = overlap.high.max(high);
            }
        }
        let ends = |((root, _), Overlap { low, high })| [low, high].map(|by| Shift { root, by: by as u64 });
        overlap_for_roots.into_iter().flat_map(ends).collect()
    }
}
