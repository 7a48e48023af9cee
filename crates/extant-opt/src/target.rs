//! The little that the passes know about a target.

use extant_ir::{Opcode, View};

/// A kind of integer extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    /// `zext`.
    Zero,
    /// `sext`.
    Sign,
}

impl Extension {
    pub(crate) fn of(opcode: Opcode) -> Option<Extension> {
        match opcode {
            Opcode::ZExt => Some(Extension::Zero),
            Opcode::SExt => Some(Extension::Sign),
            _ => None,
        }
    }
}

/// What extensions cost in one function, and what can absorb them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetCosts {
    /// The instructions that it takes to zero-extend a scalar of 8, 16 and 32 bits.
    pub zext: [u8; 3],
    /// The same for sign extension.
    pub sext: [u8; 3],
    /// Whether `signext` and `zeroext` parameters and results arrive extended, whoever compiled the other side.
    pub abi_extends: bool,
    /// Whether vector arithmetic has forms that double the width of its operands' lanes, as NEON's does.
    pub widening_vectors: bool,
    /// Whether such forms can also read the high half of a vector, and multiplications one of its lanes.
    pub shuffled_operands: bool,
    /// Whether scalar additions, comparisons and addresses can extend an operand.
    pub extended_operands: bool,
}

impl TargetCosts {
    /// The instructions that it takes to extend a scalar of `from` bits.
    pub(crate) fn extension(&self, kind: Extension, from: u32) -> u8 {
        let Some(index) = [8, 16, 32].iter().position(|&width| width == from) else { return 2 };
        if kind == Extension::Zero { self.zext[index] } else { self.sext[index] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Architecture {
    AArch64,
    Arm { neon: bool },
    RiscV64,
    X86_64,
}

/// A target as a command line names it. A function's attributes refine it.
#[derive(Clone, Debug)]
pub struct Target {
    architecture: Architecture,
    cpu: String,
    features: String,
}

impl Target {
    /// The target of `triple`, whatever its operating system, if extant knows the architecture. `cpu` and `features`
    /// are those of `-mcpu` and `-mattr`, and may be empty.
    pub fn new(triple: &str, cpu: &str, features: &str) -> Option<Target> {
        let architecture = match triple.split('-').next()? {
            name if name.starts_with("aarch64") || name.starts_with("arm64") => Architecture::AArch64,
            "x86_64" | "x86_64h" | "amd64" => Architecture::X86_64,
            name if name.starts_with("riscv64") => Architecture::RiscV64,
            name => {
                let version = name.strip_prefix("arm").or(name.strip_prefix("thumb"))?;
                Architecture::Arm { neon: arm_version_has_neon(version.trim_start_matches("eb")) }
            }
        };
        Some(Target { architecture, cpu: cpu.to_owned(), features: features.to_owned() })
    }

    /// The costs in the function that `view` shows.
    pub fn costs(&self, view: View) -> TargetCosts {
        let attributes = view.function_attrs();
        let text = |key| attributes.string(key).and_then(|text| str::from_utf8(text).ok());
        // The last word on any of `names` decides, and the command line speaks last.
        let setting = |enables: &[&str], disables: &[&str]| {
            let mut words = self.features.rsplit(',').chain(text("target-features").unwrap_or_default().rsplit(','));
            words.find_map(|word| match word.strip_prefix('-') {
                Some(name) => disables.contains(&name).then_some(false),
                None => enables.contains(&word.trim_start_matches('+')).then_some(true),
            })
        };
        let has = |name| setting(&[name, "b"], &[name]) == Some(true);
        let plain = TargetCosts {
            zext: [1, 1, 0],
            sext: [1, 1, 1],
            abi_extends: false,
            widening_vectors: false,
            shuffled_operands: false,
            extended_operands: false,
        };
        match self.architecture {
            Architecture::X86_64 => plain,
            Architecture::AArch64 => {
                let neon = setting(&["neon"], &["neon", "fp-armv8"]).unwrap_or(true);
                TargetCosts { widening_vectors: neon, shuffled_operands: neon, extended_operands: neon, ..plain }
            }
            Architecture::Arm { neon } => {
                let by_default = neon || arm_cpu_has_neon(text("target-cpu").unwrap_or(&self.cpu));
                let neon = setting(&["neon", "aes", "sha2", "crypto", "dotprod"], &["neon", "vfp2", "vfp3", "d32"]);
                let soft_float = setting(&["soft-float"], &["soft-float"]) == Some(true);
                let widening_vectors = neon.unwrap_or(by_default) && !soft_float;
                TargetCosts { zext: [1, 1, 1], abi_extends: true, widening_vectors, ..plain }
            }
            Architecture::RiscV64 => {
                let (zbb, zba) = (if has("zbb") { 1 } else { 2 }, if has("zba") { 1 } else { 2 });
                TargetCosts { zext: [1, zbb, zba], sext: [zbb, zbb, 0], abi_extends: true, ..plain }
            }
        }
    }
}

/// NEON is assumed from version 7 on, except in the microcontroller and real-time profiles.
fn arm_version_has_neon(version: &str) -> bool {
    ["v7", "v8", "v9"].iter().any(|major| version.starts_with(major)) && !version.contains(['m', 'r'])
}

fn arm_cpu_has_neon(cpu: &str) -> bool {
    ["cortex-a", "cortex-x", "neoverse-", "exynos-", "cyclone", "kryo"].iter().any(|family| cpu.starts_with(family))
}
