//! What to compile for, and what to write.

use std::sync::Arc;

use mir_core::RunOptions;
use mir_pipeliner::{Model, PipelinerOptions};

/// How hard the compiler works on a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// The least work that gives right code: `-O0`.
    Quick,
    /// Every optimisation of the back end, for IR that a front end has optimised: `-O2`.
    #[default]
    Optimised,
    /// The optimisations that keep the code small: `-Os`.
    Small,
    /// Inlining and the mid-level optimiser before those of the back end, for IR that is not optimised: `-O3`.
    Full,
}

/// Which functions keep a frame pointer, of those whose attributes ask for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FramePointer {
    /// Those that cannot do without.
    #[default]
    IfNeeded,
    /// Those that make calls.
    UnlessLeaf,
    /// All.
    Always,
}

/// What is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A relocatable ELF object.
    #[default]
    Object,
    /// Text for the GNU assembler.
    Assembly,
    /// The IR as text.
    Mir,
    /// The IR as JSON.
    Json,
    /// Each function's blocks as a Graphviz graph.
    Dot,
}

/// The settings of a [`Compiler`](crate::Compiler). With the input, they alone decide the output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How hard to work.
    pub level: Level,
    /// What to write.
    pub format: Format,
    /// The target, in place of the module's. A module that names none is compiled for the host.
    pub triple: Option<String>,
    /// The first part of the triple, such as `aarch64`, in place of the one that it has.
    pub architecture: Option<String>,
    /// The processor, in place of each function's.
    pub cpu: Option<String>,
    /// The processor of the functions that name none, in place of the target's baseline.
    pub default_cpu: Option<String>,
    /// Features to add or take away after each function's own, as in `+sse4.2,-avx`.
    pub features: Option<String>,
    /// Which functions keep a frame pointer.
    pub frame_pointer: FramePointer,
    /// Every function touches each page by which its stack grows, whatever its attributes say.
    pub probes_stack: bool,
    /// Every function gets an unwind table, whatever its attributes say.
    pub keeps_unwind_tables: bool,
    /// The code will be part of an executable, whatever the module says.
    pub is_for_executable: bool,
    /// Put each function in a section of its own.
    pub function_sections: bool,
    /// Put each variable in a section of its own.
    pub data_sections: bool,
    /// Align loops to two to the power of this many bytes, in place of what the target prefers.
    pub loop_align_log2: Option<u8>,
    /// Give assembly for a module whose inline assembly keeps it from being written as an object.
    /// [`Compiled::format`](crate::Compiled::format) tells when that happened.
    pub falls_back_to_assembly: bool,
    /// The functions of an [`Input::Program`](crate::Input::Program) are not verified, as its maker has done so or is
    /// known to be right. One that breaks a rule may give an internal error, wrong code or no end of compiling.
    pub trusts_programs: bool,
    /// Which passes run and what happens around each. Verifying also checks allocation and the target's late passes.
    pub run: RunOptions,
    /// The transformations and optional passes to switch off, by name.
    pub disabled: Vec<String>,
    /// Count the transformations, for [`Compiler::statistics`](crate::Compiler::statistics).
    pub counts: bool,
    /// Which loops are pipelined and how. Reports go to [`Compiled::loop_reports`](crate::Compiled::loop_reports).
    pub pipelining: PipelinerOptions,
    /// The processor's model for scheduling, in place of the target's.
    pub model: Option<Arc<Model>>,
    /// Leave the allocator only this many registers of each class, to test it.
    pub register_limit: Option<usize>,
}
