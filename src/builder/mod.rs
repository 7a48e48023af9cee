//! Makes a [`Module`] without any text.
//!
//! The instructions are LLVM's, with the names and the meanings that its language reference gives them. As with
//! inkwell's builder or Cranelift's, each goes at the end of the current block and gives a handle to its result.
//!
//! ```
//! use extant::builder::{Builder, Linkage, Signature, Type};
//!
//! let mut b = Builder::for_target("demo", "aarch64-unknown-linux-gnu")?;
//! let square = b.add_function("square", &Signature::new(Type::I64, &[Type::I32]), Linkage::External);
//! let entry = b.append_block(square);
//! b.position_at_end(entry);
//! let narrow = b.param(square, 0);
//! let wide = b.sext(narrow, Type::I64);
//! let product = b.mul(wide, wide);
//! b.ret(product);
//!
//! let module = b.finish()?;
//! assert!(module.to_text()?.contains("sext i32 %0 to i64"));
//! # Ok::<(), extant::Error>(())
//! ```
//!
//! No method panics, and only [`Builder::finish`] fails. It reports a mistake, such as operands of different types, a
//! block without a terminator or a value from another function, with the line of Rust that made it.

/// Defines a public enumeration that has some of the variants of an internal one.
macro_rules! mirror {
    ($(#[$meta:meta])* $name:ident = $raw:ty { $($variant:ident $doc:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $doc] $variant,)*
        }

        impl $name {
            fn raw(self) -> $raw {
                match self {
                    $(Self::$variant => <$raw>::$variant,)*
                }
            }
        }
    };
}

mod attributes;
mod constants;
mod control;
mod exceptions;
mod globals;
mod handles;
mod lines;
mod memory;
mod operations;

use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::panic::Location;

use extant_ir::{self as ir, DataLayout, EntityRef, InstData, Pos, Verifier};
use extant_read::checked::Checked;

pub use self::attributes::{FunctionAttribute, ParamAttribute};
pub use self::control::TailCall;
pub use self::globals::{Extension, Linkage, Signature};
use self::handles::Owner;
pub use self::handles::{Block, Function, Type, Value};
pub use self::memory::{Access, AtomicOp};
pub use self::operations::{Flags, FloatPredicate, IntPredicate};
use crate::module::Origin;
use crate::{Error, Module, Options, architecture};

/// A module under construction. The [module's page](self) has an example.
pub struct Builder {
    name: String,
    /// It holds all types and constants, so that any body may use them.
    module: ir::Module,
    /// Marks this builder's handles.
    owner: Owner,
    names: HashMap<Box<str>, ir::GlobalId>,
    /// Indexed by global. A variable's stays empty.
    drafts: Vec<Draft>,
    position: Option<(ir::GlobalId, ir::Block)>,
    /// The caller of each method so far. A `Pos` in the IR is an index into this.
    callers: Vec<&'static Location<'static>>,
    mistake: Option<ir::Error>,
    lines: lines::Lines,
}

/// A function's body so far.
#[derive(Default)]
struct Draft {
    body: ir::Body,
    /// Where each block was added.
    block_positions: Vec<Pos>,
    /// The inputs of the phis, as each phi with a value and a block.
    incoming: Vec<(ir::Inst, [ir::Value; 2])>,
    /// The place in the source program of the instructions that come next.
    location: ir::Md,
}

impl Builder {
    /// An empty module for this machine. Errors call it by `name`.
    pub fn for_host(name: &str) -> Result<Builder, Error> {
        Builder::for_target(name, "")
    }

    /// An empty module for `triple`, which decides the sizes and alignments of its types.
    pub fn for_target(name: &str, triple: &str) -> Result<Builder, Error> {
        let (architecture, triple) = architecture::choose(&Options::default(), triple)?;
        let mut module = ir::Module::default();
        module.set_layout(DataLayout::parse(architecture.0.data_layout).expect("a target's data layout is valid"));
        module.triple = triple;
        module.source_filename = Some(name.as_bytes().into());
        Ok(Builder {
            name: name.to_owned(),
            module,
            owner: Owner::new(RandomState::new().hash_one(())),
            names: HashMap::new(),
            drafts: Vec::new(),
            position: None,
            callers: Vec::new(),
            mistake: None,
            lines: lines::Lines::default(),
        })
    }

    /// Verifies the module, and hands it over to be compiled.
    pub fn finish(mut self) -> Result<Module<'static>, Error> {
        let bodies = self.take_bodies();
        let origin = Origin::Calls(self.callers.into());
        let bodies = bodies.map_err(|error| origin.locate(&error, &self.name))?;
        Ok(Module::built(self.name, origin, self.module, bodies))
    }

    fn take_bodies(&mut self) -> ir::Result<Vec<ir::Body>> {
        self.mistake.take().map_or(Ok(()), Err)?;
        self.finish_lines();
        ir::verify_module(&self.module)?;
        let mut verifier = Verifier::default();
        let finish = |id: ir::GlobalId| {
            let body = std::mem::take(&mut self.drafts[id.index()]).finish()?;
            verifier.verify(body.view(&self.module)).map(|()| body)
        };
        self.module.defined_functions().map(finish).collect()
    }

    /// Does the work of a public method. The first failure is kept for `finish`, and gives a stand-in for the result.
    #[track_caller]
    fn attempt<T>(&mut self, stand_in: T, work: impl FnOnce(&mut Builder) -> Checked<T>) -> T {
        if self.mistake.is_some() {
            return stand_in;
        }
        self.callers.push(Location::caller());
        work(self).unwrap_or_else(|message| {
            self.mistake = Some(ir::Error::new(self.pos(), message));
            stand_in
        })
    }

    /// The place of the call that is being served.
    fn pos(&self) -> Pos {
        Pos(self.callers.len() as u32 - 1)
    }

    /// Appends an instruction, given its operands and what the rest is for operands of those types.
    #[track_caller]
    fn instruction(
        &mut self,
        operands: &[Value],
        describe: impl FnOnce(&mut Builder, &[ir::Value]) -> Checked<InstData>,
    ) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let operands = b.operands(operands)?;
            let data = describe(b, &operands)?;
            b.append(data, &operands)
        })
    }

    fn append(&mut self, data: InstData, operands: &[ir::Value]) -> Checked<Value> {
        let (function, block) = self.position()?;
        let inst = self.create(function, data, operands);
        self.drafts[function.index()].body.append(block, inst);
        Ok(self.local(function, inst))
    }

    fn create(&mut self, function: ir::GlobalId, data: InstData, operands: &[ir::Value]) -> ir::Inst {
        let pos = self.pos();
        let Draft { body, location, .. } = &mut self.drafts[function.index()];
        let inst = body.create(data, operands);
        body.set_pos(inst, pos);
        body.set_location(inst, *location);
        inst
    }

    /// The current function's body.
    fn body(&mut self) -> Checked<&mut ir::Body> {
        self.position().map(|(function, _)| &mut self.drafts[function.index()].body)
    }

    fn position(&self) -> Checked<(ir::GlobalId, ir::Block)> {
        self.position.ok_or_else(|| "there is no current block; call `position_at_end` first".into())
    }

    /// The module, with the current function.
    fn view(&self) -> ir::View<'_> {
        self.position.map_or(self.module.view(), |(function, _)| self.drafts[function.index()].body.view(&self.module))
    }
}

impl Draft {
    fn finish(mut self) -> ir::Result<ir::Body> {
        if let Some(empty) = self.body.blocks().find(|&block| self.body.first_inst(block).is_none()) {
            return Err(ir::Error::new(self.block_positions[empty.index()], "this block is left empty"));
        }
        self.incoming.sort_by_key(|&(phi, _)| phi);
        for inputs in self.incoming.chunk_by(|a, b| a.0 == b.0) {
            self.body.set_operands(inputs[0].0, &inputs.iter().flat_map(|&(_, input)| input).collect::<Vec<_>>());
        }
        Ok(self.body)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("name", &self.name).finish_non_exhaustive()
    }
}
