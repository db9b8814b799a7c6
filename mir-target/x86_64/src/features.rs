//! The processors of x86-64, and the extensions that selection uses.

use bitflags::bitflags;

use mir_target_api::{Catalogue, Processor};

pub(super) const CATALOGUE: Catalogue =
    Catalogue::new(include_str!("features.txt"), include_str!("processors.txt")).with_host(host);

bitflags! {
    /// What a processor has beyond SSE2. Each is named as in the catalogue, but in capitals and with `_` for `.`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Features: u32 {
        const SSE3 = 1;
        const SSSE3 = 1 << 1;
        const SSE4_1 = 1 << 2;
        const SSE4_2 = 1 << 3;
        const POPCNT = 1 << 4;
        const LZCNT = 1 << 5;
        const BMI = 1 << 6;
        const BMI2 = 1 << 7;
        /// It also changes the calling convention, and makes aligned accesses of 16 bytes atomic.
        const AVX = 1 << 8;
        const FMA = 1 << 9;
        /// `cmpxchg16b`.
        const CX16 = 1 << 10;
        const AVX2 = 1 << 16;
        const F16C = 1 << 17;
        const VAES = 1 << 18;
        const VPCLMULQDQ = 1 << 19;
        const CRC32 = 1 << 13;
        const MOVBE = 1 << 12;
        /// It has more registers to zero.
        const AVX512F = 1 << 11;
    }
}

impl Features {
    pub(super) fn of(processor: &Processor) -> Self {
        let has = |name: &str| processor.has(&name.to_ascii_lowercase().replace('_', "."));
        let listed: Self = Self::all().iter_names().filter(|(name, _)| has(name)).map(|(_, feature)| feature).collect();
        // `crc32` is part of SSE4.2, though LLVM's feature of that name does not imply it.
        if listed.contains(Self::SSE4_2) { listed | Self::CRC32 } else { listed }
    }
}

/// The baseline with the extensions that this machine's processor has and its system allows.
#[cfg(target_arch = "x86_64")]
fn host() -> Option<String> {
    let mut definition = String::from("x86-64");
    macro_rules! detect {
        ($($in_rust:tt $(as $in_llvm:literal)?),*) => {$(
            if std::arch::is_x86_feature_detected!($in_rust) {
                definition.extend([" +", [$($in_llvm,)? $in_rust][0]]);
            }
        )*};
    }
    detect! {
        "sse3", "ssse3", "sse4.1", "sse4.2", "sse4.2" as "crc32", "sse4a", "popcnt", "lzcnt", "bmi1" as "bmi", "bmi2",
        "adx", "movbe", "cmpxchg16b" as "cx16", "aes", "pclmulqdq" as "pclmul", "sha", "gfni", "rdrand" as "rdrnd",
        "rdseed", "xsave", "avx", "avx2", "f16c", "fma", "vaes", "vpclmulqdq", "avxvnni", "avx512f", "avx512bw",
        "avx512cd", "avx512dq", "avx512vl", "avx512ifma", "avx512vbmi", "avx512vbmi2", "avx512vnni", "avx512bitalg",
        "avx512vpopcntdq", "avx512bf16", "avx512fp16"
    }
    Some(definition)
}

#[cfg(not(target_arch = "x86_64"))]
fn host() -> Option<String> {
    None
}
