//! `extant link`: compiles the bitcode among a linker's inputs, loose or in archives, and then links.
//!
//! Under `-Clinker-plugin-lto`, rustc leaves code generation to the linker. This is that linker.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use extant::internal::WarningKind;
use extant::{OptLevel, Optimizer, Options};

use super::archive::{self, Member};
use super::arguments::read_response_file;
use super::files::{self, Input};
use super::toolchain::{self, Severity};

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
/// How the argument starts in which rustc tells the linker's plugin how to compile.
const PLUGIN_OPTIONS: &str = "-Wl,-plugin-opt";
/// Says that the bitcode has not been optimised.
pub const OPTIMIZE: &str = "-Wl,-plugin-opt=optimize";

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let mut words = Vec::new();
    let response_file = |word: &OsString| Some(word.to_str()?.strip_prefix('@')?.to_owned());
    for word in arguments {
        match response_file(word) {
            Some(path) => words.extend(read_response_file(&path)?.into_iter().map(OsString::from)),
            None => words.push(word.clone()),
        }
    }
    let is_for_plugin = |word: &mut OsString| word.as_encoded_bytes().starts_with(PLUGIN_OPTIONS.as_bytes());
    let options = options(&words.extract_if(.., is_for_plugin).collect::<Vec<_>>());
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut inputs = Inputs { options, scratch: scratch.path(), files_made: 0 };
    for index in 0..words.len() {
        if (index == 0 || words[index - 1] != "-o")
            && let Some(compiled) = inputs.replace(words[index].as_ref())?
        {
            words[index] = compiled.into();
        }
    }
    if arguments.iter().any(|word| response_file(word).is_some()) {
        words = vec![write_response_file(&words, &scratch.path().join("arguments"))?];
    }
    toolchain::run(toolchain::program("EXTANT_LINKER", "cc").args(words))
}

/// Replaces the bitcode in the archive at `path` by objects.
pub fn compile_archive(path: &Path, for_plugin: &[OsString], scratch: &Path) -> Result<()> {
    let Some(compiled) = Inputs { options: options(for_plugin), scratch, files_made: 0 }.replace(path)? else {
        return Ok(());
    };
    files::write(path, |out| Ok(out.write_all(&Input::read(&compiled)?.bytes)?))
}

fn options(for_plugin: &[OsString]) -> Options {
    let mut options = Options::default();
    options.optimizer = Optimizer::Off;
    (options.function_sections, options.data_sections) = (true, true);
    let pieces = for_plugin.iter().filter_map(|word| word.to_str()).flat_map(|word| word.split(','));
    for option in pieces.filter_map(|piece| piece.strip_prefix("-plugin-opt=")) {
        if option == "O0" {
            options.opt_level = OptLevel::None;
        } else if option == "optimize" {
            options.optimizer = Optimizer::On;
        } else if let Some(cpu) = option.strip_prefix("mcpu=") {
            options.cpu = Some(cpu.to_owned());
        }
    }
    options
}

/// Gives the argument that stands for `words`.
fn write_response_file(words: &[OsString], path: &Path) -> Result<OsString> {
    let mut text = Vec::new();
    for word in words {
        for &byte in word.as_encoded_bytes() {
            text.extend((byte.is_ascii_whitespace() || b"\\'\"".contains(&byte)).then_some(b'\\'));
            text.push(byte);
        }
        text.push(b'\n');
    }
    write(path, &text)?;
    Ok(["@".as_ref(), path.as_os_str()].into_iter().collect())
}

fn write(path: &Path, contents: &[u8]) -> Result<()> {
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

/// Makes machine code of a link's inputs.
struct Inputs<'a> {
    options: Options,
    scratch: &'a Path,
    files_made: usize,
}

impl Inputs<'_> {
    /// The file to link instead, if `word` names one that holds bitcode. What cannot be read is the linker's to report.
    fn replace(&mut self, word: &Path) -> Result<Option<PathBuf>> {
        let mut magic = [0; archive::MAGIC.len()];
        if !word.is_file() || File::open(word).and_then(|mut file| file.read_exact(&mut magic)).is_err() {
            Ok(None)
        } else if magic.starts_with(BITCODE_MAGIC) {
            self.object(&word.display().to_string(), word).map(Some)
        } else if magic == archive::MAGIC {
            self.archive(&Input::read(word)?)
        } else {
            Ok(None)
        }
    }

    fn new_path(&mut self, extension: &str) -> PathBuf {
        self.files_made += 1;
        self.scratch.join(format!("{}.{extension}", self.files_made))
    }

    fn object(&mut self, name: &str, bitcode: &Path) -> Result<PathBuf> {
        let object = self.new_path("o");
        let severity = |kind| if kind == WarningKind::UnknownName { Severity::Ignored } else { Severity::Warning };
        if let Err(refusal) = toolchain::compile(name, bitcode, &object, self.options.clone(), severity) {
            toolchain::allow_fallback(name, refusal)?;
            let input = Input::read(bitcode)?;
            let (module, _) = extant_read::read(&input.bytes).map_err(|error| input.locate(error))?;
            let mut clang = toolchain::clang();
            clang.arg(format!("--target={}", module.triple));
            clang.arg(if self.options.opt_level == OptLevel::None { "-O0" } else { "-O2" });
            clang.args(["-c", "-w", "-fPIC", "-ffunction-sections", "-x", "ir"]);
            if self.options.optimizer == Optimizer::Off {
                clang.args(["-Xclang", "-disable-llvm-passes"]);
            }
            succeed(clang.arg(bitcode).arg("-o").arg(&object))?;
        }
        Ok(object)
    }

    /// A copy of `archive` in which the members that were bitcode are objects, if it has any such.
    fn archive<'a>(&mut self, archive: &'a Input) -> Result<Option<PathBuf>> {
        let members =
            archive::members(&archive.bytes).with_context(|| format!("{} is a damaged archive", archive.name))?;
        if !members.iter().any(|member| member.contents.starts_with(BITCODE_MAGIC)) {
            return Ok(None);
        }
        let mut compile = |mut member: Member<'a>| {
            if member.contents.starts_with(BITCODE_MAGIC) {
                let bitcode = self.new_path("bc");
                write(&bitcode, &member.contents)?;
                member.contents = Input::read(&self.object(&archive.name, &bitcode)?)?.bytes.to_vec().into();
            }
            Ok(member)
        };
        let members = members.into_iter().map(&mut compile).collect::<Result<Vec<_>>>()?;
        let path = self.new_path("a");
        write(&path, &archive::join(&members).with_context(|| format!("{} is too large", archive.name))?)?;
        Ok(Some(path))
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    ensure!(toolchain::run(command)? == ExitCode::SUCCESS, "{} failed", command.get_program().display());
    Ok(())
}
