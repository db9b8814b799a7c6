//! Pieces of a [`Selection`](crate::Selection) that most targets need alike: the intrinsics that front ends expect
//! everywhere, the stack protector's guard, calls through the global offset table, fused multiply-add, and `setjmp`.
//!
//! A target is free to use none of them.

use mir_core::{ClobberSet, Function, Inst, InstFlags, Label, Opcode, Operand, PReg, RegClass, Shape, Type, VReg};
use smallvec::SmallVec;

use crate::Selector;

/// The intrinsics without a target's prefix that each of them selects.
pub const COMMON_INTRINSICS: [&str; 9] = [
    "returnaddress",
    "frameaddress",
    "stackguard",
    "thread.pointer",
    "prefetch",
    "readcyclecounter",
    "get.rounding",
    "set.rounding",
    "debugtrap",
];

/// The variable that holds the stack protector's guard where no C library keeps it beside the thread's data.
///
/// A target reads it with one pseudo-instruction. Were its address a value, an overrun could change that in the frame.
pub fn guard_variable(function: &mut Function) -> Label {
    Label::Library(function.add_name("__stack_chk_guard"))
}

/// Whether a call of `callee` must take its address from the global offset table, which is filled before the program
/// starts, and not go through a stub that binds it on the first call.
pub fn binds_eagerly(s: &Selector<'_>, callee: Label) -> bool {
    let is_asked_for = match callee {
        Label::Symbol(symbol) => s.module()[symbol].is_bound_eagerly,
        _ => s.module().binds_library_eagerly,
    };
    is_asked_for && !s.is_near(callee)
}

/// The factors of `product`, if it is one that the addition or subtraction `sum` may be fused with.
pub fn fused_factors(s: &Selector<'_>, sum: Inst, product: VReg) -> Option<[VReg; 2]> {
    let allows = |inst: Inst| s.flags(inst).contains(InstFlags::CONTRACT);
    s.foldable(product, Opcode::G_FMUL).filter(|&def| allows(def) && allows(sum)).map(|def| s.pair(def))
}

/// `results` and `inputs` as operands of these `shapes`, if they fit. `holds` says which types a class takes.
pub fn row_operands(
    s: &Selector<'_>,
    shapes: &[Shape],
    results: &[VReg],
    inputs: &[VReg],
    holds: impl Fn(RegClass, Type) -> bool,
) -> Option<SmallVec<[Operand; 4]>> {
    let has_result = matches!(shapes.first()?, Shape::Def(_));
    if results.len() + inputs.len() != shapes.len() || results.len() != usize::from(has_result) {
        return None;
    }
    let operand = |(&value, shape): (&VReg, &Shape)| match shape.class() {
        None => s.int(value).filter(|&number| shape.accepts(number)).map(Operand::Imm),
        Some(class) => holds(class, s.ty(value)).then_some(value.into()),
    };
    results.iter().chain(inputs).zip(shapes).map(operand).collect()
}

/// Emits the `row` of `__builtin_setjmp`. Only the pointers to the frame and the stack survive its second return.
pub fn set_jump(
    s: &mut Selector<'_>,
    row: Opcode,
    [for_buffer, for_result, frame_pointer]: [PReg; 3],
    clobbers: ClobberSet,
    result: VReg,
    buffer: VReg,
) {
    let mut operands = vec![Operand::Clobbers(clobbers), Operand::implicit_def(for_result)];
    operands.extend(crate::calls::callee_saved_definitions(s, frame_pointer));
    s.copy(for_buffer, buffer);
    s.emit(row, &operands);
    s.copy(result, for_result);
}
