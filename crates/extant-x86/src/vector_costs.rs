//! What the vectoriser should know of SSE and AVX.

use extant_ir::{Intrinsic, Opcode, Type};
use extant_legalize::vector::VectorLegality;
use extant_target::{Operation, VectorCosts};

use crate::{Features, X86};

impl VectorCosts for X86 {
    fn vector_bits(&self) -> u32 {
        self.register_bits()
    }

    fn vector_cost(&self, operation: Operation, lane: Type) -> Option<u32> {
        use Intrinsic::*;
        use Opcode::*;
        use Operation::{Call, Plain};
        let bits = lane.int_bits().unwrap_or(if lane == Type::FLOAT { 32 } else { 64 });
        let [ssse3, sse41, sse42, avx2, fma] =
            [Features::SSSE3, Features::SSE41, Features::SSE42, Features::AVX2, Features::FMA].map(|it| self.has(it));
        let either = |has: bool, with, without| if has { with } else { without };
        Some(match (operation, bits) {
            (Plain(Add | Sub | And | Or | Xor | ZExt), _) => 1,
            (Plain(Mul), _) => [6, 1, either(sse41, 2, 6), 7][bits.ilog2() as usize - 3],
            (Plain(Shl | LShr), 8) => 2,
            (Plain(AShr), 8 | 64) => 4,
            (Plain(Shl | LShr | AShr), _) => 1,
            (Operation::ShiftByLanes(opcode), 32 | 64) if avx2 => either(opcode == AShr && bits == 64, 4, 1),
            (Plain(UDiv | URem | SDiv | SRem), 32) if !self.has(Features::AVX) => return None,
            (Plain(UDiv | SDiv), ..64) => either(bits == 16, 3, 9),
            (Plain(URem | SRem), ..64) => either(bits == 16, 5, 14),
            (Plain(ICmp), _) => either(bits < 64 || sse42, 2, 8),
            (Plain(Select), _) => either(sse41, 2, 3),
            (Plain(SExt), _) => either(sse41, 1, 2),
            (Plain(Opcode::Trunc), _) => either(bits == 32, 1, 3) + u32::from(avx2),
            (Plain(FAdd | FSub | FMul | FNeg | FCmp | FpExt | FpTrunc) | Call(FAbs), _) => 1,
            (Plain(FDiv) | Call(Sqrt), _) => 4,
            (Plain(SiToFp | FpToSi), 32) => 1,
            (Plain(UiToFp | FpToUi), 32) => 6,
            (Call(SMin | SMax), 16) | (Call(UMin | UMax), 8) => 1,
            (Call(SMin | SMax | UMin | UMax), ..64) => either(sse41, 1, 4),
            (Call(SMin | SMax | UMin | UMax), _) => either(sse42, 3, 11),
            (Call(Abs), _) => either(ssse3 && bits < 64, 1, 4),
            (Call(SAddSat | UAddSat | SSubSat | USubSat), _) => either(bits <= 16, 1, 8),
            (Call(BSwap), _) => either(ssse3, 1, 7),
            (Call(Fshl | Fshr), 16..) => 4,
            (Call(Ctpop), _) => 14,
            (Call(FMulAdd), _) => either(fma, 1, 2),
            (Call(Fma), _) if fma => 1,
            (Call(CopySign), _) => 3,
            (Call(MinNum | MaxNum), _) => 4,
            (Call(Floor | Ceil | Intrinsic::Trunc | Rint | NearbyInt | RoundEven), _) if sse41 => 1,
            (Call(Round), _) if sse41 => 4,
            (Call(MaskedLoad | MaskedStore), 32 | 64) if self.has(Features::AVX) => 2,
            (Operation::Reverse, 32 | 64) => 1,
            (Operation::Reverse, _) => either(ssse3, 2, 48 / bits),
            (Operation::Interleave(2), _) => either(bits >= 32, 1, 2) + u32::from(avx2),
            (Operation::Interleave(3 | 4), 32 | 64) => 3,
            (Operation::Interleave(3 | 4), _) => either(ssse3, 4, 10),
            _ => return None,
        })
    }
}
