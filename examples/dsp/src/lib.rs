//! A target of one's own: a small VLIW DSP with register pairs, a tied multiply-accumulate and a hardware loop.
//!
//! `dsp-passes` pipelines and allocates a filter with `mir-core`, `mir-regalloc` and `mir-pipeliner` alone.
//! `dsp-driver` adds `mir-target` and `mir-driver`, and compiles the same filter from generic code.

mod hardware_loop;
mod hooks;
mod machine;
mod simulator;
#[cfg(feature = "driver")]
mod target;

pub use hardware_loop::HardwareLoops;
pub use hooks::Dsp;
pub use machine::{isa, model};
pub use simulator::{TAPS, run_filter};
#[cfg(feature = "driver")]
pub use target::ARCHITECTURE;
