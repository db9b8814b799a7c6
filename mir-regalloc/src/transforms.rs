//! The allocator's counters and switches.

use mir_core::Transform;

macro_rules! transforms {
    ($($constant:ident $name:literal $description:literal;)*) => {
        $(pub(crate) const $constant: Transform = Transform::new(concat!("allocate.", $name), $description);)*
        pub(crate) const ALL: &[Transform] = &[$($constant),*];
    };
}

transforms! {
    BY_BLOCKS "by-blocks" "unoptimised functions allocated block by block";
    UNCOALESCE "uncoalesce" "functions allocated a second time with their joins undone, as registers ran out";
    THIN "thin" "long live ranges spilled beforehand, as there are far more of them than registers";
    EVICT "evict" "live ranges evicted for a heavier one";
    SPLIT_REGION "split-region" "live ranges split around a region";
    SPLIT_BLOCKS "split-blocks" "live ranges split around the blocks that use them";
    SPLIT_LOCAL "split-local" "live ranges split within a block";
    SPARE_CALLEE_SAVED "spare-callee-saved" "live ranges split or spilled to leave a callee-saved register unused";
    SPARE_EARLY_EXIT "spare-early-exit" "live ranges split to keep a callee-saved register off an early exit";
    RECOLOUR "recolour" "live ranges moved to the register of a copy's other side";
    REMATERIALISE "rematerialise" "definitions run again in place of a reload";
    FOLD "fold" "spills and reloads folded into an operand";
    HOIST_SPILL "hoist-spill" "spills placed at a definition";
    SHARE_SLOT "share-slot" "spilled values that reuse a slot";
    FORWARD "forward" "moves, spills and reloads removed or made cheaper as the value was at hand";
}
