//! What the command and the fuzzers need beyond the library's interface. Any of it may change in any release.

pub use extant_driver::WarningKind;
use extant_driver::explain::Explanation;
use extant_driver::{IrTargets, run_passes};
use extant_mir::Settings;
use extant_opt::LoopRemark;
use extant_target::TargetRequest;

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

/// What became of the code of a module.
pub struct Explained {
    /// Its extensions.
    pub extensions: Vec<Explanation>,
    /// Its innermost loops, each with the name of its function.
    pub loops: Vec<(String, LoopRemark)>,
    /// What was ignored, or is doubtful.
    pub warnings: Vec<String>,
}

/// Compiles `module`, and explains `function`, or all functions.
pub fn explain(mut module: Module<'_>, options: &Options, function: Option<&str>) -> Result<Explained, Error> {
    let is_defined = |name: &&str| module.ir.defined_functions().any(|id| *module.ir[id].name == *name.as_bytes());
    if let Some(name) = function.filter(|name| !is_defined(name)) {
        return Err(Error::new(format!("{} defines no function `{name}`", module.name)));
    }
    let mut compiled = module.generate(options, crate::module::Purpose::Explanation)?;
    compiled.explanations.retain(|explanation| function.is_none_or(|name| explanation.function == name));
    let named = |remark: LoopRemark| (String::from_utf8_lossy(&module.ir[remark.function].name).into_owned(), remark);
    let loops =
        compiled.loops.into_iter().map(named).filter(|(own, _)| function.is_none_or(|name| own == name)).collect();
    Ok(Explained { extensions: compiled.explanations, loops, warnings: compiled.warnings })
}

/// The warnings about `compiled`, each with its kind.
pub fn warnings<'a>(compiled: &'a Compiled<'_>) -> impl Iterator<Item = (WarningKind, &'a str)> {
    compiled.result.warning_kinds.iter().copied().zip(compiled.warnings().iter().map(String::as_str))
}

/// The targets of `triple`, whatever its system and its variant of the architecture, given `-mcpu` and `-mattr`.
pub fn ir_targets<'a>(triple: &'a str, cpu: &'a str, features: &'a str) -> Option<IrTargets<'a>> {
    let mut prefixes = (1..=triple.len()).rev().filter_map(|end| triple.get(..end));
    let architecture = prefixes.find_map(|name| Architecture::all().find(|known| (known.0.is_named)(name)))?.0;
    Some(IrTargets { architecture, request: TargetRequest { triple, cpu, features, abi: "" }, default_features: "" })
}
