//! A module, from its source to its code.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use std::num::NonZeroUsize;
use std::panic::Location;
use std::time::Duration;

use extant_driver::Output;
use extant_ir::{AttrBuilder, Body, GlobalKind, Verifier};
use extant_read::Bodies;

use crate::{
    Architecture, Compression, Error, FileType, FramePointer, OptLevel, Optimizer, Options, RelocationModel,
    architecture,
};

/// A module of LLVM IR. A parsed one borrows its source, from which each function is read as it is compiled.
pub struct Module<'a> {
    pub(crate) name: String,
    origin: Origin<'a>,
    pub(crate) ir: extant_ir::Module,
    pub(crate) bodies: Bodies<'a>,
}

/// What a module is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    File,
    /// Any definition that is not internal may be asked for.
    Jit,
    /// The same, but the code is kept for later.
    Cache,
    Explanation,
}

/// What the positions in a module point into.
pub(crate) enum Origin<'a> {
    Source(Cow<'a, [u8]>),
    /// The calls that built it.
    Calls(Cow<'a, [&'static Location<'static>]>),
}

impl Origin<'_> {
    pub fn locate(&self, error: &extant_ir::Error, name: &str) -> Error {
        match self {
            Origin::Source(source) => Error::in_source(error, name, source),
            Origin::Calls(callers) => match callers.get(error.pos().0 as usize) {
                Some(caller) => Error::in_call(error.message(), caller),
                None => Error::in_source(error, name, &[]),
            },
        }
    }
}

impl<'a> Module<'a> {
    /// Reads all of a module but the bodies of its functions. Errors call the source by `name`.
    pub fn parse(name: &str, source: &'a [u8]) -> Result<Module<'a>, Error> {
        let (ir, bodies) = extant_read::read(source).map_err(|error| Error::in_source(&error, name, source))?;
        Ok(Module { name: name.to_owned(), origin: Origin::Source(source.into()), ir, bodies })
    }

    pub(crate) fn built(name: String, origin: Origin<'a>, ir: extant_ir::Module, bodies: Vec<Body>) -> Module<'a> {
        Module { name, origin, ir, bodies: Bodies::built(bodies) }
    }

    /// The same module, apart from its source and without its bodies.
    pub(crate) fn without_bodies(self) -> Module<'static> {
        let origin = match self.origin {
            Origin::Source(source) => Origin::Source(source.into_owned().into()),
            Origin::Calls(callers) => Origin::Calls(callers.into_owned().into()),
        };
        Module::built(self.name, origin, self.ir, Vec::new())
    }

    /// Another module whose positions point into the same source.
    pub(crate) fn sibling<'b>(&'b self, ir: extant_ir::Module, bodies: Bodies<'b>) -> Module<'b> {
        let origin = match &self.origin {
            Origin::Source(source) => Origin::Source(Cow::Borrowed(source)),
            Origin::Calls(callers) => Origin::Calls(Cow::Borrowed(callers)),
        };
        Module { name: self.name.clone(), origin, ir, bodies }
    }

    /// Verifies the module, and gives it as LLVM's text.
    pub fn to_text(&self) -> Result<String, Error> {
        self.verified_bodies().map(|bodies| extant_ir::print_module(&self.ir, &bodies))
    }

    pub(crate) fn verified_bodies(&self) -> Result<Vec<Body>, Error> {
        let verified = || {
            let bodies = self.bodies.read_all(&self.ir)?;
            extant_ir::verify_module(&self.ir)?;
            let mut verifier = Verifier::default();
            bodies.iter().try_for_each(|body| verifier.verify(body.view(&self.ir))).map(|()| bodies)
        };
        verified().map_err(|error| self.error(&error))
    }

    /// The architecture that `options` would compile it for.
    pub fn architecture(&self, options: &Options) -> Result<Architecture, Error> {
        Ok(architecture::choose(options, &self.ir.triple)?.0)
    }

    /// Runs only the optimiser, and gives the result as LLVM's text.
    pub fn into_optimized_text(mut self, options: &Options) -> Result<String, Error> {
        let settled = self.settle(options, Purpose::File)?;
        let optimized =
            extant_driver::optimize(&mut self.ir, &self.bodies, &settled).map_err(|error| self.error(&error))?;
        self.bodies = optimized.map_or(self.bodies, |(bodies, _)| bodies);
        self.ir.triple = settled.triple;
        self.to_text()
    }

    /// Verifies the module and compiles it. If several functions are at fault, the error is about the first.
    pub fn compile(mut self, options: &Options) -> Result<Compiled<'a>, Error> {
        let result = match options.file_type {
            FileType::Jit => self.generate_loadable(options, Purpose::Cache)?,
            FileType::Object | FileType::Assembly => self.generate(options, Purpose::File)?,
        };
        Ok(Compiled { architecture: self.architecture(options)?, module: self, file_type: options.file_type, result })
    }

    pub(crate) fn generate(&mut self, options: &Options, purpose: Purpose) -> Result<extant_driver::Compiled, Error> {
        let settled = self.settle(options, purpose)?;
        match options.frame_pointer {
            FramePointer::WhereNeeded => {}
            FramePointer::NonLeaf => add_default_attribute(&mut self.ir, "frame-pointer", "non-leaf"),
            FramePointer::All => add_default_attribute(&mut self.ir, "frame-pointer", "all"),
        }
        extant_driver::compile(&mut self.ir, &self.bodies, &settled).map_err(|error| self.error(&error))
    }

    /// Makes the choices that `options` leaves to the module.
    fn settle(&self, options: &Options, purpose: Purpose) -> Result<extant_driver::Options, Error> {
        let (architecture, triple) = architecture::choose(options, &self.ir.triple)?;
        let inspection = &options.inspection;
        let every_pass = extant_driver::step_names().filter(|_| inspection.print_after_all).map(str::to_owned);
        Ok(extant_driver::Options {
            architecture: architecture.0,
            triple,
            cpu: options.cpu.clone().unwrap_or_default(),
            features: options.features.join(","),
            default_features: options.default_features.join(","),
            abi: options.abi.clone().unwrap_or_default(),
            optimize: options.opt_level != OptLevel::None,
            optimize_ir: options.optimizer == Optimizer::On,
            keeps_linkonce: purpose != Purpose::File,
            position_independent: match options.relocation_model {
                Some(model) => model == RelocationModel::Pic,
                None => self.ir.int_flag("PIC Level").is_some_and(|level| level > 0),
            },
            function_sections: options.function_sections,
            data_sections: options.data_sections,
            // GNU `as` would give Arm's sections of one name a single unwind index, which the linker cannot sort.
            unique_section_names: !options.plain_section_names
                || (options.file_type == FileType::Assembly && architecture.name() == "arm"),
            loop_align_log2: options.loop_align_log2.map(|log2| log2.min(16)),
            tls_descriptors: options.tls_descriptors,
            relaxes_got: !options.plain_got_relocations,
            force_debug_frame: options.force_debug_frame,
            lists_stack_usage: options.inspection.stack_usage,
            debug_compression: options.debug_compression.map(|compression| match compression {
                Compression::Zlib => extant_object::Compression::Zlib,
                Compression::Zstd => extant_object::Compression::Zstd,
            }),
            lists_features: purpose == Purpose::Cache,
            needs_listing: options.file_type == FileType::Assembly,
            threads: options.threads.map_or(1, NonZeroUsize::get),
            inspection: extant_driver::Inspection {
                print_after: inspection.print_after.iter().cloned().chain(every_pass).collect(),
                stop_after: inspection.stop_after.clone(),
                verify_each: inspection.verify_each,
                time: inspection.time_passes,
                count: inspection.statistics,
                explain: purpose == Purpose::Explanation,
            },
        })
    }

    pub(crate) fn error(&self, error: &extant_ir::Error) -> Error {
        self.origin.locate(error, &self.name)
    }

    pub(crate) fn write(&self, output: Output, file_type: FileType, out: &mut dyn Write) -> Result<(), Error> {
        let written = match (output, file_type) {
            (Output::Object(object), FileType::Object | FileType::Jit) => object.write_elf(out),
            (Output::Object(object), FileType::Assembly) => object.write_assembly(out),
            (Output::Text(text), _) => out.write_all(text.as_bytes()).map_err(Into::into),
        };
        written.map_err(|error| self.object_error(error))
    }

    fn object_error(&self, error: extant_object::Error) -> Error {
        match error {
            extant_object::Error::Io(error) => Error::new(format!("cannot write the output: {error}")),
            extant_object::Error::Unrepresentable { symbol, message } => {
                let pos = symbol.map(|symbol| extant_driver::position_of(&self.ir, symbol)).unwrap_or_default();
                self.error(&extant_ir::Error::new(pos, message))
            }
        }
    }
}

/// Gives a string attribute to each defined function that has no value for it.
fn add_default_attribute(module: &mut extant_ir::Module, key: &str, value: &str) {
    let mut builder = AttrBuilder::default();
    for id in module.defined_functions().collect::<Vec<_>>() {
        // Of two values for one key, the later stays.
        builder.add_string(key.as_bytes(), value.as_bytes());
        builder
            .add_all(module.view().attrs(module[id].as_function().map(|f| f.attributes.function).unwrap_or_default()));
        let set = module.interner().attr_set(&mut builder);
        if let GlobalKind::Function(function) = &mut module[id].kind {
            function.attributes.function = set;
        }
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for Compiled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled").field("module", &self.module).finish_non_exhaustive()
    }
}

/// A module's code and data, ready to be written.
pub struct Compiled<'a> {
    module: Module<'a>,
    architecture: Architecture,
    file_type: FileType,
    pub(crate) result: extant_driver::Compiled,
}

impl Compiled<'_> {
    /// Writes the file, in many small pieces. If the module is at fault, nothing is written.
    pub fn write_to(self, mut out: impl Write) -> Result<(), Error> {
        let Compiled { module, architecture, file_type, result } = self;
        if file_type != FileType::Jit {
            return module.write(result.output, file_type, &mut out);
        }
        let mut bytes = Vec::new();
        module.write(result.output, file_type, &mut bytes)?;
        module.add_trailer(&mut bytes, architecture, &result.features);
        out.write_all(&bytes).map_err(|error| module.object_error(error.into()))
    }

    /// The contents of the file.
    pub fn into_bytes(self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)?;
        Ok(bytes)
    }

    /// What was ignored, such as the name of an unknown CPU, and what the module's attributes ask to be warned of.
    pub fn warnings(&self) -> &[String] {
        &self.result.warnings
    }

    /// The time in each pass, summed over threads, if [`time_passes`](crate::Inspection::time_passes) was set.
    pub fn pass_times(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        self.result.report.times()
    }

    /// A table of how much code each pass left, if [`statistics`](crate::Inspection::statistics) was set.
    pub fn statistics(&self) -> String {
        self.result.report.statistics()
    }

    /// The size of each function's frame in the format of `-fstack-usage`, if
    /// [`stack_usage`](crate::Inspection::stack_usage) was set.
    pub fn stack_usage(&self) -> String {
        self.result.stack_usage.iter().map(|usage| format!("{usage}\n")).collect()
    }
}
