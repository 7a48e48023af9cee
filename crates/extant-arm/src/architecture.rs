//! How the command line and a function's attributes choose an [`Arm`].

use extant_target::features::starts_with_any;
use extant_target::{Architecture, Target, TargetRequest};

use crate::features::{CPUS, NAMED};
use crate::{Arm, Features};

/// 32-bit Arm, whatever its features.
pub static ARCHITECTURE: Architecture = Architecture {
    name: "arm",
    description: "Arm (A32 instructions, hard float, little endian)",
    is_named: |name| (name == "arm" || name.starts_with("armv") || name.starts_with("thumb")) && !name.ends_with("eb"),
    default_system: "unknown-linux-gnueabihf",
    data_layout: "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    cpus: || CPUS.all(),
    features: || NAMED.all(),
    new_target,
    costs: |request| Box::new(configure(request, &mut Vec::new())),
};

/// The starts of the names of features that change the ABI or protect the code, and so must not be ignored.
const REFUSED: &[&str] = &[
    "soft-float",
    "execute-only",
    "long-calls",
    "harden-sls-",
    "mclass",
    "big-endian",
    "read-tp-tpidrprw",
    "read-tp-tpidrurw",
];

fn new_target(request: &TargetRequest<'_>, warnings: &mut Vec<String>) -> Result<Box<dyn Target>, String> {
    let triple = request.triple;
    if triple.starts_with("thumb") || request.enabled().any(|name| name == "thumb-mode") {
        return Err("Thumb code is not supported; use an `armv7` triple, and `-marm` with clang".into());
    }
    if !triple.ends_with("hf") {
        return Err(format!(
            "`{triple}` has the soft-float ABI, which is not supported; use a triple that ends in `eabihf`"
        ));
    }
    request.check(|name| starts_with_any(name, REFUSED), &["aapcs", "aapcs-linux"])?;
    if !matches!(version(triple), "" | "v6" | "v6k" | "v6kz" | "v6t2" | "v7" | "v7a" | "v7ve" | "v8" | "v8a") {
        return Err(format!("`{triple}` is not supported: the oldest version is ARMv6, and the profile must be A"));
    }
    if request.is_disabled("vfp2") || request.is_disabled("fp64") {
        return Err("Arm without double-precision VFP is not supported".into());
    }
    Ok(Box::new(configure(request, warnings)))
}

/// The `v7a` of `armv7a-linux`.
fn version(triple: &str) -> &str {
    let name = triple.split('-').next().unwrap_or_default();
    name.trim_start_matches("arm").trim_start_matches("thumb").trim_end_matches(['l', 'h'])
}

fn configure(request: &TargetRequest<'_>, warnings: &mut Vec<String>) -> Arm {
    let baseline = match version(request.triple).trim_start_matches("eb") {
        // The microcontroller and real-time profiles have no NEON.
        version if version.contains(['m', 'r']) => "armv6",
        version if starts_with_any(version, &["v7ve", "v8", "v9"]) => "armv7ve",
        version if version.starts_with("v7") => "armv7-a",
        _ => "armv6",
    };
    let request = TargetRequest { cpu: if request.cpu == "generic" { baseline } else { request.cpu }, ..*request };
    let mut features = request.features(baseline, Features::of_cpu, |name| NAMED.get(name), warnings);
    if request.is_disabled("d32") || request.is_disabled("vfp3") && !features.contains(Features::VFP4) {
        features.remove(Features::NEON);
    }
    // clang turns `vfp3` off where there are only 16 D registers.
    for (name, feature) in [("vfp3d16", Features::VFP3), ("vfp4d16", Features::VFP4)] {
        if request.enabled().any(|enabled| enabled == name) {
            features.insert(feature);
        }
    }
    if request.enabled().any(|name| name == "neon") && !request.is_disabled("neon") {
        features.insert(Features::NEON | Features::D32 | Features::VFP3 | Features::V7);
    }
    if request.enabled().any(|name| name == "soft-float") {
        features.remove(Features::NEON);
    }
    Arm { features }
}
