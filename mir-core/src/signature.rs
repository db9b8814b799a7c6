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
        /// Any that caller and callee agree on; both are compiled by mirc.
        Fast = "fast",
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
    pub struct ParamFlags: u8 {
        /// It is the address at which the callee leaves its result.
        const RESULT_ADDRESS = 1;
        /// It is the address of `size` bytes, of which the callee gets a copy.
        const BY_VALUE = 2;
        /// It is an element of an array that is passed as one argument.
        const IN_ARRAY = 4;
        /// It is a part of a value that fits in no one register.
        const SPLIT = 8;
        /// The next parameter belongs to the same array or split value.
        const CONTINUES = 16;
        /// It is the static chain of a nested function.
        const NEST = 32;
    }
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
    pub align: u32,
    /// What the bits above it hold.
    pub extension: Extension,
    /// How it is passed.
    pub flags: ParamFlags,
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
