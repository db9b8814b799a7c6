//! The extensions of x86-64 that selection uses.

use bitflags::bitflags;

use mir_target_api::spelling::feature_switches;

bitflags! {
    /// What a processor has beyond SSE2.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Features: u16 {
        const SSE3 = 1;
        const SSSE3 = 1 << 1;
        const SSE4_1 = 1 << 2;
        const SSE4_2 = 1 << 3;
        const POPCNT = 1 << 4;
        const LZCNT = 1 << 5;
        const BMI = 1 << 6;
        const BMI2 = 1 << 7;
        /// Only for the calling convention: no code uses it.
        const AVX = 1 << 8;
    }
}

/// Each vector extension includes those before it.
const VECTOR_LEVELS: [(&str, Features); 5] = [
    ("sse3", Features::SSE3),
    ("ssse3", Features::SSSE3),
    ("sse4.1", Features::SSE4_1),
    ("sse4.2", Features::SSE4_2),
    ("avx", Features::AVX),
];

impl Features {
    /// Front ends list a processor's features beside its name, so a name that is not known here means the baseline.
    pub(super) fn of(cpu: &str, switches: &str) -> Self {
        let mut features = match cpu {
            "x86-64-v2" | "nehalem" | "westmere" | "corei7" => {
                Self::all() - Self::LZCNT - Self::BMI - Self::BMI2 - Self::AVX
            }
            "x86-64-v3" | "x86-64-v4" | "haswell" | "broadwell" | "skylake" => Self::all(),
            _ if cpu.starts_with("znver") => Self::all(),
            _ => Self::empty(),
        };
        for (name, is_on) in feature_switches(switches) {
            let vector_name = if is_on && name.starts_with("avx") { "avx" } else { name };
            if let Some(level) = VECTOR_LEVELS.iter().position(|level| level.0 == vector_name) {
                let affected = if is_on { &VECTOR_LEVELS[..=level] } else { &VECTOR_LEVELS[level..] };
                affected.iter().for_each(|level| features.set(level.1, is_on));
            } else if let Some(feature) = Self::from_name(&name.to_ascii_uppercase()) {
                features.set(feature, is_on);
            }
        }
        features
    }
}
