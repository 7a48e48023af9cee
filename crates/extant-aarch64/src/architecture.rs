//! How the command line and a function's attributes choose an [`Aarch64`].

use extant_target::features::starts_with_any;
use extant_target::{Architecture, Target, TargetRequest};

use crate::features::{CPUS, NAMED};
use crate::{Aarch64, Features};

/// AArch64, whatever its features.
pub static ARCHITECTURE: Architecture = Architecture {
    name: "aarch64",
    description: "AArch64 (little endian)",
    is_named: |name| matches!(name, "aarch64" | "arm64"),
    default_system: "unknown-linux-gnu",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
    cpus: || CPUS.all(),
    features: || NAMED.all(),
    new_target,
    costs: |request| Box::new(configure(request, &mut Vec::new())),
};

/// The starts of the names of features that change the ABI or protect the code, and so must not be ignored.
const REFUSED: &[&str] =
    &["reserve-", "call-saved-", "harden-sls-", "tagged-globals", "strict-align", "execute-only", "tpidr"];

fn new_target(request: &TargetRequest<'_>, warnings: &mut Vec<String>) -> Result<Box<dyn Target>, String> {
    request.check(|name| name != "reserve-x18" && starts_with_any(name, REFUSED), &["aapcs"])?;
    let target = configure(request, warnings);
    if !target.features.contains(Features::FLOAT | Features::NEON) {
        return Err("AArch64 without `neon` or `fp-armv8` is not supported".into());
    }
    Ok(Box::new(target))
}

fn configure(request: &TargetRequest<'_>, warnings: &mut Vec<String>) -> Aarch64 {
    Aarch64 { features: request.features("generic", Features::of_cpu, Features::named, warnings) }
}
