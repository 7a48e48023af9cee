//! How the command line and a function's attributes choose a [`RiscV`].

use extant_target::{Architecture, Target, TargetRequest};

use crate::features::{CPUS, NAMED};
use crate::{Features, RiscV};

/// 64-bit RISC-V, whatever its features.
pub static ARCHITECTURE: Architecture = Architecture {
    name: "riscv64",
    description: "64-bit RISC-V (RV64G, LP64D)",
    is_named: |name| matches!(name, "riscv64" | "riscv64gc"),
    default_system: "unknown-linux-gnu",
    data_layout: "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    cpus: || CPUS.all(),
    features: || NAMED.all(),
    new_target,
    costs: |request| Box::new(configure(request, &mut Vec::new())),
};

/// Whether a feature changes the ABI or the registers, and so must not be ignored.
fn is_refused(name: &str) -> bool {
    name.starts_with("reserve-") || matches!(name, "e" | "32bit" | "zfinx" | "zdinx" | "tagged-globals")
}

fn new_target(request: &TargetRequest<'_>, warnings: &mut Vec<String>) -> Result<Box<dyn Target>, String> {
    request.check(is_refused, &["lp64d"])?;
    if let Some(name) = ["m", "a", "f", "d"].into_iter().find(|name| request.is_disabled(name)) {
        return Err(format!("RISC-V without `{name}` is not supported"));
    }
    Ok(Box::new(configure(request, warnings)))
}

fn configure(request: &TargetRequest<'_>, warnings: &mut Vec<String>) -> RiscV {
    let mut features = request.features("generic-rv64", Features::of_cpu, |name| NAMED.get(name), warnings);
    // RV64GC is the default only where nothing says which extensions there are.
    let is_spelled_out = request.enabled().any(|name| matches!(name, "i" | "m" | "a" | "f" | "d"));
    if !is_spelled_out && !request.is_disabled("c") {
        features.insert(Features::C);
    }
    RiscV { features: features.with_implied() }
}
