//! What a comparison tests, and what an atomic operation computes.

use crate::named_enum::named_enum;

named_enum! {
    /// What a comparison tests. An unordered float condition also holds when an input is a NaN.
    Condition {
        /// Equal.
        Eq = "eq",
        /// Not equal.
        Ne = "ne",
        /// Signed less.
        Slt = "slt",
        /// Signed greater or equal.
        Sge = "sge",
        /// Signed greater.
        Sgt = "sgt",
        /// Signed less or equal.
        Sle = "sle",
        /// Unsigned less.
        Ult = "ult",
        /// Unsigned greater or equal.
        Uge = "uge",
        /// Unsigned greater.
        Ugt = "ugt",
        /// Unsigned less or equal.
        Ule = "ule",
        /// Ordered and equal.
        FOeq = "foeq",
        /// Unordered or not equal.
        FUne = "fune",
        /// Ordered and not equal.
        FOne = "fone",
        /// Unordered or equal.
        FUeq = "fueq",
        /// Ordered and less.
        FOlt = "folt",
        /// Unordered, greater or equal.
        FUge = "fuge",
        /// Ordered and greater.
        FOgt = "fogt",
        /// Unordered, less or equal.
        FUle = "fule",
        /// Ordered and less or equal.
        FOle = "fole",
        /// Unordered or greater.
        FUgt = "fugt",
        /// Ordered and greater or equal.
        FOge = "foge",
        /// Unordered or less.
        FUlt = "fult",
        /// Neither input is a NaN.
        FOrd = "ford",
        /// An input is a NaN.
        FUno = "funo",
    }
}

impl Condition {
    /// The condition that holds exactly when this one does not.
    pub const fn inverse(self) -> Self {
        use Condition::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Slt => Sge,
            Sge => Slt,
            Sgt => Sle,
            Sle => Sgt,
            Ult => Uge,
            Uge => Ult,
            Ugt => Ule,
            Ule => Ugt,
            FOeq => FUne,
            FUne => FOeq,
            FOne => FUeq,
            FUeq => FOne,
            FOlt => FUge,
            FUge => FOlt,
            FOgt => FUle,
            FUle => FOgt,
            FOle => FUgt,
            FUgt => FOle,
            FOge => FUlt,
            FUlt => FOge,
            FOrd => FUno,
            FUno => FOrd,
        }
    }

    /// The condition that tests the same with the inputs exchanged.
    pub const fn swapped(self) -> Self {
        use Condition::*;
        match self {
            Slt => Sgt,
            Sgt => Slt,
            Sle => Sge,
            Sge => Sle,
            Ult => Ugt,
            Ugt => Ult,
            Ule => Uge,
            Uge => Ule,
            FOlt => FOgt,
            FOgt => FOlt,
            FOle => FOge,
            FOge => FOle,
            FUlt => FUgt,
            FUgt => FUlt,
            FUle => FUge,
            FUge => FUle,
            symmetric => symmetric,
        }
    }

    /// Whether it compares floats.
    pub const fn is_float(self) -> bool {
        use Condition::*;
        !matches!(self, Eq | Ne | Slt | Sge | Sgt | Sle | Ult | Uge | Ugt | Ule)
    }

    /// Whether it orders integers by sign.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sge | Self::Sgt | Self::Sle)
    }

    /// Whether it is [`Self::Eq`] or [`Self::Ne`].
    pub const fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }
}

named_enum! {
    /// What an atomic read-modify-write stores, given the old value and the operand.
    #[non_exhaustive]
    AtomicOp {
        /// The operand.
        Swap = "swap",
        /// Their sum.
        Add = "add",
        /// Their difference.
        Sub = "sub",
        /// Their bitwise and.
        And = "and",
        /// The complement of their bitwise and.
        Nand = "nand",
        /// Their bitwise or.
        Or = "or",
        /// Their exclusive or.
        Xor = "xor",
        /// The signed greater.
        SMax = "smax",
        /// The signed lesser.
        SMin = "smin",
        /// The unsigned greater.
        UMax = "umax",
        /// The unsigned lesser.
        UMin = "umin",
        /// Their float sum.
        FAdd = "fadd",
        /// Their float difference.
        FSub = "fsub",
        /// The greater float, as `G_FMAXNUM`.
        FMax = "fmax",
        /// The lesser float, as `G_FMINNUM`.
        FMin = "fmin",
        /// The greater float, as `G_FMAXIMUM`.
        FMaximum = "fmaximum",
        /// The lesser float, as `G_FMINIMUM`.
        FMinimum = "fminimum",
        /// The old value plus 1, or 0 if it is at least the operand, without sign.
        IncrementWrapping = "uinc_wrap",
        /// The old value minus 1, or the operand if it is 0 or above the operand, without sign.
        DecrementWrapping = "udec_wrap",
        /// Their unsigned difference, or the old value if that would be below 0.
        SubIfEnough = "usub_cond",
        /// Their unsigned difference, or 0 if that would be below 0.
        SubSaturating = "usub_sat",
    }
}

impl AtomicOp {
    /// Whether it computes on floats.
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMax | Self::FMin | Self::FMaximum | Self::FMinimum)
    }
}
