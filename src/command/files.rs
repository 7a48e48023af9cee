//! Input and output, where `-` is the standard stream.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::ops::Deref;
use std::path::Path;

use anyhow::{Context, Result};
use extant_ir::{Body, Module, Verifier, limits};
use memmap2::Mmap;

use super::signals::Deferral;

const BUFFER_BYTES: usize = 1 << 16;

/// A shorter file is quicker to copy than to map.
const MAPPED_BYTES: u64 = 1 << 16;

/// Whether a path stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// The contents of an input, and what messages call it.
pub struct Input {
    pub name: String,
    pub bytes: Bytes,
}

/// What a file holds.
pub enum Bytes {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

impl Bytes {
    fn of_file(path: &Path) -> io::Result<Bytes> {
        let file = File::open(path)?;
        // A pipe or a device has no length.
        if file.metadata()?.len() < MAPPED_BYTES {
            return Bytes::of_stream(file);
        }
        #[allow(unsafe_code, reason = "like other compilers, this relies on nobody changing an input while it runs")]
        unsafe { Mmap::map(&file) }.map(Bytes::Mapped)
    }

    /// An endless stream is cut just past the readers' limit.
    fn of_stream(stream: impl Read) -> io::Result<Bytes> {
        let mut bytes = Vec::new();
        stream.take(limits::INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Bytes::Copied(bytes))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Bytes::Copied(bytes) => bytes,
            Bytes::Mapped(bytes) => bytes,
        }
    }
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        if is_standard(path) {
            let bytes = Bytes::of_stream(io::stdin()).context("cannot read standard input")?;
            return Ok(Input { name: "<stdin>".into(), bytes });
        }
        let name = path.display().to_string();
        Ok(Input { bytes: Bytes::of_file(path).with_context(|| format!("cannot read {name}"))?, name })
    }

    /// Reads and verifies the whole module.
    pub fn read_module(&self) -> Result<(Module, Vec<Body>)> {
        let (module, bodies) = extant_read::read_all(&self.bytes).map_err(|error| self.locate(error))?;
        extant_ir::verify_module(&module).map_err(|error| self.locate(error))?;
        self.verify_bodies(&module, &bodies)?;
        Ok((module, bodies))
    }

    /// Verifies bodies that came from this input.
    pub fn verify_bodies(&self, module: &Module, bodies: &[Body]) -> Result<()> {
        let mut verifier = Verifier::default();
        bodies.iter().try_for_each(|body| verifier.verify(body.view(module))).map_err(|error| self.locate(error))
    }

    /// Gives an error its line of this input.
    pub fn locate(&self, error: extant_ir::Error) -> anyhow::Error {
        Located(error.render(&self.name, &self.bytes)).into()
    }
}

/// An error that is ready to be shown.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Located(String);

/// Writes an output. A file appears whole or not at all, and until then an older one stays as it was.
pub fn write(path: &Path, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let cannot_write = || format!("cannot write {}", path.display());
    let fill = |destination: &mut dyn Write| {
        let mut buffer = BufWriter::with_capacity(BUFFER_BYTES, destination);
        contents(&mut buffer)?;
        buffer.flush().with_context(cannot_write)
    };
    if is_standard(path) {
        return fill(&mut io::stdout().lock());
    }
    // A device or a pipe must be written to, not replaced; a link must keep pointing at the result.
    if path.exists() && !path.is_file() {
        return fill(&mut File::create(path).with_context(cannot_write)?);
    }
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().with_context(cannot_write)?;
    let create = |path: &Path| File::create_new(path);
    // This outlives the temporary file, so a signal cannot leave that behind.
    let _deferral = Deferral::start().with_context(cannot_write)?;
    let mut temporary =
        tempfile::Builder::new().prefix(".extant").make_in(folder, create).with_context(cannot_write)?;
    fill(&mut temporary)?;
    temporary.persist(path).with_context(cannot_write)?;
    Ok(())
}
