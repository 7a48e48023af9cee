//! The verifier. Everything after it may rely on what it checks.
//!
//! It leaves three things to the back end: whether a target intrinsic's signature is right, whether an
//! intrinsic is known at all, and which fields a node of debug information has. As in LLVM, dominance is not
//! required within unreachable blocks, nor for the values that debug records name.

/// Fails with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($format:tt)*) => {{
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($format)*));
        }
    }};
}

mod calls;
mod flow;
mod globals;
mod metadata;
mod operations;
mod signatures;

use extant_graph::{Cfg, Dominators};

use crate::{Error, Inst, Result, View};
pub use globals::verify_module;

/// The outcome of one check. The caller knows where the fault is.
type Check = Result<(), String>;

/// Checks bodies, reusing its memory from one to the next.
#[derive(Default)]
pub struct Verifier {
    cfg: Cfg,
    dominators: Dominators,
    flow: flow::Tables,
}

impl Verifier {
    /// Checks one body of a module that has passed [`verify_module`].
    pub fn verify(&mut self, ir: View) -> Result<()> {
        self.check(ir).map_err(|error| error.in_function(&ir.global().name))
    }

    fn check(&mut self, ir: View) -> Result<()> {
        let at_function = |message| Error::new(ir.global().pos, message);
        metadata::check_table(ir, true).map_err(at_function)?;
        ir.params().try_for_each(|param| operations::check_size(ir, ir[param].ty)).map_err(at_function)?;
        self.flow.check_blocks(ir)?;
        ir.compute_cfg(&mut self.cfg);
        self.dominators.compute(&self.cfg);
        self.flow.check_instructions(ir, &self.cfg, &self.dominators)
    }

    /// The edges of the body that was last verified.
    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// The dominator tree of the body that was last verified.
    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }
}

/// Checks what does not depend on where `inst` stands.
#[inline]
fn check_instruction(ir: View, inst: Inst) -> Check {
    operations::check(ir, &ir[inst], ir.operands(inst))?;
    if let Some(call) = ir.body.call(inst) {
        calls::check(ir, inst, call)?;
    }
    metadata::check_instruction(ir, inst)
}

#[cold]
fn fault(ir: View, inst: Inst, message: String) -> Error {
    Error::new(ir.pos(inst), format!("invalid '{}': {message}", ir[inst].opcode))
}
