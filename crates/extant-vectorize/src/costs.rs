//! What the vectoriser asks of a target.

use extant_ir::{Intrinsic, Opcode, Type};

/// An operation on vectors.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operation {
    /// An instruction. An extension doubles the width of the lanes, and a truncation halves it. A shift has one amount
    /// for all lanes, and a division has a constant divisor.
    Plain(Opcode),
    /// An intrinsic.
    Call(Intrinsic),
    /// A shift with an amount for each lane.
    ShiftByLanes(Opcode),
    /// Reversing the order of the lanes.
    Reverse,
    /// Sorting the lanes of records with so many fields into a vector for each field, or back.
    Interleave(u32),
}

/// A target's vector registers, and what work on them costs.
pub trait VectorCosts {
    /// The width of the registers; 0 if there are none.
    fn vector_bits(&self) -> u32 {
        0
    }

    /// How many there are.
    fn vector_registers(&self) -> u32 {
        16
    }

    /// About how many instructions `operation` takes for each register of its result; none if it goes lane by lane.
    /// `lane` is the type of the result's lanes, but that of the operand's for a comparison or a conversion of integers
    /// to floats.
    fn vector_cost(&self, _operation: Operation, _lane: Type) -> Option<u32> {
        None
    }

    /// Whether one instruction loads or stores two registers.
    fn pairs_vectors(&self) -> bool {
        false
    }

    /// Whether arithmetic on float lanes takes subnormal numbers for zero.
    fn flushes_subnormals(&self) -> bool {
        false
    }
}
