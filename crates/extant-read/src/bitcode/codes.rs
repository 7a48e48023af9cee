//! The numbers that LLVM's bitcode gives to blocks, records, operations and flags.

use extant_ir::{Align, Flags, Opcode, Ordering};

use super::stream::item;
use crate::checked::Checked;

macro_rules! codes {
    ($($group:ident: $ty:ty { $($name:ident = $number:literal),* $(,)? })*) => {
        $(pub mod $group { $(pub const $name: $ty = $number;)* })*
    };
}

codes! {
    block: u64 {
        SHARED_ABBREVIATIONS = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12,
        IDENTIFICATION = 13, NAMES = 14, METADATA = 15, ATTACHMENTS = 16, TYPES = 17, BUNDLE_TAGS = 21,
        METADATA_KINDS = 22, STRING_TABLE = 23, SYNC_SCOPES = 26,
    }
    module: u32 {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASM = 4, SECTION_NAME = 5, VARIABLE = 7, FUNCTION = 8, GC_NAME = 11,
        COMDAT = 12, ALIAS = 14, OLD_IFUNC = 15, SOURCE_FILENAME = 16, IFUNC = 18,
    }
    ty: u32 {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE = 6, INTEGER = 7, TYPED_POINTER = 8, HALF = 10,
        ARRAY = 11, VECTOR = 12, X86_FP80 = 13, FP128 = 14, METADATA = 16, LITERAL_STRUCT = 18, STRUCT_NAME = 19,
        NAMED_STRUCT = 20, FUNCTION = 21, TOKEN = 22, BFLOAT = 23, POINTER = 25,
    }
    constant: u32 {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6, AGGREGATE = 7, STRING = 8,
        C_STRING = 9, BINARY = 10, CAST = 11, OLD_GEP = 12, SELECT = 13, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15,
        SHUFFLE = 16, COMPARE = 17, RESIZING_SHUFFLE = 19, OLD_INBOUNDS_GEP = 20, BLOCK_ADDRESS = 21, DATA = 22,
        OLD_INRANGE_GEP = 24, POISON = 26, DSO_LOCAL_EQUIVALENT = 27, OLD_INLINE_ASM = 28, NO_CFI = 29,
        INLINE_ASM = 30, INRANGE_GEP = 31, GEP = 32,
    }
    metadata: u32 {
        VALUE = 2, TUPLE = 3, NAME = 4, DISTINCT_TUPLE = 5, LOCATION = 7, NAMED_NODE = 10, EXPRESSION = 29,
        STRINGS = 35, GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39, ARG_LIST = 46,
    }
    name: u32 { VALUE = 1, BLOCK = 2 }
    inst: u32 {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE = 8, RET = 10, BR = 11,
        SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16, ALLOCA = 19, LOAD = 20, VA_ARG = 23, EXTRACT_VALUE = 26,
        INSERT_VALUE = 27, COMPARE = 28, SELECT = 29, INDIRECT_BR = 31, SAME_LOCATION = 33, CALL = 34, LOCATION = 35,
        FENCE = 36, RESUME = 39, ATOMIC_LOAD = 41, GEP = 43, STORE = 44, ATOMIC_STORE = 45, CMPXCHG = 46,
        LANDING_PAD = 47, FIRST_FUNCLET = 48, LAST_FUNCLET = 52, BUNDLE = 55, UNARY = 56, CALL_BR = 57, FREEZE = 58,
        ATOMIC_RMW = 59, BLOCK_ADDRESS_USERS = 60, DBG_VALUE = 61, DBG_DECLARE = 62, DBG_ASSIGN = 63,
        DBG_SIMPLE_VALUE = 64, DBG_LABEL = 65, DBG_DECLARE_VALUE = 66,
    }
}

/// The number of the first condition of `icmp`. Those of `fcmp` start at zero.
pub const FIRST_INT_PREDICATE: u64 = 32;

#[inline]
pub fn cast_opcode(number: u64) -> Checked<Opcode> {
    use Opcode::*;
    #[rustfmt::skip]
    const CASTS: [Opcode; 14] = [
        Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr, BitCast, AddrSpaceCast,
        PtrToAddr,
    ];
    item(&CASTS, number, "cast")
}

#[inline]
pub fn binary_opcode(number: u64, is_float: bool) -> Checked<Opcode> {
    use Opcode::*;
    const ON_INTEGERS: [Opcode; 13] = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
    // The integer operations that are left here fail in the verifier.
    const ON_FLOATS: [Opcode; 7] = [FAdd, FSub, FMul, UDiv, FDiv, URem, FRem];
    item(if is_float { &ON_FLOATS } else { &ON_INTEGERS }, number, "binary operation")
}

/// What each bit of `encoded` means depends on the operation.
#[inline]
pub fn flags(opcode: Opcode, encoded: u64) -> Flags {
    use Flags as F;
    if encoded == 0 {
        return Flags::NONE;
    }
    let meanings: &[Flags] = match opcode.allowed_flags() {
        F::FAST => &[F::FAST, F::NNAN, F::NINF, F::NSZ, F::ARCP, F::CONTRACT, F::AFN, F::REASSOC],
        _ if opcode == Opcode::GetElementPtr => &[F::INBOUNDS | F::NUSW, F::NUSW, F::NUW],
        allowed if allowed.contains(F::NSW) => &[F::NUW, F::NSW],
        only => &[only],
    };
    meanings
        .iter()
        .enumerate()
        .filter(|(bit, _)| encoded >> bit & 1 != 0)
        .fold(Flags::NONE, |all, (_, &flag)| all | flag)
}

/// An alignment is its logarithm plus one; zero means none.
#[inline]
pub fn alignment(encoded: u64) -> Checked<Option<Align>> {
    let Some(log2) = encoded.checked_sub(1) else { return Ok(None) };
    Align::from_bytes(1 << log2.min(63)).map(Some).ok_or_else(|| "an alignment is over 2^32".into())
}

pub fn ordering(encoded: u64) -> Checked<Ordering> {
    item(Ordering::ALL, encoded.wrapping_sub(1), "atomic ordering")
}
