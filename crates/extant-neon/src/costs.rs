//! What the vectoriser should know of the operations that both Arm targets have.

use extant_ir::{Intrinsic, Opcode, Type};
use extant_vectorize::Operation;

/// The cost of `operation` for one register of such lanes, on integers and on `float`.
pub fn vector_cost(operation: Operation, lane: Type) -> Option<u32> {
    use Intrinsic::*;
    use Opcode::*;
    let bits = lane.int_bits().unwrap_or(if lane == Type::FLOAT { 32 } else { 64 });
    let only_if = |condition: bool, cost| condition.then_some(cost);
    match operation {
        Operation::Plain(Add | Sub | And | Or | Xor | Shl | LShr | AShr | Select | ZExt | SExt | Opcode::Trunc) => {
            Some(1)
        }
        Operation::Plain(Mul | ICmp) => only_if(bits < 64, 1),
        Operation::Plain(UDiv | SDiv) => only_if(bits < 64, 5),
        Operation::Plain(URem | SRem) => only_if(bits < 64, 6),
        Operation::Plain(FAdd | FSub | FMul | FNeg | FCmp | SiToFp | UiToFp | FpToSi | FpToUi) => {
            only_if(bits == 32, 1)
        }
        Operation::Call(SAddSat | UAddSat | SSubSat | USubSat | BSwap) => Some(1),
        Operation::Call(SMin | SMax | UMin | UMax | Abs | Ctlz) => only_if(bits < 64, 1),
        Operation::Call(Ctpop) => Some(bits.ilog2() - 2),
        Operation::Call(Fshl | Fshr) => Some(3),
        Operation::Call(FAbs | CopySign | FMulAdd | Minimum | Maximum) => only_if(bits == 32, 1),
        Operation::ShiftByLanes(opcode) => Some(if opcode == Shl { 1 } else { 2 }),
        Operation::Reverse => Some(2),
        Operation::Interleave(fields) => only_if(fields <= 4 && bits < 64, 0),
        _ => None,
    }
}
