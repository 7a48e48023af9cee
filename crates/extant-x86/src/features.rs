//! The optional parts of the architecture, by LLVM's names for them and for CPUs.

use extant_target::TargetRequest;
use extant_target::features::{FeatureNames, starts_with_any};

bitflags::bitflags! {
    /// The optional parts of the architecture that change the code.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Features: u32 {
        /// The x87 unit.
        const X87 = 1;
        /// Conditional moves.
        const CMOV = 1 << 1;
        /// Vectors of `float`.
        const SSE = 1 << 2;
        /// Vectors of `double` and of integers.
        const SSE2 = 1 << 3;
        /// Horizontal sums of floats.
        const SSE3 = 1 << 4;
        /// Byte shuffles and absolute values.
        const SSSE3 = 1 << 5;
        /// Blends, extensions, rounding and more lanes to insert and extract.
        const SSE41 = 1 << 6;
        /// Comparisons of 64-bit lanes.
        const SSE42 = 1 << 7;
        /// Three operands, and registers of 256 bits with arithmetic on floats.
        const AVX = 1 << 8;
        /// Fused multiply-add.
        const FMA = 1 << 9;
        /// `popcnt`.
        const POPCNT = 1 << 10;
        /// `lzcnt`.
        const LZCNT = 1 << 11;
        /// `tzcnt`, `andn` and operations on the lowest set bit.
        const BMI = 1 << 12;
        /// Shifts by any register, `bzhi` and `mulx`.
        const BMI2 = 1 << 13;
        /// `cmpxchg16b`.
        const CX16 = 1 << 14;
        /// `crc32`.
        const CRC32 = 1 << 15;
        /// Carry-less multiplication.
        const PCLMUL = 1 << 16;
        /// AES.
        const AES = 1 << 17;
        /// SHA-1 and SHA-256.
        const SHA = 1 << 18;
        /// Arithmetic on integers in 256 bits, broadcasts, shifts by lane and gathers.
        const AVX2 = 1 << 19;
        /// Conversions between `half` and `float`.
        const F16C = 1 << 20;
        /// No instruction of it is used, but it changes how vectors of 512 bits are passed.
        const AVX512 = 1 << 21;
    }
}

pub const NAMED: FeatureNames<Features> = FeatureNames(&[
    (&["sse3"], Features::SSE3),
    (&["ssse3"], Features::SSSE3),
    (&["sse4.1"], Features::SSE41),
    (&["sse4.2"], Features::SSE42),
    (&["avx"], Features::AVX),
    (&["avx2"], Features::AVX2),
    (&["fma"], Features::FMA),
    (&["f16c"], Features::F16C),
    (&["avx512f"], Features::AVX512),
    (&["x87"], Features::X87),
    (&["cmov"], Features::CMOV),
    (&["sse"], Features::SSE),
    (&["sse2"], Features::SSE2),
    (&["popcnt"], Features::POPCNT),
    (&["lzcnt"], Features::LZCNT),
    (&["bmi"], Features::BMI),
    (&["bmi2"], Features::BMI2),
    (&["cx16"], Features::CX16),
    (&["crc32"], Features::CRC32),
    (&["pclmul"], Features::PCLMUL),
    (&["aes"], Features::AES),
    (&["sha"], Features::SHA),
]);

macro_rules! with {
    ($base:expr, $($name:ident)*) => { $base$(.union(Features::$name))* };
}

/// What each feature needs. None is needed by one that comes after it.
const NEEDS: [(Features, Features); 8] = [
    (Features::AVX512, with!(Features::AVX2, FMA F16C)),
    (Features::AVX2, Features::AVX),
    (Features::FMA, Features::AVX),
    (Features::F16C, Features::AVX),
    (Features::AVX, Features::SSE42),
    (Features::SSE42, Features::SSE41),
    (Features::SSE41, Features::SSSE3),
    (Features::SSSE3, Features::SSE3),
];

const CORE2: Features = with!(Features::BASE, SSE3 SSSE3 CX16);
const V2: Features = with!(CORE2, SSE41 SSE42 POPCNT CRC32);
const V3: Features = with!(V2, AVX AVX2 FMA F16C LZCNT BMI BMI2);
const RECENT: Features = with!(V3, PCLMUL AES SHA);

/// Families of CPUs, by the start of their names; the first match counts.
pub const CPUS: FeatureNames<Features> = FeatureNames(&[
    (&["x86-64-v2"], V2),
    (&["x86-64-v3"], V3),
    (&["x86-64-v4"], with!(V3, AVX512)),
    (&["x86-64", "generic", "k8", "opteron", "athlon64"], Features::BASE),
    (&["nocona"], with!(Features::BASE, SSE3 CX16)),
    (&["core2", "bonnell", "atom"], CORE2),
    (&["penryn"], with!(CORE2, SSE41)),
    (&["westmere", "silvermont", "goldmont", "tremont"], with!(V2, PCLMUL)),
    (&["sandybridge", "corei7-avx", "bdver1"], with!(V2, AVX PCLMUL)),
    (&["ivybridge", "core-avx-i", "btver2", "bdver"], with!(V2, AVX F16C PCLMUL)),
    (&["nehalem", "corei7"], V2),
    (&["haswell", "core-avx2", "broadwell"], with!(V3, PCLMUL)),
    (&["skylake-avx512", "skx", "cascadelake", "cooperlake"], with!(V3, PCLMUL AES AVX512)),
    (&["skylake"], with!(V3, PCLMUL AES)),
    (&["cannonlake", "icelake", "tigerlake", "rocketlake", "znver4", "znver5"], with!(RECENT, AVX512)),
    (&["sapphirerapids", "emeraldrapids", "graniterapids"], with!(RECENT, AVX512)),
    (&["alderlake", "raptorlake", "meteorlake", "arrowlake", "lunarlake", "sierraforest", "znver"], RECENT),
]);

impl Features {
    /// What every x86-64 has.
    pub const BASE: Features = with!(Features::X87, CMOV SSE SSE2);

    /// The features of a CPU; none if it is unknown.
    pub fn of_cpu(name: &str) -> Option<Features> {
        CPUS.by_start(name).or_else(|| (name == "native").then(Features::of_host).flatten())
    }

    #[cfg(target_arch = "x86_64")]
    fn of_host() -> Option<Features> {
        macro_rules! detect {
            ($($name:tt $feature:ident)*) => { [$((is_x86_feature_detected!($name), Features::$feature)),*] };
        }
        let found = detect! {
            "sse3" SSE3 "ssse3" SSSE3 "sse4.1" SSE41 "sse4.2" SSE42 "avx" AVX "fma" FMA "popcnt" POPCNT "lzcnt" LZCNT
            "bmi1" BMI "bmi2" BMI2 "cmpxchg16b" CX16 "sse4.2" CRC32 "pclmulqdq" PCLMUL "aes" AES "sha" SHA
            "avx2" AVX2 "f16c" F16C "avx512f" AVX512
        };
        Some(found.into_iter().filter(|&(is_there, _)| is_there).fold(Features::BASE, |all, (_, one)| all | one))
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn of_host() -> Option<Features> {
        None
    }

    /// Adds what these features imply, and removes those that need one that `request` turns off.
    pub fn made_consistent(mut self, request: &TargetRequest<'_>) -> Features {
        for name in request.enabled() {
            if starts_with_any(name, &["avx512", "avx10"]) {
                self |= Features::AVX512;
            } else if starts_with_any(name, &["avxvnni", "avxifma", "avxneconvert", "vaes"]) {
                self |= Features::AVX2;
            }
        }
        for (feature, needed) in NEEDS {
            if self.contains(feature) {
                self |= needed;
            }
        }
        for &(_, feature) in NAMED.0.iter().filter(|(names, _)| request.is_disabled(names[0])) {
            self -= feature;
        }
        for (feature, needed) in NEEDS.into_iter().rev() {
            if !self.contains(needed) {
                self -= feature;
            }
        }
        self
    }
}
