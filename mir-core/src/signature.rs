//! The parameters and results of functions and calls.

use bitflags::bitflags;

use crate::named_enum::named_enum;
use crate::{SmallList, Type};

named_enum! {
    /// A calling convention.
    #[derive(Default)]
    #[non_exhaustive]
    Convention {
        /// The platform's.
        #[default]
        C = "c",
        /// LLVM's `fastcc`.
        Fast = "fast",
        /// LLVM's `coldcc`, for a function that is seldom called.
        Cold = "coldcc",
        /// The callee keeps most integer registers.
        PreserveMost = "preserve-most",
        /// The callee keeps most registers of every kind.
        PreserveAll = "preserve-all",
        /// The callee keeps hardly any register.
        PreserveNone = "preserve-none",
        /// That of 64-bit Windows.
        Win64 = "win64",
    }
}

named_enum! {
    /// What the bits above a narrow integer hold when it is passed in a register.
    #[derive(Default)]
    Extension {
        /// Anything.
        #[default]
        None = "any",
        /// Zeros.
        Zero = "zeroext",
        /// Its sign.
        Sign = "signext",
    }
}

bitflags! {
    /// How a parameter is passed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ParamFlags: u16 {
        /// It is the address at which the callee leaves its result.
        const RESULT_ADDRESS = 1;
        /// It is the address of `size` bytes, of which the callee gets a copy.
        const BY_VALUE = 2;
        /// It is an element of an array that is passed as one argument. With `BY_VALUE`, the copy is an array.
        const IN_ARRAY = 4;
        /// It is a part of a value that fits in no one register.
        const SPLIT = 8;
        /// The next parameter belongs to the same array or split value.
        const CONTINUES = 16;
        /// It is the static chain of a nested function.
        const NEST = 32;
        /// The rules for its type, or for its array, as a whole do not apply: it is a narrow or double-word integer in a
        /// structure, a member of an array of unlike members, or a part of a split value other than a double word.
        const LOOSE = 64;
        /// It is the first part of a split member of an array.
        const STARTS_MEMBER = 128;
        /// While the function runs, no pointer that is not based on this one touches the same bytes, if either writes.
        const NO_ALIAS = 256;
        /// The call returns an object whose size is the product of the arguments that are marked so.
        const ALLOCATED_SIZE = 512;
        /// It is not for the callee, but a pointer that a [safepoint](crate::Safepoint) keeps or gives back.
        const ROOT = 1024;
        /// It is not for the callee, but a value that a safepoint shows to the run-time system.
        const STATE = 2048;
    }
}

bitflags! {
    /// What is known of one call. In a function's own signature, it holds for every call of that function.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct CallFlags: u16 {
        /// No exception leaves it.
        const NEVER_UNWINDS = 1;
        /// It does not loop for ever, stop the program or leave by `longjmp`.
        const TERMINATES = 1 << 1;
        /// It reads no memory that exists outside it.
        const NO_READS = 1 << 2;
        /// It writes no memory that exists outside it, and makes no volatile or atomic access.
        const NO_WRITES = 1 << 3;
        /// Of the memory that its caller can reach, it touches only the objects that its arguments point into.
        const ONLY_ARGUMENTS = 1 << 4;
        /// Its result points into a new object, as `malloc`'s does.
        const FRESH_RESULT = 1 << 5;
        /// If the callee has the name of a function of the C library, it is that function.
        const BUILTIN = 1 << 6;
        /// It is not inlined.
        const NO_INLINE = 1 << 7;
        /// It is inlined at every level.
        const ALWAYS_INLINE = 1 << 8;
        /// The source suggests inlining it.
        const INLINE_HINT = 1 << 9;
        /// It does not become a jump.
        const NOT_TAIL = 1 << 10;
        /// It goes on unwinding. Its arguments are the exception and, for a caller's landing pad, the selector.
        const RESUMES = 1 << 11;
        /// It is a [safepoint](crate::Safepoint): its last arguments and results are not the callee's.
        const SAFEPOINT = 1 << 12;
        /// No collector moves an object while it runs, so it need not be a safepoint.
        const NEVER_COLLECTS = 1 << 13;
    }
}

impl CallFlags {
    /// The flags that rule out effects.
    pub const EFFECTS: Self = Self::NEVER_UNWINDS
        .union(Self::TERMINATES)
        .union(Self::NO_READS)
        .union(Self::NO_WRITES)
        .union(Self::ONLY_ARGUMENTS);
}

/// One parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Param {
    /// The type of the value that carries it.
    pub ty: Type,
    /// The bytes that it takes in memory: its type's, those copied by value, or fewer for a widened vector.
    pub size: u32,
    /// Its alignment on the stack; in an array or a split value, the whole's. 0 means the type's own.
    /// For a result that is returned in memory, the alignment that gives its offset after the result before it.
    pub align: u32,
    /// What the bits above it hold.
    pub extension: Extension,
    /// How it is passed.
    pub flags: ParamFlags,
}

impl Param {
    /// The alignment of a result in memory: the stated one, or else its type's own.
    pub fn alignment(&self) -> u32 {
        match self.align {
            0 if self.ty.is_vector() => self.ty.bytes().next_power_of_two(),
            0 => self.ty.bytes().next_power_of_two().min(16),
            stated => stated,
        }
    }
}

impl From<Type> for Param {
    #[inline]
    fn from(ty: Type) -> Self {
        Self { ty, size: ty.bytes(), align: 0, extension: Extension::None, flags: ParamFlags::empty() }
    }
}

/// The signature of a function or of one call. Aggregates are flattened into their members.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Signature {
    /// The calling convention.
    pub convention: Convention,
    /// The parameters; for a call, one for each argument.
    pub params: SmallList<Param, 6>,
    /// The results.
    pub results: SmallList<Param, 2>,
    /// If the callee is variadic, how many of the parameters it declares.
    pub fixed_count: Option<u32>,
    /// What is known of the call.
    pub flags: CallFlags,
}

impl Signature {
    /// A signature in the platform's convention.
    pub fn new(params: &[Type], results: &[Type]) -> Self {
        Self {
            params: params.iter().copied().map(Param::from).collect(),
            results: results.iter().copied().map(Param::from).collect(),
            ..Self::default()
        }
    }
}
