//! What a `-cc1` job asks of the back end, beyond what the IR records.

use extant::internal::WarningKind;
use extant::{Compression, FileType, FloatAbi, OptLevel, Optimizer, Options, RelocationModel};

use super::table::{Argument, Support};
use crate::command::toolchain::{Severity, UnsupportedOption};

/// The options that `arguments` stand for.
pub fn translate(arguments: &[Argument<'_>]) -> Result<Options, UnsupportedOption> {
    let is_arm = |triple: &str| triple.starts_with("arm") && !triple.starts_with("arm64");
    let has_ehabi = arguments.iter().any(|argument| argument.word == "-triple" && argument.value.is_some_and(is_arm));
    let mut options = Options::default();
    options.optimizer = Optimizer::Off;
    (options.opt_level, options.relocation_model) = (OptLevel::None, Some(RelocationModel::Pic));
    for &Argument { word, value, support } in arguments {
        let refusal = || UnsupportedOption(value.map_or(word.to_owned(), |value| format!("{word} {value}")));
        match support {
            Some(Support::Honoured) => {}
            Some(Support::Harmless | Support::InFrontEnd) => continue,
            Some(Support::Refused) | None => return Err(refusal()),
        }
        let (name, joined) = word.split_once('=').unwrap_or((word, ""));
        match (name.trim_start_matches('-'), value.unwrap_or(joined)) {
            ("O0", _) => options.opt_level = OptLevel::None,
            (level, _) if level.starts_with('O') => options.opt_level = OptLevel::Full,
            ("S", _) => options.file_type = FileType::Assembly,
            ("emit-obj", _) => options.file_type = FileType::Object,
            ("target-abi", abi) => options.abi = Some(abi.to_owned()),
            ("target-cpu", cpu) => options.cpu = Some(cpu.to_owned()),
            ("target-feature", feature) => options.default_features.push(feature.to_owned()),
            ("mfloat-abi", "hard") => options.float_abi = Some(FloatAbi::Hard),
            ("mfloat-abi", _) => options.float_abi = Some(FloatAbi::Soft),
            ("mrelocation-model", "static") => options.relocation_model = Some(RelocationModel::Static),
            ("mrelocation-model", "pic" | "dynamic-no-pic") => options.relocation_model = Some(RelocationModel::Pic),
            ("exception-model", "none") => {}
            ("exception-model", "dwarf") if !has_ehabi => {}
            ("compress-debug-sections", "none") => options.debug_compression = None,
            ("compress-debug-sections", "" | "zlib") => options.debug_compression = Some(Compression::Zlib),
            ("compress-debug-sections", "zstd") => options.debug_compression = Some(Compression::Zstd),
            ("enable-tlsdesc", _) => options.tls_descriptors = true,
            ("falign-loops", bytes) => {
                options.loop_align_log2 =
                    bytes.parse::<u32>().map_err(|_| refusal())?.checked_ilog2().map(|log2| log2 as u8)
            }
            ("fdata-sections", _) => options.data_sections = true,
            ("fforce-dwarf-frame", _) => options.force_debug_frame = true,
            ("ffunction-sections", _) => options.function_sections = true,
            ("fno-unique-section-names", _) => options.plain_section_names = true,
            ("stack-usage-file", _) => options.inspection.stack_usage = true,
            ("mrelax-relocations", "no") => options.plain_got_relocations = true,
            // The job or the module says these, and `severity` reads the warnings.
            ("o" | "x" | "split-dwarf-output" | "triple" | "w" | "no-warnings", _) => {}
            (warning, _) if warning.starts_with('W') => {}
            _ => return Err(refusal()),
        }
    }
    Ok(options)
}

/// Whether `arguments` ask for one of LLVM's passes, or for a report on them.
pub fn needs_llvm_passes(arguments: &[Argument<'_>]) -> bool {
    const STARTS: &str = "
        -fsanitize -fexperimental-sanitize -fprofile- -fcoverage-mapping -coverage- -fmemory-profile -fpseudo-probe -fopenmp
        -fpass-plugin -load -plugin -add-plugin -fxray -finstrument-function -fenable-matrix -falloc-token -fobjc-arc
        -fmerge-functions -fthinlto-index -fverify-debuginfo -fdebug-pass-manager -R -opt-record- -disable-llvm-passes";
    arguments.iter().any(|argument| STARTS.split_ascii_whitespace().any(|start| argument.word.starts_with(start)))
}

/// What the `-W` options among `arguments` make of a warning.
pub fn severity(arguments: &[Argument<'_>], kind: WarningKind) -> Severity {
    let group = match kind {
        // clang has checked the names, and the user can do nothing about those that extant has no use for.
        WarningKind::UnknownName => return Severity::Ignored,
        WarningKind::DiscouragedCall => "attribute-warning",
        WarningKind::LargeFrame => "frame-larger-than",
    };
    let (mut is_on, mut is_error, mut all_are_errors, mut is_silent) = (true, None, false, false);
    for Argument { word, .. } in arguments {
        is_silent |= matches!(*word, "-w" | "--no-warnings");
        let Some(flag) = word.strip_prefix("-W") else { continue };
        let (is_positive, flag) = flag.strip_prefix("no-").map_or((true, flag), |rest| (false, rest));
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("error", "") => all_are_errors = is_positive,
            ("error", named) if named.trim_end_matches('=') == group => {
                (is_on, is_error) = (is_on || is_positive, Some(is_positive))
            }
            ("everything", _) if !is_positive => is_on = false,
            (named, _) if named == group => is_on = is_positive,
            _ => {}
        }
    }
    match is_error.unwrap_or(all_are_errors) {
        _ if is_silent || !is_on => Severity::Ignored,
        true => Severity::Error,
        false => Severity::Warning,
    }
}
