//! Internal to extant: readers of LLVM text and bitcode.
//!
//! [`read`] makes one quick pass that skips the bodies of functions, and yields the [`Module`]. The bodies are then
//! read on demand, on any thread. What comes out has the forms of LLVM 22, and has not yet been verified.

mod bitcode;
pub mod checked;
mod forward;
mod obsolete;
mod text;
mod upgrade;

use extant_ir::{Body, Error, GlobalId, Module, Pos, Result, limits};

/// Reads everything in `source`, which is text or bitcode, except the bodies of its functions.
pub fn read(source: &[u8]) -> Result<(Module, Bodies<'_>)> {
    if source.len() > limits::INPUT_BYTES {
        return Err(Error::new(Pos::NONE, "the input is over the limit of 2 GiB"));
    }
    let (mut module, format) = if bitcode::is_bitcode(source) {
        bitcode::read(source).map(|(module, bodies)| (module, Format::Bitcode(Box::new(bodies))))?
    } else {
        text::read(source).map(|(module, bodies)| (module, Format::Text(Box::new(bodies))))?
    };
    let upgrades = upgrade::module(&mut module);
    Ok((module, Bodies { format, upgrades, built: Vec::new() }))
}

/// Reads the whole of `source`: the module, and the bodies of its defined functions in order.
pub fn read_all(source: &[u8]) -> Result<(Module, Vec<Body>)> {
    let (module, bodies) = read(source)?;
    let bodies = bodies.read_all(&module)?;
    Ok((module, bodies))
}

/// The bodies of a module, waiting to be read. Threads may share it.
pub struct Bodies<'a> {
    format: Format<'a>,
    upgrades: upgrade::Upgrades,
    /// Those that are not in the source, in the order of their functions.
    built: Vec<Body>,
}

enum Format<'a> {
    Text(Box<text::Bodies<'a>>),
    Bitcode(Box<bitcode::Bodies<'a>>),
    /// There is no source.
    None,
}

/// Memory that one thread reuses from body to body.
#[derive(Default)]
pub struct ReadContext {
    text: text::Locals,
    bitcode: bitcode::Locals,
}

/// About how many bytes of text an instruction takes.
const INSTRUCTION_BYTES: usize = 40;

impl Bodies<'_> {
    /// Bodies that are already in memory: one for each defined function, in order.
    pub fn built(bodies: Vec<Body>) -> Self {
        Bodies { format: Format::None, upgrades: upgrade::Upgrades::default(), built: bodies }
    }

    /// Adds the bodies of functions that have been defined since the module was read.
    pub fn add(&mut self, bodies: Vec<Body>) {
        self.built.extend(bodies);
        self.built.sort_by_key(Body::id);
    }

    fn find(&self, function: GlobalId) -> Option<&Body> {
        self.built.binary_search_by_key(&function, Body::id).ok().map(|index| &self.built[index])
    }

    /// Reads the body of `function`, one of [`Module::defined_functions`], in place of what `body` held.
    pub fn read(&self, module: &Module, function: GlobalId, body: &mut Body, context: &mut ReadContext) -> Result<()> {
        body.start(module, function);
        match (self.find(function), &self.format) {
            (None, Format::Text(bodies)) => bodies.read(module, body, &mut context.text)?,
            (None, Format::Bitcode(bodies)) => bodies.read(module, body, &mut context.bitcode)?,
            (built, _) => {
                body.copy_from(built.expect("each defined function has a body"));
                return Ok(());
            }
        }
        self.upgrades.apply(module, body);
        Ok(())
    }

    /// Reads the bodies of all defined functions, in order.
    pub fn read_all(&self, module: &Module) -> Result<Vec<Body>> {
        let mut context = ReadContext::default();
        let read = |function| {
            let mut body = Body::default();
            self.read(module, function, &mut body, &mut context).map(|()| body)
        };
        module.defined_functions().map(read).collect()
    }

    /// How long the body of `function` is, or would roughly be, in bytes of text: a measure for sharing out work.
    pub fn size(&self, function: GlobalId) -> usize {
        match (self.find(function), &self.format) {
            (None, Format::Text(bodies)) => bodies.size(function),
            (None, Format::Bitcode(bodies)) => bodies.size(function),
            (built, _) => built.map_or(0, Body::inst_count) * INSTRUCTION_BYTES,
        }
    }
}
