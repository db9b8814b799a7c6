#![doc = include_str!("../README.md")]

pub use mir_target_api::*;

/// The architectures that this build has.
pub const ARCHITECTURES: &[Architecture] = &[
    #[cfg(feature = "x86_64")]
    mir_x86_64::ARCHITECTURE,
    #[cfg(feature = "ppc64le")]
    mir_ppc64le::ARCHITECTURE,
    #[cfg(feature = "aarch64")]
    mir_aarch64::ARCHITECTURE,
];
