//! Turns allocated functions into an ELF object or GNU assembly. A target takes part through [`Encoder`].

#![allow(dead_code)]

mod cfi;
mod code;
mod encoder;
mod text;

pub use cfi::Cfi;
pub use code::Code;
pub use encoder::{BranchForm, Encoder, Platform};
pub use text::Text;
