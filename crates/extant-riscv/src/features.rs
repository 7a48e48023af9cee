//! The optional parts of the architecture, by LLVM's names for them and for CPUs.

use extant_target::features::FeatureNames;

bitflags::bitflags! {
    /// What a CPU has beyond RV64G, as far as it changes the code.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Features: u32 {
        /// Instructions of 16 bits.
        const C = 1;
        /// Additions that shift or extend an operand.
        const ZBA = 1 << 1;
        /// Basic bit manipulation.
        const ZBB = 1 << 2;
        /// Implies both of those. It is a flag of its own because clang turns it off after turning them on.
        const B = 1 << 3;
        /// Misaligned loads and stores are fast.
        const UNALIGNED = 1 << 4;
    }
}

const BITS: Features = Features::C.union(Features::ZBA).union(Features::ZBB);

pub const CPUS: FeatureNames<Features> = FeatureNames(&[
    (&["generic", "generic-rv64", "rocket", "rocket-rv64"], Features::empty()),
    (&["sifive-s76", "sifive-u54", "sifive-u74"], Features::C),
    (&["sifive-x280", "spacemit-x60", "syntacore-scr7", "veyron-v1", "xiangshan-nanhu"], BITS),
    (&["sifive-p450", "sifive-p470", "sifive-p670", "sifive-p870", "tt-ascalon-d8"], BITS.union(Features::UNALIGNED)),
]);

pub const NAMED: FeatureNames<Features> = FeatureNames(&[
    (&["64bit", "i", "m", "a", "f", "d", "zicsr", "zifencei", "zmmul", "zaamo", "zalrsc", "relax"], Features::empty()),
    (&["c"], Features::C),
    (&["zba"], Features::ZBA),
    (&["zbb"], Features::ZBB),
    (&["b"], Features::B),
    (&["unaligned-scalar-mem"], Features::UNALIGNED),
]);

impl Features {
    /// The features of a CPU; none if it is unknown.
    pub fn of_cpu(name: &str) -> Option<Features> {
        CPUS.get(name).or_else(|| (name == "native").then(Features::of_host).flatten())
    }

    fn of_host() -> Option<Features> {
        std::cfg_select! {
            target_arch = "riscv64" => {
                use std::arch::is_riscv_feature_detected as has;
                let found = [(has!("c"), Features::C), (has!("zba"), Features::ZBA), (has!("zbb"), Features::ZBB)];
                Some(found.into_iter().filter(|&(is_there, _)| is_there).map(|(_, feature)| feature).collect())
            }
            _ => { None }
        }
    }

    /// These features, and those that they imply.
    pub fn with_implied(self) -> Features {
        if self.contains(Features::B) { self | Features::ZBA | Features::ZBB } else { self }
    }

    /// The value of the `arch` attribute.
    pub fn architecture(self) -> String {
        let parts = [
            (Features::empty(), "rv64i2p1_m2p0_a2p1_f2p2_d2p2"),
            (Features::C, "_c2p0"),
            (Features::empty(), "_zicsr2p0_zifencei2p0"),
            (Features::ZBA, "_zba1p0"),
            (Features::ZBB, "_zbb1p0"),
        ];
        parts.into_iter().filter(|&(feature, _)| self.contains(feature)).map(|(_, text)| text).collect()
    }

    /// The arguments of an `.option arch` directive that allows these features.
    pub fn switches(self) -> String {
        let optional = [(Features::ZBA, ", +zba"), (Features::ZBB, ", +zbb")];
        let present = optional.into_iter().filter(|&(feature, _)| self.contains(feature)).map(|(_, text)| text);
        ["+m, +a, +f, +d"].into_iter().chain(present).collect()
    }
}
