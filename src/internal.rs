//! What the command and the fuzzers need beyond the library's interface. Any of it may change in any release.

use std::collections::HashMap;

pub use extant_driver::WarningKind;
use extant_driver::explain::Explanation;
use extant_driver::run_passes;
use extant_ir::View;
use extant_mir::Settings;
use extant_target::{TargetCosts, TargetRequest};

use crate::{Architecture, Compiled, Error, Module, OptLevel, Options, RelocationModel, architecture};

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
    let mut compiled = module.generate(options, crate::module::Purpose::Explanation)?;
    compiled.explanations.retain(|explanation| function.is_none_or(|name| explanation.function == name));
    Ok((compiled.explanations, compiled.warnings))
}

/// The warnings about `compiled`, each with its kind.
pub fn warnings<'a>(compiled: &'a Compiled<'_>) -> impl Iterator<Item = (WarningKind, &'a str)> {
    compiled.result.warning_kinds.iter().copied().zip(compiled.warnings().iter().map(String::as_str))
}

/// The targets that the functions of a module ask for, as IR passes see them.
pub struct IrTargets {
    architecture: Architecture,
    triple: String,
    cpu: String,
    features: String,
    /// By CPU and features.
    made: HashMap<(String, String), Box<dyn TargetCosts>>,
}

impl IrTargets {
    /// Those of `triple`, whatever its system and its variant of the architecture, given `-mcpu` and `-mattr`.
    pub fn new(triple: &str, cpu: &str, features: &str) -> Option<IrTargets> {
        let mut prefixes = (1..=triple.len()).rev().filter_map(|end| triple.get(..end));
        let architecture = prefixes.find_map(|name| Architecture::all().find(|known| (known.0.is_named)(name)))?;
        let [triple, cpu, features] = [triple, cpu, features].map(str::to_owned);
        Some(IrTargets { architecture, triple, cpu, features, made: HashMap::new() })
    }

    /// The target of the function that `view` shows.
    pub fn of(&mut self, view: View) -> &dyn TargetCosts {
        let own = |key| view.function_attrs().string(key).map(String::from_utf8_lossy);
        let cpu = own("target-cpu").map_or_else(|| self.cpu.clone(), String::from);
        let features = format!("{},{}", own("target-features").unwrap_or_default(), self.features);
        &**self.made.entry((cpu, features)).or_insert_with_key(|(cpu, features)| {
            (self.architecture.0.costs)(&TargetRequest { triple: &self.triple, cpu, features, abi: "" })
        })
    }
}
