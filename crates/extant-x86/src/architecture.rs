//! How the command line and a function's attributes choose an [`X86`].

use extant_target::features::starts_with_any;
use extant_target::{Architecture, Target, TargetRequest};

use crate::features::{CPUS, NAMED};
use crate::{Features, X86};

/// x86-64, whatever its features.
pub static ARCHITECTURE: Architecture = Architecture {
    name: "x86-64",
    description: "64-bit x86",
    is_named: |name| matches!(name, "x86-64" | "x86_64" | "amd64"),
    default_system: "unknown-linux-gnu",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    cpus: || CPUS.all(),
    features: || NAMED.all(),
    new_target,
    costs: |request| Box::new(configure(request, &mut Vec::new())),
};

/// The starts of the names of features that change the ABI or protect the code, and so must not be ignored.
const REFUSED: &[&str] =
    &["soft-float", "retpoline", "lvi-", "seses", "harden-sls-", "tagged-globals", "reserve-", "x32"];

fn new_target(request: &TargetRequest<'_>, warnings: &mut Vec<String>) -> Result<Box<dyn Target>, String> {
    request.check(|name| starts_with_any(name, REFUSED), &[])?;
    let target = configure(request, warnings);
    if !target.has(Features::BASE) {
        return Err("x86-64 without `sse2`, `cmov` or `x87` is not supported".into());
    }
    Ok(Box::new(target))
}

fn configure(request: &TargetRequest<'_>, warnings: &mut Vec<String>) -> X86 {
    let features = request.features("x86-64", Features::of_cpu, |name| NAMED.get(name), warnings);
    X86 { features: features.made_consistent(request) }
}
