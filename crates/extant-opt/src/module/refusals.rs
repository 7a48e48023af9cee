//! IR that waits for a pass of LLVM's which extant lacks.

use extant_ir::{Attr, Error, Module, Result};

/// Each attribute that asks for a pass, and how the names that the pass adds start.
const INSTRUMENTATION: [(Attr, &str); 7] = [
    (Attr::SanitizeAddress, "__asan_"),
    (Attr::SanitizeHwAddress, "__hwasan_"),
    (Attr::SanitizeMemory, "__msan_"),
    (Attr::SanitizeThread, "__tsan_"),
    (Attr::SanitizeType, "__tysan_"),
    (Attr::SanitizeNumericalStability, "__nsan_"),
    (Attr::SanitizeRealtime, "__rtsan_"),
];

pub(super) fn check(module: &Module) -> Result<()> {
    let has_run = |prefix: &str| module.globals.values().any(|global| global.name.starts_with(prefix.as_bytes()));
    let mut unseen = INSTRUMENTATION.to_vec();
    for global in module.globals.values() {
        let Some(function) = global.as_function().filter(|function| function.defined) else { continue };
        let attributes = module.view().attrs(function.attributes.function);
        let refuse = |attr: Attr, what: &str| {
            Err(Error::new(
                global.pos,
                format!("`{attr}` asks for {what}, which extant does not do; run LLVM's `opt` first"),
            )
            .in_function(&global.name))
        };
        if attributes.has(Attr::PresplitCoroutine) {
            return refuse(Attr::PresplitCoroutine, "a coroutine to be split");
        }
        if let Some((attr, _)) =
            unseen.extract_if(.., |(attr, _)| attributes.has(*attr)).find(|(_, prefix)| !has_run(prefix))
        {
            return refuse(attr, "instrumentation");
        }
    }
    Ok(())
}
