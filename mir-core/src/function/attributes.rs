//! What the source says about a function as a whole.

use std::sync::Arc;

use bitflags::bitflags;

use crate::Symbol;
use crate::named_enum::named_enum;

bitflags! {
    /// A function's yes-or-no attributes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u32 {
        /// Compile it as at -O0.
        const NO_OPTIMISATION = 1;
        /// Prefer small code.
        const OPTIMISE_SIZE = 1 << 1;
        /// It is rarely called.
        const COLD = 1 << 2;
        /// Keep a frame pointer.
        const FRAME_POINTER = 1 << 3;
        /// Keep a frame pointer if it makes calls.
        const FRAME_POINTER_UNLESS_LEAF = 1 << 4;
        /// Keep nothing below the stack pointer.
        const NO_RED_ZONE = 1 << 5;
        /// Touch each page by which the stack grows.
        const PROBE_STACK = 1 << 6;
        /// It calls a function that returns twice, such as `setjmp`, so no two values may share a spill slot.
        const CALLS_RETURNS_TWICE = 1 << 7;
        /// It needs no unwind table.
        const NO_UNWIND_TABLE = 1 << 8;
        /// Do not trust the alignment of the stack on entry.
        const REALIGN_STACK = 1 << 9;
        /// Turn no switch into a jump table.
        const NO_JUMP_TABLES = 1 << 10;
        /// Use no float or vector register unless the code has floats or vectors.
        const NO_IMPLICIT_FLOAT = 1 << 11;
        /// It may read or change the floating-point environment, so float operations stay where they are.
        const STRICT_FLOAT = 1 << 12;
        /// Mark each target of an indirect jump or call for the processor's control-flow protection.
        const MARK_BRANCH_TARGETS = 1 << 13;
        /// Its block frequencies have been estimated or measured.
        const HAS_FREQUENCIES = 1 << 14;
        /// It has intrinsics that are answered only after inlining, such as `objectsize`.
        const AWAITS_INLINING = 1 << 15;
        /// Its stack protector becomes [`StackProtector::Always`] if a slot's address still escapes after inlining.
        const GUARD_ESCAPING_SLOTS = 1 << 16;
        /// It has no prologue and no epilogue: its inline assembly keeps the calling convention itself.
        const NAKED = 1 << 19;
        /// Sign the return address if it is saved in the frame, on a target that can.
        const SIGN_RETURN_ADDRESS = 1 << 20;
        /// Sign it even if it stays in its register.
        const SIGN_EVERY_RETURN_ADDRESS = 1 << 21;
        /// Before it leaves, zero the registers that it has used and need not preserve.
        const ZERO_USED_REGISTERS = 1 << 26;
        /// Zero those that it has not used too.
        const ZERO_ALL_REGISTERS = 1 << 27;
        /// Of the registers that it would zero, zero only those for integers.
        const ZERO_ONLY_INTEGERS = 1 << 28;
        /// Of the registers that it would zero, zero only those that can carry arguments.
        const ZERO_ONLY_ARGUMENTS = 1 << 29;
    }
}

named_enum! {
    /// When a function checks a guard value before it returns, from the least protection to the most.
    #[derive(Default, PartialOrd, Ord)]
    #[non_exhaustive]
    StackProtector {
        /// Never.
        #[default]
        None = "none",
        /// If its frame has a slot of kind `Buffer`, or grows at run time.
        IfBuffers = "if-buffers",
        /// Always.
        Always = "always",
    }
}

/// The room that a function leaves for a tracer to write into, in the target's shortest nops.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Patchable {
    /// How many lie before its symbol.
    pub nops_before: u16,
    /// How many run before its prologue.
    pub nops_after: u16,
    /// The section that lists the place, if not `__patchable_function_entries`.
    pub section: Option<String>,
}

/// What the source says about a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attributes {
    /// Its yes-or-no attributes.
    pub flags: FunctionFlags,
    /// The processor to compile for; empty for the target's default.
    pub cpu: Arc<str>,
    /// Features added to or taken from that processor, as in `+sse4.2,-avx`.
    pub features: Arc<str>,
    /// When it checks a guard value.
    pub stack_protector: StackProtector,
    /// Its room for a tracer.
    pub patchable: Patchable,
    /// The routine that the unwinder asks about its landing pads.
    pub personality: Option<Symbol>,
    /// Its name in the source, for debug information.
    pub source_name: Option<String>,
    /// The bytes that lie just before its entry.
    pub prefix: Vec<u8>,
    /// A frame of more bytes than this gets a warning.
    pub warn_stack_size: Option<u32>,
}
