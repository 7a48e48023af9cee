//! The optional parts of the architecture, by LLVM's names for them and for CPUs.

use extant_target::features::FeatureNames;

bitflags::bitflags! {
    /// The optional parts of the architecture that change the code.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Features: u32 {
        /// Advanced SIMD.
        const NEON = 1;
        /// Atomic read-modify-write instructions.
        const LSE = 1 << 1;
        /// CRC-32.
        const CRC = 1 << 2;
        /// AES and 64-bit polynomial multiplication.
        const AES = 1 << 3;
        /// SHA-1 and SHA-256.
        const SHA2 = 1 << 4;
        /// SHA-3's three-way logic.
        const SHA3 = 1 << 5;
        /// Dot products of bytes.
        const DOTPROD = 1 << 6;
        /// Rounding doubling multiply-accumulate.
        const RDM = 1 << 7;
        /// `x18` belongs to the platform.
        const RESERVE_X18 = 1 << 8;
        /// Floating-point registers.
        const FLOAT = 1 << 9;
        /// The code must avoid erratum 835769 of the Cortex-A53.
        const FIX_835769 = 1 << 10;
        /// An aligned `ldp` or `stp` is atomic.
        const LSE2 = 1 << 11;
    }
}

const BASE: Features = Features::NEON.union(Features::FLOAT);
const CRYPTO: Features = Features::AES.union(Features::SHA2);
const V8_1: Features = Features::LSE.union(Features::CRC).union(Features::RDM);
const V8_2_DOTPROD: Features = V8_1.union(Features::DOTPROD);
const V8_4: Features = V8_2_DOTPROD.union(Features::LSE2);

/// Families of CPUs, by the start of their names; the first match counts.
pub const CPUS: FeatureNames<Features> = FeatureNames(&[
    (&["generic"], Features::empty()),
    (&["cortex-a510", "cortex-a520", "cortex-a71", "cortex-a720", "cortex-a725", "cortex-x2", "cortex-x3"], V8_4),
    (&["cortex-x4", "cortex-x9", "neoverse-n2", "neoverse-n3", "neoverse-v2", "neoverse-v3", "grace", "cobalt"], V8_4),
    (
        &["cortex-a34", "cortex-a35", "cortex-a53", "cortex-a57", "cortex-a72", "cortex-a73"],
        CRYPTO.union(Features::CRC),
    ),
    (&["cortex-a55", "cortex-a65", "cortex-a7", "cortex-x1", "neoverse-e1", "neoverse-n1"], V8_2_DOTPROD.union(CRYPTO)),
    (&["neoverse-v1", "apple-m", "ampere1"], V8_4.union(CRYPTO).union(Features::SHA3)),
]);

pub const NAMED: FeatureNames<Features> = FeatureNames(&[
    (&["neon"], Features::NEON),
    (&["fp-armv8"], Features::FLOAT),
    (&["lse"], Features::LSE),
    (&["lse2"], Features::LSE2),
    (&["crc"], Features::CRC),
    (&["aes"], Features::AES),
    (&["sha2"], Features::SHA2),
    (&["sha3"], Features::SHA3),
    (&["crypto"], CRYPTO),
    (&["dotprod"], Features::DOTPROD),
    (&["rdm"], Features::RDM),
    (&["reserve-x18"], Features::RESERVE_X18),
    (&["fix-cortex-a53-835769"], Features::FIX_835769),
    (&["v8a"], Features::empty()),
    (&["v8.1a", "v8.2a", "v8.3a"], V8_1),
    (&["v8.4a"], V8_4),
]);

impl Features {
    /// The features of a CPU; none if it is unknown.
    pub fn of_cpu(name: &str) -> Option<Features> {
        CPUS.by_start(name).or_else(|| (name == "native").then(Features::of_host).flatten()).map(|own| BASE | own)
    }

    fn of_host() -> Option<Features> {
        std::cfg_select! {
            target_arch = "aarch64" => {
                macro_rules! detect {
                    ($($name:tt)*) => { [$((std::arch::is_aarch64_feature_detected!($name), $name)),*] };
                }
                let found = detect!("lse" "lse2" "crc" "aes" "sha2" "sha3" "dotprod" "rdm");
                found.into_iter().filter(|&(is_there, _)| is_there).map(|(_, name)| NAMED.get(name)).collect()
            }
            _ => { None }
        }
    }

    /// What LLVM's feature `name` stands for; none if it changes no code here.
    pub fn named(name: &str) -> Option<Features> {
        let is_later_version = (name.starts_with("v8.") || name.starts_with("v9")) && name.ends_with('a');
        NAMED.get(name).or(is_later_version.then_some(V8_4))
    }

    /// The argument of an `.arch` directive that allows these features.
    pub fn architecture(self) -> String {
        let extensions = [
            (Features::LSE, "+lse"),
            (Features::CRC, "+crc"),
            (Features::AES, "+aes"),
            (Features::SHA2, "+sha2"),
            (Features::SHA3, "+sha3"),
            (Features::DOTPROD, "+dotprod"),
            (Features::RDM, "+rdma"),
        ];
        let base = if self.intersects(Features::SHA3 | Features::DOTPROD) { "armv8.2-a" } else { "armv8-a" };
        extensions
            .iter()
            .filter(|(feature, _)| self.contains(*feature))
            .fold(base.into(), |all: String, one| all + one.1)
    }
}
