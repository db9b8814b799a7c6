//! A target of one's own: a 32-bit VLIW DSP without interlocks. It has delay slots, register pairs, a tied
//! multiply-accumulate and a hardware loop.
//!
//! `dsp-passes` pipelines, allocates and packs a filter with `mir-core`, `mir-regalloc` and `mir-pipeliner` alone.
//! `dsp-driver` adds `mir-target` and `mir-driver`, and compiles the same filter from generic code to an ELF32 object.
//! Both run their bytes on a simulator that never stalls.

#[cfg(feature = "driver")]
mod encoder;
mod encoding;
mod filter;
mod hardware_loop;
mod hooks;
#[cfg(feature = "driver")]
mod loader;
mod machine;
mod simulator;
#[cfg(feature = "driver")]
mod target;

pub use encoding::assemble;
pub use filter::{FilterRun, TAPS, cycles_per_output, filter_cycles, run_filter};
pub use hardware_loop::HardwareLoops;
pub use hooks::Dsp;
pub use machine::{TIMINGS, Timing, isa, model, model_with};
pub use simulator::{Fault, Image, Simulator};
#[cfg(feature = "driver")]
pub use target::ARCHITECTURE;
