//! The verifier.
#![allow(dead_code)]

mod module;

/// Nothing, or the rule that is broken.
type Verdict = Result<(), String>;

macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(format!($($message)*));
        }
    };
}
use ensure;
