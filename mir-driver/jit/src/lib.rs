#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod entries;
mod jit;
mod loaded;
mod location;
mod names;
mod perf;
mod roots;
mod settings;
mod system;

pub use jit::Jit;
pub use loaded::ModuleId;
pub use location::{Location, SourcePosition};
pub use mir_driver::{Compiled, FrameBase, FramePlace, Input, Language, Level, Options, StackMap, StateValue};
pub use roots::{Frame, Safepoint};
pub use settings::{Perf, Settings};
