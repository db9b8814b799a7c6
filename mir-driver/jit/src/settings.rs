//! How a JIT compiles, where it looks for names, and whom it tells of its code.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use mir_driver::Options;

/// What is written for Linux's `perf`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Perf {
    /// Nothing.
    #[default]
    Off,
    /// The names of functions, in `/tmp/perf-PID.map`, where `perf report` finds them by itself.
    Map,
    /// Names, code and source lines, in the file `jit-PID.dump` of that folder. Record with `perf record -k mono`, and
    /// merge the file in with `perf inject --jit`.
    Dump(PathBuf),
}

/// The settings of a [`Jit`](crate::Jit).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The compiler's options. By default the level is [`Level::Optimised`](crate::Level::Optimised), a function that
    /// names no processor is compiled for this machine's, and every function probes its stack and has an unwind table.
    pub options: Options,
    /// The most threads that work on a large module, the caller's included. By default there is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Whether a name that the JIT does not have is looked up in the shared libraries of the process. The default is
    /// true. The run-time functions that the compiler itself calls are always looked up.
    pub searches_process: bool,
    /// Whether each module is described to gdb. The default is false.
    #[cfg(feature = "gdb")]
    pub tells_gdb: bool,
    /// What is written for `perf`.
    pub perf: Perf,
}

impl Default for Settings {
    fn default() -> Self {
        let mut options = Options::default();
        options.default_cpu = Some("native".into());
        options.probes_stack = true;
        options.keeps_unwind_tables = true;
        Self {
            options,
            threads: None,
            searches_process: true,
            #[cfg(feature = "gdb")]
            tells_gdb: false,
            perf: Perf::Off,
        }
    }
}
