#![doc = include_str!("../README.md")]
// Each built-in target needs only some of the shared helpers.
#![cfg_attr(not(all(feature = "x86_64", feature = "ppc64le", feature = "aarch64")), allow(dead_code))]

#[cfg(feature = "aarch64")]
mod aarch64;
mod calls;
mod common;
pub mod emit;
mod expand;
mod frame;
mod inserter;
pub mod legalise;
mod pipelining;
#[cfg(feature = "ppc64le")]
mod ppc64le;
mod select;
mod spelling;
mod target;
mod template;
mod widths;
#[cfg(feature = "x86_64")]
mod x86_64;

pub use calls::{Abi, ArgumentLayout, AsmPlace, Banks, VaField};
pub use expand::Expander;
pub use frame::{Finishing, FramePlan};
pub use inserter::Inserter;
pub use mir_opt::Addressing;
pub use select::{Selection, Selector};
pub use target::{Architecture, Target};

/// The architectures that this build has.
pub const ARCHITECTURES: &[Architecture] = &[
    #[cfg(feature = "x86_64")]
    x86_64::ARCHITECTURE,
    #[cfg(feature = "ppc64le")]
    ppc64le::ARCHITECTURE,
    #[cfg(feature = "aarch64")]
    aarch64::ARCHITECTURE,
];
