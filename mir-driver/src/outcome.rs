//! What a worker makes of one function.

use std::any::Any;

use mir_core::{Dump, Error, Function};
use mir_pipeliner::LoopReport;
use mir_target::emit::EmittedFunction;

use crate::inlining::Held;

/// A function in the form that the output needs.
pub(crate) enum Product {
    Emitted(Box<EmittedFunction>),
    Text(String),
    Function(Box<Function>),
    /// It has further phases to go through. There is none once it has been handed on.
    Held(Option<Box<Held>>),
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

impl Notes {
    pub(crate) fn append(&mut self, later: Self) {
        self.warnings.extend(later.warnings);
        self.dumps.extend(later.dumps);
        self.loops.extend(later.loops);
        self.published.extend(later.published);
    }

    /// Dumps are asked for most when a pass fails, so its error gets the function as that last was.
    pub(crate) fn add_last_dump(&self, error: Error) -> Error {
        match self.dumps.last() {
            Some(dump) => error.with_details(&dump.text),
            None => error,
        }
    }
}

pub(crate) struct Outcome {
    pub(crate) product: Result<Product, Error>,
    pub(crate) notes: Notes,
    /// The warnings about the function's processor and features, which other functions of the module may repeat.
    pub(crate) target_warnings: Vec<Error>,
}

impl Outcome {
    pub(crate) fn take_held(&mut self) -> Option<Held> {
        if let Ok(Product::Held(held)) = &mut self.product { held.take().map(|held| *held) } else { None }
    }
}
