//! The optional parts of the architecture, by LLVM's names for them and for CPUs. The floor is ARMv6 with VFPv2.

use std::sync::LazyLock;

use extant_target::features::FeatureNames;

bitflags::bitflags! {
    /// The optional parts of the architecture that change the code.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Features: u32 {
        /// ARMv7: `movw`, bit fields, barriers, and exclusive accesses of every size.
        const V7 = 1;
        /// Immediate floats.
        const VFP3 = 1 << 1;
        /// Fused multiply-add.
        const VFP4 = 1 << 2;
        /// `d16` to `d31`.
        const D32 = 1 << 3;
        /// Advanced SIMD.
        const NEON = 1 << 4;
        /// Integer division.
        const DIVIDE = 1 << 5;
        /// Unaligned accesses are not allowed.
        const STRICT_ALIGN = 1 << 6;
        /// `r9` belongs to the platform.
        const RESERVE_R9 = 1 << 7;
        /// The thread pointer is in a register, so no routine need be asked for it.
        const THREAD_REGISTER = 1 << 8;
    }
}

const V7: Features = Features::V7.union(Features::VFP3);
const V7_NEON: Features = V7.union(Features::D32).union(Features::NEON);
const V7_VE: Features = V7_NEON.union(Features::VFP4).union(Features::DIVIDE);

pub const CPUS: FeatureNames<Features> = FeatureNames(&[
    (&["armv6", "arm1136jf-s", "arm1176jzf-s", "mpcore"], Features::empty()),
    (&["armv7-a", "cortex-a8", "cortex-a9"], V7_NEON),
    (&["cortex-a5"], V7_NEON.union(Features::VFP4)),
    (&["armv7ve", "armv8-a", "cortex-a7", "cortex-a12", "cortex-a15", "cortex-a17", "krait"], V7_VE),
    (&["cortex-a32", "cortex-a35", "cortex-a53", "cortex-a55", "cortex-a57", "cortex-a72", "cortex-a73"], V7_VE),
]);

pub const NAMED: FeatureNames<Features> = FeatureNames(&[
    (&["armv6"], Features::empty()),
    (&["armv7-a"], Features::V7),
    (&["armv7ve"], Features::V7.union(Features::DIVIDE)),
    (&["armv8-a"], Features::V7.union(Features::DIVIDE)),
    (&["d32"], Features::D32),
    (&["hwdiv-arm"], Features::DIVIDE),
    (&["neon"], Features::NEON),
    (&["read-tp-tpidruro", "read-tp-hard"], Features::THREAD_REGISTER),
    (&["reserve-r9"], Features::RESERVE_R9),
    (&["strict-align"], Features::STRICT_ALIGN),
    (&["v7"], Features::V7),
    (&["vfp2"], Features::empty()),
    (&["vfp3"], Features::VFP3),
    (&["vfp4"], Features::VFP4),
]);

impl Features {
    /// The features of a CPU; none if it is unknown.
    pub fn of_cpu(name: &str) -> Option<Features> {
        static OF_HOST: LazyLock<Option<Features>> = LazyLock::new(Features::of_host);
        CPUS.get(name).or_else(|| OF_HOST.filter(|_| name == "native"))
    }

    /// By the kernel's `AT_HWCAP`.
    fn of_host() -> Option<Features> {
        const HWCAP: u32 = 16;
        let vector = cfg!(target_arch = "arm").then(|| std::fs::read("/proc/self/auxv").unwrap_or_default())?;
        let words: Vec<u32> = vector.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let bits = words.as_chunks().0.iter().find(|&&[key, _]| key == HWCAP).map_or(0, |&[_, bits]| bits);
        let known = [(12, V7_NEON), (13, V7), (16, Features::VFP4), (17, Features::DIVIDE), (19, Features::D32)];
        Some(known.into_iter().filter(|&(bit, _)| bits >> bit & 1 != 0).map(|(_, feature)| feature).collect())
    }

    /// The arguments of the `.arch` and `.fpu` directives that allow these features.
    pub fn architecture(self) -> (&'static str, &'static str) {
        let [v7, neon, vfp4, vfp3, d32] =
            [Features::V7, Features::NEON, Features::VFP4, Features::VFP3, Features::D32].map(|one| self.contains(one));
        let fpu = match (neon, vfp4, vfp3, d32) {
            (true, true, ..) => "neon-vfpv4",
            (true, ..) => "neon",
            (_, true, _, true) => "vfpv4",
            (_, true, ..) => "vfpv4-d16",
            (.., true) => "vfpv3",
            (_, _, true, _) => "vfpv3-d16",
            _ => "vfpv2",
        };
        (if v7 { "armv7-a" } else { "armv6" }, fpu)
    }
}
