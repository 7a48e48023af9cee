//! Single passes on machine IR, for the command's `-run-pass`.

use extant_codegen::Settings;
use extant_codegen::module::{TargetRequest, run_passes};

use crate::{Error, OptLevel, Options, RelocationModel, architecture};

/// Runs `passes` on the MIR text `source`, and gives the text that results. MIR is internal, and so is this.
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
