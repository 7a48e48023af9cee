//! What the passes ask of a target.

use extant_bits::Extension;
use extant_ir::{Opcode, View};
use extant_vectorize::VectorCosts;

/// Gives the target of a function, if it has one.
pub type Targets<'a> = &'a (dyn Fn(View) -> Option<Box<dyn TargetCosts>> + Sync);

/// What extensions cost on a target with one set of features, and which instructions can fold them.
pub trait TargetCosts: VectorCosts + Send {
    /// The instructions that it usually takes to extend a scalar of `from` bits; 0 if most producers do it anyway.
    fn extension_cost(&self, extension: Extension, from: u32) -> u32;

    /// Whether `signext` and `zeroext` parameters and results arrive extended, whoever compiled the other side.
    fn abi_extends(&self) -> bool {
        false
    }

    /// Whether vector arithmetic has forms that double the width of its operands' lanes, as NEON's does.
    fn has_widening_vectors(&self) -> bool {
        false
    }

    /// Whether such forms can also read the high half of a vector, and multiplications one of its lanes.
    fn has_shuffled_operands(&self) -> bool {
        false
    }

    /// Whether scalar additions, comparisons and addresses all have forms that extend a register operand.
    fn has_extended_registers(&self) -> bool {
        false
    }
}

/// The extension that `opcode` does.
pub(crate) fn extension_of(opcode: Opcode) -> Option<Extension> {
    match opcode {
        Opcode::ZExt => Some(Extension::Zero),
        Opcode::SExt => Some(Extension::Sign),
        _ => None,
    }
}
