//! What a worker makes of one function.

use std::any::Any;

use mir_core::{Dump, Error, Function};
use mir_pipeliner::LoopReport;
use mir_target::emit::EmittedFunction;

/// A function in the form that the output needs.
pub(crate) enum Product {
    Emitted(Box<EmittedFunction>),
    Text(String),
    Function(Box<Function>),
}

/// What the reader and the passes said beside their work.
#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) warnings: Vec<Error>,
    pub(crate) dumps: Vec<Dump>,
    pub(crate) loops: Vec<LoopReport>,
    /// What passes published besides dumps and reports on loops.
    pub(crate) published: Vec<Box<dyn Any + Send>>,
}

pub(crate) struct Outcome {
    pub(crate) product: Result<Product, Error>,
    pub(crate) notes: Notes,
    /// The warnings about the function's processor and features, which other functions of the module may repeat.
    pub(crate) target_warnings: Vec<Error>,
}
