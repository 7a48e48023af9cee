//! `cargo xtask codecs`: libwebp and Opus, with their SIMD code, must give the results of clang's build.
//!
//! clang optimises each file once, and its bitcode is kept. Both back ends compile that, and a driver from
//! `xtask/support` prints checksums of what it encodes and decodes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use xtask::tools::{Target, extant, llvm, run, targets};

use crate::sources::{fetch, matching};
use crate::{UnderTest, root};

/// One way to build a library. Lists are words with spaces between them.
struct Library {
    name: &'static str,
    driver: &'static str,
    /// The crate's name and version, and the library's folder in it.
    package: (&'static str, &'static str),
    folder: &'static str,
    flags: &'static [&'static str],
    sources: &'static [&'static str],
    ports: [Port; 3],
}

/// What one target adds to a library.
struct Port {
    target: &'static str,
    flags: &'static str,
    sources: &'static str,
    /// A function that exists only if the SIMD code has been compiled.
    witness: &'static str,
}

const OPUS_PACKAGE: (&str, &str) = ("opusic-sys", "0.7.7");
const OPUS_FLAGS: &str = "-DOPUS_BUILD -DVAR_ARRAYS -DHAVE_LRINTF -DHAVE_LRINT -I. -Iinclude -Icelt -Isilk";
const OPUS_SOURCES: &str = "celt/[!mo]*.c celt/m[ado]*.c silk/*.c src/opus.c src/opus_??coder.c src/extensions.c \
    src/repacketizer.c src/analysis.c src/mlp*.c";
const OPUS_ON_AARCH64: &str = "-DOPUS_ARM_MAY_HAVE_NEON_INTR -DOPUS_ARM_PRESUME_NEON_INTR \
    -DOPUS_ARM_PRESUME_AARCH64_NEON_INTR";
const OPUS_ON_ARMV7: &str = "-DOPUS_ARM_MAY_HAVE_NEON_INTR -DOPUS_ARM_PRESUME_NEON_INTR -DOPUS_ARM_INLINE_ASM \
    -DOPUS_ARM_INLINE_EDSP -DOPUS_ARM_INLINE_MEDIA -DOPUS_ARM_INLINE_NEON";
const OPUS_ON_X86: &str = "-msse4.1 -DOPUS_X86_MAY_HAVE_SSE -DOPUS_X86_MAY_HAVE_SSE2 -DOPUS_X86_MAY_HAVE_SSE4_1 \
    -DOPUS_X86_PRESUME_SSE -DOPUS_X86_PRESUME_SSE2 -DOPUS_X86_PRESUME_SSE4_1";

const fn opus_ports(neon_sources: &'static str, sse_sources: &'static str) -> [Port; 3] {
    [
        Port { target: "aarch64", flags: OPUS_ON_AARCH64, sources: neon_sources, witness: "silk_NSQ_del_dec_neon" },
        Port { target: "armv7", flags: OPUS_ON_ARMV7, sources: neon_sources, witness: "silk_NSQ_del_dec_neon" },
        Port { target: "x86_64", flags: OPUS_ON_X86, sources: sse_sources, witness: "silk_NSQ_del_dec_sse4_1" },
    ]
}

static LIBRARIES: [Library; 3] = [
    Library {
        name: "webp",
        driver: "webp.c",
        package: ("libwebp-sys", "0.14.5"),
        folder: "vendor",
        flags: &["-I. -DNDEBUG"],
        sources: &["src/dec/*.c src/dsp/*.c src/enc/*.c src/utils/*.c sharpyuv/*.c"],
        ports: [
            Port { target: "aarch64", flags: "", sources: "", witness: "VFilter16_NEON" },
            Port { target: "armv7", flags: "", sources: "", witness: "VFilter16_NEON" },
            Port { target: "x86_64", flags: "-msse4.1", sources: "", witness: "HE16_SSE41" },
        ],
    },
    Library {
        name: "opus-fixed",
        driver: "opus.c",
        package: OPUS_PACKAGE,
        folder: "opus",
        flags: &[OPUS_FLAGS, "-DFIXED_POINT -Isilk/fixed"],
        sources: &[OPUS_SOURCES, "silk/fixed/*.c"],
        ports: opus_ports(
            "celt/arm/*neon*.c silk/arm/*neon*.c silk/fixed/arm/*.c",
            "celt/x86/*sse*.c silk/x86/*sse*.c silk/fixed/x86/*.c",
        ),
    },
    Library {
        name: "opus-float",
        driver: "opus.c",
        package: OPUS_PACKAGE,
        folder: "opus",
        flags: &[OPUS_FLAGS, "-Isilk/float"],
        sources: &[OPUS_SOURCES, "silk/float/*.c"],
        ports: opus_ports("celt/arm/*neon*.c silk/arm/*neon*.c", "celt/x86/*sse*.c silk/x86/*sse*.c"),
    },
];

#[derive(Args)]
pub struct Campaign {
    /// Only these targets
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(LIBRARIES[0].ports.iter().map(|port| port.target)))]
    target: Vec<String>,
    /// Only these builds
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(LIBRARIES.iter().map(|library| library.name)))]
    only: Vec<String>,
    #[command(flatten)]
    under_test: UnderTest,
}

impl Campaign {
    pub fn run(&self) -> Result<()> {
        let command = self.under_test.command()?;
        let cache = extant().with_file_name("codecs");
        let is_chosen = |names: &[String], name: &str| names.is_empty() || names.iter().any(|chosen| chosen == name);
        let mut failures = 0;
        for library in LIBRARIES.iter().filter(|library| is_chosen(&self.only, library.name)) {
            for port in library.ports.iter().filter(|port| is_chosen(&self.target, port.target)) {
                let outcome = Build::new(library, port, &cache).and_then(|build| build.compare(&command));
                failures += usize::from(outcome.is_err());
                println!("{} for {}: {}", library.name, port.target, outcome.unwrap_or_else(|e| format!("{e:#}")));
            }
        }
        ensure!(failures == 0, "{failures} of the builds failed");
        Ok(())
    }
}

/// A library and its driver, as bitcode for one target.
struct Build {
    target: &'static Target,
    witness: &'static str,
    folder: PathBuf,
    modules: Vec<PathBuf>,
}

impl Build {
    fn new(library: &Library, port: &Port, cache: &Path) -> Result<Build> {
        let target = targets().find(|target| target.name == port.target).context("there is no such target")?;
        let (home, folder) = (fetch(library.package, cache)?.join(library.folder), cache.join(library.name));
        let folder = folder.join(target.name);
        fs::create_dir_all(&folder)?;
        let mut sources = matching(&home, &words(library.sources, port.sources))?;
        sources.push(root().join("xtask/support").join(library.driver));
        let mut modules = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let name = source.file_stem().context("a source has a name")?.display();
            let module = folder.join(format!("{index}-{name}.bc"));
            if is_stale(&module, source) {
                let mut clang = target.clang();
                clang.current_dir(&home).args(["-O2", "-c", "-emit-llvm"]).args(words(library.flags, port.flags));
                run(clang.arg("-o").args([&module, source]))?;
            }
            modules.push(module);
        }
        Ok(Build { target, witness: port.witness, folder, modules })
    }

    /// Says what agrees.
    fn compare(&self, extant: &Path) -> Result<String> {
        let expected = self.results("clang", |module, object| {
            let mut clang = self.target.clang();
            clang.args(["-O2", "-c", "-Xclang", "-disable-llvm-passes", "-o"]).args([object, module]);
            is_stale(object, module).then_some(clang)
        })?;
        for level in ["-O2", "-O0"] {
            let name = format!("extant{level}");
            let printed = self.results(&name, |module, object| {
                let mut llc = Command::new(extant);
                llc.args(["llc", level, "-filetype=obj", "-relocation-model=pic", "-o"]).args([object, module]);
                Some(llc)
            })?;
            ensure!(printed == expected, "{name} and clang in {} print other results", self.folder.display());
        }
        Ok(format!("{} files, {} results as clang's", self.modules.len(), expected.lines().count()))
    }

    /// Builds the program `name` and runs it. `compiler` gives the command for a module and its object, if any is due.
    fn results(&self, name: &str, compiler: impl Fn(&Path, &Path) -> Option<Command>) -> Result<String> {
        let (program, mut linker) = (self.folder.join(name), self.target.linker());
        for module in &self.modules {
            let object = module.with_extension(format!("{name}.o"));
            compiler(module, &object).as_mut().map(run).transpose()?;
            linker.arg(object);
        }
        run(linker.args(["-lm", "-o"]).arg(&program))?;
        let symbols = run(llvm("llvm-nm").arg("--just-symbol-name").arg(&program))?;
        ensure!(symbols.lines().any(|symbol| symbol == self.witness), "{name} has no SIMD code");
        run(self.target.runner().arg(&program))
    }
}

fn words<'a>(shared: &[&'a str], own: &'a str) -> Vec<&'a str> {
    shared.iter().chain([&own]).flat_map(|list| list.split_whitespace()).collect()
}

fn is_stale(output: &Path, input: &Path) -> bool {
    let changed = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    changed(output).is_none_or(|time| Some(time) < changed(input))
}
