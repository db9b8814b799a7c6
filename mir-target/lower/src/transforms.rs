//! The named transformations of the pass `select`. Several share a walk, but each has its own counter and switch.

use mir_core::Transform;

pub(crate) const TAIL_CALL: Transform = Transform::new("select.tail-call", "calls turned into jumps");
pub(crate) const REUSE_EXTENSION: Transform =
    Transform::new("select.reuse-extension", "parameters and results not extended again");
pub(crate) const ORDER_VECTORS: Transform =
    Transform::new("select.order-vectors", "blocks reordered to keep fewer vectors live");
pub(crate) const FACTOR_PRODUCT: Transform =
    Transform::new("select.factor-product", "products split into a smaller product and a shift");
pub(crate) const WIDEN_SHIFT: Transform = Transform::new("select.widen-shift", "shifts moved behind their extension");
pub(crate) const MERGE_STORES: Transform = Transform::new("select.merge-stores", "pairs of constant stores merged");
pub(crate) const SPLIT_PHI_EDGE: Transform =
    Transform::new("select.split-phi-edge", "loop exits given a block for the constants of phis");
pub(crate) const REDUNDANT_COPY: Transform = Transform::new("select.redundant-copy", "copies removed");
pub(crate) const REDUNDANT_EXTENSION: Transform =
    Transform::new("select.redundant-extension", "zero extensions removed");
pub(crate) const REUSE_FLAGS: Transform = Transform::new("select.reuse-flags", "comparisons removed");

pub(crate) const ALL: &[Transform] = &[
    TAIL_CALL,
    REUSE_EXTENSION,
    ORDER_VECTORS,
    FACTOR_PRODUCT,
    WIDEN_SHIFT,
    MERGE_STORES,
    SPLIT_PHI_EDGE,
    REDUNDANT_COPY,
    REDUNDANT_EXTENSION,
    REUSE_FLAGS,
];
