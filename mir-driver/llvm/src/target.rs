//! What the reader is told of a module's target.

use mir_core::Type;

/// The facts about a target by which a module is read, or refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetFacts {
    /// What a `ptr` becomes: `i32` or `i64`.
    pub pointer_type: Type,
    /// The code model that a module may ask for besides `small`, as `-mcmodel` names it.
    pub code_model: &'static str,
}

impl TargetFacts {
    /// A target with pointers of that type, and only the small code model.
    pub const fn new(pointer_type: Type) -> Self {
        Self { pointer_type, code_model: "small" }
    }
}
