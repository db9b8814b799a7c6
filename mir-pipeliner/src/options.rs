//! The settings of the pass `pipeline-loops`.

/// Which loops are pipelined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Those for which the model predicts a gain, or whose source asks for an interval.
    #[default]
    Auto,
    /// All that can be.
    Always,
    /// None.
    Never,
}

/// A kind of [`Layout`](crate::Layout).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LayoutKind {
    /// [`Layout::Staged`](crate::Layout::Staged).
    Staged,
    /// [`Layout::Peeled`](crate::Layout::Peeled).
    Peeled,
    /// [`Layout::Unrolled`](crate::Layout::Unrolled), as often as the cost model likes best.
    Unrolled,
}

/// The settings of a [`Pipeliner`](crate::Pipeliner).
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PipelinerOptions {
    /// Which loops are pipelined.
    pub mode: Mode,
    /// The only expander to use; by default the cost model chooses.
    pub expander: Option<LayoutKind>,
    /// Whether to [publish](mir_core::Context::publish) a [`LoopReport`](crate::LoopReport) for each innermost loop.
    pub report: bool,
    /// Whether a loop that fails validation is an error, rather than a warning.
    pub strict: bool,
}
