//! What the command and the fuzzers need beyond the library's interface. Any of it may change in any release.

pub use extant_driver::WarningKind;
use extant_driver::explain::Explanation;
use extant_driver::run_passes;
use extant_mir::Settings;
use extant_target::TargetRequest;

use crate::{Compiled, Error, Module, OptLevel, Options, RelocationModel, architecture};

/// Runs `passes` on the MIR text `source`, and gives the text that results.
pub fn run_mir_passes(name: &str, source: &[u8], passes: &[String], options: &Options) -> Result<String, Error> {
    let (architecture, triple) = architecture::choose(options, "")?;
    let request = TargetRequest {
        triple: &triple,
        cpu: options.cpu.as_deref().unwrap_or_default(),
        features: &options.features.join(","),
        abi: options.abi.as_deref().unwrap_or_default(),
    };
    let target = (architecture.0.new_target)(&request, &mut Vec::new()).map_err(Error::new)?;
    let settings = Settings {
        optimize: options.opt_level != OptLevel::None,
        position_independent: options.relocation_model == Some(RelocationModel::Pic),
        verify: true,
        ..Settings::default()
    };
    run_passes(source, passes, &*target, &settings).map_err(|error| Error::in_source(&error, name, source))
}

/// Compiles `module`. Gives what became of the extensions of `function`, or of all functions, and then the warnings.
pub fn explain(
    mut module: Module<'_>,
    options: &Options,
    function: Option<&str>,
) -> Result<(Vec<Explanation>, Vec<String>), Error> {
    let is_defined = |name: &&str| module.ir.defined_functions().any(|id| *module.ir[id].name == *name.as_bytes());
    if let Some(name) = function.filter(|name| !is_defined(name)) {
        return Err(Error::new(format!("{} defines no function `{name}`", module.name)));
    }
    let mut compiled = module.generate(options, true)?;
    compiled.explanations.retain(|explanation| function.is_none_or(|name| explanation.function == name));
    Ok((compiled.explanations, compiled.warnings))
}

/// The warnings about `compiled`, each with its kind.
pub fn warnings<'a>(compiled: &'a Compiled<'_>) -> impl Iterator<Item = (WarningKind, &'a str)> {
    compiled.result.warning_kinds.iter().copied().zip(compiled.warnings().iter().map(String::as_str))
}
