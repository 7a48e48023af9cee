//! The usual command of a build, for which clang is started only once.
//!
//! Asking the driver for its jobs costs as much as compiling a small file. Where the arguments plainly compile one source
//! to one object, the driver is told to write bitcode instead, and to log the job that it runs.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::Job;
use crate::command::toolchain;

/// Options that change neither which jobs run nor which files they write. After `*` the word may go on, and after `:` the
/// next word is the value.
const PLAIN: &str = "
    -c -w -g -g0 -g1 -g2 -g3 -gdwarf-4 -gdwarf-5 -pipe -pthread -pedantic -O* -W* -std=* --target=* -D: -D* -U: -U* -I: -I*
    -isystem: -iquote: -include: -MD -MMD -MP -MF: -MT: -MQ: -march=* -mcpu=* -mtune=* -mfpu=* -mfloat-abi=* -marm -m64
    -fPIC -fpic -fPIE -fpie -fvisibility* -ffunction-sections -fdata-sections -fwrapv -fexceptions -fno-exceptions -fno-rtti
    -fcommon -fno-common -fomit-frame-pointer -fno-omit-frame-pointer -fstack-protector* -fstrict-aliasing
    -fno-strict-aliasing -fno-builtin* -fcolor-diagnostics -fdiagnostics-color*";
const SOURCES: [&str; 4] = ["c", "cc", "cpp", "cxx"];
const WITHOUT_PASSES: &str = "-disable-llvm-passes";
/// The front end need not order the uses of values, nor free its syntax tree to make room for a back end.
const RAW: [&str; 3] = ["-no-emit-llvm-uselists", "-no-clear-ast-before-backend", WITHOUT_PASSES];

pub struct Simple {
    /// Without the output.
    arguments: Vec<OsString>,
    output: PathBuf,
}

impl Simple {
    pub fn of(arguments: &[OsString]) -> Option<Simple> {
        let (mut words, mut kept, mut sources, mut output) = (arguments.iter(), Vec::new(), Vec::new(), None);
        while let Some(word) = words.next() {
            // With a comma, it is for the assembler, the linker or the preprocessor.
            let text = word
                .to_str()
                .filter(|text| !(text.starts_with("-W") && text.contains(',') || text.starts_with("-Obj")))?;
            let fits = |entry: &&str| {
                entry.strip_suffix('*').map_or(entry.trim_end_matches(':') == text, |start| text.starts_with(start))
            };
            match PLAIN.split_ascii_whitespace().find(fits) {
                Some(entry) if entry.ends_with(':') => kept.extend([word, words.next()?]),
                Some(_) => kept.push(word),
                None if text == "-o" => output = Some(PathBuf::from(words.next()?)),
                None if text.starts_with(['-', '@']) => return None,
                None => sources.push(Path::new(word)),
            }
        }
        let has = |options: &[&str]| kept.iter().any(|word| options.iter().any(|option| word == option));
        let &[source] = &sources[..] else { return None };
        (has(&["-c"]) && SOURCES.contains(&source.extension()?.to_str()?)).then_some(())?;
        let output = output.unwrap_or_else(|| Path::new(source.file_name().unwrap_or_default()).with_extension("o"));
        let mut arguments: Vec<OsString> = kept.iter().map(|&word| word.clone()).chain([source.into()]).collect();
        // These follow from the output's name, which clang is not told.
        if has(&["-MD", "-MMD"]) {
            arguments.extend(
                (!has(&["-MF"])).then(|| ["-MF".into(), output.with_extension("d").into()]).into_iter().flatten(),
            );
            arguments
                .extend((!has(&["-MT", "-MQ"])).then(|| ["-MQ".into(), output.clone().into()]).into_iter().flatten());
        }
        Some(Simple { arguments, output })
    }

    pub fn run(&self, mut driver: Command, bitcode: &Path) -> Result<ExitCode> {
        let log = bitcode.with_extension("log");
        driver
            .args(&self.arguments)
            .arg("-emit-llvm")
            .args(RAW.iter().flat_map(|word| ["-Xclang", word]))
            .arg("-o")
            .arg(bitcode);
        let status = toolchain::run(driver.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", &log))?;
        if status != ExitCode::SUCCESS {
            return Ok(status);
        }
        let logged = std::fs::read(&log).context("clang has not logged its job")?;
        let mut text =
            &logged[logged.iter().position(|&byte| byte == b'"').map_or(0, |quote| quote.saturating_sub(1))..];
        let mut job = Job::take(&mut text).context("cannot understand the job that clang has logged")?;
        job.0.retain(|word| word != WITHOUT_PASSES);
        let (action, output) = (job.position("-emit-llvm-bc").context("clang has made no bitcode")?, job.output()?);
        (job.0[action], job.0[output]) = ("-emit-obj".into(), OsStr::new(&self.output).into());
        job.compile(action, bitcode, true)
    }
}
