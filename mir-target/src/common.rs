//! Selection that the built-in targets do alike.

use mir_core::{Inst, InstFlags, Opcode, VReg};

use crate::Selector;

/// The intrinsics without a target's prefix that each of them selects.
pub(crate) const COMMON_INTRINSICS: [&str; 8] = [
    "returnaddress",
    "frameaddress",
    "stackguard",
    "thread.pointer",
    "prefetch",
    "readcyclecounter",
    "get.rounding",
    "debugtrap",
];

/// The factors of `product`, if it is one that the addition or subtraction `sum` may be fused with.
pub(crate) fn fused_factors(s: &Selector<'_>, sum: Inst, product: VReg) -> Option<[VReg; 2]> {
    let allows = |inst: Inst| s.flags(inst).contains(InstFlags::CONTRACT);
    s.foldable(product, Opcode::G_FMUL).filter(|&def| allows(def) && allows(sum)).map(|def| s.pair(def))
}
