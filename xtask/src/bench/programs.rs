//! The programs, and how each becomes one module of IR.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use xtask::tools::{Target, llvm, run};

use crate::root;
use crate::sources::{fetch, matching};

/// The IR that the compilers start from.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Form {
    /// As `clang -O2` leaves it
    Optimized,
    /// As clang's front end makes it for `-O2`, before any pass
    Raw,
}

/// `bench/programs/NAME.c`, and C sources that a crate ships.
pub struct Program {
    pub name: &'static str,
    /// The crate's name and version.
    package: Option<(&'static str, &'static str)>,
    /// The folder of its headers, in the crate.
    folder: &'static str,
    /// Patterns for files in that folder.
    sources: &'static [&'static str],
    flags: &'static [&'static str],
}

pub const PROGRAMS: &[Program] = &[
    Program {
        name: "lua",
        package: Some(("lua-src", "551.1.1")),
        folder: "lua-5.4.9",
        sources: &["*.c"],
        // Without randomness, every run executes the same instructions.
        flags: &["-Dluai_makeseed(L)=1", "-Dl_randomizePivot()=1"],
    },
    Program {
        name: "sqlite",
        package: Some(("libsqlite3-sys", "0.41.0")),
        folder: "sqlite3",
        sources: &["sqlite3.c"],
        flags: &["-DSQLITE_OMIT_LOAD_EXTENSION"],
    },
    Program {
        name: "zlib",
        package: Some(("libz-sys", "1.1.33")),
        folder: "src/zlib",
        sources: &["[!g]*.c"],
        flags: &[],
    },
    Program {
        name: "lz4",
        package: Some(("lz4-sys", "1.11.1")),
        folder: "liblz4/lib",
        sources: &["lz4.c", "lz4hc.c"],
        flags: &[],
    },
    Program {
        name: "bzip2",
        package: Some(("bzip2-sys", "0.1.13")),
        folder: "bzip2-1.0.8",
        sources: &["blocksort.c", "bzlib.c", "*compress.c", "*table.c", "huffman.c"],
        flags: &[],
    },
    Program {
        name: "zstd",
        package: Some(("zstd-sys", "2.2.1")),
        folder: "zstd/lib",
        sources: &["common/*.c", "compress/*.c", "decompress/*.c"],
        flags: &["-DZSTD_DISABLE_ASM", "-DDYNAMIC_BMI2=0", "-DZSTD_NO_INTRINSICS", "-DZSTD_TRACE=0"],
    },
    Program { name: "pixels", package: None, folder: "", sources: &[], flags: &[] },
];

impl Program {
    /// The program as clang compiles it for `target`. It is made once, in a folder of its own under `cache`.
    pub fn ir(&self, target: &Target, form: Form, cache: &Path) -> Result<PathBuf> {
        let (folder, flags) = match form {
            Form::Optimized => (self.name.to_owned(), &[][..]),
            Form::Raw => (format!("{}-raw", self.name), &["-Xclang", "-disable-llvm-passes"][..]),
        };
        let ir = cache.join(target.name).join(folder).join(self.name).with_extension("ll");
        if ir.exists() {
            return Ok(ir);
        }
        eprintln!("    making its IR");
        let drivers = root().join("bench/programs");
        let library = self.package.map_or(Ok(drivers.clone()), |package| fetch(package, cache))?.join(self.folder);
        let scratch = ir.with_file_name("parts");
        fs::create_dir_all(&scratch)?;
        let mut parts = Vec::new();
        for source in [drivers.join(self.name).with_extension("c")].into_iter().chain(matching(&library, self.sources)?)
        {
            let part = scratch.join(format!("{}.bc", parts.len()));
            let mut clang = target.clang();
            clang.args(["-O2", "-c", "-emit-llvm"]).args(flags).args(self.flags).arg("-I").arg(&library);
            run(clang.arg("-o").args([&part, &source]))?;
            parts.push(part);
        }
        let whole = scratch.join("whole.ll");
        run(llvm("llvm-link").args(parts).args(["-S", "-o"]).arg(&whole))?;
        fs::rename(whole, &ir)?;
        fs::remove_dir_all(scratch)?;
        Ok(ir)
    }
}
