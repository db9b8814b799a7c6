//! How a caller feeds many inputs to the compiler and takes their results.

use mir_core::Error;

use crate::compiled::Compiled;
use crate::input::Input;

/// The inputs of [`Compiler::compile_batch`](crate::Compiler::compile_batch), and where their results go.
/// Any thread may call it, for any input.
pub trait Batch: Sync {
    /// The number of inputs.
    fn count(&self) -> usize;

    /// Fetches an input when a thread is free for it. If there is none, that input is skipped.
    fn read(&self, index: usize) -> Option<Input>;

    /// Takes the result of an input, with its text, into which errors and warnings point.
    fn finish(&self, index: usize, text: &[u8], outcome: Result<Compiled, Error>);

    /// Called on each thread but the caller's. It may wait for leave to use a core, and need not call `work` at all.
    fn with_core(&self, work: &dyn Fn()) {
        work();
    }

    /// Called when no work is left for the threads that still wait in [`Self::with_core`].
    fn end(&self) {}
}
